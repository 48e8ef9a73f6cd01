/* Numbers and lists as people type them, 1/255 among them. Errors do not name the option. */
#ifndef AXM_TOOLS_CLI_OPTIONS_VALUES_H
#define AXM_TOOLS_CLI_OPTIONS_VALUES_H

#include <axismap/plan.h>

/*
 * "1,3,224,224", "1x3x224x224", "[1, 3, 224, 224]" or "(5,)". Rank 0 is "" or "[]". A
 * partial shape may also have unknown extents: "?", "-1", or a name such as "N" or "None".
 */
axm_status axm_parse_shape(const char *text, bool is_partial, axm_shape *shape, axm_error *error);

/* One number or more. The values are from malloc(), and the caller's even after a failure. */
axm_status axm_parse_doubles(const char *text, axm_doubles *doubles, axm_error *error);
axm_status axm_parse_floats(const char *text, axm_floats *floats, axm_error *error);
axm_status axm_parse_integers(const char *text, axm_integers *integers, axm_error *error);

/* A whole number from 0 to `limit`. */
axm_status axm_parse_count(const char *text, int64_t limit, int64_t *count, axm_error *error);

/* A finite number of 0 or more. */
axm_status axm_parse_tolerance(const char *text, double *tolerance, axm_error *error);

/* One element. Whole numbers are exact, and "nan", "inf", "true" and "false" are read too. */
axm_status axm_parse_element(const char *text, axm_dtype dtype, void *element, axm_error *error);

#endif
