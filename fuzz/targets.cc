#include "targets.h"

#include <utility>

#include "binary/constants.h"
#include "binary/fatbin.h"
#include "binary/ld_cache.h"
#include "binary/pe_symbols.h"
#include "collect/identify.h"
#include "commands/commands.h"
#include "explain/read_stack.h"
#include "files/memory_tree.h"
#include "fix/diagnose.h"
#include "render/render.h"
#include "rules/driver_requirement.h"
#include "snapshot/replay.h"
#include "snapshot/stored.h"

namespace gpuvet {
namespace {

const Catalog& built_in_catalog() {
  static const Catalog catalog = load_catalog();
  return catalog;
}

File file_with(const std::string& bytes) { return File(bytes_in_memory(bytes)); }

void render(const Report& report) {
  if (as_text(report, true).empty() || as_json(report).empty() || as_html(report, {}).empty()) std::abort();
}

void fuzz_elf(const std::string& bytes) {
  const auto elf = std::make_shared<ElfFile>(file_with(bytes));
  const ElfSymbols symbols(elf);
  std::vector<Import> wanted = symbols.imports();
  for (const char* name : {"main", "cudnnGetVersion", "nvmlInit_v2"}) wanted.emplace_back(name);
  std::vector<const Import*> together;
  for (const Import& symbol : wanted) together.push_back(&symbol);
  std::vector<const Import*> one_by_one = together;
  ElfSymbols(elf, 0).remove_defined(together);
  symbols.remove_defined(one_by_one);
  if (together != one_by_one) std::abort();
  const std::string soname = elf->object().soname;
  identify_elf(identify_by_name(soname, built_in_catalog()), *elf, symbols, soname, built_in_catalog());
  runtime_version(*elf);
  read_gpu_code(*elf);
}

void fuzz_pe(const std::string& bytes) {
  const auto file = std::make_shared<PeFile>(file_with(bytes));
  static_cast<void>(file->object());
  const PeSymbols symbols(file);
  for (const char* name : {"cudnnGetVersion", "#1"}) static_cast<void>(symbols.function_bytes(name));
  static_cast<void>(file->gpu_code(SIZE_MAX));
  static_cast<void>(file->file_version());
  static_cast<void>(file->description());
  static_cast<void>(file->runtime_version());
}

void fuzz_fatbin(const std::string& bytes) {
  const std::vector<GpuCode::Group> groups = read_containers(file_with(bytes), 0, bytes.size());
  coverage_of(general_containers({groups}), Capability{80});
}

void fuzz_ld_cache(const std::string& bytes) { read_ld_cache(bytes); }

void fuzz_text(const std::string& bytes) {
  std::string unread = bytes;
  const Transcript transcript = read_transcript([&] { return std::exchange(unread, ""); });
  render(diagnose(read_stack(transcript, built_in_catalog(), std::nullopt), built_in_catalog()));
}

void fuzz_snapshot(const std::string& bytes) {
  Snapshot snapshot = parse_snapshot(bytes);
  RecordedInventory inventory(snapshot.target.value_or(RecordedTarget()), built_in_catalog());
  render(diagnose(inventory, inventory.scenario_on(snapshot.machine), built_in_catalog()));
}

// The first line is the file's name, which decides how the rest is read.
void fuzz_project(const std::string& bytes) {
  static const auto catalog = std::make_shared<const Catalog>(load_catalog());
  const Strings names = {"Dockerfile", "compose.yaml", "requirements.txt", "pyproject.toml", "any.lock"};
  const std::string first = bytes.substr(0, bytes.find('\n'));
  const std::string path = "/" + (contains(names, first) ? first : names.front());
  MemoryTree files;
  files.add_file(path, bytes.substr(first.size()));
  const Host nothing;
  render(check({.target = path, .gpus = {"v100"}, .driver = "535"}, {&files, &nothing, catalog}));
}

// An archive of an image, or the header of a SIF file.
void fuzz_image(const std::string& bytes) {
  static const auto catalog = std::make_shared<const Catalog>(load_catalog());
  MemoryTree files;
  files.add_file("/image", bytes);
  const Host nothing;
  render(check({.gpus = {"v100"}, .driver = "535", .root = "/image"}, {&files, &nothing, catalog}));
}

void fuzz_driver_requirement(const std::string& bytes) {
  const RequirementFacts facts = {Version{12, 2}, false, Version{535, 104, 5}, Version{8, 0}, "tesla"};
  if (evaluate_requirement(bytes, facts) == Fulfilment::undecided) std::abort();
}

}  // namespace

const std::map<std::string, FuzzTarget>& fuzz_targets() {
  static const std::map<std::string, FuzzTarget> targets = {
      {"elf", fuzz_elf},           {"pe", fuzz_pe},       {"fatbin", fuzz_fatbin},
      {"ld-cache", fuzz_ld_cache}, {"text", fuzz_text},   {"snapshot", fuzz_snapshot},
      {"project", fuzz_project},   {"image", fuzz_image}, {"driver-requirement", fuzz_driver_requirement}};
  return targets;
}

}  // namespace gpuvet
