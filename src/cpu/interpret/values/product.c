/* Matrix products. PTX leaves the rounding of their sums open; these are an H100's.
 *
 * A matrix here is an array of its columns, so that loops run down 8 rows at a time. */
#include "cpu/interpret/values/product.h"

#include "base/memory.h"
#include "cpu/interpret/values/fast_float.h"
#include "cpu/interpret/values/soft_float.h"

enum { MAX_K = 128, MAX_ELEMENTS = 16 * MAX_K, MAX_SUMS = 256, MAX_STEP = 64, STRIP = 8 };

typedef uint32_t word_strip __attribute__((vector_size(4 * STRIP), aligned(4)));

/* A loop that is to become one vector operation must not be unrolled first. */
#define EACH_OF_STRIP(i) _Pragma("GCC unroll 1") for (size_t i = 0; i < STRIP; i++)
#define UNROLLED _Pragma("GCC unroll 8")

static unsigned place(const prt_fragment *fragment, unsigned element, unsigned lane) {
    return prt_fragment_column(fragment, element, lane) * fragment->rows +
           prt_fragment_row(fragment, element, lane);
}

/* Elements of up to 32 bits, extended by their sign. */
PRT_INLINE void gather(const prt_cpu_lanes *warp, const prt_fragment *fragment, uint32_t *matrix) {
    unsigned width = fragment->width, pitch = fragment->run * fragment->rows;
    uint32_t mask = UINT32_MAX >> (32 - width);
    uint32_t sign = (uint32_t)prt_cpu_signed(fragment->type) << (width - 1);
    for (unsigned i = 0, element = 0; element < fragment->element_count; i++) {
        const uint32_t *row = prt_cpu_at(warp, fragment->registers[i]);
        uint32_t strips[4][STRIP];
        for (size_t g = 0; g < STRIP; g++)
            for (size_t t = 0; t < 4; t++)
                strips[t][g] = row[4 * g + t];
        for (unsigned shift = 0; shift < 32; shift += width) {
            uint32_t *to = matrix + place(fragment, element++, 0);
            for (size_t t = 0; t < 4; t++)
                *(word_strip *)&to[t * pitch] =
                    ((*(word_strip *)strips[t] >> shift & mask) ^ sign) - sign;
        }
    }
}

PRT_INLINE void scatter(prt_cpu_lanes *warp, const prt_fragment *fragment, const uint32_t *matrix) {
    size_t pitch = (size_t)fragment->run * fragment->rows;
    for (unsigned i = 0, element = 0; i < fragment->register_count; i++) {
        uint32_t strips[4][STRIP] = {0}, row[PRT_LANES];
        for (unsigned shift = 0; shift < 32; shift += fragment->width) {
            const uint32_t *from = matrix + place(fragment, element++, 0);
            for (size_t t = 0; t < 4; t++)
                *(word_strip *)strips[t] |= *(const word_strip *)&from[t * pitch] << shift;
        }
        for (size_t g = 0; g < STRIP; g++)
            for (size_t t = 0; t < 4; t++)
                row[4 * g + t] = strips[t][g];
        prt_cpu_put32(warp, fragment->registers[i], row);
    }
}

static bool adds(const prt_cpu_lanes *warp, const prt_product *how) {
    return *(const uint32_t *)prt_cpu_at(warp, how->adds) & warp->mask;
}

/* ---- Sparse matrices --------------------------------------------------------------------------
 * Two bits of metadata place a unit among four. A unit is an element, two of 4 bits, or half of a
 * tf32. */

static bool is_sparse(const prt_product *how) { return how->left.columns < how->right.columns; }

static unsigned unit_width(const prt_fragment *stored) { return stored->width < 16 ? 8 : 16; }

/* How many lanes of a quad hold metadata. */
static unsigned metadata_lanes(const prt_fragment *stored) {
    return stored->columns * stored->width / unit_width(stored) / 8;
}

