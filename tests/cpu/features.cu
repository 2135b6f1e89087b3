// Correct kernels, for what the conformance set leaves out. test_features.c has their answers.
#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <cstdio>
#include <cuda/barrier>
#include <cuda_fp16.h>
#include <cuda_pipeline.h>

#pragma nv_diag_suppress static_var_with_dynamic_init

namespace cg = cooperative_groups;

#define KERNEL extern "C" __global__ void

KERNEL grid_sync(unsigned *out) {
    cg::grid_group grid = cg::this_grid();
    unsigned i = grid.thread_rank(), n = grid.size();
    out[i] = i;
    for (int round = 0; round < 3; round++) {
        grid.sync();
        unsigned next = out[(i + blockDim.x) % n];
        grid.sync();
        out[i] = next;
    }
}

KERNEL missing_grid_sync(unsigned *out) {
    cg::grid_group grid = cg::this_grid();
    unsigned i = grid.thread_rank();
    out[i] = i;
    grid.sync();
    out[i] = out[(i + blockDim.x) % grid.size()];
}

// Each block waits for the one after it, which on one worker has not started.
KERNEL chain_of_blocks(volatile unsigned *out) {
    if (threadIdx.x == 0) {
        unsigned after = 0;
        while (blockIdx.x + 1 < gridDim.x && !(after = out[blockIdx.x + 1])) {
        }
        out[blockIdx.x] = after + 1;
    }
}

// Each lane waits for the one after it.
KERNEL chain_of_lanes(volatile unsigned *out) {
    unsigned after = 0;
    while (threadIdx.x + 1 < blockDim.x && !(after = out[threadIdx.x + 1])) {
    }
    out[threadIdx.x] = after + 1;
}

KERNEL shared_lock(unsigned *out) {
    __shared__ unsigned lock, count;
    if (threadIdx.x == 0)
        lock = count = 0;
    __syncthreads();
    while (atomicCAS(&lock, 0, 1)) {
    }
    __threadfence_block();
    count += threadIdx.x;
    __threadfence_block();
    atomicExch(&lock, 0);
    __syncthreads();
    out[threadIdx.x] = count;
}

KERNEL ticket_lock(unsigned *out) {
    volatile unsigned *serving = out + 1, *sum = out + 2;
    unsigned ticket = atomicAdd(out, 1);
    while (*serving != ticket) {
    }
    *sum = *sum + ticket;
    __threadfence();
    *serving = ticket + 1;
}

KERNEL atomics_across_blocks(unsigned *out) {
    atomicAdd(&out[0], 1);
    atomicAdd((float *)&out[1], 1.0f);
    atomicAdd((unsigned long long *)&out[2], 1ull << 31);
    atomicInc(&out[4], 999);
    atomicMin((int *)&out[5], -(int)blockIdx.x);
    if (threadIdx.x == 0) {
        atomicAdd((__half2 *)&out[6], __floats2half2_rn(1, -0.5f));
        for (unsigned short old = 0, seen;
             (seen = atomicCAS((unsigned short *)&out[7], old, old + 1)) != old;)
            old = seen;
    }
}

KERNEL barrier_reductions(unsigned *out) {
    if (threadIdx.x >= 70)
        return;
    out[0] = __syncthreads_count(threadIdx.x % 3 == 0);
    out[1] = __syncthreads_and(threadIdx.x < 69);
    out[2] = __syncthreads_or(threadIdx.x == 69);
    out[3] = __syncthreads_and(threadIdx.x < 70);
}

KERNEL producer_and_consumer(unsigned *out) {
    __shared__ unsigned slot[32];
    unsigned lane = threadIdx.x % 32, sum = 0;
    for (unsigned round = 0; round < 4; round++) {
        if (threadIdx.x >= 64)
            continue;
        if (threadIdx.x >= 32) {
            slot[lane] = lane + round;
            asm volatile("bar.arrive 1, 64;" ::: "memory");
            asm volatile("bar.sync 2, 64;" ::: "memory");
        } else {
            asm volatile("bar.sync 1, 64;" ::: "memory");
            sum += slot[31 - lane];
            asm volatile("bar.arrive 2, 64;" ::: "memory");
        }
    }
    __syncthreads();
    out[threadIdx.x] = sum;
}

KERNEL copy_with_mbarrier(unsigned *out) {
    __shared__ cuda::barrier<cuda::thread_scope_block> barrier;
    __shared__ unsigned tile[96];
    if (threadIdx.x == 0)
        init(&barrier, blockDim.x);
    out[threadIdx.x] = threadIdx.x;
    __syncthreads();
    for (int round = 0; round < 3; round++) {
        cuda::memcpy_async(&tile[threadIdx.x], &out[threadIdx.x], cuda::aligned_size_t<4>(4),
                           barrier);
        barrier.arrive_and_wait();
        out[threadIdx.x] = tile[(threadIdx.x + 11) % 96];
        barrier.arrive_and_wait();
    }
}

