#pragma once

#include "cli/commands.h"
#include "collect/disk_inventory.h"
#include "model/finding.h"
#include "render/render.h"

namespace gpuvet {

/// What the commands share: the catalog, this machine's files, and the process's own surroundings.
class Session {
 public:
  explicit Session(Options options);

  [[nodiscard]] const Catalog& catalog() const { return catalog_; }
  DiskInventory& inventory() { return inventory_; }
  [[nodiscard]] const Scenario& scenario() const { return scenario_; }

  /// Fills in the scenario's machine: this one, with `--gpu` and `--driver` standing in.
  void read_machine(bool looks_here = true);
  void read_target();
  /// For a command that has to look at the target before it is named.
  void name_target(const std::string& argument) { options_.target = argument; }

 private:
  Options options_;
  FileSystem files_;
  Scenario scenario_;
  Catalog catalog_;
  DiskInventory inventory_;
};

/// This process's variables, after `--env`.
Variables own_variables(const Strings& overrides);
/// Every library that is read stays open, and several frameworks together have hundreds. `false` puts the limit back.
void allow_many_open_files(bool many);
bool wants_colour();
void print(const std::string& output);
void print_error(const std::string& message);
int exit_status_of(Verdict verdict, bool strict);

template <class Result>
void print(const Result& result, const Options& options) {
  if constexpr (std::is_same_v<Result, Report>) {
    if (options.format == "markdown") return print(as_markdown(result));
    if (options.format == "html") return print(as_html(result));
  }
  print(options.format == "json" ? as_json(result) : as_text(result, wants_colour()));
}

}  // namespace gpuvet
