// Built with -G. In each, the last of `a` is reached with 4 threads, and one more with 5.
#define KERNEL extern "C" __global__ void

__device__ __noinline__ void fill(unsigned *to, unsigned count) {
    while (count--)
        *to++ = 1;
}

__device__ __noinline__ unsigned last_before(const unsigned *end) { return end[-1]; }

__device__ __forceinline__ unsigned pick(unsigned i) {
    unsigned a[2][2], b[4];
    fill(a[0], 4);
    fill(b, 4);
    return a[0][i] + last_before(a[0] + 4) + last_before(b + 4);
}

KERNEL read_inlined(unsigned *out) { out[threadIdx.x] = pick(threadIdx.x); }

KERNEL write_in_callee(unsigned *out) {
    unsigned a[4], b[4];
    fill(b, 4);
    fill(a, blockDim.x);
    out[threadIdx.x] = a[0] + b[0];
}
