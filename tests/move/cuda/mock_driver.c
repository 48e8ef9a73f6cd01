/* Stands in for libcuda.so.1, as far as a thread's current context goes. */
#include "move/cuda/mock_driver.h"

static void *current;

int cuCtxGetCurrent(void **context) {
    *context = current;
    return 0;
}

int cuCtxSetCurrent(void *context) {
    current = context;
    return 0;
}
