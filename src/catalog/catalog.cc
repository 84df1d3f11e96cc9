#include "catalog/catalog.h"

#include "catalog/dll_names.h"

namespace gpuvet {

const Architecture* Catalog::architecture(Capability capability) const {
  return find_first(architectures, [&](const Architecture& row) { return row.capability == capability; });
}

const Architecture* Catalog::eldest_of(int generation) const {
  return find_first(architectures, [&](const Architecture& row) { return row.capability.generation() == generation; });
}

const Chip* Catalog::chip(int pci_id) const {
  return find_first(chips, [&](const Chip& row) {
    return any(row.pci_ids, [&](const auto& range) { return range.first <= pci_id && pci_id <= range.second; });
  });
}

const Framework* Catalog::framework(std::string_view id) const {
  return find_first(frameworks, [&](const Framework& row) { return row.id == id; });
}

const Component* Catalog::component(std::string_view id) const {
  return find_first(components, [&](const Component& row) { return row.id == id; });
}

const Component* Catalog::component_of_file(std::string_view file_name) const {
  const std::string part = part_of(file_name);
  if (part.empty()) return nullptr;
  const auto named = component_files.exact.find(part);
  std::size_t first = named != component_files.exact.end() ? named->second : components.size();
  for (const auto& [pattern, index] : component_files.patterns) {
    if (index < first && glob_matches(pattern, part)) first = index;
  }
  if (first < components.size()) return &components[first];
  if (!is_dll_name(file_name)) return nullptr;
  return find_first(components, [&](const Component& each) {
    return any(each.files, [&](const std::string& name) { return glob_matches(lowered(name), part); });
  });
}

std::string Catalog::component_name(std::string_view id) const {
  const Component* row = component(id);
  return row != nullptr ? row->name : std::string(id);
}

const Support* Catalog::support_for(std::string_view component, const std::optional<Version>& version,
                                    const std::optional<Version>& cuda) const {
  return find_first(support, [&](const Support& row) {
    return row.component == component && row.versions.holds(version) && row.cuda.holds(cuda);
  });
}

const Toolkit* Catalog::toolkit(const Version& cuda) const {
  return find_first(toolkits, [&](const Toolkit& row) { return row.version == cuda; });
}

std::optional<Version> Catalog::cuda_of_driver(const Version& driver) const {
  std::optional<Version> newest;
  for (const Toolkit& row : toolkits) {
    if (row.driver[0] <= driver[0]) newest = row.version;
  }
  return newest;
}

bool Catalog::is_beyond_known_drivers(const Version& driver) const {
  // Windows numbers the releases of a branch up to 4 above it.
  constexpr int branch_width = 5;
  return driver[0] >= toolkits.back().driver[0] + branch_width;
}

std::optional<Fact> Catalog::lowest_driver(const Version& cuda, MachineKind kind) const {
  const bool is_windows = kind == MachineKind::windows || kind == MachineKind::wsl;
  if (const DriverFloor* floor = find_first(driver_floors, [&](const DriverFloor& row) { return row.cuda == cuda; })) {
    return Fact{is_windows ? floor->windows_driver : floor->driver, Origin::catalog(floor->source.citation)};
  }
  const Toolkit* paired = toolkit(cuda);
  if (paired == nullptr) return std::nullopt;
  return Fact{is_windows ? paired->windows_driver.value_or(paired->driver.first(1)) : paired->driver,
              Origin::catalog(paired->source.citation)};
}

const Toolkit* Catalog::toolkit_of_ptx(const Version& isa) const {
  return find_first(toolkits, [&](const Toolkit& row) { return row.ptx && is_at_least(*row.ptx, isa); });
}

const PackageRule& Catalog::package(const std::string& name) const {
  static const PackageRule silent;
  const PackageRule* row = find_first(packages, [&](const PackageRule& each) { return matches_any(each.names, name); });
  return row != nullptr ? *row : silent;
}

ComponentFiles index_files(const std::vector<Component>& components) {
  ComponentFiles files;
  for (std::size_t index = 0; index < components.size(); ++index) {
    for (const std::string& name : components[index].files) {
      if (name.find_first_of("*?[\\") == std::string::npos) {
        files.exact.try_emplace(name, index);
      } else {
        files.patterns.emplace_back(name, index);
      }
    }
  }
  return files;
}

std::string part_of(std::string_view file_name) {
  constexpr std::size_t hash_length = 8;
  std::string_view part = file_name.substr(0, file_name.find(".so"));
  if (is_dll_name(file_name)) {
    const std::string name = linux_name_of(file_name);
    return name.substr(0, name.rfind(".so"));
  }
  if (part.size() == file_name.size()) return "";
  const std::size_t dash = part.find_last_of("-.");
  if (dash != std::string_view::npos && part.size() - dash - 1 == hash_length &&
      parse_integer(part.substr(dash + 1), 16)) {
    part = part.substr(0, dash);
  }
  return std::string(part);
}

std::optional<Version> suffix_of(std::string_view file_name) {
  const std::string translated = is_dll_name(file_name) ? linux_name_of(file_name) : "";
  if (!translated.empty()) file_name = translated;
  const std::size_t at = file_name.find(".so.");
  return at == std::string_view::npos ? std::nullopt : Version::parse(file_name.substr(at + 4));
}

std::optional<Version> cuda_of_soname(const Component& component, std::string_view soname) {
  const std::optional<Version> suffix = suffix_of(soname);
  if (!suffix || component.sonames.empty()) return std::nullopt;
  const SonameSpan* span =
      find_first(component.sonames, [&](const SonameSpan& row) { return row.suffix == suffix->str(); });
  // Until each library got a number of its own, the suffix was the toolkit's.
  if (span == nullptr)
    return suffix->size() == 2 && is_older(*suffix, component.sonames.front().first) ? suffix : std::nullopt;
  if (span->first[0] != span->last[0]) return std::nullopt;
  return span->first.str() == span->last.str() ? span->first : span->first.first(1);
}

std::optional<std::string> suffix_for_cuda(const Component& component, const Version& cuda) {
  if (component.sonames.empty()) return std::nullopt;
  if (is_older(cuda, component.sonames.front().first)) return cuda.first(2).str();
  std::optional<std::string> suffix;
  for (const SonameSpan& span : component.sonames) {
    if (is_at_most(span.first, cuda) && is_at_most(cuda, span.last)) suffix = span.suffix;
  }
  return suffix;
}

}  // namespace gpuvet
