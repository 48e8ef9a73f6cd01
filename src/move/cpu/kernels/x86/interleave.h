/* Interleaving within lanes, which every x86 tier spells alike: it defines X86(name) to its own. */
#include "move/cpu/kernels/kernels.h"

AXM_SPECIALISED vector interleave_low(vector a, vector b, int size) {
    switch (size) {
    case 1:
        return X86(unpacklo_epi8)(a, b);
    case 2:
        return X86(unpacklo_epi16)(a, b);
    case 4:
        return X86(unpacklo_epi32)(a, b);
    default:
        return X86(unpacklo_epi64)(a, b);
    }
}

AXM_SPECIALISED vector interleave_high(vector a, vector b, int size) {
    switch (size) {
    case 1:
        return X86(unpackhi_epi8)(a, b);
    case 2:
        return X86(unpackhi_epi16)(a, b);
    case 4:
        return X86(unpackhi_epi32)(a, b);
    default:
        return X86(unpackhi_epi64)(a, b);
    }
}
