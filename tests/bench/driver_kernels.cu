__global__ void add(int *c, const int *a, const int *b, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n)
        c[i] = a[i] + b[i];
}

__global__ void empty(int *, const int *, const int *, int) {}

__global__ void empty_scale(int *, const int *, float, int) {}

__device__ void take(unsigned long long nanoseconds) {
    unsigned long long start, now;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(start));
    do
        asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
    while (now - start < nanoseconds);
}

// Adds 1 to each of n ints, and takes at least that long.
__global__ void bump(int *x, int n, int nanoseconds) {
    if (blockIdx.x == 0 && threadIdx.x == 0)
        take(nanoseconds);
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x)
        x[i]++;
}

// Fills x, and counts its first element into total.
__global__ void stamp(int *x, int n, int value, int *total) {
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x)
        x[i] = value;
    if (blockIdx.x == 0 && threadIdx.x == 0)
        *total += x[0];
}
