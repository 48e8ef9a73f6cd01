/* The property test. Wholly random layouts seldom suit the vector kernels, so half are aimed. */
#include <cctype>
#include <cstring>

#include "move/cuda/cases.hpp"
#include "move/plan.h"
#include "support/layout_case.h"

extern "C" {
#include "support/guarded.h"
}

namespace {

using Fill = std::function<void(uint8_t *source)>;

template <class T> T pick(random_state *random, std::initializer_list<T> values) {
    return values.begin()[random_between(random, 0, int(values.size()) - 1)];
}

void check_case(const layout_case &c, random_state *random, const Fill &fill, const Runner &run) {
    const Plan plan = make_plan(c.spec);
    char text[2048];
    axm_plan_print(plan.get(), text, sizeof text);
    current_case = text;

    guarded_buffer source = guarded_create(c.source.size, random_one_in(random, 2));
    guarded_buffer target = guarded_create(c.target.size, random_one_in(random, 2));
    fill(source.bytes);
    random_fill(random, target.bytes, target.size);
    std::vector<uint8_t> expected(target.bytes, target.bytes + target.size);
    case_reference(&c, source.bytes, expected.data());
    run(plan.get(), source.bytes, target.bytes);
    REQUIRE(std::memcmp(target.bytes, expected.data(), target.size) == 0);
    guarded_destroy(&source);
    guarded_destroy(&target);
}

/* Reads letters from A, blocks and reversals. `gap` bytes follow each step of the first token. */
void describe_side(layout_case &c, case_side &side, const char *text, axm_dtype dtype, int gap) {
    std::snprintf(side.text, sizeof side.text, "%s", text);
    int block = 0;
    for (const char *at = text; *at != '\0'; at++) {
        if (std::isdigit(*at)) {
            block = 10 * block + (*at - '0');
        } else if (*at == '-') {
            side.reversed[at[1] - 'A'] = true;
        } else {
            side.tokens[side.token_count] = {std::toupper(*at) - 'A', block, side.token_count, 0};
            side.token_count++;
            block = 0;
        }
    }
    side.dtype = dtype;
    side.shape.rank = side.token_count;
    int64_t size = int64_t(axm_dtype_size(dtype));
    for (int i = side.token_count - 1; i >= 0; i--) {
        side.shape.extents[i] = case_token_extent(&c, &side, i);
        side.strides[i] = size + (i == 0 ? gap : 0);
        size += side.strides[i] * (side.shape.extents[i] - 1);
    }
    side.size = size_t(size);
}

struct Layouts {
    const char *from;
    const char *to;
};

void describe(layout_case &c, Layouts layouts, const std::vector<int64_t> &extents, axm_dtype dtype,
              axm_dtype cast, int gap) {
    c = {};
    for (const int64_t extent : extents) {
        axm_extents_set(&c.given, char('A' + c.axis_count), extent, nullptr);
        c.extents[c.axis_count++] = extent;
    }
    describe_side(c, c.source, layouts.from, dtype, gap);
    describe_side(c, c.target, layouts.to, cast, 2 * gap);
    c.spec.size = sizeof c.spec;
    c.spec.from = c.source.text;
    c.spec.to = c.target.text;
    c.spec.dtype = dtype;
    c.spec.cast = cast;
    c.spec.shape = c.source.shape;
    c.spec.extents = &c.given;
    c.spec.source_strides = c.source.strides;
    c.spec.target_strides = c.target.strides;
    c.spec.pad = c.pad;
}

/* From u8 into floats, so each list may be there or not. Some overflow, and some underflow. */
void add_steps(layout_case &c, random_state *random) {
    const size_t count = size_t(c.extents[1]);
    c.along[0] = 'B';
    c.spec.along_axes = c.along;
    for (size_t i = 0; i < count; i++) {
        c.zero_points[i] = random_between(random, 0, 255);
        for (float *list : c.floats) {
            const float size = pick(random, {1.0F, 1.0F, 1.0F, -1.0F, 1e-30F, 1e36F});
            list[i] = float(random_between(random, 1, 9999)) / 77 * size;
        }
    }
    c.spec.mean = {c.floats[0], random_one_in(random, 3) ? 0 : count};
    c.spec.std = {c.floats[1], random_one_in(random, 3) ? 0 : count};
    c.spec.scale = {c.floats[2], random_one_in(random, 2) ? 0 : count};
    c.spec.zero_point = {c.zero_points, c.spec.scale.count};
}

/* A is the batch, B the channels and C the pixels. Some have more channels than a launch has sets.
 */
void make_aimed_case(layout_case &c, random_state *random) {
    const Layouts layouts = pick<Layouts>(
        random, {{"ABC", "ACB"},   {"ABC", "ACB"},     {"ACB", "ABC"},       {"ACB", "ABC"},
                 {"ACB", "A-BC"},  {"A-BC", "ACB"},    {"ABC", "A-CB"},      {"ACB", "BAC"},
                 {"ABC", "BAC"},   {"ABC", "ABC4b"},   {"ABC", "ABC32b"},    {"ABC", "ABC2b"},
                 {"ACB", "ACB8b"}, {"ABC4b", "ACB"},   {"ABC16b", "ABC"},    {"ABC4b", "ABC32b"},
                 {"ABC", "CBA"},   {"ABC3b", "ABC4b"}, {"ABC3b", "A-BC10b"}, {"ACB", "A300bCB"}});
    const int64_t channels = random_one_in(random, 2)
                                 ? random_between(random, 1, 4)
                                 : pick(random, {8, 16, 20, 32, 48, 64, 144, 272, 301, 512});
    const int64_t pixels = 16 * random_between(random, 1, int(2 + 400 / (channels + 1))) +
                           (random_one_in(random, 6) ? 1 : 0);
    const bool converts = random_one_in(random, 4);
    const axm_dtype dtype =
        converts ? AXM_U8 : pick(random, {AXM_U8, AXM_U8, AXM_F16, AXM_F32, AXM_I64, AXM_C128});
    const bool wide_block = std::strstr(layouts.to, "300") != nullptr;
    describe(c, layouts, {random_between(random, 1, 3), channels, wide_block ? 16 : pixels}, dtype,
             converts ? pick(random, {AXM_F16, AXM_BF16, AXM_F32}) : dtype,
             pick(random, {0, 0, 0, 16, 48, 8}));
    random_fill(random, c.pad, sizeof c.pad);
    if (converts) {
        add_steps(c, random);
    }
}

/* See test_refusals.c. */
bool is_refused(const layout_case &c) {
    axm_plan *plan = nullptr;
    REQUIRE(axm_plan_create(&plan, &c.spec, nullptr) == AXM_OK);
    const bool refused =
        plan->problem.conversion.in_f64 || (c.along[1] != '\0' && plan->general != nullptr);
    axm_plan_destroy(plan);
    return refused;
}

} // namespace

