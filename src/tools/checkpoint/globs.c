#include "tools/checkpoint/globs.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "support/text.h"

/* A token is a byte, which stands for itself, or one of these. Sets are numbered from FIRST_SET. */
enum { ANY_TEXT = 256, ANY_CHARACTER, FIRST_SET };

/* The rest of a longer glob is left to fnmatch(). The first limit bounds the walk's recursion. */
enum { MAX_TOKENS = 1024, MAX_SET_SIZE = 256 };

/* A walk tries each child in turn, so past this many sets at one place the rest count as "?". */
enum { MAX_SETS_AT_A_NODE = 64 };

/* The root is node 0, so that 0 is no child and no sibling. */
#define ROOT 0
#define NONE UINT32_MAX

/* A bracket, such as "[0-3]", and what fnmatch() has said of it for each ASCII character. */
typedef struct set {
    const char *text;
    size_t length;
    uint64_t asked[2];
    uint64_t accepted[2];
} set;

typedef struct node {
    uint32_t token;
    uint32_t parent;
    uint32_t child;
    uint32_t sibling;
    uint32_t ending;    /* the first of the globs that end here, or NONE */
    uint32_t earliest;  /* of those that end here or below */
    uint32_t unmatched; /* how many of those have matched nothing yet */
    uint64_t last_walk;
} node;

typedef struct glob {
    const char *text;
    char *without_dash; /* see replace_final_dash() */
    uint32_t index;
    uint32_t node; /* where it ends; ROOT without wildcards */
    uint32_t next; /* the next to end there, or NONE */
    bool has_matched;
} glob;

struct axm_globs {
    glob *list;
    glob **sorted;
    size_t count;
    node *nodes;
    size_t node_count;
    size_t node_capacity;
    set *sets;
    size_t set_count;
    size_t set_capacity;

    /* The name at hand. */
    const char *name;
    uint64_t walk;
    bool reads_utf8; /* else each byte is a character */
    uint32_t winner;
};

/* Returns the array with room for one more item, or NULL, which leaves it as it was. */
static void *with_room(void *items, size_t item_size, size_t count, size_t *capacity) {
    if (count < *capacity) {
        return items;
    }
    const size_t wanted = 2 * *capacity + 16;
    void *larger = wanted < NONE / 2 && wanted < SIZE_MAX / item_size
                       ? realloc(items, wanted * item_size)
                       : NULL;
    *capacity = larger != NULL ? wanted : *capacity;
    return larger;
}

static bool is_ascii(char c) {
    return (unsigned char)c < 0x80;
}

static bool is_all_ascii(const char *text, size_t length) {
    while (length > 0 && is_ascii(text[length - 1])) {
        length--;
    }
    return length == 0;
}

static bool ends_in_dash(const char *text) {
    return *text != '\0' && text[strlen(text) - 1] == '-';
}

/* The length of the bracket at `text`; 0 if it is unclosed, or its end is in doubt. */
static size_t set_length(const char *text) {
    const char *at = text + (text[1] == '!' || text[1] == '^' ? 2 : 1);
    if (at[0] == ']' && at[-1] == '^') {
        return 0;
    }
    do {
        if (at[0] == '[' && at[1] != '\0' && strchr(":.=", at[1]) != NULL) {
            const char *end = at + 2;
            while (axm_is_lower(*end) && *end != 'z') { /* to glibc, no class has a z */
                end++;
            }
            if (at[1] != ':' || at[-1] == '-' || end[0] != ':' || end[1] != ']') {
                return 0;
            }
            at = end + 1;
        }
        at += *at == '\\' ? 1 : 0;
        if (*at == '\0' || at - text >= MAX_SET_SIZE - 2) {
            return 0;
        }
    } while (*++at != ']');
    return (size_t)(at + 1 - text);
}

