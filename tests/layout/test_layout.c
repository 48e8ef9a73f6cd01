#include <axismap/layout.h>

#include "support/check.h"

static axm_layout parsed(const char *text) {
    axm_layout layout;
    assert_ok(axm_layout_parse(&layout, text, &error));
    return layout;
}

static axm_status find_extents(const char *text, axm_shape shape, const char *given_text,
                               axm_extents *extents, axm_error *error) {
    const axm_layout layout = parsed(text);
    axm_extents given;
    const axm_status status = axm_extents_parse(&given, given_text, error);
    return status != AXM_OK ? status : axm_layout_extents(&layout, &shape, &given, extents, error);
}

static void prints_what_it_parsed(void **state) {
    (void)state;
    static const struct {
        const char *text;
        const char *printed;
        int rank;
    } rows[] = {
        {"", "", 0},
        {"nhwc", "NHWC", 4},
        {" n c\th w ", "NCHW", 4},
        {"nChw16c", "NCHW16c", 5},
        {"OIhw4i16o4i", "OIHW4i16o4i", 7},
        {"1C11", "1C11", 4},
        {"1hw(cm)", "1HW(CM)", 4},
        {"C11c", "C11c", 2},
        {"C1 6c", "C1 6c", 3},
        {"(C)", "C", 1},
        {"- h-WIO", "-H-WIO", 4},
        {"N(HW)(C16h16w)", "N(HW)(C16h16w)", 3},
        {"ABCDEFGHIJKLMNOP", "ABCDEFGHIJKLMNOP", 16},
    };
    for (size_t i = 0; i < AXM_COUNT_OF(rows); i++) {
        char text[AXM_LAYOUT_TEXT_SIZE];
        const axm_layout layout = parsed(rows[i].text);
        assert_int_equal(layout.rank, rows[i].rank);
        assert_string_equal(axm_layout_print(&layout, text), rows[i].printed);
        const axm_layout again = parsed(text);
        assert_true(axm_layout_equal(&layout, &again));
    }
}

static void errors_point_at_their_character(void **state) {
    (void)state;
    static const char *const rows[][2] = {
        {"NCHC", "character 4 (\"C\"): axis C appears twice"},
        {"NCHW16C", "character 5 (\"1\"): a block's number needs a lower-case letter"},
        {"NCHW16", "character 5"},
        {"NCHW1c", "character 6"},
        {"NCHW0c", "character 5 (\"0\"): a block is a number of 2 or more"},
        {"NHW8c", "character 4 (\"8\"): this is a block of C"},
        {"N(C(HW))", "character 4 (\"(\"): parentheses cannot nest"},
        {"N()C", "character 3 (\")\"): parentheses cannot be empty"},
        {"N(CH", "character 2 (\"(\"): this parenthesis is never closed"},
        {"NC)", "character 3"},
        {"C-8c", "character 2 (\"-\")"},
        {"N,C", "character 2 (\",\")"},
        {"N\xC3\xA9", "character 2 (\"\xC3\xA9\")"},
        {"ABCDEFGHIJKLMNOPQ", "character 17 (\"Q\"): past the limit of rank 16"},
        {"(ABCDEFGHIJKLMNOPQRSTUVWXYZ1111111)", "limit of 32 factors"},
        {"C99999999999999999999c", "limit"},
        {"C4294967296c4294967296c", "limit"},
    };
    for (size_t i = 0; i < AXM_COUNT_OF(rows); i++) {
        axm_layout layout;
        assert_fails(axm_layout_parse(&layout, rows[i][0], &error), rows[i][1]);
    }
}

static void shapes_both_ways(void **state) {
    (void)state;
    axm_extents extents;
    axm_shape shape;
    assert_ok(find_extents("NCHW", (axm_shape){4, {1, 20, 25, 25}}, "", &extents, &error));
    const axm_layout blocked = parsed("nChw8c");
    assert_ok(axm_layout_shape(&blocked, &extents, &shape, &error));
    assert_true(axm_shape_equal(&shape, &(axm_shape){5, {1, 3, 25, 25, 8}}));

    assert_ok(find_extents("nChw8c", shape, "", &extents, &error));
    assert_int_equal(axm_extents_get(&extents, 'C'), 24);
    assert_ok(find_extents("nChw8c", shape, "c = 20", &extents, &error));
    assert_int_equal(axm_extents_get(&extents, 'c'), 20);
    assert_ok(find_extents("O(CHW)", (axm_shape){2, {1, 30}}, "C=2,H=3", &extents, &error));
    assert_int_equal(axm_extents_get(&extents, 'W'), 5);
    assert_ok(find_extents("O(HW)", (axm_shape){2, {7, 1}}, "", &extents, &error));
    assert_int_equal(axm_extents_get(&extents, 'H'), 1);
    assert_ok(find_extents("(CM)", (axm_shape){1, {0}}, "M=2", &extents, &error));
    assert_int_equal(axm_extents_get(&extents, 'C'), 0);
}

