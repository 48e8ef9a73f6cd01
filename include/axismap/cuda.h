/*
 * Runs plans on an NVIDIA GPU. This is the library axismap::cuda, which is built only on request.
 * It is experimental: its kernels have been tested on the host, and have not yet run on a GPU.
 *
 * This header is plain C, and needs none of CUDA's.
 */
#ifndef AXISMAP_CUDA_H
#define AXISMAP_CUDA_H

#include <axismap/plan.h>

AXM_BEGIN_DECLARATIONS

/* What a cudaStream_t and a CUstream point to. */
struct CUstream_st;

/*
 * Like axm_plan_run(), with the same bits, but queues the work on `stream` and returns. NULL is the
 * legacy default stream. The work runs on the calling thread's current device, if that can reach
 * the buffers. If both lie on one other device, that is made current for the length of the call.
 * The stream must belong to the device that runs. Buffers need no alignment, but the fastest
 * kernels want 16 bytes.
 *
 * The call allocates nothing and waits for nothing, so a CUDA graph can capture it. The kernels
 * carry all that they need of the plan, which may be destroyed at once. Any number of threads may
 * run one plan, on any devices.
 *
 * Host memory is within reach if it is pinned and mapped at the same address, or if the device has
 * pageable memory access (cudaDevAttrPageableMemoryAccess). Another device's needs peer access.
 * Reach is not checked while the stream is being captured.
 *
 * Fails, with nothing queued, if a buffer is too small or out of reach, if the tensors overlap, if
 * there is no driver or device (AXM_UNSUPPORTED), or if the plan was made by another release than
 * this library's (AXM_UNSUPPORTED). If CUDA refuses a launch (AXM_SYSTEM), a part of the work may
 * be queued. A fault in queued work is reported by CUDA when the stream is waited for.
 */
AXM_API axm_status axm_cuda_run(const axm_plan *plan, const void *source, size_t source_size,
                                void *target, size_t target_size, struct CUstream_st *stream,
                                axm_error *error);

AXM_END_DECLARATIONS

#endif