/* A lane has 16 units of one of the quad's two rows, or if they are wide 8 of each. */
static unsigned position_of(const prt_product *how, const uint32_t *metadata, unsigned row,
                            unsigned unit) {
    const uint32_t *lanes = &metadata[row % 8 * 4 + how->selector * metadata_lanes(&how->left)];
    if (unit_width(&how->left) == 16)
        return lanes[unit / 8] >> (row / 8 * 16 + unit % 8 * 2) & 3;
    return lanes[unit / 16 * 2 + row / 8] >> unit % 16 * 2 & 3;
}

/* Fills in the zeros. `present` gets a bit for each row of a column that is stored. */
static void expand(const prt_cpu_lanes *warp, const prt_product *how, uint32_t *matrix,
                   uint32_t present[MAX_K]) {
    unsigned width = how->left.width, unit = unit_width(&how->left), rows = how->left.rows;
    size_t size = sizeof *matrix * rows * how->left.columns;
    uint32_t stored[MAX_ELEMENTS / 2];
    memcpy(stored, matrix, size);
    memset(matrix, 0, 2 * size);
    memset(present, 0, MAX_K * sizeof *present);
    const uint32_t *metadata = prt_cpu_at(warp, how->metadata);
    for (unsigned column = 0; column < how->left.columns; column++) {
        unsigned index = column * width / unit, within = column * width % unit;
        for (unsigned row = 0; row < rows; row++) {
            unsigned to =
                ((index / 2 * 4 + position_of(how, metadata, row, index)) * unit + within) / width;
            matrix[to * rows + row] = stored[column * rows + row];
            present[to] |= 1U << row;
        }
    }
}

/* ---- Integers and bits ----------------------------------------------------------------------- */

PRT_CPU_VECTOR_HANDLER(integer_product) {
    const prt_product *how = op->with.pointer;
    unsigned m = how->left.rows, n = how->right.rows;
    uint32_t left[MAX_ELEMENTS], right[MAX_ELEMENTS], sums[MAX_SUMS] = {0}, present[MAX_K];
    gather(warp, &how->left, left);
    if (is_sparse(how))
        expand(warp, how, left, present);
    gather(warp, &how->right, right);
    if (adds(warp, how))
        gather(warp, &how->c, sums);
    for (size_t first = 0; first < m * n; first += STRIP) {
        word_strip dots = {0};
        for (size_t k = 0; k < how->right.columns; k++) {
            const uint32_t *x = &left[k * m + first % m], y = right[k * n + first / m];
            if (how->left.type == PRT_B1)
                for (unsigned i = 0; i < STRIP; i++)
                    dots[i] += (uint32_t)__builtin_popcount(how->use_xor ? x[i] ^ y : x[i] & y);
            else
                dots += *(const word_strip *)x * y;
        }
        for (unsigned i = 0; i < STRIP; i++) {
            int64_t sum = (int64_t)(int32_t)sums[first + i] + (int32_t)dots[i];
            sums[first + i] = (uint32_t)(how->saturate ? prt_saturate(sum, 32, true) : sum);
        }
    }
    scatter(warp, &how->d, sums);
}

/* ---- f64: a chain of multiply-adds ----------------------------------------------------------- */

PRT_INLINE uint64_t f64_step(const prt_form *form, uint64_t x, uint64_t y, uint64_t z) {
    double nearest = fma(prt_f64(x), prt_f64(y), prt_f64(z));
    if (form->rounding == PRT_NEAREST && !isnan(nearest))
        return prt_f64_bits(nearest);
    return prt_float_arithmetic(form, (uint64_t[]){x, y, z});
}

static uint64_t f64_factor(const prt_cpu_lanes *warp, const prt_fragment *fragment, unsigned row,
                           unsigned k) {
    prt_cpu_row holder = fragment->registers[k / 4 * (fragment->rows / 8) + row / 8];
    return ((const uint64_t *)prt_cpu_at(warp, holder))[row % 8 * 4 + k % 4];
}

