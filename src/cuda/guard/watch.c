#include "cuda/guard/watch.h"

#include "cuda/guard/table.h"
#include "cuda/progress.h"
#include "cuda/staging.h"

enum {
    MOST_CLAIMS = 256,
    MOST_NOTES = 256,
    MOST_EPOCHS = 16,
    ALL_QUEUES = 0,
    DEFAULT_QUEUE = 1,
    STATE_SIZE = 128, /* a line of the cache */
    RECORD_NS = 200000000,
    CANCEL_NS = 1000000000
};

/* As a mark's epoch. */
#define ALREADY_LOST UINT32_MAX

typedef struct channel {
    CUdeviceptr state;
    volatile prt_guard_mailbox *mailbox;
    uint32_t epoch;
} channel;

/* A thread's guarded work on a queue, which no wait has yet seen to be whole. */
typedef struct claim {
    uint64_t queue, thread;
    uint64_t since;  /* the watch's serial before its first launch */
    uint64_t serial; /* of its last launch; UINT64_MAX during one */
    ptxrt_error *loss;
    bool thread_knows, queue_knows;
} claim;

typedef struct prt_watch {
    pthread_mutex_t lock; /* guards all of it, and is never held with another */
    channel own, captured;
    CUdeviceptr open_table;
    ptxrt_error *untold;        /* the last loss, until any wait has reported it */
    ptxrt_error *captured_loss; /* which every wait reports, up to one for the whole GPU */
    uint64_t serial, queue_count;
    uint64_t whole_until[MOST_EPOCHS]; /* of the latest epochs: no launch up to it was lost */
    uint32_t kernel_count;
    prt_variant *variants;
    uint64_t note_count;
    prt_argument_note notes[MOST_NOTES];
    size_t claim_count;
    claim claims[MOST_CLAIMS]; /* the oldest first */
} watch;

/* ---- Opening and closing --------------------------------------------------------------------- */

CUresult prt_watch_write(prt_gpu *gpu, CUdeviceptr to, const void *from, size_t size) {
    CUstream stream = NULL;
    CUresult result = prt_staging_side_stream(gpu, &stream);
    if (result == CUDA_SUCCESS)
        result = gpu->cu->MemcpyHtoDAsync(to, from, size, stream);
    return result ? result : gpu->cu->StreamSynchronize(stream);
}

static CUresult clear(prt_gpu *gpu, const channel *c) {
    prt_guard_state state = {.mailbox = (uintptr_t)c->mailbox};
    memset((void *)c->mailbox, 0, sizeof *c->mailbox);
    return prt_watch_write(gpu, c->state, &state, sizeof state);
}

/* It tells of no buffer, and lets a pointer that may leave its own go to any plausible address. */
static CUresult write_open_table(prt_gpu *gpu, CUdeviceptr to) {
    const int64_t usual_end = INT64_C(1) << 57;
    bool is_narrow = to < (uint64_t)usual_end;
    struct {
        uint64_t count;
        prt_guard_range range;
    } table = {.count = 1,
               .range = {.start = INT64_C(1) << 32, .end = is_narrow ? usual_end : PRT_NO_END}};
    static_assert(sizeof table == sizeof(prt_guard_table) + sizeof(prt_guard_range), "a table");
    return prt_watch_write(gpu, to, &table, sizeof table);
}

static CUresult allocate(prt_gpu *gpu, watch *w) {
    void *pinned = NULL;
    CUresult result = gpu->cu->MemHostAlloc(&pinned, 2 * sizeof(prt_guard_mailbox),
                                            CU_MEMHOSTALLOC_PORTABLE | CU_MEMHOSTALLOC_DEVICEMAP);
    if (result != CUDA_SUCCESS)
        return result;
    w->own = (channel){.mailbox = pinned, .epoch = 1};
    CUdeviceptr states = 0;
    result = gpu->cu->MemAlloc(&states, (size_t)3 * STATE_SIZE);
    if (result != CUDA_SUCCESS)
        return result;
    w->own.state = states;
    w->captured = (channel){states + STATE_SIZE, w->own.mailbox + 1, .epoch = 1};
    w->open_table = w->captured.state + STATE_SIZE;
    result = clear(gpu, &w->own);
    result = result ? result : clear(gpu, &w->captured);
    return result ? result : write_open_table(gpu, w->open_table);
}

