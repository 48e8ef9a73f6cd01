/* LZ4 and ZSTD frames, through the system's libraries if the build has them. */
#ifndef AXM_ARROW_IPC_COMPRESSION_H
#define AXM_ARROW_IPC_COMPRESSION_H

#include "arrow/ipc/source.h"

/* In a compressed batch, a buffer starts with its true size, or with a mark that it is as it is. */
enum { AXM_IPC_PREFIX_SIZE = 8, AXM_IPC_NOT_COMPRESSED = -1 };

/* Fails for a codec that is unknown, or that this build lacks. */
axm_status axm_ipc_codec_check(axm_ipc_codec codec, axm_error *error);

/* Decompresses frames that must hold exactly `size` bytes. `plain` grows only as they arrive. */
axm_status axm_ipc_decompress(axm_ipc_codec codec, const axm_ipc_bytes *frames, int64_t size,
                              axm_ipc_bytes *plain, axm_error *error);

/* Makes a whole buffer, prefix included. Without the codec it is marked as not compressed. */
axm_status axm_ipc_compress(axm_ipc_codec codec, const void *plain, size_t size,
                            axm_ipc_bytes *buffer, axm_error *error);

#endif
