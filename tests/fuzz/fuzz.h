/* What a fuzz target defines. libFuzzer calls it, and so does replay.c. */
#ifndef AXM_TESTS_FUZZ_H
#define AXM_TESTS_FUZZ_H

#include <stddef.h>
#include <stdint.h>

/* Returns 0. A finding is a crash, so a target calls abort() when a result is wrong. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

#endif
