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

bool is_unlikely(Code cause, const Conditions& conditions) {
  const std::string condition = MessageTable::built_in().unlikely_if(cause);
  return !condition.empty() && conditions.hold(condition);
}

// A finding has room for a few fixes, so the likeliest come first: the top of each row that the message names, or
// without fixes of its own, of the row of each likely cause. Then come the usual cures for causes whose row is not
// among those, then the rest of the rows, and last the cures that many causes share.
std::vector<Fix> advice_for(const Meaning& meaning, const Symptom& symptom, const Conditions& conditions,
                            Variables fields, const Variables& words) {
  constexpr std::size_t most_causes = 3;
  const auto row = [&](const std::string& id) {
    return fixes_from(MessageTable::built_in().advice(id), conditions, fields, words);
  };
  std::vector<Code> likely = symptom.causes;
  likely.resize(std::min(likely.size(), symptom.weight == Symptom::Weight::decides ? 1 : most_causes));
  Strings ids = meaning.advice;
  if (ids.empty() && meaning.fixes.empty()) {
    for (const Code cause : likely) ids.emplace_back(name_of(cause));
  }

  std::vector<Fix> advice;
  std::vector<Fix> rest;
  for (const std::string& id : ids) {
    const std::vector<Fix> fixes = row(id);
    const std::size_t top = ids.size() == 1 ? fixes.size() : ids.size() == 2 ? 2 : 1;
    for (std::size_t i = 0; i < fixes.size(); ++i) (i < top ? advice : rest).push_back(fixes[i]);
  }

  const auto add_unless_advised = [&](const std::string& id) {
    std::string& advised = fields["advised"];
    advised.clear();
    for (const Fix& fix : symptom.fixes) advised += fix.summary + ". ";
    for (const Fix& fix : advice) advised += fix.summary + ". ";
    append(advice, row(id));
  };
  if (info_of(likely.front()).explains_error()) {
    for (const Code cause : likely) {
      const std::string name(name_of(cause));
      if (!contains(ids, name) && !is_unlikely(cause, conditions)) add_unless_advised("also-" + name);
    }
  }
  append(advice, rest);
  fields["cause"] = name_of(likely.front());
  add_unless_advised("last");
  return advice;
}

void put_unlikely_last(std::vector<Code>& causes, const Conditions& conditions) {
  std::stable_partition(causes.begin(), causes.end(), [&](Code cause) { return !is_unlikely(cause, conditions); });
}

}  // namespace

std::optional<Symptom> symptom_of(const MessageMatch& match, const Conditions& conditions, Variables words) {
  const Variables fields = comparable(match.fields);
  const Meaning* special =
      find_first(match.message->cases, [&](const Meaning& each) { return conditions.hold(each.when, fields); });
  const Meaning& meaning = special != nullptr ? *special : match.message->usual;
  if (meaning.symptom.causes.empty() && !meaning.is_by_words) return std::nullopt;
  for (const auto& [name, value] : fields) words[name] = value;
  Symptom symptom = meaning.symptom;
  if (meaning.is_by_words) {
    symptom.causes = conditions.likely_causes();
    symptom.is_paraphrase = true;  // It is as weak as one, and so changes no verdict.
  }
  if (symptom.weight != Symptom::Weight::decides) put_unlikely_last(symptom.causes, conditions);
  symptom.summary = fill_in(symptom.summary, words);
  symptom.row_number = match.row_number;
  symptom.fixes = fixes_from(meaning.fixes, conditions, fields, words);
  symptom.advice = advice_for(meaning, symptom, conditions, fields, words);
  if (conditions.hold("windows") && !symptom.ask.empty()) symptom.ask = "nvidia-smi";
  return symptom;
}

}  // namespace gpuvet
