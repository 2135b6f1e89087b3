/* ld and st.
 *
 * Nearly always a warp's lanes all reach one object, which is then checked once. Anything else,
 * faults included, goes a lane at a time. */
#include "cpu/check/races.h"
#include "cpu/interpret/instructions.h"
#include "cpu/interpret/step.h"
#include "cpu/interpret/transfer.h"
#include "cpu/lower/indexing.h"
#include "cpu/lower/rows.h"

enum { MAX_BYTES = 32 };

typedef prt_cpu_transfer transfer;

/* ---- Finding the lanes' bytes ---------------------------------------------------------------- */

typedef enum pattern { UNCHECKED, PACKED, SCATTERED } pattern;

/* PACKED: lane i is at data + i * size. SCATTERED: at data + offsets[i], inactive lanes too. */
typedef struct layout {
    char *data;
    uint64_t address; /* of `data` */
    prt_ptx_space space;
    _Alignas(32) uint32_t offsets[PRT_LANES];
} layout;

/* Sets each lane's distance from lane `first`. False if one does not fit 31 bits and a sign. */
PRT_INLINE bool measure(uint32_t *distances, const transfer *t, const void *base, uint32_t mask,
                        unsigned first) {
    uint32_t far = 0;
    if (t->is_indexed) {
        const uint32_t shift = t->shift, sign = t->sign, reach = 1U << 30 >> shift;
        const uint32_t origin = PRT_U32S(base)[first] ^ sign;
        const uint32_t least = origin - PRT_MIN(origin, reach);
        const uint32_t span = origin - least + PRT_MIN(~origin, reach);
        PRT_EACH_LANE(i) {
            uint32_t index = PRT_U32S(base)[i] ^ sign;
            uint32_t active = -(uint32_t) !!(mask & prt_cpu_lane_bit[i]);
            distances[i] = (index - origin) << shift & active;
            far |= -(uint32_t)(index - least > span) & active;
        }
        return !far;
    }
    if (!t->is_wide) {
        uint32_t origin = PRT_U32S(base)[first];
        PRT_EACH_LANE(i) {
            distances[i] =
                (PRT_U32S(base)[i] - origin) & -(uint32_t) !!(mask & prt_cpu_lane_bit[i]);
        }
        return true;
    }
    uint64_t origin = PRT_U64S(base)[first];
    PRT_EACH_LANE(i) {
        uint64_t distance = PRT_U64S(base)[i] - origin;
        uint32_t active = -(uint32_t) !!(mask & prt_cpu_lane_bit[i]);
        distances[i] = (uint32_t)distance & active;
        far |= (uint32_t)((distance + (1U << 31)) >> 32) & active;
    }
    return !far;
}

PRT_INLINE bool is_packed(const uint32_t *distances, uint32_t size) {
    uint32_t wrong = 0;
    if (distances[PRT_LANES - 1] != (PRT_LANES - 1) * size)
        return false;
    PRT_EACH_LANE(i) wrong |= distances[i] ^ (i * size);
    return !wrong;
}

PRT_INLINE pattern find_layout(layout *out, prt_cpu_lanes *lanes, const prt_cpu_op *op,
                               const void *base, uint32_t size) {
    const uint32_t reach = 1U << 30;
    const transfer *t = op->with.pointer;
    prt_cpu_warp *warp = prt_cpu_warp_of(lanes);
    unsigned first = (unsigned)__builtin_ctz(lanes->mask);
    uint64_t address = prt_cpu_address_of(lanes, t, base, first);
    prt_cpu_extent extent = prt_cpu_extent_at(warp, t->space, address, op->region_hint);
    if (extent.offset >= extent.size || extent.size - extent.offset < size ||
        (address & (size - 1)) || (extent.space == PRT_PTX_PARAM && (t->mode & PRT_ACCESS_WRITE)))
        return UNCHECKED;
    out->space = extent.space;
    out->address = address;
    uint64_t after = extent.size - extent.offset - size;
    if (!measure(out->offsets, t, base, lanes->mask, first))
        return UNCHECKED;
    if (lanes->mask == PRT_ALL_LANES && !extent.lane_pitch &&
        after >= (uint64_t)(PRT_LANES - 1) * size && is_packed(out->offsets, size)) {
        out->data = extent.data + extent.offset;
        return PACKED;
    }
    uint32_t before = (uint32_t)PRT_MIN(extent.offset, reach);
    uint32_t last = before + (uint32_t)PRT_MIN(after, reach - 1), signs = 0, bits = 0;
    PRT_EACH_LANE(i) {
        uint32_t offset = out->offsets[i] + before;
        bits |= out->offsets[i];
        signs |= offset | (last - offset);
        out->offsets[i] = offset + i * extent.lane_pitch;
    }
    out->data = extent.data + (extent.offset - before);
    out->address -= before;
    return (signs >> 31) | (bits & (size - 1)) ? UNCHECKED : SCATTERED;
}