/* Reads a token and moves past it. For a set, that is FIRST_SET. What is unclear ends the glob. */
static uint32_t next_token(const char **cursor, int depth) {
    const char *at = *cursor;
    const size_t length = *at == '[' ? set_length(at) : *at == '\\' ? 2 : 1;
    if (length == 0 || at[length - 1] == '\0' || depth == MAX_TOKENS) {
        *cursor += strlen(at);
        return ANY_TEXT;
    }
    *cursor += length;
    switch (*at) {
    case '*':
        return ANY_TEXT;
    case '?':
        return ANY_CHARACTER;
    case '[':
        /* What a set with other characters holds depends on how the whole name is read. */
        return is_all_ascii(at, length) ? FIRST_SET : ANY_CHARACTER;
    default:
        return (unsigned char)at[length - 1];
    }
}

static bool is_token(const axm_globs *globs, uint32_t known, uint32_t token, const set *bracket) {
    if (known < FIRST_SET || token != FIRST_SET) {
        return known == token;
    }
    const set *other = &globs->sets[known - FIRST_SET];
    return other->length == bracket->length &&
           memcmp(other->text, bracket->text, other->length) == 0;
}

static bool add_node(axm_globs *globs, uint32_t parent, uint32_t token) {
    node *nodes = with_room(globs->nodes, sizeof *nodes, globs->node_count, &globs->node_capacity);
    if (nodes == NULL) {
        return false;
    }
    globs->nodes = nodes;
    const uint32_t added = (uint32_t)globs->node_count++;
    nodes[added] = (node){.token = token, .parent = parent, .ending = NONE};
    nodes[added].sibling = nodes[parent].child;
    nodes[parent].child = added;
    return true;
}

/* Finds or makes the child for a token, whose text is `bracket` if it is a set. NONE on failure. */
static uint32_t child_for(axm_globs *globs, uint32_t parent, uint32_t token, const set *bracket) {
    int set_count = 0;
    for (uint32_t at = globs->nodes[parent].child; at != ROOT; at = globs->nodes[at].sibling) {
        if (is_token(globs, globs->nodes[at].token, token, bracket)) {
            return at;
        }
        set_count += globs->nodes[at].token >= FIRST_SET ? 1 : 0;
    }
    if (token == FIRST_SET && set_count == MAX_SETS_AT_A_NODE) {
        return child_for(globs, parent, ANY_CHARACTER, bracket);
    }
    if (token == FIRST_SET) {
        set *sets = with_room(globs->sets, sizeof *sets, globs->set_count, &globs->set_capacity);
        if (sets == NULL) {
            return NONE;
        }
        globs->sets = sets;
        token += (uint32_t)globs->set_count;
        sets[globs->set_count++] = *bracket;
    }
    return add_node(globs, parent, token) ? globs->nodes[parent].child : NONE;
}

/* Globs are added last to first, so each is the earliest so far. */
static bool add_to_tree(axm_globs *globs, glob *added) {
    uint32_t at = ROOT;
    const char *cursor = added->text;
    for (int depth = 0; *cursor != '\0'; depth++) {
        const char *start = cursor;
        const uint32_t token = next_token(&cursor, depth);
        if (token == ANY_TEXT && globs->nodes[at].token == ANY_TEXT) {
            continue;
        }
        at = child_for(globs, at, token, &(set){.text = start, .length = (size_t)(cursor - start)});
        if (at == NONE) {
            return false;
        }
        globs->nodes[at].earliest = added->index;
        globs->nodes[at].unmatched++;
    }
    added->node = at;
    added->next = globs->nodes[at].ending;
    globs->nodes[at].ending = added->index;
    return true;
}

/*
 * glibc reads past the end of a glob that stops inside a range, as "[a-" does, and then answers at
 * random. A final dash stands for itself, so fnmatch() gets "?" there, and fits() checks the dash.
 */
static bool replace_final_dash(glob *added) {
    if (!ends_in_dash(added->text)) {
        return true;
    }
    char *copy = added->without_dash = strdup(added->text);
    if (copy == NULL) {
        return false;
    }
    size_t dash = 0;
    for (size_t at = 0; copy[at] != '\0'; at += copy[at] == '\\' ? 2 : 1) {
        dash = at; /* or the backslash that quotes it */
    }
    memcpy(copy + dash, "?", sizeof "?");
    return true;
}

static bool fits(const glob *tried, const char *name) {
    return tried->without_dash != NULL
               ? ends_in_dash(name) && fnmatch(tried->without_dash, name, 0) == 0
               : fnmatch(tried->text, name, 0) == 0;
}

