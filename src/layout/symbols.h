/*
 * Extents that are not numbers. One int64_t says any extent, in shapes, maps and graphs alike:
 *
 *     0 or more     that number
 *     AXM_UNKNOWN   an extent that nobody has named, so that nothing follows from it
 *     below that    a number times symbols, such as 2*h*w, kept in an axm_symbols
 *
 * Equal products are the same int64_t, so == compares them. Where `symbols` is NULL, every value is
 * a number, and may be negative.
 */
#ifndef AXM_LAYOUT_SYMBOLS_H
#define AXM_LAYOUT_SYMBOLS_H

#include <axismap/layout.h>

#include "support/arithmetic.h"
#include "support/table.h"
#include "support/text.h"

typedef struct axm_symbol {
    const char *name; /* or NULL for the count of blocks of size `block` that hold `whole` */
    int64_t whole;
    int64_t block;
    int64_t size; /* a guess of its value */
    int64_t extent;
} axm_symbol;

typedef struct axm_product {
    int64_t number;
    int32_t count;
    int32_t symbols[AXM_MAX_FACTORS]; /* places in the list of symbols: ascending, with repeats */
} axm_product;

typedef struct axm_symbols axm_symbols;
typedef bool axm_extent_operation(axm_symbols *symbols, int64_t a, int64_t b, int64_t *result);

struct axm_symbols {
    /* Reached through pointers, so that firmware which has only numbers links no allocator. */
    axm_extent_operation *multiply;
    axm_extent_operation *divide;
    axm_extent_operation *count_blocks;

    axm_arena *arena;
    int limit; /* of the symbols in one product */
    AXM_LIST(axm_symbol) symbols;
    AXM_LIST(const axm_product *) products; /* the extent -2 is the first */
    axm_table product_table;
    axm_table block_table;
};

/* `limit` is at most AXM_MAX_FACTORS. Once the arena has failed, every new extent is 1. */
void axm_symbols_init(axm_symbols *symbols, axm_arena *arena, int limit);

int64_t axm_extent_new_symbol(axm_symbols *symbols, const char *name, int64_t size);

/* False past 63 bits, or past the limit of symbols. */
static inline bool axm_extent_multiply(axm_symbols *symbols, int64_t a, int64_t b,
                                       int64_t *product) {
    return symbols == NULL || (a >= 0 && b >= 0) ? axm_checked_multiply(a, b, product)
                                                 : symbols->multiply(symbols, a, b, product);
}

/* False, with nothing written, unless `divisor` divides `dividend` whatever the symbols are. */
static inline bool axm_extent_divide(axm_symbols *symbols, int64_t dividend, int64_t divisor,
                                     int64_t *quotient) {
    if (symbols != NULL && (dividend < 0 || divisor < 0)) {
        return symbols->divide(symbols, dividend, divisor, quotient);
    }
    if (divisor == 0 || dividend % divisor != 0) {
        return false;
    }
    *quotient = dividend / divisor;
    return true;
}

/* Counts the blocks that hold `whole`, and returns whether the last may be partial. */
static inline bool axm_extent_blocks(axm_symbols *symbols, int64_t whole, int64_t block,
                                     int64_t *count) {
    if (block == 1) {
        *count = whole;
        return false;
    }
    if (symbols != NULL && whole < 0) {
        return symbols->count_blocks(symbols, whole, block, count);
    }
    *count = axm_divide_up(whole, block);
    return whole % block != 0;
}

bool axm_extent_is_valid(const axm_symbols *symbols, int64_t extent);

/* Takes a valid extent apart. */
axm_product axm_extent_product(const axm_symbols *symbols, int64_t extent);

/* The number of elements. False as for axm_extent_multiply(). */
bool axm_extent_count(axm_symbols *symbols, const axm_shape *shape, int64_t *count);

/* The extent at the symbols' sizes. False past 63 bits. */
bool axm_extent_weigh(const axm_symbols *symbols, int64_t extent, int64_t *weight);

/* As in "[n,3,2*h*w]". The symbols have names. */
axm_list_text axm_extent_print_shape(const axm_symbols *symbols, const axm_shape *shape);

#endif
