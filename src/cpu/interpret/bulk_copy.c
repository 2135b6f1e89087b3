/* cp.async.bulk, cp.reduce.async.bulk and st.bulk. Each is done at once, which is one of the orders
 * that the instructions allow. */
#include "cpu/check/races.h"
#include "cpu/interpret/instructions.h"
#include "cpu/interpret/tensor_map.h"

enum { BULK_ALIGNMENT = 16 };

typedef struct bulk_copy {
    prt_ptx_space to_space, from_space;
    unsigned mode; /* of the destination, in shared memory */
    bool reduces, is_multicast, picks_rows;
    prt_cpu_reduction reduction;
    uint32_t rank; /* 0 unless the global address is a tensor map's */
    prt_cpu_row to, from, size, barrier, ranks, byte_mask, corner[PRT_MAX_RANK];
} bulk_copy;

static uint32_t word_of(const prt_cpu_actor *actor, prt_cpu_row row) {
    return PRT_U32S(prt_cpu_at(&actor->warp->lanes, row))[actor->lane];
}

static uint64_t address_of(const prt_cpu_actor *actor, prt_cpu_row row) {
    return PRT_U64S(prt_cpu_at(&actor->warp->lanes, row))[actor->lane];
}

/* False for a multicast to no block. */
static bool plan_delivery(const prt_cpu_actor *actor, const bulk_copy *copy,
                          prt_cpu_delivery *out) {
    *out = (prt_cpu_delivery){.to = address_of(actor, copy->to),
                              .barrier = address_of(actor, copy->barrier),
                              .space = PRT_PTX_SHARED,
                              .mode = copy->mode,
                              .alignment = copy->rank ? PRT_TILE_ALIGNMENT : BULK_ALIGNMENT,
                              .ranks = copy->is_multicast ? word_of(actor, copy->ranks) & UINT16_MAX
                                                          : 0};
    return !copy->is_multicast || out->ranks;
}

static const char *reach_source(const prt_cpu_actor *actor, const bulk_copy *copy, uint32_t size) {
    uint64_t address = address_of(actor, copy->from);
    uint32_t alignment = copy->rank ? PRT_TILE_ALIGNMENT : BULK_ALIGNMENT;
    const char *from = prt_cpu_reach_as(
        actor, address,
        (prt_cpu_request){copy->from_space, size, alignment, PRT_ACCESS_READ, NULL});
    if (from && actor->warp->block->races && copy->to_space == PRT_PTX_GLOBAL)
        prt_cpu_races_begin_copy(actor->warp, actor->op, actor->lane, from, size, NULL);
    return from;
}

/* ---- Plain bytes ----------------------------------------------------------------------------- */

static void move_bytes(const prt_cpu_actor *actor, const bulk_copy *copy, char *to,
                       const char *from, uint32_t size) {
    uint32_t byte_mask = word_of(actor, copy->byte_mask) & UINT16_MAX;
    if (copy->reduces) {
        prt_cpu_reduce(&copy->reduction, to, from, size);
    } else if (byte_mask == UINT16_MAX) {
        memmove(to, from, size);
    } else {
        for (uint32_t i = 0; i < size; i++)
            if (byte_mask >> i % BULK_ALIGNMENT & 1)
                to[i] = from[i];
    }
}

