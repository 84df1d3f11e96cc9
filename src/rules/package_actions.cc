#include "rules/package_actions.h"

#include "model/change.h"
#include "util/format.h"

namespace gpuvet {
namespace {

using Verb = PackageAction::Verb;

std::string python_of(const Stack& stack) {
  return stack.environment && !stack.environment->python.empty() ? stack.environment->python : "python3";
}

// uv makes environments without pip, and pip can change those that uv filled.
Installer at_hand(const Stack& stack, Installer installer) {
  if (installer == Installer::conda || !stack.environment) return installer;
  const Environment& environment = *stack.environment;
  if (installer == Installer::uv) return !stack.tools.has_uv && environment.has_pip ? Installer::pip : installer;
  return !environment.has_pip && (stack.tools.has_uv || environment.installer == Installer::uv) ? Installer::uv
                                                                                                : installer;
}

PackageAction action_for(const Stack& stack, Installer installer, Verb verb, const std::string& folder,
                         const Strings& arguments) {
  return {verb, installer, installer == Installer::conda ? stack.tools.conda : python_of(stack), folder, arguments};
}

std::vector<PackageAction> in_environment(const Stack& stack, Installer installer, Verb verb,
                                          const Strings& arguments) {
  if (!stack.environment || arguments.empty()) return {};
  std::vector<PackageAction> actions;
  if (installer == Installer::pip && !stack.environment->has_pip)
    actions.push_back(action_for(stack, installer, Verb::add_pip, "", {}));
  actions.push_back(
      action_for(stack, installer, verb, installer == Installer::conda ? stack.environment->prefix : "", arguments));
  return actions;
}

bool changes_wheels(const PackageAction& action) {
  return action.installer != Installer::conda && action.verb != Verb::install_aside;
}

Fix in_new_venv(Stack stack, const Fix& fix) {
  const NewVenv venv = new_venv(stack);
  stack.environment = venv.environment;
  Fix advice = {fix.summary +
                    "; pip refuses to change the system's Python, so this goes into a new venv: install your "
                    "other packages there too, and use its Python",
                venv.actions};
  for (const PackageAction& call : fix.change->packages) {
    if (call.installer != Installer::conda && call.verb != Verb::remove && call.verb != Verb::add_pip)
      advice.actions.emplace_back(install_actions(stack, venv.environment.installer, call.arguments).back());
  }
  // The change of the search names the folders of the system's Python.
  if (!fix.change->edit.empty())
    append(advice.actions, run_program({"gpuvet", "fix", venv.environment.prefix, "--apply"}));
  return advice;
}

}  // namespace

Installer installer_of(const Stack& stack, const Build& build) {
  if (build.package) return build.package->installer;
  return stack.environment ? stack.environment->installer : Installer::pip;
}

std::vector<PackageAction> install_actions(const Stack& stack, Installer installer, const Strings& arguments,
                                           bool again) {
  installer = at_hand(stack, installer);
  if (again && installer == Installer::conda) {
    // micromamba's --force-reinstall removes the package and then fails, if its download is no longer cached.
    // The name is taken as it is spelt: conda tells an underscore from a hyphen.
    const std::string name = words(split(arguments.front(), "=").front(), ":").back();
    std::vector<PackageAction> actions = uninstall_actions(stack, installer, {name});
    append(actions, in_environment(stack, installer, Verb::install_again, arguments));
    return actions;
  }
  return in_environment(stack, installer, again ? Verb::install_again : Verb::install, arguments);
}

std::vector<PackageAction> uninstall_actions(const Stack& stack, Installer installer, const Strings& packages) {
  return in_environment(stack, at_hand(stack, installer), Verb::remove, packages);
}

PackageAction install_aside(const Stack& stack, Installer installer, const std::string& folder,
                            const Strings& arguments) {
  return action_for(stack, at_hand(stack, installer), Verb::install_aside, folder, arguments);
}

NewVenv new_venv(const Stack& stack) {
  const Environment& system = *stack.environment;
  const char* python = stack.platform.os == Os::windows ? "gpuvet-venv/Scripts/python.exe" : "gpuvet-venv/bin/python";
  NewVenv venv = {{.prefix = "gpuvet-venv", .python = python, .version = system.version}};
  std::vector<Word> make = {system.python, "-m", "venv", venv.environment.prefix};
  // Debian keeps ensurepip in a package that only root can install, so another tool fills the venv if there is one.
  if (stack.tools.has_uv || system.has_pip) make.emplace_back("--without-pip");
  venv.actions = run_program(make);
  if (stack.tools.has_uv) {
    venv.environment.installer = Installer::uv;
  } else if (system.has_pip) {
    append(venv.actions,
           run_program({system.python, "-m", "pip", "--python", venv.environment.python, "install", "pip"}));
  }
  return venv;
}

Fix suited_to_environment(const Stack& stack, Fix fix) {
  if (!stack.environment || !any(fix.change->packages, changes_wheels)) return fix;
  if (stack.environment->is_externally_managed) return in_new_venv(stack, fix);
  // Putting a package's files back leaves the versions as they are.
  const bool only_repairs = fix.change->builds.empty() && fix.change->packages.size() == 1 &&
                            fix.change->packages.front().verb == Verb::install_again;
  if (stack.environment->is_uv_project && !only_repairs) fix.summary += formatted("; {}", uv_project_caveat);
  return fix;
}

}  // namespace gpuvet
