#include "index/expression.h"

#include <inttypes.h>
#include <string.h>

#include "support/arithmetic.h"

static axm_formula make(axm_arena *arena, axm_expression value) {
    static const axm_expression stand_in = {.kind = AXM_EXPRESSION_NUMBER, .number = 1};
    const axm_formula copy = axm_arena_copy(arena, &value, sizeof value);
    return copy != NULL ? copy : &stand_in;
}

static axm_formula operation(axm_arena *arena, axm_expression_kind kind, axm_formula a,
                             axm_formula b) {
    return make(arena, (axm_expression){.kind = kind, .left = a, .right = b});
}

axm_formula axm_constant(axm_arena *arena, int64_t number) {
    return make(arena, (axm_expression){.kind = AXM_EXPRESSION_NUMBER, .number = number});
}

axm_formula axm_variable(axm_arena *arena, const char *name) {
    return make(arena, (axm_expression){.kind = AXM_EXPRESSION_SYMBOL, .symbol = name});
}

axm_formula axm_letter(axm_arena *arena, char letter) {
    const char *name = axm_arena_copy(arena, (const char[]){letter, '\0'}, 2);
    return axm_variable(arena, name != NULL ? name : "");
}

/* Whether `a` is an operation of this kind on a number. A product has its number on the right. */
static bool ends_in_number(axm_formula a, axm_expression_kind kind) {
    return a->kind == kind && axm_is_number(a->right);
}

axm_formula axm_sum(axm_arena *arena, axm_formula a, axm_formula b) {
    if (axm_is_number(a) && axm_is_number(b)) {
        return axm_constant(arena, a->number + b->number);
    }
    if (axm_equals_number(a, 0) || axm_equals_number(b, 0)) {
        return axm_equals_number(a, 0) ? b : a;
    }
    if (b->kind == AXM_EXPRESSION_ADD) {
        return axm_sum(arena, axm_sum(arena, a, b->left), b->right);
    }
    return operation(arena, AXM_EXPRESSION_ADD, a, b);
}

axm_formula axm_difference(axm_arena *arena, axm_formula a, axm_formula b) {
    if (axm_is_number(a) && axm_is_number(b)) {
        return axm_constant(arena, a->number - b->number);
    }
    if (axm_same_formula(a, b)) {
        return axm_constant(arena, 0);
    }
    return axm_equals_number(b, 0) ? a : operation(arena, AXM_EXPRESSION_SUBTRACT, a, b);
}

/* Returns a product's constant factor. `*rest` gets its other factors, or NULL if it has none. */
static int64_t split_product(axm_formula a, axm_formula *rest) {
    const bool has_number = ends_in_number(a, AXM_EXPRESSION_MULTIPLY);
    *rest = axm_is_number(a) ? NULL : has_number ? a->left : a;
    return axm_is_number(a) ? a->number : has_number ? a->right->number : 1;
}

axm_formula axm_times(axm_arena *arena, axm_formula a, axm_formula b) {
    const int64_t number = split_product(a, &a) * split_product(b, &b);
    if (number == 0 || (a == NULL && b == NULL)) {
        return axm_constant(arena, number);
    }
    axm_formula rest = a != NULL ? a : b;
    if (a != NULL && b != NULL) {
        /* a*(b*c) becomes a*b*c, so that equal products are equal trees. */
        const bool nested = b->kind == AXM_EXPRESSION_MULTIPLY;
        rest = operation(arena, AXM_EXPRESSION_MULTIPLY, nested ? axm_times(arena, a, b->left) : a,
                         nested ? b->right : b);
    }
    return number == 1
               ? rest
               : operation(arena, AXM_EXPRESSION_MULTIPLY, rest, axm_constant(arena, number));
}

axm_formula axm_quotient(axm_arena *arena, axm_formula a, axm_formula b) {
    if (axm_equals_number(b, 1) || axm_equals_number(a, 0)) {
        return a;
    }
    if (axm_is_number(a) && axm_is_number(b)) {
        return axm_constant(arena, a->number / b->number);
    }
    if (axm_is_number(b) && ends_in_number(a, AXM_EXPRESSION_DIVIDE)) {
        return axm_quotient(arena, a->left, axm_times(arena, a->right, b));
    }
    return operation(arena, AXM_EXPRESSION_DIVIDE, a, b);
}

axm_formula axm_remainder(axm_arena *arena, axm_formula a, axm_formula b) {
    if (axm_equals_number(b, 1) || axm_equals_number(a, 0)) {
        return axm_constant(arena, 0);
    }
    if (axm_is_number(a) && axm_is_number(b)) {
        return axm_constant(arena, a->number % b->number);
    }
    return operation(arena, AXM_EXPRESSION_MODULO, a, b);
}

axm_formula axm_block_count(axm_arena *arena, axm_formula a, int64_t block) {
    if (axm_is_number(a)) {
        return axm_constant(arena, axm_divide_up(a->number, block));
    }
    if (ends_in_number(a, AXM_EXPRESSION_MULTIPLY) && a->right->number % block == 0) {
        return axm_times(arena, a->left, axm_constant(arena, a->right->number / block));
    }
    return axm_quotient(arena, axm_sum(arena, a, axm_constant(arena, block - 1)),
                        axm_constant(arena, block));
}

axm_formula axm_round_up(axm_arena *arena, axm_formula a, int64_t block) {
    return axm_times(arena, axm_block_count(arena, a, block), axm_constant(arena, block));
}

bool axm_same_formula(axm_formula a, axm_formula b) {
    if (a->kind != b->kind) {
        return false;
    }
    if (a->left != NULL) {
        return axm_same_formula(a->left, b->left) && axm_same_formula(a->right, b->right);
    }
    return axm_is_number(a) ? a->number == b->number : strcmp(a->symbol, b->symbol) == 0;
}

