#include "compile/includes.h"

#include "base/file.h"
#include "base/library.h"
#include "compile/directives.h"
#include "compile/std_headers.h"
#include "compile/toolkit.h"
#include "image/encoding.h"

#include <stdlib.h>
#include <strings.h>

#define SPACES " \t\r\f\v"
#define QUESTION PRT_QUESTION " "

enum { MAX_HEADER_SIZE = 1 << 28, MAX_PATHS = 1 << 18, MAX_PROBES_ASKED = 8 };

/* What a search gives, other than an index into `headers`. */
#define ABSENT SIZE_MAX
#define UNREADABLE (SIZE_MAX - 1)

typedef enum question_kind { ASKS_INCLUDE, ASKS_INCLUDE_NEXT, ASKS_PROBE } question_kind;

typedef struct prt_header {
    const char *path, *name; /* NVRTC knows it by `name` */
    ptxrt_blob *file;        /* until it is rewritten */
    const prt_std_header *stand_in;
    bool is_toolkit;
} header;

/* What a directive names. */
typedef struct request {
    size_t from;
    prt_span name;
    bool is_quoted, is_next;
} request;

static char *keep(prt_includes *s, const char *text, size_t length) {
    static char nothing[1];
    char *copy = prt_arena_string(&s->arena, text, length);
    s->failed |= !copy;
    return copy ? copy : nothing;
}

/* Moves a text into the arena. */
static char *keep_text(prt_includes *s, prt_text *text) {
    char *copy = keep(s, prt_text_string(text), text->length);
    s->failed |= text->failed;
    prt_text_free(text);
    return copy;
}

static void remember(prt_includes *s, prt_map *map, const char *key, size_t value) {
    size_t length = strlen(key);
    key = keep(s, key, length);
    s->failed = s->failed || !prt_map_insert(map, key, length, value);
}

static void provide(prt_includes *s, const char *name, const char *text) {
    s->failed |= !prt_reserve(&s->names, &s->name_capacity, s->count + 1, sizeof *s->names) ||
                 !prt_reserve(&s->texts, &s->text_capacity, s->count + 1, sizeof *s->texts);
    if (s->failed)
        return;
    s->names[s->count] = name;
    s->texts[s->count++] = text;
    prt_key_add_string(&s->key, name);
    prt_key_add_string(&s->key, text);
}

/* ---- Finding --------------------------------------------------------------------------------- */

static const prt_std_header *stand_in_named(prt_span name) {
    for (const prt_std_header *entry = prt_std_headers; entry->name; entry++)
        if (strncmp(entry->name, name.text, name.length) == 0 && !entry->name[name.length])
            return entry;
    return NULL;
}

/* The path, as far as it can stand between quotes and be told from a stand-in's name. */
static const char *name_for(prt_includes *s, const char *path) {
    prt_text name = {0};
    prt_text_printf(&name, "%s%s", stand_in_named((prt_span){path, strlen(path)}) ? "./" : "",
                    path);
    char *kept = keep_text(s, &name);
    for (char *at = kept; (at = strpbrk(at, "\"\r\n"));)
        *at = '?';
    return kept;
}

static size_t add_header(prt_includes *s, header added) {
    s->failed |=
        !prt_reserve(&s->headers, &s->header_capacity, s->header_count + 1, sizeof *s->headers);
    if (s->failed) {
        ptxrt_release(added.file);
        return ABSENT;
    }
    s->headers[s->header_count] = added;
    return s->header_count++;
}

/* A file has many paths, and must have one name for `#pragma once`. Any other file is told by its
 * folder too, since a link to it from elsewhere sees other neighbours. */
static void identify(const char *path, const ptxrt_blob *file, prt_text *out) {
    size_t length = prt_folder_length(path);
    prt_bytes bytes = {ptxrt_blob_data(file), ptxrt_blob_size(file)};
    if (prt_search(bytes, "pragma once") < bytes.size) {
        prt_real_path(path, out);
        return;
    }
    prt_text folder = {0};
    prt_text_printf(&folder, "%.*s.", (int)length, path);
    prt_real_path(prt_text_string(&folder), out);
    prt_text_printf(out, "/%s", path + length);
    out->failed |= folder.failed;
    prt_text_free(&folder);
}

