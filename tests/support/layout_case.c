/* Makes the random cases. */
#include "support/layout_case.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "layout/cast.h"
#include "layout/packed.h"
#include "support/arithmetic.h"
#include "support/error.h"

#define PICK(random, array) ((array)[random_between(random, 0, (int)AXM_COUNT_OF(array) - 1)])

/* Few channels, sizes around the vectors' widths, and long runs each have their own paths. */
static int64_t random_extent(random_state *random) {
    static const int notable[] = {1, 2, 3, 3, 4, 5, 7, 8, 9, 15, 16, 17, 31, 32, 33, 64, 128, 256};
    switch (random_between(random, 0, 7)) {
    case 0:
        return random_between(random, 1, 3000);
    case 1:
    case 2:
        return random_between(random, 1, 140);
    default:
        return PICK(random, notable);
    }
}

static void insert_token(case_side *side, int place, case_token token) {
    memmove(side->tokens + place + 1, side->tokens + place,
            (size_t)(side->token_count++ - place) * sizeof token);
    side->tokens[place] = token;
}

static void make_tokens(case_side *side, int axis_count, random_state *random, bool fancy,
                        bool keeps_last) {
    static const int blocks[] = {2, 2, 3, 4, 4, 5, 8, 8, 16, 32};
    int order[CASE_MAX_AXES];
    random_order(random, order, axis_count);
    const bool in_order = random_one_in(random, 3);
    for (int i = 0; keeps_last && i < axis_count; i++) {
        order[i] = order[i] == axis_count - 1 ? order[axis_count - 1] : order[i];
    }
    if (keeps_last) {
        order[axis_count - 1] = axis_count - 1;
    }
    for (int i = 0; i < axis_count; i++) {
        insert_token(side, i, (case_token){.axis = in_order ? i : order[i]});
        side->reversed[i] = fancy && random_one_in(random, 8);
    }
    for (int extra = fancy && axis_count > 0 ? random_between(random, -1, 3) : 0; extra > 0;
         extra--) {
        const int place = random_one_in(random, 2) ? side->token_count
                                                   : random_between(random, 0, side->token_count);
        const int axis = random_one_in(random, 8) ? -1 : random_between(random, 0, axis_count - 1);
        insert_token(side, place,
                     (case_token){.axis = axis, .block = axis < 0 ? 0 : PICK(random, blocks)});
    }
    for (int i = 1; i < side->token_count; i++) {
        const bool merges = fancy && random_one_in(random, 4);
        side->tokens[i].dimension = side->tokens[i - 1].dimension + (merges ? 0 : 1);
    }
}

static void end_with_block(case_side *side, int block) {
    const int last = side->tokens[side->token_count - 1].dimension;
    insert_token(side, side->token_count, (case_token){.block = block, .dimension = last + 1});
}

/* Gives one axis several small blocks, deals the steps of all blocks anew, and adds pitches. */
static void add_tokens(case_side *side, int axis_count, random_state *random) {
    const int axis = random_between(random, 0, axis_count - 1);
    int64_t blocks = 1;
    for (int i = 0; i < side->token_count; i++) {
        blocks *= axm_max(side->tokens[i].block, 1);
    }
    for (int extra = random_between(random, 0, 3); extra > 0 && blocks <= 32; extra--) {
        const int last = side->tokens[side->token_count - 1].dimension;
        insert_token(
            side, side->token_count,
            (case_token){.axis = random_one_in(random, 4) ? axis_count - 1 : axis,
                         .block = random_one_in(random, 6) ? 3 : 2 * random_between(random, 1, 2),
                         .dimension = last + random_between(random, 0, 1)});
        blocks *= side->tokens[side->token_count - 1].block;
    }
    int order[AXM_MAX_FACTORS] = {0};
    int steps[CASE_MAX_AXES] = {1, 1, 1, 1, 1, 1};
    random_order(random, order, side->token_count);
    for (int i = 0; i < side->token_count; i++) {
        case_token *token = &side->tokens[order[i]];
        if (token->block != 0) {
            token->step = steps[token->axis];
            steps[token->axis] *= token->block;
        }
    }
    if (blocks <= 256 && random_one_in(random, 2)) {
        const int token = random_one_in(random, 2) ? side->token_count - 1 : order[0];
        side->pitches[side->tokens[token].dimension] = random_between(random, 2, 16);
    }
}

