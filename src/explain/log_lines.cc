#include "explain/log_lines.h"

#include "catalog/phrases.h"

namespace gpuvet {
namespace {

constexpr std::size_t most_errors = 2000;

struct LinePatterns {
  Pattern fatal = text_pattern(error_rules()["fatal"].text());
  Pattern failure = text_pattern(error_rules()["failure"].text());
  Pattern error = text_pattern(error_rules()["error_level"].text());
  Pattern warning = text_pattern(error_rules()["warning_level"].text());
  Pattern info = text_pattern(error_rules()["info_level"].text());
  Pattern chatter = text_pattern(error_rules()["chatter"].text());
  Pattern aftermath = text_pattern(error_rules()["aftermath"].text());
  Pattern denial = text_pattern(error_rules()["denial"].text());
};

const LinePatterns& line_patterns() {
  static const LinePatterns patterns;
  return patterns;
}

// The index spares most lines the compiling of the pattern.
bool line_has(const Pattern& pattern, std::string_view line) {
  return TextIndex(line).may_match(pattern.source()) && pattern.occurs_in(line);
}

}  // namespace

const Document& error_rules() {
  static const Document rules = explain_data("errors.toml");
  return rules;
}

std::string without_denials(std::string text, const TextIndex& index) {
  const std::string denial = index.possible_part_of(error_rules()["denied_clause"].text());
  if (denial.empty() || !index.may_match(error_rules()["denied_noun"].text())) return text;
  const std::string clause =
      "(?:" + denial + R"()((?:\x20[\w"'./-]+){1,7}?)\x20(?:)" + error_rules()["denied_noun"].text() + R"()s?\b)";
  // Compiling the whole clause takes long, and few texts have even its start.
  if (!text_pattern(denial).occurs_in(text)) return text;
  const Strings breaks = error_rules()["clause_breaks"].texts();
  for (const Pattern::Match& match : text_pattern(clause).locate_in(text, most_errors)) {
    const std::string name = lowered(match.groups.back());
    const bool is_one_name = !mentions(name + ' ', ". ") &&
                             !any(words(name), [&](const std::string& word) { return contains(breaks, word); });
    const std::size_t size = match.groups.front().size();
    if (is_one_name) text.replace(match.offset, size, size, '~');
  }
  return text;
}

Extent LogLines::line_around(const Extent& extent) const {
  constexpr std::size_t reach = 400;
  const std::size_t first = extent.start - std::min(extent.start, reach);
  const std::size_t last = std::min(extent.end + reach, text_.size());
  const std::size_t from = std::max(extent.end, extent.start + 1) - 1;
  return {first + (part({first, extent.start}).rfind('\n') + 1),
          std::min(text_.substr(0, last).find('\n', from), last)};
}

// Some launchers log all that a program prints as INFO, and then the level says nothing.
bool LogLines::is_all_info() const {
  constexpr std::size_t fewest = 4;
  if (!is_all_info_) {
    const auto lines = static_cast<std::size_t>(std::count(text_.begin(), text_.end(), '\n'));
    is_all_info_ = lines >= fewest && line_patterns().info.locate_in(text_, lines).size() * 3 >= lines * 2;
  }
  return *is_all_info_;
}

LogLevel LogLines::level_of(const Extent& message) const {
  const LinePatterns& patterns = line_patterns();
  const std::string_view start = part({line_around(message).start, message.end});
  const TextIndex index(start);
  std::pair<std::size_t, LogLevel> last = {0, LogLevel::plain};
  for (const auto& [pattern, level] : {std::pair(&patterns.info, LogLevel::info),
                                       {&patterns.warning, LogLevel::warning},
                                       {&patterns.error, LogLevel::error},
                                       {&patterns.fatal, LogLevel::error}}) {
    if (!index.may_match(pattern->source())) continue;
    const std::vector<Pattern::Match> marks = pattern->locate_in(start, most_errors);
    if (marks.empty()) continue;
    // By their ends, so that "NCCL WARN", which is how NCCL reports errors, beats the "WARN" in it.
    const std::size_t end = marks.back().offset + marks.back().groups.front().size();
    if (end >= last.first) last = {end, level};
  }
  return last.second == LogLevel::info && is_all_info() ? LogLevel::plain : last.second;
}

bool LogLines::is_void(const Extent& message) const {
  constexpr std::size_t near = 40;
  constexpr std::size_t in_its_line = 160;
  const std::size_t start = line_around(message).start;
  const auto before = [&](std::size_t count) {
    return part({std::max(start, message.start - std::min(message.start, count)), message.start});
  };
  return line_has(line_patterns().denial, before(near)) ||
         (line_has(line_patterns().chatter, before(in_its_line)) && level_of(message) != LogLevel::error);
}

std::optional<std::size_t> LogLines::unknown_error(const std::vector<Extent>& explained, bool has_cause) const {
  const LinePatterns& patterns = line_patterns();
  const auto is_open = [&](const Extent& mark) {
    return !any(explained, [&](const Extent& line) { return line.start <= mark.end && mark.start < line.end; }) &&
           !is_void(mark);
  };
  std::optional<std::size_t> fatal;
  std::optional<std::size_t> aftermath;
  for (const Pattern::Match& match : patterns.fatal.locate_in(text_, most_errors)) {
    const std::string_view found = trimmed(match.groups.front());
    const std::size_t start = text_.find(found, match.offset);
    const Extent mark = {start, start + found.size()};
    if (!is_open(mark)) continue;
    const Extent line = line_around(mark);
    const bool is_exception = mentions(found, "Error") || mentions(found, "Exception");
    std::optional<std::size_t>& kept = line_has(patterns.aftermath, part(line)) ? aftermath : fatal;
    if (!kept || is_exception) kept = mark.start;
  }
  if (fatal || has_cause) return fatal;
  const TextIndex index(text_);
  for (const Pattern* pattern : {&patterns.error, &patterns.failure}) {
    if (!index.may_match(pattern->source())) continue;
    for (const Pattern::Match& match : pattern->locate_in(text_, most_errors)) {
      const Extent mark = {match.offset + 1, match.offset + match.groups.front().size()};
      if (is_open(mark) && level_of(mark) >= LogLevel::plain) return mark.start;
    }
  }
  return aftermath;
}

}  // namespace gpuvet
