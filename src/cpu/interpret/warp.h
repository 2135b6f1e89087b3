/* A running launch: its blocks, their warps, and the groups into which a warp's lanes diverge. */
#ifndef PRT_CPU_WARP_H
#define PRT_CPU_WARP_H

#include "cpu/check/shadow.h"
#include "cpu/lower/program.h"

#define PRT_U32S(row) ((uint32_t *)(row))
#define PRT_U64S(row) ((uint64_t *)(row))

enum {
    PRT_ROW_ALIGNMENT = 64,
    PRT_NAMED_BARRIERS = 16,
    PRT_BARRIERS = PRT_NAMED_BARRIERS + 8, /* then one for each warpgroup */
    PRT_CACHED_REGIONS = 32,
    PRT_SURE_REPEATS = 4,
    PRT_TURN = 4096 /* backward branches and returns, before a warp lets others run */
};

enum {
    PRT_OP_GUARDED = 1,
    PRT_OP_INVERTED = 2, /* the guard */
    PRT_OP_BLENDS = 4,   /* the inactive lanes of `d` matter */
    PRT_OP_MAY_FAULT = 8,
    PRT_OP_BRANCHES = 16, /* by with.words[0] ops */
    PRT_OP_CONTROLS = 32,
    PRT_OP_EXCHANGES = 64, /* a control op that the whole warp passes with no wait */
    PRT_OP_CALLS = 128
};

enum {
    PRT_ACCESS_READ = 1,
    PRT_ACCESS_WRITE = 2,
    PRT_ACCESS_STRONG = 4, /* atomic or volatile */
    PRT_ACCESS_RELEASE = 8,
    PRT_ACCESS_VOLATILE = 16,
    PRT_ACCESS_COMPARES = 32,   /* a compare-and-swap */
    PRT_ACCESS_CLUSTER = 64,    /* .shared::cluster, which may reach another block */
    PRT_ACCESS_BARRIER = 128,   /* of an mbarrier, where only a wait that succeeds acquires */
    PRT_ACCESS_FOR_BLOCK = 256, /* its scope is .cta */
    PRT_ACCESS_FOR_CLUSTER = 512,
    PRT_ACCESS_NARROW = PRT_ACCESS_FOR_BLOCK | PRT_ACCESS_FOR_CLUSTER,
    PRT_ACCESS_SWAPS = 1024,      /* an exchange or a compare-and-swap */
    PRT_ACCESS_ASYNC = 2048,      /* the write of a cp.async */
    PRT_ACCESS_MAY_SPIN = 4096,   /* a plain load, which is strong only if its value is tested */
    PRT_ACCESS_OPTIONAL = 1 << 15 /* if it is bad, a checked kernel goes on without it */
};

enum { PRT_MOST_FINDINGS = 10 };

typedef struct prt_cpu_finding {
    const prt_site *site, *other;
    _Atomic uint64_t block;
    uint64_t order;
    ptxrt_error *report;
    bool may_be_effect;
} prt_cpu_finding;

typedef struct prt_cpu_run_state {
    const prt_cpu_kernel *kernel;
    uint32_t grid[3], block[3], threads, dynamic_shared;
    prt_piece piece; /* where `grid` lies in the grid that the kernel sees */
    char *params;
    uint32_t cluster[3], cluster_size;
    bool has_explicit_cluster;
    uint64_t cluster_count;
    uint64_t grid_workspace; /* where a cooperative grid synchronises; else 0 */
    uint32_t resident;       /* the most clusters that a worker keeps at once */
    uint64_t batch;          /* how many clusters a worker claims at once */
    uint64_t serial;
    atomic_bool stops, has_printed;
    char apart[128]; /* keeps what workers write off the cache lines that they read */
    atomic_uint_fast64_t next_cluster;
    atomic_uint_fast64_t stack_bytes; /* of all workers' frames and local memory */
    pthread_mutex_t lock;
    ptxrt_error *fault;
    uint64_t fault_block;
    struct prt_cpu_launch_races *races; /* NULL unless checking */
    /* findings.c's own */
    _Atomic int64_t deadline; /* or 0 */
    atomic_uint finding_count;
    uint64_t findings_worded;
    prt_cpu_finding findings[PRT_MOST_FINDINGS];
} prt_cpu_run_state;

