/* Finding races on shared memory, and reads of shared memory that nothing wrote.
 *
 * Two accesses race if they are by different threads, one is a write, they are not both
 * signals, and no chain of barriers or signals orders them. That does not depend on the order in
 * which warps happened to run. */
#ifndef PRT_CPU_RACES_H
#define PRT_CPU_RACES_H

#include "cpu/machine/cluster.h"

typedef struct prt_cpu_races prt_cpu_races;

/* Gives all of the cluster's blocks the same one. */
bool prt_cpu_races_create(prt_cpu_cluster *cluster);
void prt_cpu_races_free(prt_cpu_races *races);
void prt_cpu_races_start(prt_cpu_races *races);
/* Reports a read of unset memory. That waits for the cluster's end, since a write that comes later
 * shows the true fault to be a race. */
void prt_cpu_races_finish(const prt_cpu_cluster *cluster);

/* Called before the access is made. `data` is in the shared memory of a block of the cluster. */
void prt_cpu_races_access(prt_cpu_warp *warp, const prt_cpu_op *op, unsigned lane, const char *data,
                          const prt_cpu_request *request);

/* An atomic or volatile access, in any space, through which threads may order their work. */
void prt_cpu_races_signal(prt_cpu_warp *warp, unsigned lane, const void *data, unsigned mode);
/* By the active lanes. */
void prt_cpu_races_fence(prt_cpu_warp *warp);
void prt_cpu_races_sync_lanes(prt_cpu_warp *warp, uint32_t lanes);
void prt_cpu_races_reach_barrier(prt_cpu_warp *warp, uint32_t number);
void prt_cpu_races_pass_barrier(prt_cpu_block *block, uint32_t number);
void prt_cpu_races_reach_cluster(prt_cpu_warp *warp, uint32_t lanes);
void prt_cpu_races_pass_cluster(const prt_cpu_cluster *cluster);
void prt_cpu_races_leave_cluster(prt_cpu_warp *warp, uint32_t lanes);
/* The lane has found an mbarrier's phase complete. */
void prt_cpu_races_pass_object(prt_cpu_warp *warp, unsigned lane, const void *barrier);

/* A bulk copy counts as under way until a thread has passed its mbarrier or, if it has none and so
 * reads shared memory, until its warp has waited for its group. */
void prt_cpu_races_begin_copy(prt_cpu_warp *warp, const prt_cpu_op *op, unsigned lane,
                              const char *data, uint32_t size, const void *barrier);
void prt_cpu_races_commit_stores(prt_cpu_warp *warp);
void prt_cpu_races_end_stores(prt_cpu_warp *warp, uint64_t groups_left);

#endif