static void destroy(prt_gpu *gpu, watch *w) {
    prt_gpu_scope scope;
    if (w->own.mailbox && prt_gpu_enter_to_release(gpu, &scope)) {
        gpu->cu->MemFreeHost((void *)w->own.mailbox);
        if (w->own.state)
            gpu->cu->MemFree(w->own.state);
        prt_gpu_leave(&scope);
    }
    for (size_t i = 0; i < w->claim_count; i++)
        ptxrt_release(w->claims[i].loss);
    ptxrt_release(w->untold);
    ptxrt_release(w->captured_loss);
    pthread_mutex_destroy(&w->lock);
    prt_free(w);
}

ptxrt_status prt_watch_open(prt_gpu *gpu, ptxrt_error **error) {
    if (gpu->watch)
        return PTXRT_OK;
    watch *w = prt_alloc(1, sizeof *w), *none = NULL;
    if (!w)
        return prt_no_memory(error);
    pthread_mutex_init(&w->lock, NULL);
    w->queue_count = DEFAULT_QUEUE;
    memset(w->whole_until, 0xff, sizeof w->whole_until);
    prt_gpu_scope scope;
    ptxrt_status status = prt_gpu_enter_relaxed(gpu, &scope, error);
    if (status == PTXRT_OK)
        status = prt_gpu_finish(gpu, &scope, allocate(gpu, w), "cannot guard kernels", error);
    if (status != PTXRT_OK || !atomic_compare_exchange_strong(&gpu->watch, &none, w))
        destroy(gpu, w);
    return status;
}

void prt_watch_close(prt_gpu *gpu) {
    if (gpu->watch)
        destroy(gpu, gpu->watch);
}

/* ---- Hearing of a fault, with the lock ------------------------------------------------------- */

static const prt_variant_kernel *kernel_numbered(const watch *w, uint32_t number) {
    for (const prt_variant *variant = w->variants; variant; variant = variant->next_watched)
        for (const prt_variant_kernel *kernel = variant->kernels; kernel; kernel = kernel->next)
            if (kernel->number == number)
                return kernel;
    return NULL;
}

/* NULL if there has been none. The thread that writes the record may be of another stream's kernel,
 * which is still running. */
static ptxrt_error *read_fault(const watch *w, const channel *c) {
    if (c->mailbox->faulted < c->epoch)
        return NULL;
    int64_t started = prt_now_ns();
    while (c->mailbox->recorded < c->epoch && prt_gpu_pause(started, started + RECORD_NS)) {
    }
    atomic_thread_fence(memory_order_acquire);
    const prt_guard_mailbox *mailbox = (const prt_guard_mailbox *)c->mailbox;
    bool is_recorded = mailbox->recorded == c->epoch;
    const prt_guard_launch *launch = &mailbox->frame.launch;
    const prt_argument_note *note = &w->notes[launch->arguments % MOST_NOTES];
    return prt_read_record(is_recorded ? kernel_numbered(w, launch->kernel) : NULL, mailbox,
                           note->number == launch->arguments ? note : NULL);
}

static void doubt(watch *w, const claim *c) {
    uint64_t *until = &w->whole_until[w->own.epoch % MOST_EPOCHS];
    if (!c->loss)
        *until = PRT_MIN(*until, c->since);
}

/* Takes over the error. */
static void end_epoch(watch *w, ptxrt_error *loss) {
    for (claim *c = w->claims; c < w->claims + w->claim_count; c++) {
        doubt(w, c);
        if (!c->loss)
            c->loss = ptxrt_retain(loss);
    }
    ptxrt_release(w->untold);
    w->untold = loss;
    w->whole_until[++w->own.epoch % MOST_EPOCHS] = UINT64_MAX;
}

