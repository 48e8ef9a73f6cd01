#include "graph/order.h"

void axm_order_map(axm_symbols *symbols, const axm_order *order, axm_map *map) {
    axm_map_transposed(map, symbols, order->extents, order->transpose, (int)order->count);
}

static axm_order *intern(axm_orders *orders, const axm_order *key) {
    axm_order *kept = axm_table_intern(&orders->table, orders->symbols.arena, key,
                                       offsetof(axm_order, mark), sizeof(axm_order));
    return kept != NULL ? kept : &orders->row_major;
}

static axm_order *with_parent(axm_orders *orders, const axm_order *step, axm_order *parent) {
    axm_order key = *step;
    key.parent = parent;
    return step->count == 0 ? parent : intern(orders, &key);
}

/* Lists factors in row-major order, by ascending key, with the transpose that restores them. */
static void sort_by_keys(const int64_t *extents, const int *keys, int count, int64_t *sorted,
                         int8_t *transpose) {
    for (int i = 0; i < count; i++) {
        int place = 0;
        for (int j = 0; j < count; j++) {
            place += keys[j] < keys[i] ? 1 : 0;
        }
        sorted[place] = extents[i];
        transpose[i] = (int8_t)place;
    }
}

/* The order of a coalesced map, or NULL past AXM_MAX_RANK digits. */
static axm_order *order_of(axm_orders *orders, const axm_map *map) {
    if (map->size == 0 || map->count <= 1 || map->count > AXM_MAX_RANK) {
        return map->size == 0 || map->count <= 1 ? &orders->row_major : NULL;
    }
    int64_t extents[AXM_MAX_RANK];
    int keys[AXM_MAX_RANK];
    for (int i = 0; i < map->count; i++) {
        extents[i] = map->digits[i].extent;
        keys[i] = map->digits[i].dimension;
    }
    axm_order key = {.count = map->count, .parent = &orders->row_major};
    sort_by_keys(extents, keys, (int)map->count, key.extents, key.transpose);
    return intern(orders, &key);
}

axm_order *axm_order_make(axm_orders *orders, const int64_t *extents, const int *keys, int count) {
    int64_t shape[AXM_MAX_PIECES];
    int8_t transpose[AXM_MAX_PIECES];
    axm_map map;
    sort_by_keys(extents, keys, count, shape, transpose);
    axm_map_transposed(&map, &orders->symbols, shape, transpose, count);
    axm_map_coalesce(&map);
    return order_of(orders, &map);
}

axm_order axm_order_inverse(const axm_order *order) {
    axm_order inverse = {.count = order->count};
    for (int i = 0; i < order->count; i++) {
        inverse.extents[i] = order->extents[order->transpose[i]];
        inverse.transpose[order->transpose[i]] = (int8_t)i;
    }
    return inverse;
}

/* Two steps as one, whatever their parents, or NULL. */
static axm_order *fuse(axm_orders *orders, const axm_order *first, const axm_order *second) {
    if (first->count == 0 || second->count == 0) {
        return with_parent(orders, first->count == 0 ? second : first, &orders->row_major);
    }
    const axm_order undo = axm_order_inverse(first);
    axm_map from;
    axm_map to;
    axm_map both;
    axm_order_map(&orders->symbols, &undo, &from);
    axm_order_map(&orders->symbols, second, &to);
    return axm_map_compose(&both, &from, &to) ? order_of(orders, &both) : NULL;
}

static axm_order *compose(axm_orders *orders, axm_order *first, axm_order *step) {
    while (first != &orders->row_major) {
        axm_order *fused = fuse(orders, first, step);
        if (fused == NULL) {
            break;
        }
        first = first->parent;
        step = fused;
    }
    return with_parent(orders, step, first);
}

static axm_order *separate(axm_orders *orders, axm_order *from, axm_order *to) {
    const axm_order undo = axm_order_inverse(from);
    if (to->parent == from || from->parent == to) {
        return with_parent(orders, to->parent == from ? to : &undo, &orders->row_major);
    }
    return from->parent == to->parent ? fuse(orders, &undo, to) : NULL;
}

typedef axm_order *(*operation)(axm_orders *orders, axm_order *a, axm_order *b);

/* A network repeats its blocks, and so asks the same few questions again and again. */
typedef struct memo {
    operation asked;
    axm_order *a;
    axm_order *b;
    axm_order *result;
    bool known;
} memo;

static axm_order *recall(axm_orders *orders, operation asked, axm_order *a, axm_order *b) {
    const memo key = {asked, a, b, NULL, false};
    memo *kept = axm_table_intern(&orders->compositions, orders->symbols.arena, &key,
                                  offsetof(memo, result), sizeof(memo));
    if (kept != NULL && !kept->known) {
        kept->result = asked(orders, a, b);
        kept->known = !orders->symbols.arena->failed;
    }
    return kept != NULL ? kept->result : &orders->row_major;
}

axm_order *axm_order_then(axm_orders *orders, axm_order *first, axm_order *step) {
    if (first->count == 0 || step->count == 0) {
        return first->count == 0 ? step : first;
    }
    return recall(orders, compose, first, step);
}

axm_order *axm_order_between(axm_orders *orders, axm_order *from, axm_order *to) {
    if (from == to || (from->count == 0 && to->parent == from)) {
        return from == to ? &orders->row_major : to;
    }
    return recall(orders, separate, from, to);
}

axm_order *axm_order_source(axm_orders *orders, axm_order *produced, axm_order *wanted) {
    return axm_order_between(orders, produced, wanted) != NULL ? produced : wanted->parent;
}

bool axm_cuts_add(axm_orders *orders, axm_cuts *cuts, const axm_order *order) {
    axm_symbols *symbols = &orders->symbols;
    int64_t size = 1;
    for (int i = 0; i + 1 < order->count; i++) {
        axm_extent_multiply(symbols, size, order->extents[i], &size);
        bool known = false;
        for (int c = 0; c < cuts->count; c++) {
            known = known || cuts->sizes[c] == size;
        }
        for (int c = 0; !known && c < cuts->count; c++) {
            int64_t quotient = 0;
            if (!axm_extent_divide(symbols, size, cuts->sizes[c], &quotient) &&
                !axm_extent_divide(symbols, cuts->sizes[c], size, &quotient)) {
                return false;
            }
        }
        if (!known && cuts->count == AXM_MAX_RANK - 1) {
            return false;
        }
        if (!known) {
            cuts->sizes[cuts->count++] = size;
        }
    }
    return order->count == 0 || order->parent->count == 0;
}
