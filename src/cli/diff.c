#include <inttypes.h>
#include <stdlib.h>

#include <axismap/preset.h>

#include "cli/command.h"
#include "cli/compare.h"
#include "cli/place.h"
#include "core/arithmetic.h"
#include "core/cast.h"
#include "core/layout.h"

#define LISTED_MISMATCHES 10

typedef struct operand {
    axm_source source;
    const char *option;      /* "--from" or "--to" */
    const char *layout_text; /* NULL leaves it to the file */
    axm_layout layout;
    axm_extents extents;
    axm_status status; /* of finding those two */
    axm_error error;
    axm_scratch scratch;
    axm_elements plain;
} operand;

typedef struct comparison {
    operand a;
    operand b;
    bool has_named_axes;            /* else they are dimensions, by position */
    char letters[AXM_MAX_AXES + 1]; /* the order of the plain elements */
    axm_indexer indexer;            /* of that order */
    axm_layout_text shared_layout;  /* for a file that has no layout of its own */
} comparison;

typedef struct tally {
    int64_t count;
    int64_t first[LISTED_MISMATCHES];
    int64_t worst;
    double worst_distance;
    int64_t lowest[AXM_MAX_AXES];
    int64_t highest[AXM_MAX_AXES];
} tally;

static void find_layout(operand *side, const axm_options *options) {
    side->status =
        axm_source_layout(&side->source, side->layout_text, side->option, &options->extents,
                          &side->layout, &side->extents, &side->error);
}

/* What one file's shape leaves open (a merged or padded axis), the other's may settle. */
static void settle_by_other(operand *side, const operand *other, const axm_options *options) {
    if (other->status != AXM_OK) {
        return;
    }
    char letters[AXM_MAX_AXES + 1];
    axm_extents given = options->extents;
    for (int i = axm_layout_axes(&other->layout, letters) - 1; i >= 0; i--) {
        if (axm_layout_block_product(&other->layout, letters[i]) == 1) {
            axm_extents_set(&given, letters[i], axm_extents_get(&other->extents, letters[i]), NULL);
        }
    }
    axm_layout layout;
    axm_extents extents;
    if (axm_source_layout(&side->source, side->layout_text, side->option, &given, &layout, &extents,
                          NULL) == AXM_OK) {
        side->layout = layout;
        side->extents = extents;
        side->status = AXM_OK;
    }
}

/* A raw file without --shape is taken to hold the first file's extents. */
static axm_status reopen_with_shape(comparison *both, const axm_options *options,
                                    axm_error *error) {
    operand *b = &both->b;
    axm_options shaped = *options;
    shaped.given |= AXM_OPTION_SHAPE;
    AXM_TRY(axm_layout_resolve(&b->layout, b->layout_text, options->dtype, error));
    AXM_TRY(axm_layout_check_same_axes(&both->a.layout, &b->layout, error));
    AXM_TRY(axm_layout_shape(&b->layout, &both->a.extents, &shaped.shape, error));
    axm_source_close(&b->source);
    return axm_source_open(&b->source, options->operands[1], &shaped, true, error);
}

static axm_status check_same_extents(const comparison *both, axm_error *error) {
    const operand *a = &both->a;
    const operand *b = &both->b;
    AXM_TRY(axm_layout_check_same_axes(&a->layout, &b->layout, error));
    for (const char *axis = both->letters; *axis != '\0'; axis++) {
        const int64_t in_a = axm_extents_get(&a->extents, *axis);
        const int64_t in_b = axm_extents_get(&b->extents, *axis);
        if (in_a != in_b) {
            return AXM_FAIL(error, AXM_INVALID,
                            "axis %c is %" PRId64 " long in %s and %" PRId64 " in %s; check --from "
                            "and --to, or give the true extent of a padded axis with --axis",
                            *axis, in_a, a->source.path, in_b, b->source.path);
        }
    }
    return AXM_OK;
}

