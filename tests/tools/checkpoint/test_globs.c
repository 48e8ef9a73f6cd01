/* Many globs at once, against fnmatch() on each in turn. */
#include <fnmatch.h>
#include <stdio.h>
#include <string.h>

#include "support/check.h"
#include "support/random.h"
#include "tools/checkpoint/globs.h"

enum { ROUNDS = 2000, GLOBS = 40, NAMES = 30, TEXT_SIZE = 128 };

#define E_ACUTE "\xC3\xA9"
#define EURO "\xE2\x82\xAC"

static const char *const name_pieces[] = {"a", "a", "b",  "1", ".",     "]",
                                          "[", "-", "\\", "*", E_ACUTE, EURO};
static const char *const glob_pieces[] = {
    "*",   "*",    "*",    "*",    "?",     "?",    "a",   "a",     "b",    "1",
    ".",   "[ab]", "[!a]", "[^b]", "[0-3]", "[]a]", "[[]", "[\\]]", "[a-]", "\\*",
    "\\a", "]",    "[bé]", "[!€]", "!",     "^",    "-",   E_ACUTE, EURO};

static void compose(char *text, const char *const *pieces, size_t piece_count, int longest,
                    random_state *random) {
    size_t length = 0;
    text[0] = '\0';
    for (int left = random_between(random, 0, longest); left > 0; left--) {
        const char *piece = pieces[random_between(random, 0, (int)piece_count - 1)];
        length += (size_t)snprintf(text + length, TEXT_SIZE - length, "%s", piece);
    }
}

/* glibc may also read a character as its bytes, so fnmatch() gets one letter for each. */
static const char *in_ascii(const char *text, char *ascii) {
    char *end = ascii;
    for (; *text != '\0'; text++) {
        if ((*text & 0xC0) != 0x80) {
            *end++ = *text == E_ACUTE[0] ? 'e' : *text == EURO[0] ? 'u' : *text;
        }
    }
    *end = '\0';
    return ascii;
}

static bool matches(const char *glob, const char *name) {
    char ascii[2][TEXT_SIZE];
    return strcmp(glob, name) == 0 ||
           fnmatch(in_ascii(glob, ascii[0]), in_ascii(name, ascii[1]), 0) == 0;
}

#define NO_GLOB SIZE_MAX

/* The one glob that matches, if any. */
static size_t match(const char *const *texts, size_t count, const char *name) {
    axm_arena arena = {0};
    const size_t *found = NULL;
    const size_t found_count =
        axm_globs_match(axm_globs_create(texts, count, &arena), name, &found);
    assert_in_range(found_count, 0, 1);
    const size_t index = found_count > 0 ? found[0] : NO_GLOB;
    axm_arena_free(&arena);
    return index;
}

static void check_round(random_state *random) {
    char storage[GLOBS][TEXT_SIZE];
    const char *texts[GLOBS];
    axm_arena arena = {0};
    for (int i = 0; i < GLOBS; i++) {
        compose(storage[i], glob_pieces, AXM_COUNT_OF(glob_pieces), 6, random);
        texts[i] = storage[i];
    }
    axm_globs *globs = axm_globs_create(texts, GLOBS, &arena);
    assert_non_null(globs);
    for (int n = 0; n < NAMES; n++) {
        char name[TEXT_SIZE];
        compose(name, name_pieces, AXM_COUNT_OF(name_pieces), 5, random);
        const size_t *found = NULL;
        int times[GLOBS] = {0};
        for (size_t i = axm_globs_match(globs, name, &found); i-- > 0;) {
            times[found[i]]++;
        }
        for (size_t i = 0; i < GLOBS; i++) {
            if (times[i] != matches(texts[i], name)) {
                fail_msg("the glob %s, on the name %s", texts[i], name);
            }
        }
    }
    axm_arena_free(&arena);
}

static void they_match_as_fnmatch_does(void **state) {
    (void)state;
    random_state random = {1};
    for (int round = 0; round < ROUNDS; round++) {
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
    const char *const globs[] = {texts[0], texts[1]};
    assert_int_equal(match(globs, AXM_COUNT_OF(globs), name), 1);
    assert_int_equal(match(globs, AXM_COUNT_OF(globs), name + 1), NO_GLOB);
}

static void an_unfinished_range_is_text(void **state) {
    (void)state;
    const char *const globs[] = {"*[a-", "*[0-9]-", "*x\\-", "*\\\\-"};
    assert_int_equal(match(globs, AXM_COUNT_OF(globs), EURO "[a-"), 0);
    assert_int_equal(match(globs, AXM_COUNT_OF(globs), EURO "7-"), 1);
    assert_int_equal(match(globs, AXM_COUNT_OF(globs), EURO "x-"), 2);
    assert_int_equal(match(globs, AXM_COUNT_OF(globs), EURO "\\-"), 3);
    assert_int_equal(match(globs, AXM_COUNT_OF(globs), EURO "[a" EURO), NO_GLOB);
    assert_int_equal(match(globs, AXM_COUNT_OF(globs), EURO "7+"), NO_GLOB);
    assert_int_equal(match(globs, AXM_COUNT_OF(globs), EURO), NO_GLOB);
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
    for (int i = 0; i < COUNT; i++) {
        assert_int_equal(match(texts, COUNT, (char[]){'0', (char)(FIRST + i), '\0'}), i);
    }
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
