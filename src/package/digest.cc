#include "package/digest.h"

// The newer interface would link most of OpenSSL into the program.
#define OPENSSL_SUPPRESS_DEPRECATED
#include <openssl/sha.h>

#include <array>

#include "base/format.h"

namespace gpuvet {

Digest digest_of(const File& file) {
  constexpr std::uint64_t at_once = 1U << 20U;
  constexpr std::string_view letters = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_";
  SHA256_CTX context;
  SHA256_Init(&context);
  for (std::uint64_t at = 0; at < file.size(); at += at_once) {
    const std::string piece = file.read(at, std::min(at_once, file.size() - at));
    SHA256_Update(&context, piece.data(), piece.size());
  }
  std::array<unsigned char, SHA256_DIGEST_LENGTH + 1> bytes{};
  SHA256_Final(bytes.data(), &context);
  Digest digest;
  for (std::size_t i = 0; i < SHA256_DIGEST_LENGTH; ++i) digest.hex += formatted("{:02x}", bytes[i]);
  for (std::size_t bit = 0; bit < std::size_t{8} * SHA256_DIGEST_LENGTH; bit += 6)
    digest.base64url +=
        letters[static_cast<std::size_t>((bytes[bit / 8] << 8 | bytes[bit / 8 + 1]) >> (10 - bit % 8) & 63)];
  return digest;
}

}  // namespace gpuvet
