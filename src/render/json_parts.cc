#include "render/json_parts.h"

#include "privacy/secrets.h"
#include "render/shell.h"

namespace gpuvet {
namespace {

Document with_line(Document json, const std::optional<Location>& place) {
  if (!place || place->file.empty() || place->line == 0) return json;
  return json.set(
      "place",
      Document::table().set("file", place->file).set("line", Document::number(static_cast<std::int64_t>(place->line))));
}

}  // namespace

std::string printable_json(Document json) {
  json.edit_texts([](std::string_view key, std::string& text) {
    if (key != "command" && key != "commands") text = without_secrets(text);
  });
  return to_json(json);
}

std::string json_command(const Actions& actions, Shell shell) {
  return command_without_secrets(command_in(shell, actions), shell);
}

Document json_of(const Fix& fix, Shell shell) {
  return Document::table()
      .set("summary", fix.summary)
      .set("command", json_command(fix.actions, shell))
      .set("needs_root", Document::boolean(fix.needs_root))
      .set("kind", name_of(fix.kind))
      .set("verified",
           fix.checked == Checked::no ? Document() : Document(fix.checked == Checked::files ? "files" : "catalog"))
      .set("message", text_or_null(fix.message));
}

Document json_of(const std::vector<Finding>& findings, Shell shell) {
  return array_of(findings, [&](const Finding& finding) {
    return with_line(
        Document::table()
            .set("code", name_of(finding.code))
            .set("rule", finding.rule.str())
            .set("severity", name_of(finding.severity))
            .set("certainty", name_of(finding.certainty))
            .set("summary", finding.summary)
            .set("subject", finding.subject.workload ? Document(finding.subject.workload->name) : Document())
            .set("gpu", finding.subject.gpu ? Document(finding.subject.gpu->name) : Document())
            .set("evidence",
                 array_of(finding.evidence, [](const Evidence& each) { return each.label + ": " + each.text; }))
            .set("fixes", array_of(finding.fixes, [&](const Fix& fix) { return json_of(fix, shell); })),
        finding.place);
  });
}

void add_verdict(Document& json, Verdict verdict, const std::string& headline, const std::vector<Finding>& findings,
                 const std::vector<NotChecked>& not_checked, Shell shell) {
  const auto json_of_item = [](const NotChecked& item) {
    return with_line(Document::table()
                         .set("what", item.what)
                         .set("next_step", text_or_null(item.next_step))
                         .set("decisive", Document::boolean(item.decisive)),
                     item.place);
  };
  json.set("verdict", name_of(verdict))
      .set("summary", headline)
      .set("findings", json_of(findings, shell))
      .set("not_checked", array_of(not_checked, json_of_item));
}

Document verdict_json(Verdict verdict, const std::string& headline, const std::vector<Finding>& findings,
                      const std::vector<NotChecked>& not_checked, Shell shell) {
  Document json = top_level();
  add_verdict(json, verdict, headline, findings, not_checked, shell);
  return json;
}

}  // namespace gpuvet
