/* The winning proposal for a nest, bound to its functions and its tables of offsets. */
#ifndef AXM_MOVE_CPU_SCHEDULE_H
#define AXM_MOVE_CPU_SCHEDULE_H

#include "move/cpu/proposal.h"
#include "move/plan.h"
#include "support/arithmetic.h"

/* Bytes: of scratch on the stack, of scratch that a caller lends, and of a schedule's tables. */
enum { AXM_STACK_SCRATCH = 24576, AXM_MOST_SCRATCH = 320 << 10, AXM_TABLE_BYTES = 16384 };

typedef struct axm_schedule {
    axm_proposal winner;
    bool fills; /* it writes the pad value, and reads nothing */
    bool converts;
    axm_kernel kernel;
    int64_t scalar_count; /* in all tiles, without row padding */

    /* The same for every tile, as they count from its start. */
    const ptrdiff_t *source_batches;
    const ptrdiff_t *source_columns;
    ptrdiff_t furthest_column; /* of those */
    const ptrdiff_t *target_rows;
    const ptrdiff_t *sets_by_row;    /* of parameters; NULL if all rows have the same */
    const ptrdiff_t *sets_by_scalar; /* where they are spread; NULL if all of a row have the same */
    void *own_tables;                /* the kernel's `table_bytes`, or without tiles all the room */

    const struct axm_schedule *steps; /* those that it runs on each block */
    int step_count;
} axm_schedule;

typedef struct axm_scheduler axm_scheduler;

/* The bytes that a proposal's tables need. */
ptrdiff_t axm_tables_size(const axm_proposal *proposal);

/* Binds a scheduler's winner. `tables` is aligned, and lasts as long as the plan. */
void axm_schedule_bind(const axm_scheduler *scheduler, void *tables);

/* The bytes of both tensors, up to a size that no cache has. */
static inline int64_t axm_working_set(const axm_problem *problem) {
    const int64_t count = axm_min(problem->target_count, INT64_C(1) << 40);
    const int64_t source = axm_min(count * axm_dtype_bits(problem->source.dtype) / 8,
                                   problem->source_span.end - problem->source_span.begin);
    return source + count * axm_dtype_bits(problem->target.dtype) / 8;
}

/* Whether a plan keeps each parameter in a list of its own too, which vectors can read. */
static inline bool axm_lists_parameters(const axm_problem *problem) {
    return problem->parameter_count >= 32 && problem->parameter_count <= 1 << 24;
}

#endif
