/* Conversions as a person would write them, for conversions.py. */
#include <stdint.h>

/* Once inlined, a loop sees known extents as constants, even at -Os. */
#define BY_HAND(name, T)                                                                           \
    static inline __attribute__((always_inline)) void name(const T *restrict x, T *restrict y,     \
                                                           int N, int C, int H, int W)
#define EACH(i, count) for (int i = 0; i < (count); i++)

/* clang-format off */
BY_HAND(to_planes, uint8_t) {
    EACH(n, N) EACH(c, C) EACH(i, H * W) *y++ = x[(n * H * W + i) * C + c];
}

BY_HAND(to_pixels, float) {
    EACH(n, N) EACH(i, H * W) EACH(c, C) *y++ = x[(n * C + c) * H * W + i];
}

BY_HAND(to_bgr, uint8_t) {
    EACH(i, N * H * W) EACH(c, C) *y++ = x[i * C + C - 1 - c];
}

BY_HAND(upside_down, uint8_t) {
    EACH(n, N) EACH(h, H) EACH(i, W * C) *y++ = x[(n * H + H - 1 - h) * W * C + i];
}

BY_HAND(to_rgba, uint8_t) {
    EACH(i, N * H * W) EACH(c, (C + 3) / 4 * 4) *y++ = c < C ? x[i * C + c] : 0;
}

BY_HAND(to_pitch, uint8_t) {
    EACH(row, N * H) {
        EACH(i, W * C) *y++ = *x++;
        EACH(i, -(W * C) & 63) *y++ = 0;
    }
}

BY_HAND(to_blocks, float) {
    EACH(n, N) EACH(b, (C + 7) / 8) EACH(i, H * W) EACH(c, 8)
        *y++ = b * 8 + c < C ? x[(n * C + b * 8 + c) * H * W + i] : 0;
}

BY_HAND(from_blocks, float) {
    const int B = (C + 7) / 8;
    EACH(n, N) EACH(i, H * W) EACH(b, B) EACH(c, C - b * 8 < 8 ? C - b * 8 : 8)
        *y++ = x[((n * B + b) * H * W + i) * 8 + c];
}

BY_HAND(to_tiles, int8_t) {
    EACH(a, (N + 3) / 4) EACH(b, (C + 3) / 4) EACH(i, H * W) EACH(c, 4) EACH(n, 4)
        *y++ = a * 4 + n < N && b * 4 + c < C ? x[((a * 4 + n) * C + b * 4 + c) * H * W + i] : 0;
}

BY_HAND(thirds_to_eighths, int16_t) {
    EACH(n, N) EACH(b, (C + 7) / 8) EACH(i, H * W) EACH(k, 8) {
        const int c = b * 8 + k;
        *y++ = c < C ? x[((n * ((C + 2) / 3) + c / 3) * H * W + i) * 3 + c % 3] : 0;
    }
}
/* clang-format on */
