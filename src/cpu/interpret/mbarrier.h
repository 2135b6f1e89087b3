/* What instructions that complete on an mbarrier need of it. */
#ifndef PRT_CPU_MBARRIER_H
#define PRT_CPU_MBARRIER_H

#include "cpu/machine/cluster.h"

#define PRT_COMPLETES_BYTES "mbarrier::complete_tx::bytes"

/* One lane, at one op. */
typedef struct prt_cpu_actor {
    prt_cpu_warp *warp;
    const prt_cpu_op *op;
    unsigned lane;
} prt_cpu_actor;

static inline char *prt_cpu_reach_as(const prt_cpu_actor *actor, uint64_t address,
                                     prt_cpu_request request) {
    return prt_cpu_reach(actor->warp, actor->op, actor->lane, address, &request);
}

#define PRT_FAULT(actor, ...) prt_cpu_fault((actor)->warp, (actor)->op, (actor)->lane, __VA_ARGS__)

/* Where an asynchronous copy puts its bytes in shared memory, and the mbarrier that counts them. */
typedef struct prt_cpu_delivery {
    uint64_t to, barrier;
    prt_ptx_space space;
    unsigned mode; /* PRT_ACCESS_ bits besides the write's */
    uint32_t alignment;
    uint32_t ranks; /* of a multicast: the blocks that still lack their copy */
    uint32_t gaps;  /* bytes among them that the copy leaves alone, and does not count */
} prt_cpu_delivery;

/* Counts `size` bytes as arrived, and gives the place that the caller must now fill; NULL after a
 * fault. A multicast serves the lowest of its ranks, and takes that out. */
char *prt_cpu_deliver(const prt_cpu_actor *actor, prt_cpu_delivery *delivery, uint32_t size);

#endif