/* True if that has made the store too. Workers store to global memory under the history's lock, so
 * that each compares its value with a whole one. */
PRT_INLINE bool check_races(prt_cpu_lanes *lanes, const prt_cpu_op *op, pattern found,
                            const layout *at, uint32_t size, const void *written) {
    prt_cpu_warp *warp = prt_cpu_warp_of(lanes);
    if (!warp->block->races || found == UNCHECKED ||
        (at->space != PRT_PTX_SHARED && at->space != PRT_PTX_GLOBAL))
        return false;
    const prt_cpu_spread spread = {.space = at->space,
                                   .size = size,
                                   .address = at->address,
                                   .data = at->data,
                                   .offsets = found == PACKED ? NULL : at->offsets,
                                   .written = written};
    prt_cpu_races_access_lanes(warp, op, &spread);
    return written && at->space == PRT_PTX_GLOBAL;
}

/* ---- A lane at a time ------------------------------------------------------------------------ */

typedef uint64_t whole_vector __attribute__((vector_size(16)));

static void copy_strongly(void *to, const void *from, uint32_t size) {
    switch (size) {
    case 1:
        __atomic_store_n((uint8_t *)to, __atomic_load_n((const uint8_t *)from, __ATOMIC_ACQUIRE),
                         __ATOMIC_RELEASE);
        break;
    case 2:
        __atomic_store_n((uint16_t *)to, __atomic_load_n((const uint16_t *)from, __ATOMIC_ACQUIRE),
                         __ATOMIC_RELEASE);
        break;
    case 4:
        __atomic_store_n(PRT_U32S(to), __atomic_load_n(PRT_U32S(from), __ATOMIC_ACQUIRE),
                         __ATOMIC_RELEASE);
        break;
    case 8:
        __atomic_store_n(PRT_U64S(to), __atomic_load_n(PRT_U64S(from), __ATOMIC_ACQUIRE),
                         __ATOMIC_RELEASE);
        break;
    default:
        /* Scans publish a flag and a value as one vector, so it goes in one aligned move. */
        atomic_thread_fence(memory_order_release);
        for (uint32_t i = 0; i < size / sizeof(whole_vector); i++)
            ((volatile whole_vector *)to)[i] = ((const volatile whole_vector *)from)[i];
        atomic_thread_fence(memory_order_acquire);
    }
}

static void store_around_sinks(const transfer *t, char *to, const char *from) {
    for (size_t i = 0; i < t->count; i++)
        if (!(t->sinks >> i & 1))
            copy_strongly(to + i * t->size, from + i * t->size, t->size);
}

/* Moves each active lane's bytes between memory and its place in `packed`. */
static bool transfer_lanes(prt_cpu_lanes *lanes, const prt_cpu_op *op, const void *base,
                           char *packed) {
    const transfer *t = op->with.pointer;
    prt_cpu_warp *warp = prt_cpu_warp_of(lanes);
    bool stores = t->mode & PRT_ACCESS_WRITE;
    uint32_t size = t->size * t->count;
    uint64_t seen = 0;
    PRT_EACH_OF(lane, lanes->mask) {
        char *own = packed + (size_t)lane * size;
        prt_cpu_request request = {t->space, size - t->unused, size, t->mode,
                                   stores && !t->sinks ? own : NULL};
        request.mode |= warp->block->run->kernel->program->checks ? PRT_ACCESS_OPTIONAL : 0;
        char *data =
            prt_cpu_reach(warp, op, lane, prt_cpu_address_of(lanes, t, base, lane), &request);
        if (!data && warp->block->has_failed)
            return false;
        if (!data)
            memset(own, 0, size);
        else if (t->unused)
            memcpy(own, data, request.size);
        else if (t->sinks)
            store_around_sinks(t, data, own);
        else
            copy_strongly(stores ? data : own, stores ? own : data, size);
        seen = seen * 31 + (uintptr_t)data + (uint8_t)*own;
    }
    if ((t->mode & PRT_ACCESS_STRONG) && !stores)
        prt_cpu_poll_value(warp, op, seen);
    return true;
}

