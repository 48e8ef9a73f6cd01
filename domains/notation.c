/* The public calls on a layout's text. They lie here because the text may name a preset. */
#include <axismap/notation.h>

#include <string.h>

#include "layout/layout.h"

axm_status axm_notation_print(const char *layout, axm_dtype dtype, char *text, size_t size,
                              axm_error *error) {
    axm_full_layout full;
    AXM_TRY(axm_full_layout_resolve(&full, layout, dtype, error));
    const axm_layout_text spelling = axm_layout_spelling(&full);
    const size_t needed = strlen(spelling.text) + 1;
    if (needed > size) {
        return AXM_FAIL(error, AXM_LIMIT, "the layout's text needs %zu bytes, but was given %zu",
                        needed, size);
    }
    memcpy(text, spelling.text, needed);
    return AXM_OK;
}

axm_status axm_notation_extents(const char *layout, axm_dtype dtype, const axm_shape *shape,
                                const axm_extents *given, axm_extents *extents, axm_error *error) {
    axm_full_layout full;
    AXM_TRY(axm_full_layout_resolve(&full, layout, dtype, error));
    return axm_full_layout_partial_extents(&full, shape, given, extents, error);
}

axm_status axm_notation_shape(const char *layout, axm_dtype dtype, const axm_extents *extents,
                              axm_shape *shape, axm_error *error) {
    axm_full_layout full;
    AXM_TRY(axm_full_layout_resolve(&full, layout, dtype, error));
    return axm_full_layout_partial_shape(&full, extents, shape, error);
}

axm_status axm_notation_indexer(const char *layout, axm_dtype dtype, const axm_extents *extents,
                                const char *axes, axm_indexer *indexer, axm_swizzle *swizzle,
                                axm_error *error) {
    axm_full_layout full;
    AXM_TRY(axm_full_layout_resolve(&full, layout, dtype, error));
    return axm_full_layout_indexer(&full, extents, axes, indexer, swizzle, error);
}
