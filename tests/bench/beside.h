/* Timing ptxrt beside the bare driver. In each pair of things, 0 is the driver's and 1 is ptxrt's.
 */
#ifndef TESTS_BENCH_BESIDE_H
#define TESTS_BENCH_BESIDE_H

#include "cuda/driver.h"

#include "base/memory.h"
#include "base/thread.h"

#include <stdio.h>
#include <stdlib.h>

enum { SKIP = 77, MOST_ROUNDS = 2001, MIB = 1 << 20 };

extern const prt_driver *cu;
extern _Thread_local ptxrt_error *error;
extern ptxrt_device *device;
/* The driver's stream-ordered pool, which is told to keep its memory. */
extern CUmemoryPool driver_pool;

/* Opens the GPU, loads the PTX that the first argument names, and prints the table's head. Exits
 * with SKIP if there is no GPU. */
void start(int argc, char **argv);
/* Whether the row is to run: the second argument, if there is one, is part of its name. */
bool is_wanted(const char *name);
void must(int failed);
void make_context_current(void);
void wait_for_gpu(void);

ptxrt_kernel *kernel_named(const char *name);
static inline CUfunction bare(ptxrt_kernel *kernel) {
    return (CUfunction)(uintptr_t)ptxrt_native(kernel);
}
ptxrt_buffer *new_buffer(uint64_t size);
int *random_ints(size_t size, uint32_t seed);

/* Sorts the values. */
double percentile(double *values, size_t count, double fraction);
/* Prints a row in which less is better. `target` is the least ratio of theirs to ours. */
void report(const char *name, double theirs, double ours, double target);

typedef struct comparison {
    const char *name;
    void (*bare)(void), (*ours)(void);
    void (*prepare)(int side); /* optional, and not timed */
    int rounds, calls;
    double target;
} comparison;

/* Times the two in turn, swapping which goes first, and reports the medians in microseconds. */
void compare(comparison row);

#endif
