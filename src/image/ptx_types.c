/* In PTX, a stored description is comments at the end. */
#include "image/stored_types.h"

#include "image/types_record.h"

#include <xxhash.h>

/* ---- The hash of the tokens -------------------------------------------------------------------
 *
 * It is part of the format, so it does not depend on the lexer, which may change. */

static bool is_word_byte(uint8_t c) { return prt_is_name_character((char)c) || c == '%'; }

/* The size of the blank or comment that `text` starts with, or 0. */
static size_t blank_size(prt_bytes text) {
    if (text.data[0] != '/')
        return text.data[0] <= ' ';
    if (prt_u8(text, 1) == '/')
        return prt_search(text, "\n");
    return prt_u8(text, 1) == '*' ? prt_search(prt_rest(text, 2), "*/") + 4 : 0;
}

static size_t string_size(prt_bytes text) {
    size_t end = 1;
    while (end < text.size && text.data[end] != '"' && text.data[end] != '\n')
        end += text.data[end] == '\\' ? 2 : 1;
    return PRT_MIN(end + 1, text.size);
}

/* False when out of memory. */
static bool hash_tokens(prt_bytes text, uint64_t *out) {
    uint8_t *kept = prt_realloc(NULL, text.size);
    if (!kept)
        return false;
    size_t length = 0;
    bool follows_blank = false;
    while (text.size > 0) {
        uint8_t c = text.data[0];
        size_t blank = blank_size(text), size = c == '"' ? string_size(text) : 1;
        if (!blank && follows_blank && length && is_word_byte(kept[length - 1]) && is_word_byte(c))
            kept[length++] = ' ';
        for (size_t i = 0; !blank && i < size; i++)
            kept[length++] = text.data[i];
        follows_blank = blank > 0;
        text = prt_rest(text, blank ? blank : size);
    }
    *out = XXH3_64bits(kept, length);
    prt_free(kept);
    return true;
}

/* ---- Writing --------------------------------------------------------------------------------- */

static prt_bytes bytes_of(prt_span text) {
    return (prt_bytes){(const uint8_t *)text.text, text.length};
}

/* The offset of the first mark that starts a line, apart from blanks; else the size. */
static size_t find_mark(prt_bytes text) {
    for (size_t at = 0;; at++) {
        at += prt_search(prt_rest(text, at), PRT_RECORD_MARK);
        size_t start = PRT_MIN(at, text.size);
        while (start > 0 && (text.data[start - 1] == ' ' || text.data[start - 1] == '\t'))
            start--;
        if (at >= text.size || start == 0 || text.data[start - 1] == '\n')
            return PRT_MIN(at, text.size);
    }
}

/* Empties a record's lines, but for one that may end a block comment around them. */
static void drop_record(prt_bytes *text, prt_text *out) {
    do {
        prt_bytes line = prt_take_line(text);
        if (prt_search(line, "*/") < line.size)
            prt_text_append(out, line.data, line.size);
        prt_text_append(out, "\n", 1);
    } while (prt_starts_with(*text, PRT_RECORD_LINE));
}

void prt_store_ptx_types(prt_span ptx, const char *description, prt_text *out) {
    size_t start = out->length;
    for (prt_bytes rest = bytes_of(ptx); rest.size > 0;) {
        size_t mark = find_mark(rest);
        prt_text_append(out, rest.data, mark);
        rest = prt_rest(rest, mark);
        if (rest.size > 0)
            drop_record(&rest, out);
    }
    while (out->length > start && (uint8_t)out->data[out->length - 1] <= ' ')
        out->length--;
    prt_text_append(out, "\n", 1);
    if (!*description || out->failed)
        return;

    prt_bytes code = {(const uint8_t *)out->data + start, out->length - start};
    prt_code_hashes hashes = {.bytes = XXH3_64bits(code.data, code.size)};
    out->failed = !hash_tokens(code, &hashes.tokens);
    prt_record_write(description, hashes, out);
}

/* ---- Reading --------------------------------------------------------------------------------- */

/* Writing leaves an old record that shares a statement's line, so the last one counts. */
static size_t find_last_mark(prt_bytes text) {
    size_t last = text.size;
    for (size_t at = find_mark(text); at < text.size; at += 1 + find_mark(prt_rest(text, at + 1)))
        last = at;
    return last;
}

/* Looks between statements, from the end. Gives the text's size if there is none. */
static size_t find_record(const prt_ptx_index *index) {
    const char *text = index->text.text, *end = text + index->text.length;
    for (size_t i = index->item_count + 1; i-- > 0;) {
        prt_span before = i > 0 ? index->items[i - 1].text : (prt_span){text, 0};
        const char *start = PRT_MIN(before.text + before.length, end);
        size_t size = (size_t)(end - start);
        size_t mark = find_last_mark(bytes_of((prt_span){start, size}));
        if (mark < size)
            return (size_t)(start - text) + mark;
        end = before.text;
    }
    return index->text.length;
}

static bool belongs(prt_bytes text, size_t at, const prt_types_record *record,
                    prt_builder *builder) {
    bool is_last = at + record->size == text.size;
    if (builder->code->is_compiled || (is_last && XXH3_64bits(text.data, at) == record->code.bytes))
        return true;
    uint64_t tokens = 0;
    builder->failed |= !hash_tokens(text, &tokens);
    return tokens == record->code.tokens;
}

void prt_read_ptx_types(const prt_ptx_index *index, prt_builder *builder) {
    prt_bytes text = bytes_of(index->text);
    size_t at = find_record(index);
    prt_types_record record;
    if (at < text.size && prt_record_read(prt_rest(text, at), builder, &record))
        prt_record_finish(&record, belongs(text, at, &record, builder), builder);
}