static bool copy_bytes(const prt_cpu_actor *actor, const bulk_copy *copy) {
    uint32_t size = word_of(actor, copy->size);
    if (size % BULK_ALIGNMENT) {
        PRT_FAULT(actor, "a bulk copy's size must be a multiple of 16 bytes, not %u", size);
        return false;
    }
    if (size == 0)
        return true;
    const char *from = reach_source(actor, copy, size);
    if (!from)
        return false;

    if (copy->to_space == PRT_PTX_GLOBAL) {
        unsigned mode = PRT_ACCESS_WRITE | (copy->reduces ? PRT_ACCESS_READ : PRT_ACCESS_ASYNC);
        bool is_whole = !copy->reduces && (uint16_t)word_of(actor, copy->byte_mask) == UINT16_MAX;
        char *to = prt_cpu_reach_as(
            actor, address_of(actor, copy->to),
            (prt_cpu_request){PRT_PTX_GLOBAL, size, BULK_ALIGNMENT, mode, is_whole ? from : NULL});
        if (to)
            move_bytes(actor, copy, to, from, size);
        return to;
    }
    prt_cpu_delivery delivery;
    for (bool goes_on = plan_delivery(actor, copy, &delivery); goes_on; goes_on = delivery.ranks) {
        char *to = prt_cpu_deliver(actor, &delivery, size);
        if (!to)
            return false;
        move_bytes(actor, copy, to, from, size);
    }
    return true;
}

/* ---- Tiles ----------------------------------------------------------------------------------- */

static uint32_t coordinate_count(const bulk_copy *copy) {
    return copy->picks_rows ? PRT_MAX_RANK : copy->rank;
}

static bool copy_tile(const prt_cpu_actor *actor, const bulk_copy *copy) {
    bool stores = copy->to_space == PRT_PTX_GLOBAL;
    prt_cpu_tile tile = {
        .rank = copy->rank, .picks_rows = copy->picks_rows, .reduction = copy->reduction};
    for (uint32_t i = 0; i < coordinate_count(copy); i++)
        tile.corner[i] = (int32_t)word_of(actor, copy->corner[i]);
    if (!prt_cpu_open_tile(actor, address_of(actor, stores ? copy->to : copy->from), &tile))
        return false;

    if (stores) {
        const char *from = reach_source(actor, copy, tile.size);
        return from && prt_cpu_store_tile(actor, &tile, from,
                                          (uint32_t)address_of(actor, copy->from), copy->reduces);
    }
    prt_cpu_delivery delivery;
    for (bool goes_on = plan_delivery(actor, copy, &delivery); goes_on; goes_on = delivery.ranks) {
        delivery.gaps = tile.gaps;
        char *to = prt_cpu_deliver(actor, &delivery, tile.size);
        if (!to || !prt_cpu_load_tile(actor, &tile, to, (uint32_t)delivery.to))
            return false;
    }
    return true;
}

PRT_CPU_HANDLER(copy_in_bulk) {
    const bulk_copy *copy = op->with.pointer;
    PRT_EACH_OF(lane, warp->mask) {
        const prt_cpu_actor actor = {prt_cpu_warp_of(warp), op, lane};
        if (!(copy->rank ? copy_tile : copy_bytes)(&actor, copy))
            return;
    }
}

/* ---- Groups, which only the search for races needs ---------------------------------------- */

PRT_CPU_HANDLER(commit_group) { prt_cpu_races_commit_stores(prt_cpu_warp_of(warp)); }
PRT_CPU_HANDLER(wait_for_reads) {
    prt_cpu_races_end_stores(prt_cpu_warp_of(warp), op->with.bits, false);
}
PRT_CPU_HANDLER(wait_for_groups) {
    prt_cpu_races_end_stores(prt_cpu_warp_of(warp), op->with.bits, true);
}

static void decode_group(prt_cpu_decoder *decoder, bool waits) {
    const prt_ptx_operand *left = waits ? prt_cpu_operand_at(decoder, 0) : NULL;
    const prt_cpu_handler *handler = &commit_group;
    if (waits)
        handler = prt_cpu_take(decoder, "read") ? &wait_for_reads : &wait_for_groups;
    if (decoder->program->checks)
        prt_cpu_emit(decoder, handler, PRT_NO_TYPE, 0, 0, 0, 0)->with.bits = left ? left->value : 0;
}

/* ---- Decoding -------------------------------------------------------------------------------- */

