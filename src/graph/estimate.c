#include "graph/estimate.h"

#include "graph/form.h"
#include "support/arithmetic.h"

enum {
    /* A transpose that moves the innermost factor works in tiles. Both weights shrink by this. */
    TILE_ADVANTAGE = 4,
    KNOWN_STEP_BITS = 11
};

/* The search asks about the same few pairs of orders millions of times. */
typedef struct axm_known_step {
    const axm_element_order *from;
    const axm_element_order *to;
    int64_t transposes; /* 0 if no one step leads from one to the other */
    int64_t extra;      /* their time, but for the bytes */
} axm_known_step;

bool axm_estimate_start(axm_assignment *a) {
    a->known_steps = AXM_NEW(&a->arena, axm_known_step, 1 << KNOWN_STEP_BITS);
    return a->known_steps != NULL;
}

/* Rounds down, and limits a time so that the sum over a whole graph cannot overflow. */
static int64_t limited(const axm_assignment *a, double time) {
    const int64_t limit = AXM_FORBIDDEN / 8 / (a->graph->port_count + 1);
    return time < (double)limit ? (int64_t)time : limit;
}

static double size_of(const axm_assignment *a, int64_t extent) {
    int64_t size = extent;
    return extent >= 0 || axm_extent_weigh(&a->catalog->orders.symbols, extent, &size)
               ? (double)size
               : (double)INT64_MAX;
}

static double run_time(const axm_assignment *a, double count, double length) {
    const double long_run = (double)a->graph->target.long_run;
    const double each = (double)a->graph->target.run_cost;
    return count > 1 && length < long_run ? count * each * (1 - length / long_run) : 0;
}

/* A transpose's time, but for its bytes. */
static int64_t step_extra(const axm_assignment *a, const axm_element_order *step) {
    double count = 1;
    for (int i = 0; i < step->count; i++) {
        count *= size_of(a, step->extents[i]);
    }
    const int64_t last = step->count - 1;
    const double read = size_of(a, step->extents[last]);
    const double written = size_of(a, step->extents[step->transpose[last]]);
    const double length = read < written ? read : written;
    const double advantage = step->transpose[last] == last ? 1 : TILE_ADVANTAGE;
    const double runs =
        length > 0 ? run_time(a, count / length, length * advantage) / advantage : 0;
    return limited(a, (double)a->graph->target.operator_cost + runs);
}

int64_t axm_step_time(const axm_assignment *a, const axm_tensor_node *tensor,
                      const axm_element_order *step) {
    return tensor->bytes > 0 ? axm_time_add(tensor->bytes, step_extra(a, step)) : 0;
}

int64_t axm_least_conversion_time(const axm_assignment *a, const axm_tensor_node *tensor) {
    return tensor->bytes + limited(a, (double)a->graph->target.operator_cost);
}

static axm_known_step work_out_step(axm_assignment *a, axm_element_order *from,
                                    axm_element_order *to) {
    axm_orders *orders = &a->catalog->orders;
    const int max_rank = a->graph->target.max_rank;
    axm_known_step known = {from, to, 0, 0};
    axm_element_order *rest = axm_order_between(orders, from, to);
    for (axm_element_order *step; (step = axm_order_next_step(orders, &rest, max_rank)) != NULL;) {
        known.transposes++;
        known.extra = axm_time_add(known.extra, step_extra(a, step));
    }
    return known;
}

static const axm_known_step *find_step(axm_assignment *a, axm_element_order *from,
                                       axm_element_order *to) {
    const uint64_t hash = ((uint64_t)(uintptr_t)from << 20 ^ (uintptr_t)to) * 0x9E3779B97F4A7C15U;
    axm_known_step *known = &a->known_steps[hash >> (64 - KNOWN_STEP_BITS)];
    if (known->from != from || known->to != to) {
        *known = work_out_step(a, from, to);
    }
    return known;
}

static int64_t time_of(const axm_known_step *known, const axm_tensor_node *tensor) {
    int64_t time = known->extra;
    for (int i = 0; i < known->transposes; i++) {
        time = axm_time_add(time, tensor->bytes);
    }
    return time;
}

int64_t axm_conversion_time(axm_assignment *a, const axm_tensor_node *tensor,
                            axm_element_order *from, axm_element_order *to) {
    if (from == to || tensor->bytes == 0) {
        return 0;
    }
    const axm_known_step *known = find_step(a, from, to);
    return known->transposes > 0 ? time_of(known, tensor) : axm_least_conversion_time(a, tensor);
}

void axm_tally_add(axm_tally *tally, axm_element_order *wanted) {
    axm_assignment *a = tally->assignment;
    while (wanted->mark != tally->mark) {
        wanted->mark = tally->mark;
        const axm_known_step *known = find_step(a, tally->produced, wanted);
        if (known->transposes == 0) {
            axm_element_order *source =
                axm_order_source(&a->catalog->orders, tally->produced, wanted);
            known = find_step(a, source, wanted);
            wanted = source;
        }
        tally->time = axm_time_add(tally->time, time_of(known, tally->tensor));
    }
}

