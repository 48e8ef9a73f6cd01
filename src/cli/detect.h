/* The parts of `detect`: which layouts to try, and how to judge each one quickly. */
#ifndef AXM_CLI_DETECT_H
#define AXM_CLI_DETECT_H

#include <axismap/preset.h>

#include "cli/compare.h"

enum { AXM_DETECT_MAX_AXES = 6, AXM_DETECT_MAX_BLOCK = 64 };

/* Room for the longest candidate. */
#define AXM_CANDIDATE_TEXT_SIZE sizeof "AB-CDE(F64f)"

/* Elements of one tensor that stand out from the background, by their positions. */
typedef struct axm_clues {
    int64_t positions[4096];
    int count;
    bool is_complete; /* else these are a sample */
} axm_clues;

typedef struct axm_mystery {
    char letters[AXM_MAX_AXES + 1];
    axm_extents extents;
    axm_elements golden;        /* unpacked, and not empty */
    axm_indexer golden_indexer; /* of that order */
    axm_elements dump;
    axm_shape dump_shape;
    axm_tolerance tolerance;

    axm_clues golden_clues;
    axm_clues dump_clues;
    axm_scratch unpacked_dump;
} axm_mystery;

/* Stops the search if it fails. */
typedef axm_status (*axm_candidate_visitor)(void *context, const char *notation, axm_error *error);

/*
 * Visits the layouts that have as many elements as the dump: every order of the axes, with or
 * without one block at any place, and with or without one reversed axis.
 */
axm_status axm_visit_candidates(const axm_mystery *mystery, axm_candidate_visitor visit,
                                void *context, axm_error *error);

void axm_gather_clues(axm_mystery *mystery);

/* A glance at a few clues: false is final, and true is not. */
bool axm_may_explain(const axm_mystery *mystery, const axm_indexer *candidate);

/* Whether every element matches, if the dump is in this layout. */
axm_status axm_explains(axm_mystery *mystery, const axm_layout *layout, bool *explains,
                        axm_error *error);

#endif
