/*
 * The cost function. It counts what one tile makes the core do and wait for, and weighs each thing
 * in cycles. The weights were fitted to the times of every kind of candidate on random
 * permutations, none of them from a benchmark's table, and then rounded. Only differences between
 * candidates count, so a wait that all of them share has little weight.
 */
#include "move/cpu/search.h"

/* What the core does. */
static const double TILE = 220;           /* finding a tile, and entering its kernel */
static const double INSTRUCTION = 0.35;   /* of a kernel, as its strategy counts them */
static const double COPIED_LINE = 5;      /* into scratch or out of it; half if it is streamed */
static const double COPIED_ROW = 2;       /* besides its lines */
static const double SPACED_ELEMENT = 1.2; /* copied to a target with gaps */
static const double L1_CONFLICT = 8;      /* a source line that is evicted between its loads */
static const double L1_TARGET_CONFLICT = 2;
static const double L1_REVISIT = 3;     /* a line that several blocks of rows come back to */
static const double L1_CROWDED = 1.6;   /* each time that the source's runs in one set double */
static const double L1_CROWDED_ROW = 2; /* and for each of the target's runs, as those double */
static const double LONG_STRIP = 4;     /* a line of a strip as large as the L1 cache */
static const double PREFETCH = 2.2;
static const double CONVERSION_CALL = 20;
static const double SHORT_CONVERSION = 150; /* less than a chunk goes to the stack and back */
static const double SPREAD_SCALAR = 4;      /* its parameters, one by one */
static const double SPREAD_ROW = 10;        /* or those that a whole row shares */

/* What it waits for. Each weight has three values, by where the lines come from. */
enum { FROM_L2, FROM_L3, FROM_MEMORY, LEVELS };
enum { LONG_RUN_BYTES = 4096, SEVERAL_RUNS = 8, MANY_RUNS = 32 };

typedef struct memory_weights {
    /* For each line. */
    double line[LEVELS];
    double unfetched[2][LEVELS]; /* more, on each side, if no prefetch asks for it; */
    double followed[LEVELS]; /* or this, in a few long runs, which the processor fetches itself */
    double several[LEVELS];  /* more again among so many runs that its prefetcher lags, */
    double many[LEVELS];     /* and among so many that it loses track */
    double restarted[2][LEVELS]; /* among many runs, prefetched or not; half if the next tile goes
                                    on */
    double crowded[LEVELS];      /* each time that the runs in one set of the L2 cache double */
    double large_tile[LEVELS];   /* in a tile that, with the next, crowds the L2 cache */

    /* For each run, for one of the source that the next tile leaves, and for each page. */
    double run[LEVELS];
    double jump[LEVELS];
    double page[LEVELS];

    double own_l2; /* how much of a working set each cache holds, as a share of its size */
    double own_l3;
    double streamed_line;
    double evicted_line; /* more, for one that would have stayed in the cache for the next reader */
} memory_weights;

/* For cores that share their L3 cache with a few neighbours. Fitted on AMD's Zen 5. */
static const memory_weights ON_RING = {
    .line = {0.5, 0.5, 6.5},
    .unfetched = {{0, 0.8, 15}, {0, 0.3, 11}},
    .followed = {0, 0.5, 10.5},
    .several = {0, 0, 0.4},
    .many = {0, 0.1, 2.2},
    .restarted = {{0, 0.1, 2.2}, {0, 0.3, 0.2}},
    .crowded = {2.7, 1, 0.4},
    .large_tile = {0, 1, 3.8},
    .run = {0.5, 0.7, 2},
    .jump = {0, 0.3, 7},
    .page = {0, 2, 1},
    .own_l2 = 1,
    .own_l3 = 0.5,
    .streamed_line = 0.2,
    .evicted_line = 1.5,
};

