/* A conversion as einops patterns, such as "n (c c1) h w -> n c h w c1", without pads or flips. */
#include "index/languages/arrays.h"

/* An axis's top digit is "c", and those below it are "c1", "c2" and so on. */
static void print_name(axm_text *text, const axm_map *map, const axm_digit *digit) {
    int above = 0;
    for (int i = 0; i < map->count; i++) {
        above += map->digits[i].axis == digit->axis && map->digits[i].step > digit->step ? 1 : 0;
    }
    axm_text_append(text, "%c%.0d", 'a' + digit->axis, above);
}

static int end_of_dimension(const axm_map *map, int first, int dimension) {
    while (first < map->count && map->digits[first].dimension == dimension) {
        first++;
    }
    return first;
}

static void print_side(axm_text *text, const axm_map *map) {
    for (int dimension = 0, first = 0; dimension < map->rank; dimension++) {
        const int end = end_of_dimension(map, first, dimension);
        const int count = end - first;
        axm_text_append(text, "%s%s", dimension > 0 ? " " : "", count > 1 ? "(" : "");
        for (; first < end; first++) {
            print_name(text, map, &map->digits[first]);
            axm_text_append(text, "%s", first + 1 < end ? " " : "");
        }
        axm_text_append(text, "%s", count > 1 ? ")" : count == 0 ? "1" : "");
    }
}

/* Prints all sizes but one of each dimension, which einops infers: an unknown one, if any. */
static void print_sizes(axm_text *text, const axm_map *map) {
    for (int dimension = 0, first = 0; dimension < map->rank; dimension++) {
        const int end = end_of_dimension(map, first, dimension);
        int inferred = first;
        for (int i = end - 1; i >= first; i--) {
            inferred = map->digits[i].extent <= 0 ? i : inferred;
        }
        for (; first < end; first++) {
            if (first != inferred) {
                axm_text_append(text, ", ");
                print_name(text, map, &map->digits[first]);
                axm_text_append(text, "=");
                axm_formula_print(text, &axm_python_syntax,
                                  axm_extent_formula(map->symbols, map->digits[first].extent));
            }
        }
    }
}

static bool changes_nothing(const axm_rearrangement *r) {
    bool same = r->from.rank == r->to.rank;
    for (int i = 0; same && i < r->from.count; i++) {
        const axm_digit *a = &r->from.digits[i];
        const axm_digit *b = &r->to.digits[i];
        same = a->axis == b->axis && a->step == b->step && a->dimension == b->dimension;
    }
    return same;
}

axm_status axm_print_einops(const axm_steps *steps, axm_text *text, axm_error *error) {
    if (steps->first_token[0] != '\0') {
        return AXM_FAIL(error, AXM_UNSUPPORTED,
                        "from \"%s\" to \"%s\", \"%s\" needs a %s, which einops lacks; use numpy "
                        "or torch",
                        axm_layout_spelling(&steps->from).text,
                        axm_layout_spelling(&steps->to).text, steps->first_token,
                        steps->first_token[0] == '-' ? "flip" : "pad");
    }
    for (int i = 0, done = 0; i < steps->rearrangement_count; i++) {
        const axm_rearrangement *r = &steps->rearrangements[i];
        for (; done < r->position; done++) {
            if (steps->items[done].kind == AXM_STEP_SLICE) {
                axm_print_slice(text, &steps->items[done]);
            }
        }
        if (!changes_nothing(r) || steps->count == 0) {
            axm_text_append(text, "x = einops.rearrange(x, \"");
            print_side(text, &r->from);
            axm_text_append(text, " -> ");
            print_side(text, &r->to);
            axm_text_append(text, "\"");
            print_sizes(text, &r->from);
            axm_text_append(text, ")\n");
        }
    }
    return AXM_OK;
}
