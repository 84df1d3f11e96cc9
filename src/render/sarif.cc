// SARIF 2.1.0, in the subset that GitHub's code scanning reads: every result has a rule, a level and a location.
//
// A message mixes prose and commands, which hide secrets in different ways. So each piece is made printable on its way
// in, and the finished document is not masked again.

#include "render/sarif.h"

#include <map>

#include "catalog/code_help.h"
#include "privacy/secrets.h"
#include "render/json_parts.h"
#include "render/render.h"
#include "render/shell.h"
#include "render/text_parts.h"
#include "util/format.h"
#include "util/path.h"

namespace gpuvet {
namespace {

constexpr const char* sarif_schema =
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";
constexpr const char* not_checked_rule = "not-checked";

std::string percent_encoded(std::string_view path) {
  std::string uri;
  for (const char c : path) {
    const bool is_plain = (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') ||
                          mentions("-._~/", std::string_view(&c, 1));
    uri += is_plain ? std::string(1, c) : formatted("%{:02X}", static_cast<unsigned char>(c));
  }
  return uri;
}

// In SARIF a single brace starts a placeholder.
Document sarif_message(std::string_view text) {
  return Document::table().set("text", replaced(replaced(text, "{", "{{"), "}", "}}"));
}

Document list_of_one(Document item) {
  Document list = Document::array();
  list.add(std::move(item));
  return list;
}

Document sarif_location(const Location& place, const std::string& working_folder) {
  Document artifact = Document::table();
  // Secrets are masked first, since encoding changes their shape.
  if (is_inside(place.file, working_folder)) {
    const std::string relative = join(words(place.file.substr(working_folder.size()), "/"), "/");
    artifact.set("uri", relative.empty() ? "." : percent_encoded(without_secrets(relative)));
    artifact.set("uriBaseId", "%SRCROOT%");
  } else {
    artifact.set("uri", "file://" + percent_encoded(without_secrets(place.file)));
  }
  // Code scanning wants a line, so the first stands for a whole file.
  const Document line = Document::number(std::max<std::int64_t>(static_cast<std::int64_t>(place.line), 1));
  Document physical = Document::table();
  physical.set("artifactLocation", std::move(artifact)).set("region", Document::table().set("startLine", line));
  return Document::table().set("physicalLocation", std::move(physical));
}

Document sarif_rule(const std::string& id, std::string_view code, const CodeHelp& page) {
  const auto unwrapped = [](const std::string& text) { return sarif_message(join(words(text), " ")); };
  return Document::table()
      .set("id", id)
      .set("shortDescription", unwrapped(page.title))
      .set("fullDescription", unwrapped(page.meaning))
      .set("help", unwrapped(page.remedy))
      .set("properties", Document::table().set("code", code).set("tags", Strings{"gpu", std::string(code)}));
}

Document rule_for_gaps() {
  return sarif_rule(not_checked_rule, not_checked_rule,
                    {.title = "something that decides the verdict could not be checked",
                     .meaning = "gpuvet knows too little to say that the stack works.",
                     .remedy = "Supply what the message asks for, or check the installed environment."});
}

std::string evidence_and_fixes(const Finding& finding, Shell shell) {
  std::string text;
  for (const Evidence& each : finding.evidence) text += "\n" + printable(each.label + ": " + each.text);
  for (const Fix& fix : finding.fixes) {
    text += formatted("\n{}: {}", &fix == finding.fixes.data() ? "fix" : "or", printable(summary_of(fix, shell)));
    const std::string command = command_in(shell, fix.actions);
    if (!command.empty()) text += "\n    " + printable_command(command, shell);
    if (!fix.message.empty()) text += "\n    For your administrator: " + printable(fix.message);
  }
  return text;
}

/// The results of one run. What several machines share becomes one result.
class SarifLog {
 public:
  explicit SarifLog(SarifInput input) : input_(std::move(input)) {}

  /// `machine` is empty unless there are several to tell apart. A Judgement is a Report, a Cell or an Audit.
  template <class Judgement>
  void add(const Judgement& judgement, Shell shell, const std::string& target, const std::string& machine = "") {
    for (const Finding& finding : judgement.findings) {
      if (finding.is_effect) continue;
      add_result({rule_of(finding), finding.severity, printable(heading_of(finding)), locate(finding.place, target)},
                 evidence_and_fixes(finding, shell), machine);
    }
    for (const NotChecked& item : judgement.not_checked) {
      if (item.decisive) add_gap(line_of(item), locate(item.place, target), machine);
      if (!item.decisive) add_once(asides_, printable("not checked: " + line_of(item)));
    }
    // An `unknown` must never look like a clean run.
    if (judgement.verdict == Verdict::unknown &&
        !any(judgement.not_checked, [](const NotChecked& item) { return item.decisive; }))
      add_gap(judgement.headline, locate(std::nullopt, target), machine);
  }

  void add_gap(const std::string& what, const Location& place, const std::string& machine = "") {
    const std::size_t rule = index_of_rule(not_checked_rule, rule_for_gaps);
    add_result({rule, Severity::warning, printable("not checked: " + what), place}, "", machine);
  }

  /// A path inside an image names no file of this machine, so the image stands for it.
  [[nodiscard]] Location locate(const std::optional<Location>& place, const std::string& target) const {
    if (input_.root.empty() && place && is_absolute(place->file)) return {normalized(place->file), place->line};
    return {normalized(path_in(input_.working_folder, input_.root.empty() ? target : input_.root))};
  }

  [[nodiscard]] bool empty() const { return results_.empty(); }

  [[nodiscard]] std::string str(Verdict verdict, const std::string& headline) const {
    Document driver = Document::table();
    driver.set("name", "gpuvet").set("version", GPUVET_VERSION).set("rules", rules_);
    const auto notification = [](const std::string& text) {
      return Document::table().set("level", "note").set("message", sarif_message(text));
    };
    Document invocation = Document::table();
    invocation.set("executionSuccessful", Document::boolean(true))
        .set("toolExecutionNotifications", array_of(asides_, notification));
    Document run = Document::table();
    run.set("tool", Document::table().set("driver", std::move(driver)))
        .set("invocations", list_of_one(std::move(invocation)))
        .set("results", array_of(results_, [&](const Result& result) { return json_of_result(result); }))
        .set("properties", Document::table().set("verdict", name_of(verdict)).set("summary", printable(headline)));
    return to_json(Document::table()
                       .set("$schema", sarif_schema)
                       .set("version", "2.1.0")
                       .set("runs", list_of_one(std::move(run))));
  }

 private:
  /// Machines can share a finding and still differ in its evidence or its fix.
  struct Detail {
    std::string text;
    Strings machines;
  };
  struct Result {
    std::size_t rule = 0;
    Severity level = Severity::error;
    std::string heading;
    Location place;
    std::vector<Detail> details;
  };

  template <class Describe>
  std::size_t index_of_rule(const std::string& id, const Describe& describe) {
    const auto [known, is_new] = rule_indexes_.try_emplace(id, rule_indexes_.size());
    if (is_new) rules_.add(describe());
    return known->second;
  }

  // The code is part of the id because one rule can give several codes, each with its own help.
  std::size_t rule_of(const Finding& finding) {
    const std::string id = printable(formatted("{}/{}", name_of(finding.code), finding.rule));
    return index_of_rule(id, [&] {
      const CodeHelp* page = find_first(help_, [&](const CodeHelp& each) { return each.code == finding.code; });
      return sarif_rule(id, name_of(finding.code), page != nullptr ? *page : CodeHelp());
    });
  }

  void add_result(Result result, const std::string& text, const std::string& machine) {
    const std::string key = formatted("{} {} {}\n{}", result.rule, name_of(result.level), result.heading, result.place);
    const auto [known, is_new] = result_indexes_.try_emplace(key, results_.size());
    if (is_new) results_.push_back(std::move(result));
    std::vector<Detail>& details = results_[known->second].details;
    Detail* detail = find_first(details, [&](const Detail& each) { return each.text == text; });
    if (detail == nullptr) detail = &details.emplace_back(Detail{text});
    if (!machine.empty()) add_once(detail->machines, printable(machine));
  }

  [[nodiscard]] Document json_of_result(const Result& result) const {
    std::string text = result.heading;
    for (const Detail& detail : result.details) {
      if (&detail != result.details.data()) text += "\n";
      if (!detail.machines.empty()) text += "\non: " + listed(detail.machines);
      text += detail.text;
    }
    return Document::table()
        .set("ruleId", rules_.items()[result.rule]["id"])
        .set("ruleIndex", Document::number(static_cast<std::int64_t>(result.rule)))
        .set("level", name_of(result.level))
        .set("message", sarif_message(text))
        .set("locations", list_of_one(sarif_location(result.place, input_.working_folder)));
  }

  SarifInput input_;
  std::vector<CodeHelp> help_ = load_code_help();
  Document rules_ = Document::array();
  std::map<std::string, std::size_t> rule_indexes_;
  std::vector<Result> results_;
  std::map<std::string, std::size_t> result_indexes_;
  Strings asides_;  ///< What was not checked and does not bear on the verdict.
};

}  // namespace

std::string as_sarif(const Report& report, const SarifInput& input) {
  SarifLog log(input);
  // A snapshot's target is a path of another machine, so there the argument is the better place.
  const std::string& found = report.stack.target;
  const bool is_here = input.target.empty() || is_inside(found, log.locate(std::nullopt, input.target).file);
  log.add(report, report.shell(), is_here ? found : input.target);
  return log.str(report.verdict, report.headline);
}

std::string as_sarif(const Matrix& matrix, const SarifInput& input) {
  SarifLog log(input);
  for (const MatrixRow& row : matrix.rows) {
    for (std::size_t i = 0; i < row.cells.size(); ++i) {
      const MachineType& type = matrix.machines[i];
      log.add(row.cells[i], row.cells[i].shell, row.target,
              formatted("{} ({}, driver {}){}", type.label, type.gpus, type.driver,
                        matrix.change.empty() ? "" : " with " + matrix.change));
    }
  }
  const Location first = log.locate(std::nullopt, matrix.rows.empty() ? "" : matrix.rows.front().target);
  for (const LeftOut& each : matrix.unreadable) log.add_gap(each.reason, log.locate(std::nullopt, each.name));
  for (const LeftOut& node : matrix.not_reached) log.add_gap(formatted("{}: {}", node.name, node.reason), first);
  if (matrix.verdict == Verdict::unknown && log.empty()) log.add_gap(matrix.headline, first);
  return log.str(matrix.verdict, matrix.headline);
}

std::string as_sarif(const Audit& audit, const SarifInput& input) {
  SarifLog log(input);
  log.add(audit, Shell::posix, audit.path);
  return log.str(audit.verdict, audit.headline);
}

}  // namespace gpuvet
