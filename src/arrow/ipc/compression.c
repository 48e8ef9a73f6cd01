#include "arrow/ipc/compression.h"

#include <string.h>

#ifdef AXM_HAVE_LZ4
#include <lz4frame.h>
#endif
#ifdef AXM_HAVE_ZSTD
#include <zstd.h>
#include <zstd_errors.h>
#endif

#include "arrow/ipc/failure.h"
#include "support/arithmetic.h"
#include "support/byte_order.h"

typedef enum decoder_state { GOES_ON, FRAME_ENDS, DAMAGED, OUT_OF_MEMORY } decoder_state;

typedef struct codec_calls {
    const char *name;
    const char *library;
    void *(*create)(void); /* NULL in a build without the library */
    void (*destroy)(void *decoder);
    /* The sizes say how much there is, and then how much was used. */
    decoder_state (*decode)(void *decoder, const void *in, size_t *in_size, void *out,
                            size_t *out_size);
    size_t (*bound)(size_t size);
    /* Returns the frame's size, or 0 when out of memory. */
    size_t (*encode)(const void *in, size_t in_size, void *out, size_t out_size);
} codec_calls;

#ifdef AXM_HAVE_LZ4
static void *lz4_create(void) {
    LZ4F_dctx *decoder = NULL;
    return LZ4F_isError(LZ4F_createDecompressionContext(&decoder, LZ4F_VERSION)) ? NULL : decoder;
}

static void lz4_destroy(void *decoder) {
    LZ4F_freeDecompressionContext(decoder);
}

static decoder_state lz4_decode(void *decoder, const void *in, size_t *in_size, void *out,
                                size_t *out_size) {
    const size_t result = LZ4F_decompress(decoder, out, out_size, in, in_size, NULL);
    if (LZ4F_isError(result)) {
        /* The stable interface has no codes, only their names. */
        return strstr(LZ4F_getErrorName(result), "allocation") != NULL ? OUT_OF_MEMORY : DAMAGED;
    }
    return result == 0 ? FRAME_ENDS : GOES_ON;
}

static size_t lz4_bound(size_t size) {
    return LZ4F_compressFrameBound(size, NULL);
}

static size_t lz4_encode(const void *in, size_t in_size, void *out, size_t out_size) {
    const size_t result = LZ4F_compressFrame(out, out_size, in, in_size, NULL);
    return LZ4F_isError(result) ? 0 : result;
}
#define LZ4_CALLS lz4_create, lz4_destroy, lz4_decode, lz4_bound, lz4_encode
#else
#define LZ4_CALLS .create = NULL
#endif

#ifdef AXM_HAVE_ZSTD
static void *zstd_create(void) {
    return ZSTD_createDCtx();
}

static void zstd_destroy(void *decoder) {
    ZSTD_freeDCtx(decoder);
}

static decoder_state zstd_decode(void *decoder, const void *in, size_t *in_size, void *out,
                                 size_t *out_size) {
    ZSTD_inBuffer input = {in, *in_size, 0};
    ZSTD_outBuffer output = {out, *out_size, 0};
    const size_t result = ZSTD_decompressStream(decoder, &output, &input);
    *in_size = input.pos;
    *out_size = output.pos;
    if (ZSTD_isError(result)) {
        return ZSTD_getErrorCode(result) == ZSTD_error_memory_allocation ? OUT_OF_MEMORY : DAMAGED;
    }
    return result == 0 ? FRAME_ENDS : GOES_ON;
}

static size_t zstd_encode(const void *in, size_t in_size, void *out, size_t out_size) {
    const int level = 1; /* Arrow's default */
    const size_t result = ZSTD_compress(out, out_size, in, in_size, level);
    return ZSTD_isError(result) ? 0 : result;
}
#define ZSTD_CALLS zstd_create, zstd_destroy, zstd_decode, ZSTD_compressBound, zstd_encode
#else
#define ZSTD_CALLS .create = NULL
#endif

