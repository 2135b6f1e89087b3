/* barrier.cluster, addresses in a cluster's shared memory, and clusterlaunchcontrol. */
#include "cpu/check/races.h"
#include "cpu/interpret/instructions.h"
#include "cpu/interpret/mbarrier.h"

/* ---- The barrier ----------------------------------------------------------------------------- */

void prt_cpu_settle_cluster(prt_cpu_cluster *cluster) {
    PRT_EACH_WARP(warp, cluster) {
        if (warp->live & ~warp->in_cluster.arrived)
            return;
    }
    if (cluster->blocks[0]->races)
        prt_cpu_races_pass_cluster(cluster);
    PRT_EACH_WARP(warp, cluster) {
        prt_cpu_cluster_arrival *arrival = &warp->in_cluster;
        *arrival = (prt_cpu_cluster_arrival){.passed = arrival->arrived};
    }
}

PRT_CPU_HANDLER(arrive) {
    prt_cpu_warp *self = prt_cpu_warp_of(warp);
    uint32_t again = warp->mask & self->in_cluster.arrived;
    if (again) {
        prt_cpu_fault(self, op, (unsigned)__builtin_ctz(again),
                      "a second arrival at the cluster's barrier, with no wait in between");
        return;
    }
    self->in_cluster.arrived |= warp->mask;
    self->block->cluster->has_arrivals = true;
    if (self->block->races)
        prt_cpu_races_reach_cluster(self, warp->mask);
    prt_cpu_settle_cluster(self->block->cluster);
}

/* A thread that has not arrived waits for itself, which is reported as a deadlock. */
PRT_CPU_HANDLER(wait_for_cluster) {
    prt_cpu_cluster_arrival *arrival = &prt_cpu_warp_of(warp)->in_cluster;
    arrival->waiting |= warp->mask & (arrival->arrived | ~arrival->passed);
    arrival->passed &= ~warp->mask;
}

PRT_CPU_HANDLER(leave_barrier) {
    prt_cpu_warp *self = prt_cpu_warp_of(warp);
    self->in_cluster.passed &= ~warp->mask;
    if (self->block->races)
        prt_cpu_races_leave_cluster(self, warp->mask);
}

void prt_cpu_decode_cluster_barrier(prt_cpu_decoder *decoder) {
    int form = prt_cpu_take_one(decoder, "arrive wait");
    prt_cpu_take_ordering(decoder);
    prt_cpu_take(decoder, "aligned");
    if (form < 0)
        prt_cpu_refuse(decoder, NULL);
    prt_cpu_emit_control(decoder, form == 0 ? &arrive : &wait_for_cluster, 0, 0, 0);
    if (form == 1)
        prt_cpu_emit(decoder, &leave_barrier, PRT_NO_TYPE, 0, 0, 0, 0);
}

/* ---- Addresses ------------------------------------------------------------------------------- */

PRT_CPU_HANDLER(map_address) {
    PRT_EACH_OF(lane, warp->mask) {
        uint64_t address = PRT_U64S(a)[lane];
        if (!prt_cpu_map_address(prt_cpu_warp_of(warp), op, lane, PRT_U32S(b)[lane], &address))
            return;
        PRT_U64S(d)[lane] = address;
    }
}

PRT_CPU_HANDLER(low_half) {
    for (unsigned i = 0; i < PRT_LANES; i++)
        PRT_U32S(d)[i] = (uint32_t)PRT_U64S(a)[i];
}

PRT_CPU_HANDLER(rank_of) {
    for (unsigned i = 0; i < PRT_LANES; i++)
        PRT_U32S(d)[i] = prt_cpu_rank_of(prt_cpu_warp_of(warp)->block, (uint32_t)PRT_U64S(a)[i]);
}

/* A variant of true is mapa, and false getctarank. */
PRT_CPU_DECODER(prt_cpu_decode_mapa) {
    prt_cpu_take(decoder, "shared::cluster");
    int size = prt_cpu_take_one(decoder, "u32 u64");
    if (size < 0)
        prt_cpu_refuse(decoder, NULL);
    prt_cpu_row from = prt_cpu_unsigned_source(decoder, prt_cpu_operand_at(decoder, 1));
    if (!variant) {
        prt_cpu_emit(decoder, &rank_of, PRT_U32, prt_cpu_out(decoder, 0, PRT_U32), from, 0, 0);
        return;
    }
    prt_cpu_row rank = prt_cpu_in(decoder, 2, PRT_U32);
    prt_cpu_row to = size == 0 ? prt_cpu_temporary(decoder) : prt_cpu_out(decoder, 0, PRT_U64);
    prt_cpu_emit_access(decoder, &map_address, PRT_U64, to, from, rank, 0);
    if (size == 0)
        prt_cpu_emit(decoder, &low_half, PRT_U32, prt_cpu_out(decoder, 0, PRT_U32), to, 0, 0);
}