static void ignore_entry(void *context, const prt_folder_entry *entry) {
    (void)context;
    (void)entry;
}

static size_t open_file(prt_includes *s, const char *path, bool is_toolkit) {
    ptxrt_blob *file = NULL;
    if (!prt_file_exists(path))
        return ABSENT;
    ptxrt_status status = prt_file_read(path, MAX_HEADER_SIZE, &file, NULL);
    s->failed |= status == PTXRT_ERROR_NO_MEMORY;
    if (status != PTXRT_OK && prt_folder_list(path, ignore_entry, NULL))
        return ABSENT; /* a folder can have a header's name */
    if (!is_toolkit)
        prt_text_printf(&s->paths, "%s\n", path);
    if (status != PTXRT_OK)
        return UNREADABLE;

    prt_text identity = {0};
    identify(path, file, &identity);
    s->failed |= identity.failed;
    const size_t *known =
        prt_map_find(&s->by_identity, prt_text_string(&identity), identity.length);
    size_t index = known ? *known : ABSENT;
    if (known) {
        ptxrt_release(file);
    } else {
        index = add_header(s, (header){.path = keep(s, path, strlen(path)),
                                       .name = name_for(s, path),
                                       .file = file,
                                       .is_toolkit = is_toolkit});
        remember(s, &s->by_identity, prt_text_string(&identity), index);
    }
    prt_text_free(&identity);
    return index;
}

static size_t try_path(prt_includes *s, prt_span folder, prt_span name, bool is_toolkit) {
    prt_text path = {0};
    bool needs_slash = folder.length > 0 && !strchr("/\\", folder.text[folder.length - 1]);
    prt_text_printf(&path, "%.*s%s%.*s", (int)folder.length, folder.text, needs_slash ? "/" : "",
                    (int)name.length, name.text);
    s->failed |= path.failed;
    const size_t *known = prt_map_find(&s->by_path, prt_text_string(&path), path.length);
    size_t index = known ? *known : UNREADABLE;
    if (!known && !s->failed && s->by_path.count < MAX_PATHS) {
        index = open_file(s, path.data, is_toolkit);
        remember(s, &s->by_path, path.data, index);
    }
    s->is_incomplete |= index == UNREADABLE;
    prt_text_free(&path);
    return index;
}

static size_t try_stand_in(prt_includes *s, prt_span name) {
    const prt_std_header *entry = stand_in_named(name);
    if (!entry)
        return ABSENT;
    const size_t *known = prt_map_find(&s->by_identity, name.text, name.length);
    if (known)
        return *known;
    size_t index = add_header(
        s, (header){.path = "", .name = entry->name, .stand_in = entry, .is_toolkit = true});
    remember(s, &s->by_identity, entry->name, index);
    return index;
}

/* The stand-ins come before the source's folder, which nvcc does not search for <math.h>. */
static size_t try_place(prt_includes *s, size_t place, prt_span name) {
    size_t own = s->search.source_folder;
    if (place == own)
        return try_stand_in(s, name);
    const char *folder = s->search.folders[place - (place > own)];
    return try_path(s, (prt_span){folder, strlen(folder)}, name, place > own + 1);
}

static size_t find(prt_includes *s, request wanted) {
    header from = s->headers[wanted.from];
    const char *name = wanted.name.text;
    if (name[0] == '/' || name[0] == '\\' || name[1] == ':')
        return try_path(s, (prt_span){"", 0}, wanted.name, from.is_toolkit);
    size_t found = ABSENT, first = 0, end = s->search.folder_count + 1;
    if (from.stand_in)
        found = try_stand_in(s, wanted.name);
    else if (wanted.is_quoted && !wanted.is_next)
        found = try_path(s, (prt_span){from.path, prt_folder_length(from.path)}, wanted.name,
                         from.is_toolkit);
    for (size_t place = 0; wanted.is_next && first == 0 && place < s->search.source_folder; place++)
        if (try_place(s, place, wanted.name) == wanted.from)
            first = place + 1;
    for (size_t place = first; found == ABSENT && place < end; place++) {
        found = try_place(s, place, wanted.name);
        if (wanted.is_next && found == wanted.from)
            found = ABSENT;
    }
    return found;
}

