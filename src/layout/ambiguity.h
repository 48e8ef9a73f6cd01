/*
 * Refusals of input that has two readings, where the wrong one would give a wrong result in
 * silence. Each message names what to write for either. A plan makes all of these checks on its
 * spec, so they are for callers that give it printed layouts and settled extents, or make no plan.
 */
#ifndef AXM_LAYOUT_AMBIGUITY_H
#define AXM_LAYOUT_AMBIGUITY_H

#include <axismap/dtype.h>
#include <axismap/layout.h>

/* For text that a file has recorded: takes "N-H-W-C" and "seq dim", unlike axm_layout_parse(). */
axm_status axm_layout_parse_literally(axm_layout *layout, const char *text, axm_error *error);

/* Whether the axes after the first factor, and only they, are reversed, as in "N-H-W-C". */
bool axm_signs_look_like_hyphens(const axm_layout *layout);

/* Refuses "H-W" to "W-H", as they were typed. Either text may be NULL, or invalid. */
axm_status axm_check_hyphens(const char *from, const char *to, axm_error *error);

/*
 * Refuses to turn round an axis that has blocks in `from`, unless `given` has its extent, since any
 * padding would come first. `given` may be NULL.
 */
axm_status axm_check_reversals(const axm_layout *from, const axm_layout *to,
                               const axm_extents *given, axm_error *error);

/* The rest are in domains/. Their `text` may be any layout, or NULL. */

/* Refuses a preset whose two meanings differ for these extents, or may for those still unknown. */
axm_status axm_check_preset(const char *text, const axm_extents *extents, axm_error *error);

/* axm_check_hyphens(), and axm_check_preset() on both sides. */
axm_status axm_check_layouts(const char *from, const char *to, const axm_extents *extents,
                             axm_error *error);

/* The type of the elements that a preset is for, as uint4 for "gptq:qweight"; or AXM_NO_DTYPE. */
axm_dtype axm_preset_dtype(const char *text);

#endif
