/* Fused conversions and padded layouts, beside a memcpy of the larger side. */
#include <stdio.h>

#include "bench.h"
#include "support/arithmetic.h"

static const float means[] = {123.675F, 116.28F, 103.53F};
static const float stds[] = {58.395F, 57.12F, 57.375F};
static const float scale = 0.02F;
static const int32_t zero_point = 3;

#define FRAME .dtype = AXM_U8, .shape = {4, {1, 1080, 1920, 3}}
#define NORMALISED .mean = {means, 3}, .std = {stds, 3}
#define QUANTISED .scale = {&scale, 1}, .zero_point = {&zero_point, 1}

static const struct {
    const char *name;
    axm_plan_spec spec;
} cases[] = {
    {"bgr-frame-to-f32-nchw", {.from = "NHW-C", .to = "NCHW", FRAME, .cast = AXM_F32, NORMALISED}},
    {"bgr-frame-to-f16-nchw", {.from = "NHW-C", .to = "NCHW", FRAME, .cast = AXM_F16, NORMALISED}},
    {"frame-to-f32-nhwc", {.from = "NHWC", .to = "NHWC", FRAME, .cast = AXM_F32, NORMALISED}},
    {"frame-to-f16-hwc8", {.from = "NHWC", .to = "NHW(C8c)", FRAME, .cast = AXM_F16, NORMALISED}},
    {"bgr-frame-to-i8-nhwc",
     {.from = "NHW-C", .to = "NHWC", FRAME, .cast = AXM_I8, NORMALISED, QUANTISED}},
    {"bgr-frame-to-i8-nchw",
     {.from = "NHW-C", .to = "NCHW", FRAME, .cast = AXM_I8, NORMALISED, QUANTISED}},
    {"crop-to-i8-nhwc",
     {.from = "NHWC",
      .to = "NHWC",
      .dtype = AXM_U8,
      .shape = {4, {1, 224, 224, 3}},
      .cast = AXM_I8,
      NORMALISED,
      QUANTISED}},
    {"patches-to-i8-nchw",
     {.from = "NCHW",
      .to = "NCHW",
      .dtype = AXM_U8,
      .shape = {4, {2000, 3, 7, 7}},
      .cast = AXM_I8,
      NORMALISED,
      QUANTISED}},
    {"frame-to-i8-patches",
     {.from = "NHWC", .to = "NHW4h4wC", FRAME, .cast = AXM_I8, NORMALISED, QUANTISED}},
    {"uint4-marlin-to-u8",
     {.from = "marlin:qweight",
      .to = "KN",
      .dtype = AXM_UINT4,
      .shape = {2, {128, 65536}},
      .cast = AXM_U8}},
    {"u8-to-uint4-gptq",
     {.from = "NK",
      .to = "gptq:qweight",
      .dtype = AXM_U8,
      .shape = {2, {4096, 2048}},
      .cast = AXM_UINT4}},
    {"uint4-gptq-to-f16",
     {.from = "gptq:qweight",
      .to = "KN",
      .dtype = AXM_UINT4,
      .shape = {2, {256, 16384}},
      .cast = AXM_F16,
      QUANTISED}},
    {"uint4-to-f16",
     {.from = "KN",
      .to = "KN",
      .dtype = AXM_UINT4,
      .shape = {2, {2048, 2048}},
      .cast = AXM_F16,
      QUANTISED}},
    {"f32-to-int4",
     {.from = "KN",
      .to = "KN",
      .dtype = AXM_F32,
      .shape = {2, {1024, 2048}},
      .cast = AXM_INT4,
      QUANTISED}},
    {"f32-to-swizzled-f16",
     {.from = "MK",
      .to = "MK64m64k^3,3,3",
      .dtype = AXM_F32,
      .shape = {2, {1024, 1024}},
      .cast = AXM_F16}},
    {"i8-16c-to-f32-nchw",
     {.from = "NCHW16c",
      .to = "NCHW",
      .dtype = AXM_I8,
      .shape = {5, {1, 8, 80, 80, 16}},
      .cast = AXM_F32,
      QUANTISED}},
    {"f32-nchw-to-i8-nhwc",
     {.from = "NCHW",
      .to = "NHWC",
      .dtype = AXM_F32,
      .shape = {4, {1, 64, 112, 112}},
      .cast = AXM_I8,
      QUANTISED}},
    {"f32-nchw-to-bf16-nhwc",
     {.from = "NCHW",
      .to = "NHWC",
      .dtype = AXM_F32,
      .shape = {4, {1, 64, 112, 112}},
      .cast = AXM_BF16}},
    {"f32-to-i8",
     {.from = "NHWC",
      .to = "NHWC",
      .dtype = AXM_F32,
      .shape = {4, {1, 112, 112, 64}},
      .cast = AXM_I8,
      QUANTISED}},
    {"f32-nchw-to-f16-8c",
     {.from = "NCHW",
      .to = "NCHW8c",
      .dtype = AXM_F32,
      .shape = {4, {1, 3, 512, 512}},
      .cast = AXM_F16}},
    {"frame-to-i8-hwc4",
     {.from = "NHWC", .to = "NHW(C4c)", FRAME, .cast = AXM_I8, NORMALISED, QUANTISED}},
    {"f64-short-rows-to-f32",
     {.from = "ABC", .to = "BAC", .dtype = AXM_F64, .shape = {3, {25, 245, 56}}, .cast = AXM_F32}},
    {"bgr-to-rgb", {.from = "NHW-C", .to = "NHWC", FRAME}},
    {"rgb-to-rgba", {.from = "NHWC", .to = "NHW(C4c)", FRAME}},
    {"space-to-depth", {.from = "NHWC", .to = "N(C2h2w)HW", FRAME}},
    {"pad-20-to-16c",
     {.from = "NCHW", .to = "NCHW16c", .dtype = AXM_F32, .shape = {4, {1, 20, 112, 112}}}},
    {"weights-4i16o4i",
     {.from = "OIHW", .to = "OIhw4i16o4i", .dtype = AXM_I8, .shape = {4, {256, 256, 3, 3}}}},
    {"3c-to-8c",
     {.from = "NCHW3c", .to = "NCHW8c", .dtype = AXM_F32, .shape = {5, {1, 16, 56, 56, 3}}}},
};

void run_conversions(const bench_options *options) {
    for (size_t i = 0; i < AXM_COUNT_OF(cases); i++) {
        if (!is_wanted(cases[i].name, options)) {
            continue;
        }
        axm_plan_spec spec = cases[i].spec;
        spec.size = sizeof spec;
        const plan_timing time = time_plan(&spec, options);
        printf("%-22s %7.3f ms", cases[i].name, time.ours * 1e3);
        print_timing(&time);
    }
}
