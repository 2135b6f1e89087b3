#include "cuda/staging.h"

#include "cuda/copiers.h"

enum {
    /* A thread copies a piece at a time, and the driver a batch. */
    SMALL_PIECE = 32 << 10,
    LARGE_PIECE = 256 << 10,
    SMALLEST_BATCH = 256 << 10,
    LARGEST_BATCH = 4 << 20,
    FEWEST_BATCHES = 4,
    /* For a copy that is not large, more would wake too late to help. */
    FEW_COPIERS = 7,
    /* Where threads copy at once, the driver's one thread for each does as well, and is steadier.
     */
    CONTENTION_NS = 20000000
};

struct prt_staging {
    atomic_uint copying; /* threads within prt_staging_copy */
    _Atomic int64_t contended_until;
    _Atomic(CUstream) side;
    pthread_mutex_t in_use; /* one copy at a time: they share the bus anyway. Guards the rest. */
    uint64_t unstaged;      /* bytes that were left to the driver for want of a ring */
    bool is_assembled;
    void *ring;
    /* Its own, so that what other threads queue on the caller's cannot come between two batches. */
    CUstream stream;
    CUevent reached, crossed[PRT_MOST_BATCHES]; /* the caller's stream; each slot's last transfer */
    prt_copiers copiers;
};

/* ---- One copy -------------------------------------------------------------------------------- */

typedef struct copy {
    const prt_driver *cu;
    struct prt_staging *staging;
    prt_copy_job job;
    CUdeviceptr device;
    uint64_t count;                /* of batches */
    uint64_t sent, crossed, taken; /* given to the driver; over the bus; through the copiers */
    uint64_t allowed;
    CUresult result;
} copy;

static void send_batch(copy *c) {
    uint64_t length = c->job.piece * c->job.batch, offset = c->sent * length;
    uint64_t slot = c->sent++ % c->job.slots, size = PRT_MIN(length, c->job.size - offset);
    char *staged = c->job.ring + slot * length;
    CUstream stream = c->staging->stream;
    c->result = c->job.is_upload ? c->cu->MemcpyHtoDAsync(c->device + offset, staged, size, stream)
                                 : c->cu->MemcpyDtoHAsync(staged, c->device + offset, size, stream);
    bool is_awaited = !c->job.is_upload || c->sent + c->job.slots <= c->count;
    if (c->result == CUDA_SUCCESS && is_awaited)
        c->result = c->cu->EventRecord(c->staging->crossed[slot], stream);
}

static bool see_batch_cross(copy *c) {
    CUresult result = c->cu->EventQuery(c->staging->crossed[c->crossed % c->job.slots]);
    c->crossed += result == CUDA_SUCCESS;
    c->result = result == CUDA_ERROR_NOT_READY ? CUDA_SUCCESS : result;
    return result != CUDA_ERROR_NOT_READY;
}

static void allow(copy *c, uint64_t batches) {
    c->allowed = PRT_MIN(batches, c->count);
    prt_copiers_allow(&c->staging->copiers, c->allowed);
}

static bool take_batch(copy *c) {
    bool is_taken = c->taken < c->allowed && prt_copiers_take_batch(&c->staging->copiers, c->taken);
    c->taken += is_taken;
    return is_taken;
}

static void upload(copy *c) {
    allow(c, c->job.slots);
    while (c->result == CUDA_SUCCESS && c->sent < c->count) {
        if (take_batch(c))
            send_batch(c);
        else if (c->allowed < c->count && c->crossed < c->sent && see_batch_cross(c))
            allow(c, c->crossed + c->job.slots);
        else
            prt_copiers_help(&c->staging->copiers);
    }
}

static void download(copy *c) {
    while (c->result == CUDA_SUCCESS && c->taken < c->count) {
        if (c->sent < PRT_MIN(c->count, c->taken + c->job.slots))
            send_batch(c);
        else if (c->crossed < c->sent && see_batch_cross(c))
            allow(c, c->crossed);
        else if (!take_batch(c))
            prt_copiers_help(&c->staging->copiers);
    }
}

static CUresult run(prt_gpu *gpu, const prt_transfer *transfer) {
    struct prt_staging *staging = gpu->staging;
    bool is_large = transfer->size >= PRT_LARGE_COPY;
    uint64_t piece = is_large ? LARGE_PIECE : SMALL_PIECE;
    uint64_t length =
        PRT_MIN(PRT_MAX(transfer->size / FEWEST_BATCHES, SMALLEST_BATCH), LARGEST_BATCH);
    uint64_t batch = (length + piece - 1) / piece;
    copy c = {.cu = gpu->cu,
              .staging = staging,
              .device = transfer->device,
              .job = {.host = transfer->host,
                      .ring = staging->ring,
                      .size = transfer->size,
                      .piece = piece,
                      .batch = batch,
                      .slots = PRT_MIN(PRT_STAGING_RING / (batch * piece), PRT_MOST_BATCHES),
                      .is_upload = transfer->is_upload}};
    c.count = prt_batch_count(&c.job);
    prt_copiers_begin(&staging->copiers, &c.job, is_large ? PRT_MOST_COPIERS : FEW_COPIERS);
    (transfer->is_upload ? upload : download)(&c);
    while (c.taken < c.allowed) /* after a failure */
        if (!take_batch(&c))
            prt_copiers_help(&staging->copiers);
    prt_copiers_end(&staging->copiers);
    CUresult ended = c.cu->StreamSynchronize(staging->stream);
    return c.result ? c.result : ended;
}

/* ---- The ring and its threads ---------------------------------------------------------------- */

