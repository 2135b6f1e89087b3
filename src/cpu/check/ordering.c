/* What is before what: vector clocks over a cluster's threads, and releases between clusters. */
#include "cpu/check/race_state.h"
#include "cpu/device.h"

/* The clocks after those of signals. Each block's barriers follow. */
enum { CLUSTER_REACHED = PRT_SIGNAL_CLOCKS, CLUSTER_PASSED, SCRATCH, FIRST_BARRIER };

/* ---- Starting and ending --------------------------------------------------------------------- */

static prt_cpu_launch_races *join_launch(prt_cpu_run_state *run) {
    uint64_t bytes = prt_cpu_addresses_used(run->kernel->program->addresses);
    pthread_mutex_lock(&run->lock);
    prt_cpu_launch_races *made = run->races ? NULL : prt_alloc(1, sizeof *made);
    if (made && prt_cpu_history_init(&made->history, bytes)) {
        prt_cpu_releases_init(&made->releases);
        run->races = made;
    } else {
        prt_free(made);
    }
    prt_cpu_launch_races *launch = run->races;
    pthread_mutex_unlock(&run->lock);
    return launch;
}

void prt_cpu_races_end_launch(prt_cpu_run_state *run) {
    if (!run->races)
        return;
    prt_cpu_history_free(&run->races->history);
    prt_cpu_releases_free(&run->races->releases);
    prt_free(run->races);
    run->races = NULL;
}

static size_t line_count(const prt_cpu_races *races) {
    return (size_t)races->block_size * races->cluster->size / PRT_LINE + 1;
}

bool prt_cpu_races_create(prt_cpu_cluster *cluster) {
    prt_cpu_races *races = prt_alloc(1, sizeof *races);
    if (!races)
        return false;
    const prt_cpu_block *first = cluster->blocks[0];
    races->cluster = cluster;
    races->block_threads = first->warp_count * PRT_LANES;
    races->block_size = first->run->kernel->dynamic_offset + first->run->dynamic_shared;
    races->threads = races->block_threads * cluster->size;

    size_t threads = races->threads, clocks = FIRST_BARRIER + (size_t)PRT_BARRIERS * cluster->size;
    races->times = (threads + clocks) * threads;
    races->known = prt_alloc(races->times, sizeof *races->known);
    races->lines = prt_alloc(line_count(races), sizeof *races->lines);
    races->of_thread = prt_alloc(threads, sizeof *races->of_thread);
    races->of_warp = prt_alloc(threads / PRT_LANES, sizeof *races->of_warp);
    races->launch = join_launch(first->run);
    if (!races->known || !races->lines || !races->of_thread || !races->of_warp || !races->launch) {
        prt_cpu_races_free(races);
        return false;
    }
    races->clocks = races->known + threads * threads;
    races->recorder.history = &races->launch->history;
    for (uint32_t rank = 0; rank < cluster->size; rank++)
        cluster->blocks[rank]->races = races;
    return true;
}

void prt_cpu_races_free(prt_cpu_races *races) {
    if (!races)
        return;
    for (uint32_t i = 0; races->of_warp && i < races->threads / PRT_LANES; i++) {
        prt_free(races->of_warp[i].pending[0].items);
        prt_free(races->of_warp[i].pending[1].items);
    }
    prt_free(races->known);
    prt_free(races->lines);
    prt_free(races->of_thread);
    prt_free(races->of_warp);
    prt_free(races->deferred);
    prt_free(races);
}

void prt_cpu_races_start(prt_cpu_races *races) {
    if (races->now > INT32_MAX) {
        memset(races->known, 0, races->times * sizeof *races->known);
        memset(races->lines, 0, line_count(races) * sizeof *races->lines);
        memset(races->of_thread, 0, races->threads * sizeof *races->of_thread);
        memset(races->released, 0, sizeof races->released);
        races->now = races->crossed = 0;
    }
    races->number = (uint32_t)races->cluster->blocks[0]->number;
    races->floor = races->now++;
    races->start = races->now;
    races->wide_fence = races->written = 0;
    races->pending_count[0] = races->pending_count[1] = 0;
    races->copy_count = races->deferred_count = 0;
    races->common_news = races->any_news = (prt_cpu_news){0};
    races->listener = NULL;
    for (uint32_t i = 0; i < races->threads / PRT_LANES; i++) {
        prt_cpu_warp_state *state = &races->of_warp[i];
        state->fenced = (prt_cpu_fences){0};
        state->news = (prt_cpu_news){0};
        state->pending[0].count = state->pending[1].count = 0;
    }
}

