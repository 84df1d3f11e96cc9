#include "explain/symptoms.h"

#include "catalog/placeholders.h"
#include "model/identity.h"
#include "model/shell_text.h"

namespace gpuvet {
namespace {

// Versions come as "9, 1, 0" and 8902, and capabilities as sm_86 and 86.
Variables comparable(Variables fields) {
  for (auto& [name, value] : fields) {
    if (name == "built" || name == "found") {
      value = replaced(value, ", ", ".");
      const std::int64_t number = parse_integer(value).value_or(0);
      if (number >= 4000 && number < 1'000'000) value = cudnn_version_of(static_cast<int>(number)).str();
    } else if (name == "lowest" || name == "target") {
      const std::optional<Capability> capability = Capability::parse(value.substr(value.find('_') + 1));
      value = capability ? capability->str() : "";
    }
  }
  return fields;
}

Actions actions_of(const FixRule& rule, const std::string& pip, bool is_windows) {
  // Only what gpuvet chose goes into a command, and nothing from the text.
  const auto filled = [&](const std::string& command) {
    return replaced(fill_in(command, {{"pip", pip}}), "uv pip uninstall -y", "uv pip uninstall");
  };
  if (!is_windows) return shell_text(filled(rule.command));
  const bool is_portable =
      rule.command.starts_with('{') || rule.command.starts_with("export ") || rule.command.starts_with("unset ");
  return plain_actions_of(filled(is_portable && rule.windows.empty() ? rule.command : rule.windows));
}

std::vector<Fix> fixes_from(const std::vector<FixRule>& rules, const Conditions& conditions, const Variables& fields,
                            const Variables& words) {
  std::vector<Fix> fixes;
  for (const FixRule& rule : rules) {
    if (!conditions.hold(rule.when, fields)) continue;
    fixes.push_back(
        {fill_in(rule.summary, words), actions_of(rule, words.at("pip"), conditions.hold("windows")), rule.needs_root});
  }
  return fixes;
}

// Without fixes of its own, a message gets the advice for its cause, or the first for each of its likeliest causes.
std::vector<Fix> advice_for(const Meaning& meaning, const Symptom& symptom, const Conditions& conditions,
                            const Variables& fields, const Variables& words) {
  constexpr std::size_t most_causes = 3;
  const bool is_open = symptom.weight != Symptom::Weight::decides;
  Strings ids = meaning.advice;
  if (ids.empty() && meaning.fixes.empty()) {
    for (const Code cause : symptom.causes) ids.emplace_back(name_of(cause));
    ids.resize(std::min(ids.size(), is_open ? most_causes : 1));
  }
  std::vector<Fix> advice;
  for (const std::string& id : ids) {
    std::vector<Fix> fixes = fixes_from(MessageTable::built_in().advice(id), conditions, fields, words);
    if (ids.size() > 1) fixes.resize(std::min<std::size_t>(fixes.size(), ids.size() > 2 ? 1 : 2));
    append(advice, fixes);
  }
  return advice;
}

void put_unlikely_last(std::vector<Code>& causes, const Conditions& conditions) {
  std::stable_partition(causes.begin(), causes.end(), [&](Code cause) {
    const std::string condition = MessageTable::built_in().unlikely_if(cause);
    return condition.empty() || !conditions.hold(condition);
  });
}

}  // namespace

std::optional<Symptom> symptom_of(const MessageMatch& match, const Conditions& conditions, Variables words) {
  const Variables fields = comparable(match.fields);
  const Meaning* special =
      find_first(match.message->cases, [&](const Meaning& each) { return conditions.hold(each.when, fields); });
  const Meaning& meaning = special != nullptr ? *special : match.message->usual;
  if (meaning.symptom.causes.empty()) return std::nullopt;
  for (const auto& [name, value] : fields) words[name] = value;
  Symptom symptom = meaning.symptom;
  if (symptom.weight != Symptom::Weight::decides) put_unlikely_last(symptom.causes, conditions);
  symptom.summary = fill_in(symptom.summary, words);
  symptom.row_number = match.row_number;
  symptom.fixes = fixes_from(meaning.fixes, conditions, fields, words);
  symptom.advice = advice_for(meaning, symptom, conditions, fields, words);
  if (conditions.hold("windows") && !symptom.ask.empty()) symptom.ask = "nvidia-smi";
  return symptom;
}

}  // namespace gpuvet
