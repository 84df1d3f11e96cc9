#include "advise/advise.h"

#include "advise/constraints.h"
#include "advise/demands.h"
#include "advise/refusal.h"
#include "catalog/jetson.h"
#include "fix/library_installer.h"
#include "model/change.h"
#include "rules/package_actions.h"
#include "rules/stack_table.h"
#include "util/format.h"

namespace gpuvet {
namespace {

std::string listed_or(const Strings& names, const std::string& summary) {
  constexpr std::size_t most_listed = 3;
  return names.size() > most_listed ? summary : listed(names);
}

class Adviser {
 public:
  Adviser(const RequirementSet& requirements, Stack stack, const Catalog& catalog)
      : catalog_(&catalog), stack_(std::move(stack)), requirements_(&requirements) {
    stack_.basis = Basis::project;
    if (stack_.environment->is_externally_managed) {
      NewVenv venv = new_venv(stack_);
      stack_.environment = venv.environment;
      make_venv_ = std::move(venv.actions);
    }
    advice_.catalog.date = catalog.date;
    advice_.shell = usual_shell_of(stack_.platform);
    advice_.table = stack_table(stack_, catalog);
    if (const std::optional<Version>& python = stack_.environment->version)
      advice_.table.push_back({"Python", python->str(), ""});
    demands_ = demands_of(requirements, catalog, stack_.platform.markers(stack_.environment->version));
    constraints_ = demands_.constraints;
    advice_.not_checked = demands_.not_checked;
    for (const Requested& requested : requirements.packages) {
      if (requested.is_installed) keep_working(requested);
    }
    for_packages_ = constraints_;
    append(constraints_, constraints_of_machine(stack_));
  }

  Advice run() {
    note_unknown_machine();
    if (refuse_the_python()) return advice_;
    const bool has_build =
        any(constraints_, [](const Constraint& each) { return each.framework != nullptr || !each.package.empty(); });
    note_cpu_builds();
    if (const std::string reason = why_no_choice(has_build); !reason.empty()) {
      advice_.headline = reason;
      add_entries({});
      if (!can_use_published_builds(stack_.machine)) withdraw_commands();
      return advice_;
    }
    prefer_cuda_of_jetpack();
    Solver solver(*catalog_, stack_, constraints_);
    if (const std::optional<Choice> choice = solver.best()) {
      recommend(solver, *choice);
    } else {
      refuse(*catalog_, stack_, constraints_, advice_);
    }
    return advice_;
  }

 private:
  [[nodiscard]] std::string why_no_choice(bool has_build) const {
    if (!catalog_->has_builds_for(stack_.platform))
      return "the catalog lists builds for x86-64, and for Linux on aarch64, only";
    if (!can_use_published_builds(stack_.machine))
      return formatted("the catalog's Arm builds are for servers; use builds that are made for {}",
                       jetpack_in_words(stack_.machine));
    return has_build ? "" : "none of these is a release of a GPU package that the catalog knows";
  }

  // A plain install would bring the very wheels that do not run there.
  void withdraw_commands() {
    advice_.commands.clear();
    for (Install& entry : advice_.install) entry.actions.clear();
  }

  // NVIDIA does not promise that a Jetson's driver runs a later minor of CUDA.
  void prefer_cuda_of_jetpack() {
    const std::optional<Fact>& offered = stack_.machine.driver.cuda;
    if (stack_.machine.kind != MachineKind::jetson || !offered) return;
    const std::string jetpack = jetpack_in_words(stack_.machine);
    std::vector<Constraint> narrower = constraints_;
    narrower.push_back(
        {Constraint::Kind::driver, jetpack, nullptr,
         [cuda = offered->version](const BuildCandidate& each) { return is_at_most(each.release->cuda, cuda); }});
    if (Solver(*catalog_, stack_, narrower).best()) {
      constraints_ = std::move(narrower);
    } else {
      advice_.not_checked.push_back(
          {formatted("whether the driver of {} runs a CUDA later than its {}", jetpack, offered->version),
           "install them, then run: gpuvet probe", true});
    }
  }

