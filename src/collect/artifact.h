#pragma once

#include <optional>

#include "util/text.h"

namespace gpuvet {

/// A jar, by its Maven coordinates.
struct Artifact {
  std::string group;
  std::string name;
  std::string version;
  std::string classifier;
  std::string origin;  ///< The file that it is known from.
  std::string jar;     ///< Where its build tool keeps it, whether or not it has been fetched.
};

/// A project's class path, as far as its build tool's files show it.
struct ProjectClassPath {
  std::vector<Artifact> artifacts;
  Strings gaps;           ///< What may add to it, and could not be read.
  Strings idle_profiles;  ///< Those of a Maven project that may change it, but only if the user asks for them.
  std::string next_step;  ///< What closes the gaps.
};

/// Whether it is one of ND4J's backends, DL4J's helpers or JavaCPP's presets for CUDA.
bool is_judged_artifact(const std::string& name);

/// From a name such as "nd4j-cuda-10.2-1.0.0-beta7-linux-x86_64.jar"; only for the artifacts that gpuvet judges.
std::optional<Artifact> artifact_of_jar(const std::string& path);

}  // namespace gpuvet
