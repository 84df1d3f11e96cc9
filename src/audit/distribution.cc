#include "audit/distribution.h"

#include "binary/elf.h"
#include "catalog/dll_names.h"
#include "collect/binary_file.h"
#include "files/digest.h"
#include "files/file_system.h"
#include "util/document.h"
#include "util/encoding.h"
#include "util/format.h"
#include "util/path.h"

namespace gpuvet {
namespace {

std::string text_of(const ArchiveEntry& entry) {
  constexpr std::size_t longest = 4U << 20U;
  std::string bytes;
  entry.read([&](std::string_view piece) { return bytes.append(piece).size() < longest; });
  return decoded(bytes);
}

/// The files of a wheel's dist-info. They are read last, since a requirement can depend on the variant.
struct WheelTexts {
  std::optional<std::string> metadata;
  std::optional<std::string> variant;
};

void read_wheel_metadata(const std::string& file_name, const WheelTexts& texts, Distribution& distribution) {
  if (!texts.metadata) return;
  const std::string& text = *texts.metadata;
  distribution.kind = Distribution::Kind::wheel;
  distribution.variant = read_wheel_variant(file_name, texts.variant);
  for (const std::string& line : lines(text.substr(0, std::min(text.find("\n\n"), text.find("\n\r\n"))))) {
    const std::string field = lowered(line.substr(0, line.find(':')));
    const std::string value(trimmed(line.substr(std::min(field.size() + 1, line.size()))));
    if (field == "name") distribution.name = canonical_name(value);
    if (field == "version") distribution.version = value;
    if (field != "requires-dist") continue;
    const std::optional<Requirement> requirement =
        Requirement::parse(without_variant_markers(value, distribution.variant));
    if (requirement) distribution.requirements.push_back(*requirement);
  }
}

void read_conda_index(const Document& index, Distribution& distribution) {
  distribution.kind = Distribution::Kind::conda;
  distribution.name = index["name"].text();
  distribution.version = index["version"].text();
  for (const std::string& text : index["depends"].texts()) {
    if (const std::optional<Requirement> requirement = Requirement::parse_conda(text))
      distribution.requirements.push_back(*requirement);
  }
}

void read_entry(const FileTree& files, const ArchiveEntry& entry, const Catalog& catalog, const Progress& on_progress,
                WheelTexts& texts, Distribution& distribution) {
  const std::string path = installed_path(entry.name);
  const bool is_top_metadata = entry.on_disk.empty() && std::count(path.begin(), path.end(), '/') == 1;
  if (!entry.link.empty()) {
    distribution.links[path] = rooted(path_in("/" + folder_of(path), entry.link)).substr(1);
  } else if (is_top_metadata && path.ends_with(".dist-info/METADATA")) {
    texts.metadata = text_of(entry);
  } else if (is_top_metadata && path.ends_with(".dist-info/variant.json")) {
    texts.variant = text_of(entry);
  } else if (path == "info/index.json") {
    read_conda_index(parse_json(text_of(entry), path), distribution);
  } else if (name_of(path) == notice_name) {
    distribution.notice += text_of(entry);
  } else if (may_be_licence(path) && !mentions(name_of(path), ".so")) {
    append(distribution.licences, licences_in(path, text_of(entry)));
  } else if (!matches_any({"*.py", "*.pyi", "*.h", "*.hpp", "*.cuh", "*.class", "*.o"}, path)) {
    const bool may_be_pe = matches_any({"*.dll", "*.pyd", "*.exe", "*.mexw64"}, lowered(path));
    const std::optional<File> file = unpacked(files, entry, [&](std::string_view start) {
      const InputKind kind = kind_of_input(start);
      const bool is_binary = kind == InputKind::elf || (may_be_pe && kind == InputKind::pe);
      if (is_binary) on_progress("reading " + path);
      return is_binary;
    });
    if (!file) return;
    // Cubins and objects are ELF files too, and nothing loads them as libraries.
    Binary binary = describe_binary(path, *file, catalog);
    if (binary.is_read || may_be_pe || mentions(name_of(path), ".so"))
      distribution.binaries.push_back(std::move(binary));
  }
}

}  // namespace

const Binary* Distribution::at(std::string path) const {
  constexpr int most_links = 40;
  for (int i = 0; i < most_links && links.contains(path); ++i) path = links.at(path);
  return find_first(binaries, [&](const Binary& each) { return each.path == path; });
}

Binary describe_binary(const std::string& path, const File& file, const Catalog& catalog) {
  Binary binary;
  binary.path = path;
  try {
    binary.is_pe = kind_of_input(file) == InputKind::pe;
    const std::unique_ptr<BinaryFile> reader = read_binary(file, binary.is_pe ? Os::windows : Os::linux_os);
    binary.object = reader->link_info();
    for (const std::string& name : binary.object.delayed) add_once(binary.object.needed, name);
    binary.identity = reader->identity_by_name(name_of(path), catalog);
    binary.is_read = true;
    if (binary.is_nvidias() && !binary.is_pe) binary.sha256 = digest_of(file).hex;
    binary.identity = reader->identify(binary.identity, name_of(path), catalog);
    binary.code = reader->gpu_code(SIZE_MAX);
    if (!binary.is_nvidias() && !binary.code.groups.empty()) binary.identity.cuda = reader->static_runtime();
  } catch (const ForeignElf& error) {
    binary.error = error.what();
    binary.is_32_bit = error.is_32_bit();
  } catch (const Error& error) {
    binary.error = error.what();
  }
  if (binary.is_nvidias()) binary.title = catalog.component_name(binary.identity.component);
  return binary;
}

Distribution read_distribution(const FileTree& files, const std::string& path, const Catalog& catalog,
                               const Progress& on_progress) {
  Distribution distribution;
  distribution.name = name_of(path);
  const bool is_folder = FileSystem(files).is_folder(path);
  if (!is_folder) distribution.size = FileSystem(files).status(path).size;
  WheelTexts texts;
  each_entry(files, path, [&](const ArchiveEntry& entry) {
    if (is_folder) distribution.size += entry.size;
    try {
      read_entry(files, entry, catalog, on_progress, texts, distribution);
    } catch (const Error& error) {
      throw Error(formatted("{}: {}", entry.name, error.what()));
    }
  });
  read_wheel_metadata(name_of(path), texts, distribution);
  return distribution;
}

std::string installed_path(const std::string& entry_name) {
  static const Pattern data_folder(R"(^[^/]+\.data/(?:pure|plat)lib/(.+))");
  return data_folder.capture(entry_name).value_or(entry_name);
}

}  // namespace gpuvet
