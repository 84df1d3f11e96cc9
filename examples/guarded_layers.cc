// Convolution, batch norm and pooling through gpuvet's guard. It prints the same numbers with a working cuDNN, a
// failing one and none; warnings, and which code ran, go to standard error.
//
//   guarded_layers [CUDNN_LIBRARY]
//
// It opens the driver and cuDNN at run time only so that it builds without a toolkit.
#include <dlfcn.h>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <functional>
#include <gpuvet/gpuvet.hpp>
#include <iostream>
#include <stdexcept>
#include <vector>

namespace {

using Image = std::vector<float>;  // one channel, square
constexpr float one = 1;
constexpr float zero = 0;
constexpr double epsilon = 1e-5;

int side_of(const Image& image) { return static_cast<int>(std::lround(std::sqrt(image.size()))); }

// The built-in fallback

Image each_pixel(int side, const std::function<float(int, int)>& value) {
  Image image;
  for (int i = 0; i < side * side; ++i) image.push_back(value(i / side, i % side));
  return image;
}

float at(const Image& image, int row, int column) {
  const int index = row * side_of(image) + column;
  return image[static_cast<std::size_t>(index)];
}

Image convolve(const Image& in, const Image& filter) {
  return each_pixel(side_of(in) - 2, [&](int row, int column) {
    float sum = 0;
    for (int i = 0; i < 9; ++i) sum += at(filter, i / 3, i % 3) * at(in, row + i / 3, column + i % 3);
    return sum;
  });
}

/// `numbers` are scale, bias, mean and variance.
Image normalize(const Image& in, const Image& numbers) {
  return each_pixel(side_of(in), [&](int row, int column) {
    return static_cast<float>(numbers[0] * (at(in, row, column) - numbers[2]) / std::sqrt(numbers[3] + epsilon) +
                              numbers[1]);
  });
}

Image pool(const Image& in, const Image& /*no weights*/) {
  return each_pixel(side_of(in) / 2, [&](int row, int column) {
    return std::max({at(in, 2 * row, 2 * column), at(in, 2 * row, 2 * column + 1), at(in, 2 * row + 1, 2 * column),
                     at(in, 2 * row + 1, 2 * column + 1)});
  });
}

// The same with cuDNN. A failed call throws the name of its status. The few descriptors and buffers live as long as the
// program.

template <class Result = int, class... Arguments>
Result call(const char* name, Arguments... arguments) {
  // NOLINTNEXTLINE(cppcoreguidelines-pro-type-reinterpret-cast): dlsym has no other way
  const auto function = reinterpret_cast<Result (*)(Arguments...)>(dlsym(RTLD_DEFAULT, name));
  if (function == nullptr) throw std::runtime_error(std::string(name) + " is missing");
  return function(arguments...);
}

template <class... Arguments>
void cuda(const char* name, Arguments... arguments) {
  const char* status_name = "a CUDA error";
  const int status = call(name, arguments...);
  if (status != 0 && call("cuGetErrorName", status, &status_name) != 0) status_name = "an unknown CUDA error";
  if (status != 0) throw std::runtime_error(status_name);
}

template <class... Arguments>
void cudnn(const char* name, Arguments... arguments) {
  if (const int status = call(name, arguments...); status != 0)
    throw std::runtime_error(call<const char*>("cudnnGetErrorString", status));
}

void* create(const char* name) {
  void* made = nullptr;
  cudnn(name, &made);
  return made;
}

void* handle() {
  static void* const made = [] {
    void* context = nullptr;
    cuda("cuInit", 0U);
    cuda("cuDevicePrimaryCtxRetain", &context, 0);
    cuda("cuCtxSetCurrent", context);
    return create("cudnnCreate");
  }();
  return made;
}

void* tensor(int side) {
  void* made = create("cudnnCreateTensorDescriptor");
  cudnn("cudnnSetTensor4dDescriptor", made, 0, 0, 1, 1, side, side);
  return made;
}

float* upload(const Image& image) {
  handle();
  float* there = nullptr;
  cuda("cuMemAlloc_v2", &there, image.size() * sizeof(float));
  cuda("cuMemcpyHtoD_v2", there, image.data(), image.size() * sizeof(float));
  return there;
}

Image computed(int side, const std::function<void(void* shape, float* out)>& compute) {
  Image image = each_pixel(side, [](int /*row*/, int /*column*/) { return 0.F; });
  float* out = upload(image);
  compute(tensor(side), out);
  cuda("cuMemcpyDtoH_v2", image.data(), out, image.size() * sizeof(float));
  return image;
}

Image convolve_with_cudnn(const Image& in, const Image& filter) {
  return computed(side_of(in) - 2, [&](void* shape, float* out) {
    void* weights = create("cudnnCreateFilterDescriptor");
    void* window = create("cudnnCreateConvolutionDescriptor");
    cudnn("cudnnSetFilter4dDescriptor", weights, 0, 0, 1, 1, 3, 3);
    cudnn("cudnnSetConvolution2dDescriptor", window, 0, 0, 1, 1, 1, 1, 1, 0);
    cudnn("cudnnConvolutionForward", handle(), &one, tensor(side_of(in)), upload(in), weights, upload(filter), window,
          0, nullptr, std::size_t(), &zero, shape, out);
  });
}

Image normalize_with_cudnn(const Image& in, const Image& numbers) {
  return computed(side_of(in), [&](void* shape, float* out) {
    cudnn("cudnnBatchNormalizationForwardInference", handle(), 1, &one, &zero, shape, upload(in), shape, out, tensor(1),
          upload({numbers[0]}), upload({numbers[1]}), upload({numbers[2]}), upload({numbers[3]}), epsilon);
  });
}

Image pool_with_cudnn(const Image& in, const Image& /*no weights*/) {
  return computed(side_of(in) / 2, [&](void* shape, float* out) {
    void* window = create("cudnnCreatePoolingDescriptor");
    cudnn("cudnnSetPooling2dDescriptor", window, 0, 0, 2, 2, 0, 0, 2, 2);
    cudnn("cudnnPoolingForward", handle(), window, &one, tensor(side_of(in)), upload(in), &zero, shape, out);
  });
}

// The guard

struct Layer {
  const char* name;
  gpuvet_operation operation;
  Image (*with_cudnn)(const Image&, const Image&);
  Image (*built_in)(const Image&, const Image&);
  Image weights;
};

Image run(gpuvet::Guard& guard, const Layer& layer, const Image& in) {
  const gpuvet_use use = {0, layer.operation, GPUVET_FLOAT};
  Image out;
  std::string status;
  const auto attempt = [&](const Image& image) -> const char* {
    try {
      out = layer.with_cudnn(image, layer.weights);
      return nullptr;
    } catch (const std::runtime_error& error) {
      return (status = error.what()).c_str();
    }
  };
  while (guard.warm_up(use, [&] { return attempt(Image(16)); })) {
    if (attempt(in) == nullptr) {
      std::cerr << layer.name << ": cuDNN\n";
      return out;
    }
    if (guard.report(use, status.c_str()) == GPUVET_OUT_OF_MEMORY) throw std::bad_alloc();
  }
  std::cerr << layer.name << ": built in\n";
  return layer.built_in(in, layer.weights);
}

}  // namespace

int main(int count, char** arguments) try {
  if (count > 1 && dlopen("libcuda.so.1", RTLD_LAZY | RTLD_GLOBAL) != nullptr)
    dlopen(arguments[1], RTLD_LAZY | RTLD_GLOBAL);
  gpuvet_guard_options options = {};
  options.warn = [](const char* message, void* /*data*/) { std::cerr << "warning: " << message << '\n'; };
  gpuvet::Guard guard(options);

  const std::vector<Layer> layers = {
      {"convolution", GPUVET_CONVOLUTION, convolve_with_cudnn, convolve, {1, 0, -1, 2, 0.5, -2, 1, 0, -1}},
      {"batch norm", GPUVET_BATCH_NORM, normalize_with_cudnn, normalize, {2, 1, 0.5, 4}},
      {"pooling", GPUVET_POOLING, pool_with_cudnn, pool, {}}};
  // Twice, to show that a warning comes only once.
  for (int round = 0; round < 2; ++round) {
    Image image =
        each_pixel(8, [&](int row, int column) { return static_cast<float>((row * 7 + column * column + round) % 9); });
    for (const Layer& layer : layers) image = run(guard, layer, image);
    for (const float value : image) std::printf("%.2f ", value);
    std::printf("\n");
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
