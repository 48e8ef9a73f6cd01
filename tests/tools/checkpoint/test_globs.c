/* Many globs at once, against fnmatch() on each in turn. */
#include <fnmatch.h>
#include <locale.h>
#include <stdio.h>
#include <string.h>

#include "support/check.h"
#include "support/random.h"
#include "tools/checkpoint/globs.h"

enum { ROUNDS = 4000, GLOBS = 12, NAMES = 30, TEXT_SIZE = 128 };

#define E_ACUTE "\xC3\xA9"
#define EURO "\xE2\x82\xAC"

static const char *const name_pieces[] = {"a", "a", "b",  "1", ".",     "]",
                                          "[", "-", "\\", "*", E_ACUTE, EURO};
static const char *const glob_pieces[] = {
    "*",     "*",     "*",    "*",    "?",     "?",     "a",   "a",     "b",           "1",
    ".",     "[ab]",  "[!a]", "[^b]", "[0-3]", "[]a]",  "[[]", "[\\]]", "[[:digit:]]", "[:alpha:]",
    "[.a.]", "[=a=]", "\\*",  "\\",   "[",     "[",     "]",   "[bé]",  "[!€]",        "[a-é]",
    "]",     "!",     "^",    "-",    ":",     E_ACUTE, EURO};

static void compose(char *text, const char *const *pieces, size_t piece_count, int longest,
                    random_state *random) {
    size_t length = 0;
    text[0] = '\0';
    for (int left = random_between(random, 0, longest); left > 0; left--) {
        const char *piece = pieces[random_between(random, 0, (int)piece_count - 1)];
        length += (size_t)snprintf(text + length, TEXT_SIZE - length, "%s", piece);
    }
}

/* glibc reads past the end of "[a-", so a glob that ends in a dash gets one more character. */
static bool matches(const char *glob, const char *name) {
    const char *dash = strrchr(glob, '-');
    const char *end = dash != NULL && dash[1] == '\0' ? "0" : "";
    char longer[2][TEXT_SIZE + 1];
    snprintf(longer[0], sizeof longer[0], "%s%s", glob, end);
    snprintf(longer[1], sizeof longer[1], "%s%s", name, end);
    return strcmp(glob, name) == 0 || fnmatch(longer[0], longer[1], 0) == 0;
}

static size_t match_each(const char *const *texts, const char *name, bool *has_matched) {
    size_t first = AXM_NO_GLOB;
    for (size_t i = GLOBS; i-- > 0;) {
        if (matches(texts[i], name)) {
            has_matched[i] = true;
            first = i;
        }
    }
    return first;
}

static void check_round(random_state *random) {
    char storage[GLOBS][TEXT_SIZE];
    const char *texts[GLOBS];
    bool has_matched[GLOBS] = {false};
    for (int i = 0; i < GLOBS; i++) {
        compose(storage[i], glob_pieces, AXM_COUNT_OF(glob_pieces), 6, random);
        texts[i] = storage[i];
    }
    axm_globs *globs = axm_globs_create(texts, GLOBS);
    assert_non_null(globs);
    for (int n = 0; n < NAMES; n++) {
        char name[TEXT_SIZE];
        compose(name, name_pieces, AXM_COUNT_OF(name_pieces), 5, random);
        assert_int_equal(axm_globs_match(globs, name), match_each(texts, name, has_matched));
        for (size_t i = 0; i < GLOBS; i++) {
            if (axm_globs_has_matched(globs, i) != has_matched[i]) {
                fail_msg("the glob %s, on the name %s", texts[i], name);
            }
        }
    }
    axm_globs_destroy(globs);
}

static void they_match_as_fnmatch_does(void **state) {
    (void)state;
    random_state random = {1};
    for (int round = 0; round < ROUNDS; round++) {
        setlocale(LC_CTYPE, round % 4 == 0 ? "C" : "C.UTF-8");
        check_round(&random);
    }
}

static void the_end_of_a_long_glob_counts(void **state) {
    (void)state;
    static char texts[2][100000];
    for (int i = 0; i < 2; i++) {
        memset(texts[i], '?', sizeof texts[i] - 1);
        texts[i][sizeof texts[i] - 2] = (char)('a' + i);
    }
    static char name[sizeof texts[0]];
    memset(name, 'b', sizeof name - 1);
    axm_globs *globs = axm_globs_create((const char *[]){texts[0], texts[1]}, 2);
    assert_int_equal(axm_globs_match(globs, name), 1);
    assert_int_equal(axm_globs_match(globs, name + 1), AXM_NO_GLOB);
    axm_globs_destroy(globs);
}

static void an_unfinished_range_is_text(void **state) {
    (void)state;
    setlocale(LC_CTYPE, "C.UTF-8");
    axm_globs *globs = axm_globs_create((const char *[]){"*[a-", "*[0-9]-", "*x\\-", "*\\\\-"}, 4);
    assert_int_equal(axm_globs_match(globs, EURO "[a-"), 0);
    assert_int_equal(axm_globs_match(globs, EURO "7-"), 1);
    assert_int_equal(axm_globs_match(globs, EURO "x-"), 2);
    assert_int_equal(axm_globs_match(globs, EURO "\\-"), 3);
    assert_int_equal(axm_globs_match(globs, EURO "[a" EURO), AXM_NO_GLOB);
    assert_int_equal(axm_globs_match(globs, EURO "7+"), AXM_NO_GLOB);
    assert_int_equal(axm_globs_match(globs, EURO), AXM_NO_GLOB);
    axm_globs_destroy(globs);
}

static void many_sets_at_one_place(void **state) {
    (void)state;
    enum { FIRST = '0', COUNT = 'z' - FIRST + 1 };
    char storage[COUNT][8];
    const char *texts[COUNT];
    for (int i = 0; i < COUNT; i++) {
        snprintf(storage[i], sizeof storage[i], "*[\\%c]", FIRST + i);
        texts[i] = storage[i];
    }
    axm_globs *globs = axm_globs_create(texts, COUNT);
    for (int i = 0; i < COUNT; i++) {
        assert_int_equal(axm_globs_match(globs, (char[]){'0', (char)(FIRST + i), '\0'}), i);
    }
    axm_globs_destroy(globs);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(they_match_as_fnmatch_does),
        cmocka_unit_test(the_end_of_a_long_glob_counts),
        cmocka_unit_test(an_unfinished_range_is_text),
        cmocka_unit_test(many_sets_at_one_place),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