static void dismantle(prt_gpu *gpu) {
    struct prt_staging *staging = gpu->staging;
    const prt_driver *cu = gpu->cu;
    prt_gpu_scope scope;
    if (staging->is_assembled)
        prt_copiers_stop(&staging->copiers);
    if (staging->ring && prt_gpu_enter_to_release(gpu, &scope)) {
        for (size_t i = 0; i < PRT_MOST_BATCHES; i++)
            if (staging->crossed[i])
                cu->EventDestroy(staging->crossed[i]);
        if (staging->stream)
            cu->StreamDestroy(staging->stream);
        if (staging->reached)
            cu->EventDestroy(staging->reached);
        cu->MemFreeHost(staging->ring);
        prt_gpu_leave(&scope);
    }
    memset(staging->crossed, 0, sizeof staging->crossed);
    staging->is_assembled = false;
    staging->reached = NULL;
    staging->stream = NULL;
    staging->ring = NULL;
    staging->unstaged = 0;
}

static bool assemble(prt_gpu *gpu) {
    struct prt_staging *staging = gpu->staging;
    const prt_driver *cu = gpu->cu;
    uint32_t processors = prt_processor_count();
    if (processors < 2 || cu->MemHostAlloc(&staging->ring, PRT_STAGING_RING, 0) ||
        cu->StreamCreateWithPriority(&staging->stream, CU_STREAM_NON_BLOCKING, 0) ||
        cu->EventCreate(&staging->reached, CU_EVENT_DISABLE_TIMING))
        return false;
    for (size_t i = 0; i < PRT_MOST_BATCHES; i++)
        if (cu->EventCreate(&staging->crossed[i], CU_EVENT_DISABLE_TIMING))
            return false;
    prt_copiers_start(&staging->copiers, PRT_MIN(processors - 1, PRT_MOST_COPIERS));
    return staging->is_assembled = true;
}

static bool is_ready(prt_gpu *gpu, uint64_t size) {
    struct prt_staging *staging = gpu->staging;
    if (staging->is_assembled)
        return true;
    staging->unstaged += size;
    if (staging->unstaged < PRT_STAGING_BREAK_EVEN)
        return false;
    if (assemble(gpu))
        return true;
    dismantle(gpu);
    return false;
}

static bool take_turn(struct prt_staging *staging, uint64_t size) {
    if (size >= PRT_LARGE_COPY)
        return pthread_mutex_lock(&staging->in_use) == 0;
    return pthread_mutex_trylock(&staging->in_use) == 0;
}

/* A wait for the default stream covers the streams that it is ordered with, but a wait for one of
 * those does not cover the default stream. An event does. */
static CUresult follow(prt_gpu *gpu, CUstream stream) {
    struct prt_staging *staging = gpu->staging;
    if (!stream)
        return CUDA_SUCCESS;
    CUresult result = gpu->cu->EventRecord(staging->reached, stream);
    return result ? result : gpu->cu->StreamWaitEvent(staging->stream, staging->reached, 0);
}

/* False if staging cannot be had, and then nothing was copied. */
static bool stage(prt_gpu *gpu, CUstream stream, const prt_transfer *transfer,
                  CUresult *out_result) {
    struct prt_staging *staging = gpu->staging;
    /* Most of the waiting happens here, outside the lock, where it holds up no other stream. */
    if ((*out_result = gpu->cu->StreamSynchronize(stream)) != CUDA_SUCCESS)
        return true;
    prt_stay_loaded();
    if (!take_turn(staging, transfer->size))
        return false;
    bool ready = is_ready(gpu, transfer->size);
    if (ready && (*out_result = follow(gpu, stream)) == CUDA_SUCCESS)
        *out_result = run(gpu, transfer);
    pthread_mutex_unlock(&staging->in_use);
    return ready;
}

CUresult prt_staging_copy(prt_gpu *gpu, CUstream stream, const prt_transfer *transfer,
                          prt_plain_copy *plain) {
    struct prt_staging *staging = gpu->staging;
    int64_t now = prt_now_ns();
    if (staging->copying++ > 0)
        staging->contended_until = now + CONTENTION_NS;
    CUresult result;
    bool would_pay = transfer->size >= PRT_LARGE_COPY || now >= staging->contended_until;
    if (!would_pay || !stage(gpu, stream, transfer, &result))
        result = plain(gpu->cu, stream, *transfer);
    staging->copying--;
    return result;
}

CUresult prt_staging_side_stream(prt_gpu *gpu, CUstream *out) {
    CUresult result = CUDA_SUCCESS;
    if (!gpu->staging->side) {
        CUstream made = NULL, none = NULL;
        result = gpu->cu->StreamCreateWithPriority(&made, CU_STREAM_NON_BLOCKING, 0);
        if (!result && !atomic_compare_exchange_strong(&gpu->staging->side, &none, made))
            gpu->cu->StreamDestroy(made);
    }
    *out = gpu->staging->side;
    return result;
}

bool prt_staging_open(prt_gpu *gpu) {
    gpu->staging = prt_alloc(1, sizeof *gpu->staging);
    if (gpu->staging)
        pthread_mutex_init(&gpu->staging->in_use, NULL);
    return gpu->staging;
}

void prt_staging_trim(prt_gpu *gpu) {
    pthread_mutex_lock(&gpu->staging->in_use);
    dismantle(gpu);
    pthread_mutex_unlock(&gpu->staging->in_use);
}

void prt_staging_close(prt_gpu *gpu) {
    if (!gpu->staging)
        return;
    dismantle(gpu);
    prt_gpu_scope scope;
    if (gpu->staging->side && prt_gpu_enter_to_release(gpu, &scope)) {
        gpu->cu->StreamDestroy(gpu->staging->side);
        prt_gpu_leave(&scope);
    }
    pthread_mutex_destroy(&gpu->staging->in_use);
    prt_free(gpu->staging);
}
