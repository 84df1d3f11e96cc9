#pragma once

#include "model/catalog_age.h"
#include "model/finding.h"
#include "model/stack.h"

namespace gpuvet {

/// What a workload asks of any machine.
struct Needs {
  std::optional<Version> cuda;
  std::optional<Version> driver;
  std::vector<Capability> native;  ///< The catalog's GPUs that it has code for.
  std::vector<Capability> jit;     ///< Those that only its PTX reaches.
  std::string gpus;                ///< The two lists in words.
};

struct WorkloadResult {
  std::string subject;
  Verdict verdict = Verdict::unknown;
  Needs needs;
};

/// What became of one GPU package.
struct PackageResult {
  GpuPackage package;
  bool is_judged = false;
  Verdict verdict = Verdict::unknown;
  Role role = Role::optional;
};

/// One line of the table that shows the stack.
struct StackRow {
  std::string layer;
  std::string value;
  std::string origin;
  Layer level = Layer::framework;
};

inline Shell usual_shell_of(const Platform& platform) {
  return platform.os == Os::windows ? Shell::powershell : Shell::posix;
}

/// All that the renderers see.
struct Report {
  Stack stack;
  Verdict verdict = Verdict::unknown;
  std::string headline;
  std::vector<StackRow> table;
  std::vector<WorkloadResult> workloads;
  std::vector<Finding> findings;
  std::vector<NotChecked> not_checked;
  std::vector<PackageResult> packages;
  std::optional<CatalogAge> catalog;  ///< Set if a newer catalog might give another answer.
  bool is_verbose = false;            ///< The user asked for every detail.
  std::optional<Shell> chosen_shell;

  /// The shell that its commands are written for.
  [[nodiscard]] Shell shell() const { return chosen_shell.value_or(usual_shell_of(stack.platform)); }

  /// True also where the verdict is only `degraded`, because something else works.
  [[nodiscard]] bool wanted_package_fails() const {
    for (std::size_t i = 0; i < workloads.size(); ++i) {
      if (workloads[i].verdict == Verdict::broken && stack.workloads[i].build.role == Role::wanted) return true;
    }
    return false;
  }
  [[nodiscard]] bool some_framework_works() const {
    for (std::size_t i = 0; i < workloads.size(); ++i) {
      const Workload& each = stack.workloads[i];
      if (workloads[i].verdict != Verdict::broken && each.build.kind == Build::Kind::framework && each.uses_gpu())
        return true;
    }
    return false;
  }
};

}  // namespace gpuvet
