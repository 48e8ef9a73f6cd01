#include "tools/cli/commands/diff_files.h"

#include <inttypes.h>
#include <string.h>

#include <axismap/preset.h>

#include "layout/ambiguity.h"
#include "support/json/json.h"
#include "tools/checkpoint/record.h"
#include "tools/cli/commands/command.h"
#include "tools/cli/pair.h"
#include "tools/formats/registry.h"

enum { A, B };

typedef enum verdict {
    MATCHES,
    DIFFERS,
    NOT_COMPARED,
    ONLY_IN_A,
    ONLY_IN_B,
    VERDICT_COUNT
} verdict;

static const char *const verdict_names[] = {"match", "differ", "not_compared", "only_in_a",
                                            "only_in_b"};

typedef struct file_pair {
    const axm_options *options;
    axm_source sources[2];
    axm_arena arena;
    size_t name_width;
    size_t counts[VERDICT_COUNT];
    cJSON *json; /* the list of tensors, with --json */
} file_pair;

/* What became of one name. */
typedef struct tensor_outcome {
    verdict verdict;
    const char *b_name; /* if the second file has it under another name */
    axm_difference *difference;
    axm_difference_style style;
    axm_layout_text layouts[2]; /* "" if neither file has a record */
    bool was_detected;
    axm_error reason; /* why it was not compared */
} tensor_outcome;

/*
 * Where just one file has a record, the other's layout is the one that its values are found in, if
 * that has its shape.
 */
static axm_status detect_layout(const axm_pair *pair, int unknown, tensor_outcome *result,
                                axm_error *error) {
    axm_compare_spec spec = pair->spec;
    spec.a = unknown == A ? &pair->b : &pair->a;
    spec.b = unknown == A ? &pair->a : &pair->b;
    spec.a_layout = result->layouts[1 - unknown].text;
    spec.rounding = true;
    axm_detection *found = NULL;
    AXM_TRY(axm_detect(&found, &spec, error));
    for (size_t i = 0; i < found->fit_count && !result->was_detected; i++) {
        const axm_fit *fit = found->fits[i];
        axm_text text = {result->layouts[unknown].text, sizeof result->layouts[unknown].text, 0};
        axm_text_append(&text, "%s", fit->layout);
        result->was_detected = fit->offset == 0 && fit->bytes_after == 0;
    }
    axm_detection_destroy(found);
    if (!result->was_detected) {
        return AXM_FAIL(error, AXM_INVALID,
                        "only one file records its layout, and no layout of the other has the same "
                        "values; give that with %s",
                        unknown == A ? "--from" : "--to");
    }
    return AXM_OK;
}

/* A tensor's record; else its option, if that has the axes of the other file's record. */
static axm_status find_layout(const file_pair *both, int side, axm_record *record, bool *is_known,
                              axm_error *error) {
    const axm_source *source = &both->sources[side];
    const axm_source *other = &both->sources[1 - side];
    const char *text = side == A ? both->options->from : both->options->to;
    *is_known = source->entry->layout != NULL;
    if (*is_known) {
        return axm_source_layout(source, NULL,
                                 side == A ? "--tensor and --from" : "--tensor and --to", NULL,
                                 &record->layout, &record->extents, error);
    }
    axm_record recorded;
    *is_known = text != NULL && axm_record_read(&recorded, other->entry, NULL) == AXM_OK &&
                axm_source_layout(source, text, "", &recorded.extents, &record->layout,
                                  &record->extents, NULL) == AXM_OK;
    return AXM_OK;
}

