/*
 * Minimises a sum over discrete variables exactly, by variable elimination (Bertelè and
 * Brioschi, 1972). Each step replaces the summands that read one variable by a table of their least
 * sum, for every choice of the other variables that they read.
 */
#ifndef AXM_GRAPH_ELIMINATION_H
#define AXM_GRAPH_ELIMINATION_H

#include "graph/cost.h"
#include "support/arena.h"

/* The most cells that one table may have, and the most choices for one variable. */
enum { AXM_MAX_CELLS = 1 << 21, AXM_MAX_CHOICES = UINT16_MAX };

/* Distinct variables, at least one. */
typedef struct axm_scope {
    int count;
    int *variables;
} axm_scope;

typedef struct axm_sum {
    int variable_count;
    const int *sizes; /* how many choices each variable has */
    int summand_count;
    const axm_scope *scopes;
    /* A summand's cost. Only the entries of `choices` in its scope mean anything. */
    axm_cost (*cost)(void *context, int summand, const int *choices);
    void *context;
} axm_sum;

/*
 * Finds the best choices, the lowest among equals, and takes the steps that it used from `*effort`.
 * False if they do not suffice, which it knows before it fills any table, or if the arena fails.
 */
bool axm_eliminate(const axm_sum *sum, axm_arena *arena, int64_t *effort, int *choices);

#endif