bool axm_formula_uses(axm_formula a, const char *symbol) {
    if (a->left != NULL) {
        return axm_formula_uses(a->left, symbol) || axm_formula_uses(a->right, symbol);
    }
    return !axm_is_number(a) && strcmp(a->symbol, symbol) == 0;
}

const axm_syntax axm_c_syntax = {" / ", " % ", true};
const axm_syntax axm_python_syntax = {" // ", " % ", false};
const axm_syntax axm_python_bit_syntax = {" // ", " % ", true};

static bool is_sum(axm_formula a) {
    return a->kind == AXM_EXPRESSION_ADD || a->kind == AXM_EXPRESSION_SUBTRACT;
}

static bool is_division(axm_formula a) {
    return a->kind == AXM_EXPRESSION_DIVIDE || a->kind == AXM_EXPRESSION_MODULO;
}

static bool is_by_power_of_two(axm_formula a) {
    return is_division(a) && axm_is_number(a->right) &&
           (a->right->number & (a->right->number - 1)) == 0;
}

/* Whether `a` is "(x / 8)*8" or "y*(x / 8)*8", for a power of two: it only clears x's low bits. */
static bool ends_in_mask(const axm_syntax *syntax, axm_formula a) {
    if (!syntax->has_bits || !ends_in_number(a, AXM_EXPRESSION_MULTIPLY)) {
        return false;
    }
    const axm_formula last = a->left->kind == AXM_EXPRESSION_MULTIPLY ? a->left->right : a->left;
    return last->kind == AXM_EXPRESSION_DIVIDE && is_by_power_of_two(last) &&
           last->right->number == a->right->number;
}

static bool prints_as_bits(const axm_syntax *syntax, axm_formula a) {
    return (syntax->has_bits && is_by_power_of_two(a)) ||
           (ends_in_mask(syntax, a) && a->left->kind == AXM_EXPRESSION_DIVIDE);
}

/* Gives more parentheses than the grammar needs: few readers know how tightly >> and & bind. */
static bool needs_parentheses(const axm_syntax *syntax, axm_formula parent, axm_formula child,
                              bool is_right) {
    if (child->left == NULL) {
        return false;
    }
    if (prints_as_bits(syntax, parent) || prints_as_bits(syntax, child)) {
        return true;
    }
    if (is_sum(parent)) {
        return is_right && is_sum(child);
    }
    return is_right || is_sum(child) || is_division(parent) != is_division(child);
}

static void print_enclosed(axm_text *text, const axm_syntax *syntax, axm_formula a, bool enclosed) {
    axm_text_append(text, "%s", enclosed ? "(" : "");
    axm_formula_print(text, syntax, a);
    axm_text_append(text, "%s", enclosed ? ")" : "");
}

static void print_operand(axm_text *text, const axm_syntax *syntax, axm_formula parent,
                          bool is_right) {
    const axm_formula child = is_right ? parent->right : parent->left;
    print_enclosed(text, syntax, child, needs_parentheses(syntax, parent, child, is_right));
}

static int log2_of(int64_t power) {
    int shift = 0;
    while (power >> shift > 1) {
        shift++;
    }
    return shift;
}

/* Prints y*(x / 8)*8 as y*(x & ~7), so that a compiler can hoist the padded extent out of loops. */
static void print_mask(axm_text *text, const axm_syntax *syntax, axm_formula a) {
    const bool has_factor = a->left->kind == AXM_EXPRESSION_MULTIPLY;
    if (has_factor) {
        print_operand(text, syntax, a->left, false);
        axm_text_append(text, "*(");
    }
    print_operand(text, syntax, has_factor ? a->left->right : a->left, false);
    axm_text_append(text, " & ~%" PRId64 "%s", a->right->number - 1, has_factor ? ")" : "");
}

void axm_formula_print(axm_text *text, const axm_syntax *syntax, axm_formula a) {
    if (axm_is_number(a)) {
        axm_text_append(text, "%" PRId64, a->number);
        return;
    }
    if (a->left == NULL) {
        axm_text_append(text, "%s", a->symbol);
        return;
    }
    if (ends_in_mask(syntax, a)) {
        print_mask(text, syntax, a);
        return;
    }
    print_operand(text, syntax, a, false);
    if (!prints_as_bits(syntax, a)) {
        const char *const signs[] = {" + ", " - ", "*", syntax->divide, syntax->modulo};
        axm_text_append(text, "%s", signs[a->kind - AXM_EXPRESSION_ADD]);
        print_operand(text, syntax, a, true);
    } else if (a->kind == AXM_EXPRESSION_DIVIDE) {
        axm_text_append(text, " >> %d", log2_of(a->right->number));
    } else {
        axm_text_append(text, " & %" PRId64, a->right->number - 1);
    }
}

void axm_less_print(axm_text *text, const axm_syntax *syntax, axm_formula a, axm_formula b) {
    print_enclosed(text, syntax, a, prints_as_bits(syntax, a));
    axm_text_append(text, " < ");
    print_enclosed(text, syntax, b, prints_as_bits(syntax, b));
}

void axm_formulas_print(axm_text *text, const axm_syntax *syntax, const axm_formula *list,
                        int count, const char *separator) {
    for (int i = 0; i < count; i++) {
        axm_text_append(text, "%s", i > 0 ? separator : "");
        axm_formula_print(text, syntax, list[i]);
    }
}

axm_formula_text axm_formula_spelling(axm_formula a) {
    axm_formula_text spelling;
    axm_formula_print(&(axm_text){spelling.text, sizeof spelling.text, 0}, &axm_python_syntax, a);
    return spelling;
}
