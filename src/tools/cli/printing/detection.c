#include "tools/cli/printing/difference.h"

#include <math.h>

#include "support/json/json.h"
#include "tools/cli/printing/print.h"

enum { LISTED_SPELLINGS = 7 };

static int count_names(const char *const *names) {
    int count = 0;
    while (names[count] != NULL) {
        count++;
    }
    return count;
}

static double in_file(int64_t bytes, const axm_difference_style *style) {
    return (double)bytes / (style->b_was_packed ? 2 : 1);
}

static void print_fit(const axm_fit *fit, const axm_difference_style *style) {
    printf("%s  %s", fit->shape.rank > 0 ? fit->layout : "\"\"", axm_shape_print(&fit->shape).text);
    for (int i = 0; fit->presets[i] != NULL; i++) {
        printf("%s%s", i == 0 ? "  " : ", ", fit->presets[i]);
    }
    const int count = count_names(fit->spellings);
    for (int i = 0; i < count && i < LISTED_SPELLINGS; i++) {
        printf("%s%s", i == 0 ? "\n  at these extents, the same as " : ", ", fit->spellings[i]);
    }
    if (count > LISTED_SPELLINGS) {
        printf(" and %d more", count - LISTED_SPELLINGS);
    }
    printf("\n");
    if (fit->bytes_after < 0) {
        printf("  with %.15g bytes before it, and without its last %.15g bytes of padding\n",
               in_file(fit->offset, style), in_file(-fit->bytes_after, style));
    } else if (fit->offset > 0 || fit->bytes_after > 0) {
        printf("  with %.15g bytes before it and %.15g after\n", in_file(fit->offset, style),
               in_file(fit->bytes_after, style));
    }
    if (fit->mismatch_count > 0) {
        /* Rounded down, so that it never reads as 100%. */
        printf("  %.2f%% of the elements match\n", floor(fit->matched * 1e4) / 100);
    }
}

void axm_print_detection(const axm_detection *found, const axm_difference_style *style) {
    const bool fits = found->fit_count > 0 && found->fits[0]->mismatch_count == 0;
    if (!fits) {
        printf("no layout fits%s\n",
               found->fit_count > 0 ? " in full; the closest first:" : ", and none comes close");
    }
    for (size_t i = 0; i < found->fit_count; i++) {
        print_fit(found->fits[i], style);
    }
    if (fits && found->fit_count == 1) {
        printf("one layout fits\n");
    } else if (fits) {
        printf("several layouts fit (%zu, the likeliest first): these values cannot tell them "
               "apart\n",
               found->fit_count);
    } else {
        if (found->difference != NULL) {
            printf("in %s, ", found->fits[0]->layout);
            axm_print_difference(found->difference, style);
        }
        printf("searched %s\n", found->searched);
    }
    if (found->hint != NULL) {
        printf("hint: %s\n", found->hint);
    }
}

static cJSON *names_json(const char *const *names) {
    return cJSON_CreateStringArray(names, count_names(names));
}

static cJSON *fit_json(const axm_fit *fit, const axm_difference_style *style) {
    return AXM_JSON_OBJECT({"layout", cJSON_CreateString(fit->layout)},
                           {"offset", cJSON_CreateNumber(in_file(fit->offset, style))},
                           {"matched", cJSON_CreateNumber(fit->matched)},
                           {"mismatches", axm_json_create_integer(fit->mismatch_count)},
                           {"bytes_after", cJSON_CreateNumber(in_file(fit->bytes_after, style))},
                           {"shape", axm_json_create_integers(fit->shape.extents, fit->shape.rank)},
                           {"presets", names_json(fit->presets)},
                           {"spellings", names_json(fit->spellings)});
}

cJSON *axm_detection_json(const axm_detection *found, const axm_difference_style *style) {
    cJSON *layouts = cJSON_CreateArray();
    for (size_t i = 0; i < found->fit_count; i++) {
        layouts = axm_json_append(layouts, axm_json_freeze(fit_json(found->fits[i], style)));
    }
    const axm_difference *difference = found->difference;
    return AXM_JSON_OBJECT(
        {"layouts", layouts},
        {"difference", difference ? axm_difference_json(difference, style) : cJSON_CreateNull()},
        {"hint", found->hint != NULL ? cJSON_CreateString(found->hint) : cJSON_CreateNull()},
        {"searched", cJSON_CreateString(found->searched)});
}
