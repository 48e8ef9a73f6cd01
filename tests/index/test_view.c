/* Runs, views, indexers from strides and the 32-bit form, each against offsets taken one by one. */
#include <axismap/indexer32.h>
#include <axismap/preset.h>
#include <axismap/view.h>

#include "support/check.h"
#include "support/layout_case.h"

enum { MOST_ELEMENTS = 1 << 16 };

static axm_indexer bind(const char *layout, const char *extents) {
    axm_extents parsed;
    axm_indexer indexer;
    char axes[AXM_MAX_AXES + 1] = "";
    assert_ok(axm_extents_parse(&parsed, extents, &error));
    for (size_t count = 0; *extents != '\0'; extents++) {
        if (*extents >= 'A') {
            axes[count++] = *extents;
        }
    }
    axm_layout read;
    assert_ok(axm_layout_parse(&read, layout, &error));
    assert_ok(axm_layout_indexer(&read, &parsed, axes, &indexer, &error));
    return indexer;
}

static bool next_coordinates(int count, const int64_t *extents, int64_t *at) {
    for (int axis = count - 1; axis >= 0; axis--) {
        if (++at[axis] < extents[axis]) {
            return true;
        }
        at[axis] = 0;
    }
    return false;
}

/* The views cover each element once, and there is just one exactly when `blocked` is clear. */
static void check_views(const axm_indexer *indexer) {
    static bool seen[MOST_ELEMENTS];
    const int count = indexer->axis_count;
    int64_t corner[AXM_VIEW_MAX_AXES] = {0};
    int64_t missing = 1;
    int view_count = 0;
    assert_true(indexer->size <= MOST_ELEMENTS);
    memset(seen, 0, sizeof seen);
    for (int axis = 0; axis < count; axis++) {
        missing *= indexer->extents[axis];
    }
    axm_view view;
    do {
        view = axm_view_at(indexer, count, corner);
        view_count++;
        int64_t within[AXM_VIEW_MAX_AXES] = {0};
        do {
            int64_t at[AXM_VIEW_MAX_AXES];
            for (int axis = 0; axis < count; axis++) {
                at[axis] = corner[axis] + within[axis];
            }
            assert_true(axm_indexer_contains(indexer, count, at));
            const int64_t offset = axm_view_offset(&view, count, within);
            assert_int_equal(offset, axm_indexer_offset(indexer, count, at));
            assert_false(seen[offset]);
            seen[offset] = true;
            missing--;
        } while (next_coordinates(count, view.extents, within));
    } while (axm_view_next(&view, indexer, count, corner));
    assert_int_equal(missing, 0);
    assert_true(indexer->swizzle.bits != 0 || (view_count > 1) == indexer->blocked);
}

/* An axis is affine if each of its shares follows from the first two. */
static bool is_affine(const axm_indexer *indexer) {
    bool affine = true;
    for (int axis = 0; axis < indexer->axis_count; axis++) {
        for (int64_t i = 2; i < indexer->extents[axis]; i++) {
            const int64_t first = axm_indexer_axis_offset(indexer, axis, 0);
            const int64_t stride = axm_indexer_axis_offset(indexer, axis, 1) - first;
            affine = affine && axm_indexer_axis_offset(indexer, axis, i) == first + i * stride;
        }
    }
    return affine;
}

static void check_compact(const axm_indexer *indexer) {
    const int count = indexer->axis_count;
    axm_indexer32 compact;
    if (!axm_indexer32_init(&compact, indexer)) {
        assert_true(indexer->factor_count > AXM_INDEXER32_MAX_DIGITS);
        return;
    }
    assert_int_equal(compact.size, indexer->size);
    for (int32_t offset = 0; offset < compact.size; offset++) {
        int64_t expected[AXM_INDEXER32_MAX_AXES];
        int32_t found[AXM_INDEXER32_MAX_AXES];
        const bool inside = axm_indexer_coordinates(indexer, count, offset, expected);
        assert_int_equal(axm_indexer32_coordinates(&compact, count, offset, found), inside);
        for (int axis = 0; inside && axis < count; axis++) {
            assert_int_equal(found[axis], expected[axis]);
        }
        assert_true(!inside || axm_indexer32_offset(&compact, count, found) == offset);
    }
}

