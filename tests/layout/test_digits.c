#include "layout/digits.h"
#include "support/check.h"
#include "support/layout_case.h"

static axm_digits digits_of(const char *text, const char *extents_text, const int64_t *strides) {
    axm_layout layout;
    axm_extents extents;
    axm_digits digits;
    assert_ok(axm_layout_parse(&layout, text, &error));
    assert_ok(axm_extents_parse(&extents, extents_text, &error));
    axm_layout_digits(&layout, &extents, strides, &digits);
    return digits;
}

static bool is(const axm_digits *digits, int count, const axm_digit *items) {
    axm_digits expected = {.count = count};
    memcpy(expected.items, items, (size_t)count * sizeof *items);
    return axm_digits_equal(digits, &expected);
}

static void spellings_of_one_order_have_the_same_digits(void **state) {
    (void)state;
    const axm_digit expected[] = {{'C', false, 8, 1, 1},
                                  {'W', false, 5, 1, 8},
                                  {'H', false, 3, 1, 40},
                                  {'C', false, 3, 8, 120}};
    const char *const spellings[] = {"NCHW8c", "C(HW8c)N", "-N1CHW2c4c"};
    for (size_t i = 0; i < AXM_COUNT_OF(spellings); i++) {
        const axm_digits digits = digits_of(spellings[i], "N=1 C=20 H=3 W=5", NULL);
        assert_true(is(&digits, 4, expected) && digits.padded);
    }
    const axm_digits reversed = digits_of("NCH-W8c", "N=1 C=24 H=3 W=5", NULL);
    assert_false(is(&reversed, 4, expected) || reversed.padded);
}

static void steps_and_pitches_reach_the_digits(void **state) {
    (void)state;
    axm_digits digits = digits_of("K(N 2n@1 4n@2%32)", "K=3 N=24", NULL);
    const axm_digit expected[] = {{'N', false, 4, 2, 1},
                                  {'N', false, 2, 1, 4},
                                  {'N', false, 3, 8, 8},
                                  {'K', false, 3, 1, 32}};
    assert_true(is(&digits, 4, expected) && digits.padded && digits.has_gaps);
    digits = digits_of("HW^3,3,3", "H=16 W=64", NULL);
    axm_extents extents;
    axm_extents at;
    assert_ok(axm_extents_parse(&extents, "H=16 W=64", &error));
    assert_ok(axm_extents_parse(&at, "H=5 W=16", &error));
    assert_int_equal(axm_digits_offset(&digits, &extents, &at), 376);
}

static void strides_decide_what_merges(void **state) {
    (void)state;
    axm_digits digits = digits_of("CW4c", "C=12 W=5", (const int64_t[]){-8, 100, -2});
    assert_true(is(&digits, 2, (axm_digit[]){{'C', false, 12, 1, -2}, {'W', false, 5, 1, 100}}));
    digits = digits_of("3cC2c", "C=30", (const int64_t[]){2, 6, 1});
    assert_true(is(&digits, 1, (axm_digit[]){{'C', false, 30, 1, 1}}));
    digits = digits_of("C4c", "C=12", (const int64_t[]){5, 1});
    assert_true(is(&digits, 2, (axm_digit[]){{'C', false, 4, 1, 1}, {'C', false, 3, 4, 5}}));
}

static void an_axis_is_selected_without_its_padding(void **state) {
    (void)state;
    const axm_digits digits = digits_of("4cWC2c", "C=5 W=3", NULL);
    axm_digits selected;
    axm_digits_of_axis(&digits, 'C', 5, &selected);
    assert_true(is(&selected, 2, (axm_digit[]){{'C', false, 2, 1, 1}, {'C', false, 3, 2, 6}}));
    axm_digits_of_axis(&digits, 'C', 2, &selected);
    assert_true(is(&selected, 1, (axm_digit[]){{'C', false, 2, 1, 1}}));
    axm_digits_of_axis(&digits, 'C', 1, &selected);
    assert_int_equal(selected.count, 0);
}

static void digits_place_every_element_of_a_random_layout(void **state) {
    (void)state;
    random_state random = {11};
    for (int round = 0; round < 500; round++) {
        static layout_case c;
        case_make(&c, &random, CASE_BLOCKS, 500);
        axm_layout layout;
        axm_extents extents = {0};
        axm_digits digits;
        assert_ok(axm_layout_parse(&layout, c.target.text, &error));
        for (int axis = 0; axis < c.axis_count; axis++) {
            assert_ok(axm_extents_set(&extents, (char)('A' + axis), c.extents[axis], &error));
        }
        axm_layout_digits(&layout, &extents, NULL, &digits);
        for (int64_t place = 0; place < case_stored_count(&c.target); place++) {
            int64_t coordinates[CASE_MAX_AXES];
            if (!case_coordinates(&c, &c.target, place, coordinates)) {
                assert_true(digits.padded);
                continue;
            }
            int64_t offset = 0;
            for (const axm_digit *d = digits.items; d < digits.items + digits.count; d++) {
                const int axis = d->axis - 'A';
                const int64_t position =
                    d->reversed ? c.extents[axis] - 1 - coordinates[axis] : coordinates[axis];
                offset += position / d->step % d->extent * d->stride;
            }
            assert_int_equal(offset, place);
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(spellings_of_one_order_have_the_same_digits),
        cmocka_unit_test(steps_and_pitches_reach_the_digits),
        cmocka_unit_test(strides_decide_what_merges),
        cmocka_unit_test(an_axis_is_selected_without_its_padding),
        cmocka_unit_test(digits_place_every_element_of_a_random_layout),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
