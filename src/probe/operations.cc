#include "probe/operations.h"

#include <chrono>

namespace gpuvet {
namespace {

using Run = std::function<Reading(Device&, Precision)>;

std::vector<Operation> list_operations() {
  std::vector<Operation> all = {{"context", "", "driver", copy_there_and_back},
                                {"ptx-jit", "", "driver", compile_and_launch}};
  const auto add = [&](const char* name, const char* component, const Run& run) {
    all.push_back({name, "float", component, [run](Device& device) { return run(device, Precision::single); }});
    all.push_back({name, "half", component, [run](Device& device) { return run(device, Precision::half); }});
  };
  const auto add_handle = [&](const std::string& component, NvidiaLibrary Device::*library,
                              nvidia::Function<int(nvidia::Handle*)> create) {
    all.push_back({component + "-handle", "", component, [=](Device& device) {
                     device.handle(device.*library, create);
                     return Reading();
                   }});
  };
  const auto convolution = [](Pass pass, int stride) -> Run {
    return [=](Device& device, Precision precision) { return convolve(device, precision, pass, stride); };
  };
  const auto inference = [](double epsilon) -> Run {
    return [=](Device& device, Precision precision) { return normalize_in_inference(device, precision, epsilon); };
  };
  add_handle("cublas", &Device::cublas, nvidia::cublasCreate_v2);
  add("gemm", "cublas", multiply);
  add_handle("cudnn", &Device::cudnn, nvidia::cudnnCreate);
  add("conv-forward", "cudnn", convolution(Pass::forward, 1));
  add("conv-input-gradient", "cudnn", convolution(Pass::input_gradient, 1));
  add("conv-filter-gradient", "cudnn", convolution(Pass::filter_gradient, 1));
  add("conv-transposed", "cudnn", convolution(Pass::input_gradient, 2));
  add("batch-norm-training", "cudnn", normalize_in_training);
  add("batch-norm-inference", "cudnn", inference(1e-3));
  // As a float, 1e-5 is just below the double 1e-5, the lowest that cuDNN took before 7.5.
  add("batch-norm-epsilon", "cudnn", inference(1e-5F));
  add("pooling", "cudnn", pool);
  add("activation", "cudnn", activate);
  add_handle("cutensor", &Device::cutensor, nvidia::cutensorCreate);
  add("contraction", "cutensor", contract);
  add("gemm-speed", "cublas", multiply_for_speed);
  add("conv-speed", "cudnn", convolve_for_speed);
  return all;
}

}  // namespace

const std::vector<Operation>& all_operations() {
  static const std::vector<Operation> all = list_operations();
  return all;
}

// The inputs are exact in every format, so only sums and the final rounding differ from the reference.
Reading compare(const Buffer& got, const Values& expected, Precision precision) {
  return {difference(got.read(), expected, precision == Precision::half ? 4e-3 : 1e-4)};
}

Reading sustained_rate(const Device& device, int largest,
                       const std::function<void(int size, const Timer& time)>& set_up) {
  using Clock = std::chrono::steady_clock;
  constexpr double long_enough = 0.002;
  constexpr double sustained_for = 0.4;
  Reading reading;
  for (int size = 0; reading.gflops == 0; ++size) {
    set_up(size, [&](double flops, const std::function<void()>& call) {
      const auto seconds_for = [&](int calls) {
        const Clock::time_point start = Clock::now();
        for (int i = 0; i < calls; ++i) call();
        device.cuda(nvidia::cuCtxSynchronize);
        return std::chrono::duration<double>(Clock::now() - start).count();
      };
      seconds_for(1);
      const double once = std::min(seconds_for(1), seconds_for(1));
      if (once < long_enough && size < largest) return;
      const int calls = static_cast<int>(std::clamp(sustained_for / once, 1.0, 1e5));
      reading.gflops = std::max<std::int64_t>(1, static_cast<std::int64_t>(flops * calls / seconds_for(calls) / 1e9));
    });
  }
  return reading;
}

}  // namespace gpuvet