/* ---- Rewriting ------------------------------------------------------------------------------- */

static const char *skip_spaces(const char *at) { return at + strspn(at, SPACES); }

static bool is_word(prt_span word, const char *text) {
    return word.length == strlen(text) && memcmp(word.text, text, word.length) == 0;
}

static prt_span word_at(const char *at) { return (prt_span){at, prt_word_length(at)}; }

/* Reads "name" or <name>, and gives what follows it; else NULL. */
static const char *read_name(const char *at, request *out) {
    if (*at != '"' && *at != '<')
        return NULL;
    out->is_quoted = *at == '"';
    out->name = (prt_span){at + 1, strcspn(at + 1, out->is_quoted ? "\"" : ">")};
    const char *end = at + 1 + out->name.length;
    return *end && out->name.length > 0 ? end + 1 : NULL;
}

/* Every use of CUB asks these, and each new start would cost a second. A wrong guess is unused. */
static const struct {
    const char *macro, *answer;
} guesses[] = {
    {"__THRUST_HOST_SYSTEM_TAG_HEADER", "<thrust/system/cpp/detail/execution_policy.h"},
    {"__THRUST_DEVICE_SYSTEM_TAG_HEADER", "<thrust/system/cuda/detail/execution_policy.h"},
};

static void ask(prt_includes *s, size_t from, question_kind kind, prt_span name, prt_text *out) {
    const char *line = "__LINE__";
    for (size_t i = 0; i < PRT_COUNT(guesses); i++) {
        if (is_word(name, guesses[i].macro)) {
            line = "1";
            prt_text_printf(&s->guesses, QUESTION "%zu %d 1 %s\n", from, (int)kind,
                            guesses[i].answer);
        }
    }
    s->may_ask |= !s->headers[from].is_toolkit;
    prt_text_printf(out, "#include __ptxrt_ask(%zu %d %s %.*s)", from, (int)kind, line,
                    (int)name.length, name.text);
}

/* Where a stand-in hides a header beside the source, the compiler is left a way to either. */
static const char *name_to_include(prt_includes *s, request wanted, size_t found) {
    const char *name = s->headers[found].name;
    if (!s->headers[found].stand_in || s->headers[wanted.from].is_toolkit)
        return name;
    size_t own = try_place(s, s->search.source_folder + 1, wanted.name);
    if (own >= UNREADABLE || own == wanted.from)
        return name;
    prt_text choice = {0}, text = {0};
    prt_text_printf(&choice, "(%s, %zu)", name, s->count);
    prt_text_printf(&text,
                    "#ifdef " PRT_OWN_HEADERS_FIRST
                    "\n#include \"%s\"\n#else\n#include \"%s\"\n#endif\n",
                    s->headers[own].name, name);
    name = keep_text(s, &choice);
    provide(s, name, keep_text(s, &text));
    s->has_hidden_header = true;
    return name;
}

/* Appends nothing if the directive is to stay, for the compiler to complain of. */
static void rewrite_include(prt_includes *s, request wanted, const char *operand, prt_text *out) {
    bool is_toolkit = s->headers[wanted.from].is_toolkit;
    bool is_question = !read_name(operand, &wanted);
    /* The toolkit names much of the C++ library for host code alone, and libcu++ is large. */
    if (!is_question && is_toolkit && !wanted.is_quoted && !s->headers[wanted.from].stand_in) {
        const prt_std_header *entry = stand_in_named(wanted.name);
        is_question = entry && !entry->is_from_c;
    }
    if (is_question) {
        ask(s, wanted.from, wanted.is_next ? ASKS_INCLUDE_NEXT : ASKS_INCLUDE,
            (prt_span){operand, strlen(operand)}, out);
        return;
    }
    size_t found = find(s, wanted);
    if (found < UNREADABLE)
        prt_text_printf(out, "#include \"%s\"", name_to_include(s, wanted, found));
}

