/* Each operation on maps is held to the naive reference, element by element. */
#include "layout/ambiguity.h"
#include "layout/map.h"
#include "support/check.h"
#include "support/layout_case.h"

#define DIGIT(axis, extent, step, stride)                                                          \
    { (axis) - 'A', 0, step, extent, stride }

enum { ALL_TOKENS = CASE_BLOCKS | CASE_TOKENS | CASE_SWIZZLE };

static axm_map coalesced(const char *text, const axm_extents *extents, axm_symbols *symbols,
                         const int64_t *strides) {
    axm_layout layout;
    axm_map map;
    assert_ok(axm_layout_parse_literally(&layout, text, &error));
    axm_map_bind(&map, &layout, extents, symbols, strides);
    axm_map_coalesce(&map);
    return map;
}

static axm_map map_of(const char *text, const char *extents_text, const int64_t *strides) {
    axm_extents extents;
    assert_ok(axm_extents_parse(&extents, extents_text, &error));
    return coalesced(text, &extents, NULL, strides);
}

static bool is(const axm_map *map, int count, const axm_digit *digits) {
    axm_map expected = {.count = count};
    memcpy(expected.digits, digits, (size_t)count * sizeof *digits);
    return axm_map_equal(map, &expected);
}

static void spellings_of_one_order_have_the_same_digits(void **state) {
    (void)state;
    const axm_digit expected[] = {DIGIT('C', 3, 8, 120), DIGIT('H', 3, 1, 40), DIGIT('W', 5, 1, 8),
                                  DIGIT('C', 8, 1, 1)};
    const char *const spellings[] = {"NCHW8c", "C(HW8c)N", "-N1CHW2c4c"};
    for (size_t i = 0; i < AXM_COUNT_OF(spellings); i++) {
        const axm_map map = map_of(spellings[i], "N=1 C=20 H=3 W=5", NULL);
        assert_true(is(&map, 4, expected) && map.padded_bits == 1U << ('C' - 'A'));
    }
    const axm_map reversed = map_of("NCH-W8c", "N=1 C=24 H=3 W=5", NULL);
    assert_false(is(&reversed, 4, expected) || reversed.padded_bits != 0);
}

static void steps_and_pitches_reach_the_digits(void **state) {
    (void)state;
    axm_map map = map_of("K(N 2n@1 4n@2%32)", "K=3 N=24", NULL);
    const axm_digit expected[] = {DIGIT('K', 3, 1, 32), DIGIT('N', 3, 8, 8), DIGIT('N', 2, 1, 4),
                                  DIGIT('N', 4, 2, 1)};
    assert_true(is(&map, 4, expected) && map.has_gaps);
    map = map_of("AB^3,3,3", "A=16 B=64", NULL);
    assert_int_equal(axm_map_offset(&map, (const int64_t[AXM_MAX_AXES]){5, 16}), 376);
}

static void strides_decide_what_merges(void **state) {
    (void)state;
    axm_map map = map_of("CW4c", "C=12 W=5", (const int64_t[]){-8, 100, -2});
    assert_true(is(&map, 2, (axm_digit[]){DIGIT('C', 12, 1, -2), DIGIT('W', 5, 1, 100)}));
    map = map_of("3cC2c", "C=30", (const int64_t[]){2, 6, 1});
    assert_true(is(&map, 1, (axm_digit[]){DIGIT('C', 30, 1, 1)}));
    map = map_of("C4c", "C=12", (const int64_t[]){5, 1});
    assert_true(is(&map, 2, (axm_digit[]){DIGIT('C', 3, 4, 5), DIGIT('C', 4, 1, 1)}));
}

static void trimming_leaves_out_the_padding(void **state) {
    (void)state;
    axm_map map = map_of("4cWC2c", "C=5 W=3", NULL);
    axm_map_trim(&map);
    assert_true(
        is(&map, 3, (axm_digit[]){DIGIT('C', 3, 2, 6), DIGIT('W', 3, 1, 2), DIGIT('C', 2, 1, 1)}));
    map = map_of("4cWC2c", "C=2 W=1", NULL);
    axm_map_trim(&map);
    assert_true(is(&map, 1, (axm_digit[]){DIGIT('C', 2, 1, 1)}));
    map = map_of("4cW-C2c", "C=1 W=1", NULL);
    axm_map_trim(&map);
    assert_true(map.count == 0 && map.reversed_bits == 0);
}

static axm_extents extents_of(const layout_case *c) {
    axm_extents extents = {0};
    for (int axis = 0; axis < c->axis_count; axis++) {
        assert_ok(axm_extents_set(&extents, (char)('A' + axis), c->extents[axis], &error));
    }
    return extents;
}

static void check_elements(const layout_case *c, const case_side *side, const axm_map *map) {
    assert_int_equal(map->size, case_stored_count(side));
    for (int64_t offset = 0; offset < map->size; offset++) {
        int64_t expected[AXM_MAX_AXES] = {0};
        int64_t found[AXM_MAX_AXES];
        const bool is_element = case_coordinates(c, side, offset, expected);
        assert_int_equal(axm_map_invert(map, offset, found), is_element);
        assert_true(is_element || map->padded_bits != 0 || map->has_gaps);
        if (is_element) {
            assert_memory_equal(found, expected, sizeof found);
            assert_int_equal(axm_map_offset(map, expected), offset);
        }
    }
}

/* Whether both sides put every element in the same place. */
static bool place_alike(const layout_case *c, const axm_map *target) {
    bool alike = true;
    for (int64_t offset = 0; offset < case_stored_count(&c->source); offset++) {
        int64_t at[AXM_MAX_AXES] = {0};
        alike = alike && (!case_coordinates(c, &c->source, offset, at) ||
                          axm_map_offset(target, at) == offset);
    }
    return alike;
}

