#include "tools/formats/npy/header.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "support/arithmetic.h"

/* NumPy leaves room for the first extent to grow to this many digits. */
enum { GROWTH_DIGITS = 21 };

typedef struct header_parser {
    const char *start;
    const char *cursor;
    axm_entry *entry;
    axm_dtype given;
    axm_error *error;
} header_parser;

/* Longer than any key or type that we know. */
typedef struct short_text {
    char text[32];
} short_text;

static axm_status expected(const header_parser *in, const char *what) {
    return AXM_FAIL(in->error, AXM_INVALID,
                    "the npy header is damaged: expected %s at its byte %td; save the array again",
                    what, in->cursor - in->start);
}

static void skip_spaces(header_parser *in) {
    in->cursor += strspn(in->cursor, " \t\r\n");
}

static bool take(header_parser *in, const char *token) {
    skip_spaces(in);
    const bool found = strncmp(in->cursor, token, strlen(token)) == 0;
    in->cursor += found ? strlen(token) : 0;
    return found;
}

static axm_status parse_string(header_parser *in, short_text *string) {
    take(in, "u"); /* Python 2 */
    const char quote = *in->cursor;
    const char *end = quote == '\'' || quote == '"' ? strchr(in->cursor + 1, quote) : NULL;
    if (end == NULL) {
        return expected(in, "a string");
    }
    snprintf(string->text, sizeof string->text, "%.*s", (int)(end - in->cursor - 1),
             in->cursor + 1);
    in->cursor = end + 1;
    return AXM_OK;
}

static axm_status parse_descr(header_parser *in) {
    if (take(in, "[") || take(in, "(")) {
        return AXM_FAIL(in->error, AXM_WRONG_TYPE,
                        "this is an npy of records (a structured type); save each field apart");
    }
    short_text descr;
    AXM_TRY(parse_string(in, &descr));
    return axm_npy_descr_parse(in->entry, descr.text, in->given, in->error);
}

static axm_status parse_order(header_parser *in) {
    if (take(in, "True")) {
        in->entry->order = AXM_COLUMN_MAJOR;
        return AXM_OK;
    }
    return take(in, "False") ? AXM_OK : expected(in, "True or False");
}

static axm_status parse_shape(header_parser *in) {
    axm_shape *shape = &in->entry->shape;
    if (!take(in, "(")) {
        return expected(in, "a tuple");
    }
    for (bool more = true; !take(in, ")"); more = take(in, ",")) {
        if (!more) {
            return expected(in, "\",\" or \")\"");
        }
        if (shape->rank == AXM_MAX_RANK) {
            return AXM_FAIL(in->error, AXM_LIMIT,
                            "the rank is past the limit of %d; reshape the array", AXM_MAX_RANK);
        }
        if (!axm_scan_count(&in->cursor, &shape->extents[shape->rank++])) {
            return expected(in, "an extent from 0 to 2^63 - 1");
        }
        take(in, "L"); /* Python 2 */
    }
    return AXM_OK;
}

static const struct {
    const char *name;
    axm_status (*parse)(header_parser *in);
} keys[] = {{"descr", parse_descr}, {"fortran_order", parse_order}, {"shape", parse_shape}};

static axm_status parse_member(header_parser *in, unsigned *seen) {
    const header_parser before = *in;
    short_text key;
    AXM_TRY(parse_string(in, &key));
    if (!take(in, ":")) {
        return expected(in, "\":\"");
    }
    for (size_t i = 0; i < AXM_COUNT_OF(keys); i++) {
        if (strcmp(key.text, keys[i].name) == 0 && (*seen >> i & 1) == 0) {
            *seen |= 1U << i;
            return keys[i].parse(in);
        }
    }
    return expected(&before, "descr, fortran_order or shape, once each");
}

axm_status axm_npy_header_parse(axm_entry *entry, const char *text, size_t length, axm_dtype given,
                                axm_error *error) {
    header_parser in = {text, text, entry, given, error};
    unsigned seen = 0;
    if (!take(&in, "{")) {
        return expected(&in, "\"{\"");
    }
    for (bool more = true; !take(&in, "}"); more = take(&in, ",")) {
        AXM_TRY(more ? parse_member(&in, &seen) : expected(&in, "\",\" or \"}\""));
    }
    for (size_t i = 0; i < AXM_COUNT_OF(keys); i++) {
        if ((seen >> i & 1) == 0) {
            return expected(&in, keys[i].name);
        }
    }
    skip_spaces(&in);
    return in.cursor == text + length ? AXM_OK : expected(&in, "its end");
}

void axm_npy_header_print(axm_text *text, axm_dtype dtype, const axm_shape *shape) {
    const size_t size = axm_dtype_size(dtype);
    const char kind = axm_npy_kind(dtype);
    axm_text_append(text, "{'descr': '%c%c%zu', 'fortran_order': False, 'shape': (",
                    size == 1 && kind != 'V' ? '|' : '<', kind, size);
    for (int i = 0; i < shape->rank; i++) {
        axm_text_append(text, "%s%" PRId64, i > 0 ? ", " : "", shape->extents[i]);
    }
    axm_text_append(text, "%s), }", shape->rank == 1 ? "," : "");
    if (shape->rank > 0) {
        const int digits = snprintf(NULL, 0, "%" PRId64, shape->extents[0]);
        axm_text_append(text, "%*s", GROWTH_DIGITS - digits, "");
    }
}
