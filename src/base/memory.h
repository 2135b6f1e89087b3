/* Host allocation. All of it goes through here, so that tests can count and fail it. */
#ifndef PRT_MEMORY_H
#define PRT_MEMORY_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>

#define PRT_COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define PRT_MIN(a, b) ((a) < (b) ? (a) : (b))
#define PRT_MAX(a, b) ((a) > (b) ? (a) : (b))

/* When set, asked before each allocation; false makes it fail. Only tests set it. */
extern bool (*_Atomic prt_allocation_gate)(void);
/* Blocks allocated less blocks freed, counted only while the gate is set. */
extern atomic_long prt_live_allocations;

/* These return NULL only on failure, even for a size of 0. */
void *prt_alloc(size_t count, size_t size); /* zeroed */
void *prt_realloc(void *memory, size_t size);
char *prt_copy_string(const char *text, size_t length);
void prt_free(void *memory);

/* Makes room for `needed` items in a growing array. `array` is the address of its pointer. */
bool prt_reserve(void *array, size_t *capacity, size_t needed, size_t item_size);

/* Many small allocations that are freed together. Zero-initialise it. Not thread-safe. */
typedef struct prt_arena {
    struct prt_arena_chunk *chunks;
} prt_arena;

void *prt_arena_alloc(prt_arena *arena, size_t count, size_t size); /* zeroed, 16-byte aligned */
char *prt_arena_string(prt_arena *arena, const char *text, size_t length);
void prt_arena_free(prt_arena *arena);

#endif
