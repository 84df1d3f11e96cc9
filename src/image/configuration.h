#pragma once

#include "util/text.h"

namespace gpuvet {

/// What a Docker or OCI image says about the process that it starts.
struct ImageConfiguration {
  Strings variables;  ///< NAME=VALUE
  std::string user;
  std::string working_folder = "/";
  std::string entrypoint;           ///< The program alone, since its arguments may hold secrets.
  std::optional<std::string> home;  ///< Of a `user` other than root. Only the layers tell it.
};

}  // namespace gpuvet
