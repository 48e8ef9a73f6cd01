/* The rules that take the place of timing: each is a few lines in rules.c, with its reason. */
#ifndef AXM_MOVE_CPU_RULES_H
#define AXM_MOVE_CPU_RULES_H

#include "move/cpu/scheduler.h"

/* Decides how a proposal's tiles are ordered, loaded, stored and prefetched. */
void axm_choose_route(axm_proposal *proposal, const axm_scheduler *scheduler);

/* Roughly how many instructions the whole nest takes, once its scratch is mapped. */
double axm_count_instructions(const axm_proposal *proposal, const axm_scheduler *scheduler);

/* Whether the target is written past the cache, wherever it has runs that are long enough. */
bool axm_streams(const axm_scheduler *scheduler);

#endif
