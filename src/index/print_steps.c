/* Prints a conversion's steps: the extents that they need, and then the chosen language. */
#include <inttypes.h>

#include "index/languages/arrays.h"

static bool is_needed(const axm_steps *steps, char axis) {
    bool needed = false;
    for (const axm_step *step = steps->items; step < steps->items + steps->count; step++) {
        for (int i = 0; i < step->argument_count; i++) {
            needed = needed || axm_formula_uses(step->arguments[i], (const char[]){axis, '\0'});
        }
    }
    return needed;
}

/* Prints code that reads an extent from the shape of `x`, or a comment if that cannot tell it. */
static void print_extent(const axm_steps *steps, const axm_factor *letter, axm_text *text) {
    const axm_layout *layout = &steps->from;
    bool is_readable = layout->pitches[letter->dimension] == 0;
    int64_t others = 1;
    for (const axm_factor *f = layout->factors; f < layout->factors + layout->factor_count; f++) {
        if (f != letter && f->dimension == letter->dimension) {
            is_readable = is_readable && !axm_factor_is_open(f, &steps->extents);
            others *= is_readable ? axm_factor_extent(layout, f, &steps->extents) : 1;
        }
    }
    if (!is_readable || others == 0) {
        axm_text_append(text, "# Set %c first: the shape of x does not tell it.\n", letter->axis);
        return;
    }
    const int64_t block = axm_layout_block_product(layout, letter->axis);
    axm_text_append(text, "%c = x.shape[%d]", letter->axis, letter->dimension);
    if (others % block == 0 && others > block) {
        axm_text_append(text, " // %" PRId64, others / block);
    } else if (others % block != 0 && others > 1) {
        axm_text_append(text, " // %" PRId64 " * %" PRId64, others, block);
    } else if (others % block != 0) {
        axm_text_append(text, " * %" PRId64, block);
    }
    axm_text_append(text, "%s\n", block > 1 ? "  # or less, if x is padded" : "");
}

static void print_extents(const axm_steps *steps, axm_text *text) {
    for (int i = 0; i < steps->from.factor_count; i++) {
        const axm_factor *factor = &steps->from.factors[i];
        if (axm_factor_is_open(factor, &steps->extents) && is_needed(steps, factor->axis)) {
            print_extent(steps, factor, text);
        }
    }
}

axm_status axm_steps_print(const axm_steps *steps, const char *language, const char *pad,
                           axm_text *text, axm_error *error) {
    const bool is_numpy = axm_same_word(language, "numpy");
    print_extents(steps, text);
    if (is_numpy || axm_same_word(language, "torch")) {
        (is_numpy ? axm_print_numpy : axm_print_torch)(steps, pad, text);
        return AXM_OK;
    }
    if (axm_same_word(language, "einops")) {
        return axm_print_einops(steps, text, error);
    }
    return AXM_FAIL(
        error, AXM_INVALID,
        "\"%.64s\" is not a language for a conversion; use numpy, torch, einops or json", language);
}
