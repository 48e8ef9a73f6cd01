#include "tools/cli/options/options.h"

#include <stdlib.h>
#include <string.h>

#include "layout/ambiguity.h"
#include "layout/cast.h"
#include "layout/extents.h"
#include "support/arithmetic.h"
#include "support/context.h"
#include "tools/cli/options/values.h"
#include "tools/formats/packed.h"

#define REPEATABLE (AXM_OPTION_AXIS | AXM_OPTION_RULE | AXM_OPTION_RULES | AXM_OPTION_METADATA)

enum { HELP_COLUMN = 21 };

typedef struct option {
    uint64_t bit;
    const char *name;
    const char *value; /* what help calls it; NULL if it takes none */
    const char *help;
} option;

static const option known_options[] = {
    {AXM_OPTION_FROM, "from", "L", "the first file's layout, or a preset"},
    {AXM_OPTION_TO, "to", "L", "the layout, or preset, of the target or the second file"},
    {AXM_OPTION_RULE, "rule", "RULE", "a rule, as above; may be repeated"},
    {AXM_OPTION_RULES, "rules", "FILE", "rules, one a line; # starts a comment"},
    {AXM_OPTION_TILE, "tile", "L", "the layout, or preset, of a tile in shared memory"},
    {AXM_OPTION_AXIS, "axis", "C=20", "an axis's true extent, where the shape leaves it open"},
    {AXM_OPTION_PAD, "pad", "V", "the value of padding; by default the zero point, or 0"},
    {AXM_OPTION_SHAPE, "shape", "1,3,8,8", "the stored shape, where no file gives it"},
    {AXM_OPTION_DTYPE, "dtype", "T", "the element type, where no file gives it: f32, uint4, ..."},
    {AXM_OPTION_TENSOR, "tensor", "NAME", "which tensor or column, where there are several"},
    {AXM_OPTION_CAST, "cast", "T", "the element type to convert to"},
    {AXM_OPTION_MEAN, "mean", "a,b,c", "subtract this: one number, or one for each coordinate"},
    {AXM_OPTION_STD, "std", "a,b,c", "then divide by this"},
    {AXM_OPTION_SCALE, "scale", "s", "dequantise from an integer type, or quantise into one"},
    {AXM_OPTION_ZERO_POINT, "zero-point", "z", "the integer that stands for 0"},
    {AXM_OPTION_ALONG, "along", "C", "the axis, or axes, that lists follow; by default C"},
    {AXM_OPTION_OFFSET, "offset", "K", "an offset: in elements for index, in bytes for diff"},
    {AXM_OPTION_ATOL, "atol", "X", "values match if |a - b| <= atol + rtol * |a|"},
    {AXM_OPTION_RTOL, "rtol", "X", "see --atol; both are 0 by default"},
    {AXM_OPTION_THREADS, "threads", "N", "1 by default; 0 means one for each processor"},
    {AXM_OPTION_DRY_RUN, "dry-run", NULL, "check and print, but write nothing"},
    {AXM_OPTION_SOLVE, "solve", NULL, "give the tile its best swizzle or pitch"},
    {AXM_OPTION_SVG, "svg", "FILE", "draw the tile"},
    {AXM_OPTION_COLOUR, "colour", "BY", "colour it by lane or by bank; by default both are drawn"},
    {AXM_OPTION_JSON, "json", NULL, "print one JSON object"},
    {AXM_OPTION_MAX_BATCH, "max-batch", "BYTES",
     "limit on an Arrow batch, decompressed; by default 2 GiB"},
    {AXM_OPTION_LANG, "lang", "L", "the language to write code in"},
    {AXM_OPTION_AXES, "axes", "NCHW", "the order of the coordinates; by default the layout's"},
    {AXM_OPTION_NAME, "name", "x", "what the code's names start with; by default x"},
    {AXM_OPTION_INDEX, "index", "T", "the type of the code's numbers: i32, or by default i64"},
    {AXM_OPTION_METADATA, "metadata", "K=V", "set a key of the metadata; may be repeated"},
    {AXM_OPTION_ALLOW_UNMATCHED, "allow-unmatched", NULL,
     "a rule may match nothing, as in a lone shard"},
    {AXM_OPTION_ROUNDING, "rounding", NULL, "also allow the rounding of the narrower type"},
    {AXM_OPTION_SWAP_BYTES, "swap-bytes", NULL, "the second file is in the other byte order"},
    {AXM_OPTION_AFRESH, "afresh", NULL, "trust a given layout over the one that its file has"},
};

