/*
 * File formats, behind one interface for reading and one for writing. They serve the command, and
 * are no part of the library. To add one, define an axm_format and list it in format.c.
 *
 * Tensors travel in slabs: runs of whole rows, where a row is one coordinate of the first dimension
 * and a tensor of rank 0 has one row. A format's errors never name the file; its caller adds that.
 */
#ifndef AXM_FORMATS_FORMAT_H
#define AXM_FORMATS_FORMAT_H

#include <axismap/layout.h>
#include <axismap/tensor.h>

#include "formats/input.h"
#include "formats/output.h"

typedef struct axm_format axm_format;

/* One tensor in a file. Its strings belong to the format, and live as long as the reader. */
typedef struct axm_entry {
    const char *name;      /* "" in a format without names */
    axm_dtype dtype;       /* AXM_NO_DTYPE if it can be listed and kept, but not read */
    const char *type_name; /* then, what the file calls its type */
    const char *refusal;   /* and why it cannot be read, where NULL blames the type */
    axm_shape shape;       /* logical, rows first */
    const char *layout;    /* what the file says of it, or NULL: "NHWC", "HW(CM) C=8 M=2 H=3 W=3" */

    /* Where the elements lie in one piece: see flat.h. */
    int64_t offset;
    int64_t size;
    axm_order order;
    bool big_endian;
} axm_entry;

/* An open file. A format's `open` finds the first five fields set, and the others zero. */
typedef struct axm_reader {
    const axm_format *format;
    axm_input input;
    axm_dtype raw_dtype;        /* for a file that does not describe itself; may be AXM_NO_DTYPE */
    const axm_shape *raw_shape; /* likewise; may be NULL, and is valid only during `open` */
    int64_t max_batch;          /* the most bytes that a batch may decompress to; 0 by default */

    axm_entry *entries; /* from malloc(), and freed with the reader */
    size_t entry_count;
    char extras[64]; /* what else another format would lose, as in "the metadata"; or "" */

    /* A table may have no entries, and columns that are not tensors. */
    bool is_table;
    int64_t row_count;
    const char *const *columns; /* the format's: every column's name, the tensors' too */
    size_t column_count;

    void *state;             /* the format's */
    axm_scratch slab;        /* for the format's use, and freed with the reader */
    const axm_entry *cached; /* the entry that `slab` holds whole, if any */
    axm_scratch gathered;    /* for axm_reader_read() */
} axm_reader;

/* One tensor to write. */
typedef struct axm_target {
    const axm_entry *source;
    const char *name; /* for a new file: valid UTF-8, and never empty */
    axm_dtype dtype;
    axm_shape shape;
    char letters[AXM_MAX_RANK + 1]; /* of a plain layout, one for each dimension; else "" */
    bool keeps_layout;              /* no layout was asked for, so the source's stands */
    const char *record;             /* the layout to record, in the form of axm_entry's; or NULL */
} axm_target;

/* What to write, and where its elements come from. The writer asks for them. */
typedef struct axm_job {
    axm_reader *reader;
    const axm_target *targets; /* in the order of the reader's entries */
    size_t target_count;       /* 1, unless the format `has_records` and is rewritten */

    /*
     * Gives the row-major slab of a target that starts at `first_row`, valid until the next call.
     * Ask for row 0, then for the row after each slab, until the target is whole. Between flat
     * formats, a slab may lack the dimensions of size one. It uses the reader.
     */
    axm_status (*read)(void *context, const axm_target *target, int64_t first_row, axm_tensor *slab,
                       axm_error *error);

    /*
     * For rewriting a table, whose rows are sure to stay as they are: converts the source's rows
     * that start at `first_row` into as many of the one target's. Both views are the writer's, with
     * any strides. It does not use the reader.
     */
    axm_status (*convert)(void *context, int64_t first_row, const axm_tensor *source,
                          const axm_tensor *target, axm_error *error);

    void *context;
} axm_job;

/* The most that `recognises` is shown. */
#define AXM_HEAD_SIZE 64

