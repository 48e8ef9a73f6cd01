#include "arrow/fixtures.h"

static void assert_names(const char *const *names, const char *letters) {
    assert_int_equal(names == NULL, letters[0] == '\0');
    for (size_t i = 0; names != NULL && i < strlen(letters); i++) {
        assert_string_equal(names[i], ((char[]){letters[i], '\0'}));
    }
}

static void answers_both_views(void **state) {
    (void)state;
    const struct {
        cell cell;
        axm_shape logical;
        const char *logical_names;
        int64_t view[3];
        int64_t packed[3];
        const char *metadata;
    } rows[] = {
        /* clang-format off */
        {{{2, {3, 4}}, NULL, {"x", "y"}}, {2, {3, 4}}, "xy", {32, 8}, {32, 8},
         "{\"shape\":[3,4],\"dim_names\":[\"x\",\"y\"]}"},
        {{{3, {3, 4, 7}}, NULL, {0}}, {3, {3, 4, 7}}, "", {224, 56, 8}, {224, 56, 8},
         "{\"shape\":[3,4,7]}"},
        {{{3, {3, 4, 7}}, ORDER(0, 1, 2), {0}}, {3, {3, 4, 7}}, "", {224, 56, 8}, {224, 56, 8},
         "{\"shape\":[3,4,7]}"},
        {{{3, {3, 4, 7}}, ORDER(1, 0, 2), {0}}, {3, {4, 3, 7}}, "", {56, 224, 8}, {168, 56, 8},
         "{\"shape\":[3,4,7],\"permutation\":[1,0,2]}"},
        {{{3, {3, 4, 7}}, ORDER(1, 2, 0), {0}}, {3, {4, 7, 3}}, "", {56, 8, 224}, {168, 24, 8},
         "{\"shape\":[3,4,7],\"permutation\":[1,2,0]}"},
        {{{3, {2, 3, 4}}, ORDER(2, 0, 1), {"H", "W", "C"}}, {3, {4, 2, 3}}, "CHW",
         {8, 96, 32}, {48, 24, 8},
         "{\"shape\":[2,3,4],\"permutation\":[2,0,1],\"dim_names\":[\"H\",\"W\",\"C\"]}"},
        /* clang-format on */
    };
    for (size_t i = 0; i < AXM_COUNT_OF(rows); i++) {
        axm_tensor_type *type = make_type(rows[i].cell);
        int64_t strides[3] = {0};
        assert_true(axm_shape_equal(axm_tensor_type_stored_shape(type), &rows[i].cell.shape));
        assert_true(axm_shape_equal(axm_tensor_type_logical_shape(type), &rows[i].logical));
        assert_names(axm_tensor_type_logical_names(type), rows[i].logical_names);
        assert_ok(axm_tensor_type_view_strides(type, strides, &error));
        assert_memory_equal(strides, rows[i].view, sizeof strides);
        assert_ok(axm_tensor_type_packed_strides(type, strides, &error));
        assert_memory_equal(strides, rows[i].packed, sizeof strides);
        assert_string_equal(axm_tensor_type_metadata(type), rows[i].metadata);
        axm_tensor_type_destroy(type);
    }
}

static void is_found_by_name_and_stored_as_a_list(void **state) {
    (void)state;
    assert_null(axm_arrow_extension_find("arrow.fixed_shape_tensor", 23));
    assert_null(axm_arrow_extension_find("arrow.variable_shape_tensor", 27));
    const axm_arrow_extension *found = axm_arrow_extension_find("arrow.fixed_shape_tensor?", 24);
    assert_string_equal(found->name, "arrow.fixed_shape_tensor");

    axm_tensor_type *type = NULL;
    assert_ok(found->parse(&type, LIST_OF("+w:12", LEAF("l")), "{\"shape\":[3,4]}", 15, &error));
    assert_int_equal(axm_tensor_type_list_size(type), 12);
    assert_int_equal(axm_tensor_type_dtype(type), AXM_I64);
    assert_string_equal(axm_tensor_type_storage(type)->format, "+w:12");
    assert_string_equal(axm_tensor_type_storage(type)->children[0]->format, "l");
    axm_tensor_type_destroy(type);
}

