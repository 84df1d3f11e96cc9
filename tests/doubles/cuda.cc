// Stands in for libcuda. DOUBLE_GPUS lists its GPUs, as in "75 GeForce RTX 2080 Ti,80 A100"; DOUBLE_FREE_MIB their free
// memory; DOUBLE_CUDA the CUDA that it offers.
#include <cstring>
#include <map>
#include <vector>

#include "double.h"

using doubles::Call;

namespace {

std::string setting(const char* name, const char* otherwise) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : otherwise;
}

std::vector<std::string> gpus() {
  std::istringstream list(setting("DOUBLE_GPUS", "75 Tesla T4"));
  std::vector<std::string> all;
  for (std::string each; std::getline(list, each, ',');) all.push_back(each);
  return all;
}

}  // namespace

extern "C" {

int cuInit(unsigned /*flags*/) { return gpus().empty() ? 100 : Call("cuInit").status; }
int cuDriverGetVersion(int* version) { return *version = std::stoi(setting("DOUBLE_CUDA", "13000")), 0; }
int cuDeviceGetCount(int* count) { return *count = static_cast<int>(gpus().size()), 0; }
int cuDeviceGet(int* device, int index) { return *device = index, 0; }

int cuGetErrorName(int status, const char** name) {
  static const std::map<int, const char*> names = {{2, "CUDA_ERROR_OUT_OF_MEMORY"},
                                                   {46, "CUDA_ERROR_DEVICE_UNAVAILABLE"},
                                                   {100, "CUDA_ERROR_NO_DEVICE"},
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
  const int capability = std::stoi(gpus().at(static_cast<std::size_t>(device)));
  *value = attribute == 75 ? capability / 10 : capability % 10;
  return 0;
}

// With DOUBLE_SOUND_DEVICE, that device has none of the faults.
int cuDevicePrimaryCtxRetain(void** context, int device) {
  if (setting("DOUBLE_SOUND_DEVICE", "") == std::to_string(device)) unsetenv("DOUBLE_FAULTS");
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

// With DOUBLE_PTX, the module is saved there for the real ptxas to judge.
int cuModuleLoadData(void** module, const char* ptx) {
  if (std::FILE* file = std::fopen(setting("DOUBLE_PTX", "").c_str(), "w")) {
    if (std::fputs(ptx, file) < 0 || std::fclose(file) != 0) return 1;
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
