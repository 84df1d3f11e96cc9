#include "host/image_tools.h"
#include "util/error.h"
#include "util/format.h"

namespace gpuvet {

File save_with_own_tool(const std::string& name, const std::function<void(const std::string&)>& /*on_progress*/) {
  throw Error(
      formatted("gpuvet.exe reads only a saved image. Run `docker save -o image.tar {}`, and name that file", name));
}

}  // namespace gpuvet
