#include "tools/cli/printing/code.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "index/json/json.h"
#include "layout/cast.h"
#include "support/scratch.h"
#include "tools/cli/options/values.h"

void axm_print_labelled(const char *label, const char *lines) {
    for (const char *line = lines; *line != '\0';) {
        const size_t length = strcspn(line, "\n");
        printf("%-8s%.*s\n", line == lines ? label : "", (int)length, line);
        line += length + (line[length] == '\n' ? 1 : 0);
    }
}

/* A number as both Python and JSON write it, or else "nan", "inf" or "-inf". */
typedef struct literal {
    char text[32];
    bool is_finite;
} literal;

/* What was typed is read as a number first, so that none of its text reaches the code. */
static axm_status read_literal(const char *typed, axm_dtype dtype, literal *pad, axm_error *error) {
    int64_t whole = 0;
    uint64_t large = 0;
    double value = 0;
    AXM_TRY(axm_parse_element(typed, AXM_F64, &value, error));
    pad->is_finite = isfinite(value);
    axm_text text = {pad->text, sizeof pad->text, 0};
    if (dtype == AXM_U64 && axm_parse_element(typed, AXM_U64, &large, NULL) == AXM_OK) {
        axm_text_append(&text, "%" PRIu64, large);
    } else if (value == 0) {
        axm_text_append(&text, "%s", signbit(value) && !axm_dtype_is_integer(dtype) ? "-0.0" : "0");
    } else if (axm_parse_element(typed, AXM_I64, &whole, NULL) == AXM_OK) {
        axm_text_append(&text, "%" PRId64, whole);
    } else {
        for (int digits = 1; digits == 1 || (digits <= 17 && strtod(pad->text, NULL) != value);
             digits++) {
            (void)snprintf(pad->text, sizeof pad->text, "%.*g", digits, isnan(value) ? NAN : value);
        }
    }
    return AXM_OK;
}

axm_status axm_print_steps(const axm_steps *steps, const char *language, const char *pad,
                           axm_dtype dtype, const char *label, axm_error *error) {
    literal number;
    AXM_TRY(read_literal(pad != NULL ? pad : "0", dtype, &number, error));
    const bool is_json = axm_same_word(language, "json");
    char spelled[sizeof number.text + 16];
    (void)snprintf(spelled, sizeof spelled,
                   number.is_finite ? "%s"
                   : is_json        ? "\"%s\""
                                    : "float(\"%s\")",
                   number.text);
    axm_text text = {0};
    axm_status status = AXM_OK;
    do {
        status = is_json
                     ? axm_steps_json(steps, spelled, &text, error)
                     : axm_steps_print(steps, language, pad != NULL ? spelled : NULL, &text, error);
    } while (axm_text_make_room(&text, &status, error));
    if (status == AXM_OK && label != NULL) {
        axm_print_labelled(label, text.buffer);
    } else if (status == AXM_OK) {
        printf("%s", text.buffer);
    }
    free(text.buffer);
    return status;
}
