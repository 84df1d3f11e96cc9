#pragma once

#include "apply/listing.h"

namespace gpuvet {

/// Knows which files a fix wrote: gpuvet's own, and those that the installer recorded for the packages that it was
/// asked for. Somebody else may write to the environment at the same time, so being new proves nothing.
class Authorship {
 public:
  void add_command(const Strings& command);
  void add_file(const std::string& path, const std::string& text);
  void add_link(const std::string& path, const std::string& target);

  /// Reads the RECORD and conda-meta files among `changed_paths`. A package counts if a command named it, or if one
  /// that counts requires it; `all_paths` is searched for the metadata that says so.
  void read_package_records(const Strings& changed_paths, const Strings& all_paths);

  [[nodiscard]] bool knows(const std::string& path) const { return contents_.contains(path); }
  /// `state` has its content filled in.
  [[nodiscard]] bool wrote(const std::string& path, const FileState& state) const;

 private:
  void read_wheel_record(const std::string& metadata);
  void read_conda_record(const std::string& metadata);

  Strings packages_;
  std::multimap<std::string, std::string> contents_;
};

/// A file's SHA-256 as FileState holds it, or nothing if it cannot be read.
std::string content_of(const std::string& path);

}  // namespace gpuvet