/* Libraries wrap __has_include in macros such as LIB_HAS_INCLUDE. */
static bool is_probe(prt_span word) {
    static const char ending[] = "_has_include";
    size_t length = strlen(ending);
    return is_word(word, "__has_include_next") ||
           (word.length > length &&
            strncasecmp(word.text + word.length - length, ending, length) == 0);
}

/* Gives the end of a probe's "(name)", or NULL if only the compiler knows the name. */
static const char *run_probe(prt_includes *s, request wanted, const char *opening, bool *out) {
    const char *end = *opening == '(' ? read_name(skip_spaces(opening + 1), &wanted) : NULL;
    if (!end || *skip_spaces(end) != ')')
        return NULL;
    *out = find(s, wanted) != ABSENT;
    prt_key_add(&s->key, out, sizeof *out);
    return skip_spaces(end) + 1;
}

/* Gives what lies between a parenthesis and its match; else nothing. */
static prt_span enclosed(const char *opening) {
    size_t depth = 0;
    for (const char *at = opening; *opening == '(' && *at; at++) {
        depth += *at == '(';
        if (*at == ')' && --depth == 0)
            return (prt_span){opening + 1, (size_t)(at - opening - 1)};
    }
    return (prt_span){"", 0};
}

/* A question on each side of the directive is reached whenever an #if or #elif finds the file. */
static void ask_around(prt_includes *s, size_t from, prt_span name, prt_text *out) {
    const char *directive = keep_text(s, out);
    ask(s, from, ASKS_PROBE, name, out);
    prt_text_printf(out, "\n%s\n", directive);
    ask(s, from, ASKS_PROBE, name, out);
}

/* In a condition, puts 1 or 0 for each __has_include. In a macro, it is left to the compiler. */
static void rewrite_probes(prt_includes *s, size_t from, const char *line, bool is_macro,
                           prt_text *out) {
    const char *copied = line;
    prt_span previous = {"", 0}, unknown[MAX_PROBES_ASKED];
    size_t unknown_count = 0;
    for (const char *at = line; *at;) {
        prt_span word = word_at(at);
        at += PRT_MAX(word.length, 1);
        if (is_probe(word) && is_word(previous, "define"))
            return;
        if (is_probe(word) && !is_word(previous, "defined")) {
            request wanted = {.from = from, .is_next = is_word(word, "__has_include_next")};
            bool is_there = false;
            const char *end = run_probe(s, wanted, skip_spaces(at), &is_there);
            s->is_incomplete |= (!end || is_macro) && !s->headers[from].is_toolkit;
            if (!end && !is_macro && s->is_only_listing && unknown_count < MAX_PROBES_ASKED)
                unknown[unknown_count++] = enclosed(skip_spaces(at));
            if (end && !is_macro && (wanted.is_next || is_word(word, "__has_include"))) {
                prt_text_printf(out, "%s%.*s %d ", copied == line ? "#" : "",
                                (int)(word.text - copied), copied, is_there);
                copied = at = end;
            }
        }
        previous = word.length > 0 ? word : previous;
    }
    if (copied != line || unknown_count > 0)
        prt_text_printf(out, "%s%s", copied == line ? "#" : "", copied);
    for (size_t i = 0; i < unknown_count; i++)
        ask_around(s, from, unknown[i], out);
}

/* libcu++ defines these over the stand-ins' definitions, and not as constants. */
static const char *stand_in_defining(prt_span macro) {
    if (is_word(macro, "INFINITY") || is_word(macro, "NAN"))
        return "<ptxrt-infinity.h>";
    return is_word(macro, "offsetof") ? "<stddef.h>" : NULL;
}

