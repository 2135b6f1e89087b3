// Kernels in which one thread goes wrong, by way of the index i.
#include <mma.h>

// Last, since its macros have short names.
#include "corpus.cuh"

#define IS_CULPRIT (blockIdx.x == 2 && threadIdx.x == 37)
#define AT (IS_CULPRIT ? i : 0)
// A negative n never runs out.
#define SPIN_WHILE(condition) for (int spins = 0; (condition) && spins != n; spins += n > 0)

__device__ int table[10];
__constant__ int weights[6] = {1, 2, 3, 4, 5, 6};

// ---- Each space and kind of access -------------------------------------------------------------

K write_int(USUAL) { a[AT] = 1; }
K read_int(USUAL) { a[X] = b[AT]; }
K read_only(int *__restrict__ a, const int *__restrict__ b, int i, int n) { a[X] = __ldg(b + AT); }
K write_byte(USUAL) { ((char *)b)[AT] = 1; }
K write_at_byte(USUAL) { *(int *)((char *)b + AT) = 1; }
K read_vector(USUAL) { ((int4 *)a)[X] = *(int4 *)(b + AT); }
K read_triple(USUAL) {
    const int *triple = (const int *)__builtin_assume_aligned(b + AT, 16);
    a[X] = triple[0] + triple[1] * triple[2];
}
K add_atomically(USUAL) { a[X] = atomicAdd(b + AT, 1); }
K swap_atomically(USUAL) { atomicCAS((unsigned long long *)(b + AT), 0, 1); }
K write_variable(USUAL) { table[AT] = 1; }
K read_constant(USUAL) { a[X] = weights[AT]; }

K write_shared(USUAL) {
    __shared__ int first[64], second[64];
    first[T] = second[T] = T;
    __syncthreads();
    first[IS_CULPRIT ? i : T] = n;
    __syncthreads();
    a[X] = first[63 - T] + second[63 - T];
}

K add_to_shared(USUAL) {
    __shared__ int bins[16];
    bins[T % 16] = 0;
    __syncthreads();
    a[X] = atomicAdd(bins + AT, 1);
}

K write_dynamic(USUAL) {
    extern __shared__ int dynamic[];
    if (IS_CULPRIT)
        dynamic[i] = 1;
}

K write_local(USUAL) {
    volatile int own[8];
    own[AT] = 1;
    a[X] = own[n];
}

CALLED int use_frame(int at, int n) {
    volatile int own[8];
    own[at] = 1;
    return own[n];
}
K write_local_in_call(USUAL) { a[X] = use_frame(AT, n); }

K copy_from(USUAL) {
    __shared__ int4 tile[64];
    COPY_ASYNC(tile + T, b + AT, n);
    a[X] = tile[T].x;
}

K copy_to(USUAL) {
    __shared__ int4 tile[64];
    COPY_ASYNC(tile + (IS_CULPRIT ? i : T), b, 16);
    a[X] = tile[T].x;
}

K load_matrix(USUAL) {
    __shared__ int4 rows[8];
    rows[T % 8] = make_int4(1, 2, 3, 4);
    __syncthreads();
    int value;
    asm volatile("ldmatrix.sync.aligned.m8n8.x1.shared.b16 {%0}, [%1];"
                 : "=r"(value)
                 : "r"(shared_address(rows + (IS_CULPRIT ? i : T % 8))));
    a[X] = value;
}

using namespace nvcuda;
K load_fragment(USUAL) {
    wmma::fragment<wmma::accumulator, 16, 16, 16, int> tile;
    wmma::load_matrix_sync(tile, a + (blockIdx.x == 2 ? i : 0), n, wmma::mem_row_major);
    b[T] = tile.x[0] + tile.x[7];
}

K load_halves(USUAL) {
    wmma::fragment<wmma::matrix_a, 16, 16, 16, half, wmma::row_major> tile;
    wmma::load_matrix_sync(tile, (half *)a + (blockIdx.x == 2 ? i : 0), blockIdx.x == 2 ? n : 16);
    b[T] = __half_as_short(tile.x[0]);
}

K load_shared_halves(USUAL) {
    __shared__ __align__(32) half halves[512];
    halves[T] = 1;
    __syncthreads();
    unsigned address = __cvta_generic_to_shared(halves + (blockIdx.x == 2 ? i : 0)), x[8];
    asm volatile(
        "wmma.load.a.sync.aligned.col.m16n16k16.shared.f16 {%0,%1,%2,%3,%4,%5,%6,%7}, [%8];"
        : "=r"(x[0]), "=r"(x[1]), "=r"(x[2]), "=r"(x[3]), "=r"(x[4]), "=r"(x[5]), "=r"(x[6]),
          "=r"(x[7])
        : "r"(address));
    b[T] = x[0];
}

