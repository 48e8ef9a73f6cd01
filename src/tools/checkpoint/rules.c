#include "tools/checkpoint/rules.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "support/context.h"
#include "support/json/utf8.h"
#include "support/text.h"
#include "tools/formats/input.h"

enum { MAX_FILE_SIZE = 16 << 20 };

static axm_status out_of_memory(axm_error *error) {
    return AXM_FAIL(error, AXM_NO_MEMORY, "out of memory for the rules");
}

static axm_status add_rule(axm_rules *rules, const char *text, size_t length, const char *path,
                           size_t line, axm_error *error) {
    axm_rule *rule = AXM_NEW(&rules->arena, axm_rule, 1);
    /* NOLINTNEXTLINE(bugprone-sizeof-expression): a list of pointers */
    if (rule == NULL || !AXM_APPEND(&rules->arena, rules->list, rule)) {
        return out_of_memory(error);
    }
    *rule = (axm_rule){.path = path, .line = line};
    const axm_status status = axm_rule_parse(rule, text, length, &rules->arena, error);
    for (size_t i = 1; status == AXM_INVALID && i < length; i++) {
        if (memcmp(text + i - 1, "\xC2\xA0", 2) == 0) {
            return axm_add_remedy(status, "it has a no-break space, so type its spaces again",
                                  error);
        }
    }
    return status;
}

axm_status axm_rules_add(axm_rules *rules, const char *text, axm_error *error) {
    text += strspn(text, " \t");
    return add_rule(rules, text, strlen(text), NULL, 0, error);
}

axm_status axm_rules_add_text(axm_rules *rules, const char *text, size_t length, const char *path,
                              axm_error *error) {
    static const char mark[] = "\xEF\xBB\xBF";
    const char *end = text + length;
    path = axm_arena_text(&rules->arena, path, strlen(path));
    if (path == NULL) {
        return out_of_memory(error);
    }
    for (size_t line = 1; text < end; line++) {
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
            return axm_rule_add_place(&(axm_rule){.path = path, .line = line}, AXM_INVALID, error);
        }
        if (is_rule) {
            AXM_TRY(add_rule(rules, text, size, path, line, error));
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
            return out_of_memory(error);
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

axm_status axm_rules_add_file(axm_rules *rules, const char *path, axm_error *error) {
    FILE *file = fopen(path, "rb");
    if (file == NULL) {
        return axm_add_context(path, axm_cannot_open(error), error);
    }
    char *text = NULL;
    size_t length = 0;
    axm_status status = axm_add_context(path, read_all(file, &text, &length, error), error);
    fclose(file);
    if (status == AXM_OK && length > 0) {
        status = axm_rules_add_text(rules, text, length, path, error);
    }
    free(text);
    return status;
}

static int pattern_count(const axm_rule *rule) {
    return rule->joins ? rule->pieces->count : 1;
}

static axm_status create_globs(const axm_rules *rules, axm_globs **globs, axm_error *error) {
    const char **texts = calloc(rules->pattern_count + 1, sizeof *texts);
    if (texts == NULL) {
        return out_of_memory(error);
    }
    for (size_t i = 0; i < rules->pattern_count; i++) {
        texts[i] = rules->patterns[i].glob;
    }
    *globs = axm_globs_create(texts, rules->pattern_count);
    free((void *)texts);
    return *globs != NULL ? AXM_OK : out_of_memory(error);
}

axm_status axm_rules_index(axm_rules *rules, axm_error *error) {
    size_t count = 0;
    for (int i = 0; i < rules->list.count; i++) {
        count += (size_t)pattern_count(rules->list.items[i]);
    }
    rules->patterns = AXM_NEW(&rules->arena, axm_pattern, count);
    for (int i = 0; rules->patterns != NULL && i < rules->list.count; i++) {
        axm_rule *rule = rules->list.items[i];
        for (int piece = 0; piece < pattern_count(rule); piece++) {
            const char *glob = rule->glob;
            if (rule->joins) {
                glob = axm_arena_print(&rules->arena, "%.*s%s%s", (int)rule->pieces->start, glob,
                                       rule->pieces->names[piece], glob + rule->pieces->end);
            }
            rules->patterns[rules->pattern_count++] = (axm_pattern){rule, glob, piece};
        }
    }
    return rules->arena.failed ? out_of_memory(error) : create_globs(rules, &rules->globs, error);
}

const axm_pattern *axm_rules_match(axm_rules *rules, const char *name) {
    const size_t winner = axm_globs_match(rules->globs, name);
    if (winner == AXM_NO_GLOB) {
        return NULL;
    }
    rules->patterns[winner].rule->has_won = true;
    return &rules->patterns[winner];
}

axm_status axm_rules_probe(axm_rules *rules, const char *name, const axm_pattern **pattern,
                           axm_error *error) {
    if (rules->probe == NULL) {
        AXM_TRY(create_globs(rules, &rules->probe, error));
    }
    const size_t winner = axm_globs_match(rules->probe, name);
    *pattern = winner != AXM_NO_GLOB ? &rules->patterns[winner] : NULL;
    return AXM_OK;
}

axm_rule *axm_rules_next_unmatched(const axm_rules *rules, size_t *cursor) {
    while (*cursor < rules->pattern_count) {
        axm_rule *rule = rules->patterns[*cursor].rule;
        bool has_matched = false;
        for (int i = 0; i < pattern_count(rule); i++) {
            has_matched |= axm_globs_has_matched(rules->globs, (*cursor)++);
        }
        if (!has_matched) {
            return rule;
        }
    }
    return NULL;
}

void axm_rules_release(axm_rules *rules) {
    axm_globs_destroy(rules->globs);
    axm_globs_destroy(rules->probe);
    axm_arena_free(&rules->arena);
    *rules = (axm_rules){0};
}
