/* The cases that the emulator, the device test and the benchmark share. They need no framework. */
#ifndef AXM_TESTS_CUDA_CASES_HPP
#define AXM_TESTS_CUDA_CASES_HPP

#include <cstdio>
#include <cstdlib>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include <axismap/plan.h>

/* What is being tested, for a failure to name. */
inline std::string current_case;

#define REQUIRE(condition) ((condition) ? void() : fail(__FILE__, __LINE__, #condition))

[[noreturn]] inline void fail(const char *file, int line, const char *what) {
    std::fprintf(stderr, "%s:%d: %s\n  in %s\n", file, line, what, current_case.c_str());
    std::exit(1);
}

using Plan = std::unique_ptr<axm_plan, void (*)(axm_plan *)>;

inline Plan make_plan(const axm_plan_spec &spec) {
    axm_plan *plan = nullptr;
    axm_error error;
    if (axm_plan_create(&plan, &spec, &error) != AXM_OK) {
        fail(__FILE__, __LINE__, error.message);
    }
    return {plan, axm_plan_destroy};
}

inline size_t source_size(const axm_plan *plan) {
    return axm_plan_source(plan)->buffer_size;
}

inline size_t target_size(const axm_plan *plan) {
    return axm_plan_target(plan)->buffer_size;
}

/* Runs a plan on host buffers of just the size that it needs, and keeps their alignment. */
using Runner = std::function<void(const axm_plan *plan, const uint8_t *source, uint8_t *target)>;

/* Holds `run` to the naive reference on seeded random layouts, and returns how many. */
int check_random_layouts(const Runner &run);

/* The same for casts of every 16-bit pattern, and of f32 values around every tie. */
void check_casts(const Runner &run);

/* A tensor of more than 2^31 bytes, with a formula for its result. */
struct LargeCase {
    const char *from;
    const char *to;
    axm_shape shape;
    int64_t (*source_of)(int64_t target_offset); /* -1 for padding */

    Plan plan() const;
    uint8_t expected(int64_t target_offset) const;
    static uint8_t source_byte(int64_t offset);
};

extern const std::vector<LargeCase> large_cases;

struct BenchmarkCase {
    const char *name;
    const char *from;
    const char *to;
    axm_dtype dtype;
    axm_shape shape;
    bool normalises = false; /* into f16 */

    Plan plan() const;
};

extern const std::vector<BenchmarkCase> benchmark_cases;

#endif
