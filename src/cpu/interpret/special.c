/* Special registers. */
#include "cpu/interpret/instructions.h"
#include "cpu/interpret/warp.h"

typedef enum source {
    TID,
    NTID,
    CTAID,
    NCTAID,
    CLUSTERID,
    NCLUSTERID,
    CLUSTER_CTAID,
    CLUSTER_NCTAID, /* these have an axis */
    LANEID,
    LANES_EQ,
    LANES_LE,
    LANES_LT,
    LANES_GE,
    LANES_GT,
    ZERO,
    WARPID,
    NWARPID,
    SMID,
    NSMID,
    GRIDID,
    GRAPH,
    CLUSTER_RANK,
    CLUSTER_SIZE,
    IS_EXPLICIT_CLUSTER,
    TIME,
    TIME_HIGH,
    WORKSPACE_HIGH,
    WORKSPACE_LOW,
    DYNAMIC_SHARED,
    TOTAL_SHARED,
    ALL_SHARED,
    RESERVED_START,
    RESERVED_END,
    RESERVED_SIZE
} source;

static const struct {
    const char *name;
    source source;
} registers[] = {
    {"%tid", TID},
    {"%ntid", NTID},
    {"%ctaid", CTAID},
    {"%nctaid", NCTAID},
    {"%clusterid", CLUSTERID},
    {"%nclusterid", NCLUSTERID},
    {"%cluster_ctaid", CLUSTER_CTAID},
    {"%cluster_nctaid", CLUSTER_NCTAID},
    {"%cluster_ctarank", CLUSTER_RANK},
    {"%cluster_nctarank", CLUSTER_SIZE},
    {"%is_explicit_cluster", IS_EXPLICIT_CLUSTER},
    {"%laneid", LANEID},
    {"%lanemask_eq", LANES_EQ},
    {"%lanemask_le", LANES_LE},
    {"%lanemask_lt", LANES_LT},
    {"%lanemask_ge", LANES_GE},
    {"%lanemask_gt", LANES_GT},
    {"%warpid", WARPID},
    {"%nwarpid", NWARPID},
    {"%smid", SMID},
    {"%nsmid", NSMID},
    {"%gridid", GRIDID},
    {"%current_graph_exec", GRAPH},
    {"%clock", TIME},
    {"%clock_hi", TIME_HIGH},
    {"%clock64", TIME},
    {"%globaltimer", TIME},
    {"%globaltimer_lo", TIME},
    {"%globaltimer_hi", TIME_HIGH},
    {"%envreg1", WORKSPACE_HIGH}, /* where cooperative groups look for the grid's barrier */
    {"%envreg2", WORKSPACE_LOW},
    {"%dynamic_smem_size", DYNAMIC_SHARED},
    {"%total_smem_size", TOTAL_SHARED},
    {"%aggr_smem_size", ALL_SHARED},
    {"%reserved_smem_offset_begin", RESERVED_START},
    {"%reserved_smem_offset_0", RESERVED_START},
    {"%reserved_smem_offset_1", RESERVED_START},
    {"%reserved_smem_offset_end", RESERVED_END},
    {"%reserved_smem_offset_cap", RESERVED_SIZE},
};

static const prt_ptx_declaration reserved = {
    .name = {"reserved_shared", 15}, .alignment = 16, .size = PRT_RESERVED_SHARED};

static uint64_t uniform_value(const prt_cpu_warp *warp, source which, unsigned axis) {
    const prt_cpu_block *block = warp->block;
    const prt_cpu_run_state *run = block->run;
    switch (which) {
    case NTID: return run->block[axis];
    case CTAID: return block->id[axis];
    case NCTAID: return run->piece.whole[axis];
    case CLUSTERID: return block->id[axis] / run->cluster[axis];
    case NCLUSTERID: return run->piece.whole[axis] / run->cluster[axis];
    case CLUSTER_CTAID: return block->id[axis] % run->cluster[axis];
    case CLUSTER_NCTAID: return run->cluster[axis];
    case CLUSTER_RANK: return block->rank;
    case CLUSTER_SIZE: return run->cluster_size;
    case WARPID: return warp->index;
    case NWARPID: return 64;
    case SMID: return block->worker;
    case NSMID: return run->kernel->program->base.device->processors;
    case GRIDID: return run->serial;
    case TIME: return (uint64_t)prt_now_ns();
    case TIME_HIGH: return (uint64_t)prt_now_ns() >> 32;
    case WORKSPACE_HIGH: return run->grid_workspace >> 32;
    case WORKSPACE_LOW: return (uint32_t)run->grid_workspace;
    case DYNAMIC_SHARED: return run->dynamic_shared;
    case TOTAL_SHARED:
        return prt_cpu_align(run->kernel->base.static_shared + run->dynamic_shared, 128);
    case ALL_SHARED: return uniform_value(warp, TOTAL_SHARED, 0) + PRT_RESERVED_SHARED;
    case RESERVED_START: return PRT_RESERVED_SLOT << PRT_SLOT_SHIFT;
    case RESERVED_END: return (PRT_RESERVED_SLOT << PRT_SLOT_SHIFT) + PRT_RESERVED_SHARED;
    case RESERVED_SIZE: return PRT_RESERVED_SHARED;
    default: return 0;
    }
}