static void coalescing_and_inverting(void **state) {
    (void)state;
    random_state random = {11};
    int equal_count = 0;
    for (int round = 0; round < 3000; round++) {
        static layout_case c;
        case_make(&c, &random, round % 2 == 0 ? CASE_BLOCKS : ALL_TOKENS, round < 500 ? 500 : 12);
        const axm_extents extents = extents_of(&c);
        axm_map source = coalesced(c.source.text, &extents, NULL, NULL);
        axm_map target = coalesced(c.target.text, &extents, NULL, NULL);
        check_elements(&c, &c.target, &target);
        axm_map_trim(&source);
        axm_map_trim(&target);
        check_elements(&c, &c.target, &target);
        if (source.size > 0 && source.reversed_bits == 0 && target.reversed_bits == 0 &&
            source.swizzle.bits == 0 && target.swizzle.bits == 0) {
            assert_int_equal(axm_map_equal(&source, &target), place_alike(&c, &target));
            equal_count += axm_map_equal(&source, &target) ? 1 : 0;
        }
    }
    assert_true(equal_count > 20);
}

static void refining(void **state) {
    (void)state;
    random_state random = {12};
    int counts[2] = {0, 0};
    for (int round = 0; round < 1000; round++) {
        static layout_case c;
        case_make(&c, &random, ALL_TOKENS, 500);
        const axm_extents extents = extents_of(&c);
        axm_map a = coalesced(c.source.text, &extents, NULL, NULL);
        axm_map b = coalesced(c.target.text, &extents, NULL, NULL);
        axm_map_trim(&a);
        axm_map_trim(&b);
        const uint32_t failed_bits = axm_map_refine(&a, &b, AXM_ALL_AXES);
        counts[failed_bits != 0]++;
        check_elements(&c, &c.source, &a);
        check_elements(&c, &c.target, &b);
        uint32_t unpaired_bits = 0;
        for (const axm_digit *d = a.digits; d < a.digits + a.count; d++) {
            const axm_digit *other = axm_map_find(&b, d->axis, d->step);
            unpaired_bits |= other == NULL || other->extent != d->extent ? 1U << d->axis : 0;
        }
        assert_int_equal(unpaired_bits, failed_bits);
    }
    assert_true(counts[0] > 100 && counts[1] > 5);
}

static void composing(void **state) {
    (void)state;
    random_state random = {13};
    int composed_count = 0;
    for (int round = 0; round < 3000; round++) {
        static layout_case c;
        case_make(&c, &random, round % 2 == 0 ? CASE_BLOCKS : ALL_TOKENS, 500);
        const axm_extents extents = extents_of(&c);
        axm_map from = coalesced(c.source.text, &extents, NULL, NULL);
        axm_map to = coalesced(c.target.text, &extents, NULL, NULL);
        axm_map both;
        if (!axm_map_compose(&both, &from, &to)) {
            continue;
        }
        composed_count += both.count > 1 ? 1 : 0;
        for (int64_t offset = 0; offset < from.size; offset++) {
            int64_t read[CASE_MAX_AXES] = {0};
            int64_t written[CASE_MAX_AXES] = {0};
            const int64_t moved = axm_map_offset(&both, (const int64_t[AXM_MAX_AXES]){offset});
            assert_true(case_coordinates(&c, &c.source, offset, read));
            assert_true(case_coordinates(&c, &c.target, moved, written));
            assert_memory_equal(read, written, sizeof read);
        }
    }
    assert_true(composed_count > 50);
}

static int64_t value_of(const axm_symbols *symbols, int64_t extent) {
    const axm_product product = axm_extent_product(symbols, extent);
    int64_t value = product.number;
    for (int i = 0; i < product.count; i++) {
        const axm_symbol *s = &symbols->symbols.items[product.symbols[i]];
        value *= s->name != NULL ? s->size : axm_divide_up(value_of(symbols, s->whole), s->block);
    }
    return value;
}

static void symbols_give_the_same_map_as_their_values(void **state) {
    (void)state;
    random_state random = {14};
    for (int round = 0; round < 500; round++) {
        static layout_case c;
        case_make(&c, &random, ALL_TOKENS, 500);
        axm_arena arena = {0};
        axm_symbols symbols;
        axm_symbols_init(&symbols, &arena, AXM_MAX_FACTORS);
        axm_extents extents = extents_of(&c);
        for (int axis = 0; axis < c.axis_count; axis++) {
            if (random_one_in(&random, 2)) {
                extents.values[axis] = axm_extent_new_symbol(&symbols, "s", c.extents[axis]);
            }
        }
        axm_map map = coalesced(c.target.text, &extents, &symbols, NULL);
        for (axm_digit *d = map.digits; d < map.digits + map.count; d++) {
            d->extent = value_of(&symbols, d->extent);
            d->stride = value_of(&symbols, d->stride);
        }
        memcpy(map.extents, c.extents, sizeof c.extents);
        map.size = value_of(&symbols, map.size);
        check_elements(&c, &c.target, &map);
        axm_arena_free(&arena);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(spellings_of_one_order_have_the_same_digits),
        cmocka_unit_test(steps_and_pitches_reach_the_digits),
        cmocka_unit_test(strides_decide_what_merges),
        cmocka_unit_test(trimming_leaves_out_the_padding),
        cmocka_unit_test(coalescing_and_inverting),
        cmocka_unit_test(refining),
        cmocka_unit_test(composing),
        cmocka_unit_test(symbols_give_the_same_map_as_their_values),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