struct axm_format {
    const char *name;
    const char *extensions[3]; /* in lower case, with the dot; NULL after the last */
    bool is_nameless;          /* it holds one tensor, without a name */
    bool is_flat;     /* it is read and written as flat.h does, whatever the shape of a slab */
    bool has_records; /* it keeps axm_target's `record` */

    /* By the first bytes of a file of `file_size` bytes. NULL: by the extension alone. */
    bool (*recognises)(const unsigned char *head, size_t head_size, int64_t file_size);

    /* Lists the entries. `close`, which may be NULL, is called even if this fails. */
    axm_status (*open)(axm_reader *reader, axm_error *error);
    void (*close)(axm_reader *reader);

    /*
     * Views from 1 to `row_count` rows of an entry that has a dtype, starting at `first_row`: fewer
     * where a batch ends. The view has any strides, is in the machine's byte order, and is valid
     * until the next call. Rows are in range, and mostly asked for in order. Nulls are an error.
     */
    axm_status (*read)(axm_reader *reader, const axm_entry *entry, int64_t first_row,
                       int64_t row_count, axm_tensor *slab, axm_error *error);

    /* Called before anything is written. AXM_WRONG_TYPE has "--cast" suggested. May be NULL. */
    axm_status (*accepts)(const axm_target *target, axm_error *error);

    /* Writes a file that holds the job's one target, and nothing else. */
    axm_status (*write)(const axm_format *format, const axm_job *job, axm_output *output,
                        axm_error *error);

    /*
     * Writes all that the reader's file holds, with the targets in place of their sources. It is
     * used instead of `write` if the reader's format has the same function here. May be NULL.
     */
    axm_status (*rewrite)(const axm_format *format, const axm_job *job, axm_output *output,
                          axm_error *error);

    /* What even `rewrite` has no place for, or "". May be NULL. */
    const char *(*drops)(const axm_reader *reader);
};

extern const axm_format axm_arrow_file_format;
extern const axm_format axm_arrow_stream_format;
extern const axm_format axm_npy_format;
extern const axm_format axm_raw_format;
extern const axm_format axm_safetensors_format;

static inline int64_t axm_row_count(const axm_shape *shape) {
    return shape->rank == 0 ? 1 : shape->extents[0];
}

/* The format that a path's extension stands for, in either case, or NULL. */
const axm_format *axm_format_by_extension(const char *path);

/* The same for a file to write, with an error that lists the extensions. */
axm_status axm_format_for_output(const char *path, const axm_format **format, axm_error *error);

/* The format that an input's content shows; else an error that says what the file is, if known. */
axm_status axm_format_by_content(const axm_input *input, const axm_format **format,
                                 axm_error *error);

/* Whether writing `to` keeps all else that a file in `from` holds. */
static inline bool axm_format_rewrites(const axm_format *from, const axm_format *to) {
    return to->rewrite != NULL && to->rewrite == from->rewrite;
}

/*
 * Opens a file in any format. `raw_dtype` and `raw_shape` describe it if it is raw. Whether this
 * succeeds or not, call axm_reader_close() in the end.
 */
axm_status axm_reader_open(axm_reader *reader, const char *path, axm_dtype raw_dtype,
                           const axm_shape *raw_shape, int64_t max_batch, axm_error *error);

void axm_reader_close(axm_reader *reader);

/* Each adds to the message of a failure, and returns `status`: a remedy, or the tensor's name. */
axm_status axm_advise(axm_status status, const char *remedy, axm_error *error);
axm_status axm_entry_blame(const axm_entry *entry, axm_status status, axm_error *error);

/* Makes a row-major tensor, of unspecified values, in scratch memory. */
axm_status axm_scratch_tensor(axm_scratch *scratch, axm_dtype dtype, const axm_shape *shape,
                              axm_tensor *tensor, axm_error *error);

/* Fails, saying why, if the entry's elements cannot be read. */
axm_status axm_entry_check(const axm_entry *entry, axm_error *error);

/* Views exactly these rows, which may be none, with any strides, until the next call. */
axm_status axm_reader_read(axm_reader *reader, const axm_entry *entry, int64_t first_row,
                           int64_t row_count, axm_tensor *slab, axm_error *error);

#endif
