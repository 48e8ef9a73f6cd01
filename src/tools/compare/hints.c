/*
 * Suggesting why a dump does not match: its byte order or type, rounding, or quantisation. A hint
 * is given only if a search under it then finds a layout.
 */
#include "tools/compare/search.h"

#include <inttypes.h>
#include <stdio.h>

#include "layout/cast.h"
#include "tools/compare/matches.h"
#include "tools/compare/readings.h"
#include "tools/compare/samples.h"

/* Noise, as from summing in another order, is at most this share of the golden values' RMS. */
#define NOISE_SHARE 0.02

typedef struct guess {
    axm_reading reading;
    axm_tolerance tolerance;
    char words[160];  /* as in "if the dump is read as f16" */
    bool tells_error; /* the words are to be followed by the largest error */
} guess;

static axm_status describe(const guess *tried, axm_search *search, axm_text *hint,
                           axm_error *error) {
    const axm_match *best = search->matches.items[0];
    const axm_fit *fit = axm_match_describe(search, best, &search->arena);
    if (search->arena.failed) {
        return AXM_FAIL(error, AXM_NO_MEMORY, "out of memory for a hint");
    }
    axm_text_append(hint, "%s", fit->layout);
    if (fit->offset > 0) {
        axm_text_append(hint, ", after %" PRId64 " bytes,", fit->offset);
    }
    if (fit->mismatch_count == 0) {
        axm_text_append(hint, " fits %s", tried->words);
    } else {
        axm_text_append(hint, " matches all but %" PRId64 " elements %s", fit->mismatch_count,
                        tried->words);
    }
    if (tried->tells_error) {
        axm_elements plain;
        axm_difference *difference = NULL;
        AXM_TRY(axm_match_unpack(search, best, &plain, error));
        AXM_TRY(axm_measure_difference(search->operands, &plain, &difference, error));
        /* 6% more, so that the number is still enough once it is rounded to two digits. */
        axm_text_append(hint, " %.2g",
                        fmin(difference->max_error, tried->tolerance.absolute) * 1.06);
        axm_difference_destroy(difference);
    }
    return AXM_OK;
}

/* A guess becomes the hint if there is none yet, and it removes nine mismatches in ten. */
static axm_status try_guess(const axm_search *own, const guess *tried, axm_text *hint,
                            axm_error *error) {
    if (hint->length > 0) {
        return AXM_OK;
    }
    axm_search *search = NULL;
    axm_status status =
        axm_search_dump(&search, own->operands, tried->reading, &tried->tolerance, error);
    if (status == AXM_OK && search->matches.count > 0 &&
        search->fewest_mismatches <= own->fewest_mismatches / 10 &&
        axm_beats_chance(search, search->matches.items[0]->placement)) {
        status = describe(tried, search, hint, error);
    }
    axm_search_destroy(search);
    return status;
}

/* Whether a type may have rounded the values of the golden one, or the other way round. */
static bool may_round(const axm_search *own, axm_dtype dtype) {
    const axm_dtype golden = own->golden->dtype;
    return !own->operands->spec.rounding && own->tolerance.scale.count == 0 && dtype != golden &&
           !axm_dtype_is_integer(dtype) && !axm_dtype_is_integer(golden) &&
           axm_dtype_size(dtype) <= axm_dtype_size(golden);
}

static axm_status try_reading(const axm_search *own, axm_reading reading, axm_text *hint,
                              axm_error *error) {
    guess tried = {.reading = reading, .tolerance = own->tolerance};
    axm_text words = {tried.words, sizeof tried.words, 0};
    const bool rounds = may_round(own, reading.dtype);
    const bool swaps = reading.swaps_bytes != own->reading.swaps_bytes;
    if (rounds || (own->operands->spec.rounding && own->tolerance.scale.count == 0)) {
        tried.tolerance.rounded_types[0] = own->golden->dtype;
        tried.tolerance.rounded_types[1] = reading.dtype;
    }
    if (reading.dtype != own->reading.dtype) {
        axm_text_append(&words, "if the dump's type is %s", axm_dtype_name(reading.dtype));
    }
    if (swaps) {
        axm_text_append(&words, "%s the other byte order",
                        words.length > 0 ? ", in" : "if the dump is in");
    }
    if (rounds) {
        axm_text_append(&words, "%swith rounding to %s allowed", words.length > 0 ? ", " : "",
                        axm_dtype_name(reading.dtype));
    }
    return words.length > 0 ? try_guess(own, &tried, hint, error) : AXM_OK;
}

