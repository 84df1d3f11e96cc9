#include "catalog/phrases.h"

#include "catalog/row.h"

namespace gpuvet {
namespace {

Phrase read_phrase(Row& row) {
  // A version in another role is read only to keep later rows from it.
  if (row.has("role") && row.has("facts")) row.fail("role", "goes with no `facts`");
  row.value("role");
  return {text_pattern(row.text("pattern")), words(row.text_or_empty("facts")), row.text_or_empty("framework"),
          row.number("rank", 1)};
}

}  // namespace

Pattern text_pattern(const std::string& source) {
  static const std::vector<std::pair<std::string_view, std::string_view>> shorthands = {
      {" ?", R"(\s*)"},
      {" ", R"(\s+)"},
      {"{v}", R"(v?(\d+(?:\.\d+)*))"},
      {"{release}", R"(v?(\d+\.\d+(?:\.\d+)?(?:-M\d\.\d\b|[.-]?(?:post|dev|rc|beta|M|SNAPSHOT)\d*\b)?))"},
      {"{to}", R"([\s:=|'"(\[,_-]*)"},
      {"{is}", R"([\s=:@|'"-]*(?:version[\s:|'"]*)?)"},
      {"{near}", R"([^\n]{0,40}?)"},
      {"{path}", R"((?:[a-z]:[\\/][^\n'"]*[\\/]|[^\s'"]*[\\/])?)"},
      {"{file}", R"((?P<file>\w[\w.+-]*\.(?:so(?:\.\d+)*|dll)\b))"},
      {"{built}", R"((?P<built>\d+(?:(?:\.|,\x20)\d+)*))"},
      {"{found}", R"((?P<found>\d+(?:(?:\.|,\x20)\d+)*))"}};
  std::string expanded = source;
  for (const auto& [shorthand, meaning] : shorthands) {
    if (mentions(expanded, shorthand)) expanded = replaced(expanded, shorthand, meaning);
  }
  return Pattern("(?im)" + expanded);
}

Document explain_data(const std::string& name) { return built_in_files("explain/" + name).front().parse(); }

std::vector<Phrase> phrases_for(const TextIndex& text) {
  static const Document file = explain_data("facts.toml");
  std::vector<Phrase> phrases;
  for (const Document& table : file["phrase"].items()) {
    if (!text.may_match(table["pattern"].text())) continue;
    Row row(table, nullptr, "data/explain/facts.toml");
    phrases.push_back(read_phrase(row));
    row.reject_unread_fields();
  }
  return phrases;
}

}  // namespace gpuvet
