/* Finding races on shared and global memory, and missing waits for asynchronous copies.
 *
 * Two accesses race if they are by different threads, one is a write, they are not both signals
 * whose scopes hold both threads, and no chain of barriers or signals orders them. That does not
 * depend on the order in which warps and blocks happened to run. */
#ifndef PRT_CPU_RACES_H
#define PRT_CPU_RACES_H

#include "base/bytes.h"
#include "cpu/machine/cluster.h"

typedef struct prt_cpu_races prt_cpu_races;

/* Gives all of the cluster's blocks the same one. */
bool prt_cpu_races_create(prt_cpu_cluster *cluster);
void prt_cpu_races_free(prt_cpu_races *races);
void prt_cpu_races_start(prt_cpu_races *races);
/* Once every worker has left the launch. */
void prt_cpu_races_end_launch(prt_cpu_run_state *run);

/* Whether the instruction's name starts so. */
static inline bool prt_cpu_is_named(const prt_site *site, const char *start) {
    return prt_starts_with((prt_bytes){(const uint8_t *)site->name.text, site->name.length}, start);
}

/* Each is called before its access is made, and may itself make a plain store. */

/* One lane's. `data` is where the host reaches the `address`, which is shared or global. */
void prt_cpu_races_access(prt_cpu_warp *warp, const prt_cpu_op *op, unsigned lane,
                          prt_ptx_space space, uint64_t address, char *data,
                          const prt_cpu_request *request);

/* A plain load or store by the active lanes, all in one object. */
typedef struct prt_cpu_spread {
    prt_ptx_space space;
    uint32_t size;    /* of each lane's bytes: a power of two */
    uint64_t address; /* of `data`, if that is global */
    char *data;
    const uint32_t *offsets; /* of each lane from `data`; NULL if they follow one another */
    const char *written;     /* the new bytes, lane after lane; NULL for a load */
} prt_cpu_spread;
void prt_cpu_races_access_lanes(prt_cpu_warp *warp, const prt_cpu_op *op,
                                const prt_cpu_spread *spread);

/* By the active lanes. `mode` has the fence's scope. */
void prt_cpu_races_fence(prt_cpu_warp *warp, unsigned mode);
void prt_cpu_races_sync_lanes(prt_cpu_warp *warp, uint32_t lanes);
void prt_cpu_races_reach_barrier(prt_cpu_warp *warp, uint32_t number);
void prt_cpu_races_pass_barrier(prt_cpu_block *block, uint32_t number);
void prt_cpu_races_reach_cluster(prt_cpu_warp *warp, uint32_t lanes);
void prt_cpu_races_pass_cluster(const prt_cpu_cluster *cluster);
void prt_cpu_races_leave_cluster(prt_cpu_warp *warp, uint32_t lanes);
/* The lane has found an mbarrier's phase complete. */
void prt_cpu_races_pass_object(prt_cpu_warp *warp, unsigned lane, const void *barrier);

/* A write with PRT_ACCESS_ASYNC is under way until its thread has waited for its group. */
void prt_cpu_races_commit_loads(prt_cpu_warp *warp);
/* A negative count also ends those that are in no group yet. */
void prt_cpu_races_end_loads(prt_cpu_warp *warp, int64_t groups_left);

/* A bulk copy counts as under way until a thread has passed its mbarrier or, if it has none and so
 * reads shared memory, until its warp has waited for its group. */
void prt_cpu_races_begin_copy(prt_cpu_warp *warp, const prt_cpu_op *op, unsigned lane,
                              const char *data, uint32_t size, const void *barrier);
void prt_cpu_races_commit_stores(prt_cpu_warp *warp);
void prt_cpu_races_end_stores(prt_cpu_warp *warp, uint64_t groups_left, bool ends_writes);

#endif
