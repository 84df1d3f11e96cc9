// Whether a workload's own files have code for each GPU. The answer is read from their fatbins: native code, PTX that
// the driver can compile, or nothing. Where no file was read, it comes from the toolkit's version. A GPU gets at most
// one finding of each code.
#include "model/coverage.h"
#include "rules/advice.h"
#include "rules/rules.h"
#include "util/format.h"
#include "util/path.h"

namespace gpuvet {
namespace {

std::string describe_code(const std::vector<GpuCode::Group>& containers) {
  const Strings sass = names_of(sass_targets(containers), "sm_");
  const Strings ptx = names_of(ptx_targets(containers), "compute_");
  return (sass.empty() ? "no native code" : "native code for " + join(sass, " ")) +
         (ptx.empty() ? "; no PTX" : "; PTX for " + join(ptx, " "));
}

int count_of(const std::vector<GpuCode::Group>& groups) {
  int containers = 0;
  for (const GpuCode::Group& group : groups) containers += group.count;
  return containers;
}

// Too few sources to tell a special version for one generation from a source that was built wrongly.
bool is_small_program(const Build& build, const GpuCode& code) {
  constexpr int most_sources = 16;
  return (build.kind == Build::Kind::program || build.kind == Build::Kind::library) &&
         count_of(running_containers(code)) <= most_sources;
}

/// A file, with the containers that decide on which GPUs it runs.
struct JudgedCode {
  const DeviceCode* file;
  bool is_small;
  std::vector<GpuCode::Group> containers;
};

// What is required and largest speaks first; one finding of each kind is enough for a GPU.
std::vector<JudgedCode> code_to_judge(const RuleInput& input) {
  std::vector<JudgedCode> all;
  for (const DeviceCode& file : input.workload().code) {
    const bool is_small = is_small_program(input.build(), *file.code);
    all.push_back({&file, is_small, is_small ? running_containers(*file.code) : general_containers(*file.code)});
  }
  const auto weight = [](const JudgedCode& each) {
    return std::pair(each.file->impact, count_of(each.file->code->groups));
  };
  std::stable_sort(all.begin(), all.end(),
                   [&](const JudgedCode& a, const JudgedCode& b) { return weight(a) > weight(b); });
  return all;
}

/// One file's code against one GPU.
class CodeCheck {
 public:
  CodeCheck(const RuleInput& input, const Gpu& gpu, const JudgedCode& code)
      : input_(&input), gpu_(&gpu), code_(&code) {}

  void run(Findings& findings) const {
    if (code_->containers.empty()) return;
    const Capability capability = *gpu_->capability;
    const Coverage coverage = coverage_of(code_->containers, capability, input_->is_set("CUDA_FORCE_PTX_JIT"));
    if (code_->is_small && coverage.has_holes && !coverage.unanimous && !input_->is_set("CUDA_FORCE_PTX_JIT")) {
      Finding* finding = add(findings, "some-kernels-missing", Severity::warning,
                             formatted("only some of the kernels of {} have code for the {}; launching another fails",
                                       input_->build().label(), gpu_->name),
                             use_another_build(*input_));
      if (finding != nullptr) finding->certainty = Certainty::possible;
    } else if (coverage.service == Service::native) {
      check_tegra(findings);
    } else if (coverage_of(code_->containers, capability).service == Service::native) {
      const Severity severity = coverage.service == Service::none ? Severity::error : Severity::warning;
      Finding* finding =
          add(findings, "jit-forced", severity, "CUDA_FORCE_PTX_JIT makes the driver ignore the native code",
              {set_variable("let it use the native code", "CUDA_FORCE_PTX_JIT", "")});
      if (finding != nullptr) finding->subject.culprit = "CUDA_FORCE_PTX_JIT";
    } else if (coverage.service == Service::none) {
      report_no_code(coverage, findings);
    } else {
      report_jit(coverage, findings);
    }
  }