/* The largest swizzle of a random kind that the shape allows, which may be none. */
static void add_swizzle(case_side *side, random_state *random, int least_base) {
    axm_swizzle swizzle = {random_between(random, 1, 3), least_base + random_between(random, 0, 3),
                           0};
    while (case_stored_count(side) % (1 << (swizzle.bits + swizzle.base)) != 0) {
        swizzle.base > 0 ? swizzle.base-- : swizzle.bits--;
    }
    swizzle.shift = swizzle.bits + random_between(random, 0, 2);
    side->swizzle = swizzle;
}

static AXM_PRINTF(2, 3) void append(case_side *side, const char *format, ...) {
    const size_t length = strlen(side->text);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(side->text + length, sizeof side->text - length, format, arguments);
    va_end(arguments);
}

static void spell(case_side *side) {
    for (int i = 0; i < side->token_count; i++) {
        const case_token *token = &side->tokens[i];
        const bool opens = i == 0 || token[-1].dimension != token->dimension;
        const bool closes = i + 1 == side->token_count || token[1].dimension != token->dimension;
        const int pitch = side->pitches[token->dimension];
        const bool is_group = !(opens && closes) || pitch != 0;
        append(side, "%s", opens && is_group ? "(" : "");
        if (token->block != 0) {
            append(side, " %d%c", token->block, 'a' + token->axis);
        } else if (token->axis >= 0) {
            append(side, "%s%c", side->reversed[token->axis] ? " -" : "", 'A' + token->axis);
        } else {
            append(side, "1");
        }
        if (token->step != 0) {
            append(side, "@%d ", token->step);
        }
        if (closes && pitch != 0) {
            append(side, "%%%d", pitch);
        }
        append(side, "%s", closes && is_group ? ")" : "");
    }
    if (side->swizzle.bits != 0) {
        append(side, "^%d,%d,%d", side->swizzle.bits, side->swizzle.base, side->swizzle.shift);
    }
}

/* Row-major, or with gaps, reversals, another order and (for a source) repeats. */
static void make_strides(case_side *side, random_state *random, bool strided, bool may_repeat) {
    strided = strided && !axm_dtype_is_packed(side->dtype);
    const int rank = side->shape.rank;
    int order[AXM_MAX_RANK];
    random_order(random, order, rank);
    const bool shuffled = strided && random_one_in(random, 4);
    const int64_t size = (int64_t)axm_dtype_stride(side->dtype);
    int64_t step = size;
    side->size = (size_t)size;
    for (int i = 0; i < rank; i++) {
        const int dimension = shuffled ? order[i] : rank - 1 - i;
        const int64_t extent = side->shape.extents[dimension];
        if (strided && random_one_in(random, 4)) {
            step += random_between(random, 1, 3) * (random_one_in(random, 4) ? 1 : size);
        }
        const bool repeats = strided && may_repeat && random_one_in(random, 10);
        const bool backwards = strided && random_one_in(random, 6);
        const int64_t stride = repeats ? 0 : step;
        side->strides[dimension] = backwards ? -stride : stride;
        side->offset += backwards ? (size_t)(stride * (extent - 1)) : 0;
        side->size += (size_t)(stride * (extent - 1));
        step *= repeats ? 1 : extent;
    }
    side->size = axm_dtype_is_packed(side->dtype) ? (side->size + 1) / 2 : side->size;
}

static axm_floats random_floats(float *values, random_state *random, int64_t extent, float low) {
    const size_t count = random_one_in(random, 3) ? 1 : (size_t)extent;
    for (size_t i = 0; i < count; i++) {
        values[i] = low + (float)random_between(random, 0, 64) / 16;
    }
    return (axm_floats){values, count};
}

