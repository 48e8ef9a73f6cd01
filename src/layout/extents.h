/* Extents as text, and from several sources. */
#ifndef AXM_LAYOUT_EXTENTS_H
#define AXM_LAYOUT_EXTENTS_H

#include "layout/layout.h"

/* Adds `more` to `extents`, and fails if they disagree about an axis. */
axm_status axm_extents_merge(axm_extents *extents, const axm_extents *more, axm_error *error);

/* Reads one or more different axes, such as "CM" or "c, m", for the argument `name`. */
axm_status axm_axes_parse(char letters[AXM_MAX_AXES + 1], const char *name, const char *text,
                          axm_error *error);

/* "N=1 C=3 H=224 W=224": the known extents of a layout's axes, in its order. */
typedef struct axm_extents_text {
    char text[AXM_MAX_AXES * 22 + 1];
} axm_extents_text;

axm_extents_text axm_extents_print(const axm_layout *layout, const axm_extents *extents);

#endif
