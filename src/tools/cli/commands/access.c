/* axismap access: how lanes reach a tile in shared memory. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include <axismap/access.h>

#include "support/json/json.h"
#include "tools/cli/commands/command.h"
#include "tools/cli/printing/print.h"
#include "tools/cli/signals.h"

enum { MAX_DRAWN_CELLS = 2 * 256 * 256 };

/* The picture or the code. The caller frees it, even after a failure. */
static axm_status make_text(const axm_access *access, const axm_options *options, bool is_picture,
                            axm_text *text, axm_error *error) {
    axm_status status = AXM_OK;
    do {
        status = is_picture ? axm_access_draw(access, options->colour, MAX_DRAWN_CELLS,
                                              text->buffer, text->size, &text->length, error)
                            : axm_access_print(access, options->language, text->buffer, text->size,
                                               &text->length, error);
    } while (axm_text_make_room(text, &status, error));
    return status;
}

static axm_status save(const char *path, const char *text, axm_error *error) {
    axm_output output;
    axm_status status = axm_output_open(&output, path, &axm_signals_output_host, error);
    status = status == AXM_OK ? axm_output_write(&output, text, strlen(text), error) : status;
    status = status == AXM_OK ? axm_output_finish(&output, error) : status;
    status = status == AXM_OK ? axm_output_commit(&output, error) : status;
    axm_output_close(&output);
    return axm_add_context(path, status, error);
}

static cJSON *count_json(int64_t count) {
    return count != AXM_UNKNOWN ? axm_json_create_integer(count) : cJSON_CreateNull();
}

static cJSON *access_json(const axm_access *access) {
    cJSON *list = cJSON_CreateArray();
    const axm_pattern_access *each = NULL;
    for (size_t i = 0; (each = axm_access_at(access, i)) != NULL; i++) {
        cJSON *item =
            AXM_JSON_OBJECT({"vector", count_json(each->vector)}, {"ways", count_json(each->ways)},
                            {"wavefronts", count_json(each->wavefronts)},
                            {"instructions", count_json(each->instructions)});
        list = axm_json_append(list, item);
    }
    return AXM_JSON_OBJECT({"tile", cJSON_CreateString(axm_access_tile(access))},
                           {"bytes", count_json(axm_access_bytes(access))}, {"accesses", list});
}

static void print_table(const axm_access *access, axm_dtype dtype) {
    const axm_pattern_access *each = NULL;
    size_t width = axm_widen(0, "pattern");
    for (size_t i = 0; (each = axm_access_at(access, i)) != NULL; i++) {
        width = axm_widen(width, each->pattern);
    }
    printf("tile %s: %s, %" PRId64 " bytes\n", axm_access_tile(access), axm_dtype_name(dtype),
           axm_access_bytes(access));
    axm_print_padded("pattern", width);
    printf("vector  ways  wavefronts  instructions\n");
    for (size_t i = 0; (each = axm_access_at(access, i)) != NULL; i++) {
        axm_print_padded(each->pattern, width);
        if (each->ways == AXM_UNKNOWN) {
            printf("%6" PRId64 "%6s%12s", each->vector, "-", "-");
        } else {
            printf("%6" PRId64 "%6" PRId64 "%12" PRId64, each->vector, each->ways,
                   each->wavefronts);
        }
        printf("%14" PRId64 "\n", each->instructions);
    }
}

static axm_status run(const axm_options *options, int *exit_status, axm_error *error) {
    (void)exit_status;
    const bool as_json = axm_option_given(options, AXM_OPTION_JSON);
    if (as_json && options->language != NULL) {
        return AXM_FAIL(error, AXM_INVALID, "give --json or --lang, but not both");
    }
    if (options->colour != NULL && options->svg == NULL) {
        return AXM_FAIL(error, AXM_INVALID, "--colour is for a picture; give --svg FILE too");
    }
    const axm_access_spec spec = {.size = sizeof spec,
                                  .patterns = options->operands,
                                  .pattern_count = (size_t)options->operand_count,
                                  .tile = options->tile,
                                  .extents = &options->extents,
                                  .dtype =
                                      options->dtype != AXM_NO_DTYPE ? options->dtype : AXM_F16,
                                  .solve = axm_option_given(options, AXM_OPTION_SOLVE),
                                  .axes = options->axes,
                                  .name = options->name,
                                  .index_bits = options->index_bits};
    axm_access *access = NULL;
    axm_text code = {0};
    axm_text picture = {0};
    axm_status status = axm_access_create(&access, &spec, error);
    if (status == AXM_OK && options->language != NULL) {
        status = make_text(access, options, false, &code, error);
    }
    if (status == AXM_OK && options->svg != NULL) {
        status = make_text(access, options, true, &picture, error);
        status = status == AXM_OK ? save(options->svg, picture.buffer, error) : status;
    }
    if (status == AXM_OK && code.buffer != NULL) {
        printf("%s", code.buffer);
    } else if (status == AXM_OK && as_json) {
        status = axm_print_json_value(access_json(access), error);
    } else if (status == AXM_OK) {
        print_table(access, spec.dtype);
    }
    for (size_t i = 0; status == AXM_OK && i < spec.pattern_count; i++) {
        if (axm_access_at(access, i)->note != NULL) {
            axm_hold_note(axm_access_at(access, i)->note);
        }
    }
    free(picture.buffer);
    free(code.buffer);
    axm_access_destroy(access);
    return status;
}

const axm_command axm_access_command = {
    .name = "access",
    .usage = "PATTERN... --tile L --axis M=64... [--dtype f16] [--solve]",
    .summary = "Count a GPU tile's bank conflicts, and find its swizzle",
    .details = "A pattern says which lane holds which element. It is a layout of two dimensions,\n"
               "lane and register, with the extents that it covers: '(KM)8k M=16 K=16'. Or:\n"
               "  mma:m16n8k16.a    also k8 and k32; .b and .c\n"
               "  wgmma:m64n24.d    for each N; also m64k16.a, k8 and k32\n"
               "  ldmatrix:x4.a     also x4.b, x2.b, x4.trans.a and x4.trans.b\n"
               "  mfma:32x32x8.a    also 32x32x16, 16x16x16 and 16x16x32; .b and .c\n"
               "--dtype, f16 by default, selects the fragment; tf32 is f32. --lang c or triton\n"
               "gives x_offset(lane, reg, the pattern's place along each axis). The counts come\n"
               "from a model of NVIDIA's 32 banks, and have not been timed on a GPU.\n",
    .examples = "  axismap access ldmatrix:x4.a --tile MK --axis M=64,K=64 --svg tile.svg\n"
                "  axismap access ldmatrix:x4.a --tile MK --axis M=64,K=80 --solve --lang c\n",
    .options = AXM_OPTION_TILE | AXM_OPTION_AXIS | AXM_OPTION_DTYPE | AXM_OPTION_SOLVE |
               AXM_OPTION_JSON | AXM_OPTION_SVG | AXM_OPTION_COLOUR | AXM_OPTION_LANG |
               AXM_OPTION_AXES | AXM_OPTION_NAME | AXM_OPTION_INDEX,
    .required = AXM_OPTION_TILE,
    .min_operands = 1,
    .max_operands = 64,
    .run = run,
};
