#include "tools/cli/pair.h"

#include "layout/packed.h"
#include "support/arithmetic.h"
#include "support/byte_order.h"

axm_status axm_pair_load(axm_pair *pair, axm_source *a, axm_source *b, const axm_layout *a_layout,
                         const axm_extents *extents, const axm_options *options, axm_error *error) {
    AXM_TRY(axm_source_load(a, &pair->a, error));
    AXM_TRY(axm_source_load(b, &pair->b, error));
    pair->a_layout = axm_layout_spelling(a_layout);
    pair->b_was_packed = axm_dtype_is_packed(b->entry->dtype);
    const axm_dtype dtype_of_bytes = pair->b_was_packed ? AXM_NO_DTYPE : b->dtype_of_bytes;
    /* Bytes are still in the order of a raw file, which is little-endian. */
    const bool is_foreign = dtype_of_bytes != AXM_NO_DTYPE && axm_machine_is_big_endian();
    int64_t offset = 0;
    if (!axm_checked_multiply(options->offset, pair->b_was_packed ? 2 : 1, &offset)) {
        offset = options->offset; /* which no file reaches either */
    }
    pair->spec = (axm_compare_spec){
        .size = sizeof pair->spec,
        .a = &pair->a,
        .b = &pair->b,
        .a_layout = pair->a_layout.text,
        .extents = extents,
        .scale = options->scale,
        .zero_point = options->zero_point,
        .b_dtype = dtype_of_bytes,
        .along_axes = options->along[0] != '\0' ? options->along : NULL,
        .rounding = axm_option_given(options, AXM_OPTION_ROUNDING),
        .swap_bytes = axm_option_given(options, AXM_OPTION_SWAP_BYTES) != is_foreign,
        .b_offset = offset,
        .atol = options->atol,
        .rtol = options->rtol,
    };
    if (axm_option_given(options, AXM_OPTION_OFFSET) && dtype_of_bytes == AXM_NO_DTYPE) {
        pair->spec.b_dtype = pair->b.dtype;
    }
    return AXM_OK;
}

axm_difference_style axm_pair_style(const axm_pair *pair, bool names_axes) {
    const axm_compare_spec *spec = &pair->spec;
    const axm_dtype stored = spec->b_dtype != AXM_NO_DTYPE ? spec->b_dtype : pair->b.dtype;
    return (axm_difference_style){pair->a.dtype, spec->scale.count > 0 ? AXM_F32 : stored,
                                  names_axes, pair->b_was_packed};
}