PRT_CPU_VECTOR_HANDLER(f64_product) {
    const prt_product *how = op->with.pointer;
    prt_form form = {.type = PRT_F64, .variant = PRT_OP_MAD, .rounding = how->rounding};
    uint64_t sums[4][PRT_LANES];
    for (unsigned i = 0; i < how->d.register_count; i++) {
        memcpy(sums[i], prt_cpu_at(warp, how->c.registers[i]), sizeof sums[i]);
        for (unsigned k = 0; k < how->left.columns; k++) {
            for (unsigned lane = 0; lane < PRT_LANES; lane++) {
                uint64_t x = f64_factor(warp, &how->left, prt_fragment_row(&how->c, i, lane), k);
                uint64_t y =
                    f64_factor(warp, &how->right, prt_fragment_column(&how->c, i, lane), k);
                sums[i][lane] = f64_step(&form, x, y, sums[i][lane]);
            }
        }
    }
    for (unsigned i = 0; i < how->d.register_count; i++)
        prt_cpu_put64(warp, how->d.registers[i], sums[i]);
}

/* ---- Narrower floats --------------------------------------------------------------------------
 * The exact products and the accumulator are aligned to the largest of their exponents, cut off
 * `kept_bits` below it, and added. A product's exponent is the sum of its factors'. The sum is
 * truncated to f32 and at most that many bits, or rounded to the nearest f16. */

enum { NO_EXPONENT = -1000, LEAST_ALIGNMENT = -133 };

typedef struct factors {
    float values[MAX_ELEMENTS];
    float scaled[MAX_ELEMENTS]; /* value / 2^exponent, or 0 if it is not finite */
    int32_t exponents[MAX_ELEMENTS];
    bool finite;
} factors;

/* For the types with no infinity, whose bits are moved into an f16's. */
PRT_INLINE float from_narrow(uint32_t bits, unsigned exponent_bits, unsigned fraction_bits) {
    unsigned length = exponent_bits + fraction_bits;
    uint32_t magnitude = bits & ((1U << length) - 1);
    float value = prt_from_f16((bits >> length & 1) << 15 | magnitude << (10 - fraction_bits));
    return magnitude == 0x7f ? NAN : value * (float)(1 << (16 - (1 << (exponent_bits - 1))));
}

PRT_INLINE void to_floats(const prt_fragment *fragment, const uint32_t *restrict bits, size_t count,
                          float *restrict values) {
    if (prt_cpu_among(fragment->type, PRT_SET(E4M3) | PRT_TINY_FLOAT_TYPES)) {
        prt_float_format format = prt_float_formats[fragment->type];
        /* An e2m1 that has a byte to itself lies in the middle. */
        unsigned shift = (fragment->width - prt_cpu_width(fragment->type)) / 2;
        for (size_t i = 0; i < count; i++)
            values[i] = from_narrow(bits[i] >> shift, format.exponent_bits, format.fraction_bits);
    } else if (fragment->type == PRT_F16 || fragment->type == PRT_E5M2) {
        for (size_t i = 0, shift = 16 - fragment->width; i < count; i++)
            values[i] = prt_from_f16(bits[i] << (uint32_t)shift);
    } else {
        uint32_t mask = fragment->type == PRT_TF32 ? 0xffffe000 : UINT32_MAX;
        for (size_t i = 0, shift = 32 - fragment->width; i < count; i++)
            values[i] = prt_f32(bits[i] << (uint32_t)shift & mask);
    }
}

PRT_INLINE float power(int32_t exponent) { return prt_f32((uint32_t)(exponent + 127) << 23); }

/* Fills in the rest from `count` values. A subnormal has the least exponent of its type. */
PRT_INLINE void split(factors *out, size_t count, int32_t least) {
    int32_t largest = 0;
    for (size_t i = 0; i < count; i++) {
        uint32_t magnitude = prt_f32_bits(out->values[i]) & 0x7fffffff;
        int32_t field = (int32_t)(magnitude >> 23) - 127, exponent = field < least ? least : field;
        /* In two steps, since 2^-127 is subnormal. */
        uint32_t scaled = prt_f32_bits(out->values[i] * power(1 - (exponent - (field == 128))) / 2);
        out->scaled[i] = prt_f32(scaled & -(uint32_t)(field < 128));
        out->exponents[i] = exponent + (NO_EXPONENT & -(magnitude == 0));
        largest = field > largest ? field : largest;
    }
    out->finite = largest < 128;
}

