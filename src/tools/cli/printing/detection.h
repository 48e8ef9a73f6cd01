/* The report of `axismap detect`, as text and as JSON. */
#ifndef AXM_TOOLS_CLI_PRINTING_DETECTION_H
#define AXM_TOOLS_CLI_PRINTING_DETECTION_H

#include "tools/cli/printing/difference.h"

void axm_print_detection(const axm_detection *found, const axm_difference_style *style);

/* NULL when out of memory. */
cJSON *axm_detection_json(const axm_detection *found, const axm_difference_style *style);

#endif
