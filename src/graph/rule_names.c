/*
 * The rules of the usual operators, at any rank. Each writes the terms that the notation would,
 * with the letters A, B, C and so on for the dimensions of the first operand, or of a broadcast
 * result.
 */
#include <inttypes.h>
#include <string.h>

#include "graph/rule_text.h"
#include "support/arithmetic.h"

/* A text such as "reduce 2,3", and the rule that it is to fill in. */
typedef struct named_text {
    axm_op_rule *rule;
    axm_arena *arena;
    axm_term *result; /* the first */
    int rank;         /* of the first operand */
    int count;
    int8_t dimensions[AXM_MAX_RANK]; /* the numbers after the name, counted from the start */
    const char *letters;             /* that stand there instead, as in "matmul NKM" */
    axm_error *error;
} named_text;

static void append_axis(axm_term *term, int axis) {
    term->axes[term->count] = (int8_t)axis;
    term->dimensions[term->count] = (int8_t)term->count;
    term->axis_bits |= axm_axis_bit(axis);
    term->count++;
}

/* Appends the last `count` axes below `end`. The earlier ones are broadcast. */
static void append_last(axm_term *term, int count, int end) {
    for (int axis = end - count; axis < end; axis++) {
        append_axis(term, axis);
    }
    term->broadcast_bits = axm_axis_bit(end - count) - 1;
}

static axm_status wrong_rank(const named_text *r, const axm_term *term) {
    const int t = (int)(term - r->rule->terms);
    const bool operand = t < r->rule->operand_count;
    return AXM_FAIL(r->error, AXM_INVALID, "%s %d cannot have rank %d",
                    operand ? "operand" : "result", operand ? t : t - r->rule->operand_count,
                    term->shape->rank);
}

static axm_status write_fixed(named_text *r) {
    r->rule->kind = AXM_RULE_LISTED;
    for (int t = 0; t < r->rule->term_count; t++) {
        r->rule->terms[t].opaque = true;
    }
    return AXM_OK;
}

static axm_status write_reshape(named_text *r) {
    write_fixed(r);
    r->rule->kind = AXM_RULE_VIEW;
    return AXM_OK;
}

static axm_status write_transpose(named_text *r) {
    if (r->count != r->rank || r->result->shape->rank != r->rank) {
        return AXM_FAIL(r->error, AXM_INVALID, "a transpose lists each dimension once");
    }
    r->rule->kind = AXM_RULE_VIEW;
    for (int i = 0; i < r->rank; i++) {
        append_axis(&r->rule->terms[0], i);
        append_axis(r->result, r->dimensions[i]);
    }
    return AXM_OK;
}

static axm_status write_elementwise(named_text *r) {
    const int rank = r->result->shape->rank;
    for (axm_term *term = r->rule->terms; term < r->rule->terms + r->rule->term_count; term++) {
        if (term->shape->rank > rank) {
            return wrong_rank(r, term);
        }
        append_last(term, term->shape->rank, rank);
    }
    return AXM_OK;
}

static axm_status write_layer_norm(named_text *r) {
    for (int i = 0; r->dimensions[0] + i < r->rank; i++) {
        r->rule->innermost[r->dimensions[0] + i] = (int8_t)(i + 1);
    }
    return write_elementwise(r);
}

/* A term has every axis; or lacks the listed ones; or is a scalar, or a list along the first. */
static axm_status write_reduce(named_text *r) {
    for (axm_term *term = r->rule->terms; term < r->rule->terms + r->rule->term_count; term++) {
        const int rank = term->shape->rank;
        const bool drops = term >= r->result && rank == r->rank - r->count;
        if (rank == r->rank || drops) {
            for (int axis = 0; axis < r->rank; axis++) {
                if (!drops || (r->rule->named_bits & axm_axis_bit(axis)) == 0) {
                    append_axis(term, axis);
                }
            }
        } else if (rank == 1 && r->count > 0 && term < r->result) {
            append_axis(term, r->dimensions[0]);
        } else if (rank != 0 || term >= r->result) {
            return wrong_rank(r, term);
        }
    }
    return AXM_OK;
}