typedef struct spread {
    axm_value_bounds range;
    double root_mean_square;
    bool has_fractions;
} spread;

static spread spread_of(const axm_elements *elements) {
    spread found = {{INFINITY, -INFINITY}, 0, false};
    for (int64_t start = 0; start < elements->count; start += AXM_RUN_LENGTH) {
        double reals[AXM_RUN_LENGTH];
        for (int i = axm_read_reals(elements, start, reals) - 1; i >= 0; i--) {
            if (isfinite(reals[i])) {
                found.range.low = reals[i] < found.range.low ? reals[i] : found.range.low;
                found.range.high = reals[i] > found.range.high ? reals[i] : found.range.high;
                found.root_mean_square += reals[i] * reals[i];
                found.has_fractions = found.has_fractions || reals[i] != floor(reals[i]);
            }
        }
    }
    found.root_mean_square = sqrt(found.root_mean_square / (double)elements->count);
    return found;
}

/* Most quantisers map the golden range onto the integers that the dump then has. */
static axm_status try_scale(const axm_search *own, const spread *golden, axm_text *hint,
                            axm_error *error) {
    const axm_value_bounds codes = spread_of(&own->dump).range;
    const double step = (golden->range.high - golden->range.low) / (codes.high - codes.low);
    const double zero = round(codes.low - golden->range.low / step);
    const float scale = (float)step;
    if (!isnormal(scale) || !(fabs(zero) < INT32_MAX)) {
        return AXM_OK;
    }
    const int32_t zero_point = (int32_t)zero;
    guess tried = {.reading = own->reading,
                   .tolerance = {.absolute = 1.5 * step,
                                 .scale = {&scale, 1},
                                 .zero_point = {&zero_point, 1}}};
    (void)snprintf(tried.words, sizeof tried.words,
                   "within two steps if the dump is quantised, with a scale near %.3g and a zero "
                   "point near %" PRId32,
                   step, zero_point);
    return try_guess(own, &tried, hint, error);
}

axm_status axm_find_hint(const axm_search *own, axm_text *hint, axm_error *error) {
    const axm_operands *operands = own->operands;
    const bool is_plausible = axm_reading_is_plausible(operands, own->reading);
    if (is_plausible) {
        AXM_TRY(try_reading(own, own->reading, hint, error));
    }
    /* A wrong type or scale would spoil most elements, so it cannot explain a few mismatches. */
    if (own->fewest_mismatches < own->golden->count / 20 || hint->length > 0) {
        return AXM_OK;
    }
    const axm_readings others = axm_likely_misreadings(operands, own->reading);
    for (int i = 0; i < others.count; i++) {
        AXM_TRY(try_reading(own, others.items[i], hint, error));
    }
    const spread golden = spread_of(own->golden);
    const bool is_scaled = own->tolerance.scale.count > 0;
    const bool is_integer = axm_dtype_is_integer(own->dump.dtype);
    if (golden.has_fractions && is_integer && !is_scaled) {
        return own->dump.count >= own->golden->count ? try_scale(own, &golden, hint, error)
                                                     : AXM_OK;
    }
    guess noisy = {own->reading, own->tolerance, "with an atol of", true};
    const double step = is_scaled ? fabs((double)own->tolerance.scale.values[0]) : is_integer;
    noisy.tolerance.absolute = fmax(NOISE_SHARE * golden.root_mean_square, step);
    return is_plausible && noisy.tolerance.absolute > own->tolerance.absolute
               ? try_guess(own, &noisy, hint, error)
               : AXM_OK;
}
