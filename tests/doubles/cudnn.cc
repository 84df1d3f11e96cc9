// Stands in for cuDNN. Whoever links it adds cudnnGetVersion.
#include <array>

#include "double.h"

using doubles::Call;

extern "C" std::size_t cudnnGetVersion();

namespace {

constexpr int bad_parameter = 3;

struct Tensor {
  bool channels_last;
  bool is_half;
  int n, c, h, w;

  [[nodiscard]] int index(int image, int channel, int y, int x) const {
    return channels_last ? ((image * h + y) * w + x) * c + channel : ((image * c + channel) * h + y) * w + x;
  }

  /// Zero outside the image.
  double at(const void* data, int image, int channel, int y, int x) const {
    return y < 0 || y >= h || x < 0 || x >= w ? 0 : doubles::load(data, is_half, index(image, channel, y, x));
  }

  template <class Value>
  int fill(const Call& call, void* data, Value value) const {
    for (int i = 0; i < n * c * h * w; ++i) {
      const std::array place = {i / (c * h * w), i / (h * w) % c, i / w % h, i % w};
      call.store(data, is_half, index(place[0], place[1], place[2], place[3]),
                 value(place[0], place[1], place[2], place[3]));
    }
    return call.status;
  }
};

struct Window {
  int size;
  int padding;
  int stride;
};

template <class Term>
double sum_over(int first, int rows, int columns, Term term) {
  double sum = 0;
  for (int i = 0; i < first * rows * columns; ++i) sum += term(i / (rows * columns), i / columns % rows, i % columns);
  return sum;
}

int normalize(const Call& call, const Tensor* shape, const void* x, void* y, const float* scale, const float* bias,
              const float* mean, const float* variance, double epsilon) {
  if (cudnnGetVersion() < 7500 && epsilon < 1e-5) return bad_parameter;
  return shape->fill(call, y, [&](int n, int c, int h, int w) {
    return (shape->at(x, n, c, h, w) - mean[c]) * scale[c] * std::pow(variance[c] + epsilon, -0.5) + bias[c];
  });
}

}  // namespace

