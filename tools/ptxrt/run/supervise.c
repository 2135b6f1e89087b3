/* Seeing a kernel through: --timeout, Ctrl-C and the progress of --split. */
#include "run/job.h"

#include <math.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <time.h>
#include <unistd.h>

enum { TICK_MS = 1, QUIET_MS = 200, GRACE_MS = 1000, LONGEST_GRACE_MS = 10000 };

/* A split launch blocks, so it has a thread of its own. */
typedef struct running {
    job *work;
    pthread_t thread;
    bool has_thread;
    atomic_bool has_returned;
    ptxrt_status status; /* of the launch; then of the wait */
    int shown_percent;   /* or -1 */
} running;

static double now_ms(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

/* ---- Ctrl-C ---------------------------------------------------------------------------------- */

static atomic_bool is_interrupted;
static void (*usual_handler)(int);

/* A second Ctrl-C does not wait for the kernel. */
static void interrupt(int which) {
    is_interrupted = true;
    signal(which, usual_handler);
}

static void put_off_interrupt(void) {
    usual_handler = signal(SIGINT, interrupt);
    if (usual_handler == SIG_IGN)
        signal(SIGINT, SIG_IGN);
}

static void allow_interrupt(void) {
    signal(SIGINT, usual_handler);
    if (is_interrupted)
        raise(SIGINT);
}

/* ---- Progress -------------------------------------------------------------------------------- */

static void show_progress(running *run) {
    int percent = (int)(ptxrt_kernel_get(run->work->kernel, PTXRT_KERNEL_PROGRESS) / 10);
    if (percent != run->shown_percent) {
        fprintf(stderr, "\rptxrt: %3d%% of the grid", percent);
        fflush(stderr);
    }
    run->shown_percent = percent;
}

static void erase_progress(const running *run) {
    if (run->shown_percent >= 0) {
        fprintf(stderr, "\r%*s\r", (int)strlen("ptxrt: 100% of the grid"), "");
        fflush(stderr);
    }
}

/* ---- The kernel ------------------------------------------------------------------------------ */

static void *launch(void *context) {
    running *run = context;
    job *work = run->work;
    ptxrt_status status = job_mark(work, work->starts[KERNEL]);
    if (!status)
        status = ptxrt_launch(work->kernel, &work->asked->launch, work->args,
                              work->asked->argument_count, &work->error);
    run->status = status ? status : job_mark(work, work->ends[KERNEL]);
    run->has_returned = true;
    return NULL;
}

/* Waits for up to a tick. */
static bool has_ended(running *run) {
    if (!run->has_returned) {
        nanosleep(&(struct timespec){.tv_nsec = TICK_MS * 1000000L}, NULL);
        return false;
    }
    if (run->status)
        return true;
    ptxrt_error *error = NULL;
    ptxrt_status status = ptxrt_device_wait(run->work->state->device, TICK_MS, &error);
    if (status == PTXRT_ERROR_TIMEOUT) {
        ptxrt_release(error);
        return false;
    }
    run->status = status;
    run->work->error = error;
    return true;
}

static bool ends_by_itself(running *run) {
    const request *asked = run->work->asked;
    bool shows_progress = run->has_thread && isatty(fileno(stderr));
    double start = now_ms();
    while (!has_ended(run)) {
        double spent = now_ms() - start;
        if (is_interrupted || (asked->timeout && spent >= asked->timeout * 1000))
            return false;
        if (shows_progress && spent >= QUIET_MS)
            show_progress(run);
    }
    return true;
}

/* False for an unguarded kernel on a GPU, unless it is split and its pieces end. */
static bool cancel(running *run) {
    double grace = fmin(GRACE_MS + 2 * run->work->asked->launch.split_ms, LONGEST_GRACE_MS);
    double deadline = now_ms() + grace;
    do {
        if (ptxrt_device_cancel(run->work->state->device, NULL) && !run->has_thread)
            return false;
        if (has_ended(run))
            return true;
    } while (now_ms() < deadline);
    return false;
}

static int give_up(const running *run, bool has_stopped) {
    job *work = run->work;
    fail("%s: %s timed out: it had not finished after %g s (--timeout)", work->path,
         ptxrt_signature_name(ptxrt_kernel_signature(work->kernel)), work->asked->timeout);
    /* Then only the end of the process stops it, and any clean-up would wait for it. */
    if (!has_stopped) {
        output_abandon_all();
        _Exit(EXIT_FAILURE);
    }
    /* A checked kernel may have found faults by then. A split launch's error is the cancel. */
    if (work->error && !run->has_thread)
        fail_in(work->path, work->error);
    else
        ptxrt_release(work->error);
    ptxrt_device_wait(work->state->device, PTXRT_FOREVER, NULL);
    return EXIT_FAILURE;
}

int job_supervise(job *work) {
    running run = {
        .work = work, .has_thread = work->asked->launch.split_ms > 0, .shown_percent = -1};
    int problem = run.has_thread ? pthread_create(&run.thread, NULL, launch, &run) : 0;
    if (problem)
        return fail("cannot start a thread for --split: %s", strerror(problem));
    if (!run.has_thread)
        launch(&run);

    put_off_interrupt();
    bool has_finished = ends_by_itself(&run);
    bool has_stopped = has_finished || cancel(&run);
    erase_progress(&run);
    allow_interrupt();

    if (run.has_thread && has_stopped)
        pthread_join(run.thread, NULL);
    if (!has_finished)
        return give_up(&run, has_stopped);
    /* The driver prints what a kernel gave printf at a blocking wait, which a poll is not. */
    if (!run.status)
        run.status = ptxrt_device_wait(work->state->device, PTXRT_FOREVER, &work->error);
    return run.status ? job_failed(work) : 0;
}
