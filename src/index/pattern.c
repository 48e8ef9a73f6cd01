/* Reads patterns. tests/frameworks/test_fragments.py compares the presets with their makers'. */
#include "index/pattern.h"

#include <string.h>

#include "layout/extents.h"

/* Sets of element types. tf32 is stored as f32. */
enum {
    F16 = 1 << AXM_F16,
    F32 = 1 << AXM_F32,
    F64 = 1 << AXM_F64,
    I32 = 1 << AXM_I32,
    HALF = F16 | 1 << AXM_BF16,
    BYTE = 1 << AXM_I8 | 1 << AXM_U8 | 1 << AXM_F8E4M3 | 1 << AXM_F8E5M2,
    INT4 = 1 << AXM_INT4 | 1 << AXM_UINT4,
    AMD_BYTE = (BYTE & ~(1 << AXM_U8)) | 1 << AXM_F8E4M3FNUZ | 1 << AXM_F8E5M2FNUZ,
    BITS_16 = HALF | 1 << AXM_I16 | 1 << AXM_U16 /* ldmatrix only moves bits */
};

typedef struct pattern_preset {
    const char *name;
    int types;
    const char *pattern;
} pattern_preset;

#define MMA_C "(8m@1 4n@2)(MN 2m@8 2n@1) M=16 N=8"
#define MFMA_32_C "(2m@4 N)(M 4m@1) M=32 N=32"
#define MFMA_16_C "(MN)4m M=16 N=16"

/* A name has a row for each width of element. "?" is wgmma's N. */
static const pattern_preset presets[] = {
    {"mma:m16n8k8.a", HALF, "(8m@1 4k@2)(MK 2m@8 2k@1) M=16 K=8"},
    {"mma:m16n8k8.a", F32 | F64, "(8m@1 4k)(MK 2m@8) M=16 K=8"},
    {"mma:m16n8k8.b", HALF, "(8n 4k@2)(NK 2k@1) N=8 K=8"},
    {"mma:m16n8k8.b", F32 | F64, "(8n 4k)(NK) N=8 K=8"},
    {"mma:m16n8k8.c", F16 | F32 | F64, MMA_C},
    {"mma:m16n8k16.a", HALF, "(8m@1 4k@2)(MK 2k@8 2m@8 2k@1) M=16 K=16"},
    {"mma:m16n8k16.a", BYTE, "(8m@1 4k@4)(MK 2m@8 4k@1) M=16 K=16"},
    {"mma:m16n8k16.a", F64, "(8m@1 4k)(MK 2m@8) M=16 K=16"},
    {"mma:m16n8k16.b", HALF, "(8n 4k@2)(NK 2k@8 2k@1) N=8 K=16"},
    {"mma:m16n8k16.b", BYTE, "(8n 4k@4)(NK 4k@1) N=8 K=16"},
    {"mma:m16n8k16.b", F64, "(8n 4k)(NK) N=8 K=16"},
    {"mma:m16n8k16.c", F16 | F32 | F64 | I32, MMA_C},
    {"mma:m16n8k32.a", BYTE, "(8m@1 4k@4)(MK 2m@8 4k@1) M=16 K=32"},
    {"mma:m16n8k32.a", INT4, "(8m@1 4k@8)(MK 2m@8 8k@1) M=16 K=32"},
    {"mma:m16n8k32.b", BYTE, "(8n 4k@4)(NK 4k@1) N=8 K=32"},
    {"mma:m16n8k32.b", INT4, "(8n 4k@8)(NK 8k@1) N=8 K=32"},
    {"mma:m16n8k32.c", F16 | F32 | I32, MMA_C},

    {"wgmma:m64k8.a", F32, "(M 8m@1 4k)(K 2m@8) M=64 K=8"},
    {"wgmma:m64k16.a", HALF, "(M 8m@1 4k@2)(K 2m@8 2k@1) M=64 K=16"},
    {"wgmma:m64k32.a", BYTE, "(M 8m@1 4k@4)(K 2m@8 4k@1) M=64 K=32"},
    {"wgmma:m64n?.d", F16 | F32 | I32, "(M 8m@1 4n@2)(N 2m@8 2n@1) M=64 N=?"},

    /* A lane gives the address of 16 bytes, and the warp receives the fragment of an mma. */
    {"ldmatrix:x4.a", BITS_16, "(KM)8k M=16 K=16"},
    {"ldmatrix:x4.a", F32, "(KM)4k M=16 K=8"},
    {"ldmatrix:x4.a", BYTE, "(KM)16k M=16 K=32"},
    {"ldmatrix:x4.a", INT4, "(KM)32k M=16 K=64"},
    {"ldmatrix:x4.b", BITS_16, "(NK8n)8k N=16 K=16"},
    {"ldmatrix:x4.b", F32, "(NK8n)4k N=16 K=8"},
    {"ldmatrix:x4.b", BYTE, "(NK8n)16k N=16 K=32"},
    {"ldmatrix:x4.b", INT4, "(NK8n)32k N=16 K=64"},
    {"ldmatrix:x2.b", BITS_16, "(KN)8k N=8 K=16"},
    {"ldmatrix:x2.b", F32, "(KN)4k N=8 K=8"},
    {"ldmatrix:x2.b", BYTE, "(KN)16k N=8 K=32"},
    {"ldmatrix:x2.b", INT4, "(KN)32k N=8 K=64"},
    {"ldmatrix:x4.trans.a", BITS_16, "(KM8k)8m M=16 K=16"},
    {"ldmatrix:x4.trans.b", BITS_16, "(NK)8n N=16 K=16"},

    {"mfma:32x32x8.a", HALF | 1 << AXM_I8, "(KM)4k M=32 K=8"},
    {"mfma:32x32x8.b", HALF | 1 << AXM_I8, "(KN)4k K=8 N=32"},
    {"mfma:32x32x8.c", F32 | I32, MFMA_32_C},
    {"mfma:32x32x16.a", HALF | AMD_BYTE, "(KM)8k M=32 K=16"},
    {"mfma:32x32x16.b", HALF | AMD_BYTE, "(KN)8k K=16 N=32"},
    {"mfma:32x32x16.c", F32 | I32, MFMA_32_C},
    {"mfma:16x16x16.a", HALF | 1 << AXM_I8, "(KM)4k M=16 K=16"},
    {"mfma:16x16x16.b", HALF | 1 << AXM_I8, "(KN)4k K=16 N=16"},
    {"mfma:16x16x16.c", F32 | I32, MFMA_16_C},
    {"mfma:16x16x32.a", HALF | AMD_BYTE, "(KM)8k M=16 K=32"},
    {"mfma:16x16x32.b", HALF | AMD_BYTE, "(KN)8k K=32 N=16"},
    {"mfma:16x16x32.c", F32 | I32, MFMA_16_C},
};

