/* Moving a tensor's tile between global and shared memory, a row at a time. */
#include "cpu/interpret/tensor_map.h"

enum { CHUNK = 16, MAX_BOX = 256, MAX_STEP = 8, MAX_ROW = MAX_BOX * 8, MAX_SWIZZLE = 3 };

/* By their numbers in tensormap.replace. */
static const struct element_type {
    prt_ptx_type type;
    bool flushes, rounds; /* the latter to tf32, as it is loaded */
} element_types[] = {
    {.type = PRT_U8},
    {.type = PRT_U16},
    {.type = PRT_U32},
    {.type = PRT_S32},
    {.type = PRT_U64},
    {.type = PRT_S64},
    {.type = PRT_F16},
    {.type = PRT_F32},
    {.type = PRT_F32, .flushes = true},
    {.type = PRT_F64},
    {.type = PRT_BF16},
    {.type = PRT_F32, .rounds = true},
    {.type = PRT_F32, .flushes = true, .rounds = true},
};

/* ---- Reading the map ------------------------------------------------------------------------- */

static const char *map_problem(const prt_cpu_tensor_map *map) {
    if (map->last_axis >= PRT_MAX_RANK || !map->address || map->address % CHUNK)
        return "it is not a tensor map, or its tensor does not start at a multiple of 16 bytes";
    for (uint32_t axis = 0; axis <= map->last_axis; axis++) {
        if (map->box[axis] - 1 >= MAX_BOX || map->steps[axis] - 1 >= MAX_STEP)
            return "each dimension needs a box of 1 to 256, and an element stride of 1 to 8";
        if (axis > 0 && map->strides[axis - 1] % CHUNK)
            return "each stride must be a multiple of 16 bytes";
    }
    if (map->type >= PRT_COUNT(element_types))
        return "the CPU device has no tensors of 4- or 6-bit elements";
    if (map->interleave)
        return "the CPU device has no interleaved layouts";
    if (map->swizzle > MAX_SWIZZLE || map->atomicity)
        return "the CPU device has only swizzles of 32, 64 and 128 bytes, in units of 16";
    return NULL;
}

static const char *measure(prt_cpu_tile *tile) {
    const prt_cpu_tensor_map *map = &tile->map;
    tile->reduction.type = element_types[map->type].type;
    tile->reduction.flushes = element_types[map->type].flushes;
    tile->element = prt_ptx_types[tile->reduction.type].bits / 8;

    uint64_t rows = 1;
    tile->counts[0] = map->box[0];
    for (uint32_t axis = 1; axis < tile->rank; axis++) {
        uint32_t count = (map->box[axis] + map->steps[axis] - 1) / map->steps[axis];
        tile->counts[axis] = tile->picks_rows ? 4 : count;
        rows *= tile->counts[axis];
    }
    uint32_t width = tile->counts[0] * tile->element;
    tile->pitch = map->swizzle ? (uint32_t)CHUNK << map->swizzle : width;
    if (width % CHUNK || width > tile->pitch)
        return "its box's rows must be a multiple of 16 bytes, and no wider than its swizzle";
    if (rows * tile->pitch > PRT_MAX_SHARED)
        return "its box is larger than shared memory";
    tile->size = (uint32_t)rows * tile->pitch;
    tile->gaps = (uint32_t)rows * (tile->pitch - width);
    return NULL;
}

bool prt_cpu_open_tile(const prt_cpu_actor *actor, uint64_t map_address, prt_cpu_tile *tile) {
    if (prt_cpu_space_of(map_address) == PRT_PTX_SHARED ||
        (prt_cpu_space_of(map_address) == PRT_PTX_LOCAL &&
         (uint32_t)map_address < PRT_PARAM_BASE)) {
        PRT_FAULT(actor, "a tensor map must be in global or constant memory, or be a "
                         "__grid_constant__ parameter");
        return false;
    }
    if (!prt_cpu_read(&actor->warp->lanes, actor->op, actor->lane, PRT_PTX_GENERIC, map_address,
                      &tile->map, sizeof tile->map, PRT_MAP_ALIGNMENT))
        return false;

    const char *problem = map_problem(&tile->map);
    if (!problem && tile->map.last_axis + 1 != tile->rank) {
        PRT_FAULT(actor, "cannot use the tensor map: it is %uD, but the instruction is %uD",
                  tile->map.last_axis + 1, tile->rank);
        return false;
    }
    problem = problem ? problem : measure(tile);
    if (problem) {
        PRT_FAULT(actor, "cannot use the tensor map: %s", problem);
        return false;
    }
    if ((uint32_t)tile->corner[0] * tile->element % CHUNK) {
        PRT_FAULT(actor,
                  "a tile must start at a multiple of 16 bytes in its row, not at element %d",
                  tile->corner[0]);
        return false;
    }
    return true;
}

/* ---- Rows ------------------------------------------------------------------------------------ */

/* The bytes of a tile's row that lie within the tensor. */
typedef struct row_part {
    uint32_t start, size;
    uint64_t address;
} row_part;