/* ---- Clocks ---------------------------------------------------------------------------------- */

static uint32_t *row(const prt_cpu_races *races, uint32_t *table, size_t index) {
    return table + index * races->threads;
}

static void join(uint32_t *to, const uint32_t *from, uint32_t count) {
    PRT_INDEPENDENT for (uint32_t i = 0; i < count; i++) to[i] = PRT_MAX(to[i], from[i]);
}

/* The threads that `thread` may have heard of since the last full barrier. */
static uint32_t horizon(const prt_cpu_races *races, uint32_t thread, uint32_t *out_first) {
    bool is_wide = races->crossed > races->floor;
    *out_first = is_wide ? 0 : thread / PRT_LANES * PRT_LANES;
    return is_wide ? races->threads : PRT_LANES;
}

static void release(prt_cpu_races *races, uint32_t thread, uint32_t *clock, uint32_t time) {
    uint32_t first = 0, count = horizon(races, thread, &first);
    join(clock + first, row(races, races->known, thread) + first, count);
    clock[thread] = PRT_MAX(clock[thread], time);
}

static void acquire(prt_cpu_races *races, uint32_t thread, const uint32_t *clock) {
    join(row(races, races->known, thread), clock, races->threads);
    races->crossed = races->of_thread[thread].heard_all = races->now;
    prt_cpu_listen(races);
    races->of_warp[thread / PRT_LANES].news = races->any_news;
}

static void release_lanes(const prt_cpu_warp *warp, uint32_t lanes, size_t clock) {
    prt_cpu_races *races = warp->block->races;
    PRT_EACH_OF(lane, lanes) {
        release(races, prt_cpu_racer(warp, lane), row(races, races->clocks, clock), races->now);
    }
}

static void acquire_lanes(const prt_cpu_warp *warp, uint32_t lanes, size_t clock) {
    prt_cpu_races *races = warp->block->races;
    PRT_EACH_OF(lane, lanes) {
        acquire(races, prt_cpu_racer(warp, lane), row(races, races->clocks, clock));
    }
}

/* ---- Fences and signals ---------------------------------------------------------------------- */

void prt_cpu_races_fence(prt_cpu_warp *warp, unsigned mode) {
    prt_cpu_races *races = warp->block->races;
    uint32_t wide = mode & PRT_ACCESS_NARROW ? 0 : races->now;
    PRT_EACH_OF(lane, warp->lanes.mask) {
        prt_cpu_fences *own = &races->of_thread[prt_cpu_racer(warp, lane)].fenced;
        *own = (prt_cpu_fences){races->now, PRT_MAX(own->wide, wide)};
    }
    prt_cpu_fences *fenced = &prt_cpu_state_of(warp)->fenced;
    *fenced = (prt_cpu_fences){races->now, PRT_MAX(fenced->wide, wide)};
    races->wide_fence = PRT_MAX(races->wide_fence, wide);
    races->now++;
}

void prt_cpu_listen(prt_cpu_races *races) {
    if (!races->listener)
        return;
    for (uint32_t at = 0; at < races->listened_size; at += PRT_WORD) {
        prt_cpu_news news = prt_cpu_news_at(&races->launch->releases, races->listened + at);
        prt_cpu_add_news(&races->listener->news, news);
        prt_cpu_add_news(&races->any_news, news);
    }
    races->listener = NULL;
}

static prt_cpu_news news_of(const prt_cpu_races *races, uint32_t thread) {
    prt_cpu_news news = races->common_news;
    prt_cpu_add_news(&news, races->of_warp[thread / PRT_LANES].news);
    return news;
}

