/* The one tensor of a file that a command works on. Errors here name the file. */
#ifndef AXM_TOOLS_CLI_SOURCE_H
#define AXM_TOOLS_CLI_SOURCE_H

#include "tools/cli/options/options.h"
#include "tools/formats/reader.h"

typedef struct axm_source {
    const char *path;
    axm_reader reader;
    const axm_entry *entry;   /* its dtype and shape */
    axm_dtype dtype_of_bytes; /* if a raw file was opened as u8 in place of this type */
    axm_entry carried; /* what `entry` points to, if the file's integers carry a 4-bit type */
    bool is_afresh;    /* a layout that is given overrules the file's */
} axm_source;

/* What the options say of a file that does not describe itself. */
typedef struct axm_description {
    axm_dtype dtype;        /* or AXM_NO_DTYPE */
    const axm_shape *shape; /* or NULL */
} axm_description;

/* From --dtype and --shape. */
axm_description axm_description_of(const axm_options *options);

/*
 * Opens a file, and picks its only tensor or the one that --tensor names; a file without names
 * ignores --tensor. What a file says of itself must agree with `described`. Whether this succeeds
 * or not, call axm_source_close() in the end.
 */
axm_status axm_source_open(axm_source *source, const char *path, const axm_options *options,
                           axm_description described, axm_error *error);

/*
 * Opens the first two operands. --dtype describes each file that gives no type, and --shape the
 * first raw one. Where the first file has no use for one, it must agree with the second. With
 * `may_have_more`, a raw second file may end in part of an element.
 */
axm_status axm_source_open_pair(axm_source *first, axm_source *second, const axm_options *options,
                                bool may_have_more, axm_error *error);

/* Opens a file without picking a tensor. */
axm_status axm_source_open_file(axm_source *source, const char *path, const axm_options *options,
                                axm_description described, axm_error *error);

/*
 * Turns to one of the file's tensors, which `layout`, if not NULL, is given for. If that is a 4-bit
 * preset, or the record names a 4-bit type, the tensor is the elements that its integers carry.
 */
axm_status axm_source_select(axm_source *source, const axm_entry *entry, const char *layout,
                             axm_error *error);

/* Turns to the elements that the tensor's integers carry, if `packed` is a 4-bit type. */
axm_status axm_source_unpack(axm_source *source, axm_dtype packed, axm_error *error);

bool axm_source_is_raw(const axm_source *source);

/* Puts the file's name, and the tensor's, before the message of a failure. Returns `status`. */
axm_status axm_source_add_context(const axm_source *source, axm_status status, axm_error *error);

/* Does nothing to a source that is zero-initialised. */
void axm_source_close(axm_source *source);

/* Reads the whole tensor, row-major. It is valid until the source is closed. */
axm_status axm_source_load(axm_source *source, axm_tensor *tensor, axm_error *error);

/*
 * Finds the tensor's layout and true extents. The layout is `text` (notation or a preset), else
 * what the file says, else there is an error that asks for `option`, such as "--from". A `text`
 * that has the file's axes in other places is refused. `given` may be NULL; see
 * axm_layout_extents().
 */
axm_status axm_source_layout(const axm_source *source, const char *text, const char *option,
                             const axm_extents *given, axm_layout *layout, axm_extents *extents,
                             axm_error *error);

/* The extents that the file has on record for this layout, if any. */
axm_extents axm_source_recorded_extents(const axm_source *source, const axm_layout *layout);

/*
 * Finds the tensor of this name, or for NULL the only one. Its error lists the names. A column of
 * lists counts only where no tensor does.
 */
axm_status axm_source_find(const axm_reader *reader, const char *name, const axm_entry **entry,
                           axm_error *error);

#endif