/* ---- Handlers -------------------------------------------------------------------------------- */

PRT_INLINE void gather(char *packed, const layout *from, size_t size) {
#pragma GCC unroll 8
    for (size_t i = 0; i < PRT_LANES; i++)
        memcpy(packed + i * size, from->data + from->offsets[i], size);
}

PRT_INLINE void scatter(const layout *to, const char *packed, uint32_t mask, size_t size) {
    PRT_EACH_OF(lane, mask) memcpy(to->data + to->offsets[lane], packed + lane * size, size);
}

PRT_INLINE void copy_words(void *to, const void *from, size_t words) {
    PRT_INDEPENDENT for (size_t i = 0; i < words; i++) PRT_U32S(to)[i] = PRT_U32S(from)[i];
}

/* The scalars of 32 and 64 bits, whose rows are as they lie in memory. */
PRT_INLINE void load_scalar(prt_cpu_lanes *lanes, const prt_cpu_op *op, void *to, const void *base,
                            uint32_t size) {
    layout from;
    pattern found = find_layout(&from, lanes, op, base, size);
    check_races(lanes, op, found, &from, size, NULL);
    switch (found) {
    case PACKED: copy_words(to, from.data, (size_t)size * PRT_LANES / 4); break;
    case SCATTERED: gather(to, &from, size); break;
    default: transfer_lanes(lanes, op, base, to);
    }
}

PRT_INLINE void store_scalar(prt_cpu_lanes *lanes, const prt_cpu_op *op, const void *from,
                             const void *base, uint32_t size) {
    layout to;
    pattern found = find_layout(&to, lanes, op, base, size);
    if (check_races(lanes, op, found, &to, size, from))
        return;
    switch (found) {
    case PACKED: copy_words(to.data, from, (size_t)size * PRT_LANES / 4); break;
    case SCATTERED: scatter(&to, from, lanes->mask, size); break;
    default: transfer_lanes(lanes, op, base, (char *)from);
    }
}

PRT_CPU_VECTOR_HANDLER(load32) { load_scalar(warp, op, d, a, 4); }
PRT_CPU_VECTOR_HANDLER(load64) { load_scalar(warp, op, d, a, 8); }
PRT_CPU_VECTOR_HANDLER(store32) { store_scalar(warp, op, b, a, 4); }
PRT_CPU_VECTOR_HANDLER(store64) { store_scalar(warp, op, b, a, 8); }

/* ---- Vectors and narrow scalars ----------------------------------------------------------------
 */

/* They pass through rows of words: the first word of each lane's bytes, the second, and so on. */
typedef struct word_rows {
    _Alignas(32) uint32_t at[MAX_BYTES / 4][PRT_LANES];
} word_rows;

/* Calls a function with the size as a constant, so that its loops vectorise. */
#define WITH_SIZE(size, function, ...)                                                             \
    switch (size) {                                                                                \
    case 1: function(__VA_ARGS__, 1); break;                                                       \
    case 2: function(__VA_ARGS__, 2); break;                                                       \
    case 4: function(__VA_ARGS__, 4); break;                                                       \
    case 8: function(__VA_ARGS__, 8); break;                                                       \
    case 16: function(__VA_ARGS__, 16); break;                                                     \
    default: function(__VA_ARGS__, MAX_BYTES);                                                     \
    }

PRT_INLINE uint32_t first_word(const char *bytes, size_t size) {
    return size == 1 ? (uint8_t)*bytes : size == 2 ? *(const uint16_t *)bytes : *PRT_U32S(bytes);
}

PRT_INLINE void read_words(word_rows *words, pattern found, const layout *from, size_t size) {
    _Alignas(32) char buffer[PRT_LANES * MAX_BYTES];
    if (found == SCATTERED && size <= 4) {
#pragma GCC unroll 8
        for (size_t i = 0; i < PRT_LANES; i++)
            words->at[0][i] = first_word(from->data + from->offsets[i], size);
        return;
    }
    if (found == SCATTERED)
        gather(buffer, from, size);
    const char *packed = found == SCATTERED ? buffer : from->data;
    PRT_EACH_LANE(i) {
        for (size_t k = 0; k < (size + 3) / 4; k++)
            words->at[k][i] = first_word(packed + i * size + 4 * k, size);
    }
}