static void rewrite_directive(prt_includes *s, size_t from, const char *line, prt_text *out) {
    prt_span word = word_at(skip_spaces(line));
    request wanted = {.from = from, .is_next = is_word(word, "include_next")};
    const char *operand = skip_spaces(word.text + word.length);
    bool is_toolkit_macro =
        s->headers[from].is_toolkit && !s->headers[from].stand_in && is_word(word, "define");
    if (wanted.is_next || is_word(word, "include"))
        rewrite_include(s, wanted, operand, out);
    else if (is_toolkit_macro && stand_in_defining(word_at(operand)))
        rewrite_include(s, wanted, stand_in_defining(word_at(operand)), out);
    else if (is_word(word, "import") || is_word(word, "embed"))
        s->is_incomplete |= !s->headers[from].is_toolkit;
    else if ((is_word(word, "if") || is_word(word, "elif") || is_word(word, "define")) &&
             (strstr(line, "_include") || strstr(line, "_INCLUDE")))
        rewrite_probes(s, from, line, is_word(word, "define"), out);
}

/* A text that fails only if the compiler does read it. */
static const char *refusal(prt_includes *s, const char *text, const char *at, const char *why) {
    prt_text out = {0};
    prt_text_printf(&out, "#line %zu\n#error %s\n", 1 + prt_count_lines(text, at), why);
    return keep_text(s, &out);
}

/* Lines keep their numbers. */
static const char *rewrite(prt_includes *s, size_t index, const char *text) {
    prt_walk walk = {.text = text, .next = text};
    prt_text out = {0}, line = {0};
    const char *copied = text;
    size_t directive_offset = 0; /* where the latest directive starts in `out`, once copied */
    prt_stop stop;
    s->may_test_nvcc |= !s->headers[index].is_toolkit && strstr(text, "__NVCC__");
    s->may_test_arch |= !s->headers[index].is_toolkit && strstr(text, "__CUDA_ARCH");
    while ((stop = prt_walk_on(&walk, "")) != PRT_AT_END && stop != PRT_AT_UNCLEAR_BYTE) {
        if (walk.start && walk.start >= copied)
            directive_offset = out.length + (size_t)(walk.start - copied);
        prt_text_append(&out, copied, (size_t)(walk.at - copied));
        copied = stop == PRT_AT_DIRECTIVE ? walk.at : walk.next;
        if (stop == PRT_AT_LOOSE_SPLICE)
            prt_text_printf(&out, "\\\n");
        if (stop != PRT_AT_DIRECTIVE || out.failed || !walk.directive.data)
            continue;
        line.length = 0;
        rewrite_directive(s, index, walk.directive.data, &line);
        if (line.length == 0)
            continue;
        out.length = directive_offset;
        prt_text_append(&out, line.data, line.length);
        for (size_t left = prt_count_lines(walk.start, walk.at); left > 0; left--)
            prt_text_append(&out, "\n", 1);
    }
    prt_text_append(&out, copied, strlen(copied));
    prt_text_append(&out, "\n", 1);
    s->failed |= walk.directive.failed || line.failed;
    prt_text_free(&walk.directive);
    prt_text_free(&line);
    const char *rewritten = keep_text(s, &out);
    return stop == PRT_AT_END
               ? rewritten
               : refusal(s, text, walk.at,
                         "this comment is not UTF-8, and its last byte, 0x5C, may be a backslash "
                         "that hides the next line or half of a Shift-JIS, GBK or Big5 character. "
                         "Save the file as UTF-8.");
}

/* Decodes a header as the source was decoded. */
static const char *rewrite_file(prt_includes *s, size_t index, const ptxrt_blob *file) {
    prt_text decoded = {0};
    prt_bytes text;
    uint8_t *copy = NULL;
    const char *out = "";
    bool is_text =
        prt_decode_text((prt_bytes){ptxrt_blob_data(file), ptxrt_blob_size(file)}, &decoded, &text);
    s->failed |= decoded.failed || prt_clean_source(&text, &copy, NULL) != PTXRT_OK;
    const char *start = (const char *)text.data;
    if (!s->failed && is_text)
        out = rewrite(s, index, start);
    else if (!s->failed)
        out = refusal(s, start, start + text.size, "the text is damaged: a NUL byte interrupts it");
    prt_free(copy);
    prt_text_free(&decoded);
    return out;
}

