/* Following unset values through memory. These ops run before the access itself, and pass over
 * lanes whose addresses it will find to be wrong. */
#include "cpu/check/unset.h"

enum { WIDEST_ALIGNMENT = 16 };

/* The shadow of one object. */
typedef struct view {
    prt_cpu_extent extent;
    uint8_t *set;        /* NULL if all of it is, and stays, set */
    char *origins;       /* NULL in global memory */
    uint64_t first, end; /* all between is set, whatever `set` says */
    prt_cpu_slot *slot;
} view;

static uint8_t *global_bits(const prt_cpu_block *block, prt_cpu_written *written) {
    return prt_cpu_written_bits(written,
                                block->run->kernel->program->addresses->unchecked_launches);
}

PRT_INLINE view view_at(prt_cpu_warp *warp, const prt_cpu_op *op, prt_ptx_space space,
                        uint64_t address) {
    prt_cpu_block *block = warp->block;
    view v = {.extent = prt_cpu_extent_at(warp, space, address, op->region_hint)};
    size_t plane = 0;
    if (!v.extent.data)
        return v;
    if (v.extent.space == PRT_PTX_SHARED) {
        plane = block->shared_plane;
        v.slot = &block->slots[prt_cpu_slot_of((uint32_t)address)];
    } else if (v.extent.space == PRT_PTX_LOCAL) {
        plane = (size_t)PRT_LANES * warp->local_pitch;
        v.extent.size = warp->local_pitch;
    } else if (v.extent.space == PRT_PTX_GLOBAL) {
        prt_cpu_written *written = block->regions[op->region_hint].written;
        v.set = global_bits(block, written);
        v.first = v.set ? atomic_load(&written->first) : 0;
        v.end = v.set ? atomic_load(&written->end) : 0;
    }
    if (plane) {
        v.set = (uint8_t *)v.extent.data + plane;
        v.origins = v.extent.data + 2 * plane;
    }
    return v;
}

PRT_INLINE bool is_all_set(const view *v) {
    prt_cpu_slot *slot = v->slot;
    while (slot && slot->known_set < slot->size && v->set[slot->known_set] == UINT8_MAX) {
        bool has_word = slot->size - slot->known_set >= 8 && slot->known_set % 8 == 0 &&
                        *PRT_U64S(v->set + slot->known_set) == UINT64_MAX;
        slot->known_set += has_word ? 8 : 1;
    }
    return !v->set || (slot && slot->known_set == slot->size);
}

/* Gives the lanes whose bytes lie in the object that lane `first` reaches, and each one's place in
 * its shadow. */
PRT_INLINE uint32_t place_lanes(uint64_t *places, const prt_cpu_lanes *lanes,
                                const prt_cpu_transfer *t, const void *row, const view *v,
                                unsigned first) {
    const uint64_t size = t->size * t->count - t->unused, pitch = v->extent.lane_pitch;
    if (!prt_is_inside(v->extent.offset, size, v->extent.size))
        return 0;
    if (t->is_indexed)
        PRT_EACH_LANE(i) places[i] = (uint64_t)(PRT_U32S(row)[i] ^ t->sign) << t->shift;
    else if (t->is_wide)
        PRT_EACH_LANE(i) places[i] = PRT_U64S(row)[i];
    else
        PRT_EACH_LANE(i) places[i] = PRT_U32S(row)[i];
    /* Only the low half counts in an address of a window. */
    const bool is_narrow = t->space != PRT_PTX_GENERIC && v->extent.space != PRT_PTX_GLOBAL;
    const uint64_t kept = is_narrow ? UINT32_MAX : UINT64_MAX, last = v->extent.size - size;
    const uint64_t start = places[first] - v->extent.offset;
    uint32_t inside = 0;
    PRT_EACH_LANE(i) {
        uint64_t offset = (places[i] - start) & kept;
        inside |= prt_cpu_lane_bit[i] & -(uint32_t)(offset <= last);
        places[i] = offset + i * pitch;
    }
    return inside & lanes->mask;
}

static void forget_set_from(const view *v, uint64_t place) {
    if (v->slot)
        v->slot->known_set = (uint32_t)PRT_MIN(v->slot->known_set, place);
}

static prt_cpu_origin *origin_of(const view *v, uint64_t place) {
    return PRT_U64S(v->origins + place / 8 * 8);
}

static uint64_t unset_bits(const view *v, uint64_t place, uint32_t size) {
    uint64_t bits = 0;
    for (uint64_t i = 0; i < size; i++)
        if (place + i < v->first || place + i >= v->end)
            bits |= (uint64_t)(uint8_t)~v->set[place + i] << 8 * i;
    return bits;
}

/* Padding follows a field, and is shorter than the alignment of its struct. */
static bool follows_set_bytes(const view *v, uint64_t place) {
    for (uint64_t at = place - place % WIDEST_ALIGNMENT; at < place; at++)
        if (!unset_bits(v, at, 1))
            return true;
    return false;
}

