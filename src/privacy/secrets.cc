#include "privacy/secrets.h"

#include <deque>
#include <mutex>
#include <unordered_set>
#include <utility>

#include "util/data_file.h"
#include "util/format.h"
#include "util/pattern.h"

namespace gpuvet {
namespace {

constexpr const char* secret_mask = "****";

struct Shape {
  Strings needles;
  Pattern pattern;
  bool is_weak = false;
  bool is_local = false;

  [[nodiscard]] bool may_be_in(std::string_view lower_text) const {
    return any(needles, [&](const std::string& needle) { return mentions(lower_text, needle); });
  }
};

class Shapes {
 public:
  Shapes() {
    const Document rows = built_in_files("secrets.toml").front().parse();
    not_secret_ = Pattern(rows["not_secret"].text());
    too_common_ = Pattern(rows["too_common"].text());
    key_run_ = Pattern(rows["key_run"].text());
    key_like_ = Pattern(rows["key_like"].text());
    for (const Document& row : rows["shape"].items()) {
      shapes_.push_back({row["needles"].texts(), Pattern(row["pattern"].text()), row["weak"].integer() != 0,
                         row["local"].integer() != 0});
    }
  }

  [[nodiscard]] std::vector<Span> spans_in(std::string_view text, bool with_local = true) const {
    const std::string lower = lowered(text);
    std::vector<Span> spans;
    for (const Shape& shape : shapes_) {
      if ((shape.is_local && !with_local) || !shape.may_be_in(lower)) continue;
      for (const std::string_view found : shape.pattern.groups_in(text)) {
        if ((!shape.is_weak || is_key_like(found)) && !not_secret_.occurs_in(found))
          spans.push_back({static_cast<std::size_t>(found.data() - text.data()), found.size(), secret_mask});
      }
    }
    return spans;
  }

  [[nodiscard]] bool may_be_in(std::string_view text) const {
    return any(shapes_, [lower = lowered(text)](const Shape& shape) { return shape.may_be_in(lower); });
  }

  [[nodiscard]] bool is_too_common(std::string_view value) const { return too_common_.occurs_in(value); }

 private:
  [[nodiscard]] bool is_key_like(std::string_view value) const {
    return any(key_run_.groups_in(value), [&](std::string_view run) { return key_like_.occurs_in(run); });
  }

  std::vector<Shape> shapes_;
  Pattern key_run_;
  Pattern key_like_;
  Pattern not_secret_;
  Pattern too_common_;
};

/// Variables that may hold a secret. Compiling the patterns for them would take a tenth of a check's time, so that
/// waits until some output shares a piece with one.
class PendingVariables {
 public:
  void add(const std::string& name, const std::string& value) {
    add_once(assignments_, name + "=" + value);
    for (std::size_t at = 0; at + piece <= value.size(); ++at) pieces_.insert(piece_at(value, at));
  }

  Strings take_if_shown_in(std::string_view text) {
    for (std::size_t at = 0; !pieces_.empty() && at + piece <= text.size(); ++at) {
      if (!pieces_.contains(piece_at(text, at))) continue;
      pieces_.clear();
      return std::exchange(assignments_, {});
    }
    return {};
  }

 private:
  static constexpr std::size_t piece = 8;  // A shorter secret is too common to be remembered.
  static std::size_t piece_at(std::string_view text, std::size_t at) {
    return std::hash<std::string_view>()(text.substr(at, piece));
  }

