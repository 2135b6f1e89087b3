/* Graphs, built node by node. Capturing them would be shorter, but any thread's wait for the whole
 * GPU breaks a capture, and fails too. */
#include "base/memory.h"
#include "cuda/guard/launch.h"
#include "cuda/guard/table.h"
#include "cuda/queue.h"
#include "cuda/work.h"

struct prt_graph {
    CUgraph graph; /* kept, because its nodes name those of the executable */
    CUgraphExec executable;
    /* Of its last kernels, the latest first. One more than a queue keeps shows that it has more. */
    const char *names[PRT_MOST_SUSPECTS + 1];
    size_t name_count;
    const prt_command *commands;
    /* Its guarded kernels are given the epoch and the table before a replay, if those are new. */
    bool is_guarded, needs_table;
    prt_guard_launch given;
    prt_table_copy table;
    size_t count;
    CUgraphNode nodes[]; /* the last of each command's */
};

static const char cannot_build[] = "cannot build the graph";

/* Each node follows the one before. */
typedef struct {
    prt_gpu *gpu;
    CUgraph graph;
    CUgraphNode last;
} chain;

/* A node may not leave it to the driver to place managed memory, on Windows for one. */
static CUresult type_of(const prt_driver *cu, CUdeviceptr address, CUmemorytype *out) {
    CUpointer_attribute key = CU_POINTER_ATTRIBUTE_IS_MANAGED;
    unsigned is_managed = 0;
    void *value = &is_managed;
    CUresult result = cu->PointerGetAttributes(1, &key, &value, address);
    *out = is_managed ? CU_MEMORYTYPE_DEVICE : CU_MEMORYTYPE_UNIFIED;
    return result;
}

static CUresult add_copy(chain *c, const prt_copy *copy) {
    const prt_driver *cu = c->gpu->cu;
    CUDA_MEMCPY3D params = {.srcDevice = copy->from->address + copy->from_offset,
                            .dstDevice = copy->to->address + copy->to_offset,
                            .WidthInBytes = copy->size,
                            .Height = 1,
                            .Depth = 1};
    CUgraphNode before = c->last;
    CUresult result = type_of(cu, params.srcDevice, &params.srcMemoryType);
    if (result == CUDA_SUCCESS)
        result = type_of(cu, params.dstDevice, &params.dstMemoryType);
    return result ? result
                  : cu->GraphAddMemcpyNode(&c->last, c->graph, &before, before != NULL, &params,
                                           c->gpu->context);
}

static CUresult add_fill(chain *c, const prt_fill *fill) {
    CUDA_MEMSET_NODE_PARAMS sets[PRT_MOST_MEMSETS];
    size_t count = prt_gpu_plan_fill(fill, sets);
    CUresult result = CUDA_SUCCESS;
    for (size_t i = 0; i < count && result == CUDA_SUCCESS; i++) {
        CUgraphNode before = c->last;
        result = c->gpu->cu->GraphAddMemsetNode(&c->last, c->graph, &before, before != NULL,
                                                &sets[i], c->gpu->context);
    }
    return result;
}

static CUDA_KERNEL_NODE_PARAMS kernel_params(const prt_launch *launch) {
    return (CUDA_KERNEL_NODE_PARAMS){
        .func = prt_gpu_handle_of(launch->function),
        .gridDimX = launch->grid[0],
        .gridDimY = launch->grid[1],
        .gridDimZ = launch->grid[2],
        .blockDimX = launch->block[0],
        .blockDimY = launch->block[1],
        .blockDimZ = launch->block[2],
        .sharedMemBytes = launch->shared,
        .kernelParams = launch->params,
    };
}

/* In a graph, a dependent launch is a kind of edge between two kernels. Where there can be no such
 * edge the kernel waits for the previous work to end, which is always correct. */
