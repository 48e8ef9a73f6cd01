#include <axismap/preset.h>

#include "support/check.h"
#include "support/layout_case.h"

static void division_is_exact(void **state) {
    (void)state;
    random_state random = {1};
    for (int round = 0; round < 20000; round++) {
        const int64_t power = INT64_C(1) << round % 63;
        const int64_t any = (int64_t)(random_bits(&random) >> random_between(&random, 1, 63));
        const int64_t divisors[] = {power, power + 1, axm_max(power - 1, 1), axm_max(any, 1),
                                    INT64_MAX};
        const int64_t divisor = divisors[round % 5];
        const axm_divisor by = axm_divisor_make(divisor);
        const int64_t top = INT64_MAX / divisor * divisor;
        const int64_t dividends[] = {
            0, divisor - 1, divisor, top - 1, top, INT64_MAX, (int64_t)(random_bits(&random) >> 1)};
        for (size_t i = 0; i < AXM_COUNT_OF(dividends); i++) {
            assert_true(axm_divide(dividends[i], by) == dividends[i] / divisor);
        }
    }
}

static axm_indexer bind(const char *text, const axm_extents *extents, const char *axes) {
    axm_layout layout;
    axm_indexer indexer;
    assert_ok(axm_layout_parse(&layout, text, &error));
    assert_ok(axm_layout_indexer(&layout, extents, axes, &indexer, &error));
    return indexer;
}

static void check_case(const layout_case *c) {
    const int count = c->axis_count;
    const size_t bytes = (size_t)count * sizeof(int64_t);
    char axes[] = "ABCDEF";
    axes[count] = '\0';
    const axm_indexer from = bind(c->source.text, &c->given, axes);
    const axm_indexer to = bind(c->target.text, &c->given, axes);
    assert_int_equal(from.size, case_stored_count(&c->source));
    for (axm_cursor at = axm_cursor_at(&from, 0); at.offset < from.size;
         axm_cursor_next(&at, &from)) {
        int64_t expected[CASE_MAX_AXES];
        int64_t found[CASE_MAX_AXES];
        const bool inside = case_coordinates(c, &c->source, at.offset, expected);
        assert_int_equal(axm_indexer_coordinates(&from, count, at.offset, found), inside);
        assert_int_equal(axm_indexer_contains(&from, count, at.coordinates), inside);
        assert_memory_equal(found, expected, bytes);
        assert_memory_equal(at.coordinates, expected, bytes);
        const axm_cursor sought = axm_cursor_at(&from, at.offset);
        assert_memory_equal(sought.coordinates, expected, bytes);

        const int64_t translated = axm_indexer_translate(&from, &to, count, at.offset);
        assert_int_equal(translated >= 0, inside);
        if (inside) {
            assert_int_equal(axm_indexer_offset(&from, count, expected), at.offset);
            assert_true(case_coordinates(c, &c->target, translated, found));
            assert_memory_equal(found, expected, bytes);
        }
    }
}

static void agrees_with_the_naive_reference(void **state) {
    (void)state;
    random_state random = {2};
    for (int round = 0; round < 300; round++) {
        layout_case c;
        case_make(&c, &random, CASE_BLOCKS, 1000);
        check_case(&c);
    }
}

/* Also where no element is: a cursor passes over gaps, and stops on a block's padding. */
static void check_with_tokens(const layout_case *c) {
    const int count = c->axis_count;
    char axes[] = "ABCDEF";
    axes[count] = '\0';
    const axm_indexer indexer = bind(c->source.text, &c->given, axes);
    assert_int_equal(indexer.size, case_stored_count(&c->source));
    axm_cursor at = axm_cursor_at(&indexer, 0);
    for (int64_t offset = 0; offset < indexer.size; offset++) {
        int64_t expected[CASE_MAX_AXES];
        int64_t found[CASE_MAX_AXES];
        const bool inside = case_coordinates(c, &c->source, offset, expected);
        assert_int_equal(axm_indexer_coordinates(&indexer, count, offset, found), inside);
        assert_int_equal(axm_cursor_at(&indexer, offset).offset, at.offset);
        assert_int_equal(
            at.offset == offset && axm_indexer_contains(&indexer, count, at.coordinates), inside);
        if (inside) {
            assert_memory_equal(found, expected, (size_t)count * sizeof *found);
            assert_memory_equal(at.coordinates, expected, (size_t)count * sizeof *found);
            assert_int_equal(axm_indexer_offset(&indexer, count, expected), offset);
        }
        if (at.offset == offset) {
            axm_cursor_next(&at, &indexer);
        }
    }
    assert_int_equal(at.offset, indexer.size);
}

static void follows_pitches_steps_and_swizzles(void **state) {
    (void)state;
    random_state random = {3};
    for (int round = 0; round < 300; round++) {
        layout_case c;
        case_make(&c, &random, CASE_BLOCKS | CASE_TOKENS | CASE_SWIZZLE, 1000);
        check_with_tokens(&c);
    }
}

static void reaches_past_32_bits(void **state) {
    (void)state;
    axm_extents extents;
    assert_ok(axm_extents_parse(&extents, "N=100003 C=19 H=5000000029", &error));
    const axm_indexer indexer = bind("NCH8c", &extents, "HCN");
    const int64_t offset = ((INT64_C(100002) * 3 + 2) * 5000000029 + 5000000001) * 8 + 2;
    int64_t found[3];
    assert_true(axm_indexer_offset(&indexer, 3, (const int64_t[]){5000000001, 18, 100002}) ==
                offset);
    assert_true(axm_indexer_coordinates(&indexer, 3, offset, found));
    assert_list(found, 5000000001, 18, 100002);
    assert_false(axm_indexer_coordinates(&indexer, 3, offset + 1, found));
}

static void gives_strides_to_emit(void **state) {
    (void)state;
    axm_extents extents;
    assert_ok(axm_extents_parse(&extents, "H=5 W=7 C=3", &error));
    axm_indexer indexer = bind("HW-C", &extents, "chw");
    assert_false(indexer.blocked);
    assert_int_equal(indexer.origin, 2);
    assert_list(indexer.strides, -1, 21, 3);

    axm_layout layout;
    assert_ok(axm_layout_parse(&layout, "HWC", &error));
    assert_fails(axm_layout_indexer(&layout, &extents, "CHH", &indexer, &error),
                 "each of \"HWC\" once");
    assert_fails(axm_layout_indexer(&layout, &(axm_extents){0}, "CHW", &indexer, &error),
                 "extent of H");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(division_is_exact),
        cmocka_unit_test(agrees_with_the_naive_reference),
        cmocka_unit_test(follows_pitches_steps_and_swizzles),
        cmocka_unit_test(reaches_past_32_bits),
        cmocka_unit_test(gives_strides_to_emit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
