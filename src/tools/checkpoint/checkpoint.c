/* The public calls. checkpoint.h has the overview. */
#include "tools/checkpoint/checkpoint.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "layout/cast.h"
#include "support/context.h"
#include "support/sized.h"
#include "tools/formats/registry.h"

static axm_status load_rules(axm_rules *rules, const axm_checkpoint_spec *spec, axm_error *error) {
    for (size_t i = 0; i < spec->rule_count; i++) {
        AXM_TRY(axm_rules_add(rules, spec->rules[i], error));
    }
    if (rules->list.count == 0 && spec->rule_count > 0) {
        axm_error_set(error, "there is no rule; write lines such as *.weight: OIHW -> HWIO");
        return axm_add_context(spec->rules[0].path, AXM_INVALID, error);
    }
    return axm_rules_index(rules, error);
}

static axm_status open_input(axm_checkpoint *checkpoint, axm_error *error) {
    axm_shards *shards = &checkpoint->shards;
    AXM_TRY(axm_shards_open(shards, checkpoint->spec.input, error));
    const char *output = checkpoint->spec.output;
    const bool is_file = axm_format_by_extension(output) == &axm_safetensors_format;
    if (is_file != (shards->index_name == NULL)) {
        axm_error_set(error, "%s",
                      is_file ? "a folder or an index gives a folder; name one, or give the "
                                "input's one file"
                              : "weights writes only safetensors; end the name with .safetensors");
        return axm_add_context(output, AXM_INVALID, error);
    }
    return AXM_OK;
}

/* A shard that is left without tensors is not written, as no index could list it. */
static axm_status plan_folder(axm_checkpoint *checkpoint, axm_error *error) {
    const char **names = AXM_NEW(&checkpoint->arena, const char *, checkpoint->shards.count + 1);
    if (names == NULL) {
        return axm_out_of_memory(error);
    }
    size_t count = 0;
    for (int i = 0; i < checkpoint->results.count; i++) {
        const char *name = checkpoint->results.items[i]->step->sources[0]->shard->name;
        if (count == 0 || names[count - 1] != name) {
            names[count++] = name;
        }
    }
    names[count++] = checkpoint->shards.index_name;
    const char *path = checkpoint->spec.output;
    return axm_add_context(
        path, axm_folder_plan(&checkpoint->folder, path, names, count, checkpoint->host, error),
        error);
}

static axm_status make_pad(const void *value, axm_dtype dtype, void *element, axm_error *error) {
    return axm_add_context(
        "pad", axm_element_from_double(dtype, *(const double *)value, element, error), error);
}

static axm_status read_spec(axm_checkpoint *checkpoint, const axm_checkpoint_spec *given,
                            const axm_checkpoint_host *host, axm_error *error) {
    axm_checkpoint_spec *spec = &checkpoint->spec;
    /* NOLINTNEXTLINE(bugprone-sizeof-expression): the last field is a pointer */
    AXM_TRY(AXM_SIZED_READ(axm_checkpoint_spec, parallel, spec, given, error));
    if (spec->input == NULL || spec->output == NULL) {
        return AXM_FAIL(error, AXM_INVALID, "the spec needs an input and an output");
    }
    if (spec->cast != AXM_NO_DTYPE && !axm_dtype_is_castable(spec->cast)) {
        const char *name = axm_dtype_name(spec->cast);
        return AXM_FAIL(error, AXM_WRONG_TYPE, "cannot cast to %s, which only moves",
                        name != NULL ? name : "an unknown type");
    }
    spec->output = axm_arena_copy_text(&checkpoint->arena, spec->output);
    if (spec->extents != NULL) {
        checkpoint->defaults = *spec->extents;
    }
    checkpoint->settings.parallel = spec->parallel;
    checkpoint->host = host != NULL ? host->output : &axm_no_output_host;
    if (host != NULL) {
        checkpoint->settings.make_pad = host->make_pad;
        checkpoint->settings.pad_context = host->pad_context;
    } else if (spec->pad != 0 || signbit(spec->pad)) {
        checkpoint->settings.make_pad = make_pad;
        checkpoint->settings.pad_context = &spec->pad;
    }
    return spec->output != NULL ? AXM_OK : axm_out_of_memory(error);
}

static axm_status plan(axm_checkpoint *checkpoint, axm_error *error) {
    const axm_checkpoint_spec *spec = &checkpoint->spec;
    AXM_TRY(load_rules(&checkpoint->rules, spec, error));
    AXM_TRY(open_input(checkpoint, error));
    AXM_TRY(axm_add_context(spec->input, axm_checkpoint_find_steps(checkpoint, error), error));
    AXM_TRY(axm_add_context(spec->input, axm_checkpoint_plan_steps(checkpoint, error), error));
    AXM_TRY(axm_checkpoint_plan_metadata(checkpoint, error));
    if (checkpoint->shards.index_name != NULL) {
        AXM_TRY(plan_folder(checkpoint, error));
    }
    return checkpoint->arena.failed || checkpoint->rules.arena.failed ? axm_out_of_memory(error)
                                                                      : AXM_OK;
}

axm_status axm_checkpoint_plan_hosted(axm_checkpoint **checkpoint, const axm_checkpoint_spec *spec,
                                      const axm_checkpoint_host *host, axm_error *error) {
    *checkpoint = calloc(1, sizeof **checkpoint);
    if (*checkpoint == NULL) {
        return axm_out_of_memory(error);
    }
    axm_status status = read_spec(*checkpoint, spec, host, error);
    if (status == AXM_OK) {
        status = plan(*checkpoint, error);
    }
    if (status != AXM_OK) {
        axm_checkpoint_destroy(*checkpoint);
        *checkpoint = NULL;
    }
    return status;
}

axm_status axm_checkpoint_plan(axm_checkpoint **checkpoint, const axm_checkpoint_spec *spec,
                               axm_error *error) {
    return axm_checkpoint_plan_hosted(checkpoint, spec, NULL, error);
}

axm_status axm_checkpoint_commit(axm_checkpoint *checkpoint, axm_error *error) {
    if (checkpoint->stage != AXM_CHECKPOINT_WRITTEN) {
        return AXM_FAIL(error, AXM_INVALID, "a checkpoint is committed once, after it is written");
    }
    checkpoint->stage = AXM_CHECKPOINT_FINISHED;
    const axm_status status = checkpoint->shards.index_name != NULL
                                  ? axm_folder_commit(&checkpoint->folder, error)
                                  : axm_output_commit(&checkpoint->output, error);
    return axm_add_context(checkpoint->spec.output, status, error);
}

void axm_checkpoint_destroy(axm_checkpoint *checkpoint) {
    if (checkpoint != NULL) {
        axm_output_close(&checkpoint->output);
        axm_folder_close(&checkpoint->folder);
        axm_shards_close(&checkpoint->shards);
        axm_rules_release(&checkpoint->rules);
        axm_arena_free(&checkpoint->passing);
        axm_arena_free(&checkpoint->arena);
        free(checkpoint);
    }
}

const axm_checkpoint_change *axm_checkpoint_get_change(const axm_checkpoint *checkpoint,
                                                       size_t number) {
    return number < (size_t)checkpoint->changes.count ? checkpoint->changes.items[number] : NULL;
}

size_t axm_checkpoint_count(const axm_checkpoint *checkpoint, axm_checkpoint_action action) {
    return (unsigned)action <= AXM_CHECKPOINT_DROPPED ? checkpoint->counts[action] : 0;
}
