#ifndef AXM_MOVE_CUDA_KERNELS_CUH
#define AXM_MOVE_CUDA_KERNELS_CUH

#include <cuda_runtime_api.h>

#include "move/cuda/launch.h"

/* Queues the kernel that a launch names. */
extern "C" cudaError_t axm_cuda_queue(const axm_cuda_launch *launch, cudaStream_t stream);

#endif
