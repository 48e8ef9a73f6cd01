/* Presets are names for layouts, such as "torch:conv". They all contain a colon. */
#ifndef AXISMAP_PRESET_H
#define AXISMAP_PRESET_H

#include <axismap/dtype.h>
#include <axismap/layout.h>

AXM_BEGIN_DECLARATIONS

/* Constant, and owned by the library. Later releases may add fields at the end. */
typedef struct axm_preset {
    const char *name;
    const char *layout;   /* the notation, where "?" is as many elements as fill `block_bytes` */
    uint16_t block_bytes; /* 0 if the layout has no "?"; else any swizzle is shown for 16 bits */
    bool was_run;         /* compared with the real framework, not only with its documentation */
} axm_preset;

/* The preset at `position`, from 0, or NULL past the last. */
AXM_API const axm_preset *axm_preset_at(size_t position);

/*
 * Reads the notation or a preset's name. `dtype` is the element type of the tensor in this layout;
 * it may be AXM_NO_DTYPE unless the preset counts its blocks in bytes.
 */
AXM_API axm_status axm_layout_resolve(axm_layout *layout, const char *text, axm_dtype dtype,
                                      axm_error *error);

AXM_END_DECLARATIONS

#endif
