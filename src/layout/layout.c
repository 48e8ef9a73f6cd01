/* Questions about a layout that need no extents. */
#include "layout/layout.h"

#include <string.h>

uint32_t axm_layout_axis_bits(const axm_layout *layout) {
    uint32_t bits = 0;
    for (int i = 0; i < layout->factor_count; i++) {
        if (layout->factors[i].axis != AXM_UNIT_AXIS) {
            bits |= 1U << (layout->factors[i].axis - 'A');
        }
    }
    return bits;
}

int64_t axm_layout_block_product(const axm_layout *layout, char axis) {
    int64_t product = 1;
    for (int i = 0; i < layout->factor_count; i++) {
        if (layout->factors[i].axis == axis && layout->factors[i].block != 0) {
            product *= layout->factors[i].block;
        }
    }
    return product;
}

int64_t axm_factor_step(const axm_layout *layout, const axm_factor *factor) {
    if (factor->block == 0) {
        return axm_layout_block_product(layout, factor->axis);
    }
    if (factor->step != 0) {
        return factor->step;
    }
    int64_t step = 1;
    for (const axm_factor *f = factor + 1; f < layout->factors + layout->factor_count; f++) {
        step *= f->axis == factor->axis && f->block != 0 ? f->block : 1;
    }
    return step;
}

static bool has_token(const axm_layout *layout, char token) {
    bool found = token == '^' && layout->swizzle.bits != 0;
    for (int i = 0; token == '%' && i < layout->rank; i++) {
        found = found || layout->pitches[i] != 0;
    }
    for (int i = 0; token == '@' && i < layout->factor_count; i++) {
        found = found || layout->factors[i].step != 0;
    }
    return found;
}

char axm_layout_find_token(const axm_layout *layout, const char *tokens) {
    while (*tokens != '\0' && !has_token(layout, *tokens)) {
        tokens++;
    }
    return *tokens;
}

bool axm_layout_equal(const axm_layout *a, const axm_layout *b) {
    bool equal = a->factor_count == b->factor_count &&
                 memcmp(&a->swizzle, &b->swizzle, sizeof a->swizzle) == 0;
    for (int i = 0; equal && i < a->factor_count; i++) {
        const axm_factor *x = &a->factors[i];
        const axm_factor *y = &b->factors[i];
        equal = x->axis == y->axis && x->reversed == y->reversed && x->dimension == y->dimension &&
                x->block == y->block && x->step == y->step &&
                a->pitches[x->dimension] == b->pitches[y->dimension];
    }
    return equal;
}

int axm_layout_axes(const axm_layout *layout, char letters[AXM_MAX_AXES + 1]) {
    int count = 0;
    for (int i = 0; i < layout->factor_count; i++) {
        if (layout->factors[i].axis != AXM_UNIT_AXIS && layout->factors[i].block == 0) {
            letters[count++] = layout->factors[i].axis;
        }
    }
    letters[count] = '\0';
    return count;
}

bool axm_layout_is_plain(const axm_layout *layout) {
    bool plain =
        layout->factor_count == layout->rank && axm_layout_find_token(layout, "%^") == '\0';
    for (int i = 0; plain && i < layout->factor_count; i++) {
        const axm_factor *factor = &layout->factors[i];
        plain = factor->axis != AXM_UNIT_AXIS && factor->block == 0 && !factor->reversed;
    }
    return plain;
}
