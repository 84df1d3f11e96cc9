#include "probe/device.h"

#include <array>
#include <bit>
#include <cmath>

#include "util/format.h"

namespace gpuvet {
namespace {

std::string name_cuda_status(const NvidiaLibrary& library, int status) {
  const char* name = nullptr;
  if (status == nvidia::CUDA_ERROR_STUB_LIBRARY) return "CUDA_ERROR_STUB_LIBRARY";
  return library.unchecked(nvidia::cuGetErrorName, status, &name) == 0 && name != nullptr
             ? name
             : formatted("CUDA error {}", status);
}

// cuBLAS names its statuses only from 11.4 on.
std::string name_cublas_status(const NvidiaLibrary& /*library*/, int status) {
  using namespace nvidia;
  const std::map<int, const char*> names = {
      {CUBLAS_STATUS_NOT_INITIALIZED, "NOT_INITIALIZED"}, {CUBLAS_STATUS_ALLOC_FAILED, "ALLOC_FAILED"},
      {CUBLAS_STATUS_INVALID_VALUE, "INVALID_VALUE"},     {CUBLAS_STATUS_ARCH_MISMATCH, "ARCH_MISMATCH"},
      {CUBLAS_STATUS_MAPPING_ERROR, "MAPPING_ERROR"},     {CUBLAS_STATUS_EXECUTION_FAILED, "EXECUTION_FAILED"},
      {CUBLAS_STATUS_INTERNAL_ERROR, "INTERNAL_ERROR"},   {CUBLAS_STATUS_NOT_SUPPORTED, "NOT_SUPPORTED"}};
  return names.contains(status) ? formatted("CUBLAS_STATUS_{}", names.at(status))
                                : formatted("cuBLAS status {}", status);
}

std::size_t size_of(Precision precision) { return precision == Precision::half ? 2 : 4; }

// Only for the probe's inputs, which are zero or fit a normal half exactly.
std::uint16_t to_half(double value) {
  const auto bits = std::bit_cast<std::uint32_t>(static_cast<float>(value));
  return static_cast<std::uint16_t>(
      value == 0 ? 0 : ((bits >> 16U) & 0x8000U) | (((bits & 0x7fffffffU) - 0x38000000U) >> 13U));
}

double from_half(std::uint16_t bits) {
  const int exponent = (bits >> 10U) & 0x1f;
  const int fraction = bits & 0x3ff;
  if (exponent == 0x1f) return NAN;
  const double size = exponent == 0 ? std::ldexp(fraction, -24) : std::ldexp(0x400 + fraction, exponent - 25);
  return (bits & 0x8000U) != 0 ? -size : size;
}

template <class Number>
void append_bytes(std::string& bytes, Number number) {
  const auto raw = std::bit_cast<std::array<char, sizeof(Number)>>(number);
  bytes.append(raw.begin(), raw.end());
}

}  // namespace

void NvidiaLibrary::open(const std::string& path) { library_ = SharedLibrary::load(path); }

void* NvidiaLibrary::symbol(const char* name) const {
  if (library_.handle == nullptr) throw CallFailed("dlopen", library_.error);
  void* address = library_.symbol(name);
  if (address == nullptr) throw CallFailed(name, "the library has no such symbol");
  return address;
}

nvidia::Handle NvidiaLibrary::create(nvidia::Function<int(nvidia::Handle*)> function) const {
  nvidia::Handle handle = nullptr;
  (*this)(function, &handle);
  return handle;
}

Device::Device()
    : cuda(name_cuda_status),
      cublas(name_cublas_status),
      cudnn([](const NvidiaLibrary& library, int status) -> std::string {
        return library.unchecked(nvidia::cudnnGetErrorString, status);
      }),
      cutensor([](const NvidiaLibrary& library, int status) -> std::string {
        return library.unchecked(nvidia::cutensorGetErrorString, status);
      }) {}

nvidia::Handle Device::handle(const NvidiaLibrary& library, nvidia::Function<int(nvidia::Handle*)> function) {
  nvidia::Handle& handle = handles_[&library];
  if (handle == nullptr) handle = library.create(function);
  return handle;
}

Buffer::Buffer(const Device& device, Precision precision, std::size_t count, const Values& pattern)
    : device_(&device), precision_(precision), count_(count) {
  constexpr std::size_t most_at_once = 4U << 20U;
  const std::size_t size = count * size_of(precision);
  std::string bytes(pattern.empty() ? size_of(precision) : 0, '\xff');
  for (const double value : pattern) {
    precision == Precision::half ? append_bytes(bytes, to_half(value)) : append_bytes(bytes, static_cast<float>(value));
  }
  while (bytes.size() < std::min(size, most_at_once)) bytes += bytes;
  device.cuda(nvidia::cuMemAlloc_v2, &address_, std::max<std::size_t>(size, 1));
  for (std::size_t done = 0; done < size; done += bytes.size())
    device.cuda(nvidia::cuMemcpyHtoD_v2, address_ + done, bytes.data(), std::min(bytes.size(), size - done));
}

// NOLINTNEXTLINE(bugprone-exception-escape): a libcuda that could allocate has this symbol
Buffer::~Buffer() { device_->cuda.unchecked(nvidia::cuMemFree_v2, address_); }

void* Buffer::data() const { return std::bit_cast<void*>(address_); }

Values Buffer::read() const {
  device_->cuda(nvidia::cuCtxSynchronize);
  if (precision_ == Precision::single) {
    std::vector<float> numbers(count_);
    device_->cuda(nvidia::cuMemcpyDtoH_v2, numbers.data(), address_, count_ * size_of(precision_));
    return {numbers.begin(), numbers.end()};
  }
  std::vector<std::uint16_t> halves(count_);
  device_->cuda(nvidia::cuMemcpyDtoH_v2, halves.data(), address_, count_ * size_of(precision_));
  Values values;
  for (const std::uint16_t bits : halves) values.push_back(from_half(bits));
  return values;
}

}  // namespace gpuvet
