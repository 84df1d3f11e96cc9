#include "catalog/messages.h"

#include "catalog/phrases.h"
#include "catalog/row.h"
#include "util/error.h"

namespace gpuvet {
namespace {

using Weight = Symptom::Weight;

constexpr Named<Weight> weight_names[] = {{Weight::decides, "decides"}, {Weight::narrows, "narrows"},
                                          {Weight::effect, "effect"},   {Weight::hint, "hint"},
                                          {Weight::aside, "aside"},     {Weight::noise, "noise"}};

FixRule read_fix_rule(Row& row) {
  return {row.text_or_empty("when"), row.text("summary"), row.text_or_empty("command"), row.text_or_empty("windows"),
          row.flag("needs_root")};
}

std::vector<Code> read_causes(Row& row) {
  std::vector<Code> causes;
  for (const std::string& name : words(row.text("causes"))) {
    const std::optional<Code> code = code_named(name);
    if (!code) row.fail("causes", "has '" + name + "', which is not a finding code");
    causes.push_back(*code);
  }
  return causes;
}

// What the row leaves out stays as `meaning` has it, but the fixes for one cause are not kept for another.
Meaning read_meaning(Row& row, Meaning meaning) {
  Symptom& symptom = meaning.symptom;
  const std::vector<Code> causes = row.has("causes") ? read_causes(row) : symptom.causes;
  if (row.has("fix") || row.has("advice") || (!symptom.causes.empty() && causes.front() != symptom.causes.front())) {
    meaning.fixes.clear();
    row.collect("fix", meaning.fixes, read_fix_rule);
    meaning.advice = words(row.text_or_empty("advice"));
  }
  symptom.causes = causes;
  if (row.has("summary")) symptom.detail.clear();
  for (const auto& [key, text] : {std::pair("when", &meaning.when),
                                  {"id", &symptom.id},
                                  {"summary", &symptom.summary},
                                  {"detail", &symptom.detail},
                                  {"ask", &symptom.ask},
                                  {"component", &symptom.component},
                                  {"framework", &meaning.framework}}) {
    if (row.has(key)) *text = row.text(key);
  }
  symptom.weight = row.choice<Weight>("weight", weight_names, symptom.weight);
  symptom.severity = read_severity(row, symptom.severity);
  if (row.has("runs")) symptom.shows_it_runs = row.flag("runs");
  if (row.has("outside")) symptom.is_outside_framework = row.flag("outside");
  if (row.has("by_words")) meaning.is_by_words = row.flag("by_words");
  return meaning;
}

const ParsedView* field_of(const std::vector<ParsedView>& fields, std::string_view key) {
  return find_first(fields, [&](const ParsedView& each) { return each.key() == key; });
}

std::string_view text_of(const std::vector<ParsedView>& fields, std::string_view key) {
  const ParsedView* field = field_of(fields, key);
  return field != nullptr ? field->text() : std::string_view();
}

std::vector<ParsedView> items_of(const std::vector<ParsedView>& fields, std::string_view key) {
  const ParsedView* field = field_of(fields, key);
  return field != nullptr ? field->items() : std::vector<ParsedView>();
}

}  // namespace

MessageTable::MessageTable() : files_(built_in_files("explain/messages/")), advice_(explain_data("advice.toml")) {
  std::vector<ParsedView> added_wordings;
  for (const DataFile& file : files_) {
    const std::vector<ParsedView> tables = file.view().items();
    for (const ParsedView& row : items_of(tables, "message")) {
      const std::string_view id = add_message(row);
      by_id_[id] = &messages_.back();
    }
    append(added_wordings, items_of(tables, "wording"));
  }
  // A project's file may add its own wordings to the messages of another file.
  for (const ParsedView& wording : added_wordings) {
    const std::vector<ParsedView> fields = wording.items();
    wordings_.push_back({text_of(fields, "pattern"), &message(text_of(fields, "message"))});
  }
}

const MessageTable::Entry& MessageTable::message(std::string_view id) const {
  const auto found = by_id_.find(id);
  if (found == by_id_.end()) throw Error("data/explain names '" + std::string(id) + "', which is no message");
  return *found->second;
}

std::string_view MessageTable::add_message(const ParsedView& row) {
  const std::vector<ParsedView> fields = row.items();
  messages_.push_back({row, text_of(fields, "statuses"), text_of(fields, "weight") == "hint"});
  for (const ParsedView& wording : items_of(fields, "wording"))
    wordings_.push_back({text_of(wording.items(), "pattern"), &messages_.back()});
  return text_of(fields, "id");
}

const MessageTable& MessageTable::built_in() {
  static const MessageTable table;
  return table;
}

// The end of a name says most: CUDNN_STATUS_NOT_SUPPORTED_ARCH_MISMATCH is about the architecture.
const MessageTable::Entry* MessageTable::message_of_status(const std::string& name) const {
  const Entry* by_its_start = nullptr;
  for (const Entry& message : messages_) {
    for (const std::string& pattern : words(message.statuses)) {
      if (!glob_matches(pattern, name)) continue;
      if (!pattern.ends_with('*')) return &message;
      by_its_start = &message;
    }
  }
  return by_its_start;
}

Message MessageTable::read(const Entry& entry) {
  const Document table = entry.row.parse();
  const std::string name = "data/explain/messages, " + table["id"].text();
  Row row(table, nullptr, name);
  Message message = {read_meaning(row, {})};
  row.each("case", [&](Row& one) { message.cases.push_back(read_meaning(one, message.usual)); });
  for (const char* key : {"wording", "statuses"}) row.value(key);
  row.reject_unread_fields();
  return message;
}

std::vector<FixRule> MessageTable::advice(std::string_view id) const {
  std::vector<FixRule> fixes;
  for (const Document& table : advice_["advice"].items()) {
    if (table["id"].text() == id) Row(table, nullptr, "data/explain/advice.toml").collect("fix", fixes, read_fix_rule);
  }
  return fixes;
}

std::string MessageTable::unlikely_if(Code cause) const {
  const Document* row =
      find_first(advice_["advice"].items(), [&](const Document& each) { return each["id"].text() == name_of(cause); });
  return row != nullptr ? (*row)["unless"].text() : "";
}

}  // namespace gpuvet