static void make_conversion(layout_case *c, random_state *random, bool may_take_two) {
    axm_plan_spec *spec = &c->spec;
    const bool from_integer = axm_dtype_is_integer(spec->dtype);
    const bool to_integer = axm_dtype_is_integer(spec->cast);
    const bool packs = axm_dtype_is_packed(to_integer ? spec->cast : spec->dtype);
    const int along = random_between(random, 0, c->axis_count > 0 ? c->axis_count - 1 : 0);
    const bool lists = c->axis_count > 0 && c->extents[along] <= CASE_MAX_PARAMETERS;
    int64_t extent = lists ? c->extents[along] : 1;
    c->along[0] = (char)(lists ? 'A' + along : 0);
    spec->along_axes = lists ? c->along : NULL;
    const int second = may_take_two && lists ? random_between(random, 0, c->axis_count - 1) : along;
    if (second != along && extent * c->extents[second] <= CASE_MAX_PARAMETERS) {
        extent *= c->extents[second];
        c->along[1] = (char)('A' + second);
    }
    if (random_one_in(random, 3)) {
        spec->mean = random_floats(c->floats[0], random, extent, -2);
    }
    if (random_one_in(random, 3)) {
        spec->std = random_floats(c->floats[1], random, extent, 0.3F);
    }
    const bool normalises = spec->mean.count > 0 || spec->std.count > 0;
    if ((from_integer != to_integer || (to_integer && normalises)) && !random_one_in(random, 3)) {
        spec->scale = random_floats(c->floats[2], random, extent, 0.25F);
        const size_t counts[] = {0, 1, (size_t)extent};
        spec->zero_point = (axm_integers){c->zero_points, PICK(random, counts)};
        for (size_t i = 0; i < spec->zero_point.count; i++) {
            c->zero_points[i] = random_between(random, 0, packs ? 7 : 100);
        }
        spec->pad = spec->zero_point.count > 1 ? c->pad : spec->pad;
    }
}

static void make_types(layout_case *c, random_state *random, bool converts) {
    static const axm_dtype moved[] = {AXM_U8, AXM_U8, AXM_F16, AXM_F32, AXM_F32, AXM_I64, AXM_C128};
    if (converts) {
        c->source.dtype = (axm_dtype)random_between(random, AXM_I8, AXM_F64);
        c->target.dtype = (axm_dtype)random_between(random, AXM_I8, AXM_F64);
    } else {
        c->source.dtype = c->target.dtype = PICK(random, moved);
    }
}

static void pack_types(layout_case *c, random_state *random, bool converts) {
    if (!converts) {
        c->source.dtype = c->target.dtype = (axm_dtype)random_between(random, AXM_INT4, AXM_F4E2M1);
        return;
    }
    for (int i = random_between(random, 1, 2); i > 0; i--) {
        case_side *side = random_one_in(random, 2) ? &c->source : &c->target;
        side->dtype = random_one_in(random, 2) ? AXM_INT4 : AXM_UINT4;
    }
}

/* Returns the number of stored elements, which may be too many for an integer. */
static double find_shape(const layout_case *c, case_side *side) {
    double count = 1;
    side->shape.rank = 0;
    for (int i = 0; i < side->token_count; i++) {
        const int dimension = side->tokens[i].dimension;
        if (dimension == side->shape.rank) {
            side->shape.extents[side->shape.rank++] = 1;
        }
        count *= (double)case_token_extent(c, side, i);
        side->shape.extents[dimension] *= count < 1e15 ? case_token_extent(c, side, i) : 1;
    }
    for (int i = 0; i < side->shape.rank; i++) {
        const int64_t used = side->shape.extents[i];
        const int64_t pitch = axm_max(side->pitches[i], 1);
        side->shape.extents[i] = (used + pitch - 1) / pitch * pitch;
        count *= (double)side->shape.extents[i] / (double)used;
    }
    return count;
}

