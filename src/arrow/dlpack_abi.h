/*
 * DLPack's binary interface, as its specification fixes it. It is spelled out here because the
 * header that distributions ship may be older than the versioned struct.
 */
#ifndef AXM_ARROW_DLPACK_ABI_H
#define AXM_ARROW_DLPACK_ABI_H

#include <axismap/dlpack.h>

enum { AXM_DL_MAJOR_VERSION = 1, AXM_DL_MINOR_VERSION = 1 };
enum { AXM_DL_CPU = 1, AXM_DL_CUDA_HOST = 3, AXM_DL_ROCM_HOST = 11 };
enum { AXM_DL_READ_ONLY = 1, AXM_DL_IS_COPIED = 2 };

typedef struct axm_dl_tensor {
    void *data;
    int32_t device_type;
    int32_t device_id;
    int32_t rank;
    uint8_t type_code;
    uint8_t type_bits;
    uint16_t type_lanes;
    int64_t *shape;
    int64_t *strides; /* in elements; NULL for row-major */
    uint64_t byte_offset;
} axm_dl_tensor;

struct DLManagedTensor {
    axm_dl_tensor tensor;
    void *context;
    void (*deleter)(struct DLManagedTensor *self);
};

struct DLManagedTensorVersioned {
    uint32_t major_version;
    uint32_t minor_version;
    void *context;
    void (*deleter)(struct DLManagedTensorVersioned *self);
    uint64_t flags;
    axm_dl_tensor tensor;
};

/* Fails for another major version, of which only the deleter may be touched. */
axm_status axm_dl_check_version(const struct DLManagedTensorVersioned *managed, axm_error *error);

/* Fails unless the processor can read the tensor's memory. */
axm_status axm_dl_check_host(const axm_dl_tensor *described, axm_error *error);

/* The view of a tensor on any device. Its buffer is exactly the bytes that it reaches. */
axm_status axm_dl_view(const axm_dl_tensor *described, axm_tensor *tensor, axm_error *error);

#endif
