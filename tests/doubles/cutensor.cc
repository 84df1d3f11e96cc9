// Stands in for cuTENSOR 2, for contractions over the last modes of A and the first of B.
#include "double.h"

namespace {

struct Tensor {
  std::int64_t first;
  std::int64_t last;
  std::int64_t count;
  bool is_half;
};

struct Contraction {
  Tensor a;
  Tensor b;
};

}  // namespace

extern "C" {

void* CUTENSOR_COMPUTE_DESC_32F = nullptr;

const char* cutensorGetErrorString(int /*status*/) { return "CUTENSOR_STATUS_ARCH_MISMATCH"; }
int cutensorCreate(void** handle) { return doubles::make("cutensorCreate", handle); }

int cutensorCreateTensorDescriptor(void* /*handle*/, Tensor** tensor, unsigned modes, const std::int64_t* extents,
                                   const std::int64_t* /*strides*/, int type, unsigned /*alignment*/) {
  *tensor = new Tensor{extents[0], extents[modes - 1], 1, type == 2};
  for (unsigned i = 0; i < modes; ++i) (*tensor)->count *= extents[i];
  return 0;
}

int cutensorCreateContraction(void* /*handle*/, Contraction** contraction, const Tensor* a, const int* /*a_modes*/,
                              int /*a_operator*/, const Tensor* b) {
  *contraction = new Contraction{*a, *b};
  return 0;
}

int cutensorCreatePlanPreference(void* /*handle*/, void** preference) {
  return doubles::make("cutensorCreatePlanPreference", preference);
}
int cutensorCreatePlan(void* /*handle*/, Contraction** plan, Contraction* contraction) {
  return *plan = contraction, 0;
}

int cutensorContract(void* /*handle*/, const Contraction* plan, const void* /*alpha*/, const void* a, const void* b,
                     const void* /*beta*/, const void* /*c*/, void* d) {
  const doubles::Call call("cutensorContract");
  doubles::multiply(call, plan->a.is_half, plan->a.first, plan->b.last, plan->a.count / plan->a.first, a, b, d);
  return call.status;
}
}
