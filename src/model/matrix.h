#pragma once

#include "model/report.h"

namespace gpuvet {

using Labels = std::map<std::string, std::string>;

/// Nodes that no rule can tell apart.
struct MachineType {
  Strings nodes;  ///< As the user or Slurm named them. The first stands for all.
  std::string label;
  Machine machine;
  std::string gpus;  ///< "4 x A100"
  std::string driver;
  std::string oddity;             ///< How it differs from the many others that have its GPUs.
  std::optional<Cpu> cpu;         ///< Only Kubernetes tells it.
  std::vector<Labels> selectors;  ///< Each set of labels that picks some of its Kubernetes nodes.
};

/// A report without its stack.
struct Cell {
  Verdict verdict = Verdict::unknown;
  std::optional<Verdict> before;  ///< With a change: the verdict without it.
  std::string headline;
  std::vector<StackRow> table;
  std::vector<Finding> findings;
  std::vector<NotChecked> not_checked;
  Shell shell = Shell::posix;

  [[nodiscard]] bool changes() const { return before && *before != verdict; }
  /// The root cause, or what is missing for a verdict; null or empty if there is none.
  [[nodiscard]] const Finding* cause() const {
    return findings.empty() || findings.front().severity == Severity::note ? nullptr : findings.data();
  }
  [[nodiscard]] Fix first_fix() const {
    return cause() != nullptr && !cause()->fixes.empty() ? cause()->fixes.front() : Fix();
  }
  [[nodiscard]] std::string reason() const {
    const NotChecked* item = find_first(not_checked, [](const NotChecked& each) { return each.decisive; });
    return cause() != nullptr ? cause()->summary : item != nullptr ? "not checked: " + item->what : "";
  }
};

/// What keeps a pod on the Kubernetes nodes where its target works.
struct NodeAffinity {
  /// A node has to match one term. It does if each label there has one of the values.
  using Term = std::map<std::string, Strings>;
  std::vector<Term> terms;  ///< None if it works nowhere.
  bool operator==(const NodeAffinity&) const = default;
};

struct MatrixRow {
  std::string target;
  std::vector<Cell> cells;  ///< One for each machine type.
  std::optional<NodeAffinity> affinity;
};

struct LeftOut {
  std::string name;
  std::string reason;
};

/// All that `matrix` says.
struct Matrix {
  Verdict verdict = Verdict::unknown;  ///< The worst.
  std::string headline;
  std::string change;  ///< "driver 580"
  std::vector<MachineType> machines;
  std::vector<MatrixRow> rows;
  std::vector<LeftOut> unreadable;
  std::vector<LeftOut> not_reached;
  Strings without_gpus;  ///< Kubernetes nodes that show no sign of an NVIDIA GPU.
};

}  // namespace gpuvet
