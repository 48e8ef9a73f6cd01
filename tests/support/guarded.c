#include "support/guarded.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

/* Not cmocka's assertion, since the CUDA tests build without it. */
static void require(bool succeeded) {
    if (!succeeded) {
        perror("guarded buffer");
        abort();
    }
}

guarded_buffer guarded_create(size_t size, bool at_end) {
    const size_t page = (size_t)sysconf(_SC_PAGESIZE);
    const size_t usable = (size / page + 1) * page;
    const int zeros = open("/dev/zero", O_RDWR);
    unsigned char *mapping = mmap(NULL, usable + 2 * page, PROT_NONE, MAP_PRIVATE, zeros, 0);
    require(mapping != MAP_FAILED);
    require(close(zeros) == 0);
    require(mprotect(mapping + page, usable, PROT_READ | PROT_WRITE) == 0);
    return (guarded_buffer){mapping + page + (at_end ? usable - size : 0), size, mapping,
                            usable + 2 * page};
}

void guarded_destroy(guarded_buffer *buffer) {
    require(munmap(buffer->mapping, buffer->mapping_size) == 0);
}
