#include "probe/operations.h"

namespace gpuvet {
namespace {

constexpr float alpha = 1;
constexpr float beta = 0;
constexpr Shape images = {2, 8, 12};
constexpr Shape per_channel = {1, images.channels, 1};

/// cuDNN's descriptors for tensors of one precision and layout.
struct Describer {
  Device& device;
  Precision precision;
  int layout = nvidia::CUDNN_TENSOR_NCHW;

  [[nodiscard]] nvidia::Handle handle() const { return device.handle(device.cudnn, nvidia::cudnnCreate); }
  [[nodiscard]] int type() const {
    return precision == Precision::half ? nvidia::CUDNN_DATA_HALF : nvidia::CUDNN_DATA_FLOAT;
  }

  [[nodiscard]] nvidia::Handle tensor(const Shape& shape) const {
    nvidia::Handle tensor = device.cudnn.create(nvidia::cudnnCreateTensorDescriptor);
    device.cudnn(nvidia::cudnnSetTensor4dDescriptor, tensor, layout, type(), shape.images, shape.channels, shape.side,
                 shape.side);
    return tensor;
  }

  [[nodiscard]] nvidia::Handle filter(const Shape& shape) const {
    nvidia::Handle filter = device.cudnn.create(nvidia::cudnnCreateFilterDescriptor);
    device.cudnn(nvidia::cudnnSetFilter4dDescriptor, filter, type(), layout, shape.images, shape.channels, shape.side,
                 shape.side);
    return filter;
  }

  [[nodiscard]] nvidia::Handle convolution(int stride) const {
    using namespace nvidia;
    Handle convolution = device.cudnn.create(cudnnCreateConvolutionDescriptor);
    device.cudnn(cudnnSetConvolution2dDescriptor, convolution, 1, 1, stride, stride, 1, 1, CUDNN_CROSS_CORRELATION,
                 CUDNN_DATA_FLOAT);
    constexpr int first_with_tensor_cores = 70;
    if (precision == Precision::half && device.capability >= first_with_tensor_cores)
      device.cudnn(cudnnSetConvolutionMathType, convolution, CUDNN_TENSOR_OP_MATH);
    return convolution;
  }
};

// The three passes have the same form: two operands, and a result.
void with_convolution(const Describer& describe, const Convolution& shape, Pass pass, const Buffer& first,
                      const Buffer& second, const Buffer& result,
                      const std::function<void(const std::function<void()>&)>& use) {
  using namespace nvidia;
  Handle x = describe.tensor(shape.input);
  Handle w = describe.filter(shape.filter());
  Handle y = describe.tensor(shape.output());
  const struct {
    Function<int(Handle, Handle, Handle, Handle, Handle, int, std::size_t*)> ask;
    Function<Convolve> call;
    int algorithm;
    Handle first, second, result;
  } passes[] = {{cudnnGetConvolutionForwardWorkspaceSize, cudnnConvolutionForward,
                 CUDNN_CONVOLUTION_FWD_ALGO_IMPLICIT_PRECOMP_GEMM, x, w, y},
                {cudnnGetConvolutionBackwardDataWorkspaceSize, cudnnConvolutionBackwardData,
                 CUDNN_CONVOLUTION_BWD_DATA_ALGO_1, w, y, x},
                {cudnnGetConvolutionBackwardFilterWorkspaceSize, cudnnConvolutionBackwardFilter,
                 CUDNN_CONVOLUTION_BWD_FILTER_ALGO_1, x, y, w}};
  const auto& its = passes[static_cast<std::size_t>(pass)];
  const NvidiaLibrary& cudnn = describe.device.cudnn;
  Handle convolution = describe.convolution(shape.stride);
  std::size_t size = 0;
  cudnn(its.ask, describe.handle(), its.first, its.second, convolution, its.result, its.algorithm, &size);
  const Buffer scratch(describe.device, Precision::single, size / sizeof(float) + 1);
  use([&] {
    cudnn(its.call, describe.handle(), &alpha, its.first, first.data(), its.second, second.data(), convolution,
          its.algorithm, scratch.data(), size, &beta, its.result, result.data());
  });
}

/// What both kinds of batch norm start from. Scale and bias are float whatever the images are.
struct Normalization {
  Normalization(Device& device, Precision precision)
      : describe{device, precision},
        x(device, precision, input),
        y(device, precision, input.size()),
        scale_there(device, Precision::single, scale),
        bias_there(device, Precision::single, bias),
        tensor(describe.tensor(images)),
        channels(Describer{device, Precision::single}.tensor(per_channel)) {}

