// The source of kmeans.ptx, which is committed so that no new compiler changes it.
struct Config {
    int n, k;
    float scale;
};
__constant__ float weights[2];
__device__ unsigned moved;
__global__ void assign(const float *points, const float *centres, int *labels, Config c) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= c.n)
        return;
    int best = 0;
    float least = 1e30f;
    for (int j = 0; j < c.k; j++) {
        float d = 0;
        for (int a = 0; a < 2; a++) {
            float t = points[2 * i + a] - centres[2 * j + a];
            d += weights[a] * t * t * c.scale;
        }
        if (d < least)
            least = d, best = j;
    }
    if (labels[i] != best)
        atomicAdd(&moved, 1);
    labels[i] = best;
}
__global__ void gather(const float *points, const int *labels, float *sums, int *counts, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n)
        return;
    atomicAdd(&sums[2 * labels[i]], points[2 * i]);
    atomicAdd(&sums[2 * labels[i] + 1], points[2 * i + 1]);
    atomicAdd(&counts[labels[i]], 1);
}
__global__ void divide(float *centres, const float *sums, const int *counts, int k) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < 2 * k && counts[i / 2])
        centres[i] = sums[i] / counts[i / 2];
}
