#include <axismap/dlpack.h>

#include <inttypes.h>
#include <stdlib.h>

#include "arrow/dlpack_abi.h"
#include "layout/strides.h"
#include "support/arithmetic.h"
#include "support/error.h"

enum { INT = 0, UINT = 1, FLOAT = 2, BFLOAT = 4, COMPLEX = 5, BOOL = 6 };
enum { E4M3FN = 10, E4M3FNUZ = 11, E5M2 = 12, E5M2FNUZ = 13, E8M0FNU = 14 };

static const uint8_t type_codes[] = {
    [AXM_BOOL] = BOOL,
    [AXM_I8] = INT,
    [AXM_U8] = UINT,
    [AXM_I16] = INT,
    [AXM_U16] = UINT,
    [AXM_I32] = INT,
    [AXM_U32] = UINT,
    [AXM_I64] = INT,
    [AXM_U64] = UINT,
    [AXM_F16] = FLOAT,
    [AXM_BF16] = BFLOAT,
    [AXM_F32] = FLOAT,
    [AXM_F64] = FLOAT,
    [AXM_C64] = COMPLEX,
    [AXM_C128] = COMPLEX,
    [AXM_F8E4M3] = E4M3FN,
    [AXM_F8E5M2] = E5M2,
    [AXM_F8E8M0] = E8M0FNU,
    [AXM_F8E4M3FNUZ] = E4M3FNUZ,
    [AXM_F8E5M2FNUZ] = E5M2FNUZ,
};

/* Everything that one export needs, in one block. */
typedef struct exported {
    struct DLManagedTensorVersioned versioned;
    struct DLManagedTensor legacy;
    axm_owner owner;
    int64_t shape[AXM_MAX_RANK];
    int64_t strides[AXM_MAX_RANK];
} exported;

static axm_status read_dtype(const axm_dl_tensor *described, axm_dtype *dtype, axm_error *error) {
    for (size_t i = AXM_BOOL; described->type_lanes == 1 && i < AXM_COUNT_OF(type_codes); i++) {
        *dtype = (axm_dtype)i;
        if (type_codes[i] == described->type_code &&
            8 * axm_dtype_size(*dtype) == described->type_bits) {
            return AXM_OK;
        }
    }
    return AXM_FAIL(error, AXM_WRONG_TYPE,
                    "no element type matches DLPack's code %d with %d bits and %d lanes",
                    described->type_code, described->type_bits, described->type_lanes);
}

static axm_status read_shape(const axm_dl_tensor *described, axm_shape *shape, axm_error *error) {
    if (described->rank > 0 && described->shape == NULL) {
        return AXM_FAIL(error, AXM_INVALID, "the DLPack tensor has a rank, but no shape");
    }
    shape->rank = described->rank;
    for (int i = 0; i < shape->rank && i < AXM_MAX_RANK; i++) {
        shape->extents[i] = described->shape[i];
    }
    int64_t count = 0;
    return axm_shape_count(shape, &count, error);
}

static axm_status read_strides(const axm_dl_tensor *described, axm_tensor *tensor,
                               axm_error *error) {
    if (described->strides == NULL) {
        return axm_contiguous_strides(tensor->dtype, &tensor->shape, AXM_ROW_MAJOR, tensor->strides,
                                      error);
    }
    const int64_t size = (int64_t)axm_dtype_size(tensor->dtype);
    for (int i = 0; i < tensor->shape.rank; i++) {
        if (!axm_checked_multiply(described->strides[i], size, &tensor->strides[i])) {
            return AXM_FAIL(error, AXM_LIMIT, "a stride of %" PRId64 " elements exceeds 2^63 bytes",
                            described->strides[i]);
        }
    }
    return AXM_OK;
}

axm_status axm_dl_view(const axm_dl_tensor *described, axm_tensor *tensor, axm_error *error) {
    *tensor = (axm_tensor){.dtype = AXM_NO_DTYPE};
    axm_span span;
    AXM_TRY(read_dtype(described, &tensor->dtype, error));
    AXM_TRY(read_shape(described, &tensor->shape, error));
    AXM_TRY(read_strides(described, tensor, error));
    AXM_TRY(axm_strides_span(&tensor->shape, tensor->strides, axm_dtype_size(tensor->dtype), &span,
                             error));
    const uint64_t size = (uint64_t)span.end - (uint64_t)span.begin;
    if (described->data == NULL) {
        return size == 0 ? AXM_OK : AXM_FAIL(error, AXM_INVALID, "the DLPack tensor has no data");
    }
    const uint64_t room = UINTPTR_MAX - (uintptr_t)described->data;
    if (described->byte_offset > (uint64_t)PTRDIFF_MAX || described->byte_offset > room ||
        (uint64_t)span.end > room - described->byte_offset ||
        (uint64_t)-span.begin > (uintptr_t)described->data + described->byte_offset) {
        return AXM_FAIL(error, AXM_INVALID, "the DLPack tensor reaches outside the address space");
    }
    tensor->buffer = (char *)described->data + described->byte_offset + span.begin;
    tensor->buffer_size = (size_t)size;
    tensor->offset = (size_t)-span.begin;
    return AXM_OK;
}