static axm_status write_along(named_text *r) {
    r->rule->whole_bits = r->rule->named_bits;
    return write_reduce(r);
}

static axm_status write_gather(named_text *r) {
    r->rule->gathered_bits = r->rule->named_bits;
    return write_along(r);
}

/* "matmul NKM" demands that order of the three axes, of which M has the number `m`. */
static axm_status order_matmul(named_text *r, int m) {
    static const char letters[] = "MKN";
    int8_t *places = &r->rule->innermost[m];
    const char *text = r->letters;
    for (int8_t place = 1;
         *text != '\0' && strchr(letters, axm_to_upper(*text)) != NULL && place <= 3; place++) {
        places[strchr(letters, axm_to_upper(*text++)) - letters] = place;
    }
    const bool fits = places[0] != 0 && places[1] != 0 && places[2] != 0 &&
                      text[strspn(text, " ")] == '\0' && r->rule->terms[0].shape->rank > 1 &&
                      r->rule->terms[1].shape->rank > 1;
    return fits ? AXM_OK
                : AXM_FAIL(r->error, AXM_INVALID,
                           "matmul may take an order of M, K and N, if both operands are matrices");
}

/* As NumPy's: the batch axes broadcast, and an operand of rank 1 lacks M or N. */
static axm_status write_matmul(named_text *r) {
    axm_term *a = &r->rule->terms[0];
    axm_term *b = &r->rule->terms[1];
    const int a_batch = (int)axm_max(a->shape->rank - 2, 0);
    const int b_batch = (int)axm_max(b->shape->rank - 2, 0);
    const int m = (int)axm_max(a_batch, b_batch);
    const int k = m + 1;
    const int n = m + 2;
    if (a->shape->rank == 0 || b->shape->rank == 0) {
        return wrong_rank(r, a->shape->rank == 0 ? a : b);
    }
    append_last(a, a_batch, m);
    append_last(b, b_batch, m);
    append_last(r->result, m, m);
    if (a->shape->rank > 1) {
        append_axis(a, m);
        append_axis(r->result, m);
    }
    append_axis(a, k);
    append_axis(b, k);
    if (b->shape->rank > 1) {
        append_axis(b, n);
        append_axis(r->result, n);
    }
    if (r->result->count != r->result->shape->rank) {
        return wrong_rank(r, r->result);
    }
    if (*r->letters != '\0') {
        return order_matmul(r, m);
    }
    /* Against one matrix, the rows are just more of the batch. */
    int8_t place = 0;
    for (int axis = b_batch == 0 ? k : m; axis <= n; axis++) {
        r->rule->innermost[axis] = ++place;
    }
    return AXM_OK;
}

static axm_status write_channels_last(named_text *r) {
    if (r->rank < 2 || r->result->shape->rank != r->rank) {
        return wrong_rank(r, r->rank < 2 ? &r->rule->terms[0] : r->result);
    }
    write_fixed(r);
    r->rule->terms[0].opaque = r->result->opaque = false;
    append_last(&r->rule->terms[0], r->rank, r->rank);
    append_last(r->result, r->rank, r->rank);
    const axm_listed listed = {AXM_NEW(r->arena, axm_layout, 1), 1, 0};
    if (listed.layouts == NULL || !AXM_APPEND(r->arena, r->rule->listed, listed)) {
        return AXM_NO_MEMORY;
    }
    char letters[AXM_MAX_RANK + 1];
    axm_snprintf(letters, sizeof letters, "A%.*sB", r->rank - 2, "CDEFGHIJKLMNOP");
    return axm_layout_parse(listed.layouts, letters, r->error);
}

enum { ANY = -1 };

