#pragma once

#include <cstddef>
#include <cstdint>

// All of NVIDIA's interface that the probe uses, so that building needs no toolkit. Enumerations are `int`, and handles
// and other pointers `void*` or a pointer to what they point at. tests/real/test_nvidia_interface.py reads each line
// here and has the compiler compare it with the real headers.
namespace gpuvet::nvidia {

template <class Signature>
struct Function {
  const char* name;
};

using Handle = void*;
using Address = std::uint64_t;
using In = const void*;
using Out = void*;

// The driver
constexpr Function<int(unsigned)> cuInit = {"cuInit"};
constexpr Function<int(int*)> cuDriverGetVersion = {"cuDriverGetVersion"};
constexpr Function<int(int, const char**)> cuGetErrorName = {"cuGetErrorName"};
constexpr Function<int(int*)> cuDeviceGetCount = {"cuDeviceGetCount"};
constexpr Function<int(int*, int)> cuDeviceGet = {"cuDeviceGet"};
constexpr Function<int(char*, int, int)> cuDeviceGetName = {"cuDeviceGetName"};
constexpr Function<int(int*, int, int)> cuDeviceGetAttribute = {"cuDeviceGetAttribute"};
constexpr Function<int(Handle*, int)> cuDevicePrimaryCtxRetain = {"cuDevicePrimaryCtxRetain"};
constexpr Function<int(Handle)> cuCtxSetCurrent = {"cuCtxSetCurrent"};
constexpr Function<int()> cuCtxSynchronize = {"cuCtxSynchronize"};
constexpr Function<int(std::size_t*, std::size_t*)> cuMemGetInfo_v2 = {"cuMemGetInfo_v2"};
constexpr Function<int(Address*, std::size_t)> cuMemAlloc_v2 = {"cuMemAlloc_v2"};
constexpr Function<int(Address)> cuMemFree_v2 = {"cuMemFree_v2"};
constexpr Function<int(Address, In, std::size_t)> cuMemcpyHtoD_v2 = {"cuMemcpyHtoD_v2"};
constexpr Function<int(Out, Address, std::size_t)> cuMemcpyDtoH_v2 = {"cuMemcpyDtoH_v2"};
constexpr Function<int(Handle*, In)> cuModuleLoadData = {"cuModuleLoadData"};
constexpr Function<int(Handle*, Handle, const char*)> cuModuleGetFunction = {"cuModuleGetFunction"};
constexpr Function<int(Handle, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, Handle, void**,
                       void**)>
    cuLaunchKernel = {"cuLaunchKernel"};
constexpr int CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR = 75;
constexpr int CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR = 76;
constexpr int CUDA_ERROR_STUB_LIBRARY = 34;
constexpr int CUDA_R_32F = 0;
constexpr int CUDA_R_16F = 2;

// cuBLAS
constexpr Function<int(Handle*)> cublasCreate_v2 = {"cublasCreate_v2"};
constexpr Function<int(Handle, int, int, int, int, int, const float*, In, int, In, int, const float*, Out, int)>
    cublasSgemm_v2 = {"cublasSgemm_v2"};
constexpr Function<int(Handle, int, int, int, int, int, const float*, In, int, int, In, int, int, const float*, Out,
                       int, int)>
    cublasSgemmEx = {"cublasSgemmEx"};
constexpr Function<int(Handle, int)> cublasSetMathMode = {"cublasSetMathMode"};
constexpr int CUBLAS_DEFAULT_MATH = 0;
constexpr int CUBLAS_TENSOR_OP_MATH = 1;
constexpr int CUBLAS_OP_N = 0;
constexpr int CUBLAS_STATUS_NOT_INITIALIZED = 1;
constexpr int CUBLAS_STATUS_ALLOC_FAILED = 3;
constexpr int CUBLAS_STATUS_INVALID_VALUE = 7;
constexpr int CUBLAS_STATUS_ARCH_MISMATCH = 8;
constexpr int CUBLAS_STATUS_MAPPING_ERROR = 11;
constexpr int CUBLAS_STATUS_EXECUTION_FAILED = 13;
constexpr int CUBLAS_STATUS_INTERNAL_ERROR = 14;
constexpr int CUBLAS_STATUS_NOT_SUPPORTED = 15;

// cuDNN
constexpr Function<const char*(int)> cudnnGetErrorString = {"cudnnGetErrorString"};
constexpr Function<int(Handle*)> cudnnCreate = {"cudnnCreate"};
constexpr Function<int(Handle*)> cudnnCreateTensorDescriptor = {"cudnnCreateTensorDescriptor"};
constexpr Function<int(Handle, int, int, int, int, int, int)> cudnnSetTensor4dDescriptor = {
    "cudnnSetTensor4dDescriptor"};
constexpr Function<int(Handle*)> cudnnCreateFilterDescriptor = {"cudnnCreateFilterDescriptor"};
constexpr Function<int(Handle, int, int, int, int, int, int)> cudnnSetFilter4dDescriptor = {
    "cudnnSetFilter4dDescriptor"};
constexpr Function<int(Handle*)> cudnnCreateConvolutionDescriptor = {"cudnnCreateConvolutionDescriptor"};
constexpr Function<int(Handle, int, int, int, int, int, int, int, int)> cudnnSetConvolution2dDescriptor = {
    "cudnnSetConvolution2dDescriptor"};
constexpr Function<int(Handle, int)> cudnnSetConvolutionMathType = {"cudnnSetConvolutionMathType"};
constexpr Function<int(Handle, Handle, Handle, Handle, Handle, int, std::size_t*)>
    cudnnGetConvolutionForwardWorkspaceSize = {"cudnnGetConvolutionForwardWorkspaceSize"};
constexpr Function<int(Handle, Handle, Handle, Handle, Handle, int, std::size_t*)>
    cudnnGetConvolutionBackwardDataWorkspaceSize = {"cudnnGetConvolutionBackwardDataWorkspaceSize"};
constexpr Function<int(Handle, Handle, Handle, Handle, Handle, int, std::size_t*)>
    cudnnGetConvolutionBackwardFilterWorkspaceSize = {"cudnnGetConvolutionBackwardFilterWorkspaceSize"};
using Convolve = int(Handle, In, Handle, In, Handle, In, Handle, int, Out, std::size_t, In, Handle, Out);
constexpr Function<Convolve> cudnnConvolutionForward = {"cudnnConvolutionForward"};
constexpr Function<Convolve> cudnnConvolutionBackwardData = {"cudnnConvolutionBackwardData"};
constexpr Function<Convolve> cudnnConvolutionBackwardFilter = {"cudnnConvolutionBackwardFilter"};
constexpr Function<int(Handle, int, In, In, Handle, In, Handle, Out, Handle, In, In, double, Out, Out, double, Out,
                       Out)>
    cudnnBatchNormalizationForwardTraining = {"cudnnBatchNormalizationForwardTraining"};
constexpr Function<int(Handle, int, In, In, Handle, In, Handle, Out, Handle, In, In, In, In, double)>
    cudnnBatchNormalizationForwardInference = {"cudnnBatchNormalizationForwardInference"};
constexpr Function<int(Handle*)> cudnnCreatePoolingDescriptor = {"cudnnCreatePoolingDescriptor"};
constexpr Function<int(Handle, int, int, int, int, int, int, int, int)> cudnnSetPooling2dDescriptor = {
    "cudnnSetPooling2dDescriptor"};
constexpr Function<int(Handle, Handle, In, Handle, In, In, Handle, Out)> cudnnPoolingForward = {"cudnnPoolingForward"};
constexpr Function<int(Handle*)> cudnnCreateActivationDescriptor = {"cudnnCreateActivationDescriptor"};
constexpr Function<int(Handle, int, int, double)> cudnnSetActivationDescriptor = {"cudnnSetActivationDescriptor"};
constexpr Function<int(Handle, Handle, In, Handle, In, In, Handle, Out)> cudnnActivationForward = {
    "cudnnActivationForward"};
constexpr int CUDNN_TENSOR_NCHW = 0;
constexpr int CUDNN_TENSOR_NHWC = 1;
constexpr int CUDNN_DATA_FLOAT = 0;
constexpr int CUDNN_DATA_HALF = 2;
constexpr int CUDNN_CROSS_CORRELATION = 1;
constexpr int CUDNN_TENSOR_OP_MATH = 1;
constexpr int CUDNN_CONVOLUTION_FWD_ALGO_IMPLICIT_PRECOMP_GEMM = 1;
constexpr int CUDNN_CONVOLUTION_BWD_DATA_ALGO_1 = 1;
constexpr int CUDNN_CONVOLUTION_BWD_FILTER_ALGO_1 = 1;
constexpr int CUDNN_BATCHNORM_SPATIAL = 1;
constexpr int CUDNN_POOLING_MAX = 0;
constexpr int CUDNN_NOT_PROPAGATE_NAN = 0;
constexpr int CUDNN_ACTIVATION_RELU = 1;

// cuTENSOR 2
constexpr Function<const char*(int)> cutensorGetErrorString = {"cutensorGetErrorString"};
constexpr Function<int(Handle*)> cutensorCreate = {"cutensorCreate"};
constexpr Function<int(Handle, Handle*, std::uint32_t, const std::int64_t*, const std::int64_t*, int, std::uint32_t)>
    cutensorCreateTensorDescriptor = {"cutensorCreateTensorDescriptor"};
constexpr Function<int(Handle, Handle*, Handle, const int*, int, Handle, const int*, int, Handle, const int*, int,
                       Handle, const int*, Handle)>
    cutensorCreateContraction = {"cutensorCreateContraction"};
constexpr Function<int(Handle, Handle*, int, int)> cutensorCreatePlanPreference = {"cutensorCreatePlanPreference"};
constexpr Function<int(Handle, Handle*, Handle, Handle, std::uint64_t)> cutensorCreatePlan = {"cutensorCreatePlan"};
constexpr Function<int(Handle, Handle, In, In, In, In, In, Out, Out, std::uint64_t, Handle)> cutensorContract = {
    "cutensorContract"};
constexpr const char* cutensor_float_arithmetic = "CUTENSOR_COMPUTE_DESC_32F";
constexpr int CUTENSOR_OP_IDENTITY = 1;
constexpr int CUTENSOR_ALGO_DEFAULT = -1;
constexpr int CUTENSOR_JIT_MODE_NONE = 0;

}  // namespace gpuvet::nvidia
