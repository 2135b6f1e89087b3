/* The running driver's launches and graphs. */
#include "parts.h"

enum { MOST_NODES = 256, MOST_PARAMS = 1024, MOST_PARAM_BYTES = 32764 };

/* ---- Launches -------------------------------------------------------------------------------- */

typedef struct {
    running_job job;
    prt_launch launch;
    char params[]; /* packed */
} kernel_job;

static void run_kernel(running_job *job) {
    if (running_fault)
        return;
    kernel_job *kernel = (kernel_job *)job;
    const ptxrt_signature *signature = kernel->launch.function->signature;
    void *params[MOST_PARAMS];
    char *next = kernel->params;
    for (uint32_t i = 0; i < signature->param_count; next += signature->params[i++].size)
        params[i] = next;
    prt_launch launch = kernel->launch;
    launch.params = params;

    ptxrt_error *error = NULL;
    running_driver.launches++;
    if (prt_cpu_backend.launch(running_cpu, NULL, &launch, &error) ||
        prt_cpu_backend.queue_wait(running_cpu, NULL, INT64_MAX, &error))
        running_fault =
            running_complain_of(CUDA_ERROR_ILLEGAL_ADDRESS, "a fault that was left in", error);
}

static CUresult check_shape(const char *call, const prt_launch *launch, CUfunction function) {
    const uint32_t *required = function->code->signature->required_block;
    bool fits = launch->shared <= (uint32_t)function->dynamic_shared &&
                (uint64_t)launch->block[0] * launch->block[1] * launch->block[2] <=
                    function->code->max_threads;
    for (int axis = 0; axis < 3; axis++) {
        fits &= launch->grid[axis] - 1 < running_cpu->max_grid[axis];
        fits &= launch->block[axis] - 1 < running_cpu->max_block[axis];
        fits &= !required[0] || launch->block[axis] == PRT_MAX(required[axis], 1);
    }
    return fits ? CUDA_SUCCESS
                : running_complain(CUDA_ERROR_INVALID_VALUE, call, "the shape does not fit");
}

static CUresult new_kernel_job(const char *call, const CUDA_KERNEL_NODE_PARAMS *given,
                               running_job **out) {
    prt_launch launch = {.function = given->func->code,
                         .grid = {given->gridDimX, given->gridDimY, given->gridDimZ},
                         .block = {given->blockDimX, given->blockDimY, given->blockDimZ},
                         .shared = given->sharedMemBytes};
    TRY(check_shape(call, &launch, given->func));
    const ptxrt_signature *signature = launch.function->signature;
    size_t size = 0;
    for (uint32_t i = 0; i < signature->param_count; i++)
        size += signature->params[i].size;
    if (given->extra || signature->param_count > MOST_PARAMS || size > MOST_PARAM_BYTES)
        return running_complain(CUDA_ERROR_INVALID_VALUE, call, "it cannot take those parameters");

    kernel_job *made = running_new_job(sizeof *made + size, run_kernel);
    made->job.is_kernel = true;
    made->launch = launch;
    char *next = made->params;
    for (uint32_t i = 0; i < signature->param_count; next += signature->params[i++].size)
        memcpy(next, given->kernelParams[i], signature->params[i].size);
    *out = &made->job;
    return CUDA_SUCCESS;
}

static void set_mode(running_job *job, CUlaunchAttributeID key,
                     const CUlaunchAttributeValue *value) {
    if (key == CU_LAUNCH_ATTRIBUTE_COOPERATIVE && value->cooperative)
        ((kernel_job *)job)->launch.flags |= PTXRT_LAUNCH_COOPERATIVE;
}

static CUresult LaunchKernelEx(const CUlaunchConfig *config, CUfunction function, void **params,
                               void **extra) {
    CUDA_KERNEL_NODE_PARAMS given = {.func = function,
                                     .gridDimX = config->gridDimX,
                                     .gridDimY = config->gridDimY,
                                     .gridDimZ = config->gridDimZ,
                                     .blockDimX = config->blockDimX,
                                     .blockDimY = config->blockDimY,
                                     .blockDimZ = config->blockDimZ,
                                     .sharedMemBytes = config->sharedMemBytes,
                                     .kernelParams = params,
                                     .extra = extra};
    running_job *job = NULL;
    TRY(ENTER());
    TRY(new_kernel_job(__func__, &given, &job));
    for (unsigned i = 0; i < config->numAttrs; i++)
        set_mode(job, config->attrs[i].id, &config->attrs[i].value);
    running_submit(config->hStream, job);
    return CUDA_SUCCESS;
}

static CUresult LaunchKernel(CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                             unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared,
                             CUstream stream, void **params, void **extra) {
    CUlaunchConfig config = {.gridDimX = grid_x,
                             .gridDimY = grid_y,
                             .gridDimZ = grid_z,
                             .blockDimX = block_x,
                             .blockDimY = block_y,
                             .blockDimZ = block_z,
                             .sharedMemBytes = shared,
                             .hStream = stream};
    return LaunchKernelEx(&config, function, params, extra);
}