/* One call of a routine, by the lanes that made it together. */
typedef struct prt_cpu_frame {
    struct prt_cpu_frame *parent;
    const prt_cpu_routine *routine;
    const prt_cpu_op *call; /* in the parent */
    char *rows;
    prt_cpu_marks *marks; /* these two follow the rows, in a checked routine */
    prt_cpu_unset (*unset)[PRT_LANES];
    size_t capacity, total; /* bytes of rows: allocated here, and in use with all callers */
    uint32_t lanes;         /* those that have neither returned nor exited */
    uint32_t depth, local_base;
    bool is_kept;
    uint32_t saved_top[PRT_LANES];
} prt_cpu_frame;

typedef struct prt_cpu_group {
    const prt_cpu_op *pc;
    prt_cpu_frame *frame;
    uint32_t mask;
} prt_cpu_group;

/* What lanes leave for one another in a shuffle, vote, match or reduction. */
typedef struct prt_cpu_exchange {
    uint32_t waiting, predicates;
    uint32_t members[PRT_LANES], kinds[PRT_LANES];
    uint32_t a[PRT_LANES], b[PRT_LANES], c[PRT_LANES], results[PRT_LANES];
} prt_cpu_exchange;

/* The lanes of a warp that are at a block's barrier, and what it last gave them. */
typedef struct prt_cpu_arrival {
    uint32_t lanes, waiting, votes;
    uint32_t barrier, expected;
    bool is_mixed; /* they are at different barriers, which none can pass */
    uint32_t true_count, thread_count;
} prt_cpu_arrival;

/* Masks of lanes, at the cluster's barrier. */
typedef struct prt_cpu_cluster_arrival {
    uint32_t arrived, waiting;
    uint32_t passed; /* its phase has completed, and they have yet to wait for it */
} prt_cpu_cluster_arrival;

typedef struct prt_cpu_warp {
    prt_cpu_lanes lanes;
    struct prt_cpu_block *block;
    prt_cpu_frame *frame;      /* of the running group, which is the last */
    prt_cpu_frame *kept_frame; /* the kernel's, for block after block; NULL if that is too large */
    uint32_t index, live, group_count;
    uint32_t deferred; /* lanes that spun for long, and now go after the others */
    uint32_t testing;  /* lanes that lately found an mbarrier's phase incomplete */
    int32_t budget;
    uint32_t stalls, polls;
    uint64_t last_seen; /* a digest of the latest volatile or atomic read */
    uint32_t repeats;   /* how often in a row it was the same */
    bool has_started;
    char *local;
    uint32_t local_pitch;
    uint32_t top[PRT_LANES]; /* of each lane's stack */
    uint32_t tid[3][PRT_LANES];
    prt_cpu_arrival arrival;
    prt_cpu_cluster_arrival in_cluster;
    prt_cpu_exchange exchange;
    prt_cpu_group groups[PRT_LANES + 1];
    const prt_site *followed_write; /* the last whose unset bits were noted before it ran */
    prt_cpu_shuffled shuffled;
} prt_cpu_warp;

typedef struct prt_cpu_barrier {
    uint32_t warps, arrivals, expected; /* a mask of those that wait; counts of warps */
    uint32_t true_count, thread_count;
    const prt_site *site; /* when checking: where `thread` reached it as a __syncthreads */
    uint32_t thread;
} prt_cpu_barrier;

typedef struct prt_cpu_block {
    prt_cpu_run_state *run;
    struct prt_cpu_cluster *cluster;
    uint64_t number;
    uint32_t id[3], rank, worker;
    uint32_t warp_count, live_warps;
    bool has_failed, has_polled;
    char *shared;
    size_t shared_plane; /* see PRT_PLANES; 0 unless checking */
    prt_cpu_slot *slots;
    struct prt_cpu_races *races; /* the cluster's; NULL unless checking */
    prt_cpu_frame *spare_frames;
    unsigned frees; /* prt_cpu_addresses.frees when `regions` was last cleared */
    unsigned evictions;
    prt_cpu_region regions[PRT_CACHED_REGIONS];
    prt_cpu_barrier barriers[PRT_BARRIERS];
    prt_cpu_warp warps[];
} prt_cpu_block;

static inline prt_cpu_warp *prt_cpu_warp_of(prt_cpu_lanes *lanes) { return (prt_cpu_warp *)lanes; }

static inline prt_cpu_group *prt_cpu_running(prt_cpu_warp *warp) {
    return &warp->groups[warp->group_count - 1];
}

