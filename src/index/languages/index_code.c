/* What the printers of index code share. */
#include "index/languages/index_code.h"

#include <inttypes.h>

#include "layout/extents.h"
#include "support/arithmetic.h"

void axm_print_description(const axm_emitter *emitter, axm_text *text) {
    const axm_extents_text known = axm_extents_print(&emitter->layout, &emitter->known);
    axm_text_append(text, "Layout \"%s\"%s%s, stored as [", emitter->spelling.text,
                    known.text[0] != '\0' ? " with " : "", known.text);
    const axm_syntax prose = {"/", "%", false};
    axm_formulas_print(text, &prose, emitter->shape.items, emitter->shape.count, ", ");
    axm_text_append(text, "]");
}

void axm_print_letters(axm_text *text, const char *before, const char *letters) {
    for (const char *letter = letters; *letter != '\0'; letter++) {
        axm_text_append(text, "%s%s%c", letter > letters ? ", " : "", before, *letter);
    }
}

void axm_print_swizzle(axm_swizzle swizzle, int index_bits, axm_text *text) {
    /* A longer shift is undefined, and no offset has a bit that high. */
    const int shift = (int)axm_min(swizzle.shift, index_bits - 1);
    axm_text_append(text, "offset ^ ((offset >> %d) & 0x%" PRIX64 ")", shift,
                    (((uint64_t)1 << swizzle.bits) - 1) << swizzle.base);
}

void axm_used_extents(const axm_emitter *emitter, const axm_formula_list *formulas,
                      char letters[AXM_MAX_AXES + 1]) {
    for (const char *axis = emitter->unknown_axes; *axis != '\0'; axis++) {
        if (axm_any_uses(formulas, (const char[]){*axis, '\0'})) {
            *letters++ = *axis;
        }
    }
    *letters = '\0';
}
