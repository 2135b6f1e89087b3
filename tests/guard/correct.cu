// Correct kernels that look wrong to a careless guard. Each leaves its results in a.
#include <cooperative_groups.h>
#include <mma.h>
#include <stdio.h>

// Last, since its macros have short names.
#include "corpus.cuh"

__device__ int table[10] = {9, 8, 7, 6, 5, 4, 3, 2, 1, 0};
__constant__ int weights[6] = {1, 2, 3, 4, 5, 6};
__device__ int *pointer_into_table = table + 4;

CALLED int load(const int *from, long long at) { return from[at]; }
CALLED int load_twice(const int *from, long long at) { return 2 * from[at]; }

// ---- Arithmetic on pointers --------------------------------------------------------------------

K last_bytes(USUAL) {
    a[1023 - X] = ((char *)b)[999] + ((short *)b)[499] + ((int2 *)b)[124].y + table[i] + weights[n];
}

K index_from(USUAL) {
    int *based = opaque(b - i);
    a[X] = based[i + X % 250] + load(based, i);
}

K from_the_end(USUAL) { a[X] = opaque(b + 250)[-1 - X % 250]; }
K before_offset(USUAL) { a[X] = b[T - i]; }
K rebuild(USUAL) { a[X] = *(int *)opaque(opaque((uintptr_t)b / 4 + T) * 4); }

K rebuild_from_halves(USUAL) {
    unsigned low = __shfl_sync(~0u, (unsigned)(uintptr_t)(T % 2 ? a + 512 : b), i);
    unsigned high = __shfl_sync(~0u, (unsigned)((uintptr_t)(T % 2 ? a + 512 : b) >> 32), i);
    a[X] = ((int *)((uintptr_t)high << 32 | low))[T];
}

K align_down(USUAL) { a[X] = *(int *)((uintptr_t)(b + T) & ~(uintptr_t)15); }
K difference(USUAL) { a[X] = *(int *)((char *)a + opaque((char *)b - (char *)a) + 4 * T); }
K difference_in_elements(USUAL) { a[X] = a[opaque(b - a) + T]; }
K difference_in_call(USUAL) { a[X] = load(a, opaque(b - a) + T); }
K given_difference(int *a, long long bytes, int i, int n) {
    a[X] = *(int *)((char *)(a + T) + bytes);
}
K rebase(USUAL) { a[X] = *(int *)(opaque((uintptr_t)(a + T) + (uintptr_t)b) - (uintptr_t)a); }
K difference_after_a_distance(int *a, long long bytes, int i, int n) {
    char *far = opaque((char *)(a + T) + bytes);
    a[X] = *(int *)((char *)a + opaque(far - (char *)a));
}
K offset_from_null(int *a, char *null, int *b, int n) {
    a[X] = *(int *)(null + (uintptr_t)(b + T));
}

K swap_by_xor(USUAL) {
    uintptr_t p = (uintptr_t)b, q = (uintptr_t)a;
    for (int round = 0; round < n; round++) {
        p = opaque(p ^ q);
        q = opaque(q ^ p);
        p = opaque(p ^ q);
    }
    ((int *)p)[512 + X] = ((int *)q)[T];
}

K select_by_mask(USUAL) {
    uintptr_t mask = opaque(-(uintptr_t)(T % 2));
    a[X] = ((int *)(((uintptr_t)(a + 512) & mask) | ((uintptr_t)b & ~mask)))[T];
}

K select_by_product(USUAL) {
    uintptr_t is_odd = opaque((uintptr_t)(T % 2));
    a[X] = ((int *)((uintptr_t)b + is_odd * ((uintptr_t)(a + 512) - (uintptr_t)b)))[T];
}

K least_pointer(USUAL) {
    uintptr_t p = (uintptr_t)(a + 512), q = (uintptr_t)b;
    a[X] = ((int *)min(p, q))[T] + ((int *)max(p, q))[T];
}

