#include "fix/simulator.h"

#include "rules/rules.h"
#include "util/path.h"

namespace gpuvet {
namespace {

// For a name without a version, the copy of the major that the build was made for.
const LibraryFile* copy_for_plain_name(const RuleInput& input, const LoadFailure& failure) {
  return find_first(failure.other_majors, [&](const LibraryFile& copy) {
    const Identity& identity = copy.identity;
    const Build& build = input.build();
    if (identity.component == "cudnn" && build.cudnn && suffix_of(identity.soname) != build.cudnn->version.first(1))
      return false;
    if (!build.cuda) return true;
    const std::optional<std::string> suffix =
        suffix_for_cuda(*input.catalog().component(identity.component), build.cuda->version);
    return !suffix || identity.soname.ends_with("." + *suffix);
  });
}

bool reach_further(const RuleInput& input, Change& change) {
  Strings& folders = change.edit.added_folders;
  const std::size_t known = folders.size() + change.links.size();
  const auto is_on_path_in_vain = [&](const LoadFailure& failure) {
    return failure.ignores_path && !failure.elsewhere.empty() &&
           contains(folders, folder_of(failure.elsewhere.front().path));
  };
  const std::optional<Environment>& environment = input.stack().environment;
  if (!change.edit.adds_dll_directories && environment && !environment->site.empty() &&
      any(input.workload().failures, is_on_path_in_vain))
    return change.edit.adds_dll_directories = true;
  for (const LoadFailure& failure : input.workload().failures) {
    const LibraryFile* versioned = failure.name.ends_with(".so") ? copy_for_plain_name(input, failure) : nullptr;
    const bool is_planned =
        versioned != nullptr && any(change.libraries, [&](const PlannedLibrary& each) {
          return each.folder == folder_of(versioned->path) && each.identity.component == versioned->identity.component;
        });
    if (!failure.elsewhere.empty() && !is_planned) {
      add_once(folders, folder_of(failure.elsewhere.front().path));
    } else if (versioned != nullptr) {
      answer_with(failure.name, versioned->path, input.stack().tools, change);
    }
  }
  return folders.size() + change.links.size() > known;
}

}  // namespace

void answer_with(const std::string& name, const std::string& file, const InstallTools& tools, Change& change) {
  const std::string path = path_in(tools.folder, "links/" + name);
  if (name.ends_with(".so") && name_of(file) != name &&
      !any(change.links, [&](const Link& link) { return link.path == path; })) {
    change.links.push_back({path, file});
    add_once(change.edit.added_folders, folder_of(path));
  }
  // Also with a link, whose $ORIGIN is its own folder: the library's parts have to be in reach.
  add_once(change.edit.added_folders, folder_of(file));
}

std::optional<std::size_t> Outcome::workload_of(const Finding& finding) const {
  for (std::size_t i = 0; i < stack.workloads.size(); ++i) {
    if (finding.is_about(stack.workloads[i].build.key)) return i;
  }
  return std::nullopt;
}

FixSimulator::FixSimulator(StackSource& source, const Catalog& catalog, const Change& base)
    : source_(&source), catalog_(&catalog) {
  now_ = after(base);
}

Outcome FixSimulator::after(Change change) const {
  change.edit.os = source_->system();
  // An earlier step has shown that PATH is not enough for this Python.
  if (now_.change.edit.adds_dll_directories && !change.edit.added_folders.empty())
    change.edit.adds_dll_directories = true;
  Change all = now_.change;
  all.then(change);
  Stack stack = source_->after(all);
  std::vector<Finding> findings = judge(stack, *catalog_).list;
  return {std::move(change), std::move(stack), std::move(findings)};
}

// A library that now loads may ask for others that lie unsearched too.
Outcome FixSimulator::after_reaching(Change change, std::size_t workload) const {
  for (;;) {
    Outcome outcome = after(change);
    if (!outcome.stack.has_files() ||
        !reach_further({outcome.stack, outcome.stack.workloads[workload], *catalog_}, change))
      return outcome;
  }
}

bool FixSimulator::remains(const Finding& fault, const Outcome& outcome) {
  return any(outcome.findings, [&](const Finding& each) {
    return each.subject.workload == fault.subject.workload && is_same_kind(each, fault) &&
           (each.severity != Severity::note || fault.severity == Severity::note);
  });
}

std::vector<Finding> FixSimulator::harm(const Outcome& outcome) const {
  std::vector<Finding> faults = outcome.findings;
  std::erase_if(faults, [&](const Finding& fault) {
    const std::optional<std::size_t> workload = outcome.workload_of(fault);
    // While a framework cannot be imported or has the same fault, those of its extensions are there but not told.
    const std::vector<int> hosts =
        workload ? all_hosts_of(stack(), stack().workloads[*workload].build) : std::vector<int>();
    return fault.severity == Severity::note || any(now_.findings, [&](const Finding& old) {
             if (old.subject.workload && contains(hosts, old.subject.workload->key) &&
                 old.severity == Severity::error && (!old.subject.gpu || is_same_kind(old, fault)))
               return true;
             return old.subject.workload == fault.subject.workload && is_same_kind(old, fault) &&
                    old.severity >= fault.severity;
           });
  });
  return faults;
}

// Not every failed load is a finding, and a fault that was there already hides the next of its kind.
bool FixSimulator::loses_a_library(const Outcome& outcome) const {
  for (std::size_t i = 0; i < stack().workloads.size(); ++i) {
    const auto is_new = [&](const LoadFailure& failure) {
      return !any(stack().workloads[i].failures, [&](const LoadFailure& old) { return old.name == failure.name; });
    };
    if (any(outcome.stack.workloads[i].failures, is_new)) return true;
  }
  return false;
}

Improvement FixSimulator::improvement(const Finding& fault, const Outcome& outcome) const {
  if (remains(fault, outcome) || loses_a_library(outcome)) return Improvement::none;
  const std::vector<Finding> faults = harm(outcome);
  if (faults.empty()) return Improvement::full;
  // Another workload may be left with a warning only where that takes the place of an error.
  const auto is_bearable = [&](const Finding& each) {
    const auto was_worse = [&](const Finding& old) {
      return old.subject.workload == each.subject.workload && old.severity == Severity::error && !remains(old, outcome);
    };
    return each.severity < fault.severity &&
           (each.subject.workload == fault.subject.workload || any(now_.findings, was_worse));
  };
  return std::all_of(faults.begin(), faults.end(), is_bearable) ? Improvement::partial : Improvement::none;
}

}  // namespace gpuvet
