/*
 * Comparing two tensors that hold the same axes in any layouts and element types.
 *
 * Each tensor is unpacked into the order of the first one's axes, without its padding, and then the
 * two runs are compared as numbers (tolerance.h). For NCHW against NCHW8c with C=20, the first is
 * in that order already, the second loses its four channels of padding, and a wrong value at
 * [0,2,3,5,1] of the second is reported at N=0 C=17 H=3 W=5.
 */
#include "tools/compare/operands.h"

#include <inttypes.h>
#include <stdlib.h>

#include <axismap/preset.h>

#include "layout/ambiguity.h"
#include "support/arena.h"
#include "support/context.h"

enum { LISTED_MISMATCHES = 10 };

/* The result, and what it points to. */
typedef struct difference_report {
    axm_difference difference;
    axm_mismatch worst;
    axm_mismatch first[LISTED_MISMATCHES];
    const axm_mismatch *first_list[LISTED_MISMATCHES + 1];
    int64_t *counts[AXM_MAX_AXES];
    axm_arena arena;
} difference_report;

/* Sums of products. They are long, since the square of a large f64 overflows. */
typedef struct sums {
    long double aa;
    long double bb;
    long double ab;
    long double noise;
} sums;

static void add_mismatch(difference_report *found, const axm_axes *axes, int64_t position,
                         axm_number a, axm_number b, double distance) {
    const int64_t number = found->difference.mismatch_count++;
    for (int axis = 0; axis < axes->count; axis++) {
        if (number == 0) {
            found->counts[axis] = AXM_NEW(&found->arena, int64_t, axes->extents[axis]);
            found->difference.mismatches[axis] = found->counts[axis];
        }
        if (found->counts[axis] != NULL) {
            found->counts[axis][axm_coordinate(axes, axis, position)]++;
        }
    }
    if (number >= LISTED_MISMATCHES && distance <= found->worst.error) {
        return;
    }
    axm_mismatch mismatch = {.a = a, .b = b, .error = distance};
    for (int axis = 0; axis < axes->count; axis++) {
        mismatch.coordinates[axis] = axm_coordinate(axes, axis, position);
    }
    if (distance > found->worst.error) {
        found->worst = mismatch;
    }
    if (number < LISTED_MISMATCHES) {
        found->first[number] = mismatch;
        found->first_list[number] = &found->first[number];
    }
}

static void add_products(sums *total, long double a, long double b) {
    total->aa += a * a;
    total->bb += b * b;
    total->ab += a * b;
}

static bool is_finite(axm_number value) {
    return isfinite(value.real) && isfinite(value.imaginary);
}

static void compare_elements(const axm_operands *operands, const axm_elements *stored,
                             difference_report *found, sums *total) {
    const axm_tolerance *tolerance = &operands->tolerance;
    for (int64_t start = 0; start < stored->count; start += AXM_RUN_LENGTH) {
        double x[AXM_RUN_LENGTH];
        double y[AXM_RUN_LENGTH];
        const int count = axm_read_reals(&operands->golden, start, x);
        axm_read_reals(stored, start, y);
        for (int i = 0; i < count; i++) {
            if (x[i] == y[i] && isfinite(x[i]) && tolerance->scale.count == 0) {
                add_products(total, x[i], y[i]);
                continue;
            }
            const int64_t at = start + i;
            const axm_number a =
                isnan(x[i]) ? axm_number_at(&operands->golden, at) : (axm_number){x[i], 0, 0};
            const axm_number raw =
                isnan(y[i]) ? axm_number_at(stored, at) : (axm_number){y[i], 0, 0};
            const axm_number b = axm_dequantise(tolerance, at, raw);
            const double distance = axm_distance(a, b);
            if (is_finite(a) && is_finite(b)) {
                add_products(total, a.real, b.real);
                add_products(total, a.imaginary, b.imaginary);
                total->noise += (long double)distance * distance;
            }
            if (distance > found->difference.max_error) {
                found->difference.max_error = distance;
            }
            if (!axm_numbers_match(tolerance, at, a, raw)) {
                add_mismatch(found, &operands->axes, at, a, b, distance);
            }
        }
    }
}

