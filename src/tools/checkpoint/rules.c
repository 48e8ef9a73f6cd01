#include "tools/checkpoint/rules.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "support/context.h"
#include "support/json/utf8.h"
#include "support/text.h"
#include "tools/formats/input.h"

enum { MAX_FILE_SIZE = 16 << 20 };

/* `place` is a blank rule, with its path and line. */
static axm_status add_rule(axm_rules *rules, const char *text, size_t length, axm_weight_rule place,
                           axm_error *error) {
    axm_weight_rule *rule = AXM_NEW(&rules->arena, axm_weight_rule, 1);
    /* NOLINTNEXTLINE(bugprone-sizeof-expression): a list of pointers */
    if (rule == NULL || !AXM_APPEND(&rules->arena, rules->list, rule)) {
        return axm_out_of_memory(error);
    }
    *rule = place;
    const axm_status status = axm_rule_parse(rule, text, length, &rules->arena, error);
    for (size_t i = 1; status == AXM_INVALID && i < length; i++) {
        if (memcmp(text + i - 1, "\xC2\xA0", 2) == 0) {
            return axm_add_remedy(status, "it has a no-break space, so type its spaces again",
                                  error);
        }
    }
    return status;
}

static axm_status add_lines(axm_rules *rules, const char *text, size_t length,
                            axm_weight_rule place, axm_error *error) {
    static const char mark[] = "\xEF\xBB\xBF";
    const char *end = text + length;
    for (place.line = 1; text < end; place.line++) {
        /* Files that were joined have a byte order mark each. */
        if ((size_t)(end - text) >= strlen(mark) && memcmp(text, mark, strlen(mark)) == 0) {
            text += strlen(mark);
        }
        while (text < end && axm_is_space(*text)) {
            text++;
        }
        const char *stop = text;
        while (stop < end && *stop != '\n' && *stop != '\r') {
            stop++;
        }
        const size_t size = (size_t)(stop - text);
        const bool is_rule = size > 0 && *text != '#';
        if (memchr(text, '\0', size) || (is_rule && axm_utf8_valid_length(text, size) != size)) {
            axm_error_set(error, "this is not UTF-8 text; save the file as UTF-8");
            return axm_rule_add_place(&place, AXM_INVALID, error);
        }
        if (is_rule) {
            AXM_TRY(add_rule(rules, text, size, place, error));
        }
        const bool is_crlf = end - stop >= 2 && stop[0] == '\r' && stop[1] == '\n';
        text = stop == end ? end : stop + (is_crlf ? 2 : 1);
    }
    return AXM_OK;
}

/* The file may be a pipe, so its size is not known ahead. */
static axm_status read_all(FILE *file, char **text, size_t *length, axm_error *error) {
    for (size_t capacity = 4096; !feof(file); capacity *= 2) {
        char *larger = realloc(*text, capacity);
        if (larger == NULL) {
            return axm_out_of_memory(error);
        }
        *text = larger;
        *length += fread(*text + *length, 1, capacity - *length, file);
        if (ferror(file)) {
            return AXM_FAIL(error, AXM_SYSTEM, "cannot read: %s; name a text file",
                            strerror(errno));
        }
        if (*length > MAX_FILE_SIZE) {
            return AXM_FAIL(error, AXM_LIMIT, "the rules are past the limit of 16 MB; use globs");
        }
    }
    return AXM_OK;
}

axm_status axm_rules_add(axm_rules *rules, axm_checkpoint_rule given, axm_error *error) {
    if (given.path == NULL && given.text == NULL) {
        return AXM_FAIL(error, AXM_INVALID, "a rule has neither a text nor a path");
    }
    axm_weight_rule place = {.is_read = given.text == NULL};
    if (given.path == NULL) {
        const char *text = axm_after_spaces(given.text);
        return add_rule(rules, text, strlen(text), place, error);
    }
    place.path = axm_arena_copy_text(&rules->arena, given.path);
    if (given.text != NULL) {
        return add_lines(rules, given.text, strlen(given.text), place, error);
    }
    FILE *file = fopen(given.path, "rb");
    if (file == NULL) {
        return axm_add_context(given.path, axm_cannot_open(error), error);
    }
    char *text = NULL;
    size_t length = 0;
    axm_status status = axm_add_context(given.path, read_all(file, &text, &length, error), error);
    fclose(file);
    if (status == AXM_OK && length > 0) {
        status = add_lines(rules, text, length, place, error);
    }
    free(text);
    return status;
}

