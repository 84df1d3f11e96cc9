#pragma once

#include <map>
#include <stdexcept>

#include "os/shared_library.h"
#include "probe/nvidia_api.h"
#include "probe/reference.h"
#include "util/text.h"

// The child's hold on NVIDIA's libraries and one GPU. The process is short-lived, so handles and descriptors are never
// destroyed; only device memory is.
namespace gpuvet {

/// A call that did not succeed. `what()` is its status.
class CallFailed : public std::runtime_error {
 public:
  CallFailed(std::string function, const std::string& status) : std::runtime_error(status), call(std::move(function)) {}
  std::string call;
};

/// One of NVIDIA's libraries, whose calls throw CallFailed.
class NvidiaLibrary {
 public:
  using NameStatus = std::string (*)(const NvidiaLibrary&, int);
  explicit NvidiaLibrary(NameStatus name_status) : name_status_(name_status) {}

  void open(const std::string& path);
  [[nodiscard]] void* symbol(const char* name) const;

  template <class Result, class... Parameters>
  Result unchecked(nvidia::Function<Result(Parameters...)> function,
                   std::type_identity_t<Parameters>... arguments) const {
    // NOLINTNEXTLINE(cppcoreguidelines-pro-type-reinterpret-cast): dlsym has no other way
    return reinterpret_cast<Result (*)(Parameters...)>(symbol(function.name))(arguments...);
  }

  template <class... Parameters>
  void operator()(nvidia::Function<int(Parameters...)> function, std::type_identity_t<Parameters>... arguments) const {
    if (const int status = unchecked(function, arguments...); status != 0)
      throw CallFailed(function.name, name_status_(*this, status));
  }

  [[nodiscard]] nvidia::Handle create(nvidia::Function<int(nvidia::Handle*)> function) const;

 private:
  NameStatus name_status_;
  SharedLibrary library_ = {nullptr, "it was not found"};
};

struct Device {
  Device();

  NvidiaLibrary cuda;
  NvidiaLibrary cublas;
  NvidiaLibrary cudnn;
  NvidiaLibrary cutensor;
  int number = 0;
  int capability = 0;

  /// Made on first use, by `function` of `library`.
  nvidia::Handle handle(const NvidiaLibrary& library, nvidia::Function<int(nvidia::Handle*)> function);

 private:
  std::map<const NvidiaLibrary*, nvidia::Handle> handles_;
};

enum class Precision { single, half };

/// Numbers on the GPU.
class Buffer {
 public:
  /// `pattern` is repeated to fill it. Without one it is poisoned: every number is a NaN.
  Buffer(const Device& device, Precision precision, std::size_t count, const Values& pattern = {});
  Buffer(const Device& device, Precision precision, const Values& values)
      : Buffer(device, precision, values.size(), values) {}
  Buffer(const Buffer&) = delete;
  Buffer& operator=(const Buffer&) = delete;
  ~Buffer();

  [[nodiscard]] void* data() const;
  /// Waits for the GPU first, which is where a kernel's failure shows.
  [[nodiscard]] Values read() const;

 private:
  const Device* device_;
  Precision precision_;
  std::size_t count_;
  nvidia::Address address_ = 0;
};

}  // namespace gpuvet