static CUresult add_launch(chain *c, const prt_launch *launch, bool follows_a_kernel) {
    const prt_driver *cu = c->gpu->cu;
    CUlaunchAttribute modes[PRT_MOST_MODES];
    CUlaunchConfig config = {.attrs = modes};
    CUresult result = prt_gpu_prepare_launch(c->gpu, launch, &config);
    bool overlaps =
        follows_a_kernel && cu->GraphAddDependencies && prt_gpu_may_overlap(c->gpu, launch);
    CUDA_KERNEL_NODE_PARAMS params = kernel_params(launch);
    CUgraphNode before = c->last;
    if (result == CUDA_SUCCESS)
        result = cu->GraphAddKernelNode(&c->last, c->graph, &before, before && !overlaps, &params);
    for (unsigned i = 0; i < config.numAttrs && result == CUDA_SUCCESS; i++)
        if (modes[i].id != CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION)
            result = cu->GraphKernelNodeSetAttribute(c->last, modes[i].id, &modes[i].value);
    CUgraphEdgeData edge = {.from_port = CU_GRAPH_KERNEL_NODE_PORT_PROGRAMMATIC,
                            .type = CU_GRAPH_DEPENDENCY_TYPE_PROGRAMMATIC};
    if (result == CUDA_SUCCESS && overlaps)
        result = cu->GraphAddDependencies(c->graph, &before, &c->last, &edge, 1);
    return result;
}

static ptxrt_status add_any_launch(chain *c, prt_graph *graph, size_t index, ptxrt_error **error) {
    const prt_launch *launch = &graph->commands[index].launch;
    bool follows_a_kernel = index > 0 && graph->commands[index - 1].kind == PRT_COMMAND_LAUNCH;
    if (!launch->function->is_guarded)
        return prt_gpu_check(c->gpu, add_launch(c, launch, follows_a_kernel), cannot_build, error);
    prt_full_launch full;
    PRT_TRY(prt_complete_launch(c->gpu, launch, &full, error));
    graph->is_guarded = true;
    graph->needs_table |= full.needs_table;
    CUresult result = add_launch(c, &full.launch, follows_a_kernel);
    prt_full_launch_free(&full);
    return prt_gpu_check(c->gpu, result, cannot_build, error);
}

static ptxrt_status build(prt_gpu *gpu, prt_graph *graph, ptxrt_error **error) {
    chain c = {.gpu = gpu};
    PRT_TRY(prt_gpu_check(gpu, gpu->cu->GraphCreate(&c.graph, 0), cannot_build, error));
    graph->graph = c.graph;
    for (size_t i = 0; i < graph->count; i++) {
        const prt_command *command = &graph->commands[i];
        if (command->kind == PRT_COMMAND_LAUNCH)
            PRT_TRY(add_any_launch(&c, graph, i, error));
        else
            PRT_TRY(prt_gpu_check(gpu,
                                  command->kind == PRT_COMMAND_COPY ? add_copy(&c, &command->copy)
                                                                    : add_fill(&c, &command->fill),
                                  cannot_build, error));
        graph->nodes[i] = c.last;
    }
    return prt_gpu_check(gpu, gpu->cu->GraphInstantiateWithFlags(&graph->executable, c.graph, 0),
                         cannot_build, error);
}

/* A launch's buffers were used as its arguments were read. */
static ptxrt_status use_memory(const prt_command *command, ptxrt_error **error) {
    if (command->kind == PRT_COMMAND_LAUNCH)
        return PTXRT_OK;
    if (command->kind == PRT_COMMAND_FILL)
        return prt_memory_use(command->fill.memory, PRT_ANY_USER, error);
    PRT_TRY(prt_memory_use(command->copy.from, PRT_ANY_USER, error));
    return prt_memory_use(command->copy.to, PRT_ANY_USER, error);
}

static void list_names(const prt_command *commands, prt_graph *graph) {
    for (size_t i = graph->count; i-- > 0 && graph->name_count < PRT_COUNT(graph->names);) {
        if (commands[i].kind != PRT_COMMAND_LAUNCH)
            continue;
        const char *name = prt_gpu_function_of(commands[i].launch.function)->name;
        size_t known = 0;
        while (known < graph->name_count && graph->names[known] != name)
            known++;
        if (known == graph->name_count)
            graph->names[graph->name_count++] = name;
    }
}

ptxrt_status prt_gpu_graph_create(prt_device *device, const prt_command *commands, size_t count,
                                  prt_graph **out, ptxrt_error **error) {
    prt_gpu *gpu = prt_gpu_of(device);
    for (size_t i = 0; i < count; i++)
        PRT_TRY(use_memory(&commands[i], error));
    prt_graph *graph = prt_alloc(1, sizeof *graph + count * sizeof(CUgraphNode));
    if (!graph)
        return prt_no_memory(error);
    graph->count = count;
    graph->commands = commands;
    list_names(commands, graph);
    prt_gpu_scope scope;
    ptxrt_status status = prt_gpu_enter_relaxed(gpu, &scope, error);
    if (status == PTXRT_OK) {
        status = build(gpu, graph, error);
        prt_gpu_leave(&scope);
    }
    if (status)
        prt_gpu_graph_destroy(device, graph);
    else
        *out = graph;
    return status;
}

