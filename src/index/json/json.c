#include "index/json/json.h"

#include <string.h>

#include "support/context.h"
#include "support/json/json.h"
#include "support/scratch.h"

static cJSON *formula_json(axm_formula formula) {
    return axm_is_number(formula) ? axm_json_create_integer(formula->number)
                                  : cJSON_CreateString(axm_formula_spelling(formula).text);
}

static cJSON *formulas_json(const axm_formula *formulas, int count) {
    cJSON *list = cJSON_CreateArray();
    for (int i = 0; i < count; i++) {
        list = axm_json_append(list, formula_json(formulas[i]));
    }
    return list;
}

static cJSON *index_json(const axm_index_formulas *formulas) {
    cJSON *digits = cJSON_CreateArray();
    for (int i = 0; i < formulas->digit_count; i++) {
        const axm_index_digit *digit = &formulas->digits[i];
        cJSON *object = AXM_JSON_OBJECT(
            {"axis", cJSON_CreateString((const char[]){digit->axis, '\0'})},
            {"reversed", cJSON_CreateBool(digit->reversed)},
            {"step", axm_json_create_integer(digit->step)}, {"extent", formula_json(digit->extent)},
            {"stride", formula_json(digit->stride)});
        digits = axm_json_append(digits, object);
    }
    const int64_t swizzle[] = {formulas->swizzle.bits, formulas->swizzle.base,
                               formulas->swizzle.shift};
    return AXM_JSON_OBJECT(
        {"layout", cJSON_CreateString(formulas->layout)},
        {"axes", cJSON_CreateString(formulas->axes)},
        {"extents", formulas_json(formulas->extents, (int)strlen(formulas->axes))},
        {"shape", formulas_json(formulas->shape, formulas->rank)},
        {"size", formula_json(formulas->size)}, {"digits", digits},
        {"swizzle", swizzle[0] != 0 ? axm_json_create_integers(swizzle, 3) : cJSON_CreateNull()});
}

/* Prints a value as one line, and deletes it. */
static axm_status print_line(cJSON *value, axm_text *text, axm_error *error) {
    cJSON *frozen = axm_json_freeze(value);
    if (frozen == NULL) {
        return axm_out_of_memory(error);
    }
    axm_status status = AXM_OK;
    do {
        axm_text_append(text, "%s\n", frozen->valuestring);
    } while (axm_text_make_room(text, &status, error));
    cJSON_Delete(frozen);
    return status;
}

axm_status axm_emitter_text(const axm_emitter *emitter, const char *language, axm_text *text,
                            axm_error *error) {
    if (axm_same_word(language, "json") && !emitter->converts) {
        return print_line(index_json(&emitter->formulas), text, error);
    }
    axm_status status = AXM_OK;
    do {
        status =
            axm_emitter_print(emitter, language, text->buffer, text->size, &text->length, error);
    } while (axm_text_make_room(text, &status, error));
    return status;
}

axm_status axm_steps_json(const axm_steps *steps, const char *pad, axm_text *text,
                          axm_error *error) {
    cJSON *list = cJSON_CreateArray();
    for (const axm_step *step = steps->items; step < steps->items + steps->count; step++) {
        cJSON *object =
            AXM_JSON_OBJECT({"kind", cJSON_CreateString(axm_step_kind_name(step->kind))},
                            {"arguments", formulas_json(step->arguments, step->argument_count)},
                            {"shape", formulas_json(step->shape, step->rank)});
        list = axm_json_append(list, object);
    }
    cJSON *root = AXM_JSON_OBJECT(
        {"from", cJSON_CreateString(axm_layout_spelling(&steps->from).text)},
        {"to", cJSON_CreateString(axm_layout_spelling(&steps->to).text)},
        {"shape", formulas_json(steps->source_shape.items, steps->source_shape.count)},
        {"pad", cJSON_CreateRaw(pad)}, {"steps", list});
    return print_line(root, text, error);
}
