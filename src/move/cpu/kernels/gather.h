/*
 * The kernels that gather, copy and repeat: plain C, included once for each tier so that its moves
 * are that wide. The tier defines TIER.
 */
#include <string.h>

#include "move/cpu/kernels/kernels.h"
#include "support/arithmetic.h"

enum { GATHER_STEP = AXM_GATHER_SLACK };

/* GCC would move a constant 32 bytes as two halves, but for a vector type. */
AXM_SPECIALISED void move_whole(uint8_t *target, const uint8_t *source, ptrdiff_t width) {
#if defined(__GNUC__) && defined(__AVX__)
    if (width == GATHER_STEP) {
        uint8_t __attribute__((vector_size(GATHER_STEP))) whole;
        memcpy(&whole, source, sizeof whole);
        __asm__("" : "+x"(whole));
        memcpy(target, &whole, sizeof whole);
        return;
    }
#endif
    memcpy(target, source, (size_t)width);
}

/* Moves `size` bytes in moves of the constant `width`, the last of which overlaps. */
AXM_SPECIALISED void move_exactly(uint8_t *target, const uint8_t *source, ptrdiff_t size,
                                  ptrdiff_t width) {
    move_whole(target, source, width);
    for (ptrdiff_t at = width; width == GATHER_STEP && at < size - width; at += width) {
        move_whole(target + at, source + at, width);
    }
    if (size != width) {
        move_whole(target + size - width, source + size - width, width);
    }
}

/* An element of 3 bytes can move as 4, since the next one overwrites the spare byte. */
AXM_SPECIALISED void gather_row(uint8_t *target, const uint8_t *source, const ptrdiff_t *offsets,
                                ptrdiff_t columns, ptrdiff_t size, ptrdiff_t width,
                                ptrdiff_t rounded_up) {
    ptrdiff_t column = 0;
    for (; rounded_up != 0 && column + 4 < columns; column += 4) {
        AXM_UNROLLED
        for (int i = 0; i < 4; i++, target += size) {
            const uint8_t *element = source + offsets[column + i];
            move_whole(target, element, rounded_up < GATHER_STEP ? rounded_up : GATHER_STEP);
            if (rounded_up > GATHER_STEP) {
                move_whole(target + GATHER_STEP, element + GATHER_STEP, GATHER_STEP);
            }
        }
    }
    for (; column < columns; column++, target += size) {
        move_exactly(target, source + offsets[column], size, width);
    }
}

AXM_SPECIALISED void gather_sized(const axm_tile *tile, ptrdiff_t size, ptrdiff_t width,
                                  ptrdiff_t rounded_up) {
    const axm_tile t = *tile; /* a copy, which stores of bytes cannot be taken to change */
    for (ptrdiff_t batch = 0; batch < t.batches; batch++) {
        const uint8_t *source = t.source + t.source_batches[batch];
        const ptrdiff_t *target_rows = t.target_rows + batch * t.rows;
        if (t.columns == 1) {
            source += t.source_columns[0];
            for (ptrdiff_t row = 0; row < t.rows; row++) {
                move_exactly(t.target + target_rows[row], source + row * t.source_row_step, size,
                             width);
            }
            continue;
        }
        for (ptrdiff_t row = 0; row < t.rows; row++) {
            gather_row(t.target + target_rows[row], source + row * t.source_row_step,
                       t.source_columns, t.columns, size, width, rounded_up);
        }
    }
}

/* A function for each width of move: for that size, for those up to twice it, and with slack. */
#define DEFINE_GATHERS(exact, between, with_slack, width)                                          \
    static void exact(const axm_tile *tile) {                                                      \
        gather_sized(tile, width, width, width);                                                   \
    }                                                                                              \
    static void between(const axm_tile *tile) {                                                    \
        gather_sized(tile, tile->element_size, width, 0);                                          \
    }                                                                                              \
    static void with_slack(const axm_tile *tile) {                                                 \
        gather_sized(tile, tile->element_size, width, 2 * (ptrdiff_t)(width));                     \
    }

DEFINE_GATHERS(gather_2, gather_3, gather_3_as_4, 2)
DEFINE_GATHERS(gather_4, gather_from_4, gather_as_8, 4)
DEFINE_GATHERS(gather_8, gather_from_8, gather_as_16, 8)
DEFINE_GATHERS(gather_16, gather_from_16, gather_as_32, 16)
DEFINE_GATHERS(gather_32, gather_from_32, gather_as_64, GATHER_STEP)

static void gather_1(const axm_tile *tile) {
    gather_sized(tile, 1, 1, 1);
}

static axm_kernel choose_gather(ptrdiff_t size, bool slack) {
    static void (*const kernels[][3])(const axm_tile *) = {
        {gather_1, gather_1, gather_1},
        {gather_2, gather_3, gather_3_as_4},
        {gather_4, gather_from_4, gather_as_8},
        {gather_8, gather_from_8, gather_as_16},
        {gather_16, gather_from_16, gather_as_32},
        {gather_32, gather_from_32, gather_as_64}};
    int log = 0;
    while (2 << log <= size && 2 << log <= GATHER_STEP) {
        log++;
    }
    const int kind = slack && size < 2 * GATHER_STEP ? 2 : 1;
    return (axm_kernel){kernels[log][size == 1 << log ? 0 : kind], TIER};
}

/* From here up, the C library's copy repays its call. */
enum { LONG_COPY = 2048 };

/*
 * On AMD's processors glibc's copy is ten times as slow if the target starts just after the source,
 * within their pages, for sizes up to the L2 cache's.
 */
