/* Which tensors of two safetensors files `diff` compares with each other. */
#include "tools/cli/commands/diff_files.h"

#include <stdlib.h>
#include <string.h>

#include "support/arithmetic.h"
#include "tools/checkpoint/record.h"
#include "tools/formats/safetensors/safetensors.h"

typedef struct item {
    const axm_entry *entry;
    const char *source; /* its name before it was renamed, split or joined; or NULL */
    const struct item *partner;
} item;

typedef struct item_list {
    item *items; /* by name */
    size_t count;
} item_list;

static int by_name(const void *a, const void *b) {
    return strcmp(((const item *)a)->entry->name, ((const item *)b)->entry->name);
}

static item *find(item_list list, const char *name) {
    const item key = {.entry = &(axm_entry){.name = name}};
    return bsearch(&key, list.items, list.count, sizeof key, by_name);
}

static void fill(item_list list, const axm_reader *reader) {
    for (size_t i = 0; i < list.count; i++) {
        list.items[i].entry = &reader->entries[i];
    }
    qsort(list.items, list.count, sizeof(item), by_name);
    const cJSON *metadata =
        cJSON_GetObjectItemCaseSensitive(reader->state, AXM_SAFETENSORS_METADATA);
    for (const cJSON *record = metadata ? metadata->child : NULL; record; record = record->next) {
        axm_record_kind kind;
        const char *name = axm_recorded_name(record->string, &kind);
        item *tensor = name != NULL && kind == AXM_SOURCE_RECORD ? find(list, name) : NULL;
        if (tensor != NULL) {
            tensor->source = record->valuestring;
        }
    }
}

/* Without any padding that is on record. */
static int64_t element_count(const axm_entry *entry) {
    int64_t count = 1;
    axm_record record;
    if (axm_record_read(&record, entry, NULL) != AXM_OK) {
        return axm_shape_count(&entry->shape, &count, NULL) == AXM_OK ? count : -1;
    }
    char axes[AXM_MAX_AXES + 1];
    for (int i = axm_layout_axes(&record.layout, axes) - 1; i >= 0; i--) {
        const int64_t extent = axm_extents_get(&record.extents, axes[i]);
        if (extent == AXM_UNKNOWN || !axm_checked_multiply(count, extent, &count)) {
            return -1;
        }
    }
    return count;
}

static void link_if_free(item *one, item *other) {
    if (other != NULL && one->partner == NULL && other->partner == NULL) {
        one->partner = other;
        other->partner = one;
    }
}

/* A piece of a split, or a join, has another size than its source, and stays alone. */
static void link_renamed(item_list own, item_list others) {
    for (item *tensor = own.items; tensor < own.items + own.count; tensor++) {
        if (tensor->source == NULL) {
            continue;
        }
        const item *namesake = find(others, tensor->entry->name);
        const bool both_were_renamed = namesake != NULL && namesake->source != NULL &&
                                       strcmp(namesake->source, tensor->source) == 0;
        item *source = both_were_renamed ? NULL : find(others, tensor->source);
        if (source != NULL && element_count(source->entry) == element_count(tensor->entry)) {
            link_if_free(tensor, source);
        }
    }
}

const axm_entry_pair *axm_pair_entries(const axm_reader *a, const axm_reader *b, axm_arena *arena) {
    const item_list in_a = {AXM_NEW(arena, item, a->entry_count + 1), a->entry_count};
    const item_list in_b = {AXM_NEW(arena, item, b->entry_count + 1), b->entry_count};
    axm_entry_pair *pairs = AXM_NEW(arena, axm_entry_pair, in_a.count + in_b.count + 1);
    if (arena->failed) {
        return NULL;
    }
    fill(in_a, a);
    fill(in_b, b);
    link_renamed(in_b, in_a);
    link_renamed(in_a, in_b);
    for (size_t i = 0; i < in_a.count; i++) {
        link_if_free(&in_a.items[i], find(in_b, in_a.items[i].entry->name));
    }
    axm_entry_pair *next = pairs;
    for (size_t i = 0, j = 0; i < in_a.count || j < in_b.count;) {
        if (j == in_b.count || (i < in_a.count && by_name(&in_a.items[i], &in_b.items[j]) <= 0)) {
            const item *tensor = &in_a.items[i++];
            *next++ =
                (axm_entry_pair){{tensor->entry, tensor->partner ? tensor->partner->entry : NULL}};
        } else if (in_b.items[j++].partner == NULL) {
            *next++ = (axm_entry_pair){{NULL, in_b.items[j - 1].entry}};
        }
    }
    return pairs;
}
