// kernels.fatbin holds this, as ptxrt 1.0.0 wrote it:
//   ptxrt compile kernels.cu --arch sm_90,compute_75 -o kernels.fatbin
struct Line {
    float slope;
    double intercept;
};

__constant__ int table[4];

namespace ns {
template <typename T> __global__ void scale(T *values, T factor, unsigned count) {
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < count)
        values[i] *= factor;
}
template __global__ void scale<float>(float *, float, unsigned);
template __global__ void scale<int>(int *, int, unsigned);
} // namespace ns

__global__ void mix(double *out, Line line, long long a, unsigned long long b, double c,
                    const int *optional) {
    *out = line.slope * a + line.intercept + b + c + (optional ? *optional : table[3]);
}

extern "C" __global__ void reverse(int *values) {
    extern __shared__ int held[];
    held[threadIdx.x] = values[threadIdx.x];
    __syncthreads();
    values[threadIdx.x] = held[blockDim.x - 1 - threadIdx.x];
}
