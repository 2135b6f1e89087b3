/* The stand-in's streams, events, launches and graphs. */
#include "stand_in_entry.h"

static CUresult StreamCreateWithPriority(CUstream *stream, unsigned flags, int priority) {
    TRY(CREATE("stream", 0, stream));
    LOCKED(stand_in_find(*stream)->is_blocking = flags != CU_STREAM_NON_BLOCKING);
    return CUDA_SUCCESS;
}
static CUresult StreamDestroy(CUstream stream) { return DESTROY("stream", stream); }
static CUresult StreamGetCtx(CUstream stream, CUcontext *context) {
    const stand_in_object *found = stand_in_find(stream);
    *context = (CUcontext)(uintptr_t)(found ? found->device : stand_in_contexts[stand_in_depth]);
    return ENTER();
}
static CUresult StreamQuery(CUstream stream) {
    TRY(USE("stream", stream));
    if (stand_in.is_busy || stand_in.is_fed || stand_in_is_stuck(stand_in_end_of(stream)))
        return CUDA_ERROR_NOT_READY;
    stand_in_reach(stand_in_end_of(stream));
    return CUDA_SUCCESS;
}
static CUresult StreamSynchronize(CUstream stream) {
    TRY(USE("stream", stream));
    stand_in_reach(stand_in_end_of(stream));
    return CUDA_SUCCESS;
}
static CUresult CtxSynchronize(void) {
    TRY(ENTER());
    stand_in_wait_for_all(__func__);
    stand_in_reach_all();
    return CUDA_SUCCESS;
}
static CUresult StreamWaitEvent(CUstream stream, CUevent event, unsigned flags) {
    TRY(USE("stream", stream));
    const stand_in_object *marked = stand_in_find(event);
    if (marked && stand_in_is_stuck(marked->point))
        LOCKED(stand_in.held = stream);
    return CUDA_SUCCESS;
}
/* The status is unspecified after an error. */
static CUresult StreamIsCapturing(CUstream stream, CUstreamCaptureStatus *status) {
    *status = CU_STREAM_CAPTURE_STATUS_INVALIDATED;
    TRY(ENTER());
    if (stand_in.is_capturing && !stream)
        return CUDA_ERROR_STREAM_CAPTURE_IMPLICIT;
    *status = stream && stream == stand_in.captured ? CU_STREAM_CAPTURE_STATUS_ACTIVE
                                                    : CU_STREAM_CAPTURE_STATUS_NONE;
    return CUDA_SUCCESS;
}
static CUresult StreamBeginCapture(CUstream stream, CUstreamCaptureMode mode) {
    return stand_in_misuse(__func__, "another thread's wait for the GPU would break the capture");
}
static CUresult StreamEndCapture(CUstream stream, CUgraph *graph) {
    return CUDA_ERROR_ILLEGAL_STATE;
}

static CUresult EventCreate(CUevent *event, unsigned flags) { return CREATE("event", 0, event); }
static CUresult EventDestroy(CUevent event) { return DESTROY("event", event); }
static CUresult EventRecord(CUevent event, CUstream stream) {
    TRY(USE("event", event));
    TRY(USE("stream", stream));
    stand_in_lock();
    stand_in_object *marked = stand_in_find(event);
    marked->point = stand_in_end_of(stream);
    marked->follows =
        stream && stand_in_find(stream)->is_blocking ? stand_in_end_of(NULL) : marked->point;
    stand_in.barriers += !stream;
    stand_in_unlock();
    return CUDA_SUCCESS;
}
static CUresult reach(CUevent event) {
    const stand_in_object *marked = stand_in_find(event);
    LOCKED((stand_in_reach(marked->point), stand_in_reach(marked->follows)));
    return CUDA_SUCCESS;
}
static CUresult EventQuery(CUevent event) {
    TRY(USE("event", event));
    if (stand_in.is_busy || stand_in_is_stuck(stand_in_find(event)->point))
        return CUDA_ERROR_NOT_READY;
    return reach(event);
}
static CUresult EventSynchronize(CUevent event) {
    TRY(USE("event", event));
    return reach(event);
}
static CUresult EventElapsedTime(float *ms, CUevent start, CUevent end) {
    *ms = 1;
    return USE("event", end);
}

static CUresult LaunchKernelEx(const CUlaunchConfig *config, CUfunction function, void **params,
                               void **extra) {
    LOCKED(stand_in.launch = *config);
    TRY(USE("stream", config->hStream));
    TRY(USE("module", function));
    stand_in_queue(config->hStream, function);
    return CUDA_SUCCESS;
}
static CUresult LaunchKernel(CUfunction function, unsigned gx, unsigned gy, unsigned gz,
                             unsigned bx, unsigned by, unsigned bz, unsigned shared,
                             CUstream stream, void **params, void **extra) {
    return LaunchKernelEx(&(CUlaunchConfig){gx, gy, gz, bx, by, bz, shared, stream, NULL, 0},
                          function, params, extra);
}

typedef struct {
    CUfunction function; /* else `copy` has a depth, else it is a fill */
    CUDA_MEMCPY3D copy;
    CUDA_MEMSET_NODE_PARAMS fill;
    bool is_ordered; /* after the node before it */
} node;

typedef struct {
    size_t count;
    node nodes[128];
} node_list;

