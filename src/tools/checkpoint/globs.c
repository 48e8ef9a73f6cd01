#include "tools/checkpoint/globs.h"

#include <stdlib.h>
#include <string.h>

/* Globs that share more bytes than this are tried one by one, which bounds the recursion. */
enum { MAX_DEPTH = 256 };

static const char wildcards[] = "*?[\\";

/* Moves past a character of UTF-8. The results compare as the code points do. */
static uint32_t next_character(const char **cursor) {
    uint32_t bytes = (unsigned char)*(*cursor)++;
    while (((unsigned char)**cursor & 0xC0) == 0x80) {
        bytes = bytes << 8 | (unsigned char)*(*cursor)++;
    }
    return bytes;
}

static uint32_t next_unquoted(const char **cursor) {
    *cursor += (*cursor)[0] == '\\' && (*cursor)[1] != '\0' ? 1 : 0;
    return next_character(cursor);
}

/* Moves past a token that is no star, and tells whether it takes the character. */
static bool take_token(const char **cursor, uint32_t character) {
    const bool is_set = **cursor == '[';
    const bool is_negated = is_set && ((*cursor)[1] == '!' || (*cursor)[1] == '^');
    bool is_listed = false;
    for (const char *at = *cursor + (is_negated ? 2 : 1); is_set && *at != '\0';) {
        const uint32_t low = next_unquoted(&at);
        const bool is_range = at[0] == '-' && at[1] != ']' && at[1] != '\0';
        at += is_range ? 1 : 0;
        const uint32_t high = is_range ? next_unquoted(&at) : low;
        is_listed |= low <= character && character <= high;
        if (*at == ']') {
            *cursor = at + 1;
            return is_listed != is_negated;
        }
    }
    /* A bracket that is never closed stands for itself. */
    const bool takes_any = **cursor == '?';
    return next_unquoted(cursor) == character || takes_any;
}

size_t axm_glob_count_stars(const char *text) {
    size_t count = 0;
    for (; *text != '\0'; take_token(&text, 0)) {
        count += *text == '*' ? 1 : 0;
    }
    return count;
}

/* After a mismatch, only the latest star takes more, which keeps the earlier ones short. */
bool axm_glob_capture(const char *text, size_t mark, const char *name, axm_captures *captures) {
    const char *token = text;
    const char *rest = name;
    const char *after_star = NULL;
    const char *star_end = "";
    for (size_t stars = 0;;) {
        if (token == text + mark) {
            captures->mark = (size_t)(rest - name);
        }
        if (*token == '*') {
            after_star = ++token;
            star_end = rest;
            if (stars++ < AXM_MAX_CAPTURES) {
                captures->starts[stars - 1] = captures->ends[stars - 1] = (size_t)(rest - name);
            }
        } else if (*token == '\0' && *rest == '\0') {
            return true;
        } else if (*token == '\0' || *rest == '\0' || !take_token(&token, next_character(&rest))) {
            if (*star_end == '\0') {
                *captures = (axm_captures){.mark = mark};
                return strcmp(text, name) == 0;
            }
            next_character(&star_end);
            token = after_star;
            rest = star_end;
            if (stars <= AXM_MAX_CAPTURES) {
                captures->ends[stars - 1] = (size_t)(rest - name);
            }
        }
    }
}

typedef struct glob {
    const char *text;
    size_t index;
    /* For the name with this number: whether it was tried, and the deepest star it has reached. */
    uint64_t name_number;
    size_t star_depth;
    bool was_tried;
} glob;

/* Sorted globs that agree in their first `depth` bytes. */
typedef struct glob_range {
    glob *first;
    glob *end;
    size_t depth;
} glob_range;

struct axm_globs {
    glob_range all;
    const char *name; /* the one at hand */
    uint64_t name_number;
    size_t *found;
    size_t found_count;
};

static int by_text(const void *a, const void *b) {
    return strcmp(((const glob *)a)->text, ((const glob *)b)->text);
}

