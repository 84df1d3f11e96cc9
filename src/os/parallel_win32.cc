#include "os/parallel.h"

#include <system_error>
#include <thread>

namespace gpuvet {

std::shared_ptr<void> start_thread(const std::function<void()>& work, ThreadUse /*use*/) {
  try {
    return std::make_shared<std::jthread>(work);
  } catch (const std::system_error&) {
    return nullptr;
  }
}

}  // namespace gpuvet