K store_fragment(USUAL) {
    wmma::fragment<wmma::accumulator, 16, 16, 16, int> tile;
    wmma::fill_fragment(tile, 1);
    wmma::store_matrix_sync(a + (blockIdx.x == 2 ? i : 0), tile, n, wmma::mem_col_major);
}

// ---- Loops -------------------------------------------------------------------------------------

#define SUM(loop, element)                                                                         \
    int sum = 0;                                                                                   \
    loop sum += element;                                                                           \
    b[T] = sum

K ascend(USUAL) { SUM(for (int k = 0; k < (IS_CULPRIT ? n : 8); k++), a[k]); }
K descend(USUAL) { SUM(for (int k = 1023; k >= (IS_CULPRIT ? i : 1016); k--), a[k]); }
K stride(USUAL) { SUM(for (int k = 0; k < (IS_CULPRIT ? n : 8); k++), a[k * i + 3]); }
K wrap_around(USUAL) { SUM(for (unsigned k = IS_CULPRIT ? i : n + 4; k != n; k--), a[k]); }
K walk(USUAL) { SUM(for (int *p = a; p != a + (IS_CULPRIT ? n : 8); p++), *p); }
K square(USUAL) { SUM(for (int k = 0; k < (IS_CULPRIT ? n : 8); k++), a[k * k]); }
K nest(USUAL) {
    SUM(for (int y = 0; y < (IS_CULPRIT ? i : 2); y++) for (int x = 0; x < n; x++), a[y * n + x]);
}
K stride_by_bytes(USUAL) {
    SUM(for (int k = 0; k < n; k++), *(int *)((char *)a + k * (IS_CULPRIT ? i : 4)));
}
// The first and the last index are both in bounds.
K overflow_and_return(USUAL) {
    SUM(for (int k = 0; k < n; k++), a[(int)((unsigned)k * (unsigned)AT)]);
}

K stride_over_grid(USUAL) {
    for (int k = X; k <= n; k += gridDim.x * blockDim.x)
        a[k] = k;
}

K search(USUAL) {
    int k = 0;
    while (a[k] != (IS_CULPRIT ? i : 5))
        k++;
    b[T] = k;
}

// ---- Where pointers come from ------------------------------------------------------------------

K select_buffer(USUAL) { (IS_CULPRIT ? b : a)[i] = 1; }

K swap_in_loop(USUAL) {
    for (int round = 0; round < n; round++) {
        a[round == n - 1 ? AT : 0] = b[1];
        int *other = a;
        a = b;
        b = other;
    }
}

K select_space(USUAL) {
    __shared__ int tile[64];
    int *p = opaque(T % 2 == n ? tile : b);
    p[AT] = 1;
}

K rebuild(USUAL) { *(int *)opaque((uintptr_t)b + 4 * (uintptr_t)AT) = 1; }

K bisect(USUAL) {
    const int *low = b, *high = b + (IS_CULPRIT ? i : 200);
    while (low < high) {
        const int *middle = low + (high - low) / 2;
        if (*middle < n)
            low = middle + 1;
        else
            high = middle;
    }
    a[X] = *low;
}

K index_by_difference(USUAL) {
    __shared__ int first[64], second[64];
    first[T] = second[T] = T;
    __syncthreads();
    const int *found = first;
    while (*found < T)
        found++;
    a[X] = second[found - first + AT];
}

// What is subtracted has 64 bits and comes from memory, as a pointer might.
K subtract_wide(USUAL) {
    __shared__ volatile long long shift;
    if (IS_CULPRIT) {
        shift = i;
        a[0] = b[min(T - shift, 100LL) * n + 1];
    }
}

CALLED void store(int *to, int at) { to[at] = 1; }
CALLED void store_further_down(int *to, int at) { store(to + 1, at - 1); }
CALLED void store_next(int *to, int at) { to[at + 1] = 2; }
CALLED int *advance(int *from, int by) { return from + by; }
CALLED void store_in_span(Span span, int at) { span.data[at] = span.count; }
CALLED int recurse(int *p, int depth) { return depth ? recurse(p + 1, depth - 1) * 3 + 1 : *p; }

K call(USUAL) {
    store(a, 300);
    store_further_down(b, AT);
}

K call_with_shared(USUAL) {
    __shared__ int tile[64];
    store(a, 300);
    store(tile, AT);
}

