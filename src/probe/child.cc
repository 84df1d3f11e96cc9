#include "probe/child.h"

#include <array>
#include <chrono>

#include "model/identity.h"
#include "os/shared_library.h"
#include "os/terminal.h"
#include "os/this_process.h"
#include "probe/operations.h"
#include "probe/protocol.h"
#include "util/format.h"

namespace gpuvet {
namespace {

void say(const std::string& line) {
  if (!write_to(Stream::output, line)) exit_at_once(1);
}

std::int64_t milliseconds_since_start() {
  static const auto start = std::chrono::steady_clock::now();
  return std::chrono::duration_cast<std::chrono::milliseconds>(std::chrono::steady_clock::now() - start).count();
}

void describe_gpus(Device& device) {
  using namespace nvidia;
  int number = 0;
  device.cuda(cuDriverGetVersion, &number);
  say(line_of_driver(cuda_version_of(number)));
  int count = 0;
  device.cuda(cuInit, 0);
  device.cuda(cuDeviceGetCount, &count);
  for (int index = 0; index < count; ++index) {
    std::array<char, 256> name{};
    int major = 0;
    int minor = 0;
    device.cuda(cuDeviceGet, &number, index);
    device.cuda(cuDeviceGetName, name.data(), static_cast<int>(name.size()) - 1, number);
    device.cuda(cuDeviceGetAttribute, &major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, number);
    device.cuda(cuDeviceGetAttribute, &minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, number);
    if (index == device.number) device.capability = major * 10 + minor;
    say(line_of(Gpu{name.data(), Capability{major * 10 + minor}}));
  }
}

// With little memory left, cuDNN and cuBLAS fail with statuses that say nothing of it.
std::optional<std::string> memory_shortage(const Device& device, const std::string& status) {
  if (!mentions(status, "_STATUS_") && !status.starts_with("CUDA_ERROR")) return std::nullopt;
  // Starting takes the most: cuDNN 8 loads its kernels then.
  const std::size_t enough =
      mentions(status, "NOT_INITIALIZED") || mentions(status, "INTERNAL_ERROR") ? 1024U << 20U : 256U << 20U;
  std::size_t free = 0;
  std::size_t total = 0;
  if (device.capability != 0 && device.cuda.unchecked(nvidia::cuMemGetInfo_v2, &free, &total) == 0 && free < enough)
    return formatted("{}, with {} of {} MiB free", status, free >> 20U, total >> 20U);
  return means_no_memory(status) ? std::optional(status) : std::nullopt;
}

void attempt(const Operation& operation, Device& device, OperationResult& result) {
  using Ending = OperationResult::Ending;
  constexpr int first_with_half = 53;
  try {
    const Reading reading = operation.run(device);
    result.ending = reading.wrong.empty() ? Ending::passes : Ending::wrong_numbers;
    result.detail = reading.wrong;
    result.gflops = reading.gflops;
  } catch (const CallFailed& failure) {
    const std::optional<std::string> shortage = memory_shortage(device, failure.what());
    const bool lacks_half = operation.precision == "half" && device.capability < first_with_half &&
                            (mentions(failure.what(), "ARCH_MISMATCH") || mentions(failure.what(), "NOT_SUPPORTED"));
    result.ending = shortage ? Ending::memory_taken : lacks_half ? Ending::not_run : Ending::fails;
    result.call = failure.call;
    result.detail = shortage.value_or(failure.what());
  }
}

OperationResult run_twice(const Operation& operation, Device& device, std::int64_t start) {
  using Ending = OperationResult::Ending;
  OperationResult first = {operation.name, operation.precision, operation.component, device.number};
  OperationResult second = first;
  attempt(operation, device, first);
  first.since_start = second.since_start = milliseconds_since_start();
  first.milliseconds = second.milliseconds = first.since_start - start;
  if (operation.measures_speed() || (first.ending != Ending::passes && first.ending != Ending::fails)) return first;
  attempt(operation, device, second);
  if (first.ending == Ending::passes) return second;
  if (second.ending == Ending::wrong_numbers) return second;
  if (second.ending == Ending::passes) first.ending = Ending::first_call_fails;
  return first;
}

// The list has each component after the files that it needs.
void open_component(const std::string& component, std::vector<Strings>& libraries, Device& device) {
  const std::map<std::string, NvidiaLibrary*> own = {
      {"driver", &device.cuda}, {"cublas", &device.cublas}, {"cudnn", &device.cudnn}, {"cutensor", &device.cutensor}};
  const auto entry =
      std::find_if(libraries.begin(), libraries.end(), [&](const Strings& each) { return each[0] == component; });
  if (entry == libraries.end()) return;
  auto first = entry;
  while (first != libraries.begin() && (*(first - 1))[0].empty()) --first;
  for (auto each = first; each != entry; ++each) SharedLibrary::load((*each)[1]);
  own.at(component)->open((*entry)[1]);
  libraries.erase(first, entry + 1);
}

}  // namespace

void run_probe_child(const Strings& arguments) {
  milliseconds_since_start();
  become_helper();
  Device device;
  device.number = static_cast<int>(parse_integer(arguments.at(0)).value_or(0));
  std::vector<Strings> libraries;
  for (const std::string& argument : arguments) {
    const std::size_t equals = argument.find('=');
    if (equals != std::string::npos) libraries.push_back({argument.substr(0, equals), argument.substr(equals + 1)});
  }
  for (const Operation& operation : all_operations()) {
    if (!contains(arguments, operation.id())) continue;
    const std::int64_t start = milliseconds_since_start();
    open_component(operation.component, libraries, device);
    try {
      if (operation.name == "context") describe_gpus(device);
    } catch (const CallFailed&) {
      // The operation meets the same failure, and reports it.
    }
    const OperationResult result = run_twice(operation, device, start);
    say(line_of(result));
    const bool has_failed = !result.works();
    if (has_failed && (operation.is_gate() || device.cuda.unchecked(nvidia::cuCtxSynchronize) != 0)) break;
  }
  for (const std::string& path : mapped_libraries()) say(line_of_mapped(path));
  say(line_of_mapped(orderly_end));
  exit_at_once(0);
}

}  // namespace gpuvet
