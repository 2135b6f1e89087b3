#include "cuda/staging.h"

#include "base/memory.h"

#include <sched.h>

enum { MOST_LANES = 12 };

typedef struct {
    struct prt_staging *staging;
    pthread_t thread;
    bool has_thread;
    char *chunks[2];
    CUevent crossed[2]; /* each chunk's last copy */
} lane;

struct prt_staging {
    prt_gpu *gpu;
    pthread_mutex_t in_use; /* one copy at a time: they share the bus anyway */
    uint64_t unstaged;      /* bytes of large copies that were left to the driver */
    void *pinned;
    CUevent reached;
    /* Shared by the lanes: with a stream for each, every piece takes about 20 microseconds more. */
    CUstream stream;
    lane lanes[MOST_LANES]; /* the caller works the first */
    uint32_t lane_count;

    prt_transfer job;
    _Atomic uint64_t claimed;
    _Atomic CUresult result;

    pthread_mutex_t lock; /* guards what follows */
    pthread_cond_t wake;
    uint32_t vacancies; /* how many more threads the job wants */
    atomic_uint working;
    bool is_stopping;
};

typedef struct {
    uint64_t offset, size;
} piece;

static piece claim(struct prt_staging *staging) {
    uint64_t offset = atomic_fetch_add(&staging->claimed, PRT_STAGING_CHUNK);
    if (offset >= staging->job.size || staging->result != CUDA_SUCCESS)
        return (piece){0, 0};
    return (piece){offset, PRT_MIN(PRT_STAGING_CHUNK, staging->job.size - offset)};
}

static bool note(struct prt_staging *staging, CUresult result) {
    if (result != CUDA_SUCCESS)
        staging->result = result;
    return result == CUDA_SUCCESS;
}

static void send_piece(lane *self, unsigned side, piece next) {
    struct prt_staging *staging = self->staging;
    const prt_driver *cu = staging->gpu->cu;
    CUdeviceptr device = staging->job.device + next.offset;
    note(staging,
         staging->job.is_upload
             ? cu->MemcpyHtoDAsync(device, self->chunks[side], next.size, staging->stream)
             : cu->MemcpyDtoHAsync(self->chunks[side], device, next.size, staging->stream));
    note(staging, cu->EventRecord(self->crossed[side], staging->stream));
}

static void upload(lane *self) {
    struct prt_staging *staging = self->staging;
    const prt_driver *cu = staging->gpu->cu;
    unsigned turn = 0;
    for (piece next; (next = claim(staging)).size; turn++) {
        unsigned side = turn & 1;
        if (turn >= 2 && !note(staging, cu->EventSynchronize(self->crossed[side])))
            break;
        memcpy(self->chunks[side], staging->job.host + next.offset, next.size);
        send_piece(self, side, next);
    }
}

static void download(lane *self) {
    struct prt_staging *staging = self->staging;
    const prt_driver *cu = staging->gpu->cu;
    piece arriving = {0, 0};
    unsigned side = 0;
    do {
        piece next = claim(staging);
        if (next.size)
            send_piece(self, side, next);
        side ^= 1;
        if (arriving.size && note(staging, cu->EventSynchronize(self->crossed[side])) &&
            staging->result == CUDA_SUCCESS)
            memcpy(staging->job.host + arriving.offset, self->chunks[side], arriving.size);
        arriving = next;
    } while (arriving.size);
}

static void work(lane *self) { (self->staging->job.is_upload ? upload : download)(self); }

/* A thread that cannot enter the context claims nothing, and the others do its share. */
static void *run_lane(void *argument) {
    lane *self = argument;
    struct prt_staging *staging = self->staging;
    pthread_mutex_lock(&staging->lock);
    while (!staging->is_stopping) {
        if (!staging->vacancies) {
            pthread_cond_wait(&staging->wake, &staging->lock);
            continue;
        }
        staging->vacancies--;
        staging->working++;
        pthread_mutex_unlock(&staging->lock);
        prt_gpu_scope scope;
        if (prt_gpu_enter_relaxed(staging->gpu, &scope, NULL) == PTXRT_OK) {
            work(self);
            prt_gpu_leave(&scope);
        }
        staging->working--;
        pthread_mutex_lock(&staging->lock);
    }
    pthread_mutex_unlock(&staging->lock);
    return NULL;
}

static void stop_threads(struct prt_staging *staging) {
    pthread_mutex_lock(&staging->lock);
    staging->is_stopping = true;
    pthread_cond_broadcast(&staging->wake);
    pthread_mutex_unlock(&staging->lock);
    for (uint32_t i = 0; i < staging->lane_count; i++)
        if (staging->lanes[i].has_thread)
            pthread_join(staging->lanes[i].thread, NULL);
    staging->is_stopping = false;
}

