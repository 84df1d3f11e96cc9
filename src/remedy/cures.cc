#include "remedy/cures.h"

#include "base/format.h"
#include "base/path.h"
#include "catalog/placeholders.h"
#include "remedy/planned_inventory.h"

namespace gpuvet {
namespace {

// A reinstalled package of NVIDIA's has its own files again, which other workloads may load too.
void expect_files_back(const Trial& trial, Change& change) {
  for (const Package& package : trial.world().installed()) {
    const std::optional<Version> version = Version::parse_prefix(package.version);
    if (!contains(change.restored, package.name) || !version) continue;
    for (const Component& component : trial.catalog().components) {
      Identity identity = {component.id};
      identity.version = {version->first(component.fields), "the package " + package.name};
      for (const DriverFloor& family : trial.catalog().driver_floors) {
        identity.cuda = family.cuda;
        if (package.installer == Installer::conda ||
            wheel_name(trial.catalog(), component, family.cuda) != package.name)
          continue;
        change.libraries.insert(change.libraries.begin(),
                                {identity, path_in(folder_of(package.metadata), wheel_folder(component, family.cuda))});
        // From CUDA 13 on, the name stays the same.
        if (component.is_in_toolkit()) break;
      }
    }
  }
}

std::string request_to_administrator(const Trial& trial, const Finding& fault, const Fix& fix) {
  Strings gpus;
  for (const Gpu& gpu : trial.stack().machine.gpus) add_once(gpus, gpu.name);
  return formatted(
      "Could you {}{}? At present {}. Programs that run today go on running on a newer driver. It needs a reboot.",
      replaced(fix.summary, "driver to", "NVIDIA driver to"),
      gpus.empty() ? "" : ", on the machine with the " + listed(gpus), fault.summary);
}

}  // namespace

bool can_use_gpus(const Outcome& outcome, const Finding& fault, const Trial& trial) {
  const std::optional<std::size_t> workload = trial.now().workload_of(fault);
  return !workload || !any(outcome.findings, [&](const Finding& each) {
    return each.severity == Severity::error && outcome.workload_of(each) == workload &&
           (!each.gpu.empty() || each.code == Code::driver_too_old);
  });
}

std::optional<Fix> confirmed(const Trial& trial, const Finding& fault, Fix fix) {
  Change change = *fix.change;
  expect_files_back(trial, change);
  const Outcome outcome = trial.after(change);
  fix.change = std::make_shared<Change>(change);
  if (!change.restored.empty()) {
    // The package's record lists the files, so putting them back is right even where other faults remain.
    if (!trial.remains(fault, outcome)) fix.checked = Checked::catalog;
    return trial.harm(outcome).empty() || fix.checked == Checked::catalog ? std::optional(fix) : std::nullopt;
  }
  if (trial.gain(fault, outcome) == Gain::none || (change.driver && !can_use_gpus(outcome, fault, trial)))
    return std::nullopt;
  fix.checked = trial.stack().is_from_text || change.driver ? Checked::catalog : Checked::files;
  if (change.driver) fix.message = request_to_administrator(trial, fault, fix);
  return fix;
}

void put_planned_first(const Case& at, Change& change) {
  Strings names;
  for (const Library& library : at.workload().libraries) names.push_back(name_of(library.path));
  for (const LoadFailure& failure : at.workload().failures) names.push_back(failure.name);
  for (const PlannedLibrary& library : change.libraries) {
    add_once(change.edit.added_folders, library.folder);
    const std::optional<std::string> suffix = suffix_for(library, at.catalog());
    for (const std::string& name : names) {
      if (suffix && !library.has_plain_names && name.ends_with(".so") &&
          at.catalog().component_of_file(name) == at.catalog().component(library.identity.component))
        answer_with(name, path_in(library.folder, name + "." + *suffix), at.stack().toolbox, change);
    }
  }
}

Fix planned_fix(const Trial& trial, const Outcome& outcome, Effort effort, std::string summary) {
  const Stack& stack = trial.stack();
  const Change& change = outcome.change;
  if (effort != Effort::compat && change.edit.changes_search())
    summary += ", and put the libraries in the loader's reach";
  for (const Finding& cost : trial.harm(outcome)) summary += "; a warning remains: " + cost.summary;
  Fix fix = fix_by(change, effort, std::move(summary), stack.variables);
  const Case at = trial.case_of(0);
  // Which build suits cannot be told without the machine.
  const bool is_blind = effort >= Effort::build && !change.commands.empty() && at.gpus().empty() && !at.driver().cuda;
  fix.checked = is_blind ? Checked::no : Checked::catalog;
  const Framework* framework = trial.catalog().framework(at.build().id);
  if (stack.is_from_text && effort != Effort::compat && !change.libraries.empty() &&
      !framework->recipes.back().reaches) {
    fix.summary += "; the last command puts the libraries in the loader's reach, without root";
    fix.command += " && gpuvet fix --apply";
  }
  return fix;
}

}  // namespace gpuvet