/* The steps of a loop over a subaxis. Along a whole axis, that is what the first result has. */
static double loop_size(const axm_assignment *a, const axm_op_rule *rule,
                        const axm_subaxis *subaxis) {
    const uint32_t bit = axm_axis_bit(subaxis->axis);
    if ((rule->whole_bits & bit) == 0 || rule->operand_count == rule->term_count) {
        return size_of(a, subaxis->extent);
    }
    const axm_term *result = &rule->terms[rule->operand_count];
    return (result->axis_bits & bit) != 0 ? size_of(a, axm_subaxis_extent(rule, result, subaxis))
                                          : 1;
}

/*
 * An operator's run covers its innermost subaxes, as far as it treats them alike: 4 for a broadcast
 * of [32,1] over [HW,32,4]. A slice or a concatenation then goes on along its own axis, for as far
 * as each operand or result reaches. A gather does not.
 */
static double short_runs_time(const axm_assignment *a, const axm_arrangement *arrangement) {
    const axm_op_rule *rule = arrangement->rule;
    const axm_subaxis *first = arrangement->subaxes.items;
    const axm_subaxis *end = first + arrangement->subaxes.count;
    const uint32_t alike = end > first ? rule->alike[end[-1].axis] : 0;
    double length = 1;
    for (; end > first && (alike & axm_axis_bit(end[-1].axis)) != 0; end--) {
        length *= size_of(a, end[-1].extent);
    }
    const bool goes_on =
        end > first && (rule->whole_bits & ~rule->gathered_bits & axm_axis_bit(end[-1].axis)) != 0;
    double count = 1;
    for (const axm_subaxis *outer = first; outer < (goes_on ? end - 1 : end); outer++) {
        count *= loop_size(a, rule, outer);
    }
    if (!goes_on) {
        return run_time(a, count, length);
    }
    const uint32_t spanned = rule->long_bits & ~rule->whole_bits;
    double sides[2] = {0, 0}; /* reading, and writing */
    for (int t = 0; t < rule->term_count; t++) {
        const axm_term *term = &rule->terms[t];
        if ((term->axis_bits & axm_axis_bit(end[-1].axis)) != 0 &&
            (spanned & ~term->long_bits) == 0) {
            const double reach = size_of(a, axm_subaxis_extent(rule, term, &end[-1]));
            sides[t >= rule->operand_count] += run_time(a, count, length * reach);
        }
    }
    return sides[0] > sides[1] ? sides[0] : sides[1];
}

/*
 * Whether an arrangement pays a clause's cost. Subaxes leave out the axes of extent 1, so an
 * "innermost" clause that names only those is never met.
 */
static bool meets(const axm_arrangement *arrangement, const axm_priced_clause *clause) {
    const axm_subaxes *subaxes = &arrangement->subaxes;
    const uint32_t named = axm_innermost_bits(clause->innermost);
    uint32_t left = named & arrangement->rule->long_bits;
    bool met = named == 0 || left != 0;
    for (int64_t i = subaxes->count - 1, last = AXM_MAX_AXES; met && i >= 0; i--) {
        const axm_subaxis *subaxis = &subaxes->items[i];
        const int place = (unsigned char)clause->innermost[subaxis->axis];
        met = (left == 0 || (place > 0 && place <= last)) &&
              (subaxis->place == 0 || (clause->whole_bits & axm_axis_bit(subaxis->axis)) == 0);
        left &= ~axm_axis_bit(subaxis->axis);
        last = place;
    }
    return met;
}

/* No term has all the axes, as in a product of matrices. Such kernels make their own tiles. */
static bool is_contraction(const axm_op_rule *rule) {
    for (int t = 0; t < rule->term_count; t++) {
        if ((rule->long_bits & ~rule->terms[t].axis_bits) == 0) {
            return false;
        }
    }
    return true;
}

static int64_t arrangement_time(const axm_assignment *a, const axm_arrangement *arrangement) {
    const axm_op_rule *rule = arrangement->rule;
    int64_t time = arrangement->listed >= 0 ? rule->listed.items[arrangement->listed].cost : 0;
    for (int i = 0; i < rule->priced.count; i++) {
        time += meets(arrangement, &rule->priced.items[i]) ? rule->priced.items[i].cost : 0;
    }
    /* A rule that demands its innermost axes has the same runs in every order. */
    const bool runs_vary =
        rule->kind == AXM_RULE_FREE && rule->innermost_bits == 0 && !is_contraction(rule);
    return axm_time_add(time, runs_vary ? limited(a, short_runs_time(a, arrangement)) : 0);
}

bool axm_arrangement_weigh(axm_assignment *a, axm_arrangement *arrangement) {
    const axm_op_rule *rule = arrangement->rule;
    if (arrangement->assignment == a->graph->assignment_count) {
        return arrangement->fits;
    }
    arrangement->assignment = a->graph->assignment_count;
    arrangement->cost.time = arrangement_time(a, arrangement);
    arrangement->default_forms = arrangement->forms;
    arrangement->fits = true;
    if (arrangement->forms == NULL) {
        axm_subaxes dimensions = axm_dimensions_of(a->catalog, arrangement);
        const int64_t count = dimensions.count;
        const int limit = (int)axm_max(a->graph->target.max_rank, rule->rank);
        arrangement->fits = arrangement == rule->seeds.items[0] ||
                            axm_dimensions_squeeze(a->catalog, rule, limit, &dimensions);
        arrangement->is_squeezed = dimensions.count < count;
        arrangement->dimensions = axm_arena_copy(&a->arena, &dimensions, sizeof dimensions);
    }
    return arrangement->fits;
}