/* The scale factor of an element of the left or right matrix. */
static uint32_t scale_of(const prt_cpu_lanes *warp, const prt_product *how, bool right,
                         unsigned row, unsigned column) {
    const prt_scales *scales = &how->scales[right];
    uint32_t chosen = *(const uint32_t *)prt_cpu_at(warp, scales->lane);
    uint32_t byte = *(const uint32_t *)prt_cpu_at(warp, scales->byte);
    unsigned lane = row % 8 * 4 + (right ? chosen % 4 : chosen % 2 * 2 + row / 8);
    byte += column * how->scale_count / how->right.columns;
    return ((const uint32_t *)prt_cpu_at(warp, scales->factors))[lane] >> byte % 4 * 8 & 0xff;
}

/* A power of two goes into the exponent alone, which has room for it. */
static void scale(const prt_cpu_lanes *warp, const prt_product *how, bool right, factors *out) {
    unsigned rows = right ? how->right.rows : how->left.rows;
    unsigned length = how->right.columns / how->scale_count;
    for (unsigned first = 0; first < how->right.columns; first += length) {
        for (unsigned row = 0; row < rows; row++) {
            uint32_t bits = scale_of(warp, how, right, row, first);
            bool is_power = how->scale_type == PRT_UE8M0;
            int exponent = (int)bits - 127;
            float factor = !is_power ? from_narrow(bits & 0x7f, 4, 3) : bits == 0xff ? NAN : 1;
            bool is_nan = isnan(factor);
            float fraction = is_nan ? 0 : is_power ? 1 : frexpf(factor, &exponent);
            exponent = fraction == 0 ? NO_EXPONENT : exponent;
            out->finite &= !is_nan;
            for (unsigned i = first * rows + row; i < (first + length) * rows; i += rows) {
                out->values[i] *= factor;
                out->scaled[i] *= fraction;
                out->exponents[i] += exponent;
            }
        }
    }
}

PRT_INLINE void read_factors(const prt_cpu_lanes *warp, const prt_product *how, bool right,
                             uint32_t present[MAX_K], factors *out) {
    const prt_fragment *fragment = right ? &how->right : &how->left;
    size_t count = (size_t)fragment->rows * how->right.columns;
    uint32_t bits[MAX_ELEMENTS];
    gather(warp, fragment, bits);
    if (!right && is_sparse(how))
        expand(warp, how, bits, present);
    to_floats(fragment, bits, count, out->values);
    for (size_t i = 0; right && how->negates && i < count; i++)
        out->values[i] = -out->values[i];
    prt_ptx_type type = how->widens ? PRT_F16 : fragment->type;
    split(out, count, 2 - (1 << (prt_float_formats[type].exponent_bits - 1)));
    if (how->scale_count)
        scale(warp, how, right, out);
}

/* A step sums `count` columns of the factors into a strip of the accumulator. */
typedef struct step {
    const factors *left, *right;
    const uint32_t *present;         /* NULL unless `left` is sparse */
    size_t x[MAX_STEP], y[MAX_STEP]; /* where each column starts, in left and in right */
    unsigned count;
    int32_t kept_bits;
    bool to_f16;
} step;

PRT_INLINE float truncated(double sum, uint32_t to_odd) {
    float nearest = (float)sum;
    uint32_t inexact = nearest != sum, bits = prt_f32_bits(nearest);
    uint32_t outside = (fabsf(nearest) > fabs(sum)) & (fabs(sum) < 0x1p128);
    return prt_f32((bits - outside) | (inexact & to_odd));
}

/* These work on a square of 8 strips of the accumulator at once, so that no sum waits for the
 * one before. */
