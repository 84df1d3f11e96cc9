#pragma once

#include "project/dockerfile.h"
#include "project/lock_file.h"
#include "project/settings.h"

namespace gpuvet {

/// The files of a folder that say what its project installs, the most exact first.
Strings project_files_in(FileSystem& files, const std::string& folder);
bool is_named_like_a_project_file(const std::string& path);

/// A lock file, a list of requirements, a Dockerfile or a Compose file: read once, and judged for any machine.
class Project {
 public:
  /// `others` are further files of the project, which a report names. Throws Error if the file cannot be used.
  Project(FileSystem& files, const std::string& path, const Catalog& catalog, Strings others = {});

  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] const ProjectSettings& settings() const { return settings_; }
  /// Those are for Linux, on whichever system they are built.
  [[nodiscard]] bool describes_images() const { return !instructions_.empty() || lock_file_.document["services"]; }
  /// `variables` are those of the user's shell.
  [[nodiscard]] Report judge(Selection selection, const Destination& destination, const Variables& variables) const;

 private:
  [[nodiscard]] Report judge_packages(Selection selection, const Destination& destination) const;

  FileSystem* files_;
  const Catalog* catalog_;
  std::string path_;
  Strings others_;
  ProjectSettings settings_;
  std::vector<Instruction> instructions_;
  LockFile lock_file_;
};

}  // namespace gpuvet
