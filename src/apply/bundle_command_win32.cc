#include "apply/commands.h"
#include "util/error.h"

namespace gpuvet {

Bundled bundle(const BundleRequest& /*request*/, const Context& /*context*/) {
  throw Error("bundle makes packages for Linux, which takes the Linux program. It runs under WSL");
}

}  // namespace gpuvet