static int by_text(const void *a, const void *b) {
    return strcmp((*(glob *const *)a)->text, (*(glob *const *)b)->text);
}

axm_globs *axm_globs_create(const char *const *texts, size_t count) {
    axm_globs *globs = count < NONE ? calloc(1, sizeof *globs) : NULL;
    if (globs == NULL) {
        return NULL;
    }
    globs->count = count;
    globs->list = calloc(count + 1, sizeof(glob));
    globs->sorted = calloc(count + 1, sizeof(glob *));
    bool ok = globs->list != NULL && globs->sorted != NULL && add_node(globs, ROOT, 0);
    for (size_t i = count; ok && i-- > 0;) {
        globs->list[i] = (glob){.text = texts[i], .index = (uint32_t)i};
        globs->sorted[i] = &globs->list[i];
        ok = strpbrk(texts[i], "*?[\\") == NULL ||
             (replace_final_dash(&globs->list[i]) && add_to_tree(globs, &globs->list[i]));
    }
    if (!ok) {
        axm_globs_destroy(globs);
        return NULL;
    }
    qsort(globs->sorted, count, sizeof(glob *), by_text);
    return globs;
}

void axm_globs_destroy(axm_globs *globs) {
    if (globs != NULL) {
        for (size_t i = 0; globs->list != NULL && i < globs->count; i++) {
            free(globs->list[i].without_dash);
        }
        free(globs->list);
        free(globs->sorted);
        free(globs->nodes);
        free(globs->sets);
    }
    free(globs);
}

static void record_match(axm_globs *globs, glob *matched) {
    globs->winner = matched->index < globs->winner ? matched->index : globs->winner;
    for (uint32_t at = matched->node; !matched->has_matched && at != ROOT;
         at = globs->nodes[at].parent) {
        globs->nodes[at].unmatched--;
    }
    matched->has_matched = true;
}

