#include <cuComplex.h>
#include <cuda_fp16.h>

#define EACH(i, n) for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < (n); i = (n))

__global__ void add(int *c, const int *a, const int *b, int n) { EACH(i, n) c[i] = a[i] + b[i]; }

__global__ void add_into_last(const int *a, const int *b, int *c) {
    c[threadIdx.x] = a[threadIdx.x] + b[threadIdx.x];
}

__global__ void copy_one(int *to, int *from) { *to = *from; }

__global__ void scale(float *x, float factor, int n) { EACH(i, n) x[i] *= factor; }

extern "C" __global__ void plain_scale(float *x, float factor, int n) { EACH(i, n) x[i] *= factor; }

template <typename T> __global__ void store(T *out, T value) { *out = value; }
template __global__ void store(signed char *, signed char);
template __global__ void store(unsigned char *, unsigned char);
template __global__ void store(int *, int);
template __global__ void store(unsigned *, unsigned);
template __global__ void store(long long *, long long);
template __global__ void store(unsigned long long *, unsigned long long);
template __global__ void store(float *, float);
template __global__ void store(double *, double);
template __global__ void store(bool *, bool);
template __global__ void store(__half *, __half);
template __global__ void store(cuFloatComplex *, cuFloatComplex);
template __global__ void store(cuDoubleComplex *, cuDoubleComplex);

struct Particle {
    double mass;
    int charge;
};
template __global__ void store(Particle *, Particle);

__global__ void is_null(int *out, const void *pointer) { *out = pointer == nullptr; }

__global__ void launch_shape(int *out) {
    out[0] = gridDim.x, out[1] = gridDim.y, out[2] = gridDim.z;
    out[3] = blockDim.x, out[4] = blockDim.y, out[5] = blockDim.z;
}

__global__ void reverse(int *x) {
    extern __shared__ int staged[];
    staged[threadIdx.x] = x[threadIdx.x];
    __syncthreads();
    x[threadIdx.x] = staged[blockDim.x - 1 - threadIdx.x];
}

__constant__ float weights[4];

__global__ void weigh(float *x) { x[threadIdx.x] *= weights[threadIdx.x]; }

// Runs until the host sets the flag. The bound, which takes seconds, keeps a failed test finite.
__global__ void hold(const volatile int *flag) {
#pragma unroll 1
    for (unsigned long long start = clock64(); !*flag && clock64() - start < 10000000000LL;)
        ;
}

// Takes long enough on a GPU that work which does not wait for it sees the old values.
__global__ void slow_increment(int *x, int n) {
    for (unsigned long long start = clock64(); clock64() - start < 40000000;)
        ;
    EACH(i, n) x[i] += 1;
}
