#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "model/finding.h"
#include "model/target.h"
#include "util/pattern.h"

// The rows of data/*.toml. docs/catalog.md describes every field.
namespace gpuvet {

struct Source {
  enum class Confidence { confirmed, second_hand, derived, reported, unconfirmed };

  std::string citation;
  Confidence confidence = Confidence::unconfirmed;

  /// A row that is not firm gives at most a warning, unless its symptom is seen.
  [[nodiscard]] bool firm() const {
    return confidence != Confidence::reported && confidence != Confidence::unconfirmed;
  }
};

struct Toolkit {
  Version version;
  Version driver;  ///< The one released with it.
  std::optional<Version> windows_driver;
  std::optional<Version> ptx;
  std::optional<Version> newest_gcc;
  Source source;
};

/// The oldest driver that runs every toolkit of one major.
struct DriverFloor {
  Version cuda;
  Version driver;
  Version windows_driver;
  Source source;
};

struct Architecture {
  Capability capability;
  std::string family;
  Version first_toolkit;
  std::optional<Version> last_toolkit;
  std::optional<Version> last_driver;
  bool is_tegra = false;
  Source source;
  ModuleKind module = ModuleKind::unknown;  ///< The only kind of kernel module that runs it, if there is just one.
};

struct GpuModel {
  Strings names;
  Strings aliases;
  Capability capability;
  GpuKind kind = GpuKind::unknown;
  std::optional<Version> first_driver;
  Source source;
  Strings with_arm;  ///< Those of `names` and `aliases` that come only with an Arm processor.
};

struct Chip {
  std::string name;
  Capability capability;
  std::vector<std::pair<int, int>> pci_ids;
};

/// One way to read a library's version from its bytes.
struct VersionProbe {
  enum class Method { getter, getter_pair, runtime, part_names, text, exports };

  Method method = Method::getter;
  Strings files;  ///< The parts that it suits; empty for all.
  std::string symbol;
  Pattern pattern;
};

/// A soname's suffix, and the toolkits that ship it.
struct SonameSpan {
  std::string suffix;
  Version first;
  Version last;
};

/// One of NVIDIA's libraries, which may be several files.
struct Component {
  std::string id;
  std::string name;
  Strings files;
  std::size_t fields = 3;  ///< How many numbers its own getter reports.
  std::vector<VersionProbe> probes;
  std::string cuda_getter;
  std::string newest_gpu_getter;
  std::string stub_function;
  int stub_result = 0;
  std::vector<SonameSpan> sonames;
  Strings gpu_code_files;  ///< The parts whose GPU code stands for the whole.
  bool is_add_on = false;  ///< Frameworks work without it.
  std::string pip;
  std::string wheel_folder;
  std::string conda;
  Variables dlls;  ///< For each part whose DLL is not named as cublas64_12.dll is, the pattern of its name.
  bool is_linux_only = false;

  [[nodiscard]] bool is_in_toolkit() const { return mentions(pip, "{old_suffix}"); }
};

/// A dlopen made by one of NVIDIA's libraries.
struct Edge {
  std::string from;
  VersionRange versions;
  Strings open;
  FailureImpact impact = FailureImpact::required;
  std::string purpose;
  std::string used_through;  ///< The edge matters only to programs that call this.
  bool lazy = false;
  bool may_be_linked = false;  ///< A copy that is loaded already will do, whatever hash its name has.
};

/// The GPUs that releases of a component support.
struct Support {
  std::string component;
  VersionRange versions;
  VersionRange cuda;
  std::optional<Capability> oldest_gpu;
  std::optional<Capability> newest_gpu;
  bool promises_jit = false;  ///< For GPUs after the newest.
  Source source;
};

/// A fault that versions predict and no general rule does.
struct KnownIssue {
  std::string id;
  Code code = Code::known_issue;
  Severity severity = Severity::warning;
  std::string framework;
  /// Keyed by component id, "framework", "cuda", "driver" or "gpu". All must hold.
  std::map<std::string, VersionRange> when;
  Strings gpu_names;
  bool several_gpus = false;
  bool only_in_probe = false;
  Strings shows_in;      ///< Patterns for the probe's operations in which it would show.
  std::string shows_as;  ///< Part of the status that they would fail with.
  std::string summary;
  std::string detail;
  std::vector<Fix> fixes;
  Source source;
};

/// Where an installed framework states something about its build.
struct FactRule {
  std::string name;
  std::string file;
  Pattern pattern;
  std::string symbol;  ///< Instead of a pattern: a function that has the version as a constant.
  bool is_static_runtime = false;
  bool only_in_conda = false;
};

struct LoadRule {
  LoadStep step;  ///< Its candidates still hold placeholders.
  VersionRange versions;
  std::string source_file;
  Strings source_lines;  ///< If there are any, only the lines that hold one of these are searched.
  std::string if_file;
  std::vector<Strings> items;
  Pattern if_source;
  Pattern each;
  bool stops_at_failure = false;
  std::string each_file;  ///< It repeats for the name of each file that matches.
};

/// A framework's own test of the cuDNN that it finds.
struct CudnnCheck {
  enum class Demand { none, equal, at_least, minor_at_least };

  Demand demand = Demand::none;
  bool is_fatal = false;
  std::string message;
  std::string off_switch;  ///< NAME=VALUE
};

/// What a framework adds to the findings of some rules.
struct Remark {
  Strings rules;
  VersionRange versions;
  std::string prints;
  std::string detail;
  std::vector<Fix> fixes;
  bool replaces_fixes = false;
  std::optional<Os> os;  ///< Nothing for every system.
};

/// How to install some releases of a framework. The texts hold placeholders.
struct Recipe {
  enum class Brings { nothing, ranges, pins };  ///< Of NVIDIA's wheels.

