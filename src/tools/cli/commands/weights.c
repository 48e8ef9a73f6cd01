/* axismap weights: a whole checkpoint, by rules. Every tensor is checked before any is written. */
#include <string.h>

#include "tools/checkpoint/checkpoint.h"
#include "tools/cli/commands/command.h"
#include "tools/cli/printing/print.h"
#include "tools/cli/printing/progress.h"
#include "tools/cli/signals.h"

static void print_side(const char *layout, const axm_shape *shape) {
    printf("%s%s%s", layout != NULL ? layout : "", layout != NULL ? " " : "",
           axm_shape_print(shape).text);
}

/* In the words of a rule. */
static void print_conversion(const axm_checkpoint_change *change) {
    print_side(change->from, change->source_shape);
    if (change->to != NULL) {
        printf(" -> ");
        print_side(change->to, change->target_shape);
    }
    if (change->order != NULL) {
        printf(" order %.60s%s", change->order, strlen(change->order) > 60 ? "..." : "");
    }
    if (change->cast != AXM_NO_DTYPE) {
        printf(" cast %s", axm_dtype_name(change->cast));
    }
    if (strcmp(change->source, change->target) != 0) {
        printf(" as ");
        axm_print_safely(stdout, change->target);
    }
}

static void print_change(const axm_checkpoint_change *change, size_t name_width) {
    axm_print_padded(change->source, name_width);
    if (change->action == AXM_CHECKPOINT_DROPPED) {
        printf("dropped");
    } else if (change->action == AXM_CHECKPOINT_SKIPPED) {
        printf("already ");
        print_side(change->to != NULL ? change->to : "done", change->source_shape);
    } else {
        print_conversion(change);
    }
    printf("\n");
}

static void print_report(const axm_checkpoint *checkpoint, bool is_dry) {
    const axm_checkpoint_change *change = NULL;
    size_t name_width = 0;
    for (size_t i = 0; (change = axm_checkpoint_get_change(checkpoint, i)) != NULL; i++) {
        if (change->action != AXM_CHECKPOINT_COPIED) {
            name_width = axm_widen(name_width, change->source);
        }
    }
    for (size_t i = 0; (change = axm_checkpoint_get_change(checkpoint, i)) != NULL; i++) {
        if (change->action != AXM_CHECKPOINT_COPIED) {
            print_change(change, name_width);
        }
    }
    printf("%zu converted, %zu skipped, %zu copied",
           axm_checkpoint_count(checkpoint, AXM_CHECKPOINT_CONVERTED),
           axm_checkpoint_count(checkpoint, AXM_CHECKPOINT_SKIPPED),
           axm_checkpoint_count(checkpoint, AXM_CHECKPOINT_COPIED));
    if (axm_checkpoint_count(checkpoint, AXM_CHECKPOINT_DROPPED) > 0) {
        printf(", %zu dropped", axm_checkpoint_count(checkpoint, AXM_CHECKPOINT_DROPPED));
    }
    printf("%s\n", is_dry ? " (dry run: nothing was written)" : "");
}

static void hold_note(void *context, const char *text) {
    (void)context;
    axm_hold_note(text);
}

static bool show_progress(void *context, int64_t written, int64_t total) {
    axm_progress *progress = context;
    if (progress->total < 0) {
        *progress = axm_progress_start((double)total);
    }
    return axm_progress_update(progress, written);
}

/* The report comes before the commit, so that a run that fails, even there, has changed nothing. */
static axm_status carry_out(axm_checkpoint *checkpoint, bool is_dry, axm_error *error) {
    if (!is_dry) {
        axm_progress progress = {.total = -1};
        const axm_status status = axm_checkpoint_write(checkpoint, show_progress, &progress, error);
        axm_progress_end(&progress);
        AXM_TRY(status);
    }
    print_report(checkpoint, is_dry);
    AXM_TRY(axm_print_flush(error));
    return is_dry ? AXM_OK : axm_checkpoint_commit(checkpoint, error);
}