PRT_INLINE void pack_words(char *packed, const word_rows *words, size_t size) {
    PRT_EACH_LANE(i) {
        if (size == 1)
            packed[i] = (char)words->at[0][i];
        if (size == 2)
            ((uint16_t *)packed)[i] = (uint16_t)words->at[0][i];
        for (size_t k = 0; k < size / 4; k++)
            PRT_U32S(packed + i * size)[k] = words->at[k][i];
    }
}

PRT_INLINE void take_element(prt_cpu_lanes *lanes, const transfer *t, const word_rows *words,
                             size_t element) {
    _Alignas(32) uint64_t some[PRT_LANES];
    void *row = prt_cpu_at(lanes, t->rows[element]);
    void *to = lanes->mask == PRT_ALL_LANES ? row : some;
    size_t k = element * t->size / 4;
    if (t->size == 8) {
        PRT_EACH_LANE(i) PRT_U64S(to)[i] = (uint64_t)words->at[k + 1][i] << 32 | words->at[k][i];
        if (to == some)
            prt_cpu_blend64(row, some, lanes->mask);
        return;
    }
    uint32_t shift = element * t->size % 4 * 8, bits = UINT32_MAX >> (32 - 8 * t->size);
    uint32_t sign = t->is_signed ? bits / 2 + 1 : 0;
    PRT_EACH_LANE(i) PRT_U32S(to)[i] = ((words->at[k][i] >> shift & bits) ^ sign) - sign;
    if (to == some)
        prt_cpu_blend32(row, PRT_U32S(some), lanes->mask);
}

/* Elements must come in order. */
PRT_INLINE void give_element(const prt_cpu_lanes *lanes, const transfer *t, word_rows *words,
                             size_t element) {
    const void *row = prt_cpu_at(lanes, t->rows[element]);
    size_t k = element * t->size / 4;
    uint32_t shift = element * t->size % 4 * 8, earlier = (1U << shift) - 1;
    if (t->size == 8) {
        PRT_EACH_LANE(i) {
            words->at[k][i] = (uint32_t)PRT_U64S(row)[i];
            words->at[k + 1][i] = (uint32_t)(PRT_U64S(row)[i] >> 32);
        }
    } else if (shift) {
        PRT_EACH_LANE(i) words->at[k][i] = (words->at[k][i] & earlier) | PRT_U32S(row)[i] << shift;
    } else {
        copy_words(words->at[k], row, PRT_LANES);
    }
}

PRT_CPU_VECTOR_HANDLER(load_any) {
    const transfer *t = op->with.pointer;
    _Alignas(16) char buffer[PRT_LANES * MAX_BYTES];
    layout from;
    uint32_t size = t->size * t->count;
    pattern found = t->mode & PRT_ACCESS_STRONG ? UNCHECKED : find_layout(&from, warp, op, a, size);
    if (t->unused && prt_cpu_warp_of(warp)->block->races)
        found = UNCHECKED; /* the unused bytes race with nothing */
    check_races(warp, op, found, &from, size, NULL);
    if (found == UNCHECKED) {
        from.data = memset(buffer, 0, (size_t)size * PRT_LANES);
        if (!transfer_lanes(warp, op, a, buffer))
            return;
    }
    word_rows words;
    WITH_SIZE(size, read_words, &words, found, &from)
    for (size_t i = 0; i < t->count; i++)
        take_element(warp, t, &words, i);
}

PRT_CPU_VECTOR_HANDLER(store_any) {
    const transfer *t = op->with.pointer;
    _Alignas(16) char buffer[PRT_LANES * MAX_BYTES];
    layout to;
    uint32_t size = t->size * t->count;
    bool goes_by_lane = (t->mode & PRT_ACCESS_STRONG) || t->sinks;
    pattern found = goes_by_lane ? UNCHECKED : find_layout(&to, warp, op, a, size);
    word_rows words;
    for (size_t i = 0; i < t->count; i++)
        give_element(warp, t, &words, i);
    /* The search for races compares the old bytes with the new. */
    bool is_direct = found == PACKED && !prt_cpu_warp_of(warp)->block->races;
    WITH_SIZE(size, pack_words, is_direct ? to.data : buffer, &words)
    if (check_races(warp, op, found, &to, size, buffer))
        return;
    if (found == PACKED && !is_direct)
        memcpy(to.data, buffer, (size_t)size * PRT_LANES);
    if (found == SCATTERED)
        WITH_SIZE(size, scatter, &to, buffer, warp->mask)
    if (found == UNCHECKED)
        transfer_lanes(warp, op, a, buffer);
}

