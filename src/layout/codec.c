#include <axismap/codec.h>

#include "support/error.h"

/* Shapes and indices travel the same two ways, so each way serves an encoder and a decoder. */

static axm_status tensor_to_domain(const axm_domain *domain, const axm_permutation *permutation,
                                   int rank, const int64_t *by_dimension, int64_t *by_axis,
                                   axm_error *error) {
    AXM_TRY(axm_domain_check(domain, permutation, error));
    if (rank != domain->rank) {
        return AXM_FAIL(error, AXM_INVALID, "the tensor has rank %d, but a %s has %d axes", rank,
                        domain->name, domain->rank);
    }
    for (int axis = 0; axis < rank; axis++) {
        by_axis[axis] = by_dimension[permutation->dimensions[axis]];
    }
    return AXM_OK;
}

static axm_status domain_to_tensor(const axm_domain *domain, const axm_permutation *permutation,
                                   const int64_t *by_axis, int *rank, int64_t *by_dimension,
                                   axm_error *error) {
    AXM_TRY(axm_domain_check(domain, permutation, error));
    *rank = domain->rank;
    for (int axis = 0; axis < domain->rank; axis++) {
        by_dimension[permutation->dimensions[axis]] = by_axis[axis];
    }
    return AXM_OK;
}

static axm_status check_extents(const axm_domain *domain, const int64_t *extents,
                                axm_error *error) {
    for (int axis = 0; axis < domain->rank; axis++) {
        if (extents[axis] < AXM_UNKNOWN) {
            return AXM_FAIL(error, AXM_INVALID,
                            "axis %s has a negative extent; an unknown one is written -1",
                            domain->axes[axis].name);
        }
    }
    return AXM_OK;
}

axm_status axm_encode_shape(const axm_encoder *encoder, const axm_shape *tensor, int64_t *extents,
                            axm_error *error) {
    AXM_TRY(tensor_to_domain(encoder->domain, &encoder->permutation, tensor->rank, tensor->extents,
                             extents, error));
    return check_extents(encoder->domain, extents, error);
}

axm_status axm_encode_index(const axm_encoder *encoder, const int64_t *coordinates,
                            axm_index *tensor, axm_error *error) {
    return domain_to_tensor(encoder->domain, &encoder->permutation, coordinates, &tensor->rank,
                            tensor->coordinates, error);
}

axm_status axm_decode_shape(const axm_decoder *decoder, const int64_t *extents, axm_shape *tensor,
                            axm_error *error) {
    AXM_TRY(domain_to_tensor(decoder->domain, &decoder->permutation, extents, &tensor->rank,
                             tensor->extents, error));
    return check_extents(decoder->domain, extents, error);
}

axm_status axm_decode_index(const axm_decoder *decoder, const axm_index *tensor,
                            int64_t *coordinates, axm_error *error) {
    return tensor_to_domain(decoder->domain, &decoder->permutation, tensor->rank,
                            tensor->coordinates, coordinates, error);
}
