/* axismap index: between coordinates and offsets. */
#include <inttypes.h>
#include <string.h>

#include <axismap/preset.h>

#include "layout/ambiguity.h"
#include "layout/layout.h"
#include "layout/packed.h"
#include "tools/cli/commands/command.h"
#include "tools/cli/printing/print.h"

/* A layout bound to extents. */
typedef struct indexed_layout {
    axm_layout layout;
    axm_dtype dtype;
    axm_shape shape;
    axm_indexer indexer;
} indexed_layout;

typedef struct question {
    char letters[AXM_MAX_AXES + 1];
    int64_t coordinates[AXM_MAX_AXES];
    int64_t offset;
    bool is_padding;
    indexed_layout from;
    indexed_layout to;
} question;

static axm_status bind_extents(const question *asked, const axm_extents *extents,
                               indexed_layout *side, axm_error *error) {
    int64_t strides[AXM_MAX_RANK];
    AXM_TRY(axm_layout_shape(&side->layout, extents, &side->shape, error));
    /* Byte offsets are printed, so the size in bytes has to fit. */
    AXM_TRY(axm_contiguous_strides(axm_dtype_is_packed(side->dtype) ? AXM_U8 : side->dtype,
                                   &side->shape, AXM_ROW_MAJOR, strides, error));
    return axm_layout_indexer(&side->layout, extents, asked->letters, &side->indexer, error);
}

static int64_t offset_in(const indexed_layout *side, const int64_t *coordinates) {
    return axm_indexer_offset(&side->indexer, side->indexer.axis_count, coordinates);
}

static axm_status read_layouts(const axm_options *options, question *asked, axm_error *error) {
    axm_extents extents;
    axm_shape shape;
    const char *text = options->operands[0];
    AXM_TRY(axm_options_source(options, text, options->to, &asked->from.dtype, &shape, error));
    AXM_TRY(axm_layout_resolve(&asked->from.layout, text, asked->from.dtype, error));
    AXM_TRY(axm_layout_extents(&asked->from.layout, &shape, &options->extents, &extents, error));
    AXM_TRY(axm_check_layouts(text, options->to, &extents, error));
    axm_layout_axes(&asked->from.layout, asked->letters);
    AXM_TRY(bind_extents(asked, &extents, &asked->from, error));
    if (options->to == NULL) {
        return AXM_OK;
    }
    const axm_dtype cast = axm_options_cast(options, asked->from.dtype, options->to);
    asked->to.dtype = cast != AXM_NO_DTYPE ? cast : asked->from.dtype;
    AXM_TRY(axm_layout_resolve(&asked->to.layout, options->to, asked->to.dtype, error));
    AXM_TRY(axm_layout_check_same_axes(&asked->from.layout, &asked->to.layout, error));
    AXM_TRY(axm_check_reversals(&asked->from.layout, &asked->to.layout, &options->extents, error));
    return bind_extents(asked, &extents, &asked->to, error);
}

/* Reads one "C=17", and moves `*cursor` past it. */
static axm_status read_coordinate(const char **cursor, question *asked, axm_error *error) {
    const char *word = *cursor;
    const bool has_axis = axm_is_letter(word[0]) && word[1] == '=';
    int64_t coordinate = 0;
    *cursor += has_axis ? 2 : 0;
    if (!has_axis || !axm_scan_count(cursor, &coordinate) || strchr(" ,", **cursor) == NULL) {
        return AXM_FAIL(error, AXM_INVALID,
                        "\"%.40s\" is no coordinate; give an axis and a number from 0, as in C=1",
                        word);
    }
    const char letter = axm_to_upper(word[0]);
    const char *found = strchr(asked->letters, letter);
    if (found == NULL) {
        return AXM_FAIL(error, AXM_INVALID, "the layout has no axis %c; its axes are \"%s\"",
                        letter, asked->letters);
    }
    const ptrdiff_t axis = found - asked->letters;
    if (asked->coordinates[axis] != AXM_UNKNOWN) {
        return AXM_FAIL(error, AXM_INVALID, "axis %c has two coordinates; give one", letter);
    }
    if (coordinate >= asked->from.indexer.extents[axis]) {
        return AXM_FAIL(error, AXM_INVALID,
                        "%c=%" PRId64 " is out of range; give a coordinate below %" PRId64, letter,
                        coordinate, asked->from.indexer.extents[axis]);
    }
    asked->coordinates[axis] = coordinate;
    return AXM_OK;
}