 private:
  Finding* add(Findings& findings, KnownRule rule, Severity severity, std::string summary, std::vector<Fix> fixes,
               std::optional<Code> other_code = std::nullopt) const {
    const Code code = other_code.value_or(rule.row().code);
    const bool is_extra = code_->file->impact == FailureImpact::extra;
    if (findings.has_for(*gpu_, code, is_extra)) return nullptr;
    if (is_extra && !code_->file->purpose.empty()) summary += "; this matters only for " + code_->file->purpose;
    Finding& finding = findings.add(rule, std::min(severity, severity_from(code_->file->impact)), std::move(summary));
    finding.code = code;
    finding.is_for_extra = is_extra;
    finding.subject.gpu = GpuRef(*gpu_);
    finding.evidence = {{"GPU", describe(*gpu_)}, {"has", describe_code(code_->containers)}};
    if (!code_->file->path.empty()) finding.evidence.push_back({"in", code_->file->path});
    if (!code_->file->purpose.empty()) finding.evidence.push_back({"affects", code_->file->purpose});
    finding.files = {code_->file->path};
    finding.fixes = std::move(fixes);
    return &finding;
  }

  // A package with many libraries may have code for the GPU in the others.
  [[nodiscard]] std::string who() const {
    const Build& build = input_->build();
    const bool is_one_of_several = code_->file->impact == FailureImpact::extra ||
                                   (!build.own_files.empty() && input_->workload().code.size() > 1 &&
                                    code_->file->impact == FailureImpact::required);
    return is_one_of_several ? formatted("{} of {}", name_of(code_->file->path), build.label()) : build.label();
  }

  void check_tegra(Findings& findings) const {
    const Architecture* architecture = input_->catalog().architecture(*gpu_->capability);
    const auto is_exact = [&](const GpuTarget& target) { return target.capability == gpu_->capability; };
    if (architecture == nullptr || !architecture->is_tegra || any(sass_targets(code_->containers), is_exact)) return;
    Finding* finding =
        add(findings, "tegra-needs-own-code", Severity::warning,
            formatted("{} has no code made for the {}, and NVIDIA does not promise that other code runs on a Jetson",
                      input_->build().label(), gpu_->name),
            {{"use a build made for your JetPack release"}});
    if (finding != nullptr) finding->certainty = Certainty::possible;
  }

  void report_no_code(const Coverage& coverage, Findings& findings) const {
    const auto is_no_newer = [&](const GpuTarget& target) { return target.capability <= gpu_->capability; };
    const bool is_dropped =
        !any(sass_targets(code_->containers), is_no_newer) && !any(ptx_targets(code_->containers), is_no_newer);
    Finding* finding = add(
        findings, "no-kernel-image", Severity::error,
        formatted("{}{} has no code for the {}, which is {}",
                  code_->file->impact == FailureImpact::feature ? "a part of " : "", who(), gpu_->name,
                  is_dropped ? "older than any GPU that it was built for" : "not among the GPUs that it was built for"),
        use_another_build(*input_), is_dropped ? Code::gpu_too_old : Code::gpu_too_new);
    if (finding != nullptr && !coverage.unanimous) finding->certainty = Certainty::likely;
  }

  void report_jit(const Coverage& coverage, Findings& findings) const {
    if (any(findings.list, [](const Finding& finding) { return finding.code == Code::driver_too_old; })) return;
    const std::string label = who();
    const DriverInUse driver = input_->driver();
    const Toolkit* maker = coverage.ptx_isa ? input_->catalog().toolkit_of_ptx(*coverage.ptx_isa) : own_toolkit();
    const std::optional<Version> isa = coverage.ptx_isa || maker == nullptr ? coverage.ptx_isa : maker->ptx;
    // PTX newer than the catalog needs at least the catalog's newest toolkit, and more.
    const bool is_too_new = isa && driver.cuda && (maker == nullptr || is_newer(maker->version, *driver.cuda));
    if (is_too_new && !driver.cuda_is_lower_bound) {
      std::vector<Fix> fixes = use_another_build(*input_);
      if (maker != nullptr) append(fixes, upgrade_driver(input_->machine(), input_->catalog(), maker->driver));
      Finding* finding = add(findings, "ptx-isa", Severity::error,
                             formatted("{} has only PTX for the {}, and {} is too old to compile it (CUDA error 222)",
                                       label, gpu_->name, driver.str()),
                             fixes);
      if (finding == nullptr) return;
      finding->evidence.push_back(
          {"because", formatted("PTX ISA {} comes with {}, and the driver offers CUDA {}", *isa,
                                maker != nullptr ? "CUDA " + maker->version.str() : "a newer CUDA", *driver.cuda)});
    } else if (input_->is_set("CUDA_DISABLE_PTX_JIT")) {
      add(findings, "jit-disabled", Severity::error,
          formatted("{} has only PTX for the {}, and CUDA_DISABLE_PTX_JIT forbids compiling it", label, gpu_->name),
          {set_variable("allow it", "CUDA_DISABLE_PTX_JIT", "")});
    } else {
      std::vector<Fix> fixes = use_another_build(*input_);
      fixes.push_back({"give the driver's cache room, so that the wait comes only once",
                       {SetVariables{{{"CUDA_CACHE_MAXSIZE", "4294967296"}}, {"CUDA_CACHE_DISABLE"}}}});
      add(findings, "ptx-only", Severity::warning,
          formatted("{} has no native code for the {}: the driver compiles its PTX at the first start, which can take "
                    "minutes",
                    label, gpu_->name),
          fixes);
    }
  }

