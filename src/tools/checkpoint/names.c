#include "tools/checkpoint/names.h"

#include <string.h>

#include "support/context.h"
#include "support/text.h"

/* The next character that no backslash quotes. */
static const char *next_character(const char *at) {
    return at + (at[0] == '\\' && at[1] != '\0' ? 2 : 1);
}

/* The first "{T=", or NULL. */
static const char *find_braces(const char *text) {
    for (const char *at = text; *at != '\0'; at = next_character(at)) {
        const char *axis = *at == '{' ? axm_after_spaces(at + 1) : "";
        if (axm_is_letter(*axis) && *axm_after_spaces(axis + 1) == '=') {
            return at;
        }
    }
    return NULL;
}

static axm_status add_piece(axm_pieces *pieces, const char *text, size_t length, axm_arena *arena,
                            axm_error *error) {
    while (length > 0 && axm_is_space(text[length - 1])) {
        length--;
    }
    const char *name = axm_arena_text(arena, text, length);
    if (name == NULL) {
        return axm_out_of_memory(error);
    }
    if (strpbrk(name, "*?[\\{") != NULL) {
        return AXM_FAIL(error, AXM_INVALID,
                        "the piece \"%.100s\" is not plain text; keep wildcards outside the braces",
                        name);
    }
    for (int i = 0; i < pieces->count; i++) {
        if (strcmp(pieces->names[i], name) == 0) {
            return AXM_FAIL(error, AXM_INVALID, "the piece \"%.100s\" is listed twice", name);
        }
    }
    pieces->names[pieces->count++] = name;
    return AXM_OK;
}

axm_status axm_pieces_parse(const axm_pieces **pieces, const char *text, axm_arena *arena,
                            axm_error *error) {
    const char *opener = find_braces(text);
    *pieces = NULL;
    if (opener == NULL) {
        return AXM_OK;
    }
    const char *closer = strchr(opener, '}');
    if (closer == NULL || find_braces(closer) != NULL) {
        return AXM_FAIL(error, AXM_INVALID,
                        "\"%.100s\" needs one pair of braces, as in *.{T=q,k,v}.weight", text);
    }
    size_t count = 1;
    for (const char *at = opener; at < closer; at++) {
        count += *at == ',' ? 1 : 0;
    }
    if (count > AXM_MAX_PIECES) {
        return AXM_FAIL(error, AXM_LIMIT, "%zu pieces are past the limit of %d", count,
                        AXM_MAX_PIECES);
    }
    const char **names = AXM_NEW(arena, const char *, count);
    axm_pieces *found = AXM_NEW(arena, axm_pieces, 1);
    if (found == NULL) {
        return axm_out_of_memory(error);
    }
    *found = (axm_pieces){axm_to_upper(*axm_after_spaces(opener + 1)), 0, names,
                          (size_t)(opener - text), (size_t)(closer + 1 - text)};
    for (const char *at = strchr(opener, '='); at < closer; at += strcspn(at, ",}")) {
        at = axm_after_spaces(at + 1);
        AXM_TRY(add_piece(found, at, strcspn(at, ",}"), arena, error));
    }
    *pieces = found;
    return AXM_OK;
}

axm_status axm_name_check(const char *name_form, const axm_pieces *pieces, const char *glob,
                          axm_error *error) {
    size_t stars = 0;
    for (const char *at = name_form; *at != '\0'; at = next_character(at)) {
        stars += *at == '*' ? 1 : 0;
        if (*at == '{' && (pieces == NULL || at != name_form + pieces->start)) {
            return AXM_FAIL(error, AXM_INVALID,
                            "the braces in \"%.100s\" name no axis; write {T=q,k,v} to split, or "
                            "\\{ for a brace",
                            name_form);
        }
    }
    if (stars > AXM_MAX_CAPTURES) {
        return AXM_FAIL(error, AXM_LIMIT, "\"%.100s\" is past the limit of %d stars", name_form,
                        AXM_MAX_CAPTURES);
    }
    if (stars > axm_glob_count_stars(glob)) {
        return AXM_FAIL(error, AXM_INVALID,
                        "\"%.100s\" has more stars than the glob; each takes what the same star "
                        "of the glob matched",
                        name_form);
    }
    return AXM_OK;
}

const char *axm_name_fill(const char *name_form, const char *source, const axm_captures *captures,
                          const char *piece, axm_arena *arena) {
    char *name = AXM_NEW(arena, char, strlen(name_form) + strlen(source) + 1);
    char *end = name;
    int star = 0;
    for (const char *at = name_form; name != NULL && *at != '\0'; at = next_character(at)) {
        if (*at == '*') {
            const size_t length = captures->ends[star] - captures->starts[star];
            memcpy(end, source + captures->starts[star++], length);
            end += length;
        } else if (*at == '{') {
            end = stpcpy(end, piece);
            at = strchr(at, '}');
        } else {
            *end++ = next_character(at)[-1];
        }
    }
    return name;
}
