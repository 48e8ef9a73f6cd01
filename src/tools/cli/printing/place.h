/* Where an element is: by named coordinates, and by its index in the stored tensor. */
#ifndef AXM_TOOLS_CLI_PRINTING_PLACE_H
#define AXM_TOOLS_CLI_PRINTING_PLACE_H

#include "tools/cli/printing/print.h"

/* "N=0 C=17 H=3 W=5", with one coordinate for each of `letters`. */
axm_extents_text axm_coordinates_print(const char *letters, const int64_t *coordinates);

/* The index of the element at `offset` in a row-major tensor that is not empty. */
axm_index axm_stored_index(const axm_shape *shape, int64_t offset);

#endif
