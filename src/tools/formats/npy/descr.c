/* The "descr" in an npy header: any text that numpy.dtype() takes. */
#include <string.h>

#include "layout/checks.h"
#include "support/arithmetic.h"
#include "support/byte_order.h"
#include "tools/formats/npy/header.h"

/* As in "f4". */
typedef struct type_code {
    char kind;
    int64_t size;
} type_code;

static const char kinds[] = {
    [AXM_BOOL] = 'b', [AXM_I8] = 'i',  [AXM_U8] = 'u',  [AXM_I16] = 'i',  [AXM_U16] = 'u',
    [AXM_I32] = 'i',  [AXM_U32] = 'u', [AXM_I64] = 'i', [AXM_U64] = 'u',  [AXM_F16] = 'f',
    [AXM_F32] = 'f',  [AXM_F64] = 'f', [AXM_C64] = 'c', [AXM_C128] = 'c',
};

/* NumPy's letters and names for C's types. As in NumPy, their sizes are this machine's. */
static const struct {
    const char *names[4];
    type_code code;
} c_types[] = {
    {{"?", "bool_"}, {'b', 1}},
    {{"b", "byte"}, {'i', 1}},
    {{"B", "ubyte"}, {'u', 1}},
    {{"h", "short"}, {'i', sizeof(short)}},
    {{"H", "ushort"}, {'u', sizeof(short)}},
    {{"i", "intc"}, {'i', sizeof(int)}},
    {{"I", "uintc"}, {'u', sizeof(int)}},
    {{"l", "long"}, {'i', sizeof(long)}},
    {{"L", "ulong"}, {'u', sizeof(long)}},
    {{"q", "longlong"}, {'i', sizeof(long long)}},
    {{"Q", "ulonglong"}, {'u', sizeof(long long)}},
    {{"n", "intp", "int", "int_"}, {'i', sizeof(size_t)}},
    {{"N", "uintp", "uint"}, {'u', sizeof(size_t)}},
    {{"p"}, {'i', sizeof(void *)}},
    {{"P"}, {'u', sizeof(void *)}},
    {{"e", "half"}, {'f', 2}},
    {{"f", "single"}, {'f', 4}},
    {{"d", "double", "float"}, {'f', 8}},
    {{"F", "csingle"}, {'c', 8}},
    {{"D", "cdouble", "complex"}, {'c', 16}},
};

char axm_npy_kind(axm_dtype dtype) {
    return (char)((size_t)dtype < sizeof kinds && kinds[dtype] != '\0' ? kinds[dtype] : 'V');
}

static const char *describe_kind(char kind) {
    static const char *const descriptions[][2] = {{"O", "pickled Python objects"},
                                                  {"SUa", "strings"},
                                                  {"Mm", "dates or durations"},
                                                  {"V", "untyped bytes"}};
    for (size_t i = 0; kind != '\0' && i < AXM_COUNT_OF(descriptions); i++) {
        if (strchr(descriptions[i][0], kind) != NULL) {
            return descriptions[i][1];
        }
    }
    return "an unsupported type";
}

/* Of size 0 if the text is no code. */
static type_code find_code(const char *text) {
    for (size_t i = 0; i < AXM_COUNT_OF(c_types); i++) {
        for (size_t j = 0; j < AXM_COUNT_OF(c_types[i].names) && c_types[i].names[j] != NULL; j++) {
            if (strcmp(text[0] == '?' ? "?" : text, c_types[i].names[j]) == 0) {
                return c_types[i].code;
            }
        }
    }
    type_code code = {text[0], 0};
    const char *digits = text + (code.kind != '\0' ? 1 : 0);
    return axm_scan_count(&digits, &code.size) && *digits == '\0' ? code
                                                                  : (type_code){code.kind, 0};
}

/* By a code, or by a name such as "float32". To axm_dtype_parse(), "f16" would be 16 bits. */
static axm_dtype find_type(const char *text, type_code code) {
    for (axm_dtype dtype = AXM_BOOL; axm_dtype_size(dtype) != 0; dtype++) {
        const bool has_code = code.kind != 'V' && code.kind == axm_npy_kind(dtype) &&
                              code.size == (int64_t)axm_dtype_size(dtype);
        if (has_code || strcmp(text, axm_dtype_numpy_name(dtype)) == 0) {
            return dtype;
        }
    }
    return AXM_NO_DTYPE;
}

static axm_status take_given_type(axm_entry *entry, const char *descr, type_code code,
                                  axm_dtype given, axm_error *error) {
    if ((int64_t)axm_dtype_size(given) == code.size) {
        entry->dtype = given;
        entry->is_untyped = true;
        return AXM_OK;
    }
    const char *likely = code.size == 2 ? "bf16" : code.kind == 'f' ? "f8e5m2" : "f8e4m3";
    return AXM_FAIL(error, AXM_WRONG_TYPE,
                    "this is an npy of untyped %d-bit elements (\"%s\"), which is how NumPy saves "
                    "a type that it lacks; name one of that width, as in --dtype %s",
                    8 * (int)code.size, descr, likely);
}

axm_status axm_npy_descr_parse(axm_entry *entry, const char *descr, axm_dtype given,
                               axm_error *error) {
    const char order = descr[0];
    const char *text = descr + (order != '\0' && strchr("<>=|", order) != NULL ? 1 : 0);
    const type_code code = find_code(text);
    entry->big_endian = order == '>' || (order != '<' && axm_machine_is_big_endian());
    entry->dtype = find_type(text, code);
    if (entry->dtype != AXM_NO_DTYPE) {
        return AXM_OK;
    }
    /* ml_dtypes saves float8_e5m2 as "f1", which NumPy itself cannot load. */
    if ((code.kind == 'V' && code.size == 2) ||
        ((code.kind == 'V' || code.kind == 'f') && code.size == 1)) {
        return take_given_type(entry, descr, code, given, error);
    }
    return AXM_FAIL(error, AXM_WRONG_TYPE,
                    "this is an npy of %s (\"%s\"); save it as numbers, such as float32",
                    describe_kind(code.kind), descr);
}
