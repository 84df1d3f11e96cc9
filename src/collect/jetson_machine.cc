#include "collect/jetson_machine.h"

#include "catalog/jetson.h"

namespace gpuvet {
namespace {

constexpr const char* tegra_release_path = "/etc/nv_tegra_release";
constexpr const char* tegra_chips_path = "/proc/device-tree/compatible";

std::string product_by_chip(FileSystem& files) {
  for (const std::string& name : words(files.read_text(tegra_chips_path).value_or(""), std::string_view("\n\0", 2))) {
    if (std::string product = jetson_with_chip(name); !product.empty()) return product;
  }
  return "";
}

Gpu gpu_in_device_tree(FileSystem& files) {
  static const Pattern module_name("(Orin|Xavier|Thor|TX2|TX1|TK1|Nano)");
  constexpr const char* model_path = "/proc/device-tree/model";
  Gpu gpu;
  gpu.kind = GpuKind::jetson;
  gpu.name = product_by_chip(files);
  gpu.origin = Origin::read(gpu.name.empty() ? model_path : tegra_chips_path);
  if (!gpu.name.empty()) return gpu;
  const std::optional<std::string> name = module_name.capture(files.read_text(model_path).value_or(""));
  gpu.name = name ? "Jetson " + *name : "Jetson";
  return gpu;
}

// "# R36 (release), REVISION: 4.3, GCID: ..." is 36.4.3.
std::optional<Version> read_jetson_linux(FileSystem& files) {
  static const Pattern release(R"(R(\d+) \(release\)(?:, REVISION: (\d+(?:\.\d+)?))?)");
  const std::optional<Strings> found = release.first_in(files.read_text(tegra_release_path).value_or(""));
  if (!found) return std::nullopt;
  return Version::parse(found->at(2).empty() ? found->at(1) : found->at(1) + "." + found->at(2));
}

void take_cuda_from_jetpack(Machine& machine) {
  if (const JetPack* jetpack = jetpack_of(machine))
    machine.driver.cuda = {jetpack->cuda, Origin::catalog(jetpack->name)};
}

}  // namespace

bool is_jetson(FileSystem& files) { return files.exists(tegra_release_path) || !product_by_chip(files).empty(); }

void read_jetson(FileSystem& files, Machine& machine) {
  machine.jetson_linux = read_jetson_linux(files);
  if (!machine.driver.cuda) take_cuda_from_jetpack(machine);
  machine.driver.query = machine.gpus.empty() ? DriverQuery::not_asked : DriverQuery::answered;
  machine.driver.query_error.clear();
  machine.health = {};

  // NVML calls the GPU "Orin (nvgpu)", and may not know its capability. It also lists a card in a PCIe slot.
  const Gpu own = gpu_in_device_tree(files);
  if (machine.gpus.empty()) machine.gpus = {own};
  for (Gpu& gpu : machine.gpus) {
    if (mentions(gpu.name, "nvgpu") && own.name != "Jetson") gpu.name = own.name;
  }

  machine.has_devices = true;
  for (const char* device : {"/dev/nvmap", "/dev/nvhost-ctrl-gpu"}) {
    if (files.exists(device) && !files.may_read_and_write(device)) machine.forbidden_devices.emplace_back(device);
  }
}

void assume_jetson_linux(const Version& release, Machine& machine) {
  machine.jetson_linux = release;
  machine.driver.kernel.reset();
  machine.driver.cuda.reset();
  take_cuda_from_jetpack(machine);
}

}  // namespace gpuvet