static prt_cpu_unset read_unset(const prt_cpu_warp *warp, const prt_cpu_op *op, const view *v,
                                uint64_t place, uint32_t size) {
    prt_cpu_unset unset = {.bits = unset_bits(v, place, size)};
    if (unset.bits && v->origins)
        unset.origin = *origin_of(v, place + (unsigned)__builtin_ctzll(unset.bits) / 8);
    if (!unset.bits || unset.origin)
        return unset;
    unsigned kind = v->slot ? PRT_FROM_SHARED : v->origins ? PRT_FROM_LOCAL : PRT_FROM_GLOBAL;
    bool may_pad =
        unset.bits != prt_cpu_low_bits(8 * (uint64_t)size) || follows_set_bytes(v, place);
    unset.origin = prt_cpu_origin_at(warp, op, kind) | (may_pad ? PRT_MAY_PAD : 0);
    return unset;
}

/* ---- One lane -------------------------------------------------------------------------------- */

static void load_lane(const prt_cpu_warp *warp, const prt_cpu_op *op, const view *v, uint64_t place,
                      unsigned lane) {
    const prt_cpu_followed_access *access = op->with.pointer;
    const prt_cpu_transfer *t = &access->transfer;
    const uint32_t used = t->size * t->count - t->unused;
    for (uint32_t i = 0, at = 0; at < used; i++, at += t->size) {
        prt_cpu_unset unset = read_unset(warp, op, v, place + at, PRT_MIN(t->size, used - at));
        if (t->is_signed)
            unset.bits = prt_cpu_extend_sign(unset.bits, 8 * t->size);
        prt_cpu_put_unset(warp, &access->data[i], lane, unset);
    }
}

/* Unset bits that were only copied, along with some that are set or as a later field, may be a
 * struct's padding. They stay unset in global memory, and are reported if they are used. */
static bool report_store(prt_cpu_warp *warp, const prt_cpu_op *op, const prt_cpu_unset *elements,
                         unsigned lane) {
    const prt_cpu_followed_access *access = op->with.pointer;
    const prt_cpu_transfer *t = &access->transfer;
    prt_cpu_origin origin = 0;
    bool is_whole = true;
    for (uint32_t i = 0; i < t->count; i++) {
        is_whole &= elements[i].bits == prt_cpu_low_bits(8 * (uint64_t)t->size);
        if (elements[i].bits && (!origin || (elements[i].origin & PRT_COMPUTED)))
            origin = elements[i].origin;
    }
    bool may_be_padding = !is_whole || (access->may_store_padding && (origin & PRT_MAY_PAD));
    if (may_be_padding && !(origin & PRT_COMPUTED))
        return false;
    prt_cpu_report_unset(warp, op, lane, origin, PRT_IS_STORED);
    return true;
}

static void store_lane(prt_cpu_warp *warp, const prt_cpu_op *op, const view *v, uint64_t place,
                       unsigned lane) {
    const prt_cpu_followed_access *access = op->with.pointer;
    const prt_cpu_transfer *t = &access->transfer;
    prt_cpu_unset elements[PRT_MAX_ELEMENTS];
    for (uint32_t i = 0; i < t->count; i++) {
        elements[i] = prt_cpu_unset_of(warp, op, access->data[i].shadow, lane);
        elements[i].bits &= prt_cpu_low_bits(8 * (uint64_t)t->size);
    }
    bool is_reported = v->extent.space == PRT_PTX_GLOBAL && report_store(warp, op, elements, lane);
    forget_set_from(v, place);
    for (uint32_t i = 0; v->set && i < t->count; i++, place += t->size) {
        uint64_t set = is_reported ? UINT64_MAX : ~elements[i].bits;
        memcpy(v->set + place, &set, t->size);
        if (elements[i].bits && v->origins)
            *origin_of(v, place) = elements[i].origin;
    }
}

/* What an atomic makes of an unset value is unset too. */
static void update_lane(prt_cpu_warp *warp, const prt_cpu_op *op, const view *v, uint64_t place,
                        unsigned lane) {
    const prt_cpu_followed_access *access = op->with.pointer;
    const prt_cpu_transfer *t = &access->transfer;
    prt_cpu_unset unset = v->set ? read_unset(warp, op, v, place, t->size) : (prt_cpu_unset){0};
    if (!unset.bits)
        unset = prt_cpu_unset_of(warp, op, access->operand.shadow, lane);
    if (!unset.bits)
        return;
    if (v->origins) {
        load_lane(warp, op, v, place, lane);
        memset(v->set + place, 0, t->size);
        *origin_of(v, place) = unset.origin | PRT_COMPUTED;
        forget_set_from(v, place);
        return;
    }
    prt_cpu_report_unset(warp, op, lane, unset.origin, PRT_IS_STORED);
    if (v->set)
        memset(v->set + place, UINT8_MAX, (size_t)t->size * t->count);
}

/* ---- A warp ---------------------------------------------------------------------------------- */