  VersionRange versions;
  std::string package;
  std::string tag;    ///< What follows the version of a build that is not the default one.
  std::string index;  ///< pip's options for such a build.
  std::string conda;
  Strings also;
  Strings replaces;  ///< Installed packages that have to go first, if not the framework's `packages`.
  Brings brings = Brings::nothing;
  bool reaches = false;      ///< It finds NVIDIA's wheels without help.
  bool compiles = false;     ///< It makes its kernels at run time, for any GPU that its CUDA knows.
  bool needs_extra = false;  ///< The extra in `package` brings more than NVIDIA's wheels, so it cannot be left out.
};

struct Framework {
  std::string id;
  std::string name;
  std::string module;
  Strings packages;
  std::string marker;
  bool brings_own_cuda = false;  ///< Its usual builds ignore an installed toolkit.
  Strings companions;
  Strings essential_files;
  Strings extension_links;
  std::vector<Remark> remarks;
  Strings gpu_files;
  std::vector<FactRule> facts;
  std::vector<LoadRule> loads;
  std::vector<LoadRule> windows_loads;
  VersionRange on_windows;  ///< The releases that use a GPU there, if it has `windows_loads`.
  CudnnCheck cudnn_check;
  Strings uses;  ///< Components.
  std::vector<Recipe> recipes;
};

/// What a package's source says about some of its libraries.
struct LibraryRule {
  Strings files;  ///< Patterns for their paths below site-packages.
  FailureImpact impact = FailureImpact::required;
  std::string purpose;
  GpuRanges gpus;                    ///< Where their kernels are launched.
  std::vector<GpuCode::Group> code;  ///< What they have in every release, for advice. Empty where that is not known.
};

/// How a package picks among libraries that come once for each CUDA.
struct VariantRule {
  std::string variable;  ///< It overrides the framework's CUDA.
  std::string source_file;
  Pattern falls_back_if;  ///< Unless its source matches, only the exact version will do.
};

struct ToolRule {
  BuildTool::Kind kind = BuildTool::Kind::c_compiler;
  Strings files;      ///< For a tool that the package bundles. The first that exists is used.
  Strings variables;  ///< They name another copy.
  GpuRanges gpus;
};

/// What the files of a package do not show.
struct PackageRule {
  Strings names;  ///< Patterns.
  std::string module;
  std::string framework;         ///< The id of one that it imports without saying so.
  std::string purpose;           ///< The feature that other packages want it for.
  std::string unchecked;         ///< What it does that gpuvet cannot judge.
  std::optional<Strings> needs;  ///< Patterns. Its other requirements serve optional features.
  bool is_on_request = false;
  bool is_for_gpu = false;         ///< A build without GPU code is seldom what the user meant.
  bool demands_same_cuda = false;  ///< It refuses a CUDA major other than its framework's.
  bool finds_wheels = false;       ///< It opens NVIDIA's wheels, though it does not require them.
  Strings opens;                   ///< The components that it opens first, wherever cuda.pathfinder would find them.
  std::vector<LibraryRule> libraries;
  std::optional<VariantRule> variants;
  std::vector<ToolRule> tools;
  Strings prebuilt_by;  ///< Packages that make its tools needless.
};

/// A published build of a package that is no framework.
struct PackageBuild {
  std::string package;
  std::string version;
  std::optional<Version> cuda;  ///< Nothing for a build without GPU files.
  std::vector<GpuCode::Group> code;
  std::optional<Requirement> framework;  ///< What it requires of its framework.
  VersionRange python;
  Strings processors;
  std::optional<Version> glibc;
  std::string index;  ///< Empty for PyPI.
  Source source;
};

/// A published build of a framework.
struct Release {
  std::string framework;
  Version version;
  Version cuda;
  std::optional<Version> cudnn;
  std::vector<GpuCode::Group> code;  ///< Empty where it is not known.

  bool is_default = false;
  Source source;

  Strings published;  ///< The exact versions that can be installed, oldest first.
  VersionRange python;
  std::optional<Version> glibc;
  std::map<std::string, Strings> companions;  ///< The version of each that goes with each of `published`.
  std::string conda;                          ///< For conda-forge's builds: a pattern for the build string.
  Strings maven;
  std::optional<Version> maven_cudnn;  ///< The cuDNN inside those artifacts.
};

/// Versions of one of NVIDIA's libraries that can be installed, oldest first.
struct Published {
  std::string component;
  Version cuda;
  Strings pip;
  Strings conda;
  std::optional<Version> glibc;
  Strings windows;  ///< The wheels for Windows.
};

/// Releases of a framework whose wheels on PyPI have no CUDA support.
struct CpuBuilds {
  std::string framework;
  VersionRange versions;
  std::string remark;  ///< Says so, and where a CUDA build can be had.
};

/// A forward-compatibility package.
struct Compat {
  Version cuda;
  std::string conda;
  Version driver;
  std::vector<int> branches;
};

/// What is known of every Windows.
struct WindowsFacts {
  Strings system_dlls;      ///< In lower case, without the ending.
  Strings visual_cpp_dlls;  ///< Patterns.
  Strings toolkits;         ///< These three are patterns below Program Files.
  Strings matlab;
  Strings compilers;
};

/// Where systems keep things.
struct Places {
  Strings toolkits;
  Strings driver_folders;
  Strings matlab;
  Strings image_environments;
  Strings image_marks;
  std::string image_compat;
  Strings system_libraries;
};

}  // namespace gpuvet
