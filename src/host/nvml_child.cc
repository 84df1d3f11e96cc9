#include "host/nvml_child.h"

#include <array>
#include <cstdint>
#include <sstream>

#include "os/shared_library.h"
#include "os/terminal.h"
#include "os/this_process.h"

namespace gpuvet {
namespace {

constexpr int success = 0;
constexpr int not_supported = 3;
constexpr int not_found = 6;
constexpr int function_not_found = 13;
constexpr unsigned text_size = 256;

using Device = void*;
using Text = std::array<char, text_size>;

struct Memory {
  std::uint64_t total;
  std::uint64_t free;
  std::uint64_t used;
};

struct FabricInfo {
  std::array<unsigned char, 16> cluster;
  int status;
  unsigned clique;
  unsigned char state;
};

template <class... Arguments>
int call(const SharedLibrary& nvml, const char* name, Arguments... arguments) {
  // NOLINTNEXTLINE(cppcoreguidelines-pro-type-reinterpret-cast): dlsym has no other way
  const auto function = reinterpret_cast<int (*)(Arguments...)>(nvml.symbol(name));
  return function == nullptr ? function_not_found : function(arguments...);
}

template <class Value>
void print(const char* key, const Value& value) {
  std::ostringstream line;
  line << key << '\t' << value << '\n';
  write_to(Stream::output, line.str());
}

void print_memory_health(const SharedLibrary& nvml, Device device) {
  constexpr int uncorrected = 1;
  constexpr int since_loaded = 0;
  std::uint64_t errors = 0;
  if (call(nvml, "nvmlDeviceGetTotalEccErrors", device, uncorrected, since_loaded, &errors) == success)
    print("uncorrected", errors);
  std::array<unsigned, 4> rows{};
  auto& [for_corrected, for_uncorrected, is_pending, has_failed] = rows;
  if (call(nvml, "nvmlDeviceGetRemappedRows", device, &for_corrected, &for_uncorrected, &is_pending, &has_failed) ==
      success) {
    print("pending", is_pending != 0 && for_uncorrected > 0);
    print("remap-failed", has_failed);
  } else if (errors > 0 && call(nvml, "nvmlDeviceGetRetiredPagesPendingStatus", device, &is_pending) == success) {
    print("pending", is_pending);
  }
}

// Prints the instances only if all could be asked for.
void print_mig(const SharedLibrary& nvml, Device device) {
  unsigned current = 0;
  unsigned pending = 0;
  const int status = call(nvml, "nvmlDeviceGetMigMode", device, &current, &pending);
  if (status != success && status != not_supported) return;
  print("mig", current);
  unsigned most = 0;
  if (current != 0 && call(nvml, "nvmlDeviceGetMaxMigDeviceCount", device, &most) != success) return;
  std::string ids;
  for (unsigned index = 0; index < most; ++index) {
    Device instance = nullptr;
    Text id{};
    const int found = call(nvml, "nvmlDeviceGetMigDeviceHandleByIndex", device, index, &instance);
    if (found == not_found) continue;
    if (found != success || call(nvml, "nvmlDeviceGetUUID", instance, id.data(), text_size) != success) return;
    ids.append(id.data()).append(" ");
  }
  print("instances", ids);
}

void print_fabric(const SharedLibrary& nvml, Device device) {
  FabricInfo fabric{};
  if (call(nvml, "nvmlDeviceGetGpuFabricInfo", device, &fabric) != success) return;
  print("fabric", static_cast<int>(fabric.state));
  print("fabric-status", fabric.status);
}

void print_device(const SharedLibrary& nvml, unsigned index) {
  Device device = nullptr;
  if (const int status = call(nvml, "nvmlDeviceGetHandleByIndex_v2", index, &device); status != success) {
    print("device-status", status);
    return;
  }
  Text text{};
  print("gpu", call(nvml, "nvmlDeviceGetName", device, text.data(), text_size) == success ? text.data() : "NVIDIA GPU");
  if (call(nvml, "nvmlDeviceGetUUID", device, text.data(), text_size) == success) print("uuid", text.data());
  int major = 0;
  int minor = 0;
  if (call(nvml, "nvmlDeviceGetCudaComputeCapability", device, &major, &minor) == success)
    print("capability", major * 10 + minor);
  Memory memory{};
  if (const int status = call(nvml, "nvmlDeviceGetMemoryInfo", device, &memory); status == success) {
    print("total", memory.total);
    print("free", memory.free);
  } else {
    print("memory-status", status);
  }
  print_memory_health(nvml, device);
  print_mig(nvml, device);
  print_fabric(nvml, device);
}

}  // namespace

int print_nvml_answers(const std::string& library) {
  become_helper();
  const SharedLibrary nvml = SharedLibrary::load(library, SharedLibrary::Binding::now);
  if (nvml.handle == nullptr) {
    print("error", nvml.error);
    return 1;
  }
  const int status = call(nvml, "nvmlInit_v2");
  print("status", status);
  if (status != success) return 1;
  Text driver{};
  if (call(nvml, "nvmlSystemGetDriverVersion", driver.data(), text_size) == success) print("driver", driver.data());
  int cuda = 0;
  if (call(nvml, "nvmlSystemGetCudaDriverVersion", &cuda) == success) print("cuda", cuda);
  unsigned count = 0;
  call(nvml, "nvmlDeviceGetCount_v2", &count);
  for (unsigned index = 0; index < count; ++index) print_device(nvml, index);
  return 0;
}

}  // namespace gpuvet
