#include <cassert>

__device__ unsigned counter = 7;

__global__ void mix(unsigned *out, const unsigned *in, unsigned factor, unsigned count) {
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < count)
        out[i] = in[i] * factor + i;
}

__global__ void add_to_counter(unsigned amount) { counter += amount; }

/* Each of these three faults when it is given the right address. */
__global__ void store(unsigned *out) { *out = 1; }

__global__ void trap_if_null(unsigned *out) {
    if (!out)
        __trap();
}

__global__ void assert_not_null(unsigned *out) { assert(out); }

/* Not clock64, which starts again from 0 when another process's kernel faults. */
__device__ unsigned long long now() {
    unsigned long long time;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(time));
    return time;
}

__global__ void store_late(volatile unsigned *out, unsigned value, unsigned nanoseconds) {
    for (unsigned long long start = now(); now() - start < nanoseconds;) {
    }
    *out = value;
}
