/* A framework's start-up check. A real one links against CUDA and cuDNN and passes CUDA_VERSION and CUDNN_VERSION;
 * this one takes both numbers, and the libraries to load, as arguments:
 *
 *   startup_check 11020 8100 libcudart.so.11.0 libcudnn.so.8
 */
#include <dlfcn.h>
#include <gpuvet/gpuvet.h>
#include <stdio.h>
#include <stdlib.h>

int main(int count, char** arguments) {
  if (count < 3) {
    (void)fputs("usage: startup_check CUDA_VERSION CUDNN_VERSION [LIBRARY...]\n", stderr);
    return 2;
  }
  for (int i = 3; i < count; ++i) {
    if (dlopen(arguments[i], RTLD_LAZY) == NULL) {
      (void)fprintf(stderr, "%s\n", dlerror());
      return 2;
    }
  }

  gpuvet_result* result = gpuvet_check_process(atoi(arguments[1]), atoi(arguments[2]));
  const gpuvet_verdict verdict = gpuvet_result_verdict(result);
  /* A framework would keep quiet on GPUVET_OK and GPUVET_UNKNOWN. */
  puts(gpuvet_result_message(result));
  gpuvet_result_free(result);
  return verdict == GPUVET_BROKEN ? 1 : 0;
}
