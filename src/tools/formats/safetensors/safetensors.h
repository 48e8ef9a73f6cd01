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

/* In the metadata, this and a tensor's name make the key of its layout's record. */
#define AXM_SAFETENSORS_RECORD "axismap.layout."

/* The format's name for a type, or NULL if it lacks the type. */
const char *axm_safetensors_type_name(axm_dtype dtype);

/* The reverse, or AXM_NO_DTYPE. */
axm_dtype axm_safetensors_dtype(const char *type_name);

/* The width of an element, packed ones too; 0 if the name is unknown. */
int axm_safetensors_bits(const char *type_name);

/* The name of the tensor that a metadata key holds the record of, or NULL. */
const char *axm_safetensors_recorded_name(const char *key);

axm_status axm_safetensors_check_header_size(uint64_t size, axm_error *error);

/* One tensor of a new file. */
typedef struct axm_safetensors_part {
    const char *name;
    const axm_entry *entry;   /* in the job's reader */
    const axm_target *target; /* NULL if the entry is copied */
    int64_t size;             /* this and the next are the writer's */
    size_t number;
} axm_safetensors_part;

/*
 * Writes a file of these parts, which keep their order as far as alignment allows. Frees
 * `metadata`, which may be NULL.
 */
axm_status axm_safetensors_write_parts(const axm_job *job, cJSON *metadata,
                                       axm_safetensors_part *parts, size_t count,
                                       axm_output *output, axm_error *error);

/* The format's `accepts`, `write` and `rewrite`. */
axm_status axm_safetensors_accepts(const axm_target *target, axm_error *error);
axm_status axm_safetensors_write(const axm_format *format, const axm_job *job, axm_output *output,
                                 axm_error *error);
axm_status axm_safetensors_rewrite(const axm_format *format, const axm_job *job, axm_output *output,
                                   axm_error *error);

#endif
