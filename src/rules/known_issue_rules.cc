#include "catalog/gpu_names.h"
#include "catalog/placeholders.h"
#include "rules/rules.h"

namespace gpuvet {
namespace {

const Library* library_named(const RuleInput& input, const std::string& name) {
  if (!name.starts_with("lib")) return input.workload().reporting_part(name == "cuda" ? "cudart" : name);
  return find_first(input.workload().libraries, [&](const Library& library) { return library.identity.part == name; });
}

std::optional<Version> version_named(const RuleInput& input, const std::string& name, const Gpu* gpu) {
  if (name == "framework") return Version::parse_prefix(input.build().release);
  if (name == "cuda") return input.own_cuda();
  if (name == "built_cudnn") return input.build().cudnn ? std::optional(input.build().cudnn->version) : std::nullopt;
  if (name == "driver") return input.driver().release ? std::optional(input.driver().release->version) : std::nullopt;
  if (name == "gpu") return gpu != nullptr ? Version::parse(gpu->capability->str()) : std::nullopt;
  const Library* library = library_named(input, name);
  if (library == nullptr && name == "cudnn" && input.build().is_only_declared && input.build().cudnn)
    return input.build().cudnn->version;
  if (library == nullptr || !library->identity.version) return std::nullopt;
  return library->identity.version->version;
}

// Each is worked out once, since every row asks for the same few, and for every fix that is tried.
class NamedVersions {
 public:
  explicit NamedVersions(const RuleInput& input) : input_(&input) {}

  const std::optional<Version>& of(const std::string& name, const Gpu* gpu) {
    const auto [known, is_new] = known_.try_emplace({name, name == "gpu" ? gpu : nullptr});
    if (is_new) known->second = version_named(*input_, name, gpu);
    return known->second;
  }

 private:
  const RuleInput* input_;
  std::map<std::pair<std::string_view, const Gpu*>, std::optional<Version>> known_;
};

// The versions that the row names, if all of them are known and in range.
std::optional<Variables> match(const RuleInput& input, const KnownIssue& issue, const Gpu* gpu,
                               NamedVersions& versions) {
  for (const auto& [name, range] : issue.when) {
    const std::optional<Version>& version = versions.of(name, gpu);
    if (!version || !range.surely_holds(*version)) return std::nullopt;
  }
  Variables values = {{"name", input.build().label()}};
  for (const auto& [name, range] : issue.when) values[name] = versions.of(name, gpu).value().str();
  if (gpu != nullptr) values["gpu"] = gpu->name;
  const auto is_this_gpu = [&](const std::string& name) {
    return gpu != nullptr && describes_gpu(input.catalog(), name, *gpu);
  };
  if (!issue.gpu_names.empty() && !any(issue.gpu_names, is_this_gpu)) return std::nullopt;
  return values;
}

void report(const RuleInput& input, const KnownIssue& issue, const Variables& values, Findings& findings) {
  Finding& finding = findings.add(RuleId(issue.id), issue.code, std::min(issue.severity, severity_from(issue.source)),
                                  fill_in(issue.summary, values));
  // A row that does not name the workload is about what workloads with the same versions share.
  for (const auto& [name, range] : issue.when) {
    if (!mentions(issue.summary, "{name}")) finding.subject.culprit += values.at(name) + " ";
    if (mentions(name, "cudnn")) finding.subject.component = "cudnn";
  }
  finding.certainty = issue.source.firm() ? Certainty::likely : Certainty::possible;
  for (const auto& [name, range] : issue.when) {
    const Library* library = name == "driver" ? nullptr : library_named(input, name);
    if (library == nullptr || library->path.empty()) continue;
    finding.evidence.push_back({"loads", input.describe(*library)});
    finding.files.push_back(library->path);
  }
  if (!issue.detail.empty()) finding.evidence.push_back({"detail", fill_in(issue.detail, values)});
  finding.evidence.push_back({"source", issue.source.citation});
  finding.fixes = issue.fixes;
}

}  // namespace

void check_known_issues(const RuleInput& input, Findings& findings) {
  const auto visible = std::count_if(input.machine().gpus.begin(), input.machine().gpus.end(),
                                     [](const Gpu& gpu) { return gpu.visible; });
  std::vector<const Gpu*> gpus = input.gpus();
  gpus.push_back(nullptr);
  NamedVersions versions(input);
  for (const KnownIssue& issue : input.catalog().known_issues) {
    if ((!issue.framework.empty() && issue.framework != input.build().id) || (issue.several_gpus && visible < 2))
      continue;
    if (issue.only_in_probe && input.workload().probed.results.empty()) continue;
    for (const Gpu* gpu : gpus) {
      const std::optional<Variables> values = match(input, issue, gpu, versions);
      if (!values) continue;
      report(input, issue, *values, findings);
      break;
    }
  }
}

}  // namespace gpuvet
