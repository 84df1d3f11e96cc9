#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "model/gpu_code.h"
#include "model/origin.h"
#include "model/platform.h"
#include "util/names.h"
#include "util/version.h"

namespace gpuvet {

enum class GpuKind { unknown, geforce, workstation, datacenter, jetson };
inline constexpr Named<GpuKind> gpu_kind_names[] = {{GpuKind::unknown, "unknown"},
                                                    {GpuKind::geforce, "geforce"},
                                                    {GpuKind::workstation, "workstation"},
                                                    {GpuKind::datacenter, "datacenter"},
                                                    {GpuKind::jetson, "jetson"}};

/// Where a GPU stands with the NVLink fabric. Only Hopper and later say.
enum class Fabric { unknown, not_started, joining, failed, joined };
inline constexpr Named<Fabric> fabric_names[] = {{Fabric::unknown, ""},
                                                 {Fabric::not_started, "not-started"},
                                                 {Fabric::joining, "joining"},
                                                 {Fabric::failed, "failed"},
                                                 {Fabric::joined, "joined"}};

struct GpuHealth {
  std::uint64_t uncorrected_errors = 0;  ///< Of ECC, since the driver was loaded.
  bool waits_for_reset = false;          ///< To remap a row or retire a page with such an error.
  bool cannot_remap = false;
  std::vector<int> xids;  ///< Those in the kernel's log that mean hardware.
  bool is_in_mig_mode = false;
  std::optional<Strings> mig_ids;  ///< Of its instances; nothing if they are not known.
  Fabric fabric = Fabric::unknown;
};

struct Gpu {
  std::string name;
  std::optional<Capability> capability;
  GpuKind kind = GpuKind::unknown;
  Origin origin;
  std::string uuid;
  std::optional<std::uint64_t> total_memory;
  std::optional<std::uint64_t> free_memory;
  std::string bound_to;       ///< The kernel driver that holds the device, where /sys shows one.
  bool assumed = false;       ///< Named by the user rather than found here.
  bool driver_works = false;  ///< The running driver lists it, which beats any table.
  bool visible = true;        ///< Not masked by CUDA_VISIBLE_DEVICES.
  GpuHealth health;
};

/// How asking NVML went.
enum class DriverQuery { not_asked, answered, no_library, not_loaded, mismatch, no_permission, failed, crashed, hung };

enum class ModuleKind { unknown, open, proprietary };
inline constexpr Named<ModuleKind> module_kind_names[] = {
    {ModuleKind::unknown, ""}, {ModuleKind::open, "open"}, {ModuleKind::proprietary, "proprietary"}};

struct Driver {
  std::optional<Fact> kernel;   ///< The kernel module, or on WSL the Windows driver.
  std::optional<Fact> library;  ///< The system's own user-space half.
  std::optional<Fact> cuda;     ///< The newest CUDA that it offers, where that was stated rather than looked up.
  /// The machine is not this one: its driver is taken to supply libcuda and NVML at the ld.so.cache step.
  bool assumed = false;
  /// It was read on another machine, or on the host of an image, so its libraries too come in at that step.
  bool is_elsewhere = false;
  bool has_libcuda = false;
  DriverQuery query = DriverQuery::not_asked;
  std::string query_library;
  std::string query_error;
  int status = 0;  ///< What nvmlInit returned.
  ModuleKind module = ModuleKind::unknown;

  [[nodiscard]] const std::optional<Fact>& release() const { return kernel ? kernel : library; }
  [[nodiscard]] bool query_failed() const {
    return query == DriverQuery::failed || query == DriverQuery::crashed || query == DriverQuery::hung;
  }
};

/// Decides where the driver comes from, and how its releases are numbered.
enum class MachineKind { linux_pc, wsl, jetson, windows };
inline constexpr Named<MachineKind> machine_kind_names[] = {{MachineKind::linux_pc, "linux"},
                                                            {MachineKind::wsl, "wsl"},
                                                            {MachineKind::jetson, "jetson"},
                                                            {MachineKind::windows, "windows"}};

/// What can keep a machine's GPUs from working, below the driver's libraries. A sound machine has next to none of it.
struct Health {
  std::string kernel_without_module;    ///< The running kernel's release, if NVIDIA's module is not built for it.
  bool demands_signed_modules = false;  ///< Read only where the module is not loaded.
  bool lacks_uvm = false;               ///< And libcuda cannot load it at first use.
  int lost_gpus = 0;
  bool has_nvswitch = false;
  bool lacks_fabric_manager = false;
  std::optional<Version> fabric_manager;             ///< The one that is installed and does not run.
  std::optional<std::uint64_t> small_shared_memory;  ///< The bytes of /dev/shm, if they are few.
};

struct Machine {
  std::vector<Gpu> gpus;
  Driver driver;
  MachineKind kind = MachineKind::linux_pc;
  std::optional<Cpu> cpu;  ///< Where it was seen or stated. A machine without a GPU is not the one that is meant.
  std::optional<Version> jetson_linux;  ///< A Jetson's release of its system and driver, also called L4T.
  std::string container;                ///< "Docker", "Apptainer" and so on; empty outside one.
  bool has_devices = false;             ///< The driver's device files exist.
  Strings forbidden_devices;            ///< Those that this user may not open.
  Health health;

  /// The release of the driver's libraries, if it is not the kernel module's as it has to be.
  [[nodiscard]] std::optional<Version> odd_driver_library() const {
    const bool differs = driver.kernel && driver.library && driver.library->version != driver.kernel->version;
    return differs && kind == MachineKind::linux_pc ? std::optional(driver.library->version) : std::nullopt;
  }
};

using Variables = std::map<std::string, std::string>;

inline std::string value_of(const Variables& variables, const std::string& name) {
  const auto found = variables.find(name);
  return found == variables.end() ? "" : found->second;
}

/// NAME=VALUE for each, as a new process takes them.
inline Strings assignments_of(const Variables& variables) {
  Strings assignments;
  for (const auto& [name, value] : variables) assignments.push_back(name + "=" + value);
  return assignments;
}

/// Libraries that a fix has Python open by their paths.
struct Preloads {
  Strings modules;  ///< They are opened before the first of these is imported; with none, as Python starts.
  Strings paths;
  bool operator==(const Preloads&) const = default;
};

/// Everything that can differ between two runs of the same files.
struct Scenario {
  Machine machine;
  Variables variables;
  std::string working_folder = "/";
  std::vector<Preloads> preloads;
  Os os = Os::linux_os;  ///< Whose rules the variables follow.
  Strings dll_folders;   ///< Those that a fix has Python pass to os.add_dll_directory.
};

/// A path as Windows writes it in a variable or a file, with forward slashes and without quotes.
std::string from_windows(std::string_view text);
/// The path that a variable holds; empty if it is not set.
std::string path_in_variable(const Scenario& scenario, const std::string& name);
Strings folders_on_windows_path(const Scenario& scenario);

}  // namespace gpuvet
