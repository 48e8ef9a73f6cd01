/*
 * The checks around a run, on a mock of CUDA's runtime that has two devices. The mock follows the
 * descriptions in cuda_runtime_api.h and driver_types.h, so it is no evidence of what a GPU does.
 */
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <initializer_list>

#include "move/cuda/device.h"
#include "move/cuda/kernels.cuh"
#include "move/cuda/mock_driver.h"

#define CHECK(condition) check(condition, #condition, __LINE__)

namespace {

struct Context {
    int device;
    bool exists;
};

struct Buffer {
    cudaMemoryType type;
    enum { SAME_ADDRESS, OTHER_ADDRESS, NO_ADDRESS } on_device;
    int device = 1; /* that it was allocated on */
};

const Buffer reachable = {cudaMemoryTypeDevice, Buffer::SAME_ADDRESS};

struct Machine {
    Context primary[2] = {{0, false}, {1, false}};
    bool pageable_access = false;
    bool capturing = false;
    Buffer buffers[2] = {reachable, reachable};
    int launches = 0;
    const Context *launched_in = nullptr;
} machine;

uint8_t memory[2][6];
axm_plan *plan;
axm_error error;

void check(bool holds, const char *text, int line) {
    if (!holds) {
        std::printf("line %d: %s is false; the last error is \"%s\"\n", line, text, error.message);
        std::exit(1);
    }
}

Context *current() {
    void *context = nullptr;
    cuCtxGetCurrent(&context);
    return static_cast<Context *>(context);
}

void make_current(int device) {
    machine.primary[device].exists = true;
    cuCtxSetCurrent(&machine.primary[device]);
}

/* Most calls of the runtime give a thread without a context that of device 0. */
const Context *context_in_use() {
    if (current() == nullptr) {
        make_current(0);
    }
    return current();
}

void start_over() {
    machine = Machine();
    cuCtxSetCurrent(nullptr);
}

axm_status run_on(int device) {
    return axm_cuda_run_on(device, plan, memory[0], memory[1], nullptr, &error);
}

/* `words` is null if the buffer must be accepted. */
void check_buffer(Buffer buffer, bool pageable_access, const char *words) {
    for (int side = 0; side < 2; side++) {
        start_over();
        machine.pageable_access = pageable_access;
        machine.buffers[side] = buffer;
        const axm_status status = axm_cuda_run(plan, memory[0], 6, memory[1], 6, nullptr, &error);
        CHECK(status == (words != nullptr ? AXM_INVALID : AXM_OK));
        CHECK(machine.launches == (words != nullptr ? 0 : 1));
        CHECK(words == nullptr ||
              (std::strstr(error.message, words) != nullptr &&
               std::strstr(error.message, side == 0 ? "source" : "target") != nullptr));
    }
}

void test_only_memory_within_reach_is_accepted() {
    for (const bool pageable : {false, true}) {
        const char *const host = pageable ? nullptr : "host memory, which device 0 cannot reach";
        const char *const remote = "on device 1, which device 0 cannot reach";
        check_buffer({cudaMemoryTypeDevice, Buffer::SAME_ADDRESS, 0}, pageable, nullptr);
        check_buffer(reachable, pageable, nullptr);
        check_buffer({cudaMemoryTypeDevice, Buffer::NO_ADDRESS}, pageable, remote);
        check_buffer({cudaMemoryTypeManaged, Buffer::SAME_ADDRESS}, pageable, nullptr);
        check_buffer({cudaMemoryTypeManaged, Buffer::NO_ADDRESS}, pageable, remote);
        check_buffer({cudaMemoryTypeHost, Buffer::SAME_ADDRESS}, pageable, nullptr);
        check_buffer({cudaMemoryTypeHost, Buffer::OTHER_ADDRESS}, pageable, host);
        check_buffer({cudaMemoryTypeHost, Buffer::NO_ADDRESS}, pageable, host);
        check_buffer({cudaMemoryTypeUnregistered, Buffer::NO_ADDRESS}, pageable, host);
    }
}

void test_a_capture_takes_memory_that_does_not_exist_yet() {
    start_over();
    machine.capturing = true;
    machine.buffers[1] = {cudaMemoryTypeUnregistered, Buffer::NO_ADDRESS};
    CHECK(run_on(0) == AXM_OK && machine.launches == 1);
}

void test_a_run_creates_no_context_on_another_device() {
    for (int device = 0; device < 2; device++) {
        start_over();
        CHECK(run_on(device) == AXM_OK && machine.launched_in == &machine.primary[device]);
        CHECK(!machine.primary[1 - device].exists && current() == nullptr);
    }
}

void test_a_run_follows_its_buffers_to_their_device() {
    start_over();
    make_current(0);
    machine.buffers[0] = machine.buffers[1] = {cudaMemoryTypeDevice, Buffer::NO_ADDRESS, 1};
    CHECK(axm_cuda_run(plan, memory[0], 6, memory[1], 6, nullptr, &error) == AXM_OK);
    CHECK(machine.launched_in == &machine.primary[1] && current() == &machine.primary[0]);
}

void test_the_threads_own_context_comes_back() {
    Context own = {0, true};
    start_over();
    cuCtxSetCurrent(&own);
    CHECK(run_on(0) == AXM_OK && machine.launched_in == &own && current() == &own);
    CHECK(run_on(1) == AXM_OK && machine.launched_in == &machine.primary[1] && current() == &own);
    machine.buffers[0] = {cudaMemoryTypeDevice, Buffer::NO_ADDRESS, 0};
    CHECK(run_on(1) == AXM_INVALID && current() == &own);
    CHECK(run_on(2) == AXM_SYSTEM && current() == &own);
    CHECK(!machine.primary[0].exists);
}

} // namespace

