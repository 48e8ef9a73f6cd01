/* Sides of 5 to 21 elements, split into planes and merged from them. */
#include <stdio.h>
#include <string.h>

#include "bench.h"
#include "support/arithmetic.h"
#include "support/random.h"

enum { SHORTEST = 5, LONGEST = 21, CASE_COUNT = (LONGEST - SHORTEST + 1) * 3 * 2 };

/* Each tensor has a seeded size, from 0.25 to 8 MB. */
void run_sides(const bench_options *options) {
    static const axm_dtype dtypes[] = {AXM_U8, AXM_F16, AXM_F32};
    static bench_case cases[CASE_COUNT];
    random_state random = {options->seed};
    for (int i = 0; i < CASE_COUNT; i++) {
        bench_case *c = &cases[i];
        const bool splits = i % 2 == 0;
        const int side = SHORTEST + i / 6;
        const int least = 250000 << random_between(&random, 0, 4);
        c->dtype = dtypes[i / 2 % 3];
        const int64_t pixels =
            random_between(&random, least, 2 * least) / side / (int64_t)axm_dtype_size(c->dtype);
        snprintf(c->name, sizeof c->name, "%s-%02d-%s", splits ? "split" : "merge", side,
                 axm_dtype_name(c->dtype));
        memcpy(c->from, splits ? "WC" : "CW", sizeof "CW");
        memcpy(c->to, splits ? "CW" : "WC", sizeof "CW");
        c->extents = (axm_shape){2, {splits ? pixels : side, splits ? side : pixels}};
    }
    run_cases(cases, CASE_COUNT, options);
}
