#include "tools/cli/options/values.h"

#include <errno.h>
#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "layout/checks.h"
#include "layout/element.h"
#include "support/text.h"

/* Reads the item at `*cursor` into place `index` of `values`, and moves past it. */
typedef bool (*item_scanner)(const char **cursor, void *values, size_t index);

static const char *after_separator(const char *text, bool is_shape) {
    static const char times[] = "\xC3\x97";
    if (is_shape && strncmp(text, times, strlen(times)) == 0) {
        return text + strlen(times);
    }
    return text + (*text == ',' || (is_shape && axm_to_lower(*text) == 'x') ? 1 : 0);
}

/* Stops once it has `capacity` items. A comma may end a list in brackets, as in Python. */
static bool scan_list(const char *text, bool is_shape, item_scanner scan, void *values,
                      size_t capacity, size_t *count) {
    const char *at = axm_after_spaces(text);
    const char closer = (char)(*at == '[' ? ']' : *at == '(' ? ')' : '\0');
    at = axm_after_spaces(at + (closer != '\0' ? 1 : 0));
    for (*count = 0; *at != closer; (*count)++) {
        if (*count == capacity || !scan(&at, values, *count)) {
            return false;
        }
        const char *item_end = at;
        const char *separator = axm_after_spaces(at);
        at = axm_after_spaces(after_separator(separator, is_shape));
        if (*at == closer ? at != separator && (closer == '\0' || *separator != ',')
                          : at == item_end) {
            return false;
        }
    }
    return closer == '\0' || *axm_after_spaces(at + 1) == '\0';
}

static bool scan_decimal(const char **cursor, double *value) {
    char *end = NULL;
    errno = 0;
    *value = strtod(*cursor, &end);
    const bool found = end != *cursor && !(errno == ERANGE && isinf(*value));
    *cursor = end;
    return found;
}

/* A number, or a fraction of two finite ones, such as 1/255. */
static bool scan_double(const char **cursor, double *value) {
    if (!scan_decimal(cursor, value)) {
        return false;
    }
    if (*axm_after_spaces(*cursor) != '/') {
        return true;
    }
    *cursor = axm_after_spaces(*cursor) + 1;
    double divisor = 0;
    if (!scan_decimal(cursor, &divisor) || divisor == 0 || !isfinite(divisor)) {
        return false;
    }
    *value /= divisor;
    return isfinite(*value);
}

static bool scan_extent(const char **cursor, void *values, size_t index) {
    return axm_scan_count(cursor, (int64_t *)values + index);
}

static bool scan_partial_extent(const char **cursor, void *values, size_t index) {
    size_t length = **cursor == '?' ? 1 : strncmp(*cursor, "-1", 2) == 0 ? 2 : 0;
    if (length == 0) {
        /* Without commas, an x parts two extents. */
        const char separator = strchr(*cursor, ',') != NULL ? ',' : 'x';
        for (const char *at = *cursor; (axm_is_letter(*at) || *at == '_') && *at != separator;
             at++) {
            length++;
        }
    }
    ((int64_t *)values)[index] = AXM_UNKNOWN;
    *cursor += length;
    return length > 0 || scan_extent(cursor, values, index);
}

/* By way of a double, so that it rounds as the same number does in Python. */
static bool scan_float(const char **cursor, void *values, size_t index) {
    double value = 0;
    const bool found = scan_double(cursor, &value) && value >= -FLT_MAX && value <= FLT_MAX;
    ((float *)values)[index] = found ? (float)value : 0;
    return found;
}

static bool scan_finite(const char **cursor, void *values, size_t index) {
    double *value = (double *)values + index;
    return scan_double(cursor, value) && isfinite(*value);
}

static bool scan_integer(const char **cursor, void *values, size_t index) {
    double value = 0;
    const bool found = scan_double(cursor, &value) && value >= INT32_MIN && value <= INT32_MAX &&
                       value == (int32_t)value;
    ((int32_t *)values)[index] = found ? (int32_t)value : 0;
    return found;
}