  Values input = random_values(images.count(), 11);
  Values scale = random_values(per_channel.count(), 12345);
  Values bias = random_values(per_channel.count(), 54321);
  Describer describe;
  Buffer x, y, scale_there, bias_there;
  nvidia::Handle tensor, channels;
};

}  // namespace

Reading convolve(Device& device, Precision precision, Pass pass, int stride) {
  const Convolution shape = {images, 16, stride};
  const Values x = random_values(shape.input.count(), 8);
  const Values w = random_values(shape.filter().count(), 9);
  const Values y = random_values(shape.output().count(), 10);
  const Values expected = pass == Pass::forward          ? convolved(shape, x, w)
                          : pass == Pass::input_gradient ? input_gradient(shape, w, y)
                                                         : filter_gradient(shape, x, y);
  const Buffer first(device, precision, pass == Pass::input_gradient ? w : x);
  const Buffer second(device, precision, pass == Pass::forward ? w : y);
  const Buffer result(device, precision, expected.size());
  Reading reading;
  with_convolution({device, precision}, shape, pass, first, second, result, [&](const std::function<void()>& call) {
    call();
    reading = compare(result, expected, precision);
  });
  return reading;
}

Reading convolve_for_speed(Device& device, Precision precision) {
  const Values pattern = random_values(100'003, 14);
  // Tensor cores want the channels last.
  const Describer describe = {device, precision,
                              precision == Precision::half ? nvidia::CUDNN_TENSOR_NHWC : nvidia::CUDNN_TENSOR_NCHW};
  return sustained_rate(device, 8, [&](int size, const Timer& time) {
    const int channels = std::min(16 << size, 256);
    const Convolution shape = {{1 << size, channels, 28}, channels, 1};
    const Buffer x(device, precision, shape.input.count(), pattern);
    const Buffer w(device, precision, shape.filter().count(), pattern);
    const Buffer y(device, precision, shape.output().count());
    with_convolution(describe, shape, Pass::forward, x, w, y, [&](const std::function<void()>& call) {
      time(2.0 * static_cast<double>(shape.output().count()) * channels * 9, call);
    });
  });
}

Reading normalize_in_training(Device& device, Precision precision) {
  constexpr double epsilon = 1e-3;
  const Normalization it(device, precision);
  const Buffer running_mean(device, Precision::single, Values(per_channel.count()));
  const Buffer running_variance(device, Precision::single, Values(per_channel.count()));
  device.cudnn(nvidia::cudnnBatchNormalizationForwardTraining, it.describe.handle(), nvidia::CUDNN_BATCHNORM_SPATIAL,
               &alpha, &beta, it.tensor, it.x.data(), it.tensor, it.y.data(), it.channels, it.scale_there.data(),
               it.bias_there.data(), 1.0, running_mean.data(), running_variance.data(), epsilon, nullptr, nullptr);
  const Moments moments = moments_of(images, it.input);
  const Reading output = compare(it.y, normalized(images, it.input, moments, it.scale, it.bias, epsilon), precision);
  return output.wrong.empty() ? compare(running_mean, moments.mean, precision) : output;
}

Reading normalize_in_inference(Device& device, Precision precision, double epsilon) {
  const Normalization it(device, precision);
  Moments moments = {random_values(per_channel.count(), 2468), random_values(per_channel.count(), 1357)};
  for (double& variance : moments.variance) variance += 1.125;
  const Buffer mean(device, Precision::single, moments.mean);
  const Buffer variance(device, Precision::single, moments.variance);
  device.cudnn(nvidia::cudnnBatchNormalizationForwardInference, it.describe.handle(), nvidia::CUDNN_BATCHNORM_SPATIAL,
               &alpha, &beta, it.tensor, it.x.data(), it.tensor, it.y.data(), it.channels, it.scale_there.data(),
               it.bias_there.data(), mean.data(), variance.data(), epsilon);
  return compare(it.y, normalized(images, it.input, moments, it.scale, it.bias, epsilon), precision);
}

Reading pool(Device& device, Precision precision) {
  using namespace nvidia;
  const Describer describe = {device, precision};
  const Shape smaller = {images.images, images.channels, images.side / 2};
  const Values input = random_values(images.count(), 15);
  const Buffer x(device, precision, input);
  const Buffer y(device, precision, smaller.count());
  Handle pooling = device.cudnn.create(cudnnCreatePoolingDescriptor);
  device.cudnn(cudnnSetPooling2dDescriptor, pooling, CUDNN_POOLING_MAX, CUDNN_NOT_PROPAGATE_NAN, 2, 2, 0, 0, 2, 2);
  device.cudnn(cudnnPoolingForward, describe.handle(), pooling, &alpha, describe.tensor(images), x.data(), &beta,
               describe.tensor(smaller), y.data());
  return compare(y, pooled(images, input), precision);
}

Reading activate(Device& device, Precision precision) {
  using namespace nvidia;
  const Describer describe = {device, precision};
  const Values input = random_values(images.count(), 16);
  const Buffer x(device, precision, input);
  const Buffer y(device, precision, input.size());
  Handle activation = device.cudnn.create(cudnnCreateActivationDescriptor);
  device.cudnn(cudnnSetActivationDescriptor, activation, CUDNN_ACTIVATION_RELU, CUDNN_NOT_PROPAGATE_NAN, 0);
  device.cudnn(cudnnActivationForward, describe.handle(), activation, &alpha, describe.tensor(images), x.data(), &beta,
               describe.tensor(images), y.data());
  return compare(y, rectified(input), precision);
}

}  // namespace gpuvet
