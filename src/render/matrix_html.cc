#include "render/affinity.h"
#include "render/html.h"
#include "render/render.h"
#include "util/format.h"

namespace gpuvet {
namespace {

std::string panel_id(std::size_t row, std::size_t column) { return formatted("cell-{}-{}", row, column); }

void add_grid(const Matrix& matrix, Page& page) {
  page.open("div", {{"class", "scroll"}}).open("table", {{"class", "grid"}}).open("thead").open("tr").element("th", "");
  for (const MachineType& type : matrix.machines) {
    page.open("th", {{"scope", "col"}}).text(type.label + (type.oddity.empty() ? "" : " (odd)"));
    page.element("small", type.gpus)
        .element("small", (matrix.change.empty() ? "driver " : "today: driver ") + type.driver)
        .close();
  }
  page.close().close().open("tbody");
  for (std::size_t row = 0; row < matrix.rows.size(); ++row) {
    page.open("tr").element("th", matrix.rows[row].target, {{"scope", "row"}});
    for (std::size_t column = 0; column < matrix.machines.size(); ++column) {
      const Cell& cell = matrix.rows[row].cells[column];
      page.open("td", {{"class", formatted("{}{}", name_of(cell.verdict), cell.changes() ? " changes" : "")}});
      page.open("a", {{"href", "#" + panel_id(row, column)}, {"title", cell.reason()}}).text(marked(cell.verdict));
      if (cell.changes()) page.element("small", formatted("today: {}", name_of(*cell.before)));
      page.close().close();
    }
    page.close();
  }
  page.close().close().close();
}

void add_left_out(const char* title, const std::vector<LeftOut>& all, Page& page) {
  std::vector<Strings> rows;
  for (const LeftOut& each : all) rows.push_back({each.name, each.reason});
  if (!rows.empty()) page.element("h2", title).table(rows);
}

void add_machines(const Matrix& matrix, Page& page) {
  page.element("h2", "Machines");
  for (const MachineType& type : matrix.machines) {
    page.open("details")
        .open("summary")
        .element("b", type.label)
        .text(formatted(": {}; driver {}", type.gpus, type.driver));
    if (!type.oddity.empty()) page.element("b", " Odd: ").text(type.oddity);
    page.close().element("p", join(type.nodes, ", ")).close();
  }
}

void add_kubernetes(const Matrix& matrix, Page& page) {
  if (!matrix.without_gpus.empty())
    page.element("h2", "No sign of an NVIDIA GPU").element("p", join(matrix.without_gpus, ", "));
  for (const MatrixRow& row : matrix.rows) {
    if (!row.affinity || row.affinity->terms.empty()) continue;
    page.open("details").element("summary", "Node affinity for " + row.target).open("pre");
    for (const std::string& line : affinity_yaml(*row.affinity)) page.element("div", line);
    page.close().close();
  }
}

// A link's target is shown by the style sheet alone, so the page works where scripts are forbidden.
void add_panels(const Matrix& matrix, Page& page) {
  for (std::size_t row = 0; row < matrix.rows.size(); ++row) {
    for (std::size_t column = 0; column < matrix.machines.size(); ++column) {
      const Cell& cell = matrix.rows[row].cells[column];
      page.open("section", {{"class", "panel"}, {"id", panel_id(row, column)}});
      page.element("a", "Close", {{"class", "close"}, {"href", "#closed"}});
      page.element("small", formatted("{} on {}{}", matrix.rows[row].target, matrix.machines[column].label,
                                      matrix.change.empty() ? "" : ", with " + matrix.change));
      add_verdict("h2", cell.verdict, cell.headline, page);
      add_stack(cell.table, cell.findings, page);
      add_findings("h3", cell.findings, cell.not_checked, cell.shell, page);
      page.close();
    }
  }
}

}  // namespace

std::string as_html(const Matrix& matrix) {
  Page page("gpuvet matrix");
  add_verdict("h1", matrix.verdict, matrix.headline, page);
  page.open("p").element("small", "Open a cell for its findings and fix.").close();
  add_grid(matrix, page);
  add_left_out("Not reached", matrix.not_reached, page);
  add_left_out("Not read", matrix.unreadable, page);
  add_machines(matrix, page);
  add_kubernetes(matrix, page);
  add_panels(matrix, page);
  return page.finish();
}

}  // namespace gpuvet
