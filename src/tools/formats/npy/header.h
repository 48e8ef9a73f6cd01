/* The header of an npy file: a Python dictionary of three keys. */
#ifndef AXM_TOOLS_FORMATS_NPY_HEADER_H
#define AXM_TOOLS_FORMATS_NPY_HEADER_H

#include "support/text.h"
#include "tools/formats/entry.h"

/*
 * Sets the entry's type and byte order from a "descr". NumPy saves the types that it lacks, such as
 * bfloat16, as untyped elements: those take the type `given`, which may be AXM_NO_DTYPE.
 */
axm_status axm_npy_descr_parse(axm_entry *entry, const char *descr, axm_dtype given,
                               axm_error *error);

/* NumPy's letter for the kind of a type, as in "<f4": 'V', for untyped, if NumPy lacks the type. */
char axm_npy_kind(axm_dtype dtype);

/*
 * Sets the entry's dtype, shape, order and byte order. `text` has a NUL after `length` bytes, and
 * `given` is as in axm_npy_descr_parse().
 */
axm_status axm_npy_header_parse(axm_entry *entry, const char *text, size_t length, axm_dtype given,
                                axm_error *error);

/* Appends the dictionary of a row-major, little-endian array, as NumPy spells it. */
void axm_npy_header_print(axm_text *text, axm_dtype dtype, const axm_shape *shape);

#endif
