/*
 * Index code for a layout, in a kernel's language. For "NHWC", in C, it is
 *
 *     ((n*H + h)*W + w)*C + c
 *
 * Extents that are known become numbers, and the others parameters.
 */
#ifndef AXISMAP_EMIT_H
#define AXISMAP_EMIT_H

#include <axismap/dtype.h>
#include <axismap/expression.h>
#include <axismap/layout.h>

AXM_BEGIN_DECLARATIONS

/* Start from zeros, which are the defaults, and set `size`. An emitter keeps no pointer of it. */
typedef struct axm_emit_spec {
    size_t size;
    const char *layout;         /* the notation, or a preset */
    axm_dtype dtype;            /* for a conversion, or a preset that counts bytes */
    int index_bits;             /* 32 or 64; by default 64, or ptrdiff_t's in a conversion */
    const axm_extents *extents; /* those that are known */
    const char *axes;           /* the order of the coordinates; by default the layout's own */
    const char *name;           /* an identifier that starts every name; by default "x" */

    /* With `to`, the code is x_convert(), which moves a whole tensor from `layout`. Only in C. */
    const char *to;
    const void *pad; /* one element of `dtype`; by default zero */
} axm_emit_spec;

/* A digit adds position / step % extent * stride to an offset. */
typedef struct axm_index_digit {
    char axis;
    bool reversed; /* the position is the axis's extent - 1 - the coordinate */
    int64_t step;
    const axm_expression *extent;
    const axm_expression *stride;
} axm_index_digit;

/* Constant, and valid as long as its emitter. Later releases may add fields. */
typedef struct axm_index_formulas {
    const char *layout;                   /* the notation, with any preset expanded */
    const char *axes;                     /* in upper case */
    const axm_expression *const *extents; /* of those axes */
    int rank;
    const axm_expression *const *shape; /* as stored */
    const axm_expression *size;         /* stored elements, padding included */
    int digit_count;
    const axm_index_digit *digits; /* outermost first */
    const axm_expression *offset;  /* the sum of the digits, simplified */
    axm_swizzle swizzle;           /* to apply to that sum */
} axm_index_formulas;

/* A layout's formulas. An emitter never changes, so threads may share it. */
typedef struct axm_emitter axm_emitter;

/* AXM_LIMIT if the known extents alone overflow the index. On failure `*emitter` is NULL. */
AXM_API axm_status axm_emitter_create(axm_emitter **emitter, const axm_emit_spec *spec,
                                      axm_error *error);

/* NULL is allowed. */
AXM_API void axm_emitter_destroy(axm_emitter *emitter);

/*
 * Writes the code in "c", "python", "triton", "mlir", "tvm" or "cute". Like snprintf, it writes at
 * most `size` bytes, and gives the length of the whole text. What a language cannot say is
 * AXM_UNSUPPORTED.
 */
AXM_API axm_status axm_emitter_print(const axm_emitter *emitter, const char *language, char *text,
                                     size_t size, size_t *length, axm_error *error);

/* The same as data, for a compiler that builds its own IR. */
AXM_API const axm_index_formulas *axm_emitter_formulas(const axm_emitter *emitter);

AXM_END_DECLARATIONS

#endif
