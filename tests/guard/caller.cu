// With callee.cu, this is linked. It is also built as machine code.
#ifdef __CUDACC_RDC__
__device__ void store_elsewhere(int *to, int at, int value);
extern __device__ int bias;
#else
__device__ void store_elsewhere(int *to, int at, int value) { to[at] = value; }
const int bias = 0;
#endif

extern "C" __global__ void store(int *to, int at, int value) {
    store_elsewhere(to, at + blockIdx.x, value + bias);
}
