/* A preset keeps its meaning for ever, so a use that its maker would not mean gets a note. */
#include <string.h>

#include "layout/cast.h"
#include "layout/notes.h"
#include "layout/packed.h"

void axm_note_preset(axm_notes *notes, const char *name, axm_dtype dtype,
                     const axm_extents *extents) {
    /* With one image or one block of channels, the two orders hold the same bytes. */
    if (strcmp(name, "mnn:NC4HW4") == 0 && axm_extents_get(extents, 'N') > 1 &&
        axm_extents_get(extents, 'C') > 4) {
        axm_note(notes, "preset \"mnn:NC4HW4\" is NCHW4c, but MNN 3 holds NC4HW4 as CNHW4c, which "
                        "differs for N > 1 and C > 4; use mnn3:NC4HW4, or write NCHW4c if that is "
                        "meant");
    }
    /* Checkpoints hold these weights as int32 words, which have a valid shape as they are. */
    if (strstr(name, ":qweight") != NULL && axm_dtype_is_integer(dtype) &&
        !axm_dtype_is_packed(dtype)) {
        axm_note(notes,
                 "preset \"%s\" is for 4-bit weights, but each %s here counts as one element; give "
                 "uint4 as the dtype of packed words, or as the cast that packs them, or write the "
                 "layout out if this is meant",
                 name, axm_dtype_name(dtype));
    }
    const size_t size = axm_dtype_size(dtype);
    if ((strcmp(name, "ascend:NC1HWC0") == 0 || strcmp(name, "ascend:FRACTAL_Z") == 0) &&
        size > 2) {
        axm_note(
            notes,
            "preset \"%s\" has blocks of 32 bytes, so C0 = %zu for %s, but Huawei's host tools "
            "use C0 = 16; use %s_16, or write the layout out if %zu is meant",
            name, 32 / size, axm_dtype_name(dtype), name, 32 / size);
    }
}
