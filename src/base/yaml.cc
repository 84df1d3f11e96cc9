#include <yaml.h>

#include <memory>

#include "base/document.h"
#include "base/error.h"
#include "base/format.h"

namespace gpuvet {
namespace {

// Aliases can make a short file stand for an endless tree, so nodes are counted.
Document from(yaml_document_t& yaml, int index, int depth, int& nodes_left, const std::string& name) {
  constexpr int most_levels = 64;
  const yaml_node_t* node = yaml_document_get_node(&yaml, index);
  if (node == nullptr) return Document();
  if (depth > most_levels || --nodes_left < 0)
    throw Error(name + ": nested more than 64 levels deep, or more than 100,000 values");
  const auto child = [&](int at) { return from(yaml, at, depth + 1, nodes_left, name); };
  if (node->type == YAML_SCALAR_NODE)
    return std::string(node->data.scalar.value, node->data.scalar.value + node->data.scalar.length);
  if (node->type == YAML_SEQUENCE_NODE) {
    Document array = Document::array();
    for (const int* item = node->data.sequence.items.start; item != node->data.sequence.items.top; ++item)
      array.add(child(*item));
    return array;
  }
  Document table = Document::table();
  for (const auto* pair = node->data.mapping.pairs.start; pair != node->data.mapping.pairs.top; ++pair)
    table.set(child(pair->key).text(), child(pair->value));
  return table;
}

}  // namespace

Document parse_yaml(std::string_view text, const std::string& name) {
  yaml_parser_t parser;
  yaml_parser_initialize(&parser);
  const std::unique_ptr<yaml_parser_t, void (*)(yaml_parser_t*)> parser_owner(&parser, yaml_parser_delete);
  std::vector<unsigned char> bytes(text.begin(), text.end());
  bytes.push_back('\n');
  yaml_parser_set_input_string(&parser, bytes.data(), bytes.size());
  yaml_document_t yaml;
  if (yaml_parser_load(&parser, &yaml) == 0)
    throw Error(formatted("{}, line {}: {}", name, parser.problem_mark.line + 1,
                          parser.problem != nullptr ? parser.problem : "not YAML"));
  const std::unique_ptr<yaml_document_t, void (*)(yaml_document_t*)> document_owner(&yaml, yaml_document_delete);
  int nodes_left = 100'000;
  return from(yaml, 1, 0, nodes_left, name);
}

}  // namespace gpuvet
