#include <axismap/dtype.h>

#include "layout/checks.h"
#include "layout/packed.h"
#include "support/arithmetic.h"
#include "support/text.h"

static const struct {
    const char *name;
    const char *numpy_name;
    int bits;
} dtypes[] = {
    [AXM_BOOL] = {"bool", "bool", 8},
    [AXM_I8] = {"i8", "int8", 8},
    [AXM_U8] = {"u8", "uint8", 8},
    [AXM_I16] = {"i16", "int16", 16},
    [AXM_U16] = {"u16", "uint16", 16},
    [AXM_I32] = {"i32", "int32", 32},
    [AXM_U32] = {"u32", "uint32", 32},
    [AXM_I64] = {"i64", "int64", 64},
    [AXM_U64] = {"u64", "uint64", 64},
    [AXM_F16] = {"f16", "float16", 16},
    [AXM_BF16] = {"bf16", "bfloat16", 16},
    [AXM_F32] = {"f32", "float32", 32},
    [AXM_F64] = {"f64", "float64", 64},
    [AXM_C64] = {"c64", "complex64", 64},
    [AXM_C128] = {"c128", "complex128", 128},
    [AXM_F8E4M3] = {"f8e4m3", "float8_e4m3fn", 8},
    [AXM_F8E5M2] = {"f8e5m2", "float8_e5m2", 8},
    [AXM_F8E8M0] = {"f8e8m0", "float8_e8m0fnu", 8},
    [AXM_F8E4M3FNUZ] = {"f8e4m3fnuz", "float8_e4m3fnuz", 8},
    [AXM_F8E5M2FNUZ] = {"f8e5m2fnuz", "float8_e5m2fnuz", 8},
    [AXM_INT4] = {"int4", "int4", 4},
    [AXM_UINT4] = {"uint4", "uint4", 4},
    [AXM_F4E2M1] = {"f4e2m1", "float4_e2m1fn", 4},
};

/* "float8_e4m3" is not among these: in ml_dtypes that is another type, which has infinities. */
static const struct {
    const char *name;
    axm_dtype dtype;
} aliases[] = {
    {"fp16", AXM_F16},          {"half", AXM_F16},          {"fp32", AXM_F32},
    {"single", AXM_F32},        {"fp64", AXM_F64},          {"double", AXM_F64},
    {"f8e4m3fn", AXM_F8E4M3},   {"fp8e4m3", AXM_F8E4M3},    {"fp8e5m2", AXM_F8E5M2},
    {"float8e8m0", AXM_F8E8M0}, {"float4e2m1", AXM_F4E2M1}, {"fp4e2m1", AXM_F4E2M1},
};

/* Names whose width depends on who is speaking. */
static const struct {
    const char *name;
    axm_dtype in_c;
    axm_dtype in_numpy;
} ambiguous_names[] = {
    {"float", AXM_F32, AXM_F64},
    {"int", AXM_I32, AXM_I64},
    {"uint", AXM_U32, AXM_U64},
    {"complex", AXM_C64, AXM_C128},
};

/*
 * NumPy's codes count bytes, so they are refused, not read as 4-bit or 8-bit types. "i8" and "u8"
 * count bits in either case, as "I8" and "U8" do in safetensors.
 */
static const struct {
    const char *code;
    axm_dtype dtype;
    const char *in_bits; /* what the code would mean if it counted bits */
} numpy_codes[] = {
    {"i1", AXM_I8, ""},
    {"u1", AXM_U8, ""},
    {"i2", AXM_I16, ""},
    {"u2", AXM_U16, ""},
    {"i4", AXM_I32, ", and for 4 bits int4"},
    {"u4", AXM_U32, ", and for 4 bits uint4"},
    {"f2", AXM_F16, ""},
    {"f4", AXM_F32, ", and for 4 bits f4e2m1"},
    {"f8", AXM_F64, ", and for 8 bits f8e4m3 or f8e5m2"},
    {"c8", AXM_C64, ""},
    {"c16", AXM_C128, ""},
};