static void check_all(const axm_indexer *indexer) {
    if (indexer->size > 0) {
        assert_int_equal(indexer->blocked, indexer->swizzle.bits != 0 || !is_affine(indexer));
        check_views(indexer);
    }
    check_compact(indexer);
}

/* test_indexer.c holds these indexers to the naive reference. */
static void random_layouts(void **state) {
    (void)state;
    random_state random = {3};
    for (int round = 0; round < 800; round++) {
        layout_case c;
        axm_indexer indexer;
        char axes[] = "ABCDEF";
        case_make(&c, &random, CASE_BLOCKS | (round % 2 == 0 ? 0 : CASE_TOKENS | CASE_SWIZZLE),
                  1000);
        axes[c.axis_count] = '\0';
        axm_layout layout;
        assert_ok(axm_layout_parse(&layout, c.source.text, &error));
        assert_ok(axm_layout_indexer(&layout, &c.given, axes, &indexer, &error));
        check_all(&indexer);
    }
}

static void pitches_steps_and_swizzles(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"C(HW%4)", "C=3 H=5 W=5"},          {"(C%2)(-HW%4)", "W=5 C=3 H=5"},
        {"C(H3c%7)W", "C=8 H=3 W=2"},        {"(H%4)(2c W%5)C", "C=7 H=3 W=2"},
        {"K(N 2n@1 4n@2)", "K=3 N=21"},      {"K(-N 4n@2 2n@1%16)", "K=3 N=21"},
        {"RC 32r@1 4r@32 4c", "R=200 C=10"}, {"K(N 8n@1 4k@2 4n@16 2k@1 2n@8 2k@8)", "K=32 N=128"},
        {"HW^3,3,3", "H=16 W=64"},           {"H(-W%8)^2,1,40", "H=3 W=5"},
        {"C(HW%8)2c^2,1,2", "C=3 H=3 W=5"},
    };
    for (size_t i = 0; i < AXM_COUNT_OF(cases); i++) {
        const axm_indexer indexer = bind(cases[i][0], cases[i][1]);
        check_all(&indexer);
    }
}

static void contiguous_blocks_have_strides(void **state) {
    (void)state;
    const axm_indexer padded = bind("NHW(C8c)", "N=2 H=5 W=5 C=20");
    int64_t at[4];
    assert_false(padded.blocked);
    assert_list(padded.strides, 600, 120, 24, 1);
    assert_false(axm_indexer_coordinates(&padded, 4, 20, at));
    const axm_indexer pitched = bind("C(HW%4)", "C=3 H=5 W=5");
    assert_false(pitched.blocked);
    assert_list(pitched.strides, 28, 5, 1);

    const axm_indexer blocked = bind("NCHW8c", "N=2 C=20 H=5 W=7");
    const axm_view view = axm_view_at(&blocked, 4, (const int64_t[]){0, 11, 1, 0});
    assert_int_equal(view.origin, 280 + 56 + 3);
    assert_list(view.extents, 2, 5, 4, 7);
    assert_list(view.strides, 840, 1, 56, 8);
}

static void a_swizzle_cuts_views_into_the_runs_that_it_keeps(void **state) {
    (void)state;
    const axm_indexer indexer = bind("HW^3,3,3", "H=16 W=64");
    const axm_view view = axm_view_at(&indexer, 2, (const int64_t[]){5, 18});
    assert_int_equal(view.origin, 378);
    assert_list(view.extents, 1, 6);
    for (int64_t w = 1; w < 64; w++) {
        const int64_t share = axm_indexer_axis_offset(&indexer, 1, w);
        const int64_t stride = share - axm_indexer_axis_offset(&indexer, 1, w - 1);
        assert_true(share < INT32_MIN && (stride < INT32_MIN || stride > INT32_MAX));
    }
}

