// The program tells a project's files by their names. Pasted text has none, and a log may well end in .txt, so the page
// also goes by the contents. Text that is not plainly such a file is a report.
#include "advise/constraints.h"
#include "project/project.h"
#include "util/encoding.h"
#include "util/error.h"
#include "util/pattern.h"
#include "web/views.h"

namespace gpuvet {
namespace {

// Any line that pip would not take makes it a report: an error, a shell's prompt, or "GPU: A100".
bool is_list_of_requirements(std::string_view text, const Catalog& catalog) {
  static const Pattern no_part(R"((?:^|\s)#.*|\s--hash[= ].*|\\\s*$)");
  static const Pattern option_or_address(R"(^(?:-[rceif]\b|--[a-z][a-z-]+(?:[= ]\S+)?$|(?:\./|[a-z+]+://)\S+$))");
  // "Killed" and "CUDNN_STATUS_NOT_INITIALIZED" are valid names of packages.
  static const Pattern error_word(R"(Error|Exception|[A-Z]_[A-Z]|^(?:Killed|Aborted)$)");
  bool is_plain = false;
  while (!text.empty()) {
    const std::string_view whole = text.substr(0, text.find('\n'));
    text.remove_prefix(std::min(whole.size() + 1, text.size()));
    const std::string line(trimmed(no_part.removed_from(whole)));
    if (line.empty() || option_or_address.occurs_in(line)) continue;
    const std::optional<Requirement> requirement = Requirement::parse(line);
    if (!requirement || (requirement->specifier.empty() && requirement->url.empty() && error_word.occurs_in(line)))
      return false;
    is_plain = is_plain || !requirement->specifier.empty() || is_gpu_package(catalog, requirement->name);
  }
  return is_plain;
}

bool parses_as_dockerfile(const std::string& text) {
  try {
    return !parse_dockerfile(text, "Dockerfile").empty();
  } catch (const Error&) {
    return false;
  }
}

std::string name_by_start(std::string_view text) {
  const auto after_comments = [](const std::string& start) {
    return Pattern(R"(\A(?:\s*#.*\n|---\s*\n)*\s*)" + start);
  };
  const std::string yaml_lines = R"([\w-]+:\s(?s:.*)\n)";
  static const std::vector<std::pair<Pattern, const char*>> starts = {
      {after_comments(R"((?im)(?:(?:#|ARG ).*\s+)*FROM +(?:--\S+ +)?\S+(?: +AS +\S+)?\s*$)"), "Dockerfile"},
      {after_comments(R"(version = \d+\s+(?:revision|requires-python) = )"), "uv.lock"},
      {after_comments(R"(\[\[package\]\]\s+name = )"), "poetry.lock"},
      {after_comments("lock-version = "), "pylock.toml"},
      {after_comments(R"(\[(?:build-system|project|tool\.[\w.-]+)\])"), "pyproject.toml"},
      {after_comments(R"(version: \d+\s+(?:environments|platforms):)"), "pixi.lock"},
      {after_comments(R"(version: \d+\s+(?:metadata|package):)"), "conda-lock.yml"},
      {after_comments(R"(@EXPLICIT\s)"), "conda.lock"},
      {after_comments("(?:" + yaml_lines + R"()?dependencies:\s+- )"), "environment.yml"},
      {after_comments("(?:" + yaml_lines + R"()?services:\s*\n +\S)"), "compose.yaml"}};
  constexpr std::size_t most_read = 4096;
  for (const auto& [pattern, name] : starts) {
    if (pattern.occurs_in(text.substr(0, most_read))) return name;
  }
  return "";
}

}  // namespace

std::string project_file_name(const PageFile& file, const Catalog& catalog) {
  static const Pattern error_line(R"((?m)^(?:Traceback \(|[\w.]*(?:Error|Exception):|(?i:error|warning)\b[^=\n]*:))");
  constexpr std::size_t largest_project_file = 16U << 20U;
  const std::string lower = lowered(file.name);
  const bool may_be_log = lower.ends_with(".txt") && !matches_any({"*requirements*", "*constraints*"}, lower);
  if (is_named_like_a_project_file(file.name) && !may_be_log) return file.name;
  if (file.bytes.size() > largest_project_file) return "";
  const std::string text = decoded(file.bytes);
  const std::string name = name_by_start(text);
  if (name.empty()) return is_list_of_requirements(text, catalog) ? "requirements.txt" : "";
  const bool has_more = name == "Dockerfile" ? !parses_as_dockerfile(text) : error_line.occurs_in(text);
  return has_more ? "" : name;
}

}  // namespace gpuvet
