#include <cooperative_groups.h>

// Each block reads the number of its cluster's last block from that one's shared memory, and
// stores it with what it knows of its place.
extern "C" __global__ void ask_neighbour(int4 *out) {
    __shared__ int number[1];
    auto cluster = cooperative_groups::this_cluster();
    auto grid = cooperative_groups::this_grid();
    int own = (blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
    number[0] = own;
    cluster.sync();
    int last = *cluster.map_shared_rank(number, cluster.num_blocks() - 1);
    out[own] = make_int4(last, grid.cluster_rank(), grid.num_clusters(), cluster.block_rank());
    cluster.sync();
}
