#ifndef AXM_TESTS_CUDA_MOCK_DRIVER_H
#define AXM_TESTS_CUDA_MOCK_DRIVER_H

#include <axismap/base.h>

AXM_BEGIN_DECLARATIONS

__attribute__((visibility("default"))) int cuCtxGetCurrent(void **context);
__attribute__((visibility("default"))) int cuCtxSetCurrent(void *context);

AXM_END_DECLARATIONS

#endif
