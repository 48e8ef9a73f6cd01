/* The command line, parsed. Each command says which options it takes. */
#ifndef AXM_TOOLS_CLI_OPTIONS_OPTIONS_H
#define AXM_TOOLS_CLI_OPTIONS_OPTIONS_H

#include <stdio.h>

#include <axismap/checkpoint.h>
#include <axismap/thread_pool.h>

#include "tools/formats/transfer.h"

/* Bits of a uint64_t, which has more than an enum. */
#define AXM_OPTION_FROM (UINT64_C(1) << 0)
#define AXM_OPTION_TO (UINT64_C(1) << 1)
#define AXM_OPTION_RULE (UINT64_C(1) << 2)
#define AXM_OPTION_RULES (UINT64_C(1) << 3)
#define AXM_OPTION_AXIS (UINT64_C(1) << 4)
#define AXM_OPTION_PAD (UINT64_C(1) << 5)
#define AXM_OPTION_SHAPE (UINT64_C(1) << 6)
#define AXM_OPTION_DTYPE (UINT64_C(1) << 7)
#define AXM_OPTION_TENSOR (UINT64_C(1) << 8)
#define AXM_OPTION_CAST (UINT64_C(1) << 9)
#define AXM_OPTION_MEAN (UINT64_C(1) << 10)
#define AXM_OPTION_STD (UINT64_C(1) << 11)
#define AXM_OPTION_SCALE (UINT64_C(1) << 12)
#define AXM_OPTION_ZERO_POINT (UINT64_C(1) << 13)
#define AXM_OPTION_ALONG (UINT64_C(1) << 14)
#define AXM_OPTION_OFFSET (UINT64_C(1) << 15)
#define AXM_OPTION_ATOL (UINT64_C(1) << 16)
#define AXM_OPTION_RTOL (UINT64_C(1) << 17)
#define AXM_OPTION_THREADS (UINT64_C(1) << 18)
#define AXM_OPTION_DRY_RUN (UINT64_C(1) << 19)
#define AXM_OPTION_JSON (UINT64_C(1) << 20)
#define AXM_OPTION_MAX_BATCH (UINT64_C(1) << 21)
#define AXM_OPTION_LANG (UINT64_C(1) << 22)
#define AXM_OPTION_AXES (UINT64_C(1) << 23)
#define AXM_OPTION_NAME (UINT64_C(1) << 24)
#define AXM_OPTION_INDEX (UINT64_C(1) << 25)
#define AXM_OPTION_METADATA (UINT64_C(1) << 26)
#define AXM_OPTION_ALLOW_UNMATCHED (UINT64_C(1) << 27)
#define AXM_OPTION_ROUNDING (UINT64_C(1) << 28)
#define AXM_OPTION_SWAP_BYTES (UINT64_C(1) << 29)
#define AXM_OPTION_AFRESH (UINT64_C(1) << 30)
#define AXM_OPTION_TILE (UINT64_C(1) << 31)
#define AXM_OPTION_SOLVE (UINT64_C(1) << 32)
#define AXM_OPTION_SVG (UINT64_C(1) << 33)
#define AXM_OPTION_COLOUR (UINT64_C(1) << 34)

/* What describes a raw file, and what converts elements. */
#define AXM_OPTIONS_RAW (AXM_OPTION_SHAPE | AXM_OPTION_DTYPE)
#define AXM_OPTIONS_ARITHMETIC                                                                     \
    (AXM_OPTION_CAST | AXM_OPTION_MEAN | AXM_OPTION_STD | AXM_OPTION_SCALE |                       \
     AXM_OPTION_ZERO_POINT | AXM_OPTION_ALONG)

/* What `diff` and `detect` share. */
#define AXM_OPTIONS_COMPARE                                                                        \
    (AXM_OPTIONS_RAW | AXM_OPTION_AXIS | AXM_OPTION_TENSOR | AXM_OPTION_ATOL | AXM_OPTION_RTOL |   \
     AXM_OPTION_MAX_BATCH | AXM_OPTION_SCALE | AXM_OPTION_ZERO_POINT | AXM_OPTION_ALONG |          \
     AXM_OPTION_JSON | AXM_OPTION_ROUNDING | AXM_OPTION_SWAP_BYTES | AXM_OPTION_AFRESH)

/* An option that was not given is zero or NULL, but for `threads`. Strings point into argv. */
typedef struct axm_options {
    uint64_t accepted; /* AXM_OPTION_ bits */
    uint64_t given;
    const char **operands;
    int operand_count;

    const char *from;
    const char *to;
    axm_checkpoint_rule *rules; /* in the order given */
    size_t rule_count;
    const char **metadata;
    size_t metadata_count;
    axm_extents extents; /* every --axis */
    const char *pad;     /* as typed, since its meaning depends on the target's type */
    axm_shape shape;     /* it may have unknown extents, if the command takes --lang */
    axm_dtype dtype;
    const char *tensor;
    const char *second_tensor; /* a second --tensor, which only a comparison takes */
    int64_t max_batch;
    axm_dtype cast;
    axm_doubles mean;
    axm_doubles std;
    axm_floats scale;
    axm_integers zero_point;
    char along[AXM_MAX_AXES + 1];
    int64_t offset;
    double atol;
    double rtol;
    int threads; /* 1 by default; 0 means one for each processor */
    const char *language;
    const char *axes;
    const char *name;
    int index_bits;
    const char *tile;
    const char *svg;
    const char *colour;
} axm_options;

static inline bool axm_option_given(const axm_options *options, uint64_t any_of) {
    return (options->given & any_of) != 0;
}

/*
 * Parses the words after the name of `command`, which takes the options in `accepted`. Whether this
 * succeeds or not, call axm_options_release() in the end.
 */
axm_status axm_options_parse(axm_options *options, const char *command, uint64_t accepted,
                             int word_count, char *const *words, axm_error *error);

void axm_options_release(axm_options *options);

/* The name, without its dashes, of the first option among `bits`. */
const char *axm_option_name(uint64_t bits);

/* Lists the options in `accepted`, a line each. */
void axm_options_print_help(uint64_t accepted);

/* A spec with what --axis and the arithmetic options say. It points into `options`. */
axm_plan_spec axm_options_spec(const axm_options *options);

/*
 * The cast from `dtype` into the layout `to`, which may be NULL. Into a 4-bit preset, a move of
 * integers or a scale packs, and a wider integer type as --cast only names what carries the result.
 * Into another layout, 4-bit elements that --dtype does not name get a byte each.
 */
axm_dtype axm_options_cast(const axm_options *options, axm_dtype dtype, const char *to);

/*
 * The elements' type and shape where no file gives them. Without --dtype the type is a 4-bit
 * preset's own, u8 on its way into one, or f32. In such a preset, --shape counts --dtype's
 * integers.
 */
axm_status axm_options_source(const axm_options *options, const char *layout, const char *to,
                              axm_dtype *dtype, axm_shape *shape, axm_error *error);

/* Reads --pad as one element. It is a transfer's `make_pad`, whose context is the options. */
axm_status axm_options_pad(const void *options, axm_dtype dtype, void *element, axm_error *error);

/* Settings for a transfer. `*pool` starts as NULL, and gets the threads that --threads asks for. */
axm_status axm_options_settings(const axm_options *options, axm_thread_pool **pool,
                                axm_transfer_settings *settings, axm_error *error);

#endif