static inline uint32_t prt_cpu_blocked(const prt_cpu_warp *warp) {
    return warp->arrival.lanes | warp->in_cluster.waiting | warp->exchange.waiting;
}

static inline uint32_t prt_cpu_thread_of(const prt_cpu_warp *warp, unsigned lane) {
    return warp->index * PRT_LANES + lane;
}

static inline const prt_site *prt_cpu_site_of(const prt_cpu_frame *frame, const prt_cpu_op *op) {
    return frame->routine->sites[op - frame->routine->ops];
}

/* Notes that the warp may be waiting for another thread, so that its turn ends sooner. */
static inline void prt_cpu_poll(prt_cpu_warp *warp, bool is_surely_waiting) {
    warp->budget -= is_surely_waiting ? PRT_TURN : PRT_TURN / 32;
    warp->budget = PRT_MAX(warp->budget, 0);
    warp->polls |= is_surely_waiting ? 256 : 64;
}

/* A poll that read `seen`, a digest of addresses and values. A loop that keeps seeing the same is
 * waiting. */
static inline void prt_cpu_poll_value(prt_cpu_warp *warp, const prt_cpu_op *op, uint64_t seen) {
    seen += (uintptr_t)op;
    warp->repeats = seen == warp->last_seen ? warp->repeats + 1 : 0;
    warp->last_seen = seen;
    prt_cpu_poll(warp, warp->repeats >= PRT_SURE_REPEATS);
}

/* block.c */
prt_cpu_block *prt_cpu_block_create(prt_cpu_run_state *run, uint32_t worker);
void prt_cpu_block_start(prt_cpu_block *block, uint64_t number);
/* Runs until a warp's turn ends or none can run. False once the block has finished or the launch
 * must stop. */
bool prt_cpu_block_run(prt_cpu_block *block);
void prt_cpu_block_free(prt_cpu_block *block);

/* warp.c: runs until every lane has exited or is blocked; true if its turn ended first. */
bool prt_cpu_warp_run(prt_cpu_warp *warp);

/* gang.c: runs a warp whose lanes are all together, with the next warps if they are at the same op.
 * False if the warp should go on alone; true after a control op, a fault or the end of a turn. */
bool prt_cpu_run_gang(prt_cpu_warp *first);

/* barriers.c, clusters.c and exchange.c: release what no longer has to wait, now that lanes have
 * exited. */
void prt_cpu_settle_barriers(prt_cpu_warp *warp);
void prt_cpu_settle_cluster(struct prt_cpu_cluster *cluster);
void prt_cpu_settle_exchanges(prt_cpu_warp *warp);

/* system.c: the functions that the driver provides. */
typedef struct prt_cpu_system_call {
    const char *name;
    uint32_t param_count;
    uint64_t (*call)(prt_cpu_warp *warp, const prt_cpu_op *op, unsigned lane, const uint64_t *args);
} prt_cpu_system_call;
enum { PRT_MAX_SYSTEM_PARAMS = 5 };
const prt_cpu_system_call *prt_cpu_find_system_call(prt_span name);

/* report.c */
typedef struct prt_cpu_culprit {
    uint32_t thread;
    const prt_site *site;
    const prt_cpu_frame *frame; /* for its callers; may be NULL */
    const char *remedy;         /* may be NULL */
} prt_cpu_culprit;

prt_cpu_culprit prt_cpu_culprit_at(const prt_cpu_warp *warp, const prt_cpu_op *op, unsigned lane);

/* A report that starts with `what`. The latter stops the launch with it. */
ptxrt_error *prt_cpu_word_report(const prt_cpu_block *block, const prt_cpu_culprit *culprit,
                                 const char *what);
void prt_cpu_report(prt_cpu_block *block, const prt_cpu_culprit *culprit, const char *what);
void prt_cpu_fault(prt_cpu_warp *warp, const prt_cpu_op *op, unsigned lane, const char *format, ...)
    PRT_PRINTF(4, 5);
void prt_cpu_fail_for_memory(prt_cpu_block *block);
void prt_cpu_report_deadlock(const struct prt_cpu_cluster *cluster);
void prt_cpu_append_thread(prt_text *text, const prt_cpu_run_state *run, uint32_t thread);
/* "the shared variable tile (1024 bytes)" */
prt_target_object prt_cpu_slot_object(const prt_cpu_block *block, uint32_t slot);

#endif
