/* cp.async. */
#include "cpu/check/races.h"
#include "cpu/interpret/instructions.h"

/* The copy is done at once, which is one of the orders that the instruction allows.
 * with.words: its size, and whether c is a predicate to ignore the source, or the source's size. */
PRT_CPU_HANDLER(copy_to_shared) {
    uint32_t size = op->with.words[0];
    PRT_EACH_OF(lane, warp->mask) {
        char bytes[16] = {0};
        uint32_t given = op->with.words[1] ? (*PRT_U32S(c) >> lane & 1 ? 0 : size)
                                           : PRT_MIN(PRT_U32S(c)[lane], size);
        if (given &&
            !prt_cpu_read(warp, op, lane, PRT_PTX_GLOBAL, PRT_U64S(b)[lane], bytes, given, size))
            return;
        const prt_cpu_request request = {PRT_PTX_SHARED, size, size,
                                         PRT_ACCESS_WRITE | PRT_ACCESS_ASYNC, bytes};
        char *to = prt_cpu_reach(prt_cpu_warp_of(warp), op, lane, PRT_U64S(a)[lane], &request);
        if (!to)
            return;
        memcpy(to, bytes, size);
    }
}

/* Only the search for races needs groups. */
PRT_CPU_HANDLER(commit_group) { prt_cpu_races_commit_loads(prt_cpu_warp_of(warp)); }
PRT_CPU_HANDLER(wait_for_groups) {
    prt_cpu_races_end_loads(prt_cpu_warp_of(warp), (int64_t)op->with.bits);
}

static void emit_on_groups(prt_cpu_decoder *decoder, const prt_cpu_handler *handler,
                           uint64_t groups_left) {
    if (decoder->program->checks)
        prt_cpu_emit(decoder, handler, PRT_NO_TYPE, 0, 0, 0, 0)->with.bits = groups_left;
}

static void decode_async_copy(prt_cpu_decoder *decoder, const prt_ptx_statement *statement) {
    prt_ptx_space to_space = prt_cpu_take_space(decoder), from_space = prt_cpu_take_space(decoder);
    if (to_space != PRT_PTX_SHARED || from_space != PRT_PTX_GLOBAL)
        prt_cpu_refuse(decoder, NULL);
    uint32_t count = statement->operand_count;
    if (prt_cpu_take(decoder, "L2::cache_hint") && count > 3)
        prt_cpu_operand_at(decoder, --count);
    prt_cpu_take_cache_hints(decoder, count);
    prt_cpu_row to = prt_cpu_address(decoder, prt_cpu_operand_at(decoder, 0), PRT_PTX_SHARED);
    prt_cpu_row from = prt_cpu_address(decoder, prt_cpu_operand_at(decoder, 1), PRT_PTX_GLOBAL);
    uint64_t size = prt_cpu_operand_at(decoder, 2)->value;
    if (size != 4 && size != 8 && size != 16)
        prt_cpu_invalid(decoder, "the size must be 4, 8 or 16");
    const prt_ptx_operand *given = prt_cpu_operand_at(decoder, count > 3 ? 3 : 2);
    bool is_predicate = given->kind == PRT_OPERAND_REGISTER && given->symbol->bits == 1;
    prt_cpu_op *op =
        prt_cpu_emit_access(decoder, &copy_to_shared, PRT_NO_TYPE, 0, to, from,
                            prt_cpu_source(decoder, given, is_predicate ? PRT_PRED : PRT_U32));
    op->with.words[0] = (uint32_t)size;
    op->with.words[1] = is_predicate;
}

PRT_CPU_DECODER(prt_cpu_decode_cp) {
    if (!prt_cpu_take(decoder, "async")) {
        prt_cpu_refuse(decoder, NULL);
    } else if (prt_cpu_take(decoder, "commit_group")) {
        emit_on_groups(decoder, &commit_group, 0);
    } else if (prt_cpu_take(decoder, "wait_group")) {
        emit_on_groups(decoder, &wait_for_groups, prt_cpu_operand_at(decoder, 0)->value);
    } else if (prt_cpu_take(decoder, "wait_all")) {
        emit_on_groups(decoder, &wait_for_groups, UINT64_MAX);
    } else if (prt_cpu_take(decoder, "mbarrier")) {
        emit_on_groups(decoder, &wait_for_groups, UINT64_MAX);
        prt_cpu_decode_async_arrive(decoder);
    } else {
        decode_async_copy(decoder, statement);
    }
}
