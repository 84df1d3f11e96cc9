#include "model/inventory.h"

namespace gpuvet {

// The hash of DT_GNU_HASH, computed once since a symbol is sought in many tables.
void Import::set_name(std::string_view symbol) {
  constexpr std::uint32_t base = 33;
  const auto byte = [&](std::size_t at) -> std::uint32_t { return static_cast<unsigned char>(symbol[at]); };
  std::uint32_t sum = 5381;
  std::size_t at = 0;
  // Four bytes at a time, of which only the last addition waits for the sum so far.
  for (; at + 4 <= symbol.size(); at += 4)
    sum = sum * (base * base * base * base) +
          (((byte(at) * base + byte(at + 1)) * base + byte(at + 2)) * base + byte(at + 3));
  for (; at < symbol.size(); ++at) sum = sum * base + byte(at);
  name = symbol;
  hash = sum;
}

void Symbols::remove_defined(std::vector<const Import*>& symbols) const {
  std::erase_if(symbols, [&](const Import* symbol) { return defines(*symbol); });
}

}  // namespace gpuvet
