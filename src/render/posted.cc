#include "render/posted.h"

#include "privacy/secrets.h"
#include "render/shell.h"

namespace gpuvet {
namespace {

struct ShownTexts {
  std::vector<std::string*> prose;
  std::vector<std::string*> commands;
};

ShownTexts texts_of(Report& report) {
  ShownTexts texts;
  std::vector<std::string*>& prose = texts.prose;
  prose = {&report.stack.target, &report.stack.description, &report.headline};
  for (StackRow& row : report.table) append(prose, {&row.layer, &row.value, &row.origin});
  for (WorkloadResult& workload : report.workloads) prose.push_back(&workload.subject);
  for (Workload& workload : report.stack.workloads) {
    append(prose, {&workload.build.name, &workload.build.path});
    for (OperationResult& result : workload.probed.results) prose.push_back(&result.detail);
  }
  for (Finding& finding : report.findings) {
    prose.push_back(&finding.summary);
    for (Evidence& each : finding.evidence) append(prose, {&each.label, &each.text});
    for (Fix& fix : finding.fixes) {
      append(prose, {&fix.summary, &fix.message});
      // A name can only be hidden in a command once that is spelt.
      fix.actions = shell_text(command_in(report.shell(), fix.actions), report.shell());
      for (Action& action : fix.actions) texts.commands.push_back(&std::get<ShellText>(action).text);
    }
  }
  for (NotChecked& item : report.not_checked) append(prose, {&item.what, &item.next_step});
  return texts;
}

}  // namespace

void hide_home_folders(Report& report, const Owner& owner) {
  const ShownTexts texts = texts_of(report);
  HomeMask mask(owner);
  // Secrets go first: one may hold a name, and a command may come to name the file that holds one.
  for (std::string* text : texts.prose) mask.learn_from(*text = without_secrets(*text));
  for (std::string* command : texts.commands)
    mask.learn_from(*command = command_without_secrets(*command, report.shell()));
  for (std::string* text : texts.prose) *text = mask.text(*text);
  for (std::string* command : texts.commands) *command = mask.command(*command, report.shell());
}

}  // namespace gpuvet
