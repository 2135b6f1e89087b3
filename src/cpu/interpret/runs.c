/* Loads and stores whose lanes form runs: each 16 or 8 lanes reach consecutive elements, or all
 * read one. A run takes one check and a few vector moves, and a gang looks for its object once. */
#include "cpu/interpret/transfer.h"

#ifdef __x86_64__
#include <immintrin.h>

#define VECTOR_INLINE PRT_AVX2 PRT_INLINE

typedef uint32_t words __attribute__((vector_size(32)));
typedef uint64_t longs __attribute__((vector_size(32)));

/* The compiler makes a loop for each of these. */
typedef struct shape {
    uint32_t size, length; /* of an element, and of a run */
    bool is_wide, stores, advances;
} shape;

/* The values of the address row that stay inside an object, and where the least of them leads. */
typedef struct window {
    uint64_t least, span;
    char *data;
} window;

PRT_INLINE uint64_t value_at(const void *row, size_t lane, shape s) {
    return s.is_wide ? PRT_U64S(row)[lane] : PRT_U32S(row)[lane];
}

PRT_INLINE uint64_t difference(uint64_t x, uint64_t y, shape s) {
    return s.is_wide ? x - y : (uint32_t)(x - y);
}

/* For the object that the first lane reaches. False if that needs more care. */
PRT_INLINE bool find_window(window *out, prt_cpu_lanes *lanes, const prt_cpu_op *op,
                            const void *row, shape s) {
    const prt_cpu_transfer *t = op->with.pointer;
    prt_cpu_warp *warp = prt_cpu_warp_of(lanes);
    uint64_t value = value_at(row, 0, s), address = prt_cpu_address_of(lanes, t, row, 0);
    prt_cpu_extent extent = prt_cpu_extent_at(warp, t->space, address, op->region_hint);
    if (!prt_is_inside(extent.offset, s.size, extent.size) || address % s.size ||
        extent.space == PRT_PTX_LOCAL || extent.space == PRT_PTX_PARAM)
        return false;

    uint64_t before = extent.offset >> t->shift;
    uint64_t after = (extent.size - extent.offset - s.size) >> t->shift;
    if (!s.is_wide) { /* past these, a 32-bit value wraps and its address jumps */
        before = PRT_MIN(before, value ^ t->sign);
        after = PRT_MIN(after, UINT32_MAX - (value ^ t->sign));
    }
    *out = (window){.least = value - before,
                    .span = before + after,
                    .data = extent.data + extent.offset - (before << t->shift)};
    return true;
}

/* `ramp` is what each lane of a run adds to the value of its first. */
VECTOR_INLINE bool forms_runs(const void *row, const __m256i *ramp, shape s) {
    const size_t each = s.is_wide ? 4 : 8;
    __m256i wrong = _mm256_setzero_si256();
    for (size_t lane = 0; lane < PRT_LANES; lane += each) {
        size_t at = lane % s.length;
        __m256i start = s.is_wide ? (__m256i)_mm256_broadcast_sd((const double *)row + lane - at)
                                  : (__m256i)_mm256_broadcast_ss((const float *)row + lane - at);
        if (s.advances)
            start = s.is_wide ? _mm256_add_epi64(start, ramp[at / each])
                              : _mm256_add_epi32(start, ramp[at / each]);
        wrong |= start ^ ((const __m256i *)row)[lane / each];
    }
    return _mm256_testz_si256(wrong, wrong);
}

VECTOR_INLINE void move_run(__m256i *values, char *memory, shape s) {
    for (size_t i = 0; i < (size_t)s.length * s.size / sizeof *values; i++) {
        if (s.stores)
            _mm256_storeu_si256((__m256i *)memory + i, values[i]);
        else if (s.advances)
            values[i] = _mm256_loadu_si256((const __m256i *)memory + i);
        else
            values[i] = s.size == 8 ? _mm256_set1_epi64x(*(const int64_t *)memory)
                                    : _mm256_set1_epi32(*(const int32_t *)memory);
    }
}

