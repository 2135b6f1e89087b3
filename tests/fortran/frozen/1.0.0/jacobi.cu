// The source of jacobi.ptx, for reading. Neither is ever rebuilt or edited.
struct Grid {
    int nx, ny;
};

struct Probe {
    int i, j;
    double value;
};

__constant__ double weights[4];
__device__ double residual;

__global__ void sweep(double *out, const double *in, Grid grid) {
    int i = blockIdx.x * blockDim.x + threadIdx.x + 1,
        j = blockIdx.y * blockDim.y + threadIdx.y + 1;
    if (i >= grid.nx - 1 || j >= grid.ny - 1)
        return;
    int k = i + j * grid.nx;
    out[k] = weights[0] * in[k - 1] + weights[1] * in[k + 1] + weights[2] * in[k - grid.nx] +
             weights[3] * in[k + grid.nx];
}

__global__ void change(const double *a, const double *b, int n) {
    extern __shared__ double sums[];
    int t = threadIdx.x, i = blockIdx.x * blockDim.x + t;
    sums[t] = i < n ? fabs(a[i] - b[i]) : 0;
    for (int half = blockDim.x / 2; half; half /= 2) {
        __syncthreads();
        if (t < half)
            sums[t] += sums[t + half];
    }
    if (t == 0)
        atomicAdd(&residual, sums[0]);
}

__global__ void sample(Probe *probes, const double *u, Grid grid) {
    Probe &probe = probes[threadIdx.x];
    probe.value = u[probe.i - 1 + (probe.j - 1) * grid.nx];
}

extern "C" __global__ void add_to(int *values, int amount) {
    if (values)
        values[threadIdx.x] += amount;
}
