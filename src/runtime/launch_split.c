/* Pieces are boxes of consecutive blocks. They alternate on two queues of their own, so that one
 * fills the processors that the tail of the one before leaves idle. Sizes here count units: whole
 * clusters, which for most launches are single blocks. */
#include "runtime/launch_split.h"

#include "runtime/arguments.h"
#include "runtime/launch_shape.h"
#include "runtime/queueing.h"

enum {
    LANES = 2,
    GROWTH = 2,
    /* Cheap blocks say little about the next, as the first rows of a Mandelbrot set show. So a
     * piece is a small share of the grid, and few waves unless those are too brief to hide a
     * launch. */
    FEWEST_PIECES = 16,
    MOST_WAVES = 32,
    BRIEF_NS = 250000
};

typedef struct lane {
    prt_queue *queue;
    uint64_t units; /* of the piece in flight, or 0 */
} lane;

typedef struct split {
    ptxrt_kernel *kernel;
    const prt_launch *whole;
    double budget_ns;
    uint64_t cancels; /* the device's count when the call began */
    uint32_t unit[3]; /* in what the launch's grid counts */
    uint32_t extent[3];
    uint64_t total, wave; /* a wave is as many as run at once */
    uint64_t queued, done, wanted;
    int64_t last_end;
    lane lanes[LANES];
} split;

ptxrt_status prt_check_split(const ptxrt_launch_options *options, bool is_captured,
                             ptxrt_error **error) {
    if (!(options->split_ms > 0))
        return prt_fail(error, PTXRT_ERROR_INVALID,
                        "split_ms is %g; give the milliseconds that one piece may take, or 0 not "
                        "to split the launch",
                        options->split_ms);
    if (options->flags & PTXRT_LAUNCH_COOPERATIVE)
        return prt_fail(error, PTXRT_ERROR_INVALID,
                        "a cooperative launch cannot be split, since all of its blocks must run at "
                        "once");
    if (is_captured || (options->stream && options->stream->recording))
        return prt_fail(error, PTXRT_ERROR_INVALID,
                        "a graph cannot hold a split launch, which times its pieces as they run; "
                        "launch it directly");
    return PTXRT_OK;
}

/* ---- Cutting --------------------------------------------------------------------------------- */

static ptxrt_status measure_grid(split *self, ptxrt_error **error) {
    const prt_launch *whole = self->whole;
    const ptxrt_signature *signature = whole->function->signature;
    const uint32_t *cluster =
        prt_is_given(whole->cluster) ? whole->cluster : signature->required_cluster;
    uint32_t unit_blocks = 1;
    for (int i = 0; i < 3; i++) {
        unit_blocks *= PRT_MAX(cluster[i], 1);
        self->unit[i] = signature->counts_clusters ? 1 : PRT_MAX(cluster[i], 1);
        assert(whole->grid[i] % self->unit[i] == 0);
        self->extent[i] = whole->grid[i] / self->unit[i];
    }
    self->total = prt_volume(self->extent);

    /* A processor of the CPU device can hold many blocks, but runs one at a time. */
    prt_device *base = self->kernel->device->base;
    uint32_t each = 1;
    if (base->index >= 0)
        PRT_TRY(base->backend->occupancy(base, whole->function, (uint32_t)prt_volume(whole->block),
                                         whole->shared, &each, error));
    self->wave = PRT_MAX((uint64_t)PRT_MAX(each, 1) * base->processors / unit_blocks, 1);
    self->wanted = self->wave;
    return PTXRT_OK;
}

/* The next box: part of a row, whole rows of a slice, or whole slices. It takes along a rest that
 * would be less than a wave. Gives its size. */
static uint64_t cut(const split *self, prt_piece *piece, uint32_t grid[3]) {
    const uint64_t steps[3] = {1, self->extent[0], (uint64_t)self->extent[0] * self->extent[1]};
    int axis = 2;
    while (self->queued % steps[axis] != 0 || steps[axis] > self->wanted)
        axis--;

    uint64_t step = steps[axis], least = (self->wave + step - 1) / step;
    uint64_t left = self->extent[axis] - self->queued / step % self->extent[axis];
    uint64_t count = PRT_MAX(self->wanted / step, least);
    if (count + least > left)
        count = left;

    for (int i = 0; i < 3; i++) {
        uint32_t size = i < axis ? self->extent[i] : i == axis ? (uint32_t)count : 1;
        grid[i] = size * self->unit[i];
        piece->origin[i] = (uint32_t)(self->queued / steps[i] % self->extent[i]) * self->unit[i];
        piece->whole[i] = self->whole->grid[i];
    }
    return count * step;
}

