#include "snapshot/fields.h"

#include "model/shared_process.h"
#include "util/format.h"

// The stored format. Users keep these files, so a key or a choice is never renamed; see docs/clusters.md.
// The overloads are found through their arguments, which an unnamed namespace would prevent.
namespace gpuvet {

constexpr Named<DriverQuery> query_names[] = {{DriverQuery::not_asked, "not-asked"},
                                              {DriverQuery::answered, "answered"},
                                              {DriverQuery::no_library, "no-library"},
                                              {DriverQuery::not_loaded, "not-loaded"},
                                              {DriverQuery::mismatch, "mismatch"},
                                              {DriverQuery::no_permission, "no-permission"},
                                              {DriverQuery::failed, "failed"},
                                              {DriverQuery::crashed, "crashed"},
                                              {DriverQuery::hung, "hung"}};
constexpr Named<Installer> installer_names[] = {
    {Installer::pip, "pip"}, {Installer::uv, "uv"}, {Installer::conda, "conda"}};
constexpr Named<Build::Kind> build_kind_names[] = {{Build::Kind::framework, "framework"},
                                                   {Build::Kind::extension, "extension"},
                                                   {Build::Kind::program, "program"},
                                                   {Build::Kind::library, "library"},
                                                   {Build::Kind::install, "install"}};
constexpr Named<Lookup::Result> lookup_names[] = {
    {Lookup::Result::absent, "absent"},       {Lookup::Result::denied, "denied"},
    {Lookup::Result::link_loop, "link-loop"}, {Lookup::Result::foreign, "foreign"},
    {Lookup::Result::invalid, "invalid"},     {Lookup::Result::found, "found"}};

// Only the place is stored. To its reader a snapshot states all that it holds, except what an option assumed.
static void convert(Codec& io, Origin& origin) {
  io.text(origin.where);
  if (io.reads()) origin.kind = origin.where.starts_with("--") ? Origin::Kind::assumed : Origin::Kind::stated;
}

static void convert(Codec& io, std::optional<Fact>& fact) {
  std::optional<Version> version = fact ? std::optional(fact->version) : std::nullopt;
  Origin origin = fact ? fact->origin : Origin();
  io.field("version", version).field("from", origin);
  if (version) fact = {*version, origin};
}

static void convert(Codec& io, Capability& capability) {
  std::string text = capability.str();
  io.word(text);
  if (!io.reads()) return;
  const std::optional<Capability> parsed = Capability::parse(text);
  if (!parsed) io.fail("must be a compute capability such as 8.6");
  capability = *parsed;
}

// As NAME=VALUE, so that a variable that is set and empty is kept.
static void convert(Codec& io, Variables& variables) {
  Strings assignments = assignments_of(variables);
  io.list(assignments);
  for (const std::string& text : assignments) {
    if (!mentions(text, "=")) io.fail("must be a list of NAME=VALUE");
    variables[text.substr(0, text.find('='))] = text.substr(text.find('=') + 1);
  }
}

namespace {

struct Unfiltered {
  std::string* text;
};

void convert(Codec& io, Unfiltered& value) { io.word(*value.text); }

}  // namespace

static void convert(Codec& io, GpuHealth& health) {
  io.field("uncorrected_errors", health.uncorrected_errors).field("waits_for_reset", health.waits_for_reset);
  io.field("cannot_remap", health.cannot_remap).field("xids", health.xids);
  io.field("mig", health.is_in_mig_mode).field("mig_ids", health.mig_ids).choice("fabric", health.fabric, fabric_names);
}

static void convert(Codec& io, Health& health) {
  io.field("kernel_without_module", health.kernel_without_module)
      .field("demands_signed_modules", health.demands_signed_modules);
  io.field("lacks_uvm", health.lacks_uvm)
      .field("lost_gpus", health.lost_gpus)
      .field("has_nvswitch", health.has_nvswitch);
  io.field("lacks_fabric_manager", health.lacks_fabric_manager).field("fabric_manager", health.fabric_manager);
  io.field("small_shared_memory", health.small_shared_memory);
}

static void convert(Codec& io, Gpu& gpu) {
  Unfiltered name = {&gpu.name};  // A host may be named after its GPU.
  io.field("name", name).field("capability", gpu.capability);
  io.choice("kind", gpu.kind, gpu_kind_names);
  io.field("from", gpu.origin).field("id", gpu.uuid).field("bound_to", gpu.bound_to);
  io.field("total_memory", gpu.total_memory).field("free_memory", gpu.free_memory);
  io.field("assumed", gpu.assumed).field("listed_by_driver", gpu.driver_works).field("health", gpu.health);
}

static void convert(Codec& io, Driver& driver) {
  io.field("kernel", driver.kernel).field("library", driver.library).field("cuda", driver.cuda);
  io.field("assumed", driver.assumed).field("elsewhere", driver.is_elsewhere).field("has_libcuda", driver.has_libcuda);
  io.choice("query", driver.query, query_names);
  io.field("query_library", driver.query_library).field("query_error", driver.query_error);
  io.field("status", driver.status).choice("module", driver.module, module_kind_names);
}

static void convert(Codec& io, Cpu& cpu) {
  std::string name(name_in(cpu_names, cpu));
  io.word(name);
  cpu = value_in<Cpu>(cpu_names, name).value_or(Cpu::other);
}

void convert(Codec& io, Machine& machine) {
  io.field("gpus", machine.gpus).field("driver", machine.driver);
  io.choice("platform", machine.kind, machine_kind_names).field("container", machine.container);
  io.field("has_devices", machine.has_devices).field("forbidden_devices", machine.forbidden_devices);
  io.field("health", machine.health).field("processor", machine.cpu).field("jetson_linux", machine.jetson_linux);
}

static void convert(Codec& io, Package& package) {
  io.field("name", package.name).field("version", package.version).field("metadata", package.metadata);
  io.choice("installer", package.installer, installer_names).field("conda_spec", package.conda_spec);
}

static void convert(Codec& io, Pin& pin) {
  Requirement& wanted = pin.requirement;
  io.field("by", pin.by.name).field("by_version", pin.by.version).field("name", wanted.name);
  io.field("extras", wanted.extras).field("versions", wanted.specifier).field("marker", wanted.marker);
  io.field("optional", pin.is_optional);
}

static void convert(Codec& io, Overlap& overlap) {
  io.field("packages", overlap.packages).field("files", overlap.files).field("winner", overlap.winner);
  if (overlap.packages.size() < 2 || overlap.files.empty()) io.fail("must name packages and files");
}

static void convert(Codec& io, LoadStep& step) {
  io.field("open", step.candidates).field("from", step.caller);
  io.choice("time", step.time, load_time_names).choice("need", step.impact, impact_names);
  io.field("global", step.global).field("lazy", step.lazy).field("purpose", step.purpose);
  io.field("if_loaded", step.if_loaded).field("unless_loaded", step.unless_loaded);
  io.field("bystander", step.is_bystander).field("chain", step.chain).field("module", step.module);
  io.field("unlisted", step.is_unlisted);
  if (io.reads() || step.search != DllSearch::standard) io.choice("search", step.search, dll_search_names);
  io.choice("change", step.change, search_change_names);
}

static void convert(Codec& io, std::pair<std::string, std::string>& artifacts) {
  io.field("cuda", artifacts.first).field("artifacts", artifacts.second);
}

static void convert(Codec& io, Disagreement& disagreement) {
  io.list(disagreement.artifacts_by_cuda);
  if (disagreement.artifacts_by_cuda.size() < 2) io.fail("must have two sides");
}

// By their labels; `link_consumers` finds the keys.
static void convert_hosts(Codec& io, std::vector<WorkloadRef>& hosts) {
  Strings others = names_of(hosts);
  std::string first = others.empty() ? "" : others.front();
  std::erase(others, first);
  io.field("extends", first).field("also_extends", others);
  if (!io.reads() || first.empty()) return;
  hosts = {{0, first}};
  for (const std::string& label : others) hosts.push_back({0, label});
}

static void convert(Codec& io, WorkloadRef& other) { io.text(other.name); }

static void convert_ranges(Codec& io, GpuRanges& ranges) {
  io.field("gpus", ranges);
  try {
    for (const std::string& range : ranges) static_cast<void>(VersionRange(range));
  } catch (const Error&) {
    io.fail("must have ranges of compute capabilities as its GPUs");
  }
}

static void convert(Codec& io, UsedFile& file) {
  io.field("path", file.path).field("only_imported", file.is_only_imported);
  convert_ranges(io, file.gpus);
}

static void convert(Codec& io, BuildTool& tool) {
  io.choice("kind", tool.kind, tool_names).field("path", tool.path).field("cuda", tool.cuda);
  convert_ranges(io, tool.gpus);
}

static void convert(Codec& io, GpuPackage& package) {
  io.field("name", package.name).field("version", package.version).field("files", package.files);
  io.field("consumer", package.workload);
}

static void convert(Codec& io, Consumer& consumer) {
  Build& build = consumer.build;
  io.choice("kind", build.kind, build_kind_names);
  io.field("id", build.id).field("name", build.name).field("release", build.release).field("path", build.path);
  io.field("cuda", build.cuda).field("cudnn", build.cudnn).field("package", build.package);
  io.field("cpu_only", build.cpu_only).field("cpu_only_evidence", build.cpu_only_evidence);
  io.field("module", build.module);
  convert_hosts(io, build.hosts);
  io.field("own_files", build.own_files);
  io.field("given_libraries", build.host_libraries).field("lost_files", build.lost_files);
  io.field("disagreements", build.disagreements).field("only_declared", build.is_only_declared);
  Dependencies& others = build.dependencies;
  io.field("needs", others.needs).field("brings", others.brings).field("named", others.is_named);
  io.field("on_request", others.is_on_request).field("required", others.is_required);
  io.field("used_files", build.used_files).field("tools", build.tools).field("extends_versions", build.host_versions);
  io.field("cuda_variants", build.cuda_variants).field("absent_variant", build.absent_variant);
  io.field("other_releases", build.other_releases).field("unchecked", build.unchecked);
  io.field("program", consumer.program).field("own_folders", consumer.own_folders).field("loads", consumer.steps);
}

static void convert(Codec& io, Environment& environment) {
  io.field("prefix", environment.prefix).field("python", environment.python).field("version", environment.version);
  io.field("package_folders", environment.package_folders).field("site", environment.site);
  io.choice("installer", environment.installer, installer_names).field("has_pip", environment.has_pip);
  io.field("externally_managed", environment.is_externally_managed).field("uv_project", environment.is_uv_project);
}

struct StoredTools {
  TargetInfo* target;
};

// The processor itself is stored with the loader.
static void convert(Codec& io, StoredTools& stored) {
  InstallTools& tools = stored.target->tools;
  Platform& platform = stored.target->platform;
  bool is_x86_64 = platform.cpu == Cpu::x86_64;
  io.field("conda", tools.conda).field("has_uv", tools.has_uv).field("folder", tools.folder);
  io.field("glibc", platform.glibc).field("x86_64", is_x86_64);
  io.field("interpreter_processor", stored.target->interpreter_cpu);
}

static void convert(Codec& io, Compilers& compilers) {
  io.field("will_build", compilers.will_build).field("nvcc_path", compilers.nvcc_path).field("nvcc", compilers.nvcc);
  io.field("newest_gcc", compilers.newest_gcc).field("gcc", compilers.gcc);
  io.field("first_refused_msvc", compilers.first_refused_msvc).field("msvc", compilers.msvc);
}

static void convert(Codec& io, NotChecked& item) {
  io.field("what", item.what).field("next_step", item.next_step).field("decisive", item.decisive);
}

static void convert(Codec& io, SystemSearch& system) {
  if (io.reads() || system.os != Os::linux_os) io.choice("system", system.os, os_names);
  io.field("default_folders", system.default_folders).field("subfolders", system.subfolders);
  io.field("preloads", system.preloads).field("lib", system.lib).field("platform", system.platform_name);
  io.field("processor", system.machine)
      .field("glibc", system.glibc)
      .field("assumed_libraries", system.assumed_libraries);
  io.field("image", system.is_image)
      .field("compat_folder", system.compat_folder)
      .field("apptainer", system.is_apptainer);
}

static GpuTarget target_named(const Codec& io, std::string name) {
  constexpr std::int64_t highest = 9999;
  GpuTarget target;
  if (name.ends_with('a') || name.ends_with('f')) {
    target.variant = name.back() == 'a' ? GpuTarget::Variant::exact : GpuTarget::Variant::family;
    name.pop_back();
  }
  const std::int64_t number = parse_integer(name).value_or(-1);
  if (number < 0 || number > highest) io.fail("must name targets such as 80 90a");
  target.capability.number = static_cast<int>(number);
  return target;
}

// "sass": "80 90a", and "ptx": "90:8.4" with the version of the PTX.
static void convert(Codec& io, GpuCode::Group& group) {
  Container& container = group.container;
  std::string sass = join(names_of(container.sass), " ");
  Strings ptx_names;
  for (const PtxTarget& each : container.ptx)
    ptx_names.push_back(formatted("{}:{}.{}", each.target, each.isa_major, each.isa_minor));
  std::string ptx = join(ptx_names, " ");
  Unfiltered sass_text = {&sass};
  Unfiltered ptx_text = {&ptx};
  io.field("sass", sass_text)
      .field("ptx", ptx_text)
      .field("kernels", container.has_kernels)
      .field("count", group.count);
  if (!io.reads()) return;
  for (const std::string& name : words(sass)) container.sass.push_back(target_named(io, name));
  for (const std::string& name : words(ptx)) {
    const Strings parts = split(name, ":");
    const Version isa = Version::parse(parts.back()).value_or(Version{0});
    container.ptx.push_back({target_named(io, parts.front()), isa[0], isa[1]});
  }
  if (group.count == 0 || (container.sass.empty() && container.ptx.empty())) io.fail("must hold some code");
}

static void convert(Codec& io, Identity& identity) {
  io.field("component", identity.component).field("part", identity.part).field("soname", identity.soname);
  io.field("version", identity.version).field("borrowed", identity.version_is_borrowed).field("cuda", identity.cuda);
  io.field("newest_gpu", identity.newest_gpu).field("driver", identity.driver);
  io.field("kernel_branches", identity.kernel_branches).field("stub", identity.is_stub);
}

static void convert(Codec& io, RecordedImport& symbol) {
  io.field("name", symbol.name).field("version", symbol.version).field("library", symbol.library);
  io.field("function", symbol.is_function);
}

static void convert(Codec& io, RecordedFile& file) {
  LinkInfo& object = file.object;
  io.field("paths", file.paths).choice("state", file.result, lookup_names);
  io.field("reason", file.reason).field("soname", object.soname).field("needed", object.needed);
  io.field("rpath", object.rpath).field("runpath", object.runpath).field("interpreter", object.interpreter);
  io.field("processor", object.machine).field("program", object.is_program).field("binds_now", object.binds_now);
  io.field("skips_default_folders", object.skips_default_folders).field("identity", file.identity);
  io.field("gpu_code", file.code.groups).field("relocatable_code", file.code.relocatable);
  io.field("static_runtime", file.static_runtime).field("imports", file.imports).field("defines", file.defines);
  io.field("version_needs", file.version_needs).field("lacks_versions", file.lacks_versions);
  io.field("delayed", object.delayed).field("linker", object.linker).field("forwards", file.forwards);
}

static void convert(Codec& io, RecordedFolder& folder) { io.field("path", folder.path).field("names", folder.names); }
static void convert(Codec& io, Link& link) { io.field("from", link.path).field("to", link.target); }
static void convert(Codec& io, Supplied& each) { io.field("file", each.file_name).field("package", each.package); }
static void convert(Codec& io, ReadProblem& each) { io.field("path", each.path).field("reason", each.reason); }

static void convert(Codec& io, Preloads& each) { io.field("modules", each.modules).field("paths", each.paths); }

// Those that are opened as Python starts have a key of their own.
static void convert_preloads(Codec& io, std::vector<Preloads>& preloads) {
  Strings at_start;
  std::vector<Preloads> on_import;
  for (const Preloads& each : preloads) each.modules.empty() ? append(at_start, each.paths) : on_import.push_back(each);
  io.field("startup_loads", at_start).field("import_loads", on_import);
  preloads = on_import;
  if (!at_start.empty()) preloads.insert(preloads.begin(), {{}, at_start});
}

void convert(Codec& io, RecordedTarget& record) {
  Target& target = record.target;
  io.field("path", target.path).field("description", target.description).field("image", target.is_image);
  io.field("variables", record.variables).field("working_folder", record.working_folder);
  StoredTools tools = {&target};
  io.field("environment", target.environment).field("tools", tools).field("compilers", target.compilers);
  io.field("all_are_used", target.all_are_used).field("consumers", target.consumers);
  link_consumers(target.consumers);
  convert_preloads(io, record.preloads);
  io.field("overlaps", target.overlaps).field("gpu_packages", target.gpu_packages);
  io.field("own_folders", target.own_folders).field("system_folders", target.system_folders);
  io.field("loader", record.system).field("cache", record.cache).field("folders", record.folders);
  if (io.reads()) target.platform.cpu = cpu_of_machine(record.system.machine);
  target.platform.os = record.system.os;
  io.field("lacks_path", target.lacks_its_path).field("dll_folders", record.dll_folders);
  target.lacks_its_system = record.system.default_folders.empty() || !record.system.assumed_libraries.empty();
  io.field("links", record.links).field("files", record.files).field("supplied", record.supplied);
  io.field("packages", record.installed).field("pins", record.pins);
  io.field("unreadable", record.problems).field("unknowns", target.unknowns);
  if (record.system.default_folders.empty() && record.system.os != Os::windows) io.fail("has no loader");
}

}  // namespace gpuvet
