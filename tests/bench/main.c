#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <axismap/thread_pool.h>

#include "bench.h"
#include "support/arithmetic.h"

static const char usage[] =
    "usage: ./dev bench [SUITE | TABLE.tsv]... [OPTIONS]\n"
    "\n"
    "suites (cases, conversions, small and indexers by default):\n"
    "  cases         the layouts of real networks\n"
    "  other         more real shapes\n"
    "  hptt          the 57 transposes of the HPTT benchmark, 200 MB each\n"
    "  random        200 seeded random permutations\n"
    "  sides         sides of 5 to 21 elements, split and merged\n"
    "  conversions   fused conversions and padded layouts\n"
    "  small         making and running the plan of a tiny tensor\n"
    "  indexers      index translation\n"
    "\n"
    "options:\n"
    "  --only TEXT   the cases whose names contain TEXT, or one of A,B,C\n"
    "  --every N     only each Nth case\n"
    "  --quick       fewer turns\n"
    "  --isa TIER    at most portable, ssse3, avx2, avx512 or neon\n"
    "  --threads N   for the plans; memcpy keeps to one\n"
    "  --seed N      for the random cases\n"
    "  --aligned     start the buffers on a cache line\n"
    "  --huge-pages  ask for them, as NumPy does\n"
    "  --on-stack    lend the runs no scratch\n"
    "  --strategy S  force copy, gather, transpose... wherever it applies\n"
    "  --against X   time another build too: a git revision, or a shared library whose headers\n"
    "                lie in an include/ above it, or in $AXISMAP_HEADERS\n"
    "  --explain     print each plan\n";

void give_up(const char *message) {
    fprintf(stderr, "axismap_bench: %s\n", message);
    exit(2);
}

void *allocate(size_t size) {
    void *memory = malloc(size > 0 ? size : 1);
    if (memory == NULL) {
        give_up("out of memory");
    }
    return memory;
}

static axm_isa parse_isa(const char *name) {
    for (axm_isa isa = AXM_ISA_BEST; axm_isa_name(isa) != NULL; isa++) {
        if (strcmp(name, axm_isa_name(isa)) == 0) {
            return isa;
        }
    }
    give_up("no such tier; see --help");
}

/* ./dev turns --against into --rival, with the module that it has made of library.c. */
static const bench_library *load_rival(const char *path) {
    void *module = dlopen(path, RTLD_NOW);
    const bench_library *calls = module != NULL ? dlsym(module, "bench_calls") : NULL;
    if (calls == NULL) {
        give_up(dlerror());
    }
    return calls;
}

bool is_wanted(const char *name, const bench_options *options) {
    char wanted[64];
    int length = 0;
    for (const char *at = options->only;
         at != NULL && sscanf(at, " %63[^,]%n", wanted, &length) == 1;
         at += length + (at[length] == ',' ? 1 : 0)) {
        if (strstr(name, wanted) != NULL) {
            return true;
        }
    }
    return options->only == NULL;
}

static void run_suite(const char *name, const bench_options *options) {
    if (strcmp(name, "cases") == 0) {
        run_table(BENCH_TABLES "/cases.tsv", options);
    } else if (strcmp(name, "other") == 0) {
        run_table(BENCH_TABLES "/other.tsv", options);
    } else if (strcmp(name, "hptt") == 0) {
        run_table(BENCH_TABLES "/hptt57.tsv", options);
    } else if (strcmp(name, "random") == 0) {
        run_random(options);
    } else if (strcmp(name, "sides") == 0) {
        run_sides(options);
    } else if (strcmp(name, "conversions") == 0) {
        run_conversions(options);
    } else if (strcmp(name, "small") == 0) {
        run_small(options);
    } else if (strcmp(name, "indexers") == 0) {
        run_indexers(options);
    } else {
        run_table(name, options);
    }
}

int main(int argc, char **argv) {
    bench_options options = {.seed = 1, .every = 1};
    int threads = 1;
    int suite_count = 0;
    for (int i = 1; i < argc; i++) {
        const char *word = argv[i];
        const bool has_value = i + 1 < argc;
        if (strcmp(word, "--only") == 0 && has_value) {
            options.only = argv[++i];
        } else if (strcmp(word, "--every") == 0 && has_value) {
            options.every = (int)axm_max(strtol(argv[++i], NULL, 10), 1);
        } else if (strcmp(word, "--quick") == 0) {
            options.quick = true;
        } else if (strcmp(word, "--isa") == 0 && has_value) {
            options.max_isa = parse_isa(argv[++i]);
        } else if (strcmp(word, "--threads") == 0 && has_value) {
            threads = (int)strtol(argv[++i], NULL, 10);
        } else if (strcmp(word, "--seed") == 0 && has_value) {
            options.seed = strtoull(argv[++i], NULL, 10);
        } else if (strcmp(word, "--aligned") == 0) {
            options.aligned = true;
        } else if (strcmp(word, "--huge-pages") == 0) {
            options.huge_pages = true;
        } else if (strcmp(word, "--on-stack") == 0) {
            options.on_stack = true;
        } else if (strcmp(word, "--strategy") == 0 && has_value) {
            options.strategy = argv[++i];
        } else if (strcmp(word, "--rival") == 0 && has_value) {
            options.rival = load_rival(argv[++i]);
        } else if (strcmp(word, "--explain") == 0) {
            options.explain = true;
        } else if (word[0] == '-') {
            fputs(usage, stdout);
            return strcmp(word, "--help") == 0 ? 0 : 2;
        } else {
            argv[suite_count++] = argv[i];
        }
    }

    axm_thread_pool *pool = NULL;
    REQUIRE(axm_thread_pool_create(&pool, threads, &error));
    options.parallel = axm_thread_pool_parallel(pool);
    printf("tier %s, threads %d\n", axm_isa_name(axm_isa_select(options.max_isa)),
           options.parallel->threads);
    static const char *const usual[] = {"cases", "conversions", "small", "indexers"};
    const int usual_count = options.only != NULL ? 1 : 4;
    for (int i = 0; i < (suite_count > 0 ? suite_count : usual_count); i++) {
        run_suite(suite_count > 0 ? argv[i] : usual[i], &options);
    }
    axm_thread_pool_destroy(pool);
    return 0;
}
