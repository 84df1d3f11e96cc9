#include "render/option_names.h"

#include "util/pattern.h"

namespace gpuvet {
namespace {

const OptionName* option_with_flag(const std::string& flag) {
  static const std::vector<OptionName> options = {{"--gpu", "gpus", "GPU"},
                                                  {"--driver", "driver", "Driver"},
                                                  {"--python", "python", "Python"},
                                                  {"--platform", "platform", "System"},
                                                  {"--extra", "extras", "Extras"},
                                                  {"--group", "groups", "Groups"},
                                                  {"--environment", "environment", "Stage"},
                                                  {"--build-arg", "build_arguments", "Build arguments"},
                                                  {"--machine", "machine", ""},
                                                  {"--root", "root", ""},
                                                  {"--env", "env", ""},
                                                  {"--import", "imports", ""},
                                                  {"--gpu-memory", "gpu_memory_mib", ""},
                                                  {"--build", "", ""},
                                                  {"--catalog", "", ""}};
  return find_first(options, [&](const OptionName& each) { return each.flag == flag; });
}

// In a command, an option follows the program or an argument. In a sentence it is first, or follows a word like these.
bool is_in_a_sentence(std::string_view before) {
  static const Pattern lead(R"((?:^|\(|[.;] |\bas in:? |\b(?:with|without|from|to|use|add|or|and|which) )$)");
  return lead.occurs_in(before);
}

void rename_in_findings(std::vector<Finding>& findings, const OptionSpelling& spell) {
  for (Finding& finding : findings) {
    for (Evidence& each : finding.evidence) {
      if (each.kind == Evidence::Kind::plain) rename_options(each.text, spell);
    }
    for (Fix& fix : finding.fixes) rename_options(fix.summary, spell);
  }
}

template <class Result>
void rename_in_table_and_findings(Result& result, const OptionSpelling& spell) {
  for (StackRow& row : result.table) rename_options(row.origin, spell);
  rename_in_findings(result.findings, spell);
  for (NotChecked& item : result.not_checked) rename_options(item.next_step, spell);
}

}  // namespace

void rename_options(std::string& message, const OptionSpelling& spell) {
  // A value differs from the sentence's next word by a digit or an equals sign: a100, PATH=..., linux-x86_64.
  static const Pattern flag_and_value(R"((--[a-z][\w=-]*)(?: (\w[\w.]*=[^\s,;]*|[a-z-]*\d[\w.]*\w))?)");
  constexpr std::size_t most_options = 16;
  if (!mentions(message, "--")) return;
  std::string renamed;
  std::size_t done = 0;
  for (const auto& [offset, groups] : flag_and_value.locate_in(message, most_options)) {
    const OptionName* option = option_with_flag(groups[1]);
    const bool follows_another = done != 0 && offset == done + 1;
    if (option == nullptr || !(follows_another || is_in_a_sentence(std::string_view(message).substr(0, offset))))
      continue;
    const std::string own = spell(*option, groups[2]);
    renamed += message.substr(done, offset - done) + (follows_another ? "and " : "");
    renamed += own.empty() ? "the command line's " + groups[0] : own;
    done = offset + groups[0].size();
  }
  message = renamed + message.substr(done);
}

void rename_options(Report& report, const OptionSpelling& spell) { rename_in_table_and_findings(report, spell); }

void rename_options(Advice& advice, const OptionSpelling& spell) {
  rename_in_table_and_findings(advice, spell);
  for (std::string& remark : advice.remarks) rename_options(remark, spell);
}

void rename_options(Plan& plan, const OptionSpelling& spell) {
  rename_options(plan.before, spell);
  for (Step& step : plan.steps) rename_options(step.fix.summary, spell);
  rename_in_findings(plan.remaining, spell);
}

void rename_options(Fit& fit, const OptionSpelling& spell) {
  for (NotChecked& item : fit.not_checked) rename_options(item.next_step, spell);
}

}  // namespace gpuvet