  // Otherwise the user would take the plain command for a CUDA build.
  void note_cpu_builds() {
    for (const auto& [requested, constraint] : demands_.requested) {
      const Framework* framework = constraint ? nullptr : framework_of(*catalog_, requested.requirement);
      for (const CpuBuilds& row : catalog_->cpu_builds) {
        if (framework != nullptr && row.framework == framework->id) add_once(advice_.remarks, row.remark);
      }
    }
  }

  bool refuse_the_python() {
    const std::optional<Version>& python = stack_.environment->version;
    const Requested* other = find_first(requirements_->packages, [&](const Requested& each) {
      return python && each.requirement.name == "python" && !allows_python(each.requirement, (*python)[1]);
    });
    if (other == nullptr || !python) return false;
    report_clash({other->text, "Python " + python->str()}, advice_);
    return true;
  }

  // Unless it is about to be replaced, or does not work as it is.
  void keep_working(const Requested& installed) {
    const std::optional<Constraint> constraint = constraint_of(*catalog_, installed);
    if (!constraint || constraints_.empty() ||
        any(constraints_, [&](const Constraint& each) { return each.framework == constraint->framework; }))
      return;
    std::vector<Constraint> alone = constraints_of_machine(stack_);
    alone.push_back(*constraint);
    if (!Solver(*catalog_, stack_, alone).best()) return;
    constraints_.push_back(*constraint);
    kept_.push_back(constraint->framework);
  }

  void note_unknown_machine() {
    for (const auto& [kind, name] :
         {std::pair(Constraint::Kind::gpu, "GPU"), std::pair(Constraint::Kind::driver, "driver")}) {
      if (!any(constraints_, [kind = kind](const Constraint& each) { return each.kind == kind; }))
        advice_.not_checked.push_back({formatted("whether they suit your {}: none was found here", name),
                                       formatted("name it with --{}", lowered(name)), true});
    }
  }

  [[nodiscard]] Actions line_for(Strings arguments, bool is_conda = false, const Strings& rivals = {}) const {
    for (const Strings& option : is_conda ? demands_.conda_options : demands_.pip_options) {
      if (!contains(arguments, option.back())) append(arguments, option);
    }
    const Installer own = stack_.environment->installer == Installer::uv ? Installer::uv : Installer::pip;
    Change change = {uninstall_actions(stack_, own, rivals)};
    for (const PackageAction& action : install_actions(stack_, is_conda ? Installer::conda : own, arguments))
      add_once(change.packages, action);
    return change.actions_for({});
  }

  [[nodiscard]] Install install_of(const BuildCandidate& candidate, const Choice& choice) const {
    Strings names = requirements_->installed;
    for (const auto& [requested, constraint] : demands_.requested) {
      if (constraint) add_once(names, requested.requirement.name);
    }
    Strings companions;
    for (const Requested& each : demands_.companions) {
      // vLLM pins a torchvision of its own choice.
      const bool is_pinned = any(choice.packages, [&](const PackageCandidate& package) {
        return matches_any(catalog_->package(package.row->package).needs.value_or(Strings()), each.requirement.name);
      });
      const std::optional<std::string> other =
          is_pinned ? each.requirement.str() : other_companion(*catalog_, each.requirement, candidate);
      if (other && std::erase(names, each.requirement.name) > 0) companions.push_back(*other);
    }
    Strings arguments = candidate.arguments(*catalog_, names, false);
    // To an installer, 2.15.0+cpu satisfies ==2.15.0.
    if (demands_.has_torch_index ||
        any(arguments, [&](const std::string& each) { return contains(requirements_->other_builds, each); }))
      arguments = candidate.arguments(*catalog_, names, true);
    // An extra's pins or lower bounds would fight another build's pins.
    const BuildCandidate* pinner = choice.pinner(candidate.release->cuda[0]);
    const bool uses_its_extra = pinner == nullptr || pinner == &candidate || candidate.recipe->needs_extra ||
                                !mentions(candidate.recipe->package, "[");
    if (!uses_its_extra) arguments.front() = Requirement::parse(candidate.package())->name + "==" + candidate.tagged();
    append(arguments, companions);
    append(arguments, choice.wheels_for(*catalog_, candidate, uses_its_extra));
    for (const PackageCandidate& package : choice.packages) {
      if (package.row->framework && framework_of(*catalog_, *package.row->framework) == candidate.framework)
        append(arguments, arguments_for(package));
    }
    for (const Requested& wheel : demands_.nvidia_wheels) add_once(arguments, wheel.requirement.str());
    const std::optional<Version> cudnn = candidate.release->cudnn ? Version::parse_prefix(choice.cudnn) : std::nullopt;
    return {"", arguments.front(), candidate.release->cuda, cudnn ? std::optional(cudnn->first(3)) : std::nullopt,
            line_for(arguments, false, candidate.rivals_among(requirements_->installed))};
  }

