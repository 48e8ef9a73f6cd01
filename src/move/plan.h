/*
 * What a plan moves, as loop nests that know no processor. The CPU schedules them (move/cpu/plan.h)
 * and the CUDA library cuts them into launches; neither changes them.
 *
 * A spec is checked into a problem (problem.c, conversion.c), and the problem's digits give its
 * nests (find_nests.c). For f32 "NCHW" -> "NCHW8c" with N=1 C=20 H=3 W=5 there are two, written
 * here as extent (source stride -> target stride), outermost loop first:
 *
 *     2 (480 -> 480) x 15 (4 -> 32) x 8 (60 -> 4)          the two whole blocks
 *     15 (4 -> 32) x 4 (60 -> 4) + 4 of padding            the partial one
 *
 * On a side of 4-bit elements, "bytes" are halves of bytes throughout (layout/packed.h).
 *
 * A problem that has a swizzle, or no short list of nests, gets a pair of indexers in their place.
 * Beside those it may keep nests that leave out the swizzles, for a processor that can apply them.
 */
#ifndef AXM_MOVE_PLAN_H
#define AXM_MOVE_PLAN_H

#include <axismap/plan.h>

#include "layout/cast.h"
#include "layout/element.h"
#include "layout/layout.h"
#include "layout/packed.h"
#include "layout/strides.h"
#include "move/nest.h"

/* A spec, once it is checked and everything that it leaves open is settled. */
typedef struct axm_problem {
    axm_plan_side source;
    axm_plan_side target;
    axm_span source_span;
    axm_span target_span;
    axm_extents extents;
    int64_t target_count; /* elements, padding included */
    axm_conversion conversion;
    char along[AXM_MAX_AXES + 1];      /* empty if one set of parameters serves every element */
    int64_t parameter_count;           /* sets of parameters */
    uint8_t pad[AXM_MAX_ELEMENT_SIZE]; /* of 4 bits, in both halves */
} axm_problem;

/*
 * For what is not affine. Both indexers list coordinates in one order. Their strides count bytes,
 * but elements on a swizzled side: see axm_general_offset(). The target's has at least one factor,
 * and its `size` counts the places that its digits reach, which leaves out the gaps of a pitch.
 */
typedef struct axm_general {
    axm_indexer source;
    axm_indexer target;
    int64_t parameter_strides[AXM_MAX_AXES]; /* for each coordinate */

    /* None, or the whole plan once more, but for axm_byte_swizzle() of each side's offsets. */
    int nest_count;
    const axm_nest *nests;
} axm_general;

#define AXM_RELEASE ((AXM_VERSION_MAJOR * 1000 + AXM_VERSION_MINOR) * 1000 + AXM_VERSION_PATCH)

/* A processor's own plan starts with this. An empty tensor has neither nests nor indexers. */
struct axm_plan {
    int32_t release; /* first in every release: the CUDA library checks it before it reads on */
    axm_problem problem;
    axm_plan_kind kind;
    int nest_count; /* two that fill may write the same padding, so they run one after another */
    const axm_nest *nests;
    const axm_general *general; /* NULL, or it moves the elements, after any nest has filled */
    const float *parameters;    /* AXM_PARAMETER_COUNT numbers for each set */
};

/* What is known of a plan before it has memory. */
typedef struct axm_plan_draft {
    axm_plan_spec spec;
    axm_problem problem;
    bool general;
    int nest_count;
    int unswizzled_count; /* the nests that axm_general keeps */
    int padded_count;     /* of the nests, those with row padding */
    size_t arrays_size;   /* bytes for all that the plan points to; below SIZE_MAX / 4 * 3 */
} axm_plan_draft;

AXM_BEGIN_DECLARATIONS

/* Fills the rest of a draft from its `spec`, which has come through axm_spec_read(). */
axm_status axm_plan_draft_finish(axm_plan_draft *draft, axm_error *error);

/* `arrays` is aligned for an int64_t, and must last as long as the plan. */
void axm_plan_build(axm_plan *plan, void *arrays, const axm_plan_draft *draft);

/* How many sets of parameters lie between one coordinate of an axis and the next. */
int64_t axm_parameter_stride(const axm_problem *problem, char axis);

/* From the offset that a general plan's indexer gives, to bytes from element zero. */
int64_t axm_swizzled_offset(axm_swizzle swizzle, const axm_plan_side *side, int64_t offset);

static inline int64_t axm_general_offset(const axm_layout *layout, const axm_plan_side *side,
                                         int64_t offset) {
    return layout->swizzle.bits == 0 ? offset : axm_swizzled_offset(layout->swizzle, side, offset);
}

static inline bool axm_has_swizzle(const axm_problem *problem) {
    return problem->source.layout.swizzle.bits + problem->target.layout.swizzle.bits > 0;
}

/* A side's swizzle, as it acts on the offsets of the nests that axm_general keeps, if any. */
static inline axm_swizzle axm_byte_swizzle(const axm_plan *plan, axm_operand operand) {
    const axm_plan_side *side =
        operand == AXM_SOURCE ? &plan->problem.source : &plan->problem.target;
    axm_swizzle swizzle = side->layout.swizzle;
    swizzle.bits = plan->general && plan->general->nest_count > 0 ? swizzle.bits : 0;
    for (size_t size = axm_dtype_stride(side->dtype); size > 1; size /= 2) {
        swizzle.base++;
    }
    return swizzle;
}

/* Whether a nest's offsets on a side are no addresses: they count halves, or await a swizzle. */
static inline bool axm_is_encoded(const axm_problem *problem, axm_operand operand) {
    const axm_plan_side *side = operand == AXM_SOURCE ? &problem->source : &problem->target;
    return axm_dtype_is_packed(side->dtype) || side->layout.swizzle.bits > 0;
}

/* The checks of axm_plan_run(), which read no byte of either buffer. */
axm_status axm_plan_check_buffers(const axm_plan *plan, const void *source, size_t source_size,
                                  const void *target, size_t target_size, axm_error *error);

AXM_END_DECLARATIONS

#endif