/* ---- Graphs, whose nodes run in the order in which they were added --------------------------- */

struct CUgraphNode_st {
    size_t index;
    running_job *job;
};

struct CUgraph_st {
    size_t count;
    struct CUgraphNode_st nodes[MOST_NODES];
};

static running_job *copy_of(const running_job *job) {
    return memcpy(running_new_job(job->size, job->run), job, job->size);
}

static CUgraphNode add_node(CUgraph graph, running_job *job) {
    if (graph->count == MOST_NODES)
        abort();
    graph->nodes[graph->count] = (struct CUgraphNode_st){.index = graph->count, .job = job};
    return &graph->nodes[graph->count++];
}

static CUresult GraphCreate(CUgraph *out, unsigned flags) {
    TRY(ENTER());
    *out = running_new(sizeof **out);
    return CUDA_SUCCESS;
}

static CUresult GraphDestroy(CUgraph graph) {
    for (size_t i = 0; i < graph->count; i++)
        free(graph->nodes[i].job);
    running_delete(graph);
    return CUDA_SUCCESS;
}

static CUresult GraphAddKernelNode(CUgraphNode *out, CUgraph graph, const CUgraphNode *before,
                                   size_t count, const CUDA_KERNEL_NODE_PARAMS *params) {
    running_job *job = NULL;
    TRY(new_kernel_job(__func__, params, &job));
    *out = add_node(graph, job);
    return CUDA_SUCCESS;
}

static CUresult GraphAddMemcpyNode(CUgraphNode *out, CUgraph graph, const CUgraphNode *before,
                                   size_t count, const CUDA_MEMCPY3D *copy, CUcontext context) {
    running_job *job = NULL;
    TRY(running_copy_job(__func__, copy, &job));
    *out = add_node(graph, job);
    return CUDA_SUCCESS;
}

static CUresult GraphAddMemsetNode(CUgraphNode *out, CUgraph graph, const CUgraphNode *before,
                                   size_t count, const CUDA_MEMSET_NODE_PARAMS *fill,
                                   CUcontext context) {
    running_job *job = NULL;
    TRY(running_fill_job(__func__, fill, &job));
    *out = add_node(graph, job);
    return CUDA_SUCCESS;
}

static CUresult GraphKernelNodeSetAttribute(CUgraphNode node, CUkernelNodeAttrID key,
                                            const CUkernelNodeAttrValue *value) {
    set_mode(node->job, key, value);
    return CUDA_SUCCESS;
}

/* An executable is a copy of its graph. */
static CUresult GraphInstantiateWithFlags(CUgraphExec *out, CUgraph graph,
                                          unsigned long long flags) {
    CUgraph copy = NULL;
    TRY(GraphCreate(&copy, 0));
    for (size_t i = 0; i < graph->count; i++)
        add_node(copy, copy_of(graph->nodes[i].job));
    *out = (CUgraphExec)copy;
    return CUDA_SUCCESS;
}

static CUresult GraphExecDestroy(CUgraphExec executable) {
    return GraphDestroy((CUgraph)executable);
}

static CUresult GraphExecKernelNodeSetParams(CUgraphExec executable, CUgraphNode node,
                                             const CUDA_KERNEL_NODE_PARAMS *params) {
    running_job *job = NULL, **old = &((CUgraph)executable)->nodes[node->index].job;
    if (!(*old)->is_kernel)
        return running_complain(CUDA_ERROR_INVALID_VALUE, __func__, "the node is not a kernel's");
    TRY(new_kernel_job(__func__, params, &job));
    ((kernel_job *)job)->launch.flags = ((kernel_job *)*old)->launch.flags;
    free(*old);
    *old = job;
    return CUDA_SUCCESS;
}

static CUresult GraphLaunch(CUgraphExec executable, CUstream stream) {
    TRY(ENTER());
    CUgraph graph = (CUgraph)executable;
    for (size_t i = 0; i < graph->count; i++)
        running_submit(stream, copy_of(graph->nodes[i].job));
    return CUDA_SUCCESS;
}

const prt_driver running_launch_table = {ENTRY(LaunchKernelEx),
                                         ENTRY(LaunchKernel),
                                         ENTRY(GraphCreate),
                                         ENTRY(GraphDestroy),
                                         ENTRY(GraphAddKernelNode),
                                         ENTRY(GraphAddMemcpyNode),
                                         ENTRY(GraphAddMemsetNode),
                                         ENTRY(GraphKernelNodeSetAttribute),
                                         ENTRY(GraphInstantiateWithFlags),
                                         ENTRY(GraphExecDestroy),
                                         ENTRY(GraphExecKernelNodeSetParams),
                                         ENTRY(GraphLaunch)};
