#include "collect/machine.h"

#include <gtest/gtest.h>

#include "helpers.h"
#include "host/nvml_child.h"
#include "loader/visible_gpus.h"
#include "os/disk.h"
#include "os/process.h"
#include "os/this_process.h"
#include "rules/rules.h"

namespace gpuvet {
namespace {

// A machine is a folder with the files that the kernel and the driver would show.
class MachineTest : public testing::Test {
 protected:
  void load_module(const std::string& release, const std::string& kind = "Open Kernel Module for x86_64") const {
    root_.write("/proc/driver/nvidia/version", "NVRM version: NVIDIA UNIX " + kind + "  " + release +
                                                   "  Release Build\nGCC version:  gcc version 12.2.0\n");
    root_.write("/proc/driver/nvidia/gpus/0000:3b:00.0/information",
                "Model: \t\t NVIDIA A100-PCIE-40GB\nIRQ: \t\t 10\nGPU UUID: \t GPU-0abc\n");
  }
  void install_driver() const {
    root_.write("/usr/lib64/libcuda.so.580.95.05", contents_of(NVML_DOUBLE));
    root_.link("/usr/lib64/libcuda.so.1", "libcuda.so.580.95.05");
    root_.write("/proc/sys/kernel/osrelease", "6.8.0-50-generic\n");
  }
  void run_gpus(const std::string& first, const std::string& second = "") const {
    const std::string a100 = "\ngpu 8 0 39000 NVIDIA A100\n";
    load_module("580.95.05");
    install_nvml("580.95.05" + a100 + first + (second.empty() ? "" : a100 + second));
  }
  void install_nvml(const std::string& orders) const {
    root_.write("/usr/lib64/libnvidia-ml.so.1", contents_of(NVML_DOUBLE));
    root_.write("/usr/lib64/nvml.txt", orders);
    root_.write("/dev/nvidiactl", "");
  }
  void plug_in(const std::string& device_id, const std::string& driver = "nouveau") const {
    const std::string device = "/sys/bus/pci/devices/0000:01:00.0/";
    root_.write(device + "vendor", "0x10de\n");
    root_.write(device + "class", "0x030000\n");
    root_.write(device + "device", device_id + "\n");
    if (!driver.empty()) root_.link(device + "driver", "../../drivers/" + driver);
  }
  [[nodiscard]] Machine read(std::chrono::milliseconds limit = std::chrono::seconds(60)) const {
    FileSystem files(disk(), root_.path());
    FileInventory inventory(files, catalog(), this_platform());
    return read_machine(
        inventory, {},
        [&](const std::string& library) {
          return run_child({GPUVET_PROGRAM, nvml_child_argument, root_.path() + library}, limit);
        },
        [&] { return log_; });
  }
  static std::string findings_on(const Machine& machine, const Variables& variables = {}) {
    Stack stack;
    stack.machine = machine;
    stack.variables = variables;
    mask_gpus(stack.machine.gpus, variables);
    Strings rules;
    for (const Finding& finding : judge(stack, catalog()).list)
      rules.push_back(outline({finding}) + "/" + finding.rule.str());
    return join(rules, ", ");
  }

