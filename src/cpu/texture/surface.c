/* suld, sust and sured. */
#include "cpu/interpret/values/fast_float.h"
#include "cpu/interpret/warp.h"
#include "cpu/texture/target.h"

/* Each is in the order of its modifiers. */
typedef enum boundary { TRAP, CLAMP, ZERO } boundary;
typedef enum reduction { ADD, MIN, MAX, AND, OR } reduction;

typedef struct surface_form {
    prt_cpu_texel_rows texel;
    boundary boundary;
    reduction reduction;
    bool is_formatted; /* x counts texels, not bytes */
    bool converts;     /* values to the surface's channels */
    bool is_signed;
    uint32_t count, size; /* of the values, and of each in bytes */
    prt_cpu_row values[4];
    const char *verb;
} surface_form;

/* ---- Addresses ------------------------------------------------------------------------------- */

typedef struct place {
    const prt_cpu_texture *texture;
    char *bytes; /* NULL if the access is dropped */
} place;

/* A 2D access to a 3D surface reaches its first slice. */
static bool fits(prt_cpu_geometry geometry, uint32_t rank) {
    return (uint32_t)geometry + 1 == rank || (geometry == PRT_2D && rank == 3);
}

static void report(prt_cpu_lanes *warp, const prt_cpu_op *op, unsigned lane, bool is_misaligned,
                   const prt_cpu_texture *texture, const int64_t at[3], int64_t size) {
    const surface_form *form = op->with.pointer;
    prt_cpu_fault(prt_cpu_warp_of(warp), op, lane,
                  "%s surface %s of %d bytes at byte %lld of row %d, slice %d; the surface is %d "
                  "bytes by %u by %u%s",
                  is_misaligned ? "misaligned" : "out-of-bounds", form->verb, (int)size,
                  (long long)at[0], (int)at[1], (int)at[2], (int)texture->strides[1],
                  texture->size[1], texture->size[2],
                  is_misaligned ? ". Here x counts bytes, so multiply it by the value's size" : "");
}

/* On false the fault has been recorded. */
static bool locate(prt_cpu_lanes *warp, const prt_cpu_op *op, unsigned lane, place *out) {
    const surface_form *form = op->with.pointer;
    const prt_cpu_handle *object = prt_cpu_open(
        warp, op, lane, prt_cpu_number(warp, form->texel.handle, lane), PRT_HANDLE_SURFACE);
    if (!object)
        return false;
    const prt_cpu_texture *texture = object->texture;
    if (!fits(form->texel.geometry, texture->rank)) {
        prt_cpu_misfit(warp, op, lane, object, prt_cpu_geometry_name(form->texel.geometry));
        return false;
    }

    int64_t at[3] = {0}, size = (int64_t)form->count * form->size;
    for (uint32_t axis = 0; axis < form->texel.rank; axis++)
        at[axis] = (int32_t)prt_cpu_word(warp, form->texel.coordinates[axis], lane);
    if (form->converts)
        size = (int64_t)texture->strides[0];
    if (form->is_formatted)
        at[0] *= size;
    const int64_t last[3] = {((int64_t)texture->strides[1] & -size) - size, texture->size[1] - 1,
                             texture->size[2] - 1};
    bool is_outside = false, is_misaligned = at[0] & (size - 1);
    for (int axis = 0; axis < 3; axis++)
        is_outside |= at[axis] < 0 || at[axis] > last[axis];
    if (is_misaligned || (is_outside && form->boundary == TRAP)) {
        report(warp, op, lane, is_misaligned, texture, at, size);
        return false;
    }

    *out = (place){.texture = texture};
    if (is_outside && (form->boundary == ZERO || last[0] < 0))
        return true;
    out->bytes = texture->data;
    for (int axis = 0; axis < 3; axis++)
        out->bytes += (uint64_t)PRT_MAX(PRT_MIN(at[axis], last[axis]), 0) *
                      (axis ? texture->strides[axis] : 1);
    return true;
}

/* ---- Loads and stores ------------------------------------------------------------------------ */

static uint64_t value_of(prt_cpu_lanes *warp, const surface_form *form, uint32_t i, unsigned lane) {
    return form->size == 8 ? prt_cpu_number(warp, form->values[i], lane)
                           : prt_cpu_word(warp, form->values[i], lane);
}

PRT_CPU_HANDLER(load) {
    const surface_form *form = op->with.pointer;
    uint64_t wide[4][PRT_LANES] = {{0}};
    uint32_t narrow[4][PRT_LANES] = {{0}};
    PRT_EACH_OF(lane, warp->mask) {
        place from;
        if (!locate(warp, op, lane, &from))
            return;
        for (size_t i = 0; from.bytes && i < form->count; i++)
            memcpy(form->size == 8 ? (void *)&wide[i][lane] : &narrow[i][lane],
                   from.bytes + i * form->size, form->size);
    }
    for (uint32_t i = 0; i < form->count; i++) {
        if (form->size == 8)
            prt_cpu_put64(warp, form->values[i], wide[i]);
        else
            prt_cpu_put32(warp, form->values[i], narrow[i]);
    }
}

