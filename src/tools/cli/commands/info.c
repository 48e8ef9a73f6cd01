/* axismap info: what a file holds. */
#include <inttypes.h>
#include <string.h>

#include "support/json/json.h"
#include "tools/checkpoint/record.h"
#include "tools/cli/commands/command.h"
#include "tools/cli/printing/print.h"
#include "tools/cli/source.h"

typedef struct listing {
    const axm_reader *reader;
    const axm_entry *first;
    size_t count;
} listing;

/* A type that axismap lacks has only the file's name for it. */
static const char *type_name_of(const axm_entry *entry) {
    return entry->dtype != AXM_NO_DTYPE ? axm_dtype_name(entry->dtype) : entry->type_name;
}

/* A record such as "H-W-I-O" still opens, but only its printed form can be typed in again. */
static const char *layout_of(const axm_entry *entry, axm_record_text *printed) {
    axm_record record;
    if (entry->layout == NULL || strchr(entry->layout, '-') == NULL ||
        axm_record_read(&record, entry, NULL) != AXM_OK) {
        return entry->layout;
    }
    *printed = axm_record_print(&record);
    return printed->text;
}

/* A column of lists that is no tensor is still listed, with the reason in place of a shape. */
static cJSON *tensor_json(const axm_reader *reader, const axm_entry *entry) {
    axm_error reason;
    axm_record_text printed;
    const axm_shape *shape = &entry->shape;
    cJSON *object = AXM_JSON_OBJECT({"name", cJSON_CreateString(entry->name)},
                                    {"dtype", cJSON_CreateString(type_name_of(entry))});
    object = axm_reader_measure(reader, entry, &reason) == AXM_OK
                 ? AXM_JSON_WITH(object,
                                 {"shape", axm_json_create_integers(shape->extents, shape->rank)})
                 : AXM_JSON_WITH(object, {"error", cJSON_CreateString(reason.message)});
    if (entry->layout != NULL) {
        object = AXM_JSON_WITH(object, {"layout", cJSON_CreateString(layout_of(entry, &printed))});
    }
    return axm_json_freeze(object);
}

static cJSON *listing_json(const listing *list) {
    const axm_reader *reader = list->reader;
    cJSON *tensors = cJSON_CreateArray();
    for (size_t i = 0; tensors != NULL && i < list->count; i++) {
        tensors = axm_json_append(tensors, tensor_json(reader, &list->first[i]));
    }
    cJSON *root =
        AXM_JSON_OBJECT({"format", cJSON_CreateString(reader->format->name)}, {"tensors", tensors});
    if (!reader->is_table) {
        return root;
    }
    return AXM_JSON_WITH(
        root, {"rows", axm_json_create_integer(reader->row_count)},
        {"columns", cJSON_CreateStringArray(reader->columns, (int)reader->column_count)});
}

static void print_entry(const axm_reader *reader, const axm_entry *entry, size_t name_width) {
    printf("  ");
    if (name_width > 0 || entry->name[0] != '\0') {
        axm_print_padded(entry->name, name_width);
    }
    axm_print_padded(type_name_of(entry), strlen("bf16"));
    axm_error reason;
    if (axm_reader_measure(reader, entry, &reason) != AXM_OK) {
        axm_print_safely(stdout, reason.message);
        putchar('\n');
        return;
    }
    printf("%s%s%s", axm_shape_print(&entry->shape).text,
           entry->order == AXM_COLUMN_MAJOR ? "  column-major" : "",
           entry->big_endian ? "  big-endian" : "");
    if (entry->layout != NULL) {
        axm_record_text printed;
        printf("  ");
        axm_print_safely(stdout, layout_of(entry, &printed));
    }
    putchar('\n');
}

static void print_text(const listing *list) {
    const axm_reader *reader = list->reader;
    printf("format: %s\n", reader->format->name);
    if (reader->is_table) {
        printf("rows: %" PRId64 "\ncolumns:", reader->row_count);
        for (size_t i = 0; i < reader->column_count; i++) {
            printf(i > 0 ? ", " : " ");
            axm_print_safely(stdout, reader->columns[i]);
        }
        putchar('\n');
    }
    printf("tensors: %zu\n", reader->entry_count + reader->list_count);
    size_t name_width = 0;
    for (size_t i = 0; i < list->count; i++) {
        name_width = axm_widen(name_width, list->first[i].name);
    }
    for (size_t i = 0; i < list->count; i++) {
        print_entry(reader, &list->first[i], name_width);
    }
}

static axm_status describe(axm_source *source, const axm_options *options, axm_error *error) {
    AXM_TRY(axm_source_open_file(source, options->operands[0], options, axm_description_of(options),
                                 error));
    const axm_reader *reader = &source->reader;
    listing list = {reader, reader->entries, reader->entry_count + reader->list_count};
    if (options->tensor != NULL) {
        const axm_status status = axm_source_find(reader, options->tensor, &list.first, error);
        AXM_TRY(axm_add_context(source->path, status, error));
        list.count = 1;
    }
    if (axm_option_given(options, AXM_OPTION_JSON)) {
        return axm_add_context(source->path, axm_print_json_value(listing_json(&list), error),
                               error);
    }
    print_text(&list);
    return AXM_OK;
}

static axm_status run_info(const axm_options *options, int *exit_status, axm_error *error) {
    (void)exit_status;
    axm_source source;
    const axm_status status = describe(&source, options, error);
    axm_source_close(&source);
    return status;
}

const axm_command axm_info_command = {
    .name = "info",
    .usage = "FILE [--json]",
    .summary = "List a file's tensors, with their types and shapes",
    .details = "Lists each tensor's name, element type and shape, and its layout where the file\n"
               "gives one. An Arrow column has its logical shape, with the rows first.\n"
               "A column of lists that is ragged has its first such row in place of a shape.\n",
    .examples = "  axismap info model.safetensors\n"
                "  axismap info images.arrow --json\n",
    .options = AXM_OPTIONS_RAW | AXM_OPTION_TENSOR | AXM_OPTION_JSON | AXM_OPTION_MAX_BATCH,
    .min_operands = 1,
    .max_operands = 1,
    .run = run_info,
};