/* Dozens of cores share it, and each has too few buffers for its streams. Fitted on a Xeon. */
static const memory_weights ON_MESH = {
    .line = {5, 7, 16},
    .unfetched = {{0, 3.5, 6}, {0, 5.5, 12}},
    .followed = {0, 1, 2},
    .several = {0, 1.5, 5},
    .many = {1, 4.5, 6},
    .restarted = {{0, 1, 6}, {0, 0.5, 1}},
    .crowded = {0, 2, 3},
    .large_tile = {0, 1, 1},
    .own_l2 = 1.5,
    .own_l3 = 0.25,
    .streamed_line = 20,
};

static const double STREAMED_ROW_ENDS = 70; /* partial lines, which are read after all */
static const double STREAMED_ROW_SKEW = 40; /* rows that each find their own lines in a tile */

/* A plan does not know its threads, and one large tile would leave a second with nothing to do. */
static const double UNSHARED = 1.25;
static const double SHARED_LINES = 4096;

static const memory_weights *weights_of(const axm_search *search) {
    return search->machine->caches.has_mesh ? &ON_MESH : &ON_RING;
}

/* The share of a working set that a cache of so many bytes cannot keep. */
static double share_beyond(const axm_search *search, double bytes) {
    const double share = 1 - bytes / (double)search->working_set;
    return share > 0 ? share : 0;
}

static double lines_in(const axm_choice *way, ptrdiff_t element_size) {
    return (double)(way->batches * way->rows * way->columns * element_size) / AXM_LINE;
}

/* How often `room` must double to hold so many runs, up to three times. */
static int doublings(int64_t runs, int64_t room) {
    return (runs > room) + (runs > 2 * room + 1) + (runs > 4 * room + 3);
}

static double conversion_cost(const axm_candidate *c) {
    const axm_tiling *t = &c->tiling;
    const axm_staging *s = &c->staging;
    const double rows = (double)(c->choice.batches * c->choice.rows);
    int64_t together = s->converts_by_row ? 1 : s->converted_rows;
    if (c->choice.store == AXM_STORE_DIRECT) {
        together = axm_min(together, t->adjacent_rows);
    }
    const int64_t scalars = together * c->choice.columns * t->scalars;
    /* The last chunk of a call overlaps the one before. */
    const double stored_twice = (double)((-scalars & (AXM_CHUNK - 1)) * t->target_size) / AXM_LINE;
    const double call =
        scalars < AXM_CHUNK ? SHORT_CONVERSION : CONVERSION_CALL + COPIED_LINE / 2 * stored_twice;
    double cost = call * (double)axm_divide_up((int64_t)rows, together);
    cost += s->has_strip ? COPIED_LINE / 2 * lines_in(&c->choice, t->source_element_size) : 0;
    if (s->parameters == AXM_REPEATED_SETS && axm_step_of(t, &t->outer, AXM_PARAMETERS) != 0) {
        cost += (double)s->spread_pitch;
    }
    if (s->parameters != AXM_SPREAD_SETS) {
        return cost;
    }
    if (!axm_parameters_vary(t, &t->element, &t->columns)) {
        cost += SPREAD_ROW * rows;
    } else if (axm_parameters_vary(t, &t->rows, &t->batches)) {
        cost += SPREAD_SCALAR * rows * (double)(c->choice.columns * t->scalars);
    } else if (axm_step_of(t, &t->outer, AXM_PARAMETERS) != 0 || t->tile_count == 1) {
        cost += SPREAD_SCALAR * (double)s->spread_pitch;
    }
    return cost;
}

