/* Messages, and allocation that ends in one when it fails. */
#include "command.h"

#include <stdarg.h>

static void *need(void *memory) {
    if (!memory) {
        fputs("ptxrt: out of memory\n", stderr);
        exit(EXIT_FAILURE);
    }
    return memory;
}

void *allocate(size_t count, size_t size) {
    return need(calloc(count ? count : 1, size ? size : 1));
}

void *reallocate(void *memory, size_t count, size_t size) {
    size_t total;
    if (__builtin_mul_overflow(count, size, &total))
        return need(NULL);
    return need(realloc(memory, total ? total : 1));
}

PRINTF_LIKE(1, 0) static char *format_list(const char *format, va_list list) {
    char *text;
    return need(vasprintf(&text, format, list) < 0 ? NULL : text);
}

char *format_text(const char *format, ...) {
    va_list list;
    va_start(list, format);
    char *text = format_list(format, list);
    va_end(list);
    return text;
}

/* The length of the UTF-8 character at `text`, or 0 if it is malformed or steers a terminal. */
static size_t printable_length(const unsigned char *text) {
    static const uint32_t smallest[] = {0, 0, 0xa0, 0x800, 0x10000};
    if (text[0] < 0xc0)
        return text[0] >= ' ' && text[0] < 0x7f;
    size_t length = text[0] < 0xe0 ? 2 : text[0] < 0xf0 ? 3 : 4;
    uint32_t code = text[0] & (0xffU >> length);
    for (size_t i = 1; i < length; i++) {
        if ((text[i] & 0xc0) != 0x80)
            return 0;
        code = code << 6 | (text[i] & 0x3f);
    }
    bool surrogate = code >= 0xd800 && code <= 0xdfff;
    bool reorders = code == 0x61c || code == 0x200e || code == 0x200f ||
                    (code >= 0x2028 && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
    return code < smallest[length] || code > 0x10ffff || surrogate || reorders ? 0 : length;
}

char *inert_text(const char *text, const char *keep) {
    char *result = allocate(strlen(text) + 1, 4), *end = result;
    while (*text) {
        size_t length = printable_length((const unsigned char *)text);
        if (!length && !strchr(keep, *text)) {
            end += snprintf(end, 5, "\\x%02x", (unsigned char)*text++);
            continue;
        }
        for (size_t i = 0; i < (length ? length : 1); i++)
            *end++ = *text++;
    }
    return result;
}

void print_inert(FILE *stream, const char *text) {
    char *inert = inert_text(text, "");
    fputs(inert, stream);
    free(inert);
}

const char *plural(uint64_t count) { return count == 1 ? "" : "s"; }

PRINTF_LIKE(1, 0) static void say(const char *format, va_list list) {
    char *text = format_list(format, list), *inert = inert_text(text, "\n\t");
    size_t length = strlen(inert);
    fflush(stdout);
    fprintf(stderr, "ptxrt: %s%s", inert, length && inert[length - 1] == '\n' ? "" : "\n");
    fflush(stderr);
    free(inert);
    free(text);
}

void note(const char *format, ...) {
    va_list list;
    va_start(list, format);
    say(format, list);
    va_end(list);
}

int fail(const char *format, ...) {
    va_list list;
    va_start(list, format);
    say(format, list);
    va_end(list);
    return EXIT_FAILURE;
}

void show_log(const char *path, const char *log) {
    if (*log)
        note("%s: the compilers' log:\n%s", path, log);
}

/* The library speaks of launches and loads, and knows nothing of the command's options. */
static const struct {
    const char *phrase, *option, *advice;
    const char *replaced; /* the library's own advice, for programs */
} remedies[] = {
    {"dynamic shared memory", "--shared", "--shared BYTES sets the size of dynamic shared memory.",
     "\n  Set `shared` in the launch options to its size in bytes."},
    {"a cooperative launch", "--cooperative", "--cooperative asks for a cooperative launch.",
     " Ask for one in the launch options."},
    {"list it among", "--instance", "--instance 'NAME<ARGUMENTS>' instantiates a template.",
     "\n  To instantiate a template, list it among the load options' instances."},
    {"lists that among", "--instance", "--instance 'NAME<ARGUMENTS>' instantiates any other.",
     " A program also lists that among the load options' instances."},
    {"give a grid", "--grid", "Write --grid X,Y,Z in place of --threads.", NULL},
    {"Link the file", "--link", "--link FILE adds a file.", NULL},
    {"on the device \"cpu\"", "--device", "--device cpu chooses that device.", NULL},
    {"ptxrt_module_set_texture", "--device",
     "The command cannot make textures; launch this kernel from a program.", NULL},
};

/* The result is to be freed. */
static char *with_remedies(const char *message) {
    char *text = format_text("%s", message);
    for (size_t i = 0; i < COUNT_OF(remedies); i++) {
        if (!strstr(message, remedies[i].phrase) || !command_takes(remedies[i].option))
            continue;
        char *old = text, *cut = remedies[i].replaced ? strstr(old, remedies[i].replaced) : NULL;
        if (cut)
            *cut = '\0';
        text = format_text("%s%s\n  %s", old, cut ? cut + strlen(remedies[i].replaced) : "",
                           remedies[i].advice);
        free(old);
    }
    return text;
}

int fail_in(const char *context, ptxrt_error *error) {
    const char *message = ptxrt_error_message(error), *log = ptxrt_error_log(error);
    char *shown = inert_text(context, "");
    bool named = strstr(message, context) || strstr(message, shown);
    free(shown);
    /* A compiler's refusal quotes its log, and says so when it had to cut it. */
    bool logged = strstr(message, log) || (ptxrt_error_status(error) == PTXRT_ERROR_COMPILE &&
                                           !strstr(message, "in the log)"));
    char *text = with_remedies(message);
    fail("%s%s%s%s%s", named ? "" : context, named ? "" : ": ", text, logged ? "" : "\n",
         logged ? "" : log);
    free(text);
    ptxrt_release(error);
    return EXIT_FAILURE;
}

int fail_with(ptxrt_error *error) { return fail_in("", error); }