K tag(USUAL) {
    uintptr_t tagged = opaque((uintptr_t)(b + T) | (uintptr_t)i << 63 | 3);
    a[X] = *(int *)(tagged & (~(uintptr_t)0 >> 1) & ~(uintptr_t)3);
}

K swap_in_loop(USUAL) {
    int *p = a + 512, *q = b;
    for (int round = 0; round < n; round++) {
        a[X] += p[round % 2 ? T : 300 + T];
        int *other = p;
        p = q;
        q = other;
    }
}

// ---- Addresses that are never used -------------------------------------------------------------

K masked(USUAL) {
    int *far = opaque(b + X * (long long)i);
    a[X] = X * (long long)i < 250 ? *far : -1;
}

K unused_null(USUAL) { a[X] = b ? b[X] : -1; }

K leave_early(USUAL) {
    int sum = 0;
    for (int k = 0; k < n; k++) {
        if (k == i)
            break;
        sum += b[k];
    }
    a[X] = sum;
}

K stop_at_value(USUAL) {
    int k = 0;
    while (k < n && b[k] != i)
        k++;
    a[X] = -k;
}

K skip_in_loop(USUAL) {
    int sum = 0;
    for (int k = -n; k < n; k++)
        if ((unsigned)k < 250)
            sum += b[k];
    a[X] = sum;
}

K loop_of_no_rounds(USUAL) {
    int sum = -1;
    for (int k = 0; k < n; k++)
        sum += b[i + k];
    a[X] = sum;
}

K wrap_index(USUAL) {
    int sum = 0;
    for (unsigned k = i; k != (unsigned)n; k++)
        sum += b[k - (unsigned)i] + a[512 + (unsigned char)k];
    a[X] = sum;
}

K prefetch(USUAL) {
    asm volatile("prefetch.global.L2 [%0];" ::"l"(__cvta_generic_to_global(b + i)));
    a[X] = -1;
}

// nvcc reads each of these with one load of 16 bytes.
__constant__ __align__(16) int constant_triple[3] = {1, 2, 3};
__device__ __align__(16) int global_triple[3] = {4, 5, 6};

__device__ __forceinline__ int combine(const int *triple) {
    return triple[0] + triple[1] * triple[2];
}

K widened_loads(USUAL) {
    __shared__ __align__(16) int shared_triple[3];
    if (T < 3)
        shared_triple[T] = T + 7;
    __syncthreads();
    a[X] = combine(constant_triple) + combine(global_triple) + combine(shared_triple) +
           combine((const int *)__builtin_assume_aligned(b + i, 16));
}

K copy_part(USUAL) {
    __shared__ int4 tile[64];
    COPY_ASYNC(tile + T, b + i, n);
    a[X] = tile[T].x + tile[T].y + tile[T].z + tile[T].w - 1;
}

// ---- Other memory ------------------------------------------------------------------------------

K read_int(USUAL) { a[X] = b[X % n]; }
K through_struct(int *a, Span span, int i, int n) { a[X] = span.data[X % span.count]; }
K through_memory(int *a, int **pointers, int i, int n) { a[X] = pointers[1][X % n + i]; }
K through_variable(USUAL) { a[X] = pointer_into_table[T % 10 - 4]; }

K back_from_memory(int *a, int **pointers, int i, int n) { a[X] = pointers[1][-1 - T]; }
K back_from_struct(int *a, Span span, int i, int n) { a[X] = span.data[-1 - T]; }

K container_of(USUAL) {
    __shared__ int *volatile member;
    member = &((Node *)b)[61].value;
    __syncthreads();
    a[X] = *(int *)((char *)member - offsetof(Node, value) - T % 60 * sizeof(Node));
}

struct Numbers {
    int values[16];
};
K index_parameter(int *a, const __grid_constant__ Numbers numbers, int i, int n) {
    a[X] = numbers.values[T % 16] + load(numbers.values, T % 16);
}