PRT_INLINE void raise_to_largest_product(const step *how, size_t m, size_t row, size_t column,
                                         int32_t *restrict exponents) {
    for (unsigned k = 0; k < how->count; k++) {
        const int32_t *x = &how->left->exponents[how->x[k] + row];
        const int32_t *y = &how->right->exponents[how->y[k] + column];
        UNROLLED for (size_t j = 0; j < STRIP; j++) {
            int32_t *largest = &exponents[j * m];
            EACH_OF_STRIP(i) largest[i] = PRT_MAX(largest[i], x[i] + y[j]);
        }
    }
}

/* Sums the products in units of the last bit that is kept. */
PRT_INLINE void sum_products(const step *how, size_t m, size_t row, size_t column,
                             const int32_t *restrict exponents, int32_t *restrict totals) {
    enum { NEGLIGIBLE = 64 };
    const factors *left = how->left, *right = how->right;
    int32_t sums[STRIP][STRIP] = {0}, biases[STRIP][STRIP];
    UNROLLED for (size_t j = 0; j < STRIP; j++) EACH_OF_STRIP(i) biases[j][i] =
        how->kept_bits + 127 - exponents[j * m + i];
    for (unsigned k = 0; k < how->count; k++) {
        size_t x = how->x[k] + row, y = how->y[k] + column;
        UNROLLED for (size_t j = 0; j < STRIP; j++) {
            EACH_OF_STRIP(i) {
                int32_t field = left->exponents[x + i] + right->exponents[y + j] + biases[j][i];
                float scale = prt_f32((uint32_t)PRT_MAX(field, NEGLIGIBLE) << 23);
                sums[j][i] += (int32_t)(left->scaled[x + i] * right->scaled[y + j] * scale);
            }
        }
    }
    for (size_t j = 0; j < STRIP; j++)
        memcpy(&totals[j * m], sums[j], sizeof sums[j]);
}

/* The products that have an infinity or a NaN for a factor. */
static float sum_not_finite(const step *how, size_t row, size_t column) {
    float sum = 0;
    for (unsigned k = 0; k < how->count; k++) {
        float x = how->left->values[how->x[k] + row], y = how->right->values[how->y[k] + column];
        bool is_absent = how->present && !(how->present[how->x[k] / 16] >> row & 1);
        sum += is_absent || (isfinite(x) && isfinite(y)) ? 0 : x * y;
    }
    return sum;
}

PRT_INLINE void run_step(const step *how, size_t m, size_t n, float *restrict sums) {
    factors before;
    int32_t largest[MAX_SUMS], totals[MAX_SUMS];
    memcpy(before.values, sums, m * n * sizeof *sums);
    split(&before, m * n, how->to_f16 ? -14 : -126);
    for (size_t i = 0; i < m * n; i++)
        largest[i] = before.exponents[i] > LEAST_ALIGNMENT ? before.exponents[i] : LEAST_ALIGNMENT;
    for (size_t column = 0; column < n; column += STRIP) {
        for (size_t row = 0; row < m; row += STRIP) {
            raise_to_largest_product(how, m, row, column, &largest[column * m + row]);
            sum_products(how, m, row, column, &largest[column * m + row],
                         &totals[column * m + row]);
        }
    }
    uint32_t to_odd = how->to_f16;
    int32_t kept_bits = how->kept_bits;
    uint32_t kept = kept_bits < 23 && !to_odd ? UINT32_MAX << (23 - kept_bits) : UINT32_MAX;
    for (size_t i = 0; i < m * n; i++) {
        int32_t shift = before.exponents[i] + kept_bits - largest[i];
        int32_t own = (int32_t)(before.scaled[i] * power(shift < -2 ? -2 : shift));
        double unit = prt_f64((uint64_t)(largest[i] - kept_bits + 1023) << 52);
        sums[i] = prt_f32(prt_f32_bits(truncated(((double)totals[i] + own) * unit, to_odd)) & kept);
    }
    for (size_t i = 0; !(how->left->finite && how->right->finite && before.finite) && i < m * n;
         i++) {
        float special = sum_not_finite(how, i % m, i / m) + before.values[i];
        sums[i] = isfinite(special) ? sums[i] : special;
    }
    for (size_t i = 0; how->to_f16 && i < m * n; i++)
        sums[i] = prt_from_f16(prt_to_f16(sums[i]));
}