const char *axm_option_name(uint64_t bits) {
    size_t i = 0;
    while (i + 1 < AXM_COUNT_OF(known_options) && (known_options[i].bit & bits) == 0) {
        i++;
    }
    return known_options[i].name;
}

void axm_options_print_help(uint64_t accepted) {
    for (size_t i = 0; i < AXM_COUNT_OF(known_options); i++) {
        const option *known = &known_options[i];
        if ((known->bit & accepted) != 0) {
            const int width = printf("  --%s %s", known->name, known->value ? known->value : "");
            printf("%*s%s\n", HELP_COLUMN - width, "", known->help);
        }
    }
    printf("%-*s%s\n", HELP_COLUMN, "  -h, --help", "print this help");
}

static axm_status set_extents(axm_options *options, const char *text, axm_error *error) {
    axm_extents extents;
    AXM_TRY(axm_extents_parse(&extents, text, error));
    return axm_extents_merge(&options->extents, &extents, error);
}

static axm_status set_threads(axm_options *options, const char *text, axm_error *error) {
    int64_t threads = 0;
    AXM_TRY(axm_parse_count(text, AXM_MAX_THREADS, &threads, error));
    options->threads = (int)threads;
    return AXM_OK;
}

static axm_status set_index(axm_options *options, const char *text, axm_error *error) {
    axm_dtype dtype = AXM_NO_DTYPE;
    if (axm_dtype_parse(&dtype, text, NULL) != AXM_OK || (dtype != AXM_I32 && dtype != AXM_I64)) {
        return AXM_FAIL(error, AXM_INVALID, "cannot use \"%.100s\"; give i32 or i64", text);
    }
    options->index_bits = dtype == AXM_I32 ? 32 : 64;
    return AXM_OK;
}

static axm_status set_value(axm_options *options, uint64_t bit, const char *text,
                            axm_error *error) {
    const struct {
        uint64_t bit;
        const char **text;
    } as_typed[] = {
        {AXM_OPTION_FROM, &options->from},     {AXM_OPTION_TO, &options->to},
        {AXM_OPTION_PAD, &options->pad},       {AXM_OPTION_LANG, &options->language},
        {AXM_OPTION_AXES, &options->axes},     {AXM_OPTION_NAME, &options->name},
        {AXM_OPTION_TILE, &options->tile},     {AXM_OPTION_SVG, &options->svg},
        {AXM_OPTION_COLOUR, &options->colour},
    };
    for (size_t i = 0; i < AXM_COUNT_OF(as_typed); i++) {
        if (as_typed[i].bit == bit) {
            *as_typed[i].text = text;
            return AXM_OK;
        }
    }
    switch (bit) {
    case AXM_OPTION_RULE:
        options->rules[options->rule_count++] = (axm_checkpoint_rule){.text = text};
        return AXM_OK;
    case AXM_OPTION_RULES:
        options->rules[options->rule_count++] = (axm_checkpoint_rule){.path = text};
        return AXM_OK;
    case AXM_OPTION_METADATA:
        options->metadata[options->metadata_count++] = text;
        return AXM_OK;
    case AXM_OPTION_AXIS:
        return set_extents(options, text, error);
    case AXM_OPTION_SHAPE:
        return axm_parse_shape(text, (options->accepted & AXM_OPTION_LANG) != 0, &options->shape,
                               error);
    case AXM_OPTION_DTYPE:
        return axm_dtype_parse(&options->dtype, text, error);
    case AXM_OPTION_TENSOR:
        *(options->tensor == NULL ? &options->tensor : &options->second_tensor) = text;
        return AXM_OK;
    case AXM_OPTION_MAX_BATCH:
        return axm_parse_count(text, INT64_MAX, &options->max_batch, error);
    case AXM_OPTION_CAST:
        return axm_dtype_parse(&options->cast, text, error);
    case AXM_OPTION_MEAN:
        return axm_parse_doubles(text, &options->mean, error);
    case AXM_OPTION_STD:
        return axm_parse_doubles(text, &options->std, error);
    case AXM_OPTION_SCALE:
        return axm_parse_floats(text, &options->scale, error);
    case AXM_OPTION_ZERO_POINT:
        return axm_parse_integers(text, &options->zero_point, error);
    case AXM_OPTION_ALONG:
        return axm_axes_parse(options->along, "the axes", text, error);
    case AXM_OPTION_OFFSET:
        return axm_parse_count(text, INT64_MAX, &options->offset, error);
    case AXM_OPTION_ATOL:
        return axm_parse_tolerance(text, &options->atol, error);
    case AXM_OPTION_RTOL:
        return axm_parse_tolerance(text, &options->rtol, error);
    case AXM_OPTION_INDEX:
        return set_index(options, text, error);
    default:
        return set_threads(options, text, error);
    }
}

