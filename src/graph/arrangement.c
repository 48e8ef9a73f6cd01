#include "graph/arrangement.h"

#include <string.h>

enum { MAX_PERMUTED_AXES = 6 };

const axm_shape *axm_catalog_shape(axm_catalog *catalog, const axm_shape *shape) {
    axm_shape key;
    const size_t size = (size_t)shape->rank * sizeof key.extents[0];
    memset(&key, 0, sizeof key);
    key.rank = shape->rank;
    memcpy(key.extents, shape->extents, size);
    return axm_table_intern(&catalog->shapes, &catalog->arena, &key,
                            offsetof(axm_shape, extents) + size, sizeof key);
}

const axm_shape *axm_catalog_transposed(axm_catalog *catalog, const axm_shape *shape,
                                        const axm_permutation *transpose) {
    axm_shape transposed = {.rank = shape->rank};
    for (int d = 0; d < shape->rank; d++) {
        transposed.extents[d] = shape->extents[axm_permutation_get(transpose, d)];
    }
    return axm_catalog_shape(catalog, &transposed);
}

const char *axm_catalog_text(axm_catalog *catalog, const char *text) {
    const size_t size = strlen(text) + 1;
    return axm_table_intern(&catalog->texts, &catalog->arena, text, size, size);
}

const axm_permutation *axm_catalog_permutation(axm_catalog *catalog, const int *list, int rank) {
    axm_permutation key;
    axm_permutation_from_list(&key, list, rank, NULL);
    return axm_table_intern(&catalog->permutations, &catalog->arena, &key,
                            offsetof(axm_permutation, dimensions) + (size_t)rank * sizeof(int32_t),
                            sizeof key);
}

void axm_subaxes_insert(axm_subaxes *subaxes, int at, axm_subaxis subaxis) {
    memmove(&subaxes->items[at + 1], &subaxes->items[at],
            (size_t)(subaxes->count++ - at) * sizeof subaxis);
    subaxes->items[at] = subaxis;
}

void axm_subaxes_sort(const axm_op_rule *rule, axm_subaxes *subaxes) {
    for (int i = 1; i < subaxes->count; i++) {
        const axm_subaxis subaxis = subaxes->items[i];
        int at = i;
        for (;
             at > 0 && rule->innermost[subaxes->items[at - 1].axis] > rule->innermost[subaxis.axis];
             at--) {
            subaxes->items[at] = subaxes->items[at - 1];
        }
        subaxes->items[at] = subaxis;
    }
}

