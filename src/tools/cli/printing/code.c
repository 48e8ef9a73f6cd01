#include "tools/cli/printing/code.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "index/emitter.h"
#include "layout/cast.h"
#include "support/json/json.h"
#include "tools/cli/options/values.h"
#include "tools/cli/printing/print.h"

void axm_print_labelled(const char *label, const char *lines) {
    for (const char *line = lines; *line != '\0';) {
        const size_t length = strcspn(line, "\n");
        printf("%-8s%.*s\n", line == lines ? label : "", (int)length, line);
        line += length + (line[length] == '\n' ? 1 : 0);
    }
}

static axm_status fail_no_memory(axm_error *error) {
    return AXM_FAIL(error, AXM_NO_MEMORY, "out of memory for the code");
}

/* Each of these gives NULL when out of memory. */

static cJSON *keep_if(bool is_complete, cJSON *item) {
    if (!is_complete) {
        cJSON_Delete(item);
    }
    return is_complete ? item : NULL;
}

static cJSON *with_item(cJSON *list, cJSON *item) {
    const bool added = cJSON_AddItemToArray(list, item);
    cJSON_Delete(added ? NULL : item);
    return keep_if(added, list);
}

static cJSON *formula_json(axm_formula formula) {
    return axm_is_number(formula) ? axm_json_create_integer(formula->number)
                                  : cJSON_CreateString(axm_formula_spelling(formula).text);
}

static cJSON *formulas_json(const axm_formula *formulas, int count) {
    cJSON *list = cJSON_CreateArray();
    for (int i = 0; list != NULL && i < count; i++) {
        list = with_item(list, formula_json(formulas[i]));
    }
    return list;
}

static cJSON *digit_json(const axm_index_digit *digit) {
    cJSON *object = cJSON_CreateObject();
    return keep_if(
        axm_json_add(object, "axis", cJSON_CreateString((const char[]){digit->axis, '\0'})) &&
            axm_json_add(object, "reversed", cJSON_CreateBool(digit->reversed)) &&
            axm_json_add(object, "step", axm_json_create_integer(digit->step)) &&
            axm_json_add(object, "extent", formula_json(digit->extent)) &&
            axm_json_add(object, "stride", formula_json(digit->stride)),
        object);
}

static cJSON *digits_json(const axm_index_formulas *formulas) {
    cJSON *list = cJSON_CreateArray();
    for (int i = 0; list != NULL && i < formulas->digit_count; i++) {
        list = with_item(list, digit_json(&formulas->digits[i]));
    }
    return list;
}

static cJSON *swizzle_json(axm_swizzle swizzle) {
    const int64_t numbers[] = {swizzle.bits, swizzle.base, swizzle.shift};
    return swizzle.bits != 0 ? axm_json_create_integers(numbers, 3) : cJSON_CreateNull();
}

static cJSON *index_json(const axm_index_formulas *formulas) {
    const int axis_count = (int)strlen(formulas->axes);
    cJSON *object = cJSON_CreateObject();
    return keep_if(
        axm_json_add(object, "layout", cJSON_CreateString(formulas->layout)) &&
            axm_json_add(object, "axes", cJSON_CreateString(formulas->axes)) &&
            axm_json_add(object, "extents", formulas_json(formulas->extents, axis_count)) &&
            axm_json_add(object, "shape", formulas_json(formulas->shape, formulas->rank)) &&
            axm_json_add(object, "size", formula_json(formulas->size)) &&
            axm_json_add(object, "digits", digits_json(formulas)) &&
            axm_json_add(object, "swizzle", swizzle_json(formulas->swizzle)),
        object);
}

static cJSON *step_json(const axm_step *step) {
    cJSON *object = cJSON_CreateObject();
    return keep_if(
        axm_json_add(object, "kind", cJSON_CreateString(axm_step_kind_name(step->kind))) &&
            axm_json_add(object, "arguments",
                         formulas_json(step->arguments, step->argument_count)) &&
            axm_json_add(object, "shape", formulas_json(step->shape, step->rank)),
        object);
}

