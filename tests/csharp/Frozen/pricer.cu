// The source of pricer.ptx, for reading. Neither is ever rebuilt or edited.
struct Market {
    float rate, volatility;
};

__constant__ float coefficients[5];
__device__ unsigned long long priced;

static __device__ float normal_cdf(float d) {
    float k = 1 / (1 + 0.2316419f * fabsf(d)), sum = 0;
    for (int i = 4; i >= 0; i--)
        sum = k * (coefficients[i] + sum);
    float tail = 0.39894228f * expf(-0.5f * d * d) * sum;
    return d > 0 ? 1 - tail : tail;
}

// Black-Scholes, for a year.
__global__ void price(float *out, const float *spot, float strike, Market market, bool put,
                      size_t n) {
    size_t i = blockIdx.x * (size_t)blockDim.x + threadIdx.x;
    if (i >= n)
        return;
    float v = market.volatility, today = strike * expf(-market.rate);
    float d = logf(spot[i] / today) / v + v / 2;
    float call = spot[i] * normal_cdf(d) - today * normal_cdf(d - v);
    out[i] = put ? call - spot[i] + today : call;
    atomicAdd(&priced, 1ull);
}

extern "C" __global__ void add_to(int *values, int amount) {
    if (values)
        values[threadIdx.y * blockDim.x + threadIdx.x] += amount;
}