static axm_status port(const axm_options *options, const axm_transfer_settings *settings,
                       axm_error *error) {
    const axm_checkpoint_host host = {&axm_signals_output_host, settings->make_pad,
                                      settings->pad_context};
    const axm_checkpoint_spec spec = {
        .size = sizeof spec,
        .input = options->operands[0],
        .output = options->operands[1],
        .rules = options->rules,
        .rule_count = options->rule_count,
        .metadata = options->metadata,
        .metadata_count = options->metadata_count,
        .extents = &options->extents,
        .cast = options->cast,
        .allow_unmatched = axm_option_given(options, AXM_OPTION_ALLOW_UNMATCHED),
        .note = hold_note,
        .parallel = settings->parallel,
    };
    axm_checkpoint *checkpoint = NULL;
    AXM_TRY(axm_checkpoint_plan_hosted(&checkpoint, &spec, &host, error));
    const axm_status status =
        carry_out(checkpoint, axm_option_given(options, AXM_OPTION_DRY_RUN), error);
    axm_checkpoint_destroy(checkpoint);
    return status;
}

static axm_status run_weights(const axm_options *options, int *exit_status, axm_error *error) {
    (void)exit_status;
    if (!axm_option_given(options, AXM_OPTION_RULE | AXM_OPTION_RULES | AXM_OPTION_CAST |
                                       AXM_OPTION_METADATA)) {
        return AXM_FAIL(error, AXM_INVALID,
                        "there is no rule; give --rule '*.weight: OIHW -> HWIO', or --rules and a "
                        "file of such lines");
    }
    axm_thread_pool *pool = NULL;
    axm_transfer_settings settings;
    AXM_TRY(axm_options_settings(options, &pool, &settings, error));
    const axm_status status = port(options, &settings, error);
    axm_thread_pool_destroy(pool);
    return status;
}

const axm_command axm_weights_command = {
    .name = "weights",
    .usage = "IN OUT (--rule RULE | --rules FILE)...",
    .summary = "Port a safetensors checkpoint by rules",
    .details = "IN and OUT are files, or IN is a folder of shards or its index and OUT a folder.\n"
               "The first rule whose glob matches a tensor's whole name decides:\n"
               "\n"
               "  GLOB: [FROM -> TO] [M=2 ...] [order G=1,0,2] [cast f16] [lossy] [afresh]\n"
               "        [with NAME] [as NAME]\n"
               "  GLOB: drop\n"
               "\n"
               "Each * in NAME takes what the same * matched. {T=q,k,v} in NAME splits along T,\n"
               "and in GLOB joins. Other tensors and the metadata are copied, and --cast casts\n"
               "every floating tensor. All is checked before anything is written. What was done\n"
               "is recorded in the metadata, so a second run changes nothing; afresh ignores a\n"
               "record that contradicts the rule. A cast that does more than round needs lossy.\n"
               "A rule that says with takes only tensors beside which that NAME exists.\n",
    .examples = "  axismap weights torch.safetensors keras.safetensors \\\n"
                "      --rule '*conv*.weight: torch:conv -> keras:conv' \\\n"
                "      --rule 'fc.weight: OI -> IO'\n"
                "  axismap weights in.safetensors out.safetensors --dry-run \\\n"
                "      --rule '*.dw.weight: (CM)1HW -> HWCM M=2'\n"
                "  axismap weights shards joined --cast f16 \\\n"
                "      --rule '*.{T=q,k,v}_proj.weight: OI -> (TO)I as *.qkv_proj.weight'\n",
    .options = AXM_OPTION_RULE | AXM_OPTION_RULES | AXM_OPTION_AXIS | AXM_OPTION_PAD |
               AXM_OPTION_CAST | AXM_OPTION_THREADS | AXM_OPTION_DRY_RUN | AXM_OPTION_METADATA |
               AXM_OPTION_ALLOW_UNMATCHED,
    .min_operands = 2,
    .max_operands = 2,
    .run = run_weights,
};
