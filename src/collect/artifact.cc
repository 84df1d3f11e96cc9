#include "collect/artifact.h"

#include "util/path.h"
#include "util/pattern.h"

namespace gpuvet {

bool is_judged_artifact(const std::string& name) {
  const std::optional<Artifact> artifact = artifact_of_jar(name + "-1.jar");
  return artifact && artifact->name == name;
}

std::optional<Artifact> artifact_of_jar(const std::string& path) {
  static const Pattern jar_name(
      R"(^((?:nd4j|deeplearning4j)-cuda-\d+\.\d+(?:-platform|-preset)?|nd4j-native(?:-platform|-preset)?)"
      R"(|cuda(?:-platform)?(?:-redist(?:-[a-z]+)?)?)-(\d.*?)(?:-((?:linux|windows|macosx|android|ios)-.*))?\.jar$)");
  const std::optional<Strings> fields = jar_name.first_in(name_of(path));
  if (!fields) return std::nullopt;
  return Artifact{"", fields->at(1), fields->at(2), fields->at(3), path, path};
}

}  // namespace gpuvet