static void take_tiling(prt_cpu_decoder *decoder, bulk_copy *copy) {
    copy->rank = (uint32_t)(1 + prt_cpu_take_one(decoder, "1d 2d 3d 4d 5d"));
    copy->picks_rows = prt_cpu_take_one(decoder, "tile tile::gather4 tile::scatter4") > 0;
    if (prt_cpu_take_one(decoder, "im2col im2col_no_offs im2col::w im2col::w::128") >= 0)
        prt_cpu_refuse(decoder, "it has no im2col tensor maps");
    if (copy->rank == 0 || (copy->picks_rows && copy->rank != 2))
        prt_cpu_refuse(decoder, NULL);
    prt_cpu_take(decoder, "cta_group::1");
}

static void take_reduction(prt_cpu_decoder *decoder, bulk_copy *copy) {
    int operation = prt_cpu_take_one(decoder, PRT_REDUCTIONS);
    copy->reduction.operation = (prt_cpu_operation)PRT_MAX(operation, 0);
    copy->reduction.keeps_nan = true;
    copy->mode |= PRT_ACCESS_READ | PRT_ACCESS_STRONG;
    if (copy->rank == 0) {
        copy->reduction.type = prt_cpu_take_type(decoder);
        prt_cpu_take(decoder, "noftz");
    }
    bool has_type = copy->rank ? copy->to_space == PRT_PTX_GLOBAL /* which its map gives */
                               : prt_cpu_can_reduce(&copy->reduction);
    if (operation < 0 || !has_type)
        prt_cpu_refuse(decoder, NULL);
}

/* Of a tensor, it gives the map's address and takes the coordinates. */
static prt_cpu_row take_end(prt_cpu_decoder *decoder, bulk_copy *copy, uint32_t index,
                            prt_ptx_space space) {
    const prt_ptx_operand *end = prt_cpu_operand_at(decoder, index);
    if (copy->rank == 0 || space != PRT_PTX_GLOBAL)
        return prt_cpu_address(decoder, end, space);

    uint32_t count = coordinate_count(copy);
    const prt_ptx_operand *corner =
        end->kind == PRT_OPERAND_COORDINATES && end->count == 2 ? &end->items[1] : NULL;
    if (!corner || (corner->kind == PRT_OPERAND_VECTOR ? corner->count : 1) != count) {
        prt_cpu_invalid(decoder, "a tensor map and %u coordinates are expected", count);
        return 0;
    }
    for (uint32_t i = 0; i < count; i++)
        copy->corner[i] = prt_cpu_source(decoder, prt_cpu_item(decoder, corner, i), PRT_S32);
    const prt_ptx_operand map = {
        .kind = PRT_OPERAND_ADDRESS, .count = 1, .items = end->items, .value = end->value};
    return prt_cpu_address(decoder, &map, PRT_PTX_GENERIC);
}

static void take_operands(prt_cpu_decoder *decoder, bulk_copy *copy) {
    uint32_t next = 2;
    copy->to = take_end(decoder, copy, 0, copy->to_space);
    copy->from = take_end(decoder, copy, 1, copy->from_space);
    if (copy->rank == 0)
        copy->size = prt_cpu_in(decoder, next++, PRT_U32);
    if (copy->to_space == PRT_PTX_SHARED)
        copy->barrier =
            prt_cpu_address(decoder, prt_cpu_operand_at(decoder, next++), PRT_PTX_SHARED);
    if (copy->is_multicast)
        copy->ranks = prt_cpu_in(decoder, next++, PRT_B16);

    bool has_mask = prt_cpu_take(decoder, "cp_mask");
    uint32_t last = decoder->line->statement->operand_count - 1;
    prt_cpu_take_cache_hints(decoder, next);
    copy->byte_mask = has_mask ? prt_cpu_in(decoder, PRT_MAX(last, next), PRT_B16)
                               : prt_cpu_constant(decoder, UINT16_MAX, PRT_B16);
}

