/* A growing string. */
#ifndef PRT_TEXT_H
#define PRT_TEXT_H

#include "base/memory.h"

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>

#ifdef __MINGW32__
#define PRT_PRINTF(string, first) __attribute__((format(gnu_printf, string, first)))
#else
#define PRT_PRINTF(string, first) __attribute__((format(printf, string, first)))
#endif

/* Zero-initialise it. After a failed allocation appends do nothing, so check `failed` once. */
typedef struct prt_text {
    char *data; /* NULL, or NUL-terminated */
    size_t length, capacity;
    bool failed;
} prt_text;

void prt_text_append(prt_text *text, const void *bytes, size_t length);
void prt_text_printf(prt_text *text, const char *format, ...) PRT_PRINTF(2, 3);
void prt_text_vprintf(prt_text *text, const char *format, va_list arguments) PRT_PRINTF(2, 0);
/* Appends a string with its control characters, other than newline and tab, written as \x1b. */
void prt_text_append_inert(prt_text *text, const char *string);
void prt_text_free(prt_text *text);

static inline const char *prt_text_string(const prt_text *text) {
    return text->data ? text->data : "";
}

/* A formatted string that lasts as long as the arena. NULL when out of memory. */
const char *prt_arena_vprintf(prt_arena *arena, const char *format, va_list arguments)
    PRT_PRINTF(2, 0);

#endif
