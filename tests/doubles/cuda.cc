// Stands in for libcuda. DOUBLE_GPUS lists its GPUs, as in "75 GeForce RTX 2080 Ti,80 A100"; DOUBLE_FREE_MIB their free
// memory; DOUBLE_CUDA the CUDA that it offers. Like the driver, it obeys CUDA_VISIBLE_DEVICES and CUDA_DISABLE_PTX_JIT.
#include <cstring>
#include <map>
#include <vector>

#include "double.h"
#include "fatbin.h"

using doubles::Call;

namespace {

std::string setting(const char* name, const char* otherwise) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : otherwise;
}

std::vector<std::string> installed_gpus() {
  std::istringstream list(setting("DOUBLE_GPUS", "75 Tesla T4"));
  std::vector<std::string> all;
  for (std::string each; std::getline(list, each, ',');) all.push_back(each);
  return all;
}

// CUDA_VISIBLE_DEVICES counts up to its first entry that names no GPU. The UUIDs are those of the NVML double.
std::vector<std::string> gpus() {
  std::vector<std::string> all = installed_gpus();
  const char* mask = std::getenv("CUDA_VISIBLE_DEVICES");
  if (mask == nullptr) return all;
  std::istringstream list(mask);
  std::vector<std::string> visible;
  for (std::string entry; std::getline(list, entry, ',');) {
    std::size_t i = 0;
    while (i < all.size() && entry != std::to_string(i) && entry != "GPU-" + std::to_string(i) + "abc") ++i;
    if (i == all.size()) break;
    visible.push_back(all[i]);
  }
  return visible;
}

int capability_of(int device) { return std::stoi(gpus().at(static_cast<std::size_t>(device))); }
int offered_cuda() { return std::stoi(setting("DOUBLE_CUDA", "13000")); }

int current_device = 0;

}  // namespace

extern "C" {

// scripts/gpu_trial.py looks for this symbol, so that it never passes the double off as a GPU.
void gpuvet_test_double() {}

int cuInit(unsigned /*flags*/) { return gpus().empty() ? 100 : Call("cuInit").status; }
int cuDriverGetVersion(int* version) { return *version = offered_cuda(), 0; }
int cuDeviceGetCount(int* count) { return *count = static_cast<int>(gpus().size()), 0; }
int cuDeviceGet(int* device, int index) { return *device = index, 0; }

int cuGetErrorName(int status, const char** name) {
  static const std::map<int, const char*> names = {{2, "CUDA_ERROR_OUT_OF_MEMORY"},
                                                   {46, "CUDA_ERROR_DEVICE_UNAVAILABLE"},
                                                   {100, "CUDA_ERROR_NO_DEVICE"},
                                                   {209, "CUDA_ERROR_NO_BINARY_FOR_GPU"},
                                                   {222, "CUDA_ERROR_UNSUPPORTED_PTX_VERSION"},
                                                   {223, "CUDA_ERROR_JIT_COMPILATION_DISABLED"},
                                                   {700, "CUDA_ERROR_ILLEGAL_ADDRESS"},
                                                   {803, "CUDA_ERROR_SYSTEM_DRIVER_MISMATCH"},
                                                   {804, "CUDA_ERROR_COMPAT_NOT_SUPPORTED_ON_DEVICE"}};
  *name = names.contains(status) ? names.at(status) : nullptr;
  return *name == nullptr ? 1 : 0;
}

int cuDeviceGetName(char* name, int size, int device) {
  const std::string gpu = gpus().at(static_cast<std::size_t>(device));
  return std::snprintf(name, static_cast<std::size_t>(size), "%s", gpu.substr(gpu.find(' ') + 1).c_str()) < 0 ? 1 : 0;
}

int cuDeviceGetAttribute(int* value, int attribute, int device) {
  const int capability = capability_of(device);
  *value = attribute == 75 ? capability / 10 : capability % 10;
  return 0;
}

// With DOUBLE_SOUND_DEVICE, that device has none of the faults.
int cuDevicePrimaryCtxRetain(void** context, int device) {
  if (setting("DOUBLE_SOUND_DEVICE", "") == std::to_string(device)) putenv(strdup("DOUBLE_FAULTS="));
  current_device = device;
  return doubles::make("cuDevicePrimaryCtxRetain", context);
}

int cuCtxSetCurrent(void* /*context*/) { return 0; }
int cuCtxSynchronize() { return Call("cuCtxSynchronize").status; }

int cuMemGetInfo_v2(std::size_t* free, std::size_t* total) {
  *free = std::stoul(setting("DOUBLE_FREE_MIB", "15000")) << 20U;
  *total = 16000UL << 20U;
  return 0;
}

int cuMemAlloc_v2(void** address, std::size_t size) {
  return *address = std::malloc(size), Call("cuMemAlloc_v2").status;
}
int cuMemFree_v2(void* address) { return std::free(address), 0; }
int cuMemcpyHtoD_v2(void* to, const void* from, std::size_t size) { return std::memcpy(to, from, size), 0; }
int cuMemcpyDtoH_v2(void* to, const void* from, std::size_t size) { return std::memcpy(to, from, size), 0; }

// A fatbin loads only if it has code for the GPU. With DOUBLE_PTX, bare PTX is saved there for the real ptxas to judge.
int cuModuleLoadData(void** module, const char* image) {
  if (doubles::is_fatbin(image)) {
    const bool may_jit = setting("CUDA_DISABLE_PTX_JIT", "0") != "1";
    const int status = doubles::load_fatbin(image, capability_of(current_device), offered_cuda(), may_jit);
    if (status != 0) return status;
  } else if (std::FILE* file = std::fopen(setting("DOUBLE_PTX", "").c_str(), "w")) {
    if (std::fputs(image, file) < 0 || std::fclose(file) != 0) return 1;
  }
  return doubles::make("cuModuleLoadData", module);
}

int cuModuleGetFunction(void** function, void* /*module*/, const char* /*name*/) {
  return doubles::make("cuModuleGetFunction", function);
}

int cuLaunchKernel(void* /*function*/, unsigned /*grid_x*/, unsigned /*grid_y*/, unsigned /*grid_z*/, unsigned threads,
                   unsigned /*block_y*/, unsigned /*block_z*/, unsigned /*shared*/, void* /*stream*/,
                   float*** arguments, void** /*extra*/) {
  const Call call("cuLaunchKernel");
  for (unsigned i = 0; i < threads; ++i)
    call.store(*arguments[1], false, i, (*arguments[0])[i] + (*arguments[0])[i] + 1);
  return call.status;
}
}
