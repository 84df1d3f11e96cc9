/* libgpuvet: lets a program check and guard its own use of CUDA and cuDNN. See docs/maintainers.md.
 *
 * No function exits, throws or prints. All may be called from any thread at any time, except that nothing may be used
 * while or after it is freed. A null result or guard is taken everywhere, and stands for one that could not be made. */
#ifndef GPUVET_GPUVET_H
#define GPUVET_GPUVET_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

const char* gpuvet_version(void);

/* Reports */

typedef struct gpuvet_result gpuvet_result;

typedef enum gpuvet_verdict {
  GPUVET_OK = 0,
  GPUVET_DEGRADED = 1,
  GPUVET_BROKEN = 2,
  GPUVET_UNKNOWN = 3,
  GPUVET_BAD_CALL = 4 /* The message says what could not be read. */
} gpuvet_verdict;

/* Judges the NVIDIA libraries that this process has loaded. Pass the CUDA_VERSION and CUDNN_VERSION of the headers that
 * you were built with, or 0. It calls none of those libraries. */
gpuvet_result* gpuvet_check_process(int built_with_cuda, int built_with_cudnn);
/* As `gpuvet check TARGET --gpu GPU --driver DRIVER`. Each may be null. */
gpuvet_result* gpuvet_check_target(const char* target, const char* gpu, const char* driver);
/* As `gpuvet explain`. */
gpuvet_result* gpuvet_explain(const char* text, size_t size);

gpuvet_verdict gpuvet_result_verdict(const gpuvet_result* result);
/* The strings last as long as the result. The message has a line for the verdict, then each finding and its best fix.
 */
const char* gpuvet_result_message(const gpuvet_result* result);
/* As docs/schema.json; "null" after a bad call. */
const char* gpuvet_result_json(const gpuvet_result* result);
void gpuvet_result_free(gpuvet_result* result);

/* The guard */

typedef struct gpuvet_guard gpuvet_guard;

typedef enum gpuvet_operation {
  GPUVET_CONVOLUTION = 0,
  GPUVET_CONVOLUTION_GRADIENT = 1,
  GPUVET_TRANSPOSED_CONVOLUTION = 2,
  GPUVET_BATCH_NORM = 3,
  GPUVET_POOLING = 4,
  GPUVET_ACTIVATION = 5
} gpuvet_operation;

typedef enum gpuvet_precision { GPUVET_FLOAT = 0, GPUVET_HALF = 1 } gpuvet_precision;

/* One kind of call on one device, numbered as CUDA does, from 0 to 63. */
typedef struct gpuvet_use {
  int device;
  gpuvet_operation operation;
  gpuvet_precision precision;
} gpuvet_use;

typedef enum gpuvet_next {
  GPUVET_FALL_BACK = 0,    /* Use your own code, now and from now on. */
  GPUVET_RETRY = 1,        /* This operation is known to fail only on its first call. */
  GPUVET_OUT_OF_MEMORY = 2 /* Treat it as you would any failed allocation; cuDNN stays in use. */
} gpuvet_next;

/* Start from zeros, and set `size` to sizeof(gpuvet_guard_options). */
typedef struct gpuvet_guard_options {
  size_t size;
  int built_with_cuda;
  int built_with_cudnn;
  /* Gets each warning once, on the thread that caused it. It may call the guard. */
  void (*warn)(const char* message, void* data);
  void* warn_data;
  int skip_probe;           /* Nonzero: trust cuDNN until a failure is reported. */
  const char* cache_folder; /* Null for $XDG_CACHE_HOME/gpuvet or ~/.cache/gpuvet; "" for no cache. */
  int timeout_seconds;      /* For each operation of the probe; 0 for 60. */
} gpuvet_guard_options;

/* Call it after cuDNN is loaded, if it is going to be. Unless their results are cached, it probes the loaded libraries
 * on each visible GPU in a child process, which takes seconds. `options` may be null. */
gpuvet_guard* gpuvet_guard_create(const gpuvet_guard_options* options);
void gpuvet_guard_free(gpuvet_guard* guard);

/* Nonzero if cuDNN should be used. It takes no lock and allocates nothing. */
int gpuvet_guard_allows(const gpuvet_guard* guard, gpuvet_use use);

/* Makes a small call of the operation, and returns null or the name of its status. It must not call the guard. */
typedef const char* (*gpuvet_call)(void* data);
/* As gpuvet_guard_allows, but the first time for each use it runs `call`, twice if need be, so that a failure of the
 * first call never reaches real work. Other threads wait for that. Later it takes no lock and allocates nothing. */
int gpuvet_guard_warm_up(gpuvet_guard* guard, gpuvet_use use, gpuvet_call call, void* data);

/* Reports a failed call by the name of its status, as cudnnGetErrorString or cudaGetErrorName give it. */
gpuvet_next gpuvet_guard_report(gpuvet_guard* guard, gpuvet_use use, const char* status);

#ifdef __cplusplus
}
#endif

#endif
