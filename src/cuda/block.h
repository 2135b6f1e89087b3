/* A block of memory, and the rules for which streams it waits for.
 *
 * A block knows which streams used it. Once released, it can be reused on those streams at once,
 * and on others when their work has passed. */
#ifndef PRT_GPU_BLOCK_H
#define PRT_GPU_BLOCK_H

#include "cuda/progress.h"

enum { PRT_MOST_USERS = 4 };

typedef struct prt_block {
    prt_memory base;
    enum prt_block_source {
        PRT_FROM_DEVICE,
        PRT_FROM_PINNED,
        PRT_FROM_MANAGED,
        PRT_REGISTERED,
        PRT_FOREIGN_PINNED,
        PRT_FOREIGN
    } source;
    uint64_t capacity; /* what the driver gave */

    /* The GPU's lock guards the rest. These are what its last owner's work must pass. From its
     * first use until its release, the queues that use it are here too, with a count of 0. */
    prt_gpu_point points[PRT_MOST_USERS];
    size_t point_count;
    bool is_used_by_all; /* or by more queues than `points` has room for */

    struct prt_block *next_live, **live_link; /* the latter is NULL unless it is listed */
    bool is_unlisted;                         /* it is no buffer of the user's */

    /* The pool's own. */
    uint64_t arrival; /* how many had entered the pool before it */
    struct prt_block *older, *newer;
    struct prt_block *next, **link; /* among its first queue's `pooled`, unless `link` is NULL */
    prt_gpu_remains remains;
} prt_block;

/* Not for a variable's memory, which is part of its program. */
static inline prt_block *prt_block_of(prt_memory *memory) {
    static_assert(offsetof(prt_block, base) == 0, "a block starts with its base");
    assert(prt_is_gpu(memory->device));
    return (prt_block *)memory;
}

/* Starts to hear of a new block's uses. Until the first, a block is its own user. */
static inline void prt_block_track(prt_block *block) { block->base.user = block; }
static inline bool prt_block_is_unused(const prt_block *block) { return block->base.user == block; }

/* Within a relaxed scope: waits for the queues that have used a released block. */
void prt_block_wait(prt_gpu *gpu, prt_block *block);
/* Frees a block whose memory is someone else's. */
void prt_block_free(prt_gpu *gpu, prt_block *block);

/* ---- With the GPU's lock --------------------------------------------------------------------- */

/* Whether work on `queue`, or on any queue if that is NULL, can use the block. */
bool prt_block_is_free_for(const prt_gpu *gpu, const prt_block *block, const prt_gpu_queue *queue);
/* Within a relaxed scope: the same, after asking the driver. */
CUresult prt_block_ask_if_free_for(prt_gpu *gpu, const prt_block *block,
                                   const prt_gpu_queue *queue);
/* Within a relaxed scope: makes `queue` wait for the last owner's work, or the caller if that is
 * NULL. It may let go of the lock. What a capture hides cannot be waited for. */
CUresult prt_block_follow_last_owner(prt_gpu *gpu, const prt_block *block, prt_gpu_queue *queue);

/* Put it among the GPU's live buffers, and take it out. Each may be repeated. */
void prt_block_list(prt_gpu *gpu, prt_block *block);
void prt_block_unlist(prt_gpu *gpu, prt_block *block);

/* Notes a use on `queue`, or on any if that is NULL. Past a few, a block counts as used by all. */
void prt_block_add_user(prt_gpu *gpu, prt_block *block, const void *user, prt_gpu_queue *queue);
/* At its release: turns its users into the points that a next owner must wait for. */
void prt_block_end_use(prt_gpu *gpu, prt_block *block);
/* Forgets what it waits for, and lets go of those queues. */
void prt_block_drop_points(prt_block *block);

#endif
