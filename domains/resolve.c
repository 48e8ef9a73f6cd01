/* Expands a preset's name into the notation, or says which presets an unknown name may mean. */
#include <axismap/preset.h>

#include <string.h>

#include "layout/ambiguity.h"
#include "layout/cast.h"
#include "layout/layout.h"
#include "support/text.h"

/* A message quotes no more of a name than this, so that its advice always fits. */
#define QUOTED_LENGTH 48

/* Firmware's layouts are written by its programmer, so it spends no flash on suggestions. */
#if defined(AXM_SMALL)
#define SUGGESTS false
#else
#define SUGGESTS AXM_HAS_MESSAGES
#endif

/* Part of a string, without a NUL. */
typedef struct word {
    const char *begin;
    size_t length;
} word;

/* "framework:kind". Without a colon, all of it is the kind. */
typedef struct preset_name {
    word framework;
    word kind;
} preset_name;

static word trimmed(const char *begin, const char *end) {
    while (begin < end && axm_is_space(*begin)) {
        begin++;
    }
    while (begin < end && axm_is_space(end[-1])) {
        end--;
    }
    return (word){begin, (size_t)(end - begin)};
}

static preset_name split_name(const char *text) {
    const char *colon = strchr(text, ':');
    const char *end = text + strlen(text);
    if (colon == NULL) {
        return (preset_name){{text, 0}, trimmed(text, end)};
    }
    return (preset_name){trimmed(text, colon), trimmed(colon + 1, end)};
}

static bool same_word(word a, word b) {
    bool same = a.length == b.length;
    for (size_t i = 0; same && i < a.length; i++) {
        same = axm_to_lower(a.begin[i]) == axm_to_lower(b.begin[i]);
    }
    return same;
}

/* TensorRT's C++ headers spell CHW32 as kCHW32. */
static bool resembles_kind(word typed, word kind) {
    return same_word(typed, kind) || (typed.length > 0 && typed.begin[0] == 'k' &&
                                      same_word((word){typed.begin + 1, typed.length - 1}, kind));
}

/* In any letter case, and with any spaces around the framework and the kind. */
static bool is_called(const char *known, const char *text) {
    for (char before = ':';; before = *known++, text++) {
        if (before == ':' || *known == ':' || *known == '\0') {
            text = axm_after_spaces(text);
        }
        if (*known == '\0' || axm_to_lower(*known) != axm_to_lower(*text)) {
            return *known == *text;
        }
    }
}

/* NULL for the notation, for an unknown name and for NULL. */
static const axm_preset *find_preset(const char *text) {
    if (text == NULL || strchr(text, ':') == NULL) {
        return NULL;
    }
    const axm_preset *preset = NULL;
    for (size_t i = 0; (preset = axm_preset_at(i)) != NULL; i++) {
        if (is_called(preset->name, text)) {
            break;
        }
    }
    return preset;
}

/* Lists the presets of the name's framework, or else of its kind. False if there are none. */
static bool list_presets(preset_name name, bool by_framework, axm_text *list) {
    const axm_preset *preset = NULL;
    for (size_t i = 0; (preset = axm_preset_at(i)) != NULL; i++) {
        const preset_name known = split_name(preset->name);
        if (by_framework ? same_word(name.framework, known.framework)
                         : resembles_kind(name.kind, known.kind)) {
            axm_text_append(list, "%s%s", list->length > 0 ? ", " : "", preset->name);
        }
    }
    return list->length > 0;
}

/* The table keeps each framework's rows together. */
static void list_frameworks(axm_text *list) {
    word last = {"", 0};
    const axm_preset *preset = NULL;
    for (size_t i = 0; (preset = axm_preset_at(i)) != NULL; i++) {
        const word framework = split_name(preset->name).framework;
        if (!same_word(framework, last)) {
            axm_text_append(list, "%s%.*s", i > 0 ? ", " : "", (int)framework.length,
                            framework.begin);
        }
        last = framework;
    }
}

/* How many bytes of `text` a message quotes: whole UTF-8 characters only. */
static int quoted_length(const char *text) {
    int length = 0;
    while (length < QUOTED_LENGTH && text[length] != '\0') {
        length++;
    }
    while (length > 0 && ((unsigned char)text[length] & 0xC0) == 0x80) {
        length--;
    }
    return length;
}

static axm_status refuse_unknown_preset(const char *text, axm_error *error) {
    if (!SUGGESTS) {
        return AXM_FAIL(error, AXM_INVALID, "unknown preset \"%.48s\"", text);
    }
    const preset_name name = split_name(text);
    char buffer[sizeof error->message] = "";
    axm_text list = {buffer, sizeof buffer, 0};
    const char *advice = "use one of";
    if (!list_presets(name, true, &list) && !list_presets(name, false, &list)) {
        advice = "a preset is framework:kind, where the framework is one of";
        list_frameworks(&list);
    }
    return AXM_FAIL(error, AXM_INVALID, "unknown preset \"%.*s\"; %s %s", quoted_length(text), text,
                    advice, buffer);
}

