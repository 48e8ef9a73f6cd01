/* Checks the device and the buffers, queues a plan's launches, and words CUDA's failures. */
#include "move/cuda/device.h"

#include <dlfcn.h>
#include <pthread.h>

#include "move/cuda/kernels.cuh"
#include "support/error.h"

namespace {

const char *remedy_for(cudaError_t result) {
    switch (result) {
    case cudaErrorInsufficientDriver:
    case cudaErrorStubLibrary:
        return "there is no NVIDIA driver, or it is too old for this build; install a later one";
    case cudaErrorNoDevice:
        return "there is no CUDA device; check nvidia-smi and CUDA_VISIBLE_DEVICES";
    case cudaErrorNoKernelImageForDevice:
    case cudaErrorUnsupportedPtxVersion:
        return "this build has no kernels for the device; add it to CMAKE_CUDA_ARCHITECTURES";
    default:
        return nullptr;
    }
}

axm_status status_of(cudaError_t result, axm_error *error) {
    if (result == cudaSuccess) {
        return AXM_OK;
    }
    cudaGetLastError(); /* or a program that shares this runtime would meet it again */
    if (const char *remedy = remedy_for(result)) {
        return AXM_FAIL(error, AXM_UNSUPPORTED, "cannot run on a GPU: %s (%s)", remedy,
                        cudaGetErrorName(result));
    }
    return AXM_FAIL(error, AXM_SYSTEM, "CUDA refused the run: %s (%s)", cudaGetErrorString(result),
                    cudaGetErrorName(result));
}

/* A kernel that touches memory out of its reach ruins the context for the whole process. */
axm_status check_reach(const char *name, const void *buffer, int device, axm_error *error) {
    cudaPointerAttributes attributes;
    AXM_TRY(status_of(cudaPointerGetAttributes(&attributes, buffer), error));
    if (attributes.type == cudaMemoryTypeDevice || attributes.type == cudaMemoryTypeManaged) {
        return attributes.device == device || attributes.devicePointer != nullptr
                   ? AXM_OK
                   : AXM_FAIL(error, AXM_INVALID,
                              "the %s is on device %d, which device %d cannot reach; run there, "
                              "copy it over, or enable peer access",
                              name, attributes.device, device);
    }
    /* Kernels get the caller's address, so pinned memory that is mapped at another won't do. */
    int reaches = attributes.type == cudaMemoryTypeHost && attributes.devicePointer == buffer;
    if (!reaches) {
        AXM_TRY(status_of(cudaDeviceGetAttribute(&reaches, cudaDevAttrPageableMemoryAccess, device),
                          error));
    }
    return reaches ? AXM_OK
                   : AXM_FAIL(error, AXM_INVALID,
                              "the %s is host memory, which device %d cannot reach; copy it to "
                              "the device, or use axm_plan_run()",
                              name, device);
}

struct Queue {
    cudaStream_t stream;
    axm_error *error;
};

axm_status queue_launch(const axm_cuda_launch *launch, void *context) {
    const Queue *queue = static_cast<const Queue *>(context);
    return status_of(axm_cuda_queue(launch, queue->stream), queue->error);
}

/*
 * The runtime cannot put a thread back as it was. It reports device 0 for a thread without a
 * context, and cudaSetDevice(0) would create one there, with the memory that it takes. The driver
 * can. It is looked up, not linked, so that this library loads on a machine that has none.
 */
struct Driver {
    int (*get_context)(void **context);
    int (*set_context)(void *context);
} driver;

void find_driver() {
    if (void *library = dlopen("libcuda.so.1", RTLD_NOW)) {
        driver.get_context =
            reinterpret_cast<decltype(driver.get_context)>(dlsym(library, "cuCtxGetCurrent"));
        driver.set_context =
            reinterpret_cast<decltype(driver.set_context)>(dlsym(library, "cuCtxSetCurrent"));
    }
}

/* `*context` is null for a thread that has none. */
axm_status current_context(void **context, axm_error *error) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, find_driver);
    const bool found = driver.get_context != nullptr && driver.set_context != nullptr;
    return status_of(found && driver.get_context(context) == 0 ? cudaSuccess
                                                               : cudaErrorInsufficientDriver,
                     error);
}

/* The device of a buffer that the current one cannot reach; else -1. */
int remote_device(const void *buffer) {
    cudaPointerAttributes attributes;
    const bool is_remote =
        status_of(cudaPointerGetAttributes(&attributes, buffer), nullptr) == AXM_OK &&
        attributes.type == cudaMemoryTypeDevice && attributes.devicePointer == nullptr;
    return is_remote ? attributes.device : -1;
}

axm_status run_here(const axm_plan *plan, const void *source, void *target, cudaStream_t stream,
                    axm_error *error) {
    int device = 0;
    cudaStreamCaptureStatus capture = cudaStreamCaptureStatusNone;
    AXM_TRY(status_of(cudaGetDevice(&device), error));
    AXM_TRY(status_of(cudaStreamIsCapturing(stream, &capture), error));

    /* Memory that a graph allocates does not exist while the graph is being captured. */
    if (capture == cudaStreamCaptureStatusNone && axm_plan_target(plan)->buffer_size > 0) {
        AXM_TRY(check_reach("source", source, device, error));
        AXM_TRY(check_reach("target", target, device, error));
    }
    Queue queue = {stream, error};
    return axm_cuda_for_each_launch(plan, source, target, AXM_CUDA_MOST_ELEMENTS, queue_launch,
                                    &queue);
}

} // namespace

axm_status axm_cuda_run(const axm_plan *plan, const void *source, size_t source_size, void *target,
                        size_t target_size, cudaStream_t stream, axm_error *error) {
    AXM_TRY(axm_cuda_check(plan, source, source_size, target, target_size, error));
    const int device = remote_device(target);
    return device >= 0 && device == remote_device(source)
               ? axm_cuda_run_on(device, plan, source, target, stream, error)
               : run_here(plan, source, target, stream, error);
}

axm_status axm_cuda_run_on(int device, const axm_plan *plan, const void *source, void *target,
                           cudaStream_t stream, axm_error *error) {
    AXM_TRY(axm_cuda_check(plan, source, axm_plan_source(plan)->buffer_size, target,
                           axm_plan_target(plan)->buffer_size, error));
    int current = 0;
    void *previous = nullptr;
    AXM_TRY(status_of(cudaGetDevice(&current), error)); /* starts the driver, but no context */
    AXM_TRY(current_context(&previous, error));
    const bool switches = previous == nullptr || device != current;
    axm_status status = switches ? status_of(cudaSetDevice(device), error) : AXM_OK;
    if (status == AXM_OK) {
        status = run_here(plan, source, target, stream, error);
    }
    driver.set_context(previous);
    return status;
}
