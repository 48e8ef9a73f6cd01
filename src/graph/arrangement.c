#include "graph/arrangement.h"

#include <string.h>

enum { MAX_PERMUTED_AXES = 6 };

const axm_shape *axm_catalog_shape(axm_catalog *catalog, const axm_shape *shape) {
    axm_shape key;
    memset(&key, 0, sizeof key);
    key.rank = shape->rank;
    memcpy(key.extents, shape->extents, (size_t)shape->rank * sizeof key.extents[0]);
    return axm_table_intern(&catalog->shapes, catalog->orders.symbols.arena, &key,
                            offsetof(axm_shape, extents) + (size_t)key.rank * sizeof(int64_t),
                            sizeof key);
}

const char *axm_catalog_text(axm_catalog *catalog, const char *text) {
    const size_t size = strlen(text) + 1;
    return axm_table_intern(&catalog->texts, catalog->orders.symbols.arena, text, size, size);
}

uint32_t axm_rule_long_axes(const axm_rule *rule) {
    uint32_t bits = 0;
    for (int i = 0; i < rule->axis_count; i++) {
        bits |= rule->extents[rule->sequence[i]] != 1 ? axm_axis_bit(rule->sequence[i]) : 0;
    }
    return bits;
}

uint32_t axm_term_long_axes(const axm_term *term) {
    uint32_t bits = 0;
    for (int i = 0; i < term->count; i++) {
        bits |= term->extents[i] != 1 ? axm_axis_bit(term->axes[i]) : 0;
    }
    return bits;
}

uint32_t axm_rule_innermost_axes(const axm_rule *rule) {
    uint32_t bits = 0;
    for (int i = 0; i < rule->axis_count; i++) {
        bits |= rule->innermost[rule->sequence[i]] != 0 ? axm_axis_bit(rule->sequence[i]) : 0;
    }
    return bits;
}

void axm_parts_insert(axm_parts *parts, int at, axm_part part) {
    memmove(&parts->items[at + 1], &parts->items[at], (size_t)(parts->count++ - at) * sizeof part);
    parts->items[at] = part;
}

void axm_parts_sort(const axm_rule *rule, axm_parts *parts) {
    for (int i = 1; i < parts->count; i++) {
        const axm_part part = parts->items[i];
        int at = i;
        for (; at > 0 && rule->innermost[parts->items[at - 1].axis] > rule->innermost[part.axis];
             at--) {
            parts->items[at] = parts->items[at - 1];
        }
        parts->items[at] = part;
    }
}

/* Adds the parts of `base` whose axes are `missing`, each after the one that it follows there. */
static void complete(axm_parts *parts, const axm_parts *base, uint32_t missing) {
    for (int i = 0, at = 0; i < base->count; i++) {
        if ((missing & axm_axis_bit(base->items[i].axis)) != 0) {
            axm_parts_insert(parts, at++, base->items[i]);
            continue;
        }
        for (int p = 0; p < parts->count; p++) {
            at = parts->items[p].axis == base->items[i].axis ? p + 1 : at;
        }
    }
}

int axm_term_position(const axm_term *term, int axis) {
    int position = 0;
    while (term->axes[position] != axis) {
        position++;
    }
    return position;
}

int64_t axm_part_extent(const axm_rule *rule, const axm_term *term, const axm_part *part) {
    const int64_t extent = term->extents[axm_term_position(term, part->axis)];
    return extent == rule->extents[part->axis] ? part->extent : extent;
}

/* NULL if the term would be past the limit of rank. */
static axm_order *order_of(axm_catalog *catalog, const axm_rule *rule, const axm_term *term,
                           const axm_parts *parts) {
    int64_t extents[AXM_MAX_PIECES];
    int keys[AXM_MAX_PIECES];
    int count = 0;
    int rank = term->count;
    for (int axis = 0; axis < AXM_MAX_AXES; axis++) {
        rank += (term->broadcast_bits & axm_axis_bit(axis)) != 0 ? 1 : 0;
    }
    for (const axm_part *part = parts->items; part < parts->items + parts->count; part++) {
        const uint32_t bit = axm_axis_bit(part->axis);
        rank += part->place > 0 && ((term->axis_bits | term->broadcast_bits) & bit) != 0 ? 1 : 0;
        if ((term->axis_bits & bit) != 0) {
            extents[count] = axm_part_extent(rule, term, part);
            keys[count++] = axm_term_position(term, part->axis) * AXM_MAX_PIECES + part->place;
        }
    }
    return rank > AXM_MAX_RANK ? NULL : axm_order_make(&catalog->orders, extents, keys, count);
}

static bool moves_nothing(const axm_arrangement *arrangement) {
    bool still = true;
    for (int t = 0; t < arrangement->rule->term_count; t++) {
        still = still && arrangement->orders[t]->count == 0;
    }
    return still;
}

