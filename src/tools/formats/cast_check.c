/* Whether a cast would do more to a file's tensor than round it. */
#include <math.h>

#include "layout/element.h"
#include "support/arithmetic.h"
#include "support/error.h"
#include "tools/formats/reader.h"

enum { SLAB_SIZE = 1 << 20 };

static double value_of(axm_dtype dtype, uint64_t bits) {
    return axm_f64_value(axm_cast(dtype, AXM_F64, bits));
}

/* The magnitudes of floats compare as their bits do, and infinity's are above the finite ones. */
static inline uint64_t largest_finite(const unsigned char *bytes, size_t size, int width,
                                      uint64_t infinity) {
    uint64_t largest = 0;
    for (size_t at = 0; at < size; at += (size_t)width / 8) {
        const uint64_t bits = axm_load_bits(bytes + at, width) & UINT64_MAX >> (65 - width);
        const uint64_t finite = bits < infinity ? bits : 0;
        largest = finite > largest ? finite : largest;
    }
    return largest;
}

static bool survives(axm_dtype from, axm_dtype to, uint64_t bits) {
    const double value = value_of(from, bits);
    const uint64_t result = axm_cast(from, to, bits) & UINT64_MAX >> (64 - axm_castable_width(to));
    return axm_dtype_is_integer(to) ? value_of(to, result) == value : !isinf(value_of(to, result));
}

/* Between floating types only the largest finite value matters, which this keeps in `*largest`. */
static bool slab_survives(const axm_tensor *slab, axm_dtype to, uint64_t *largest, double *lost) {
    const axm_dtype from = slab->dtype;
    const unsigned char *bytes = slab->buffer;
    const int width = axm_castable_width(from);
    if (!axm_dtype_is_integer(from) && !axm_dtype_is_integer(to)) {
        const uint64_t infinity = axm_cast(AXM_F64, from, axm_f64_bits(INFINITY));
        const size_t size = slab->buffer_size;
        const uint64_t found = width == 16   ? largest_finite(bytes, size, 16, infinity)
                               : width == 32 ? largest_finite(bytes, size, 32, infinity)
                                             : largest_finite(bytes, size, 64, infinity);
        *largest = found > *largest ? found : *largest;
        *lost = value_of(from, found);
        return survives(from, to, found);
    }
    for (size_t at = 0; at < slab->buffer_size; at += (size_t)width / 8) {
        const uint64_t bits = axm_load_bits(bytes + at, width);
        if (!survives(from, to, bits)) {
            *lost = value_of(from, bits);
            return false;
        }
    }
    return true;
}

axm_status axm_check_cast(axm_reader *reader, const axm_entry *entry, axm_dtype to,
                          const char *remedy, axm_error *error) {
    const axm_dtype from = entry->dtype;
    if (from == to || !axm_dtype_is_castable(from) || !axm_dtype_is_castable(to) ||
        (!axm_dtype_is_integer(to) && axm_castable_width(to) > axm_castable_width(from))) {
        return AXM_OK;
    }
    int64_t count = 0;
    AXM_TRY(axm_shape_count(&entry->shape, &count, error));
    const int64_t rows = count > 0 ? axm_row_count(&entry->shape) : 0;
    const int64_t step = rows > 0 ? axm_max(SLAB_SIZE / 8 / (count / rows), 1) : 1;
    uint64_t largest = 0;
    double lost = 0;
    for (int64_t row = 0; row < rows; row += step) {
        axm_tensor slab;
        AXM_TRY(axm_reader_load_rows(reader, entry, row, axm_min(step, rows - row), &slab, error));
        if (!slab_survives(&slab, to, &largest, &lost)) {
            return AXM_FAIL(error, AXM_INVALID, "%s cannot hold its value %.9g; %s",
                            axm_dtype_name(to), lost, remedy);
        }
    }
    if (largest != 0 && value_of(to, axm_cast(from, to, largest)) == 0) {
        return AXM_FAIL(error, AXM_INVALID,
                        "%s would make it all zeros, as its largest is %.3g; %s",
                        axm_dtype_name(to), value_of(from, largest), remedy);
    }
    return AXM_OK;
}
