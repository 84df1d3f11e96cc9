#include "render/affinity.h"
#include "render/json_parts.h"
#include "render/render.h"
#include "render/shell.h"
#include "render/terminal.h"
#include "util/encoding.h"

// The matrix for other programs: JSON and CSV.
namespace gpuvet {
namespace {

// A spreadsheet would run a field that starts like a formula.
std::string csv_line(const Strings& fields) {
  Strings quoted;
  for (const std::string& field : fields) {
    std::string text = printable(field);
    if (!trimmed(text).empty() && mentions("=+-@", trimmed(text).substr(0, 1))) text.insert(0, "'");
    quoted.push_back(text.find_first_of(",;\"") == std::string::npos ? text
                                                                     : "\"" + replaced(text, "\"", "\"\"") + "\"");
  }
  return join(quoted, ",") + "\r\n";
}

Document json_of(const std::vector<LeftOut>& all) {
  return array_of(
      all, [](const LeftOut& each) { return Document::table().set("name", each.name).set("reason", each.reason); });
}

}  // namespace

std::string as_csv(const Matrix& matrix) {
  std::string out =
      csv_line({"target", "machine", "verdict", "before", "nodes", "gpus", "driver", "code", "summary", "fix"});
  for (const MatrixRow& row : matrix.rows) {
    for (std::size_t i = 0; i < row.cells.size(); ++i) {
      const Cell& cell = row.cells[i];
      const MachineType& type = matrix.machines[i];
      const Finding* cause = cell.cause();
      const Fix fix = cell.first_fix();
      const std::string command = printable_command(command_in(cell.shell, fix.actions), cell.shell);
      out += csv_line({row.target, type.nodes.front(), std::string(name_of(cell.verdict)),
                       std::string(cell.before ? name_of(*cell.before) : ""), std::to_string(type.nodes.size()),
                       type.gpus, type.driver, std::string(cause != nullptr ? name_of(cause->code) : ""), cell.reason(),
                       command.empty() ? fix.summary : command});
    }
  }
  for (const LeftOut& node : matrix.not_reached)
    out += csv_line({"", node.name, "not reached", "", "1", "", "", "", node.reason, ""});
  for (const LeftOut& input : matrix.unreadable)
    out += csv_line({"", input.name, "not read", "", "", "", "", "", input.reason, ""});
  return as_utf8(out);
}

std::string as_json(const Matrix& matrix) {
  Document cells = Document::array();
  for (const MatrixRow& row : matrix.rows) {
    for (std::size_t i = 0; i < row.cells.size(); ++i) {
      const Cell& cell = row.cells[i];
      Document json = Document::table();
      json.set("target", row.target).set("machine", matrix.machines[i].nodes.front());
      json.set("before", cell.before ? Document(name_of(*cell.before)) : Document());
      add_verdict(json, cell.verdict, cell.headline, cell.findings, cell.not_checked, cell.shell);
      cells.add(std::move(json));
    }
  }
  const auto json_of_type = [](const MachineType& type) {
    return Document::table()
        .set("name", type.nodes.front())
        .set("nodes", type.nodes)
        .set("gpus", type.gpus)
        .set("driver", type.driver)
        .set("odd", text_or_null(type.oddity));
  };
  Document json = top_level();
  json.set("summary", matrix.headline).set("change", text_or_null(matrix.change));
  json.set("machines", array_of(matrix.machines, json_of_type)).set("cells", std::move(cells));
  Document affinities = Document::array();
  for (const MatrixRow& row : matrix.rows) {
    if (row.affinity)
      affinities.add(Document::table().set("target", row.target).set("affinity", affinity_json(*row.affinity)));
  }
  json.set("affinities", std::move(affinities)).set("without_gpus", matrix.without_gpus);
  return printable_json(
      json.set("not_reached", json_of(matrix.not_reached)).set("unreadable", json_of(matrix.unreadable)));
}

}  // namespace gpuvet
