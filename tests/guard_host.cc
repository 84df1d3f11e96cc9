// A host with many threads, for tests/cli/test_library.py. It prints what it counted.
#include <dlfcn.h>

#include <atomic>
#include <cstdlib>
#include <gpuvet/gpuvet.hpp>
#include <iostream>
#include <thread>
#include <vector>

namespace {

std::atomic<int> allocations = 0;
std::atomic<int> warnings = 0;
std::atomic<int> warm_ups = 0;
std::atomic<int> explained = 0;

void work(gpuvet::Guard& guard) {
  guard.warm_up({0, GPUVET_CONVOLUTION, GPUVET_FLOAT},
                [] { return ++warm_ups == 1 ? "CUDNN_STATUS_EXECUTION_FAILED" : nullptr; });
  guard.report({0, GPUVET_BATCH_NORM, GPUVET_FLOAT}, "CUDNN_STATUS_BAD_PARAM");
  guard.report({0, GPUVET_POOLING, GPUVET_FLOAT}, "CUDNN_STATUS_ALLOC_FAILED");
  const gpuvet::Result result = gpuvet::explain("torch 2.11.0+cu130 on a Tesla V100, driver 580.65.06");
  if (result.verdict() == GPUVET_BROKEN && result.json().find("gpu-too-old") != std::string::npos) ++explained;
}

}  // namespace

void* operator new(std::size_t size) {
  ++allocations;
  return std::malloc(size);
}
void operator delete(void* memory) noexcept { std::free(memory); }
void operator delete(void* memory, std::size_t /*size*/) noexcept { std::free(memory); }

int main(int /*count*/, char** arguments) {
  dlopen(arguments[1], RTLD_LAZY);
  gpuvet_guard_options options = {};
  options.warn = [](const char* /*message*/, void* /*data*/) { ++warnings; };
  gpuvet::Guard guard(options);
  std::vector<std::thread> threads(8);
  for (std::thread& thread : threads) thread = std::thread([&] { work(guard); });
  for (std::thread& thread : threads) thread.join();

  std::cout << "warnings " << warnings << "\nwarm-ups " << warm_ups << "\nexplained " << explained << "\nallowed ";
  const int before = allocations;
  for (const gpuvet_use use : {gpuvet_use{0, GPUVET_CONVOLUTION, GPUVET_FLOAT},
                               {0, GPUVET_BATCH_NORM, GPUVET_FLOAT},
                               {0, GPUVET_BATCH_NORM, GPUVET_HALF},
                               {1, GPUVET_BATCH_NORM, GPUVET_FLOAT},
                               {0, GPUVET_POOLING, GPUVET_FLOAT},
                               {-1, GPUVET_POOLING, GPUVET_FLOAT}})
    std::cout << guard.allows(use);
  guard.warm_up({0, GPUVET_CONVOLUTION, GPUVET_FLOAT}, [] { return "never called"; });
  std::cout << "\nallocations " << allocations - before << "\nbad-call " << gpuvet::check_target("/no/such").message()
            << "\nnull " << gpuvet_guard_allows(nullptr, {}) << gpuvet_result_verdict(nullptr)
            << gpuvet::Result(gpuvet_explain(nullptr, 9)).verdict() << '\n';
}
