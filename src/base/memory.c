#include "base/memory.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

bool (*_Atomic prt_allocation_gate)(void);
atomic_long prt_live_allocations;

static bool allowed(void) {
    bool (*gate)(void) = prt_allocation_gate;
    return !gate || gate();
}

static void *counted(void *memory, int change) {
    if (memory && prt_allocation_gate)
        prt_live_allocations += change;
    return memory;
}

void *prt_alloc(size_t count, size_t size) {
    return allowed() ? counted(calloc(count ? count : 1, size ? size : 1), 1) : NULL;
}

void *prt_realloc(void *memory, size_t size) {
    int added = memory == NULL;
    return allowed() ? counted(realloc(memory, size ? size : 1), added) : NULL;
}

char *prt_copy_string(const char *text, size_t length) {
    char *copy = length < SIZE_MAX ? prt_realloc(NULL, length + 1) : NULL;
    if (!copy)
        return NULL;
    if (length)
        memcpy(copy, text, length);
    copy[length] = '\0';
    return copy;
}

void prt_free(void *memory) { free(counted(memory, -1)); }

bool prt_reserve(void *array, size_t *capacity, size_t needed, size_t item_size) {
    if (needed <= *capacity)
        return true;
    if (needed > SIZE_MAX / 2 / item_size)
        return false;
    size_t grown = PRT_MAX(PRT_MAX(needed, *capacity * 2), 8);
    void *items;
    memcpy(&items, array, sizeof items);
    items = prt_realloc(items, grown * item_size);
    if (!items)
        return false;
    memcpy(array, &items, sizeof items);
    *capacity = grown;
    return true;
}

struct prt_arena_chunk {
    struct prt_arena_chunk *next;
    size_t used, size;
    _Alignas(16) unsigned char bytes[];
};

#ifndef __has_feature
#define __has_feature(name) 0 /* NOLINT(bugprone-reserved-identifier): GCC before 14 */
#endif

/* A sanitizer sees the ends of an allocation only if it has a chunk to itself. */
#if defined(__SANITIZE_ADDRESS__) || __has_feature(address_sanitizer)
enum { FIRST_CHUNK = 0, LARGEST_CHUNK = 0 };
#else
enum { FIRST_CHUNK = 1024, LARGEST_CHUNK = 256 * 1024 };
#endif

void *prt_arena_alloc(prt_arena *arena, size_t count, size_t size) {
    if (size && count > SIZE_MAX / 2 / size)
        return NULL;
    size_t bytes = (count * size + 15) & ~(size_t)15;
    struct prt_arena_chunk *chunk = arena->chunks;
    if (!chunk || chunk->size - chunk->used < bytes) {
        size_t usual = chunk ? PRT_MIN(chunk->size * 2, LARGEST_CHUNK) : FIRST_CHUNK;
        chunk = prt_alloc(1, sizeof *chunk + PRT_MAX(bytes, usual));
        if (!chunk)
            return NULL;
        chunk->size = PRT_MAX(bytes, usual);
        chunk->next = arena->chunks;
        arena->chunks = chunk;
    } else if (!allowed()) { /* on other input, this is the call that needs a chunk */
        return NULL;
    }
    chunk->used += bytes;
    return chunk->bytes + chunk->used - bytes;
}

char *prt_arena_string(prt_arena *arena, const char *text, size_t length) {
    char *copy = prt_arena_alloc(arena, length + 1, 1);
    if (copy && length)
        memcpy(copy, text, length);
    return copy;
}

void prt_arena_free(prt_arena *arena) {
    while (arena->chunks) {
        struct prt_arena_chunk *next = arena->chunks->next;
        prt_free(arena->chunks);
        arena->chunks = next;
    }
}
