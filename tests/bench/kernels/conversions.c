/*
 * Checks and times the pairs of conversions that conversions.py writes, and prints a ratio for
 * each. On a Cortex-M4 under QEMU's -icount, the clock counts instructions.
 */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

typedef void conversion(const void *source, void *target);

extern conversion *const pairs[][2]; /* by hand, and emitted; until a row of NULL */

#if defined(__arm__)
enum { ROUNDS = 1 };

static double cost(conversion *run, const void *source, void *target) {
    volatile uint32_t *const systick = (volatile uint32_t *)0xE000E010;
    systick[1] = 0xFFFFFF;
    systick[0] = 5; /* on, with the processor's clock */
    const uint32_t start = systick[2];
    run(source, target);
    return (start - systick[2]) & 0xFFFFFF;
}
#else
enum { ROUNDS = 101 };

static double cost(conversion *run, const void *source, void *target) {
    struct timespec start;
    struct timespec end;
    run(source, target);
    clock_gettime(CLOCK_MONOTONIC, &start);
    for (int i = 0; i < 4; i++) {
        run(source, target);
    }
    clock_gettime(CLOCK_MONOTONIC, &end);
    return (double)(end.tv_sec - start.tv_sec) * 1e9 + (double)(end.tv_nsec - start.tv_nsec);
}
#endif

static int ascending(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

int main(void) {
    static _Alignas(64) unsigned char source[1 << 18];
    static _Alignas(64) unsigned char target[1 << 18];
    static _Alignas(64) unsigned char expected[1 << 18];
    for (size_t i = 0; i < sizeof source; i++) {
        source[i] = (unsigned char)(1 + i % 61);
    }
    for (int i = 0; pairs[i][0] != NULL; i++) {
        double ratios[ROUNDS];
        memset(expected, 99, sizeof expected);
        memset(target, 99, sizeof target);
        pairs[i][0](source, expected);
        pairs[i][1](source, target);
        if (memcmp(target, expected, sizeof target) != 0) {
            (void)fprintf(stderr, "pair %d differs\n", i);
            return 1;
        }
        for (int round = 0; round < ROUNDS; round++) {
            ratios[round] = cost(pairs[i][1], source, target) / cost(pairs[i][0], source, target);
        }
        qsort(ratios, ROUNDS, sizeof *ratios, ascending);
        printf("%.2f\n", ratios[ROUNDS / 2]);
    }
    return 0;
}
