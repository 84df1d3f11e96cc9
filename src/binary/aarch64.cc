#include "binary/aarch64.h"

#include <array>
#include <cstdint>

#include "files/bytes.h"

namespace gpuvet::aarch64 {
namespace {

constexpr std::size_t word_size = 4;

/// One instruction, by the encodings of the Arm Architecture Reference Manual.
struct Instruction {
  std::uint32_t word = 0;

  [[nodiscard]] bool is_movz() const { return (word & 0x7f800000U) == 0x52800000U; }
  [[nodiscard]] bool is_movk() const { return (word & 0x7f800000U) == 0x72800000U; }
  [[nodiscard]] bool is_cbz() const { return (word & 0xff000000U) == 0xb4000000U; }
  [[nodiscard]] bool is_call() const { return (word & 0xfc000000U) == 0x94000000U; }
  /// `str wN, [xM]`
  [[nodiscard]] bool is_plain_store() const { return (word & 0xfffffc00U) == 0xb9000000U; }
  /// `sub sp, sp, xN` or `add sp, sp, xN`
  [[nodiscard]] bool moves_stack() const { return (word & 0xbfe0ffffU) == 0x8b2063ffU; }

  /// The register that a move sets, or that a store reads.
  [[nodiscard]] std::size_t target() const { return word & 31U; }
  [[nodiscard]] std::size_t address() const { return (word >> 5U) & 31U; }
  [[nodiscard]] std::size_t operand() const { return (word >> 16U) & 31U; }
  /// A move holds 16 bits, and says where in the register they go.
  [[nodiscard]] std::uint64_t bits() const {
    return std::uint64_t{(word >> 5U) & 0xffffU} << ((word >> 21U) & 3U) * 16;
  }
};

std::vector<Instruction> instructions_of(std::string_view code) {
  std::vector<Instruction> all;
  for (std::size_t at = 0; at + word_size <= code.size(); at += word_size)
    all.push_back({ByteView(code).at<std::uint32_t>(at)});
  return all;
}

/// The small constant that each register was last given.
using Registers = std::array<std::optional<int>, 32>;

void follow_move(const Instruction& instruction, Registers& registers) {
  if (instruction.is_movz() && instruction.bits() <= 0xffffU) {
    registers.at(instruction.target()) = static_cast<int>(instruction.bits());
  } else if (instruction.is_movz() || instruction.is_movk()) {
    registers.at(instruction.target()).reset();
  }
}

// `code` is what comes before a `ret`.
std::optional<int> stored_by_getter(std::string_view code) {
  Registers registers;
  bool tests_pointer = false;
  std::optional<int> stored;
  for (const Instruction& instruction : instructions_of(code)) {
    tests_pointer = tests_pointer || instruction.is_cbz();
    if (instruction.is_plain_store()) stored = registers.at(instruction.target());
    follow_move(instruction, registers);
  }
  return tests_pointer && registers[0] == 0 ? stored : std::nullopt;
}

}  // namespace

// A number of more than 16 bits takes a movz and a movk. Its first half alone could pass for another version.
std::vector<int> moved_constants(std::string_view code) {
  constexpr std::uint64_t dropped = UINT64_MAX;
  std::vector<std::uint64_t> built;
  std::array<std::optional<std::size_t>, 32> latest;
  for (const Instruction& instruction : instructions_of(code)) {
    std::optional<std::size_t>& own =
        latest.at(instruction.moves_stack() ? instruction.operand() : instruction.target());
    if (instruction.is_movz()) {
      own = built.size();
      built.push_back(instruction.bits());
    } else if (own && (instruction.is_movk() || instruction.moves_stack())) {
      built[*own] |= instruction.is_movk() ? instruction.bits() : dropped;
    }
  }
  std::vector<int> values;
  for (const std::uint64_t value : built) {
    if (value <= INT32_MAX) values.push_back(static_cast<int>(value));
  }
  return values;
}

std::optional<Version> version_pair(std::string_view code) {
  Registers registers;
  Registers stored_at;
  for (const Instruction& instruction : instructions_of(code)) {
    if (instruction.is_plain_store()) {
      constexpr std::size_t zero_register = 31;
      stored_at.at(instruction.address()) =
          instruction.target() == zero_register ? std::optional(0) : registers.at(instruction.target());
    }
    follow_move(instruction, registers);
  }
  const std::optional<int>& major = stored_at[0];
  const std::optional<int>& minor = stored_at[1];
  return major && minor ? std::optional(Version{*major, *minor}) : std::nullopt;
}

std::vector<int> stored_by_getters(std::string_view code) {
  constexpr std::string_view ret = "\xc0\x03\x5f\xd6";
  constexpr std::size_t body = 5 * word_size;
  std::vector<int> values;
  for (std::size_t at = code.find(ret, body); at != std::string_view::npos; at = code.find(ret, at + word_size)) {
    // The store comes last or next to last, which rules out nearly every function cheaply.
    const auto is_store = [&](std::size_t back) {
      return Instruction{ByteView(code).at<std::uint32_t>(at - back * word_size)}.is_plain_store();
    };
    if (!is_store(1) && !is_store(2)) continue;
    if (const std::optional<int> value = stored_by_getter(code.substr(at - body, body))) values.push_back(*value);
  }
  return values;
}

std::vector<Version> versions_in_calls(std::string_view code, int major) {
  std::vector<Version> versions;
  Registers registers;
  for (const Instruction& instruction : instructions_of(code)) {
    follow_move(instruction, registers);
    if (!instruction.is_call()) continue;
    const std::optional<int>& minor = registers[5];
    const std::optional<int>& patch = registers[6];
    if (registers[4] == major && minor && patch) versions.push_back({major, *minor, *patch});
    registers = {};
  }
  return versions;
}

}  // namespace gpuvet::aarch64
