/* The calls that read an array's values, of whatever type: full validation, and equality. */
#include <inttypes.h>
#include <string.h>

#include "arrow/tensor_objects.h"
#include "arrow/value_format.h"
#include "layout/element.h"
#include "support/error.h"
#include "support/json/utf8.h"

/* A position in an array, which counts from the array's own offset. */
typedef struct value_place {
    const struct ArrowArray *array;
    int64_t at;
} value_place;

typedef struct child_range {
    int64_t begin;
    int64_t end;
} child_range;

static bool is_null(const axm_value_format *format, value_place value) {
    return format->has_validity && axm_c_array_nulls(value.array, value.at, 1) != 0;
}

static const char *address_of(const axm_value_format *format, value_place value) {
    return (const char *)value.array->buffers[1] + (value.array->offset + value.at) * format->width;
}

static int64_t read_offset(const axm_value_format *format, value_place value) {
    int32_t narrow = 0;
    int64_t wide = 0;
    memcpy(format->width == 4 ? (void *)&narrow : (void *)&wide, address_of(format, value),
           (size_t)format->width);
    return wide + narrow;
}

/* What a value spans of its bytes or of its children. */
static child_range range_of(const axm_value_format *format, value_place value) {
    const int64_t at = value.array->offset + value.at;
    if (format->kind == AXM_VALUES_STRUCT) {
        return (child_range){at, at + 1};
    }
    if (format->kind == AXM_VALUES_FIXED_LIST) {
        return (child_range){at * format->width, (at + 1) * format->width};
    }
    return (child_range){read_offset(format, value),
                         read_offset(format, (value_place){value.array, value.at + 1})};
}

/* Exact for any index that a dictionary in memory can have. */
static double read_index(const axm_value_format *format, value_place value) {
    return axm_element_to_double(format->dtype, address_of(format, value), 0);
}

static bool has_offsets(axm_value_kind kind) {
    return kind == AXM_VALUES_BINARY || kind == AXM_VALUES_STRING || kind == AXM_VALUES_LIST;
}

static axm_status bad_value(const axm_value_format *format, int64_t at, const char *fault,
                            axm_error *error) {
    return AXM_FAIL(error, AXM_INVALID, "%s value %" PRId64 " %s", format->name, at, fault);
}

static axm_status validate_offsets(const axm_value_format *format, const struct ArrowArray *array,
                                   axm_error *error) {
    for (int64_t at = 0; at < array->length; at++) {
        const child_range span = range_of(format, (value_place){array, at});
        const bool fits = format->kind == AXM_VALUES_LIST
                              ? span.end <= array->children[0]->length
                              : span.end == span.begin || array->buffers[2] != NULL;
        if (span.begin < 0 || span.end < span.begin || !fits) {
            return bad_value(format, at, "has offsets out of order or out of range", error);
        }
    }
    /* Only now is every offset known to be within the last, which gives the size of the bytes. */
    for (int64_t at = 0; format->kind == AXM_VALUES_STRING && at < array->length; at++) {
        const child_range span = range_of(format, (value_place){array, at});
        const size_t size = (size_t)(span.end - span.begin);
        if (size > 0 && !is_null(format, (value_place){array, at}) &&
            axm_utf8_valid_length((const char *)array->buffers[2] + span.begin, size) != size) {
            return bad_value(format, at, "is not UTF-8", error);
        }
    }
    return AXM_OK;
}

static axm_status validate_indices(const axm_value_format *format, const struct ArrowArray *array,
                                   axm_error *error) {
    for (value_place value = {array, 0}; value.at < array->length; value.at++) {
        const double index = read_index(format, value);
        if (!is_null(format, value) && (index < 0 || index >= (double)array->dictionary->length)) {
            return bad_value(format, value.at, "is outside its dictionary", error);
        }
    }
    return AXM_OK;
}

