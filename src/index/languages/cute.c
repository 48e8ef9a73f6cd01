/*
 * CuTe's shape and stride, in Python, for pycute and the CuTe DSL. There is a mode for each axis,
 * which lists its digits from the least significant, as CuTe splits a coordinate.
 */
#include "index/languages/index_code.h"

static void print_mode(const axm_emitter *e, axm_text *text, char axis, bool as_strides) {
    axm_formula_list mode = {0};
    for (const axm_digit *d = axm_map_above(&e->map, axis - 'A', 0); d != NULL;
         d = axm_map_above(&e->map, d->axis, d->step)) {
        const axm_index_digit *digit = &e->digits[d - e->map.digits];
        mode.items[mode.count++] = as_strides ? digit->stride : digit->extent;
    }
    if (mode.count == 0) {
        axm_text_append(text, "%d", as_strides || axm_extents_get(&e->known, axis) == 0 ? 0 : 1);
        return;
    }
    axm_text_append(text, "%s", mode.count > 1 ? "(" : "");
    axm_formulas_print(text, &axm_python_syntax, mode.items, mode.count, ", ");
    axm_text_append(text, "%s", mode.count > 1 ? ")" : "");
}

static void print_modes(const axm_emitter *e, axm_text *text, const char *label, bool as_strides) {
    axm_text_append(text, "    %s = (", label);
    for (const char *axis = e->axes; *axis != '\0'; axis++) {
        axm_text_append(text, "%s", axis > e->axes ? ", " : "");
        print_mode(e, text, *axis, as_strides);
    }
    axm_text_append(text, "%s)\n", e->axes[0] != '\0' && e->axes[1] == '\0' ? "," : "");
}

axm_status axm_print_cute(const axm_emitter *emitter, axm_text *text, axm_error *error) {
    for (int i = 0; i < emitter->formulas.digit_count; i++) {
        if (emitter->digits[i].reversed) {
            return AXM_FAIL(error, AXM_UNSUPPORTED,
                            "layout \"%s\" has \"-%c\", but a CuTe layout starts at offset 0, and "
                            "cannot run backwards",
                            emitter->spelling.text, emitter->digits[i].axis);
        }
    }
    axm_text_append(text, "# ");
    axm_print_description(emitter, text);
    axm_text_append(text, ". From axismap emit.\ndef %s_layout(", emitter->name);
    axm_print_letters(text, "", emitter->unknown_axes);
    axm_text_append(text, "):\n");
    print_modes(emitter, text, "shape", false);
    print_modes(emitter, text, "stride", true);
    axm_text_append(text, "    return shape, stride\n");
    const axm_swizzle swizzle = emitter->layout.swizzle;
    if (swizzle.bits != 0) {
        axm_text_append(text, "\n\n%s_swizzle = (%d, %d, %d)  # Swizzle<%d,%d,%d>, on the offset\n",
                        emitter->name, swizzle.bits, swizzle.base, swizzle.shift, swizzle.bits,
                        swizzle.base, swizzle.shift);
    }
    return AXM_OK;
}
