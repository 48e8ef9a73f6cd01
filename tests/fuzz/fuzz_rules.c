/*
 * A rules file. What a rule expands to must survive being written as a record. The rules are then
 * run on a small checkpoint, and where they succeed, a second run must change nothing.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <axismap/checkpoint.h>

#include "fuzz.h"
#include "support/byte_order.h"
#include "tools/checkpoint/rules.h"

enum { MAX_OUTPUT = 1 << 16 };

static const char header[] =
    "{\"a.q\":{\"dtype\":\"F32\",\"shape\":[6,2],\"data_offsets\":[0,48]},"
    "\"a.k\":{\"dtype\":\"F32\",\"shape\":[3,2],\"data_offsets\":[48,72]},"
    "\"a.v\":{\"dtype\":\"F16\",\"shape\":[3,2],\"data_offsets\":[72,84]},"
    "\"b\":{\"dtype\":\"U8\",\"shape\":[12],\"data_offsets\":[84,96]},"
    "\"empty\":{\"dtype\":\"U8\",\"shape\":[0,3],\"data_offsets\":[96,96]},"
    "\"__metadata__\":{\"axismap.layout.a.k\":\"OI O=3 I=2\"}}";

static char folder[] = "/tmp/axismap-fuzz-XXXXXX";
static char input[64];
static char output[64];

static void require(bool holds) {
    if (!holds) {
        abort();
    }
}

static void remove_files(void) {
    (void)remove(input);
    (void)remove(output);
    (void)remove(folder);
}

static void make_input(void) {
    unsigned char bytes[96];
    require(mkdtemp(folder) != NULL && atexit(remove_files) == 0);
    (void)snprintf(input, sizeof input, "%s/in.safetensors", folder);
    (void)snprintf(output, sizeof output, "%s/out.safetensors", folder);
    FILE *file = fopen(input, "wb");
    axm_store_little(strlen(header), bytes, 8);
    require(file != NULL && fwrite(bytes, 8, 1, file) == 1 && fputs(header, file) >= 0);
    for (size_t i = 0; i < sizeof bytes; i++) {
        bytes[i] = (unsigned char)i;
    }
    require(fwrite(bytes, sizeof bytes, 1, file) == 1 && fclose(file) == 0);
}

static void check_rule(axm_rules *rules, const axm_rule_glob *glob) {
    const axm_rule_glob *winner = axm_rules_match(rules, glob->text, NULL, false);
    axm_captures captures;
    require(winner != NULL && winner <= glob);
    require(axm_glob_capture(glob->text, 0, glob->text, &captures));
    axm_record from;
    axm_record again;
    axm_record to;
    if (glob->rule->from == NULL ||
        axm_rule_expand(glob->rule, AXM_F16, AXM_F16, &from, &to, NULL) != AXM_OK) {
        return;
    }
    to.extents = from.extents;
    const axm_record_text text = axm_record_print(&to);
    require(axm_record_parse(&again, text.text, AXM_NO_DTYPE, NULL) == AXM_OK);
    require(axm_layout_equal(&again.layout, &to.layout));
    require(strcmp(axm_record_print(&again).text, text.text) == 0);
}

/* A block or a pitch can ask for any size. */
static bool is_small(const axm_checkpoint *checkpoint) {
    const axm_checkpoint_change *change = NULL;
    for (size_t i = 0; (change = axm_checkpoint_get_change(checkpoint, i)) != NULL; i++) {
        int64_t size = 1;
        for (int d = 0; change->target != NULL && d < change->target_shape->rank; d++) {
            const int64_t extent = change->target_shape->extents[d];
            if (extent > MAX_OUTPUT || (size *= extent) > MAX_OUTPUT) {
                return false;
            }
        }
    }
    return true;
}

static void run_twice(const char *text) {
    const axm_checkpoint_rule rules = {text, "rules"};
    axm_checkpoint_spec spec = {.size = sizeof spec,
                                .input = input,
                                .output = output,
                                .rules = &rules,
                                .rule_count = 1,
                                .allow_unmatched = 1};
    axm_checkpoint *first = NULL;
    axm_checkpoint *second = NULL;
    if (axm_checkpoint_plan(&first, &spec, NULL) == AXM_OK && is_small(first)) {
        require(axm_checkpoint_write(first, NULL, NULL, NULL) == AXM_OK);
        require(axm_checkpoint_commit(first, NULL) == AXM_OK);
        spec.input = output;
        require(axm_checkpoint_plan(&second, &spec, NULL) == AXM_OK);
        require(axm_checkpoint_count(second, AXM_CHECKPOINT_CONVERTED) == 0);
        require(axm_checkpoint_count(second, AXM_CHECKPOINT_DROPPED) == 0);
        require(remove(output) == 0);
    }
    axm_checkpoint_destroy(first);
    axm_checkpoint_destroy(second);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (input[0] == '\0') {
        make_input();
    }
    axm_rules rules = {0};
    axm_error error;
    const char *text = axm_arena_text(&rules.arena, (const char *)data, size);
    require(text != NULL);
    if (axm_rules_add(&rules, (axm_checkpoint_rule){text, "rules"}, &error) == AXM_OK &&
        axm_rules_index(&rules, &error) == AXM_OK) {
        for (size_t i = 0; i < rules.glob_count; i++) {
            check_rule(&rules, &rules.globs[i]);
        }
        run_twice(text);
    }
    axm_rules_release(&rules);
    return 0;
}
