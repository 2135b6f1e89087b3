/* What the soak's threads do. */
#ifndef TESTS_SOAK_H
#define TESTS_SOAK_H

#include <ptxrt.h>
#include <stdbool.h>
#include <stddef.h>

typedef struct {
    uint64_t seed;
    ptxrt_stream *stream; /* the one for this piece of work; may be NULL */
    ptxrt_error *error;
} soak_worker;

/* Each piece of work checks its own results, and ends the process at the first error. */
typedef struct {
    const char *name;
    void (*run)(soak_worker *worker);
    unsigned weight;
    bool needs_gpu;
} soak_work;

enum { SOAK_WORK_COUNT = 21 };
extern const soak_work soak_works[SOAK_WORK_COUNT];

void soak_prepare(ptxrt_device *chosen);
/* Checks and releases what threads have left for each other. */
void soak_settle(void);
void soak_finish(void);

void soak_check(soak_worker *worker, ptxrt_status status, const char *call);
#define CHECK(worker, function, ...)                                                               \
    soak_check(worker, function(__VA_ARGS__, &(worker)->error), #function)

/* A number below `bound`. */
uint32_t soak_random(soak_worker *worker, uint32_t bound);

#endif