PRT_CPU_VECTOR_HANDLER(float_product) {
    const prt_product *how = op->with.pointer;
    size_t m = how->left.rows, n = how->right.rows;
    factors left, right;
    float addends[MAX_SUMS], sums[MAX_SUMS] = {0};
    uint32_t bits[MAX_SUMS], present[MAX_K];
    read_factors(warp, how, false, present, &left);
    read_factors(warp, how, true, present, &right);
    bool has_addends = adds(warp, how);
    if (has_addends) {
        gather(warp, &how->c, bits);
        to_floats(&how->c, bits, m * n, how->widens ? addends : sums);
    }

    step next;
    next.left = &left;
    next.right = &right;
    next.present = is_sparse(how) ? present : NULL;
    next.count = how->step;
    next.kept_bits = (int32_t)how->kept_bits;
    next.to_f16 = how->c.type == PRT_F16 && how->d.type == PRT_F16;
    /* Widening takes two of each register's four elements at a time. */
    size_t run = !how->widens ? how->step : is_sparse(how) ? 4 : 2;
    for (size_t pass = 0; pass * how->step < how->right.columns; pass++) {
        for (size_t i = 0; i < how->step; i++) {
            size_t k = (i & -run) + i + pass * run;
            next.x[i] = k * m;
            next.y[i] = k * n;
        }
        run_step(&next, m, n, sums);
    }
    for (size_t i = 0; how->widens && has_addends && i < m * n; i++)
        sums[i] += addends[i];
    for (size_t i = 0; i < m * n; i++)
        bits[i] =
            how->d.type == PRT_F16 ? prt_to_f16(sums[i]) : prt_f32_bits(prt_canonical(sums[i]));
    scatter(warp, &how->d, bits);
}

/* ---- m8n8k4 of f16: four separate products, each over two quads of lanes 16 apart ------------ */

static float element_of(const prt_cpu_lanes *warp, const prt_fragment *fragment, unsigned lane,
                        unsigned element) {
    const uint32_t *row = prt_cpu_at(warp, fragment->registers[element / fragment->per_register]);
    return fragment->type == PRT_F32 ? prt_f32(row[lane])
                                     : prt_from_f16(row[lane] >> element % 2 * 16);
}

/* `index` is a row of A or a column of B. A lane holds either its four k, or one k of four. */
static float quad_factor(const prt_cpu_lanes *warp, const prt_fragment *fragment, bool along_k,
                         unsigned quad, unsigned index, unsigned k) {
    unsigned first = quad + index / 4 * 16;
    return along_k ? element_of(warp, fragment, first + index % 4, k)
                   : element_of(warp, fragment, first + k, index % 4);
}

static float quad_sum(const prt_cpu_lanes *warp, const prt_product *how, unsigned lane,
                      unsigned i) {
    bool half = how->d.type == PRT_F16;
    unsigned quad = lane & 12, row = (half ? lane & 3 : (lane & 1) + (i & 2)) + lane / 16 * 4;
    unsigned column = half ? i : (i & 5) + (lane & 2);
    float terms[4];
    for (unsigned k = 0; k < 4; k++)
        terms[k] = quad_factor(warp, &how->left, !how->a_by_columns, quad, row, k) *
                   quad_factor(warp, &how->right, how->b_by_columns, quad, column, k);
    float c = how->c.type == PRT_F16 ? element_of(warp, &how->c, (lane & 28) + row % 4, column)
                                     : element_of(warp, &how->c, lane, i);
    return half ? c + (terms[0] + terms[1]) + (terms[2] + terms[3])
                : c + (0.0f + terms[0] + terms[1] + terms[2] + terms[3]);
}

