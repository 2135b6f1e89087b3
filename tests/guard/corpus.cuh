// What the corpus's kernels share. rig.h gives their arguments and their usual shape.
#include <assert.h>
#include <stdint.h>

#define K extern "C" __global__ void
#define USUAL int *a, int *b, int i, int n
#define CALLED __device__ __noinline__

#define T ((int)threadIdx.x)
#define X ((int)(blockIdx.x * blockDim.x + threadIdx.x))

struct Span {
    int count;
    int *data;
};

struct Node {
    Node *next;
    int value;
};

// Hides from the compiler where a value came from, but leaves it plain in the PTX.
template <typename V> __device__ __forceinline__ V opaque(V value) {
    asm volatile("" : "+l"(value));
    return value;
}

__device__ __forceinline__ unsigned shared_address(const void *pointer) {
    return (unsigned)__cvta_generic_to_shared(pointer);
}

#define COPY_ASYNC(to, from, size)                                                                 \
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;\n\tcp.async.wait_all;" ::"r"(      \
                     shared_address(to)),                                                          \
                 "l"(__cvta_generic_to_global(from)), "r"(size)                                    \
                 : "memory")
#define BAR(what, id, count) asm volatile("bar." #what " " #id ", " #count ";" ::: "memory")
