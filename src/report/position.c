/* Saying where in the source, or in the PTX, something is. */
#include "base/unicode.h"
#include "names/names.h"
#include "report/report.h"

enum { CALLERS_SHOWN = 4 };

/* ---- The path of a .file --------------------------------------------------------------------- */

typedef struct escape {
    size_t length; /* with its backslash; 0 if C has no such escape */
    uint32_t code;
    bool is_universal;
} escape;

static escape read_number(prt_span text, size_t first, unsigned base, size_t least, size_t most) {
    static const char digits[] = "0123456789abcdef";
    escape read = {.length = first};
    for (; read.length < PRT_MIN(text.length, first + most); read.length++) {
        char c = text.text[read.length];
        const char *digit = memchr(digits, c >= 'A' && c <= 'F' ? c - 'A' + 'a' : c, base);
        if (!digit)
            break;
        read.code = read.code * base + (uint32_t)(digit - digits);
    }
    return read.length - first < least ? (escape){0} : read;
}

/* `text` starts with a backslash. */
static escape read_escape(prt_span text) {
    static const char letters[] = "abfnrtv\\'\"?", meanings[] = "\a\b\f\n\r\t\v\\'\"?";
    if (text.length < 2)
        return (escape){0};
    char kind = text.text[1];
    const char *letter = memchr(letters, kind, sizeof letters - 1);
    if (letter)
        return (escape){.length = 2, .code = (unsigned char)meanings[letter - letters]};
    if (kind == 'u' || kind == 'U') {
        size_t digits = kind == 'u' ? 4 : 8;
        escape read = read_number(text, 2, 16, digits, digits);
        read.is_universal = true;
        return read.code <= 0x10ffff ? read : (escape){0};
    }
    escape read = kind == 'x' ? read_number(text, 2, 16, 1, 2) : read_number(text, 1, 8, 1, 3);
    return read.code <= UINT8_MAX ? read : (escape){0};
}

static prt_span rest_of(prt_span text, size_t at) {
    return (prt_span){text.text + at, text.length - at};
}

/* Some producers write a Windows path as it is, and C:\src is no C string. */
static bool is_c_string(prt_span path) {
    for (size_t at = 0, length; at < path.length; at += length) {
        length = path.text[at] == '\\' ? read_escape(rest_of(path, at)).length : 1;
        if (!length)
            return false;
    }
    return true;
}

static bool append_code(prt_text *text, escape read) {
    uint32_t code = (uint32_t)read.code;
    prt_unicode character = {.bytes = {(const uint8_t *)&code, sizeof code},
                             .unit_size = sizeof code};
    if (read.is_universal)
        return prt_text_append_unicode(text, character);
    prt_text_append(text, &(unsigned char){(unsigned char)code}, 1);
    return true;
}

/* The escape of a control character stays as written: a newline could forge a line of the report,
 * and C:\new was never meant to hold one. */
static void append_path(prt_text *text, prt_span path) {
    bool has_escapes = is_c_string(path);
    for (size_t at = 0; at < path.length;) {
        escape read = {0};
        if (has_escapes && path.text[at] == '\\')
            read = read_escape(rest_of(path, at));
        if (read.code >= ' ' && append_code(text, read)) {
            at += read.length;
        } else {
            prt_text_append(text, &path.text[at++], 1);
        }
    }
}

/* ---- Positions ------------------------------------------------------------------------------- */

static void append_line(prt_text *text, const prt_ptx_index *index, const prt_ptx_position *at) {
    prt_span path = {"?", 1};
    for (size_t i = 0; i < index->file_count; i++)
        if (index->files[i].number == at->file)
            path = index->files[i].path;
    append_path(text, path);
    prt_text_printf(text, ":%u", at->line);
}

/* Of the calls that a header makes within itself, only the innermost is shown. No line is shown
 * twice in a row. */
static void append_position(prt_text *text, const prt_source *source, const prt_ptx_position *at) {
    const prt_ptx_position *outermost = at;
    while (outermost->inlined_at)
        outermost = outermost->inlined_at;
    append_line(text, source->index, at);
    const prt_ptx_position *last = at;
    for (unsigned shown = 0; at->inlined_at; at = at->inlined_at) {
        const prt_ptx_position *caller = at->inlined_at;
        bool is_new = caller->line && (caller->line != last->line || caller->file != last->file);
        bool is_telling = caller->file != at->file || caller->file == outermost->file;
        if (is_new && (caller == outermost || (is_telling && ++shown <= CALLERS_SHOWN))) {
            prt_text_printf(text, ", inlined at ");
            append_line(text, source->index, caller);
            last = caller;
        }
    }
}

/* Nobody has seen the lines of PTX that ptxrt made from source. */
static bool has_own_lines(const prt_source *source) { return !source->image->code->is_compiled; }

/* Code that was compiled and embedded goes by the name of its source, whose lines are others. */
static bool is_named_as_source(const prt_source *source) {
    const char *suffix = strrchr(source->name, '.');
    return suffix && (strcmp(suffix, ".cu") == 0 || strcmp(suffix, ".cuh") == 0);
}

void prt_append_site(prt_text *text, const prt_site *site) {
    const prt_source *source = site->source;
    if (site->position)
        append_position(text, source, site->position);
    if (has_own_lines(source) && !is_named_as_source(source))
        prt_text_printf(text, "%sPTX line %u of %s", site->position ? ", " : "", site->line,
                        source->name);
    else if (!site->position && has_own_lines(source) && !source->index->file_count)
        prt_text_printf(text, "line %u of the PTX that was made from %s without --line-info",
                        site->line, source->name);
    else if (!site->position)
        prt_text_printf(text, "code that the compiler added to %s", source->name);
    prt_text_printf(text, " (%.*s)", (int)site->name.length, site->name.text);
}

void prt_locate_error(ptxrt_error **error, const prt_source *source, uint32_t line,
                      const prt_ptx_position *position) {
    prt_text place = {0};
    if (position)
        append_position(&place, source, position);
    if (!has_own_lines(source)) {
        prt_error_prefix(error, "%s: ", place.length ? place.data : source->name);
    } else {
        prt_error_prefix(error, "%s: line %u: ", source->name, line);
        if (place.length)
            prt_error_append(error, "\n  at %s", place.data);
    }
    prt_text_free(&place);
}

void prt_append_source_name(prt_text *text, prt_span symbol) {
    char *copy = prt_copy_string(symbol.text, symbol.length);
    if (copy)
        prt_demangle(copy, text);
    else
        text->failed = true;
    prt_free(copy);
}