static axm_status compare_tensors(file_pair *both, tensor_outcome *result, axm_error *error) {
    const axm_entry *const stored[] = {both->sources[A].entry, both->sources[B].entry};
    for (int side = A; side <= B; side++) {
        axm_source *source = &both->sources[side];
        const axm_entry *own = stored[side];
        const axm_entry *partner = stored[1 - side];
        axm_record other;
        /* An option serves a tensor without a record, so a 4-bit preset needs such a partner. */
        const bool may_unpack = own->layout == NULL &&
                                axm_record_read(&other, partner, NULL) == AXM_OK &&
                                other.packed != AXM_NO_DTYPE;
        const char *text = side == A ? both->options->from : both->options->to;
        AXM_TRY(axm_source_select(source, own, may_unpack ? text : NULL, error));
        /* Repacking keeps a tensor's type and size, which packing does not. */
        if (may_unpack && own->dtype == partner->dtype && own->size == partner->size) {
            AXM_TRY(axm_source_unpack(source, other.packed, error));
        }
    }
    const axm_shape *shapes[] = {&both->sources[A].entry->shape, &both->sources[B].entry->shape};
    axm_record records[2];
    bool is_known[2];
    for (int side = A; side <= B; side++) {
        AXM_TRY(find_layout(both, side, &records[side], &is_known[side], error));
        if (is_known[side]) {
            result->layouts[side] = axm_layout_spelling(&records[side].layout);
        }
    }
    const bool has_layouts = is_known[A] || is_known[B];
    if (!has_layouts && !axm_shape_equal(shapes[A], shapes[B])) {
        return AXM_FAIL(error, AXM_INVALID, "the shapes are %s and %s, and no layout is on record",
                        axm_shape_print(shapes[A]).text, axm_shape_print(shapes[B]).text);
    }
    if (!has_layouts) {
        AXM_TRY(axm_record_anonymous(&records[A], shapes[A], error));
    }
    const axm_record *known = &records[is_known[A] || !has_layouts ? A : B];
    axm_pair pair;
    AXM_TRY(axm_pair_load(&pair, &both->sources[A], &both->sources[B], &known->layout,
                          &known->extents, both->options, error));
    if (is_known[A] != is_known[B]) {
        const int unknown = is_known[A] ? B : A;
        axm_tensor *tensor = unknown == A ? &pair.a : &pair.b;
        axm_layout layout;
        axm_shape shape;
        AXM_TRY(detect_layout(&pair, unknown, result, error));
        AXM_TRY(axm_layout_parse(&layout, result->layouts[unknown].text, error));
        AXM_TRY(axm_layout_shape(&layout, &known->extents, &shape, error));
        AXM_TRY(axm_tensor_init(tensor, tensor->dtype, &shape, NULL,
                                (char *)tensor->buffer + tensor->offset,
                                tensor->buffer_size - tensor->offset, error));
    }
    if (has_layouts) {
        pair.spec.a_layout = result->layouts[A].text;
        pair.spec.b_layout = result->layouts[B].text;
    }
    result->style = axm_pair_style(&pair, has_layouts);
    AXM_TRY(axm_diff(&result->difference, &pair.spec, error));
    result->verdict = result->difference->mismatch_count == 0 ? MATCHES : DIFFERS;
    return AXM_OK;
}

static void print_outcome(const file_pair *both, const char *name, const tensor_outcome *result) {
    const axm_difference *found = result->difference;
    axm_print_padded(name, both->name_width);
    if (result->b_name != NULL) {
        printf("as ");
        axm_print_safely(stdout, result->b_name);
        printf(", ");
    }
    if (found == NULL) {
        const bool is_missing = result->verdict != NOT_COMPARED;
        printf(is_missing ? "only in " : "not compared: ");
        axm_print_safely(stdout, is_missing
                                     ? both->sources[result->verdict == ONLY_IN_A ? A : B].path
                                     : result->reason.message);
        printf("\n");
        return;
    }
    if (result->style.names_axes) {
        printf("%s against %s%s: ", result->layouts[A].text, result->layouts[B].text,
               result->was_detected ? " (detected)" : "");
    }
    if (found->mismatch_count > 0) {
        printf("%" PRId64 " of %" PRId64 " elements differ", found->mismatch_count,
               found->element_count);
    } else {
        printf("%s", found->max_error > 0 ? "match" : "equal");
    }
    printf(found->max_error > 0 ? "; " : "\n");
    if (found->max_error > 0) {
        axm_print_closeness(found);
    }
}

static cJSON *outcome_json(const char *name, const tensor_outcome *result) {
    cJSON *object =
        AXM_JSON_OBJECT({"name", cJSON_CreateString(name)},
                        {"verdict", cJSON_CreateString(verdict_names[result->verdict])});
    if (result->b_name != NULL) {
        object = AXM_JSON_WITH(object, {"b_name", cJSON_CreateString(result->b_name)});
    }
    if (result->verdict == NOT_COMPARED) {
        object = AXM_JSON_WITH(object, {"reason", cJSON_CreateString(result->reason.message)});
    }
    if (result->difference != NULL && result->style.names_axes) {
        object = AXM_JSON_WITH(object, {"a_layout", cJSON_CreateString(result->layouts[A].text)},
                               {"b_layout", cJSON_CreateString(result->layouts[B].text)},
                               {"detected", cJSON_CreateBool(result->was_detected)});
    }
    if (result->difference != NULL) {
        object = AXM_JSON_WITH(
            object, {"difference", axm_difference_json(result->difference, &result->style)});
    }
    return axm_json_freeze(object);
}

static const char *name_of(const axm_entry_pair *pair) {
    return pair->entries[pair->entries[A] != NULL ? A : B]->name;
}

