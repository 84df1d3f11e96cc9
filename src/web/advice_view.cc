#include "render/render.h"
#include "render/shell.h"
#include "util/error.h"
#include "web/views.h"

namespace gpuvet {

Document advice_view(const AdviseRequest& request, const Context& context, const OptionSpelling& spell) {
  // Without them, the command would look for this machine's, and a page has none.
  if (request.gpus.empty() || request.driver.empty() || request.requirements.empty())
    throw Error("fill in a GPU, a driver and a package. nvidia-smi shows the first two");
  Advice advice = advise(request, context);
  const std::string json = as_json(advice);
  rename_options(advice, spell);
  Page page;
  add_verdict("h2", advice.verdict, advice.headline, page);
  for (const Actions& line : advice.commands) page.command(command_in(advice.shell, line), advice.shell);
  for (const std::string& remark : advice.remarks) page.element("p", remark);
  std::vector<Strings> rows;
  for (const StackRow& row : advice.table) rows.push_back({row.layer, row.value});
  rows.push_back({"Catalog", advice.catalog.date + "; later releases are unknown"});
  page.table(rows);
  add_findings("h3", advice.findings, advice.not_checked, advice.shell, page);
  add_links_to_codes(advice.findings, page);
  add_release_grids(request, context, page);
  return Document::table().set("verdict", name_of(advice.verdict)).set("html", page.fragment()).set("json", json);
}

}  // namespace gpuvet
