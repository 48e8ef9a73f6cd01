/*
 * "FROM;TO;EXTENTS", as index code, as loops, and as steps, which must reach TO's shape. FROM is
 * also tried as a tile, with TO as its pattern.
 */
#include <stdlib.h>
#include <string.h>

#include <axismap/access.h>
#include <axismap/emit.h>

#include "fuzz.h"
#include "index/steps.h"

static void emit(const char *layout, const char *to, const axm_extents *extents, int index_bits) {
    static const char *const languages[] = {"c", "python", "mlir", "tvm", "cute", "triton"};
    const axm_emit_spec spec = {sizeof spec,        layout,  AXM_F32, index_bits,
                                .extents = extents, .to = to};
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

static void access_tile(const char *tile, const char *pattern, const axm_extents *extents) {
    const axm_access_spec spec = {sizeof spec, &pattern, 1, tile, extents, .dtype = AXM_F16};
    axm_access *access = NULL;
    size_t length = 0;
    if (axm_access_create(&access, &spec, NULL) == AXM_OK) {
        (void)axm_access_print(access, "c", NULL, 0, &length, NULL);
        (void)axm_access_draw(access, NULL, 64, NULL, 0, &length, NULL);
    }
    axm_access_destroy(access);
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
        emit(from, NULL, &extents, size % 2 == 0 ? 32 : 64);
        emit(from, to, &extents, 0);
        access_tile(from, to, &extents);
        convert(from, to, &extents);
    }
    free(from);
    return 0;
}