K use_result(USUAL) { *advance(b, AT) = *advance(a, 300); }
K call_indirectly(USUAL) { opaque(n ? store_next : store)(b, AT); }
K call_with_struct(USUAL) { store_in_span(Span{n, b}, AT); }
K call_recursively(USUAL) { a[X] = recurse(b + i, IS_CULPRIT ? n : 0); }
K through_struct(int *a, Span span, int i, int n) { span.data[AT] = 1; }
K through_memory(int *a, int **pointers, int i, int n) { pointers[1][AT] = 1; }

K through_shared(USUAL) {
    __shared__ int *volatile kept;
    kept = b;
    __syncthreads();
    kept[AT] = 1;
}

K write_alone(USUAL) {
    if (IS_CULPRIT)
        b[i] = 1;
}

K follow_null(int *a, Node **nodes, int i, int n) {
    if (IS_CULPRIT)
        a[0] = nodes[0]->value;
}

// ---- Assertions and traps ----------------------------------------------------------------------

K assertion(USUAL) { assert(AT < n); }

CALLED void require_less(int value, int limit) { assert(value < limit); }
K assertion_in_call(USUAL) { require_less(AT, n); }

K trap(USUAL) {
    if (IS_CULPRIT)
        __trap();
}

// ---- Other threads wait for the culprit --------------------------------------------------------

K before_barriers(USUAL) {
    __shared__ int tile[64];
    for (int round = 0; round < 8; round++) {
        tile[T] = b[round == 3 ? AT : 0];
        __syncthreads();
        a[X] += tile[63 - T];
        __syncthreads();
    }
}

// The others find what shared memory held before.
K before_sharing_a_pointer(USUAL) {
    __shared__ int *volatile row;
    if (T == 37) {
        row = (int *)0x123456789000;
        row = a + *(volatile int *)(b + AT) - 1000;
    }
    __syncthreads();
    row[X] = 1;
}

K before_vote_of_block(USUAL) { a[X] = __syncthreads_count(b[AT] > 0); }

K before_shuffles(USUAL) {
    int value = b[AT];
    for (int distance = 16; distance; distance /= 2)
        value += __shfl_xor_sync(~0u, value, distance);
    __syncwarp();
    a[X] = value + __ballot_sync(~0u, value > 0);
}

K producer_fails(USUAL) {
    __shared__ volatile int slot[32];
    for (int round = 0; round < 4; round++) {
        if (T >= 32) {
            slot[T - 32] = b[round == 1 ? AT : 0];
            BAR(arrive, 1, 64);
            BAR(sync, 2, 64);
        } else {
            BAR(sync, 1, 64);
            a[X] += slot[T];
            BAR(arrive, 2, 64);
        }
    }
}

// The culprit's whole warp never arrives.
K warp_fails(USUAL) {
    a[X] = b[X / 32 == 5 ? i : 0];
    BAR(sync, 1, 64);
    a[X] += 1;
}

K holding_lock(USUAL) {
    if (T != 37)
        return;
    SPIN_WHILE(atomicCAS(a, 0, 1) != 0);
    a[1] += ((volatile int *)b)[AT];
    __threadfence();
    atomicExch(a, 0);
}

K before_flag(USUAL) {
    volatile int *flag = a;
    if (IS_CULPRIT)
        *flag = b[i] | 1;
    else if (T == 0)
        SPIN_WHILE(*flag == 0);
}

K before_arrival(USUAL) {
    __shared__ uint64_t barrier;
    unsigned at = shared_address(&barrier), is_done = 0;
    if (T == 0)
        asm volatile("mbarrier.init.shared.b64 [%0], 64;" ::"r"(at) : "memory");
    __syncthreads();
    a[X] = b[AT];
    uint64_t state;
    asm volatile("mbarrier.arrive.shared.b64 %0, [%1];" : "=l"(state) : "r"(at) : "memory");
    SPIN_WHILE(!is_done)
    asm volatile(
        "{ .reg .pred p; mbarrier.test_wait.shared.b64 p, [%1], %2; selp.u32 %0, 1, 0, p; }"
        : "=r"(is_done)
        : "r"(at), "l"(state)
        : "memory");
}

K in_three_dimensions(USUAL) {
    bool is_block = blockIdx.x == 1 && blockIdx.y == 2 && blockIdx.z == 3;
    a[is_block && threadIdx.x == 3 && threadIdx.y == 1 && threadIdx.z == 2 ? i : 0] = 1;
}

K every_thread(USUAL) { b[i + X] = 1; }
