/* Seeded random permutations, so that nothing is tuned to the tables' shapes. */
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "bench.h"
#include "support/random.h"

enum { CASE_COUNT = 200 };

static double random_fraction(random_state *random) {
    return (double)(random_bits(random) >> 11) / (double)(UINT64_C(1) << 53);
}

static int64_t next_prime(int64_t number) {
    for (int64_t divisor = 2; divisor * divisor <= number; divisor++) {
        if (number % divisor == 0) {
            number++;
            divisor = 1;
        }
    }
    return number;
}

/* Near `size`: a prime, a power of two or any number, each as often. */
static int64_t random_extent(random_state *random, double size) {
    const int64_t near = size < 2 ? 2 : llround(size);
    switch (random_between(random, 0, 2)) {
    case 0:
        return next_prime(near);
    case 1:
        return INT64_C(1) << lround(log2((double)near));
    default:
        return near;
    }
}

/* One axis has 2 to 70 channels, and the others share out a size from 0.1 to 30 MB. */
static bool draw_case(bench_case *c, random_state *random, int rank) {
    const double size = (double)axm_dtype_size(c->dtype);
    double left = 1e5 * pow(300, random_fraction(random)) / size;
    int order[AXM_MAX_RANK];
    random_order(random, order, rank);
    double bytes = size;
    for (int i = 0; i < rank; i++) {
        const double spread = i + 1 < rank ? pow(4, 2 * random_fraction(random) - 1) : 1;
        const int64_t extent = i == 0 ? llround(2 * pow(35, random_fraction(random)))
                                      : random_extent(random, pow(left, 1.0 / (rank - i)) * spread);
        c->extents.extents[order[i]] = extent;
        left /= (double)extent;
        bytes *= (double)extent;
    }
    c->extents.rank = rank;
    random_order(random, order, rank);
    for (int i = 0; i < rank; i++) {
        c->from[i] = (char)('A' + i);
        c->to[i] = (char)('A' + order[i]);
    }
    return bytes >= 1e5 && bytes <= 30e6 && strcmp(c->from, c->to) != 0;
}

void run_random(const bench_options *options) {
    static const axm_dtype dtypes[] = {AXM_U8, AXM_F16, AXM_F32, AXM_F64, AXM_C128};
    static bench_case cases[CASE_COUNT];
    random_state random = {options->seed};
    for (int i = 0; i < CASE_COUNT; i++) {
        snprintf(cases[i].name, sizeof cases[i].name, "random-%03d", i);
        cases[i].dtype = dtypes[i % 5];
        while (!draw_case(&cases[i], &random, 2 + i / 5 % 5)) {
        }
    }
    run_cases(cases, CASE_COUNT, options);
}
