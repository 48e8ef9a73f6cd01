/* Advice: notes on doubtful input, and the remedy for a missing axis. */
#include <axismap/preset.h>

#include "layout/layout.h"
#include "layout/notes.h"
#include "support/check.h"

/* `words` is NULL if there is to be no note. */
static void check_note(const char *layout, axm_dtype dtype, const char *axes, const char *words) {
    axm_notes notes = {0};
    axm_extents extents;
    assert_ok(axm_layout_resolve(&(axm_layout){0}, layout, dtype, &error));
    assert_ok(axm_extents_parse(&extents, axes, &error));
    axm_note_layout(&notes, layout, dtype, &extents);
    if (notes.count != (words != NULL) || (words && !strstr(notes.lines[0].message, words))) {
        fail_msg("\"%s\" has %d notes: %s", layout, notes.count, notes.lines[0].message);
    }
}

static void doubtful_notation_is_spelled_out(void **state) {
    (void)state;
    const char *const cases[][2] = {
        {"N-H-W-C", "with H, W and C reversed"},
        {"n - c - h - w", "write NCHW,"},
        {"N-C-H-W16c", "write NCHW16c,"},
        {"1-C-H-W", "with C, H and W reversed"},
        {"O-I", "with I reversed"},
        {"seq dim", "the 6 axes S, E, Q, D, I and M"},
        {"Seq Dim", "6 axes"},
        {"SEQ DIM", "6 axes"},
        {"in out", "5 axes"},
        {"b (seq h) d", "6 axes"},
        {"b h p1 w", "5 dimensions, because \"p1\" is the axis P"},
        {"H1 W", "write H1W"},
    };
    for (size_t i = 0; i < AXM_COUNT_OF(cases); i++) {
        check_note(cases[i][0], AXM_F32, "", cases[i][1]);
    }
}

static void ordinary_notation_has_no_note(void **state) {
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
        check_note(layouts[i], AXM_F32, "", NULL);
    }
    const axm_preset *preset = NULL;
    for (size_t i = 0; (preset = axm_preset_at(i)) != NULL; i++) {
        check_note(preset->block_bytes == 0 ? preset->layout : preset->name, AXM_U8, "", NULL);
    }
}

static void presets_are_doubted_only_where_it_matters(void **state) {
    (void)state;
    check_note("MNN : nc4hw4", AXM_F32, "N=2 C=5", "use mnn3:NC4HW4");
    check_note("mnn:NC4HW4", AXM_F32, "N=1 C=5", NULL);
    check_note("mnn:NC4HW4", AXM_F32, "N=2 C=4", NULL);
    check_note("mnn3:NC4HW4", AXM_F32, "N=2 C=5", NULL);
    check_note("ascend:NC1HWC0", AXM_F32, "", "C0 = 8 for f32");
    check_note("ascend:FRACTAL_Z", AXM_I32, "", "use ascend:FRACTAL_Z_16,");
    check_note("ascend:NC1HWC0", AXM_F16, "", NULL);
    check_note("ascend:NC1HWC0_16", AXM_F32, "", NULL);
}

static void normalising_into_the_source_integer_type(void **state) {
    (void)state;
    axm_notes notes = {0};
    axm_note_normalising(&notes, AXM_F16, AXM_NO_DTYPE, false, "--cast f32");
    axm_note_normalising(&notes, AXM_U8, AXM_U8, false, "--cast f32");
    axm_note_normalising(&notes, AXM_U8, AXM_NO_DTYPE, true, "--cast f32");
    assert_int_equal(notes.count, 0);
    axm_note_normalising(&notes, AXM_U8, AXM_NO_DTYPE, false, "--cast f32");
    assert_int_equal(notes.count, 1);
    assert_non_null(
        strstr(notes.lines[0].message, "to u8, the source's type; to keep them, give --cast f32"));
}

static void the_list_drops_repeats_and_stops_when_full(void **state) {
    (void)state;
    axm_notes notes = {0};
    for (int i = 0; i < 4 * AXM_MAX_NOTES; i++) {
        axm_note(&notes, "%d", i / 2);
    }
    assert_int_equal(notes.count, AXM_MAX_NOTES);
    assert_string_equal(notes.lines[3].message, "3");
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
        cmocka_unit_test(doubtful_notation_is_spelled_out),
        cmocka_unit_test(ordinary_notation_has_no_note),
        cmocka_unit_test(presets_are_doubted_only_where_it_matters),
        cmocka_unit_test(normalising_into_the_source_integer_type),
        cmocka_unit_test(the_list_drops_repeats_and_stops_when_full),
        cmocka_unit_test(a_missing_axis_may_be_a_one),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
