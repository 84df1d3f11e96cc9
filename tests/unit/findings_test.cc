// Findings, facts and fixes as data: what no sentence of the output shows.
#include <gtest/gtest.h>

#include <set>

#include "commands/commands.h"
#include "files/memory_tree.h"
#include "helpers.h"
#include "model/shared_process.h"
#include "os/this_process.h"
#include "render/shell.h"
#include "rules/conclude.h"
#include "rules/rules.h"

namespace gpuvet {
namespace {

/// Commands on files in memory, with no machine around them.
class InMemory : public testing::Test {
 protected:
  MemoryTree files_;
  Host host_;
  Context context_ = {&files_, &host_};
};

TEST(RuleTable, HasEachIdOnce) {
  std::set<std::string_view> ids;
  for (const Rule& rule : rule_table) EXPECT_TRUE(ids.insert(rule.id).second) << rule.id;
  for (const KnownIssue& issue : catalog().known_issues) EXPECT_FALSE(ids.contains(issue.id)) << issue.id;
}

TEST(CodeTable, NamesAndRanksEachCodeOnce) {
  std::set<std::size_t> ranks;
  for (const Code code : all_codes()) {
    EXPECT_EQ(code_named(name_of(code)), code);
    EXPECT_TRUE(ranks.insert(report_rank(code)).second) << name_of(code);
  }
  EXPECT_EQ(ranks.size(), load_code_help().size());
}

TEST_F(InMemory, ASymptomHasItsFileAndLine) {
  files_.add_file("/job.log", "epoch 1\n\nFailed to initialize NVML: Driver/library version mismatch\n");
  const Report report = explain({{.target = "/job.log"}}, context_);
  ASSERT_FALSE(report.findings.empty());
  EXPECT_EQ(report.findings.front().place, (Location{"/job.log", 3}));
}

TEST_F(InMemory, AFactSaysHowItIsKnown) {
  const auto cuda_in = [&](const char* text) {
    return explain({.text = text}, context_).stack.workloads.front().build.cuda.value().origin;
  };
  EXPECT_EQ(cuda_in("PyTorch version: 2.5.1\nCUDA used to build PyTorch: 12.1").kind, Origin::Kind::stated);
  EXPECT_EQ(cuda_in("PyTorch version: 2.5.1\nCUDA used to build PyTorch: 12.1").where, "line 2");
  EXPECT_EQ(cuda_in("PyTorch version: 2.5.1").kind, Origin::Kind::guessed);
  const Report assumed = explain({{.driver = "580"}, false, "PyTorch version: 2.5.1"}, context_);
  EXPECT_EQ(assumed.stack.machine.driver.kernel.value().origin.kind, Origin::Kind::assumed);
}

TEST_F(InMemory, AdviceIsAboutTheLineThatAskedForTheBuild) {
  const std::pair<const char*, const char*> rows[] = {
      {"/requirements.txt", "numpy\n# a comment\ntorch==2.10.0+cu130\n"},
      {"/pyproject.toml", "[project]\ndependencies = [\n  'torch==2.10.0+cu130',\n]\n"},
      {"/environment.yml", "dependencies:\n  - pip:\n    - torch==2.10.0+cu130\n"}};
  for (const auto& [path, text] : rows) {
    files_.add_file(path, text);
    const Advice advice = advise({{.gpus = {"a100"}, .driver = "535", .python = "3.12"}, {}, {path}}, context_);
    ASSERT_EQ(outline(advice.findings), "error driver-too-old") << path;
    EXPECT_EQ(advice.findings.front().place, (Location{path, 3}));
  }
}

TEST_F(InMemory, AnImageSaysItsOwnPlatformWhateverTheHostIs) {
  class ArmHost : public Host {
    [[nodiscard]] Platform platform() const override { return {Os::linux_os, Cpu::aarch64, Version{2, 39}}; }
  };
  const ArmHost arm;
  files_.add_file("/image/bin/sh", contents_of("/bin/sh"));
  const Platform own = check({}, {&files_, &arm}).stack.platform;
  EXPECT_EQ(own.cpu, Cpu::aarch64);
  EXPECT_EQ(own.glibc, (Version{2, 39}));
  const Platform image = check({.target = "/bin/sh", .root = "/image"}, {&files_, &arm}).stack.platform;
  EXPECT_EQ(image.cpu, this_platform().cpu);
  EXPECT_FALSE(image.glibc);
}

// vllm is loaded after flashinfer, which is loaded after torch.
Stack chain_of_three() {
  std::vector<Consumer> consumers(3);
  consumers[0].build = {.name = "torch"};
  consumers[1].build = {.kind = Build::Kind::extension, .name = "flashinfer", .hosts = {{.name = "torch"}}};
  consumers[2].build = {.kind = Build::Kind::extension, .name = "vllm", .hosts = {{.name = "flashinfer"}}};
  link_consumers(consumers);
  Stack stack;
  for (const Consumer& consumer : consumers) stack.workloads.push_back({consumer.build});
  return stack;
}

TEST(Subjects, AFaultBreaksAllThatIsLoadedAfterIt) {
  for (std::size_t faulty = 0; faulty < 3; ++faulty) {
    Stack stack = chain_of_three();
    stack.workloads[faulty].build.lost_files = {"/gone.py"};
    const Report report = conclude(stack, judge(stack, catalog()), catalog());
    for (std::size_t i = 0; i < 3; ++i)
      EXPECT_EQ(report.workloads[i].verdict == Verdict::broken, i >= faulty) << faulty << " " << i;
  }
}

TEST(Subjects, FindingsAreMergedByCulpritAndNotBySentence) {
  const auto count_for = [](const Strings& summaries, const Strings& culprits) {
    Findings findings;
    for (std::size_t i = 0; i < 2; ++i)
      findings.add("missing-symbol", Severity::error, summaries[i]).subject.culprit = culprits[i];
    return conclude({}, findings, catalog()).findings.size();
  };
  EXPECT_EQ(count_for({"same", "same"}, {"liba", "libb"}), 2U);
  EXPECT_EQ(count_for({"same", "same"}, {"", ""}), 2U);
  EXPECT_EQ(count_for({"one", "other"}, {"liba", "liba"}), 1U);
}

TEST(PosixShell, SpellsEachActionAndQuotesWhatIsLiteral) {
  using Verb = PackageAction::Verb;
  const std::pair<Actions, const char*> rows[] = {
      {{}, ""},
      {{PackageAction{Verb::install, Installer::pip, "/my env/python", "", {"a>=1"}}},
       "'/my env/python' -m pip install 'a>=1'"},
      {{PackageAction{Verb::install_again, Installer::uv, "python", "", {"a"}}},
       "uv pip install --python python --reinstall --no-deps a"},
      {{PackageAction{Verb::remove, Installer::conda, "mamba", "/env", {"a"}}}, "mamba remove -p /env -y --force a"},
      {run_as_root({"rm", Word("/a b/lib", Word::Form::prefix), "*"}), "sudo rm '/a b/lib'* '*'"},
      {{SetVariables{{{"A", Word("x y", Word::Form::in_home)}, {"B", "~/$(x)"}}, {"C"}}},
       "unset C; export A=~/'x y' B='~/$(x)'"},
      {{PrependFolder{"P", "/a b"}}, "export P='/a b'${P:+:$P}"},
      {{Link{"/l/a", "/x"}, Link{"/l/b", "/y"}}, "mkdir -p /l && ln -sf /x /l/a && ln -sf /y /l/b"}};
  for (const auto& [actions, line] : rows) EXPECT_EQ(command_in(Shell::posix, actions), line);
}

}  // namespace
}  // namespace gpuvet
