#include "project/judge_lock.h"

#include "model/roles.h"
#include "project/better_builds.h"
#include "rules/conclude.h"
#include "rules/needs.h"
#include "rules/rules.h"
#include "util/format.h"
#include "util/path.h"

namespace gpuvet {
namespace {

const LockedPackage* package_behind(const LockedStack& locked, const std::optional<int>& key) {
  const auto found = key ? locked.packages.find(*key) : locked.packages.end();
  return found != locked.packages.end() ? found->second : nullptr;
}

std::string shown(Location place, const Lock& lock) {
  std::string way_up;
  std::string top = folder_of(lock.path);
  for (; !is_inside(place.file, top) && top != folder_of(top); top = folder_of(top)) way_up += "../";
  if (!is_top(top)) place.file = way_up + place.file.substr(top.size() + 1);
  return place.str();
}

// An installed package may still load beside another release of its framework. One that is yet to be installed is
// refused.
void reword_for_lock(Finding& finding, const Stack& stack) {
  std::erase(finding.files, "");
  std::erase_if(finding.evidence, [](const Evidence& each) { return each.label == "in"; });
  if (finding.rule != "built-for-other-release" || finding.is_for_extra) return;
  finding.severity = Severity::error;
  finding.evidence = {{"because", formatted("the installer refuses the pair, and if it is forced, {} fails to load",
                                            stack.workload(finding.subject.workload->key)->build.name)}};
}

void leave_open(Finding& finding) {
  if (finding.severity != Severity::error) return;
  finding.certainty = Certainty::possible;
  finding.lowered_from = std::exchange(finding.severity, Severity::warning);
}

// `degraded` would say that it runs, and let a review pass.
void doubt_the_verdict(Report& report) {
  const Finding* open = find_first(report.findings, [](const Finding& each) {
    return each.severity == Severity::warning && each.lowered_from && each.certainty == Certainty::possible;
  });
  if (report.verdict != Verdict::degraded || open == nullptr) return;
  report.verdict = Verdict::unknown;
  report.headline = "it may well fail: " + open->summary;
  for (WorkloadResult& each : report.workloads) each.verdict = std::min(each.verdict, Verdict::unknown);
  for (PackageResult& each : report.packages) each.verdict = std::min(each.verdict, Verdict::unknown);
  if (!any(report.not_checked, [](const NotChecked& item) { return item.decisive; }))
    report.not_checked.push_back(
        {"whether it really comes to that", "pin the GPU packages, or check what is installed", true, {}, open->place});
}

// A build whose code is not known may reach a newer GPU through PTX. For a package, its framework's finding says it
// all.
void weigh_old_toolkits(const Stack& stack, Findings& findings) {
  std::erase_if(findings.list, [&](const Finding& each) {
    return each.rule == "toolkit-predates-gpu" && !stack.workload(each.subject.workload->key)->build.hosts.empty();
  });
  for (Finding& finding : findings.list) {
    if (finding.rule == "toolkit-predates-gpu") leave_open(finding);
  }
}

void weigh_doubt(Finding& finding, Certainty doubt) {
  if (doubt == Certainty::certain) return;
  finding.certainty = std::min(finding.certainty, doubt);
  finding.evidence.push_back({"assumed", doubt == Certainty::likely
                                             ? "the newest release that is allowed, of those that the catalog knows"
                                             : "that nothing else chooses another build"});
  if (doubt == Certainty::possible) leave_open(finding);
}

void place_findings(const LockedStack& locked, const Lock& lock, Findings& findings) {
  for (Finding& finding : findings.list) {
    const Workload* workload =
        finding.subject.workload ? locked.stack.workload(finding.subject.workload->key) : nullptr;
    const LockedPackage* package = workload != nullptr ? package_behind(locked, workload->build.key) : nullptr;
    if (package != nullptr) {
      reword_for_lock(finding, locked.stack);
      const Workload* host = framework_of(locked.stack, workload->build);
      const LockedPackage* framework = host != nullptr ? package_behind(locked, host->build.key) : package;
      weigh_doubt(finding, std::min(package->certainty, framework->certainty));
      finding.place = package->place;
    }
    for (const std::string& name : finding.subject.factors) {
      if (locked.set_at.contains(name)) finding.place = locked.set_at.at(name);
    }
    if (!finding.place && workload != nullptr) finding.place = locked.usual_place;
    if (finding.place && finding.place->line > 0)
      finding.evidence.insert(finding.evidence.begin(), {"in", shown(*finding.place, lock)});
  }
}

void place_unchecked(const LockedStack& locked, const Lock& lock, const Accepted& accepted, Findings& findings) {
  for (NotChecked& item : findings.not_checked) {
    if (const LockedPackage* package = package_behind(locked, item.workload)) {
      item.place = package->place;
      if (!locked.stack.workload(*item.workload)->build.unchecked.empty())
        item.next_step = "install it, then run: gpuvet check";
      if (contains(accepted.packages, package->name)) item.decisive = false;
    }
    if (item.place && item.place->line > 0) item.what = formatted("{}: {}", shown(*item.place, lock), item.what);
  }
}

// What shows in the lock itself counts for as much as the package does.
void add_own_findings(const LockedStack& locked, Findings& findings) {
  const auto is_optional = [&](int key) { return locked.stack.workload(key)->build.role == Role::optional; };
  for (const Finding& finding : locked.findings.list) {
    const bool stops_install = finding.code != Code::library_missing;
    if (stops_install || !is_optional(finding.subject.workload->key)) findings.list.push_back(finding);
  }
  for (NotChecked item : locked.findings.not_checked) {
    item.decisive = item.decisive && !(item.workload && is_optional(*item.workload));
    findings.not_checked.push_back(item);
  }
}

void note_compilers(const LockedStack& locked, const Catalog& catalog, Findings& findings) {
  for (const Workload& workload : locked.stack.workloads) {
    const Build& build = workload.build;
    if (build.role != Role::optional && build.unchecked.empty() &&
        any(catalog.package(build.name).tools,
            [](const ToolRule& tool) { return tool.kind == BuildTool::Kind::c_compiler; }))
      findings.cannot_check(formatted("whether {} will find the C compiler and Python.h that it needs", build.label()),
                            "", false);
  }
}

void lower_accepted(const Accepted& accepted, Findings& findings) {
  for (Finding& finding : findings.list) {
    if (!contains(accepted.findings, finding.rule.str()) && !contains(accepted.findings, name_of(finding.code)))
      continue;
    finding.severity = Severity::note;
    finding.lowered_from.reset();
    finding.is_for_extra = true;
    finding.summary += "; the project accepts this";
  }
}

}  // namespace

Report judge_lock(LockedStack locked, const Lock& lock, const Accepted& accepted, const Catalog& catalog) {
  Findings findings = judge(locked.stack, catalog);
  weigh_old_toolkits(locked.stack, findings);
  add_own_findings(locked, findings);
  note_compilers(locked, catalog, findings);
  place_findings(locked, lock, findings);
  place_unchecked(locked, lock, accepted, findings);
  lower_accepted(accepted, findings);
  suggest_better_builds(locked, lock, catalog, findings.list);
  Report report = conclude(std::move(locked.stack), std::move(findings), catalog);
  doubt_the_verdict(report);
  return with_needs(std::move(report), catalog);
}

Report merged(std::vector<Report> reports, const char* layer, const Strings& labels) {
  std::size_t worst = 0;
  for (std::size_t i = 0; i < reports.size(); ++i) worst = reports[i].verdict > reports[worst].verdict ? i : worst;
  Report all = reports[worst];
  for (std::size_t i = 0; i < reports.size() && reports.size() > 1; ++i) {
    all.table.push_back(
        {layer, labels[i], formatted("{}{}", name_of(reports[i].verdict), i == worst ? ", shown above" : "")});
    for (const NotChecked& item : reports[i].not_checked) add_once(all.not_checked, item);
    for (const Finding& finding : reports[i].findings) {
      if (!any(all.findings,
               [&](const Finding& each) { return each.summary == finding.summary && each.place == finding.place; }))
        all.findings.push_back(finding);
    }
  }
  std::stable_sort(all.findings.begin(), all.findings.end(),
                   [](const Finding& a, const Finding& b) { return a.severity > b.severity; });
  return all;
}

}  // namespace gpuvet
