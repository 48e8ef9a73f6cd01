/*
 * The statements of a conversion in C. There is a loop for each digit of the target, cut wherever
 * the source's digits are, so the target is written from start to end. "CW" to "CW8c" with C=20 is
 *
 *     for (c_8 < 2) for (w < W) for (c < 8) *to++ = from[c_8*W*8 + w + c*W];
 *     for (w < W) { for (c < 4) *to++ = from[W*16 + w + c*W];  and 4 times *to++ = pad; }
 *
 * Along an axis whose last block may be partial, the *room* is how many elements are left. A loop
 * there is *split*: whole blocks, which need no test, then the partial block, then the padding.
 * Where splitting does not work or does not pay, each element is *tested* against the room.
 */
#include "index/languages/index_code.h"

enum {
    MAX_COPIES = 32, /* of the innermost statement: each split axis multiplies them */
    SHORT_BLOCK = 8
};

typedef struct loop_writer {
    axm_text *text;
    const char *integer;
    const char *name; /* that the swizzles' functions start with */
    int depth;
    axm_arena arena;
    axm_symbols symbols;
    axm_map source;
    axm_map target;
    axm_map loops;         /* the target, cut finer */
    uint32_t refined_bits; /* on these axes, a loop has a stride in the source too */
    uint32_t split_bits;
    axm_formula values[AXM_MAX_DIGITS]; /* of the loops that are open */
    axm_formula rooms[AXM_MAX_AXES];    /* NULL within whole blocks */
    axm_formula tested[AXM_MAX_AXES];   /* what must stay below the room, or NULL while splitting */
} loop_writer;

static axm_formula formula_of(const loop_writer *w, int64_t extent) {
    return axm_extent_formula(&w->symbols, extent);
}

static void start_line(loop_writer *w, const char *start) {
    axm_text_append(w->text, "%*s%s", 4 * w->depth, "", start);
}

static void open_block(loop_writer *w) {
    axm_text_append(w->text, ") {\n");
    w->depth++;
}

static void close_block(loop_writer *w) {
    w->depth--;
    start_line(w, "}\n");
}

static void open_loop(loop_writer *w, axm_formula variable, axm_formula count) {
    start_line(w, "for (");
    axm_text_append(w->text, "%s%s = 0; ", w->integer, variable->symbol);
    axm_less_print(w->text, &axm_c_syntax, variable, count);
    axm_text_append(w->text, "; %s++", variable->symbol);
    open_block(w);
}

/* Starts an assignment to the target's next element. Under a swizzle, `written` counts them. */
static void start_store(loop_writer *w) {
    if (w->target.swizzle.bits != 0) {
        start_line(w, "to[");
        axm_text_append(w->text, "%s_target_swizzle(written++)] = ", w->name);
    } else {
        start_line(w, "*to++ = ");
    }
}

/* Pads from `written` elements up to `span`. At -Os, gcc sees a memset only if it counts down. */
static void print_padding(loop_writer *w, axm_formula written, int64_t span) {
    const axm_formula count = axm_difference(&w->arena, formula_of(w, span), written);
    if (!axm_equals_number(count, 0) && !w->arena.failed) {
        start_line(w, "for (");
        axm_text_append(w->text, "%sleft = ", w->integer);
        axm_formula_print(w->text, &axm_c_syntax, count);
        axm_text_append(w->text, "; left > 0; left--");
        open_block(w);
        start_store(w);
        axm_text_append(w->text, "pad;\n");
        close_block(w);
    }
}

/* Ends an assignment with the element that the open loops are at. */
static void print_element(loop_writer *w) {
    const bool swizzles = w->source.swizzle.bits != 0;
    const char *joint = "";
    for (int axis = 0; axis < AXM_MAX_AXES; axis++) {
        if (w->tested[axis] != NULL) {
            axm_text_append(w->text, "%s", joint);
            axm_less_print(w->text, &axm_c_syntax, w->tested[axis], w->rooms[axis]);
            joint = " && ";
        }
    }
    axm_text_append(w->text, "%sfrom[", joint[0] != '\0' ? " ? " : "");
    if (swizzles) {
        axm_text_append(w->text, "%s_source_swizzle(", w->name);
    }
    axm_formula_print(w->text, &axm_c_syntax, axm_offset_formula(&w->source, &w->loops, w->values));
    axm_text_append(w->text, "%s]%s;\n", swizzles ? ")" : "", joint[0] != '\0' ? " : pad" : "");
}

static bool follows(loop_writer *w, const axm_digit *outer, const axm_digit *inner,
                    int64_t extent) {
    int64_t span = 0;
    return outer != NULL && inner != NULL &&
           axm_extent_multiply(&w->symbols, inner->stride, extent, &span) && span == outer->stride;
}

/* Whether a loop and the next are one run in both tensors. */
static bool fuses(loop_writer *w, int level) {
    const axm_digit *a = &w->loops.digits[level];
    const axm_digit *b = a + 1;
    return level + 1 < w->loops.count && w->rooms[a->axis] == NULL && w->rooms[b->axis] == NULL &&
           (w->refined_bits >> a->axis & w->refined_bits >> b->axis & 1) != 0 &&
           follows(w, a, b, b->extent) &&
           follows(w, axm_map_find(&w->source, a->axis, a->step),
                   axm_map_find(&w->source, b->axis, b->step), b->extent);
}

