__device__ int bias = 100;

__device__ void store_elsewhere(int *to, int at, int value) { to[at] = value; }