static void look(watch *w) {
    ptxrt_error *fault = read_fault(w, &w->own);
    if (fault)
        end_epoch(w, fault);
    if (!w->captured_loss)
        w->captured_loss = read_fault(w, &w->captured);
}

void prt_watch_add(prt_variant *variant, prt_variant_kernel *kernel) {
    watch *w = variant->gpu->watch;
    pthread_mutex_lock(&w->lock);
    kernel->number = ++w->kernel_count;
    kernel->next = variant->kernels;
    variant->kernels = kernel;
    if (!variant->watched_link) {
        variant->next_watched = w->variants;
        variant->watched_link = &w->variants;
        if (w->variants)
            w->variants->watched_link = &variant->next_watched;
        w->variants = variant;
    }
    pthread_mutex_unlock(&w->lock);
}

uint64_t prt_watch_note_arguments(prt_gpu *gpu, const prt_launch *launch) {
    watch *w = gpu->watch;
    const ptxrt_signature *signature = launch->function->signature;
    pthread_mutex_lock(&w->lock);
    uint64_t number = ++w->note_count;
    prt_argument_note *note = &w->notes[number % MOST_NOTES];
    note->number = number;
    note->count = 0;
    for (uint32_t i = 0; i < signature->param_count; i++) {
        uint32_t words = signature->params[i].size / sizeof(uint64_t);
        for (uint32_t at = 0; at < words && note->count < PRT_NOTED_WORDS; at++) {
            struct prt_noted_word *word = &note->words[note->count++];
            *word = (struct prt_noted_word){
                .argument = i, .is_in_struct = signature->params[i].size > sizeof(uint64_t)};
            memcpy(&word->value, (const char *)launch->params[i] + at * sizeof(uint64_t),
                   sizeof(uint64_t));
        }
    }
    pthread_mutex_unlock(&w->lock);
    return number;
}

void prt_watch_forget(prt_variant *variant) {
    watch *w = variant->gpu->watch;
    if (!variant->kernels)
        return;
    pthread_mutex_lock(&w->lock);
    look(w);
    *variant->watched_link = variant->next_watched;
    if (variant->next_watched)
        variant->next_watched->watched_link = variant->watched_link;
    pthread_mutex_unlock(&w->lock);
}

ptxrt_error *prt_watch_last_words(prt_gpu *gpu) {
    watch *w = gpu->watch;
    if (!w)
        return NULL;
    pthread_mutex_lock(&w->lock);
    look(w);
    ptxrt_error *words = ptxrt_retain(w->untold ? w->untold : w->captured_loss);
    pthread_mutex_unlock(&w->lock);
    return words;
}

/* ---- Claims ---------------------------------------------------------------------------------- */

static uint64_t number_of(prt_gpu *gpu, prt_gpu_queue *queue) {
    if (!queue || queue == &gpu->default_queue)
        return queue ? DEFAULT_QUEUE : ALL_QUEUES;
    if (!queue->number)
        queue->number = ++gpu->watch->queue_count;
    return queue->number;
}

static void drop(watch *w, size_t index) {
    ptxrt_release(w->claims[index].loss);
    memmove(&w->claims[index], &w->claims[index + 1], (--w->claim_count - index) * sizeof(claim));
}

/* A thread that has been told carries on, and its new work takes the place of the report. */
static void add_claim(watch *w, uint64_t queue, uint64_t thread) {
    claim made = {.queue = queue, .thread = thread, .since = w->serial, .serial = UINT64_MAX};
    for (size_t i = w->claim_count; i-- > 0;) {
        const claim *old = &w->claims[i];
        if (old->queue != queue || old->thread != thread)
            continue;
        if (!old->loss)
            made.since = old->since;
        if (!old->loss || old->thread_knows)
            drop(w, i);
    }
    if (w->claim_count == MOST_CLAIMS) {
        doubt(w, &w->claims[0]);
        drop(w, 0);
    }
    w->claims[w->claim_count++] = made;
}