/* What is wrong with one tensor is its outcome, and stops nothing. */
static axm_status report_pair(file_pair *both, const axm_entry_pair *pair, axm_error *error) {
    const axm_entry *a = pair->entries[A];
    const axm_entry *b = pair->entries[B];
    tensor_outcome result = {.verdict = a == NULL   ? ONLY_IN_B
                                        : b == NULL ? ONLY_IN_A
                                                    : NOT_COMPARED};
    both->sources[A].entry = a;
    both->sources[B].entry = b;
    if (result.verdict == NOT_COMPARED) {
        const axm_status status = compare_tensors(both, &result, &result.reason);
        if (status == AXM_NO_MEMORY || status == AXM_SYSTEM) {
            *error = result.reason;
            return status;
        }
    }
    const char *name = name_of(pair);
    result.b_name = b != NULL && strcmp(b->name, name) != 0 ? b->name : NULL;
    both->counts[result.verdict]++;
    if (axm_option_given(both->options, AXM_OPTION_JSON)) {
        both->json = axm_json_append(both->json, outcome_json(name, &result));
    } else {
        print_outcome(both, name, &result);
    }
    axm_difference_destroy(result.difference);
    return AXM_OK;
}

static axm_status report_names(file_pair *both, axm_error *error) {
    const axm_entry_pair *pairs =
        axm_pair_entries(&both->sources[A].reader, &both->sources[B].reader, &both->arena);
    if (pairs == NULL) {
        return AXM_FAIL(error, AXM_NO_MEMORY, "out of memory for the tensors' names");
    }
    size_t count = 0;
    for (; pairs[count].entries[A] != NULL || pairs[count].entries[B] != NULL; count++) {
        both->name_width = axm_widen(both->name_width, name_of(&pairs[count]));
    }
    for (size_t i = 0; i < count; i++) {
        AXM_TRY(report_pair(both, &pairs[i], error));
    }
    return AXM_OK;
}

static axm_status report(file_pair *both, int *exit_status, axm_error *error) {
    const axm_options *options = both->options;
    const uint64_t for_one = AXM_OPTIONS_RAW | AXM_OPTION_AXIS | AXM_OPTION_OFFSET |
                             AXM_OPTIONS_ARITHMETIC | AXM_OPTION_SWAP_BYTES | AXM_OPTION_AFRESH;
    if (axm_option_given(options, for_one)) {
        return AXM_FAIL(error, AXM_INVALID, "--%s describes one tensor; choose it with --tensor",
                        axm_option_name(options->given & for_one));
    }
    for (int side = A; side <= B; side++) {
        const char *text = side == A ? options->from : options->to;
        axm_layout layout;
        if (text != NULL) {
            AXM_TRY(axm_add_context(
                side == A ? "--from" : "--to",
                axm_layout_resolve(&layout, text,
                                   axm_preset_dtype(text) != AXM_NO_DTYPE ? AXM_UINT4 : AXM_U8,
                                   error),
                error));
        }
    }
    const size_t *counts = both->counts;
    const bool is_json = axm_option_given(options, AXM_OPTION_JSON);
    both->json = is_json ? cJSON_CreateArray() : NULL;
    const axm_status status = report_names(both, error);
    if (status != AXM_OK) {
        cJSON_Delete(both->json);
        return status;
    }
    const size_t lone = counts[ONLY_IN_A] + counts[ONLY_IN_B];
    if (is_json) {
        AXM_TRY(axm_print_json_value(AXM_JSON_OBJECT({"tensors", both->json}), error));
    } else {
        printf("%zu match, %zu differ, %zu not compared, %zu in one file only\n", counts[MATCHES],
               counts[DIFFERS], counts[NOT_COMPARED], lone);
    }
    *exit_status =
        counts[DIFFERS] + counts[NOT_COMPARED] + lone == 0 ? AXM_EXIT_SUCCESS : AXM_EXIT_MISMATCH;
    return AXM_OK;
}

/* A file that is something else, or is damaged, is left to the comparison of one tensor. */
static axm_status open_files(file_pair *both, bool *are_checkpoints, axm_error *error) {
    *are_checkpoints = both->options->tensor == NULL;
    for (int side = A; side <= B && *are_checkpoints; side++) {
        axm_source *source = &both->sources[side];
        const axm_status status =
            axm_source_open_file(source, both->options->operands[side], both->options,
                                 axm_description_of(both->options), error);
        if (status == AXM_NO_MEMORY) {
            return status;
        }
        *are_checkpoints = status == AXM_OK && source->reader.format == &axm_safetensors_format;
    }
    return AXM_OK;
}

axm_status axm_diff_whole_files(const axm_options *options, bool *is_done, int *exit_status,
                                axm_error *error) {
    file_pair both = {.options = options};
    axm_status status = open_files(&both, is_done, error);
    *is_done = *is_done &&
               (both.sources[A].reader.entry_count != 1 || both.sources[B].reader.entry_count != 1);
    if (status == AXM_OK && *is_done) {
        status = report(&both, exit_status, error);
    }
    for (int side = A; side <= B; side++) {
        axm_source_close(&both.sources[side]);
    }
    axm_arena_free(&both.arena);
    return status;
}
