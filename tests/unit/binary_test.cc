#include <gtest/gtest.h>

#include <random>

#include "binary/constants.h"
#include "binary/fatbin.h"
#include "collect/file_inventory.h"
#include "helpers.h"
#include "os/disk.h"
#include "os/this_process.h"

namespace gpuvet {
namespace {

template <class T>
void put(std::string& bytes, std::size_t offset, T value) {
  std::memcpy(&bytes.at(offset), &value, sizeof(value));
}

std::string entry(std::uint16_t kind, std::uint32_t architecture, std::uint64_t flags,
                  std::string_view payload = ".text.kernel") {
  std::string bytes(72, '\0');
  put(bytes, 0, kind);
  put<std::uint32_t>(bytes, 4, 72);
  put<std::uint64_t>(bytes, 8, payload.size());
  put<std::uint16_t>(bytes, 24, 7);
  put<std::uint16_t>(bytes, 26, 8);
  put(bytes, 28, architecture);
  put(bytes, 40, flags);
  return bytes.append(payload);
}

std::string container(const std::string& entries) {
  std::string bytes("\x50\xed\x55\xba\x01\x00\x10\x00        ", 16);
  put<std::uint64_t>(bytes, 8, entries.size());
  return bytes + entries;
}

std::vector<GpuCode::Group> containers_in(const std::string& bytes) {
  const Scratch root;
  root.write("/fatbin", bytes);
  return read_containers(FileSystem(disk(), root.path()).open("/fatbin"), 0, bytes.size());
}

TEST(Fatbin, ReadsVariantsAndThePtxIsaAcrossPadding) {
  const std::string one = container(entry(2, 80, 0) + entry(2, 90, 0x100000) + entry(2, 100, 0x200000) +
                                    entry(1, 120, 0) + entry(8, 75, 0));
  const std::vector<GpuCode::Group> groups = containers_in(one + std::string(24, '\0') + one);
  ASSERT_EQ(groups.size(), 1U);
  EXPECT_EQ(groups.front().count, 2);
  EXPECT_EQ(join(names_of(sass_targets(groups)), " "), "80 90a 100f");
  EXPECT_EQ(join(names_of(ptx_targets(groups)), " "), "120");
  EXPECT_EQ(newest_ptx_isa(groups)->str(), "8.7");
}

TEST(Fatbin, KnowsACubinWithoutKernels) {
  EXPECT_FALSE(containers_in(container(entry(2, 52, 0, ".symtab"))).front().container.has_kernels);
}

TEST(Fatbin, AContainerCutShortIsAnError) {
  const std::string whole = container(entry(2, 80, 0) + entry(1, 80, 0));
  for (std::size_t size = 16; size < whole.size(); ++size)
    EXPECT_THROW(containers_in(whole.substr(0, size)), Error) << size;
}

TEST(Fatbin, CountsContainersWhetherTheyLieCloseOrFarApart) {
  std::mt19937 random(1);
  std::string bytes;
  for (int i = 0; i < 3000; ++i) {
    const std::string payload = ".text." + std::string(random() % (i % 200 < 190 ? 900 : 70'000), 'x');
    bytes += container(entry(2, i % 3 == 0 ? 80 : 90, 0, payload));
  }
  const std::vector<GpuCode::Group> groups = containers_in(bytes);
  ASSERT_EQ(groups.size(), 2U);
  EXPECT_EQ(groups.front().count, 1000);
  EXPECT_EQ(groups.back().count, 2000);
}

TEST(Import, HasTheHashOfTheGnuTable) {
  std::string name;
  std::uint32_t hash = 5381;
  for (const char c : std::string_view("_ZN2at\xc3\xa9\xff_Tensor")) {
    EXPECT_EQ(Import(name).hash, hash) << name;
    name += c;
    hash = hash * 33 + static_cast<unsigned char>(c);
  }
  EXPECT_EQ(Import("printf").hash, 0x156b2bb8U);
}

TEST(LdCache, HasTheSystemsLibcAndSurvivesTruncation) {
  const std::string bytes = contents_of("/etc/ld.so.cache");
  EXPECT_TRUE(any(read_ld_cache(bytes), [](const CacheEntry& each) { return each.name == "libc.so.6"; }));
  for (std::size_t size = 0; size < 400; ++size)
    EXPECT_THROW(read_ld_cache(std::string_view(bytes).substr(0, size)), Error);
}

Lookup::Result read_everything(const Scratch& root, std::string_view bytes) {
  root.write("/library", bytes);
  FileSystem files(disk(), root.path());
  FileInventory inventory(files, catalog(), this_platform());
  const Lookup& lookup = inventory.look_up("/library");
  if (lookup.object == nullptr) {
    EXPECT_NE(lookup.reason, "");
    return lookup.result;
  }
  inventory.identity("/library");
  inventory.gpu_code("/library");
  inventory.static_runtime("/library");
  static_cast<void>(lookup.object->symbols->defines(Import("nvmlInit_v2")));
  return lookup.result;
}

TEST(Elf, ATruncatedFileIsInvalidUntilAllThatLoadsIsThere) {
  const Scratch root;
  const std::string whole = contents_of(NVML_DOUBLE);
  bool was_found = false;
  for (std::size_t size = 0; size < whole.size(); size += size < 1024 ? 1 : 61) {
    const bool is_found = read_everything(root, std::string_view(whole).substr(0, size)) == Lookup::Result::found;
    EXPECT_TRUE(is_found ? size > 4096 : !was_found) << size;
    was_found = is_found;
  }
  EXPECT_TRUE(was_found);
}

TEST(Elf, RandomDamageGivesAReasonOrAnObject) {
  const Scratch root;
  const std::string whole = contents_of(NVML_DOUBLE);
  std::mt19937 random(1);
  int invalid = 0;
  for (int round = 0; round < 3000; ++round) {
    std::string bytes = whole;
    for (int hit = 0; hit < 12; ++hit)
      bytes[random() % (hit % 2 == 0 ? 4096 : bytes.size())] = static_cast<char>(random());
    invalid += read_everything(root, bytes) == Lookup::Result::invalid ? 1 : 0;
  }
  EXPECT_GT(invalid, 100);
}

std::string aarch64_code(const std::vector<std::uint32_t>& instructions) {
  std::string code;
  for (const std::uint32_t word : instructions) {
    for (unsigned shift = 0; shift < 32; shift += 8) code += static_cast<char>(word >> shift);
  }
  return code;
}

TEST(Aarch64Constants, HalfANumberOrTheSizeOfAStackIsNoVersion) {
  // mov x0, #24564; movk x0, #1, lsl #16; ret
  const std::string in_halves = aarch64_code({0xd28bfe80, 0xf2a00020, 0xd65f03c0});
  EXPECT_EQ(moved_constants(in_halves, Cpu::aarch64), std::vector{90100});
  // mov x16, #8256; sub sp, sp, x16; mov x0, #8600; ret
  const std::string with_stack = aarch64_code({0xd2840810, 0xcb3063ff, 0xd2843300, 0xd65f03c0});
  EXPECT_EQ(packed_version(with_stack, 8, 1000, Cpu::aarch64), (Version{8, 6, 0}));
}

}  // namespace
}  // namespace gpuvet
