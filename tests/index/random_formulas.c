/*
 * Prints random formulas for test_printers.py. Each line has a value, worked out apart from the
 * simplifier, and then the formula in each syntax. Every other line is a comparison.
 */
#include <inttypes.h>
#include <stdio.h>

#include "index/expression.h"
#include "support/random.h"

typedef struct sample {
    axm_formula formula;
    int64_t value;
} sample;

static sample draw(axm_arena *arena, random_state *random, int depth) {
    static const int64_t symbols[] = {5, 19, 46};
    static const int64_t numbers[] = {1, 2, 3, 4, 8, 8, 12, 16};
    const int64_t number = numbers[random_between(random, 0, 7)];
    const int64_t choice = random_between(random, 0, depth > 0 ? 11 : 3);
    if (choice < 4 && depth < 3) {
        return choice < 3 ? (sample){axm_letter(arena, (char)('a' + choice)), symbols[choice]}
                          : (sample){axm_constant(arena, number), number};
    }
    const sample a = draw(arena, random, depth - 1);
    const sample b = random_one_in(random, 2) ? draw(arena, random, depth - 1)
                                              : (sample){axm_constant(arena, number), number};
    const int64_t operation = random_between(random, 0, 6);
    if (operation == 0 && a.value >= b.value) {
        return (sample){axm_difference(arena, a.formula, b.formula), a.value - b.value};
    }
    if (operation == 1 && a.value * b.value < 1000000) {
        return (sample){axm_times(arena, a.formula, b.formula), a.value * b.value};
    }
    if (operation == 2 && b.value != 0) {
        return (sample){axm_quotient(arena, a.formula, b.formula), a.value / b.value};
    }
    if (operation == 3 && b.value != 0) {
        return (sample){axm_remainder(arena, a.formula, b.formula), a.value % b.value};
    }
    const int64_t blocks = (a.value + number - 1) / number;
    if (operation == 4) {
        return (sample){axm_block_count(arena, a.formula, number), blocks};
    }
    return operation == 5 ? (sample){axm_round_up(arena, a.formula, number), blocks * number}
                          : (sample){axm_sum(arena, a.formula, b.formula), a.value + b.value};
}

int main(void) {
    const axm_syntax *const syntaxes[] = {&axm_c_syntax, &axm_python_syntax,
                                          &axm_python_bit_syntax};
    random_state random = {1};
    axm_arena arena = {0};
    for (int line = 0; line < 3000; line++) {
        const sample a = draw(&arena, &random, 4);
        const sample b = draw(&arena, &random, 3);
        const bool compares = line % 2 != 0;
        printf("%" PRId64, compares ? a.value < b.value : a.value);
        for (int i = 0; i < 3; i++) {
            char buffer[1024];
            axm_text text = {buffer, sizeof buffer, 0};
            if (compares) {
                axm_less_print(&text, syntaxes[i], a.formula, b.formula);
            } else {
                axm_formula_print(&text, syntaxes[i], a.formula);
            }
            printf("\t%s", buffer);
        }
        printf("\n");
    }
    axm_arena_free(&arena);
    return 0;
}
