/* Mutates PTX or C++ by words and statements, since changed bytes seldom get past the parser. */
#include "fuzz.h"

#include <ctype.h>
#include <stdbool.h>
#include <string.h>

enum { MODIFIER, NUMBER, OPCODE, OPERAND, STATEMENT, KINDS };
enum { KEPT = 2048, LONGEST = 200 };

typedef struct piece {
    size_t start, length;
    int kind;
} piece;

typedef struct text {
    char *data;
    size_t size, capacity;
} text;

static const char *const edges[] = {"0",
                                    "1",
                                    "-1",
                                    "3",
                                    "7",
                                    "16",
                                    "31",
                                    "32",
                                    "33",
                                    "64",
                                    "255",
                                    "1024",
                                    "65536",
                                    "524288",
                                    "0x7fffffff",
                                    "-4096",
                                    "0x80000000",
                                    "0xffffffff",
                                    "0f7fc00000",
                                    "0x100000000",
                                    "1e300",
                                    "0x7fffffffffffffff",
                                    "0x8000000000000000"};

/* Pieces of earlier inputs, through which one seed's instructions reach the others. */
static char kept[KINDS][KEPT][LONGEST];
static uint64_t state;

static size_t below(size_t limit) { return random_below(&state, limit); }

static bool is_one_of(char c, const char *set) { return c && strchr(set, c); }
static bool is_word(char c) { return isalnum((unsigned char)c) || is_one_of(c, "_%$"); }

static piece any_word(const text *in) {
    size_t start = below(in->size);
    while (start + 1 < in->size && !is_word(in->data[start]))
        start++;
    size_t end = start + 1;
    while (start && is_word(in->data[start - 1]))
        start--;
    while (end < in->size && is_word(in->data[end]))
        end++;
    if (start && in->data[start - 1] == '.')
        return (piece){start - 1, end - start + 1, MODIFIER};
    if (isdigit((unsigned char)in->data[start]))
        return (piece){start, end - start, NUMBER};
    bool is_opcode = in->data[start] != '%' && end < in->size && in->data[end] == '.';
    return (piece){start, end - start, is_opcode ? OPCODE : OPERAND};
}

static piece any_statement(const text *in) {
    size_t start = below(in->size), end = start;
    while (start && !is_one_of(in->data[start - 1], ";\n"))
        start--;
    while (end < in->size && !is_one_of(in->data[end++], ";\n")) {
    }
    return (piece){start, end - start, STATEMENT};
}

static void copy_piece(char out[LONGEST], const text *in, piece from) {
    size_t length = from.length < LONGEST ? from.length : 0;
    memcpy(out, in->data + from.start, length);
    out[length] = '\0';
}

static void choose_replacement(char out[LONGEST], const text *in, int kind) {
    const char *known =
        kind == NUMBER ? edges[below(sizeof edges / sizeof *edges)] : kept[kind][below(KEPT)];
    memcpy(out, known, strlen(known) + 1);
    if (*out && below(kind == OPERAND ? 8 : 2) == 0)
        return;
    for (int tries = 0; tries < 32; tries++) {
        piece own = kind == STATEMENT ? any_statement(in) : any_word(in);
        if (own.kind == kind) {
            copy_piece(out, in, own);
            return;
        }
    }
}

static void replace(text *in, piece old, const char *with) {
    size_t length = strlen(with), end = old.start + old.length;
    if (in->size - old.length + length > in->capacity)
        return;
    memmove(in->data + old.start + length, in->data + end, in->size - end);
    memcpy(in->data + old.start, with, length); /* NOLINT(bugprone-not-null-terminated-result) */
    in->size += length - old.length;
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t capacity, unsigned seed) {
    state = seed;
    if (!size || below(8) == 0)
        return LLVMFuzzerMutate(data, size, capacity);
    text in = {(char *)data, size, capacity};
    for (int i = 0; i < 8; i++) {
        piece found = i ? any_word(&in) : any_statement(&in);
        copy_piece(kept[found.kind][below(KEPT)], &in, found);
    }
    piece old = below(4) ? any_word(&in) : any_statement(&in);
    char with[LONGEST] = "";
    if (below(8))
        choose_replacement(with, &in, old.kind == OPERAND && !below(4) ? NUMBER : old.kind);
    if (*with && (old.kind == MODIFIER || old.kind == STATEMENT) && below(3) == 0)
        old.length = 0;
    replace(&in, old, with);
    return in.size;
}
