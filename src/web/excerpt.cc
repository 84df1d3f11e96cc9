#include <map>

#include "privacy/secrets.h"
#include "util/pattern.h"
#include "web/views.h"

namespace gpuvet {
namespace {

// With the gravest finding that rests on each.
std::map<std::uint64_t, Severity> cited_lines(const Report& report, const std::string& path) {
  static const Pattern line_label(R"(^line (\d+)$)");
  std::map<std::uint64_t, Severity> cited;
  for (const Finding& finding : report.findings) {
    const auto cite = [&](std::uint64_t line) { cited[line] = std::max(cited[line], finding.severity); };
    if (finding.place && finding.place->file == path && finding.place->line != 0) cite(finding.place->line);
    for (const Evidence& each : finding.evidence) {
      if (each.kind != Evidence::Kind::quote) continue;
      if (const std::optional<std::string> number = line_label.capture(each.label))
        cite(static_cast<std::uint64_t>(parse_integer(*number).value_or(0)));
    }
  }
  return cited;
}

// A secret is masked before the cut, since half of one has no shape.
std::string shortened_line(std::string_view line) {
  static const Pattern decoration(R"(\x1b\[[0-9;?]*[A-Za-z]|\r$|^\xef\xbb\xbf)");
  constexpr std::size_t most_read = 1U << 16U;
  std::size_t end = 400;
  std::string whole = replaced(without_secrets(decoration.removed_from(line.substr(0, most_read))), "\t", "    ");
  if (whole.size() <= end) return whole;
  while (end > 0 && (static_cast<unsigned char>(whole[end]) & 0xc0U) == 0x80) --end;
  return whole.substr(0, end) + "…";
}

}  // namespace

void add_excerpt(std::string_view text, const std::string& path, const Report& report, Page& page) {
  constexpr std::uint64_t neighbours = 1;
  const std::map<std::uint64_t, Severity> cited = cited_lines(report, path);
  if (cited.empty() || text.empty()) return;
  page.element("h3", "The lines that this rests on").open("table", {{"class", "excerpt"}});
  std::uint64_t last_shown = 0;
  for (std::uint64_t number = 1; !text.empty() && number <= cited.rbegin()->first + neighbours; ++number) {
    const std::string_view line = text.substr(0, text.find('\n'));
    text.remove_prefix(std::min(line.size() + 1, text.size()));
    const auto near = cited.lower_bound(number - neighbours);
    if (near->first > number + neighbours) continue;
    if (last_shown != 0 && last_shown + 1 != number) page.open("tr").element("th", "⋮").element("td", "").close();
    last_shown = number;
    const auto mark = cited.find(number);
    page.open("tr", {{"class", mark != cited.end() ? name_of(mark->second) : "neighbour"}});
    page.element("th", std::to_string(number)).open("td");
    page.element(mark != cited.end() ? "mark" : "span", shortened_line(line)).close().close();
  }
  page.close();
}

}  // namespace gpuvet
