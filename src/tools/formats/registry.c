#include "tools/formats/registry.h"

#include <string.h>
#include <strings.h>

#include "support/arithmetic.h"
#include "support/text.h"

/* Content is shown to them in this order. */
static const axm_format *const formats[] = {
    &axm_npy_format,          &axm_safetensors_format, &axm_arrow_file_format,
    &axm_arrow_stream_format, &axm_raw_format,
};

#define PICKLE "a Python pickle; save its arrays with numpy.save or safetensors"

/* Files that people take for tensors, by their first bytes. */
static const struct {
    const char *start;
    const char *description;
} unsupported_signatures[] = {
    {"PK\x03\x04",
     "a zip archive, such as an npz or a PyTorch checkpoint; unzip an npz, and save a "
     "checkpoint as safetensors"},
    {"PK\x05\x06", "an empty zip archive, such as an npz; save an array with numpy.save"},
    {"\x80\x02", PICKLE},
    {"\x80\x03", PICKLE},
    {"\x80\x04", PICKLE},
    {"\x80\x05", PICKLE},
    {"cnumpy", PICKLE},
    {"(dp0\n", PICKLE},
    {"(lp0\n", PICKLE},
    {"version https://git-lfs", "a Git LFS pointer, not the file itself; run git lfs pull"},
    {"PAR1", "a Parquet file; save its table as Arrow, as with pyarrow.feather.write_feather"},
    {"FEA1", "a Feather file of version 1; save it as version 2"},
    {"\x89HDF", "an HDF5 file; save its arrays with numpy.save or safetensors"},
    {"GGUF", "a GGUF model; save its tensors as safetensors"},
    {"\x89PNG", "a PNG image; decode it, and save its pixels with numpy.save"},
    {"\xFF\xD8\xFF", "a JPEG image; decode it, and save its pixels with numpy.save"},
    {"\x1F\x8B\x08", "a gzip file; unpack it first"},
    {"<!DOCTYPE", "a web page; download the file itself"},
    {"<!doctype", "a web page; download the file itself"},
};

const axm_format *axm_format_by_extension(const char *path) {
    const char *dot = strrchr(path, '.');
    for (size_t i = 0; dot != NULL && i < AXM_COUNT_OF(formats); i++) {
        for (const char *const *known = formats[i]->extensions; *known != NULL; known++) {
            if (strcasecmp(dot, *known) == 0) {
                return formats[i];
            }
        }
    }
    return NULL;
}

axm_status axm_format_for_output(const char *path, const axm_format **format, axm_error *error) {
    *format = axm_format_by_extension(path);
    if (*format != NULL) {
        return AXM_OK;
    }
    char list[128] = "";
    axm_text text = {list, sizeof list, 0};
    for (size_t i = 0; i < AXM_COUNT_OF(formats); i++) {
        for (const char *const *known = formats[i]->extensions; *known != NULL; known++) {
            axm_text_append(&text, "%s%s", text.length > 0 ? ", " : "", *known);
        }
    }
    return AXM_FAIL(error, AXM_INVALID, "the extension names no format; use one of %s", list);
}

axm_status axm_format_by_content(const axm_input *input, const axm_format **format,
                                 axm_error *error) {
    unsigned char head[AXM_HEAD_SIZE + 1] = {0};
    const size_t size = (size_t)axm_min(input->size, AXM_HEAD_SIZE);
    AXM_TRY(axm_input_read(input, 0, head, size, error));
    for (size_t i = 0; i < AXM_COUNT_OF(formats); i++) {
        if (formats[i]->recognises != NULL && formats[i]->recognises(head, size, input->size)) {
            *format = formats[i];
            return AXM_OK;
        }
    }
    for (size_t i = 0; i < AXM_COUNT_OF(unsupported_signatures); i++) {
        if (memcmp(head, unsupported_signatures[i].start,
                   strlen(unsupported_signatures[i].start)) == 0) {
            return AXM_FAIL(error, AXM_UNSUPPORTED, "this is %s",
                            unsupported_signatures[i].description);
        }
    }
    if (size == 0) {
        return AXM_FAIL(error, AXM_INVALID, "the file is empty; copy or save it again");
    }
    return AXM_FAIL(error, AXM_INVALID,
                    "this is not an npy, safetensors or Arrow file; if it is raw, name it .bin and "
                    "give --shape and --dtype");
}