/* Adds the subaxes of `base` whose axes are `missing`, each after the one that it follows there. */
static void complete(axm_subaxes *subaxes, const axm_subaxes *base, uint32_t missing) {
    for (int i = 0, at = 0; i < base->count; i++) {
        if ((missing & axm_axis_bit(base->items[i].axis)) != 0) {
            axm_subaxes_insert(subaxes, at++, base->items[i]);
            continue;
        }
        for (int p = 0; p < subaxes->count; p++) {
            at = subaxes->items[p].axis == base->items[i].axis ? p + 1 : at;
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

int64_t axm_subaxis_extent(const axm_op_rule *rule, const axm_term *term,
                           const axm_subaxis *subaxis) {
    const int64_t extent = term->extents[axm_term_position(term, subaxis->axis)];
    return extent == rule->extents[subaxis->axis] ? subaxis->extent : extent;
}

/* The order of a term's elements under these subaxes, or NULL past the limit of rank. */
static axm_element_order *order_of(axm_catalog *catalog, const axm_op_rule *rule,
                                   const axm_term *term, const axm_subaxes *subaxes) {
    int64_t extents[AXM_MAX_SUBAXES];
    int keys[AXM_MAX_SUBAXES];
    int count = 0;
    int rank = term->count;
    for (int axis = 0; axis < AXM_MAX_AXES; axis++) {
        rank += (term->broadcast_bits & axm_axis_bit(axis)) != 0 ? 1 : 0;
    }
    for (const axm_subaxis *subaxis = subaxes->items; subaxis < subaxes->items + subaxes->count;
         subaxis++) {
        const uint32_t bit = axm_axis_bit(subaxis->axis);
        rank += subaxis->place > 0 && ((term->axis_bits | term->broadcast_bits) & bit) != 0 ? 1 : 0;
        if ((term->axis_bits & bit) != 0) {
            extents[count] = axm_subaxis_extent(rule, term, subaxis);
            keys[count++] =
                axm_term_position(term, subaxis->axis) * AXM_MAX_SUBAXES + subaxis->place;
        }
    }
    return rank > AXM_MAX_RANK ? NULL : axm_order_make(&catalog->orders, extents, keys, count);
}

axm_arrangement *axm_arrange(axm_catalog *catalog, axm_op_rule *rule, const axm_subaxes *subaxes) {
    axm_arena *arena = &catalog->arena;
    const axm_arrangement key = {.rule = rule, .subaxes = *subaxes};
    axm_arrangement *kept = axm_table_intern(&catalog->arrangements, arena, &key,
                                             offsetof(axm_arrangement, subaxes.items) +
                                                 (size_t)subaxes->count * sizeof(axm_subaxis),
                                             sizeof key);
    if (kept == NULL) {
        return NULL;
    }
    if (kept->orders == NULL) {
        axm_element_order **orders = AXM_NEW(arena, axm_element_order *, rule->term_count);
        bool fits = orders != NULL;
        kept->moves_nothing = true;
        for (int t = 0; fits && t < rule->term_count; t++) {
            orders[t] = order_of(catalog, rule, &rule->terms[t], subaxes);
            fits = orders[t] != NULL;
            kept->moves_nothing = kept->moves_nothing && fits && orders[t]->count == 0;
        }
        if (!fits || arena->failed) {
            return NULL;
        }
        kept->orders = orders;
        kept->listed = -1;
        /* Splitting an axis is the larger change, since it takes reshapes. */
        for (int i = 0; i < subaxes->count; i++) {
            kept->cost.changes |= subaxes->items[i].place > 0 ? 3 : 1;
        }
    }
    /* The seed stands for every arrangement that leaves all terms as written. */
    axm_arrangement *seed = rule->seeds.count > 0 ? rule->seeds.items[0] : kept;
    return kept->moves_nothing && seed->moves_nothing ? seed : kept;
}

/* The subaxes that an order cuts a term's axes into, as stored. False if the rule forbids them. */
static bool find_subaxes(axm_catalog *catalog, const axm_op_rule *rule, const axm_term *term,
                         const axm_element_order *order, axm_subaxes *subaxes) {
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
    subaxes->count = 0;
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
        subaxes->items[subaxes->count++] =
            (axm_subaxis){whole ? rule->extents[axis] : digit->extent, axis, place};
    }
    return true;
}

static axm_arrangement *match(axm_catalog *catalog, const axm_arrangement *base, int t,
                              const axm_element_order *order) {
    axm_op_rule *rule = base->rule;
    const axm_term *term = &rule->terms[t];
    const uint32_t missing = ~term->long_bits;
    axm_subaxes subaxes;
    if (term->opaque || !find_subaxes(catalog, rule, term, order, &subaxes)) {
        return NULL;
    }
    /* form.c will add the axes of extent 1, so they must fit too. */
    int64_t count = subaxes.count + rule->axis_count;
    for (int i = 0; i < base->subaxes.count; i++) {
        const axm_subaxis *subaxis = &base->subaxes.items[i];
        const bool is_missing = (missing & axm_axis_bit(subaxis->axis)) != 0;
        count += (is_missing ? 1 : 0) - (subaxis->place == 0 ? 1 : 0);
    }
    if (count > AXM_MAX_SUBAXES) {
        return NULL;
    }
    complete(&subaxes, &base->subaxes, missing);
    axm_subaxes_sort(rule, &subaxes);
    axm_arrangement *found = axm_arrange(catalog, rule, &subaxes);
    /*
     * The clauses may forbid the order, but not its factors' order within each axis. A convolution
     * that writes its channels so leaves longer runs to the pixel shuffle after it.
     */
    bool splits = false;
    for (int i = 0; i < subaxes.count; i++) {
        splits = splits || subaxes.items[i].place > 0;
    }
    return found != NULL && (splits || found->orders[t] == order) ? found : NULL;
}

axm_arrangement *axm_arrangement_match(axm_catalog *catalog, axm_arrangement *base, int term,
                                       axm_element_order *order) {
    if (base->orders[term] == order) {
        return base;
    }
    axm_arena *arena = &catalog->arena;
    const intptr_t key[] = {(intptr_t)base, term, (intptr_t)order};
    axm_memo *kept = axm_table_value(&catalog->matches, arena, key, sizeof key, sizeof *kept);
    if (kept != NULL && !kept->is_known) {
        kept->answer = match(catalog, base, term, order);
        kept->is_known = !arena->failed;
    }
    return kept != NULL ? kept->answer : NULL;
}

axm_subaxes axm_rule_subaxes(const axm_op_rule *rule) {
    axm_subaxes subaxes = {0};
    for (int i = 0; i < rule->axis_count; i++) {
        const int8_t axis = rule->sequence[i];
        if (rule->extents[axis] != 1) {
            subaxes.items[subaxes.count++] = (axm_subaxis){rule->extents[axis], axis, 0};
        }
    }
    return subaxes;
}

bool axm_rule_permute(axm_catalog *catalog, axm_op_rule *rule) {
    const axm_subaxes written = axm_rule_subaxes(rule);
    int free_count = 0;
    int total = 1;
    while (free_count < written.count && rule->innermost[written.items[free_count].axis] == 0) {
        if (++free_count > MAX_PERMUTED_AXES) {
            return false;
        }
        total *= free_count;
    }
    for (int number = rule->permutations.count; number < total; number++) {
        axm_subaxes subaxes = written;
        for (int i = 0, rest = number; i < free_count; rest /= free_count - i, i++) {
            const int other = i + rest % (free_count - i);
            const axm_subaxis subaxis = subaxes.items[other];
            subaxes.items[other] = subaxes.items[i];
            subaxes.items[i] = subaxis;
        }
        axm_arrangement *found = axm_arrange(catalog, rule, &subaxes);
        if (found == NULL || !AXM_APPEND(&catalog->arena, rule->permutations, found)) {
            return false;
        }
    }
    return true;
}