CALLED int pick(Numbers numbers, int at) {
    numbers.values[at / 2] += at;
    return numbers.values[at];
}
K index_copy_of_parameter(int *a, Numbers numbers, int i, int n) { a[X] = pick(numbers, T % 16); }

struct Largest {
    int values[(4096 - 16) / sizeof(int)];
};
K most_parameters(int *a, Largest largest, int i, int n) { a[X] = largest.values[1019 - T] - 1; }

K use_heap(USUAL) {
    int *own = (int *)malloc(sizeof(int) * n);
    for (int k = 0; k < n; k++)
        own[k] = b[k] + X;
    a[X] = load(own, n - 1);
    free(own);
}

K any_space(USUAL) {
    __shared__ int tile[64];
    int own[4] = {X, X + 1, X + 2, X + 3};
    tile[T] = -T;
    __syncthreads();
    const int *choices[] = {tile + 60, own, b + 246, table + 6, weights + 2};
    const int *chosen = T % 3 == 0 ? tile + 60 : T % 3 == 1 ? own : b + 246;
    a[X] = choices[T % 5][i] + load(choices[(T + 1) % 5], i) + opaque(chosen)[i];
}

K linked_list(USUAL) {
    Node *nodes = (Node *)b;
    if (T < 62)
        nodes[T] = Node{T ? nodes + T - 1 : nullptr, T};
    __syncthreads();
    int sum = 0;
    for (Node *node = nodes + T % 62; node; node = node->next)
        sum += node->value;
    a[X] = sum;
}

CALLED int sum_frames(const Node *above, int depth) {
    Node own = {(Node *)above, depth};
    if (depth)
        return sum_frames(&own, depth - 1) + own.value;
    int sum = 0;
    for (const Node *node = &own; node; node = node->next)
        sum += node->value;
    return sum;
}
K recursion(USUAL) { a[X] = sum_frames(nullptr, T % n); }

CALLED int sum_on_stack(const int *from, int count) {
    volatile int fixed[2] = {1, 2};
#ifdef __CUDACC_DEBUG__
    int own[16]; // or it would run unguarded
#else
    int *own = (int *)alloca(sizeof(int) * count);
#endif
    for (int k = 0; k < count; k++)
        own[k] = from[k];
    return load(own, count - 1) + fixed[count % 2];
}
K allocate_on_stack(USUAL) { a[X] = sum_on_stack(b, 1 + T % n); }

K print(USUAL) { a[X] = printf("%.0s%.0d", "nothing", i); }

K call_indirectly(USUAL) { a[X] = opaque(T % 2 ? load : load_twice)(T % 3 ? b : a + 512, T); }

struct Shape {
    __device__ virtual int area(const int *sides) const { return sides[0]; }
};
struct Square : Shape {
    __device__ int area(const int *sides) const override { return sides[0] * sides[1]; }
};
K call_virtually(USUAL) {
    Shape shape;
    Square square;
    a[X] = opaque(T % 2 ? &shape : &square)->area(b + T);
}

CALLED const int *other_of(const int *p, const int *q, int which) { return which ? q : p; }
K use_result(USUAL) { a[X] = other_of(b, a + 512, T % 2)[T % 2 ? 400 : 200]; }

K align_dynamic(USUAL) {
    extern __shared__ char dynamic[];
    __shared__ volatile char odd[3];
    odd[T % 3] = 1;
    int *tile = (int *)(((uintptr_t)dynamic + 127) & ~(uintptr_t)127);
    tile[T] = T;
    __syncthreads();
    a[X] = tile[63 - T] + odd[0];
}

K fill_dynamic(USUAL) {
    extern __shared__ int words[];
    for (int k = T; k < n; k += blockDim.x)
        words[k] = k;
    __syncthreads();
    a[X] = words[n - 1 - T];
}

K most_static_shared(USUAL) {
    __shared__ int words[12 << 10];
    words[(12 << 10) - 1 - T] = T;
    BAR(sync, 1, 64);
    a[X] = words[(12 << 10) - 64 + T];
}