static void only_the_partial_calls_take_unknown_extents(void **state) {
    (void)state;
    const axm_layout blocked = parsed("NCHW8c");
    axm_extents extents;
    axm_shape shape;
    assert_ok(axm_extents_parse(&extents, "C=20 W=7", &error));
    assert_fails(axm_layout_shape(&blocked, &extents, &shape, &error), "extent of N");
    assert_ok(axm_layout_partial_shape(&blocked, &extents, &shape, &error));
    assert_true(axm_shape_equal(&shape, &(axm_shape){5, {AXM_UNKNOWN, 3, AXM_UNKNOWN, 7, 8}}));

    assert_fails(axm_layout_extents(&blocked, &shape, NULL, &extents, &error), "unknown");
    assert_ok(axm_layout_partial_extents(&blocked, &shape, NULL, &extents, &error));
    assert_int_equal(axm_extents_get(&extents, 'N'), AXM_UNKNOWN);
    assert_int_equal(axm_extents_get(&extents, 'C'), 24);
    shape.extents[0] = -2;
    assert_fails(axm_layout_partial_extents(&blocked, &shape, NULL, &extents, &error), "negative");
}

static void never_guesses_an_extent(void **state) {
    (void)state;
    static const struct {
        const char *layout;
        axm_shape shape;
        const char *given;
        const char *words;
    } rows[] = {
        {"1HW(CM)",
         {4, {1, 3, 3, 64}},
         "",
         "merges C and M into one dimension of 64; give one of them"},
        {"O(CHW)", {2, {1, 30}}, "", "C, H and W"},
        {"(CM)", {1, {0}}, "M=0", "C"},
        {"1HW(CM)", {4, {1, 3, 3, 64}}, "M=3", "with M=3 needs dimension 3 to be a multiple of 3"},
        {"1HW(CM)", {4, {2, 3, 3, 64}}, "M=2", "dimension 0 to be 1"},
        {"NCHW8c", {5, {1, 3, 2, 2, 8}}, "C=16", "with C=16 needs dimension 1 to be 2"},
        {"NCHW8c", {5, {1, 3, 2, 2, 4}}, "", "dimension 4 to be 8"},
        {"NCHW", {3, {1, 3, 2}}, "", "has rank 4"},
        {"NC", {2, {1, AXM_UNKNOWN}}, "", "unknown"},
        {"NC", {2, {1, 3}}, "X=1", "no such axis"},
        {"NC", {2, {1, 3}}, "C=3 C=3", "twice"},
        {"NC", {2, {1, 3}}, "C=-3", "not an extent"},
        {"NC", {2, {1, 3}}, "C=3x", "not an extent"},
    };
    for (size_t i = 0; i < AXM_COUNT_OF(rows); i++) {
        axm_extents extents;
        assert_fails(find_extents(rows[i].layout, rows[i].shape, rows[i].given, &extents, &error),
                     rows[i].words);
    }
}

static void transposes_are_numpys(void **state) {
    (void)state;
    const axm_layout from = parsed("OIHW");
    const axm_layout to = parsed("HWIO");
    const axm_layout reversed = parsed("-HWIO");
    axm_permutation transpose;
    axm_permutation expected;
    assert_ok(axm_layout_transpose(&from, &to, &transpose, &error));
    assert_ok(axm_permutation_from_list(&expected, (const int[]){2, 3, 1, 0}, 4, &error));
    assert_true(axm_permutation_equal(&transpose, &expected));
    assert_fails(axm_layout_transpose(&from, &reversed, &transpose, &error), "-HWIO");

    const axm_layout blocked = parsed("OIHW4i16o4i");
    const axm_layout moved = parsed("HWIO4i4i16o");
    assert_ok(axm_layout_transpose(&blocked, &moved, &transpose, &error));
    assert_ok(axm_permutation_from_list(&expected, (const int[]){2, 3, 1, 0, 4, 6, 5}, 7, &error));
    assert_true(axm_permutation_equal(&transpose, &expected));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(prints_what_it_parsed),
        cmocka_unit_test(errors_point_at_their_character),
        cmocka_unit_test(shapes_both_ways),
        cmocka_unit_test(never_guesses_an_extent),
        cmocka_unit_test(transposes_are_numpys),
        cmocka_unit_test(only_the_partial_calls_take_unknown_extents),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
