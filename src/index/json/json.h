/* Index code and a conversion's steps as JSON. They stand apart since the core has no cJSON. */
#ifndef AXM_INDEX_JSON_JSON_H
#define AXM_INDEX_JSON_JSON_H

#include "index/emitter.h"
#include "index/steps.h"

/* axm_emitter_print() that takes "json" too. The caller frees the text, which starts zeroed. */
axm_status axm_emitter_text(const axm_emitter *emitter, const char *language, axm_text *text,
                            axm_error *error);

/* Likewise. `pad` is one value of JSON. */
axm_status axm_steps_json(const axm_steps *steps, const char *pad, axm_text *text,
                          axm_error *error);

#endif