/* Rewriting a header finds more of them. */
static void provide_new_headers(prt_includes *s) {
    for (; s->read_count < s->header_count && !s->failed; s->read_count++) {
        header next = s->headers[s->read_count];
        if (next.stand_in)
            provide(s, next.name, rewrite(s, s->read_count, next.stand_in->text));
        else if (next.file)
            provide(s, next.name, rewrite_file(s, s->read_count, next.file));
        ptxrt_release(next.file);
    }
    s->failed |= s->paths.failed || s->questions.failed;
}

const char *prt_includes_add_source(prt_includes *s, const char *path, const char *text) {
    size_t index = add_header(s, (header){.path = path, .name = name_for(s, path)});
    const char *rewritten = s->failed ? "" : rewrite(s, index, text);
    prt_key_add_string(&s->key, rewritten);
    provide_new_headers(s);
    prt_includes_answer_list(s, keep_text(s, &s->guesses));
    s->questions.length = 0; /* guesses need not be remembered */
    return rewritten;
}

void prt_includes_add_header(prt_includes *s, const char *name, const char *text) {
    provide(s, name, prt_includes_add_source(s, name, text));
}

/* ---- Questions ------------------------------------------------------------------------------- */

/* A question holds the asking file's index, its kind, the line, and the name.
 * The compiler drops the > of a name in angle brackets, and warns of the one that is left over. */
static bool answer(prt_includes *s, const char *text, size_t length) {
    if (length < strlen(QUESTION) || prt_map_find(&s->answered, text, length))
        return false;
    char *question = keep(s, text, length), *rest = NULL;
    if (s->failed)
        return false;
    request wanted = {.from = (size_t)strtoull(question + strlen(QUESTION), &rest, 10)};
    unsigned long kind = strtoul(rest, &rest, 10);
    wanted.is_next = kind == ASKS_INCLUDE_NEXT;
    unsigned long line = strtoul(rest, &rest, 10);
    const char *operand = skip_spaces(rest);
    if (wanted.from >= s->header_count)
        return false;
    bool is_bracketed = *operand == '<';
    size_t found = ABSENT;
    if (read_name(operand, &wanted) || (is_bracketed && wanted.name.length > 0))
        found = find(s, wanted);

    prt_text out = {0};
    prt_text_printf(&out, "#line %lu \"", line);
    for (const char *at = s->headers[wanted.from].name; *at; at++)
        prt_text_append(&out, *at == '\\' ? "/" : at, 1);
    if (found < UNREADABLE)
        prt_text_printf(&out, "\"\n#include \"%s\"\n", s->headers[found].name);
    else
        prt_text_printf(&out, "\"\n#include %s%s\n", operand, is_bracketed ? ">" : "");
    const char *reply = keep_text(s, &out);
    provide(s, question, kind == ASKS_PROBE ? "\n" : reply);
    remember(s, &s->answered, question, 0);
    prt_text_printf(&s->questions, "%s\n", question);
    s->needs_quiet_includes |= is_bracketed;
    provide_new_headers(s);
    return true;
}

bool prt_includes_answer_log(prt_includes *s, const char *log) {
    const char *start = strstr(log, "source file \"" QUESTION);
    if (!start)
        return false;
    start = strchr(start, '"') + 1;
    const char *end = start + strcspn(start, "\n");
    while (end > start && *end != '"')
        end--;
    return answer(s, start, (size_t)(end - start));
}

void prt_includes_answer_list(prt_includes *s, const char *questions) {
    for (const char *at = questions; *at; at += strspn(at, "\n")) {
        size_t length = strcspn(at, "\n");
        answer(s, at, length);
        at += length;
    }
}

void prt_includes_free(prt_includes *s) {
    for (size_t i = s->read_count; i < s->header_count; i++)
        ptxrt_release(s->headers[i].file);
    prt_free(s->headers);
    prt_free(s->names);
    prt_free(s->texts);
    prt_text_free(&s->paths);
    prt_text_free(&s->questions);
    prt_text_free(&s->guesses);
    prt_map_free(&s->by_path);
    prt_map_free(&s->by_identity);
    prt_map_free(&s->answered);
    prt_arena_free(&s->arena);
}
