#include <map>

#include "catalog/placeholders.h"
#include "rules/advice.h"
#include "rules/rules.h"
#include "util/format.h"
#include "util/path.h"

namespace gpuvet {
namespace {

bool is_cudnn(const LibraryFile& copy) { return copy.identity.component == "cudnn"; }

std::size_t count_releases(const std::vector<LibraryFile>& parts) {
  std::vector<Version> releases;
  for (const LibraryFile& part : parts) {
    if (part.identity.version) add_once(releases, part.identity.version->version);
  }
  return releases.size();
}

// One line for each release and folder.
void describe_parts(const std::vector<LibraryFile>& parts, Finding& finding) {
  std::map<std::pair<std::string, std::string>, std::pair<Strings, std::string>> groups;
  for (const LibraryFile& part : parts) {
    // In a folder that is itself mixed, a sibling says nothing.
    std::vector<LibraryFile> neighbours = parts;
    std::erase_if(neighbours, [&](const LibraryFile& other) { return folder_of(other.path) != folder_of(part.path); });
    const bool is_known =
        part.identity.version && (!part.identity.version_is_borrowed || count_releases(neighbours) == 1);
    const std::string release = is_known ? part.identity.version->version.str() : "unknown";
    auto& [names, route] = groups[{release, folder_of(part.path)}];
    add_once(names, name_of(part.path));
    if (route.empty()) route = route_of(part);
    add_once(finding.files, part.path);
  }
  for (const auto& [key, group] : groups) {
    finding.evidence.push_back(
        {key.first, formatted("{} in {} ({})", join(group.first, ", "), key.second, group.second)});
  }
}

void check_parts_agree(const RuleInput& input, Findings& findings) {
  std::vector<LibraryFile> all;
  std::vector<LibraryFile> working;  // The front library only forwards, and an optional part may never be used.
  for (const Library* part : input.workload().parts_of("cudnn")) {
    all.push_back(*part);
    if (part->identity.part != "libcudnn" && part->impact >= FailureImpact::feature) working.push_back(*part);
  }
  const LoadFailure* clash = nullptr;
  for (const LoadFailure& failure : input.workload().failures) {
    if (failure.missing.empty() || !is_cudnn(failure.requester) || !failure.provider || !is_cudnn(*failure.provider))
      continue;
    append(all, {failure.requester, *failure.provider});
    if (clash == nullptr) clash = &failure;
  }
  if (clash == nullptr && count_releases(all) < 2) return;

  const bool fails = clash != nullptr || count_releases(working) > 1;
  Finding& finding =
      findings.add(fails ? KnownRule("parts-differ") : KnownRule("front-differs"),
                   fails ? severity_from(input.workload().find("cudnn")->impact) : Severity::warning,
                   fails ? "cuDNN is put together from files of different releases, which do not work together"
                         : "cuDNN is put together from files of different releases, which NVIDIA does not support");
  finding.subject.component = "cudnn";
  finding.subject.culprit = folder_of(all.front().path);
  if (!fails) finding.certainty = Certainty::likely;
  describe_parts(all, finding);
  if (clash != nullptr) {
    finding.evidence.push_back({"fails", formatted("{} needs {}, which {} lacks", name_of(clash->requester.path),
                                                   clash->missing.front(), name_of(clash->provider->path))});
  }
  finding.fixes.push_back({"keep one complete cuDNN on the library search path, and remove the files of the other"});
  finding.fixes.back().is_general = true;
}

void check_cuda_major(const RuleInput& input, const Library& cudnn, Findings& findings) {
  const std::optional<Version> own = input.own_cuda();
  const std::optional<Version>& its = cudnn.identity.cuda;
  if (!own || !its || (*own)[0] == (*its)[0] || !cudnn.is_called) return;
  // It has a runtime of its own inside, so it does work where it finds its own cuBLAS.
  const Severity severity = input.build().kind == Build::Kind::framework ? Severity::warning : Severity::note;
  Finding& finding = findings.add("cudnn-for-other-cuda", severity,
                                  formatted("{} is the build for CUDA {}, but {} uses CUDA {}",
                                            input.title(cudnn.identity), (*its)[0], input.build().label(), (*own)[0]));
  finding.subject.component = "cudnn";
  finding.certainty = Certainty::likely;
  finding.evidence.push_back({"loads", input.describe(cudnn)});
  finding.files = {cudnn.path};
  finding.fixes.push_back(install_components(input, {"cudnn"}));
}

std::string predicted_message(const CudnnCheck& check, const Version& built, const Version& loaded) {
  Variables values;
  for (const auto& [name, version] : {std::pair("built", built), std::pair("loaded", loaded)}) {
    const std::string key = name;
    values[key] = version.str();
    values[key + "_minor"] = version.first(2).str();
    values[key + "_tuple"] = formatted("({}, {}, {})", version[0], version[1], version[2]);
    values[key + "_number"] =
        std::to_string(version[0] * cudnn_major_weight(version[0]) + version[1] * 100 + version[2]);
  }
  return fill_in(check.message, values);
}

bool breaches(CudnnCheck::Demand demand, const Version& built, const Version& loaded) {
  switch (demand) {
    case CudnnCheck::Demand::equal:
      return loaded != built;
    case CudnnCheck::Demand::at_least:
      return is_older(loaded, built);
    case CudnnCheck::Demand::minor_at_least:
      return loaded[0] != built[0] || is_older(loaded.first(2), built);
    case CudnnCheck::Demand::none:
      break;
  }
  return false;
}

// NVIDIA's promise decides whether a difference matters; the framework's own test decides what the user sees.
void check_against_build(const RuleInput& input, const Library& cudnn, const Fact& built, Findings& findings) {
  const Version& loaded = cudnn.identity.version->version;
  const Framework* framework = input.catalog().framework(input.build().id);
  const CudnnCheck check = framework != nullptr ? framework->cudnn_check : CudnnCheck();
  const Strings off = split(check.off_switch, "=");
  const bool objects = breaches(check.demand, built.version, loaded) &&
                       (off.size() != 2 || value_of(input.stack().variables, off[0]) != off[1]);
  const bool is_promised =
      loaded[0] == built.version[0] &&
      (loaded[0] >= 7 ? is_at_least(loaded.first(2), built.version) : loaded.first(2) == built.version);
  if (is_promised && !objects) return;

  const std::string label = input.build().label();
  const bool is_other_major = loaded[0] != built.version[0];
  const Severity severity =
      is_other_major || (objects && check.is_fatal) ? severity_from(cudnn.impact) : Severity::warning;
  Finding& finding =
      is_promised
          ? findings.add(
                "cudnn-within-promise", Severity::note,
                formatted("{} warns that cuDNN {} is not the {} it was built with; that is harmless and costs no speed",
                          label, loaded, built.version))
          : findings.add(is_other_major ? KnownRule("cudnn-major") : KnownRule("cudnn-older-than-build"), severity,
                         formatted("{} was built with cuDNN {}, but {} loads", label, built.version, loaded));
  if (is_promised && !is_newer(loaded, built.version)) finding.code = Code::harmless_warning;
  finding.subject.component = "cudnn";
  if (!is_promised && severity == Severity::warning) finding.certainty = Certainty::likely;
  finding.evidence = {{"loads", input.describe(cudnn)},
                      {"built with", formatted("{} ({})", built.version, built.origin)}};
  if (objects)
    finding.evidence.push_back({check.is_fatal ? "it stops" : "it prints",
                                predicted_message(check, built.version, loaded),
                                check.is_fatal ? Evidence::Kind::fatal_message : Evidence::Kind::plain});
  finding.evidence.push_back(
      {"NVIDIA", is_promised ? "promises that a build runs with any cuDNN of its major and the same or a later minor"
                             : "promises nothing for another major or an older minor"});
  finding.files = {cudnn.path};
  if (!is_promised) {
    finding.fixes.push_back(install_components(input, {"cudnn"}));
  } else if (off.size() == 2) {
    finding.fixes.push_back(set_variable("quiet the warning; nothing needs installing", off[0], off[1]));
  }
}

}  // namespace

void check_cudnn(const RuleInput& input, Findings& findings) {
  const Library* cudnn = input.workload().reporting_part("cudnn");
  if (cudnn == nullptr) return;
  check_parts_agree(input, findings);
  check_cuda_major(input, *cudnn, findings);
  if (!cudnn->identity.version) {
    findings.cannot_check(formatted("the version of {}", cudnn->path), "", input.build().cudnn.has_value());
  } else if (const std::optional<Fact>& built = input.build().cudnn) {
    check_against_build(input, *cudnn, *built, findings);
  }
}

}  // namespace gpuvet
