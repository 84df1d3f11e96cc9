#include "mcp/schemas.h"

#include "util/error.h"
#include "util/format.h"

namespace gpuvet {
namespace {

void require_value(const std::string& name, const Document& value, const Document& schema) {
  using Kind = Document::Kind;
  const auto is_no_string = [](const Document& each) { return each.kind() != Kind::string; };
  const std::string& type = schema["type"].text();
  const std::int64_t least = schema["minimum"].integer();
  const std::int64_t most = schema["maximum"].integer();
  if (type == "string" && is_no_string(value)) throw Error(formatted("`{}` takes a string", name));
  if (type == "boolean" && value.kind() != Kind::boolean) throw Error(formatted("`{}` takes true or false", name));
  if (type == "array" && (value.kind() != Kind::array || any(value.items(), is_no_string)))
    throw Error(formatted("`{}` takes an array of strings", name));
  if (type == "integer" && (value.kind() != Kind::number || value.integer() < least || value.integer() > most))
    throw Error(formatted("`{}` takes an integer from {} to {}", name, least, most));
  // The system would end a path there, and so open another file than the answer names.
  if (name != "text" && mentions(join(value.texts(), ""), std::string_view("\0", 1)))
    throw Error(formatted("`{}` holds a zero byte", name));
}

}  // namespace

Document only_keys(const Document& table, const Strings& keys) {
  Document chosen = Document::table();
  for (const std::string& key : keys) chosen.set(key, table[key]);
  return chosen;
}

Document object_schema(const Document& properties, const Strings& names, const Strings& required) {
  return Document::table()
      .set("type", "object")
      .set("properties", only_keys(properties, names))
      .set("required", required)
      .set("additionalProperties", Document::boolean(false));
}

void require_arguments(const Document& arguments, const Document& schema) {
  if (arguments && arguments.kind() != Document::Kind::table) throw Error("the arguments have to be an object");
  const Document& properties = schema["properties"];
  for (const std::string& name : arguments.keys()) {
    if (!properties[name])
      throw Error(formatted("there is no argument `{}`. This tool takes {}", name, listed(properties.keys())));
    if (arguments[name]) require_value(name, arguments[name], properties[name]);
  }
  for (const std::string& name : schema["required"].texts()) {
    if (arguments[name].text().empty()) throw Error(formatted("`{}` is required", name));
  }
}

}  // namespace gpuvet