static row_part find_part(const prt_cpu_tile *tile, uint32_t row) {
    const prt_cpu_tensor_map *map = &tile->map;
    int64_t first = PRT_MAX(tile->corner[0], 0);
    int64_t end = PRT_MIN((int64_t)tile->corner[0] + tile->counts[0], (int64_t)map->shape[0]);
    uint64_t address = map->address + (uint64_t)first * tile->element;
    for (uint32_t axis = 1; axis < tile->rank; axis++) {
        int64_t step = (int64_t)(row % tile->counts[axis]) * map->steps[axis];
        int64_t position = tile->picks_rows ? tile->corner[1 + row] : tile->corner[axis] + step;
        if (position < 0 || position >= map->shape[axis])
            return (row_part){0};
        address += (uint64_t)position * map->strides[axis - 1];
        row /= tile->counts[axis];
    }
    if (end <= first)
        return (row_part){0};
    return (row_part){.start = (uint32_t)(first - tile->corner[0]) * tile->element,
                      .size = (uint32_t)(end - first) * tile->element,
                      .address = address};
}

static char *reach_part(const prt_cpu_actor *actor, const row_part *part, unsigned mode) {
    return prt_cpu_reach_as(actor, part->address,
                            (prt_cpu_request){PRT_PTX_GLOBAL, part->size, CHUNK, mode, NULL});
}

/* A swizzle permutes the chunks in each 128 bytes, by the next bits of their shared address. */
static uint32_t swizzled(const prt_cpu_tile *tile, uint32_t address, uint32_t offset) {
    return offset ^ ((address + offset) / 128 % (1U << tile->map.swizzle) * CHUNK);
}

static void round_to_tf32(char *bytes, uint32_t size) {
    for (uint32_t *word = PRT_U32S(bytes); word < PRT_U32S(bytes + size); word++) {
        bool is_nan = (*word & 0x7FFFFFFF) > 0x7F800000;
        *word = (is_nan ? 0x7FFFFFFF : *word + 0xFFF + (*word >> 13 & 1)) & ~0x1FFFU;
    }
}

bool prt_cpu_load_tile(const prt_cpu_actor *actor, const prt_cpu_tile *tile, char *shared,
                       uint32_t address) {
    const uint32_t width = tile->counts[0] * tile->element;
    const uint32_t filler = tile->map.fills_nan ? PRT_NAN_FILL << 16 | PRT_NAN_FILL : 0;
    for (uint32_t row = 0; row < tile->size / tile->pitch; row++) {
        _Alignas(CHUNK) char bytes[MAX_ROW];
        row_part part = find_part(tile, row);
        for (uint32_t i = 0; part.size < width && i < width / sizeof filler; i++)
            PRT_U32S(bytes)[i] = filler;
        if (part.size > 0) {
            const char *from = reach_part(actor, &part, PRT_ACCESS_READ);
            if (!from)
                return false;
            memcpy(bytes + part.start, from, part.size);
            if (element_types[tile->map.type].rounds)
                round_to_tf32(bytes + part.start, part.size);
        }
        for (uint32_t i = 0; i < width; i += CHUNK)
            memcpy(shared + swizzled(tile, address, row * tile->pitch + i), bytes + i, CHUNK);
    }
    return true;
}

static bool can_store(const prt_cpu_actor *actor, const prt_cpu_tile *tile, bool reduces) {
    for (uint32_t axis = 0; axis < (tile->picks_rows ? 1 : tile->rank); axis++) {
        if (tile->corner[axis] < 0) {
            PRT_FAULT(actor, "a tile cannot be stored at a negative coordinate (%d)",
                      tile->corner[axis]);
            return false;
        }
    }
    if (reduces && !prt_cpu_can_reduce(&tile->reduction)) {
        PRT_FAULT(actor, "this reduction does not apply to a tensor of .%s",
                  prt_ptx_types[tile->reduction.type].name);
        return false;
    }
    return true;
}

/* An H100 stores whole chunks, even past the end of the tensor's row. Where the buffer ends too,
 * that does no harm there, and is left out here. */
static uint32_t stored_size(const prt_cpu_actor *actor, const prt_cpu_tile *tile,
                            const row_part *part) {
    prt_cpu_extent buffer =
        prt_cpu_extent_at(actor->warp, PRT_PTX_GLOBAL, part->address, actor->op->region_hint);
    uint64_t room = (buffer.size - buffer.offset) / tile->element * tile->element;
    return (uint32_t)PRT_MIN(prt_cpu_align(part->size, CHUNK), room);
}

bool prt_cpu_store_tile(const prt_cpu_actor *actor, const prt_cpu_tile *tile, const char *shared,
                        uint32_t address, bool reduces) {
    if (!can_store(actor, tile, reduces))
        return false;
    for (uint32_t row = 0; row < tile->size / tile->pitch; row++) {
        _Alignas(CHUNK) char bytes[MAX_ROW];
        row_part part = find_part(tile, row);
        if (part.size == 0)
            continue;
        char *to = reach_part(actor, &part,
                              PRT_ACCESS_WRITE | (reduces ? PRT_ACCESS_READ : PRT_ACCESS_ASYNC));
        if (!to)
            return false;
        part.size = stored_size(actor, tile, &part);
        for (uint32_t i = 0; i < part.size; i += CHUNK)
            memcpy(bytes + i, shared + swizzled(tile, address, row * tile->pitch + i), CHUNK);
        if (reduces)
            prt_cpu_reduce(&tile->reduction, to, bytes, part.size);
        else
            memcpy(to, bytes, part.size);
    }
    return true;
}