/* Without layouts, the dimensions go by the letters A, B, C and so on. */
static axm_status name_dimensions(comparison *both, bool has_shape, axm_error *error) {
    const axm_shape *a = &both->a.source.entry->shape;
    const axm_shape *b = &both->b.source.entry->shape;
    if (has_shape && !axm_shape_equal(a, b)) {
        return AXM_FAIL(
            error, AXM_INVALID,
            "%s has the shape %s and %s has %s; give their layouts with --from and --to",
            both->a.source.path, axm_shape_print(a).text, both->b.source.path,
            axm_shape_print(b).text);
    }
    for (int i = 0; i < a->rank; i++) {
        both->shared_layout.text[i] = (char)('A' + i);
    }
    both->a.layout_text = both->b.layout_text = both->shared_layout.text;
    return AXM_OK;
}

static axm_status find_layouts(comparison *both, const axm_options *options, axm_error *error) {
    operand *a = &both->a;
    operand *b = &both->b;
    const bool has_shape =
        b->source.reader.format != &axm_raw_format || axm_option_given(options, AXM_OPTION_SHAPE);
    both->has_named_axes =
        options->from != NULL || options->to != NULL || a->source.entry->layout != NULL;
    if (!both->has_named_axes) {
        AXM_TRY(name_dimensions(both, has_shape, error));
    }
    find_layout(a, options);
    if (b->layout_text == NULL && b->source.entry->layout == NULL) {
        both->shared_layout = axm_layout_spelling(&a->layout);
        b->layout_text = a->status == AXM_OK ? both->shared_layout.text : a->layout_text;
    }
    if (!has_shape && a->status == AXM_OK) {
        AXM_TRY(reopen_with_shape(both, options, error));
    }
    find_layout(b, options);
    settle_by_other(a, b, options);
    settle_by_other(b, a, options);
    if (a->status != AXM_OK || b->status != AXM_OK) {
        const operand *failed = a->status != AXM_OK ? a : b;
        *error = failed->error;
        return failed->status;
    }
    axm_layout_axes(&a->layout, both->letters);
    return check_same_extents(both, error);
}

static axm_status load(operand *side, const char *letters, axm_error *error) {
    axm_elements stored;
    AXM_TRY(axm_elements_load(&side->source, &stored, error));
    return axm_elements_unpack(&stored, &side->layout, &side->extents, letters, &side->scratch,
                               &side->plain, error);
}

static void note_mismatch(const comparison *both, int64_t position, tally *found) {
    const double distance = axm_distance(axm_number_at(&both->a.plain, position),
                                         axm_number_at(&both->b.plain, position));
    if (distance > found->worst_distance) {
        found->worst = position;
        found->worst_distance = distance;
    }
    int64_t at[AXM_MAX_AXES] = {0};
    axm_indexer_coordinates(&both->indexer, both->indexer.axis_count, position, at);
    for (int axis = 0; axis < both->indexer.axis_count; axis++) {
        found->lowest[axis] = found->count == 0 ? at[axis] : axm_min(found->lowest[axis], at[axis]);
        found->highest[axis] = axm_max(found->highest[axis], at[axis]);
    }
    if (found->count < LISTED_MISMATCHES) {
        found->first[found->count] = position;
    }
    found->count++;
}

/* With the fewest digits that tell it from its neighbours, in an f32 unless `is_wide`. */
static void print_real(double value, bool is_wide, bool with_sign) {
    char text[32];
    for (int digits = 6; digits <= 17; digits++) {
        (void)snprintf(text, sizeof text, with_sign ? "%+.*g" : "%.*g", digits, value);
        if (is_wide ? strtod(text, NULL) == value : strtof(text, NULL) == (float)value) {
            break;
        }
    }
    printf("%s", text);
}

static void print_element(const axm_elements *elements, int64_t position) {
    const axm_number number = axm_number_at(elements, position);
    if (axm_dtype_is_integer(elements->dtype)) {
        const double sign = number.real < 0 ? -1 : 1;
        printf("%s%" PRIu64, sign < 0 ? "-" : "",
               (uint64_t)(sign * number.real) + (uint64_t)(sign * number.rest));
        return;
    }
    const bool is_wide = elements->dtype == AXM_F64 || elements->dtype == AXM_C128;
    print_real(number.real, is_wide, false);
    if (elements->dtype == AXM_C64 || elements->dtype == AXM_C128) {
        print_real(number.imaginary, is_wide, true);
        printf("j");
    }
}