static bool is_option(const char *word) {
    return word[0] == '-' && word[1] == '-';
}

static const option *find_option(const char *word, uint64_t accepted) {
    const size_t length = strcspn(word + 2, "=");
    for (size_t i = 0; i < AXM_COUNT_OF(known_options); i++) {
        const option *known = &known_options[i];
        if ((known->bit & accepted) != 0 && strncmp(word + 2, known->name, length) == 0 &&
            known->name[length] == '\0') {
            return known;
        }
    }
    return NULL;
}

static axm_status set_option(axm_options *options, const option *known, const char *value,
                             axm_error *error) {
    const bool is_for_each_file =
        known->bit == AXM_OPTION_TENSOR && (options->accepted & AXM_OPTION_ATOL) != 0;
    if (is_for_each_file && options->second_tensor != NULL) {
        return AXM_FAIL(error, AXM_INVALID,
                        "--tensor is given three times; give one for each file");
    }
    if (!is_for_each_file && axm_option_given(options, known->bit & ~REPEATABLE)) {
        return AXM_FAIL(error, AXM_INVALID, "--%s is given twice; give it once", known->name);
    }
    options->given |= known->bit;
    if (known->value == NULL) {
        return value == NULL ? AXM_OK
                             : AXM_FAIL(error, AXM_INVALID, "--%s takes no value", known->name);
    }
    if (value == NULL) {
        return AXM_FAIL(error, AXM_INVALID, "--%s needs a value, as in --%s %s", known->name,
                        known->name, known->value);
    }
    const axm_status status = set_value(options, known->bit, value, error);
    if (status != AXM_OK) {
        axm_error_prefix(error, "--%s: ", known->name);
    }
    return status;
}

axm_status axm_options_parse(axm_options *options, const char *command, uint64_t accepted,
                             int word_count, char *const *words, axm_error *error) {
    *options = (axm_options){.accepted = accepted, .threads = 1};
    options->operands = calloc((size_t)word_count + 1, sizeof *options->operands);
    options->rules = calloc((size_t)word_count + 1, sizeof *options->rules);
    options->metadata = calloc((size_t)word_count + 1, sizeof *options->metadata);
    if (options->operands == NULL || options->rules == NULL || options->metadata == NULL) {
        return AXM_FAIL(error, AXM_NO_MEMORY, "out of memory for the command line");
    }
    bool options_ended = false;
    for (int i = 0; i < word_count; i++) {
        const char *word = words[i];
        if (options_ended || !is_option(word)) {
            options->operands[options->operand_count++] = word;
            continue;
        }
        options_ended = word[2] == '\0';
        if (options_ended) {
            continue;
        }
        const option *known = find_option(word, accepted);
        if (known == NULL) {
            return AXM_FAIL(error, AXM_INVALID, "%s has no option %.100s; see axismap %s --help",
                            command, word, command);
        }
        const char *equals = strchr(word, '=');
        const char *value = equals != NULL ? equals + 1 : NULL;
        if (value == NULL && known->value != NULL && i + 1 < word_count &&
            !is_option(words[i + 1])) {
            value = words[++i];
        }
        AXM_TRY(set_option(options, known, value, error));
    }
    return AXM_OK;
}

