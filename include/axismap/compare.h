/*
 * Comparing a tensor with a golden one across layouts and element types, and finding the layout of
 * a dump. Both calls only read the tensors, so any number of threads may run them at once.
 */
#ifndef AXISMAP_COMPARE_H
#define AXISMAP_COMPARE_H

#include <axismap/plan.h>

AXM_BEGIN_DECLARATIONS

/*
 * What to compare. Start from zeros, which are the defaults, and set `size`, so that later releases
 * can add fields.
 *
 *     axm_compare_spec spec = {.size = sizeof spec, .a = &golden, .a_layout = "NCHW", .b = &dump};
 */
typedef struct axm_compare_spec {
    size_t size;

    const axm_tensor *a;        /* the golden tensor, with any strides */
    const axm_tensor *b;        /* the other one, which is taken in row-major order */
    const char *a_layout;       /* the notation, or a preset */
    const char *b_layout;       /* NULL means `a_layout`; axm_detect() ignores it */
    const axm_extents *extents; /* what the shapes leave open; may be NULL */

    /* The integers of `b` stand for (b - zero_point) * scale, and may be off by half a step. */
    axm_floats scale;
    axm_integers zero_point;
    const char *along_axes; /* that lists of those follow, as in a plan; NULL means "C" */

    /* If not AXM_NO_DTYPE, `b` is only bytes, which hold elements of this type. */
    axm_dtype b_dtype;
    bool rounding;   /* values may be off by half the spacing of the coarser of the two types */
    bool swap_bytes; /* the elements of `b` are in the other byte order than the machine's */

    /* For axm_diff() with `b_dtype`: the bytes before the elements. Any after them are ignored. */
    int64_t b_offset;

    /* Values match if |a - b| <= atol + rtol * |a| + the two allowances above, or both are NaN. */
    double atol;
    double rtol;
} axm_compare_spec;

/* Any element, exactly: real + rest + imaginary * i. */
typedef struct axm_number {
    double real;
    double rest; /* the low bits of an integer that a double cannot hold */
    double imaginary;
} axm_number;

/* The structs below belong to the library, and are constant. Later releases may add fields. */

typedef struct axm_mismatch {
    int64_t coordinates[AXM_MAX_AXES];
    axm_number a;
    axm_number b; /* dequantised, if there is a scale */
    double error; /* |a - b|; infinite between a NaN or an infinity and anything else */
} axm_mismatch;

typedef struct axm_difference {
    char axes[AXM_MAX_AXES + 1]; /* those of `a`, in the order of every list by axis */
    int64_t extents[AXM_MAX_AXES];
    int64_t element_count; /* without padding */
    int64_t mismatch_count;

    double max_error; /* of all elements, those within the tolerance too */
    double cosine;    /* of the finite pairs; NaN if just one side is all zeros */
    double snr_db; /* likewise, 10 log10(sum |a|^2 / sum |a - b|^2); infinite if they are equal */

    /* All NULL if there is no mismatch. */
    const axm_mismatch *worst;
    const axm_mismatch *const *first;        /* the first few, in the order of `axes`, then NULL */
    const int64_t *mismatches[AXM_MAX_AXES]; /* by axis: how many lie at each coordinate */
} axm_difference;

/* Compares every element, and ignores padding. A mismatch is a result, not a failure. */
AXM_API axm_status axm_diff(axm_difference **difference, const axm_compare_spec *spec,
                            axm_error *error);

/* Frees the result of axm_diff(). NULL is allowed. */
AXM_API void axm_difference_destroy(axm_difference *difference);

/* One way to place the golden elements in a dump, under all of its names. */
typedef struct axm_fit {
    const char *layout; /* the likeliest spelling, in the notation */
    axm_shape shape;
    int64_t offset;      /* the bytes before it */
    int64_t bytes_after; /* negative if the dump ends within the last padding */
    int64_t mismatch_count;
    double matched; /* the share of elements that match */

    /* Both lists end with NULL. */
    const char *const *presets;
    const char *const *spellings; /* others that mean the same at these extents */
} axm_fit;

typedef struct axm_detection {
    /*
     * Best first: every layout that matches in full, or else the closest few. One that matches
     * little more than chance would is never listed.
     */
    const axm_fit *const *fits;
    size_t fit_count;
    const axm_difference *difference; /* under the first layout; NULL if there is none */

    /* Sentences for people, which may change between releases. */
    const char *hint; /* a byte order, type, scale or tolerance that explains more; or NULL */
    const char *searched;
} axm_detection;

/*
 * Finds the layout of `b`, whose shape only chooses between spellings, and so may be wrong. `a` has
 * six axes at most, and is not empty. Finding nothing is a result, not a failure.
 */
AXM_API axm_status axm_detect(axm_detection **detection, const axm_compare_spec *spec,
                              axm_error *error);

/* Frees the result of axm_detect(), with its difference. NULL is allowed. */
AXM_API void axm_detection_destroy(axm_detection *detection);

AXM_END_DECLARATIONS

#endif
