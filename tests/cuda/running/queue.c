/* The running driver's streams and events. One thread does all queued jobs in turn, so a place in
 * any stream is a count of jobs. */
#include "parts.h"

#include "base/thread.h"

struct CUstream_st {
    uint64_t end;
    bool is_blocking;
};

struct CUevent_st {
    uint64_t place;
    int64_t time;
    unsigned references; /* the caller's, and one for each mark that is queued */
};

typedef struct {
    running_job job;
    CUevent event;
} mark_job;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
static pthread_t worker;
static bool is_stopping;
static running_job *first, **last = &first;
static uint64_t queued, done;
static uint64_t default_end;  /* which blocking streams follow */
static uint64_t blocking_end; /* of the default stream and those, which the former follows */

/* ---- Jobs ------------------------------------------------------------------------------------ */

void *running_new_job(size_t size, void (*run)(running_job *job)) {
    running_job *job = calloc(1, size);
    if (!job)
        abort();
    *job = (running_job){.run = run, .size = size};
    return job;
}

static void *work(void *unused) {
    pthread_mutex_lock(&lock);
    while (first || !is_stopping) {
        running_job *job = first;
        if (!job) {
            pthread_cond_wait(&changed, &lock);
            continue;
        }
        first = job->next;
        last = first ? last : &first;
        pthread_mutex_unlock(&lock);
        job->run(job);
        free(job);
        pthread_mutex_lock(&lock);
        done++;
        pthread_cond_broadcast(&changed);
    }
    pthread_mutex_unlock(&lock);
    return NULL;
}

void running_start_work(void) {
    is_stopping = false;
    if (!prt_thread_start(&worker, work, NULL))
        abort();
}

void running_stop_work(void) {
    pthread_mutex_lock(&lock);
    is_stopping = true;
    pthread_cond_broadcast(&changed);
    pthread_mutex_unlock(&lock);
    pthread_join(worker, NULL);
}

static bool is_default(CUstream stream) { return !stream || stream == CU_STREAM_LEGACY; }

/* This and the next two are called with the lock. */
static uint64_t end_of(CUstream stream) {
    if (is_default(stream))
        return blocking_end;
    return stream->is_blocking ? PRT_MAX(stream->end, default_end) : stream->end;
}

static void extend(CUstream stream, uint64_t place) {
    place = PRT_MAX(place, end_of(stream));
    *(is_default(stream) ? &default_end : &stream->end) = place;
    if (is_default(stream) || stream->is_blocking)
        blocking_end = PRT_MAX(blocking_end, place);
}

static void enqueue(CUstream stream, running_job *job) {
    job->next = NULL;
    *last = job;
    last = &job->next;
    extend(stream, ++queued);
    pthread_cond_broadcast(&changed);
}

void running_submit(CUstream stream, running_job *job) {
    pthread_mutex_lock(&lock);
    if (job->is_kernel || end_of(stream) > done) {
        enqueue(stream, job);
    } else {
        job->run(job);
        free(job);
    }
    pthread_mutex_unlock(&lock);
}

/* These two are called with the lock, and let go of it. */
static CUresult wait_and_unlock(uint64_t place) {
    while (done < place)
        pthread_cond_wait(&changed, &lock);
    pthread_mutex_unlock(&lock);
    return running_fault;
}

static CUresult poll_and_unlock(uint64_t place) {
    bool is_reached = done >= place;
    pthread_mutex_unlock(&lock);
    return is_reached ? running_fault : CUDA_ERROR_NOT_READY;
}

CUresult running_wait(CUstream stream) {
    pthread_mutex_lock(&lock);
    return wait_and_unlock(end_of(stream));
}

CUresult running_wait_for_all(void) {
    pthread_mutex_lock(&lock);
    return wait_and_unlock(queued);
}

/* ---- Streams --------------------------------------------------------------------------------- */

static CUresult StreamCreateWithPriority(CUstream *out, unsigned flags, int priority) {
    TRY(ENTER());
    *out = running_new(sizeof **out);
    (*out)->is_blocking = !(flags & CU_STREAM_NON_BLOCKING);
    return CUDA_SUCCESS;
}

static CUresult StreamDestroy(CUstream stream) {
    running_delete(stream);
    return CUDA_SUCCESS;
}

static CUresult StreamQuery(CUstream stream) {
    pthread_mutex_lock(&lock);
    return poll_and_unlock(end_of(stream));
}

static CUresult StreamSynchronize(CUstream stream) { return running_wait(stream); }

static CUresult CtxSynchronize(void) {
    TRY(ENTER());
    return running_wait_for_all();
}

static CUresult StreamWaitEvent(CUstream stream, CUevent event, unsigned flags) {
    pthread_mutex_lock(&lock);
    extend(stream, event->place);
    pthread_mutex_unlock(&lock);
    return ENTER();
}

static CUresult StreamIsCapturing(CUstream stream, CUstreamCaptureStatus *status) {
    *status = running_driver.claims_capture ? CU_STREAM_CAPTURE_STATUS_ACTIVE
                                            : CU_STREAM_CAPTURE_STATUS_NONE;
    return CUDA_SUCCESS;
}

/* ---- Events ---------------------------------------------------------------------------------- */

static CUresult EventCreate(CUevent *out, unsigned flags) {
    TRY(ENTER());
    *out = running_new(sizeof **out);
    (*out)->references = 1;
    return CUDA_SUCCESS;
}

static CUresult EventDestroy(CUevent event) {
    pthread_mutex_lock(&lock);
    if (--event->references == 0)
        running_delete(event);
    pthread_mutex_unlock(&lock);
    return CUDA_SUCCESS;
}

static void run_mark(running_job *job) {
    CUevent event = ((mark_job *)job)->event;
    pthread_mutex_lock(&lock);
    if (event->place == done + 1)
        event->time = prt_now_ns();
    pthread_mutex_unlock(&lock);
    EventDestroy(event);
}

static CUresult EventRecord(CUevent event, CUstream stream) {
    TRY(ENTER());
    pthread_mutex_lock(&lock);
    if (end_of(stream) > done) {
        mark_job *mark = running_new_job(sizeof *mark, run_mark);
        mark->event = event;
        event->references++;
        enqueue(stream, &mark->job);
    }
    event->place = end_of(stream);
    event->time = prt_now_ns();
    pthread_mutex_unlock(&lock);
    return CUDA_SUCCESS;
}

static CUresult EventQuery(CUevent event) {
    pthread_mutex_lock(&lock);
    return poll_and_unlock(event->place);
}

static CUresult EventSynchronize(CUevent event) {
    pthread_mutex_lock(&lock);
    return wait_and_unlock(event->place);
}

static CUresult EventElapsedTime(float *ms, CUevent start, CUevent end) {
    pthread_mutex_lock(&lock);
    *ms = (float)(end->time - start->time) / 1e6F;
    return poll_and_unlock(PRT_MAX(start->place, end->place));
}

const prt_driver running_queue_table = {ENTRY(StreamCreateWithPriority),
                                        ENTRY(StreamDestroy),
                                        ENTRY(StreamQuery),
                                        ENTRY(StreamSynchronize),
                                        ENTRY(CtxSynchronize),
                                        ENTRY(StreamWaitEvent),
                                        ENTRY(StreamIsCapturing),
                                        ENTRY(EventCreate),
                                        ENTRY(EventDestroy),
                                        ENTRY(EventRecord),
                                        ENTRY(EventQuery),
                                        ENTRY(EventSynchronize),
                                        ENTRY(EventElapsedTime)};
