#include "support/json/json.h"

#include "support/check.h"
#include "support/guarded.h"

/* From the very end of a page, so that a read past the text crashes. */
static axm_status parse(cJSON **root, const char *text, size_t length, axm_error *error) {
    guarded_buffer buffer = guarded_create(length, true);
    memcpy(buffer.bytes, text, length);
    const axm_status status = axm_json_parse(root, (char *)buffer.bytes, length, 200, error);
    guarded_destroy(&buffer);
    return status;
}

static void refuses_all_but_strict_json(void **state) {
    (void)state;
    const char *const rows[][2] = {
        {"{} {}", "unexpected text at byte 3"},
        {"[1],", "unexpected text at byte 3"},
        {"]", "unexpected text at byte 0"},
        {"[01]", "byte 2"},
        {"[1.]", "byte 3"},
        {"[1e]", "byte 3"},
        {"[+1]", "byte 1"},
        {"[1,]", "byte 3"},
        {"[NaN]", "byte 1"},
        {"[1 2]", "byte 3"},
        {"\f[]", "byte 0"},
        {"\xEF\xBB\xBF[]", "byte 0"},
        {"[\"a\tb\"]", "byte 3"},
        {"[\"a\\u0000b\"]", "\\u0000 is not allowed, at byte 3"},
        {"[\"a\\u00zzb\"]", "byte 7"},
        {"[\"\\ud800\"]", "unexpected text"},
        {"[\"\xC0\xAF\"]", "byte 2 is not UTF-8"},
        {"[\"\xED\xA0\x80\"]", "byte 2 is not UTF-8"},
        {"[\"\xF4\x90\x80\x80\"]", "byte 2 is not UTF-8"},
        {"[\"\xFF\"]", "byte 2 is not UTF-8"},
        {"[\"\xE2\x82", "byte 2 is not UTF-8"},
    };
    cJSON *root = NULL;
    for (size_t i = 0; i < AXM_COUNT_OF(rows); i++) {
        assert_fails(parse(&root, rows[i][0], strlen(rows[i][0]), &error), rows[i][1]);
        assert_null(root);
    }
    assert_fails(parse(&root, "[]\0", 3, &error), "byte 2");
}

static void refuses_every_truncation(void **state) {
    (void)state;
    const char text[] = "{\"a\\\\u0000\\u00e9\":[true,null,-1.5e+3,{\"\xE2\x82\xAC\":false}]}";
    cJSON *root = NULL;
    for (size_t length = 0; length < strlen(text); length++) {
        assert_fails(parse(&root, text, length, &error), "byte");
    }
    assert_ok(parse(&root, text, strlen(text), &error));
    assert_string_equal(root->child->string, "a\\u0000\xC3\xA9");
    cJSON_Delete(root);
}

static void keeps_to_its_limits(void **state) {
    (void)state;
    char text[201];
    cJSON *root = NULL;
    memset(text, '[', 65);
    memset(text + 65, ']', 65);
    memset(text + 130, ' ', 71);
    assert_fails(parse(&root, text, 130, &error), "limit of 64");
    assert_fails(parse(&root, text, 201, &error), "limit of 200");
    assert_ok(parse(&root, text + 1, 128, &error));
    cJSON_Delete(root);
}

static void reads_and_writes_integers_exactly(void **state) {
    (void)state;
    const char text[] = "[0,\"7 -8\",[{\"9\":1e2}],9007199254740993,9223372036854775807,"
                        "9223372036854775808,-1,2.0]";
    cJSON *root = NULL;
    int64_t values[3] = {-1};
    assert_ok(parse(&root, text, strlen(text), &error));
    assert_ok(axm_json_count(cJSON_GetArrayItem(root, 0), &values[0], &error));
    assert_ok(axm_json_count(cJSON_GetArrayItem(root, 3), &values[1], &error));
    assert_ok(axm_json_count(cJSON_GetArrayItem(root, 4), &values[2], &error));
    int64_t value = 0;
    assert_fails(axm_json_count(cJSON_GetArrayItem(root, 1), &value, &error), "whole number");
    assert_fails(axm_json_count(cJSON_GetArrayItem(root, 5), &value, &error), "75808 is not");
    assert_fails(axm_json_count(cJSON_GetArrayItem(root, 6), &value, &error), "-1 is not");
    assert_fails(axm_json_count(cJSON_GetArrayItem(root, 7), &value, &error), "2.0 is not");
    cJSON_Delete(root);

    root = axm_json_create_integers(values, 3);
    char *printed = cJSON_PrintUnformatted(root);
    assert_string_equal(printed, "[0,9007199254740993,9223372036854775807]");
    cJSON_free(printed);
    cJSON_Delete(root);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(refuses_all_but_strict_json),
        cmocka_unit_test(refuses_every_truncation),
        cmocka_unit_test(keeps_to_its_limits),
        cmocka_unit_test(reads_and_writes_integers_exactly),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
