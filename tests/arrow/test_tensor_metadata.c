#include "arrow/fixtures.h"

static axm_status parse(axm_tensor_type **type, const char *format, const char *metadata,
                        axm_error *error) {
    return axm_tensor_type_parse(type, LIST_OF(format, LEAF("l")), metadata, strlen(metadata),
                                 error);
}

static void survives_serialising(void **state) {
    (void)state;
    const cell cells[] = {
        {{0, {0}}, NULL, {0}},
        {{1, {0}}, NULL, {0}},
        {{1, {1}}, ORDER(0), {"x"}},
        {{3, {256, 256, 3}}, ORDER(0, 1, 2), {"H", "W", "C"}},
        {{3, {256, 256, 3}}, ORDER(2, 0, 1), {"C", "H", "W"}},
        {{3, {2, 3, 5}}, NULL, {"a \"b\" \\u0000", "h\xC3\xB6he\n\x01", "\xF0\x9F\x99\x82"}},
        {{2, {0, INT64_MAX}}, NULL, {"", ""}},
    };
    for (size_t i = 0; i < AXM_COUNT_OF(cells); i++) {
        axm_tensor_type *type = make_type(cells[i]);
        axm_tensor_type *parsed = NULL;
        assert_ok(parse(&parsed, axm_tensor_type_storage(type)->format,
                        axm_tensor_type_metadata(type), &error));
        assert_true(axm_tensor_type_equal(type, parsed));
        assert_true(axm_shape_equal(axm_tensor_type_stored_shape(parsed), &cells[i].shape));
        for (int d = 0; cells[i].names[0] != NULL && d < cells[i].shape.rank; d++) {
            assert_string_equal(axm_tensor_type_stored_names(parsed)[d], cells[i].names[d]);
        }
        axm_tensor_type_destroy(parsed);
        axm_tensor_type_destroy(type);
    }
}

static void accepts_what_others_write(void **state) {
    (void)state;
    const char *const texts[] = {
        "{\"permutation\":[2,0,1],\"shape\":[2,3,4]}",
        " {\r\n\t\"shape\" : [ 2, 3, 4 ] , \"permutation\" : [2, 0, 1] }\n",
        "{\"more\":{\"shape\":[1.5e3]},\"Shape\":7,\"shape\":[2,3,4],\"permutation\":[2,0,1]}",
        "{\"shape\":[2,3,4],\"dim_names\":null,\"permutations\":[2,0,1]}",
        "{\"shape\":[2,3,4],\"permutation\":null,\"permutations\":[2,0,1]}",
    };
    axm_tensor_type *expected = make_type((cell){{3, {2, 3, 4}}, ORDER(2, 0, 1), {0}});
    const struct ArrowSchema *storage = LIST_OF("+w:24", SCHEMA("l", .name = "element"));
    for (size_t i = 0; i < AXM_COUNT_OF(texts); i++) {
        axm_tensor_type *type = NULL;
        assert_ok(axm_tensor_type_parse(&type, storage, texts[i], strlen(texts[i]), &error));
        assert_true(axm_tensor_type_equal(type, expected));
        assert_string_equal(axm_tensor_type_storage(type)->children[0]->name, "element");
        axm_tensor_type_destroy(type);
    }
    axm_tensor_type_destroy(expected);
}

static void names_the_first_fault(void **state) {
    (void)state;
    const char *const rows[][2] = {
        {"{\"dim_names\":[\"x\",\"y\"]}", "Invalid serialized JSON data"},
        {"{\"shape\":(3,4)}", "Invalid serialized JSON data"},
        {"", "Invalid serialized JSON data"},
        {"[3,4]", "Invalid serialized JSON data"},
        {"{\"shape\":null}", "Invalid serialized JSON data"},
        {"{\"shape\":12}", "\"shape\" is not a list"},
        {"{\"shape\":[12],\"shape\":[3,4]}", "appears twice"},
        {"{\"shape\":[\"12\"]}", "expected a whole number"},
        {"{\"shape\":[-3,-4]}", "-3 is not a whole number"},
        {"{\"shape\":[8,1.5]}", "1.5 is not a whole number"},
        {"{\"shape\":[12.0000000000000000001]}", "12.0000000000000000001 is not"},
        {"{\"shape\":[4294967296,4294967296]}", "[4294967296,4294967296]"},
        {"{\"shape\":[1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,12]}", "limit of 16"},
        {"{\"shape\":[3,4],\"permutation\":[1,0,2]}", "Invalid permutation"},
        {"{\"shape\":[3,4],\"permutation\":[0,0]}", "Invalid permutation"},
        {"{\"shape\":[3,4],\"permutation\":[4294967297,0]}", "Invalid permutation: 4294967297"},
        {"{\"shape\":[3,4],\"permutation\":[-1,0]}", "Invalid permutation"},
        {"{\"shape\":[3,4],\"permutation\":[1,0],\"permutations\":[0,1]}", "disagree"},
        {"{\"shape\":[3],\"dim_names\":[1,2],\"permutation\":[]}", "Invalid permutation"},
        {"{\"shape\":[3],\"dim_names\":[\"x\",\"y\"]}", "Invalid dim_names"},
        {"{\"shape\":[3,4],\"dim_names\":[\"x\",null]}", "Invalid dim_names"},
    };
    axm_tensor_type *type = NULL;
    for (size_t i = 0; i < AXM_COUNT_OF(rows); i++) {
        assert_fails(parse(&type, "+w:12", rows[i][0], &error), rows[i][1]);
        assert_null(type);
    }
    assert_fails(parse(&type, "+w:6", "{\"shape\":[2,4]}", &error),
                 "[2,4] has 8 elements, but the storage's list size is 6");
    assert_fails(axm_tensor_type_parse(&type, LEAF("b"), "(", 1, &error),
                 "Expected FixedSizeList storage type, got bool");
    assert_fails(axm_tensor_type_parse(&type, LIST_OF("+w:1", LEAF("l")), NULL, 0, &error),
                 "Invalid serialized JSON data");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(survives_serialising),
        cmocka_unit_test(accepts_what_others_write),
        cmocka_unit_test(names_the_first_fault),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
