/* The "descr" in an npy header: any text that numpy.dtype() takes. */
#ifndef AXM_TOOLS_FORMATS_NPY_DESCR_H
#define AXM_TOOLS_FORMATS_NPY_DESCR_H

#include "tools/formats/entry.h"

/*
 * Sets the entry's type and byte order. NumPy saves the types that it lacks, such as bfloat16, as
 * untyped elements: those take the type `given`, which may be AXM_NO_DTYPE.
 */
axm_status axm_npy_descr_parse(axm_entry *entry, const char *descr, axm_dtype given,
                               axm_error *error);

/* NumPy's letter for the kind of a type, as in "<f4": 'V', for untyped, if NumPy lacks the type. */
char axm_npy_kind(axm_dtype dtype);

#endif
