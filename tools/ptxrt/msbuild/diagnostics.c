/* MSBuild takes a line of the form "FILE(LINE): error CODE: TEXT" for an error. The compilers' own
 * lines are near that, but so may be the source that they quote, and their details take more. */
#include "msbuild/msbuild.h"
#include "platform.h"

typedef struct diagnostic {
    bool is_error;
    growing_text place, text;
    long number;
} diagnostic;

enum { USED_NVCC = 9001, MAY_LACK_INSTANCES }; /* NVRTC has no such numbers */

static const char *const *settings;
static const char *subject;
static growing_text *kept_warnings, reported;
static size_t error_count;

static bool is_on(int setting) { return strcmp(settings[setting], "true") == 0; }

static bool lists(int setting, const char *code) {
    const char *list = settings[setting];
    size_t length = strcspn(code, ":");
    for (size_t word; *list; list += word + !word) {
        word = strcspn(list, ";, \t");
        if (word == length && strncmp(list, code, length) == 0)
            return true;
    }
    return false;
}

/* `rest` starts with the code. Items may share a header. */
static void report(const char *place, bool is_error, const char *rest) {
    is_error |=
        lists(SETTING_FATAL, rest) || (is_on(SETTING_ALL_FATAL) && !lists(SETTING_NOT_FATAL, rest));
    error_count += is_error;
    char *line = format_text("\n%s: %s %s\n", place, is_error ? "error" : "warning", rest);
    if (!strstr(reported.data, line) && !is_on(SETTING_DESIGN_TIME)) {
        text_append(&reported, "%s", line);
        fputs(line + 1, stdout);
    }
    free(line);
}

void diagnostics_repeat(const char *warnings) {
    char *copy = format_text("%s", warnings), *rest;
    for (char *place = strtok_r(copy, "\n", &rest); place; place = strtok_r(NULL, "\n", &rest)) {
        const char *text = strtok_r(NULL, "\n", &rest);
        if (text)
            report(place, false, text);
    }
    free(copy);
}

static bool is_source(const char *path) {
    const char *extension = strrchr(path, '.');
    return extension && (strcmp(extension, ".cu") == 0 || strcmp(extension, ".cuh") == 0);
}

/* The library's advice is for other users, so a project's takes its place or follows it. */
static void advise(growing_text *text) {
    const char *part_missing = settings[SETTING_PART_MISSING];
    char *cut = strstr(text->data, "NVRTC was not found");
    if (cut) {
        text->length = (size_t)(cut - text->data);
        text_append(text, "NVRTC was not found. %s", settings[SETTING_NO_NVRTC]);
    } else if (*part_missing && strstr(text->data, "open source file")) {
        text_append(text, ". If it is the CUDA toolkit's: %s", part_missing);
    } else if (*part_missing && (cut = strstr(text->data, "nvJitLink was not found"))) {
        text->length = (size_t)(cut - text->data);
        text_append(text, "nvJitLink was not found. %s", part_missing);
    } else if (is_source(subject) && (cut = strstr(text->data, "with --instance; compile"))) {
        text->length = (size_t)(cut - text->data);
        text_append(text, "in the item's Instances.");
    } else if (strstr(text->data, "--instance")) {
        text_append(text, " In a project, --instance is the item's Instances.");
    }
    if (strstr(text->data, " lists no kernels") || strstr(text->data, ": it is empty") ||
        strstr(text->data, ": this is not device code"))
        text_append(text, "%s To keep a file out of a wildcard, name it in the item's Exclude.",
                    text->data[text->length - 1] == '.' ? "" : ".");
}

static void flush(diagnostic *found) {
    if (found->text.data) {
        if (found->is_error)
            advise(&found->text);
        const char *text = found->text.data;
        if (strncmp(text, subject, strlen(subject)) == 0 && text[strlen(subject)] == ':')
            text += strlen(subject) + 1;
        char *rest = format_text("PTX%04ld: %s", found->number, text + strspn(text, " "));
        const char *place = found->place.data ? found->place.data : subject;
        report(place, found->is_error, rest);
        if (!found->is_error && kept_warnings)
            text_append(kept_warnings, "%s\n%s\n", place, rest);
        free(rest);
    }
    free(found->place.data);
    free(found->text.data);
    *found = (diagnostic){0};
}

/* Takes "FILE(3)" or gcc's "FILE:3:7". Else the place is left open. */
static void read_place(const char *line, size_t length, growing_text *out) {
    char *path = format_text("%.*s", (int)length, line);
    char *number = path + length;
    while (number > path && strchr("0123456789:,)", number[-1]))
        number--;
    number -= number > path && number[-1] == '(';
    long row = strtol(number + strcspn(number, "0123456789"), NULL, 10);
    *number = '\0';
    if (row > 0 && platform_stamp(path)) {
        bool is_full = platform_is_separator(path[0]) || path[1] == ':';
        char *full = is_full && !strstr(path, "..") ? NULL : platform_target(path);
        text_append(out, "%s(%ld)", full ? full : path, row);
        free(full);
    }
    free(path);
}