static const struct named_rule {
    const char *name;
    axm_status (*write)(named_text *r);
    int operands; /* or ANY, which is at least one; with a number there is one result */
    int dimensions;
} named_rules[] = {
    {"fixed", write_fixed, ANY, 0},
    {"channels-last", write_channels_last, ANY, 0},
    {"reshape", write_reshape, 1, 0},
    {"transpose", write_transpose, 1, ANY},
    {"elementwise", write_elementwise, ANY, 0},
    {"reduce", write_reduce, ANY, ANY},
    {"along", write_along, ANY, ANY},
    {"concat", write_along, ANY, 1},
    {"split", write_along, ANY, 1},
    {"slice", write_along, ANY, ANY},
    {"pad", write_along, ANY, ANY},
    {"softmax", write_along, ANY, 1},
    {"gather", write_gather, ANY, ANY},
    {"layer-norm", write_layer_norm, ANY, 1},
    {"matmul", write_matmul, 2, 0},
};

static bool is_named(const char *text, size_t length, const char *name) {
    size_t same = 0;
    while (same < length && (text[same] == '_' ? '-' : axm_to_lower(text[same])) == name[same]) {
        same++;
    }
    return same == length && name[same] == '\0';
}

static axm_status unknown_name(axm_error *error) {
    char names[256];
    axm_text text = {names, sizeof names, 0};
    for (size_t i = 0; i < AXM_COUNT_OF(named_rules); i++) {
        axm_text_append(&text, "%s%s", i > 0 ? ", " : "", named_rules[i].name);
    }
    return AXM_FAIL(error, AXM_INVALID,
                    "a rule has an arrow, as in \"NCHW -> NC\", or is one of %s", names);
}

axm_status axm_rule_read_dimensions(const char *text, int rank, int8_t *dimensions, int *count,
                                    axm_error *error) {
    *count = 0;
    for (text += strspn(text, " ,"); *text != '\0'; text += strspn(text, " ,")) {
        const bool from_end = *text == '-';
        int64_t number = 0;
        text += from_end ? 1 : 0;
        if (!axm_scan_count(&text, &number)) {
            return AXM_FAIL(error, AXM_INVALID, "expected a dimension's number at \"%.20s\"", text);
        }
        const int64_t dimension = from_end ? rank - number : number;
        if (dimension < 0 || dimension >= rank) {
            return AXM_FAIL(error, AXM_INVALID, "rank %d has no dimension %" PRId64, rank,
                            from_end ? -number : number);
        }
        if (memchr(dimensions, (int)dimension, (size_t)*count) != NULL) {
            return AXM_FAIL(error, AXM_INVALID, "dimension %" PRId64 " is listed twice", dimension);
        }
        dimensions[(*count)++] = (int8_t)dimension;
    }
    return AXM_OK;
}

axm_status axm_rule_read_name(axm_op_rule *rule, axm_arena *arena, const char *text,
                              axm_error *error) {
    const size_t length = strcspn(text, " ");
    const struct named_rule *named = named_rules;
    while (!is_named(text, length, named->name)) {
        if (++named == named_rules + AXM_COUNT_OF(named_rules)) {
            return unknown_name(error);
        }
    }
    const int results = rule->term_count - rule->operand_count;
    if (named->operands != ANY && (rule->operand_count != named->operands || results != 1)) {
        return AXM_FAIL(error, AXM_INVALID, "%s takes %s and one result", named->name,
                        named->operands == 1 ? "one operand" : "two operands");
    }
    if (named->write != write_fixed && (rule->operand_count == 0 || results == 0)) {
        return AXM_FAIL(error, AXM_INVALID, "%s needs an operand and a result", named->name);
    }
    named_text r = {.rule = rule, .arena = arena, .error = error};
    r.result = rule->terms + rule->operand_count;
    r.rank = rule->operand_count > 0 ? rule->terms[0].shape->rank : 0;
    r.letters = text + length + strspn(text + length, " ");
    AXM_TRY(axm_rule_read_dimensions(named->write == write_matmul ? "" : r.letters, r.rank,
                                     r.dimensions, &r.count, error));
    for (int i = 0; i < r.count; i++) {
        rule->named_bits |= axm_axis_bit(r.dimensions[i]);
    }
    if (named->dimensions != ANY && r.count != named->dimensions) {
        return AXM_FAIL(error, AXM_INVALID, "%s takes %s", named->name,
                        named->dimensions == 0 ? "no numbers" : "one dimension's number");
    }
    return named->write(&r);
}
