/* From a caller's spec to a problem. */
#ifndef AXM_MOVE_PROBLEM_H
#define AXM_MOVE_PROBLEM_H

#include "move/plan.h"

/* Copies a spec of this or an earlier release, or of a later one that sets nothing new. */
axm_status axm_spec_read(axm_plan_spec *spec, const axm_plan_spec *given, axm_error *error);

/* The type of the result, which `cast` may leave open. */
axm_dtype axm_spec_target_dtype(const axm_plan_spec *spec);

axm_status axm_problem_init(axm_problem *problem, const axm_plan_spec *spec, axm_error *error);

/* The last part of axm_problem_init(): the conversion, its parameters' axis, and the pad value. */
axm_status axm_problem_init_conversion(axm_problem *problem, const axm_plan_spec *spec,
                                       axm_error *error);

/* Writes problem->parameter_count sets of parameters. */
void axm_problem_parameters(const axm_problem *problem, const axm_plan_spec *spec,
                            float *parameters);

/* The bytes of a conversion's `statistics`, which are a multiple of 16; and their writing. */
size_t axm_statistics_size(const axm_problem *problem);
void axm_problem_keep_statistics(axm_problem *problem, const axm_plan_spec *spec,
                                 double *statistics);

axm_plan_kind axm_problem_kind(const axm_problem *problem);

#endif