PRT_CPU_HANDLER(note_poll) { prt_cpu_poll(prt_cpu_warp_of(warp), false); }

PRT_CPU_VECTOR_HANDLER(param32) {
    uint32_t value = *PRT_U32S(prt_cpu_warp_of(warp)->block->run->params + op->with.bits);
    PRT_EACH_LANE(i) PRT_U32S(d)[i] = value;
}

PRT_CPU_VECTOR_HANDLER(param64) {
    uint64_t value = *PRT_U64S(prt_cpu_warp_of(warp)->block->run->params + op->with.bits);
    PRT_EACH_LANE(i) PRT_U64S(d)[i] = value;
}

/* ---- Decoding -------------------------------------------------------------------------------- */

static prt_ptx_type take_transfer(prt_cpu_decoder *decoder, transfer *t, unsigned mode) {
    t->mode = mode | prt_cpu_take_ordering(decoder);
    t->space = prt_cpu_take_space(decoder);
    t->count = 1U << (1 + prt_cpu_take_one(decoder, "v2 v4 v8"));
    prt_cpu_take_cache_hints(decoder, 2);
    prt_ptx_type type = prt_cpu_take_type(decoder);
    if (t->count == 1 && !type && prt_cpu_take(decoder, "b128")) {
        t->count = 2;
        type = PRT_B64;
    }
    t->size = prt_ptx_types[type].bits / 8;
    t->is_signed = prt_ptx_types[type].kind == 's';
    if (!t->size || t->size * t->count > MAX_BYTES ||
        (t->space == PRT_PTX_CONST && mode == PRT_ACCESS_WRITE))
        prt_cpu_refuse(decoder, NULL);
    return type;
}

static const prt_ptx_operand *take_data(prt_cpu_decoder *decoder, uint32_t index, uint32_t count) {
    const prt_ptx_operand *data = prt_cpu_operand_at(decoder, index);
    if ((data->kind == PRT_OPERAND_VECTOR ? data->count : 1) != count)
        prt_cpu_invalid(decoder, "it takes %u element%s", count, count == 1 ? "" : "s");
    return data;
}

/* Also takes a bare `variable`, `array[2]` or `variable+8`, which old PTX writes. */
prt_cpu_row prt_cpu_transfer_address(prt_cpu_decoder *decoder, uint32_t index, transfer *t) {
    prt_ptx_operand base = *prt_cpu_operand_at(decoder, index), address = base;
    if (base.kind == PRT_OPERAND_NAME)
        address = (prt_ptx_operand){.kind = PRT_OPERAND_ADDRESS, .count = 1, .items = &base};
    t->displacement = address.value;
    prt_cpu_row row = prt_cpu_address_base(decoder, &address, t->space, &t->is_wide);
    const prt_cpu_indexing *indexing = decoder->line->indexing;
    if (!indexing)
        return row;
    t->is_indexed = true;
    t->displacement += indexing->displacement;
    t->shift = indexing->shift;
    t->sign = (uint32_t)indexing->is_signed << 31;
    for (size_t i = 0; i < PRT_COUNT(t->bases); i++)
        t->bases[i] = indexing->bases[i] ? prt_cpu_register_row(decoder, indexing->bases[i])
                                         : prt_cpu_constant(decoder, 0, PRT_U64);
    return row;
}

static bool is_plain_scalar(const transfer *t) {
    return t->count == 1 && t->size >= 4 && !t->unused && !(t->mode & PRT_ACCESS_STRONG);
}

static void attach(prt_cpu_decoder *decoder, prt_cpu_op *op, transfer *t) {
    t->general = op->run;
    op->with.pointer = prt_cpu_keep(decoder, t, sizeof *t);
    if (is_plain_scalar(t) && decoder->program->uses_avx2 && !decoder->program->checks &&
        prt_cpu_handler_for_runs(t))
        op->run = prt_cpu_handler_for_runs(t);
}