void axm_options_release(axm_options *options) {
    free((void *)options->operands);
    free(options->rules);
    free((void *)options->metadata);
    free((void *)options->mean.values);
    free((void *)options->std.values);
    free((void *)options->scale.values);
    free((void *)options->zero_point.values);
    *options = (axm_options){0};
}

axm_plan_spec axm_options_spec(const axm_options *options) {
    return (axm_plan_spec){
        .size = sizeof(axm_plan_spec),
        .extents = &options->extents,
        .cast = options->cast,
        .along_axes = options->along[0] != '\0' ? options->along : NULL,
        .mean_f64 = options->mean,
        .std_f64 = options->std,
        .scale = options->scale,
        .zero_point = options->zero_point,
    };
}

axm_dtype axm_options_cast(const axm_options *options, axm_dtype dtype, const char *to) {
    const axm_dtype cast = options->cast;
    const axm_dtype packed = axm_preset_dtype(to);
    const bool is_move = axm_dtype_is_integer(dtype) &&
                         !axm_option_given(options, AXM_OPTIONS_ARITHMETIC & ~AXM_OPTION_CAST);
    if (packed == AXM_NO_DTYPE) {
        const bool unpacks = to != NULL && is_move && cast == AXM_NO_DTYPE &&
                             axm_dtype_is_packed(dtype) && !axm_dtype_is_packed(options->dtype);
        return unpacks ? axm_dtype_widened(dtype) : cast;
    }
    if (cast != AXM_NO_DTYPE && (!axm_dtype_is_integer(cast) || axm_dtype_is_packed(cast))) {
        return cast;
    }
    if (is_move) {
        return axm_dtype_is_packed(dtype) ? AXM_NO_DTYPE : packed;
    }
    return axm_option_given(options, AXM_OPTION_SCALE) ? packed : cast;
}

axm_status axm_options_source(const axm_options *options, const char *layout, const char *to,
                              axm_dtype *dtype, axm_shape *shape, axm_error *error) {
    const axm_dtype own = axm_preset_dtype(layout);
    const bool packs =
        axm_preset_dtype(to) != AXM_NO_DTYPE && !axm_option_given(options, AXM_OPTIONS_ARITHMETIC);
    const axm_dtype usual = own != AXM_NO_DTYPE ? own : packs ? AXM_U8 : AXM_F32;
    *dtype = options->dtype != AXM_NO_DTYPE ? options->dtype : usual;
    *shape = options->shape;
    if (own == AXM_NO_DTYPE || axm_dtype_is_packed(*dtype)) {
        return AXM_OK;
    }
    const axm_entry stored = {.dtype = *dtype, .shape = *shape};
    axm_entry carried;
    AXM_TRY(axm_add_context(layout, axm_entry_carried(&carried, &stored, own, error), error));
    *dtype = own;
    *shape = carried.shape;
    return AXM_OK;
}

axm_status axm_options_pad(const void *options, axm_dtype dtype, void *element, axm_error *error) {
    const char *text = ((const axm_options *)options)->pad;
    return axm_add_context("--pad", axm_parse_element(text, dtype, element, error), error);
}

axm_status axm_options_settings(const axm_options *options, axm_thread_pool **pool,
                                axm_transfer_settings *settings, axm_error *error) {
    if (options->threads != 1) {
        const axm_status status = axm_thread_pool_create(pool, options->threads, error);
        AXM_TRY(axm_add_context("--threads", status, error));
    }
    *settings = (axm_transfer_settings){axm_options_spec(options), axm_thread_pool_parallel(*pool),
                                        options->pad != NULL ? axm_options_pad : NULL, options};
    return AXM_OK;
}
