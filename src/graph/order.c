#include "graph/order.h"

void axm_order_map(axm_symbols *symbols, const axm_element_order *order, axm_map *map) {
    axm_map_transposed(map, symbols, order->extents, order->transpose, (int)order->count);
}

static axm_element_order *intern(axm_orders *orders, const axm_element_order *key) {
    axm_element_order *kept =
        axm_table_intern(&orders->table, orders->symbols.arena, key,
                         offsetof(axm_element_order, mark), sizeof(axm_element_order));
    return kept != NULL ? kept : &orders->row_major;
}

static axm_element_order *with_parent(axm_orders *orders, const axm_element_order *step,
                                      axm_element_order *parent) {
    axm_element_order key = *step;
    key.parent = parent;
    return step->count == 0 ? parent : intern(orders, &key);
}

/* Lists factors in row-major order, by ascending key, with the transpose that restores them. */
static void sort_by_keys(const int64_t *extents, const int *keys, int count, int64_t *sorted,
                         int8_t *transpose) {
    for (int i = 0; i < count; i++) {
        int place = 0;
        for (int j = 0; j < count; j++) {
            place += keys[j] < keys[i] || (keys[j] == keys[i] && j < i) ? 1 : 0;
        }
        sorted[place] = extents[i];
        transpose[i] = (int8_t)place;
    }
}

/* The order of a coalesced map, or NULL past AXM_MAX_RANK digits. */
static axm_element_order *order_of(axm_orders *orders, const axm_map *map) {
    if (map->size == 0 || map->count <= 1 || map->count > AXM_MAX_RANK) {
        return map->size == 0 || map->count <= 1 ? &orders->row_major : NULL;
    }
    int64_t extents[AXM_MAX_RANK];
    int keys[AXM_MAX_RANK];
    for (int i = 0; i < map->count; i++) {
        extents[i] = map->digits[i].extent;
        keys[i] = map->digits[i].dimension;
    }
    axm_element_order key = {.count = map->count, .parent = &orders->row_major};
    sort_by_keys(extents, keys, (int)map->count, key.extents, key.transpose);
    return intern(orders, &key);
}

axm_element_order *axm_order_make(axm_orders *orders, const int64_t *extents, const int *keys,
                                  int count) {
    int64_t shape[AXM_MAX_SUBAXES];
    int8_t transpose[AXM_MAX_SUBAXES];
    axm_map map;
    sort_by_keys(extents, keys, count, shape, transpose);
    axm_map_transposed(&map, &orders->symbols, shape, transpose, count);
    axm_map_coalesce(&map);
    return order_of(orders, &map);
}

axm_element_order axm_order_inverse(const axm_element_order *order) {
    axm_element_order inverse = {.count = order->count};
    for (int i = 0; i < order->count; i++) {
        inverse.extents[i] = order->extents[order->transpose[i]];
        inverse.transpose[order->transpose[i]] = (int8_t)i;
    }
    return inverse;
}

/* Two steps as one, whatever their parents, or NULL. */
static axm_element_order *fuse(axm_orders *orders, const axm_element_order *first,
                               const axm_element_order *second) {
    if (first->count == 0 || second->count == 0) {
        return with_parent(orders, first->count == 0 ? second : first, &orders->row_major);
    }
    const axm_element_order undo = axm_order_inverse(first);
    axm_map from;
    axm_map to;
    axm_map both;
    axm_order_map(&orders->symbols, &undo, &from);
    axm_order_map(&orders->symbols, second, &to);
    return axm_map_compose(&both, &from, &to) ? order_of(orders, &both) : NULL;
}

static axm_element_order *compose(axm_orders *orders, axm_element_order *first,
                                  axm_element_order *step) {
    while (first != &orders->row_major) {
        axm_element_order *fused = fuse(orders, first, step);
        if (fused == NULL) {
            break;
        }
        first = first->parent;
        step = fused;
    }
    return with_parent(orders, step, first);
}

/* Two orders are one step apart only as parent and child, or as children of the same parent. */
static axm_element_order *separate(axm_orders *orders, axm_element_order *from,
                                   axm_element_order *to) {
    const axm_element_order undo = axm_order_inverse(from);
    if (to->parent == from || from->parent == to) {
        return with_parent(orders, to->parent == from ? to : &undo, &orders->row_major);
    }
    return from->parent == to->parent ? fuse(orders, &undo, to) : NULL;
}

typedef axm_element_order *(*operation)(axm_orders *orders, axm_element_order *a,
                                        axm_element_order *b);

