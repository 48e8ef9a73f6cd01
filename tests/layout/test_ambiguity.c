/* Input with two readings is refused, and the message names what to write. */
#include <axismap/preset.h>

#include "layout/ambiguity.h"
#include "layout/layout.h"
#include "support/check.h"
#include "support/random.h"

static void check_refusal(axm_status status, const axm_error *error, const char *words) {
    if ((status != AXM_OK) != (words != NULL) || (words && !strstr(error->message, words))) {
        fail_msg("wanted %s, but got %s", words ? words : "success",
                 status ? error->message : "it");
    }
}

static void doubtful_notation_is_refused(void **state) {
    (void)state;
    const char *const cases[][2] = {
        {"N-H-W-C", "\"N -H -W -C\""},
        {"n - c - h - w", "\"N -C -H -W\""},
        {"N-C-H-W16c", "\"N -C -H -W16c\""},
        {"1-C-H-W", "\"1 -C -H -W\""},
        {"O-I", "\"O -I\""},
        {"seq dim", "\"SEQDIM\""},
        {"Seq\tDim", "\"SEQDIM\""},
        {"SEQ DIM", "\"SEQDIM\""},
        {"in out", "\"INOUT\""},
        {"b (seq h) d", "\"B(SEQH)D\""},
        {"b h p1 w", "\"BHP1W\""},
        {"H1 W", "\"H1W\""},
    };
    for (size_t i = 0; i < AXM_COUNT_OF(cases); i++) {
        axm_layout layout;
        axm_error refusal;
        check_refusal(axm_layout_parse(&layout, cases[i][0], &refusal), &refusal, cases[i][1]);
        assert_ok(axm_layout_parse_literally(&layout, cases[i][0], &error));
    }
}

static void whatever_is_printed_parses_again(void **state) {
    (void)state;
    static const char *const tokens[] = {"1",   "1",   "(",  ")",  "%4)",       "A",  "B",
                                         "-A",  "-B",  "-C", "-H", "H",         "-W", "W",
                                         "DEF", "IJK", "2a", "3h", "2b@1 4b@2 "};
    random_state random = {7};
    int valid = 0;
    for (int i = 0; i < 100000; i++) {
        char text[AXM_LAYOUT_TEXT_SIZE] = "";
        size_t length = 0;
        for (int left = random_between(&random, 2, 6); left > 0; left--) {
            length +=
                (size_t)snprintf(text + length, sizeof text - length, "%s ",
                                 tokens[random_between(&random, 0, (int)AXM_COUNT_OF(tokens) - 1)]);
        }
        axm_layout layout;
        axm_layout again;
        if (axm_layout_parse_literally(&layout, text, NULL) == AXM_OK) {
            assert_ok(axm_layout_parse(&again, axm_layout_print(&layout, text), &error));
            assert_true(axm_layout_equal(&layout, &again));
            assert_ok(axm_check_hyphens(text, "Z-W", &error));
            valid++;
        }
    }
    assert_true(valid > 10000);
}

static void a_swap_of_hyphenated_axes_is_refused(void **state) {
    (void)state;
    const char *const cases[][3] = {
        {"H-W", "W-H", "write \"H -W\""},
        {" h - w", "w-h4h", "write \"H -W\""},
        {"HW", "H-W", NULL},
        {"HW", "W-H", NULL},
        {"H-W", "H-W", NULL},
        {"H -W", "W -H", NULL},
        {"HW-C", "WH-C", NULL},
    };
    for (size_t i = 0; i < AXM_COUNT_OF(cases); i++) {
        axm_error refusal;
        check_refusal(axm_check_hyphens(cases[i][0], cases[i][1], &refusal), &refusal, cases[i][2]);
    }
}

static void ordinary_notation_parses(void **state) {
    (void)state;
    const char *const layouts[] = {
        "",           " ",
        "NHW-C",      "nhw -c",
        "H-W",        "-H-WIO",
        "-H-W",       "NC-H-W",
        "N -H -W -C", "n c h w",
        "1 -C -H -W", "1HW-C",
        " nchw ",     "nChw8c",
        "nchw 16c",   "oihw 4i16o4i",
        "1HW(CM)",    "1 h w (c m)",
        "(cm)1hw",    "N C11",
        " C1 ",       "N HW C",
        "n (hw) c",   "o(chw)",
        "b (h p1) w", "N (HW) (C 16h 16w)",
    };
    for (size_t i = 0; i < AXM_COUNT_OF(layouts); i++) {
        assert_ok(axm_layout_parse(&(axm_layout){0}, layouts[i], &error));
    }
}

static void a_preset_is_refused_only_where_its_meanings_differ(void **state) {
    (void)state;
    const char *const cases[][3] = {
        {"MNN : nc4hw4", "N=2 C=5", "NCHW4c, or mnn3:NC4HW4"},
        {"mnn:NC4HW4", "C=5", "two meanings"},
        {"mnn:NC4HW4", "N=1 C=5", NULL},
        {"mnn:NC4HW4", "N=2 C=4", NULL},
        {"mnn3:NC4HW4", "N=2 C=5", NULL},
    };
    for (size_t i = 0; i < AXM_COUNT_OF(cases); i++) {
        axm_extents extents;
        axm_error refusal;
        assert_ok(axm_extents_parse(&extents, cases[i][1], &error));
        check_refusal(axm_check_preset(cases[i][0], &extents, &refusal), &refusal, cases[i][2]);
    }
    assert_int_equal(axm_preset_dtype("AWQ:qweight"), AXM_UINT4);
    assert_int_equal(axm_preset_dtype("K(N8k)"), AXM_NO_DTYPE);
}

static void a_missing_axis_may_be_a_one(void **state) {
    (void)state;
    const char *const cases[][3] = {
        {"HWC", "NCHW", "as 1: 1CHW"}, {"NCHW", "HWC", "as 1: 1CHW"},
        {"HW", "NHW-C", "as 1: 1HW1"}, {"HWC", "NCHW16c", "as 1: 1CHW16c"},
        {"NHWC", "NCHX", "same axes"}, {"HWC", "NCHW4n", "same axes"},
    };
    for (size_t i = 0; i < AXM_COUNT_OF(cases); i++) {
        axm_layout a;
        axm_layout b;
        axm_error refusal;
        assert_ok(axm_layout_parse(&a, cases[i][0], &error));
        assert_ok(axm_layout_parse(&b, cases[i][1], &error));
        assert_int_equal(axm_layout_check_same_axes(&a, &b, &refusal), AXM_INVALID);
        const char *end = refusal.message + strlen(refusal.message);
        assert_string_equal(end - strlen(cases[i][2]), cases[i][2]);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(doubtful_notation_is_refused),
        cmocka_unit_test(whatever_is_printed_parses_again),
        cmocka_unit_test(a_swap_of_hyphenated_axes_is_refused),
        cmocka_unit_test(ordinary_notation_parses),
        cmocka_unit_test(a_preset_is_refused_only_where_its_meanings_differ),
        cmocka_unit_test(a_missing_axis_may_be_a_one),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