void prt_watch_begin(prt_gpu *gpu, prt_gpu_queue *queue, bool is_captured, prt_guard_launch *out) {
    watch *w = gpu->watch;
    uint64_t thread = prt_thread_number();
    pthread_mutex_lock(&w->lock);
    const channel *c = is_captured ? &w->captured : &w->own;
    out->state = c->state;
    out->epoch = c->epoch;
    if (is_captured)
        out->table = w->open_table;
    else
        add_claim(w, number_of(gpu, queue), thread);
    pthread_mutex_unlock(&w->lock);
}

void prt_watch_end(prt_gpu *gpu, prt_gpu_queue *queue) {
    watch *w = gpu->watch;
    uint64_t thread = prt_thread_number();
    pthread_mutex_lock(&w->lock);
    uint64_t number = number_of(gpu, queue);
    for (size_t i = w->claim_count; i-- > 0;) {
        if (w->claims[i].queue == number && w->claims[i].thread == thread) {
            w->claims[i].serial = ++w->serial;
            break;
        }
    }
    pthread_mutex_unlock(&w->lock);
}

/* The default queue follows all others, and they follow it. */
static bool is_behind(const claim *c, uint64_t queue) {
    return queue <= DEFAULT_QUEUE || c->queue == DEFAULT_QUEUE || c->queue == queue;
}

prt_watch_mark prt_watch_mark_now(prt_gpu *gpu, prt_gpu_queue *queue) {
    watch *w = gpu->watch;
    pthread_mutex_lock(&w->lock);
    prt_watch_mark mark = {.queue = number_of(gpu, queue), .serial = w->serial};
    for (const claim *c = w->claims; c < w->claims + w->claim_count; c++) {
        bool is_in_doubt = !c->loss || (c->thread == prt_thread_number() && !c->thread_knows);
        if (is_behind(c, mark.queue) && is_in_doubt)
            mark.epoch = c->loss ? ALREADY_LOST : PRT_MAX(mark.epoch, w->own.epoch);
    }
    pthread_mutex_unlock(&w->lock);
    return mark;
}

/* With the lock. Gives the first loss that is news to the caller or the queue, or NULL. */
static ptxrt_error *tell(watch *w, const prt_watch_mark *mark) {
    uint64_t thread = prt_thread_number(), own = PRT_MAX(mark->queue, DEFAULT_QUEUE);
    ptxrt_error *news = NULL;
    for (size_t i = 0; i < w->claim_count; i++) {
        claim *c = &w->claims[i];
        bool is_callers = c->thread == thread && is_behind(c, mark->queue);
        if (c->loss) {
            bool is_news = (is_callers && !c->thread_knows) || (c->queue == own && !c->queue_knows);
            news = is_news && !news ? ptxrt_retain(c->loss) : news;
            c->thread_knows |= is_callers;
            c->queue_knows |= c->queue == own;
        }
        bool is_waited_for = mark->queue == ALL_QUEUES || c->queue == own;
        if (c->loss ? c->thread_knows && c->queue_knows
                    : is_waited_for && c->serial <= mark->serial)
            drop(w, i--);
    }
    if (news)
        ptxrt_release(w->untold);
    else
        news = w->untold;
    w->untold = NULL;
    return news;
}

static void reopen_captured(prt_gpu *gpu) {
    watch *w = gpu->watch;
    prt_gpu_scope scope;
    if (prt_gpu_enter_relaxed(gpu, &scope, NULL) != PTXRT_OK)
        return;
    prt_guard_state state = {.mailbox = (uintptr_t)w->captured.mailbox};
    CUresult result = prt_watch_write(gpu, w->captured.state, &state, sizeof state);
    prt_gpu_leave(&scope);
    if (result != CUDA_SUCCESS)
        return;
    pthread_mutex_lock(&w->lock);
    w->captured.mailbox->faulted = w->captured.mailbox->recorded = 0;
    ptxrt_release(w->captured_loss);
    w->captured_loss = NULL;
    pthread_mutex_unlock(&w->lock);
}