  static Strings arguments_for(const PackageCandidate& package) {
    return package.row->index.empty() ? Strings{package.pin()}
                                      : Strings{package.pin(), "--extra-index-url", package.row->index};
  }

  // A package on a framework is installed in one command with it, so that the installer keeps both builds.
  Install install_of(const PackageCandidate& package, const BuildCandidate* framework, const Choice& choice) {
    Install entry = {"", package.pin(), package.row->cuda};
    entry.actions = framework != nullptr ? install_of(*framework, choice).actions : line_for(holding_on_to(choice, {}));
    if (framework == nullptr || contains(kept_, framework->framework)) advice_.commands.push_back(entry.actions);
    return entry;
  }

  // Naming the builds again keeps pip from replacing one to please another package.
  static Strings holding_on_to(const Choice& choice, Strings arguments) {
    for (const BuildCandidate& candidate : choice.candidates) {
      arguments.push_back(Requirement::parse(candidate.package())->name + "==" + candidate.tagged());
      for (const std::string& bound : candidate.recipe->also) add_once(arguments, bound);
    }
    for (const PackageCandidate& package : choice.packages) append(arguments, arguments_for(package));
    return arguments;
  }

  // conda builds one cuDNN for several CUDA versions.
  static Strings conda_cudnn(const Choice& choice) {
    const Version& cuda = find_first(choice.candidates, [](const BuildCandidate& each) {
                            return each.release->cudnn.has_value();
                          })->release->cuda;
    return {"cudnn=" + choice.cudnn, conda_bound_for(cuda)};
  }

  // `others` has the packages that are left to conda under true, and those left to pip under false.
  void add_commands_for_others(const Choice& choice, const std::map<bool, Strings>& others) {
    for (const auto& [is_conda, arguments] : others) {
      advice_.commands.insert(is_conda ? advice_.commands.begin() : advice_.commands.end(),
                              line_for(is_conda ? arguments : holding_on_to(choice, arguments), is_conda));
      advice_.not_checked.push_back(
          {formatted("what {} need{}", listed_or(arguments, formatted("the other {} packages", arguments.size())),
                     arguments.size() == 1 ? "s" : ""),
           "afterwards, run: gpuvet check", false});
    }
  }

