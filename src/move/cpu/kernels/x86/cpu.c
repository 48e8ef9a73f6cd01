#include "move/cpu/kernels/x86/cpu.h"

#include <cpuid.h>
#include <stdatomic.h>

enum { SAVES_YMM = 0x06, SAVES_ZMM = 0xE6 };

static bool has_all(unsigned bits, unsigned wanted) {
    return (bits & wanted) == wanted;
}

static axm_isa ask_processor(void) {
    unsigned a = 0;
    unsigned b = 0;
    unsigned c = 0;
    unsigned d = 0;
    if (!__get_cpuid(1, &a, &b, &c, &d) || !has_all(c, bit_SSSE3)) {
        return AXM_ISA_PORTABLE;
    }
    if (!has_all(c, bit_OSXSAVE | bit_AVX | bit_F16C) || !__get_cpuid_count(7, 0, &a, &b, &c, &d)) {
        return AXM_ISA_SSSE3;
    }
    unsigned saved = 0;
    __asm__("xgetbv" : "=a"(saved), "=d"(d) : "c"(0));
    if (!has_all(saved, SAVES_YMM) || !has_all(b, bit_AVX2)) {
        return AXM_ISA_SSSE3;
    }
    /* VBMI2 is not used. It marks the processors that keep their clock speed under AVX-512. */
    const bool wide = has_all(saved, SAVES_ZMM) &&
                      has_all(b, bit_AVX512F | bit_AVX512BW | bit_AVX512DQ | bit_AVX512VL) &&
                      has_all(c, bit_AVX512VBMI | bit_AVX512VBMI2);
    return wide ? AXM_ISA_AVX512 : AXM_ISA_AVX2;
}

axm_isa axm_x86_best_isa(void) {
    /* Asking takes microseconds in a virtual machine. Threads that race store the same answer. */
    static atomic_int answer;
    if (answer == AXM_ISA_BEST) {
        answer = (int)ask_processor();
    }
    return (axm_isa)answer;
}

/* Intel and AMD describe their caches alike, in different leaves. Returns how many it found. */
static int ask_for_caches(axm_caches *caches, unsigned leaf) {
    enum { NO_MORE = 0, INSTRUCTIONS = 2, MOST_CACHES = 8 };
    axm_cache *const levels[] = {&caches->l1, &caches->l2, &caches->l3};
    unsigned a = 0;
    unsigned b = 0;
    unsigned c = 0;
    unsigned d = 0;
    int found = 0;
    for (unsigned i = 0;
         i < MOST_CACHES && __get_cpuid_count(leaf, i, &a, &b, &c, &d) && (a & 31) != NO_MORE;
         i++) {
        const unsigned level = a >> 5 & 7;
        const int ways = (int)(b >> 22) + 1;
        const int64_t bytes =
            (int64_t)ways * ((b >> 12 & 0x3FF) + 1) * ((b & 0xFFF) + 1) * ((int64_t)c + 1);
        if ((a & 31) != INSTRUCTIONS && level >= 1 && level <= 3 && bytes >= 4096 && ways <= 64) {
            *levels[level - 1] = (axm_cache){bytes, ways};
            found++;
        }
    }
    return found;
}

void axm_x86_read_caches(axm_caches *caches) {
    /* The first thread to have an answer keeps it, for all that come later. */
    enum { UNKNOWN, BEING_KEPT, KEPT };
    static atomic_int state;
    static axm_caches kept;
    if (state == KEPT) {
        *caches = kept;
        return;
    }
    if (ask_for_caches(caches, 4) == 0) {
        ask_for_caches(caches, 0x8000001D);
    }
    int expected = UNKNOWN;
    if (atomic_compare_exchange_strong(&state, &expected, BEING_KEPT)) {
        kept = *caches;
        state = KEPT;
    }
}