axm_status axm_parse_shape(const char *text, bool is_partial, axm_shape *shape, axm_error *error) {
    int64_t extents[AXM_MAX_RANK + 1];
    size_t rank = 0;
    const bool is_list = scan_list(text, true, is_partial ? scan_partial_extent : scan_extent,
                                   extents, AXM_MAX_RANK + 1, &rank);
    if (rank > AXM_MAX_RANK) {
        return AXM_FAIL(error, AXM_LIMIT, "the rank is past the limit of %d; merge some dimensions",
                        AXM_MAX_RANK);
    }
    if (!is_list) {
        return AXM_FAIL(error, AXM_INVALID,
                        "\"%.100s\" is not a shape; give whole numbers from 0 to 2^63 - 1, as in "
                        "1,3,224,224",
                        text);
    }
    *shape = (axm_shape){.rank = (int)rank};
    memcpy(shape->extents, extents, rank * sizeof *extents);
    int64_t count = 0;
    return axm_partial_shape_count(shape, &count, error);
}

static axm_status parse_numbers(const char *text, item_scanner scan, const char *wanted,
                                void **values, size_t *count, axm_error *error) {
    const size_t capacity = strlen(text) / 2 + 1;
    *values = calloc(capacity, sizeof(double)); /* the widest kind of number */
    if (*values == NULL) {
        return AXM_FAIL(error, AXM_NO_MEMORY, "out of memory for the list");
    }
    if (!scan_list(text, false, scan, *values, capacity, count) || *count == 0) {
        return AXM_FAIL(error, AXM_INVALID, "cannot read \"%.100s\"; give %s", text, wanted);
    }
    return AXM_OK;
}

static const char finite_numbers[] = "finite numbers, as in 0.5, 1/255 or 1,2.5,4";

axm_status axm_parse_doubles(const char *text, axm_doubles *doubles, axm_error *error) {
    void *values = NULL;
    const axm_status status =
        parse_numbers(text, scan_finite, finite_numbers, &values, &doubles->count, error);
    doubles->values = values;
    return status;
}

axm_status axm_parse_floats(const char *text, axm_floats *floats, axm_error *error) {
    void *values = NULL;
    const axm_status status =
        parse_numbers(text, scan_float, finite_numbers, &values, &floats->count, error);
    floats->values = values;
    return status;
}

axm_status axm_parse_integers(const char *text, axm_integers *integers, axm_error *error) {
    void *values = NULL;
    const axm_status status = parse_numbers(text, scan_integer, "32-bit whole numbers, as in -128",
                                            &values, &integers->count, error);
    integers->values = values;
    return status;
}

axm_status axm_parse_count(const char *text, int64_t limit, int64_t *count, axm_error *error) {
    const char *at = axm_after_spaces(text);
    if (!axm_scan_count(&at, count) || *axm_after_spaces(at) != '\0' || *count > limit) {
        return AXM_FAIL(error, AXM_INVALID,
                        "cannot use \"%.100s\"; give a whole number from 0 to %" PRId64, text,
                        limit);
    }
    return AXM_OK;
}

axm_status axm_parse_tolerance(const char *text, double *tolerance, axm_error *error) {
    const char *at = text;
    if (!scan_double(&at, tolerance) || *axm_after_spaces(at) != '\0' || !isfinite(*tolerance) ||
        *tolerance < 0) {
        return AXM_FAIL(error, AXM_INVALID,
                        "cannot use \"%.100s\"; give a number of 0 or more, as in 1e-5", text);
    }
    return AXM_OK;
}

axm_status axm_parse_element(const char *text, axm_dtype dtype, void *element, axm_error *error) {
    const char *at = axm_after_spaces(text);
    if (strcasecmp(at, "true") == 0 || strcasecmp(at, "false") == 0) {
        return axm_element_from_integer(dtype, false, axm_to_lower(*at) == 't', element, error);
    }
    const char *digits = at + (*at == '-' || *at == '+' ? 1 : 0);
    char *end = NULL;
    errno = 0;
    const uint64_t magnitude = strtoull(digits, &end, 10);
    /* A double would round a large integer. Zero goes that way all the same, to keep its sign. */
    if (axm_is_digit(*digits) && errno == 0 && *axm_after_spaces(end) == '\0' && magnitude != 0) {
        return axm_element_from_integer(dtype, *at == '-', magnitude, element, error);
    }
    double value = 0;
    if (!scan_double(&at, &value) || *axm_after_spaces(at) != '\0') {
        return AXM_FAIL(error, AXM_INVALID, "cannot read \"%.100s\"; give one number", text);
    }
    return axm_element_from_double(dtype, value, element, error);
}