static const codec_calls codecs[] = {
    [AXM_IPC_LZ4] = {"LZ4", "liblz4", LZ4_CALLS},
    [AXM_IPC_ZSTD] = {"ZSTD", "libzstd", ZSTD_CALLS},
};

axm_status axm_ipc_codec_check(axm_ipc_codec codec, axm_error *error) {
    if ((unsigned)codec >= AXM_COUNT_OF(codecs)) {
        return AXM_FAIL(error, AXM_INVALID, "%d is no Arrow codec", (int)codec);
    }
    if (codec != AXM_IPC_UNCOMPRESSED && codecs[codec].create == NULL) {
        return AXM_FAIL(error, AXM_UNSUPPORTED,
                        "this build of axismap lacks %s compression; build it with %s, or write "
                        "the data uncompressed",
                        codecs[codec].name, codecs[codec].library);
    }
    return AXM_OK;
}

static axm_status decode_frames(const codec_calls *calls, void *decoder,
                                const axm_ipc_bytes *frames, int64_t size, axm_ipc_bytes *plain,
                                axm_error *error) {
    const int64_t first_room = axm_max(2 * (int64_t)frames->size, 1 << 16);
    size_t used = 0;
    size_t made = 0;
    plain->size = 0;
    for (;;) {
        if (made == plain->size) {
            const int64_t room = axm_max(first_room, 2 * (int64_t)made);
            AXM_TRY(axm_ipc_bytes_resize(plain, axm_min(size, room), error));
        }
        size_t in_size = frames->size - used;
        size_t out_size = plain->size - made;
        const decoder_state state =
            calls->decode(decoder, frames->data + used, &in_size, plain->room + made, &out_size);
        used += in_size;
        made += out_size;
        if (state == FRAME_ENDS && (int64_t)made == size) {
            return AXM_OK;
        }
        if (state == OUT_OF_MEMORY) {
            return axm_out_of_memory(error);
        }
        if (state == DAMAGED || in_size + out_size == 0) {
            return AXM_FAIL(error, AXM_INVALID,
                            "a buffer does not decompress by %s to the %" PRId64
                            " bytes that it claims" AXM_IPC_DAMAGED,
                            calls->name, size);
        }
    }
}

axm_status axm_ipc_decompress(axm_ipc_codec codec, const axm_ipc_bytes *frames, int64_t size,
                              axm_ipc_bytes *plain, axm_error *error) {
    AXM_TRY(axm_ipc_codec_check(codec, error));
    void *decoder = codecs[codec].create();
    if (decoder == NULL) {
        return axm_out_of_memory(error);
    }
    const axm_status status = decode_frames(&codecs[codec], decoder, frames, size, plain, error);
    codecs[codec].destroy(decoder);
    return status;
}

axm_status axm_ipc_compress(axm_ipc_codec codec, const void *plain, size_t size,
                            axm_ipc_bytes *buffer, axm_error *error) {
    const codec_calls *calls = &codecs[codec];
    const size_t bound = calls->encode != NULL ? calls->bound(size) : size;
    AXM_TRY(axm_ipc_bytes_resize(buffer, AXM_IPC_PREFIX_SIZE + (int64_t)bound, error));
    unsigned char *frame = buffer->room + AXM_IPC_PREFIX_SIZE;
    if (calls->encode == NULL) {
        axm_store_little((uint64_t)AXM_IPC_NOT_COMPRESSED, buffer->room, AXM_IPC_PREFIX_SIZE);
        memcpy(frame, plain, size);
        return AXM_OK;
    }
    /* Even a frame that saves nothing is kept, since not every reader knows the mark. */
    const size_t frame_size = calls->encode(plain, size, frame, bound);
    axm_store_little(size, buffer->room, AXM_IPC_PREFIX_SIZE);
    buffer->size = AXM_IPC_PREFIX_SIZE + frame_size;
    return frame_size > 0 ? AXM_OK : axm_out_of_memory(error);
}
