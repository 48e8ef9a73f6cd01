/* Runs a plan on OpenMP's threads. Compile it with -fopenmp. */
#include <omp.h>

#include "parallel_frame.h"

static void run_on_openmp(void *pool, axm_task task, void *context, size_t count) {
    (void)pool;
#pragma omp parallel for schedule(dynamic)
    for (size_t i = 0; i < count; i++) {
        task(context, i);
    }
}

int main(void) {
    const axm_parallel parallel = {run_on_openmp, NULL, omp_get_max_threads()};
    return convert_frame(&parallel);
}
