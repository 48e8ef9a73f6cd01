/* Building formulas, which are simplified as they are made, and printing them. */
#ifndef AXM_INDEX_EXPRESSION_H
#define AXM_INDEX_EXPRESSION_H

#include <axismap/expression.h>

#include "support/arena.h"
#include "support/text.h"

typedef const axm_expression *axm_formula;

/*
 * These never give NULL: once the arena has failed they give a stand-in, so check it in the end.
 * Numbers are folded unchecked, so the caller must have bounded the layout's size.
 */
axm_formula axm_constant(axm_arena *arena, int64_t number);
axm_formula axm_variable(axm_arena *arena, const char *name); /* keeps the pointer */
axm_formula axm_letter(axm_arena *arena, char letter);
axm_formula axm_sum(axm_arena *arena, axm_formula a, axm_formula b);
axm_formula axm_difference(axm_arena *arena, axm_formula a, axm_formula b);
axm_formula axm_times(axm_arena *arena, axm_formula a, axm_formula b);
axm_formula axm_quotient(axm_arena *arena, axm_formula a, axm_formula b);
axm_formula axm_remainder(axm_arena *arena, axm_formula a, axm_formula b);

/* `a` divided by `block` and rounded up; and `a` rounded up to a multiple of `block`. */
axm_formula axm_block_count(axm_arena *arena, axm_formula a, int64_t block);
axm_formula axm_round_up(axm_arena *arena, axm_formula a, int64_t block);

static inline bool axm_is_number(axm_formula a) {
    return a->kind == AXM_EXPRESSION_NUMBER;
}

static inline bool axm_equals_number(axm_formula a, int64_t number) {
    return axm_is_number(a) && a->number == number;
}

/* Whether two formulas are the same tree. Different trees may still have equal values. */
bool axm_same_formula(axm_formula a, axm_formula b);

bool axm_formula_uses(axm_formula a, const char *symbol);

/* What languages differ in. */
typedef struct axm_syntax {
    const char *divide;
    const char *modulo;
    bool has_bits; /* powers of two divide with >> and & */
} axm_syntax;

extern const axm_syntax axm_c_syntax;
extern const axm_syntax axm_python_syntax;     /* with // and %, for symbols of any kind */
extern const axm_syntax axm_python_bit_syntax; /* with >> and &, which arrays compute faster */

/* A whole expression, without parentheses around it: never put an operator beside one. */
void axm_formula_print(axm_text *text, const axm_syntax *syntax, axm_formula a);

/* Prints "a < b". In C, & binds less tightly than <, so a side may need parentheses. */
void axm_less_print(axm_text *text, const axm_syntax *syntax, axm_formula a, axm_formula b);

void axm_formulas_print(axm_text *text, const axm_syntax *syntax, const axm_formula *list,
                        int count, const char *separator);

/* Room for any extent, stride or size: for each axis " * ((C + number) // number)", and so on. */
typedef struct axm_formula_text {
    char text[2048];
} axm_formula_text;

/* An extent, a stride or a size in Python's syntax, by value. */
axm_formula_text axm_formula_spelling(axm_formula a);

#endif
