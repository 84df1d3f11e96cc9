#include "fix/shadowing.h"

#include "fix/search_fix.h"
#include "util/format.h"
#include "util/path.h"

namespace gpuvet {
namespace {

// The blamed file that no longer loads after the fix, with the one that takes its place.
std::optional<std::pair<LibraryFile, std::optional<LibraryFile>>> displaced(const Finding& finding,
                                                                            const Workload& before,
                                                                            const Workload& after,
                                                                            const EnvironmentEdit& edit) {
  for (const LibraryFile& copy : blamed_by(finding, before)) {
    const Library* successor = find_first(after.libraries, [&](const Library& library) {
      return library.identity.soname == name_of(copy.path) || library.identity.soname == copy.identity.soname;
    });
    if (successor != nullptr && successor->path != copy.path) {
      LibraryFile loser = *successor;
      if (contains(edit.added_folders, loser.entry)) loser.found_by = FoundBy::not_searched;
      return std::pair(copy, loser);
    }
    const bool was_dropped = contains(edit.dropped_folders, copy.entry) || contains(edit.dropped_preloads, copy.entry);
    if (successor == nullptr && is_from_variable(copy.found_by) && was_dropped) return std::pair(copy, std::nullopt);
  }
  return std::nullopt;
}

Finding shadowing(const RuleInput& input, const Finding& effect, const LibraryFile& winner,
                  const std::optional<LibraryFile>& loser) {
  Finding finding = effect;
  finding.code = Code::library_shadowed;
  finding.rule = RuleId(KnownRule("wrong-copy-wins"));
  finding.subject.component = winner.identity.component;
  finding.subject.culprit = winner.identity.component.empty() ? winner.path : folder_of(winner.path);
  finding.place = {winner.path};
  const std::string name = winner.identity.component.empty() ? name_of(winner.path) : input.title(winner.identity);
  finding.summary =
      formatted("{} from {} loads instead of {}", name, name_of(winner.found_by),
                loser && loser->identity.version ? formatted("the {} that would work", loser->identity.version->version)
                                                 : "a copy that would work");
  finding.evidence = {{"loads", input.describe(winner)}};
  if (loser) finding.evidence.push_back({"instead of", input.describe(*loser)});
  if (effect.code == Code::cudnn_mixed) append(finding.evidence, effect.evidence);
  return finding;
}

// Every fault that the fix removes is an effect of the same cause.
void adopt_effects(const Outcome& fixed, Finding& cause, std::vector<Finding>& findings) {
  for (Finding& finding : findings) {
    if (finding.subject.workload != cause.subject.workload || finding.severity == Severity::note ||
        FixSimulator::remains(finding, fixed))
      continue;
    finding.is_effect = true;
    finding.fixes = cause.fixes;
    cause.severity = std::max(cause.severity, finding.severity);
    cause.certainty = std::max(cause.certainty, finding.certainty);
    cause.evidence.push_back({"effect", formatted("{} [{}]", finding.summary, name_of(finding.code))});
    const Evidence* message =
        find_first(finding.evidence, [](const Evidence& each) { return each.kind == Evidence::Kind::fatal_message; });
    if (message != nullptr) cause.evidence.push_back(*message);
  }
}

}  // namespace

void name_shadowing(const FixSimulator& simulator, std::vector<Finding>& findings) {
  std::vector<Finding> causes;
  for (const Finding& finding : findings) {
    const Fix* fix =
        find_first(finding.fixes, [](const Fix& each) { return each.change && each.kind == FixKind::search; });
    if (fix == nullptr || finding.is_effect || !fix->change->edit.changes_search()) continue;
    if (finding.code == Code::library_missing && !fix->change->edit.added_folders.empty()) continue;
    const std::size_t workload = simulator.now().workload_of(finding).value();
    const RuleInput input = simulator.input_for(workload);
    const Outcome fixed = simulator.after(*fix->change);
    const auto copies = displaced(finding, input.workload(), fixed.stack.workloads[workload], fixed.change.edit);
    // A stub or a compat copy has a code of its own that says more.
    if (!copies || copies->first.identity.component == "driver") continue;
    Finding& cause = causes.emplace_back(shadowing(input, finding, copies->first, copies->second));
    cause.fixes = {*fix};
    adopt_effects(fixed, cause, findings);
  }
  append(findings, causes);
}

}  // namespace gpuvet