static void copy_long(uint8_t *target, const uint8_t *source, ptrdiff_t size) {
    enum { PAGE = 4096, MOST_AFFECTED = 1 << 20, AT_ONCE = 8 * GATHER_STEP };
    if (size > MOST_AFFECTED ||
        ((uintptr_t)target - (uintptr_t)source - 1) % PAGE >= GATHER_STEP - 1) {
        memcpy(target, source, (size_t)size);
        return;
    }
    /* Backwards, so that no load has the page offset of a store that is still under way. */
    move_whole(target + size - GATHER_STEP, source + size - GATHER_STEP, GATHER_STEP);
    ptrdiff_t left = size - (ptrdiff_t)((uintptr_t)(target + size) % GATHER_STEP);
    for (; left >= AT_ONCE; left -= AT_ONCE) {
        AXM_UNROLLED
        for (ptrdiff_t back = GATHER_STEP; back <= AT_ONCE; back += GATHER_STEP) {
            move_whole(target + left - back, source + left - back, GATHER_STEP);
        }
    }
    memcpy(target, source, (size_t)left);
}

AXM_SPECIALISED void copy_sized(const axm_rows *rows, ptrdiff_t size, ptrdiff_t width) {
    const axm_rows r = *rows; /* a copy, which stores of bytes cannot be taken to change */
    ptrdiff_t row = 0;
    if ((size == width || width < GATHER_STEP) && width <= GATHER_STEP && r.source_rows == NULL &&
        r.target_rows == NULL) {
        for (; row + 4 <= r.count; row += 4) {
            AXM_UNROLLED
            for (int i = 0; i < 4; i++) {
                move_exactly(r.target + (row + i) * r.target_pitch,
                             r.source + (row + i) * r.source_pitch, size, width);
            }
        }
    }
    for (; row < r.count; row++) {
        uint8_t *target =
            r.target + (r.target_rows != NULL ? r.target_rows[row] : row * r.target_pitch);
        const uint8_t *source =
            r.source + (r.source_rows != NULL ? r.source_rows[row] : row * r.source_pitch);
        if (width == LONG_COPY) {
            copy_long(target, source, size);
        } else {
            move_exactly(target, source, size, width);
        }
    }
}

/* For sizes from the constant `width` up to twice that. */
AXM_SPECIALISED void copy_from(const axm_rows *rows, ptrdiff_t width) {
    if (rows->size == width) {
        copy_sized(rows, width, width);
    } else {
        copy_sized(rows, rows->size, width);
    }
}

static void copy(const axm_rows *rows) {
    const ptrdiff_t size = rows->size;
    if (size >= LONG_COPY) {
        copy_sized(rows, size, LONG_COPY);
    } else if (size >= GATHER_STEP) {
        copy_from(rows, GATHER_STEP);
    } else if (size >= 16) {
        copy_from(rows, 16);
    } else if (size >= 8) {
        copy_from(rows, 8);
    } else if (size >= 4) {
        copy_from(rows, 4);
    } else if (size >= 2) {
        copy_from(rows, 2);
    } else {
        copy_sized(rows, 1, 1);
    }
}

/* The last move overlaps the one before. */
AXM_SPECIALISED void repeat_sized(uint8_t *target, const uint8_t *piece, ptrdiff_t bytes,
                                  ptrdiff_t width) {
    ptrdiff_t at = 0;
    for (; at + 4 * width <= bytes; at += 4 * width) {
        AXM_UNROLLED
        for (int i = 0; i < 4; i++) {
            move_whole(target + at + i * width, piece, width);
        }
    }
    for (; at < bytes; at += width) {
        move_whole(target + axm_min(at, bytes - width), piece, width);
    }
}

static void repeat_words(const axm_rows *rows, ptrdiff_t size) {
    const axm_rows r = *rows; /* a copy, which stores of bytes cannot be taken to change */
    const uint64_t ones = UINT64_MAX / (UINT64_MAX >> (64 - 8 * size)); /* a 1 in each element */
    for (ptrdiff_t row = 0; row < r.count; row++) {
        uint8_t *target = r.target + r.target_rows[row];
        const uint64_t word = axm_load_bits(r.source + r.source_rows[row], (int)size * 8) * ones;
        const uint64_t piece[] = {word, word, word, word};
        if (r.size >= LONG_COPY && word == (word & 0xFF) * (UINT64_MAX / 0xFF)) {
            memset(target, (uint8_t)word, (size_t)r.size);
        } else if (r.size >= GATHER_STEP) {
            repeat_sized(target, (const uint8_t *)piece, r.size, GATHER_STEP);
        } else {
            repeat_sized(target, (const uint8_t *)piece, r.size, 8);
        }
    }
}

/* The element is doubled, up to a long row. */
static void repeat_by_doubling(const axm_rows *r, ptrdiff_t size) {
    for (ptrdiff_t row = 0; row < r->count; row++) {
        uint8_t *target = r->target + r->target_rows[row];
        memcpy(target, r->source + r->source_rows[row], (size_t)size);
        for (ptrdiff_t done = size, piece = size; done < r->size; done += piece) {
            piece = done <= LONG_COPY / 2 ? done : piece;
            memcpy(target + done, target, (size_t)axm_min(piece, r->size - done));
        }
    }
}

static void repeat(const axm_rows *rows, ptrdiff_t size) {
    if (rows->size >= 8 && size <= 8 && (size & (size - 1)) == 0) {
        repeat_words(rows, size);
    } else {
        repeat_by_doubling(rows, size);
    }
}