extern "C" {

const char* cudnnGetErrorString(int status) {
  constexpr std::array names = {"SUCCESS",
                                "CUDNN_STATUS_NOT_INITIALIZED",
                                "CUDNN_STATUS_ALLOC_FAILED",
                                "CUDNN_STATUS_BAD_PARAM",
                                "CUDNN_STATUS_INTERNAL_ERROR",
                                "CUDNN_STATUS_INVALID_VALUE",
                                "CUDNN_STATUS_ARCH_MISMATCH",
                                "CUDNN_STATUS_MAPPING_ERROR",
                                "CUDNN_STATUS_EXECUTION_FAILED"};
  return names.at(static_cast<std::size_t>(status));
}

int cudnnCreate(void** handle) { return doubles::make("cudnnCreate", handle); }
int cudnnCreateTensorDescriptor(void** tensor) { return doubles::make("descriptor", tensor); }
int cudnnCreateFilterDescriptor(void** filter) { return doubles::make("descriptor", filter); }
int cudnnCreateConvolutionDescriptor(void** window) { return doubles::make("descriptor", window); }
int cudnnCreatePoolingDescriptor(void** window) { return doubles::make("descriptor", window); }
int cudnnCreateActivationDescriptor(void** activation) { return doubles::make("descriptor", activation); }
int cudnnSetConvolutionMathType() { return 0; }
int cudnnSetActivationDescriptor() { return 0; }

int cudnnSetTensor4dDescriptor(Tensor* tensor, int layout, int type, int n, int c, int h, int w) {
  return *tensor = {layout == 1, type == 2, n, c, h, w}, 0;
}
int cudnnSetFilter4dDescriptor(Tensor* filter, int type, int layout, int k, int c, int h, int w) {
  return *filter = {layout == 1, type == 2, k, c, h, w}, 0;
}
int cudnnSetConvolution2dDescriptor(Window* window, int padding, int /*padding_x*/, int stride) {
  return *window = {0, padding, stride}, 0;
}
int cudnnSetPooling2dDescriptor(Window* window, int /*mode*/, int /*nans*/, int size, int /*size_x*/, int padding,
                                int /*padding_x*/, int stride) {
  return *window = {size, padding, stride}, 0;
}

int cudnnGetConvolutionForwardWorkspaceSize() { return 0; }
int cudnnGetConvolutionBackwardDataWorkspaceSize() { return 0; }
int cudnnGetConvolutionBackwardFilterWorkspaceSize() { return 0; }

int cudnnConvolutionForward(void* /*handle*/, const void* /*alpha*/, const Tensor* in, const void* x,
                            const Tensor* filter, const void* w, const Window* window, int /*algorithm*/,
                            void* /*scratch*/, std::size_t /*size*/, const void* /*beta*/, const Tensor* out, void* y) {
  return out->fill(Call("cudnnConvolutionForward"), y, [&](int n, int k, int p, int q) {
    return sum_over(filter->c, filter->h, filter->w, [&](int c, int r, int s) {
      return filter->at(w, k, c, r, s) *
             in->at(x, n, c, p * window->stride + r - window->padding, q * window->stride + s - window->padding);
    });
  });
}

int cudnnConvolutionBackwardData(void* /*handle*/, const void* /*alpha*/, const Tensor* filter, const void* w,
                                 const Tensor* out, const void* dy, const Window* window, int /*algorithm*/,
                                 void* /*scratch*/, std::size_t /*size*/, const void* /*beta*/, const Tensor* in,
                                 void* dx) {
  return in->fill(Call("cudnnConvolutionBackwardData"), dx, [&](int n, int c, int row, int column) {
    return sum_over(filter->n, filter->h, filter->w, [&](int k, int r, int s) {
      const std::div_t p = std::div(row + window->padding - r, window->stride);
      const std::div_t q = std::div(column + window->padding - s, window->stride);
      return p.rem != 0 || q.rem != 0 ? 0 : filter->at(w, k, c, r, s) * out->at(dy, n, k, p.quot, q.quot);
    });
  });
}

int cudnnConvolutionBackwardFilter(void* /*handle*/, const void* /*alpha*/, const Tensor* in, const void* x,
                                   const Tensor* out, const void* dy, const Window* window, int /*algorithm*/,
                                   void* /*scratch*/, std::size_t /*size*/, const void* /*beta*/, const Tensor* filter,
                                   void* dw) {
  return filter->fill(Call("cudnnConvolutionBackwardFilter"), dw, [&](int k, int c, int r, int s) {
    return sum_over(out->n, out->h, out->w, [&](int n, int p, int q) {
      return out->at(dy, n, k, p, q) *
             in->at(x, n, c, p * window->stride + r - window->padding, q * window->stride + s - window->padding);
    });
  });
}

int cudnnBatchNormalizationForwardInference(void* /*handle*/, int /*mode*/, const void* /*alpha*/, const void* /*beta*/,
                                            const Tensor* shape, const void* x, const Tensor* /*out*/, void* y,
                                            const Tensor* /*channels*/, const float* scale, const float* bias,
                                            const float* mean, const float* variance, double epsilon) {
  return normalize(Call("cudnnBatchNormalizationForwardInference"), shape, x, y, scale, bias, mean, variance, epsilon);
}

int cudnnBatchNormalizationForwardTraining(void* /*handle*/, int /*mode*/, const void* /*alpha*/, const void* /*beta*/,
                                           const Tensor* shape, const void* x, const Tensor* /*out*/, void* y,
                                           const Tensor* /*channels*/, const float* scale, const float* bias,
                                           double /*factor*/, float* mean, float* variance, double epsilon) {
  for (int c = 0; c < shape->c; ++c) {
    const auto average_power = [&](int power) {
      return sum_over(shape->n, shape->h, shape->w,
                      [&](int n, int h, int w) { return std::pow(shape->at(x, n, c, h, w), power); }) /
             (shape->n * shape->h * shape->w);
    };
    mean[c] = static_cast<float>(average_power(1));
    variance[c] = static_cast<float>(average_power(2) - average_power(1) * average_power(1));
  }
  return normalize(Call("cudnnBatchNormalizationForwardTraining"), shape, x, y, scale, bias, mean, variance, epsilon);
}

int cudnnPoolingForward(void* /*handle*/, const Window* window, const void* /*alpha*/, const Tensor* in, const void* x,
                        const void* /*beta*/, const Tensor* out, void* y) {
  return out->fill(Call("cudnnPoolingForward"), y, [&](int n, int c, int p, int q) {
    double largest = -HUGE_VAL;
    for (int i = 0; i < window->size * window->size; ++i)
      largest = std::fmax(
          largest, in->at(x, n, c, p * window->stride + i / window->size, q * window->stride + i % window->size));
    return largest;
  });
}

int cudnnActivationForward(void* /*handle*/, void* /*activation*/, const void* /*alpha*/, const Tensor* in,
                           const void* x, const void* /*beta*/, const Tensor* out, void* y) {
  return out->fill(Call("cudnnActivationForward"), y,
                   [&](int n, int c, int h, int w) { return std::fmax(in->at(x, n, c, h, w), 0); });
}
}
