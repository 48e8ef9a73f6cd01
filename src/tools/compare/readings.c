#include "tools/compare/readings.h"

#include <string.h>

#include "layout/cast.h"
#include "layout/element.h"
#include "support/arithmetic.h"

enum { DRAWS = 4096, BINS = 512 };

/* Histograms overlap this much by chance, so a smaller overlap or difference means nothing. */
#define SLIGHT 0.1

/* How many values have each sign and f32 exponent. Zeros may be padding, and don't count. */
typedef struct histogram {
    double counts[BINS];
    double total;
} histogram;

typedef struct ranking {
    const axm_operands *operands;
    histogram golden;
    double least;         /* likeness that is kept */
    axm_readings best;    /* counted by leaders() */
    double likenesses[2]; /* of those, or 0 for none */
} ranking;

static void add_value(histogram *values, double value) {
    if (value != 0) {
        values->counts[axm_f32_bits((float)value) >> 23]++;
        values->total++;
    }
}

static void start_ranking(ranking *ranked, const axm_operands *operands) {
    *ranked = (ranking){.operands = operands, .least = SLIGHT};
    for (int i = 0; i < DRAWS; i++) {
        add_value(&ranked->golden,
                  axm_number_at(&operands->golden, axm_scatter(i, operands->golden.count)).real);
    }
}

/* How much of the two histograms overlaps, from 0 to 1; or -1 if the dump is too short. */
static double likeness(const ranking *ranked, axm_reading reading) {
    const axm_operands *operands = ranked->operands;
    const size_t size = axm_dtype_size(reading.dtype);
    const int64_t count = (operands->b_size - reading.first_byte) / (int64_t)size;
    if (count < operands->golden.count) {
        return -1;
    }
    histogram dump = {{0}, 0};
    for (int i = 0; i < DRAWS; i++) {
        unsigned char bytes[AXM_MAX_ELEMENT_SIZE];
        memcpy(bytes, operands->b_bytes + reading.first_byte + (size_t)axm_scatter(i, count) * size,
               size);
        axm_swap_if_foreign(axm_machine_is_big_endian() != reading.swaps_bytes, reading.dtype,
                            bytes, size);
        const axm_number stored = axm_number_at(&(axm_elements){reading.dtype, size, bytes, 1}, 0);
        const int64_t anywhere = axm_scatter(DRAWS + i, operands->golden.count);
        add_value(&dump, axm_dequantise(&operands->tolerance, anywhere, stored).real);
    }
    double overlap = 0;
    for (int i = 0; i < BINS && dump.total > 0 && ranked->golden.total > 0; i++) {
        overlap +=
            fmin(dump.counts[i] / dump.total, ranked->golden.counts[i] / ranked->golden.total);
    }
    return overlap;
}

/* Of equally likely readings, the earlier one stays ahead. */
static void rank(ranking *ranked, axm_reading reading) {
    const double found = likeness(ranked, reading);
    const int place = found > ranked->likenesses[0] ? 0 : 1;
    if (found >= ranked->least && found > ranked->likenesses[1]) {
        ranked->best.items[1] = ranked->best.items[0];
        ranked->likenesses[1] = ranked->likenesses[0];
        ranked->best.items[place] = reading;
        ranked->likenesses[place] = found;
    }
}

/* Drops the second reading if it is far less likely than the first. */
static axm_readings leaders(ranking *ranked) {
    const double *found = ranked->likenesses;
    ranked->best.count = found[1] > 0 && found[1] >= found[0] - 2 * SLIGHT ? 2 : found[0] > 0;
    return ranked->best;
}

static void rank_alignments(ranking *ranked, axm_reading reading) {
    for (; reading.first_byte < (int64_t)axm_dtype_size(reading.dtype); reading.first_byte++) {
        rank(ranked, reading);
    }
}

axm_readings axm_likely_alignments(const axm_operands *operands) {
    ranking ranked;
    start_ranking(&ranked, operands);
    rank_alignments(&ranked, (axm_reading){operands->b_dtype, operands->spec.swap_bytes, 0});
    return leaders(&ranked);
}

axm_readings axm_likely_misreadings(const axm_operands *operands, axm_reading own) {
    static const axm_dtype dtypes[] = {AXM_F32, AXM_F16, AXM_BF16,   AXM_F64,   AXM_I8,
                                       AXM_U8,  AXM_I16, AXM_U16,    AXM_I32,   AXM_U32,
                                       AXM_I64, AXM_U64, AXM_F8E4M3, AXM_F8E5M2};
    ranking ranked;
    start_ranking(&ranked, operands);
    ranked.least = fmax(SLIGHT, likeness(&ranked, own) - SLIGHT);
    if (axm_dtype_size(own.dtype) > 1) {
        rank_alignments(&ranked, (axm_reading){own.dtype, !own.swaps_bytes, 0});
    }
    for (size_t i = 0; i < AXM_COUNT_OF(dtypes); i++) {
        const axm_dtype dtype = dtypes[i];
        const bool may_be = operands->tolerance.scale.count == 0 || axm_dtype_is_integer(dtype);
        if (dtype != own.dtype && may_be) {
            rank(&ranked, (axm_reading){dtype, false, 0});
            if (axm_dtype_size(dtype) > 1) {
                rank(&ranked, (axm_reading){dtype, true, 0});
            }
        }
    }
    return leaders(&ranked);
}

bool axm_reading_is_plausible(const axm_operands *operands, axm_reading reading) {
    ranking ranked;
    start_ranking(&ranked, operands);
    return likeness(&ranked, reading) >= SLIGHT;
}
