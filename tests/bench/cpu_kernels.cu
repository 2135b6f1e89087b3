// The kernels that cpu_device.c times, written as they would be for a GPU.

extern "C" __global__ void saxpy(const float *x, float *y, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n)
        y[i] = 2.0f * x[i] + y[i];
}

// Squares a matrix.
extern "C" __global__ void matrix_product(const float *a, float *c, int n) {
    constexpr int tile = 16;
    __shared__ float left[tile][tile], right[tile][tile];
    int row = blockIdx.y * tile + threadIdx.y, column = blockIdx.x * tile + threadIdx.x;
    float sum = 0;
    for (int start = 0; start < n; start += tile) {
        left[threadIdx.y][threadIdx.x] = a[row * n + start + threadIdx.x];
        right[threadIdx.y][threadIdx.x] = a[(start + threadIdx.y) * n + column];
        __syncthreads();
        for (int k = 0; k < tile; k++)
            sum += left[threadIdx.y][k] * right[k][threadIdx.x];
        __syncthreads();
    }
    c[row * n + column] = sum;
}

// The products are not fused, so that the counts equal the C loop's.
extern "C" __global__ void mandelbrot(const float *, unsigned *counts, int n) {
    int row = blockIdx.y * blockDim.y + threadIdx.y, column = blockIdx.x * blockDim.x + threadIdx.x;
    float cx = __fmul_rn(column, 3.0f / n) - 2, cy = __fmul_rn(row, 3.0f / n) - 1.5f, x = 0, y = 0;
    unsigned count = 0;
    for (; count < 256; count++) {
        float xx = __fmul_rn(x, x), yy = __fmul_rn(y, y);
        if (xx + yy > 4)
            break;
        y = __fmul_rn(x + x, y) + cy;
        x = xx - yy + cx;
    }
    counts[row * n + column] = count;
}

__device__ float warp_sum(float value) {
    for (int distance = 16; distance; distance /= 2)
        value += __shfl_down_sync(~0u, value, distance);
    return value;
}

// A sum for each block, with one element for each thread.
extern "C" __global__ void shuffle_reduction(const float *x, float *sums, int n) {
    __shared__ float partial[32];
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    float sum = warp_sum(i < n ? x[i] : 0);
    if (threadIdx.x % 32 == 0)
        partial[threadIdx.x / 32] = sum;
    __syncthreads();
    if (threadIdx.x < 32) {
        sum = warp_sum(threadIdx.x < blockDim.x / 32 ? partial[threadIdx.x] : 0);
        if (threadIdx.x == 0)
            sums[blockIdx.x] = sum;
    }
}

extern "C" __global__ void hash(const unsigned *x, unsigned *hashes, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n)
        return;
    unsigned h = x[i] + i;
    for (unsigned round = 0; round < 64; round++) {
        h = (h ^ h >> 16) * 0x85EBCA6Bu;
        h = (h ^ h >> 13) * 0xC2B2AE35u + round;
    }
    hashes[i] = h;
}

// Little but shared memory and barriers, which is the most work for the checks.
extern "C" __global__ void tile(const float *, float *out, int) {
    __shared__ float s[1024];
    float sum = 0;
    int t = threadIdx.x;
    for (int round = 0; round < 32; round++) {
        s[t] = t + round;
        __syncthreads();
        for (int k = 0; k < 32; k++)
            sum += s[(t & ~31) + k] * s[k * 32 % blockDim.x + (t & 31)];
        __syncthreads();
    }
    out[blockIdx.x * blockDim.x + t] = sum;
}
