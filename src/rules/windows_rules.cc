// What only a stack on Windows can get wrong, and what its failures look like there.
#include "catalog/dll_names.h"
#include "rules/advice.h"
#include "rules/rules.h"
#include "util/format.h"
#include "util/path.h"

namespace gpuvet {
namespace {

Fix install_visual_cpp() {
  return {
      "install the newest Visual C++ Redistributable, from https://aka.ms/vs/17/release/vc_redist.x64.exe or with "
      "winget",
      run_as_root({"winget", "install", "--exact", "--id", "Microsoft.VCRedist.2015+.x64"}), true};
}

void report_absent_runtime(const RuleInput& input, const std::vector<const LoadFailure*>& failures,
                           Findings& findings) {
  Strings names;
  for (const LoadFailure* failure : failures) add_once(names, lowered(failure->name));
  const LoadFailure& first = *failures.front();
  Finding& finding =
      findings.add("visual-cpp-missing", severity_from(first.impact),
                   formatted("{} needs Microsoft's Visual C++ runtime, which is not installed", input.build().label()));
  finding.subject.culprit = "Visual C++";
  finding.evidence = {{"absent", listed(names)}, {"wanted by", first.requester.path}};
  add_windows_error(first, finding);
  finding.fixes = {install_visual_cpp()};
}

void report_old_runtime(const RuleInput& input, const LoadFailure& failure, Findings& findings) {
  const LibraryFile& runtime = *failure.provider;
  Finding& finding = findings.add("visual-cpp-too-old", severity_from(failure.impact),
                                  formatted("{} needs the Visual C++ runtime {} or later, and an older one loads",
                                            input.build().label(), failure.missing.front()));
  finding.certainty = Certainty::likely;
  finding.subject.culprit = runtime.path;
  finding.files = {runtime.path};
  const std::optional<Fact>& version = runtime.identity.version;
  finding.evidence = {{"loads", (version ? version->version.first(2).str() + ": " : "") + input.describe(runtime)},
                      {"wanted by", failure.requester.path},
                      {"it shows as", "a crash without a message, or WinError 1114"}};
  finding.fixes = {is_from_system(runtime.found_by)
                       ? install_visual_cpp()
                       : Fix{formatted("update or delete {}, which comes before the copy of Windows", runtime.path)}};
}

}  // namespace

bool is_about_visual_cpp(const RuleInput& input, const LoadFailure& failure) {
  return (failure.kind == LoadFailure::Kind::not_found || failure.kind == LoadFailure::Kind::missing_version) &&
         is_visual_cpp_runtime(failure.name, input.catalog());
}

void add_windows_error(const LoadFailure& failure, Finding& finding) {
  if (failure.opened.empty() || any(finding.evidence, [](const Evidence& each) { return each.label == "it shows as"; }))
    return;
  const bool is_absent = failure.kind == LoadFailure::Kind::not_found && failure.skipped.empty();
  const int number = is_absent ? 126 : failure.kind == LoadFailure::Kind::missing_symbol ? 127 : 193;
  if (!equal_but_for_case(failure.opened, name_of(failure.name)))
    finding.evidence.push_back(
        {"it shows as", formatted("WinError {}, which names {} instead", number, failure.opened)});
}

void check_visual_cpp(const RuleInput& input, Findings& findings) {
  std::vector<const LoadFailure*> absent;
  for (const LoadFailure& failure : input.workload().failures) {
    if (!is_about_visual_cpp(input, failure)) continue;
    failure.provider ? report_old_runtime(input, failure, findings) : absent.push_back(&failure);
  }
  if (!absent.empty()) report_absent_runtime(input, absent, findings);
}

bool depends_on_unknown_path(const RuleInput& input, const LoadFailure& failure) {
  return input.stack().lacks_its_path && failure.kind == LoadFailure::Kind::not_found && !failure.ignores_path &&
         failure.skipped.empty() && !failure.elsewhere.empty();
}

void check_unknown_path(const RuleInput& input, Findings& findings) {
  Strings names;
  Strings folders;
  for (const LoadFailure& failure : input.workload().failures) {
    if (!depends_on_unknown_path(input, failure) || failure.impact < FailureImpact::feature) continue;
    add_once(names, failure.name);
    add_once(folders, folder_of(failure.elsewhere.front().path));
  }
  if (names.empty()) return;
  Finding& finding =
      findings.add("needs-path", Severity::note,
                   formatted("{} finds {} only if PATH leads there", input.build().label(), listed(names)));
  Fix& fix = finding.fixes.emplace_back(Fix{"put the folders on PATH"});
  for (const std::string& folder : folders) {
    finding.evidence.push_back({"exists in", folder});
    fix.actions.emplace_back(PrependFolder{"PATH", folder});
  }
  findings.cannot_check("the PATH of the Windows that will run it",
                        "run gpuvet.exe there, or give it with --env PATH=...", true);
}

std::optional<std::string> python_needed_by(const LoadFailure& failure) {
  static const Pattern dll(R"((?i)^python3(\d+)\.dll$)");
  const std::optional<std::string> minor =
      failure.requester.path.ends_with(".pyd") ? dll.capture(failure.name) : std::nullopt;
  return minor && failure.kind == LoadFailure::Kind::not_found ? std::optional("3." + *minor) : std::nullopt;
}

void check_python_of_modules(const RuleInput& input, Findings& findings) {
  for (const LoadFailure& failure : input.workload().failures) {
    const std::optional<std::string> python = python_needed_by(failure);
    if (!python) continue;
    Finding& finding =
        findings.add("other-python", severity_from(failure.impact),
                     formatted("{} is the build for Python {}, which this is not", input.build().label(), *python));
    finding.evidence = {{"needs", failure.name}, {"in", failure.requester.path}};
    finding.fixes = {{formatted("install it with this Python's own pip, or use it with Python {}", *python)}};
  }
}

void note_unseen_windows(const Stack& stack, Findings& findings) {
  if (stack.lacks_its_system && stack.platform.os == Os::windows)
    findings.cannot_check("the Visual C++ runtime of the Windows that will run it", "run gpuvet.exe there", false);
}

}  // namespace gpuvet
