#pragma once

#include "collect/disk_inventory.h"

namespace gpuvet {

/// What to look at, and for which machine.
struct Survey {
  std::string target;
  Strings gpus;
  std::string driver;
  Strings variables;
  Strings catalogs;
  double driver_timeout = 10;
  Strings imports;
  bool will_build = false;
  std::string program = "/proc/self/exe";  ///< The gpuvet that runs child processes; empty if there is none.
};

/// What the commands and the library share: the catalog, this machine's files, and the process's own surroundings.
class Session {
 public:
  explicit Session(Survey survey);

  [[nodiscard]] const Catalog& catalog() const { return catalog_; }
  [[nodiscard]] const Survey& survey() const { return survey_; }
  DiskInventory& inventory() { return inventory_; }
  [[nodiscard]] const Scenario& scenario() const { return scenario_; }

  /// Fills in the scenario's machine: this one, with `--gpu` and `--driver` standing in.
  void read_machine(bool looks_here = true);
  void read_target();
  /// For a command that has to look at the target before it is named.
  void name_target(const std::string& argument) { survey_.target = argument; }

 private:
  Survey survey_;
  FileSystem files_;
  Scenario scenario_;
  Catalog catalog_;
  DiskInventory inventory_;
};

/// Nothing for an empty text. Throws Error on one that is not a driver's version.
std::optional<Version> driver_named(const std::string& text, const Catalog& catalog);
/// This process's variables, after `--env`.
Variables own_variables(const Strings& overrides);

}  // namespace gpuvet
