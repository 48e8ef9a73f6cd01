/* A pattern says which lane holds which element, and in which of its registers. */
#ifndef AXM_INDEX_PATTERN_H
#define AXM_INDEX_PATTERN_H

#include "layout/map.h"

typedef struct axm_pattern {
    char name[256]; /* the preset's, or the notation and extents. It never holds the user's text. */
    bool is_preset;
    bool is_amd;
    bool is_ldmatrix;
    axm_layout layout;
    axm_map map; /* an element's offset in it is lane * registers + register */
    int64_t lanes;
    int64_t registers;
} axm_pattern;

/* Reads "(KM)8k M=16 K=16", or a preset's name. */
axm_status axm_pattern_parse(axm_pattern *pattern, const char *text, axm_dtype dtype,
                             axm_error *error);

#endif
