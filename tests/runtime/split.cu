/* Adds the block's number, plus one, to its own element. */
__global__ void count_blocks(unsigned *out, unsigned *sizes) {
    unsigned number = (blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
    if (threadIdx.x == 0)
        out[number] += number + 1;
    if (threadIdx.x == 0 && number + 1 == gridDim.x * gridDim.y * gridDim.z)
        sizes[0] = gridDim.x, sizes[1] = gridDim.y, sizes[2] = gridDim.z;
}

__global__ void store_from(unsigned *out, unsigned first) {
    if (blockIdx.x >= first)
        out[blockIdx.x] = 1;
}

__global__ void dawdle(unsigned nanoseconds) {
    unsigned long long start, now;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(start));
    do
        asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
    while (now - start < nanoseconds);
}
