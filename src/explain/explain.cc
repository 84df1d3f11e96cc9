// A text gives two kinds of evidence: versions, from which the usual rules predict faults, and messages, each with its
// possible causes. The most telling message leads. It confirms a predicted fault that is among its causes; otherwise it
// stands alone if it has one usual cause, or leaves the verdict `unknown`. Other errors are taken for its effects.
// Predictions that no message confirms are made less certain, and an error that nothing explains forbids `ok`.
#include "explain/explain.h"

#include <utility>

#include "explain/ranking.h"
#include "rules/advice.h"
#include "rules/conclude.h"
#include "rules/needs.h"
#include "rules/rules.h"
#include "util/format.h"

namespace gpuvet {
namespace {

using Weight = Symptom::Weight;

// The text names a release that has several builds, and the default one was taken.
bool cuda_is_guessed(const Build& build) { return build.cuda && build.cuda->origin.kind == Origin::Kind::guessed; }

Finding& add_symptom(const Symptom& symptom, Severity severity, Findings& findings) {
  Finding& finding = findings.add(RuleId(symptom.id), symptom.causes.front(), severity, symptom.summary);
  finding.subject.component = symptom.component;
  finding.place = symptom.place;
  finding.evidence = {symptom.quote};
  return finding;
}

// The lines behind the versions that a finding of this code is about.
void quote_facts(const Stack& stack, Finding& finding) {
  const bool is_about_driver = finding.code == Code::driver_too_old || finding.code == Code::minor_version_compat ||
                               finding.code == Code::ptx_too_new;
  for (const StatedFact& fact : stack.text.stated) {
    const bool bears_on_it = fact.name.starts_with("driver") ? is_about_driver
                             : fact.name == "gpu" ? finding.subject.gpu.has_value() || finding.code == Code::known_issue
                             : fact.name == "cudnn" ? finding.subject.component == "cudnn"
                                                    : fact.name != "framework";
    if (bears_on_it) add_once(finding.evidence, fact.quote);
  }
}

// A finding that the versions gave, and that could be what the symptom shows.
Finding* cause_among(std::vector<Finding>& findings, const Symptom& symptom) {
  for (const Code cause : symptom.causes) {
    Finding* finding = find_first(findings, [&](const Finding& each) {
      const bool is_harmless = each.severity == Severity::note;
      return each.code == cause && !each.is_seen && (!each.subject.workload || each.is_about(0)) &&
             (!is_harmless || symptom.severity == Severity::note);
    });
    if (finding != nullptr) return finding;
  }
  return nullptr;
}

void confirm(Finding& finding, const Symptom& symptom) {
  if (symptom.severity != Severity::note) finding.severity = symptom.severity;
  if (!finding.is_seen)
    finding.certainty = std::max(
        finding.certainty, symptom.weight == Weight::decides && finding.code != Code::known_issue ? Certainty::certain
                                                                                                  : Certainty::likely);
  finding.is_seen = true;
  finding.place = symptom.place;
  std::erase(finding.evidence, symptom.quote);
  finding.evidence.insert(finding.evidence.begin(), symptom.quote);
  // The fixes of a message that leaves the cause open are mostly for its likeliest cause.
  if (symptom.weight != Weight::decides && symptom.causes.front() != finding.code) return;
  append(finding.fixes, symptom.fixes);
  // An exact fix replaces the first piece of advice, and all about the driver. The rest are other ways out.
  bool is_first = true;
  for (Fix fix : symptom.advice) {
    fix.is_general = std::exchange(is_first, false) || info_of(finding.code).layer == Layer::driver;
    if (!fix.needs_root) finding.fixes.push_back(std::move(fix));
  }
}

void report_alone(const RuleInput& input, const Symptom& symptom, Severity severity, Findings& findings) {
  Finding& finding = add_symptom(symptom, severity, findings);
  finding.is_seen = symptom.weight == Weight::decides;
  finding.is_aside = !finding.is_seen;
  finding.certainty = symptom.causes.size() > 1 && finding.is_seen ? Certainty::likely : Certainty::certain;
  if (!symptom.detail.empty()) finding.evidence.push_back({"detail", symptom.detail});
  const CodeInfo& info = info_of(finding.code);
  if (info.another_build_helps && finding.is_seen && !symptom.is_outside_framework) {
    finding.subject.workload = ref_to(input.stack(), input.workload());
    const bool knows_machine = info.layer == Layer::driver ? input.driver().cuda.has_value() : !input.gpus().empty();
    if (info.layer && knows_machine) finding.fixes = use_another_build(input);
  }
  append(finding.fixes, symptom.fixes);
  append(finding.fixes, symptom.advice);
}

void report_candidates(const Symptom& symptom, Findings& findings) {
  Finding& finding = add_symptom(symptom, Severity::note, findings);
  finding.is_seen = true;
  finding.certainty = Certainty::possible;
  constexpr std::size_t most_shown = 5;
  Strings causes;
  for (const Code cause : symptom.causes) causes.emplace_back(name_of(cause));
  causes.resize(std::min(causes.size(), most_shown));
  if (causes.size() > 1) finding.evidence.push_back({"likeliest first", join(causes, ", ")});
  if (!symptom.detail.empty()) finding.evidence.push_back({"detail", symptom.detail});
  finding.fixes = symptom.fixes;
  append(finding.fixes, symptom.advice);
  findings.cannot_check(causes.size() > 1 ? "which of these it is: the text does not decide"
                                          : "whether this is the fault: the text does not decide",
                        "run: " + (symptom.ask.empty() ? "gpuvet check" : symptom.ask), true);
}

// Returns the finding's code.
Code report_symptom(const RuleInput& input, const Symptom& symptom, Severity severity, Findings& findings) {
  const bool says_nothing = symptom.weight == Weight::aside || symptom.weight == Weight::noise;
  if (Finding* cause = says_nothing ? nullptr : cause_among(findings.list, symptom)) {
    confirm(*cause, symptom);
    return cause->code;
  }
  if (says_nothing || symptom.weight == Weight::decides) {
    report_alone(input, symptom, severity, findings);
  } else {
    report_candidates(symptom, findings);
  }
  return symptom.causes.front();
}

// A lack of memory brings other errors after it. A mistake in the program does not make the GPU disappear.
bool is_open_beside(Code lead, const Symptom& symptom) {
  return symptom.weight == Weight::narrows || (symptom.weight == Weight::effect && lead == Code::not_a_stack_problem &&
                                               info_of(symptom.causes.front()).blames_stack());
}

// Returns the code that the leading symptom got, if one reports a failure.
std::optional<Code> weigh_symptoms(const RuleInput& input, Findings& findings) {
  std::optional<Code> lead;
  for (const Symptom& symptom : input.stack().text.symptoms) {
    // A fault that the versions predict is better evidence than a hint of another.
    if (symptom.weight == Weight::hint && reports_failure(symptom) && findings.verdict() > Verdict::unknown &&
        cause_among(findings.list, symptom) == nullptr)
      continue;
    if (!reports_failure(symptom)) {
      report_symptom(input, symptom, symptom.severity, findings);
    } else if (!lead) {
      lead = report_symptom(input, symptom, symptom.severity, findings);
    } else if (contains(symptom.causes, *lead)) {
      continue;
    } else if (symptom.weight == Weight::decides && info_of(symptom.causes.front()).blames_stack()) {
      // One fault of the stack brings a train of other errors. A lack of memory, or an open question, excuses none.
      if (findings.verdict() != Verdict::broken || symptom.severity == Severity::warning)
        report_alone(input, symptom, std::min(symptom.severity, Severity::warning), findings);
    } else if (is_open_beside(*lead, symptom) && findings.verdict() == Verdict::ok) {
      findings.cannot_check(
          formatted("whether this follows from it, on {}: {}", symptom.quote.label, symptom.quote.text),
          "run: " + (symptom.ask.empty() ? "gpuvet check" : symptom.ask), true);
    }
  }
  return lead;
}

// What the versions suggest and nothing in the text shows.
void weaken_unseen(const Stack& stack, const std::optional<Code>& lead, std::vector<Finding>& findings) {
  const bool runs = any(stack.text.symptoms, [](const Symptom& symptom) {
    return symptom.shows_it_runs && symptom.weight != Weight::noise;
  });
  for (Finding& finding : findings) {
    if (finding.is_seen || finding.is_aside || finding.severity == Severity::note) continue;
    const Build& build = stack.workload(finding.subject.workload ? finding.subject.workload->key : 0)->build;
    // Beside the error of one framework, another may just be lying in the environment. And a program that stops at a
    // mistake of its own may have got past what the versions predict.
    const bool is_doubtful =
        runs || cuda_is_guessed(build) || (lead && (build.key != 0 || !info_of(*lead).blames_stack()));
    finding.certainty = std::min(finding.certainty, is_doubtful ? Certainty::possible : Certainty::likely);
    if (is_doubtful) finding.severity = Severity::warning;
  }
  const auto is_refuted = [&](const Finding& finding) {
    return runs && !finding.is_seen && (finding.code == Code::driver_too_old || finding.rule == "other-major");
  };
  std::erase_if(findings, is_refuted);
}

// "An older driver is fine" must not stand beside "the driver is too old", nor "the toolkit does not count" beside a
// fault of the toolkit.
void drop_contradictions(std::vector<Finding>& findings) {
  const auto has = [&](std::initializer_list<Code> codes) {
    return any(findings, [&](const Finding& each) { return contains(codes, each.code); });
  };
  const bool blames_driver = has({Code::driver_too_old, Code::ptx_too_new, Code::forward_compat_unsupported});
  const bool blames_libraries = has({Code::library_missing, Code::library_shadowed, Code::library_too_old,
                                     Code::cudnn_mixed, Code::cuda_major_mismatch});
  const bool blames_toolkit = has({Code::toolkit_mismatch, Code::build_tools_missing, Code::ptx_too_new});
  std::erase_if(findings, [&](const Finding& each) {
    if (each.is_seen) return false;
    return (each.code == Code::minor_version_compat && blames_driver) ||
           (each.code == Code::library_newer && blames_libraries) ||
           (each.rule == "which-cuda" && (blames_toolkit || blames_libraries));
  });
}

void note_missing_facts(const RuleInput& input, Findings& findings) {
  const Stack& stack = input.stack();
  Strings missing;
  if (input.gpus().empty()) missing.emplace_back("the GPU");
  if (!input.driver().cuda) missing.emplace_back("the driver");
  if (!input.build().cuda || cuda_is_guessed(input.build()))
    missing.emplace_back("the CUDA that the framework was built with");
  // Builds drop a GPU some time before their toolkit does.
  const bool may_be_dropped =
      input.workload().code.empty() && input.build().cuda && any(input.gpus(), [&](const Gpu* gpu) {
        const Architecture* row = input.catalog().architecture(*gpu->capability);
        return row != nullptr && row->last_toolkit && (*row->last_toolkit)[0] == input.build().cuda->version[0];
      });
  if (may_be_dropped)
    findings.cannot_check("whether this build still has code for a GPU this old", "run: gpuvet check", true);
  if (stack.text.stated.empty() && stack.text.symptoms.empty()) {
    findings.cannot_check("anything: the text has no message or version that gpuvet knows",
                          "paste the whole error, or run: gpuvet check", true);
  } else if (!missing.empty()) {
    findings.cannot_check(
        listed(missing) + ": the text does not say",
        input.build().cuda && !cuda_is_guessed(input.build()) ? "run: nvidia-smi" : "run: gpuvet check", true);
  }
}

void say_which_cuda_counts(const RuleInput& input, Findings& findings) {
  const Variables meanings = {{"driver_cuda", "the newest that the driver offers; nothing that is installed"},
                              {"toolkit", "the installed toolkit"},
                              {"cuda", "what the framework was built with"}};
  const Framework* framework = input.catalog().framework(input.build().id);
  std::vector<Evidence> evidence;
  std::vector<Version> versions;
  for (const StatedFact& fact : input.stack().text.stated) {
    if (!meanings.contains(fact.name)) continue;
    evidence.push_back({fact.value, formatted("{} ({})", meanings.at(fact.name), fact.quote.label)});
    add_once(versions, *Version::parse(fact.value));
  }
  const std::optional<Fact> own = cuda_is_guessed(input.build()) ? std::nullopt : input.build().cuda;
  if (own) add_once(versions, own->version);
  const bool has_toolkit =
      any(input.stack().text.stated, [](const StatedFact& fact) { return fact.name == "toolkit"; });
  if (versions.size() < 2 || !has_toolkit) return;
  const bool brings_own = framework != nullptr && framework->brings_own_cuda;
  Finding& finding = findings.add(
      "which-cuda", Severity::note,
      brings_own
          ? formatted("of these CUDA versions, the one that counts is {}'s own{}; the toolkit is only for compiling",
                      input.build().name, own ? " " + own->version.str() : "")
          : "of these CUDA versions, the libraries that are installed must be of the framework's major; the driver "
            "must support that major");
  finding.is_aside = true;
  finding.evidence = evidence;
}

// Whether the messages show that the stack is not at fault. A line that every system prints shows that only where the
// text has nothing else to judge, or shows the GPU in use.
bool is_cleared_by_messages(const Stack& stack, const std::optional<Code>& lead) {
  const TextFacts& text = stack.text;
  if (lead) return !info_of(*lead).blames_stack() && text.symptoms.front().weight == Weight::decides;
  const auto has = [&](Weight weight) {
    return any(text.symptoms, [&](const Symptom& each) { return each.weight == weight; });
  };
  const bool has_versions = any(text.stated, [](const StatedFact& fact) { return fact.name != "framework"; });
  return has(Weight::decides) || (has(Weight::noise) && !text.tells_of_trouble && (!has_versions || text.reaches_gpu));
}

void note_what_is_open(const RuleInput& input, bool is_cleared, Findings& findings) {
  const TextFacts& text = input.stack().text;
  const bool is_explained =
      any(findings.list, [](const Finding& each) { return each.is_seen && each.severity == Severity::error; }) ||
      (!is_cleared && !text.symptoms.empty() && text.symptoms.front().weight == Weight::narrows &&
       text.symptoms.front().level == LogLevel::error);
  if (text.unknown_error && !is_explained) {
    findings.cannot_check(formatted("this error on {}, which gpuvet does not know: {}", text.unknown_error->label,
                                    text.unknown_error->text),
                          "to see whether the stack is sound, run: gpuvet check", true);
  }
  if (is_cleared || findings.verdict() != Verdict::ok) return;
  if (!any(findings.list, [](const Finding& each) { return each.code == Code::minor_version_compat; }))
    note_missing_facts(input, findings);
  if (text.tells_of_trouble && findings.verdict() == Verdict::ok)
    findings.cannot_check("what goes wrong: the versions fit, and the text has no error",
                          "paste the whole error, or run: gpuvet check", true);
}

// What the text shows comes first, unless it is harmless or open and something else is broken.
void put_in_order(Report& report, const std::optional<Code>& lead) {
  std::vector<Finding>& findings = report.findings;
  const auto comes_early = [&](const Finding& each) {
    return each.is_seen && (each.severity != Severity::note || report.verdict != Verdict::broken);
  };
  sort_by(findings, [&](const Finding& each) {
    const bool is_harmless = each.severity == Severity::note && each.code != lead;
    return std::tuple(!(comes_early(each) && each.code == lead),
                      !(comes_early(each) && !(is_harmless && report.verdict == Verdict::degraded)), each.is_aside);
  });
  Strings quoted;
  for (Finding& finding : findings) {
    std::erase_if(finding.evidence, [&](const Evidence& each) {
      if (each.kind != Evidence::Kind::quote) return false;
      const bool is_repeat = contains(quoted, each.label);
      quoted.push_back(each.label);
      return is_repeat;
    });
  }
}

std::string headline_of_text(const Report& report, const std::optional<Code>& lead, bool is_cleared) {
  const TextFacts& text = report.stack.text;
  if (report.verdict == Verdict::ok)
    return is_cleared ? "the stack is not at fault, and reinstalling will not help" : "these versions fit together";
  if (report.verdict == Verdict::degraded && lead == Code::feature_unsupported)
    return "the program asks for something that this GPU or system lacks";
  if (report.verdict != Verdict::unknown) return report.headline;
  if (text.unknown_error && (!lead || text.symptoms.front().weight == Weight::hint))
    return "gpuvet does not know this error";
  return text.stated.empty() && text.symptoms.empty() ? "nothing about GPUs or CUDA was found in this text"
                                                      : "this text is not enough to tell the cause";
}

Report judge_text(Stack stack, const Catalog& catalog) {
  stack.text.symptoms = ranked(std::move(stack.text.symptoms));
  const RuleInput input(stack, stack.workloads.front(), catalog);
  Findings findings = judge_workload(input);
  check_driver_suits_gpus(stack, catalog, findings);
  findings.not_checked = stack.unknowns;
  for (Finding& finding : findings.list) quote_facts(stack, finding);
  for (std::size_t i = 1; i < stack.workloads.size(); ++i) {
    for (Finding& finding : judge_workload({stack, stack.workloads[i], catalog}).list) {
      if (finding.severity != Severity::note) findings.list.push_back(std::move(finding));
    }
  }

  const std::optional<Code> lead = weigh_symptoms(input, findings);
  weaken_unseen(stack, lead, findings.list);
  const bool is_cleared = is_cleared_by_messages(stack, lead);
  note_what_is_open(input, is_cleared, findings);
  say_which_cuda_counts(input, findings);
  drop_contradictions(findings.list);

  stack.all_are_used = true;
  Report report = with_needs(conclude(std::move(stack), std::move(findings), catalog), catalog);
  put_in_order(report, lead);
  report.headline = headline_of_text(report, lead, is_cleared);
  return report;
}

}  // namespace

// A paraphrase is too weak to change a verdict. It only offers a cause where the text leaves that open.
Report explain(Stack stack, const Catalog& catalog) {
  const auto is_paraphrase = [](const Symptom& symptom) { return symptom.is_paraphrase; };
  if (any(stack.text.symptoms, is_paraphrase)) {
    Stack literal = stack;
    std::erase_if(literal.text.symptoms, is_paraphrase);
    Report report = judge_text(std::move(literal), catalog);
    if (report.verdict != Verdict::unknown) return report;
  }
  return judge_text(std::move(stack), catalog);
}

}  // namespace gpuvet
