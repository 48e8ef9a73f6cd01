/* Moves from a table, beside memcpy. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <axismap/preset.h>

#include "bench.h"
#include "layout/layout.h"
#include "support/text.h"

enum { MOST_CASES = 1000, WORST_SHOWN = 10 };

typedef struct result {
    const bench_case *of;
    plan_timing time;
} result;

/* Our speed as a share of the rival's, or else of memcpy's. */
static double ratio_of(const result *r) {
    return (r->time.rival > 0 ? r->time.rival : r->time.memcpy) / r->time.ours;
}

static void print_result(const result *r) {
    const bench_case *c = r->of;
    printf("%-22s %-4s %-7s %-8s %-24s", c->name, axm_dtype_name(c->dtype), c->from, c->to,
           axm_list_print(c->extents.extents, c->extents.rank).text);
    print_timing(&r->time);
}

static result run_case(const bench_case *c, const bench_options *options) {
    axm_layout from;
    axm_extents extents = {0};
    char axes[AXM_MAX_AXES + 1];
    axm_plan_spec spec = {
        .size = sizeof spec, .from = c->from, .to = c->to, .dtype = c->dtype, .extents = &extents};
    REQUIRE(axm_layout_resolve(&from, c->from, c->dtype, &error));
    if (axm_layout_axes(&from, axes) != c->extents.rank) {
        give_up("a case needs one extent for each axis");
    }
    for (int i = 0; i < c->extents.rank; i++) {
        REQUIRE(axm_extents_set(&extents, axes[i], c->extents.extents[i], &error));
    }
    REQUIRE(axm_layout_shape(&from, &extents, &spec.shape, &error));
    return (result){c, time_plan(&spec, options)};
}

static int by_ratio(const void *a, const void *b) {
    const double x = ratio_of(a);
    const double y = ratio_of(b);
    return (x > y) - (x < y);
}

void run_cases(const bench_case *cases, size_t count, const bench_options *options) {
    result *results = allocate(count * sizeof *results);
    size_t done = 0;
    double log_shares = 0;
    double log_ratios = 0;
    for (size_t i = 0, wanted = 0; i < count; i++) {
        if (is_wanted(cases[i].name, options) && wanted++ % (size_t)options->every == 0) {
            result *r = &results[done++];
            *r = run_case(&cases[i], options);
            print_result(r);
            log_shares += log(r->time.memcpy / r->time.ours);
            log_ratios += log(ratio_of(r));
        }
    }
    if (done == 0) {
        give_up("no case has such a name");
    }
    qsort(results, done, sizeof *results, by_ratio);
    if (done > 5 * WORST_SHOWN) {
        puts("the ten worst:");
        for (size_t i = 0; i < WORST_SHOWN; i++) {
            print_result(&results[i]);
        }
    }
    printf("geometric mean of %zu cases: %.3f of memcpy", done, exp(log_shares / (double)done));
    if (options->rival != NULL) {
        printf(", %.3f times the rival", exp(log_ratios / (double)done));
    }
    printf("; the worst %.2f\n", ratio_of(&results[0]));
    free(results);
}

static void read_case(bench_case *c, const char *line) {
    char dtype[16];
    char extents[256];
    if (sscanf(line, "%63s %15s %63s %63s %255s", c->name, dtype, c->from, c->to, extents) != 5) {
        give_up("a table's lines hold a name, a type, two layouts and extents");
    }
    REQUIRE(axm_dtype_parse(&c->dtype, dtype, &error));
    c->extents.rank = 0;
    for (const char *at = extents; *at != '\0'; at += *at == ',' ? 1 : 0) {
        if (c->extents.rank == AXM_MAX_RANK ||
            !axm_scan_count(&at, &c->extents.extents[c->extents.rank++])) {
            give_up("a case's extents are numbers, parted by commas");
        }
    }
}

void run_table(const char *path, const bench_options *options) {
    FILE *file = fopen(path, "r");
    if (file == NULL) {
        give_up("cannot open the table; see --help");
    }
    bench_case *cases = allocate(MOST_CASES * sizeof *cases);
    size_t count = 0;
    char line[1024];
    while (count < MOST_CASES && fgets(line, sizeof line, file) != NULL) {
        if (strchr("#\r\n", line[0]) == NULL && strncmp(line, "name\t", 5) != 0) {
            read_case(&cases[count++], line);
        }
    }
    fclose(file);
    run_cases(cases, count, options);
    free(cases);
}
