#pragma once

#include <unordered_map>

#include "catalog/rows.h"
#include "util/data_file.h"
#include "util/lazy.h"

namespace gpuvet {

/// One name of a product, filed under its words other than the brand.
struct GpuSpelling {
  Strings brand_words;
  std::string name;
  std::size_t model = 0;  ///< In `Catalog::gpus`.
};
using GpuSpellings = std::multimap<std::string, GpuSpelling>;

/// The `files` of all components, each with its place in `Catalog::components`.
struct ComponentFiles {
  std::unordered_map<std::string, std::size_t> exact;
  std::vector<std::pair<std::string, std::size_t>> patterns;
};
ComponentFiles index_files(const std::vector<Component>& components);

/// What gpuvet knows beyond the files in front of it. Where rows compete, the first wins.
struct Catalog {
  std::vector<Toolkit> toolkits;  ///< Oldest first.
  std::vector<DriverFloor> driver_floors;
  std::vector<Architecture> architectures;  ///< Oldest first.
  std::vector<GpuModel> gpus;
  GpuSpellings gpu_spellings;
  std::vector<Chip> chips;
  std::vector<Component> components;
  ComponentFiles component_files;
  std::vector<Edge> edges;
  std::vector<Support> support;
  std::vector<KnownIssue> known_issues;
  std::vector<Framework> frameworks;
  Lazy<std::vector<Release>> releases;  ///< A third of the catalog, which a sound stack seldom needs.
  std::vector<PackageRule> packages;
  Lazy<std::vector<PackageBuild>> builds;
  std::vector<Published> published;
  std::vector<Compat> compat;
  std::map<int, std::string> hardware_xids;  ///< With what each means.
  Places places;
  WindowsFacts windows;
  std::string date;       ///< When `releases` and `published` were last brought up to date.
  Cpu cpu = Cpu::x86_64;  ///< The processor that `releases`, `builds`, `published` and `cpu_builds` are about.
  Os os = Os::linux_os;   ///< Their system.
  std::vector<CpuBuilds> cpu_builds;
  Lazy<std::shared_ptr<const Catalog>> for_aarch64;

  /// The catalog with the builds for that processor. This one, if there is no such catalog.
  [[nodiscard]] const Catalog& for_processor(Cpu wanted) const;
  [[nodiscard]] bool has_builds_for(const Platform& platform) const { return platform.os == os && platform.cpu == cpu; }
  [[nodiscard]] bool is_for_its_processor(const PackageBuild& row) const {
    return contains(row.processors, name_in(cpu_names, cpu));
  }

  [[nodiscard]] const Architecture* architecture(Capability capability) const;
  [[nodiscard]] const Architecture* eldest_of(int generation) const;
  [[nodiscard]] const Chip* chip(int pci_id) const;
  [[nodiscard]] const Framework* framework(std::string_view id) const;
  /// A row that says nothing, for a package without one.
  [[nodiscard]] const PackageRule& package(const std::string& name) const;
  [[nodiscard]] const Component* component(std::string_view id) const;
  [[nodiscard]] const Component* component_of_file(std::string_view file_name) const;
  /// "cuDNN" for "cudnn".
  [[nodiscard]] std::string component_name(std::string_view id) const;

  /// The row that says which GPUs a release of a component supports, or null.
  [[nodiscard]] const Support* support_for(std::string_view component, const std::optional<Version>& version,
                                           const std::optional<Version>& cuda) const;

  /// The first release of `cuda`, which may be just a major.
  [[nodiscard]] const Toolkit* toolkit(const Version& cuda) const;
  /// The newest toolkit that a driver fully supports. A driver newer than the catalog supports at least that.
  [[nodiscard]] std::optional<Version> cuda_of_driver(const Version& driver) const;
  [[nodiscard]] bool is_beyond_known_drivers(const Version& driver) const;
  /// The oldest driver that runs `cuda` at all.
  [[nodiscard]] std::optional<Fact> lowest_driver(const Version& cuda, MachineKind kind) const;
  [[nodiscard]] const Toolkit* toolkit_of_ptx(const Version& isa) const;
};

/// The built-in rows, after those of `site_files`. Throws Error on a mistake in either.
Catalog load_catalog(const std::vector<DataFile>& site_files = {});

/// The name before ".so", without the hash that wheel-repair tools add: "libcudnn-3f1a9c2e.so.9.1.0" gives "libcudnn".
std::string part_of(std::string_view file_name);
/// The numbers after ".so.", if any. This and `part_of` take a DLL by its `linux_name_of`.
std::optional<Version> suffix_of(std::string_view file_name);
/// The CUDA that a soname belongs to, where it belongs to one major only.
std::optional<Version> cuda_of_soname(const Component& component, std::string_view soname);
/// "12" for cuFFT in CUDA 13.
std::optional<std::string> suffix_for_cuda(const Component& component, const Version& cuda);

}  // namespace gpuvet
