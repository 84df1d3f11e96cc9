#include "render/text_parts.h"

#include "render/render.h"
#include "render/shell.h"
#include "util/format.h"

namespace gpuvet {
namespace {

Ink ink_of(Severity severity) {
  if (severity == Severity::error) return Ink::red;
  return severity == Severity::warning ? Ink::yellow : Ink::blue;
}

bool runs_as_root(const Action& action) {
  const auto* run = std::get_if<RunProgram>(&action);
  return run != nullptr && run->as_root;
}

void print_heading(const Finding& finding, Terminal& out) {
  out.put(formatted("{}[{}]", name_of(finding.severity), name_of(finding.code)), ink_of(finding.severity));
  out.put(": ").put(finding.summary, Ink::bold);
  if (finding.certainty != Certainty::certain) out.put(formatted(" ({})", name_of(finding.certainty)), Ink::dim);
  out.end_line();
}

void print_finding(const Finding& finding, Shell shell, bool is_verbose, Strings& commands_shown, Terminal& out) {
  print_heading(finding, out.end_line());
  std::vector<Strings> rows;
  if (is_verbose) rows.push_back({"rule", finding.rule.str()});
  for (const Evidence& evidence : finding.evidence) {
    const bool repeats_label = &evidence != finding.evidence.data() && (&evidence - 1)->label == evidence.label;
    rows.push_back({repeats_label ? "" : evidence.label, evidence.text});
  }
  out.table(rows);
  for (const Fix& fix : finding.fixes) {
    out.put(&fix == finding.fixes.data() ? "  fix: " : "  or: ", Ink::green);
    const std::string command = command_in(shell, fix.actions);
    if (!command.empty() && contains(commands_shown, command)) {
      out.put("the same command as above").end_line();
      continue;
    }
    out.put(summary_of(fix, shell)).end_line();
    print_commands(fix, shell, out);
    commands_shown.push_back(command);
  }
}

}  // namespace

Ink ink_of(Verdict verdict) {
  if (verdict == Verdict::broken) return Ink::red;
  if (verdict == Verdict::degraded) return Ink::yellow;
  return verdict == Verdict::ok ? Ink::green : Ink::blue;
}

std::string heading_of(const Finding& finding) {
  return finding.summary +
         (finding.certainty == Certainty::certain ? "" : formatted(" ({})", name_of(finding.certainty)));
}

std::string line_of(const NotChecked& item) {
  return item.what + (item.next_step.empty() ? "" : "; " + item.next_step);
}

std::string text_of(const CatalogAge& age) {
  return age.date + (age.days ? formatted(" ({} day{} old)", *age.days, *age.days == 1 ? "" : "s") : "");
}

std::string summary_of(const Fix& fix, Shell shell) {
  Strings remarks;
  if (shell == Shell::posix && fix.needs_root) remarks.emplace_back("needs root");
  if (shell != Shell::posix && (fix.needs_root || any(fix.actions, runs_as_root)))
    remarks.emplace_back(command_in(shell, fix.actions).empty() ? "needs an administrator"
                                                                : "in a terminal run as administrator");
  if (fix.checked != Checked::no)
    remarks.emplace_back(fix.checked == Checked::files ? "checked against the files"
                                                       : "checked against the catalog only");
  return fix.summary + (remarks.empty() ? "" : " (" + join(remarks, "; ") + ")");
}

void print_verdict(Verdict verdict, const std::string& headline, Terminal& out) {
  out.put(name_of(verdict), ink_of(verdict)).put(": ").put(headline, Ink::bold).end_line();
}

void print_commands(const Fix& fix, Shell shell, Terminal& out) {
  for (const std::string& line : lines_of(fix, shell)) out.put("    ").command(line, shell).end_line();
  if (fix.message.empty()) return;
  out.put("    For your administrator:", Ink::dim).end_line();
  out.paragraph(fix.message, "    > ");
}

void print_findings(const std::vector<Finding>& findings, Shell shell, Terminal& out, bool is_verbose) {
  Strings commands_shown;
  std::vector<const Finding*> brief;
  for (const Finding& finding : findings) {
    if (is_verbose || (!finding.is_effect && !finding.is_for_extra)) {
      print_finding(finding, shell, is_verbose, commands_shown, out);
    } else if (!finding.is_effect) {
      brief.push_back(&finding);
    }
  }
  if (!brief.empty()) out.end_line();
  for (const Finding* finding : brief) print_heading(*finding, out);
}

void print_not_checked(const std::vector<NotChecked>& not_checked, Terminal& out) {
  if (!not_checked.empty()) out.end_line().put("Not checked:", Ink::bold).end_line();
  for (const NotChecked& item : not_checked) {
    out.put("  - ").put(item.what).end_line();
    if (!item.next_step.empty()) out.put("    ").put(item.next_step).end_line();
  }
}

}  // namespace gpuvet
