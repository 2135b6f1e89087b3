#include "cpu/machine/cluster.h"

#include "base/error.h"
#include "cpu/check/races.h"

/* ---- A launch's clusters --------------------------------------------------------------------- */

/* Gives its size, and 0 for a launch that names none. */
static uint32_t find_shape(const prt_launch *launch, uint32_t shape[3]) {
    const uint32_t *given =
        launch->cluster[0] ? launch->cluster : launch->function->signature->required_cluster;
    for (unsigned axis = 0; axis < 3; axis++)
        shape[axis] = PRT_MAX(given[axis], 1);
    return given[0] * shape[1] * shape[2];
}

ptxrt_status prt_cpu_check_cluster(const prt_launch *launch, ptxrt_error **error) {
    const prt_ptx_bounds *bounds = ((const prt_cpu_kernel *)launch->function)->bounds;
    uint32_t shape[3], size = find_shape(launch, shape);
    if (bounds->needs_cluster && size == 0)
        return prt_fail(error, PTXRT_ERROR_INVALID,
                        "the kernel must be launched in clusters; give a cluster's shape");
    if (bounds->max_cluster > 0 && size > bounds->max_cluster)
        return prt_fail(error, PTXRT_ERROR_INVALID,
                        "the cluster has %u blocks, and the kernel's launch bounds allow %u", size,
                        bounds->max_cluster);
    return PTXRT_OK;
}

void prt_cpu_divide_grid(prt_cpu_run_state *run, const prt_launch *launch) {
    uint32_t size = find_shape(launch, run->cluster);
    run->has_explicit_cluster = size > 0;
    run->cluster_size = PRT_MAX(size, 1);
    run->cluster_count = 1;
    for (unsigned axis = 0; axis < 3; axis++) {
        uint32_t unit = launch->function->signature->counts_clusters ? run->cluster[axis] : 1;
        run->grid[axis] = launch->grid[axis] * unit;
        run->piece.origin[axis] = launch->piece ? launch->piece->origin[axis] * unit : 0;
        run->piece.whole[axis] = (launch->piece ? launch->piece->whole : launch->grid)[axis] * unit;
        run->cluster_count *= run->grid[axis] / run->cluster[axis];
    }
}

/* ---- Running one ----------------------------------------------------------------------------- */

prt_cpu_cluster *prt_cpu_cluster_create(prt_cpu_run_state *run, uint32_t worker) {
    prt_cpu_cluster *cluster = prt_alloc(1, sizeof *cluster);
    if (!cluster)
        return NULL;

    for (; cluster->size < run->cluster_size; cluster->size++) {
        prt_cpu_block *block = prt_cpu_block_create(run, worker);
        if (!block)
            break;
        block->cluster = cluster;
        block->rank = cluster->size;
        cluster->blocks[block->rank] = block;
    }
    if (cluster->size == run->cluster_size &&
        (!run->kernel->program->checks || prt_cpu_races_create(cluster)))
        return cluster;
    prt_cpu_cluster_free(cluster);
    return NULL;
}

/* Clusters, the blocks in one and those of the grid are all numbered with x running fastest. */
static uint64_t block_number(const prt_cpu_run_state *run, uint64_t cluster, uint32_t rank) {
    uint64_t number = 0, step = 1;
    for (unsigned axis = 0; axis < 3; axis++) {
        uint32_t size = run->cluster[axis], count = run->grid[axis] / size;
        number += (cluster % count * size + rank % size) * step;
        cluster /= count;
        rank /= size;
        step *= run->grid[axis];
    }
    return number;
}

void prt_cpu_cluster_start(prt_cpu_cluster *cluster, uint64_t number) {
    const prt_cpu_block *first = cluster->blocks[0];
    for (uint32_t rank = 0; rank < cluster->size; rank++)
        prt_cpu_block_start(cluster->blocks[rank],
                            cluster->size > 1 ? block_number(first->run, number, rank) : number);
    if (cluster->has_arrivals)
        PRT_EACH_WARP(warp, cluster) warp->in_cluster = (prt_cpu_cluster_arrival){0};
    cluster->has_arrivals = cluster->has_mapped = false;
    cluster->vain_tests = 0;
    if (first->races)
        prt_cpu_races_start(first->races);
}

static bool can_go_on(const prt_cpu_cluster *cluster) {
    PRT_EACH_WARP(warp, cluster) {
        if (warp->live & ~prt_cpu_blocked(warp))
            return true;
    }
    return false;
}