static cJSON *steps_json(const axm_steps *steps) {
    cJSON *list = cJSON_CreateArray();
    for (int i = 0; list != NULL && i < steps->count; i++) {
        list = with_item(list, step_json(&steps->items[i]));
    }
    return list;
}

/* A number as both Python and JSON write it, or else "nan", "inf" or "-inf". */
typedef struct literal {
    char text[32];
    bool is_finite;
} literal;

static cJSON *conversion_json(const axm_steps *steps, const literal *pad) {
    const axm_formula_list *shape = &steps->source_shape;
    cJSON *object = cJSON_CreateObject();
    return keep_if(
        axm_json_add(object, "from", cJSON_CreateString(axm_layout_spelling(&steps->from).text)) &&
            axm_json_add(object, "to", cJSON_CreateString(axm_layout_spelling(&steps->to).text)) &&
            axm_json_add(object, "shape", formulas_json(shape->items, shape->count)) &&
            axm_json_add(object, "pad",
                         (pad->is_finite ? cJSON_CreateRaw : cJSON_CreateString)(pad->text)) &&
            axm_json_add(object, "steps", steps_json(steps)),
        object);
}

axm_status axm_print_index_code(const axm_emitter *emitter, const char *language,
                                axm_error *error) {
    if (axm_same_word(language, "json") && !emitter->converts) {
        return axm_print_json_value(index_json(axm_emitter_formulas(emitter)), error);
    }
    size_t length = 0;
    AXM_TRY(axm_emitter_print(emitter, language, NULL, 0, &length, error));
    char *text = malloc(length + 1);
    const axm_status status =
        text != NULL ? axm_emitter_print(emitter, language, text, length + 1, &length, error)
                     : fail_no_memory(error);
    printf("%s", status == AXM_OK ? text : "");
    free(text);
    return status;
}

/* What was typed is read as a number first, so that none of its text reaches the code. */
static axm_status read_literal(const char *typed, axm_dtype dtype, literal *pad, axm_error *error) {
    int64_t whole = 0;
    uint64_t large = 0;
    double value = 0;
    AXM_TRY(axm_parse_element(typed, AXM_F64, &value, error));
    pad->is_finite = isfinite(value);
    axm_text text = {pad->text, sizeof pad->text, 0};
    if (dtype == AXM_U64 && axm_parse_element(typed, AXM_U64, &large, NULL) == AXM_OK) {
        axm_text_append(&text, "%" PRIu64, large);
    } else if (value == 0) {
        axm_text_append(&text, "%s", signbit(value) && !axm_dtype_is_integer(dtype) ? "-0.0" : "0");
    } else if (axm_parse_element(typed, AXM_I64, &whole, NULL) == AXM_OK) {
        axm_text_append(&text, "%" PRId64, whole);
    } else {
        for (int digits = 1; digits == 1 || (digits <= 17 && strtod(pad->text, NULL) != value);
             digits++) {
            (void)snprintf(pad->text, sizeof pad->text, "%.*g", digits, isnan(value) ? NAN : value);
        }
    }
    return AXM_OK;
}

axm_status axm_print_steps(const axm_steps *steps, const char *language, const char *pad,
                           axm_dtype dtype, const char *label, axm_error *error) {
    literal number;
    AXM_TRY(read_literal(pad != NULL ? pad : "0", dtype, &number, error));
    if (axm_same_word(language, "json")) {
        return axm_print_json_value(conversion_json(steps, &number), error);
    }
    char in_python[sizeof number.text + 16];
    (void)snprintf(in_python, sizeof in_python, number.is_finite ? "%s" : "float(\"%s\")",
                   number.text);
    pad = pad != NULL ? in_python : NULL;
    axm_text text = {NULL, 0, 0};
    AXM_TRY(axm_steps_print(steps, language, pad, &text, error));
    text = (axm_text){calloc(text.length + 1, 1), text.length + 1, 0};
    const axm_status status = text.buffer != NULL
                                  ? axm_steps_print(steps, language, pad, &text, error)
                                  : fail_no_memory(error);
    if (status == AXM_OK && label != NULL) {
        axm_print_labelled(label, text.buffer);
    } else if (status == AXM_OK) {
        printf("%s", text.buffer);
    }
    free(text.buffer);
    return status;
}