static void print_level(loop_writer *w, int level);

/* Runs through a digit's first `count` values. Its variable is "c", or "c_8" for a step of 8. */
static void print_loop(loop_writer *w, int level, axm_formula count) {
    axm_arena *arena = &w->arena;
    const char *name = "";
    for (;; level++) {
        const axm_digit *d = &w->loops.digits[level];
        name = axm_arena_print(arena, "%s%s%c", name, name[0] != '\0' ? "_" : "", 'a' + d->axis);
        name = d->step > 1 && name != NULL ? axm_arena_print(arena, "%s_%" PRId64, name, d->step)
                                           : name;
        w->values[level] = axm_constant(arena, 0);
        if (name == NULL || !fuses(w, level)) {
            break;
        }
        count = axm_times(arena, count, formula_of(w, d[1].extent));
    }
    if (name == NULL || axm_equals_number(count, 0)) {
        return;
    }
    const axm_digit *d = &w->loops.digits[level];
    const axm_formula tested = w->tested[d->axis];
    const bool repeats = !axm_equals_number(count, 1);
    if (repeats) {
        w->values[level] = axm_variable(arena, name);
        open_loop(w, w->values[level], count);
    }
    if (w->rooms[d->axis] != NULL) {
        const axm_formula part = axm_times(arena, w->values[level], formula_of(w, d->step));
        w->tested[d->axis] = tested != NULL ? axm_sum(arena, tested, part) : part;
    }
    /* In a row that is contiguous on both sides, clang sees a memcpy only if both have an index. */
    const axm_digit *read = axm_map_find(&w->source, d->axis, d->step);
    const bool is_row = repeats && level + 1 == w->loops.count && d->stride == 1 &&
                        (w->refined_bits >> d->axis & 1) != 0 && read != NULL &&
                        read->stride == 1 && w->target.swizzle.bits == 0;
    if (is_row) {
        start_line(w, "to[");
        axm_text_append(w->text, "%s] = ", name);
        print_element(w);
    } else {
        print_level(w, level + 1);
    }
    w->tested[d->axis] = tested;
    if (repeats) {
        close_block(w);
    }
    if (is_row) {
        start_line(w, "to += ");
        axm_formula_print(w->text, &axm_c_syntax, count);
        axm_text_append(w->text, ";\n");
    }
}

static void print_split(loop_writer *w, int level) {
    const axm_digit *d = &w->loops.digits[level];
    const axm_formula room = w->rooms[d->axis];
    const axm_formula whole = axm_quotient(&w->arena, room, formula_of(w, d->step));
    const axm_formula rest = axm_remainder(&w->arena, room, formula_of(w, d->step));
    w->rooms[d->axis] = NULL;
    print_loop(w, level, whole);
    w->rooms[d->axis] = rest;
    w->values[level] = whole;
    if (!axm_is_number(rest)) {
        start_line(w, "if (");
        axm_less_print(w->text, &axm_c_syntax, formula_of(w, 0), rest);
        open_block(w);
        print_level(w, level + 1);
        close_block(w);
    } else if (rest->number != 0) {
        print_level(w, level + 1);
    }
    w->rooms[d->axis] = room;
}

/* The target's digit that a loop is, or was cut from. */
static const axm_digit *origin_of(const loop_writer *w, const axm_digit *loop) {
    while (axm_map_find(&w->target, loop->axis, loop->step) == NULL) {
        loop++;
    }
    return axm_map_find(&w->target, loop->axis, loop->step);
}

/* Writes all that one step of the loop outside `level` covers in the target. */
static void print_level(loop_writer *w, int level) {
    const axm_digit *d = &w->loops.digits[level];
    const int64_t span = level > 0 ? d[-1].stride : w->target.size;
    if (level == w->loops.count) {
        start_store(w);
        print_element(w);
        print_padding(w, formula_of(w, 1), span);
        return;
    }
    const axm_digit *origin = origin_of(w, d);
    const bool starts_digit = level == 0 || origin_of(w, d - 1) != origin;
    const axm_formula room = w->rooms[d->axis];
    /* A compiler unrolls a block of known size, so tests beat loops of unknown length there. */
    const bool splits = room != NULL && w->tested[d->axis] == NULL &&
                        (w->split_bits >> d->axis & 1) != 0 &&
                        (axm_is_number(room) || origin->extent < 0 || !starts_digit);
    int64_t length = 0;
    axm_extent_multiply(&w->symbols, origin->extent, origin->stride, &length);
    axm_formula written = formula_of(w, length);
    if (splits) {
        print_split(w, level);
        const axm_formula used = axm_block_count(&w->arena, room, origin->step);
        if (!axm_same_formula(used, formula_of(w, origin->extent))) {
            written = axm_times(&w->arena, used, formula_of(w, origin->stride));
        }
    } else {
        print_loop(w, level, formula_of(w, d->extent));
    }
    if (starts_digit) {
        print_padding(w, written, span);
    }
}