/* A vendor's bare name is no notation, and can mean different layouts on different chips. */
static void suggest_presets(const char *text, axm_error *error) {
    char buffer[sizeof error->message] = "";
    axm_text list = {buffer, sizeof buffer, 0};
    if (SUGGESTS && list_presets(split_name(text), false, &list)) {
        axm_error_set(error, "layout \"%.*s\" is a vendor's name, not the notation; use %s %s",
                      quoted_length(text), text,
                      strchr(buffer, ',') != NULL ? "one of the presets" : "the preset", buffer);
    }
}

static axm_dtype own_dtype(const axm_preset *preset) {
    const char *kind = strchr(preset->name, ':');
    return axm_same_word(kind, ":qweight") || axm_same_word(kind, ":qzeros") ? AXM_UINT4
                                                                             : AXM_NO_DTYPE;
}

axm_dtype axm_preset_dtype(const char *text) {
    const axm_preset *preset = find_preset(text);
    return preset != NULL ? own_dtype(preset) : AXM_NO_DTYPE;
}

static bool may_exceed(const axm_extents *extents, char axis, int64_t limit) {
    const int64_t extent = axm_extents_get(extents, axis);
    return extent == AXM_UNKNOWN || extent > limit;
}

axm_status axm_check_preset(const char *text, const axm_extents *extents, axm_error *error) {
    text = text != NULL ? text : "";
    /* With one image or one block of channels, the two orders hold the same bytes. */
    if (is_called("mnn:NC4HW4", text) && may_exceed(extents, 'N', 1) &&
        may_exceed(extents, 'C', 4)) {
        return AXM_FAIL(
            error, AXM_INVALID,
            "preset \"mnn:NC4HW4\" has two meanings where N > 1 and C > 4; write NCHW4c, "
            "or mnn3:NC4HW4 for MNN 3's CNHW4c");
    }
    if (is_called("marlin:scales", text) && !may_exceed(extents, 'G', 1)) {
        return AXM_FAIL(error, AXM_INVALID,
                        "Marlin orders the scales of a single group otherwise than "
                        "\"marlin:scales\" does; write marlin:channel_scales");
    }
    return AXM_OK;
}

axm_status axm_check_layouts(const char *from, const char *to, const axm_extents *extents,
                             axm_error *error) {
    AXM_TRY(axm_check_hyphens(from, to, error));
    AXM_TRY(axm_check_preset(from, extents, error));
    return axm_check_preset(to, extents, error);
}

static axm_status expand(axm_layout *layout, const axm_preset *preset, axm_dtype dtype,
                         axm_error *error) {
    const int bits = axm_dtype_bits(dtype);
    /* Checkpoints hold such weights as int32 words, which have a valid shape as they are. */
    if (own_dtype(preset) != AXM_NO_DTYPE && axm_dtype_is_integer(dtype) && bits > 4) {
        return AXM_FAIL(
            error, AXM_WRONG_TYPE,
            "preset \"%s\" holds uint4, not %s; give uint4 as the dtype of packed words, or "
            "as the cast that packs them, or write \"%s\" to move whole elements",
            preset->name, axm_dtype_name(dtype), preset->layout);
    }
    const char *mark = strchr(preset->layout, '?');
    if (mark == NULL) {
        return axm_layout_parse(layout, preset->layout, error);
    }
    if (bits == 0) {
        return AXM_FAIL(error, AXM_WRONG_TYPE,
                        "preset \"%s\" has blocks of %d bytes; give the element type", preset->name,
                        preset->block_bytes);
    }
    const int elements = preset->block_bytes * 8 / bits;
    if (elements < 2 && mark[-1] != '%') {
        return AXM_FAIL(error, AXM_WRONG_TYPE,
                        "preset \"%s\" has blocks of %d bytes, which cannot hold two %s elements; "
                        "use a narrower type",
                        preset->name, preset->block_bytes, axm_dtype_name(dtype));
    }
    char notation[64]; /* presets are short */
    axm_text text = {notation, sizeof notation, 0};
    axm_text_append(&text, "%.*s%d%s", (int)(mark - preset->layout), preset->layout, elements,
                    mark + 1);
#if !defined(AXM_SMALL)
    if (strchr(notation, '^') != NULL) {
        /* The swizzle is written for 16-bit elements, and must move the same bytes of any type. */
        AXM_TRY(axm_layout_parse(layout, notation, error));
        layout->swizzle.base += 2;
        for (int width = 4; width < bits; width *= 2) {
            layout->swizzle.base--;
        }
        return AXM_OK;
    }
#endif
    /* Only Ascend's blocks have 32 bytes. Huawei's host tools give them 16 elements or more. */
    if (preset->block_bytes == 32 && elements < 16) {
        return AXM_FAIL(
            error, AXM_WRONG_TYPE,
            "preset \"%s\" has two meanings for %s; write \"%s\" for blocks of 32 bytes, or "
            "%s_16 for the 16 elements of Huawei's host tools",
            preset->name, axm_dtype_name(dtype), notation, preset->name);
    }
    return axm_layout_parse(layout, notation, error);
}

axm_status axm_layout_resolve(axm_layout *layout, const char *text, axm_dtype dtype,
                              axm_error *error) {
    if (strchr(text, ':') == NULL) {
        const axm_status status = axm_layout_parse(layout, text, error);
        if (status != AXM_OK) {
            suggest_presets(text, error);
        }
        return status;
    }
    const axm_preset *preset = find_preset(text);
    return preset != NULL ? expand(layout, preset, dtype, error)
                          : refuse_unknown_preset(text, error);
}
