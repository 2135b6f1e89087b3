/* A cluster: the blocks that one worker starts together, and keeps until all have ended. So they
 * reach each other's shared memory with no lock. Most launches have one block in each. */
#ifndef PRT_CPU_CLUSTER_H
#define PRT_CPU_CLUSTER_H

#include "cpu/machine/access.h"

enum { PRT_MAX_CLUSTER = 16 };

typedef struct prt_cpu_cluster {
    struct prt_cpu_cluster *next;
    uint32_t size;
    bool has_polled;     /* in its latest turn, for something that another cluster may do */
    bool has_mapped;     /* an address into another block */
    bool has_arrivals;   /* at its barrier */
    uint64_t vain_tests; /* of mbarriers, since one last changed */
    int64_t vain_since;
    prt_cpu_block *blocks[PRT_MAX_CLUSTER]; /* by rank */
} prt_cpu_cluster;

#define PRT_EACH_WARP(warp, cluster)                                                               \
    for (uint32_t warp##_rank = 0; warp##_rank < (cluster)->size; warp##_rank++)                   \
        for (prt_cpu_warp *warp = (cluster)->blocks[warp##_rank]->warps,                           \
                          *warp##_end = warp + (cluster)->blocks[0]->warp_count;                   \
             warp < warp##_end; warp++)

/* Checks a launch against the kernel's .explicitcluster and .maxclusterrank. */
ptxrt_status prt_cpu_check_cluster(const prt_launch *launch, ptxrt_error **error);
/* Sets the run's grid, piece and clusters. */
void prt_cpu_divide_grid(prt_cpu_run_state *run, const prt_launch *launch);

prt_cpu_cluster *prt_cpu_cluster_create(prt_cpu_run_state *run, uint32_t worker);
void prt_cpu_cluster_start(prt_cpu_cluster *cluster, uint64_t number);
/* Gives each block a turn. False once all have finished or the launch must stop. */
bool prt_cpu_cluster_run(prt_cpu_cluster *cluster);
void prt_cpu_cluster_free(prt_cpu_cluster *cluster);

/* A block's own shared memory has the same addresses in every block. Above them lies a copy of
 * those addresses for each rank, and one more for all ranks that the cluster lacks. */

/* The rank of the block that a shared address is in; the cluster's size or more if in none. */
uint32_t prt_cpu_rank_of(const prt_cpu_block *block, uint32_t address);
/* Moves a shared or generic address to the block of that rank. False after a fault. */
bool prt_cpu_map_address(prt_cpu_warp *warp, const prt_cpu_op *op, unsigned lane, uint32_t rank,
                         uint64_t *address);
/* The block that an access is to, which it then reaches at the changed `address` as its own. NULL
 * after a fault. */
prt_cpu_block *prt_cpu_find_owner(prt_cpu_warp *warp, const prt_cpu_op *op, unsigned lane,
                                  const prt_cpu_request *request, uint64_t *address);

#endif
