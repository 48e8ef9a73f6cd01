/*
 * Ports a safetensors checkpoint, one file or a folder of shards, by rules that convert, rename,
 * cast, drop, split, join and reorder its tensors. docs/checkpoints.md describes the rules.
 *
 *     axm_checkpoint_rule rule = {.text = "*.conv.weight: OIHW -> HWIO as *.conv.kernel"};
 *     axm_checkpoint_spec spec = {.size = sizeof spec, .input = "torch", .output = "flax",
 *                                 .rules = &rule, .rule_count = 1};
 *
 * Plan, write and commit, in that order, and then destroy. Stop after planning for a dry run. Until
 * the commit, the output is as it was. One thread may use a checkpoint at a time.
 */
#ifndef AXISMAP_CHECKPOINT_H
#define AXISMAP_CHECKPOINT_H

#include <axismap/plan.h>

AXM_BEGIN_DECLARATIONS

typedef struct axm_checkpoint axm_checkpoint;

/* `text` alone is one rule, and `path` alone a file of them. With both, `text` has rules, one a
 * line, and errors call it `path`. Only a `text` may override a later rule, and only a file's. */
typedef struct axm_checkpoint_rule {
    const char *text;
    const char *path;
} axm_checkpoint_rule;

/* Start from zeros, which are the defaults, and set `size`. */
typedef struct axm_checkpoint_spec {
    size_t size;
    const char *input;  /* a safetensors file, a folder of them, or their index */
    const char *output; /* a .safetensors file if the input is one, and else a folder */

    const axm_checkpoint_rule *rules; /* the first that matches a tensor decides */
    size_t rule_count;
    const char *const *metadata; /* each "KEY=VALUE", for every file that is written */
    size_t metadata_count;

    const axm_extents *extents; /* for each rule that has such an axis, and gives it no extent */
    double pad;                 /* the value of padding */
    axm_dtype cast;             /* for every floating tensor whose rule has no cast */
    int allow_unmatched;        /* if not 0, a rule that matches nothing is only a note */

    /* Called while planning, even if that fails, for input that is valid but probably not meant. */
    void (*note)(void *context, const char *text);
    void *note_context;

    const axm_parallel *parallel; /* it must outlive the checkpoint; NULL for one thread */
} axm_checkpoint_spec;

/*
 * Checks every rule, every tensor and the output's name, and reads the values that a cast could
 * harm. It keeps the input open, and changes no file, except to finish a commit that was killed. On
 * failure `*checkpoint` is NULL.
 */
AXM_API axm_status axm_checkpoint_plan(axm_checkpoint **checkpoint, const axm_checkpoint_spec *spec,
                                       axm_error *error);

/* Reports that `written` of about `total` bytes are out. Return false to stop, with AXM_SYSTEM. */
typedef bool (*axm_checkpoint_progress)(void *context, int64_t written, int64_t total);

/* Writes the output under a temporary name, once. `progress` may be NULL. */
AXM_API axm_status axm_checkpoint_write(axm_checkpoint *checkpoint,
                                        axm_checkpoint_progress progress, void *context,
                                        axm_error *error);

/* Renames what was written to the output. A failure leaves an earlier output as it was. */
AXM_API axm_status axm_checkpoint_commit(axm_checkpoint *checkpoint, axm_error *error);

/* Removes whatever was written but not committed. NULL is allowed. */
AXM_API void axm_checkpoint_destroy(axm_checkpoint *checkpoint);

typedef enum axm_checkpoint_action {
    AXM_CHECKPOINT_COPIED = 0,    /* nothing applies to it */
    AXM_CHECKPOINT_SKIPPED = 1,   /* it is already what its rule would make */
    AXM_CHECKPOINT_CONVERTED = 2, /* in layout, order, type or name */
    AXM_CHECKPOINT_DROPPED = 3
} axm_checkpoint_action;

/*
 * One tensor's way from the input to the output. A split has one of these for each target, and a
 * join for each source. It is constant and belongs to the checkpoint. Later releases may add
 * fields.
 */
typedef struct axm_checkpoint_change {
    const char *source; /* the tensors' names; no target if it is dropped */
    const char *target;
    const char *from; /* the layouts; NULL if the rule has none */
    const char *to;
    const char *order; /* as in "G=1,0,2", if one is applied; else NULL */
    const axm_shape *source_shape;
    const axm_shape *target_shape;
    axm_dtype cast; /* the target's type, if it is not the source's; else AXM_NO_DTYPE */
    axm_checkpoint_action action;
} axm_checkpoint_change;

/* The changes are numbered from 0, in the input's order. NULL after the last. */
AXM_API const axm_checkpoint_change *axm_checkpoint_get_change(const axm_checkpoint *checkpoint,
                                                               size_t number);

/* How many of the input's tensors were given this action. */
AXM_API size_t axm_checkpoint_count(const axm_checkpoint *checkpoint, axm_checkpoint_action action);

AXM_END_DECLARATIONS

#endif
