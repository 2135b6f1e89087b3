// Kernels for the tests of the C# and Fortran bindings.
#include <cuda_fp16.h>

__constant__ int coefficients[4] = {1, 2, 3, 4};

__constant__ float gain;

__global__ void quad(float *out, float4 v) { *out = v.w * gain; }

__global__ void weigh(int *out) { out[threadIdx.x] *= coefficients[threadIdx.x]; }

template <typename T> __global__ void scale(T *values, T by, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n)
        values[i] *= by;
}
template __global__ void scale<float>(float *, float, int);
template __global__ void scale<double>(double *, double, int);

__global__ void scalars(double *out, signed char a, short b, int c, long long d, float e, double f,
                        bool g, unsigned h) {
    double all[] = {(double)a, (double)b, (double)c, (double)d, e, f, (double)g, (double)h};
    for (int i = 0; i < 8; i++)
        out[i] = all[i];
}

__global__ void widen(float *out, __half value) { *out = __half2float(value); }

__global__ void split(double *out, double2 z) {
    out[0] = z.x;
    out[1] = z.y;
}

struct Padded {
    bool flag;
    double weight;
    short count;
};

struct Large {
    int values[20];
};

__global__ void structs(double *out, Padded padded, Large large) {
    out[0] = padded.flag;
    out[1] = padded.weight;
    out[2] = padded.count;
    out[3] = large.values[19];
}

__global__ void is_null(int *out, const int *pointer) { *out = pointer == nullptr; }

__global__ void shape(int *out) {
    unsigned all[] = {gridDim.x, gridDim.y, gridDim.z, blockDim.x, blockDim.y, blockDim.z};
    for (int i = 0; i < 6; i++)
        out[i] = all[i];
}

__global__ void reverse(int *values) {
    extern __shared__ int staged[];
    staged[threadIdx.x] = values[threadIdx.x];
    __syncthreads();
    values[threadIdx.x] = staged[blockDim.x - 1 - threadIdx.x];
}

// Runs until the host sets the flag, or for some seconds.
__global__ void hold(volatile int *flag) {
    for (int i = 0; i < 20000000 && !*flag; i++)
        continue;
}

__global__ void fetch(float *out, cudaTextureObject_t texture) {
    out[threadIdx.x] = tex2D<float>(texture, threadIdx.x + 0.5f, 1.5f);
}

__global__ void stamp(cudaSurfaceObject_t surface) { surf2Dwrite(-1.0f, surface, 0, 1); }

// The CPU device refuses this, so loading the module there shows that no kernel was compiled.
__global__ void unrunnable(int *out) { asm("addc.sat.s32 %0, %0, 1;" : "+r"(*out)); }

extern "C" __global__ void plain(int *out, int value) { *out = value; }

struct Huge {
    int values[100];
};

// More arguments than Fortran's `launch` takes, and more bytes than its `ptxrt_arg` copies.
__global__ void many(int *out, Huge huge, int a, int b, int c, int d, int e, int f, int g, int h,
                     int i, int j, int k, int l, int m, int n, int o) {
    *out = huge.values[99] + a + b + c + d + e + f + g + h + i + j + k + l + m + n + 100 * o;
}
