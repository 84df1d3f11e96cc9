#include "catalog/windows_builds.h"

namespace gpuvet {

bool is_published_for_windows(const Framework& framework, const Version& release) {
  return !framework.windows_loads.empty() && framework.on_windows.holds(release);
}

Catalog with_windows_builds(Catalog catalog) {
  std::vector<Release> releases;
  for (Release release : *catalog.releases) {
    const Framework& framework = *catalog.framework(release.framework);
    if (!release.conda.empty() || !is_published_for_windows(framework, release.version)) continue;
    // PyPI's build of such a framework is the one for the CPU, so every other needs its tag.
    if (framework.brings_own_cuda) release.is_default = false;
    releases.push_back(std::move(release));
  }
  for (Framework& framework : catalog.frameworks)
    std::erase_if(framework.uses, [&](const std::string& id) { return catalog.component(id)->is_linux_only; });
  catalog.os = Os::windows;
  catalog.releases = Lazy<std::vector<Release>>([releases] { return releases; });
  catalog.builds = Lazy<std::vector<PackageBuild>>([] { return std::vector<PackageBuild>(); });
  return catalog;
}

}  // namespace gpuvet
