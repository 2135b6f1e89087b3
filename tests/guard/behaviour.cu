// Kernels for the tests of all that surrounds a guarded or split launch.
#include "corpus.cuh"

__device__ int total = 5, history[4];
__device__ int *last_of_history = history + 3;
__constant__ int scale = 2;

K store(int *to, int at, int value) { to[at] = value; }
K store_far(int *to, long long at, int value) { to[at] = value; }
K store_through(int **pointers, int at, int value) { pointers[0][at] = value; }

K accumulate(int at) {
    total += scale;
    history[at] = total;
}

extern "C" __global__ void __launch_bounds__(192) bounded(int *out, Span span, short last) {
    __shared__ int tile[100];
    extern __shared__ int dynamic[];
    tile[T] = dynamic[span.count - 1 - T] = T + last;
    BAR(sync, 1, 64);
    out[T] = tile[63 - T] + dynamic[span.count - 64 + T];
}

// Around the counts of registers at which a block of 1,024 or 512 threads just fits.
template <int COUNT> __global__ void hungry(int *a, const int *b, int n) {
    int values[COUNT];
#pragma unroll
    for (int k = 0; k < COUNT; k++)
        values[k] = b[k] + T;
#pragma unroll 1
    for (int round = 0; round < n; round++) {
#pragma unroll
        for (int k = 0; k < COUNT; k++)
            values[k] = values[k] * values[(k + 1) % COUNT] + round;
        a[T] += b[values[0] & 127];
    }
    int sum = 0;
#pragma unroll
    for (int k = 0; k < COUNT; k++)
        sum ^= values[k];
    a[T] += sum;
}
template __global__ void hungry<48>(int *, const int *, int);
template __global__ void hungry<54>(int *, const int *, int);
template __global__ void hungry<116>(int *, const int *, int);

// ---- Long kernels. Each sets flags[0] as it starts, and flags[1] if it gets to its end. ---------

__device__ __forceinline__ long long now() {
    long long time;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(time));
    return time;
}

#define LONG(name, body)                                                                           \
    K name(volatile int *flags, int ms) {                                                          \
        long long end = now() + ms * 1000000LL;                                                    \
        flags[0] = 1;                                                                              \
        body;                                                                                      \
        flags[1] = 1;                                                                              \
    }

CALLED void wait_until(long long end) {
    while (now() < end) {
    }
}

CALLED int branch_until(long long end, int depth) {
    return depth && now() < end ? branch_until(end, depth - 1) * branch_until(end, depth - 1) : 1;
}

LONG(loop, while (now() < end){})
LONG(loop_in_call, wait_until(end))
LONG(loop_of_barriers, while (__syncthreads_or(now() < end)){})
LONG(loop_of_shuffles, while (__shfl_sync(~0u, now() < end, 0)){})
LONG(loop_before_barrier, if (T == 37) wait_until(end); __syncthreads())
LONG(loop_before_named_barrier, if (T >= 32) wait_until(end); BAR(sync, 1, 64))
LONG(recursion_without_loop, flags[2] = branch_until(end, 60))
LONG(counted_loop, unsigned v = T; for (int k = 0; k < 1 << 30; k++) v = v * v + 1; flags[2] = v)

// ---- Splitting ---------------------------------------------------------------------------------

CALLED int block_number() { return (blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x; }
CALLED int no_number() { return -1; }

K number_blocks(int *out) {
    if (T != 0)
        return;
    out[block_number()] += block_number() * scale + gridDim.z;
    atomicAdd(&total, 1);
    atomicAdd(last_of_history, 1);
}

K number_blocks_indirectly(int *out) {
    int number = opaque(T ? no_number : block_number)();
    if (number >= 0)
        out[number] += number * scale + gridDim.z;
}