  void add_entries(const Choice& choice) {
    // The build with pins goes first, so that the others find its wheels there.
    for (const bool pins : {true, false}) {
      for (const BuildCandidate& candidate : choice.candidates) {
        if ((choice.pinner(candidate.release->cuda[0]) == &candidate) == pins && !contains(kept_, candidate.framework))
          advice_.commands.push_back(install_of(candidate, choice).actions);
      }
    }
    std::map<bool, Strings> others;
    std::map<const BuildCandidate*, Install> of_frameworks;
    for (const auto& [requested, constraint] : demands_.requested) {
      const Framework* framework = constraint ? constraint->framework : nullptr;
      const BuildCandidate* candidate =
          find_first(choice.candidates, [&](const BuildCandidate& each) { return each.framework == framework; });
      const PackageCandidate* package = find_first(
          choice.packages,
          [&name = requested.requirement.name](const PackageCandidate& each) { return each.row->package == name; });
      Install& entry = advice_.install.emplace_back();
      if (package != nullptr) {
        entry = install_of(*package, candidate, choice);
      } else if (candidate != nullptr) {
        const auto [known, is_new] = of_frameworks.try_emplace(candidate);
        if (is_new) known->second = install_of(*candidate, choice);
        entry = known->second;
        note_replacement(requested, *candidate);
      }
      entry.requirement = requested.text;
      if (requested.requirement.name == "cudnn" && choice.cudnn_is_from_conda) {
        entry.actions = line_for(conda_cudnn(choice), true);
        advice_.commands.insert(advice_.commands.begin(), entry.actions);
      }
      // NVIDIA's packages come with the builds that need them.
      if (candidate != nullptr || package != nullptr ||
          (constraint && !constraint->is_plain && !choice.candidates.empty()))
        continue;
      const std::string argument = requested.is_conda ? requested.text : requested.requirement.str();
      entry.actions = line_for({argument}, requested.is_conda);
      others[requested.is_conda].push_back(argument);
    }
    add_commands_for_others(choice, others);
    suit_commands_to_environment();
  }

  // As for tensorflow-cpu and jax[tpu], which the user may have meant.
  void note_replacement(const Requested& requested, const BuildCandidate& candidate) {
    const Requirement& asked = requested.requirement;
    const Requirement given = Requirement::parse(candidate.package()).value();
    if ((asked.name != given.name && matches_any(candidate.framework->packages, asked.name)) ||
        any(asked.extras, [&](const std::string& extra) { return !contains(given.extras, extra); }))
      add_once(advice_.remarks, formatted("The commands install {} in place of {}.", candidate.str(), asked.str()));
  }

  void suit_commands_to_environment() {
    if (advice_.commands.empty()) return;
    if (!make_venv_.empty()) {
      advice_.commands.insert(advice_.commands.begin(), make_venv_);
      advice_.remarks.emplace_back("pip refuses to change the system's Python, so the first command makes a venv.");
    }
    if (stack_.environment->is_uv_project) advice_.remarks.push_back(formatted("{}.", uv_project_caveat));
  }

  void warn_of_default(const Solver& solver, const BuildCandidate& chosen) {
    const Solver unbound(*catalog_, stack_, for_packages_);
    for (const std::vector<BuildCandidate>& candidates : unbound.candidates()) {
      const BuildCandidate* usual = find_first(candidates, [&](const BuildCandidate& each) {
        return each.release->is_default && each.suits(stack_.environment->version, stack_.platform.glibc);
      });
      if (usual == nullptr || usual->framework != chosen.framework || usual->release == chosen.release) continue;
      const std::vector<Finding> findings = solver.findings_on(*usual, "");
      if (const Finding* fault =
              find_first(findings, [](const Finding& each) { return each.severity == Severity::error; }))
        advice_.remarks.push_back("The default build would not work: " + fault->summary + ".");
    }
  }

  // Of NVIDIA's wheels, the catalog knows only which cuDNN a build requires.
  void note_pins_of_wheels(const Choice& choice) {
    Strings pins;
    for (const Requested& wheel : demands_.nvidia_wheels) {
      if (!wheel.requirement.specifier.empty()) pins.push_back(wheel.text);
    }
    if (pins.empty()) return;
    advice_.not_checked.push_back({formatted("whether {} accepts {}", choice,
                                             listed_or(pins, formatted("the {} pins of NVIDIA's wheels", pins.size()))),
                                   "the installer refuses the command if not; afterwards, run: gpuvet check", true});
  }

