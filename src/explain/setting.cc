#include "explain/setting.h"

namespace gpuvet {
namespace {

// People name Windows in passing, so the paths in a text count for more.
MachineKind kind_of_machine(const Strings& platforms, const Conditions& conditions) {
  const bool names_wsl = any(platforms, [](const std::string& each) { return lowered(each).starts_with("wsl"); });
  if (conditions.hold("windows-files !linux")) return MachineKind::windows;
  if (platforms.empty()) return MachineKind::linux_pc;
  if (names_wsl || conditions.hold("docker")) return MachineKind::wsl;
  return conditions.hold("linux !windows-files") ? MachineKind::linux_pc : MachineKind::windows;
}

}  // namespace

void read_setting(const Strings& platforms, Conditions& conditions, Stack& stack) {
  Machine& machine = stack.machine;
  if (machine.kind != MachineKind::jetson) machine.kind = kind_of_machine(platforms, conditions);
  if (machine.kind == MachineKind::windows) stack.platform.os = Os::windows;
  conditions.set_flag("windows", machine.kind == MachineKind::windows);
  conditions.set_flag("wsl", machine.kind == MachineKind::wsl);
  if (machine.kind == MachineKind::jetson) conditions.set_flag("jetson", true);
  Environment& environment = *stack.environment;
  if (conditions.hold("embedded-python")) {
    environment.python = R"(.\python_embeded\python.exe)";
  } else if (conditions.hold("uv")) {
    environment.installer = Installer::uv;
    stack.tools.has_uv = true;
  } else if (conditions.hold("conda")) {
    environment.installer = Installer::conda;
  }
  stack.text.is_shared_machine = conditions.hold("cluster");
}

std::string pip_of(const Stack& stack) {
  return stack.environment->installer == Installer::uv ? "uv pip" : stack.environment->python + " -m pip";
}

void fit_to_setting(Report& report) {
  constexpr std::size_t most_fixes = 4;
  for (Finding& finding : report.findings) {
    if (report.stack.text.is_shared_machine)
      std::stable_partition(finding.fixes.begin(), finding.fixes.end(), [](const Fix& fix) { return !fix.needs_root; });
    if (finding.fixes.size() > most_fixes) finding.fixes.resize(most_fixes);
  }
}

}  // namespace gpuvet