int axm_dtype_bits(axm_dtype dtype) {
    return (size_t)dtype < AXM_COUNT_OF(dtypes) ? dtypes[dtype].bits : 0;
}

size_t axm_dtype_size(axm_dtype dtype) {
    return (size_t)axm_dtype_bits(dtype) / 8;
}

const char *axm_dtype_name(axm_dtype dtype) {
    return (size_t)dtype < AXM_COUNT_OF(dtypes) ? dtypes[dtype].name : NULL;
}

const char *axm_dtype_numpy_name(axm_dtype dtype) {
    return (size_t)dtype < AXM_COUNT_OF(dtypes) ? dtypes[dtype].numpy_name : NULL;
}

/* Ignores case and underscores, so "F8_E4M3" is "f8e4m3" and ONNX's "FLOAT8E5M2" is NumPy's. */
static bool same_name(const char *typed, const char *known) {
    for (;; typed++, known++) {
        typed += *typed == '_' ? 1 : 0;
        known += *known == '_' ? 1 : 0;
        if (axm_to_lower(*typed) != *known || *known == '\0') {
            return *typed == *known;
        }
    }
}

static axm_status refuse_name(const char *name, axm_error *error) {
    for (size_t i = 0; i < AXM_COUNT_OF(ambiguous_names); i++) {
        if (same_name(name, ambiguous_names[i].name)) {
            const char *in_c = axm_dtype_name(ambiguous_names[i].in_c);
            const char *in_numpy = axm_dtype_name(ambiguous_names[i].in_numpy);
            return AXM_FAIL(error, AXM_WRONG_TYPE,
                            "the element type \"%s\" is %s in C, but %s in NumPy; use %s or %s",
                            name, in_c, in_numpy, in_c, in_numpy);
        }
    }
    for (size_t i = 0; i < AXM_COUNT_OF(numpy_codes); i++) {
        if (same_name(name, numpy_codes[i].code)) {
            return AXM_FAIL(error, AXM_WRONG_TYPE,
                            "unknown element type \"%s\"; names count bits, not bytes, so for "
                            "NumPy's \"%s\" use %s%s",
                            name, numpy_codes[i].code, axm_dtype_name(numpy_codes[i].dtype),
                            numpy_codes[i].in_bits);
        }
    }
    char names[192];
    axm_text text = {names, sizeof names, 0};
    for (size_t i = AXM_BOOL; i < AXM_COUNT_OF(dtypes); i++) {
        axm_text_append(&text, " %s", dtypes[i].name);
    }
    return AXM_FAIL(error, AXM_WRONG_TYPE,
                    "unknown element type \"%.64s\"; use one of%s, which count bits", name, names);
}

axm_status axm_dtype_parse(axm_dtype *dtype, const char *name, axm_error *error) {
    for (size_t i = AXM_BOOL; i < AXM_COUNT_OF(dtypes); i++) {
        if (same_name(name, dtypes[i].name) || same_name(name, dtypes[i].numpy_name)) {
            *dtype = (axm_dtype)i;
            return AXM_OK;
        }
    }
    for (size_t i = 0; i < AXM_COUNT_OF(aliases); i++) {
        if (same_name(name, aliases[i].name)) {
            *dtype = aliases[i].dtype;
            return AXM_OK;
        }
    }
    return refuse_name(name, error);
}

axm_status axm_dtype_check(axm_dtype dtype, axm_error *error) {
    if (axm_dtype_is_packed(dtype)) {
        return AXM_FAIL(error, AXM_WRONG_TYPE,
                        "%s is packed two to a byte, but whole bytes are needed here; describe its "
                        "bytes as u8",
                        axm_dtype_name(dtype));
    }
    return axm_any_dtype_check(dtype, error);
}

axm_status axm_any_dtype_check(axm_dtype dtype, axm_error *error) {
    if (axm_dtype_bits(dtype) == 0) {
        return AXM_FAIL(error, AXM_WRONG_TYPE, "%d is no element type; give one such as AXM_F32",
                        (int)dtype);
    }
    return AXM_OK;
}
