#include <array>

#include "probe/operations.h"

namespace gpuvet {
namespace {

constexpr float keep_all = 1;
constexpr float keep_none = 0;
constexpr std::size_t gemm_rows = 96;
constexpr std::size_t gemm_columns = 80;
constexpr std::size_t gemm_inner = 64;

int cuda_type(Precision precision) { return precision == Precision::half ? nvidia::CUDA_R_16F : nvidia::CUDA_R_32F; }

void gemm(Device& device, Precision precision, int m, int n, int k, const Buffer& a, const Buffer& b, const Buffer& c) {
  using namespace nvidia;
  Handle cublas = device.handle(device.cublas, cublasCreate_v2);
  // Before cuBLAS 11, tensor cores have to be asked for. GPUs that have them came with cuBLAS 9, as did this call.
  constexpr int volta = 70;
  if (device.capability >= volta)
    device.cublas.unchecked(cublasSetMathMode, cublas,
                            precision == Precision::half ? CUBLAS_TENSOR_OP_MATH : CUBLAS_DEFAULT_MATH);
  if (precision == Precision::single)
    return device.cublas(cublasSgemm_v2, cublas, CUBLAS_OP_N, CUBLAS_OP_N, m, n, k, &keep_all, a.data(), m, b.data(), k,
                         &keep_none, c.data(), m);
  device.cublas(cublasSgemmEx, cublas, CUBLAS_OP_N, CUBLAS_OP_N, m, n, k, &keep_all, a.data(), CUDA_R_16F, m, b.data(),
                CUDA_R_16F, k, &keep_none, c.data(), CUDA_R_16F, m);
}

}  // namespace

Reading multiply(Device& device, Precision precision) {
  const Values a = random_values(gemm_rows * gemm_inner, 3);
  const Values b = random_values(gemm_inner * gemm_columns, 4);
  const Buffer c(device, precision, gemm_rows * gemm_columns);
  const Buffer left(device, precision, a);
  const Buffer right(device, precision, b);
  gemm(device, precision, gemm_rows, gemm_columns, gemm_inner, left, right, c);
  return compare(c, product(a, b, gemm_rows, gemm_inner), precision);
}

Reading multiply_for_speed(Device& device, Precision precision) {
  const Values pattern = random_values(100'003, 5);
  return sustained_rate(device, 6, [&](int size, const Timer& time) {
    const int side = 128 << size;
    const std::size_t count = static_cast<std::size_t>(side) * static_cast<std::size_t>(side);
    const Buffer a(device, precision, count, pattern);
    const Buffer c(device, precision, count);
    time(2.0 * side * side * side, [&] { gemm(device, precision, side, side, side, a, a, c); });
  });
}

// C[m,n] = A[m,u,v] B[u,v,n], which with u and v taken together is a matrix product.
Reading contract(Device& device, Precision precision) {
  using namespace nvidia;
  constexpr std::uint32_t alignment = 128;
  constexpr std::int64_t part = 8;
  constexpr std::size_t scratch_size = 1U << 20U;
  const NvidiaLibrary& cutensor = device.cutensor;
  Handle handle = device.handle(cutensor, cutensorCreate);
  const auto describe = [&](const std::vector<std::int64_t>& extents) {
    Handle tensor = nullptr;
    cutensor(cutensorCreateTensorDescriptor, handle, &tensor, static_cast<std::uint32_t>(extents.size()),
             extents.data(), nullptr, cuda_type(precision), alignment);
    return tensor;
  };
  const std::array<int, 3> a_modes = {'m', 'u', 'v'};
  const std::array<int, 3> b_modes = {'u', 'v', 'n'};
  const std::array<int, 2> c_modes = {'m', 'n'};
  Handle c_tensor = describe({gemm_rows, gemm_columns});
  Handle contraction = nullptr;
  Handle preference = nullptr;
  Handle plan = nullptr;
  cutensor(cutensorCreateContraction, handle, &contraction, describe({gemm_rows, part, gemm_inner / part}),
           a_modes.data(), CUTENSOR_OP_IDENTITY, describe({part, gemm_inner / part, gemm_columns}), b_modes.data(),
           CUTENSOR_OP_IDENTITY, c_tensor, c_modes.data(), CUTENSOR_OP_IDENTITY, c_tensor, c_modes.data(),
           *static_cast<Handle*>(cutensor.symbol(cutensor_float_arithmetic)));
  cutensor(cutensorCreatePlanPreference, handle, &preference, CUTENSOR_ALGO_DEFAULT, CUTENSOR_JIT_MODE_NONE);
  cutensor(cutensorCreatePlan, handle, &plan, contraction, preference, scratch_size);
  const Values a = random_values(gemm_rows * gemm_inner, 6);
  const Values b = random_values(gemm_inner * gemm_columns, 7);
  const Buffer left(device, precision, a);
  const Buffer right(device, precision, b);
  const Buffer c(device, precision, gemm_rows * gemm_columns);
  const Buffer scratch(device, Precision::single, scratch_size / sizeof(float));
  cutensor(cutensorContract, handle, plan, &keep_all, left.data(), right.data(), &keep_none, c.data(), c.data(),
           scratch.data(), scratch_size, nullptr);
  return compare(c, product(a, b, gemm_rows, gemm_inner), precision);
}

}  // namespace gpuvet
