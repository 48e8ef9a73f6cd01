/* The calls on axm_layout, which is a full layout without pitches, steps or a swizzle. */
#include <string.h>

#include "layout/layout.h"

void axm_layout_from_public(axm_full_layout *full, const axm_layout *layout) {
    *full = (axm_full_layout){.rank = layout->rank, .factor_count = layout->factor_count};
    for (int i = 0; i < layout->factor_count; i++) {
        const axm_factor *factor = &layout->factors[i];
        full->factors[i] =
            (axm_full_factor){factor->axis, factor->reversed, factor->dimension, factor->block, 0};
    }
}

axm_status axm_layout_to_public(const axm_full_layout *full, axm_layout *layout, axm_error *error) {
    layout->rank = layout->factor_count = 0;
    if (axm_layout_find_token(full, "%@^") != '\0') {
        (void)axm_layout_refuse_tokens(
            full, "%@^", "use the calls of <axismap/notation.h>, since an axm_layout", error);
        return AXM_INVALID; /* as in releases that did not know the token */
    }
    layout->rank = full->rank;
    layout->factor_count = full->factor_count;
    for (int i = 0; i < full->factor_count; i++) {
        const axm_full_factor *factor = &full->factors[i];
        layout->factors[i] =
            (axm_factor){factor->axis, factor->reversed, factor->dimension, factor->block};
    }
    return AXM_OK;
}

static const axm_full_layout *widen(axm_full_layout *room, const axm_layout *layout) {
    axm_layout_from_public(room, layout);
    return room;
}

axm_status axm_layout_parse(axm_layout *layout, const char *text, axm_error *error) {
    axm_full_layout full;
    AXM_TRY(axm_full_layout_parse(&full, text, error));
    return axm_layout_to_public(&full, layout, error);
}

const char *axm_layout_print(const axm_layout *layout, char text[AXM_LAYOUT_TEXT_SIZE]) {
    axm_full_layout full;
    const axm_layout_text spelling = axm_layout_spelling(widen(&full, layout));
    return memcpy(text, spelling.text, strlen(spelling.text) + 1);
}

bool axm_layout_equal(const axm_layout *a, const axm_layout *b) {
    axm_full_layout full[2];
    return axm_full_layout_equal(widen(&full[0], a), widen(&full[1], b));
}

int axm_layout_axes(const axm_layout *layout, char letters[AXM_MAX_AXES + 1]) {
    axm_full_layout full;
    return axm_full_layout_axes(widen(&full, layout), letters);
}

bool axm_layout_is_plain(const axm_layout *layout) {
    axm_full_layout full;
    return axm_full_layout_is_plain(widen(&full, layout));
}

axm_status axm_layout_transpose(const axm_layout *from, const axm_layout *to,
                                axm_permutation *transpose, axm_error *error) {
    axm_full_layout full[2];
    return axm_full_layout_transpose(widen(&full[0], from), widen(&full[1], to), transpose, error);
}

axm_status axm_layout_extents(const axm_layout *layout, const axm_shape *shape,
                              const axm_extents *given, axm_extents *extents, axm_error *error) {
    axm_full_layout full;
    return axm_full_layout_extents(widen(&full, layout), shape, given, extents, error);
}

axm_status axm_layout_shape(const axm_layout *layout, const axm_extents *extents, axm_shape *shape,
                            axm_error *error) {
    axm_full_layout full;
    return axm_full_layout_shape(widen(&full, layout), extents, shape, error);
}

axm_status axm_layout_partial_extents(const axm_layout *layout, const axm_shape *shape,
                                      const axm_extents *given, axm_extents *extents,
                                      axm_error *error) {
    axm_full_layout full;
    return axm_full_layout_partial_extents(widen(&full, layout), shape, given, extents, error);
}

axm_status axm_layout_partial_shape(const axm_layout *layout, const axm_extents *extents,
                                    axm_shape *shape, axm_error *error) {
    axm_full_layout full;
    return axm_full_layout_partial_shape(widen(&full, layout), extents, shape, error);
}

axm_status axm_layout_indexer(const axm_layout *layout, const axm_extents *extents,
                              const char *axes, axm_indexer *indexer, axm_error *error) {
    axm_full_layout full;
    return axm_full_layout_indexer(widen(&full, layout), extents, axes, indexer, NULL, error);
}
