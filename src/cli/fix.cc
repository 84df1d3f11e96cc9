#include <cstdio>

#include "apply/carry_out.h"
#include "apply/journal.h"
#include "base/format.h"
#include "base/path.h"
#include "cli/output.h"
#include "collect/target.h"
#include "remedy/diagnose.h"
#include "remedy/fixes.h"
#include "remedy/hook_plan.h"

namespace gpuvet {
namespace {

/// A fresh look at the target: a Session never reads a file twice.
class Look : public Session {
 public:
  explicit Look(const Options& options) : Session(options) {
    read_target();
    read_machine();
  }

  Plan plan() {
    FileWorld world(resolver(), scenario());
    Plan plan = make_plan(world, catalog());
    plan.before = diagnose(resolver(), scenario());
    return plan;
  }
};

std::string journal_folder(const Target& target) { return path_in(target.toolbox.folder, "undo"); }

Change without_root(const Plan& plan) {
  Change change;
  for (const Step& step : plan.steps) {
    if (!step.fix.needs_root) change.then(*step.fix.change);
  }
  return change;
}

bool has_work(const Change& change) { return !change.commands.empty() || !change.edit.empty(); }

void require_changeable(const Target& target) {
  const bool is_python = target.environment && !target.environment->python.empty();
  if (is_python && !target.environment->site.empty()) return;
  throw Error(formatted(
      "{}, so nothing was changed. Type the commands above, or start it with: gpuvet run --target {} -- COMMAND",
      is_python ? "you may not write to this environment" : "only a Python environment can keep a fix",
      shell_quoted(target.path)));
}

bool user_agrees(const Options& options) {
  if (options.yes) return true;
  static_cast<void>(std::fputs("\nCarry this out? `gpuvet fix --undo` takes it back. [y/N] ", stderr));
  std::string answer;
  int letter = 0;
  while ((letter = std::getchar()) != EOF && letter != '\n') answer += static_cast<char>(letter);
  if (letter == EOF && answer.empty())
    throw Error("there was no answer, so nothing was changed. --yes skips the question");
  return contains(Strings{"y", "yes"}, lowered(trimmed(answer)));
}

// With JSON, standard output is for the final result alone.
void show(const Plan& plan, const Options& options) {
  if (options.format == "text") return print(plan, options);
  static_cast<void>(std::fputs(as_text(plan, false).c_str(), stderr));
}

// The hook is worked out from the files that the commands really brought.
void carry_out(const Change& change, const Options& options) {
  install(change);
  Look look(options);
  const std::optional<Environment>& environment = look.inventory().target().environment;
  if (environment && !change.edit.empty())
    add_hook(hook_for(look.inventory(), look.scenario(), look.catalog(), change.edit), *environment);
}

// A package may turn out to need a correction that its row did not show. No more is installed unasked.
void follow_up(const Options& options) {
  Look look(options);
  FileWorld world(look.resolver(), look.scenario());
  const Change more = without_root(make_plan(world, look.catalog(), Effort::search));
  if (has_work(more)) carry_out(more, options);
}

int apply(const Plan& plan, const Target& target, const Options& options) {
  const Change change = without_root(plan);
  show(plan, options);
  require_changeable(target);
  if (!user_agrees(options)) {
    print_error("nothing was changed");
    if (options.format != "text") print(plan, options);
    return exit_status_of(plan.before.verdict, options.strict);
  }
  Strings summaries;
  for (const Step& step : plan.steps) {
    if (!step.fix.needs_root) summaries.push_back(step.fix.summary);
  }
  Journal journal(journal_folder(target));
  journal.begin(reach_of(change, *target.environment, target.toolbox), summaries);
  std::string failure;
  try {
    carry_out(change, options);
    follow_up(options);
  } catch (const Error& error) {
    failure = error.what();
  }
  journal.finish();
  const std::string undo = "gpuvet fix --undo " + shell_quoted(target.environment->python);
  if (!failure.empty()) {
    print_error(failure);
    journal.undo();
    throw Error("the environment is back in its earlier state");
  }
  Look look(options);
  const Report report = diagnose(look.resolver(), look.scenario());
  if (options.format == "text") print("\nChecked again:\n");
  print(report, options);
  print_error(
      formatted("to take this back: {}{}", undo,
                change.commands.empty()
                    ? ""
                    : formatted(". The replaced files stay in {} until you do, or delete it", journal_folder(target))));
  return exit_status_of(report.verdict, options.strict);
}

int undo(const Options& options) {
  Session session(options);
  const Target target = read_environment(session.disk(), options.target, session.scenario());
  const bool has_journal = session.disk().files().is_folder(journal_folder(target));
  const Undone undone = has_journal ? Journal(journal_folder(target)).undo() : Undone();
  print(undone, options);
  return exit_ok;
}

}  // namespace

int run_fix(const Options& options) {
  if (options.undo || options.apply) Session(options).require_own_files(options.undo ? "--undo" : "--apply");
  if (options.undo) return undo(options);
  Look look(options);
  const Plan plan = look.plan();
  const Target& target = look.inventory().target();
  if (options.apply && has_work(without_root(plan))) return apply(plan, target, options);
  print(plan, options);
  if (options.format == "text" && has_work(without_root(plan)) && target.environment &&
      !target.environment->site.empty() && !target.is_image && &look.inventory() == &look.disk())
    print("\nWith --apply, gpuvet does this for you, and makes a change of the search last for this environment.\n");
  return exit_status_of(plan.before.verdict, options.strict);
}

}  // namespace gpuvet
