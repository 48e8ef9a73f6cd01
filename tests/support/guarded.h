/* Buffers between two pages that fault, so that a stray access crashes the test. */
#ifndef AXM_TESTS_GUARDED_H
#define AXM_TESTS_GUARDED_H

#include <stdbool.h>
#include <stddef.h>

typedef struct guarded_buffer {
    unsigned char *bytes;
    size_t size;
    void *mapping;
    size_t mapping_size;
} guarded_buffer;

/* The buffer touches the page after it if `at_end`, else the page before it. */
guarded_buffer guarded_create(size_t size, bool at_end);
void guarded_destroy(guarded_buffer *buffer);

#endif
