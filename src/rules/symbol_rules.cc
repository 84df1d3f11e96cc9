#include <cxxabi.h>

#include <cstdlib>
#include <map>
#include <memory>

#include "rules/advice.h"
#include "rules/rules.h"
#include "util/format.h"
#include "util/path.h"

namespace gpuvet {
namespace {

std::string demangled(const std::string& symbol) {
  constexpr std::size_t longest = 400;
  if (!symbol.starts_with("_Z") || symbol.size() > longest) return symbol;
  const std::unique_ptr<char, void (*)(void*)> name(abi::__cxa_demangle(symbol.c_str(), nullptr, nullptr, nullptr),
                                                    std::free);
  return name ? name.get() : symbol;
}

// NCCL and the driver have no symbol versions, but their names say whose they are.
std::optional<LibraryFile> provider_of(const RuleInput& input, const LoadFailure& failure) {
  if (failure.provider) return failure.provider;
  const std::string symbol = lowered(failure.missing.front());
  const Library* best =
      symbol.starts_with("cu") && failure.missing.front()[2] != symbol[2] ? input.workload().find("driver") : nullptr;
  for (const Library& library : input.workload().libraries) {
    const std::string& id = library.identity.component;
    if (symbol.starts_with(id) && (best == nullptr || id.size() > best->identity.component.size())) best = &library;
  }
  return best != nullptr ? std::optional<LibraryFile>(*best) : std::nullopt;
}

Finding& add_finding(const RuleInput& input, const LoadFailure& failure, const std::optional<LibraryFile>& provider,
                     Findings& findings) {
  const Severity severity = severity_from(failure.impact);
  const std::string requester = name_of(failure.requester.path);
  const std::string component = provider ? provider->identity.component : "";
  if (component == "driver") {
    Finding& finding =
        findings.add("driver-symbol", severity, formatted("{} calls functions that this driver lacks", requester));
    finding.fixes = use_another_build(input);
    return finding;
  }
  if (!component.empty()) {
    const bool is_sibling = failure.requester.identity.component == component;
    Finding& finding =
        findings.add("missing-symbol", severity,
                     is_sibling ? formatted("{} and {} are from different releases", requester, name_of(provider->path))
                                : formatted("{} is too old for {}", input.title(provider->identity), requester));
    if (is_sibling) finding.code = Code::abi_mismatch;
    finding.subject.component = component;
    finding.fixes.push_back(is_sibling ? install_components(input, {component}) : install_newer(input, component));
    return finding;
  }
  if (failure.kind == LoadFailure::Kind::missing_version) {
    Finding& finding = findings.add("symbol-version", severity,
                                    formatted("{} needs a newer {} than the one that loads", requester, failure.name));
    const bool is_glibc = failure.missing.front().starts_with("GLIBC_");
    if (is_glibc) finding.subject.factors = {"glibc"};
    finding.fixes.push_back({is_glibc ? "use a build made for an older Linux, or run in a container"
                                      : formatted("put a newer {} first in the library search", failure.name)});
    return finding;
  }
  const std::string host = listed(names_of(input.build().hosts));
  Finding& finding = findings.add(
      "missing-symbol", severity,
      host.empty() ? formatted("{} needs symbols that no loaded library has", requester)
                   : formatted("{} was built for another release than the installed {}", input.build().label(), host));
  finding.code = Code::abi_mismatch;
  if (!host.empty()) finding.subject.culprit = input.build().path;
  finding.fixes.push_back({.summary = formatted("use a build of {} made against {}", input.build().name,
                                                host.empty() ? "the libraries that are installed" : host),
                           .is_general = true});
  return finding;
}

void add_needs(const RuleInput& input, const LoadFailure& failure, Finding& finding) {
  const std::size_t others = failure.missing.size() - 1;
  finding.evidence.push_back(
      {"needs", demangled(failure.missing.front()) + (others > 0 ? formatted(" and {} more", others) : "")});
  finding.evidence.push_back({"in", input.describe(failure.requester)});
}

void report_missing(const RuleInput& input, const LoadFailure& failure, const std::optional<LibraryFile>& provider,
                    Findings& findings) {
  Finding& finding = add_finding(input, failure, provider, findings);
  finding.is_for_extra = failure.impact == FailureImpact::extra;
  if (finding.is_for_extra) finding.summary += "; this matters only for " + feature_of(failure);
  if (finding.subject.culprit.empty())
    finding.subject.culprit = failure.requester.path + " " + (provider ? provider->path : "");
  add_needs(input, failure, finding);
  finding.files = {failure.requester.path};
  for (const LibraryFile& suspect : failure.suspects) finding.files.push_back(suspect.path);
  if (provider) {
    finding.evidence.push_back({"loads", input.describe(*provider)});
    finding.files.insert(finding.files.begin(), provider->path);
  }
  if (!failure.purpose.empty()) finding.evidence.push_back({"affects", failure.purpose});
  add_windows_error(failure, finding);
  if (failure.only_when_called) {
    finding.certainty = Certainty::likely;
    finding.evidence.push_back({"when", "it starts, and stops at the first such call"});
  }
}

// Another file lacks other symbols of the same library, and may fare worse for it.
void add_requester(const RuleInput& input, const LoadFailure& failure, Finding& finding) {
  finding.severity = std::max(finding.severity, severity_from(failure.impact));
  if (!failure.only_when_called) finding.certainty = Certainty::certain;
  add_needs(input, failure, finding);
  if (!failure.purpose.empty()) add_once(finding.evidence, {"affects", failure.purpose});
}

}  // namespace

void check_missing_symbols(const RuleInput& input, Findings& findings) {
  // A library that is too old fails everything that needs it, and that is one fault.
  std::map<std::pair<std::string, LoadFailure::Kind>, std::size_t> by_provider;
  for (const LoadFailure& failure : input.workload().failures) {
    if (failure.missing.empty() || is_about_visual_cpp(input, failure)) continue;
    const std::optional<LibraryFile> provider = provider_of(input, failure);
    const bool is_mixed_cudnn =
        provider && provider->identity.component == "cudnn" && failure.requester.identity.component == "cudnn";
    if (is_mixed_cudnn || (provider && provider->identity.is_stub)) continue;
    // A plug-in gets such symbols from the library that opens it, and which that is the files do not show.
    if (failure.impact == FailureImpact::extra && failure.purpose.empty() && !provider &&
        failure.kind != LoadFailure::Kind::missing_version && !failure.missing.front().starts_with("_Z"))
      continue;
    const auto [known, is_new] = by_provider.try_emplace(
        {failure.name.empty() ? failure.requester.path : failure.name, failure.kind}, findings.list.size());
    is_new ? report_missing(input, failure, provider, findings)
           : add_requester(input, failure, findings.list[known->second]);
  }
}

}  // namespace gpuvet
