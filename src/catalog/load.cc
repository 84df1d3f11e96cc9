#include "catalog/catalog.h"
#include "catalog/gpu_names.h"
#include "catalog/package_rows.h"
#include "catalog/placeholders.h"
#include "catalog/references.h"
#include "catalog/row.h"
#include "util/error.h"

namespace gpuvet {
namespace {

constexpr Named<CudnnCheck::Demand> demand_names[] = {{CudnnCheck::Demand::none, "none"},
                                                      {CudnnCheck::Demand::equal, "equal"},
                                                      {CudnnCheck::Demand::at_least, "at-least"},
                                                      {CudnnCheck::Demand::minor_at_least, "minor-at-least"}};

constexpr Named<Recipe::Brings> brings_names[] = {
    {Recipe::Brings::nothing, "nothing"}, {Recipe::Brings::ranges, "ranges"}, {Recipe::Brings::pins, "pins"}};

constexpr Named<VersionProbe::Method> method_names[] = {
    {VersionProbe::Method::getter, "getter"},   {VersionProbe::Method::getter_pair, "getter-pair"},
    {VersionProbe::Method::runtime, "runtime"}, {VersionProbe::Method::part_names, "part-names"},
    {VersionProbe::Method::text, "text"},       {VersionProbe::Method::exports, "exports"}};

FailureImpact read_impact(Row& row) { return row.choice<FailureImpact>("need", impact_names, FailureImpact::required); }

Toolkit read_toolkit(Row& row) {
  return {row.version("version"),      row.version("driver"),       row.optional_version("windows"),
          row.optional_version("ptx"), row.optional_version("gcc"), row.source()};
}

DriverFloor read_driver_floor(Row& row) {
  return {row.version("cuda"), row.version("driver"), row.version("windows"), row.source()};
}

Architecture read_architecture(Row& row) {
  return {row.capability("capability"),
          row.text("family"),
          row.version("first_toolkit"),
          row.optional_version("last_toolkit"),
          row.optional_version("last_driver"),
          row.flag("tegra"),
          row.source(),
          row.choice<ModuleKind>("kernel_module", module_kind_names, ModuleKind::unknown)};
}

GpuModel read_gpu(Row& row) {
  if (!row.has("names")) row.fail("names", "is missing");
  return {row.texts("names"),
          row.texts("aliases"),
          row.capability("capability"),
          row.choice<GpuKind>("kind", gpu_kind_names),
          row.optional_version("first_driver"),
          row.source(),
          row.texts("with_arm")};
}

Chip read_chip(Row& row) {
  Chip chip = {row.text("name"), row.capability("capability"), {}};
  for (const Document& range : row.value("pci").items()) {
    if (range.items().size() != 2) row.fail("pci", "must be a list of [first, last] pairs");
    chip.pci_ids.emplace_back(range.items()[0].integer(), range.items()[1].integer());
  }
  row.source();
  return chip;
}

VersionProbe read_probe(Row& row) {
  return {row.choice<VersionProbe::Method>("method", method_names), row.texts("files"), row.text_or_empty("symbol"),
          row.pattern("pattern")};
}

SonameSpan read_soname(Row& row) {
  const Version first = row.version("first");
  return {row.text("suffix"), first, row.optional_version("last").value_or(first)};
}

Component read_component(Row& row) {
  Component component;
  component.id = row.text("id");
  component.name = row.text("name");
  component.files = row.texts("files");
  if (component.files.empty()) row.fail("files", "is missing");
  component.fields = static_cast<std::size_t>(row.number("fields", 3));
  row.collect("versions", component.probes, read_probe);
  component.cuda_getter = row.text_or_empty("cuda_getter");
  component.newest_gpu_getter = row.text_or_empty("newest_gpu_getter");
  row.each("stub", [&](Row& stub) {
    component.stub_function = stub.text("function");
    component.stub_result = stub.number("result", 0);
  });
  row.collect("sonames", component.sonames, read_soname);
  component.gpu_code_files = row.texts("witnesses");
  for (const std::string& name : component.gpu_code_files)
    require_one_of(row, "witnesses", name, "file of this component", component.files);
  component.is_add_on = row.flag("add_on");
  component.pip = row.text_or_empty("pip");
  component.wheel_folder = row.text_or_empty("wheel_folder");
  component.conda = row.text_or_empty("conda");
  row.each("dlls", [&](Row& dlls) {
    for (const std::string& part : dlls.keys()) component.dlls[part] = dlls.text(part);
  });
  component.is_linux_only = row.flag("linux_only");
  row.source();
  return component;
}

void read_edges(Row& row, std::vector<Edge>& edges) {
  const Edge common = {row.text("from"), row.range("versions"),        row.texts("open"),
                       read_impact(row), row.text_or_empty("purpose"), row.text_or_empty("used_through"),
                       row.flag("lazy"), row.flag("may_be_linked")};
  const Strings parts = row.texts("each");
  require_library_file(row, "from", common.from);
  for (const std::string& name : common.open)
    require_placeholders(row, "open", name, {"major", "minor", "version", "folder", "each"});
  if (parts.empty()) edges.push_back(common);
  for (const std::string& part : parts) {
    for (std::string& name : edges.emplace_back(common).open) name = replaced(name, "{each}", part);
  }
  row.source();
}

Support read_support(Row& row) {
  return {component_id(row, "component", row.text("component")),
          row.range("versions"),
          row.range("cuda"),
          row.optional_capability("oldest_gpu"),
          row.optional_capability("newest_gpu"),
          row.flag("jit"),
          row.source()};
}

// --gpu also takes sm_75 and 75, which as versions would match no GPU.
VersionRange read_capabilities(Row& row, std::string_view key) {
  Strings bounds = words(row.text(key), ",");
  for (std::string& bound : bounds) {
    const std::size_t start = std::min(bound.find_first_not_of("<>=! "), bound.size());
    const std::string number(trimmed(bound.substr(start)));
    const bool is_major = number.size() < 2 || (number.size() == 2 && number.front() == '1');
    const std::optional<Capability> capability = is_major ? std::nullopt : Capability::parse(number);
    if (capability) bound = bound.substr(0, start) + capability->str();
  }
  try {
    return VersionRange(join(bounds, ","));
  } catch (const Error&) {
    row.fail(key, "must be a range of compute capabilities such as \">=7.5,<9\". Names of GPUs go into `gpus`");
  }
}

KnownIssue read_known_issue(Row& row) {
  KnownIssue issue;
  issue.id = row.text("id");
  if (row.has("code")) issue.code = row.code("code");
  issue.severity = read_severity(row, Severity::warning);
  if (!row.text_or_empty("framework").empty()) issue.framework = framework_id(row, "framework", row.text("framework"));
  row.each("when", [&](Row& when) {
    for (const std::string& key : when.keys()) {
      const std::string subject = version_subject(when, key, key);
      issue.when[subject] = subject == "gpu" ? read_capabilities(when, key) : when.range(key);
    }
  });
  issue.gpu_names = row.texts("gpus");
  for (const std::string& name : issue.gpu_names) require_gpu(row, "gpus", name);
  issue.only_in_probe = row.flag("only_in_probe");
  issue.shows_as = row.text_or_empty("shows_as");
  issue.shows_in = row.texts("shows_in");
  for (const std::string& pattern : issue.shows_in) require_operation(row, "shows_in", pattern);
  issue.several_gpus = row.flag("several_gpus");
  issue.summary = with_subject_ids(row, "summary", row.text("summary"));
  issue.detail = with_subject_ids(row, "detail", row.text_or_empty("detail"));
  row.collect("fixes", issue.fixes, read_fix);
  issue.source = row.source();
  return issue;
}

FactRule read_fact(Row& row) {
  require_one_of(row, "name", row.text("name"), "fact", {"version", "cuda", "cudnn"});
  return {row.text("name"),           row.text("file"),         row.pattern("pattern"), row.text_or_empty("symbol"),
          row.flag("static_runtime"), row.flag("only_in_conda")};
}

LoadRule read_load(Row& row) {
  LoadRule rule;
  rule.step.candidates = row.texts("open");
  for (const std::string& name : rule.step.candidates)
    require_placeholders(row, "open", name,
                         {"site", "path", "env:*", "ext", "cudnn", "[0-9]", "prefix", "toolkit", "dll:*"});
  rule.step.caller = row.text_or_empty("from");
  rule.step.time = row.choice<LoadTime>("time", load_time_names, LoadTime::at_import);
  rule.step.impact = read_impact(row);
  rule.step.global = row.flag("global");
  rule.step.lazy = row.flag("lazy");
  rule.step.purpose = row.text_or_empty("purpose");
  rule.step.if_loaded = row.text_or_empty("if_loaded");
  rule.step.unless_loaded = row.text_or_empty("unless_loaded");
  rule.versions = row.range("versions");
  rule.source_file = row.text_or_empty("source_file");
  rule.source_lines = row.texts("source_lines");
  rule.if_file = row.text_or_empty("if_file");
  for (const std::string& item : row.texts("items")) rule.items.push_back(words("whole " + item));
  rule.if_source = row.pattern("if_source");
  rule.each = row.pattern("each");
  rule.stops_at_failure = row.flag("stops_at_failure");
  return rule;
}

LoadRule read_windows_load(Row& row) {
  LoadRule rule = read_load(row);
  rule.each_file = row.text_or_empty("each_file");
  rule.step.search = row.choice<DllSearch>("search", dll_search_names, DllSearch::standard);
  rule.step.change = row.choice<SearchChange>("change", search_change_names, SearchChange::none);
  return rule;
}

Remark read_remark(Row& row) {
  Remark remark = {
      row.texts("rules"),        row.range("versions"), row.text_or_empty("prints"), row.text_or_empty("detail"), {},
      row.flag("replaces_fixes")};
  for (const std::string& name : remark.rules) require_rule(row, "rules", name);
  row.collect("fixes", remark.fixes, read_fix);
  if (row.has("system")) remark.os = row.choice<Os>("system", os_names);
  return remark;
}

Recipe read_recipe(Row& row) {
  if (row.referred_catalog() != nullptr) {
    for (const char* key : {"package", "conda"}) {
      if (row.has(key) && !Requirement::parse(fill_in(row.text(key), {{"cuda", "12"}, {"cuda_tag", "124"}})))
        row.fail(key, "must be a package's name, such as \"cupy-cuda{cuda}x\"");
    }
  }
  return {row.range("versions"),      row.text("package"),
          row.text_or_empty("tag"),   row.text_or_empty("index"),
          row.text_or_empty("conda"), row.texts("also"),
          row.texts("replaces"),      row.choice<Recipe::Brings>("brings", brings_names, Recipe::Brings::nothing),
          row.flag("reaches"),        row.flag("compiles"),
          row.flag("needs_extra")};
}

Framework read_framework(Row& row) {
  Framework framework;
  framework.id = row.text("id");
  framework.name = row.text("name");
  framework.module = row.text_or_empty("module");
  framework.packages = row.texts("packages");
  framework.marker = row.text_or_empty("marker");
  framework.brings_own_cuda = row.flag("brings_own_cuda");
  framework.companions = row.texts("companions");
  framework.essential_files = row.texts("essential_files");
  framework.extension_links = row.texts("extension_links");
  row.collect("remark", framework.remarks, read_remark);
  framework.gpu_files = row.texts("gpu_files");
  for (const std::string& name : row.texts("uses")) framework.uses.push_back(component_id(row, "uses", name));
  row.collect("install", framework.recipes, read_recipe);
  row.collect("fact", framework.facts, read_fact);
  row.collect("load", framework.loads, read_load);
  row.collect("windows_load", framework.windows_loads, read_windows_load);
  framework.on_windows = row.range("on_windows");
  row.each("cudnn_check", [&](Row& check) {
    framework.cudnn_check = {check.choice<CudnnCheck::Demand>("demand", demand_names), check.flag("fatal"),
                             check.text("message"), check.text_or_empty("off_switch")};
  });
  row.source();
  return framework;
}

Strings read_versions(Row& row, std::string_view key) {
  Strings versions = words(row.text_or_empty(key));
  if (any(versions, [](const std::string& each) { return !Version::parse_prefix(each); }))
    row.fail(key, "must list versions such as \"2.9.0 2.9.1\"");
  return versions;
}

Release read_release(Row& row) {
  Release release = {framework_id(row, "framework", row.text("framework")),
                     row.version("version"),
                     row.version("cuda"),
                     row.optional_version("cudnn"),
                     read_targets(row),
                     row.flag("default"),
                     row.source()};
  release.published = read_versions(row, "published");
  release.python = row.range("python");
  release.glibc = row.optional_version("glibc");
  row.each("companions", [&](Row& companions) {
    for (const std::string& name : companions.keys()) {
      release.companions[name] = read_versions(companions, name);
      if (release.companions[name].size() != release.published.size())
        companions.fail(name, "must have one version for each of `published`");
    }
  });
  release.conda = row.text_or_empty("conda");
  release.maven = words(row.text_or_empty("maven"));
  release.maven_cudnn = row.optional_version("maven_cudnn");
  return release;
}

Published read_published(Row& row) {
  row.source();
  return {component_id(row, "component", row.text("component")),
          row.version("cuda"),
          read_versions(row, "pip"),
          read_versions(row, "conda"),
          row.optional_version("glibc"),
          read_versions(row, "windows")};
}

CpuBuilds read_cpu_builds(Row& row) {
  row.source();
  return {framework_id(row, "framework", row.text("framework")), row.range("versions"), row.text("remark")};
}

Compat read_compat(Row& row) {
  Compat compat = {row.version("cuda"), row.text("conda"), row.version("driver"), {}};
  for (const Document& branch : row.value("branches").items())
    compat.branches.push_back(static_cast<int>(branch.integer()));
  row.source();
  return compat;
}

constexpr std::string_view releases_folder = "catalog/releases/";
constexpr std::string_view builds_folder = "catalog/builds/";
constexpr std::string_view aarch64_folder = "catalog/aarch64/";

std::vector<Release> with_built_in(std::vector<Release> releases) {
  for (const DataFile& file : built_in_files(releases_folder))
    read_data_file(file, [&](Row& top) { top.collect("release", releases, read_release); });
  return releases;
}

std::vector<PackageBuild> with_built_in(std::vector<PackageBuild> builds) {
  for (const DataFile& file : built_in_files(builds_folder))
    read_data_file(file, [&](Row& top) { top.collect("build", builds, read_package_build); });
  return builds;
}

void read_file(Row& file, Catalog& catalog, std::vector<Release>& releases, std::vector<PackageBuild>& builds) {
  file.collect("toolkit", catalog.toolkits, read_toolkit);
  file.collect("driver_floor", catalog.driver_floors, read_driver_floor);
  file.collect("architecture", catalog.architectures, read_architecture);
  file.collect("gpu", catalog.gpus, read_gpu);
  file.collect("chip", catalog.chips, read_chip);
  file.collect("component", catalog.components, read_component);
  file.each("edge", [&](Row& row) { read_edges(row, catalog.edges); });
  file.collect("support", catalog.support, read_support);
  file.collect("known_issue", catalog.known_issues, read_known_issue);
  file.collect("framework", catalog.frameworks, read_framework);
  file.collect("release", releases, read_release);
  file.collect("package", catalog.packages, read_package);
  file.collect("build", builds, read_package_build);
  file.collect("published", catalog.published, read_published);
  file.collect("cpu_builds", catalog.cpu_builds, read_cpu_builds);
  file.collect("compat", catalog.compat, read_compat);
  file.each("xid", [&](Row& row) {
    catalog.hardware_xids.emplace(row.number("number", 0), row.text("meaning"));
    row.source();
  });
  catalog.date = std::max(catalog.date, file.text_or_empty("date"));
  file.each("windows", [&](Row& row) {
    WindowsFacts& facts = catalog.windows;
    append(facts.system_dlls, words(row.text_or_empty("system_dlls")));
    append(facts.visual_cpp_dlls, row.texts("visual_cpp_dlls"));
    append(facts.toolkits, row.texts("toolkits"));
    append(facts.matlab, row.texts("matlab"));
    append(facts.compilers, row.texts("compilers"));
    row.source();
  });
  file.each("places", [&](Row& row) {
    append(catalog.places.toolkits, row.texts("toolkits"));
    append(catalog.places.matlab, row.texts("matlab"));
    append(catalog.places.driver_folders, row.texts("driver_folders"));
    append(catalog.places.image_environments, row.texts("image_environments"));
    append(catalog.places.image_marks, row.texts("image_marks"));
    append(catalog.places.system_libraries, row.texts("system_libraries"));
    if (row.has("image_compat")) catalog.places.image_compat = row.text("image_compat");
    row.source();
  });
}

Catalog read_catalog(const std::vector<DataFile>& site_files, const Catalog* referred) {
  Catalog catalog;
  std::vector<Release> releases;
  std::vector<PackageBuild> builds;
  const auto read = [&](Row& top) { read_file(top, catalog, releases, builds); };
  for (const DataFile& file : site_files) {
    read_data_file(file, [&](Row& top) {
      if (referred != nullptr) top.refer_to(*referred);
      read(top);
    });
  }
  for (const DataFile& file : built_in_files("catalog/")) {
    const auto holds_it = [&](std::string_view folder) { return mentions(file.name, folder); };
    if (!any(std::array{releases_folder, builds_folder, aarch64_folder}, holds_it)) read_data_file(file, read);
  }
  catalog.releases = Lazy<std::vector<Release>>([releases] { return with_built_in(releases); });
  catalog.builds = Lazy<std::vector<PackageBuild>>([builds] { return with_built_in(builds); });
  std::stable_sort(catalog.toolkits.begin(), catalog.toolkits.end(),
                   [](const Toolkit& a, const Toolkit& b) { return a.version.sort_key() < b.version.sort_key(); });
  std::stable_sort(catalog.architectures.begin(), catalog.architectures.end(),
                   [](const Architecture& a, const Architecture& b) { return a.capability < b.capability; });
  catalog.gpu_spellings = index_gpus(catalog.gpus);
  catalog.component_files = index_files(catalog.components);
  return catalog;
}

Catalog with_aarch64_builds(Catalog catalog) {
  std::vector<Release> releases;
  std::vector<PackageBuild> builds;
  catalog.cpu = Cpu::aarch64;
  catalog.published.clear();
  catalog.cpu_builds.clear();
  catalog.compat.clear();
  catalog.date.clear();
  for (const DataFile& file : built_in_files(aarch64_folder))
    read_data_file(file, [&](Row& top) { read_file(top, catalog, releases, builds); });
  // A row of an x86-64 wheel still says what that release requires of its framework.
  for (PackageBuild row : *catalog.builds) {
    if (contains(row.processors, "x86_64")) row.processors = {"x86_64"};
    builds.push_back(std::move(row));
  }
  catalog.releases = Lazy<std::vector<Release>>([releases] { return releases; });
  catalog.builds = Lazy<std::vector<PackageBuild>>([builds] { return builds; });
  return catalog;
}

}  // namespace

const Catalog& Catalog::for_processor(Cpu wanted) const {
  return wanted == Cpu::aarch64 && *for_aarch64 ? **for_aarch64 : *this;
}

// A row may refer to one in a later file, so a site's names are checked in a second reading.
Catalog load_catalog(const std::vector<DataFile>& site_files) {
  Catalog catalog = read_catalog(site_files, nullptr);
  if (!site_files.empty()) catalog = read_catalog(site_files, &catalog);
  catalog.for_aarch64 = Lazy<std::shared_ptr<const Catalog>>(
      [site_files] { return std::make_shared<Catalog>(with_aarch64_builds(read_catalog(site_files, nullptr))); });
  return catalog;
}

}  // namespace gpuvet
