/* Describes a plan to people. */
#include <inttypes.h>

#include "layout/layout.h"
#include "move/cpu/strategy.h"
#include "support/text.h"

static void print_side(axm_text *text, const axm_layout *layout, const axm_plan_side *side) {
    axm_text_append(text, "%s %s %s", axm_layout_spelling(layout).text, axm_dtype_name(side->dtype),
                    axm_list_print(side->shape.extents, side->shape.rank).text);
}

static void print_conversion(axm_text *text, const axm_cpu_plan *cpu) {
    const axm_plan *plan = &cpu->plan;
    const axm_conversion *conversion = &plan->problem.conversion;
    axm_text_append(text, "convert: %s%s%s%s to %s", conversion->dequantise ? "dequantise, " : "",
                    conversion->normalise ? "normalise, " : "",
                    conversion->quantise ? "quantise, " : "", axm_dtype_name(conversion->from),
                    axm_dtype_name(conversion->to));
    if (plan->problem.along[0] != '\0') {
        axm_text_append(text, ", along %s", plan->problem.along);
    }
    if (AXM_HAS_TILES && cpu->parameters == cpu->folded) {
        axm_text_append(text, ", folded into one line");
    }
    const bool has_kernels =
        AXM_HAS_TILES && (plan->general == NULL || plan->general->nest_count > 0);
    axm_text_append(text, " (%s)\n",
                    axm_isa_name(has_kernels ? cpu->converter.isa : AXM_ISA_PORTABLE));
}

static void print_loops(axm_text *text, const axm_nest *nest) {
    if (nest->loop_count == 0) {
        axm_text_append(text, "not affine\n");
        return;
    }
    axm_text_append(text, nest->fills ? "padding:" : "nest:");
    for (int i = nest->loop_count - 1; i >= 0; i--) {
        const axm_loop *loop = &nest->loops[i];
        axm_text_append(text, " %" PRId64 " (", loop->extent);
        if (!nest->fills) {
            axm_text_append(text, "%" PRId64 " -> ", loop->strides[AXM_SOURCE]);
        }
        axm_text_append(text, "%" PRId64 ")%s", loop->strides[AXM_TARGET], i > 0 ? " x" : "");
    }
    if (nest->row_padding > 0) {
        axm_text_append(text, " + %" PRId64 " of padding", nest->row_padding);
    }
    axm_text_append(text, "\n");
}

static void print_schedule(axm_text *text, const char *label, const axm_schedule *schedule) {
    static const char *const parameters[] = {"one set", "by row", "listed", "repeated", "spread"};
    static const char *const routes[] = {"direct", "buffered", "streamed"};
    const axm_proposal *p = &schedule->winner;
    const axm_tiling *t = &p->tiling;
    axm_text_append(text, "  %s: %s", label, p->strategy->name);
    if (schedule->kernel.isa != AXM_ISA_BEST) {
        axm_text_append(text, " (%s)", axm_isa_name(schedule->kernel.isa));
    }
    if (p->scratch_bytes > 0) {
        axm_text_append(text, ", %ld bytes of scratch", (long)p->scratch_bytes);
    }
    if (p->map.parameters != AXM_ONE_SET) {
        axm_text_append(text, ", parameters %s", parameters[p->map.parameters]);
    }
    if (p->strategy->rearrange != NULL) {
        axm_text_append(text,
                        "\n    tiles of %" PRId64 " x %" PRId64 " x %" PRId64
                        " x %ld bytes along the %s, %s load, %s store%s",
                        t->batches.per_tile, t->rows.per_tile, t->columns.per_tile,
                        (long)t->source_element_size, p->order == AXM_SOURCE ? "source" : "target",
                        routes[p->kernel.buffers_load], routes[p->store],
                        p->prefetches ? ", prefetched" : "");
    }
    axm_text_append(text, ", %" PRId64 " instructions\n",
                    (int64_t)(p->instructions < 1e18 ? p->instructions : 1e18));
}

static void print_steps(axm_text *text, const char *label, const axm_schedule *schedule) {
    print_schedule(text, label, schedule);
    for (int i = 0; i < schedule->step_count; i++) {
        const axm_schedule *step = &schedule->steps[i];
        print_schedule(text, step->converts ? "  to convert" : "  to move", step);
    }
}

size_t axm_plan_print(const axm_plan *plan, char *text, size_t size) {
    const axm_cpu_plan *cpu = axm_cpu_plan_of(plan);
    axm_text out = {text, size, 0};
    axm_text_append(&out, "%s: ", axm_plan_kind_name(plan->kind));
    print_side(&out, &plan->problem.source.layout, &plan->problem.source);
    axm_text_append(&out, " -> ");
    print_side(&out, &plan->problem.target.layout, &plan->problem.target);
    axm_text_append(&out, "\n");
    if (!axm_conversion_is_move(&plan->problem.conversion)) {
        print_conversion(&out, cpu);
    }
    for (int i = 0; i < cpu->pass_count; i++) {
        const axm_pass *pass = &cpu->passes[i];
        print_loops(&out, &pass->nest);
        print_steps(&out, "kernel", pass->on_stack);
        if (pass->with_scratch != NULL) {
            print_steps(&out, "with lent scratch", pass->with_scratch);
        }
    }
    for (int i = 0; !AXM_HAS_TILES && i < plan->nest_count; i++) {
        print_loops(&out, &plan->nests[i]);
    }
    if (plan->problem.target_count == 0) {
        axm_text_append(&out, "no elements\n");
    }
    return out.length;
}
