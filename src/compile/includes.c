#include "compile/includes.h"

#include "base/file.h"
#include "compile/toolkit.h"

enum { MAX_HEADER_SIZE = 1 << 28, MAX_CANDIDATES = 1 << 18 };

typedef struct candidate {
    const char *path;
    bool is_toolkit;
} candidate;

typedef struct scan {
    const prt_include_search *search;
    prt_includes *out;
    candidate *queue;
    size_t count, capacity;
    prt_map seen_paths, seen_files;
    prt_arena arena;
} scan;

/* False if `set` already holds the bytes. Otherwise *out_copy is its new key. */
static bool is_first(scan *s, prt_map *set, const void *bytes, size_t length,
                     const char **out_copy) {
    if (prt_map_find(set, bytes, length))
        return false;
    *out_copy = prt_arena_string(&s->arena, bytes, length);
    if (*out_copy && prt_map_insert(set, *out_copy, length, 0))
        return true;
    s->out->paths.failed = true;
    return false;
}

static void enqueue(scan *s, prt_span folder, const char *separator, prt_span name,
                    bool is_toolkit) {
    prt_text path = {0};
    const char *copy = NULL;
    prt_text_printf(&path, "%.*s%s%.*s", (int)folder.length, folder.text, separator,
                    (int)name.length, name.text);
    if (s->count == MAX_CANDIDATES)
        s->out->is_complete = false;
    else if (path.failed || !prt_reserve(&s->queue, &s->capacity, s->count + 1, sizeof *s->queue))
        s->out->paths.failed = true;
    else if (is_first(s, &s->seen_paths, prt_text_string(&path), path.length, &copy))
        s->queue[s->count++] = (candidate){copy, is_toolkit};
    prt_text_free(&path);
}

static void follow(scan *s, candidate from, prt_span name, bool is_quoted) {
    const prt_span nowhere = {"", 0};
    if (name.length > 1 && (name.text[0] == '/' || name.text[0] == '\\' || name.text[1] == ':')) {
        enqueue(s, nowhere, "", name, from.is_toolkit);
        return;
    }
    if (is_quoted)
        enqueue(s, (prt_span){from.path, prt_folder_length(from.path)}, "", name, from.is_toolkit);
    for (size_t i = 0; i < s->search->folder_count; i++) {
        const char *folder = s->search->folders[i];
        enqueue(s, (prt_span){folder, strlen(folder)}, "/", name,
                i >= s->search->user_folder_count);
    }
}

/* Whether the byte before `at` is part of a line break that a backslash hides. */
static bool is_joined(const char *text, const char *at) {
    const char *start = at - (at[-1] == '\n');
    start -= start > text && start[-1] == '\r';
    return start < at && start > text && start[-1] == '\\';
}

/* Whether the word at `at` may be a directive: a comment can stand between it and its #. */
static bool follows_hash(const char *text, const char *at) {
    while (at > text && (at[-1] == ' ' || at[-1] == '\t' || at[-1] == '\\' || is_joined(text, at)))
        at--;
    return at > text && (at[-1] == '#' || (at - text >= 2 && at[-1] == '/' && at[-2] == '*'));
}

static void scan_text(scan *s, candidate file, const char *text) {
    static const char word[] = "include", probe[] = "__has_";
    for (const char *at = text; (at = strstr(at, word));) {
        bool is_directive = follows_hash(text, at);
        bool is_probe = (size_t)(at - text) >= strlen(probe) &&
                        memcmp(at - strlen(probe), probe, strlen(probe)) == 0;
        at += strlen(word);
        if (!is_directive && !is_probe)
            continue;
        if (strncmp(at, "_next", strlen("_next")) == 0)
            at += strlen("_next");
        at += strspn(at, " \t(");
        if (*at == '"' || *at == '<') {
            size_t length = strcspn(at + 1, *at == '"' ? "\"\n" : ">\n");
            follow(s, file, (prt_span){at + 1, length}, *at == '"');
            at += 1 + length;
        } else if (is_directive && !file.is_toolkit) {
            s->out->is_complete = false;
        }
    }
}

/* Headers that include each other as "../a/x.h" have endless paths, so a file is told by its
 * content and by which of its neighbours it can see: the folder with each "name/.." taken out. */
static bool identify(const char *path, const ptxrt_blob *file, prt_key *out) {
    prt_text folder = {0};
    size_t depth = 0;
    for (const char *end = path + prt_folder_length(path); path < end;) {
        size_t length = strcspn(path, "/\\");
        bool is_up = length == 2 && memcmp(path, "..", 2) == 0;
        if (is_up && depth > 0 && !folder.failed) {
            folder.data[folder.length - 1] = '\0';
            folder.length = prt_folder_length(folder.data);
            depth--;
        } else if (length != 1 || *path != '.') {
            prt_text_append(&folder, path, length + 1);
            depth += !is_up && length > 0;
        }
        path += length + 1;
    }
    prt_key_add(out, prt_text_string(&folder), folder.length);
    prt_key_add(out, ptxrt_blob_data(file), ptxrt_blob_size(file));
    bool is_known = !folder.failed;
    prt_text_free(&folder);
    return is_known;
}

static void visit(scan *s, candidate header) {
    ptxrt_blob *file = NULL;
    if (!prt_file_exists(header.path))
        return;
    ptxrt_status status = prt_file_read(header.path, MAX_HEADER_SIZE, &file, NULL);
    if (status != PTXRT_OK) {
        /* A folder can have a header's name. */
        s->out->is_complete &= status == PTXRT_ERROR_IO;
        s->out->paths.failed |= status == PTXRT_ERROR_NO_MEMORY;
        return;
    }
    prt_key identity = {0};
    const char *copy = NULL, *text = ptxrt_blob_data(file);
    s->out->paths.failed |= !identify(header.path, file, &identity);
    prt_key_add_string(&s->out->key, header.path);
    prt_key_add(&s->out->key, &identity, sizeof identity);
    if (!header.is_toolkit)
        prt_text_printf(&s->out->paths, "%s\n", header.path);
    /* A NUL, as in UTF-16, would hide the includes after it. */
    s->out->is_complete &= strlen(text) == ptxrt_blob_size(file);
    if (is_first(s, &s->seen_files, &identity, sizeof identity, &copy))
        scan_text(s, header, text);
    ptxrt_release(file);
}

void prt_includes_scan(const char *path, prt_bytes source, const prt_include_search *search,
                       prt_includes *out) {
    scan s = {.search = search, .out = out};
    out->is_complete = true;
    for (size_t i = 0; i < search->forced_count; i++) {
        prt_span name = {search->forced[i], strlen(search->forced[i])};
        follow(&s, (candidate){path, false}, name, true);
        follow(&s, (candidate){"", false}, name, true);
    }
    scan_text(&s, (candidate){path, false}, (const char *)source.data);
    for (size_t i = 0; i < s.count; i++)
        visit(&s, s.queue[i]);
    out->is_complete &= !out->paths.failed;
    prt_free(s.queue);
    prt_map_free(&s.seen_paths);
    prt_map_free(&s.seen_files);
    prt_arena_free(&s.arena);
}