static void equals_only_itself(void **state) {
    (void)state;
    struct ArrowSchema *named_a = SCHEMA("i", .name = "a");
    struct ArrowSchema *named_b = SCHEMA("i", .name = "b");
    axm_tensor_type *types[] = {
        make_type((cell){{2, {3, 3}}, NULL, {0}}),
        make_type((cell){{2, {3, 3}}, ORDER(1, 0), {0}}),
        make_type((cell){{2, {3, 3}}, NULL, {"x", "y"}}),
        make_type((cell){{2, {3, 3}}, NULL, {"y", "x"}}),
        make_type((cell){{2, {9, 1}}, NULL, {0}}),
        make_type((cell){{1, {9}}, NULL, {0}}),
        make_type_of(LEAF("L"), 9),
        make_type_of(LEAF("z"), 9),
        make_type_of(SCHEMA("L", .dictionary = LEAF("u")), 9),
        make_type_of(SCHEMA("L", .dictionary = LEAF("z")), 9),
        make_type_of(LIST_OF("+s", named_a), 9),
        make_type_of(LIST_OF("+s", named_b), 9),
    };
    for (size_t i = 0; i < AXM_COUNT_OF(types); i++) {
        for (size_t j = 0; j < AXM_COUNT_OF(types); j++) {
            assert_int_equal(axm_tensor_type_equal(types[i], types[j]), i == j);
        }
    }
    axm_tensor_type *identity = make_type((cell){{2, {3, 3}}, ORDER(0, 1), {0}});
    assert_true(axm_tensor_type_equal(types[0], identity));
    axm_tensor_type_destroy(identity);

    /* The bare storage is no tensor type at all. */
    assert_fails(axm_tensor_type_import(&identity, axm_tensor_type_storage(types[0]), &error),
                 "got plain fixed_size_list");
    for (size_t i = 0; i < AXM_COUNT_OF(types); i++) {
        axm_tensor_type_destroy(types[i]);
    }
}

static void refuses_bad_specs(void **state) {
    (void)state;
    axm_tensor_type *type = NULL;
    axm_permutation permutation = {0};
    const axm_tensor_type_spec good = {.size = sizeof good, .dtype = AXM_I64, .shape = {2, {3, 4}}};
    axm_tensor_type_spec spec = good;
#define assert_refused(change, words)                                                              \
    spec = good;                                                                                   \
    change;                                                                                        \
    assert_fails(axm_tensor_type_create(&type, &spec, &error), words)

    assert_ok(axm_permutation_set(&permutation, 0, 0, &error));
    assert_refused(spec.permutation = &permutation, "permutation size must match shape size");
    assert_ok(axm_permutation_set(&permutation, 1, 0, &error));
    assert_refused(spec.permutation = &permutation, "Invalid permutation");
    const char *names[] = {"x", "\xC0\x80"};
    assert_refused((spec.names = names, spec.name_count = 1),
                   "dim_names size must match shape size");
    assert_refused((spec.names = names, spec.name_count = 2), "name 1 is not UTF-8");
    assert_refused(spec.shape.extents[0] = AXM_UNKNOWN, "unknown");
    assert_refused(spec.shape.extents[0] = 1 << 29, "limit of 2^31 - 1");
    assert_refused(spec.shape.rank = 17, "limit of 16");
    assert_refused(spec.dtype = AXM_BF16, "Arrow has no tensors of bf16");
    assert_refused(spec.dtype = AXM_NO_DTYPE, "Arrow has no tensors");
    assert_refused(spec.value_type = LEAF("l"), "not both");
    assert_refused(spec.size = 0, "size");
    assert_null(type);
}

