/* What the printers of index code read. */
#ifndef AXM_INDEX_EMITTER_H
#define AXM_INDEX_EMITTER_H

#include <axismap/emit.h>

#include "index/extent_formulas.h"

#define AXM_MAX_NAME_LENGTH 64

/* An offset holds an element only if `left` < `right` for every one of these. */
typedef struct axm_bound {
    axm_formula left;
    axm_formula right;
} axm_bound;

/* NAME_offset(), whose result is `offset` under the swizzle of the emitter's layout. */
typedef struct axm_offset_function {
    const char *name;
    const char *comment;
    axm_formula_list parameters; /* symbols: the coordinates, and then any unknown extents */
    int coordinate_count;
    axm_formula offset;
} axm_offset_function;

struct axm_emitter {
    axm_arena arena;
    axm_index_formulas formulas;
    axm_offset_function function;
    axm_layout layout;
    axm_extents known;
    axm_symbols symbols;
    axm_map map;         /* coalesced */
    int index_bits;      /* 0 for ptrdiff_t */
    const char *command; /* that the first comment names */
    char name[AXM_MAX_NAME_LENGTH + 1];
    axm_layout_text spelling;

    /* If the code is a conversion from `layout`. */
    bool converts;
    axm_layout target;
    axm_dtype dtype;
    unsigned char pad[16];

    /* In the order of the coordinates. */
    char axes[AXM_MAX_AXES + 1];
    char coordinate_letters[AXM_MAX_AXES + 1];
    char unknown_axes[AXM_MAX_AXES + 1];
    axm_formula extents[AXM_MAX_AXES];
    axm_formula coordinates[AXM_MAX_AXES]; /* from the symbol "offset", before the swizzle */
    uint32_t padded_bits;                  /* these coordinates can fall outside their extents */

    int gap_count;
    axm_bound gaps[AXM_MAX_FACTORS + 1];
    axm_formula_list shape;
    axm_formula_list stored_index; /* from the coordinates */
    axm_index_digit digits[AXM_MAX_FACTORS];
};

#endif
