#include "render/json_parts.h"
#include "render/render.h"
#include "render/text_parts.h"
#include "util/format.h"

namespace gpuvet {
namespace {

// Side by side where they fit, since paths can be long.
void print_differences(const std::vector<Difference>& all, Difference::Relevance relevance, const char* title,
                       Terminal& out) {
  constexpr std::size_t widest = 40;
  std::vector<Strings> rows;
  for (const Difference& each : all) {
    if (each.relevance != relevance) continue;
    const auto shown = [&](std::size_t side) {
      return formatted("{}: {}", side == 0 ? "A" : "B", each.values.at(side).empty() ? "none" : each.values.at(side));
    };
    if (shown(0).size() <= widest) {
      rows.push_back({each.what, formatted("{:{}}  {}", shown(0), widest, shown(1))});
    } else {
      append(rows, {{each.what, shown(0)}, {"", shown(1)}});
    }
  }
  if (!rows.empty()) out.end_line().put(title, Ink::bold).end_line().table(rows);
}

void print_faults(const std::vector<Finding>& faults, Terminal& out) {
  for (const Finding& fault : faults) {
    if (!fault.is_effect)
      out.put(formatted("       {}[{}]: {}", name_of(fault.severity), name_of(fault.code), fault.summary)).end_line();
  }
}

}  // namespace

std::string as_text(const Comparison& comparison, bool colour) {
  Terminal out(colour);
  out.put(comparison.headline, Ink::bold).end_line().end_line();
  for (const Comparison::Side& side : comparison.sides) {
    out.put(&side == comparison.sides.data() ? "  A  " : "  B  ", Ink::dim).put(side.name + ": ");
    out.put(name_of(side.verdict), ink_of(side.verdict)).end_line();
    print_faults(side.own_faults, out);
  }
  if (!comparison.shared_faults.empty()) out.put("  both, as in A:", Ink::dim).end_line();
  print_faults(comparison.shared_faults, out);
  print_differences(comparison.differences, Difference::Relevance::cause, "What makes the difference:", out);
  print_differences(comparison.differences, Difference::Relevance::stack, "Other differences in the stack:", out);
  print_differences(comparison.differences, Difference::Relevance::other, "Places and packages:", out);
  return out.str();
}

std::string as_json(const Comparison& comparison) {
  const auto json_of_side = [](const Comparison::Side& side) {
    return Document::table()
        .set("name", side.name)
        .set("verdict", name_of(side.verdict))
        .set("summary", side.headline)
        .set("own_findings", json_of(side.own_faults, side.shell));
  };
  const auto json_of_difference = [](const Difference& each) {
    static constexpr Named<Difference::Relevance> relevances[] = {{Difference::Relevance::cause, "cause"},
                                                                  {Difference::Relevance::stack, "stack"},
                                                                  {Difference::Relevance::other, "other"}};

    return Document::table()
        .set("what", each.what)
        .set("a", text_or_null(each.values[0]))
        .set("b", text_or_null(each.values[1]))
        .set("relevance", name_in(relevances, each.relevance));
  };
  return printable_json(top_level()
                            .set("summary", comparison.headline)
                            .set("differences", array_of(comparison.differences, json_of_difference))
                            .set("shared_findings", json_of(comparison.shared_faults, comparison.sides[0].shell))
                            .set("a", json_of_side(comparison.sides[0]))
                            .set("b", json_of_side(comparison.sides[1])));
}

}  // namespace gpuvet
