/* What the subcommands share. Functions that return an int return the program's exit status: 0,
 * or EXIT_FAILURE or EXIT_USAGE once they have said why on stderr. Text and paths are UTF-8. */
#ifndef COMMAND_H
#define COMMAND_H

#include <getopt.h>
#include <ptxrt_private.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>

#ifdef __MINGW32__
#define PRINTF_LIKE(string, first) __attribute__((format(gnu_printf, string, first)))
#else
#define PRINTF_LIKE(string, first) __attribute__((format(printf, string, first)))
#endif

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

enum { EXIT_USAGE = 2 };

/* A row of the table in main.c. */
typedef struct command {
    const char *name;
    const char *synopsis;              /* what follows the name: "FILE -o OUT.c" */
    const char *summary;               /* one line, for `ptxrt --help` */
    const char *help;                  /* the rest of `ptxrt NAME --help`, ending in a newline */
    int (*run)(int argc, char **argv); /* argv[0] is the name */
} command;

extern const command devices_command, list_command, run_command, compile_command, embed_command,
    bind_command, cache_command;

/* Makes the wrappers of a .NET project: msbuild/command.c. */
int msbuild_run(const char *plan_path);

/* ---- Options: main.c ------------------------------------------------------------------------- */

/* getopt_long, with `letters` such as "o:". It answers -h, --help and a wrong or abbreviated option
 * itself, and exits. After it gives -1, the operands are argv[optind] to argv[argc - 1]. */
int next_option(int argc, char **argv, const char *letters, const struct option *options);

/* Whether the running command has this option, as "--shared". */
bool command_takes(const char *option);

/* Reports wrong usage, with the running command's synopsis. Returns EXIT_USAGE. */
int usage(const char *format, ...) PRINTF_LIKE(1, 2);

/* ---- Messages: report.c ---------------------------------------------------------------------- */

/* Print one message on stderr, adding the newline, and return EXIT_FAILURE. fail_with prints the
 * error's message and log, and releases it. */
int fail(const char *format, ...) PRINTF_LIKE(1, 2);
int fail_with(ptxrt_error *error);
/* fail_with, putting `context` first unless the message already names it. */
int fail_in(const char *context, ptxrt_error *error);
/* fail_in, with a line after the message. */
int fail_with_addition(const char *context, ptxrt_error *error, const char *addition);
void note(const char *format, ...) PRINTF_LIKE(1, 2);
/* Shows the compilers' warnings and the library's notes on a file, if there are any. */
void show_log(const char *path, const char *log);

/* Hands all later messages to `listener` instead. */
void report_to(void (*listener)(bool is_failure, const char *text));

/* "s", unless `count` is 1. */
const char *plural(uint64_t count);

/* ---- Text for a terminal: inert.c ------------------------------------------------------------ */

/* Prints text from a user's file so that it cannot steer a terminal: control characters, newlines
 * too, and bytes that are not UTF-8 appear as \xNN. */
void print_inert(FILE *stream, const char *text);
/* The same as a string to free. `keep` lists control characters to leave alone. */
char *inert_text(const char *text, const char *keep);

/* ---- Memory: memory.c ------------------------------------------------------------------------ */

/* These never return NULL: without memory they say so and exit, leaving no partial file.
 * `allocate` zeroes. Give the results to free. */
void *allocate(size_t count, size_t size);
void *reallocate(void *memory, size_t count, size_t size);
char *format_text(const char *format, ...) PRINTF_LIKE(1, 2);
char *format_list(const char *format, va_list list) PRINTF_LIKE(1, 0);

/* Zero it to start, and free `data`, which is NULL until something is appended. */
typedef struct growing_text {
    char *data;
    size_t length, capacity;
} growing_text;

void text_append(growing_text *text, const char *format, ...) PRINTF_LIKE(2, 3);
/* Appends `before`, and `text` as inert_text gives it. It is in inert.c. */
void append_inert(growing_text *out, const char *before, const char *text);

/* ---- Files: files.c -------------------------------------------------------------------------- */

/* Reads a file, or its first `limit` bytes. A NUL follows the data; give it to free. */
int read_file(const char *path, size_t limit, char **out_data, size_t *out_size);

/* The same for what is left of a stream. */
int read_stream(FILE *stream, const char *path, size_t limit, char **out_data, size_t *out_size);

/* The part of a path after its last separator, and whether it ends in `suffix`, in any case. */
const char *base_name(const char *path);
bool has_suffix(const char *path, const char *suffix);

/* ---- Outputs: output.c ----------------------------------------------------------------------- */

/* Whether writing to one path would replace the other, even if neither exists yet. */
bool same_destination(const char *a, const char *b);

/* A file that appears whole or not at all. Write to `stream` without checking, then call either
 * output_commit, which reports any failure, or output_discard. The path "-" is stdout. */
typedef struct output {
    FILE *stream;
    const char *path;
    char *target;    /* the path with links followed */
    char *temporary; /* NULL when writing directly, as to a pipe */
    int claim;       /* a descriptor that keeps it marked as in use, until it is renamed */
    struct output *next;
} output;

int output_open(output *file, const char *path);
int output_commit(output *file);
/* Commits none unless `status` is 0 and all were written. Skips zeroed ones. Gives the status. */
int output_commit_all(output *files, size_t count, int status);
/* Does nothing to a file that is zeroed or committed. */
void output_discard(output *file);

/* Fails now if output_open would, so that no long job is wasted. Also removes the temporary files
 * that killed runs left in the folder. */
int output_check(const char *path);
/* Removes the temporary files of outputs that are still open. Safe in a signal handler. */
void output_abandon_all(void);

/* Whether output_open makes such names. */
bool is_temporary_name(const char *name);

bool output_is_stdout(const char *path);
/* Keeps stdout for an output's bytes. Whatever is printed from now on goes to stderr. */
int output_reserve_stdout(void);

#endif
