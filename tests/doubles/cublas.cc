// Stands in for cuBLAS.
#include "double.h"

extern "C" {

int cublasCreate_v2(void** handle) { return doubles::make("cublasCreate_v2", handle); }

int cublasSetMathMode() { return 0; }

int cublasSgemmEx(void* /*handle*/, int /*flip_a*/, int /*flip_b*/, int m, int n, int k, const float* /*alpha*/,
                  const void* a, int type, int /*lda*/, const void* b, int /*b_type*/, int /*ldb*/,
                  const float* /*beta*/, void* c, int /*c_type*/, int /*ldc*/) {
  const doubles::Call call("cublasSgemmEx");
  doubles::multiply(call, type == 2, m, n, k, a, b, c);
  return call.status;
}

int cublasSgemm_v2(void* /*handle*/, int /*flip_a*/, int /*flip_b*/, int m, int n, int k, const float* /*alpha*/,
                   const void* a, int /*lda*/, const void* b, int /*ldb*/, const float* /*beta*/, void* c,
                   int /*ldc*/) {
  const doubles::Call call("cublasSgemm_v2");
  doubles::multiply(call, false, m, n, k, a, b, c);
  return call.status;
}
}
