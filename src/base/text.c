#include "base/text.h"

#include <stdint.h>
#include <stdio.h>
#include <string.h>

static bool make_room(prt_text *text, size_t more) {
    if (!text->failed && !prt_reserve(&text->data, &text->capacity, text->length + more + 1, 1))
        text->failed = true;
    return !text->failed;
}

void prt_text_append(prt_text *text, const void *bytes, size_t length) {
    if (!make_room(text, length))
        return;
    if (length)
        memcpy(text->data + text->length, bytes, length);
    text->length += length;
    text->data[text->length] = '\0';
}

void prt_text_vprintf(prt_text *text, const char *format, va_list arguments) {
    va_list measuring;
    va_copy(measuring, arguments);
    int length = vsnprintf(NULL, 0, format, measuring);
    va_end(measuring);
    if (length < 0)
        text->failed = true;
    else if (make_room(text, (size_t)length))
        text->length +=
            (size_t)vsnprintf(text->data + text->length, (size_t)length + 1, format, arguments);
}

void prt_text_printf(prt_text *text, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    prt_text_vprintf(text, format, arguments);
    va_end(arguments);
}

/* The C1 controls, which terminals also obey; what breaks or reorders a line; and surrogates. */
static bool is_unprintable(uint32_t code) {
    return code < 0xa0 || code == 0x61c || code == 0x200e || code == 0x200f ||
           (code >= 0x2028 && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069) ||
           (code >= 0xd800 && code <= 0xdfff) || code > 0x10ffff;
}

/* The length of the printable UTF-8 character at `s`, or 0. */
static size_t printable_length(const unsigned char *s) {
    static const uint32_t least[] = {[2] = 0x80, [3] = 0x800, [4] = 0x10000};
    if (s[0] < 0x80)
        return (s[0] >= 0x20 && s[0] != 0x7f) || s[0] == '\n' || s[0] == '\t';
    if (s[0] < 0xc2 || s[0] > 0xf4)
        return 0;
    size_t length = s[0] < 0xe0 ? 2 : s[0] < 0xf0 ? 3 : 4;
    uint32_t code = s[0] & (0x7fU >> length);
    for (size_t i = 1; i < length; i++) {
        if ((s[i] & 0xc0) != 0x80)
            return 0;
        code = code << 6 | (s[i] & 0x3fU);
    }
    return code < least[length] || is_unprintable(code) ? 0 : length;
}

void prt_text_append_inert(prt_text *text, const char *string) {
    const unsigned char *s = (const unsigned char *)string;
    while (*s) {
        const unsigned char *start = s;
        for (size_t length; (length = printable_length(s)) != 0;)
            s += length;
        prt_text_append(text, start, (size_t)(s - start));
        if (s[0] == '\r' && s[1] == '\n')
            s++;
        else if (*s)
            prt_text_printf(text, "\\x%02x", *s++);
    }
}

void prt_text_free(prt_text *text) {
    prt_free(text->data);
    *text = (prt_text){0};
}

const char *prt_arena_vprintf(prt_arena *arena, const char *format, va_list arguments) {
    prt_text text = {0};
    prt_text_vprintf(&text, format, arguments);
    const char *kept =
        text.failed ? NULL : prt_arena_string(arena, prt_text_string(&text), text.length);
    prt_text_free(&text);
    return kept;
}
