/* The library on a GPU. */
#include "move/cuda/gpu.hpp"

namespace {

cudaStream_t stream;

const BenchmarkCase frames = {"", "NHWC", "NCHW", AXM_U8, {4, {2, 48, 64, 3}}, true};

void run_on_device(const axm_plan *plan, const uint8_t *source, uint8_t *target) {
    const DeviceBuffer from(source, source_size(plan), stream);
    const DeviceBuffer to(target, target_size(plan), stream);
    queue_plan(plan, from, to, stream);
    to.read(target);
}

/* In this mode a capture fails if anything in the process allocates or waits. */
void test_a_graph_outlives_its_plan() {
    Plan plan = frames.plan();
    const Sample sample(plan.get());
    const std::vector<uint8_t> zeros(sample.expected.size());
    const DeviceBuffer from(sample.source.data(), sample.source.size(), stream);
    const DeviceBuffer to(zeros.data(), zeros.size(), stream);

    cudaGraph_t graph = nullptr;
    cudaGraphExec_t runnable = nullptr;
    REQUIRE_CUDA(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    queue_plan(plan.get(), from, to, stream);
    REQUIRE_CUDA(cudaStreamEndCapture(stream, &graph));
    plan.reset();

    std::vector<uint8_t> result(zeros.size());
    to.read(result.data());
    REQUIRE(result == zeros);
    REQUIRE_CUDA(cudaGraphInstantiate(&runnable, graph, 0));
    REQUIRE_CUDA(cudaGraphLaunch(runnable, stream));
    to.read(result.data());
    REQUIRE(result == sample.expected);
    REQUIRE_CUDA(cudaGraphExecDestroy(runnable));
    REQUIRE_CUDA(cudaGraphDestroy(graph));
}

void test_host_memory_works_or_is_refused() {
    const Plan plan = frames.plan();
    const Sample sample(plan.get());
    std::vector<uint8_t> result(sample.expected.size());
    int reaches = 0;
    REQUIRE_CUDA(cudaDeviceGetAttribute(&reaches, cudaDevAttrPageableMemoryAccess, 0));
    const axm_status status = axm_cuda_run(plan.get(), sample.source.data(), sample.source.size(),
                                           result.data(), result.size(), stream, nullptr);
    REQUIRE_CUDA(cudaStreamSynchronize(stream));
    REQUIRE(reaches ? status == AXM_OK && result == sample.expected : status == AXM_INVALID);
}

void test_past_2_to_the_31(const LargeCase &large) {
    const Plan plan = large.plan();
    size_t available = 0;
    size_t total = 0;
    REQUIRE_CUDA(cudaMemGetInfo(&available, &total));
    if (available / 9 * 8 < source_size(plan.get()) + target_size(plan.get())) {
        std::printf("skipped, for lack of device memory: %s\n", current_case.c_str());
        return;
    }
    std::vector<uint8_t> source(source_size(plan.get()));
    std::vector<uint8_t> target(target_size(plan.get()), 0xFF);
    for (size_t i = 0; i < source.size(); i++) {
        source[i] = LargeCase::source_byte(int64_t(i));
    }
    run_on_device(plan.get(), source.data(), target.data());
    for (size_t i = 0; i < target.size(); i++) {
        REQUIRE(target[i] == large.expected(int64_t(i)));
    }
}

} // namespace

int main() {
    stream = open_gpu();
    test_a_graph_outlives_its_plan(); /* first, so that it also loads the kernel */
    test_host_memory_works_or_is_refused();
    std::printf("%d random layouts match the reference\n", check_random_layouts(run_on_device));
    check_casts(run_on_device);
    for (const LargeCase &large : large_cases) {
        test_past_2_to_the_31(large);
    }
}