K last_fragment(USUAL) {
    using namespace nvcuda;
    wmma::fragment<wmma::accumulator, 16, 16, 16, int> tile;
    wmma::load_matrix_sync(tile, a + i, n, wmma::mem_row_major);
    wmma::store_matrix_sync(a, tile, 16, wmma::mem_col_major);
}

// ---- Threads that wait for each other ----------------------------------------------------------

K sync_grid(USUAL) {
    a[512 + X] = -X;
    cooperative_groups::this_grid().sync();
    a[X] = a[512 + 255 - X];
}

K produce_and_consume(USUAL) {
    __shared__ volatile int slot[32];
    for (int round = 0; round < n; round++) {
        if (T >= 32) {
            slot[T - 32] = b[round + T];
            BAR(arrive, 1, 64);
            BAR(sync, 2, 64);
        } else {
            BAR(sync, 1, 64);
            a[X] = a[X] * 3 + slot[31 - T];
            BAR(arrive, 2, 64);
        }
    }
}

// Each half of a block of 128 has its own barrier, whose number and count are in registers.
K sync_halves(USUAL) {
    __shared__ volatile int slot[128];
    for (int round = 0; round < 3; round++) {
        slot[T] = a[X] + round;
        asm volatile("bar.sync %0, %1;" ::"r"(1 + T / n), "r"(n) : "memory");
        a[X] = slot[T ^ 63];
        asm volatile("bar.sync %0, %1;" ::"r"(1 + T / n), "r"(n) : "memory");
    }
}

// A barrier counts whole warps, however few of their lanes are left.
K sync_part_of_warp(USUAL) {
    __shared__ volatile int slot[64];
    if (T % 32 >= n)
        return;
    slot[T] = T;
    BAR(sync, 1, 64);
    a[X] = slot[T ^ 32];
}

K sync_counted_with_plain(USUAL) {
    __shared__ volatile int slot[64];
    slot[T] = T;
    if (T < 32)
        asm volatile("barrier.sync 0;" ::: "memory");
    else
        asm volatile("barrier.sync 0, 64;" ::: "memory");
    a[X] = slot[T ^ 32];
}

K count_at_barrier(USUAL) {
    int count;
    asm volatile("{ .reg .pred p; setp.lt.s32 p, %1, %2; bar.red.popc.u32 %0, 1, 64, p; }"
                 : "=r"(count)
                 : "r"(T), "r"(n));
    a[X] = count + __syncthreads_count(T % 3 == 0);
}

K take_lock(USUAL) {
    for (int spins = 0; T % 32 == 0 && spins < n; spins++) {
        if (atomicCAS(a, 0, 1) == 0) {
            ((volatile int *)a)[1] += X;
            __threadfence();
            atomicExch(a, 0);
            break;
        }
    }
}

// A guard must not part a warp's lanes where the code keeps them together.
K stay_converged(USUAL) {
    int sum = 0;
    for (int k = 0; k < n; k++)
        sum += __shfl_xor_sync(~0u, b[(k + T) % 250], 1) + __popc(__activemask());
    a[X] = sum;
}

// The assembler fuses these products with their sums, which a check between them must not change.
K fuse_across_check(USUAL) {
    float x = 1.0f / (X + 3), y = 1.0f / (T + 7), product, negated, loaded, sum;
    int at = b[T] % 250;
    asm volatile(
        "mul.f32 %1, %4, %5; mul.f32 %2, %4, %4; neg.f32 %2, %2;"
        "ld.global.f32 %3, [%6]; add.f32 %3, %3, %5; sub.f32 %0, %1, %3; add.f32 %0, %0, %2;"
        : "=f"(sum), "=&f"(product), "=&f"(negated), "=&f"(loaded)
        : "f"(x), "f"(y), "l"(__cvta_generic_to_global(b + at)));
    a[X] = __float_as_int(sum);
}