static void dismantle(struct prt_staging *staging) {
    stop_threads(staging);
    const prt_driver *cu = staging->gpu->cu;
    prt_gpu_scope scope;
    if (staging->lane_count && prt_gpu_enter_to_release(staging->gpu, &scope)) {
        for (uint32_t i = 0; i < 2 * staging->lane_count; i++)
            if (staging->lanes[i / 2].crossed[i % 2])
                cu->EventDestroy(staging->lanes[i / 2].crossed[i % 2]);
        if (staging->stream)
            cu->StreamDestroy(staging->stream);
        if (staging->reached)
            cu->EventDestroy(staging->reached);
        if (staging->pinned)
            cu->MemFreeHost(staging->pinned);
        prt_gpu_leave(&scope);
    }
    memset(staging->lanes, 0, sizeof staging->lanes);
    staging->lane_count = 0;
    staging->reached = NULL;
    staging->stream = NULL;
    staging->pinned = NULL;
    staging->unstaged = 0;
}

static bool assemble(struct prt_staging *staging) {
    const prt_driver *cu = staging->gpu->cu;
    uint32_t processors = prt_processor_count();
    if (processors < 2)
        return false;
    staging->lane_count = PRT_MIN(processors, MOST_LANES);
    if (cu->MemHostAlloc(&staging->pinned, (size_t)2 * PRT_STAGING_CHUNK * staging->lane_count,
                         0) ||
        cu->StreamCreateWithPriority(&staging->stream, CU_STREAM_NON_BLOCKING, 0) ||
        cu->EventCreate(&staging->reached, CU_EVENT_DISABLE_TIMING))
        return false;
    for (uint32_t i = 0; i < staging->lane_count; i++) {
        lane *made = &staging->lanes[i];
        made->staging = staging;
        for (unsigned side = 0; side < 2; side++) {
            made->chunks[side] =
                (char *)staging->pinned + (size_t)(2 * i + side) * PRT_STAGING_CHUNK;
            if (cu->EventCreate(&made->crossed[side], CU_EVENT_DISABLE_TIMING))
                return false;
        }
        made->has_thread = i && prt_thread_start(&made->thread, run_lane, made);
    }
    return true;
}

static bool is_ready(struct prt_staging *staging, uint64_t size) {
    if (staging->lane_count)
        return true;
    staging->unstaged += size;
    if (staging->unstaged < PRT_STAGING_BREAK_EVEN)
        return false;
    if (assemble(staging))
        return true;
    dismantle(staging);
    return false;
}

static CUresult run_job(struct prt_staging *staging, const prt_transfer *transfer) {
    staging->job = *transfer;
    staging->claimed = 0;
    staging->result = CUDA_SUCCESS;

    pthread_mutex_lock(&staging->lock);
    staging->vacancies = staging->lane_count - 1;
    pthread_mutex_unlock(&staging->lock);
    pthread_cond_broadcast(&staging->wake);
    work(&staging->lanes[0]);

    /* Every piece is claimed by now, so threads that have not woken are not needed, and the others
     * end within one piece: sooner than a sleep here would. */
    pthread_mutex_lock(&staging->lock);
    staging->vacancies = 0;
    pthread_mutex_unlock(&staging->lock);
    while (staging->working)
        sched_yield();
    note(staging, staging->gpu->cu->StreamSynchronize(staging->stream));
    return staging->result;
}

static bool is_known_to_driver(const prt_driver *cu, const void *host) {
    CUpointer_attribute key = CU_POINTER_ATTRIBUTE_MEMORY_TYPE;
    unsigned type = 0;
    void *value = &type;
    return cu->PointerGetAttributes(1, &key, &value, (uintptr_t)host) || type;
}

bool prt_staging_copy(prt_gpu *gpu, CUstream stream, const prt_transfer *transfer,
                      CUresult *out_result) {
    struct prt_staging *staging = gpu->staging;
    const prt_driver *cu = gpu->cu;
    if (is_known_to_driver(cu, transfer->host))
        return false;
    /* Most of the waiting happens here, outside the lock, where it holds up no other stream. */
    if ((*out_result = cu->StreamSynchronize(stream)) != CUDA_SUCCESS)
        return true;
    prt_stay_loaded();
    pthread_mutex_lock(&staging->in_use);
    bool ready = is_ready(staging, transfer->size);
    /* Unlike a plain wait, an event also follows the streams that this one is ordered with. */
    if (ready && (*out_result = cu->EventRecord(staging->reached, stream)) == CUDA_SUCCESS &&
        (*out_result = cu->EventSynchronize(staging->reached)) == CUDA_SUCCESS)
        *out_result = run_job(staging, transfer);
    pthread_mutex_unlock(&staging->in_use);
    return ready;
}

bool prt_staging_open(prt_gpu *gpu) {
    struct prt_staging *staging = gpu->staging = prt_alloc(1, sizeof *staging);
    if (!staging)
        return false;
    staging->gpu = gpu;
    pthread_mutex_init(&staging->in_use, NULL);
    pthread_mutex_init(&staging->lock, NULL);
    pthread_cond_init(&staging->wake, NULL);
    return true;
}

void prt_staging_trim(prt_gpu *gpu) {
    pthread_mutex_lock(&gpu->staging->in_use);
    dismantle(gpu->staging);
    pthread_mutex_unlock(&gpu->staging->in_use);
}

void prt_staging_close(prt_gpu *gpu) {
    struct prt_staging *staging = gpu->staging;
    if (!staging)
        return;
    dismantle(staging);
    pthread_cond_destroy(&staging->wake);
    pthread_mutex_destroy(&staging->lock);
    pthread_mutex_destroy(&staging->in_use);
    prt_free(staging);
}