  // The pairs whose requirements uv has been seen to refuse, and of which the catalog knows too little.
  void note_unknown_bounds(const Choice& choice) {
    const auto add = [&](const std::string& what) {
      advice_.not_checked.push_back({what, "resolve them together, with: uv pip install --dry-run", true});
    };
    for (const BuildCandidate& candidate : choice.candidates) {
      const BuildCandidate* pinner = choice.pinner(candidate.release->cuda[0]);
      if (candidate.recipe->needs_extra && pinner != nullptr && mentions(pinner->recipe->package, "["))
        add(formatted("whether {} accepts the NVIDIA wheels that {} pins", candidate.str(), pinner->str()));
      if (pinner != nullptr && !is_at_least(pinner->release->cuda, candidate.release->cuda))
        advice_.not_checked.push_back(
            {formatted("whether {} runs on the older libraries that {} pins", candidate.str(), pinner->str()),
             "install them, then run: gpuvet check", true});
    }
    for (const PackageCandidate& package : choice.packages) {
      // A server such as vLLM limits dozens of packages. The others limit little but NumPy.
      const bool limits_many = catalog_->package(package.row->package).needs.has_value();
      if (!limits_many && package.row->framework) continue;
      Strings bounds;
      for (const BuildCandidate& candidate : choice.candidates) append(bounds, candidate.recipe->also);
      for (const Requirement& bound : demands_.upper_bounds) {
        if (limits_many || bound.name == "numpy") add_once(bounds, bound.str());
      }
      if (!bounds.empty())
        add(formatted("whether {} accepts {}", package.str(),
                      listed_or(bounds, formatted("the {} limits on other packages", bounds.size()))));
    }
  }

  void recommend(const Solver& solver, const Choice& choice) {
    Strings unreached;
    for (const BuildCandidate& candidate : choice.candidates) {
      if (!candidate.recipe->reaches) unreached.push_back(candidate.framework->name);
      append(advice_.findings, solver.findings_on(candidate, choice.cudnn));
      warn_of_default(solver, candidate);
    }
    for (const PackageCandidate& package : choice.packages) {
      for (const Finding& finding : solver.findings_on(package)) {
        if (finding.severity != Severity::note) advice_.findings.push_back(finding);
      }
    }
    if (catalog_->os == Os::windows)
      advice_.not_checked.push_back({"the GPU code of the builds for Windows, which can differ from that for Linux",
                                     "afterwards, run: gpuvet check", false});
    note_pins_of_wheels(choice);
    note_unknown_bounds(choice);
    for (Finding& finding : advice_.findings)
      std::erase_if(finding.fixes, [](const Fix& fix) { return fix.is_general; });
    add_entries(choice);
    if (!unreached.empty()) {
      // A new venv is not the active environment.
      advice_.commands.push_back(make_venv_.empty()
                                     ? run_program({"gpuvet", "fix", "--apply"})
                                     : run_program({"gpuvet", "fix", stack_.environment->prefix, "--apply"}));
      advice_.remarks.push_back(listed(unreached) +
                                " may not find NVIDIA's libraries without help, which the last command gives.");
    }
    if (any(choice.candidates, [&](const BuildCandidate& each) { return !solver.is_known_for_gpus(each); }))
      advice_.not_checked.push_back({"whether they have code for this GPU: the catalog does not say",
                                     "install them, then run: gpuvet check", true});
    const bool is_open = any(advice_.not_checked, [](const NotChecked& item) { return item.decisive; });
    advice_.verdict = choice.grade == Grade::degraded ? Verdict::degraded : is_open ? Verdict::unknown : Verdict::ok;
    const char* how = advice_.verdict == Verdict::ok         ? "will work"
                      : advice_.verdict == Verdict::degraded ? "will run, at a cost or a risk"
                                                             : "may work";
    advice_.headline = formatted("{} {}", choice, how);
  }

  const Catalog* catalog_;
  Stack stack_;
  const RequirementSet* requirements_;
  Demands demands_;
  std::vector<Constraint> constraints_;
  std::vector<Constraint> for_packages_;
  std::vector<const Framework*> kept_;
  Actions make_venv_;
  Advice advice_;
};

}  // namespace

Advice advise(const RequirementSet& requirements, Stack stack, const Catalog& catalog) {
  return Adviser(requirements, std::move(stack), catalog).run();
}

}  // namespace gpuvet
