#pragma once

#include "loader/link_map.h"

namespace gpuvet {

/// The order in which Windows looks for a DLL, and what a process has done to change it.
class WindowsSearch {
 public:
  /// `own_folders` count as the program's folder.
  WindowsSearch(Inventory& inventory, const Scenario& scenario, const Catalog& catalog, Strings own_folders);

  void set_program(const std::string& program);
  void change(SearchChange change, const std::string& folder);

  /// `beside` is the folder of the DLL that is being opened by its path, if one is.
  [[nodiscard]] std::vector<Place> places(const std::string& name, DllSearch search, const std::string& beside) const;
  /// `path` with its last part in the case that the disk has.
  [[nodiscard]] std::string on_disk(const std::string& path) const;

 private:
  [[nodiscard]] bool is_assumed(const std::string& name) const;

  Inventory* inventory_;
  const Scenario* scenario_;
  const Catalog* catalog_;
  Strings program_folders_;
  bool knows_program_ = false;
  Strings added_;    ///< By AddDllDirectory, the last first.
  std::string set_;  ///< By SetDllDirectory.
  Strings path_;
};

}  // namespace gpuvet