/* Gives what follows the line's first "error:" or "warning #1-D:", and fills in the rest. */
static const char *read_heading(const char *line, diagnostic *out) {
    static const char *const kinds[] = {"warning", "error", "fatal error", "catastrophic error",
                                        "fatal"};
    for (const char *space = line; (space = strchr(space, ' ')); space++) {
        bool follows_place = space > line && strchr(":;", space[-1]);
        bool follows_tool = space == strchr(line, ' ');
        for (size_t i = 0; (follows_place || follows_tool) && i < COUNT_OF(kinds); i++) {
            if (strncmp(space + 1, kinds[i], strlen(kinds[i])) != 0)
                continue;
            const char *code = space + 1 + strlen(kinds[i]);
            const char *colon = code + strspn(code, " #0123456789-D");
            if (*colon != ':')
                continue;
            *out = (diagnostic){.is_error = i > 0,
                                .number = strtol(code + strspn(code, " #"), NULL, 10)};
            read_place(line, (size_t)(space - line) - follows_place, &out->place);
            return colon + 1 + strspn(colon + 1, " ");
        }
    }
    return NULL;
}

/* Under a quoted line of source. */
static bool is_caret(const char *line) {
    size_t length = strspn(line, " \t|^~");
    return memchr(line, '^', length) && (line[length] == '\n' || !line[length]);
}

static bool says_nothing(const char *line) {
    bool is_overruled = *settings[SETTING_PART_MISSING] && strstr(line, "headers may be missing");
    return !*line || is_overruled || strncmp(line, "Remark:", strlen("Remark:")) == 0 ||
           strcmp(line, "Compilation terminated.") == 0 ||
           strstr(line, " detected in the compilation of ");
}

/* As "k.cu does not compile:", which only leads up to the compilers' messages. */
static void drop_introduction(growing_text *text) {
    if (text->data && text->data[text->length - 1] == ':') {
        free(text->data);
        *text = (growing_text){0};
    }
}

/* Makes a warning of a note that tells why the build may fail on another machine. */
static bool read_note(const char *line, diagnostic *out) {
    const char *nvcc = strstr(line, ": compiled with "),
               *template = strstr(line, ": the template ");
    const char *advice = template ? strstr(template, "Name them ") : NULL;
    *out = (diagnostic){.number = advice ? MAY_LACK_INSTANCES : USED_NVCC};
    if (advice)
        text_append(&out->text, "%.*sName them in the item's Instances.",
                    (int)(advice - template - 2), template + 2);
    else if (nvcc && strstr(nvcc, ", since "))
        text_append(
            &out->text, "%s. A machine with no CUDA toolkit or host compiler cannot do that.%s",
            nvcc + 2,
            strstr(nvcc, "which instances") ? " Name them in the item's Instances."
            : strstr(nvcc, "open source file")
                ? " For a header of your own, add its folder to the item's IncludeDirectories."
                : "");
    return out->text.data != NULL;
}

/* Reports the compilers' messages in a text, and gives the rest of it as one line. */
static void sift(const char *text, growing_text *others) {
    diagnostic open = {0};
    for (const char *at = text; *at;) {
        char *line = format_text("%.*s", (int)strcspn(at, "\n"), at);
        at += strlen(line) + (at[strlen(line)] == '\n');
        const char *words = line + strspn(line, " \t"), *note = strstr(words, "): note"), *message;
        diagnostic next;
        if (is_caret(line) || is_caret(at) || says_nothing(words)) {
            /* The editor shows the source. */
        } else if (words == line && read_note(line, &next)) {
            flush(&open);
            drop_introduction(others);
            flush(&next);
        } else if (words == line && (message = read_heading(line, &next))) {
            flush(&open);
            drop_introduction(others);
            open = next;
            text_append(&open.text, "%s", open.place.data ? message : line);
        } else if (open.text.data && (words > line || note)) {
            /* An error "at end of source" has only the place of its note. */
            if (note && !open.place.data)
                read_place(words, (size_t)(note + 1 - words), &open.place);
            text_append(&open.text, " %s", words);
        } else {
            flush(&open);
            text_append(others, "%s%s", others->data ? " " : "", words);
        }
        free(line);
    }
    flush(&open);
}

static void name_metadata(growing_text *text) {
    char *cut = text->data ? strstr(text->data, "its folder with -I.") : NULL;
    if (cut) {
        char *rest = format_text("%s", strchr(cut, '.'));
        text->length = (size_t)(cut - text->data);
        text_append(text, "its folder to the item's IncludeDirectories%s", rest);
        free(rest);
    }
}

static void take_message(bool is_failure, const char *text) {
    static const char cut[] = "\n(the rest is in the log)";
    diagnostic rest = {.is_error = true};
    size_t errors_before = error_count;
    sift(strstr(text, cut) ? strstr(text, cut) + strlen(cut) : text, &rest.text);
    name_metadata(&rest.text);
    if (is_failure && error_count == errors_before) {
        /* With no error, the build would go on with the last wrapper. */
        if (!rest.text.data)
            text_append(&rest.text, "it does not compile; `ptxrt bind` shows the compiler's log");
        flush(&rest);
        return;
    }
    if (rest.text.data && !is_on(SETTING_DESIGN_TIME))
        printf("%s\n", rest.text.data);
    free(rest.text.data);
}

void diagnostics_start(const char *const given[SETTING_COUNT]) {
    settings = given;
    reported = (growing_text){0};
    error_count = 0;
    text_append(&reported, "\n");
    report_to(take_message);
}

void diagnostics_about(const char *path, growing_text *kept) {
    subject = path;
    kept_warnings = kept;
}

bool diagnostics_finish(void) {
    free(reported.data);
    return error_count > 0;
}
