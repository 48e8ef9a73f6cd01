/* For callers whose tensors name their device, as DLPack's do. */
#ifndef AXM_MOVE_CUDA_DEVICE_H
#define AXM_MOVE_CUDA_DEVICE_H

#include <axismap/cuda.h>

AXM_BEGIN_DECLARATIONS

/*
 * axm_cuda_run() on buffers that fit the plan, with `device` current for the length of the call.
 * The thread then has the context that it had before, or none again.
 */
axm_status axm_cuda_run_on(int device, const axm_plan *plan, const void *source, void *target,
                           struct CUstream_st *stream, axm_error *error);

AXM_END_DECLARATIONS

#endif
