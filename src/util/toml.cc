// toml++ asserts on a heading such as "[=", just before the code that would refuse it.
#define TOML_ASSERT(condition) static_assert(true)
#include <toml++/toml.h>

#include "util/error.h"
#include "util/format.h"
#include "util/shallow_toml.h"

namespace gpuvet {
namespace {

Document converted(const toml::node& node, bool is_ours);

Document value_of(const toml::node& node, bool is_ours) {
  if (const toml::table* table = node.as_table()) {
    Document result = Document::table();
    for (const auto& [key, value] : *table) result.set(std::string(key.str()), converted(value, is_ours));
    return result;
  }
  if (const toml::array* array = node.as_array()) {
    Document result = Document::array();
    for (const toml::node& item : *array) result.add(converted(item, is_ours));
    return result;
  }
  if (node.is_boolean()) return Document::boolean(node.value_or(false));
  if (node.is_integer()) return Document::number(node.value_or<std::int64_t>(0));
  if (node.is_string()) return node.value_or(std::string());
  if (!is_ours) return Document();
  // 9.10 as a number would silently become 9.1.
  throw toml::parse_error("write versions and dates in quotes", node.source());
}

Document converted(const toml::node& node, bool is_ours) {
  Document document = value_of(node, is_ours);
  document.set_line(node.source().begin.line);
  return document;
}

}  // namespace

Document parse_shallow_toml(std::string_view text, const std::string& name, bool is_ours) {
  try {
    return converted(toml::parse(text), is_ours);
  } catch (const toml::parse_error& error) {
    throw Error(formatted("{}, line {}: {}", name, error.source().begin.line, error.description()));
  }
}

}  // namespace gpuvet
