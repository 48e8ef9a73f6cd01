/* What the format strings of the C Data Interface say about memory. */
#ifndef AXM_ARROW_VALUE_FORMAT_H
#define AXM_ARROW_VALUE_FORMAT_H

#include <axismap/arrow_abi.h>
#include <axismap/dtype.h>

typedef enum axm_value_kind {
    AXM_VALUES_UNKNOWN,
    AXM_VALUES_NULL,
    AXM_VALUES_BITS,
    AXM_VALUES_FIXED,
    AXM_VALUES_BINARY,
    AXM_VALUES_STRING,
    AXM_VALUES_LIST,
    AXM_VALUES_FIXED_LIST,
    AXM_VALUES_STRUCT,
    AXM_VALUES_OPAQUE /* carried along, but never read */
} axm_value_kind;

typedef struct axm_value_format {
    const char *name; /* as Arrow spells it */
    axm_value_kind kind;
    int64_t width;     /* the bytes of a fixed value or of an offset, or a fixed list's size */
    int buffer_count;  /* at least */
    bool has_validity; /* whether buffer 0 is the bitmap */
    axm_dtype dtype;   /* AXM_NO_DTYPE unless these are plain numbers */
} axm_value_format;

/* For a dictionary, this describes the indices. */
axm_value_format axm_value_format_of(const struct ArrowSchema *schema);

/* These two look at the dictionary too. */
const char *axm_value_type_name(const struct ArrowSchema *schema);
axm_dtype axm_value_type_dtype(const struct ArrowSchema *schema);

/* Fails, with AXM_WRONG_TYPE, if Arrow has no such numbers. */
axm_status axm_value_format_for(axm_dtype dtype, const char **format, axm_error *error);

#endif