axm_status axm_dl_check_version(const struct DLManagedTensorVersioned *managed, axm_error *error) {
    if (managed->major_version != AXM_DL_MAJOR_VERSION) {
        return AXM_FAIL(error, AXM_UNSUPPORTED, "cannot read DLPack %" PRIu32 ".x, only 1.x",
                        managed->major_version);
    }
    return AXM_OK;
}

axm_status axm_dl_check_host(const axm_dl_tensor *described, axm_error *error) {
    const int32_t device = described->device_type;
    if (device != AXM_DL_CPU && device != AXM_DL_CUDA_HOST && device != AXM_DL_ROCM_HOST) {
        return AXM_FAIL(error, AXM_UNSUPPORTED,
                        "the tensor is on DLPack's device type %" PRId32 "; move it to the CPU",
                        device);
    }
    return AXM_OK;
}

static void call_deleter(void *context) {
    struct DLManagedTensorVersioned *managed = context;
    if (managed->deleter != NULL) {
        managed->deleter(managed);
    }
}

static void call_legacy_deleter(void *context) {
    struct DLManagedTensor *managed = context;
    if (managed->deleter != NULL) {
        managed->deleter(managed);
    }
}

axm_status axm_dlpack_import(struct DLManagedTensorVersioned *managed, axm_tensor *tensor,
                             bool *read_only, axm_owner *owner, axm_error *error) {
    AXM_TRY(axm_dl_check_version(managed, error));
    AXM_TRY(axm_dl_check_host(&managed->tensor, error));
    AXM_TRY(axm_dl_view(&managed->tensor, tensor, error));
    *read_only = (managed->flags & AXM_DL_READ_ONLY) != 0;
    *owner = (axm_owner){call_deleter, managed};
    return AXM_OK;
}

axm_status axm_dlpack_import_legacy(struct DLManagedTensor *managed, axm_tensor *tensor,
                                    axm_owner *owner, axm_error *error) {
    AXM_TRY(axm_dl_check_host(&managed->tensor, error));
    AXM_TRY(axm_dl_view(&managed->tensor, tensor, error));
    *owner = (axm_owner){call_legacy_deleter, managed};
    return AXM_OK;
}

static void release_exported(exported *block) {
    if (block->owner.release != NULL) {
        block->owner.release(block->owner.context);
    }
    free(block);
}

static void delete_versioned(struct DLManagedTensorVersioned *managed) {
    release_exported(managed->context);
}

static void delete_legacy(struct DLManagedTensor *managed) {
    release_exported(managed->context);
}

static axm_status export_tensor(const axm_tensor *tensor, const axm_owner *owner, exported **block,
                                axm_error *error) {
    AXM_TRY(axm_tensor_check(tensor, error));
    exported made = {.owner = owner != NULL ? *owner : (axm_owner){NULL, NULL}};
    const int64_t size = (int64_t)axm_dtype_size(tensor->dtype);
    bool empty = false;
    for (int i = 0; i < tensor->shape.rank; i++) {
        if (tensor->shape.extents[i] > 1 && tensor->strides[i] % size != 0) {
            return AXM_FAIL(error, AXM_INVALID,
                            "DLPack cannot express a stride of %" PRId64
                            " bytes between %s elements; copy the tensor first",
                            tensor->strides[i], axm_dtype_name(tensor->dtype));
        }
        made.shape[i] = tensor->shape.extents[i];
        made.strides[i] = tensor->strides[i] / size;
        empty = empty || made.shape[i] == 0;
    }
    *block = malloc(sizeof made);
    if (*block == NULL) {
        return AXM_FAIL(error, AXM_NO_MEMORY, "out of memory for a DLPack tensor");
    }
    /* The offset goes into the pointer, since some consumers ignore `byte_offset`. */
    const axm_dl_tensor described = {.data = empty ? NULL : (char *)tensor->buffer + tensor->offset,
                                     .device_type = AXM_DL_CPU,
                                     .rank = tensor->shape.rank,
                                     .type_code = type_codes[tensor->dtype],
                                     .type_bits = (uint8_t)(8 * size),
                                     .type_lanes = 1,
                                     .shape = (*block)->shape,
                                     .strides = (*block)->strides};
    made.versioned = (struct DLManagedTensorVersioned){
        AXM_DL_MAJOR_VERSION, AXM_DL_MINOR_VERSION, *block, delete_versioned, 0, described};
    made.legacy = (struct DLManagedTensor){described, *block, delete_legacy};
    **block = made;
    return AXM_OK;
}

axm_status axm_dlpack_export(const axm_tensor *tensor, bool read_only, const axm_owner *owner,
                             struct DLManagedTensorVersioned **managed, axm_error *error) {
    *managed = NULL;
    exported *block = NULL;
    AXM_TRY(export_tensor(tensor, owner, &block, error));
    block->versioned.flags = read_only ? AXM_DL_READ_ONLY : 0;
    *managed = &block->versioned;
    return AXM_OK;
}

axm_status axm_dlpack_export_legacy(const axm_tensor *tensor, const axm_owner *owner,
                                    struct DLManagedTensor **managed, axm_error *error) {
    *managed = NULL;
    exported *block = NULL;
    AXM_TRY(export_tensor(tensor, owner, &block, error));
    *managed = &block->legacy;
    return AXM_OK;
}
