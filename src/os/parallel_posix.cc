#include "os/parallel.h"

#include "os/thread.h"

namespace gpuvet {

std::shared_ptr<void> start_thread(const std::function<void()>& work, ThreadUse use) {
  const auto own = std::make_shared<std::function<void()>>(work);
  const auto run = [](void* function) -> void* {
    (*static_cast<std::function<void()>*>(function))();
    return nullptr;
  };
  const std::optional<pthread_t> thread = start_pthread(run, own.get(), use);
  if (!thread) return nullptr;
  return {own.get(), [own, running = *thread](void* /*function*/) { pthread_join(running, nullptr); }};
}

}  // namespace gpuvet