PRT_INLINE uint32_t lanes_with_unset(const view *v, const uint64_t *places, uint32_t lanes,
                                     uint32_t size) {
    uint32_t found = 0;
    if (size % 4) {
        PRT_EACH_OF(lane, lanes) found |= (uint32_t) !!unset_bits(v, places[lane], size) << lane;
        return found;
    }
    for (uint32_t at = 0; at < size; at += 4) {
        PRT_EACH_OF(lane, lanes) {
            uint32_t word;
            memcpy(&word, v->set + places[lane] + at, sizeof word);
            found |= (uint32_t)(word != UINT32_MAX) << lane;
        }
    }
    return found;
}

PRT_INLINE void mark_set(const view *v, const uint64_t *places, uint32_t lanes, uint32_t size) {
    if (size % 4) {
        PRT_EACH_OF(lane, lanes) memset(v->set + places[lane], UINT8_MAX, size);
        return;
    }
    for (uint32_t at = 0; at < size; at += 4)
        PRT_EACH_OF(lane, lanes) memset(v->set + places[lane] + at, UINT8_MAX, 4);
}

PRT_INLINE void follow(prt_cpu_lanes *lanes, const prt_cpu_op *op, const void *row, unsigned mode) {
    const prt_cpu_followed_access *access = op->with.pointer;
    const prt_cpu_transfer *t = &access->transfer;
    const uint32_t size = t->size * t->count - t->unused;
    prt_cpu_warp *warp = prt_cpu_warp_of(lanes);
    prt_cpu_marks *marks = warp->frame->marks;
    if (marks[access->address.shadow].unset & lanes->mask)
        prt_cpu_use_shadow(warp, op, access->address.shadow, PRT_DECIDES_ADDRESS);
    uint32_t unset = marks[access->operand.shadow].unset;
    for (uint32_t i = 0; i < t->count; i++) {
        if (mode & PRT_ACCESS_READ)
            marks[access->data[i].shadow].unset &= ~lanes->mask;
        else
            unset |= marks[access->data[i].shadow].unset;
    }
    if (mode & PRT_ACCESS_WRITE)
        warp->followed_write = prt_cpu_site_of(warp->frame, op);

    for (uint32_t left = lanes->mask, inside; left; left &= ~inside & (left - 1)) {
        unsigned first = (unsigned)__builtin_ctz(left);
        view v = view_at(warp, op, t->space, prt_cpu_address_of(lanes, t, row, first));
        bool is_set = is_all_set(&v);
        /* Lanes seldom read different objects, and to take them all as set invents no fault. */
        if (is_set && mode == PRT_ACCESS_READ)
            return;
        _Alignas(32) uint64_t places[PRT_LANES];
        inside = place_lanes(places, lanes, t, row, &v, first) & left;
        if (!inside && (mode & PRT_ACCESS_WRITE))
            warp->followed_write = NULL; /* it may be in another block's shared memory */
        if (mode == PRT_ACCESS_WRITE) {
            if (!is_set)
                mark_set(&v, places, inside & ~unset, size);
            PRT_EACH_OF(lane, inside & unset) store_lane(warp, op, &v, places[lane], lane);
            continue;
        }
        uint32_t finding = is_set ? 0 : lanes_with_unset(&v, places, inside, size);
        PRT_EACH_OF(lane, finding | (inside & unset)) {
            if (mode == PRT_ACCESS_READ)
                load_lane(warp, op, &v, places[lane], lane);
            else
                update_lane(warp, op, &v, places[lane], lane);
        }
    }
}

PRT_CPU_VECTOR_HANDLER(follow_load) { follow(warp, op, a, PRT_ACCESS_READ); }
PRT_CPU_VECTOR_HANDLER(follow_store) { follow(warp, op, a, PRT_ACCESS_WRITE); }
PRT_CPU_HANDLER(follow_update) { follow(warp, op, a, PRT_ACCESS_READ | PRT_ACCESS_WRITE); }

const prt_cpu_handler *const prt_cpu_follow_load = &follow_load;
const prt_cpu_handler *const prt_cpu_follow_store = &follow_store;
const prt_cpu_handler *const prt_cpu_follow_update = &follow_update;

/* What no op has followed counts as set. */
void prt_cpu_note_write(prt_cpu_warp *warp, const prt_cpu_op *op, const prt_cpu_extent *extent,
                        char *data, uint64_t size) {
    if (prt_cpu_site_of(warp->frame, op) == warp->followed_write)
        return;
    if (extent->space == PRT_PTX_SHARED) {
        memset(data + warp->block->shared_plane, UINT8_MAX, size);
    } else if (extent->space == PRT_PTX_LOCAL) {
        memset(data + (size_t)PRT_LANES * warp->local_pitch, UINT8_MAX, size);
    } else if (extent->space == PRT_PTX_GLOBAL) {
        uint8_t *set = global_bits(warp->block, warp->block->regions[op->region_hint].written);
        if (set)
            memset(set + (data - extent->data), UINT8_MAX, size);
    }
}
