#pragma once

#include <string>

#include "commands/commands.h"

namespace gpuvet {

enum ExitStatus { exit_ok = 0, exit_broken = 1, exit_bad_call = 2, exit_unknown = 3 };

struct Options : CheckRequest {
  std::string library;
  std::string code;
  Strings files;
  Strings words;  ///< The command of `run`, or the requirements of `advise`.

  std::string format = "text";
  std::optional<Shell> shell;
  double timeout = 60;
  bool quick = false;
  bool here = false;
  bool strict = false;
  bool verbose = false;
  bool apply = false;
  bool undo = false;
  bool yes = false;
  bool force = false;

  // For models.
  std::uint64_t context = 0;
  std::uint64_t batch = 1;
  std::uint64_t gpu_memory = 0;

  // For clusters.
  Strings targets;
  Strings machines;
  bool machine_only = false;
  bool slurm = false;
  Strings partitions;
  Strings srun_options;
  int cluster_timeout = 0;  ///< 0 for the default.
  bool kubernetes = false;
  KubernetesRequest kubectl;
  std::string save;

  // For packagers.
  Strings built_with;
  std::uint64_t max_size = 0;
  std::string output;
  Strings sources;
  Strings licences;
  bool depend = false;
  bool vendor = false;
};

/// Each prints its result and returns the exit status, or throws Error on input that cannot be used.
int run_check(const Options& options);
int run_why(const Options& options);
int run_inspect(const Options& options);
int run_explain(const Options& options);
int run_fix(const Options& options);
int run_run(const Options& options);
int run_advise(const Options& options);
int run_fit(const Options& options);
int run_probe(const Options& options);
int run_audit(const Options& options);
int run_bundle(const Options& options);
int run_snapshot(const Options& options);
int run_diff(const Options& options);
int run_matrix(const Options& options);
int run_mcp(const Options& options);
int run_help(const Options& options);

}  // namespace gpuvet
