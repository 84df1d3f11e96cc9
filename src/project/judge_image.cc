// What an image demands of its host, and what it should have left to the host.

#include "project/judge_image.h"

#include "advise/constraints.h"
#include "loader/visible_gpus.h"
#include "rules/advice.h"
#include "rules/image_rules.h"
#include "util/format.h"
#include "util/path.h"

namespace gpuvet {
namespace {

std::optional<bool> image_has(const BuildStage& stage, const std::string& soname, const Catalog& catalog) {
  const BaseImage& base = stage.base;
  const bool is_cudnn = part_of(soname) == "libcudnn";
  const std::optional<Version> number = suffix_of(soname);
  if (base.cuda && number && !base.flavour.empty() && base.flavour != "base") {
    if (is_cudnn ? base.cudnn == (*number)[0]
                 : suffix_for_cuda(*catalog.component_of_file(soname), *base.cuda) == number->str())
      return true;
  }
  const bool may_have = stage.may_have_toolkit || base.row == nullptr || !base.row->unknown.empty() ||
                        (is_cudnn && base.cudnn == 0) ||
                        mentions(value_of(stage.variables, "LD_LIBRARY_PATH"), "-packages") ||
                        !is_known(value_of(stage.variables, "LD_LIBRARY_PATH")) ||
                        any(stage.lock.not_checked, [](const NotChecked& item) { return item.decisive; });
  return may_have ? std::nullopt : std::optional(false);
}

void report_refusal(const BuildStage& stage, const DriverInUse& driver, const ImageRequirement* row,
                    const Catalog& catalog, LockedStack& locked) {
  const BaseImage& base = stage.base;
  Finding& finding =
      report_refused_driver(formatted("cuda>={}", *base.cuda), driver, locked.stack.machine, catalog, locked.findings);
  finding.severity = row != nullptr ? severity_from(row->source) : Severity::warning;
  finding.place = base.place;
  finding.evidence.insert(finding.evidence.begin(), {"image", base.name});
}

// An image that lets an older driver through relies on its own, newer libcuda, which the container runtime puts first.
void check_host_driver(const BuildStage& stage, const Catalog& catalog, LockedStack& locked) {
  const BaseImage& base = stage.base;
  const Workload nothing;
  const DriverInUse driver = RuleInput(locked.stack, nothing, catalog).driver();
  if (!base.cuda || base.flavour.empty() || !driver.release || !driver.cuda || driver.cuda_is_lower_bound ||
      is_at_most(*base.cuda, *driver.cuda))
    return;
  const ImageRequirement* row = find_first(project_knowledge().image_requirements,
                                           [&](const ImageRequirement& each) { return each.cuda == *base.cuda; });
  const std::vector<Gpu>& gpus = locked.stack.machine.gpus;
  // Emptying the variable leaves only the demand that follows from CUDA_VERSION.
  const std::string requirement = row != nullptr && !stage.variables.contains("NVIDIA_REQUIRE_CUDA")
                                      ? requirement_of_base_image(*base.cuda, row->branches, row->kinds)
                                      : requirement_of_base_image(*base.cuda, {}, {});
  const bool is_tested = base.row->demands_driver && value_of(stage.variables, "NVIDIA_REQUIRE_CUDA").empty() &&
                         !disables_requirements(stage.variables);
  if (is_tested && outcome_on_machine(requirement, locked.stack.machine, driver) == Fulfilment::unmet)
    return report_refusal(stage, driver, row, catalog, locked);
  const Toolkit* toolkit = catalog.toolkit(*base.cuda);
  const bool may_use_compat = !gpus.empty() && !any(gpus, [](const Gpu& gpu) { return gpu.kind == GpuKind::geforce; });
  if (toolkit == nullptr || !may_use_compat || row == nullptr || !contains(row->branches, driver.release->version[0]))
    return;
  for (Workload& workload : locked.stack.workloads) {
    if (!workload.build.cuda || workload.build.cuda->version[0] <= (*driver.cuda)[0] ||
        workload.build.cuda->version[0] > (*base.cuda)[0])
      continue;
    Library& library = workload.libraries.emplace_back();
    library.identity = {.component = "driver",
                        .part = "libcuda",
                        .version = Fact{*base.cuda},
                        .driver = toolkit->driver,
                        .kernel_branches = row->branches};
    library.path = path_in(catalog.places.image_compat, "libcuda.so.1");
    library.found_by = FoundBy::cache;
  }
}

void check_drivers(const BuildStage& stage, LockedStack& locked) {
  static const Pattern branch(R"(-([3-9]\d\d)(?:[-.]|$))");
  const std::optional<Fact>& host = locked.stack.machine.driver.release();
  for (const Added& driver : stage.drivers) {
    if (any(locked.findings.list, [&](const Finding& each) {
          return each.rule == "driver-in-image" && each.place->file == driver.place.file;
        }))
      return;
    const std::optional<Version> own = Version::parse(branch.capture(driver.name).value_or(""));
    const bool is_other = own && host && *own != host->version;
    Finding& finding = locked.findings.add(
        "driver-in-image", is_other && is_newer(*own, host->version) ? Severity::error : Severity::warning,
        formatted("{} installs a driver in the image, whose libraries can take the place of the host's", driver.name));
    finding.certainty = is_other ? Certainty::likely : Certainty::possible;
    finding.place = driver.place;
    finding.evidence = {{"because",
                         "libcuda works only with the kernel module of its own release, and the container runtime "
                         "passes the host's in"}};
    finding.fixes.push_back(
        {formatted("leave {} out{}", driver.name,
                   driver.name.starts_with("cuda") ? "; cuda-toolkit-X-Y has the toolkit without a driver" : "")});
  }
}

// The folder has only libcuda.so, for linking. It harms once a link gives the stub the name that programs ask for.
void check_stubs(const BuildStage& stage, LockedStack& locked) {
  const Strings path = words(value_of(stage.variables, "LD_LIBRARY_PATH"), ":");
  const auto stubs =
      std::find_if(path.begin(), path.end(), [](const std::string& folder) { return mentions(folder, "/stubs"); });
  const Added* link = find_first(stage.stub_links, [&](const Added& each) {
    return mentions(each.name, "/stubs/")
               ? stubs != path.end()
               : any(path, [&](const std::string& folder) { return rooted("/" + folder) == folder_of(each.name); });
  });
  if (link == nullptr && stubs == path.end()) return;
  const bool may_follow_driver = std::any_of(path.begin(), stubs, [](const std::string& folder) {
    return matches_any({"*-linux-gnu*", "/usr/lib64*", "*compat*"}, folder);
  });
  Finding& finding = locked.findings.add(
      "stubs-on-path", link != nullptr && !may_follow_driver ? Severity::error : Severity::warning,
      link != nullptr
          ? "LD_LIBRARY_PATH leads to a stub of libcuda, which loads in place of the driver (CUDA error 34)"
          : "LD_LIBRARY_PATH has CUDA's stubs, which a program that opens libcuda.so gets in place of the driver");
  finding.certainty = link != nullptr ? Certainty::likely : Certainty::possible;
  finding.place = stage.set_at.contains("LD_LIBRARY_PATH") ? stage.set_at.at("LD_LIBRARY_PATH") : stage.base.place;
  if (link != nullptr) finding.evidence = {{"link", formatted("{}, made in line {}", link->name, link->place.line)}};
  finding.fixes.push_back(
      {"set it only for the RUN that links, as in: RUN LIBRARY_PATH=/usr/local/cuda/lib64/stubs make"});
}

// With no package that uses the GPU, what can be judged is the toolkit that programs in the image would use.
void add_toolkit(const BuildStage& stage, const Catalog& catalog, LockedStack& locked) {
  const BaseImage& base = stage.base;
  const bool has_gpu_package = any(locked.stack.workloads, [](const Workload& each) {
    return each.uses_gpu() || each.build.cpu_only || !each.build.unchecked.empty();
  });
  Strings others;
  for (const LockedPackage& package : stage.lock.packages) {
    if (!is_gpu_package(catalog, package.name) && !package.dependencies &&
        !matches_any(project_knowledge().plain_packages, package.name))
      others.push_back(package.name);
  }
  if (!others.empty()) {
    locked.stack.unknowns.push_back(
        {formatted("which GPU packages {} may require",
                   others.size() > 3 ? formatted("the other {} packages", others.size()) : listed(others)),
         has_gpu_package ? "" : "lock the project, then check the lock",
         !has_gpu_package,
         {},
         stage.lock.find(others.front())->place});
  }
  const bool may_bring_own = !locked.stack.workloads.empty() ||
                             any(locked.stack.unknowns, [](const NotChecked& item) { return item.decisive; });
  if (may_bring_own || !base.cuda || base.flavour.empty()) return;
  Workload toolkit;
  toolkit.build = {
      .kind = Build::Kind::install, .name = "the image", .cuda = Fact{*base.cuda, Origin::declared(base.name)}};
  locked.add(toolkit, nullptr);
}

}  // namespace

LockedStack stack_of_image(const BuildStage& stage, Destination destination, const Catalog& catalog) {
  destination.name = "the image";
  destination.has_library = [&](const std::string& soname) { return image_has(stage, soname, catalog); };
  destination.knows_its_libraries = true;
  Variables variables = stage.variables;
  std::erase_if(variables, [](const auto& each) { return !is_known(each.second); });
  // The toolkit ignores this beside a base image's own requirement, which check_host_driver judges.
  if (stage.base.cuda || stage.base.row == nullptr || !stage.base.row->unknown.empty()) variables.erase("CUDA_VERSION");
  mask_gpus(destination.machine.gpus, variables);
  LockedStack locked = stack_of(stage.lock, destination, catalog);
  locked.stack.variables = variables;
  locked.set_at = stage.set_at;
  locked.stack.is_image = true;
  locked.stack.meets_container_toolkit = true;
  locked.stack.description = (stage.name.empty() ? "on " : "stage " + stage.name + " on ") + stage.base.name +
                             (stage.lock.python ? ", Python " + stage.lock.python->str() : "");
  locked.usual_place = stage.base.place;
  add_toolkit(stage, catalog, locked);
  check_host_driver(stage, catalog, locked);
  check_drivers(stage, locked);
  check_stubs(stage, locked);
  check_compilations(stage, catalog, locked);
  return locked;
}

}  // namespace gpuvet
