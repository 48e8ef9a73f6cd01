/* The large cases, and the benchmark's. */
#include "move/cuda/cases.hpp"

namespace {

Plan plan_for(const char *from, const char *to, axm_dtype dtype, const axm_shape &shape,
              axm_plan_spec spec = {}) {
    current_case = std::string(from) + " to " + to + " in " + axm_dtype_name(dtype);
    spec.size = sizeof spec;
    spec.from = from;
    spec.to = to;
    spec.dtype = dtype;
    spec.shape = shape;
    return make_plan(spec);
}

template <int64_t Rows, int64_t Columns> int64_t transposed(int64_t at) {
    const int64_t within = at % (Rows * Columns);
    return at - within + within % Rows * Columns + within / Rows;
}

constexpr int64_t mebi = 1 << 20;

int64_t swapped_runs(int64_t at) {
    return transposed<4099, 4111>(at / 256) * 256 + at % 256;
}

int64_t reversed(int64_t at) {
    return 2048 * mebi + 4 - at;
}

/* From blocks of 3 to blocks of 4, of which the last has 3 channels. */
int64_t reblocked(int64_t at) {
    const int64_t channel = at / (4 * mebi) * 4 + at % 4;
    return channel >= 2103 ? -1 : (channel / 3 * mebi + at / 4 % mebi) * 3 + channel % 3;
}

} // namespace

const std::vector<LargeCase> large_cases = {
    {"AB", "BA", {2, {49152, 49168}}, transposed<49152, 49168>},
    {"AB", "BA", {2, {46351, 46349}}, transposed<46351, 46349>},
    {"NHC", "NCH", {3, {701, mebi, 3}}, transposed<mebi, 3>},
    {"NCH", "NHC", {3, {701, 3, mebi}}, transposed<3, mebi>},
    {"ABC", "BAC", {3, {4099, 4111, 256}}, swapped_runs},
    {"A", "-A", {1, {2048 * mebi + 5}}, reversed},
    {"CH3c", "CH4c", {3, {701, mebi, 3}}, reblocked},
};

Plan LargeCase::plan() const {
    return plan_for(from, to, AXM_U8, shape);
}

uint8_t LargeCase::expected(int64_t target_offset) const {
    const int64_t offset = source_of(target_offset);
    return offset < 0 ? 0 : source_byte(offset);
}

uint8_t LargeCase::source_byte(int64_t offset) {
    return uint8_t(uint64_t(offset) * 0x9E3779B97F4A7C15U >> 56);
}

/* Each source is 150 MB or more, which no GPU's cache holds. */
const std::vector<BenchmarkCase> benchmark_cases = {
    {"f32 NCHW to NHWC", "NCHW", "NHWC", AXM_F32, {4, {64, 256, 56, 56}}},
    {"f32 NHWC to NCHW", "NHWC", "NCHW", AXM_F32, {4, {64, 56, 56, 256}}},
    {"f16 NCHW to NHWC", "NCHW", "NHWC", AXM_F16, {4, {128, 256, 56, 56}}},
    {"f16 NHWC to NCHW", "NHWC", "NCHW", AXM_F16, {4, {128, 56, 56, 256}}},
    {"i8 NCHW to NHWC", "NCHW", "NHWC", AXM_I8, {4, {256, 256, 56, 56}}},
    {"i8 NHWC to NCHW", "NHWC", "NCHW", AXM_I8, {4, {256, 56, 56, 256}}},
    {"u8 frames to planar", "NHWC", "NCHW", AXM_U8, {4, {32, 1080, 1920, 3}}},
    {"u8 planar to frames", "NCHW", "NHWC", AXM_U8, {4, {32, 3, 1080, 1920}}},
    {"i8 NCHW to NCHW32c", "NCHW", "NCHW32c", AXM_I8, {4, {256, 256, 56, 56}}},
    {"f16 BSHD to BHSD", "BSHD", "BHSD", AXM_F16, {4, {8, 4096, 32, 128}}},
    {"f32 8192x8192 transpose", "HW", "WH", AXM_F32, {2, {8192, 8192}}},
    {"u8 frames to normalised f16", "NHWC", "NCHW", AXM_U8, {4, {32, 1080, 1920, 3}}, true},
};

Plan BenchmarkCase::plan() const {
    static const float mean[] = {123.675F, 116.28F, 103.53F};
    static const float deviation[] = {58.395F, 57.12F, 57.375F};
    axm_plan_spec spec = {};
    if (normalises) {
        spec.cast = AXM_F16;
        spec.mean = {mean, 3};
        spec.std = {deviation, 3};
    }
    return plan_for(from, to, dtype, shape, spec);
}
