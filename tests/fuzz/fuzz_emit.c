/* "FROM;TO;EXTENTS", as index code and as steps in every language. The steps must reach TO's shape.
 */
#include <stdlib.h>
#include <string.h>

#include <axismap/emit.h>

#include "fuzz.h"
#include "index/steps.h"

static void emit(const char *layout, const axm_extents *extents, int index_bits) {
    static const char *const languages[] = {"c", "python", "mlir", "tvm", "cute", "triton"};
    const axm_emit_spec spec = {sizeof spec, layout, AXM_F32, index_bits, .extents = extents};
    axm_emitter *emitter = NULL;
    if (axm_emitter_create(&emitter, &spec, NULL) != AXM_OK) {
        return;
    }
    for (int i = 0; i < 6; i++) {
        size_t length = 0;
        (void)axm_emitter_print(emitter, languages[i], NULL, 0, &length, NULL);
    }
    axm_text size = {NULL, 0, 0};
    axm_formula_print(&size, &axm_python_syntax, axm_emitter_formulas(emitter)->size);
    if (size.length >= sizeof(axm_formula_text)) {
        abort();
    }
    axm_emitter_destroy(emitter);
}

static void convert(const char *from, const char *to, const axm_extents *extents) {
    static const char *const languages[] = {"numpy", "torch", "einops"};
    axm_steps *steps = NULL;
    if (axm_steps_create(&steps, from, to, AXM_F32, extents, NULL) != AXM_OK) {
        return;
    }
    for (int i = 0; i < 3; i++) {
        (void)axm_steps_print(steps, languages[i], NULL, &(axm_text){NULL, 0, 0}, NULL);
    }
    const axm_step *last = steps->count > 0 ? &steps->items[steps->count - 1] : NULL;
    const axm_formula *found = last != NULL ? last->shape : steps->source_shape.items;
    axm_shape shape;
    if (axm_layout_partial_shape(&steps->to, extents, &shape, NULL) != AXM_OK ||
        shape.rank != (last != NULL ? last->rank : steps->source_shape.count)) {
        abort();
    }
    for (int i = 0; i < shape.rank; i++) {
        if (shape.extents[i] != AXM_UNKNOWN && !axm_equals_number(found[i], shape.extents[i])) {
            abort();
        }
    }
    axm_steps_destroy(steps);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    char *from = calloc(size + 3, 1);
    if (from == NULL) {
        return 0;
    }
    memcpy(from, data, size);
    char *to = from + strcspn(from, ";");
    *to++ = '\0';
    char *given = to + strcspn(to, ";");
    *given++ = '\0';
    axm_extents extents;
    if (axm_extents_parse(&extents, given, NULL) == AXM_OK) {
        emit(from, &extents, size % 2 == 0 ? 32 : 64);
        convert(from, to, &extents);
    }
    free(from);
    return 0;
}