/* Whether `typed` is this name, in any letter case. `*number` gets what stands for its "?". */
static bool is_named(const char *typed, const char *name, int64_t *number) {
    for (; *name != '\0'; name++) {
        if (*name == '?' ? !axm_scan_count(&typed, number) : axm_to_lower(*typed++) != *name) {
            return false;
        }
    }
    return *axm_after_spaces(typed) == '\0';
}

static void fill_in(axm_text *text, const char *form, int64_t number) {
    const size_t length = strcspn(form, "?");
    axm_text_append(text, "%.*s", (int)length, form);
    if (form[length] == '?') {
        axm_text_append(text, "%" PRId64 "%s", number, form + length + 1);
    }
}

static axm_status refuse_name(const char *typed, axm_error *error) {
    char names[320] = "";
    axm_text list = {names, sizeof names, 0};
    for (const pattern_preset *p = presets; p < presets + AXM_COUNT_OF(presets); p++) {
        const bool is_new = p == presets || strcmp(p->name, p[-1].name) != 0;
        if (is_new && strncmp(typed, p->name, strcspn(p->name, ":") + 1) == 0) {
            axm_text_append(&list, "%s%s", list.length > 0 ? ", " : "", p->name);
        }
    }
    return AXM_FAIL(error, AXM_INVALID, "unknown pattern \"%.48s\"; use one of %s", typed,
                    list.length > 0 ? names
                                    : "mma:, wgmma:, ldmatrix: or mfma:, as in mma:m16n8k16.a");
}

static axm_status refuse_type(const char *name, int types, axm_dtype dtype, const char *notation,
                              axm_error *error) {
    char names[160] = "";
    axm_text list = {names, sizeof names, 0};
    for (int type = 0; types >> type != 0; type++) {
        if ((types >> type & 1) != 0) {
            axm_text_append(&list, "%s%s", list.length > 0 ? ", " : "",
                            axm_dtype_name((axm_dtype)type));
        }
    }
    return AXM_FAIL(error, AXM_WRONG_TYPE,
                    "%s has no fragment of %s, only of %s; for values that are cast on their way, "
                    "write the pattern out, as in \"%s\"",
                    name, axm_dtype_name(dtype), names, notation);
}

