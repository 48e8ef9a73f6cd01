/* Runs of elements of any type, read as numbers. */
#ifndef AXM_TOOLS_COMPARE_ELEMENTS_H
#define AXM_TOOLS_COMPARE_ELEMENTS_H

#include <math.h>

#include <axismap/compare.h>

#include "layout/layout.h"
#include "support/scratch.h"

/* Loops read this many elements at a time. */
#define AXM_RUN_LENGTH 128

/* Borrowed elements, side by side. */
typedef struct axm_elements {
    axm_dtype dtype;
    size_t element_size;
    const unsigned char *bytes;
    int64_t count;
} axm_elements;

/* The axes of a comparison. An element's *position* counts through them in row-major order. */
typedef struct axm_axes {
    int count;
    char letters[AXM_MAX_AXES + 1];
    int64_t extents[AXM_MAX_AXES];
    int64_t strides[AXM_MAX_AXES];
    axm_extents by_letter;
} axm_axes;

void axm_axes_init(axm_axes *axes, const axm_layout *layout, const axm_extents *extents);

static inline int64_t axm_coordinate(const axm_axes *axes, int axis, int64_t position) {
    return position / axes->strides[axis] % axes->extents[axis];
}

/*
 * Takes elements out of `layout`, in order of position and without padding. The result lies in
 * `scratch`, unless the stored elements are in that order already.
 */
axm_status axm_elements_unpack(const axm_elements *stored, const axm_layout *layout,
                               const axm_axes *axes, axm_scratch *scratch, axm_elements *plain,
                               axm_error *error);

axm_number axm_number_at(const axm_elements *elements, int64_t position);

/*
 * Reads a run of at most AXM_RUN_LENGTH elements from `start` on, and returns its length. Where a
 * double is not the whole number, it gives a NaN.
 */
int axm_read_reals(const axm_elements *elements, int64_t start, double *reals);

static inline bool axm_is_plain_real(axm_number value) {
    return isfinite(value.real) && value.rest == 0 && value.imaginary == 0;
}

static inline double axm_modulus(double real, double imaginary) {
    return imaginary == 0 ? fabs(real) : hypot(real, imaginary);
}

/* |a - b|. It is 0 between two NaNs or equal infinities, and infinite between those and others. */
double axm_distance(axm_number a, axm_number b);

/* A number below `count` that looks random, so that samples do not fall in step with rows. */
static inline int64_t axm_scatter(int64_t seed, int64_t count) {
    uint64_t bits = ((uint64_t)seed + 1) * UINT64_C(0x9E3779B97F4A7C15);
    bits = (bits ^ bits >> 32) * UINT64_C(0x9E3779B97F4A7C15);
    return (int64_t)((bits >> 16) % (uint64_t)count);
}

#endif
