#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "model/action.h"
#include "model/code.h"
#include "model/rule.h"
#include "model/subject.h"
#include "util/location.h"
#include "util/names.h"
#include "util/text.h"

namespace gpuvet {

// These enums are scales, and so is every other whose values have numbers: the numbers say which is more.
enum class Severity { note = 0, warning = 1, error = 2 };
enum class Certainty { possible = 0, likely = 1, certain = 2 };
enum class Verdict { ok = 0, unknown = 1, degraded = 2, broken = 3 };

inline constexpr Named<Severity> severity_names[] = {
    {Severity::note, "note"}, {Severity::warning, "warning"}, {Severity::error, "error"}};

std::string_view name_of(Severity severity);
std::string_view name_of(Certainty certainty);
std::string_view name_of(Verdict verdict);

/// One line below a finding's summary.
struct Evidence {
  enum class Kind {
    plain,
    quote,          ///< A line of the user's text.
    fatal_message,  ///< The error that the program will stop with.
    probe           ///< What `probe` saw.
  };
  std::string label;
  std::string text;
  Kind kind = Kind::plain;
  bool operator==(const Evidence&) const = default;
};

/// From least to most invasive. `advice` is what only the user can do.
enum class FixKind { quiet = 0, search = 1, package = 2, build = 3, release = 4, compat = 5, driver = 6, advice = 7 };
/// What a fix was tried on before it was offered.
enum class Checked { no = 0, catalog = 1, files = 2 };

std::string_view name_of(FixKind kind);

struct Change;

struct Fix {
  std::string summary;
  Actions actions;  ///< None if it can only be put in words.
  bool needs_root = false;
  FixKind kind = FixKind::advice;
  Checked checked = Checked::no;
  bool is_general = false;      ///< It stands in until an exact fix is found.
  bool is_for_builder = false;  ///< It is about how the program is compiled, and not about the machine that runs it.
  bool is_in_image = false;     ///< It changes the files or variables of an image, and so belongs in its build.
  std::string message;          ///< For an administrator, ready to send.
  std::shared_ptr<const Change> change;
};

struct Finding {
  Code code = Code::known_issue;
  RuleId rule;
  Severity severity = Severity::error;
  Certainty certainty = Certainty::certain;
  std::string summary;
  std::vector<Evidence> evidence;
  std::vector<Fix> fixes;

  Subject subject;
  std::optional<Location> place;   ///< The file at fault, or the line of the input that shows the fault.
  Strings files;                   ///< The files at fault.
  Layer layer = Layer::framework;  ///< Where the stack fails.
  bool is_effect = false;          ///< Another finding names it as an effect, and has its fix.
  bool is_seen = false;            ///< A text shows its symptom.
  bool is_aside = false;           ///< It answers a side question.
  bool is_for_extra = false;       ///< Only an optional feature meets it, so a report gives it one line.
  /// How grave it is for its own package, where `severity` is lower because the user may not depend on that package.
  std::optional<Severity> lowered_from;

  [[nodiscard]] Severity own_severity() const { return lowered_from.value_or(severity); }
  [[nodiscard]] bool is_about(int workload_key) const {
    return subject.workload && subject.workload->key == workload_key;
  }
};

/// The same fault, though perhaps with other files or versions.
inline bool is_same_kind(const Finding& a, const Finding& b) {
  return a.code == b.code && a.rule == b.rule && a.subject.gpu == b.subject.gpu;
}

/// Something that could not be checked.
struct NotChecked {
  std::string what;
  std::string next_step;
  bool decisive = false;          ///< The verdict cannot be `ok` without it.
  std::optional<int> workload;    ///< The key of the only workload that it bears on.
  std::optional<Location> place;  ///< The line of the input that was not followed.
  bool operator==(const NotChecked&) const = default;
};

}  // namespace gpuvet
