// The kernel module, Fabric Manager, shared memory and the kernel's log, as far as they can be read without root. Each
// fact is recorded only where it can be a fault, so that healthy nodes stay of one type and cost few reads.

#include "collect/health.h"

#include "util/error.h"

namespace gpuvet {
namespace {

std::string text_at(FileSystem& files, const std::string& path) { return files.read_text(path).value_or(""); }

// Nothing if the running kernel's list is not there, as in a container.
std::optional<std::string> built_modules(FileSystem& files, const std::string& release) {
  return release.empty() ? std::nullopt : files.read_text("/lib/modules/" + release + "/modules.dep");
}

bool demands_signed_modules(FileSystem& files) {
  const Strings variables = files.glob("/sys/firmware/efi/efivars", "SecureBoot-*");
  return text_at(files, "/sys/module/module/parameters/sig_enforce").starts_with('Y') ||
         any(variables, [&](const std::string& path) { return text_at(files, path).ends_with('\1'); });
}

void read_module(FileSystem& files, Machine& machine) {
  static const Pattern core(R"(/nvidia(?:-current|-open|-tesla|-\d+)*\.ko)");
  static const Pattern uvm(R"(/nvidia[\w-]*[-_]uvm\.ko)");
  Health& health = machine.health;
  const std::string release(trimmed(text_at(files, "/proc/sys/kernel/osrelease")));
  if (!machine.driver.kernel) {
    const std::optional<std::string> built = built_modules(files, release);
    if (built && !core.occurs_in(*built)) health.kernel_without_module = release;
    health.demands_signed_modules = demands_signed_modules(files);
    return;
  }
  const std::string banner = text_at(files, "/proc/driver/nvidia/version");
  if (mentions(banner, "Kernel Module"))
    machine.driver.module = mentions(banner, "Open Kernel Module") ? ModuleKind::open : ModuleKind::proprietary;
  if (!machine.has_devices || files.exists("/dev/nvidia-uvm")) return;
  // libcuda loads the module and makes the file at first use: by itself for root, and otherwise through a helper.
  const bool may_load =
      machine.container.empty() && (files.may_read_and_write("/dev") || files.exists("/usr/bin/nvidia-modprobe"));
  const std::optional<std::string> built = may_load ? built_modules(files, release) : std::nullopt;
  health.lacks_uvm = !may_load || (built && core.occurs_in(*built) && !uvm.occurs_in(*built));
}

std::optional<Version> installed_fabric_manager(FileSystem& files) {
  static const Pattern package(
      R"(Package: nvidia-fabricmanager(?:-\d+)?\nStatus: install ok installed\n(?:.+\n)*?Version: ([\d.]+))");
  constexpr std::size_t largest_list = 32U << 20U;
  return Version::parse(
      package.capture(files.read_text("/var/lib/dpkg/status", largest_list).value_or("")).value_or(""));
}

void read_fabric(FileSystem& files, Machine& machine) {
  Health& health = machine.health;
  health.has_nvswitch = !files.glob("/proc/driver/nvidia-nvswitch/devices", "*").empty();
  // A container does not see the host's processes, nor does a user where /proc hides those of others.
  if (!health.has_nvswitch || !machine.container.empty() || !files.exists("/proc/1/comm")) return;
  // The kernel cuts a process's name to 15 letters.
  health.lacks_fabric_manager = !any(files.glob("/proc", "[0-9]*/comm"), [&](const std::string& path) {
    try {
      return files.open(path).read_start(64).starts_with("nv-fabricmanage");
    } catch (const Error&) {
      return false;  // It has ended since the folder was listed.
    }
  });
  if (health.lacks_fabric_manager) health.fabric_manager = installed_fabric_manager(files);
}

void read_shared_memory(FileSystem& files, Machine& machine) {
  static const Pattern size(R"((?m)^\S+ /dev/shm tmpfs \S*?\bsize=(\d+)k)");
  constexpr std::uint64_t enough_kibibytes = 256U << 10U;
  // A later mount covers an earlier one.
  const std::vector<Strings> mounts = size.all_in(text_at(files, "/proc/self/mounts"));
  const auto kibibytes = static_cast<std::uint64_t>(mounts.empty() ? 0 : parse_integer(mounts.back()[1]).value_or(0));
  if (kibibytes > 0 && kibibytes < enough_kibibytes) machine.health.small_shared_memory = kibibytes << 10U;
}

// The log names a GPU by its place on the bus, and /proc says which id that one has.
void read_xids(FileSystem& files, const Catalog& catalog, const std::string& log, Machine& machine) {
  static const Pattern event(R"(NVRM: Xid \((?:PCI:)?([\da-f]+:[\da-f]+:[\da-f]+)[^)]*\): (\d+))");
  for (const Strings& found : event.all_in(lines_with(log, {"NVRM: Xid"}))) {
    const auto number = static_cast<int>(parse_integer(found[2]).value_or(0));
    if (!catalog.hardware_xids.contains(number)) continue;
    const std::string information = text_at(files, "/proc/driver/nvidia/gpus/" + found[1] + ".0/information");
    Gpu* gpu = find_first(machine.gpus,
                          [&](const Gpu& each) { return !each.uuid.empty() && mentions(information, each.uuid); });
    if (gpu != nullptr) add_once(gpu->health.xids, number);
  }
}

}  // namespace

void read_health(FileSystem& files, const Catalog& catalog, const ReadKernelLog& read_kernel_log, Machine& machine) {
  if (machine.gpus.empty() || machine.kind == MachineKind::jetson) return;
  if (machine.gpus.size() > 1) read_shared_memory(files, machine);
  if (machine.kind != MachineKind::linux_pc) return;
  read_module(files, machine);
  if (!machine.driver.kernel) return;
  read_fabric(files, machine);
  if (read_kernel_log) read_xids(files, catalog, read_kernel_log(), machine);
}

}  // namespace gpuvet
