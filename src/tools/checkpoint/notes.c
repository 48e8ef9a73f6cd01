/* Notes on what is valid but probably not meant. Each is given once. */
#include <string.h>

#include "support/context.h"
#include "tools/checkpoint/checkpoint.h"

void axm_checkpoint_note(axm_checkpoint *checkpoint, const axm_rule *rule, const char *words) {
    const size_t count = checkpoint->notes.count;
    axm_table_intern(&checkpoint->notes, &checkpoint->arena, words, strlen(words), strlen(words));
    if (checkpoint->notes.count > count && checkpoint->spec.note != NULL) {
        axm_error note;
        axm_error_set(&note, "%s", words);
        if (rule != NULL) {
            axm_rule_add_context(rule, AXM_INVALID, &note);
        }
        checkpoint->spec.note(checkpoint->spec.note_context, note.message);
    }
}

void axm_checkpoint_note_layouts(axm_checkpoint *checkpoint) {
    axm_notes notes;
    for (int i = 0; i < checkpoint->rules.list.count; i++) {
        const axm_rule *rule = checkpoint->rules.list.items[i];
        notes.count = 0;
        axm_note_rule(&notes, rule, AXM_NO_DTYPE, NULL);
        for (int line = 0; line < notes.count; line++) {
            axm_checkpoint_note(checkpoint, rule, notes.lines[line].message);
        }
    }
}

void axm_checkpoint_note_idle_rules(axm_checkpoint *checkpoint) {
    for (int i = 0; i < checkpoint->rules.list.count; i++) {
        const axm_rule *rule = checkpoint->rules.list.items[i];
        if (!rule->has_won) {
            axm_error note;
            axm_error_set(&note, "rule \"%.200s\" did nothing, as earlier rules took its tensors",
                          rule->glob);
            axm_checkpoint_note(checkpoint, NULL, note.message);
        }
    }
}
