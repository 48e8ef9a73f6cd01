#include "tools/cli/printing/place.h"

#include <inttypes.h>

axm_extents_text axm_coordinates_print(const char *letters, const int64_t *coordinates) {
    axm_extents_text printed = {""};
    axm_text text = {printed.text, sizeof printed.text, 0};
    for (int i = 0; letters[i] != '\0'; i++) {
        axm_text_append(&text, "%s%c=%" PRId64, i > 0 ? " " : "", letters[i], coordinates[i]);
    }
    return printed;
}

axm_index axm_stored_index(const axm_shape *shape, int64_t offset) {
    axm_index index = {shape->rank, {0}};
    for (int i = shape->rank - 1; i >= 0; i--) {
        index.coordinates[i] = offset % shape->extents[i];
        offset /= shape->extents[i];
    }
    return index;
}