/* Gives the first warp that it could not serve, or NULL. */
VECTOR_INLINE prt_cpu_lanes *move_runs(prt_cpu_lanes *warp, const prt_cpu_lanes *last,
                                       const prt_cpu_op *op, window w, uint32_t step, shape s) {
    const prt_cpu_transfer *t = op->with.pointer;
    const prt_cpu_row addresses = op->a, data = s.stores ? op->b : 0;
    const unsigned shift = s.is_wide ? 0 : t->shift;
    const void *row = prt_cpu_at(warp, addresses);
    char *values = s.stores ? prt_cpu_at(warp, data) : prt_cpu_result(warp, op->d);
    const uint64_t to_last_lane = (uint64_t)(s.length - 1) * step;
    if (w.span < to_last_lane)
        return warp;
    w.span -= to_last_lane;
    __m256i ramp[4];
    for (uint32_t i = 0; i < PRT_COUNT(ramp); i++)
        ramp[i] = s.is_wide ? (__m256i)(((longs){0, 1, 2, 3} + UINT64_C(4) * i) * step)
                            : (__m256i)(((words){0, 1, 2, 3, 4, 5, 6, 7} + 8 * i) * step);

    for (;; warp = warp->next) {
        if (!forms_runs(row, ramp, s) || warp->mask != PRT_ALL_LANES)
            return warp;
        char *places[PRT_LANES / 8];
        uintptr_t bits = 0;
        for (size_t i = 0; i < PRT_LANES / s.length; i++) {
            uint64_t distance = difference(value_at(row, i * s.length, s), w.least, s);
            if (distance > w.span)
                return warp;
            places[i] = w.data + (distance << shift);
            bits |= (uintptr_t)places[i];
        }
        if (bits % s.size)
            return warp;

        for (size_t i = 0; i < PRT_LANES / s.length; i++)
            move_run((__m256i *)(values + i * s.length * s.size), places[i], s);
        if (warp == last)
            return NULL;
        row = prt_cpu_in_next(warp, addresses, row);
        values = prt_cpu_in_next(warp, data, values);
    }
}

/* A few lanes of the first warp tell which shape is worth trying. */
VECTOR_INLINE prt_cpu_lanes *try_runs(prt_cpu_lanes *warp, const prt_cpu_lanes *last,
                                      const prt_cpu_op *op, shape s) {
    const prt_cpu_transfer *t = op->with.pointer;
    const void *row = prt_cpu_at(warp, op->a);
    const uint32_t step = s.is_wide ? s.size : s.size >> t->shift;
    uint64_t to_7 = difference(value_at(row, 7, s), value_at(row, 0, s), s);
    uint64_t to_8 = difference(value_at(row, 8, s), value_at(row, 0, s), s);
    bool repeats = !to_7 && !s.stores, advances = step && to_7 == 7 * (uint64_t)step;
    window w;
    if (warp->mask != PRT_ALL_LANES || !(repeats || advances) || !find_window(&w, warp, op, row, s))
        return warp;
    if (repeats)
        return to_8 ? move_runs(warp, last, op, w, 0, (shape){s.size, 8, s.is_wide, false, false})
                    : move_runs(warp, last, op, w, 0, (shape){s.size, 16, s.is_wide, false, false});
    return to_8 == 8 * (uint64_t)step
               ? move_runs(warp, last, op, w, step, (shape){s.size, 16, s.is_wide, s.stores, true})
               : move_runs(warp, last, op, w, step, (shape){s.size, 8, s.is_wide, s.stores, true});
}

#define RUNS(name, ...)                                                                            \
    PRT_AVX2 static void name(prt_cpu_lanes *warp, const prt_cpu_lanes *last,                      \
                              const prt_cpu_op *op) {                                              \
        for (; (warp = try_runs(warp, last, op, (shape){__VA_ARGS__})); warp = warp->next) {       \
            ((const prt_cpu_transfer *)op->with.pointer)->general(warp, warp, op);                 \
            if (warp == last)                                                                      \
                return;                                                                            \
        }                                                                                          \
    }
RUNS(load32, .size = 4)
RUNS(load64, .size = 8)
RUNS(store32, .size = 4, .stores = true)
RUNS(store64, .size = 8, .stores = true)
RUNS(wide_load32, .size = 4, .is_wide = true)
RUNS(wide_load64, .size = 8, .is_wide = true)
RUNS(wide_store32, .size = 4, .is_wide = true, .stores = true)
RUNS(wide_store64, .size = 8, .is_wide = true, .stores = true)

prt_cpu_run *prt_cpu_handler_for_runs(const prt_cpu_transfer *t) {
    static prt_cpu_run *const handlers[2][2][2] = {
        {{load32, load64}, {store32, store64}},
        {{wide_load32, wide_load64}, {wide_store32, wide_store64}}};
    return handlers[t->is_wide][(t->mode & PRT_ACCESS_WRITE) != 0][t->size == 8];
}
#else
prt_cpu_run *prt_cpu_handler_for_runs(const prt_cpu_transfer *t) {
    (void)t;
    return NULL;
}
#endif
