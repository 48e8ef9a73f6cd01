/*
 * Porting a checkpoint by rules. Nothing here prints.
 *
 *     shards.h    opens a file, or a folder by its index (index.h), as one list of tensors
 *     rules.h     finds each tensor's rule (rule.h), and names.h fills in its new name
 *     matching.c  groups the tensors into steps, each one use of a rule
 *     steps.c     binds each step's layouts (move.h), and checks its results
 *     metadata.c  makes each shard's metadata, with the records
 *     save.c      writes each shard, through a transfer or fused.h
 *     folder.h    makes the shards and their index appear together
 *
 * Under "*.c_attn.weight: I(TO) -> OI as *.{T=q,k,v}.weight", h.c_attn.weight of [5,21] is a step
 * with three results of [7,5]. The first is h.q.weight, with the layout record "OI O=7 I=5", the
 * from record "I(TO) T=0" and the source record "h.c_attn.weight". A second run matches that source
 * against the rules, finds that it would give this very name and layout from the same piece, and
 * skips the tensor.
 */
#ifndef AXM_TOOLS_CHECKPOINT_CHECKPOINT_H
#define AXM_TOOLS_CHECKPOINT_CHECKPOINT_H

#include <axismap/checkpoint.h>

#include "tools/checkpoint/folder.h"
#include "tools/checkpoint/fused.h"
#include "tools/checkpoint/rules.h"

/* A tensor of the output. It goes to the shard of its step's first source. */
typedef struct axm_result {
    axm_target target; /* first, so that a job's target leads back here */
    const axm_rule_step *step;
    const char *records[AXM_RECORD_KINDS];
    int piece;      /* of a split */
    bool is_copied; /* its bytes are the source's */
} axm_result;

typedef enum axm_checkpoint_stage {
    AXM_CHECKPOINT_PLANNED,
    AXM_CHECKPOINT_WRITTEN,
    AXM_CHECKPOINT_FINISHED
} axm_checkpoint_stage;

struct axm_checkpoint {
    axm_arena arena;
    axm_arena passing;        /* for one tensor at a time */
    axm_checkpoint_spec spec; /* after planning, only its paths and numbers may be used */
    axm_extents defaults;
    axm_transfer_settings settings;
    const axm_output_host *host;
    axm_rules rules;
    axm_shards shards;

    axm_rule_step **steps;          /* for each of the input's tensors */
    AXM_LIST(axm_result *) results; /* shard by shard */
    axm_result **results_by_name;
    AXM_LIST(axm_checkpoint_change *) changes;
    size_t counts[AXM_CHECKPOINT_DROPPED + 1];

    axm_checkpoint_stage stage;
    axm_output output; /* a lone file, or the present one of the folder */
    axm_folder folder;
};

/* What the command adds to a spec. It must outlive the checkpoint. */
typedef struct axm_checkpoint_host {
    const axm_output_host *output;
    axm_status (*make_pad)(const void *context, axm_dtype dtype, void *element, axm_error *error);
    const void *pad_context;
} axm_checkpoint_host;

/* axm_checkpoint_plan(), with a host that may be NULL. */
axm_status axm_checkpoint_plan_hosted(axm_checkpoint **checkpoint, const axm_checkpoint_spec *spec,
                                      const axm_checkpoint_host *host, axm_error *error);

/* The stages of planning, in order: matching.c, steps.c and metadata.c. */
axm_status axm_checkpoint_find_steps(axm_checkpoint *checkpoint, axm_error *error);
axm_status axm_checkpoint_plan_steps(axm_checkpoint *checkpoint, axm_error *error);
axm_status axm_checkpoint_plan_metadata(axm_checkpoint *checkpoint, axm_error *error);

static inline void axm_checkpoint_note(const axm_checkpoint *checkpoint, const axm_error *note) {
    if (checkpoint->spec.note != NULL) {
        checkpoint->spec.note(checkpoint->spec.note_context, note->message);
    }
}

/* Compares two pointers to results, for qsort(). */
int axm_results_by_name(const void *a, const void *b);

/*
 * Turns a transfer to a step that is not fused, and describes its target. `move` counts only if the
 * step `moves`. The transfer points to `source`, which this fills.
 */
axm_status axm_step_start_transfer(const axm_rule_step *next, const axm_move *move,
                                   axm_transfer *transfer, axm_entry *source, axm_target *target,
                                   axm_error *error);

#endif
