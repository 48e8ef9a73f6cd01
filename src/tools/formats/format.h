/*
 * File formats, behind one reader (reader.h) and one writer (writer.h). Each has a folder here that
 * defines an axm_format, and a line in registry.c.
 *
 * Tensors travel in slabs: runs of whole rows, where a row is one coordinate of the first dimension
 * and a tensor of rank 0 has one row. The writer pulls them. To turn an npy of [1000,3,224,224]
 * from NCHW into NHWC, the npy format writes its header and asks the job for row 0. The job, a
 * transfer (transfer.h), reads a few images, converts them and hands them over; the format writes
 * those, and asks for the row after them.
 *
 * A format's errors never name the file; its caller adds that.
 */
#ifndef AXM_TOOLS_FORMATS_FORMAT_H
#define AXM_TOOLS_FORMATS_FORMAT_H

#include "support/scratch.h"
#include "tools/formats/entry.h"
#include "tools/formats/input.h"
#include "tools/formats/output.h"

typedef struct axm_format axm_format;

/* An open file. A format's `open` finds the first five fields set, and the others zero. */
typedef struct axm_reader {
    const axm_format *format;
    axm_input input;
    axm_dtype raw_dtype;        /* for a file that gives none; may be AXM_NO_DTYPE */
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
    size_t list_count; /* entries past `entry_count`: columns of lists, which need `measure` */

    void *state;             /* the format's */
    axm_scratch slab;        /* for the format's use, and freed with the reader */
    const axm_entry *cached; /* the entry that `slab` holds whole, if any */
    axm_scratch gathered;    /* for axm_reader_read() */
    axm_scratch packed;      /* for axm_read_packed() */
} axm_reader;

/* One tensor to write. */
typedef struct axm_target {
    const axm_entry *source;
    const char *name; /* for a new file: valid UTF-8, and never empty */
    axm_dtype dtype;
    axm_shape shape;
    char letters[AXM_MAX_RANK + 1]; /* of a plain layout, one for each dimension; else "" */
    bool keeps_layout;              /* no layout was asked for, so the source's stands */
    const char *record; /* the layout to record, in the form of axm_entry's; "" to drop the file's;
                           or NULL */
} axm_target;

/* What to write, and where its elements come from. The writer asks for them. */
typedef struct axm_job {
    axm_reader *reader;
    const axm_target *target;

    /*
     * Gives the row-major slab of a target that starts at `first_row`, valid until the next call.
     * Ask for row 0, then for the row after each slab, until the target is whole. Between dense
     * formats, a slab may lack the dimensions of size one. It uses the reader.
     */
    axm_status (*read)(void *context, const axm_target *target, int64_t first_row, axm_tensor *slab,
                       axm_error *error);

    /*
     * For rewriting a table, whose rows are sure to stay as they are: converts the source's rows
     * that start at `first_row` into as many of the target's. Both views are the writer's, with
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
    bool is_dense;    /* it is read and written as dense.h does, whatever the shape of a slab */
    bool is_stream;   /* Arrow's, without a footer */
    bool has_records; /* it keeps axm_target's `record` */
    axm_dtype packed_dtype; /* the 4-bit type that it has a name for, if any */

    /* By the first bytes of a file of `file_size` bytes. NULL: by the extension alone. */
    bool (*recognises)(const unsigned char *head, size_t head_size, int64_t file_size);

    /* Lists the entries. `close`, which may be NULL, is called even if this fails. */
    axm_status (*open)(axm_reader *reader, axm_error *error);
    void (*close)(axm_reader *reader);

    /*
     * Finds the shape of an entry that is a column of lists, which may mean reading much of the
     * file. Fails, saying why, if its rows are not tensors of one shape. NULL without such entries.
     */
    axm_status (*measure)(const axm_reader *reader, axm_entry *entry, axm_error *error);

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
     * Writes all that the reader's file holds, with the target in place of its source. It is
     * used instead of `write` if the reader's format has the same function here. May be NULL.
     */
    axm_status (*rewrite)(const axm_format *format, const axm_job *job, axm_output *output,
                          axm_error *error);

    /* What even `rewrite` has no place for, or "". May be NULL. */
    const char *(*drops)(const axm_reader *reader);
};

#endif