static uint32_t lane_value(source which, unsigned lane) {
    uint32_t bit = 1U << lane;
    switch (which) {
    case LANES_EQ: return bit;
    case LANES_LE: return bit | (bit - 1);
    case LANES_LT: return bit - 1;
    case LANES_GE: return ~(bit - 1);
    case LANES_GT: return ~(bit | (bit - 1));
    default: return lane;
    }
}

/* with.words: the source, and its axis. */
PRT_CPU_VECTOR_HANDLER(thread_id) {
    const uint32_t *ids = prt_cpu_warp_of(warp)->tid[op->with.words[1]];
    PRT_EACH_LANE(i) PRT_U32S(d)[i] = ids[i];
}

PRT_CPU_VECTOR_HANDLER(lane_id) { PRT_EACH_LANE(i) PRT_U32S(d)[i] = i; }

PRT_CPU_HANDLER(lane_mask) {
    for (unsigned i = 0; i < PRT_LANES; i++)
        PRT_U32S(d)[i] = lane_value((source)op->with.words[0], i);
}

PRT_CPU_VECTOR_HANDLER(uniform32) {
    uint64_t value =
        uniform_value(prt_cpu_warp_of(warp), (source)op->with.words[0], op->with.words[1]);
    PRT_EACH_LANE(i) PRT_U32S(d)[i] = (uint32_t)value;
}

PRT_CPU_HANDLER(uniform64) {
    uint64_t value =
        uniform_value(prt_cpu_warp_of(warp), (source)op->with.words[0], op->with.words[1]);
    PRT_EACH_LANE(i) PRT_U64S(d)[i] = value;
}

PRT_CPU_HANDLER(is_explicit_cluster) {
    *PRT_U32S(d) = prt_cpu_warp_of(warp)->block->run->has_explicit_cluster ? PRT_ALL_LANES : 0;
}

static bool is_numbered(prt_span name, const char *prefix) {
    size_t length = strlen(prefix);
    return name.length > length && !memcmp(name.text, prefix, length) && name.text[length] >= '0' &&
           name.text[length] <= '9';
}

static bool find_source(prt_span name, source *out) {
    for (size_t i = 0; i < PRT_COUNT(registers); i++) {
        *out = registers[i].source;
        if (strlen(registers[i].name) == name.length &&
            !memcmp(registers[i].name, name.text, name.length))
            return true;
    }
    *out = ZERO;
    return is_numbered(name, "%envreg") || is_numbered(name, "%pm");
}

bool prt_cpu_emit_special(prt_cpu_decoder *decoder, const prt_ptx_operand *operand,
                          prt_ptx_type type, prt_cpu_row to) {
    if (operand->kind != PRT_OPERAND_NAME || operand->symbol->kind != PRT_SYMBOL_UNDECLARED)
        return false;
    source which = ZERO;
    if (!find_source(operand->symbol->name, &which))
        return false;
    if (which == GRAPH)
        prt_cpu_fail(decoder, PTXRT_ERROR_UNSUPPORTED, decoder->line->site->line,
                     "the CPU device has no %%current_graph_exec: it has no device-side launches");
    const char *axes = "xyzwrgba", *selector = operand->selector;
    const char *axis = selector && strlen(selector) == 1 ? strchr(axes, *selector) : NULL;
    bool is_wide = prt_ptx_types[type].bits > 32,
         varies = which == TID || (which >= LANEID && which < ZERO);
    if ((which <= CLUSTER_NCTAID && !axis) ||
        (type == PRT_PRED) != (which == IS_EXPLICIT_CLUSTER) || (is_wide && varies))
        prt_cpu_invalid(decoder, "%.*s cannot be read this way", (int)operand->symbol->name.length,
                        operand->symbol->name.text);
    uint32_t position = axis ? (uint32_t)(axis - axes) % 4 : 0;
    if (position == 3)
        which = ZERO;
    if (which == RESERVED_START || which == RESERVED_END)
        prt_cpu_use_shared(decoder, &reserved, PRT_RESERVED_SLOT);
    decoder->routine->reads_grid_workspace |= which == WORKSPACE_LOW;
    const prt_cpu_handler *handler = is_wide ? &uniform64 : &uniform32;
    if (varies && which != ZERO)
        handler = which == TID ? &thread_id : which == LANEID ? &lane_id : &lane_mask;
    if (type == PRT_PRED)
        handler = &is_explicit_cluster;
    prt_cpu_op *op = prt_cpu_emit(decoder, handler, type, to, 0, 0, 0);
    op->with.words[0] = which;
    op->with.words[1] = position;
    return true;
}