/* The driver lets replays that are in flight finish. */
void prt_gpu_graph_destroy(prt_device *device, prt_graph *graph) {
    prt_gpu *gpu = prt_gpu_of(device);
    prt_gpu_scope scope;
    if (prt_gpu_enter_to_release(gpu, &scope)) {
        if (graph->executable)
            gpu->cu->GraphExecDestroy(graph->executable);
        if (graph->graph)
            gpu->cu->GraphDestroy(graph->graph);
        prt_gpu_leave(&scope);
    }
    prt_table_free(&graph->table);
    prt_free(graph);
}

static ptxrt_status set_node(prt_gpu *gpu, prt_graph *graph, size_t command,
                             const prt_launch *launch, ptxrt_error **error) {
    CUDA_KERNEL_NODE_PARAMS params = kernel_params(launch);
    prt_gpu_scope scope;
    PRT_TRY(prt_gpu_enter_relaxed(gpu, &scope, error));
    CUresult result =
        gpu->cu->GraphExecKernelNodeSetParams(graph->executable, graph->nodes[command], &params);
    return prt_gpu_finish(gpu, &scope, result, "cannot change the graph", error);
}

ptxrt_status prt_gpu_graph_update(prt_device *device, prt_graph *graph, size_t command,
                                  const prt_launch *launch, ptxrt_error **error) {
    prt_gpu *gpu = prt_gpu_of(device);
    if (!launch->function->is_guarded)
        return set_node(gpu, graph, command, launch, error);
    prt_full_launch full;
    PRT_TRY(prt_complete_launch(gpu, launch, &full, error));
    full.added.header.state = graph->given.state;
    full.added.header.epoch = graph->given.epoch;
    full.added.header.table = graph->given.table;
    graph->needs_table |= full.needs_table;
    ptxrt_status status = set_node(gpu, graph, command, &full.launch, error);
    prt_full_launch_free(&full);
    return status;
}

static ptxrt_status replay(prt_gpu *gpu, prt_gpu_queue *queue, const prt_graph *graph,
                           ptxrt_error **error) {
    prt_gpu_scope scope;
    PRT_TRY(prt_gpu_enter(gpu, &scope, error));
    CUresult result = gpu->cu->GraphLaunch(graph->executable, queue->stream);
    bool has_run = result == CUDA_SUCCESS || prt_gpu_is_fault(result);
    prt_gpu_note_work(gpu, queue, graph->names, has_run ? graph->name_count : 0);
    return prt_gpu_finish(gpu, &scope, result, "cannot launch the graph", error);
}

static ptxrt_status renew(prt_gpu *gpu, prt_gpu_queue *queue, prt_graph *graph,
                          prt_guard_launch now, ptxrt_error **error) {
    uint64_t version = graph->table.version;
    if (graph->needs_table) {
        PRT_TRY(prt_table_update(gpu, queue, &graph->table, error));
        now.table = graph->table.memory->address;
    }
    if (now.epoch == graph->given.epoch && now.table == graph->given.table &&
        version == graph->table.version)
        return PTXRT_OK;
    graph->given = now;
    ptxrt_status status = PTXRT_OK;
    for (size_t i = 0; i < graph->count && status == PTXRT_OK; i++) {
        const prt_command *command = &graph->commands[i];
        if (command->kind == PRT_COMMAND_LAUNCH && command->launch.function->is_guarded)
            status = prt_gpu_graph_update(&gpu->base, graph, i, &command->launch, error);
    }
    if (status != PTXRT_OK)
        graph->given.epoch = 0;
    return status;
}

ptxrt_status prt_gpu_graph_launch(prt_device *device, prt_queue *queue, prt_graph *graph,
                                  ptxrt_error **error) {
    prt_gpu *gpu = prt_gpu_of(device);
    prt_gpu_queue *own = prt_gpu_queue_of(gpu, queue);
    if (!graph->is_guarded)
        return replay(gpu, own, graph, error);
    PRT_TRY(prt_watch_admit(gpu, own, error));
    prt_guard_launch now = {0};
    prt_watch_begin(gpu, own, false, &now);
    ptxrt_status status = renew(gpu, own, graph, now, error);
    if (status == PTXRT_OK)
        status = replay(gpu, own, graph, error);
    prt_watch_end(gpu, own);
    return status;
}