static void decode_copy(prt_cpu_decoder *decoder) {
    bulk_copy copy = {.reduces = prt_cpu_take(decoder, "reduce"),
                      .is_multicast = prt_cpu_take(decoder, "multicast::cluster"),
                      .mode = prt_cpu_take_ordering(decoder) & PRT_ACCESS_CLUSTER};
    copy.to_space = prt_cpu_take_space(decoder);
    copy.from_space = prt_cpu_take_space(decoder);
    if (prt_cpu_take(decoder, "tensor"))
        take_tiling(decoder, &copy);
    if (copy.reduces)
        take_reduction(decoder, &copy);

    bool stores = copy.to_space == PRT_PTX_GLOBAL && copy.from_space == PRT_PTX_SHARED;
    bool loads =
        copy.to_space == PRT_PTX_SHARED && (copy.from_space == PRT_PTX_GLOBAL ||
                                            (copy.from_space == PRT_PTX_SHARED && copy.rank == 0));
    if (!(stores || loads) || !prt_cpu_take(decoder, stores ? "bulk_group" : PRT_COMPLETES_BYTES))
        prt_cpu_refuse(decoder, NULL);
    take_operands(decoder, &copy);
    const void *kept = prt_cpu_keep(decoder, &copy, sizeof copy);
    prt_cpu_emit_access(decoder, &copy_in_bulk, PRT_NO_TYPE, 0, 0, 0, 0)->with.pointer = kept;
}

PRT_CPU_DECODER(prt_cpu_decode_bulk_copy) {
    prt_cpu_take(decoder, "bulk");
    if (!prt_cpu_take(decoder, "async"))
        prt_cpu_refuse(decoder, NULL);
    int group = prt_cpu_take_one(decoder, "commit_group wait_group");
    if (group >= 0)
        decode_group(decoder, group == 1);
    else if (prt_cpu_take(decoder, "prefetch"))
        prt_cpu_decode_hint(decoder, statement, 0);
    else
        decode_copy(decoder);
}

/* ---- st.bulk --------------------------------------------------------------------------------- */

/* with.words: the state space. */
PRT_CPU_HANDLER(clear_in_bulk) {
    PRT_EACH_OF(lane, warp->mask) {
        const prt_cpu_actor actor = {prt_cpu_warp_of(warp), op, lane};
        uint64_t address = PRT_U64S(a)[lane], size = PRT_U64S(b)[lane];
        bool is_shared = op->with.words[0] || prt_cpu_space_of(address) == PRT_PTX_SHARED;
        if (!is_shared || size % 8 || size > PRT_MAX_SHARED) {
            PRT_FAULT(&actor, "st.bulk clears only shared memory, and a multiple of 8 bytes");
            return;
        }
        static char zeros[PRT_MAX_SHARED]; /* not const, to take no room in the library */
        if (size &&
            !prt_cpu_write(warp, op, lane, PRT_PTX_SHARED, address, zeros, (uint32_t)size, 8))
            return;
    }
}

PRT_CPU_DECODER(prt_cpu_decode_bulk_store) {
    prt_cpu_take(decoder, "bulk");
    prt_cpu_take(decoder, "weak");
    prt_ptx_space space = prt_cpu_take(decoder, "shared::cta") ? PRT_PTX_SHARED : PRT_PTX_GENERIC;
    const prt_ptx_operand *value = prt_cpu_operand_at(decoder, 2);
    if (value->kind != PRT_OPERAND_INTEGER || value->value != 0)
        prt_cpu_invalid(decoder, "the value must be 0");
    prt_cpu_row to = prt_cpu_address(decoder, prt_cpu_operand_at(decoder, 0), space);
    prt_cpu_row size = prt_cpu_unsigned_source(decoder, prt_cpu_operand_at(decoder, 1));
    prt_cpu_emit_access(decoder, &clear_in_bulk, PRT_NO_TYPE, 0, to, size, 0)->with.words[0] =
        space;
}