PRT_CPU_HANDLER(is_in_own_block) {
    const prt_cpu_block *block = prt_cpu_warp_of(warp)->block;
    uint32_t bits = 0;
    for (unsigned i = 0; i < PRT_LANES; i++) {
        uint64_t address = PRT_U64S(a)[i];
        bool is_own = prt_cpu_space_of(address) == PRT_PTX_SHARED &&
                      (!block->cluster->has_mapped ||
                       prt_cpu_rank_of(block, (uint32_t)address) == block->rank);
        bits |= (uint32_t)is_own << i;
    }
    *PRT_U32S(d) = bits;
}

PRT_CPU_DECODER(prt_cpu_decode_isspacep_in_cluster) {
    if (prt_cpu_take_one(decoder, "shared shared::cta") < 0) {
        prt_cpu_decode_isspacep(decoder, statement, variant);
        return;
    }
    prt_cpu_row address = prt_cpu_unsigned_source(decoder, prt_cpu_operand_at(decoder, 1));
    prt_cpu_emit(decoder, &is_in_own_block, PRT_PRED, prt_cpu_out(decoder, 0, PRT_PRED), address, 0,
                 0);
}

/* ---- Cancelling other clusters --------------------------------------------------------------- */

/* A request may always be declined, and here it is: workers already claim clusters as they go. */
PRT_CPU_HANDLER(decline) {
    static const char answer[16];
    PRT_EACH_OF(lane, warp->mask) {
        const prt_cpu_actor actor = {prt_cpu_warp_of(warp), op, lane};
        prt_cpu_delivery delivery = {.to = PRT_U64S(a)[lane],
                                     .barrier = PRT_U64S(b)[lane],
                                     .space = (prt_ptx_space)op->with.words[0],
                                     .alignment = sizeof answer};
        if (op->with.words[1])
            delivery.ranks = (1U << actor.warp->block->cluster->size) - 1;
        do {
            char *to = prt_cpu_deliver(&actor, &delivery, sizeof answer);
            if (!to)
                return;
            memcpy(to, answer, sizeof answer);
        } while (delivery.ranks);
    }
}

static void decode_cancel_query(prt_cpu_decoder *decoder) {
    int query = prt_cpu_take_one(decoder, "is_canceled get_first_ctaid get_first_ctaid::x "
                                          "get_first_ctaid::y get_first_ctaid::z");
    uint32_t count = prt_cpu_take(decoder, "v4") ? 4 : 1;
    prt_ptx_type type = prt_cpu_take_type(decoder);
    if (query < 0 || type != (query == 0 ? PRT_PRED : PRT_B32))
        prt_cpu_refuse(decoder, NULL);
    prt_cpu_operand_at(decoder, 1);
    for (uint32_t i = 0; i < count; i++) {
        const prt_ptx_operand *to = prt_cpu_item(decoder, prt_cpu_operand_at(decoder, 0), i);
        prt_cpu_emit_copy(decoder, type, prt_cpu_target(decoder, to, type),
                          prt_cpu_constant(decoder, 0, type));
    }
}

PRT_CPU_DECODER(prt_cpu_decode_launch_control) {
    prt_cpu_take(decoder, "b128");
    if (prt_cpu_take(decoder, "query_cancel")) {
        decode_cancel_query(decoder);
        return;
    }
    if (!prt_cpu_take(decoder, "try_cancel") || !prt_cpu_take(decoder, "async") ||
        !prt_cpu_take(decoder, PRT_COMPLETES_BYTES))
        prt_cpu_refuse(decoder, NULL);
    prt_ptx_space space = prt_cpu_take(decoder, "shared::cta") ? PRT_PTX_SHARED : PRT_PTX_GENERIC;
    bool is_multicast = prt_cpu_take(decoder, "multicast::cluster::all");
    prt_cpu_row to = prt_cpu_address(decoder, prt_cpu_operand_at(decoder, 0), space);
    prt_cpu_row barrier = prt_cpu_address(decoder, prt_cpu_operand_at(decoder, 1), space);
    prt_cpu_op *op = prt_cpu_emit_access(decoder, &decline, PRT_NO_TYPE, 0, to, barrier, 0);
    op->with.words[0] = space;
    op->with.words[1] = is_multicast;
}