static void loops_follow_the_strides(void **state) {
    (void)state;
    const axm_view view = {9, {2, 3, 1, 5}, {-7, 1, 2, 30}};
    int order[4];
    axm_view_order(&view, 4, order);
    const axm_view loops = axm_view_permute(&view, 4, order);
    assert_int_equal(loops.origin, 9);
    assert_list(loops.extents, 1, 5, 2, 3);
    assert_list(loops.strides, 2, 30, -7, 1);
}

/* Strides that nest, in any order, with gaps, signs and a margin. Returns the origin. */
static int64_t random_strides(random_state *random, int64_t *extents, int64_t *strides) {
    int64_t span = 0;
    int64_t origin = random_between(random, 0, 1) * random_between(random, 0, 9);
    const int first = random_between(random, 0, 3);
    const int turn = random_between(random, 0, 1) * 2 + 1;
    for (int i = 0; i < 4; i++) {
        const int axis = (first + i * turn) % 4;
        extents[axis] = random_between(random, 1, 5);
        strides[axis] = span + 1 + random_between(random, 0, 1) * random_between(random, 0, 3);
        span += (extents[axis] - 1) * strides[axis];
        if (random_between(random, 0, 3) == 0) {
            origin += (extents[axis] - 1) * strides[axis];
            strides[axis] = -strides[axis];
        }
    }
    return origin;
}

static void check_strided(const int64_t *extents, const int64_t *strides, int64_t origin) {
    static int numbers[MOST_ELEMENTS]; /* 0 in a gap */
    axm_indexer indexer;
    axm_indexer_init_strided(&indexer, 4, extents, strides, origin);
    memset(numbers, 0, (size_t)indexer.size * sizeof *numbers);
    int64_t at[4] = {0};
    int count = 0;
    do {
        int64_t offset = origin;
        int64_t shares = 0;
        for (int axis = 0; axis < 4; axis++) {
            offset += at[axis] * strides[axis];
            shares += axm_indexer_axis_offset(&indexer, axis, at[axis]);
        }
        assert_int_equal(axm_indexer_offset(&indexer, 4, at), offset);
        assert_int_equal(shares, offset);
        assert_in_range(offset, 0, indexer.size - 1);
        numbers[offset] = ++count;
    } while (next_coordinates(4, extents, at));
    assert_int_not_equal(numbers[indexer.size - 1], 0);

    axm_cursor cursor = axm_cursor_at(&indexer, 0);
    for (int64_t offset = 0; offset < indexer.size; offset++) {
        assert_int_equal(axm_indexer_coordinates(&indexer, 4, offset, at), numbers[offset] != 0);
        assert_int_equal(axm_cursor_at(&indexer, offset).offset, cursor.offset);
        if (numbers[offset] != 0) {
            assert_int_equal(axm_indexer_offset(&indexer, 4, at), offset);
            assert_int_equal(cursor.offset, offset);
            assert_memory_equal(cursor.coordinates, at, sizeof at);
            axm_cursor_next(&cursor, &indexer);
        }
    }
    assert_int_equal(cursor.offset, indexer.size);
    check_all(&indexer);
}

static void any_strides_and_origin(void **state) {
    (void)state;
    random_state random = {4};
    for (int round = 0; round < 300; round++) {
        int64_t extents[4];
        int64_t strides[4];
        const int64_t origin = random_strides(&random, extents, strides);
        check_strided(extents, strides, origin);
    }
}

