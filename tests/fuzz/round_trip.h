/* What the targets for file formats share. */
#ifndef AXM_TESTS_ROUND_TRIP_H
#define AXM_TESTS_ROUND_TRIP_H

#include "tools/formats/registry.h"

/* Aborts unless the bytes are refused, or are read, written and read again to the same tensor. */
void check_round_trip(const axm_format *format, const uint8_t *data, size_t size);

#endif
