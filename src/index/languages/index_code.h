/* The printers of index code. Each has a file here, and a line in ../print.c. */
#ifndef AXM_INDEX_LANGUAGES_INDEX_CODE_H
#define AXM_INDEX_LANGUAGES_INDEX_CODE_H

#include "index/emitter.h"

typedef axm_status axm_printer(const axm_emitter *emitter, axm_text *text, axm_error *error);

axm_printer axm_print_c;
axm_printer axm_print_cute;
axm_printer axm_print_mlir;
axm_printer axm_print_python;
axm_printer axm_print_triton;
axm_printer axm_print_tvm;

/* A whole file with these functions, which give offsets in the emitter's layout. */
typedef void axm_offsets_printer(const axm_emitter *emitter, const axm_offset_function *functions,
                                 size_t count, axm_text *text);

axm_offsets_printer axm_print_c_offsets;
axm_offsets_printer axm_print_triton_offsets;

/*
 * A conversion's statements, given `from`, `to` and `pad`, and NAME_source_swizzle() and
 * NAME_target_swizzle() where a side has one. `integer` is a type and a space.
 */
axm_status axm_print_c_loops(const axm_emitter *emitter, const char *integer, axm_text *text,
                             axm_error *error);

/* Prints: Layout "NCHW8c" with C=20, stored as [N, 3, H, W, 8]. */
void axm_print_description(const axm_emitter *emitter, axm_text *text);

/* Prints "int n, int c", where `before` is "int ". */
void axm_print_letters(axm_text *text, const char *before, const char *letters);

/* Prints the swizzle of the variable `offset`, for C and Python. */
void axm_print_swizzle(axm_swizzle swizzle, int index_bits, axm_text *text);

/* The unknown extents that some of these formulas use, in the order of the axes. */
void axm_used_extents(const axm_emitter *emitter, const axm_formula_list *formulas,
                      char letters[AXM_MAX_AXES + 1]);

#endif
