#include "base/format.h"
#include "render/probe_table.h"
#include "render/render.h"
#include "render/terminal.h"

// The report as Markdown and as HTML. Every piece of text passes through the format's own escaping.
namespace gpuvet {
namespace {

std::string markdown_text(std::string_view text) {
  std::string escaped;
  for (const char c : harmless(text)) {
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
  return formatted("{0} {1} {0}", fence_for(text, 1), harmless(text));
}

std::string html_text(std::string_view text) {
  return replaced(replaced(replaced(replaced(harmless(text), "&", "&amp;"), "<", "&lt;"), ">", "&gt;"), "\"", "&quot;");
}

std::string heading_of(const Finding& finding) {
  return finding.summary +
         (finding.certainty == Certainty::certain ? "" : formatted(" ({})", name_of(finding.certainty)));
}

std::string line_of(const Gap& gap) { return gap.what + (gap.next_step.empty() ? "" : "; " + gap.next_step); }

}  // namespace

std::string as_markdown(const Report& report) {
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
                       each.is_quote ? markdown_code(each.text) : markdown_text(each.text));
    }
    for (const Fix& fix : finding.fixes) {
      out += formatted("\n{} {}\n", &fix == finding.fixes.data() ? "Fix:" : "Or:", markdown_text(summary_of(fix)));
      if (!fix.command.empty())
        out += formatted("\n{0}sh\n{1}\n{0}\n", fence_for(fix.command, 3), harmless(fix.command));
      if (!fix.message.empty()) out += formatted("\n> {}\n", markdown_text(fix.message));
    }
  }
  if (!report.gaps.empty()) out += "\nNot checked:\n\n";
  for (const Gap& gap : report.gaps) out += formatted("- {}\n", markdown_text(line_of(gap)));
  return out;
}

std::string as_html(const Report& report) {
  std::string out = formatted(
      "<!doctype html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n<title>gpuvet: {0}</title>\n<style>\n"
      "body {{ font: 16px/1.5 system-ui, sans-serif; max-width: 60em; margin: 2em auto; padding: 0 1em; overflow-wrap: "
      "anywhere }}\n"
      "h1 {{ font-size: 1.4em }} h2 {{ font-size: 1.05em; margin-top: 2em }} th, td {{ text-align: left; "
      "vertical-align: top; padding-right: 1em }}\n"
      "th {{ white-space: nowrap }} pre {{ background: #f3f3f3; padding: .6em; white-space: pre-wrap }}\n"
      ".broken, .error {{ color: #b00020 }} .degraded, .warning {{ color: #8a5a00 }} .ok {{ color: #1b6e20 }} "
      ".unknown, .note {{ color: #1a56a0 }}\n"
      "</style>\n<h1><span class=\"{0}\">{0}</span>: {1}</h1>\n<table>\n",
      name_of(report.verdict), html_text(report.headline));
  for (const Strings& row : stack_rows(report))
    out += formatted("<tr><th>{}<td>{}<td>{}\n", row[0], html_text(row[1]), html_text(row[2]));
  for (const ProbeTable& table : probe_tables(report)) {
    out += formatted("</table>\n<h2>{}</h2>\n<table>\n", html_text(table.title));
    for (const Strings& row : table.rows)
      out += formatted("<tr><th>{}<td>{}<td>{}\n", row[0], html_text(row[1]), html_text(row[2]));
  }
  out += "</table>\n";
  for (const Finding& finding : report.findings) {
    if (finding.is_effect) continue;
    out += formatted("<h2><span class=\"{0}\">{0} [{1}]</span> {2}</h2>\n<table>\n", name_of(finding.severity),
                     name_of(finding.code), html_text(heading_of(finding)));
    for (const Evidence& each : finding.evidence) {
      out += formatted("<tr><th>{}<td>{}\n", html_text(each.label),
                       each.is_quote ? "<code>" + html_text(each.text) + "</code>" : html_text(each.text));
    }
    out += "</table>\n";
    for (const Fix& fix : finding.fixes) {
      out += formatted("<p>{} {}</p>\n", &fix == finding.fixes.data() ? "Fix:" : "Or:", html_text(summary_of(fix)));
      if (!fix.command.empty()) out += formatted("<pre>{}</pre>\n", html_text(fix.command));
      if (!fix.message.empty()) out += formatted("<blockquote>{}</blockquote>\n", html_text(fix.message));
    }
  }
  if (!report.gaps.empty()) out += "<h2>Not checked</h2>\n";
  for (const Gap& gap : report.gaps) out += formatted("<p>{}</p>\n", html_text(line_of(gap)));
  return out + "</html>\n";
}

}  // namespace gpuvet