static void resize(split *self, uint64_t units, int64_t took_ns) {
    double rate = (double)units / (double)PRT_MAX(took_ns, 1);
    double cautious = PRT_MAX((double)self->wave * MOST_WAVES, rate * BRIEF_NS);
    double most = PRT_MIN((double)self->wanted * GROWTH, (double)self->total / FEWEST_PIECES);
    double wanted = PRT_MIN(rate * self->budget_ns, PRT_MIN(cautious, most));
    self->wanted = PRT_MAX((uint64_t)wanted, self->wave);
}

/* ---- Running --------------------------------------------------------------------------------- */

static uint32_t thousandths_done(const split *self) {
    double share = (double)self->done / (double)self->total;
    return self->done == self->total ? 1000 : PRT_MIN((uint32_t)(share * 1000), 999);
}

static ptxrt_status start_piece(split *self, lane *on, ptxrt_error **error) {
    prt_piece piece;
    prt_launch launch = *self->whole;
    launch.flags &= ~(uint32_t)PTXRT_LAUNCH_DEPENDENT;
    launch.piece = &piece;
    uint64_t units = cut(self, &piece, launch.grid);

    /* With the lock, a cancel either comes first or finds the piece queued. */
    ptxrt_device *device = self->kernel->device;
    pthread_mutex_lock(&device->splits.lock);
    ptxrt_status status =
        device->splits.cancels == self->cancels
            ? device->base->backend->launch(device->base, on->queue, &launch, error)
            : prt_fail(error, PTXRT_ERROR_FAULT,
                       "the work was cancelled: %s stopped between two pieces of its split launch",
                       launch.function->signature->name);
    pthread_mutex_unlock(&device->splits.lock);
    PRT_TRY(status);

    on->units = units;
    self->queued += units;
    return PTXRT_OK;
}

/* A piece gets the processors as the one before it ends, so its time runs from then. */
static ptxrt_status finish_piece(split *self, lane *on, ptxrt_error **error) {
    prt_device *base = self->kernel->device->base;
    PRT_TRY(base->backend->queue_wait(base, on->queue, INT64_MAX, error));
    int64_t now = prt_now_ns();
    resize(self, on->units, now - self->last_end);
    self->last_end = now;

    self->done += on->units;
    on->units = 0;
    self->kernel->progress = thousandths_done(self);
    return PTXRT_OK;
}

static ptxrt_status run_pieces(split *self, ptxrt_error **error) {
    prt_device *base = self->kernel->device->base;
    for (int i = 0; i < LANES; i++)
        PRT_TRY(base->backend->queue_create(base, 0, &self->lanes[i].queue, error));

    self->last_end = prt_now_ns();
    for (unsigned turn = 0; self->done < self->total; turn++) {
        lane *on = &self->lanes[turn % LANES];
        if (on->units > 0)
            PRT_TRY(finish_piece(self, on, error));
        if (self->queued < self->total)
            PRT_TRY(start_piece(self, on, error));
    }
    return PTXRT_OK;
}

/* After a failure, a wait also collects what the caller would otherwise be told a second time. */
static void close_lanes(split *self, bool has_failed) {
    prt_device *base = self->kernel->device->base;
    for (lane *on = self->lanes; on < self->lanes + LANES && on->queue; on++) {
        if (has_failed)
            (void)base->backend->queue_wait(base, on->queue, INT64_MAX, NULL);
        base->backend->queue_destroy(base, on->queue);
    }
}

static ptxrt_status prepare(split *self, const ptxrt_stream *stream, ptxrt_error **error) {
    prt_device *base = self->kernel->device->base;
    ptxrt_status status = measure_grid(self, error);
    if (status == PTXRT_OK && base->backend->prepare_split)
        status =
            base->backend->prepare_split(base, prt_queue_of(stream), self->whole->function, error);
    if (status != PTXRT_OK) {
        prt_name_kernel(self->kernel, error);
        return status;
    }
    prt_queue *queue = stream ? stream->queue : base->default_queue;
    return base->backend->queue_wait(base, queue, INT64_MAX, error);
}

ptxrt_status prt_launch_split(ptxrt_kernel *kernel, const ptxrt_launch_options *options,
                              const prt_launch *launch, ptxrt_error **error) {
    prt_splits *splits = &kernel->device->splits;
    split self = {.kernel = kernel,
                  .whole = launch,
                  .budget_ns = options->split_ms * 1e6,
                  .cancels = splits->cancels};
    kernel->progress = 0;
    PRT_TRY(prepare(&self, options->stream, error));

    splits->running++;
    ptxrt_status status = run_pieces(&self, error);
    close_lanes(&self, status != PTXRT_OK);
    splits->running--;
    return status;
}

bool prt_cancel_splits(ptxrt_device *device) {
    pthread_mutex_lock(&device->splits.lock);
    bool has_any = device->splits.running > 0;
    device->splits.cancels++;
    pthread_mutex_unlock(&device->splits.lock);
    return has_any;
}
