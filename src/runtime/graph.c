/* Recording work, and replaying it. */
#include "base/memory.h"
#include "runtime/arguments.h"
#include "runtime/queueing.h"

/* What one command needs for as long as the graph holds it. */
typedef struct {
    prt_arena arena; /* the lists here, and a launch's argument bytes */
    void **handles;  /* a launch's kernel comes first */
    size_t handle_count;
} holdings;

/* A module as it was when a command named its kernel or its variable. */
typedef struct {
    ptxrt_module *module;
    size_t generation;
} version;

struct ptxrt_graph {
    prt_object object;
    ptxrt_device *device;
    prt_graph *native; /* NULL while it is recorded, and if it is empty */
    pthread_mutex_t lock;
    prt_command *commands;
    holdings *held;   /* one for each command */
    size_t *launches; /* the index of each launch among the commands */
    size_t count, launch_count, commands_capacity, held_capacity, launches_capacity;
    version *versions; /* each is different, and holds its module */
    size_t version_count, versions_capacity;
};

static void drop(holdings *held) {
    for (size_t i = 0; i < held->handle_count; i++)
        ptxrt_release(held->handles[i]);
    prt_arena_free(&held->arena);
}

static void destroy_graph(void *handle) {
    ptxrt_graph *graph = handle;
    prt_device *base = graph->device->base;
    if (prt_device_is_inherited(graph->device))
        return; /* another of the parent's threads may have been half way through changing it */
    if (graph->native)
        base->backend->graph_destroy(base, graph->native);
    for (size_t i = 0; i < graph->count; i++)
        drop(&graph->held[i]);
    for (size_t i = 0; i < graph->version_count; i++)
        ptxrt_release(graph->versions[i].module);
    prt_free(graph->versions);
    prt_free(graph->commands);
    prt_free(graph->held);
    prt_free(graph->launches);
    pthread_mutex_destroy(&graph->lock);
    ptxrt_release(graph->device);
    prt_free(graph);
}

static const prt_class graph_class = {"graph", destroy_graph};

static ptxrt_module *module_of(const void *handle) {
    if (prt_object_is(handle, &prt_kernel_class))
        return ((const ptxrt_kernel *)handle)->module;
    return prt_object_is(handle, &prt_buffer_class) ? ((const ptxrt_buffer *)handle)->owner : NULL;
}

static bool note_version(ptxrt_graph *graph, ptxrt_module *module) {
    size_t generation = prt_module_generation(module), count = graph->version_count;
    for (size_t i = 0; i < count; i++)
        if (graph->versions[i].module == module && graph->versions[i].generation == generation)
            return true;
    if (!prt_reserve(&graph->versions, &graph->versions_capacity, count + 1, sizeof(version)))
        return false;
    graph->versions[graph->version_count++] =
        (version){.module = ptxrt_retain(module), .generation = generation};
    return true;
}

/* Notes the modules of the handles from `first` on. False when out of memory. */
static bool note_versions(ptxrt_graph *graph, const holdings *held, size_t first) {
    for (size_t i = first; i < held->handle_count; i++) {
        ptxrt_module *module = module_of(held->handles[i]);
        if (module && !note_version(graph, module))
            return false;
    }
    return true;
}

/* Takes over `held`, even when it fails. */
static ptxrt_status append(ptxrt_graph *graph, const prt_command *command, holdings *held,
                           ptxrt_error **error) {
    size_t count = graph->count + 1;
    if (!prt_reserve(&graph->commands, &graph->commands_capacity, count, sizeof *command) ||
        !prt_reserve(&graph->held, &graph->held_capacity, count, sizeof *held) ||
        !prt_reserve(&graph->launches, &graph->launches_capacity, count, sizeof(size_t)) ||
        !note_versions(graph, held, 0)) {
        drop(held);
        return prt_no_memory(error);
    }
    if (command->kind == PRT_COMMAND_LAUNCH)
        graph->launches[graph->launch_count++] = graph->count;
    graph->commands[graph->count] = *command;
    graph->held[graph->count++] = *held;
    return PTXRT_OK;
}

ptxrt_status prt_record_transfer(ptxrt_graph *graph, const prt_command *command,
                                 ptxrt_buffer *first, ptxrt_buffer *second, ptxrt_error **error) {
    holdings held = {0};
    if (!(held.handles = prt_arena_alloc(&held.arena, 2, sizeof(void *))))
        return prt_no_memory(error);
    held.handles[held.handle_count++] = ptxrt_retain(first);
    held.handles[held.handle_count++] = ptxrt_retain(second);
    return append(graph, command, &held, error);
}

/* Checks the arguments, and points `launch` at lasting copies of them. Drop `held` on failure. */
static ptxrt_status hold_arguments(ptxrt_kernel *kernel, const ptxrt_arg *args, uint32_t count,
                                   prt_launch *launch, holdings *held, ptxrt_error **error) {
    size_t wanted = kernel->signature->param_count;
    uint64_t *slots = prt_arena_alloc(&held->arena, wanted, sizeof *slots);
    launch->params = prt_arena_alloc(&held->arena, wanted, sizeof(void *));
    held->handles = prt_arena_alloc(&held->arena, wanted + 1, sizeof(void *));
    if (!slots || !launch->params || !held->handles)
        return prt_no_memory(error);
    ptxrt_status status =
        prt_arguments_resolve(kernel, PRT_ANY_USER, args, count, slots, launch->params, error);
    if (status) {
        prt_name_kernel(kernel, error);
        return status;
    }
    held->handles[held->handle_count++] = ptxrt_retain(kernel);
    for (uint32_t i = 0; i < count; i++) {
        int32_t kind = args[i].kind;
        if (kind == PTXRT_ARG_BUFFER || kind == PTXRT_ARG_TEXTURE || kind == PTXRT_ARG_SURFACE)
            held->handles[held->handle_count++] = ptxrt_retain((void *)args[i].pointer);
        if (kind == PTXRT_ARG_STRUCT &&
            !(launch->params[i] = prt_arena_string(&held->arena, args[i].pointer, args[i].value)))
            return prt_no_memory(error);
    }
    return PTXRT_OK;
}