static int glob_count(const axm_weight_rule *rule) {
    return rule->joins ? rule->pieces->count : 1;
}

axm_status axm_rules_index(axm_rules *rules, axm_error *error) {
    size_t count = 0;
    for (int i = 0; i < rules->list.count; i++) {
        count += (size_t)glob_count(rules->list.items[i]);
    }
    rules->globs = AXM_NEW(&rules->arena, axm_rule_glob, count);
    const char **texts = AXM_NEW(&rules->arena, const char *, count);
    for (int i = 0; texts != NULL && i < rules->list.count; i++) {
        axm_weight_rule *rule = rules->list.items[i];
        for (int piece = 0; piece < glob_count(rule); piece++) {
            const char *text = rule->glob;
            if (rule->joins) {
                text = axm_arena_print(&rules->arena, "%.*s%s%s", (int)rule->pieces->start, text,
                                       rule->pieces->names[piece], text + rule->pieces->end);
            }
            texts[rules->glob_count] = text;
            rules->globs[rules->glob_count++] = (axm_rule_glob){rule, text, piece};
        }
    }
    rules->matcher = axm_globs_create(texts, count, &rules->arena);
    return rules->matcher != NULL ? AXM_OK : axm_out_of_memory(error);
}

const char *axm_rule_name(const axm_rule_glob *glob, const char *name, int piece,
                          axm_arena *arena) {
    const axm_weight_rule *rule = glob->rule;
    axm_captures captures;
    axm_glob_capture(glob->text, 0, name, &captures);
    return axm_name_fill(rule->name, name, &captures,
                         axm_rule_splits(rule) ? rule->pieces->names[piece] : "", arena);
}

const axm_stored *axm_rules_partner(axm_rules *rules, const axm_rule_glob *glob, const char *name,
                                    const axm_shards *shards) {
    axm_captures captures;
    axm_glob_capture(glob->text, 0, name, &captures);
    axm_arena_reset(&rules->partner_name);
    name = axm_name_fill(glob->rule->partner, name, &captures, "", &rules->partner_name);
    rules->arena.failed |= name == NULL;
    return name != NULL ? axm_shards_find(shards, name) : NULL;
}

const axm_rule_glob *axm_rules_match(axm_rules *rules, const char *name, const axm_shards *shards,
                                     bool marks) {
    const size_t *found = NULL;
    const size_t count = axm_globs_match(rules->matcher, name, &found);
    const axm_rule_glob *first = NULL;
    const axm_rule_glob *first_read = NULL;
    for (size_t i = 0; i < count; i++) {
        const axm_rule_glob *glob = &rules->globs[found[i]];
        if (shards == NULL || glob->rule->partner == NULL ||
            axm_rules_partner(rules, glob, name, shards) != NULL) {
            first = first == NULL || glob < first ? glob : first;
            first_read =
                glob->rule->is_read && (!first_read || glob < first_read) ? glob : first_read;
        }
    }
    for (size_t i = 0; marks && first != NULL && i < count; i++) {
        const axm_rule_glob *glob = &rules->globs[found[i]];
        if (glob == first || (glob > first && glob->rule->winner == NULL && !glob->rule->partner)) {
            glob->rule->winner = first->rule;
        }
        glob->rule->is_overridden |= glob == first_read;
    }
    return first;
}

void axm_rules_release(axm_rules *rules) {
    axm_arena_free(&rules->partner_name);
    axm_arena_free(&rules->arena);
    *rules = (axm_rules){0};
}