/* The fence may be another thread's: often all fence, meet at a barrier, and leave one to signal.
 */
static void publish(prt_cpu_warp *warp, uint32_t thread, uint64_t address, unsigned mode) {
    prt_cpu_races *races = warp->block->races;
    const prt_cpu_thread_state *own = &races->of_thread[thread];
    prt_cpu_release made = {.address = address,
                            .first_thread = thread / PRT_LANES * PRT_LANES,
                            .lanes = 1U << thread % PRT_LANES,
                            .time = races->now,
                            .own = races->now,
                            .warp = own->heard_warp,
                            .all = PRT_MAX(races->floor, own->heard_all)};
    /* A slow block must not hear of a quick one's arrival at the next barrier. */
    const prt_cpu_run_state *run = warp->block->run;
    if (run->grid_workspace && address - run->grid_workspace < PRT_GRID_WORKSPACE)
        made.quorum = (uint32_t)run->cluster_count * run->cluster_size;
    /* Loads are done by the next barrier, so a flag stored after that needs no fence to let other
     * blocks overwrite what they read. CUB's selection in place relies on it. */
    made.reads = mode & PRT_ACCESS_READ ? 0 : made.all;
    if (!(mode & PRT_ACCESS_RELEASE)) {
        made.own = own->fenced.wide;
        made.warp = PRT_MIN(made.warp, prt_cpu_state_of(warp)->fenced.wide);
        made.all = PRT_MIN(made.all, races->wide_fence);
    }
    if (PRT_MAX(PRT_MAX(made.own, made.warp), PRT_MAX(made.all, made.reads)) >= races->start &&
        !prt_cpu_publish(&races->launch->releases, races->number, made, news_of(races, thread),
                         &prt_cpu_state_of(warp)->latest_release))
        prt_cpu_fail_for_memory(warp->block);
}

/* The reader needs no fence: NVIDIA's own last-block reduction has none. */
static void signal_word(prt_cpu_warp *warp, unsigned lane, uint64_t key, bool is_global,
                        unsigned mode) {
    prt_cpu_races *races = warp->block->races;
    uint32_t thread = prt_cpu_racer(warp, lane);
    size_t clock = key / PRT_WORD % PRT_SIGNAL_CLOCKS;
    bool learns = (mode & PRT_ACCESS_READ) && !(mode & PRT_ACCESS_BARRIER);
    bool is_wide = is_global && !(mode & PRT_ACCESS_NARROW);
    if (learns && races->released[clock] > races->floor)
        acquire_lanes(warp, 1U << lane, clock);
    if (!(mode & PRT_ACCESS_WRITE))
        return;

    /* Locks in shared memory are often written with no fence, and work. */
    bool is_release = (mode & PRT_ACCESS_RELEASE) || (!is_global && (mode & PRT_ACCESS_SWAPS));
    if (is_wide)
        publish(warp, thread, key, mode);
    if (is_release || prt_cpu_state_of(warp)->fenced.any > races->floor) {
        release(races, thread, row(races, races->clocks, clock),
                is_release ? races->now : races->of_thread[thread].fenced.any);
        races->released[clock] = races->now++;
    }
}

/* Each word is a signal, since its reader and its writer may use different widths. */
void prt_cpu_signal(prt_cpu_warp *warp, unsigned lane, uint64_t key, uint32_t size, bool is_global,
                    unsigned mode) {
    prt_cpu_races *races = warp->block->races;
    for (uint32_t at = 0; at < (mode & PRT_ACCESS_BARRIER ? 1 : size); at += PRT_WORD)
        signal_word(warp, lane, key + at, is_global, mode);
    if (is_global && (mode & PRT_ACCESS_READ) &&
        !(mode & (PRT_ACCESS_BARRIER | PRT_ACCESS_NARROW))) {
        races->listener = prt_cpu_state_of(warp);
        races->listened = key;
        races->listened_size = size;
    }
}

/* ---- Barriers -------------------------------------------------------------------------------- */

