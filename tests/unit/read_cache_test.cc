#include "files/read_cache.h"

#include <gtest/gtest.h>

#include <random>

namespace gpuvet {
namespace {

/// A file of seeded bytes behind a ReadCache.
struct CachedBytes {
  explicit CachedBytes(std::size_t size, std::size_t claimed_size, std::size_t most_at_once = SIZE_MAX)
      : bytes(size, '\0'),
        cache(claimed_size, [this, most_at_once](std::uint64_t offset, char* into, std::size_t count) {
          ++calls;
          return offset >= bytes.size() ? 0 : bytes.copy(into, std::min(count, most_at_once), offset);
        }) {
    for (std::size_t i = 0; i < size; ++i) bytes[i] = static_cast<char>(i * 31 + i / 251);
  }

  std::string read(std::size_t offset, std::size_t count) {
    std::string got(count, '\0');
    std::size_t done = 0;
    for (std::size_t more = 1; done < count && more > 0; done += more)
      more = cache.read_some(offset + done, &got[done], count - done);
    return got.substr(0, done);
  }

  std::string bytes;
  int calls = 0;
  ReadCache cache;
};

TEST(ReadCache, GivesTheFilesOwnBytesWhateverSizeItClaims) {
  constexpr std::size_t size = 300'000;
  const struct {
    const char* why;
    std::size_t claimed;
    std::size_t most_at_once;
  } rows[] = {{"an ordinary file", size, SIZE_MAX},
              {"a file in /proc", 0, SIZE_MAX},
              {"a file that shrank", 2 * size, SIZE_MAX},
              {"a file that grew", size / 2, SIZE_MAX},
              {"short reads", size, 1000}};
  for (const auto& row : rows) {
    SCOPED_TRACE(row.why);
    CachedBytes file(size, row.claimed, row.most_at_once);
    std::mt19937 random(static_cast<unsigned>(row.claimed));
    for (int i = 0; i < 300; ++i) {
      const std::size_t offset = random() % (size + 1);
      const std::size_t count = random() % (i % 10 == 0 ? 100'000 : 200);
      ASSERT_EQ(file.read(offset, count), file.bytes.substr(offset, count));
    }
  }
}

TEST(ReadCache, PassesThroughATableInFewCallsAndKeepsIt) {
  constexpr std::size_t size = 4U << 20U;
  CachedBytes file(size, size);
  for (int pass = 0; pass < 2; ++pass) {
    for (std::size_t offset = 0; offset < size; offset += 1000) file.read(offset, 24);
    EXPECT_EQ(file.calls, 5);
  }
}

TEST(ReadCache, ForgetsWhatItReadLongAgo) {
  constexpr std::size_t size = 12U << 20U;
  CachedBytes file(size, size);
  for (std::size_t offset = 0; offset < size; offset += 4096) file.read(offset, 8);
  const int calls = file.calls;
  file.read(size - 8, 8);
  EXPECT_EQ(file.calls, calls);
  file.read(0, 8);
  EXPECT_EQ(file.calls, calls + 1);
}

}  // namespace
}  // namespace gpuvet
