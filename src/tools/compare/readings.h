/*
 * Choosing how to read a dump's bytes, without a search. Whatever its layout, a dump that is read
 * in the right type, byte order and alignment has about the golden tensor's signs and exponents.
 */
#ifndef AXM_TOOLS_COMPARE_READINGS_H
#define AXM_TOOLS_COMPARE_READINGS_H

#include "tools/compare/operands.h"

typedef struct axm_readings {
    int count;
    axm_reading items[2]; /* the likeliest first */
} axm_readings;

/* The spec's own reading, from the first byte or any other within the first element. */
axm_readings axm_likely_alignments(const axm_operands *operands);

/* Other types and byte orders that look at least as right as `own` does. */
axm_readings axm_likely_misreadings(const axm_operands *operands, axm_reading own);

/* Whether anything speaks for a reading. */
bool axm_reading_is_plausible(const axm_operands *operands, axm_reading reading);

#endif
