/* Prepares a video frame for a network on a GPU: u8 NHWC becomes normalised f16 NCHW. */
#include <stdio.h>

#include <axismap/cuda.h>

enum { HEIGHT = 1080, WIDTH = 1920, COUNT = HEIGHT * WIDTH * 3, SKIPPED = 77 };

static axm_status prepare(const uint8_t *frame, uint16_t *input, cudaStream_t stream,
                          axm_error *error) {
    const float middle = 127.5F;
    axm_plan_spec spec = {sizeof spec, "NHWC", "NCHW"};
    spec.dtype = AXM_U8;
    spec.shape = {4, {1, HEIGHT, WIDTH, 3}};
    spec.cast = AXM_F16;
    spec.mean = spec.std = {&middle, 1};

    axm_plan *plan = NULL;
    axm_status status = axm_plan_create(&plan, &spec, error);
    if (status == AXM_OK) {
        status = axm_cuda_run(plan, frame, COUNT, input, COUNT * sizeof *input, stream, error);
    }
    axm_plan_destroy(plan); /* the queued work does not need it */
    return status;
}

int main() {
    uint8_t *frame = NULL;
    uint16_t *input = NULL;
    if (cudaMalloc(&frame, COUNT) != cudaSuccess ||
        cudaMalloc(&input, COUNT * sizeof *input) != cudaSuccess) {
        return SKIPPED;
    }
    cudaMemset(frame, 255, COUNT);
    axm_error error;
    if (prepare(frame, input, NULL, &error) != AXM_OK) {
        fprintf(stderr, "%s\n", error.message);
        return 1;
    }
    uint16_t last = 0;
    cudaMemcpy(&last, input + COUNT - 1, sizeof last, cudaMemcpyDeviceToHost);
    cudaFree(frame);
    cudaFree(input);
    return last == 0x3C00 ? 0 : 1; /* white becomes 1.0 */
}
