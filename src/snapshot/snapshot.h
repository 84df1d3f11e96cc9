#pragma once

#include "model/change.h"
#include "model/inventory.h"

namespace gpuvet {

struct RecordedImport {
  std::string name;
  std::string version;
  std::string library;
  bool is_function = false;
};

/// How `RecordedFile::defines` names a symbol.
inline std::string symbol_key(std::string_view name, std::string_view version) {
  return std::string(name).append(version.empty() ? "" : "@").append(version);
}

/// What the loader would make of one file. Of its symbols, only those are kept that some choice of files would leave
/// undefined.
struct RecordedFile {
  Strings paths;  ///< With links followed; hard links give several.
  Lookup::Result result = Lookup::Result::found;
  std::string reason;
  LinkInfo object;
  Identity identity;
  GpuCode code;
  std::optional<Version> static_runtime;
  std::vector<RecordedImport> imports;
  std::vector<RecordedImport> version_needs;  ///< Without a name.
  Strings defines;
  Strings lacks_versions;
  Variables forwards;  ///< Of a DLL: where it passes on the exports that another file imports.
};

struct RecordedFolder {
  std::string path;
  Strings names;  ///< Those of NVIDIA's libraries, and on Windows all that are asked for, in the order of the disk.
};

struct Supplied {
  std::string file_name;
  Package package;
};

/// A target with all that a search for its libraries can come across.
struct RecordedTarget {
  Target target;
  Variables variables;
  std::string working_folder;  ///< Only if a relative path depends on it.
  std::vector<Preloads> preloads;
  Strings dll_folders;
  SystemSearch system;
  std::vector<Link> cache;  ///< From a library's name to its path.
  std::vector<RecordedFolder> folders;
  std::vector<Link> links;
  std::vector<RecordedFile> files;
  std::vector<Supplied> supplied;
  std::vector<Package> installed;
  std::vector<Pin> pins;
  std::vector<ReadProblem> problems;
};

struct Snapshot {
  Machine machine;
  std::optional<RecordedTarget> target;
};

}  // namespace gpuvet
