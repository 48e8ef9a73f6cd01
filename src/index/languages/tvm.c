/*
 * A function from coordinates to the stored index, for IndexMap.from_func(). TVM takes each of its
 * parameters for a coordinate, so the extents that it needs go to a function around it.
 */
#include "index/languages/index_code.h"

axm_status axm_print_tvm(const axm_emitter *emitter, axm_text *text, axm_error *error) {
    AXM_TRY(axm_layout_refuse_tokens(&emitter->layout, "^", "a TVM IndexMap", error));
    const axm_formula_list *index = &emitter->stored_index;
    char extents[AXM_MAX_AXES + 1];
    axm_used_extents(emitter, index, extents);
    axm_text_append(text, "# ");
    axm_print_description(emitter, text);
    axm_text_append(text, ". From axismap emit.\ndef %s_index_map(", emitter->name);
    if (extents[0] != '\0') {
        axm_print_letters(text, "", extents);
        axm_text_append(text, "):\n    return lambda ");
    }
    axm_print_letters(text, "", emitter->coordinate_letters);
    axm_text_append(text, "%s [", extents[0] != '\0' ? ":" : "):\n    return");
    for (int i = 0; i < index->count; i++) {
        axm_text_append(text, "%s", i > 0 ? ", " : "");
        /* TVM takes no bare integer here. */
        if (axm_is_number(index->items[i]) && emitter->axes[0] != '\0') {
            axm_text_append(text, "%c*", emitter->coordinate_letters[0]);
        }
        axm_formula_print(text, &axm_python_syntax, index->items[i]);
    }
    axm_text_append(text, "]\n");
    return AXM_OK;
}