static void broadcast_and_empty_strides(void **state) {
    (void)state;
    axm_indexer indexer;
    axm_indexer32 compact;
    int64_t at[2] = {4, 2};
    axm_indexer_init_strided(&indexer, 2, (const int64_t[]){5, 3}, (const int64_t[]){0, 2}, 1);
    assert_int_equal(indexer.size, 6);
    assert_int_equal(axm_indexer_offset(&indexer, 2, at), 5);
    assert_true(axm_indexer32_init(&compact, &indexer));
    assert_int_equal(axm_indexer32_offset(&compact, 2, (const int32_t[]){4, 2}), 5);
    assert_true(axm_indexer_coordinates(&indexer, 2, 5, at));
    assert_list(at, 0, 2);

    axm_indexer_init_strided(&indexer, 2, (const int64_t[]){0, 3}, (const int64_t[]){9, 2}, 7);
    assert_int_equal(indexer.size, 0);
    assert_true(axm_cursor_at(&indexer, 0).offset >= indexer.size);
}

static void the_compact_form_has_limits(void **state) {
    (void)state;
    axm_indexer32 compact;
    int32_t at[2];
    assert_int_equal(sizeof compact, 256);
    axm_indexer indexer = bind("CH3c", "C=32767 H=65534");
    assert_true(axm_indexer32_init(&compact, &indexer));
    const int32_t last = (10922 * 65534 + 65533) * 3;
    assert_int_equal(axm_indexer32_offset(&compact, 2, (const int32_t[]){32766, 65533}), last);
    assert_true(axm_indexer32_coordinates(&compact, 2, last, at));
    assert_true(at[0] == 32766 && at[1] == 65533);
    assert_false(axm_indexer32_coordinates(&compact, 2, last + 1, at));

    indexer = bind("CH", "C=32768 H=65536");
    assert_false(axm_indexer32_init(&compact, &indexer));
    indexer = bind("ABCDEFG", "A=1 B=1 C=1 D=1 E=1 F=1 G=1");
    assert_false(axm_indexer32_init(&compact, &indexer));
    indexer = bind("ABC2a2b2c2a2b2c", "A=8 B=8 C=8");
    assert_false(axm_indexer32_init(&compact, &indexer));
}

static void division_in_32_bits_is_exact(void **state) {
    (void)state;
    random_state random = {5};
    for (int round = 0; round < 20000; round++) {
        const int64_t any = (int64_t)(random_bits(&random) >> random_between(&random, 33, 63));
        const int64_t near_power = (INT64_C(1) << round % 31) + round % 3 - 1;
        const uint32_t divisor = (uint32_t)axm_max(round % 2 ? any : near_power, 1);
        uint8_t shift = 0;
        const uint32_t multiplier = axm_private_divisor32(divisor, &shift);
        const uint32_t top = INT32_MAX / divisor * divisor;
        const uint32_t dividends[] = {0, divisor - 1, divisor, top - 1, top, INT32_MAX};
        for (size_t i = 0; i < AXM_COUNT_OF(dividends); i++) {
            assert_int_equal(axm_private_divide32(dividends[i], multiplier, shift),
                             dividends[i] / divisor);
        }
    }
}

static void the_view_of_an_empty_tensor(void **state) {
    (void)state;
    const axm_indexer indexer = bind("-AB-C7a3c", "A=0 B=5 C=0");
    int64_t corner[3] = {0};
    const axm_view view = axm_view_at(&indexer, 3, corner);
    assert_int_equal(view.origin, 0);
    assert_int_equal(view.extents[0] * view.extents[1] * view.extents[2], 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_layouts),
        cmocka_unit_test(pitches_steps_and_swizzles),
        cmocka_unit_test(contiguous_blocks_have_strides),
        cmocka_unit_test(a_swizzle_cuts_views_into_the_runs_that_it_keeps),
        cmocka_unit_test(loops_follow_the_strides),
        cmocka_unit_test(any_strides_and_origin),
        cmocka_unit_test(broadcast_and_empty_strides),
        cmocka_unit_test(the_view_of_an_empty_tensor),
        cmocka_unit_test(the_compact_form_has_limits),
        cmocka_unit_test(division_in_32_bits_is_exact),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
