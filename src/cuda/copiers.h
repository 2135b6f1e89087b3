/* Threads that copy host memory for one caller at a time, a piece each. They never call the driver.
 */
#ifndef PRT_COPIERS_H
#define PRT_COPIERS_H

#include "base/thread.h"

enum { PRT_MOST_COPIERS = 12, PRT_MOST_BATCHES = 16 };

/* A copy between `host` and a ring of `slots` batches, of `batch` pieces each. */
typedef struct prt_copy_job {
    char *host, *ring;
    uint64_t size, piece, batch, slots;
    bool is_upload;
} prt_copy_job;

/* Pieces are numbered on through all jobs, so that a late thread cannot claim one twice. */
typedef struct prt_copiers {
    prt_copy_job job;
    uint64_t first; /* the job's first piece */
    _Atomic uint64_t claimed, allowed;
    _Atomic uint64_t copied[PRT_MOST_BATCHES]; /* pieces of the batch in each slot */
    atomic_bool has_job;
    atomic_uint awake, wanted;

    pthread_mutex_t lock; /* for sleeping */
    pthread_cond_t wake;
    atomic_bool is_stopping;
    pthread_t threads[PRT_MOST_COPIERS];
    uint32_t thread_count;
} prt_copiers;

/* Zeroed memory needs only these. The caller works too, so no thread need start. */
void prt_copiers_start(prt_copiers *copiers, uint32_t threads);
void prt_copiers_stop(prt_copiers *copiers);

void prt_copiers_begin(prt_copiers *copiers, const prt_copy_job *job, uint32_t helpers);
/* Lets the batches before this one be copied. */
void prt_copiers_allow(prt_copiers *copiers, uint64_t batch);
/* Copies one piece if any is allowed, and else rests for a moment. */
void prt_copiers_help(prt_copiers *copiers);
/* True once for each batch, when all of it has been copied. Ask in order. */
bool prt_copiers_take_batch(prt_copiers *copiers, uint64_t batch);
/* Every batch that was allowed must have been taken. */
void prt_copiers_end(prt_copiers *copiers);

static inline uint64_t prt_batch_count(const prt_copy_job *job) {
    return (job->size - 1) / (job->piece * job->batch) + 1;
}

#endif