static bool emit_param_load(prt_cpu_decoder *decoder, const transfer *t, prt_ptx_type type) {
    const prt_ptx_operand *address = prt_cpu_operand_at(decoder, 1);
    const prt_ptx_symbol *symbol =
        address->kind == PRT_OPERAND_ADDRESS && address->count == 1 ? address->items->symbol : NULL;
    const prt_cpu_home *home = symbol ? prt_cpu_home_of(decoder, symbol) : NULL;
    if (!home || home->storage != PRT_STORED_IN_PARAMS || !is_plain_scalar(t) ||
        t->space != PRT_PTX_PARAM)
        return false;
    uint64_t offset = home->at + address->value, size = decoder->routine->param_size;
    if (offset >= size || t->size > size - offset || offset % t->size)
        return false;
    prt_cpu_emit(decoder, t->size == 8 ? &param64 : &param32, type, t->rows[0], 0, 0, 0)
        ->with.bits = offset;
    return true;
}

static bool follows_fence(const prt_cpu_decoder *decoder) {
    const prt_site *const *sites = decoder->routine->sites;
    size_t count = decoder->routine->op_count;
    while (count > 0 && sites[count - 1] == decoder->line->site)
        count--;
    const prt_site *last = count > 0 ? sites[count - 1] : NULL;
    return last && (prt_cpu_is_named(last, "membar") || prt_cpu_is_named(last, "fence"));
}

PRT_CPU_DECODER(prt_cpu_decode_ld) {
    /* Loads that pass by a GPU's first cache see other blocks' writes, so loops spin on them. */
    bool skips_cache = prt_cpu_take_one(decoder, "cg cv") >= 0;
    if (skips_cache)
        prt_cpu_emit(decoder, &note_poll, PRT_NO_TYPE, 0, 0, 0, 0);
    transfer t = {0};
    prt_ptx_type type = take_transfer(decoder, &t, PRT_ACCESS_READ);
    bool is_plain_global = t.space <= PRT_PTX_GLOBAL && !(t.mode & PRT_ACCESS_STRONG);
    if (decoder->program->checks && is_plain_global && (skips_cache || follows_fence(decoder)))
        t.mode |= PRT_ACCESS_STRONG | PRT_ACCESS_MAY_SPIN;
    const prt_ptx_operand *data = take_data(decoder, 0, t.count);
    for (uint32_t i = 0; i < t.count; i++)
        t.rows[i] = prt_cpu_target(decoder, prt_cpu_item(decoder, data, i), type);
    if (decoder->status != PTXRT_OK || emit_param_load(decoder, &t, type))
        return;
    t.unused = t.size * t.count - prt_ptx_used_size(statement, t.size * t.count);
    prt_cpu_row base = prt_cpu_transfer_address(decoder, 1, &t);
    const prt_cpu_handler *scalar = t.size == 8 ? &load64 : &load32;
    prt_cpu_op *op = is_plain_scalar(&t)
                         ? prt_cpu_emit_access(decoder, scalar, type, t.rows[0], base, 0, 0)
                         : prt_cpu_emit_access(decoder, &load_any, PRT_NO_TYPE, 0, base, 0, 0);
    attach(decoder, op, &t);
}

PRT_CPU_DECODER(prt_cpu_decode_st) {
    transfer t = {0};
    prt_ptx_type type = take_transfer(decoder, &t, PRT_ACCESS_WRITE);
    const prt_ptx_operand *data = take_data(decoder, 1, t.count);
    for (uint32_t i = 0; i < t.count; i++) {
        const prt_ptx_operand *item = prt_cpu_item(decoder, data, i);
        bool is_sink = item->kind == PRT_OPERAND_SINK && t.size * t.count == MAX_BYTES;
        t.sinks |= is_sink << i;
        t.rows[i] =
            is_sink ? prt_cpu_constant(decoder, 0, type) : prt_cpu_source(decoder, item, type);
    }
    prt_cpu_row base = prt_cpu_transfer_address(decoder, 0, &t);
    const prt_cpu_handler *scalar = t.size == 8 ? &store64 : &store32;
    prt_cpu_op *op = prt_cpu_emit_access(decoder, is_plain_scalar(&t) ? scalar : &store_any,
                                         PRT_NO_TYPE, 0, base, t.rows[0], 0);
    attach(decoder, op, &t);
}
