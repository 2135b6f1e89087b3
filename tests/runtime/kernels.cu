#include <cooperative_groups.h>
#include <cuda_bf16.h>
#include <cuda_fp16.h>

struct Affine {
    double scale;
    char shift;
};

struct alignas(32) Wide {
    int values[8];
};

__device__ int counter = 7;
namespace tables {
__constant__ float weights[4] = {1, 2, 3, 4};
}

__global__ void add(int *c, const int *a, const int *b, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n)
        c[i] = a[i] + b[i];
}

__global__ void scale(float *x, float factor) { x[threadIdx.x] *= factor; }

extern "C" __global__ void plain(float *x, int n) { *x = n; }

__global__ void affine(double *out, char first, Affine f, Wide wide) {
    *out = first * f.scale + f.shift + wide.values[7];
}

__global__ void numbers(double *out, signed char a, unsigned short b, int c, unsigned long long d,
                        float e, double f, bool g) {
    out[0] = a, out[1] = b, out[2] = c, out[3] = d, out[4] = e, out[5] = f, out[6] = g;
}

__global__ void halves(unsigned short *out, __half a, __nv_bfloat16 b) {
    out[0] = __half_as_ushort(a);
    out[1] = __bfloat16_as_ushort(b);
}

__global__ void pointers(int *is_null, void *a, char *b, float4 *c, Affine *d) {
    *is_null = !a + !b + !c + !d;
}

/* Only one block writes, since ThreadSanitizer would report a race between two. */
__global__ void shape(unsigned *out) {
    if (blockIdx.x | blockIdx.y | blockIdx.z)
        return;
    out[0] = gridDim.x, out[1] = gridDim.y, out[2] = gridDim.z;
    out[3] = blockDim.x, out[4] = blockDim.y, out[5] = blockDim.z;
}

__global__ void __launch_bounds__(64) bounded(unsigned *out) {
    if (blockIdx.x == 0)
        *out = blockDim.x;
}

__global__ void last_shared(int *out, int count) {
    __shared__ int fixed[1024];
    extern __shared__ int dynamic[];
    fixed[threadIdx.x] = 40;
    dynamic[count - 1] = 2;
    __syncthreads();
    *out = fixed[count % blockDim.x] + dynamic[count - 1 - threadIdx.x];
}

__global__ void use_variables(float *out) { *out = tables::weights[2] * ++counter; }

/* Long enough to be running still when the launch returns, and always ends by itself. */
__global__ void slow_store(unsigned *out, unsigned value, unsigned rounds) {
    unsigned x = value;
    for (unsigned i = 0; i < rounds; i++)
        x = x * x + i;
    out[0] = value;
    out[1] = x;
}

__global__ void grid_sum(int *partial, int *out) {
    partial[blockIdx.x] = blockIdx.x + 1;
    cooperative_groups::this_grid().sync();
    if (blockIdx.x == 0)
        for (unsigned i = 0; i < gridDim.x; i++)
            *out += partial[i];
}
