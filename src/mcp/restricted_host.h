#pragma once

#include "commands/context.h"
#include "util/error.h"

namespace gpuvet {

/// What an assistant may have of a host. It starts nothing but the query of the system's NVML, and it has no streams:
/// standard input carries the protocol, and a pipe could keep the server waiting for ever. What is added to Host later
/// stays out until it is listed here.
class RestrictedHost final : public Host {
 public:
  explicit RestrictedHost(const Host& host) : host_(&host) {}

  [[nodiscard]] Platform platform() const override { return host_->platform(); }
  [[nodiscard]] Variables variables() const override { return host_->variables(); }
  [[nodiscard]] std::string working_folder() const override { return host_->working_folder(); }
  [[nodiscard]] Owner owner() const override { return host_->owner(); }
  [[nodiscard]] std::optional<std::chrono::sys_days> today() const override { return host_->today(); }
  [[nodiscard]] std::string kernel_log() const override { return host_->kernel_log(); }
  [[nodiscard]] ChildResult ask_nvml(const std::string& library, std::chrono::milliseconds limit) const override {
    return host_->ask_nvml(library, limit);
  }
  [[nodiscard]] std::unique_ptr<FileTree> open_squashfs(const std::string& path, std::uint64_t offset) const override {
    return host_->open_squashfs(path, offset);
  }
  [[nodiscard]] File save_image(const std::string& /*name*/,
                                const std::function<void(const std::string&)>& /*on_progress*/) const override {
    throw Error("this server pulls no image. Save it to a file, as `docker save` does, and name that");
  }

 private:
  const Host* host_;
};

}  // namespace gpuvet
