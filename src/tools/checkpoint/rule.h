/*
 * One rule, parsed:
 *
 *     GLOB: [FROM -> TO] [M=2 ...] [order G=1,0,2]... [cast f16] [lossy] [afresh]
 *           [with NAME] [as NAME]
 *     GLOB: drop
 *
 * The layouts stay text until a tensor's type is known, which a preset may depend on.
 */
#ifndef AXM_TOOLS_CHECKPOINT_RULE_H
#define AXM_TOOLS_CHECKPOINT_RULE_H

#include "tools/checkpoint/names.h"
#include "tools/checkpoint/record.h"

/* A number for each coordinate of an axis, or for each piece: "G=1,0,2" or "O=576,192,192". */
typedef struct axm_axis_list {
    char axis;
    int count;
    int64_t *values;
    struct axm_axis_list *next;
} axm_axis_list;

typedef struct axm_weight_rule {
    const char *glob;
    const char *from; /* NULL if there are no layouts */
    const char *to;
    const char *name;           /* NULL if it stays */
    const char *partner;        /* the NAME after "with", or NULL */
    const axm_pieces *pieces;   /* those in the glob if it `joins`, else in the name; or NULL */
    const axm_axis_list *sizes; /* the pieces' extents along one axis, or NULL */
    axm_axis_list *orders;      /* by axis */
    const char *order_text;     /* all of those, as they are recorded; or NULL */
    const char *path;           /* NULL for a rule that is in no file */
    size_t line;
    axm_dtype cast;
    axm_dtype from_packed; /* the 4-bit type of each layout, or AXM_NO_DTYPE */
    axm_dtype to_packed;
    bool joins;
    bool drops;
    bool is_lossy;
    bool starts_afresh;
    bool is_read; /* from a file, and so may be overridden by one that is given as text */

    /* What matching has found so far. */
    const struct axm_weight_rule *winner; /* of a name that it matches; itself, once it wins one */
    bool is_overridden;                   /* it would have won a name, but for such a text */
} axm_weight_rule;

/* The rule comes with its place set. Errors name it and that place. */
axm_status axm_rule_parse(axm_weight_rule *rule, const char *text, size_t length, axm_arena *arena,
                          axm_error *error);

/* The rule may be NULL. */
static inline bool axm_rule_splits(const axm_weight_rule *rule) {
    return rule != NULL && rule->pieces != NULL && !rule->joins;
}

/* A tensor's stored type under the rule, which may be NULL. `cast` is the one for all floats. */
axm_dtype axm_rule_dtype(const axm_weight_rule *rule, axm_dtype source, axm_dtype cast);

/*
 * Expands the layouts for the source's and the target's type. All of the rule's extents are left in
 * `from`, with those that its orders and its pieces imply.
 */
axm_status axm_rule_expand(const axm_weight_rule *rule, axm_dtype source, axm_dtype target,
                           axm_record *from, axm_record *to, axm_error *error);

/* Puts the rule's glob and place before the message of a failure. Returns `status`. */
axm_status axm_rule_add_context(const axm_weight_rule *rule, axm_status status, axm_error *error);

/* The same for the place alone. */
axm_status axm_rule_add_place(const axm_weight_rule *rule, axm_status status, axm_error *error);

/*
 * The axis in which pieces may differ: O for "(TO)I", since T and O then act as one axis. '\0' if
 * none follows the pieces' axis in its dimension, or if either has a block or is reversed.
 */
char axm_uneven_axis(const axm_layout *fused, char piece_axis);

#endif