static double core_cost(const axm_offer *offer, const axm_search *search) {
    const axm_candidate *c = offer->candidate;
    const axm_choice *way = &c->choice;
    const axm_tiling *t = &c->tiling;
    const double lines = lines_in(way, t->source_element_size);
    const double rows = (double)(way->batches * way->rows);
    double cost = TILE + INSTRUCTION * c->kernel.instructions;
    const bool revisits = c->kernel.row_block > 0 && way->rows > c->kernel.row_block &&
                          c->kernel.row_block * way->element_size < AXM_LINE;
    if (way->load == AXM_LOAD_BUFFERED) {
        cost += COPIED_LINE * lines + COPIED_ROW * (double)(way->batches * way->columns);
    } else {
        cost += lines * ((c->kernel.source_conflicts ? L1_CONFLICT : 0) +
                         (revisits && !c->staging.has_strip ? L1_REVISIT : 0) +
                         L1_CROWDED *
                             doublings(offer->source.l1_crowding, search->machine->caches.l1.ways));
    }
    const bool buffers = search->converts || (c->staging.has_strip && !c->staging.kernel_streams);
    if (way->store != AXM_STORE_DIRECT && buffers) {
        cost += COPIED_LINE / (way->store == AXM_STORE_STREAMED ? 2 : 1) *
                    lines_in(way, t->target_element_size) +
                COPIED_ROW * rows / (double)axm_min(t->adjacent_rows, c->staging.strip_rows);
        if (t->target_column_step != t->target_element_size) {
            cost += SPACED_ELEMENT * rows * (double)way->columns;
        }
    } else if (c->kernel.target_conflicts && !c->staging.has_strip) {
        cost += L1_TARGET_CONFLICT * lines;
    }
    if (c->staging.has_strip && !c->staging.kernel_streams) {
        const double strip = (double)(axm_min(c->staging.strip_rows, way->batches * way->rows) *
                                      way->columns * way->element_size);
        cost += LONG_STRIP * lines * strip / (double)search->machine->caches.l1.bytes;
    }
    return cost + (search->converts ? conversion_cost(c) : 0);
}

/* The lines of one side's runs, each of which may start anywhere in a line. */
static double lines_of(const axm_footprint *f) {
    return (double)f->run_count * ((double)f->run_bytes / AXM_LINE + 1);
}

/* A list of lines that is too long is cut short. */
static double prefetches_of(const axm_choice *way, const axm_footprint *f, axm_operand side) {
    const bool both = way->prefetches[AXM_SOURCE] && way->prefetches[AXM_TARGET];
    const double room = (both ? 1 : 2) * AXM_MOST_LINES;
    return !way->prefetches[side] ? 0 : lines_of(f) < room ? lines_of(f) : room;
}

static double unfetched_share(const axm_candidate *c, const axm_search *search,
                              const axm_footprint *f, axm_operand side) {
    const axm_caches *caches = &search->machine->caches;
    /* The C library's copy does its own fetching. */
    const bool library_copies =
        c->kernel.only_copies && !search->converts && !axm_prefetches(&c->choice) &&
        c->choice.store == AXM_STORE_DIRECT && f->run_bytes > caches->l1.bytes;
    if (library_copies || c->kernel.only_writes) {
        return 0;
    }
    /* Where runs crowd a set of the L2 cache, one prefetch undoes another. */
    const double kept = f->l2_crowding > caches->l2.ways
                            ? (1 + (double)caches->l2.ways / (double)f->l2_crowding) / 2
                            : 1;
    return 1 - kept * prefetches_of(&c->choice, f, side) / lines_of(f);
}