static axm_status read_coordinates(const axm_options *options, question *asked, axm_error *error) {
    const axm_indexer *indexer = &asked->from.indexer;
    for (int axis = 0; axis < indexer->axis_count; axis++) {
        asked->coordinates[axis] = AXM_UNKNOWN;
    }
    for (int i = 1; i < options->operand_count; i++) {
        const char *cursor = options->operands[i];
        while (*(cursor += strspn(cursor, " ,")) != '\0') {
            AXM_TRY(read_coordinate(&cursor, asked, error));
        }
    }
    for (int axis = 0; axis < indexer->axis_count; axis++) {
        if (asked->coordinates[axis] == AXM_UNKNOWN) {
            return AXM_FAIL(error, AXM_INVALID,
                            "axis %c has no coordinate; give one for each axis, as in %c=0, or "
                            "give --offset",
                            asked->letters[axis], asked->letters[axis]);
        }
    }
    asked->offset = offset_in(&asked->from, asked->coordinates);
    return AXM_OK;
}

static axm_status read_offset(const axm_options *options, question *asked, axm_error *error) {
    const axm_indexer *indexer = &asked->from.indexer;
    if (options->operand_count > 1) {
        return AXM_FAIL(error, AXM_INVALID, "give coordinates or --offset, but not both");
    }
    if (options->offset < 0 || options->offset >= indexer->size) {
        return AXM_FAIL(error, AXM_INVALID,
                        "--offset %" PRId64 " is out of range; offsets count elements from 0, and "
                        "there are %" PRId64,
                        options->offset, indexer->size);
    }
    asked->offset = options->offset;
    asked->is_padding =
        !axm_indexer_coordinates(indexer, indexer->axis_count, asked->offset, asked->coordinates);
    return AXM_OK;
}

static void print_place(const indexed_layout *side, int64_t offset) {
    const axm_dtype dtype = side->dtype;
    const axm_index index = axm_stored_index(&side->shape, offset);
    const bool is_packed = axm_dtype_is_packed(dtype);
    const char *half = offset % 2 == 0 ? ", low half" : ", high half";
    printf("offset %" PRId64 " in %s: index %s, byte %" PRId64 "%s\n", offset,
           axm_layout_spelling(&side->layout).text,
           axm_list_print(index.coordinates, index.rank).text,
           is_packed ? offset / 2 : offset * (int64_t)axm_dtype_size(dtype), is_packed ? half : "");
}

static axm_status run(const axm_options *options, int *exit_status, axm_error *error) {
    (void)exit_status;
    question asked = {0};
    AXM_TRY(read_layouts(options, &asked, error));
    AXM_TRY(axm_option_given(options, AXM_OPTION_OFFSET)
                ? read_offset(options, &asked, error)
                : read_coordinates(options, &asked, error));
    const bool is_element = !asked.is_padding;
    printf("%s\n",
           is_element ? axm_coordinates_print(asked.letters, asked.coordinates).text : "padding");
    print_place(&asked.from, asked.offset);
    if (is_element && options->to != NULL) {
        print_place(&asked.to, offset_in(&asked.to, asked.coordinates));
    }
    return AXM_OK;
}

const axm_command axm_index_command = {
    .name = "index",
    .usage = "LAYOUT --shape S (N=0 C=1 H=2 W=3 | --offset K) [--to L]",
    .summary = "Translate between coordinates and offsets",
    .details = "Prints an element's coordinates (or \"padding\"), then its offset in elements,\n"
               "its index in the stored tensor, and its offset in bytes of --dtype (f32 by\n"
               "default). With --to, also prints where the same element is in that layout.\n",
    .examples = "  axismap index NHWC --shape 1,720,1280,3 N=0 C=1 H=2 W=3\n"
                "  axismap index NCHW8c --shape 1,3,25,25,8 --axis C=20 --offset 10004\n"
                "  axismap index NCHW --shape 1,20,25,25 --offset 700 --to NCHW8c\n",
    .options = AXM_OPTIONS_RAW | AXM_OPTION_AXIS | AXM_OPTION_OFFSET | AXM_OPTION_TO,
    .required = AXM_OPTION_SHAPE,
    .min_operands = 1,
    .max_operands = 1 + AXM_MAX_AXES,
    .run = run,
};
