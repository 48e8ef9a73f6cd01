/* What the command needs of detect.c beside the public header. */
#ifndef AXM_TOOLS_COMPARE_DETECT_H
#define AXM_TOOLS_COMPARE_DETECT_H

#include "layout/layout.h"

/* Fails for a golden tensor that axm_detect() refuses, so that none has to be read first. */
axm_status axm_detect_check(const axm_layout *layout, const axm_extents *extents, axm_error *error);

#endif
