#include <ctime>

#include "base/format.h"
#include "render/render.h"
#include "render/text_parts.h"

namespace gpuvet {
namespace {

void print_other_ways(const Plan& plan, Terminal& out) {
  Strings shown;
  for (const Step& step : plan.steps) shown.push_back(step.fix.summary);
  const std::size_t planned = shown.size();
  for (const Finding& finding : plan.before.findings) {
    if (any(plan.remaining, [&](const Finding& each) { return is_same_kind(each, finding); })) continue;
    for (const Fix& fix : finding.fixes) {
      if (fix.checked == Checked::no || contains(shown, fix.summary)) continue;
      if (shown.size() == planned) out.end_line().put("Other ways:", Ink::bold).end_line();
      out.put("  - ").put(summary_of(fix)).end_line();
      print_commands(fix, out);
      out.put("    for: " + finding.summary, Ink::dim).end_line();
      shown.push_back(fix.summary);
    }
  }
}

std::string age_of(const std::string& date) {
  constexpr double seconds_a_day = 24 * 60 * 60;
  std::tm day{};
  if (strptime(date.c_str(), "%Y-%m-%d", &day) == nullptr) return "";
  const int days = static_cast<int>(std::difftime(std::time(nullptr), timegm(&day)) / seconds_a_day);
  return days < 0 ? "" : formatted(" ({} day{} old)", days, days == 1 ? "" : "s");
}

}  // namespace

std::string as_text(const Plan& plan, bool colour) {
  Terminal out(colour);
  print_verdict(plan.before.verdict, plan.before.headline, out);
  int number = 0;
  for (const Step& step : plan.steps) {
    out.end_line().put(formatted("{}. ", ++number), Ink::green).put(summary_of(step.fix)).end_line();
    print_commands(step.fix, out);
    for (const std::string& fault : step.cures) out.put("    for: " + fault, Ink::dim).end_line();
  }
  out.end_line();
  if (plan.steps.empty()) {
    out.put(plan.remaining.empty() ? "Nothing was found that needs fixing."
                                   : "No fix could be verified; what follows is advice.")
        .end_line();
  } else {
    out.put("Expected afterwards: ");
    print_verdict(plan.verdict_after, plan.remaining.empty() ? "no fault is left" : "this is left", out);
  }
  print_findings(plan.remaining, out);
  print_other_ways(plan, out);
  if (plan.verdict_after == Verdict::unknown) print_gaps(plan.before.gaps, out);
  return out.str();
}

std::string as_text(const Undone& undone, bool colour) {
  Terminal out(colour);
  if (undone.summaries.empty()) out.put("There is no fix to take back in this environment.").end_line();
  for (const std::string& summary : undone.summaries) out.put("Taken back: ", Ink::green).put(summary).end_line();
  if (!undone.leftovers.empty())
    out.put("That fix never finished, so all that was added since it began is gone too. It is kept in ")
        .put(undone.leftovers)
        .end_line();
  return out.str();
}

std::string as_text(const Advice& advice, bool colour) {
  Terminal out(colour);
  print_verdict(advice.verdict, advice.headline, out);
  std::vector<Strings> rows;
  for (const StackRow& row : advice.table) rows.push_back({row.layer, row.value, row.origin});
  rows.push_back({"Catalog", advice.catalog_date + age_of(advice.catalog_date),
                  "no network was used; later releases are unknown"});
  out.end_line().table(rows);
  if (!advice.commands.empty()) out.end_line();
  for (const std::string& command : advice.commands) out.put("  ").put(command, Ink::bold).end_line();
  if (!advice.remarks.empty()) out.end_line();
  for (const std::string& remark : advice.remarks) out.paragraph(remark);
  print_findings(advice.findings, out);
  print_gaps(advice.gaps, out);
  return out.str();
}

}  // namespace gpuvet
