/* Kernels that need more than the CPU device has. */
#include <cooperative_groups.h>
#include <cuda.h>
#include <cuda/barrier>

__global__ void fetch(float *out, cudaTextureObject_t t, int i) { *out = tex1Dfetch<float>(t, i); }

__global__ void sample1(float *out, cudaTextureObject_t t, float x) { *out = tex1D<float>(t, x); }

__global__ void sample2(float *out, cudaTextureObject_t t, float x, float y) {
    *out = tex2D<float>(t, x, y);
}

__global__ void sample3(float *out, cudaTextureObject_t t, float x, float y, float z) {
    *out = tex3D<float>(t, x, y, z);
}

__global__ void paint(cudaSurfaceObject_t s) {
    surf2Dwrite(10.0f * threadIdx.y + threadIdx.x, s, threadIdx.x * 4, threadIdx.y);
}

__device__ void read_next_block(int *out) {
    __shared__ int mine;
    auto cluster = cooperative_groups::this_cluster();
    mine = blockIdx.x;
    cluster.sync();
    unsigned next = (cluster.block_rank() + 1) % cluster.num_blocks();
    out[blockIdx.x] = *cluster.map_shared_rank(&mine, next);
    cluster.sync();
}

__global__ void neighbours(int *out) { read_next_block(out); }

__global__ void __cluster_dims__(2, 1, 1) pairs(int *out) { read_next_block(out); }

/* Waits a bounded time for `second`, which can only answer if the two overlap. */
__global__ void first(volatile int *flags) {
    cudaTriggerProgrammaticLaunchCompletion();
    for (unsigned long long start = clock64(); !flags[0] && clock64() - start < 200000000;) {
    }
    flags[1] = flags[0];
}

__global__ void second(volatile int *flags) {
    flags[0] = 5;
    __threadfence();
    cudaGridDependencySynchronize();
    flags[2] = flags[1] + 1;
}

__global__ void tile(int *out, const __grid_constant__ CUtensorMap map, int x, int y) {
    __shared__ alignas(128) int box[8];
#pragma nv_diag_suppress static_var_with_dynamic_init
    __shared__ cuda::barrier<cuda::thread_scope_block> done;
    init(&done, 1);
    cuda::device::experimental::fence_proxy_async_shared_cta();
    cuda::device::experimental::cp_async_bulk_tensor_2d_global_to_shared(box, &map, x, y, done);
    done.wait(cuda::device::barrier_arrive_tx(done, 1, sizeof box));
    for (int i = 0; i < 8; i++)
        out[i] = box[i];
}
