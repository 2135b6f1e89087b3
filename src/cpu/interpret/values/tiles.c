/* ldmatrix, stmatrix and movmatrix. A tile is one register: 8 rows of 16 bytes, each row in four
 * lanes. In memory, eight lanes in turn give the addresses of a tile's rows. */
#include "cpu/interpret/values/fragment.h"

#include <string.h>

enum { MAX_TILES = 4, ROW = 16 };
typedef enum tile_shape { M8N8, M8N16, M16N16, M16N8 } tile_shape;

typedef struct transfer {
    prt_fragment tiles;
    prt_ptx_space space;
    tile_shape shape;
    bool transposed;
    unsigned packed_width; /* 4 or 6 if memory has elements of so many bits, for bytes */
} transfer;

typedef union tiles {
    uint32_t registers[MAX_TILES][PRT_LANES];
    uint8_t rows[PRT_LANES][ROW];
} tiles;

static void transpose(uint32_t to[PRT_LANES], const uint32_t from[PRT_LANES]) {
    uint16_t tile[8][8];
    memcpy(tile, from, sizeof tile);
    for (unsigned lane = 0; lane < PRT_LANES; lane++)
        to[lane] = tile[lane % 4 * 2][lane / 4] | (uint32_t)tile[lane % 4 * 2 + 1][lane / 4] << 16;
}

/* From memory's order to the registers' for a load, and back for a store. */
static void transpose_all(const transfer *how, tiles *data) {
    unsigned count = how->tiles.register_count;
    if (how->shape == M8N8) {
        for (unsigned i = 0; i < count; i++)
            transpose(data->registers[i], data->registers[i]);
        return;
    }
    const tiles from = *data;
    for (unsigned row = 0; row < 8 * count; row++) {
        for (unsigned byte = 0; byte < ROW; byte++) {
            unsigned first = row / 8 * 8, i = row % 8;
            data->rows[row][byte] =
                how->shape == M16N16
                    ? from.rows[row / 16 * 16 + byte][row % 16]
                    : from.rows[first + byte % 8][i / 2 * 4 + byte / 8 * 2 + i % 2];
        }
    }
}

static void unpack(uint8_t row[ROW], unsigned width) {
    unsigned __int128 bits;
    memcpy(&bits, row, ROW);
    for (unsigned i = 0; i < ROW; i++)
        row[i] = (uint8_t)(bits >> i * width) & ((1U << width) - 1);
}

static uint32_t addressing_lanes(const prt_cpu_lanes *warp, const transfer *how) {
    return warp->mask & PRT_ALL_LANES >> (PRT_LANES - 8 * how->tiles.register_count);
}

PRT_CPU_HANDLER(load_tiles) {
    const transfer *how = op->with.pointer;
    const uint64_t *addresses = a;
    tiles data = {0};
    PRT_EACH_OF(lane, addressing_lanes(warp, how)) {
        if (!prt_cpu_read(warp, op, lane, how->space, addresses[lane], data.rows[lane], ROW, ROW))
            return;
        if (how->packed_width)
            unpack(data.rows[lane], how->packed_width);
    }
    if (how->transposed)
        transpose_all(how, &data);
    for (unsigned i = 0; i < how->tiles.register_count; i++)
        prt_cpu_put32(warp, how->tiles.registers[i], data.registers[i]);
}

PRT_CPU_HANDLER(store_tiles) {
    const transfer *how = op->with.pointer;
    const uint64_t *addresses = a;
    tiles data = {0};
    for (unsigned i = 0; i < how->tiles.register_count; i++)
        memcpy(data.registers[i], prt_cpu_at(warp, how->tiles.registers[i]),
               sizeof *data.registers);
    if (how->transposed)
        transpose_all(how, &data);
    PRT_EACH_OF(lane, addressing_lanes(warp, how)) {
        if (!prt_cpu_write(warp, op, lane, how->space, addresses[lane], data.rows[lane], ROW, ROW))
            return;
    }
}

static void emit_transfer(prt_cpu_decoder *decoder, const prt_cpu_handler *handler,
                          const transfer *how, prt_cpu_row addresses) {
    const void *kept = prt_cpu_keep(decoder, how, sizeof *how);
    prt_cpu_emit_access(decoder, handler, PRT_NO_TYPE, 0, addresses, 0, 0)->with.pointer = kept;
}

void prt_cpu_emit_tile_load(prt_cpu_decoder *decoder, const prt_fragment *fragment,
                            prt_cpu_row addresses, bool transposed) {
    transfer how = {.tiles = *fragment, .space = PRT_PTX_SHARED, .transposed = transposed};
    emit_transfer(decoder, &load_tiles, &how, addresses);
}

static void decode_transfer(prt_cpu_decoder *decoder, bool stores) {
    prt_cpu_take_sync(decoder);
    transfer how = {.space = prt_cpu_take_space(decoder), .tiles.type = PRT_B16};
    if (how.space != PRT_PTX_GENERIC && how.space != PRT_PTX_SHARED)
        prt_cpu_refuse(decoder, "it reaches only shared memory");
    how.shape = stores ? M16N8 * prt_cpu_take_required(decoder, "m8n8 m16n8")
                       : prt_cpu_take_required(decoder, "m8n8 m8n16 m16n16");
    if (how.shape == M8N8)
        how.transposed = prt_cpu_take(decoder, "trans");
    else if (how.shape != M8N16)
        how.transposed = prt_cpu_take_required(decoder, "trans") == 0;
    if (!stores && how.shape != M8N8 && prt_cpu_take(decoder, "b8x16"))
        how.packed_width = prt_cpu_take_required(decoder, "b4x16_p64 b6x16_p32") ? 6 : 4;
    else
        prt_cpu_take_type_of(decoder, how.shape == M8N8 ? PRT_SET(B16) : PRT_SET(B8));
    how.tiles.register_count = how.shape == M16N16
                                   ? 2U << prt_cpu_take_required(decoder, "x1 x2")
                                   : 1U << prt_cpu_take_required(decoder, "x1 x2 x4");

    prt_cpu_row addresses =
        prt_cpu_address(decoder, prt_cpu_operand_at(decoder, !stores), how.space);
    prt_fragment_bind(decoder, &how.tiles, stores, !stores);
    emit_transfer(decoder, stores ? &store_tiles : &load_tiles, &how, addresses);
}

PRT_DECODER(ldmatrix) { decode_transfer(decoder, false); }

PRT_DECODER(stmatrix) { decode_transfer(decoder, true); }

PRT_CPU_HANDLER(transpose_tile) { transpose(d, a); }

PRT_DECODER(movmatrix) {
    prt_cpu_take_sync(decoder);
    prt_cpu_take_required(decoder, "m8n8");
    prt_cpu_take_required(decoder, "trans");
    prt_cpu_take_type_of(decoder, PRT_SET(B16));
    prt_cpu_emit_plain(decoder, &transpose_tile, PRT_B32, 1);
}