static void refuses_bad_value_types(void **state) {
    (void)state;
    struct ArrowSchema *endless = LIST_OF("+l", NULL);
    endless->children[0] = endless;
    const struct {
        const struct ArrowSchema *values;
        const char *words;
    } rows[] = {{LEAF("?"), "\"?\" is no known Arrow format"},
                {LEAF("w:-1"), "no known Arrow format"},
                {LEAF("+l"), "list cannot have these 0 children"},
                {LIST_OF("+l", NULL), "missing"},
                {SCHEMA("f", .dictionary = LEAF("u")), "float cannot index a dictionary"},
                {SCHEMA("f", .metadata = "\xFF\xFF\xFF\xFF"), "malformed"},
                {endless, "limit of 64"}};
    for (size_t i = 0; i < AXM_COUNT_OF(rows); i++) {
        const axm_tensor_type_spec spec = {.size = sizeof spec, .value_type = rows[i].values};
        axm_tensor_type *type = NULL;
        assert_fails(axm_tensor_type_create(&type, &spec, &error), rows[i].words);
    }
}

static void comes_from_an_encoder_and_gives_it_back(void **state) {
    (void)state;
    const struct {
        const axm_domain *domain;
        const char *letters;
        const char *logical_names;
        axm_shape logical;
    } rows[] = {{&axm_feature_domain, "NHWC", "CHW", {3, {7, 3, 5}}},
                {&axm_feature_domain, "NCHW", "CHW", {3, {3, 5, 7}}},
                {&axm_filter_domain, "HWIO", "OIW", {3, {7, 5, 3}}},
                {&axm_depthwise_domain, "MWCH", "CHW", {3, {5, 7, 3}}}};
    for (size_t i = 0; i < AXM_COUNT_OF(rows); i++) {
        axm_encoder encoder = {.domain = rows[i].domain};
        axm_encoder back;
        axm_tensor_type *type = NULL;
        const axm_shape shape = {4, {AXM_UNKNOWN, 3, 5, 7}};
        assert_ok(axm_domain_parse(encoder.domain, rows[i].letters, &encoder.permutation, &error));
        assert_ok(axm_tensor_type_from_encoder(&type, &encoder, AXM_U8, &shape, &error));
        assert_list(axm_tensor_type_stored_shape(type)->extents, 3, 5, 7);
        assert_true(axm_shape_equal(axm_tensor_type_logical_shape(type), &rows[i].logical));
        assert_names(axm_tensor_type_stored_names(type), rows[i].letters + 1);
        assert_names(axm_tensor_type_logical_names(type), rows[i].logical_names);
        assert_ok(axm_tensor_type_encoder(type, encoder.domain, &back, &error));
        assert_true(axm_permutation_equal(&back.permutation, &encoder.permutation));
        axm_tensor_type_destroy(type);
    }
}

static void gives_an_encoder_only_where_names_fit(void **state) {
    (void)state;
    const struct {
        cell cell;
        const char *words;
    } rows[] = {{{{2, {3, 4}}, NULL, {0}}, "no dim_names"},
                {{{2, {3, 4}}, NULL, {"H", "Width"}}, "\"Width\" is not the letter"},
                {{{2, {3, 4}}, NULL, {"H", ""}}, "\"\" is not the letter"},
                {{{2, {3, 4}}, NULL, {"H", "h"}}, "\"h\" repeats"},
                {{{3, {3, 4, 5}}, NULL, {"H", "W", "C"}}, "rank 3"}};
    axm_encoder encoder;
    for (size_t i = 0; i < AXM_COUNT_OF(rows); i++) {
        axm_tensor_type *type = make_type(rows[i].cell);
        assert_fails(axm_tensor_type_encoder(type, &axm_matrix_domain, &encoder, &error),
                     rows[i].words);
        axm_tensor_type_destroy(type);
    }
    axm_tensor_type *type = make_type((cell){{2, {3, 4}}, ORDER(1, 0), {"w", "h"}});
    assert_ok(axm_tensor_type_encoder(type, &axm_matrix_domain, &encoder, &error));
    assert_true(axm_permutation_equal(&encoder.permutation, axm_tensor_type_permutation(type)));
    axm_tensor_type_destroy(type);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(answers_both_views),
        cmocka_unit_test(is_found_by_name_and_stored_as_a_list),
        cmocka_unit_test(equals_only_itself),
        cmocka_unit_test(refuses_bad_specs),
        cmocka_unit_test(refuses_bad_value_types),
        cmocka_unit_test(comes_from_an_encoder_and_gives_it_back),
        cmocka_unit_test(gives_an_encoder_only_where_names_fit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
