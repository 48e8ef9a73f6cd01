/* The reports of `axismap diff` and `axismap detect`, as text and as JSON. */
#ifndef AXM_TOOLS_CLI_PRINTING_DIFFERENCE_H
#define AXM_TOOLS_CLI_PRINTING_DIFFERENCE_H

#include <cjson/cJSON.h>

#include <axismap/compare.h>

typedef struct axm_difference_style {
    axm_dtype a_dtype;
    axm_dtype b_dtype;
    bool names_axes;   /* else places are given as indices */
    bool b_was_packed; /* so two bytes as compared are one in the file */
} axm_difference_style;

void axm_print_difference(const axm_difference *found, const axm_difference_style *style);

/* Just its last line: the largest error, the cosine similarity and the SNR. */
void axm_print_closeness(const axm_difference *found);

/* NULL when out of memory. */
cJSON *axm_difference_json(const axm_difference *found, const axm_difference_style *style);

void axm_print_detection(const axm_detection *found, const axm_difference_style *style);

/* NULL when out of memory. */
cJSON *axm_detection_json(const axm_detection *found, const axm_difference_style *style);

#endif
