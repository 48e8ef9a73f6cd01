#include "tools/cli/printing/difference.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "layout/cast.h"
#include "support/json/json.h"
#include "support/text.h"
#include "tools/cli/printing/print.h"

enum { LISTED_COORDINATES = 8 };

/* With the fewest digits that tell it from its neighbours, in an f32 unless `is_wide`. */
static void print_real(double value, bool is_wide, bool with_sign) {
    char text[32];
    for (int digits = 6; digits <= 17; digits++) {
        (void)snprintf(text, sizeof text, with_sign ? "%+.*g" : "%.*g", digits, value);
        if (is_wide ? strtod(text, NULL) == value : strtof(text, NULL) == (float)value) {
            break;
        }
    }
    printf("%s", text);
}

typedef struct integer_text {
    char text[22];
} integer_text;

static integer_text integer_print(axm_number number) {
    const double sign = number.real < 0 ? -1 : 1;
    integer_text printed;
    (void)snprintf(printed.text, sizeof printed.text, "%s%" PRIu64, sign < 0 ? "-" : "",
                   (uint64_t)(sign * number.real) + (uint64_t)(sign * number.rest));
    return printed;
}

static void print_number(axm_number number, axm_dtype dtype) {
    if (axm_dtype_is_integer(dtype)) {
        printf("%s", integer_print(number).text);
        return;
    }
    const bool is_wide = dtype == AXM_F64 || dtype == AXM_C128;
    print_real(number.real, is_wide, false);
    if (dtype == AXM_C64 || dtype == AXM_C128) {
        print_real(number.imaginary, is_wide, true);
        printf("j");
    }
}

static void print_mismatch(const axm_difference *found, const axm_difference_style *style,
                           const char *label, const axm_mismatch *mismatch) {
    const int64_t *at = mismatch->coordinates;
    printf("%-8s%s: ", label,
           style->names_axes ? axm_coordinates_print(found->axes, at).text
                             : axm_list_print(at, (int)strlen(found->axes)).text);
    print_number(mismatch->a, style->a_dtype);
    printf(" against ");
    print_number(mismatch->b, style->b_dtype);
    printf(", off by %g\n", mismatch->error);
}

/* The coordinates of one axis at which there are mismatches. */
typedef struct affected {
    int64_t ends[2];
    int64_t count;
    int64_t first[LISTED_COORDINATES];
} affected;

static affected affected_along(const axm_difference *found, int axis) {
    affected along = {.count = 0};
    for (int64_t i = 0; i < found->extents[axis]; i++) {
        if (found->mismatches[axis][i] > 0) {
            if (along.count < LISTED_COORDINATES) {
                along.first[along.count] = i;
            }
            along.ends[0] = along.first[0];
            along.ends[1] = i;
            along.count++;
        }
    }
    return along;
}

/* The box that holds every mismatch often names the cause: a last block, a border, one channel. */
static void print_range(const axm_difference *found, const axm_difference_style *style) {
    printf("%-7s", "within");
    for (int axis = 0; found->axes[axis] != '\0'; axis++) {
        const affected along = affected_along(found, axis);
        printf(" ");
        if (style->names_axes) {
            printf("%c=", found->axes[axis]);
        }
        printf("%" PRId64, along.ends[0]);
        if (along.count > 1) {
            printf("..%" PRId64, along.ends[1]);
        }
    }
    printf("\n");
}

/* A box hides a pattern such as every eighth channel, unless there are too few to form one. */
static void print_sparse_axes(const axm_difference *found, const axm_difference_style *style) {
    for (int axis = 0; found->axes[axis] != '\0'; axis++) {
        const affected along = affected_along(found, axis);
        if (along.count > LISTED_COORDINATES || along.count > along.ends[1] - along.ends[0] ||
            found->mismatch_count < 4 * along.count) {
            continue;
        }
        if (style->names_axes) {
            printf("%-8s%c=", "only", found->axes[axis]);
        } else {
            printf("%-8sdimension %d at ", "only", axis);
        }
        for (int i = 0; i < along.count; i++) {
            printf("%s%" PRId64, i > 0 ? "," : "", along.first[i]);
        }
        printf("\n");
    }
}

void axm_print_closeness(const axm_difference *found) {
    printf("largest error %g, cosine similarity %.7g, SNR %.1f dB\n", found->max_error,
           found->cosine, found->snr_db);
}

void axm_print_difference(const axm_difference *found, const axm_difference_style *style) {
    const int64_t count = found->element_count;
    if (found->mismatch_count == 0) {
        printf("%" PRId64 " of %" PRId64 " elements match\n", count, count);
    } else {
        printf("%" PRId64 " of %" PRId64 " elements differ\n", found->mismatch_count, count);
        print_mismatch(found, style, "worst", found->worst);
    }
    if (found->mismatch_count > 1) {
        print_range(found, style);
        print_sparse_axes(found, style);
        for (int i = 0; found->first[i] != NULL; i++) {
            print_mismatch(found, style, i == 0 ? "first" : "", found->first[i]);
        }
    }
    if (found->max_error > 0) {
        axm_print_closeness(found);
    }
}

/* JSON has no infinities and no NaN, so those are the strings "inf", "-inf" and "nan". */
static cJSON *real_json(double value) {
    if (isfinite(value)) {
        return cJSON_CreateNumber(value);
    }
    return cJSON_CreateString(isnan(value) ? "nan" : value > 0 ? "inf" : "-inf");
}

static cJSON *number_json(axm_number number, axm_dtype dtype) {
    if (axm_dtype_is_integer(dtype)) {
        return cJSON_CreateRaw(integer_print(number).text);
    }
    if (dtype != AXM_C64 && dtype != AXM_C128) {
        return real_json(number.real);
    }
    return AXM_JSON_OBJECT({"real", real_json(number.real)}, {"imag", real_json(number.imaginary)});
}

static cJSON *mismatch_json(const axm_difference *found, const axm_difference_style *style,
                            const axm_mismatch *mismatch) {
    cJSON *at = cJSON_CreateObject();
    for (int axis = 0; found->axes[axis] != '\0'; axis++) {
        const char key[] = {found->axes[axis], '\0'};
        at = AXM_JSON_WITH(at, {key, axm_json_create_integer(mismatch->coordinates[axis])});
    }
    return AXM_JSON_OBJECT({"at", at}, {"a", number_json(mismatch->a, style->a_dtype)},
                           {"b", number_json(mismatch->b, style->b_dtype)},
                           {"error", real_json(mismatch->error)});
}

cJSON *axm_difference_json(const axm_difference *found, const axm_difference_style *style) {
    const bool differs = found->mismatch_count > 0;
    cJSON *within = cJSON_CreateObject();
    for (int axis = 0; differs && found->axes[axis] != '\0'; axis++) {
        const char key[] = {found->axes[axis], '\0'};
        const affected along = affected_along(found, axis);
        within = AXM_JSON_WITH(within, {key, axm_json_create_integers(along.ends, 2)});
    }
    cJSON *first = cJSON_CreateArray();
    for (int i = 0; differs && found->first[i] != NULL; i++) {
        first = axm_json_append(first, mismatch_json(found, style, found->first[i]));
    }
    return AXM_JSON_OBJECT(
        {"elements", axm_json_create_integer(found->element_count)},
        {"mismatches", axm_json_create_integer(found->mismatch_count)},
        {"max_error", real_json(found->max_error)}, {"cosine", real_json(found->cosine)},
        {"snr_db", real_json(found->snr_db)}, {"within", within}, {"first", first},
        {"worst", differs ? mismatch_json(found, style, found->worst) : cJSON_CreateNull()});
}