  // A row of the catalog does not say which ISA its PTX has, but the toolkit that made the build does.
  [[nodiscard]] const Toolkit* own_toolkit() const {
    const std::optional<Fact>& cuda = input_->build().cuda;
    return cuda && cuda->version.size() > 1 ? input_->catalog().toolkit(cuda->version.first(2)) : nullptr;
  }

  const RuleInput* input_;
  const Gpu* gpu_;
  const JudgedCode* code_;
};

// Native code for a generation or more, which that GPU could be among.
bool is_general(const std::vector<GpuCode::Group>& containers, Capability gpu) {
  const auto may_serve = [&](const GpuTarget& target) {
    return target.variant == GpuTarget::Variant::plain && target.capability <= gpu;
  };
  return any(sass_targets(containers), may_serve) || any(ptx_targets(containers), may_serve);
}

// A package builds some sources only for newer GPUs, and does not call them on one that its other sources serve.
JudgedCode for_gpu(const RuleInput& input, JudgedCode code, Capability gpu) {
  const Build& build = input.build();
  const auto serves = [&](const GpuCode::Group& group) { return coverage_of({group}, gpu).service == Service::native; };
  if (!contains(build.own_files, code.file->path) || !any(code.containers, serves)) return code;
  const auto is_for_newer = [&](const GpuCode::Group& group) { return !serves(group) && !is_general({group}, gpu); };
  // Such sources start at Ampere or later. If most of a file starts before that, it is the package's usual code, and
  // what serves older GPUs was linked in.
  constexpr Capability turing = {75};
  std::vector<GpuCode::Group> usual = code.containers;
  std::erase_if(usual,
                [&](const GpuCode::Group& group) { return !is_for_newer(group) || !is_general({group}, turing); });
  if (count_of(usual) * 2 > count_of(code.containers) && input.catalog().package(build.name).libraries.empty()) {
    code.containers = std::move(usual);
  } else {
    std::erase_if(code.containers, is_for_newer);
  }
  return code;
}

// The same holds for a module that has the kernels of one generation, and links against a library with all the others.
bool is_served_by_host(const RuleInput& input, Capability gpu) {
  return any(input.build().hosts, [&](const WorkloadRef& ref) {
    const Workload* host = input.stack().workload(ref.key);
    return host != nullptr && host->build.kind == Build::Kind::extension &&
           any(host->code, [&](const DeviceCode& each) {
             return coverage_of(general_containers(*each.code), gpu).service == Service::native;
           });
  });
}

// Whether the package is known to launch the file's kernels on that GPU; nothing if that is not known.
std::optional<bool> is_launched(const Build& build, const JudgedCode& code, Capability gpu) {
  if (!contains(build.own_files, code.file->path)) return true;
  std::optional<bool> answer;
  for (const UsedFile& use : build.used_files) {
    if (use.path != code.file->path) continue;
    // A library for some generations only is imported everywhere, and called where it fits.
    if (use.is_only_imported && !is_general(code.containers, gpu)) continue;
    answer = answer.value_or(false) || includes(use.gpus, gpu);
  }
  return answer;
}

void note_unsuited_siblings(const RuleInput& input, const Gpu& gpu, const std::vector<const JudgedCode*>& files,
                            Findings& findings) {
  Strings names;
  for (const JudgedCode* each : files) names.push_back(name_of(each->file->path));
  Finding& finding = findings.add("sibling-lacks-code", Severity::note,
                                  formatted("{} of {} {} no native code for the {}; another of its libraries does "
                                            "better, and which one it picks is not known",
                                            names.size() > 2 ? formatted("{} libraries", names.size()) : listed(names),
                                            input.build().label(), names.size() == 1 ? "has" : "have", gpu.name));
  if (!any(files, [&](const JudgedCode* each) { return is_general(each->containers, *gpu.capability); }))
    finding.code = Code::gpu_too_old;
  finding.is_for_extra = true;
  finding.subject.gpu = GpuRef(gpu);
  for (const JudgedCode* each : files) {
    finding.evidence.push_back({"has", formatted("{}: {}", each->file->path, describe_code(each->containers))});
    finding.files.push_back(each->file->path);
  }
}

// Each file is judged, but one whose use is not known costs only a note while a sibling suits the GPU better.
void check_files(const RuleInput& input, const Gpu& gpu, const std::vector<JudgedCode>& files, Findings& findings) {
  const auto service = [&](const JudgedCode& code) { return coverage_of(code.containers, *gpu.capability).service; };
  Service best = Service::none;
  for (const JudgedCode& file : files) {
    if (file.file->impact == FailureImpact::required && is_launched(input.build(), file, *gpu.capability) != false)
      best = std::min(best, service(file));
  }
  std::vector<const JudgedCode*> unsuited;
  for (const JudgedCode& file : files) {
    const std::optional<bool> is_used = is_launched(input.build(), file, *gpu.capability);
    if (file.containers.empty() || is_used == false) continue;
    const bool has_sibling =
        service(file) > best || (service(file) == Service::none && !is_general(file.containers, *gpu.capability) &&
                                 is_served_by_host(input, *gpu.capability));
    if (!is_used && has_sibling) {
      unsuited.push_back(&file);
    } else {
      CodeCheck(input, gpu, file).run(findings);
    }
  }
  if (!unsuited.empty()) note_unsuited_siblings(input, gpu, unsuited, findings);
}

// With no file to read, the toolkit tells: it cannot have made native code for a generation after its own.
void check_toolkit_predates(const RuleInput& input, const Gpu& gpu, const Version& cuda, Findings& findings) {
  const Architecture& eldest = *input.catalog().eldest_of(gpu.capability->generation());
  if (is_at_least(cuda, eldest.first_toolkit)) return;
  Finding& finding =
      findings.add("toolkit-predates-gpu", severity_from(eldest.source),
                   formatted("{} is {}built with CUDA {}, which cannot make code for the {}", input.build().label(),
                             input.build().cuda ? input.build().cuda->origin.hedge() : "", cuda, gpu.name));
  finding.certainty = Certainty::likely;
  finding.subject.gpu = GpuRef(gpu);
  finding.evidence = {
      {"because", formatted("{} starts with CUDA {}; an older build fails, or at best starts very slowly from PTX",
                            eldest.family, eldest.first_toolkit)}};
  finding.fixes = use_another_build(input);
}

void check_toolkit_knows(const RuleInput& input, const Gpu& gpu, Findings& findings) {
  const Architecture* architecture = input.catalog().architecture(*gpu.capability);
  const std::optional<Version> cuda = input.own_cuda();
  if (architecture != nullptr && cuda && !input.stack().has_files() && input.workload().code.empty())
    check_toolkit_predates(input, gpu, *cuda, findings);
  if (architecture == nullptr || !cuda || !architecture->last_toolkit || is_at_most(*cuda, *architecture->last_toolkit))
    return;
  const Evidence reason = {"because", formatted("{} ends with CUDA {} ({})", architecture->family,
                                                *architecture->last_toolkit, architecture->source.citation)};
  if (Finding* known = find_first(findings.list, [&](const Finding& each) {
        return each.subject.gpu == GpuRef(gpu) && each.code == Code::gpu_too_old && !each.is_for_extra;
      })) {
    known->evidence.push_back(reason);
    return;
  }
  Finding& finding = findings.add("toolkit-dropped-gpu", severity_from(architecture->source),
                                  formatted("CUDA {} no longer supports the {}", *cuda, gpu.name));
  finding.subject.gpu = GpuRef(gpu);
  finding.subject.culprit = cuda->str();
  finding.evidence = {{"GPU", describe(gpu)}, reason};
  finding.fixes = use_another_build(input);
}

}  // namespace

void check_own_gpu_code(const RuleInput& input, Findings& findings) {
  const std::vector<JudgedCode> files = code_to_judge(input);
  for (const Gpu* gpu : input.gpus()) {
    std::vector<JudgedCode> relevant;
    relevant.reserve(files.size());
    for (const JudgedCode& file : files) relevant.push_back(for_gpu(input, file, *gpu->capability));
    check_files(input, *gpu, relevant, findings);
    check_toolkit_knows(input, *gpu, findings);
  }
}

}  // namespace gpuvet