/* A half is rounded towards zero, and a NaN keeps its payload. */
static uint32_t to_half(uint32_t bits) {
    float value = prt_f32(bits);
    if (isnan(value))
        return (bits >> 16 & 0xfc00) | PRT_MAX(bits >> 13 & 0x3ff, 1);
    uint32_t nearest = prt_to_f16(value);
    return nearest - (fabsf(prt_from_f16(nearest)) > fabsf(value));
}

/* Integers saturate, even those that the texture reads as floats. */
static uint32_t to_channel(const prt_cpu_format *format, uint32_t bits) {
    if (format->type == PTXRT_F16)
        return to_half(bits);
    int64_t most = (INT64_C(1) << (8 * format->channel_size - format->is_signed)) - 1;
    int64_t value = format->is_signed ? (int64_t)(int32_t)bits : (int64_t)bits;
    return (uint32_t)PRT_MAX(PRT_MIN(value, most), -most - 1);
}

PRT_CPU_HANDLER(store) {
    const surface_form *form = op->with.pointer;
    PRT_EACH_OF(lane, warp->mask) {
        place to;
        if (!locate(warp, op, lane, &to))
            return;
        const prt_cpu_format *format = &to.texture->format;
        uint32_t count = form->converts ? format->channels : form->count;
        size_t size = form->converts ? format->channel_size : form->size;
        for (uint32_t i = 0; to.bytes && i < count; i++) {
            uint64_t value = i < form->count ? value_of(warp, form, i, lane) : 0;
            if (form->converts)
                value = to_channel(format, (uint32_t)value);
            memcpy(to.bytes + i * size, &value, size);
        }
    }
}

/* ---- Reductions ------------------------------------------------------------------------------ */

static uint64_t combine(const surface_form *form, uint64_t sign, uint64_t old, uint64_t value) {
    bool is_less = (value ^ sign) < (old ^ sign);
    switch (form->reduction) {
    case ADD: return old + value;
    case MIN: return is_less ? value : old;
    case MAX: return is_less ? old : value;
    case AND: return old & value;
    default: return old | value;
    }
}

/* Rows are packed, so a value may not be aligned as the host's atomics need. */
static void update(const surface_form *form, place to, uint64_t value, pthread_mutex_t *lock) {
    bool is_signed = form->is_formatted ? to.texture->format.is_signed : form->is_signed;
    uint64_t sign = (uint64_t)is_signed << (8 * form->size - 1), old = 0;
    pthread_mutex_lock(lock);
    memcpy(&old, to.bytes, form->size);
    value = combine(form, sign, old, value);
    memcpy(to.bytes, &value, form->size);
    pthread_mutex_unlock(lock);
}

PRT_CPU_HANDLER(reduce) {
    const surface_form *form = op->with.pointer;
    PRT_EACH_OF(lane, warp->mask) {
        place to;
        if (!locate(warp, op, lane, &to))
            return;
        if (to.bytes)
            update(form, to, value_of(warp, form, 0, lane),
                   &prt_cpu_warp_of(warp)->block->run->lock);
    }
}

/* ---- Decoding -------------------------------------------------------------------------------- */

void prt_cpu_decode_surface(prt_cpu_decoder *decoder, const prt_ptx_statement *statement,
                            int unused) {
    (void)unused;
    prt_ptx_opcode opcode = statement->form->opcode;
    bool loads = opcode == PRT_OPCODE_SULD, reduces = opcode == PRT_OPCODE_SURED;
    int addressing = prt_cpu_take_one(decoder, "b p");
    int operation = reduces ? prt_cpu_take_one(decoder, "add min max and or") : 0;
    int vector = reduces ? -1 : prt_cpu_take_one(decoder, "v2 v4");
    int outside = prt_cpu_take_one(decoder, "trap clamp zero");
    prt_cpu_take_one(decoder, loads ? "ca cg cs cv" : "wb cg cs wt");
    prt_ptx_type type = prt_cpu_take_type(decoder);
    surface_form form = {.boundary = outside < 0 ? TRAP : (boundary)outside,
                         .reduction = (reduction)operation,
                         .is_formatted = addressing == 1,
                         .converts = addressing == 1 && !reduces,
                         .is_signed = prt_ptx_types[type].kind == 's',
                         .count = 1U << (vector + 1),
                         .size = prt_ptx_types[type].bits / 8,
                         .verb = loads     ? "read"
                                 : reduces ? "update"
                                           : "write"};
    bool has_fitting_type = reduces ? form.size >= 4 && prt_ptx_types[type].kind != 'f'
                                    : form.size && (!form.converts || form.size == 4);
    if (addressing < 0 || operation < 0 || !has_fitting_type || (loads && form.converts))
        prt_cpu_refuse(decoder, NULL);

    form.texel = prt_cpu_take_texel(decoder, loads, PRT_S32);
    const prt_ptx_operand *values = prt_cpu_operand_at(decoder, !loads);
    for (uint32_t i = 0; i < form.count; i++)
        form.values[i] = (loads ? prt_cpu_target
                                : prt_cpu_source)(decoder, prt_cpu_item(decoder, values, i), type);
    const prt_cpu_handler *handler = loads ? &load : reduces ? &reduce : &store;
    const void *kept = prt_cpu_keep(decoder, &form, sizeof form);
    prt_cpu_emit_access(decoder, handler, PRT_NO_TYPE, 0, 0, 0, 0)->with.pointer = kept;
}
