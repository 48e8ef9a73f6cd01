/*
 * safetensors: the length of a JSON header, the header, and then every tensor's bytes, without
 * gaps. A reader's state is the parsed header, and its entries are in the order of their bytes.
 */
#ifndef AXM_TOOLS_FORMATS_SAFETENSORS_SAFETENSORS_H
#define AXM_TOOLS_FORMATS_SAFETENSORS_SAFETENSORS_H

#include "support/json/json.h"
#include "tools/formats/format.h"

#define AXM_SAFETENSORS_HEADER_AT 8
#define AXM_SAFETENSORS_MAX_HEADER_SIZE 100000000
#define AXM_SAFETENSORS_METADATA "__metadata__"

/* What the metadata says of a tensor, each under a prefix of its own and the tensor's name. */
typedef enum axm_record_kind {
    AXM_LAYOUT_RECORD, /* "HWIO H=5 W=7 I=3 O=2" */
    AXM_FROM_RECORD,   /* "OIHW": how the rule that gave it that layout read its source */
    AXM_ORDER_RECORD,  /* "G=1,0,2": the order that was last applied */
    AXM_SOURCE_RECORD, /* the name that it was last made from; for a join, the first piece's */
    AXM_RECORD_KINDS
} axm_record_kind;

/* The name of the tensor that a metadata key holds a record of; else NULL and AXM_RECORD_KINDS. */
const char *axm_recorded_name(const char *key, axm_record_kind *kind);

/* Adds a record, whose text is borrowed. False when out of memory. */
bool axm_add_record(cJSON *metadata, axm_record_kind kind, const char *name, const char *text);

/* Loaders refuse metadata that has no "format", so this adds "pt" where there is none. */
bool axm_add_default_format(cJSON *metadata);

/* The format's name for a type, or NULL if it lacks the type. */
const char *axm_safetensors_type_name(axm_dtype dtype);

/* The reverse, or AXM_NO_DTYPE. */
axm_dtype axm_safetensors_dtype(const char *type_name);

/* The width of an element, packed ones too; 0 if the name is unknown. */
int axm_safetensors_bits(const char *type_name);

axm_status axm_safetensors_check_header_size(uint64_t size, axm_error *error);

/* One tensor of a new file. */
typedef struct axm_safetensors_tensor {
    const char *name;
    const axm_entry *entry;   /* in the job's reader */
    const axm_target *target; /* NULL if the entry is copied */
    int64_t size;             /* this and the next are the writer's */
    size_t number;
} axm_safetensors_tensor;

/*
 * Writes a file of these tensors, which keep their order as far as alignment allows. Frees
 * `metadata`, which may be NULL.
 */
axm_status axm_safetensors_write_tensors(const axm_job *job, cJSON *metadata,
                                         axm_safetensors_tensor *tensors, size_t count,
                                         axm_output *output, axm_error *error);

/* The format's `accepts`, and its `write`, which is its `rewrite` too. */
axm_status axm_safetensors_accepts(const axm_target *target, axm_error *error);
axm_status axm_safetensors_write(const axm_format *format, const axm_job *job, axm_output *output,
                                 axm_error *error);

#endif
