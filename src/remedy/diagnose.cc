#include "remedy/diagnose.h"

#include "loader/resolve.h"
#include "remedy/fixes.h"
#include "remedy/import_order.h"
#include "remedy/shadowing.h"
#include "rules/conclude.h"
#include "rules/explain.h"
#include "rules/rules.h"

namespace gpuvet {

Report diagnose(Inventory& inventory, const Scenario& scenario, const Catalog& catalog,
                const std::vector<Probed>& probed) {
  Stack stack = resolve(inventory, scenario, catalog);
  for (std::size_t i = 0; i < probed.size(); ++i) stack.workloads[i].probed = probed[i];
  Judgement judgement = judge(stack, catalog);
  FileWorld world(inventory, scenario, catalog);
  const Trial trial(world, catalog, Outcome{{}, stack, judgement.findings});
  add_fixes(trial, judgement.findings);
  name_shadowing(trial, judgement.findings);
  if (!stack.all_are_used) check_import_orders(inventory, scenario, catalog, stack, judgement.findings);
  return conclude(std::move(stack), std::move(judgement), catalog);
}

Report diagnose(const Stack& from_text, const Catalog& catalog) {
  Report report = explain(from_text, catalog);
  for (Finding& finding : report.findings) {
    const bool is_about_the_build = finding.is_seen && finding.code != Code::no_driver;
    if (finding.subject.empty() && is_about_the_build) finding.subject = from_text.workloads.front().build.label();
  }
  TextWorld world(from_text);
  add_fixes(Trial(world, catalog), report.findings);
  return report;
}

}  // namespace gpuvet