/* The linker sends the library's calls here. */
extern "C" {

cudaError_t __wrap_cudaGetDevice(int *device) {
    *device = current() != nullptr ? current()->device : 0;
    return cudaSuccess;
}

cudaError_t __wrap_cudaSetDevice(int device) {
    if (device > 1) {
        return cudaErrorInvalidDevice;
    }
    make_current(device);
    return cudaSuccess;
}

cudaError_t __wrap_cudaGetLastError() {
    return cudaSuccess;
}

cudaError_t __wrap_cudaStreamIsCapturing(cudaStream_t, cudaStreamCaptureStatus *status) {
    context_in_use();
    *status = machine.capturing ? cudaStreamCaptureStatusActive : cudaStreamCaptureStatusNone;
    return cudaSuccess;
}

cudaError_t __wrap_cudaPointerGetAttributes(cudaPointerAttributes *attributes,
                                            const void *pointer) {
    static uint8_t alias;
    const Buffer &buffer = machine.buffers[pointer == memory[0] ? 0 : 1];
    void *const addresses[] = {const_cast<void *>(pointer), &alias, nullptr};
    *attributes = {};
    attributes->type = buffer.type;
    attributes->device = buffer.device;
    attributes->devicePointer = addresses[buffer.on_device];
    return cudaSuccess;
}

cudaError_t __wrap_cudaDeviceGetAttribute(int *value, cudaDeviceAttr attribute, int) {
    CHECK(attribute == cudaDevAttrPageableMemoryAccess);
    *value = machine.pageable_access ? 1 : 0;
    return cudaSuccess;
}

cudaError_t __wrap_axm_cuda_queue(const axm_cuda_launch *, cudaStream_t) {
    machine.launches++;
    machine.launched_in = context_in_use();
    return cudaSuccess;
}
}

int main() {
    axm_plan_spec spec = {};
    spec.size = sizeof spec;
    spec.from = "HW";
    spec.to = "WH";
    spec.dtype = AXM_U8;
    spec.shape = {2, {2, 3}};
    CHECK(axm_plan_create(&plan, &spec, &error) == AXM_OK);
    test_only_memory_within_reach_is_accepted();
    test_a_capture_takes_memory_that_does_not_exist_yet();
    test_a_run_creates_no_context_on_another_device();
    test_a_run_follows_its_buffers_to_their_device();
    test_the_threads_own_context_comes_back();
    axm_plan_destroy(plan);
}
