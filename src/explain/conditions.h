#pragma once

#include "model/code.h"
#include "model/machine.h"
#include "util/prefilter.h"

namespace gpuvet {

/// What the `when` of a case or a fix can ask about: values that were read from a text, and the clues of
/// data/explain/clues.toml.
///
/// A condition is terms with spaces between them, all of which must hold. A term is alternatives with `|` between them,
/// and `!` negates one. An alternative is `NAME`, which holds if the name has a value or is a clue that the text shows;
/// `NAME=GLOB`; or `NAME<OTHER` with <, <=, ==, >= or >, which compares versions and never holds for an unknown one.
class Conditions {
 public:
  /// Both must outlive this.
  Conditions(std::string_view text, const TextIndex& index) : text_(text), index_(&index) {}

  /// An empty value makes a clue false.
  void set(const std::string& name, std::string value) { values_[name] = std::move(value); }
  void set_flag(const std::string& name, bool holds) { set(name, holds ? "yes" : ""); }
  /// For `seen=ID`.
  void add_seen(const std::string& message_id) { add_once(seen_, message_id); }

  /// `fields` are those of one message, and hide other values.
  [[nodiscard]] bool hold(std::string_view condition, const Variables& fields = {}) const;
  [[nodiscard]] std::string value_of(const std::string& name, const Variables& fields = {}) const;
  /// What `causes_by_words` gives for the text.
  [[nodiscard]] const std::vector<Code>& likely_causes() const;

 private:
  [[nodiscard]] bool holds(const std::string& alternative, const Variables& fields) const;
  [[nodiscard]] std::optional<Version> version_of(const std::string& name, const Variables& fields) const;

  std::string_view text_;
  const TextIndex* index_;
  mutable Variables values_;
  mutable std::vector<Code> likely_causes_;
  Strings seen_;
};

}  // namespace gpuvet
