// Clusters and bulk copies as NVIDIA's libraries write them.
#include <cooperative_groups.h>
#include <cuda.h>
#include <cuda/barrier>

namespace cg = cooperative_groups;
namespace cde = cuda::device::experimental;
using block_barrier = cuda::barrier<cuda::thread_scope_block>;

#pragma nv_diag_suppress static_var_with_dynamic_init

// Each block of a cluster holds 16 of the bins.
extern "C" __global__ void __cluster_dims__(4) histogram(int *bins, const int *values) {
    __shared__ int own[16];
    cg::cluster_group cluster = cg::this_cluster();
    if (threadIdx.x < 16)
        own[threadIdx.x] = 0;
    cluster.sync();

    int value = values[cg::this_grid().thread_rank()];
    atomicAdd(cluster.map_shared_rank(own, value / 16) + value % 16, 1);
    cluster.sync();

    if (threadIdx.x < 16)
        atomicAdd(&bins[cluster.block_rank() * 16 + threadIdx.x], own[threadIdx.x]);
}

// Adds a row of 32 numbers to each row of a matrix, in tiles of 8 by 32.
extern "C" __global__ void add_row(const __grid_constant__ CUtensorMap matrix, const int *row) {
    __shared__ alignas(128) int tile[8][32];
    __shared__ alignas(16) int addends[32];
    __shared__ block_barrier barrier;
    cg::thread_block block = cg::this_thread_block();
    if (threadIdx.x == 0) {
        init(&barrier, blockDim.x);
        cde::fence_proxy_async_shared_cta();
    }
    block.sync();

    cuda::memcpy_async(block, addends, row, cuda::aligned_size_t<16>(sizeof addends), barrier);
    block_barrier::arrival_token token;
    if (threadIdx.x == 0) {
        cde::cp_async_bulk_tensor_2d_global_to_shared(tile, &matrix, 0, blockIdx.x * 8, barrier);
        token = cuda::device::barrier_arrive_tx(barrier, 1, sizeof tile);
    } else {
        token = barrier.arrive();
    }
    barrier.wait(std::move(token));

    tile[threadIdx.x / 32][threadIdx.x % 32] += addends[threadIdx.x % 32];
    cde::fence_proxy_async_shared_cta();
    block.sync();
    if (threadIdx.x == 0) {
        cde::cp_async_bulk_tensor_2d_shared_to_global(&matrix, 0, blockIdx.x * 8, tile);
        cde::cp_async_bulk_commit_group();
        cde::cp_async_bulk_wait_group_read<0>();
        barrier.~block_barrier();
    }
}
