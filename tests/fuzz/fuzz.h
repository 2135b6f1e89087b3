/* What libFuzzer calls, and what it offers. */
#ifndef FUZZ_H
#define FUZZ_H

#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t capacity, unsigned seed);
size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t capacity);

/* Stops at a broken promise, so that libFuzzer saves the input. */
#define require(condition) ((condition) ? (void)0 : broken(__FILE__, __LINE__, #condition))

static inline _Noreturn void broken(const char *file, int line, const char *condition) {
    (void)fprintf(stderr, "%s:%d: this does not hold: %s\n", file, line, condition);
    abort();
}

static inline size_t random_below(uint64_t *state, size_t limit) {
    *state = *state * 6364136223846793005U + 1442695040888963407U;
    return (size_t)(*state >> 33) % limit;
}

static inline void write_input(const char *path, const void *data, size_t size) {
    (void)remove(path); /* truncating it would wait for the disk */
    FILE *file = fopen(path, "wb");
    require(file && fwrite(data, 1, size, file) == size);
    require(fclose(file) == 0);
}

#endif