PRT_CPU_HANDLER(quad_product) {
    const prt_product *how = op->with.pointer;
    uint32_t rows[8][PRT_LANES] = {0};
    for (unsigned i = 0; i < 8; i++) {
        for (unsigned lane = 0; lane < PRT_LANES; lane++) {
            float sum = quad_sum(warp, how, lane, i);
            if (how->d.type == PRT_F16)
                rows[i / 2][lane] |= prt_to_f16(sum) << i % 2 * 16;
            else
                rows[i][lane] = prt_f32_bits(prt_canonical(sum));
        }
    }
    for (unsigned i = 0; i < how->d.register_count; i++)
        prt_cpu_put32(warp, how->d.registers[i], rows[i]);
}

/* ---- Decoding -------------------------------------------------------------------------------- */

enum { D, A, B, C };

static bool types_agree(const prt_ptx_type types[4]) {
    prt_type_set sums = prt_ptx_types[types[A]].kind != 'f' ? PRT_SET(S32)
                        : types[A] == PRT_F64               ? PRT_SET(F64)
                        : types[A] == PRT_BF16 || types[A] == PRT_TF32
                            ? PRT_SET(F32)
                            : PRT_SET(F16) | PRT_SET(F32);
    prt_type_set narrow = PRT_FP8_TYPES | PRT_TINY_FLOAT_TYPES;
    bool alike = prt_cpu_among(types[A], narrow)
                     ? prt_cpu_among(types[B], narrow)
                     : sums == PRT_SET(S32) && prt_ptx_types[types[B]].kind != 'f' &&
                           prt_cpu_width(types[A]) == prt_cpu_width(types[B]);
    return (types[A] == types[B] || alike) && prt_cpu_among(types[C], sums) &&
           prt_cpu_among(types[D], sums);
}

static void take_arithmetic(prt_cpu_decoder *decoder, prt_product *how) {
    if (how->d.type == PRT_F64) {
        how->rounding = prt_cpu_take_rounding(decoder);
    } else if (how->left.type == PRT_B1) {
        how->use_xor = prt_cpu_take_required(decoder, "and xor");
        prt_cpu_take_required(decoder, "popc");
    } else if (how->d.type == PRT_S32) {
        how->saturate = prt_cpu_take(decoder, "satfinite");
    }
}

bool prt_product_init(prt_cpu_decoder *decoder, prt_product *product, prt_shape shape,
                      const prt_ptx_type types[4], prt_family family) {
    if (!types_agree(types)) {
        prt_cpu_refuse(decoder, "its types do not go together");
        return false;
    }
    bool transposed = prt_shape_is_transposed(shape);
    prt_fragment *a = transposed ? &product->right : &product->left;
    prt_fragment *b = transposed ? &product->left : &product->right;
    if (!prt_fragment_init(decoder, a, shape, PRT_MATRIX_A, types[A], family) ||
        !prt_fragment_init(decoder, b, shape, PRT_MATRIX_B, types[B], family) ||
        !prt_fragment_init(decoder, &product->c, shape, PRT_MATRIX_C, types[C], family) ||
        !prt_fragment_init(decoder, &product->d, shape, PRT_MATRIX_C, types[D], family))
        return false;
    product->adds = prt_cpu_constant(decoder, true, PRT_PRED);
    product->step = shape.k;
    product->kept_bits = PRT_KEPT_BITS;
    take_arithmetic(decoder, product);
    return true;
}

void prt_product_bind_metadata(prt_cpu_decoder *decoder, prt_product *product, uint32_t operand) {
    product->metadata = prt_cpu_in(decoder, operand, PRT_B32);
    product->selector =
        prt_cpu_number_below(decoder, operand + 1, 4 / metadata_lanes(&product->left),
                             "its sparsity selector is out of range");
}

void prt_cpu_emit_product(prt_cpu_decoder *decoder, const prt_product *product) {
    const prt_cpu_handler *handler = product->quads               ? &quad_product
                                     : product->d.type == PRT_F64 ? &f64_product
                                     : product->d.type == PRT_S32 ? &integer_product
                                                                  : &float_product;
    const void *kept = prt_cpu_keep(decoder, product, sizeof *product);
    prt_cpu_emit(decoder, handler, PRT_NO_TYPE, 0, 0, 0, 0)->with.pointer = kept;
}
