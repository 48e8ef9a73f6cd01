#ifndef AXM_CUDA_KERNELS_CUH
#define AXM_CUDA_KERNELS_CUH

#include <cuda_runtime_api.h>

#include "cuda/launch.h"

/* Queues the kernel that a launch names. */
extern "C" cudaError_t axm_cuda_queue(const axm_cuda_launch *launch, cudaStream_t stream);

#endif