  Strings assignments_;
  std::unordered_set<std::size_t> pieces_;
};

struct NotedInputs {
  Shapes shapes;
  std::recursive_mutex mutex;
  PendingVariables pending;
  std::deque<std::string> secrets;
  std::map<std::string, std::string> variables;
  std::map<std::string, std::string> files;  ///< Only those with a secret.
};

// Never destroyed: a host's threads may still be logging while it exits.
NotedInputs& noted() {
  static auto* const inputs = new NotedInputs();
  return *inputs;
}

void remember_secrets_of(std::string_view text) {
  constexpr std::size_t most_secrets = 256;
  const std::vector<Span> spans = noted().shapes.spans_in(text, false);
  const std::lock_guard lock(noted().mutex);
  std::deque<std::string>& secrets = noted().secrets;
  for (const Span& span : spans) {
    const std::string_view value = text.substr(span.start, span.size);
    if (!noted().shapes.is_too_common(value) && !contains(secrets, value)) secrets.emplace_back(value);
    if (secrets.size() > most_secrets) secrets.pop_front();
  }
}

std::string bytes_of(const std::string& printing_command, std::size_t start, std::size_t size) {
  return formatted("$({} | cut -b {}-{})", printing_command, start + 1, start + size);
}

// The shell sets the others anew, or cannot name them.
bool is_lasting_variable(const std::string& name, const std::string& value) {
  static const Pattern plain_name(R"(^[A-Za-z]\w*$)");
  return name != "PWD" && name != "OLDPWD" && !mentions(value, "\n") && plain_name.occurs_in(name);
}

}  // namespace

void note_input(std::string_view text) { remember_secrets_of(text); }

void note_variables(const std::map<std::string, std::string>& variables) {
  const std::lock_guard lock(noted().mutex);
  for (const auto& [name, value] : variables) {
    if (noted().shapes.may_be_in(name + "=" + value)) noted().pending.add(name, value);
  }
  noted().variables = variables;
}

void note_file(const std::string& path, std::string_view text) {
  if (noted().shapes.spans_in(text).empty()) return;
  remember_secrets_of(text);
  const std::lock_guard lock(noted().mutex);
  noted().files[path] = text;
}

std::vector<Span> secrets_in(std::string_view text) {
  std::vector<Span> spans = noted().shapes.spans_in(text);
  const std::lock_guard lock(noted().mutex);
  for (const std::string& assignment : noted().pending.take_if_shown_in(text)) remember_secrets_of(assignment);
  for (const std::string& secret : noted().secrets) {
    for (std::size_t at = text.find(secret); at != std::string_view::npos; at = text.find(secret, at + secret.size()))
      spans.push_back({at, secret.size(), secret_mask});
  }
  return merged(std::move(spans));
}

std::string without_secrets(std::string_view text) { return with_replacements(text, secrets_in(text)); }

std::optional<Span> variable_expansion_for(std::string_view value, std::string_view text) {
  const std::lock_guard lock(noted().mutex);
  std::map<std::string, std::string>& variables = noted().variables;
  for (const char* name : {"HOME", "USER", "VIRTUAL_ENV", "CONDA_PREFIX"}) {
    const auto known = variables.find(name);
    if (known != variables.end() && known->second.starts_with(value) && text.starts_with(known->second))
      return Span{0, known->second.size(), "$" + known->first};
  }
  std::optional<Span> part;
  for (const auto& [name, whole] : variables) {
    if (!mentions(whole, value) || !is_lasting_variable(name, whole)) continue;
    if (whole == value) return Span{0, value.size(), "${" + name + "}"};
    if (!part)
      part = {0, value.size(), bytes_of(formatted("printf %s \"${}\"", name), whole.find(value), value.size())};
  }
  return part;
}

namespace {

std::optional<std::string> expansion_for_secret(const std::string& value) {
  if (const std::optional<Span> variable = variable_expansion_for(value, value)) return variable->replacement;
  const std::lock_guard lock(noted().mutex);
  for (const auto& [path, whole] : noted().files) {
    const std::size_t at = whole.find(value);
    if (at == std::string::npos) continue;
    const auto line = std::count(whole.begin(), whole.begin() + static_cast<std::ptrdiff_t>(at), '\n') + 1;
    const std::size_t column = at - (whole.rfind('\n', at) + 1);
    return bytes_of(formatted("sed -n {}p {}", line, shell_quoted(path)), column, value.size());
  }
  return std::nullopt;
}

// An escape inside a secret would hide its shape, so secrets are sought in the command without its escapes.
std::string windows_command_without_secrets(std::string_view command, Shell shell) {
  const std::string plain = unescaped_for(shell, command);
  Strings secrets;
  for (const Span& span : secrets_in(plain)) add_once(secrets, plain.substr(span.start, span.size));
  std::vector<Span> spans;
  for (std::size_t i = 0; i < secrets.size(); ++i) {
    for (const std::string& spelling : {secrets[i], escaped_for(shell, secrets[i])}) {
      for (std::size_t at = command.find(spelling); at != std::string::npos; at = command.find(spelling, at + 1))
        spans.push_back({at, spelling.size(), variable_in(shell, formatted("HIDDEN_VALUE_{}", i + 1))});
    }
  }
  return with_replacements(command, merged(std::move(spans)));
}

}  // namespace

std::string command_without_secrets(std::string_view command, Shell shell) {
  if (shell != Shell::posix) return windows_command_without_secrets(command, shell);
  std::vector<Span> spans = secrets_in(command);
  Strings unknown;
  for (Span& span : spans) {
    const std::string value(command.substr(span.start, span.size));
    if (const std::optional<std::string> expansion = expansion_for_secret(value)) {
      span.replacement = *expansion;
      continue;
    }
    add_once(unknown, value);
    span.replacement =
        formatted("${{HIDDEN_VALUE_{}:?}}", std::find(unknown.begin(), unknown.end(), value) - unknown.begin() + 1);
  }
  return with_expansions(command, spans);
}

}  // namespace gpuvet
