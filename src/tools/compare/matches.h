/*
 * The layouts that may explain a dump. Many spellings can put every element in the same place, such
 * as NHWC and HWCN for a batch of one, so those are judged once and listed together.
 */
#ifndef AXM_TOOLS_COMPARE_MATCHES_H
#define AXM_TOOLS_COMPARE_MATCHES_H

#include "tools/compare/search.h"

enum { AXM_PENALTY_COUNT = 7 };

typedef struct axm_spelling {
    const char *text; /* the notation, or a preset */
    int64_t start;    /* the stretch of the dump that it takes, with its padding */
    int64_t size;
    int penalties[AXM_PENALTY_COUNT]; /* what counts against it, heaviest first */
} axm_spelling;

struct axm_match {
    const axm_map *placement;
    AXM_LIST(axm_spelling) spellings; /* once ranked, the likeliest first */
    int sampled_mismatches;
    int64_t mismatch_count; /* or -1 before they are counted */
    bool is_listed;         /* in the search's `matches` */
};

/* Any size will do, as long as every element lies in the dump. */
#define AXM_ANY_SIZE (-1)

/*
 * Keeps a layout of the golden axes that starts at `start`, if it has this size and most of a few
 * samples match. `preset` is its name, or NULL. Running out of memory shows in axm_matches_rank().
 */
void axm_matches_try(axm_search *search, const axm_layout *layout, const char *preset,
                     int64_t start, int64_t size);

/* axm_layout_resolve() for the dump's type. */
axm_status axm_search_resolve(const axm_search *search, axm_layout *layout, const char *text,
                              axm_error *error);

/* Cuts the search's matches down to all that match in full, or else the closest, best first. */
axm_status axm_matches_rank(axm_search *search, axm_error *error);

/* The dump's elements in order of position, until the search is next used. */
axm_status axm_match_unpack(axm_search *search, const axm_match *match, axm_elements *plain,
                            axm_error *error);

/* Describes a ranked match, in `arena`, whose failure the caller must check. */
const axm_fit *axm_match_describe(const axm_search *search, const axm_match *match,
                                  axm_arena *arena);

/* Gives axm_matches_try() a few spellings of a placement. Some placements have none. */
void axm_visit_spellings(axm_search *search, const axm_map *placement);

/*
 * Gives axm_matches_try() the layouts that have `size` elements, to be read from `start` on: the
 * golden one, the presets, and every order of the axes, with or without one reversed axis, and with
 * or without a block of 2 to 64, 128 or 256 at any place.
 */
void axm_try_common_layouts(axm_search *search, int64_t start, int64_t size);

#endif
