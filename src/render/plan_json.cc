#include "render/json_parts.h"
#include "render/render.h"

namespace gpuvet {

std::string as_json(const Plan& plan) {
  const Shell shell = plan.before.shell();
  const auto json_of_step = [&](const Step& step) {
    return json_of(step.fix, shell)
        .set("cures", step.summaries_of_cures())
        .set("in_project", step.in_project ? json_of(*step.in_project, shell) : Document());
  };
  return printable_json(report_json(plan.before)
                            .set("plan", array_of(plan.steps, json_of_step))
                            .set("verdict_after", name_of(plan.verdict_after))
                            .set("remaining", json_of(plan.remaining, shell)));
}

std::string as_json(const Undone& undone) {
  return printable_json(top_level()
                            .set("undone", undone.summaries)
                            .set("leftovers", text_or_null(undone.leftovers))
                            .set("kept", undone.kept)
                            .set("not_restored", undone.not_restored)
                            .set("earlier_leftovers", undone.earlier_leftovers));
}

std::string as_json(const Advice& advice) {
  const auto command_of = [&](const Actions& actions) { return json_command(actions, advice.shell); };
  const auto json_of_install = [&](const Install& install) {
    return Document::table()
        .set("requirement", install.requirement)
        .set("build", text_or_null(install.build))
        .set("cuda", text_or_null(install.cuda))
        .set("cudnn", text_or_null(install.cudnn))
        .set("command", command_of(install.actions));
  };
  return printable_json(verdict_json(advice.verdict, advice.headline, advice.findings, advice.not_checked, advice.shell)
                            .set("install", array_of(advice.install, json_of_install))
                            .set("commands", array_of(advice.commands, command_of))
                            .set("clash", advice.clash)
                            .set("remarks", advice.remarks)
                            .set("catalog_date", advice.catalog.date));
}

}  // namespace gpuvet
