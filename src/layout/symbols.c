#include "layout/symbols.h"

#include <inttypes.h>
#include <string.h>

typedef struct kept_product {
    axm_product product;
    int64_t extent;
} kept_product;

typedef struct kept_blocks {
    int64_t whole;
    int64_t block;
    int64_t extent;
} kept_blocks;

axm_product axm_extent_product(const axm_symbols *symbols, int64_t extent) {
    return extent >= 0 ? (axm_product){.number = extent} : *symbols->products.items[-2 - extent];
}

static int64_t extent_of(axm_symbols *symbols, const axm_product *key) {
    if (key->count == 0 || key->number == 0) {
        return key->number;
    }
    const size_t key_size = offsetof(axm_product, symbols) + (size_t)key->count * sizeof(int32_t);
    kept_product *kept =
        axm_table_intern(&symbols->product_table, symbols->arena, key, key_size, sizeof *kept);
    if (kept != NULL && kept->extent == 0 &&
        AXM_APPEND(symbols->arena, symbols->products, &kept->product)) {
        kept->extent = -1 - symbols->products.count;
    }
    return symbols->arena->failed || kept == NULL ? 1 : kept->extent;
}

static int64_t add_symbol(axm_symbols *symbols, axm_symbol symbol) {
    symbol.extent = extent_of(symbols, &(axm_product){1, 1, {symbols->symbols.count}});
    return !symbols->arena->failed && AXM_APPEND(symbols->arena, symbols->symbols, symbol)
               ? symbol.extent
               : 1;
}

int64_t axm_extent_new_symbol(axm_symbols *symbols, const char *name, int64_t size) {
    name = axm_arena_copy_text(symbols->arena, name);
    return add_symbol(symbols, (axm_symbol){.name = name, .size = size});
}

bool axm_extent_is_valid(const axm_symbols *symbols, int64_t extent) {
    return extent >= 0 || (extent <= -2 && -2 - extent < symbols->products.count);
}

static bool multiply(axm_symbols *symbols, int64_t a, int64_t b, int64_t *result) {
    const axm_product x = axm_extent_product(symbols, a);
    const axm_product y = axm_extent_product(symbols, b);
    axm_product z = {0};
    if (x.count + y.count > symbols->limit ||
        !axm_checked_multiply(x.number, y.number, &z.number)) {
        return false;
    }
    for (int i = 0, j = 0; i < x.count || j < y.count;) {
        const bool from_x = j == y.count || (i < x.count && x.symbols[i] < y.symbols[j]);
        z.symbols[z.count++] = from_x ? x.symbols[i++] : y.symbols[j++];
    }
    *result = extent_of(symbols, &z);
    return true;
}

static bool divide(axm_symbols *symbols, int64_t dividend, int64_t divisor, int64_t *quotient) {
    const axm_product x = axm_extent_product(symbols, dividend);
    const axm_product y = axm_extent_product(symbols, divisor);
    if (y.number == 0 || x.number % y.number != 0) {
        return false;
    }
    axm_product z = {.number = x.number / y.number};
    int cancelled = 0;
    for (int i = 0; i < x.count; i++) {
        if (cancelled < y.count && x.symbols[i] == y.symbols[cancelled]) {
            cancelled++;
        } else {
            z.symbols[z.count++] = x.symbols[i];
        }
    }
    if (cancelled < y.count) {
        return false;
    }
    *quotient = extent_of(symbols, &z);
    return true;
}

static bool count_blocks(axm_symbols *symbols, int64_t whole, int64_t block, int64_t *count) {
    if (divide(symbols, whole, block, count)) {
        return false;
    }
    const kept_blocks key = {whole, block, 0};
    kept_blocks *kept = axm_table_intern(&symbols->block_table, symbols->arena, &key,
                                         offsetof(kept_blocks, extent), sizeof key);
    if (kept != NULL && kept->extent == 0) {
        kept->extent = add_symbol(symbols, (axm_symbol){.whole = whole, .block = block, .size = 1});
    }
    *count = kept != NULL ? kept->extent : 1;
    return true;
}

void axm_symbols_init(axm_symbols *symbols, axm_arena *arena, int limit) {
    *symbols = (axm_symbols){multiply, divide, count_blocks, .arena = arena, .limit = limit};
}

bool axm_extent_count(axm_symbols *symbols, const axm_shape *shape, int64_t *count) {
    /* Zeros come last, so that they hide no overflow among the others. */
    bool fits = true;
    bool empty = false;
    *count = 1;
    for (int i = 0; fits && i < shape->rank; i++) {
        empty = empty || shape->extents[i] == 0;
        fits = shape->extents[i] == 0 ||
               axm_extent_multiply(symbols, *count, shape->extents[i], count);
    }
    *count = empty ? 0 : *count;
    return fits;
}

bool axm_extent_weigh(const axm_symbols *symbols, int64_t extent, int64_t *weight) {
    const axm_product x = axm_extent_product(symbols, extent);
    bool fits = true;
    *weight = x.number;
    for (int i = 0; fits && i < x.count; i++) {
        fits = axm_checked_multiply(*weight, symbols->symbols.items[x.symbols[i]].size, weight);
    }
    return fits;
}

axm_list_text axm_extent_print_shape(const axm_symbols *symbols, const axm_shape *shape) {
    axm_list_text list;
    axm_text text = {list.text, sizeof list.text, 0};
    axm_text_append(&text, "[");
    for (int d = 0; d < shape->rank; d++) {
        const axm_product x = axm_extent_product(symbols, shape->extents[d]);
        const bool has_number = x.number != 1 || x.count == 0;
        axm_text_append(&text, "%s", d > 0 ? "," : "");
        if (has_number) {
            axm_text_append(&text, "%" PRId64, x.number);
        }
        for (int i = 0; i < x.count; i++) {
            axm_text_append(&text, "%s%s", i > 0 || has_number ? "*" : "",
                            symbols->symbols.items[x.symbols[i]].name);
        }
    }
    axm_text_append(&text, "]");
    return list;
}
