/* Takes the values of a struct apart. What they mean is for its layout to say. */
#include "data/initializer.h"

#include "data/format.h"

#include <ctype.h>

enum { MAX_NESTING = 64 };

typedef struct parser {
    const char *word, *at;
    size_t position;
} parser;

bool starts_as_buffer(const char *text) {
    static const char *const starts[] = {"in:", "in=", "out:", "inout:", "inout="};
    for (size_t i = 0; i < COUNT_OF(starts); i++)
        if (strncmp(text, starts[i], strlen(starts[i])) == 0)
            return true;
    return false;
}

size_t parse_hex(const char *digits, char *bytes) {
    size_t length = strlen(digits);
    if (length % 2 || strspn(digits, "0123456789abcdefABCDEF") != length)
        return 0;
    for (size_t i = 0; bytes && i < length; i += 2) {
        char pair[3] = {digits[i], digits[i + 1], '\0'};
        bytes[i / 2] = (char)strtoul(pair, NULL, 16);
    }
    return length / 2;
}

static const char *after_blanks(const char *text) { return text + strspn(text, " "); }
static bool opens(char c) { return c == '[' || c == '{'; }
static bool closes(char c) { return c == ']' || c == '}'; }

/* Up to the next comma or closing bracket, outside brackets of its own. */
static size_t value_length(const char *text) {
    size_t length = 0;
    for (size_t depth = 0; text[length]; length++) {
        if (!depth && (text[length] == ',' || closes(text[length])))
            break;
        depth += opens(text[length]);
        depth -= closes(text[length]);
    }
    return length;
}

static char *trimmed_copy(const char *text, size_t length) {
    while (length && text[length - 1] == ' ')
        length--;
    return format_text("%.*s", (int)length, text);
}

static bool is_null(const char *text) {
    return strncmp(text, "null", 4) == 0 && !value_length(after_blanks(text + 4));
}

static bool has_type(const char *text) {
    size_t length = strcspn(text, ":,=");
    return text[length] == ':' && type_named(text, length) != PTXRT_BYTES;
}

/* A field may be called `in`, so "in=" is a name before what no buffer's values start with, and
 * ".in=" before anything. */
static size_t name_length(const char *text) {
    size_t length = 0;
    while (isalnum((unsigned char)text[length]) || text[length] & 0x80 ||
           (text[length] && strchr("_$.", text[length])))
        length++;
    if (text[length] != '=')
        return 0;
    const char *value = text + length + 1;
    bool is_buffer =
        starts_as_buffer(text) && !starts_as_buffer(value) && !is_null(value) && !has_type(value);
    return is_buffer ? 0 : length;
}

/* A list of values goes on for as long as they have no name or type of their own. */
static size_t buffer_length(const char *text) {
    size_t length = value_length(text);
    const char *equals = memchr(text, '=', length);
    if (!equals)
        return length;
    char *first = trimmed_copy(equals + 1, length - (size_t)(equals + 1 - text));
    bool is_list = !names_data_file(first) && !strpbrk(first, "/\\") &&
                   strcmp(first, "random") != 0 && strcmp(first, "iota") != 0;
    free(first);
    while (is_list && text[length] == ',') {
        const char *next = after_blanks(text + length + 1);
        size_t more = value_length(next);
        bool is_bare = strcspn(next, ":=[{") >= more && !is_null(next);
        if (opens(equals[1]) ? !opens(*next) : !is_bare)
            break;
        length = (size_t)(next - text) + more;
    }
    return length;
}

static int check_value(const parser *p, const initializer *value) {
    if (!*value->text)
        return usage("%.100s: a value is missing; each is VALUE, TYPE:VALUE or NAME=VALUE, as in "
                     "struct:f32:0.5,i32:4",
                     p->word);
    if (value->form == HEX_VALUE && !parse_hex(value->text, NULL))
        return usage("%.100s: bytes are pairs of hexadecimal digits, as in bytes:0000803f",
                     p->word);
    char element[16];
    return value->type ? parse_typed_value(p->word, value->type, value->text, element) : 0;
}

static int parse_group(parser *p, unsigned depth, initializer *group);

static int parse_item(parser *p, unsigned depth, initializer *item) {
    p->at = after_blanks(p->at);
    size_t length = name_length(p->at);
    if (length) {
        size_t dot = *p->at == '.' && length > 1;
        item->name = trimmed_copy(p->at + dot, length - dot);
        p->at = after_blanks(p->at + length + 1);
    }
    if (opens(*p->at)) {
        char closer = *p->at++ == '[' ? ']' : '}';
        if (parse_group(p, depth + 1, item))
            return EXIT_USAGE;
        if (*p->at != closer)
            return usage("%.100s: a closing bracket is missing", p->word);
        p->at = after_blanks(p->at + 1);
        return 0;
    }
    if (starts_as_buffer(p->at)) {
        item->form = BUFFER_VALUE;
    } else if (strncmp(p->at, "bytes:", 6) == 0) {
        item->form = HEX_VALUE;
        p->at += 6;
    } else if (has_type(p->at)) {
        item->type = type_named(p->at, strcspn(p->at, ":"));
        p->at = strchr(p->at, ':') + 1;
    }
    length = item->form == BUFFER_VALUE ? buffer_length(p->at) : value_length(p->at);
    item->text = trimmed_copy(p->at, length);
    item->position = p->position++;
    p->at += length;
    return check_value(p, item);
}

static int parse_group(parser *p, unsigned depth, initializer *group) {
    group->form = GROUP_OF_VALUES;
    if (depth > MAX_NESTING)
        return usage("%.100s: its brackets are nested more than %d deep", p->word, MAX_NESTING);
    if (depth && closes(*p->at))
        return 0;
    for (;; p->at++) {
        group->items = reallocate(group->items, group->count + 1, sizeof *group->items);
        initializer *item = &group->items[group->count++];
        *item = (initializer){0};
        int status = parse_item(p, depth, item);
        if (status || *p->at != ',')
            return status;
    }
}

int initializer_parse(const char *word, const char *text, initializer *out_group) {
    parser p = {.word = word, .at = text};
    *out_group = (initializer){0};
    if (parse_group(&p, 0, out_group))
        return EXIT_USAGE;
    return *p.at ? usage("%.100s: a comma or the end should come before '%.20s'", word, p.at) : 0;
}

void initializer_free(initializer *value) {
    for (size_t i = 0; i < value->count; i++)
        initializer_free(&value->items[i]);
    free(value->items);
    free(value->name);
    free(value->text);
    free(value->path);
}
