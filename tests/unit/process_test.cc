// `check --pid` on a described /proc. tests/rules/test_process_rules.py has real processes, but no real GPU around
// them.
#include <gtest/gtest.h>

#include "commands/commands.h"
#include "files/memory_tree.h"
#include "helpers.h"

namespace gpuvet {
namespace {

// The host has a GPU and its device files, and process 7 runs in a Docker container.
Report check_containers_process(bool is_gpu_passed_in) {
  MemoryTree files;
  files.add_file("/proc/driver/nvidia/version", "NVRM version: NVIDIA UNIX x86_64 Kernel Module  580.95.05  Release\n");
  files.add_file("/proc/driver/nvidia/gpus/0000:3b:00.0/information", "Model: \t\t NVIDIA A100-PCIE-40GB\n");
  files.add_file("/dev/nvidiactl", "");
  files.add_file("/proc/7/maps", "400000-401000 r-xp 00000000 08:01 12   /app/train\n");
  files.add_file("/proc/7/cmdline", "/app/train");
  files.add_file("/proc/7/environ", "PATH=/app");
  files.add_link("/proc/7/exe", "/app/train");
  files.add_link("/proc/7/cwd", "/");
  files.add_file("/proc/7/root/app/train", contents_of(NVML_DOUBLE), true);
  files.add_file("/proc/7/root/.dockerenv", "");
  if (is_gpu_passed_in) files.add_file("/proc/7/root/dev/nvidiactl", "");
  const Host host;
  CheckRequest request;
  request.pid = 7;
  return check(request, {&files, &host});
}

TEST(ProcessInContainer, HasOnlyTheDevicesThatWerePassedIn) {
  for (const bool is_passed_in : {true, false}) {
    const Report report = check_containers_process(is_passed_in);
    EXPECT_EQ(report.stack.machine.container, "Docker");
    EXPECT_EQ(report.stack.machine.has_devices, is_passed_in);
    EXPECT_FALSE(report.stack.machine.driver.is_elsewhere);
    EXPECT_EQ(any(report.findings, [](const Finding& each) { return each.rule == "not-passed-in"; }), !is_passed_in)
        << outline(report.findings);
  }
}

}  // namespace
}  // namespace gpuvet
