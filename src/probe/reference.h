#pragma once

#include <string>
#include <vector>

// What the operations should give, in double precision on the CPU.
namespace gpuvet {

using Values = std::vector<double>;

/// Square images, stored as NCHW.
struct Shape {
  int images;
  int channels;
  int side;

  [[nodiscard]] std::size_t count() const {
    return static_cast<std::size_t>(images) * static_cast<std::size_t>(channels * side * side);
  }
};

/// With 3 by 3 filters and one row of padding.
struct Convolution {
  Shape input;
  int filters;
  int stride;

  [[nodiscard]] Shape filter() const { return {filters, input.channels, 3}; }
  [[nodiscard]] Shape output() const { return {input.images, filters, (input.side - 1) / stride + 1}; }
};

/// Multiples of 1/64 between -1 and 1, which half precision and TF32 hold exactly. The same seed gives the same ones.
Values random_values(std::size_t count, unsigned seed);

/// Of column-major matrices: `a` is `rows` by `inner`.
Values product(const Values& a, const Values& b, std::size_t rows, std::size_t inner);
Values convolved(const Convolution& shape, const Values& input, const Values& filter);
Values input_gradient(const Convolution& shape, const Values& filter, const Values& output);
Values filter_gradient(const Convolution& shape, const Values& input, const Values& output);

/// One number for each channel.
struct Moments {
  Values mean;
  Values variance;
};
Moments moments_of(const Shape& shape, const Values& input);
Values normalized(const Shape& shape, const Values& input, const Moments& moments, const Values& scale,
                  const Values& bias, double epsilon);
/// The largest of each 2 by 2 square.
Values pooled(const Shape& shape, const Values& input);
Values rectified(Values input);

/// Empty if no number is further off than `tolerance` times the largest; otherwise what is wrong.
std::string difference(const Values& got, const Values& expected, double tolerance);

}  // namespace gpuvet