static void match_equal_texts(axm_globs *globs) {
    size_t low = 0;
    for (size_t high = globs->count; low < high;) {
        const size_t middle = low + (high - low) / 2;
        if (strcmp(globs->sorted[middle]->text, globs->name) < 0) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    for (; low < globs->count && strcmp(globs->sorted[low]->text, globs->name) == 0; low++) {
        record_match(globs, globs->sorted[low]);
    }
}

/* A match tells nothing new if an earlier glob has this name, and this one has had another. */
static bool matters(const axm_globs *globs, const node *at, uint32_t index) {
    return index < globs->winner || at->unmatched > 0;
}

static void match_endings(axm_globs *globs, const node *at) {
    for (uint32_t i = at->ending; i != NONE && matters(globs, at, i); i = globs->list[i].next) {
        glob *ending = &globs->list[i];
        if ((i < globs->winner || !ending->has_matched) && fits(ending, globs->name)) {
            record_match(globs, ending);
        }
    }
}

static bool set_accepts(set *bracket, char c) {
    const uint64_t bit = UINT64_C(1) << c % 64;
    if ((bracket->asked[c / 64] & bit) == 0) {
        char text[MAX_SET_SIZE + 1] = "";
        memcpy(text, bracket->text, bracket->length);
        bracket->asked[c / 64] |= bit;
        bracket->accepted[c / 64] |= fnmatch(text, (char[]){c, '\0'}, 0) == 0 ? bit : 0;
    }
    return (bracket->accepted[c / 64] & bit) != 0;
}

/* What is left of `rest` once a token has taken its start, or NULL if the token does not fit. */
static const char *after_token(axm_globs *globs, uint32_t token, const char *rest) {
    if (token == ANY_TEXT) {
        return rest;
    }
    if (token < ANY_TEXT) {
        return token == (unsigned char)*rest ? rest + 1 : NULL;
    }
    if (*rest == '\0' || (token >= FIRST_SET && is_ascii(*rest) &&
                          !set_accepts(&globs->sets[token - FIRST_SET], *rest))) {
        return NULL;
    }
    do {
        rest++;
    } while (globs->reads_utf8 && ((unsigned char)*rest & 0xC0) == 0x80);
    return rest;
}

static void walk(axm_globs *globs, node *at, const char *rest);

static void walk_children(axm_globs *globs, const node *parent, const char *rest) {
    for (uint32_t i = parent->child; i != ROOT; i = globs->nodes[i].sibling) {
        node *child = &globs->nodes[i];
        const char *after = after_token(globs, child->token, rest);
        if (after != NULL && matters(globs, child, child->earliest)) {
            walk(globs, child, after);
        }
    }
}

static void walk(axm_globs *globs, node *at, const char *rest) {
    if (at->token != ANY_TEXT) {
        if (*rest == '\0') {
            match_endings(globs, at);
        }
        walk_children(globs, at, rest);
    } else if (at->last_walk != globs->walk) {
        /* The first visit to a star has the most of the name left, so it covers later ones. */
        at->last_walk = globs->walk;
        match_endings(globs, at);
        for (; *rest != '\0'; rest++) {
            walk_children(globs, at, rest);
        }
    }
}

static void walk_name(axm_globs *globs, bool reads_utf8) {
    globs->walk++;
    globs->reads_utf8 = reads_utf8;
    walk(globs, &globs->nodes[ROOT], globs->name);
}

size_t axm_globs_match(axm_globs *globs, const char *name) {
    globs->name = name;
    globs->winner = NONE;
    match_equal_texts(globs);
    /* What fnmatch() takes for a character depends on the locale and the C library, so try both. */
    walk_name(globs, false);
    if (!is_all_ascii(name, strlen(name))) {
        walk_name(globs, true);
    }
    return globs->winner != NONE ? globs->winner : AXM_NO_GLOB;
}

bool axm_globs_has_matched(const axm_globs *globs, size_t index) {
    return globs->list[index].has_matched;
}

typedef enum reading { AS_UTF8, AS_BYTES, AS_ITSELF } reading;

/* Moves past one token, which is no star, and past what it takes of the name. */
static bool take_token(const char **token, const char **rest, reading mode) {
    const char *at = *token;
    const size_t set_size = *at == '[' && mode != AS_ITSELF ? set_length(at) : 0;
    if (*at == '\0' || **rest == '\0') {
        return false;
    }
    if (set_size == 0 && (*at != '?' || mode == AS_ITSELF)) {
        at += *at == '\\' && at[1] != '\0' && mode != AS_ITSELF ? 1 : 0;
        *token = at + 1;
        return *at == *(*rest)++;
    }
    char character[5] = {*(*rest)++};
    for (int i = 1; mode == AS_UTF8 && i < 4 && ((unsigned char)**rest & 0xC0) == 0x80; i++) {
        character[i] = *(*rest)++;
    }
    char text[MAX_SET_SIZE + 1] = "";
    memcpy(text, at, set_size);
    *token += set_size > 0 ? set_size : 1;
    return set_size == 0 || fnmatch(text, character, 0) == 0;
}

/* After a mismatch, only the latest star takes more, which keeps the earlier ones short. */
static bool capture(const char *text, size_t mark, const char *name, reading mode,
                    axm_captures *captures) {
    const char *token = text;
    const char *rest = name;
    const char *after_star = NULL;
    const char *star_end = NULL;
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
        } else if (!take_token(&token, &rest, mode)) {
            if (star_end == NULL || *star_end == '\0') {
                return false;
            }
            token = after_star;
            rest = ++star_end;
            if (stars <= AXM_MAX_CAPTURES) {
                captures->ends[stars - 1]++;
            }
        }
    }
}

bool axm_glob_capture(const char *text, size_t mark, const char *name, axm_captures *captures) {
    *captures = (axm_captures){0};
    return capture(text, mark, name, AS_UTF8, captures) ||
           capture(text, mark, name, AS_BYTES, captures) ||
           capture(text, mark, name, AS_ITSELF, captures);
}

size_t axm_glob_count_stars(const char *text) {
    size_t count = 0;
    while (*text != '\0') {
        const size_t set_size = *text == '[' ? set_length(text) : 0;
        count += *text == '*' ? 1 : 0;
        text += set_size > 0 ? set_size : *text == '\\' && text[1] != '\0' ? 2 : 1;
    }
    return count;
}
