#pragma once

#include "catalog/rows.h"

// What data/jetson.toml knows. Only a Jetson needs it, so it is not part of Catalog.
namespace gpuvet {

/// Releases of NVIDIA's system for Jetson, which brings the driver and CUDA.
struct JetPack {
  VersionRange jetson_linux;
  std::string name;  ///< "JetPack 6.1 or 6.2"
  Version cuda;
  bool runs_server_builds = false;
};

/// Null unless the machine is a Jetson with a known release.
const JetPack* jetpack_of(const Machine& machine);

/// Whether libraries and wheels for Arm servers run on a Jetson. Nothing if its release would decide, and is not known.
std::optional<bool> runs_server_builds(const Machine& machine);

/// "JetPack 6.1 or 6.2", or "your JetPack release".
std::string jetpack_in_words(const Machine& machine);

/// The Jetson whose chip a device tree calls `compatible`, such as "nvidia,tegra234". Empty for any other.
std::string jetson_with_chip(const std::string& compatible);

}  // namespace gpuvet
