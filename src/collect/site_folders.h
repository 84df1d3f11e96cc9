#pragma once

#include "files/file_system.h"
#include "model/machine.h"

namespace gpuvet {

/// Builds sys.path as Python's `site` does.
class SearchPath {
 public:
  /// Turns a line of a .pth file in a site folder into a path.
  using PathOf = std::function<std::string(const std::string& line, const std::string& site)>;

  SearchPath(FileSystem& files, PathOf path_of) : files_(&files), path_of_(std::move(path_of)) {}

  [[nodiscard]] const Strings& folders() const { return folders_; }
  /// False if it is absent or there already.
  bool add(const std::string& folder);
  /// With what its .pth files add.
  void add_site(const std::string& folder);

 private:
  void add_lines(const std::string& site, std::string_view text);
  void add_editable_packages(const std::string& finder);

  FileSystem* files_;
  PathOf path_of_;
  Strings folders_;
  std::vector<FileId> seen_;
};

struct PythonLayout {
  std::string base_prefix;
  std::string venv;          ///< Empty outside one.
  std::string library_name;  ///< "python3.11"
  bool sees_system = true;
};

/// The folders that Python imports packages from, in order: PYTHONPATH, the venv, the user's, the system's, each
/// followed by what its .pth files add.
Strings site_folders(FileSystem& files, const PythonLayout& layout, const Scenario& scenario);

/// The user's own, whether or not it exists; empty if Python ignores it.
std::string user_site(const PythonLayout& layout, const Scenario& scenario);

}  // namespace gpuvet
