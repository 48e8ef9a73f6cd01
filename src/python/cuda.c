#include "python/cuda.h"

#include "move/cuda/device.h"
#include "support/error.h"

axm_status axm_py_cuda_run(int device, const axm_plan *plan, const void *source, void *target,
                           void *stream, axm_error *error) {
#if defined(AXM_WITH_CUDA)
    return axm_cuda_run_on(device, plan, source, target, stream, error);
#else
    (void)device, (void)plan, (void)source, (void)target, (void)stream;
    return AXM_FAIL(error, AXM_UNSUPPORTED,
                    "cannot run on a GPU: axismap was built without CUDA; install it again with "
                    "pip's option -C cmake.define.AXISMAP_CUDA=ON, or move the tensors to the CPU");
#endif
}