static axm_element_order *recall(axm_orders *orders, operation asked, axm_element_order *a,
                                 axm_element_order *b) {
    axm_arena *arena = orders->symbols.arena;
    const intptr_t key[] = {(intptr_t)asked, (intptr_t)a, (intptr_t)b};
    axm_memo *kept = axm_table_value(&orders->memos, arena, key, sizeof key, sizeof *kept);
    if (kept != NULL && !kept->is_known) {
        kept->answer = asked(orders, a, b);
        kept->is_known = !arena->failed;
    }
    return kept != NULL ? kept->answer : &orders->row_major;
}

axm_element_order *axm_order_then(axm_orders *orders, axm_element_order *first,
                                  axm_element_order *step) {
    if (first->count == 0 || step->count == 0) {
        return first->count == 0 ? step : first;
    }
    return recall(orders, compose, first, step);
}

axm_element_order *axm_order_between(axm_orders *orders, axm_element_order *from,
                                     axm_element_order *to) {
    if (from == to || (from->count == 0 && to->parent == from)) {
        return from == to ? &orders->row_major : to;
    }
    return recall(orders, separate, from, to);
}

axm_element_order *axm_order_source(axm_orders *orders, axm_element_order *produced,
                                    axm_element_order *wanted) {
    return axm_order_between(orders, produced, wanted) != NULL ? produced : wanted->parent;
}

/* Puts the first `count` factors where a step wants them, and leaves the rest in their order. */
static axm_element_order *place_first(axm_orders *orders, const axm_element_order *step,
                                      int count) {
    int64_t extents[AXM_MAX_RANK];
    int keys[AXM_MAX_RANK];
    uint32_t placed_bits = 0;
    for (int i = 0, rest = 0; i < step->count; i++) {
        while ((placed_bits >> rest & 1) != 0) {
            rest++;
        }
        keys[i] = i < count ? step->transpose[i] : rest;
        extents[i] = step->extents[keys[i]];
        placed_bits |= 1U << keys[i];
    }
    return axm_order_make(orders, extents, keys, (int)step->count);
}

static axm_element_order *first_step(axm_orders *orders, axm_element_order *step, int max_rank) {
    if (step->count <= max_rank) {
        return step;
    }
    const int settled = step->transpose[0] == 0 ? 1 : 0;
    for (int count = (int)step->count - 1; count > settled; count--) {
        axm_element_order *first = place_first(orders, step, count);
        if (first->count <= max_rank) {
            return first;
        }
    }
    /* Rotating the unsettled factors puts the next one in its place, and has rank 3. */
    int64_t extents[] = {1, 1, 1};
    for (int i = 0; i < step->count; i++) {
        int64_t *extent = &extents[i < settled ? 0 : i >= step->transpose[settled] ? 1 : 2];
        axm_extent_multiply(&orders->symbols, *extent, step->extents[i], extent);
    }
    return axm_order_make(orders, extents, (const int[]){0, 2, 1}, 3);
}

axm_element_order *axm_order_next_step(axm_orders *orders, axm_element_order **rest, int max_rank) {
    axm_element_order *first = *rest != NULL ? first_step(orders, *rest, max_rank) : NULL;
    if (first == NULL || first->count == 0) {
        return NULL;
    }
    *rest = axm_order_between(orders, first, *rest);
    return first;
}

/* False unless the cut divides each other one, or is a multiple of it. */
static bool add_cut(axm_symbols *symbols, axm_cuts *cuts, int64_t size) {
    for (int c = 0; c < cuts->count; c++) {
        if (cuts->sizes[c] == size) {
            return true;
        }
    }
    bool nests = cuts->count < AXM_MAX_RANK - 1;
    for (int c = 0; nests && c < cuts->count; c++) {
        int64_t quotient = 0;
        nests = axm_extent_divide(symbols, size, cuts->sizes[c], &quotient) ||
                axm_extent_divide(symbols, cuts->sizes[c], size, &quotient);
    }
    if (nests) {
        cuts->sizes[cuts->count++] = size;
    }
    return nests;
}

bool axm_cuts_add(axm_orders *orders, axm_cuts *cuts, const axm_element_order *order) {
    bool nests = order->count == 0 || order->parent->count == 0;
    int64_t size = 1;
    /* From the inside, which seldom meets the batch's symbol: numbers multiply much faster. */
    for (int64_t i = order->count - 1; nests && i > 0; i--) {
        axm_extent_multiply(&orders->symbols, size, order->extents[i], &size);
        nests = add_cut(&orders->symbols, cuts, size);
    }
    return nests;
}