static void print_mismatch(const comparison *both, const char *label, int64_t position) {
    int64_t at[AXM_MAX_AXES] = {0};
    const int axis_count = both->indexer.axis_count;
    axm_indexer_coordinates(&both->indexer, axis_count, position, at);
    printf("%-8s%s: ", label,
           both->has_named_axes ? axm_coordinates_print(both->letters, at).text
                                : axm_list_print(at, axis_count).text);
    print_element(&both->a.plain, position);
    printf(" against ");
    print_element(&both->b.plain, position);
    printf(", off by %g\n", axm_distance(axm_number_at(&both->a.plain, position),
                                         axm_number_at(&both->b.plain, position)));
}

/* The box that holds every mismatch often names the cause: a last block, a border, one channel. */
static void print_range(const comparison *both, const tally *found) {
    printf("%-7s", "within");
    for (int axis = 0; axis < both->indexer.axis_count; axis++) {
        printf(" ");
        if (both->has_named_axes) {
            printf("%c=", both->letters[axis]);
        }
        printf("%" PRId64, found->lowest[axis]);
        if (found->highest[axis] > found->lowest[axis]) {
            printf("..%" PRId64, found->highest[axis]);
        }
    }
    printf("\n");
}

static bool report(const comparison *both, const axm_tolerance *tolerance) {
    const int64_t count = both->a.plain.count;
    tally found = {0};
    for (int64_t at = 0;
         (at = axm_next_mismatch(tolerance, &both->a.plain, &both->b.plain, at)) < count; at++) {
        note_mismatch(both, at, &found);
    }
    if (found.count == 0) {
        printf("%" PRId64 " of %" PRId64 " elements match\n", count, count);
        return true;
    }
    printf("%" PRId64 " of %" PRId64 " elements differ\n", found.count, count);
    print_mismatch(both, "worst", found.worst);
    if (found.count > 1) {
        print_range(both, &found);
        for (int i = 0; i < axm_min(found.count, LISTED_MISMATCHES); i++) {
            print_mismatch(both, i == 0 ? "first" : "", found.first[i]);
        }
    }
    return false;
}

static axm_status compare(comparison *both, const axm_options *options, int *exit_status,
                          axm_error *error) {
    AXM_TRY(axm_source_open(&both->a.source, options->operands[0], options, false, error));
    AXM_TRY(axm_source_open(&both->b.source, options->operands[1], options, true, error));
    AXM_TRY(find_layouts(both, options, error));
    AXM_TRY(load(&both->a, both->letters, error));
    AXM_TRY(load(&both->b, both->letters, error));
    axm_plain_indexer(&both->a.extents, both->letters, &both->indexer);
    if (!report(both, &(axm_tolerance){options->atol, options->rtol})) {
        *exit_status = AXM_EXIT_MISMATCH;
    }
    return AXM_OK;
}

static axm_status run(const axm_options *options, int *exit_status, axm_error *error) {
    comparison both = {
        .a = {.option = "--from", .layout_text = options->from},
        .b = {.option = "--to", .layout_text = options->to},
    };
    const axm_status status = compare(&both, options, exit_status, error);
    axm_scratch_release(&both.a.scratch);
    axm_scratch_release(&both.b.scratch);
    axm_source_close(&both.a.source);
    axm_source_close(&both.b.source);
    return status;
}

const axm_command axm_diff_command = {
    .name = "diff",
    .usage = "A B [--from L] [--to L]",
    .summary = "Compare two tensors that are held in different layouts",
    .details = "--from is the layout of A, and --to that of B, which is the same by default.\n"
               "Padding is ignored, and the element types may differ. Two values match when\n"
               "|a - b| <= atol + rtol * |a|, or both are NaN. --dtype and --shape describe B;\n"
               "a raw B without --shape has the extents of A. The exit status is 1 if any\n"
               "element differs.\n",
    .examples = "  axismap diff golden.npy output.npy --from NCHW --to NHWC --atol 1e-5\n"
                "  axismap diff golden.npy dump.bin --from NCHW --to NCHW16c --dtype f16\n",
    .options = AXM_OPTION_FROM | AXM_OPTION_TO | AXM_OPTIONS_COMPARE,
    .min_operands = 2,
    .max_operands = 2,
    .run = run,
};
