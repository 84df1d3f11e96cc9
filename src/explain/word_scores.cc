// The last resort, for a text that no row explains. scripts/word_rows.py learns the weights, and has to read a text's
// words in the same way.
#include "explain/word_scores.h"

#include <cmath>
#include <set>

#include "catalog/phrases.h"
#include "explain/log_lines.h"

namespace gpuvet {
namespace {

std::set<std::string> telling_words(std::string_view text) {
  const Document& rules = error_rules()["words"];
  const Pattern telling_line(rules["line"].text());
  const Pattern word("(" + rules["word"].text() + ")");
  const auto length = static_cast<std::size_t>(rules["length"].integer());
  std::set<std::string> found;
  for (const std::string& line : lines(lowered(text))) {
    if (!telling_line.occurs_in(line)) continue;
    for (const std::string_view each : word.groups_in(line)) found.emplace(each.substr(0, length));
  }
  return found;
}

}  // namespace

std::vector<Code> causes_by_words(std::string_view text) {
  constexpr std::size_t most_causes = 3;
  static const Document table = explain_data("words.toml");
  const std::set<std::string> found = telling_words(text);
  const double root = std::sqrt(static_cast<double>(std::max<std::size_t>(found.size(), 1)));
  std::vector<Code> causes;
  std::map<Code, double> scores;
  for (const Document& row : table["cause"].items()) {
    const Strings pairs = words(row["weights"].text());
    std::int64_t sum = 0;
    for (std::size_t i = 0; i + 1 < pairs.size(); i += 2) {
      if (found.contains(pairs[i])) sum += parse_integer(pairs[i + 1]).value();
    }
    causes.push_back(code_named(row["code"].text()).value());
    scores[causes.back()] = static_cast<double>(row["base"].integer()) + static_cast<double>(sum) / root;
  }
  sort_by(causes, [&](Code cause) { return -scores.at(cause); });
  causes.resize(std::min(causes.size(), most_causes));
  return causes;
}

}  // namespace gpuvet