axm_globs *axm_globs_create(const char *const *texts, size_t count, axm_arena *arena) {
    glob *list = AXM_NEW(arena, glob, count);
    size_t *found = AXM_NEW(arena, size_t, count);
    axm_globs *globs = AXM_NEW(arena, axm_globs, 1);
    if (globs != NULL) {
        for (size_t i = 0; i < count; i++) {
            list[i] = (glob){.text = texts[i], .index = i};
        }
        qsort(list, count, sizeof *list, by_text);
        *globs = (axm_globs){.all = {list, list + count, 0}, .found = found};
    }
    return globs;
}

/* The first glob of the range whose next byte is at least `byte`. */
static glob *lower_bound(glob_range range, int byte) {
    /* Most ranges have one next byte, so their ends settle it. */
    if (range.first == range.end || (unsigned char)range.first->text[range.depth] >= byte) {
        return range.first;
    }
    if ((unsigned char)range.end[-1].text[range.depth] < byte) {
        return range.end;
    }
    while (range.first < range.end) {
        glob *middle = range.first + (range.end - range.first) / 2;
        if ((unsigned char)middle->text[range.depth] < byte) {
            range.first = middle + 1;
        } else {
            range.end = middle;
        }
    }
    return range.first;
}

/* The globs of the range that go on with these bytes. */
static glob_range narrow(glob_range range, const char *bytes, size_t length) {
    for (size_t i = 0; i < length; i++, range.depth++) {
        range.first = lower_bound(range, (unsigned char)bytes[i]);
        range.end = lower_bound(range, (unsigned char)bytes[i] + 1);
    }
    return range;
}

static glob *visit(const axm_globs *globs, glob *visited) {
    if (visited->name_number != globs->name_number) {
        *visited = (glob){visited->text, visited->index, globs->name_number, 0, false};
    }
    return visited;
}

static void try_each(axm_globs *globs, glob_range range) {
    for (glob *tried = range.first; tried < range.end; tried++) {
        axm_captures captures;
        if (!visit(globs, tried)->was_tried &&
            axm_glob_capture(tried->text, 0, globs->name, &captures)) {
            globs->found[globs->found_count++] = tried->index;
        }
        tried->was_tried = true;
    }
}

static void walk(axm_globs *globs, glob_range range, const char *rest);

/* Follows the wildcard that the range's first glob has next. Returns the globs that share it. */
static glob_range walk_wildcard(axm_globs *globs, glob_range range, const char *rest) {
    const char *token = range.first->text + range.depth;
    const char *end = token;
    const char *after = rest;
    const bool fits = take_token(&end, *rest != '\0' ? next_character(&after) : 0);
    glob_range sharers = narrow(range, token, (size_t)(end - token));
    if (end == token + 1 && (*token == '[' || *token == '\\')) {
        sharers.end = sharers.first + 1; /* unfinished here, but perhaps not in the others */
        try_each(globs, sharers);
    } else if (*token != '*' && fits && *rest != '\0') {
        walk(globs, sharers, after);
    } else if (*token == '*' && visit(globs, sharers.first)->star_depth < sharers.depth) {
        /* The first visit to a star has the most of the name left, so it covers later ones. */
        sharers.first->star_depth = sharers.depth;
        for (; *rest != '\0'; next_character(&rest)) {
            walk(globs, sharers, rest);
        }
        walk(globs, sharers, rest);
    }
    return sharers;
}

/* The range's shared start has matched the name up to `rest`. */
static void walk(axm_globs *globs, glob_range range, const char *rest) {
    if (range.end - range.first <= 1 || range.depth > MAX_DEPTH) {
        try_each(globs, range);
        return;
    }
    if (*rest == '\0') {
        try_each(globs, narrow(range, "", 1));
    } else if (strchr(wildcards, *rest) == NULL) {
        walk(globs, narrow(range, rest, 1), rest + 1);
    }
    for (const char *wildcard = wildcards; *wildcard != '\0'; wildcard++) {
        glob_range left = narrow(range, wildcard, 1);
        for (left.depth--; left.first < left.end;) {
            left.first = walk_wildcard(globs, left, rest).end;
        }
    }
}

size_t axm_globs_match(axm_globs *globs, const char *name, const size_t **found) {
    globs->name = name;
    globs->name_number++;
    globs->found_count = 0;
    if (strpbrk(name, wildcards) != NULL) {
        try_each(globs, narrow(globs->all, name, strlen(name) + 1));
    }
    walk(globs, globs->all, name);
    *found = globs->found;
    return globs->found_count;
}