static CUresult GraphCreate(CUgraph *graph, unsigned flags) {
    return CREATE("graph", sizeof(node_list), graph);
}
static CUresult add_node(const char *call, CUgraphNode *out, CUgraph graph,
                         const CUgraphNode *before, size_t count, node added) {
    node_list *list = (node_list *)graph;
    TRY(stand_in_use(call, "graph", graph));
    if (list->count == sizeof list->nodes / sizeof added)
        return CUDA_ERROR_OUT_OF_MEMORY;
    node *place = &list->nodes[list->count++];
    *place = added;
    place->is_ordered = list->count == 1 ? count == 0 : count == 1 && (node *)*before == place - 1;
    *out = (CUgraphNode)place;
    return CUDA_SUCCESS;
}
static CUresult GraphAddKernelNode(CUgraphNode *out, CUgraph graph, const CUgraphNode *before,
                                   size_t count, const CUDA_KERNEL_NODE_PARAMS *params) {
    return add_node(__func__, out, graph, before, count, (node){.function = params->func});
}
static bool is_unplaced(CUmemorytype type, CUdeviceptr address) {
    const stand_in_object *found = stand_in_find(host(address));
    return type == CU_MEMORYTYPE_UNIFIED && found && found->is_managed;
}
static CUresult GraphAddMemcpyNode(CUgraphNode *out, CUgraph graph, const CUgraphNode *before,
                                   size_t count, const CUDA_MEMCPY3D *copy, CUcontext context) {
    if (is_unplaced(copy->srcMemoryType, copy->srcDevice) ||
        is_unplaced(copy->dstMemoryType, copy->dstDevice))
        return stand_in_misuse(__func__, "managed memory may not be called unified");
    return add_node(__func__, out, graph, before, count, (node){.copy = *copy});
}
static CUresult GraphAddMemsetNode(CUgraphNode *out, CUgraph graph, const CUgraphNode *before,
                                   size_t count, const CUDA_MEMSET_NODE_PARAMS *fill,
                                   CUcontext context) {
    return add_node(__func__, out, graph, before, count, (node){.fill = *fill});
}
static CUresult GraphAddDependencies(CUgraph graph, const CUgraphNode *from, const CUgraphNode *to,
                                     const CUgraphEdgeData *edge, size_t count) {
    node *before = (node *)*from, *after = (node *)*to;
    if (after->is_ordered || !before->function || !after->function)
        return stand_in_misuse(__func__, "the edge exists, or does not join two kernels");
    after->is_ordered = before == after - 1;
    return USE("graph", graph);
}
static CUresult GraphKernelNodeSetAttribute(CUgraphNode changed, CUkernelNodeAttrID key,
                                            const CUkernelNodeAttrValue *value) {
    if (key == CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION)
        return stand_in_misuse(__func__, "that attribute is not for nodes");
    return USE("graph", changed);
}
static CUresult GraphInstantiateWithFlags(CUgraphExec *executable, CUgraph graph,
                                          unsigned long long flags) {
    const node_list *list = (node_list *)graph;
    for (size_t i = 0; i < list->count; i++)
        if (!list->nodes[i].is_ordered)
            return stand_in_misuse(__func__, "the nodes are not in a chain");
    TRY(CREATE("executable", sizeof *list, executable));
    memcpy(*executable, list, sizeof *list);
    return CUDA_SUCCESS;
}
static CUresult GraphDestroy(CUgraph graph) { return DESTROY("graph", graph); }
static CUresult GraphExecDestroy(CUgraphExec executable) {
    return DESTROY("executable", executable);
}
static CUresult GraphLaunch(CUgraphExec executable, CUstream stream) {
    TRY(USE("executable", executable));
    const node_list *list = (node_list *)executable;
    for (const node *next = list->nodes; next < list->nodes + list->count; next++) {
        if (next->function) {
            TRY(stand_in_check_range(__func__, (uintptr_t)next->function, 1));
            stand_in_queue(stream, next->function);
        } else {
            TRY(next->copy.Depth ? stand_in_copy(__func__, &next->copy, stream)
                                 : stand_in_fill(__func__, &next->fill, stream));
        }
    }
    return CUDA_SUCCESS;
}
static CUresult GraphExecKernelNodeSetParams(CUgraphExec executable, CUgraphNode changed,
                                             const CUDA_KERNEL_NODE_PARAMS *params) {
    if (((node *)changed)->function != params->func)
        return stand_in_misuse(__func__, "the node is not that kernel's");
    return USE("executable", executable);
}

const prt_driver stand_in_work_table = {ENTRY(StreamCreateWithPriority),
                                        ENTRY(StreamDestroy),
                                        ENTRY(StreamGetCtx),
                                        ENTRY(StreamQuery),
                                        ENTRY(StreamSynchronize),
                                        ENTRY(CtxSynchronize),
                                        ENTRY(StreamWaitEvent),
                                        ENTRY(StreamIsCapturing),
                                        ENTRY(StreamBeginCapture),
                                        ENTRY(StreamEndCapture),
                                        ENTRY(EventCreate),
                                        ENTRY(EventDestroy),
                                        ENTRY(EventRecord),
                                        ENTRY(EventQuery),
                                        ENTRY(EventSynchronize),
                                        ENTRY(EventElapsedTime),
                                        ENTRY(LaunchKernelEx),
                                        ENTRY(LaunchKernel),
                                        ENTRY(GraphCreate),
                                        ENTRY(GraphAddKernelNode),
                                        ENTRY(GraphAddMemcpyNode),
                                        ENTRY(GraphAddMemsetNode),
                                        ENTRY(GraphAddDependencies),
                                        ENTRY(GraphKernelNodeSetAttribute),
                                        ENTRY(GraphInstantiateWithFlags),
                                        ENTRY(GraphDestroy),
                                        ENTRY(GraphExecDestroy),
                                        ENTRY(GraphLaunch),
                                        ENTRY(GraphExecKernelNodeSetParams)};
