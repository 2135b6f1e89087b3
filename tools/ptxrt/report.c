/* Messages on stderr. */
#include "command.h"

const char *plural(uint64_t count) { return count == 1 ? "" : "s"; }

static void print_message(bool is_failure, const char *text) {
    (void)is_failure;
    size_t length = strlen(text);
    fflush(stdout);
    fprintf(stderr, "ptxrt: %s%s", text, length && text[length - 1] == '\n' ? "" : "\n");
    fflush(stderr);
}

static void (*deliver)(bool is_failure, const char *text) = print_message;

void report_to(void (*listener)(bool is_failure, const char *text)) { deliver = listener; }

PRINTF_LIKE(2, 0) static void say(bool is_failure, const char *format, va_list list) {
    char *text = format_list(format, list), *inert = inert_text(text, "\n\t");
    deliver(is_failure, inert);
    free(inert);
    free(text);
}

void note(const char *format, ...) {
    va_list list;
    va_start(list, format);
    say(false, format, list);
    va_end(list);
}

int fail(const char *format, ...) {
    va_list list;
    va_start(list, format);
    say(true, format, list);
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
    {"drives a display", "--split", "--split runs the grid as several short launches.", NULL},
    {"A guarded module of PTX", "--no-guard", "--no-guard and --repeat run it unguarded.", NULL},
    {"list it among", "--instance", "--instance 'NAME<ARGUMENTS>' instantiates a template.",
     "\n  To instantiate a template, list it among the load options' instances."},
    {"lists that among", "--instance", "--instance 'NAME<ARGUMENTS>' instantiates any other.",
     " A program also lists that among the load options' instances."},
    {"a count for each dimension", "--grid", "Write --threads X,Y,Z, or --grid X,Y,Z.", NULL},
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

int fail_with_addition(const char *context, ptxrt_error *error, const char *addition) {
    const char *message = ptxrt_error_message(error), *log = ptxrt_error_log(error);
    char *shown = inert_text(context, "");
    bool named = strstr(message, context) || strstr(message, shown);
    free(shown);
    /* A compiler's refusal quotes its log, and says so when it had to cut it. */
    bool logged = strstr(message, log) || (ptxrt_error_status(error) == PTXRT_ERROR_COMPILE &&
                                           !strstr(message, "in the log)"));
    char *text = with_remedies(message);
    fail("%s%s%s%s%s%s%s", named ? "" : context, named ? "" : ": ", text, *addition ? "\n" : "",
         addition, logged ? "" : "\n", logged ? "" : log);
    free(text);
    ptxrt_release(error);
    return EXIT_FAILURE;
}

int fail_in(const char *context, ptxrt_error *error) {
    return fail_with_addition(context, error, "");
}

int fail_with(ptxrt_error *error) { return fail_in("", error); }
