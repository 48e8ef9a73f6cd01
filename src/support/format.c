#include "support/format.h"

#include <math.h>

#include "support/text.h"

void axm_snprintf(char *buffer, size_t size, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    (void)axm_vsnprintf(buffer, size, format, arguments);
    va_end(arguments);
}

/* What stands between a "%" and its letter. */
typedef struct print_flags {
    bool zeros;
    int width;
    int precision; /* negative if there is none */
} print_flags;

static void put(axm_text *out, char c) {
    if (out->length + 1 < out->size) {
        out->buffer[out->length] = c;
    }
    out->length++;
}

static void put_text(axm_text *out, const char *text, print_flags f) {
    int length = 0;
    while (length != f.precision && text[length] != '\0') {
        length++;
    }
    for (int i = length; i < f.width; i++) {
        put(out, ' ');
    }
    for (int i = 0; i < length; i++) {
        put(out, text[i]);
    }
}

static void put_integer(axm_text *out, unsigned long long value, bool negative, char letter,
                        print_flags f) {
    const unsigned base = letter == 'x' || letter == 'X' ? 16 : 10;
    const int least = f.precision >= 0 ? f.precision : f.zeros ? f.width - negative : 1;
    char text[24] = "";
    char *first = text + sizeof text - 1;
    for (int count = 0; (value > 0 || count < least) && first > text + 1; count++) {
        const int digit = (int)(value % base);
        *--first = (char)(digit < 10 ? '0' + digit : letter - 'x' + 'a' + digit - 10);
        value /= base;
    }
    if (negative) {
        *--first = '-';
    }
    put_text(out, first, (print_flags){false, f.width, -1});
}

static void put_real(axm_text *out, double value) {
    if (signbit(value)) {
        put(out, '-');
        value = -value;
    }
    if (!isfinite(value) || value == 0) {
        put_text(out, value == 0 ? "0" : isnan(value) ? "nan" : "inf", (print_flags){false, 0, -1});
        return;
    }
    int exponent = 5; /* of the first of six digits */
    for (; value < 99999.95; exponent--) {
        value *= 10;
    }
    for (; value >= 999999.5; exponent++) {
        value *= 0.1;
    }
    long digits = (long)(value + 0.5);
    const bool plain = exponent >= -4 && exponent < 6;
    const int first = plain ? exponent : 0;
    long unit = 100000;
    for (int place = first > 0 ? first : 0; place >= 0 || digits > 0; place--) {
        if (place == -1) {
            put(out, '.');
        }
        put(out, (char)('0' + (place > first ? 0 : digits / unit)));
        if (place <= first) {
            digits %= unit;
            unit /= 10;
        }
    }
    if (!plain) {
        put(out, 'e');
        put(out, exponent < 0 ? '-' : '+');
        put_integer(out, (unsigned)(exponent < 0 ? -exponent : exponent), false, 'd',
                    (print_flags){false, 0, 2});
    }
}

static int read_count(const char **format, va_list *arguments) {
    if (**format == '*') {
        ++*format;
        return va_arg(*arguments, int);
    }
    int count = 0;
    for (; **format >= '0' && **format <= '9'; ++*format) {
        count = count * 10 + (**format - '0');
    }
    return count;
}

/* Writes the conversion that follows a "%", and returns the place of its letter. */
static const char *put_conversion(axm_text *out, const char *format, va_list *arguments) {
    print_flags f = {*format == '0', 0, -1};
    f.width = read_count(&format, arguments);
    if (*format == '.') {
        format++;
        f.precision = read_count(&format, arguments);
    }
    size_t bytes = sizeof(int);
    for (; *format == 'l' || *format == 'z'; format++) {
        bytes = *format == 'z'      ? sizeof(size_t)
                : format[-1] == 'l' ? sizeof(long long)
                                    : sizeof(long);
    }
    const bool wide = bytes > sizeof(int);
    if (*format == 'd') {
        const long long value = wide ? va_arg(*arguments, long long) : va_arg(*arguments, int);
        const unsigned long long bits = (unsigned long long)value;
        put_integer(out, value < 0 ? 0 - bits : bits, value < 0, 'd', f);
    } else if (*format == 'u' || *format == 'x' || *format == 'X') {
        put_integer(out,
                    wide ? va_arg(*arguments, unsigned long long) : va_arg(*arguments, unsigned),
                    false, *format, f);
    } else if (*format == 's') {
        put_text(out, va_arg(*arguments, const char *), f);
    } else if (*format == 'g') {
        put_real(out, va_arg(*arguments, double));
    } else {
        put(out, (char)(*format == 'c' ? va_arg(*arguments, int) : *format));
    }
    return format;
}

int axm_bare_vsnprintf(char *buffer, size_t size, const char *format, va_list arguments) {
    axm_text out = {buffer, size, 0};
    va_list rest;
    va_copy(rest, arguments);
    for (; *format != '\0'; format++) {
        if (*format == '%') {
            format = put_conversion(&out, format + 1, &rest);
        } else {
            put(&out, *format);
        }
    }
    va_end(rest);
    if (size > 0) {
        buffer[out.length < size ? out.length : size - 1] = '\0';
    }
    return (int)out.length;
}