ptxrt_status prt_record_launch(ptxrt_graph *graph, ptxrt_kernel *kernel, const prt_launch *launch,
                               const ptxrt_arg *args, ptxrt_error **error) {
    prt_command command = {PRT_COMMAND_LAUNCH, .launch = *launch};
    holdings held = {0};
    ptxrt_status status =
        hold_arguments(kernel, args, kernel->signature->param_count, &command.launch, &held, error);
    if (status == PTXRT_OK)
        return append(graph, &command, &held, error);
    drop(&held);
    return status;
}

ptxrt_status ptxrt_graph_begin(ptxrt_stream *stream, ptxrt_error **error) {
    if (!stream)
        return prt_fail(error, PTXRT_ERROR_INVALID,
                        "%s: the stream is NULL, and the default stream cannot record; make one "
                        "with ptxrt_stream_create",
                        __func__);
    PRT_TRY(prt_check_handle(stream, &prt_stream_class, __func__, error));
    PRT_TRY(prt_check_stream(stream->device, stream, false, __func__, error));
    ptxrt_graph *graph = prt_object_new(&graph_class, sizeof *graph);
    if (!graph)
        return prt_no_memory(error);
    graph->device = ptxrt_retain(stream->device);
    pthread_mutex_init(&graph->lock, NULL);
    stream->recording = graph;
    return PTXRT_OK;
}

ptxrt_status ptxrt_graph_end(ptxrt_stream *stream, ptxrt_graph **out_graph, ptxrt_error **error) {
    PRT_CLEAR_OUT(out_graph, error);
    PRT_TRY(prt_check_handle(stream, &prt_stream_class, __func__, error));
    PRT_TRY(prt_check_usable(stream->device, error));
    ptxrt_graph *graph = stream->recording;
    if (!graph)
        return prt_fail(error, PTXRT_ERROR_INVALID,
                        "%s: the stream is not recording; call ptxrt_graph_begin first", __func__);
    stream->recording = NULL;
    prt_device *base = graph->device->base;
    ptxrt_status status = PTXRT_OK;
    if (graph->count)
        status =
            base->backend->graph_create(base, graph->commands, graph->count, &graph->native, error);
    if (status)
        ptxrt_release(graph);
    else
        *out_graph = graph;
    return status;
}

/* A graph keeps its code through a reload, but handles to variables follow the new code. */
static ptxrt_status lend_variables(const ptxrt_graph *graph, bool is_back, prt_queue *queue,
                                   ptxrt_error **error) {
    for (size_t i = 0; i < graph->version_count; i++) {
        const version *used = &graph->versions[i];
        PRT_TRY(prt_module_lend_variables(used->module, used->generation, is_back, queue, error));
    }
    return PTXRT_OK;
}

static ptxrt_status replay(const ptxrt_graph *graph, prt_queue *queue, ptxrt_error **error) {
    prt_device *base = graph->device->base;
    PRT_TRY(lend_variables(graph, false, queue, error));
    PRT_TRY(base->backend->graph_launch(base, queue, graph->native, error));
    return lend_variables(graph, true, queue, error);
}

ptxrt_status ptxrt_graph_launch(ptxrt_graph *graph, ptxrt_stream *stream, ptxrt_error **error) {
    PRT_TRY(prt_check_handle(graph, &graph_class, __func__, error));
    PRT_TRY(prt_check_stream(graph->device, stream, false, __func__, error));
    pthread_mutex_lock(&graph->lock);
    ptxrt_status status = graph->native ? replay(graph, prt_queue_of(stream), error) : PTXRT_OK;
    pthread_mutex_unlock(&graph->lock);
    return status;
}

ptxrt_status ptxrt_graph_set_args(ptxrt_graph *graph, uint32_t launch, const ptxrt_arg *args,
                                  uint32_t count, ptxrt_error **error) {
    PRT_TRY(prt_check_handle(graph, &graph_class, __func__, error));
    PRT_TRY(prt_check_usable(graph->device, error));
    if (launch >= graph->launch_count)
        return prt_fail(error, PTXRT_ERROR_INVALID,
                        "%s: there is no launch %u: the graph has %zu, numbered from 0", __func__,
                        launch, graph->launch_count);
    prt_device *base = graph->device->base;
    size_t index = graph->launches[launch];
    pthread_mutex_lock(&graph->lock);
    prt_launch changed = graph->commands[index].launch;
    holdings held = {0}, before = graph->held[index];
    ptxrt_status status = hold_arguments(before.handles[0], args, count, &changed, &held, error);
    if (status == PTXRT_OK && !note_versions(graph, &held, 1))
        status = prt_no_memory(error);
    if (status == PTXRT_OK && base->backend->graph_update)
        status = base->backend->graph_update(base, graph->native, index, &changed, error);
    if (status == PTXRT_OK) {
        graph->commands[index].launch = changed;
        graph->held[index] = held;
    }
    pthread_mutex_unlock(&graph->lock);
    drop(status ? &held : &before);
    return status;
}