/* Writes the preset's name into the pattern, and its text into `notation`. */
static axm_status expand(axm_pattern *pattern, const char *typed, axm_dtype dtype,
                         axm_text *notation, axm_error *error) {
    const pattern_preset *found = NULL;
    int64_t n = 8;
    int types = 0;
    for (const pattern_preset *p = presets; p < presets + AXM_COUNT_OF(presets); p++) {
        if (is_named(typed, p->name, &n)) {
            found = found == NULL || (p->types >> dtype & 1) != 0 ? p : found;
            types |= p->types;
        }
    }
    if (found == NULL) {
        return refuse_name(typed, error);
    }
    if (n < 8 || n > 256 || n % 8 != 0) {
        return AXM_FAIL(error, AXM_INVALID, "wgmma's N is a multiple of 8 up to 256, not %" PRId64,
                        n);
    }
    types &= n > 32 && n % 16 != 0 ? ~I32 : ~0; /* integer wgmma has fewer shapes */
    fill_in(&(axm_text){pattern->name, sizeof pattern->name, 0}, found->name, n);
    fill_in(notation, found->pattern, n);
    pattern->is_amd = strncmp(found->name, "mfma:", 5) == 0;
    pattern->is_ldmatrix = strncmp(found->name, "ldmatrix:", 9) == 0;
    return (types >> dtype & 1) != 0
               ? AXM_OK
               : refuse_type(pattern->name, types, dtype, notation->buffer, error);
}

/* The extents start at the letter before the first "=". */
static axm_status read_parts(axm_layout *layout, axm_extents *extents, const char *text,
                             axm_error *error) {
    char notation[AXM_LAYOUT_TEXT_SIZE];
    size_t length = strcspn(text, "=");
    const bool has_extents = text[length] == '=';
    while (has_extents && length > 0 && !axm_is_letter(text[length])) {
        length--;
    }
    AXM_TRY(axm_extents_parse(extents, text + length, error));
    while (length > 0 && strchr(" \t,", text[length - 1]) != NULL) {
        length--;
    }
    if (length >= sizeof notation) {
        return AXM_FAIL(error, AXM_LIMIT, "a pattern is past the limit of %d characters",
                        AXM_LAYOUT_TEXT_SIZE - 1);
    }
    axm_snprintf(notation, sizeof notation, "%.*s", (int)length, text);
    return axm_layout_parse(layout, notation, error);
}

axm_status axm_pattern_parse(axm_pattern *pattern, const char *text, axm_dtype dtype,
                             axm_error *error) {
    char expanded[64];
    axm_layout *layout = &pattern->layout;
    axm_extents extents;
    *pattern = (axm_pattern){.is_preset = strchr(text, ':') != NULL};
    if (pattern->is_preset) {
        AXM_TRY(expand(pattern, axm_after_spaces(text), dtype,
                       &(axm_text){expanded, sizeof expanded, 0}, error));
        text = expanded;
    }
    AXM_TRY(read_parts(layout, &extents, text, error));
    if (layout->rank != 2 || extents.known_bits != axm_layout_axis_bits(layout)) {
        return AXM_FAIL(
            error, AXM_INVALID,
            "\"%.100s\" is no pattern; give two dimensions, lane and register, and then "
            "the extent of each axis, in one string such as \"(KM)8k M=16 K=16\"",
            text);
    }
    axm_shape shape;
    AXM_TRY(axm_layout_shape(layout, &extents, &shape, error));
    AXM_TRY(axm_layout_refuse_tokens(layout, "%", "a pattern", error));
    axm_map_bind(&pattern->map, layout, &extents, NULL, NULL);
    if (pattern->map.size == 0 || pattern->map.padded_bits != 0) {
        return AXM_FAIL(
            error, AXM_INVALID,
            "pattern \"%.100s\" leaves registers empty; give each axis one or more whole "
            "blocks",
            text);
    }
    pattern->lanes = shape.extents[0];
    pattern->registers = shape.extents[1];
    if (!pattern->is_preset) {
        axm_snprintf(pattern->name, sizeof pattern->name, "%s %s", axm_layout_quote(layout).text,
                     axm_extents_print(layout, &extents).text);
    }
    return AXM_OK;
}
