#include "render/posted.h"
#include "render/probe_table.h"
#include "render/render.h"
#include "render/shell.h"
#include "render/text_parts.h"
#include "util/encoding.h"
#include "util/format.h"

namespace gpuvet {
namespace {

std::string markdown_text(std::string_view text) {
  std::string escaped;
  for (const char c : printable(text)) {
    if (mentions("\\`*_[]<>|&~$", std::string_view(&c, 1))) escaped += '\\';
    escaped += c;
    if (c == '@' || c == '#') escaped += "&#8203;";  // so that a posted reply notifies and links nobody
  }
  return escaped;
}

// A fence longer than any run of backticks inside.
std::string fence_for(std::string_view text, std::size_t shortest) {
  std::string fence(shortest, '`');
  while (mentions(text, fence)) fence += '`';
  return fence;
}

std::string markdown_code(std::string_view text) {
  return formatted("{0} {1} {0}", fence_for(text, 1), printable(text));
}

std::string command_block(const Actions& actions, Shell shell) {
  const std::string command = printable_command(command_in(shell, actions), shell);
  if (command.empty()) return "";
  return formatted("\n{0}{1}\n{2}\n{0}\n", fence_for(command, 3),
                   shell == Shell::posix ? "sh" : name_in(shell_names, shell), command);
}

}  // namespace

std::string as_markdown(Report report, const Owner& owner) {
  hide_home_folders(report, owner);
  std::string out = formatted("**{}**: {}\n", name_of(report.verdict), markdown_text(report.headline));
  const std::vector<Strings> rows = stack_rows(report);
  if (!rows.empty()) out += "\n| Layer | What | Detail |\n|---|---|---|\n";
  for (const Strings& row : rows)
    out += formatted("| {} | {} | {} |\n", row[0], markdown_text(row[1]), markdown_text(row[2]));
  for (const ProbeTable& table : probe_tables(report)) {
    out += formatted("\n| {} | | |\n|---|---|---|\n", markdown_text(table.title));
    for (const Strings& row : table.rows)
      out += formatted("| {} | {} | {} |\n", row[0], markdown_text(row[1]), markdown_text(row[2]));
  }
  for (const Finding& finding : report.findings) {
    if (finding.is_effect) continue;
    out += formatted("\n**{} `{}`**: {}\n\n", name_of(finding.severity), name_of(finding.code),
                     markdown_text(heading_of(finding)));
    for (const Evidence& each : finding.evidence) {
      out += formatted("- {}: {}\n", markdown_text(each.label),
                       each.kind == Evidence::Kind::quote ? markdown_code(each.text) : markdown_text(each.text));
    }
    for (const Fix& fix : finding.fixes) {
      out += formatted("\n{} {}\n",
                       &fix == finding.fixes.data() ? "Fix:" : "Or:", markdown_text(summary_of(fix, report.shell())));
      out += command_block(fix.actions, report.shell());
      if (!fix.message.empty()) out += formatted("\n> {}\n", markdown_text(fix.message));
    }
  }
  if (!report.not_checked.empty()) out += "\nNot checked:\n\n";
  for (const NotChecked& item : report.not_checked) out += formatted("- {}\n", markdown_text(line_of(item)));
  return as_utf8(out);
}

}  // namespace gpuvet