KERNEL copy_with_zero_fill(unsigned *out) {
    __shared__ uint4 tile;
    *(uint4 *)out = tile = make_uint4(1, 2, 3, 4);
    __pipeline_memcpy_async(&tile, out, 16, 8);
    __pipeline_commit();
    __pipeline_wait_prior(0);
    *(uint4 *)(out + 4) = tile;
}

__device__ __noinline__ unsigned from_neighbour(unsigned value) {
    return __shfl_xor_sync(~0u, value, 1);
}

KERNEL shuffle_from_two_calls(unsigned *out) {
    if (threadIdx.x % 2)
        out[threadIdx.x] = from_neighbour(threadIdx.x * 2) + 1000;
    else
        out[threadIdx.x] = from_neighbour(threadIdx.x * 3);
}

KERNEL tiles(unsigned *out) {
    cg::thread_block block = cg::this_thread_block();
    unsigned wide = cg::reduce(cg::tiled_partition<64>(block), threadIdx.x, cg::plus<unsigned>());
    unsigned narrow =
        cg::reduce(cg::tiled_partition<8>(block), threadIdx.x, cg::greater<unsigned>());
    out[threadIdx.x] = wide * 1000 + narrow;
}

KERNEL warp_reduction(unsigned *out) {
    __shared__ unsigned sums[32];
    sums[threadIdx.x] = threadIdx.x;
    for (unsigned half = 16; half; half /= 2) {
        __syncwarp();
        if (threadIdx.x < half)
            sums[threadIdx.x] += sums[threadIdx.x + half];
    }
    __syncwarp();
    out[threadIdx.x] = sums[0];
}

struct node {
    unsigned value;
    node *next;
};

KERNEL linked_list(unsigned *out) {
    node *head = nullptr;
    for (unsigned i = 0; i <= threadIdx.x % 7; i++) {
        node *added = (node *)malloc(sizeof(node));
        *added = {i, head};
        head = added;
    }
    for (node *next; head; head = next) {
        out[threadIdx.x] = out[threadIdx.x] * 10 + head->value;
        next = head->next;
        free(head);
    }
}

KERNEL aligned_malloc(unsigned *out) {
    unsigned *block = (unsigned *)__nv_aligned_device_malloc(100, 256);
    block[24] = 7;
    out[0] = block[24] + (size_t)block % 256;
    free(block);
}

KERNEL malloc_too_much(unsigned *out) { out[0] = malloc(size_t(1) << 40) ? 1 : 2; }

__device__ __noinline__ unsigned sum_of(const unsigned *values, unsigned count) {
    return count ? values[0] + sum_of(values + 1, count - 1) : 0;
}

KERNEL stack_allocation(unsigned *out) {
    unsigned count = threadIdx.x % 5 + 1;
    unsigned *values = (unsigned *)alloca(count * sizeof(unsigned));
    for (unsigned i = 0; i < count; i++)
        values[i] = i + threadIdx.x;
    out[threadIdx.x] = sum_of(values, count);
}

__device__ unsigned table[3] = {5, 6, 7};
__constant__ unsigned constants[2] = {8, 9};
__device__ const unsigned *pointers[] = {&table[2], &constants[1]};
__device__ struct __attribute__((packed)) {
    char tag;
    unsigned *pointer;
} packed = {1, &table[1]};

KERNEL addresses_in_initialisers(unsigned *out) {
    out[0] = *pointers[0];
    out[1] = *pointers[1];
    out[2] = *packed.pointer;
}

// The lanes of one load are in four spaces.
KERNEL mixed_spaces(unsigned *out) {
    __shared__ unsigned in_shared;
    unsigned in_local = 3;
    in_shared = 2;
    __syncthreads();
    const unsigned *volatile places[] = {table, &in_shared, &in_local, constants};
    const unsigned *place = places[threadIdx.x % 4];
    out[threadIdx.x] = *place + 10 * (__isGlobal(place) + 2 * __isShared(place) +
                                      4 * __isLocal(place) + 8 * __isConstant(place));
}

KERNEL print(unsigned *out) {
    out[0] = printf("%d|%5u|%-4x|%lld|%c|%.2f|%e|%6.3s|%%|%hd|%+05d\n", -1, 2u, 255, -(1ll << 40),
                    'A', 1.005f, 1e10, "abcdef", 65537, 42);
}