void case_make(layout_case *c, random_state *random, unsigned features, int64_t most_elements) {
    memset(c, 0, sizeof *c);
    c->axis_count = random_one_in(random, 40) ? random_between(random, 0, 1)
                                              : random_between(random, 2, CASE_MAX_AXES);
    const bool is_tiled = (features & CASE_TILES) != 0;
    c->axis_count = is_tiled ? random_between(random, 2, 3) : c->axis_count;
    const bool fancy = (features & CASE_BLOCKS) != 0;
    /* A short last axis that both sides share makes wide elements, as pixels do. */
    const bool keeps_last = c->axis_count > 2 && random_one_in(random, 4);
    make_types(c, random, (features & CASE_CONVERSION) != 0);
    make_tokens(&c->source, c->axis_count, random, fancy && !random_one_in(random, 3), keeps_last);
    make_tokens(&c->target, c->axis_count, random, fancy, keeps_last);
    if ((features & CASE_UNLIKE_BLOCKS) != 0 && c->axis_count > 0) {
        end_with_block(&c->source, random_one_in(random, 2) ? 3 : 5);
        end_with_block(&c->target, random_one_in(random, 2) ? 7 : 8);
    }
    if ((features & CASE_PACKED) != 0) {
        pack_types(c, random, (features & CASE_CONVERSION) != 0);
        case_side *side = is_tiled && random_one_in(random, 2) ? &c->source : &c->target;
        if (is_tiled && side->dtype != AXM_F4E2M1 && !random_one_in(random, 3)) {
            side->dtype = axm_dtype_widened(side->dtype);
        }
    }
    for (int i = 0; (features & CASE_TOKENS) != 0 && c->axis_count > 0 && i < 2; i++) {
        add_tokens(random_one_in(random, 2) ? &c->source : &c->target, c->axis_count, random);
    }
    for (int axis = 0; axis < c->axis_count; axis++) {
        c->extents[axis] = keeps_last && axis == c->axis_count - 1 ? random_between(random, 2, 9)
                                                                   : random_extent(random);
    }
    /* Weights have round extents, and only those let 4-bit elements move in vectors. */
    const bool is_round = is_tiled || ((features & CASE_PACKED) != 0 && random_one_in(random, 2));
    for (int axis = 0; is_round && axis < c->axis_count; axis++) {
        c->extents[axis] =
            axis < 2 ? 8 * random_between(random, 4, 12) : random_between(random, 1, 2);
        c->extents[axis] =
            is_tiled && axis < 2 ? 32 * random_between(random, 1, 5) : c->extents[axis];
    }
    for (int tries = is_round ? 197 : 0;
         find_shape(c, &c->source) + find_shape(c, &c->target) > 2 * (double)most_elements &&
         tries < 200;
         tries++) {
        int64_t *extent = &c->extents[random_between(random, 0, c->axis_count - 1)];
        *extent = random_between(random, 1, (int)axm_min(*extent, 9));
    }
    for (int i = 0; (features & CASE_SWIZZLE) != 0 && i < 2; i++) {
        add_swizzle(random_one_in(random, 2) ? &c->source : &c->target, random, is_tiled ? 3 : 0);
    }
    const bool strided = (features & CASE_STRIDES) != 0;
    make_strides(&c->source, random, strided && !random_one_in(random, 4), true);
    make_strides(&c->target, random, strided && random_one_in(random, 2), false);
    spell(&c->source);
    spell(&c->target);
    for (int axis = 0; axis < c->axis_count; axis++) {
        axm_extents_set(&c->given, (char)('A' + axis), c->extents[axis], NULL);
    }
    random_fill(random, c->pad, sizeof c->pad);
    c->spec = (axm_plan_spec){
        .size = sizeof c->spec,
        .from = c->source.text,
        .to = c->target.text,
        .dtype = c->source.dtype,
        .cast = c->target.dtype,
        .shape = c->source.shape,
        .extents = &c->given,
        .source_strides = axm_dtype_is_packed(c->source.dtype) ? NULL : c->source.strides,
        .target_strides = axm_dtype_is_packed(c->target.dtype) ? NULL : c->target.strides,
        .source_offset = c->source.offset,
        .target_offset = c->target.offset,
        .pad = random_one_in(random, 3) ? NULL : c->pad};
    if ((features & CASE_CONVERSION) != 0) {
        make_conversion(c, random, (features & CASE_TOKENS) != 0);
    }
}

void case_fill_source(const layout_case *c, random_state *random, uint8_t *source) {
    const axm_dtype dtype = c->source.dtype;
    const size_t size = axm_dtype_size(dtype);
    random_fill(random, source, c->source.size);
    const bool converts = dtype != c->target.dtype || c->spec.mean.count + c->spec.std.count > 0;
    for (size_t at = 0; converts && size > 1 && at + size <= c->source.size; at += size) {
        if (!random_one_in(random, 8)) {
            const float value = (float)random_between(random, -600, 600) / 4;
            axm_store_bits(source + at, (int)size * 8,
                           axm_cast(AXM_F32, dtype, axm_f32_bits(value)));
        }
    }
}