axm_status axm_measure_difference(const axm_operands *operands, const axm_elements *b,
                                  axm_difference **difference, axm_error *error) {
    difference_report *found = calloc(1, sizeof *found);
    sums total = {0};
    if (found != NULL) {
        compare_elements(operands, b, found, &total);
    }
    if (found == NULL || found->arena.failed) {
        axm_difference_destroy((axm_difference *)found);
        return AXM_FAIL(error, AXM_NO_MEMORY, "out of memory for the differences");
    }
    axm_difference *result = *difference = &found->difference;
    for (int axis = 0; axis < operands->axes.count; axis++) {
        result->axes[axis] = operands->axes.letters[axis];
        result->extents[axis] = operands->axes.extents[axis];
    }
    result->element_count = b->count;
    if (result->mismatch_count > 0) {
        result->worst = &found->worst;
        result->first = found->first_list;
    }
    const long double norms = sqrtl(total.aa) * sqrtl(total.bb);
    result->cosine = total.noise == 0 ? 1
                     : norms == 0     ? NAN
                                      : fmax(-1, fmin(1, (double)(total.ab / norms)));
    result->snr_db = total.noise == 0 ? INFINITY : (double)(10 * log10l(total.aa / total.noise));
    return AXM_OK;
}

void axm_difference_destroy(axm_difference *difference) {
    if (difference != NULL) {
        axm_arena_free(&((difference_report *)difference)->arena);
        free(difference);
    }
}

/* What the shape of one tensor leaves open, a merged or padded axis, the other's may settle. */
static axm_status find_extents(const axm_operands *operands, const axm_layout *b_layout,
                               axm_extents *extents, axm_error *error) {
    const axm_compare_spec *spec = &operands->spec;
    const axm_layout *layouts[] = {&operands->golden_layout, b_layout};
    const axm_shape *shapes[] = {&spec->a->shape, &spec->b->shape};
    const char *const names[] = {"the first tensor", "the second tensor"};
    const int shaped_count = spec->b_dtype == AXM_NO_DTYPE ? 2 : 1;
    axm_extents given = spec->extents != NULL ? *spec->extents : (axm_extents){0};
    for (int i = 0; i < shaped_count; i++) {
        if (axm_layout_extents(layouts[i], shapes[i], &given, extents, NULL) == AXM_OK) {
            axm_share_extents(layouts[i], extents, &given);
        }
    }
    for (int i = 0; i < shaped_count; i++) {
        const axm_status status = axm_layout_extents(layouts[i], shapes[i], &given, extents, error);
        AXM_TRY(axm_add_context(names[i], status, error));
        given = *extents;
    }
    return AXM_OK;
}

static axm_status diff(axm_operands *operands, axm_scratch scratch[2], axm_difference **difference,
                       axm_error *error) {
    const axm_compare_spec *spec = &operands->spec;
    const char *b_text = spec->b_layout != NULL ? spec->b_layout : spec->a_layout;
    axm_layout layout;
    axm_extents extents;
    AXM_TRY(axm_layout_resolve(&layout, b_text, operands->b_dtype, error));
    AXM_TRY(axm_layout_check_same_axes(&operands->golden_layout, &layout, error));
    AXM_TRY(find_extents(operands, &layout, &extents, error));
    AXM_TRY(axm_check_layouts(spec->a_layout, spec->b_layout, &extents, error));
    AXM_TRY(axm_operands_load(operands, &extents, error));

    axm_shape shape;
    int64_t count = 0;
    AXM_TRY(axm_layout_shape(&layout, &extents, &shape, error));
    AXM_TRY(axm_shape_count(&shape, &count, error));
    if (spec->b_offset < 0 || (spec->b_offset > 0 && spec->b_dtype == AXM_NO_DTYPE)) {
        return AXM_FAIL(error, AXM_INVALID,
                        "an offset must be 0 or more, and needs the type of the bytes after it");
    }
    if (spec->b_offset > operands->b_size ||
        (operands->b_size - spec->b_offset) / (int64_t)axm_dtype_size(operands->b_dtype) < count) {
        return AXM_FAIL(error, AXM_INVALID,
                        "the second tensor has %" PRId64 " bytes, too few for %" PRId64
                        " and then the %" PRId64 " %s elements of \"%s\"",
                        operands->b_size, spec->b_offset, count, axm_dtype_name(operands->b_dtype),
                        axm_layout_spelling(&layout).text);
    }
    const axm_reading reading = {operands->b_dtype, spec->swap_bytes, spec->b_offset};
    axm_elements stored;
    axm_elements plain;
    AXM_TRY(axm_operands_read(operands, reading, &scratch[0], &stored, error));
    stored.count = count;
    AXM_TRY(axm_elements_unpack(&stored, &layout, &operands->axes, &scratch[1], &plain, error));
    return axm_measure_difference(operands, &plain, difference, error);
}

axm_status axm_diff(axm_difference **difference, const axm_compare_spec *spec, axm_error *error) {
    axm_operands operands = {0};
    axm_scratch scratch[2] = {{0}};
    *difference = NULL;
    axm_status status = axm_operands_open(&operands, spec, error);
    if (status == AXM_OK) {
        status = diff(&operands, scratch, difference, error);
    }
    axm_scratch_release(&scratch[0]);
    axm_scratch_release(&scratch[1]);
    axm_operands_release(&operands);
    return status;
}