void prt_cpu_races_sync_lanes(prt_cpu_warp *warp, uint32_t lanes) {
    prt_cpu_races *races = warp->block->races;
    uint32_t *clock = row(races, races->clocks, SCRATCH), first = 0;
    uint32_t count = horizon(races, prt_cpu_racer(warp, 0), &first);
    memset(clock + first, 0, count * sizeof *clock);
    release_lanes(warp, lanes, SCRATCH);
    uint32_t heard_all = 0;
    PRT_EACH_OF(lane, lanes) {
        heard_all = PRT_MAX(heard_all, races->of_thread[prt_cpu_racer(warp, lane)].heard_all);
    }
    PRT_EACH_OF(lane, lanes) {
        memcpy(row(races, races->known, prt_cpu_racer(warp, lane)) + first, clock + first,
               count * sizeof *clock);
        races->of_thread[prt_cpu_racer(warp, lane)].heard_warp = races->now;
        races->of_thread[prt_cpu_racer(warp, lane)].heard_all = heard_all;
    }
    races->now++;
}

static size_t barrier_clock(const prt_cpu_block *block, uint32_t number) {
    return FIRST_BARRIER + (size_t)block->rank * PRT_BARRIERS + number;
}

void prt_cpu_races_reach_barrier(prt_cpu_warp *warp, uint32_t number) {
    if (!warp->arrival.expected && warp->arrival.waiting)
        return;
    release_lanes(warp, warp->live, barrier_clock(warp->block, number));
    warp->block->races->now++;
}

void prt_cpu_races_pass_barrier(prt_cpu_block *block, uint32_t number) {
    prt_cpu_races *races = block->races;
    uint32_t warps = block->barriers[number].warps;
    bool is_for_all = (uint32_t)__builtin_popcount(warps) == block->live_warps;
    if (is_for_all && block->cluster->size == 1) {
        prt_cpu_listen(races);
        races->common_news = races->any_news;
        races->floor = races->now++;
        return;
    }
    size_t clock = barrier_clock(block, number);
    for (uint32_t index = 0; is_for_all && index < block->warp_count; index++)
        release_lanes(&block->warps[index], PRT_ALL_LANES, clock);
    races->now++;
    PRT_EACH_OF(index, warps) acquire_lanes(&block->warps[index], block->warps[index].live, clock);
}

void prt_cpu_races_reach_cluster(prt_cpu_warp *warp, uint32_t lanes) {
    release_lanes(warp, lanes, CLUSTER_REACHED);
    warp->block->races->now++;
}

void prt_cpu_races_pass_cluster(const prt_cpu_cluster *cluster) {
    prt_cpu_races *races = cluster->blocks[0]->races;
    PRT_EACH_WARP(warp, cluster) release_lanes(warp, ~warp->live, CLUSTER_REACHED);
    memcpy(row(races, races->clocks, CLUSTER_PASSED), row(races, races->clocks, CLUSTER_REACHED),
           races->threads * sizeof *races->clocks);
}

void prt_cpu_races_leave_cluster(prt_cpu_warp *warp, uint32_t lanes) {
    acquire_lanes(warp, lanes, CLUSTER_PASSED);
}

/* ---- Comparing accesses ---------------------------------------------------------------------- */

uint32_t prt_cpu_find_unordered(prt_cpu_races *races, const prt_cpu_record *earlier, bool wrote,
                                const prt_cpu_record *later, uint64_t address, uint32_t size) {
    uint64_t step = UINT64_C(1) << PRT_MIN(earlier->shift, later->shift);
    for (uint64_t at = address; at - address < size; at = (at | (step - 1)) + 1) {
        uint32_t first = prt_cpu_thread_at(earlier, at), second = prt_cpu_thread_at(later, at);
        if (earlier->cluster == races->number) {
            if (first != second && earlier->time > row(races, races->known, second)[first])
                return (uint32_t)(at - address);
            continue;
        }
        prt_cpu_cover cover = prt_cpu_find_release(&races->launch->releases, news_of(races, second),
                                                   earlier->cluster, first, earlier->time, wrote);
        if (cover != PRT_COVERS_THREAD)
            return cover == PRT_COVERS_ALL ? size : (uint32_t)(at - address);
    }
    return size;
}
