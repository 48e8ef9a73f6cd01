/* What holds for the codecs of every domain, both ways. */
#ifndef AXM_TESTS_CODEC_RULES_H
#define AXM_TESTS_CODEC_RULES_H

#include <axismap/codec.h>

#include "support/check.h"

static inline axm_permutation mapping(const int *dimensions, int rank) {
    axm_permutation permutation = {0};
    for (int axis = 0; axis < rank; axis++) {
        assert_ok(axm_permutation_set(&permutation, axis, dimensions[axis], &error));
    }
    return permutation;
}

/* All four translations succeed, or all fail with `words` in their message. */
static inline void check_translations(const axm_domain *domain, axm_permutation permutation,
                                      const char *words) {
    const axm_encoder encoder = {domain, permutation};
    const axm_decoder decoder = {domain, permutation};
    int64_t numbers[AXM_MAX_RANK] = {0};
    axm_shape shape = {.rank = domain->rank};
    axm_index index = {.rank = domain->rank};
    assert_fails(axm_domain_check(domain, &permutation, &error), words);
    assert_fails(axm_encode_shape(&encoder, &shape, numbers, &error), words);
    assert_fails(axm_encode_index(&encoder, numbers, &index, &error), words);
    assert_fails(axm_decode_shape(&decoder, numbers, &shape, &error), words);
    assert_fails(axm_decode_index(&decoder, &index, numbers, &error), words);
}

/* In `out_of_range` the second axis is at fault, and in `duplicate` it is one of the two. */
static inline void check_validity(const axm_domain *domain, const int *out_of_range,
                                  const int *duplicate, const int *valid) {
    check_translations(domain, (axm_permutation){0}, domain->axes[0].name);
    check_translations(domain, mapping(out_of_range, domain->rank), domain->axes[1].name);
    check_translations(domain, mapping(duplicate, domain->rank), domain->axes[1].name);
    check_translations(domain, mapping(valid, domain->rank), NULL);

    axm_encoder edited = {domain, mapping(out_of_range, domain->rank)};
    for (int axis = 0; axis < domain->rank; axis++) {
        assert_ok(axm_permutation_set(&edited.permutation, axis, valid[axis], &error));
    }
    check_translations(domain, edited.permutation, NULL);
}

static inline void check_four_axis_validity(const axm_domain *domain) {
    check_validity(domain, (const int[]){0, 6, 1, 2}, (const int[]){0, 1, 1, 2},
                   (const int[]){0, 3, 1, 2});
}

/* `clone` was copied from `original`, whose `height` axis is mapped to dimension 1. */
static inline void check_independent(const axm_permutation *original, axm_permutation *clone,
                                     int height) {
    assert_true(axm_permutation_equal(original, clone));
    assert_ok(axm_permutation_set(clone, height, axm_permutation_get(clone, height) + 1, &error));
    assert_int_equal(axm_permutation_get(clone, height), 2);
    assert_int_equal(axm_permutation_get(original, height), 1);
    assert_false(axm_permutation_equal(original, clone));
}

#endif