bool prt_cpu_cluster_run(prt_cpu_cluster *cluster) {
    prt_cpu_block *unfinished = NULL;
    cluster->has_polled = false;
    for (uint32_t rank = 0; rank < cluster->size; rank++) {
        prt_cpu_block *block = cluster->blocks[rank];
        if (prt_cpu_block_run(block) && !unfinished)
            unfinished = block;
        if (atomic_load_explicit(&block->run->stops, memory_order_relaxed))
            return false;
        cluster->has_polled |= block->has_polled;
    }

    if (unfinished && can_go_on(cluster))
        return true;
    if (unfinished)
        prt_cpu_report_deadlock(cluster);
    return false;
}

void prt_cpu_cluster_free(prt_cpu_cluster *cluster) {
    if (cluster->size > 0)
        prt_cpu_races_free(cluster->blocks[0]->races);
    for (uint32_t rank = 0; rank < cluster->size; rank++)
        prt_cpu_block_free(cluster->blocks[rank]);
    prt_free(cluster);
}

/* ---- Distributed shared memory --------------------------------------------------------------- */

/* 0 for the block's own addresses, and else one more than the rank. */
static uint32_t copy_of(const prt_cpu_block *block, uint32_t address) {
    return prt_cpu_slot_of(address) / block->run->kernel->slot_count;
}

static uint64_t move_to_copy(const prt_cpu_block *block, uint64_t address, uint32_t copy) {
    uint32_t low = (uint32_t)address, span = block->run->kernel->slot_count << PRT_SLOT_SHIFT;
    return address - low + (uint32_t)(low + (copy - copy_of(block, low)) * span);
}

uint32_t prt_cpu_rank_of(const prt_cpu_block *block, uint32_t address) {
    uint32_t copy = copy_of(block, address);
    return copy > 0 ? copy - 1 : block->rank;
}

bool prt_cpu_map_address(prt_cpu_warp *warp, const prt_cpu_op *op, unsigned lane, uint32_t rank,
                         uint64_t *address) {
    const prt_cpu_block *block = warp->block;
    prt_cpu_cluster *cluster = block->cluster;
    uint32_t most_slots = (UINT32_MAX >> PRT_SLOT_SHIFT) / (cluster->size + 2);
    if (block->run->kernel->slot_count > most_slots) {
        prt_cpu_fault(warp, op, lane,
                      "this module's kernels use more than %u shared variables, which is the CPU "
                      "device's limit for clusters of %u blocks",
                      most_slots - PRT_FIRST_COMMON_SLOT, cluster->size);
        return false;
    }
    cluster->has_mapped = true;
    *address =
        move_to_copy(block, *address, rank == block->rank ? 0 : PRT_MIN(rank, cluster->size) + 1);
    return true;
}

static const char *why_out_of_reach(const prt_cpu_block *block, uint32_t rank,
                                    const prt_cpu_request *request) {
    if (rank == block->cluster->size)
        return block->run->has_explicit_cluster ? "a block that the cluster does not have"
                                                : "another block, in a launch with no clusters";
    bool may_leave_block = request->space == PRT_PTX_GENERIC || request->mode & PRT_ACCESS_CLUSTER;
    if (rank != block->rank && !may_leave_block)
        return "another block, by an instruction that reaches only its own";
    /* Pipelines often end with arrivals that nobody waits for, and on a GPU these come in time. */
    bool is_forgiven = (request->mode & PRT_ACCESS_BARRIER) && !block->races;
    if (!block->cluster->blocks[rank]->live_warps && !is_forgiven)
        return "a block that has exited; synchronise the cluster before any block ends";
    return NULL;
}

prt_cpu_block *prt_cpu_find_owner(prt_cpu_warp *warp, const prt_cpu_op *op, unsigned lane,
                                  const prt_cpu_request *request, uint64_t *address) {
    prt_cpu_block *block = warp->block;
    uint32_t rank = prt_cpu_rank_of(block, (uint32_t)*address);
    if (!block->cluster->has_mapped || rank > block->cluster->size)
        return block; /* a wild address, which the bounds check reports */

    const char *why = why_out_of_reach(block, rank, request);
    if (why) {
        prt_cpu_fault(warp, op, lane, "access to the shared memory of %s", why);
        return NULL;
    }
    *address = move_to_copy(block, *address, 0);
    return block->cluster->blocks[rank];
}