axm_arrangement *axm_arrange(axm_catalog *catalog, axm_rule *rule, const axm_parts *parts) {
    axm_arena *arena = catalog->orders.symbols.arena;
    const axm_arrangement key = {.rule = rule, .parts = *parts};
    axm_arrangement *kept = axm_table_intern(&catalog->arrangements, arena, &key,
                                             offsetof(axm_arrangement, parts.items) +
                                                 (size_t)parts->count * sizeof(axm_part),
                                             sizeof key);
    if (kept == NULL) {
        return NULL;
    }
    if (kept->orders == NULL) {
        axm_order **orders = AXM_NEW(arena, axm_order *, rule->term_count);
        bool fits = orders != NULL;
        for (int t = 0; fits && t < rule->term_count; t++) {
            orders[t] = order_of(catalog, rule, &rule->terms[t], parts);
            fits = orders[t] != NULL;
        }
        if (!fits || arena->failed) {
            return NULL;
        }
        kept->orders = orders;
        kept->listed = -1;
        /* Splitting an axis is the larger change, since it takes reshapes. */
        for (int i = 0; i < parts->count; i++) {
            kept->cost.changes |= parts->items[i].place > 0 ? 3 : 1;
        }
    }
    axm_arrangement *seed = rule->seeds.count > 0 ? rule->seeds.items[0] : kept;
    return moves_nothing(kept) && moves_nothing(seed) ? seed : kept;
}

/* The parts that an order cuts a term's axes into, as stored. False if the rule forbids them. */
static bool find_parts(axm_catalog *catalog, const axm_rule *rule, const axm_term *term,
                       const axm_order *order, axm_parts *parts) {
    axm_symbols *symbols = &catalog->orders.symbols;
    axm_map written;
    axm_map stored;
    axm_map_transposed(&written, symbols, term->extents, NULL, term->count);
    if (order->count > 0) {
        axm_order_map(symbols, order, &stored);
    } else {
        stored = written;
    }
    if (written.size == 0 || axm_map_refine(&written, &stored, AXM_ALL_AXES) != 0 ||
        symbols->arena->failed) {
        return false;
    }
    parts->count = 0;
    for (const axm_digit *d = stored.digits; d < stored.digits + stored.count; d++) {
        const axm_digit *digit = axm_map_find(&written, 0, d->step);
        const int8_t axis = term->axes[digit->dimension];
        const bool whole = (rule->whole_bits & axm_axis_bit(axis)) != 0;
        int place = 0;
        while (digit - place > written.digits && digit[-place - 1].dimension == digit->dimension) {
            place++;
        }
        if (whole && place > 0) {
            return false;
        }
        parts->items[parts->count++] =
            (axm_part){whole ? rule->extents[axis] : digit->extent, axis, place};
    }
    return true;
}

static axm_arrangement *match(axm_catalog *catalog, const axm_arrangement *base, int t,
                              const axm_order *order) {
    axm_rule *rule = base->rule;
    const axm_term *term = &rule->terms[t];
    const uint32_t missing = ~axm_term_long_axes(term);
    axm_parts parts;
    if (term->opaque || !find_parts(catalog, rule, term, order, &parts)) {
        return NULL;
    }
    /* Leave room for every other axis, those of extent 1 included. */
    int64_t count = parts.count + rule->axis_count;
    for (int i = 0; i < base->parts.count; i++) {
        const axm_part *part = &base->parts.items[i];
        const bool is_missing = (missing & axm_axis_bit(part->axis)) != 0;
        count += (is_missing ? 1 : 0) - (part->place == 0 ? 1 : 0);
    }
    if (count > AXM_MAX_PIECES) {
        return NULL;
    }
    complete(&parts, &base->parts, missing);
    axm_parts_sort(rule, &parts);
    axm_arrangement *found = axm_arrange(catalog, rule, &parts);
    return found != NULL && found->orders[t] == order ? found : NULL;
}

typedef struct memo {
    axm_arrangement *base;
    axm_order *order;
    intptr_t term;
    axm_arrangement *result;
    bool known;
} memo;

axm_arrangement *axm_arrangement_match(axm_catalog *catalog, axm_arrangement *base, int term,
                                       axm_order *order) {
    if (base->orders[term] == order) {
        return base;
    }
    axm_arena *arena = catalog->orders.symbols.arena;
    const memo key = {base, order, term, NULL, false};
    memo *kept =
        axm_table_intern(&catalog->matches, arena, &key, offsetof(memo, result), sizeof key);
    if (kept != NULL && !kept->known) {
        kept->result = match(catalog, base, term, order);
        kept->known = !arena->failed;
    }
    return kept != NULL ? kept->result : NULL;
}

axm_parts axm_rule_parts(const axm_rule *rule) {
    axm_parts parts = {0};
    for (int i = 0; i < rule->axis_count; i++) {
        const int8_t axis = rule->sequence[i];
        if (rule->extents[axis] != 1) {
            parts.items[parts.count++] = (axm_part){rule->extents[axis], axis, 0};
        }
    }
    return parts;
}

bool axm_rule_permute(axm_catalog *catalog, axm_rule *rule) {
    const axm_parts written = axm_rule_parts(rule);
    int free_count = 0;
    int total = 1;
    while (free_count < written.count && rule->innermost[written.items[free_count].axis] == 0) {
        if (++free_count > MAX_PERMUTED_AXES) {
            return false;
        }
        total *= free_count;
    }
    for (int number = rule->permutations.count; number < total; number++) {
        axm_parts parts = written;
        for (int i = 0, rest = number; i < free_count; rest /= free_count - i, i++) {
            const int other = i + rest % (free_count - i);
            const axm_part part = parts.items[other];
            parts.items[other] = parts.items[i];
            parts.items[i] = part;
        }
        axm_arrangement *found = axm_arrange(catalog, rule, &parts);
        if (found == NULL ||
            !AXM_APPEND(catalog->orders.symbols.arena, rule->permutations, found)) {
            return false;
        }
    }
    return true;
}
