#include "explain/conditions.h"

#include "catalog/phrases.h"
#include "explain/word_scores.h"

namespace gpuvet {

std::string Conditions::value_of(const std::string& name, const Variables& fields) const {
  static const Document clues = explain_data("clues.toml");
  if (const auto field = fields.find(name); field != fields.end()) return field->second;
  const auto [known, is_new] = values_.try_emplace(name);
  if (!is_new) return known->second;
  const std::string clue = index_->possible_part_of(clues["clues"][name].text());
  if (!clue.empty() && text_pattern(clue).occurs_in(text_)) known->second = "yes";
  return known->second;
}

const std::vector<Code>& Conditions::likely_causes() const {
  if (likely_causes_.empty()) likely_causes_ = causes_by_words(text_);
  return likely_causes_;
}

std::optional<Version> Conditions::version_of(const std::string& name, const Variables& fields) const {
  if (std::optional<Version> literal = Version::parse(name)) return literal;
  constexpr std::string_view major = ".major";
  const bool is_major = name.ends_with(major);
  const std::optional<Version> version =
      Version::parse_prefix(value_of(name.substr(0, name.size() - (is_major ? major.size() : 0)), fields));
  return version && is_major ? version->first(1) : version;
}

bool Conditions::holds(const std::string& alternative, const Variables& fields) const {
  const std::size_t start = alternative.find_first_of("<=>");
  if (start == std::string::npos) return !value_of(alternative, fields).empty();
  const std::size_t end = alternative.find_first_not_of("<=>", start);
  const std::string name = alternative.substr(0, start);
  const std::string relation = alternative.substr(start, end - start);
  const std::string other = alternative.substr(end);
  if (name == "seen") return contains(seen_, other);
  if (relation == "=") {
    // Case counts only where the pattern has capitals.
    const std::string value = value_of(name, fields);
    return !value.empty() && glob_matches(other, other == lowered(other) ? lowered(value) : value);
  }
  const std::optional<Version> left = version_of(name, fields);
  const std::optional<Version> right = version_of(other, fields);
  if (!left || !right) return false;
  return mentions(relation, is_older(*left, *right) ? "<" : is_newer(*left, *right) ? ">" : "=");
}

bool Conditions::hold(std::string_view condition, const Variables& fields) const {
  return !any(words(condition), [&](const std::string& term) {
    return !any(split(term, "|"), [&](const std::string& each) {
      return each.starts_with('!') ? !holds(each.substr(1), fields) : holds(each, fields);
    });
  });
}

}  // namespace gpuvet