/* How many loops an axis has; or 0 if their steps don't descend, so that it cannot be split. */
static int count_descending(const axm_map *loops, int axis) {
    int count = 0;
    int64_t last = INT64_MAX;
    for (const axm_digit *d = loops->digits; d < loops->digits + loops->count; d++) {
        if (d->axis == axis && d->step > last) {
            return 0;
        }
        last = d->axis == axis ? d->step : last;
        count += d->axis == axis ? 1 : 0;
    }
    return count;
}

/* In "(C4c)" with C unknown, the block stays a loop: copies of unknown length start slowly. */
static void coalesce_target(axm_map *target, const axm_layout *layout) {
    axm_map written = *target;
    uint32_t kept_bits = 0;
    for (int axis = 0; axis < AXM_MAX_AXES; axis++) {
        const int64_t block = axm_layout_block_product(layout, (char)('A' + axis));
        kept_bits |= (uint32_t)(target->extents[axis] < 0 && block <= SHORT_BLOCK) << axis;
    }
    axm_map_coalesce(target);
    axm_map_refine(target, &written, kept_bits);
}

static void choose_loops(loop_writer *w) {
    /* Cutting can make a last block partial, which only a split axis can bear. */
    const uint32_t forward_bits = ~(w->source.reversed_bits ^ w->target.reversed_bits);
    axm_map source = w->source;
    w->loops = w->target;
    axm_map_refine(&source, &w->loops, forward_bits);
    for (int axis = 0, copies = 1; axis < AXM_MAX_AXES; axis++) {
        const int count = count_descending(&w->loops, axis);
        if ((w->loops.padded_bits >> axis & 1) != 0 && count > 0 && copies * count <= MAX_COPIES) {
            w->split_bits |= 1U << axis;
            copies *= count;
        }
    }
    const uint32_t cut_bits = forward_bits & (w->split_bits | ~w->loops.padded_bits);
    w->loops = w->target;
    w->refined_bits = cut_bits & ~axm_map_refine(&w->source, &w->loops, cut_bits);
    /* With so many digits, axm_offset_formula() cannot refine, and needs each loop's value. */
    w->refined_bits = w->source.count + w->loops.count > AXM_MAX_DIGITS ? 0 : w->refined_bits;
    for (int axis = 0; axis < AXM_MAX_AXES; axis++) {
        const bool is_padded = (w->loops.padded_bits >> axis & 1) != 0;
        w->rooms[axis] = is_padded ? formula_of(w, w->target.extents[axis]) : NULL;
    }
}

/* The code checks nothing, and a swizzle would reach past a tensor that ends within its run. */
static axm_status check_swizzle(const axm_map *map, const axm_layout *layout, axm_error *error) {
    const int64_t run = (int64_t)1 << (map->swizzle.bits + map->swizzle.base);
    int64_t runs = 0;
    if (!axm_extent_divide(map->symbols, map->size, run, &runs)) {
        return AXM_FAIL(error, AXM_UNSUPPORTED,
                        "the \"^\" of layout \"%s\" needs a multiple of %" PRId64
                        " elements; give extents that ensure it, as with --axis",
                        axm_layout_spelling(layout).text, run);
    }
    return AXM_OK;
}

static axm_status print_loops(loop_writer *w, const axm_emitter *emitter, axm_error *error) {
    const axm_extents named =
        axm_name_extents(&w->symbols, &w->arena, &emitter->layout, &emitter->known);
    axm_map_bind(&w->source, &emitter->layout, &named, &w->symbols, NULL);
    axm_map_bind(&w->target, &emitter->target, &named, &w->symbols, NULL);
    AXM_TRY(check_swizzle(&w->source, &emitter->layout, error));
    AXM_TRY(check_swizzle(&w->target, &emitter->target, error));
    axm_map_coalesce(&w->source);
    coalesce_target(&w->target, &emitter->target);
    axm_map_trim(&w->source);
    if (w->target.size == 0 || w->arena.failed) {
        start_line(w, "(void)from, (void)to, (void)pad;\n");
        return AXM_OK;
    }
    if (w->target.padded_bits == 0 && !w->target.has_gaps) {
        start_line(w, "(void)pad;\n");
    }
    if (w->target.swizzle.bits != 0) {
        start_line(w, w->integer);
        axm_text_append(w->text, "written = 0;\n");
    }
    choose_loops(w);
    print_level(w, 0);
    return AXM_OK;
}

axm_status axm_print_c_loops(const axm_emitter *emitter, const char *integer, axm_text *text,
                             axm_error *error) {
    loop_writer w = {.text = text, .integer = integer, .name = emitter->name, .depth = 1};
    axm_status status = print_loops(&w, emitter, error);
    if (w.arena.failed) {
        status = AXM_FAIL(error, AXM_NO_MEMORY, "out of memory for a conversion's loops");
    }
    axm_arena_free(&w.arena);
    return status;
}