/* Once the work before the mark has ended. Another wait may have seen it do so before a fault. */
static bool is_whole(const watch *w, const prt_watch_mark *mark) {
    bool is_recent = mark->epoch < w->own.epoch && w->own.epoch - mark->epoch < MOST_EPOCHS;
    return mark->epoch == w->own.epoch ||
           (is_recent && mark->serial <= w->whole_until[mark->epoch % MOST_EPOCHS]);
}

ptxrt_status prt_watch_report_now(prt_gpu *gpu, prt_watch_mark *mark, ptxrt_error **error) {
    watch *w = gpu->watch;
    pthread_mutex_lock(&w->lock);
    look(w);
    if (is_whole(w, mark))
        mark->epoch = 0;
    ptxrt_error *news = tell(w, mark);
    bool is_of_capture = !news && w->captured_loss;
    news = is_of_capture ? ptxrt_retain(w->captured_loss) : news;
    pthread_mutex_unlock(&w->lock);

    if (is_of_capture && mark->queue == ALL_QUEUES)
        reopen_captured(gpu);
    ptxrt_status status = news ? prt_error_repeat(error, news) : PTXRT_OK;
    ptxrt_release(news);
    return status;
}

ptxrt_status prt_watch_admit(prt_gpu *gpu, prt_gpu_queue *queue, ptxrt_error **error) {
    if (queue->is_ours || queue == &gpu->default_queue)
        return PTXRT_OK;
    watch *w = gpu->watch;
    uint64_t thread = prt_thread_number();
    pthread_mutex_lock(&w->lock);
    look(w);
    prt_watch_mark start = {.queue = number_of(gpu, queue)};
    bool has_news = false;
    for (const claim *c = w->claims; c < w->claims + w->claim_count; c++)
        has_news |= c->loss && c->queue == start.queue && c->thread == thread && !c->thread_knows;
    pthread_mutex_unlock(&w->lock);
    return has_news ? prt_watch_report_now(gpu, &start, error) : PTXRT_OK;
}

/* ---- Cancelling ------------------------------------------------------------------------------ */

/* False if there is no guarded work. */
static bool stop_all(prt_gpu *gpu) {
    watch *w = gpu->watch;
    pthread_mutex_lock(&w->lock);
    bool has_work = false;
    for (const claim *c = w->claims; c < w->claims + w->claim_count; c++)
        has_work |= !c->loss;
    look(w);
    if (has_work) {
        ptxrt_error *loss = NULL;
        prt_error_set(
            &loss, PTXRT_ERROR_FAULT,
            "the work was cancelled: GPU %d stopped its guarded kernels and dropped every "
            "queued one",
            gpu->base.index);
        w->own.mailbox->cancelled = w->own.epoch;
        end_epoch(w, loss);
        ptxrt_release(tell(w, &(prt_watch_mark){.queue = ALL_QUEUES}));
    }
    pthread_mutex_unlock(&w->lock);
    return has_work;
}

ptxrt_status prt_gpu_cancel(prt_device *device, ptxrt_error **error) {
    prt_gpu *gpu = prt_gpu_of(device);
    CUresult result = CUDA_ERROR_NOT_READY;
    prt_gpu_scope scope;
    if (gpu->watch) {
        PRT_TRY(prt_gpu_enter_relaxed(gpu, &scope, error));
        if (prt_gpu_poll(gpu))
            result = CUDA_SUCCESS;
        else if (stop_all(gpu))
            result = prt_gpu_catch_up(gpu, prt_now_ns() + CANCEL_NS);
        prt_gpu_leave(&scope);
    }
    if (result == CUDA_ERROR_NOT_READY)
        return prt_fail(error, PTXRT_ERROR_UNSUPPORTED,
                        "a GPU's kernels cannot be cancelled unless their module is guarded; the "
                        "others stop when the process ends");
    bool is_hidden = result == CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED;
    return prt_gpu_check(gpu, is_hidden ? CUDA_SUCCESS : result, "cannot cancel", error);
}