  Scratch root_;
  std::string log_;
};

TEST_F(MachineTest, ARealH200ReadsAlikeFromNvmlAndFromProc) {
  const auto fixture = [](const std::string& name) { return contents_of(FIXTURES "/h200/" + name); };
  root_.write("/proc/driver/nvidia/version", fixture("proc-version.txt"));
  root_.write("/proc/driver/nvidia/gpus/0000:00:06.0/information", fixture("proc-information.txt"));
  root_.write("/dev/nvidiactl", "");
  const Machine from_proc = read();
  install_nvml("");
  FileSystem files(disk(), root_.path());
  FileInventory inventory(files, catalog(), this_platform());
  const Machine from_nvml = read_machine(inventory, {}, [&](const std::string& /*library*/) {
    return ChildResult{ChildResult::Ending::exited, fixture("nvml-answers.txt")};
  });
  for (const Machine& machine : {from_proc, from_nvml}) {
    const Gpu& gpu = machine.gpus.at(0);
    EXPECT_EQ(join({gpu.name, gpu.capability->str(), machine.driver.kernel->version.str()}, " "),
              "NVIDIA H200 9.0 580.178.04");
    EXPECT_EQ(findings_on(machine), "");
  }
  EXPECT_EQ(from_nvml.gpus[0].free_memory, 150109880320U);
}

TEST_F(MachineTest, NvmlGivesGpusWithCapabilityAndMemory) {
  load_module("580.95.05");
  install_nvml("580.95.05\ngpu 9 0 39000 NVIDIA H100 80GB HBM3\ngpu 8 9 200 NVIDIA GeForce RTX 4090\n");
  const Machine machine = read();
  ASSERT_EQ(machine.gpus.size(), 2U);
  EXPECT_EQ(machine.driver.kernel->version.str(), "580.95.05");
  EXPECT_EQ(machine.gpus[0].capability->str(), "9.0");
  EXPECT_EQ(machine.gpus[0].kind, GpuKind::datacenter);
  EXPECT_EQ(machine.gpus[1].kind, GpuKind::geforce);
  EXPECT_EQ(machine.gpus[1].free_memory, 200U << 20U);
  EXPECT_EQ(findings_on(machine), "note out-of-memory/memory-taken");
}

TEST_F(MachineTest, AHangingOrCrashingDriverLeavesWhatProcKnows) {
  load_module("535.104.05");
  install_nvml("535.104.05 hang");
  const Machine machine = read(std::chrono::milliseconds(200));
  EXPECT_EQ(findings_on(machine), "warning no-driver/driver-hangs");
  EXPECT_EQ(machine.gpus.at(0).capability->str(), "8.0");
  install_nvml("535.104.05 crash");
  EXPECT_EQ(findings_on(read()), "warning no-driver/driver-fails");
}

TEST_F(MachineTest, NvmlsRefusalsAreToldApart) {
  load_module("535.104.05");
  const Variables rows = {{"status 4", "error devices-hidden/device-permissions"},
                          {"status 9", "error no-driver/driver-unreachable"},
                          {"status 18", "error driver-library-mismatch/nvml-differs"},
                          {"", "error devices-hidden/none-granted"}};
  for (const auto& [orders, findings] : rows) {
    install_nvml("535.104.05 " + orders);
    EXPECT_EQ(findings_on(read()), findings);
  }
}

TEST_F(MachineTest, WithoutADriverThePciIdNamesTheChip) {
  plug_in("0x2204");
  const Machine machine = read();
  EXPECT_EQ(machine.gpus.at(0).capability->str(), "8.6");
  EXPECT_EQ(findings_on(machine), "error no-driver/module-not-loaded");
}

TEST_F(MachineTest, AContainerWithoutTheDevicesSaysSo) {
  load_module("535.104.05");
  root_.write("/.dockerenv", "");
  EXPECT_EQ(findings_on(read()), "error no-driver/not-passed-in");
}

TEST_F(MachineTest, NoGpuIsOnlyANoteEvenWithALeftoverDeviceFile) {
  root_.write("/dev/nvidiactl", "");
  EXPECT_EQ(findings_on(read()), "note no-driver/no-gpu-here");
}

TEST_F(MachineTest, OnWslTheDriverIsWindowss) {
  root_.write("/proc/sys/kernel/osrelease", "5.15.153.1-microsoft-standard-WSL2\n");
  root_.write("/dev/dxg", "");
  root_.write("/usr/lib/wsl/lib/libnvidia-ml.so.1", contents_of(NVML_DOUBLE));
  root_.write("/usr/lib/wsl/lib/nvml.txt", "581.29 gpu 12 0 16000 NVIDIA GeForce RTX 5080");
  const Machine machine = read();
  EXPECT_EQ(machine.kind, MachineKind::wsl);
  EXPECT_EQ(machine.driver.kernel->version.str(), "581.29");
  EXPECT_EQ(findings_on(machine), "");
}

TEST_F(MachineTest, AJetsonIsKnownByItsDeviceTree) {
  root_.write("/etc/nv_tegra_release", "# R36 (release)\n");
  root_.write("/proc/device-tree/model", "NVIDIA Jetson Orin Nano Developer Kit");
  EXPECT_EQ(read().gpus.at(0).capability->str(), "8.7");
}

TEST_F(MachineTest, AJetsonWithoutNvmlOrDeviceFilesIsSound) {
  root_.write("/etc/nv_tegra_release", "# R35 (release), REVISION: 4.1, GCID: 1, BOARD: t186ref, EABI: aarch64\n");
  root_.write("/proc/device-tree/model", "A carrier board");
  root_.write("/proc/device-tree/compatible", std::string("maker,board\0nvidia,tegra194\0", 28));
  const Machine machine = read();
  EXPECT_EQ(machine.gpus.at(0).capability.value().str(), "7.2");
  EXPECT_EQ(machine.jetson_linux.value().str(), "35.4.1");
  EXPECT_EQ(machine.driver.cuda.value().version.str(), "11.4");
  EXPECT_EQ(findings_on(machine), "");
}

TEST_F(MachineTest, AJetsonsNvmlIsNoCauseForAlarm) {
  root_.write("/etc/nv_tegra_release", "# R36 (release), REVISION: 4.3, GCID: 1, BOARD: generic, EABI: aarch64\n");
  root_.write("/proc/device-tree/compatible", "nvidia,tegra234");
  root_.write("/proc/driver/nvidia/version", "NVRM version: NVIDIA UNIX Open Kernel Module for aarch64  540.4.0 \n");
  for (const char* orders : {"540.4.0\ngpu 8 7 7000 Orin (nvgpu)\n", "540.4.0\n"}) {
    install_nvml(orders);
    const Machine machine = read();
    EXPECT_EQ(machine.gpus.at(0).name, "Jetson Orin");
    EXPECT_EQ(machine.gpus.at(0).kind, GpuKind::jetson);
    EXPECT_EQ(findings_on(machine), "") << orders;
  }
}

TEST_F(MachineTest, CudaVisibleDevicesIsReadUpToItsFirstInvalidEntry) {
  load_module("580.95.05");
  install_nvml("580.95.05\ngpu 8 0 39000 NVIDIA A100\ngpu 8 0 39000 NVIDIA A100\n");
  const Machine machine = read();
  for (const char* value : {"0", "1,0", "1,7", "GPU-1a"})
    EXPECT_EQ(findings_on(machine, {{"CUDA_VISIBLE_DEVICES", value}}), "") << value;
  for (const char* value : {"", "-1", "2", "7,0", "none", "GPU-9", "GPU-", "0,0", "MIG-123", "\"0\""}) {
    EXPECT_EQ(findings_on(machine, {{"CUDA_VISIBLE_DEVICES", value}}), "error devices-hidden/cuda-visible-devices")
        << value;
  }
}

// The statuses and counters are those of nvml.h.
TEST_F(MachineTest, TheHealthOfEachGpuComesFromNvml) {
  const std::vector<Strings> rows = {{"ecc 9 0 rows 1 0", "fabric 3 0", ""},
                                     {"lost 15", "", "error hardware-fault/off-the-bus"},
                                     {"ecc 0 0", "lost 15", "error hardware-fault/off-the-bus"},
                                     {"lost 4", "ecc 0 0", ""},
                                     {"ecc 0 2 rows 1 0", "", "warning hardware-fault/memory-errors-counted"},
                                     {"rows 0 1", "", "error hardware-fault/memory-errors-counted"},
                                     {"rows 0 1", "rows 0 0", "warning hardware-fault/memory-errors-counted"},
                                     {"mig 0", "", "error devices-hidden/mig-without-instances"},
                                     {"mig 2", "", ""},
                                     {"fabric 2 0", "", "error fabric-manager/fabric-not-ready"},
                                     {"fabric 3 999", "", "error fabric-manager/fabric-not-ready"},
                                     {"fabric 1 0", "", ""}};
  for (const Strings& row : rows) {
    run_gpus(row[0], row[1]);
    EXPECT_EQ(findings_on(read()), row[2]) << row[0] << ", " << row[1];
  }
}

TEST_F(MachineTest, AMigInstanceIsNamedByItsId) {
  run_gpus("mig 2");
  EXPECT_EQ(findings_on(read(), {{"CUDA_VISIBLE_DEVICES", "MIG-2def"}}), "");
  EXPECT_EQ(findings_on(read(), {{"CUDA_VISIBLE_DEVICES", "MIG-3def"}}), "error devices-hidden/cuda-visible-devices");
}

// modules.dep is as depmod writes it, and the variable as efivarfs shows it: four bytes of attributes, then the value.
TEST_F(MachineTest, WhyTheModuleIsNotLoaded) {
  const std::string modules = "/lib/modules/6.8.0-50-generic/modules.dep";
  const std::string secure_boot = "/sys/firmware/efi/efivars/SecureBoot-8be4df61-93ca-11d2-aa0d-00e098032b8c";
  install_driver();
  plug_in("0x2204", "");
  root_.write(modules, "kernel/drivers/video/fbdev/nvidia/nvidiafb.ko.zst:\n");
  EXPECT_EQ(findings_on(read()), "error kernel-module/module-not-built");
  root_.write(modules, "updates/dkms/nvidia.ko.zst:\n");
  root_.write(secure_boot, std::string("\6\0\0\0\0", 5));
  EXPECT_EQ(findings_on(read()), "error no-driver/module-not-loaded");
  root_.write(secure_boot, std::string("\6\0\0\0\1", 5));
  EXPECT_EQ(findings_on(read()), "error kernel-module/module-refused");
  plug_in("0x2204");
  EXPECT_EQ(findings_on(read()), "error kernel-module/other-module-has-gpu");
}

TEST_F(MachineTest, BlackwellNeedsTheOpenModule) {
  load_module("580.95.05", "x86_64 Kernel Module");
  root_.write("/proc/driver/nvidia/gpus/0000:3b:00.0/information", "Model: \t\t NVIDIA GeForce RTX 5090\n");
  install_nvml("580.95.05");
  EXPECT_EQ(findings_on(read()), "error kernel-module/needs-open-module");
  load_module("580.95.05", "x86_64 Kernel Module");
  install_nvml("580.95.05 gpu 8 0 39000 NVIDIA A100");
  EXPECT_EQ(findings_on(read()), "");
}

TEST_F(MachineTest, UvmIsNoFaultWhileItCanLoadAtFirstUse) {
  install_driver();
  run_gpus("");
  const std::string modules = "/lib/modules/6.8.0-50-generic/modules.dep";
  root_.write(modules, "updates/dkms/nvidia.ko:\nupdates/dkms/nvidia-uvm.ko: updates/dkms/nvidia.ko\n");
  EXPECT_EQ(findings_on(read()), "");
  root_.write(modules, "updates/dkms/nvidia.ko:\n");
  EXPECT_EQ(findings_on(read()), "error kernel-module/device-file-absent");
  root_.write("/.dockerenv", "");
  EXPECT_EQ(findings_on(read()), "error container-runtime/device-file-absent");
  root_.write("/dev/nvidia-uvm", "");
  EXPECT_EQ(findings_on(read()), "");
}

// NVIDIA/nvidia-container-toolkit#48 describes the symptom.
TEST_F(MachineTest, AContainerThatHasLostItsGpus) {
  load_module("580.95.05");
  install_nvml("580.95.05 status 999");
  root_.write("/dev/nvidia-uvm", "");
  EXPECT_EQ(findings_on(read()), "warning no-driver/driver-fails");
  root_.write("/.dockerenv", "");
  EXPECT_EQ(findings_on(read()), "error container-runtime/container-lost-gpus");
}

// As NVIDIA's guide to Fabric Manager has it for the HGX A100.
TEST_F(MachineTest, FabricManagerMattersOnlyWithNvSwitches) {
  run_gpus("", "ecc 0 0");
  root_.write("/proc/1/comm", "systemd\n");
  EXPECT_EQ(findings_on(read()), "");
  root_.write("/proc/driver/nvidia-nvswitch/devices/0000:c4:00.0/information", "");
  root_.write(
      "/var/lib/dpkg/status",
      "Package: nvidia-fabricmanager-575\nStatus: install ok installed\nSection: devel\nVersion: 575.57.08-1\n");
  EXPECT_EQ(findings_on(read()), "error fabric-manager/fabric-not-ready");
  EXPECT_EQ(read().health.fabric_manager->str(), "575.57.08");
  root_.write("/proc/812/comm", "nv-fabricmanage\n");
  EXPECT_EQ(findings_on(read()), "");
}

// The line is that of a container with Docker's default.
TEST_F(MachineTest, SharedMemoryMattersOnlyWithSeveralGpus) {
  root_.write("/proc/self/mounts", "shm /dev/shm tmpfs rw,nosuid,nodev,noexec,relatime,size=65536k,inode64 0 0\n");
  run_gpus("");
  EXPECT_EQ(findings_on(read()), "");
  run_gpus("", "ecc 0 0");
  EXPECT_EQ(findings_on(read()), "warning nccl-transport/nccl-shared-memory");
  EXPECT_EQ(findings_on(read(), {{"CUDA_VISIBLE_DEVICES", "1"}}), "");
}

TEST_F(MachineTest, OnlyAHardwareXidOfOneOfOurGpusCounts) {
  run_gpus("");
  log_ =
      "<4>[9.1] NVRM: Xid (PCI:0000:3b:00): 31, pid=7, name=python\n<4>[9.2] NVRM: Xid (PCI:0000:86:00): 79, pid=0\n";
  EXPECT_EQ(findings_on(read()), "");
  log_ += "<4>[9.3] NVRM: Xid (PCI:0000:3b:00): 48, pid=7, An uncorrectable double bit error\n";
  EXPECT_EQ(findings_on(read()), "warning hardware-fault/xid-of-hardware");
}

}  // namespace
}  // namespace gpuvet
