/* An affine_map from coordinates to the stored index. The extents that it needs are its symbols. */
#include "index/languages/index_code.h"

static const axm_syntax syntax = {" floordiv ", " mod ", false};

axm_status axm_print_mlir(const axm_emitter *emitter, axm_text *text, axm_error *error) {
    AXM_TRY(axm_layout_refuse_tokens(&emitter->layout, "^", "an MLIR affine_map", error));
    const axm_formula_list *index = &emitter->stored_index;
    char symbols[AXM_MAX_AXES + 1];
    axm_used_extents(emitter, index, symbols);
    axm_text_append(text, "// ");
    axm_print_description(emitter, text);
    axm_text_append(text, ". From axismap emit.\n#%s = affine_map<(", emitter->name);
    axm_print_letters(text, "", emitter->coordinate_letters);
    axm_text_append(text, ")%s", symbols[0] != '\0' ? "[" : "");
    axm_print_letters(text, "", symbols);
    axm_text_append(text, "%s -> (", symbols[0] != '\0' ? "]" : "");
    axm_formulas_print(text, &syntax, index->items, index->count, ", ");
    axm_text_append(text, ")>\n");
    return AXM_OK;
}
