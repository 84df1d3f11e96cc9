// Stands in for NVML and the GPUs behind it. gpuvet empties the child's environment, so the double takes its orders
// from nvml.txt beside it: the driver's version, then "hang", "crash", "status N" or "gpu MAJOR MINOR FREE_MIB NAME".
// A GPU may be followed by "lost STATUS", "ecc CORRECTED UNCORRECTED", "rows PENDING FAILED", "mig INSTANCES" and
// "fabric STATE STATUS".
#ifdef _WIN32
#include <windows.h>
#else
#include <dlfcn.h>
#endif

#include <array>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <deque>
#include <fstream>
#include <string>
#include <thread>
#include <vector>

namespace {

struct Device {
  int major = 0;
  int minor = 0;
  std::uint64_t free_mib = 0;
  std::string name;
  std::string id;
  int status = 0;
  std::array<std::uint64_t, 2> errors{};
  std::array<unsigned, 2> rows{};
  int instances = -1;  // Negative without MIG.
  std::array<int, 2> fabric{};
};

std::string driver;
std::vector<Device> devices;
std::deque<Device> instances;

int copy(const std::string& text, char* into, unsigned size) {
  return std::snprintf(into, size, "%s", text.c_str()) < 0 ? 1 : 0;
}

std::string own_path() {
#ifdef _WIN32
  std::array<char, MAX_PATH> path{};
  GetModuleFileNameA(GetModuleHandleA("nvml.dll"), path.data(), path.size());
  return path.data();
#else
  Dl_info self{};
  dladdr(&driver, &self);
  return self.dli_fname;
#endif
}

}  // namespace

extern "C" {

int nvmlInit_v2() {
  const std::string path = own_path();
  std::ifstream orders(path.substr(0, path.find_last_of("/\\")) + "/nvml.txt");
  orders >> driver;
  int status = 0;
  for (std::string order; orders >> order;) {
    if (order == "hang") std::this_thread::sleep_for(std::chrono::hours(1));
    if (order == "crash") std::abort();
    if (order == "status") orders >> status;
    if (order == "gpu") {
      Device& device = devices.emplace_back();
      std::getline(orders >> device.major >> device.minor >> device.free_mib >> std::ws, device.name);
      device.id = "GPU-" + std::to_string(devices.size() - 1) + "abc";
    }
    if (order == "lost") orders >> devices.back().status;
    if (order == "ecc") orders >> devices.back().errors[0] >> devices.back().errors[1];
    if (order == "rows") orders >> devices.back().rows[0] >> devices.back().rows[1];
    if (order == "mig") orders >> devices.back().instances;
    if (order == "fabric") orders >> devices.back().fabric[0] >> devices.back().fabric[1];
  }
  return status;
}

int nvmlSystemGetDriverVersion(char* text, unsigned size) { return copy(driver, text, size); }

int nvmlDeviceGetCount_v2(unsigned* count) {
  *count = static_cast<unsigned>(devices.size());
  return 0;
}

int nvmlDeviceGetHandleByIndex_v2(unsigned index, Device** device) {
  *device = &devices.at(index);
  return (*device)->status;
}

int nvmlDeviceGetName(const Device* device, char* text, unsigned size) { return copy(device->name, text, size); }

int nvmlDeviceGetUUID(const Device* device, char* text, unsigned size) { return copy(device->id, text, size); }

int nvmlDeviceGetCudaComputeCapability(const Device* device, int* major, int* minor) {
  *major = device->major;
  *minor = device->minor;
  return 0;
}

int nvmlDeviceGetTotalEccErrors(const Device* device, unsigned type, int /*counter*/, std::uint64_t* count) {
  *count = device->errors.at(type);
  return 0;
}

int nvmlDeviceGetRemappedRows(const Device* device, unsigned* corrected, unsigned* uncorrected, unsigned* is_pending,
                              unsigned* has_failed) {
  *corrected = device->errors[0] > 0 ? 1 : 0;
  *uncorrected = device->errors[1] > 0 ? 1 : 0;
  *is_pending = device->rows[0];
  *has_failed = device->rows[1];
  return 0;
}

int nvmlDeviceGetMigMode(const Device* device, unsigned* current, unsigned* pending) {
  *current = *pending = device->instances >= 0 ? 1 : 0;
  return 0;
}

int nvmlDeviceGetMaxMigDeviceCount(const Device* /*device*/, unsigned* count) {
  *count = 7;
  return 0;
}

int nvmlDeviceGetMigDeviceHandleByIndex(const Device* device, int index, Device** instance) {
  constexpr int not_found = 6;
  if (index >= device->instances) return not_found;
  *instance = &instances.emplace_back();
  (*instance)->id = "MIG-" + std::to_string(instances.size()) + "def";
  return 0;
}

// After the cluster's id come the status, the clique and the state.
int nvmlDeviceGetGpuFabricInfo(const Device* device, int* info) {
  info[4] = device->fabric[1];
  info[6] = device->fabric[0];
  return 0;
}

int nvmlDeviceGetMemoryInfo(const Device* device, std::uint64_t* total_free_used) {
  total_free_used[0] = std::uint64_t{40960} << 20U;
  total_free_used[1] = device->free_mib << 20U;
  return 0;
}
}
