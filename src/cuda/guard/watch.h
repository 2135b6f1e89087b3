/* Watching a GPU's guarded work: hearing of its faults, stopping it, and telling who lost some.
 *
 * Each launch belongs to an epoch. A fault or a cancel ends the epoch, and all of its kernels stop,
 * or never start. Later launches belong to the next, so nothing has to be drained or reset. */
#ifndef PRT_GPU_WATCH_H
#define PRT_GPU_WATCH_H

#include "cuda/guard/variant.h"

/* Opening it again does nothing. Until it is open, the functions that take a mark do nothing. */
ptxrt_status prt_watch_open(prt_gpu *gpu, ptxrt_error **error);
void prt_watch_close(prt_gpu *gpu);

/* Numbers the kernel. */
void prt_watch_add(prt_variant *variant, prt_variant_kernel *kernel);
/* Call once its work has ended, whether or not it was added. */
void prt_watch_forget(prt_variant *variant);

/* Put these around queueing guarded work. The first sets `state` and `epoch`. Work that another
 * library captures runs unseen, at any time, so it gets a `state` and a `table` that last, and
 * needs no end. */
void prt_watch_begin(prt_gpu *gpu, prt_gpu_queue *queue, bool is_captured, prt_guard_launch *out);
void prt_watch_end(prt_gpu *gpu, prt_gpu_queue *queue);

/* What may be pointers among a launch's arguments, so that a report can name the one that holds a
 * buffer which was looked up. */
enum { PRT_NOTED_WORDS = 32 };
typedef struct prt_argument_note {
    uint64_t number;
    uint32_t count;
    struct prt_noted_word {
        uint64_t value;
        uint32_t argument;
        bool is_in_struct;
    } words[PRT_NOTED_WORDS];
} prt_argument_note;

/* Gives the note's number. Only the latest are kept. */
uint64_t prt_watch_note_arguments(prt_gpu *gpu, const prt_launch *launch);

/* A place in the guarded work of a queue, or of all if that is NULL. Take it before a wait. */
typedef struct prt_watch_mark {
    uint64_t queue, serial;
    uint32_t epoch; /* 0 if no guarded work before it was in doubt */
} prt_watch_mark;

prt_watch_mark prt_watch_mark_now(prt_gpu *gpu, prt_gpu_queue *queue);
ptxrt_status prt_watch_report_now(prt_gpu *gpu, prt_watch_mark *mark, ptxrt_error **error);

static inline prt_watch_mark prt_watch_mark_of(prt_gpu *gpu, prt_gpu_queue *queue) {
    return gpu->watch ? prt_watch_mark_now(gpu, queue) : (prt_watch_mark){0};
}

/* After a good wait: reports what the caller or the queue has lost. Clears the mark's epoch if the
 * work before it turns out to be whole. */
static inline ptxrt_status prt_watch_report(prt_gpu *gpu, prt_watch_mark *mark,
                                            ptxrt_error **error) {
    return gpu->watch ? prt_watch_report_now(gpu, mark, error) : PTXRT_OK;
}

/* Before queueing guarded work that is not captured. Another library may do all the waiting for
 * its own stream, so there this reports what the caller has lost. */
ptxrt_status prt_watch_admit(prt_gpu *gpu, prt_gpu_queue *queue, ptxrt_error **error);

/* The report of the kernel that has just cost the GPU, or NULL. */
ptxrt_error *prt_watch_last_words(prt_gpu *gpu);

/* The back end's entry. */
ptxrt_status prt_gpu_cancel(prt_device *device, ptxrt_error **error);

/* Within a relaxed scope: copies to the device now, in order with no stream. */
CUresult prt_watch_write(prt_gpu *gpu, CUdeviceptr to, const void *from, size_t size);

/* record.c. The kernel and the note are NULL if they are not known. Never gives NULL. */
ptxrt_error *prt_read_record(const prt_variant_kernel *kernel, const prt_guard_mailbox *mailbox,
                             const prt_argument_note *arguments);

#endif