int check_random_layouts(const Runner &run) {
    const int count = 6000;
    static layout_case c;
    for (int seed = 0; seed < count; seed++) {
        random_state random = {uint64_t(seed) << 32};
        if (seed % 2 == 0) {
            make_aimed_case(c, &random);
        } else {
            case_make(&c, &random, unsigned(seed / 2 % 16), 12000);
        }
        if (is_refused(c)) {
            continue;
        }
        check_case(
            c, &random, [&](uint8_t *source) { case_fill_source(&c, &random, source); }, run);
    }
    return count;
}

void check_casts(const Runner &run) {
    static const uint16_t low_halves[] = {0, 1, 0x0FFF, 0x1000, 0x1001, 0x3000, 0x8000, 0xFFFF};
    static layout_case c;
    random_state random = {1};
    for (const axm_dtype from : {AXM_I8, AXM_U8, AXM_I16, AXM_U16, AXM_F16, AXM_BF16, AXM_F32}) {
        const size_t size = axm_dtype_size(from);
        const size_t count = size == 4 ? std::size(low_halves) << 16 : size_t(1) << 8 * size;
        const Fill fill = [&](uint8_t *source) {
            for (size_t i = 0; i < count; i++) {
                const uint32_t bits = uint32_t(size == 4 ? i << 16 | low_halves[i >> 16] : i);
                std::memcpy(source + i * size, &bits, size);
            }
        };
        for (int to = AXM_I8; to <= AXM_F64; to++) {
            describe(c, {"A", "A"}, {int64_t(count)}, from, axm_dtype(to), 0);
            check_case(c, &random, fill, run);
        }
    }
}
