/* The command line, parsed. Each command says which options it takes. */
#ifndef AXM_TOOLS_CLI_OPTIONS_OPTIONS_H
#define AXM_TOOLS_CLI_OPTIONS_OPTIONS_H

#include <stdio.h>

#include <axismap/checkpoint.h>
#include <axismap/thread_pool.h>

#include "tools/formats/transfer.h"

/* Bits, in the order that help lists them. */
enum {
    AXM_OPTION_FROM = 1 << 0,
    AXM_OPTION_TO = 1 << 1,
    AXM_OPTION_RULE = 1 << 2,
    AXM_OPTION_RULES = 1 << 3,
    AXM_OPTION_AXIS = 1 << 4,
    AXM_OPTION_PAD = 1 << 5,
    AXM_OPTION_SHAPE = 1 << 6,
    AXM_OPTION_DTYPE = 1 << 7,
    AXM_OPTION_TENSOR = 1 << 8,
    AXM_OPTION_CAST = 1 << 9,
    AXM_OPTION_MEAN = 1 << 10,
    AXM_OPTION_STD = 1 << 11,
    AXM_OPTION_SCALE = 1 << 12,
    AXM_OPTION_ZERO_POINT = 1 << 13,
    AXM_OPTION_ALONG = 1 << 14,
    AXM_OPTION_OFFSET = 1 << 15,
    AXM_OPTION_ATOL = 1 << 16,
    AXM_OPTION_RTOL = 1 << 17,
    AXM_OPTION_THREADS = 1 << 18,
    AXM_OPTION_DRY_RUN = 1 << 19,
    AXM_OPTION_JSON = 1 << 20,
    AXM_OPTION_MAX_BATCH = 1 << 21,
    AXM_OPTION_LANG = 1 << 22,
    AXM_OPTION_AXES = 1 << 23,
    AXM_OPTION_NAME = 1 << 24,
    AXM_OPTION_INDEX = 1 << 25,
    AXM_OPTION_METADATA = 1 << 26,
    AXM_OPTION_ALLOW_UNMATCHED = 1 << 27,
    AXM_OPTION_ROUNDING = 1 << 28,
    AXM_OPTION_SWAP_BYTES = 1 << 29,
    AXM_OPTION_AFRESH = 1 << 30,

    /* What describes a raw file, and what converts elements. */
    AXM_OPTIONS_RAW = AXM_OPTION_SHAPE | AXM_OPTION_DTYPE,
    AXM_OPTIONS_ARITHMETIC = AXM_OPTION_CAST | AXM_OPTION_MEAN | AXM_OPTION_STD | AXM_OPTION_SCALE |
                             AXM_OPTION_ZERO_POINT | AXM_OPTION_ALONG,

    /* What `diff` and `detect` share. */
    AXM_OPTIONS_COMPARE = AXM_OPTIONS_RAW | AXM_OPTION_AXIS | AXM_OPTION_TENSOR | AXM_OPTION_ATOL |
                          AXM_OPTION_RTOL | AXM_OPTION_MAX_BATCH | AXM_OPTION_SCALE |
                          AXM_OPTION_ZERO_POINT | AXM_OPTION_ALONG | AXM_OPTION_JSON |
                          AXM_OPTION_ROUNDING | AXM_OPTION_SWAP_BYTES | AXM_OPTION_AFRESH
};

/* An option that was not given is zero or NULL, but for `threads`. Strings point into argv. */
typedef struct axm_options {
    unsigned accepted; /* AXM_OPTION_ bits */
    unsigned given;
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
} axm_options;

static inline bool axm_option_given(const axm_options *options, unsigned any_of) {
    return (options->given & any_of) != 0;
}

/*
 * Parses the words after the name of `command`, which takes the options in `accepted`. Whether this
 * succeeds or not, call axm_options_release() in the end.
 */
axm_status axm_options_parse(axm_options *options, const char *command, unsigned accepted,
                             int word_count, char *const *words, axm_error *error);

void axm_options_release(axm_options *options);

/* The name, without its dashes, of the first option among `bits`. */
const char *axm_option_name(unsigned bits);

/* Lists the options in `accepted`, a line each. */
void axm_options_print_help(unsigned accepted);

/* A spec with what --axis and the arithmetic options say. It points into `options`. */
axm_plan_spec axm_options_spec(const axm_options *options);

/* Where no file gives a type: --dtype, else that of a preset among two layouts, else f32. */
axm_dtype axm_options_dtype(const axm_options *options, const char *layout, const char *other);

/* Reads --pad as one element. It is a transfer's `make_pad`, whose context is the options. */
axm_status axm_options_pad(const void *options, axm_dtype dtype, void *element, axm_error *error);

/* Settings for a transfer. `*pool` starts as NULL, and gets the threads that --threads asks for. */
axm_status axm_options_settings(const axm_options *options, axm_thread_pool **pool,
                                axm_transfer_settings *settings, axm_error *error);

#endif