static axm_status validate_node(const struct ArrowSchema *schema, const struct ArrowArray *array,
                                axm_error *error) {
    const axm_value_format format = axm_value_format_of(schema);
    if (format.has_validity && array->null_count >= 0) {
        const int64_t nulls = axm_count_clear_bits(array->buffers[0], array->offset, array->length);
        if (nulls != array->null_count) {
            return AXM_FAIL(error, AXM_INVALID,
                            "the %s array claims %" PRId64 " nulls, but its bitmap has %" PRId64,
                            format.name, array->null_count, nulls);
        }
    }
    if (has_offsets(format.kind)) {
        AXM_TRY(validate_offsets(&format, array, error));
    }
    for (int64_t i = 0; i < array->n_children; i++) {
        AXM_TRY(validate_node(schema->children[i], array->children[i], error));
    }
    if (array->dictionary == NULL) {
        return AXM_OK;
    }
    AXM_TRY(validate_indices(&format, array, error));
    return validate_node(schema->dictionary, array->dictionary, error);
}

axm_status axm_tensor_array_validate(const axm_tensor_array *array, axm_error *error) {
    return validate_node(&array->type->storage, &array->rows, error);
}

static bool runs_equal(const struct ArrowSchema *schema, value_place a, value_place b,
                       int64_t count);

static bool spans_equal(const struct ArrowSchema *schema, const axm_value_format *format,
                        value_place a, value_place b) {
    const child_range in_a = range_of(format, a);
    const child_range in_b = range_of(format, b);
    const int64_t count = in_a.end - in_a.begin;
    bool equal = count == in_b.end - in_b.begin;
    if (equal && count > 0 &&
        (format->kind == AXM_VALUES_BINARY || format->kind == AXM_VALUES_STRING)) {
        return memcmp((const char *)a.array->buffers[2] + in_a.begin,
                      (const char *)b.array->buffers[2] + in_b.begin, (size_t)count) == 0;
    }
    for (int64_t i = 0; equal && i < schema->n_children; i++) {
        equal = runs_equal(schema->children[i], (value_place){a.array->children[i], in_a.begin},
                           (value_place){b.array->children[i], in_b.begin}, count);
    }
    return equal;
}

static bool values_equal(const struct ArrowSchema *schema, const axm_value_format *format,
                         value_place a, value_place b) {
    if (schema->dictionary != NULL) {
        return runs_equal(schema->dictionary,
                          (value_place){a.array->dictionary, (int64_t)read_index(format, a)},
                          (value_place){b.array->dictionary, (int64_t)read_index(format, b)}, 1);
    }
    if (format->dtype != AXM_NO_DTYPE) {
        return axm_element_equal(format->dtype, address_of(format, a), address_of(format, b));
    }
    switch (format->kind) {
    case AXM_VALUES_NULL:
        return true;
    case AXM_VALUES_BITS:
        return axm_bit_is_set(a.array->buffers[1], a.array->offset + a.at) ==
               axm_bit_is_set(b.array->buffers[1], b.array->offset + b.at);
    case AXM_VALUES_FIXED:
        return format->width == 0 ||
               memcmp(address_of(format, a), address_of(format, b), (size_t)format->width) == 0;
    default:
        return spans_equal(schema, format, a, b);
    }
}

static bool runs_equal(const struct ArrowSchema *schema, value_place a, value_place b,
                       int64_t count) {
    const axm_value_format format = axm_value_format_of(schema);
    for (; count > 0; count--, a.at++, b.at++) {
        const bool null = is_null(&format, a);
        if (null != is_null(&format, b) || (!null && !values_equal(schema, &format, a, b))) {
            return false;
        }
    }
    return true;
}

static axm_status check_comparable(const struct ArrowSchema *schema, axm_error *error) {
    const axm_value_format format = axm_value_format_of(schema);
    if (format.kind == AXM_VALUES_OPAQUE) {
        return AXM_FAIL(error, AXM_UNSUPPORTED, "cannot compare %s values", format.name);
    }
    for (int64_t i = 0; i < schema->n_children; i++) {
        AXM_TRY(check_comparable(schema->children[i], error));
    }
    return schema->dictionary != NULL ? check_comparable(schema->dictionary, error) : AXM_OK;
}

axm_status axm_tensor_array_equal(const axm_tensor_array *a, const axm_tensor_array *b, bool *equal,
                                  axm_error *error) {
    const struct ArrowSchema *schema = &a->type->storage;
    AXM_TRY(check_comparable(schema, error));
    *equal =
        axm_tensor_type_equal(a->type, b->type) && a->rows.length == b->rows.length &&
        runs_equal(schema, (value_place){&a->rows, 0}, (value_place){&b->rows, 0}, a->rows.length);
    return AXM_OK;
}
