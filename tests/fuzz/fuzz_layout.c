/* Any text, as a layout, a preset and a list of extents. What parses must print and parse again. */
#include <stdlib.h>
#include <string.h>

#include <axismap/preset.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    char *text = calloc(size + 1, 1);
    if (text == NULL) {
        return 0;
    }
    memcpy(text, data, size);
    axm_error error;
    axm_extents extents;
    axm_extents_parse(&extents, text, &error);
    axm_layout layout;
    if (axm_layout_resolve(&layout, text, (axm_dtype)(size % 25), &error) == AXM_OK) {
        char printed[AXM_LAYOUT_TEXT_SIZE];
        axm_layout again;
        if (axm_layout_parse(&again, axm_layout_print(&layout, printed), &error) != AXM_OK ||
            !axm_layout_equal(&layout, &again)) {
            abort();
        }
    } else if (strchr(error.message, '\n') != NULL) {
        abort();
    }
    free(text);
    return 0;
}
