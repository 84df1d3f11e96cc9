#include "collect/machine.h"

#include "catalog/gpu_names.h"
#include "collect/jetson_machine.h"
#include "collect/nvml.h"
#include "util/format.h"
#include "util/path.h"

namespace gpuvet {
namespace {

std::string first_line(FileSystem& files, const std::string& path) {
  const Strings all = words(files.read_text(path).value_or(""), std::string_view("\n\0", 2));
  return all.empty() ? "" : all.front();
}

MachineKind read_machine_kind(FileSystem& files) {
  if (mentions(lowered(first_line(files, "/proc/sys/kernel/osrelease")), "microsoft")) return MachineKind::wsl;
  return is_jetson(files) ? MachineKind::jetson : MachineKind::linux_pc;
}

std::string read_container(FileSystem& files, const Variables& variables) {
  if (files.exists("/.singularity.d")) return "Apptainer";
  if (variables.contains("KUBERNETES_SERVICE_HOST")) return "Kubernetes";
  if (files.exists("/run/.containerenv")) return "Podman";
  return files.exists("/.dockerenv") ? "Docker" : "";
}

std::optional<Fact> read_kernel_module(FileSystem& files) {
  static const Pattern release(R"((?:^|\s)(\d{3}\.\d+(?:\.\d+)?)(?:\s|$))");
  for (const char* path : {"/proc/driver/nvidia/version", "/sys/module/nvidia/version"}) {
    if (const auto version = Version::parse(release.capture(first_line(files, path)).value_or("")))
      return Fact{*version, Origin::read(path)};
  }
  return std::nullopt;
}

void read_devices(FileSystem& files, Machine& machine) {
  const std::string control = machine.kind == MachineKind::wsl ? "/dev/dxg" : "/dev/nvidiactl";
  // Any libcuda that root starts creates the device file, driver or not.
  machine.has_devices = files.exists(control) && (machine.driver.kernel || machine.kind == MachineKind::wsl);
  for (const std::string& device : {control, std::string("/dev/nvidia-uvm")}) {
    if (files.exists(device) && !files.may_read_and_write(device)) machine.forbidden_devices.push_back(device);
  }
  // Schedulers forbid the GPUs of other jobs, so only all of them together are a fault.
  const Strings gpus = files.glob("/dev", "nvidia[0-9]*");
  if (!any(gpus, [&](const std::string& device) { return files.may_read_and_write(device); }))
    append(machine.forbidden_devices, gpus);
}

// The driver's own copy: never one that the user's environment, a toolkit's stubs or a compat package supplies.
std::optional<std::string> system_library(FileInventory& inventory, const std::string& name) {
  Strings paths;
  for (const auto& [cached_name, path] : inventory.cached(name)) paths.push_back(path);
  for (const Strings& folders : {inventory.system().default_folders, inventory.catalog().places.driver_folders}) {
    for (const std::string& folder : folders) paths.push_back(path_in(folder, name));
  }
  for (const std::string& path : paths) {
    const LinkInfo* object = inventory.look_up(path).object;
    if (object == nullptr || object->machine != inventory.system().machine) continue;
    if (!inventory.identity(path).is_stub && !is_compat_path(inventory.real_path(path))) return path;
  }
  return std::nullopt;
}

std::vector<Gpu> gpus_in_proc(FileSystem& files) {
  static const Pattern model(R"(Model:\s*([^\n]*[^\s]))");
  static const Pattern uuid(R"(GPU UUID:\s*(GPU-[\w-]+))");
  std::vector<Gpu> gpus;
  Strings paths = files.glob("/proc/driver/nvidia/gpus", "*/information");
  std::sort(paths.begin(), paths.end());
  for (const std::string& path : paths) {
    const std::string text = files.read_text(path).value_or("");
    Gpu& gpu = gpus.emplace_back();
    gpu.name = model.capture(text).value_or("NVIDIA GPU");
    gpu.uuid = uuid.capture(text).value_or("");
    gpu.origin = Origin::read(path);
    gpu.bound_to = "nvidia";
  }
  return gpus;
}

const Chip* chip_at(FileInventory& inventory, const std::string& device) {
  const std::optional<std::int64_t> id = parse_integer(first_line(inventory.files(), path_in(device, "device")), 16);
  return id ? inventory.catalog().chip(static_cast<int>(*id)) : nullptr;
}

std::vector<Gpu> gpus_on_bus(FileInventory& inventory) {
  FileSystem& files = inventory.files();
  std::vector<Gpu> gpus;
  Strings devices = files.glob("/sys/bus/pci/devices", "*");
  std::sort(devices.begin(), devices.end());
  for (const std::string& device : devices) {
    const auto field = [&](const char* name) { return first_line(files, path_in(device, name)); };
    if (field("vendor") != "0x10de" || !field("class").starts_with("0x03")) continue;
    const Chip* chip = chip_at(inventory, device);
    Gpu& gpu = gpus.emplace_back();
    gpu.name = chip != nullptr ? "NVIDIA " + chip->name : "NVIDIA device " + field("device");
    if (chip != nullptr) gpu.capability = chip->capability;
    gpu.origin = Origin::read(device);
    gpu.bound_to = name_of(files.link_target(path_in(device, "driver")).value_or(""));
  }
  return gpus;
}

void complete_from_catalog(FileInventory& inventory, std::vector<Gpu>& gpus) {
  for (Gpu& gpu : gpus) {
    if (!gpu.capability && gpu.origin.where.starts_with("/proc/driver")) {
      const Chip* chip = chip_at(inventory, path_in("/sys/bus/pci/devices", name_of(folder_of(gpu.origin.where))));
      if (chip != nullptr) gpu.capability = chip->capability;
    }
    const std::vector<GpuMatch> matches = find_gpus(inventory.catalog(), gpu.name);
    if (!gpu.capability && matches.size() == 1) gpu.capability = matches.front().model->capability;
    if (!matches.empty()) gpu.kind = matches.front().model->kind;
    if (mentions(gpu.name, "GeForce")) gpu.kind = GpuKind::geforce;
  }
}

// NVML is all that tells of the GPUs there. Drivers before 2019 put it into Program Files.
Machine read_windows_machine(FileInventory& inventory, const Variables& variables, const AskNvml& ask_nvml) {
  const auto folder = [&](const char* variable, const char* usual) {
    return variables.contains(variable) ? from_windows(variables.at(variable)) : usual;
  };
  const std::string system = path_in(folder("SYSTEMROOT", "C:/Windows"), "System32");
  Machine machine = {.kind = MachineKind::windows};
  machine.has_devices = machine.driver.has_libcuda = inventory.files().is_file(path_in(system, "nvcuda.dll"));
  machine.driver.query = DriverQuery::no_library;
  for (const std::string& each :
       {system, path_in(folder("PROGRAMW6432", "C:/Program Files"), "NVIDIA Corporation/NVSMI")}) {
    if (!inventory.files().is_file(path_in(each, "nvml.dll"))) continue;
    machine.driver.query_library = path_in(each, "nvml.dll");
    read_nvml_answers(ask_nvml(machine.driver.query_library), machine);
    // The other statuses stand for states of Linux's kernel module and device files.
    if (machine.driver.status != 0) machine.driver.query = DriverQuery::failed;
    break;
  }
  machine.health = {};
  complete_from_catalog(inventory, machine.gpus);
  return machine;
}

// What keeps a user from the GPUs stays under another driver.
void keep_barriers(const Machine& found, Machine& machine) {
  if (found.gpus.empty() || found.gpus.front().driver_works) return;
  machine.forbidden_devices = found.forbidden_devices;
  if (found.driver.query == DriverQuery::no_permission || found.driver.query == DriverQuery::answered)
    machine.driver.query = found.driver.query;
  if (found.driver.kernel && !found.has_devices && !found.container.empty()) {
    machine.has_devices = false;
    machine.container = found.container;
  }
}

}  // namespace

Machine read_machine(FileInventory& inventory, const Variables& variables, const AskNvml& ask_nvml,
                     const ReadKernelLog& read_kernel_log) {
  FileSystem& files = inventory.files();
  if (files.tree().is_windows_disk()) return read_windows_machine(inventory, variables, ask_nvml);
  Machine machine;
  machine.kind = read_machine_kind(files);
  machine.container = read_container(files, variables);
  Driver& driver = machine.driver;
  driver.kernel = read_kernel_module(files);
  if (machine.kind != MachineKind::jetson) read_devices(files, machine);

  if (const std::optional<std::string> path = system_library(inventory, "libcuda.so.1")) {
    driver.has_libcuda = true;
    if (const std::optional<Version>& release = inventory.identity(*path).driver)
      driver.library = {*release, Origin::read(*path)};
  }
  driver.query = DriverQuery::no_library;
  if (const std::optional<std::string> path = system_library(inventory, "libnvidia-ml.so.1")) {
    driver.query_library = *path;
    read_nvml_answers(ask_nvml(*path), machine);
  }

  if (machine.kind == MachineKind::jetson) read_jetson(files, machine);
  if (machine.gpus.empty()) machine.gpus = gpus_in_proc(files);
  if (machine.gpus.empty()) machine.gpus = gpus_on_bus(inventory);
  complete_from_catalog(inventory, machine.gpus);
  if (!machine.gpus.empty()) machine.cpu = inventory.system().platform().cpu;
  read_health(files, inventory.catalog(), read_kernel_log, machine);
  return machine;
}

Machine assume(Machine found, const std::vector<Gpu>& gpus, const std::optional<Version>& driver) {
  if (gpus.empty() && !driver) return found;
  Machine machine;
  machine.gpus = gpus.empty() ? found.gpus : gpus;
  machine.has_devices = true;
  machine.driver.assumed = true;
  machine.driver.is_elsewhere = found.driver.is_elsewhere;
  if (gpus.empty()) {
    keep_barriers(found, machine);
    machine.cpu = found.cpu;
    machine.health.lost_gpus = found.health.lost_gpus;
    machine.driver.query_error = found.health.lost_gpus > 0 ? found.driver.query_error : "";
    machine.health.small_shared_memory = found.health.small_shared_memory;
  }
  if (driver) {
    machine.driver.kernel = {*driver, Origin::assumed("--driver")};
    for (Gpu& gpu : machine.gpus) gpu.driver_works = false;
  } else {
    machine.driver.kernel = found.driver.kernel;
    machine.driver.cuda = found.driver.cuda;
    machine.kind = found.kind;
    machine.jetson_linux = found.jetson_linux;
  }
  if (any(machine.gpus, [](const Gpu& gpu) { return gpu.kind == GpuKind::jetson; })) machine.kind = MachineKind::jetson;
  return machine;
}

}  // namespace gpuvet