static double side_cost(const axm_offer *offer, const axm_search *search, axm_operand side) {
    const axm_candidate *c = offer->candidate;
    const axm_caches *caches = &search->machine->caches;
    const axm_footprint *f = side == AXM_SOURCE ? &offer->source : &offer->target;
    const memory_weights *w = weights_of(search);
    if (search->step == (side == AXM_SOURCE ? AXM_MOVING_STEP : AXM_CONVERTING_STEP)) {
        const bool in_l1 = search->scratch_room < caches->l1.bytes;
        return in_l1 ? 0 : COPIED_LINE / 2 * (double)(f->run_count * f->run_bytes) / AXM_LINE;
    }

    const double unfetched = unfetched_share(c, search, f, side);
    const int64_t runs = axm_min(f->run_count, f->page_count);
    const bool in_turn =
        side == AXM_SOURCE ? c->choice.load == AXM_LOAD_BUFFERED : c->staging.has_strip;
    const int crowding =
        c->choice.prefetches[side] || !in_turn ? doublings(f->l2_crowding, caches->l2.ways / 2) : 0;
    const bool continued =
        c->tiling.outer.count > 0 &&
        axm_abs(axm_step_of(&c->tiling, &c->tiling.outer, side)) < f->run_bytes + AXM_LINE;
    const bool followed =
        f->run_count <= SEVERAL_RUNS && (continued || f->run_bytes >= LONG_RUN_BYTES);
    const bool large = 8 * f->run_count * f->run_bytes > caches->l2.bytes;
    /* A run ends in partial lines, unless the next tile goes on from there. */
    const bool whole = continued || (side == AXM_TARGET && c->staging.keeps_lines_whole);
    const double lines = lines_of(f) - (whole ? (double)f->run_count : 0);

    const double past_l2 = share_beyond(search, w->own_l2 * (double)caches->l2.bytes);
    const double past_l3 = share_beyond(search, w->own_l3 * (double)caches->l3.bytes);
    const double in_memory = past_l3 < past_l2 ? past_l3 : past_l2;
    const double shares[] = {1 - past_l2, past_l2 - in_memory, in_memory};
    double cost = PREFETCH * prefetches_of(&c->choice, f, side);
    if (side == AXM_TARGET) {
        cost += L1_CROWDED_ROW * doublings(f->l1_crowding, caches->l1.ways) * (double)f->run_count;
    }
    for (int i = FROM_L2; i < LEVELS; i++) {
        const double late = (followed ? w->followed[i] : w->unfetched[side][i]) +
                            (runs > SEVERAL_RUNS ? w->several[i] : 0) +
                            (runs > MANY_RUNS ? w->many[i] : 0);
        const double per_line =
            w->line[i] + unfetched * late + crowding * w->crowded[i] +
            (large ? w->large_tile[i] : 0) +
            (runs > MANY_RUNS ? w->restarted[side][i] / (continued ? 2 : 1) : 0);
        const double per_run = w->run[i] + (side == AXM_SOURCE && !continued ? w->jump[i] : 0);
        cost += shares[i] * (per_line * lines + per_run * (double)f->run_count +
                             w->page[i] * (double)f->page_count);
    }
    return cost;
}

static double stream_cost(const axm_offer *offer, const axm_search *search) {
    const axm_candidate *c = offer->candidate;
    const memory_weights *w = weights_of(search);
    const double kept =
        1 - share_beyond(search, w->own_l3 * (double)search->machine->caches.l3.bytes);
    const bool skewed = c->staging.keeps_lines_whole && !c->staging.rows_share_alignment;
    const double row =
        STREAMED_ROW_ENDS / (double)c->tiling.columns.tile_count + (skewed ? STREAMED_ROW_SKEW : 0);
    return (w->streamed_line + kept * w->evicted_line) *
               lines_in(&c->choice, c->tiling.target_element_size) +
           row * (double)offer->target.run_count;
}

/* How many tiles of the usual size a group's tiles add up to, for each that it has. */
static double fullness(const axm_group *group) {
    return (double)group->total / (double)(group->tile_count * group->per_tile);
}

double axm_cost(const axm_offer *offer, const axm_search *search) {
    const axm_candidate *c = offer->candidate;
    const axm_tiling *t = &c->tiling;
    const double tile =
        core_cost(offer, search) +
        (search->nest->fills ? 0 : side_cost(offer, search, AXM_SOURCE)) +
        (c->choice.store == AXM_STORE_STREAMED ? stream_cost(offer, search)
                                               : side_cost(offer, search, AXM_TARGET));
    const bool unshared =
        t->tile_count == 1 && lines_in(&c->choice, t->source_element_size) >= SHARED_LINES;
    return tile * (unshared ? UNSHARED : 1) * (double)t->tile_count * fullness(&t->columns) *
           fullness(&t->rows) * fullness(&t->batches);
}
