/* Stands in for libFuzzer: gives a fuzz target each file of a folder once. */
#include <dirent.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "fuzz/fuzz.h"

static bool replay(const char *path) {
    struct stat facts;
    FILE *file = stat(path, &facts) == 0 ? fopen(path, "rb") : NULL;
    if (file == NULL) {
        return false;
    }
    /* No spare byte, so that a sanitizer sees a read past the end. */
    const size_t size = (size_t)facts.st_size;
    uint8_t *data = malloc(size > 0 ? size : 1);
    const bool complete = data != NULL && fread(data, 1, size, file) == size;
    fclose(file);
    if (complete) {
        fprintf(stderr, "%s\n", path);
        LLVMFuzzerTestOneInput(data, size);
    }
    free(data);
    return complete;
}

int main(int argc, char **argv) {
    DIR *folder = argc == 2 ? opendir(argv[1]) : NULL;
    if (folder == NULL) {
        fprintf(stderr, "%s: give a folder of inputs\n", argv[0]);
        return EXIT_FAILURE;
    }
    int replayed = 0;
    int unreadable = 0;
    for (const struct dirent *entry; (entry = readdir(folder)) != NULL;) {
        char path[4096];
        snprintf(path, sizeof path, "%s/%s", argv[1], entry->d_name);
        if (entry->d_name[0] == '.') {
            continue;
        }
        if (replay(path)) {
            replayed++;
        } else {
            perror(path);
            unreadable++;
        }
    }
    closedir(folder);
    printf("replayed %d inputs\n", replayed);
    return replayed > 0 && unreadable == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
