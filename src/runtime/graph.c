/* Recording work, and replaying it. */
#include "base/memory.h"
#include "runtime/arguments.h"
#include "runtime/graph_lending.h"
#include "runtime/queueing.h"
#include "runtime/visit.h"

/* What one command needs for as long as the graph holds it. */
typedef struct {
    prt_arena arena;    /* the lists here, and a launch's argument bytes */
    void **handles;     /* a launch's kernel comes first */
    prt_build **builds; /* of its kernel and its variables; the graph's versions hold them */
    size_t handle_count, build_count;
} holdings;

typedef prt_graph_version version;

struct ptxrt_graph {
    prt_object object;
    ptxrt_device *device;
    pthread_mutex_t lock;
    prt_recording work; /* whose `native` is NULL while it is recorded, and if it is empty */
    prt_lending lending;
    holdings *held;   /* one for each command */
    size_t *launches; /* the index of each launch among the commands */
    size_t launch_count, commands_capacity, held_capacity, launches_capacity, versions_capacity;
};

static version *find_version(const ptxrt_graph *graph, const prt_build *build) {
    for (size_t i = 0; i < graph->work.version_count; i++)
        if (graph->work.versions[i].build == build)
            return &graph->work.versions[i];
    return NULL;
}

/* During a visit, unless the graph has the build already. */
static ptxrt_status hold_build(ptxrt_graph *graph, holdings *held, prt_build *build,
                               ptxrt_error **error) {
    version *found = find_version(graph, build);
    if (!found) {
        if (!prt_reserve(&graph->work.versions, &graph->versions_capacity,
                         graph->work.version_count + 1, sizeof(version)))
            return prt_no_memory(error);
        found = &graph->work.versions[graph->work.version_count++];
        *found = (version){.build = ptxrt_retain(build)};
    }
    found->uses++;
    held->builds[held->build_count++] = build;
    return PTXRT_OK;
}

static void drop_builds(ptxrt_graph *graph, const holdings *held) {
    for (size_t i = 0; i < held->build_count; i++) {
        version *found = find_version(graph, held->builds[i]);
        if (--found->uses > 0)
            continue;
        ptxrt_release(found->build);
        *found = graph->work.versions[--graph->work.version_count];
    }
}

static void drop_handles(holdings *held) {
    for (size_t i = 0; i < held->handle_count; i++)
        ptxrt_release(held->handles[i]);
    prt_arena_free(&held->arena);
}

static void drop(ptxrt_graph *graph, holdings *held) {
    drop_builds(graph, held);
    drop_handles(held);
}

static void destroy_graph(void *handle) {
    ptxrt_graph *graph = handle;
    prt_device *base = graph->device->base;
    if (prt_device_is_inherited(graph->device))
        return; /* another of the parent's threads may have been half way through changing it */
    prt_lending_reset(base, &graph->lending);
    if (graph->work.native)
        base->backend->graph_destroy(base, graph->work.native);
    for (size_t i = 0; i < graph->work.count; i++)
        drop(graph, &graph->held[i]);
    prt_free(graph->work.versions);
    prt_free(graph->work.commands);
    prt_free(graph->held);
    prt_free(graph->launches);
    pthread_mutex_destroy(&graph->lock);
    ptxrt_release(graph->device);
    prt_free(graph);
}

static const prt_class graph_class = {"graph", destroy_graph};

static bool make_room(holdings *held, size_t count) {
    held->handles = prt_arena_alloc(&held->arena, count, sizeof(void *));
    held->builds = prt_arena_alloc(&held->arena, count, sizeof(void *));
    return held->handles && held->builds;
}

/* During a visit: holds the buffer, whose memory is in *memory. If the graph has old code of a
 * variable's module, the command gets that code's copy: a replay ends by copying it back, which
 * would undo a write to the current one. */
static ptxrt_status hold_buffer(ptxrt_graph *graph, holdings *held, ptxrt_buffer *buffer,
                                prt_memory **memory, ptxrt_error **error) {
    held->handles[held->handle_count++] = ptxrt_retain(buffer);
    if (!buffer->state)
        return PTXRT_OK;
    graph->work.names_variables = true;
    prt_memory *old = NULL;
    for (size_t i = 0; !old && i < graph->work.version_count; i++) {
        prt_build *build = graph->work.versions[i].build;
        if (prt_module_of(build) == buffer->owner)
            PRT_TRY(prt_find_variable_in(build, buffer->state->variable, &old, error));
    }
    if (old)
        *memory = old;
    return hold_build(graph, held, (*memory)->build, error);
}

/* Takes over `held`, even when it fails. */
static ptxrt_status append(ptxrt_graph *graph, const prt_command *command, holdings *held,
                           ptxrt_error **error) {
    size_t count = graph->work.count + 1;
    if (!prt_reserve(&graph->work.commands, &graph->commands_capacity, count, sizeof *command) ||
        !prt_reserve(&graph->held, &graph->held_capacity, count, sizeof *held) ||
        !prt_reserve(&graph->launches, &graph->launches_capacity, count, sizeof(size_t))) {
        drop(graph, held);
        return prt_no_memory(error);
    }
    if (command->kind == PRT_COMMAND_LAUNCH)
        graph->launches[graph->launch_count++] = graph->work.count;
    graph->work.commands[graph->work.count] = *command;
    graph->held[graph->work.count++] = *held;
    return PTXRT_OK;
}

ptxrt_status prt_record_transfer(ptxrt_graph *graph, const prt_command *command,
                                 ptxrt_buffer *first, ptxrt_buffer *second, ptxrt_error **error) {
    prt_command kept = *command;
    prt_memory **written = kept.kind == PRT_COMMAND_COPY ? &kept.copy.to : &kept.fill.memory;
    holdings held = {0};
    ptxrt_status status = make_room(&held, 2) ? hold_buffer(graph, &held, first, written, error)
                                              : prt_no_memory(error);
    if (status == PTXRT_OK && second)
        status = hold_buffer(graph, &held, second, &kept.copy.from, error);
    if (status == PTXRT_OK)
        return append(graph, &kept, &held, error);
    drop(graph, &held);
    return status;
}

/* During a visit: checks the arguments, and points `launch` at lasting copies of them. Drop `held`
 * on failure. */
static ptxrt_status hold_arguments(ptxrt_graph *graph, ptxrt_kernel *kernel, const ptxrt_arg *args,
                                   uint32_t count, prt_launch *launch, holdings *held,
                                   ptxrt_error **error) {
    size_t wanted = kernel->signature->param_count;
    uint64_t *slots = prt_arena_alloc(&held->arena, wanted, sizeof *slots);
    launch->params = prt_arena_alloc(&held->arena, wanted, sizeof(void *));
    launch->memories = prt_arena_alloc(&held->arena, wanted, sizeof(void *));
    if (!slots || !launch->params || !launch->memories || !make_room(held, wanted + 1))
        return prt_no_memory(error);
    ptxrt_status status =
        prt_arguments_resolve(kernel, launch, PRT_ANY_USER, args, count, slots, error);
    if (status) {
        prt_name_kernel(kernel, error);
        return status;
    }
    held->handles[held->handle_count++] = ptxrt_retain(kernel);
    PRT_TRY(hold_build(graph, held, launch->function->build, error));
    for (uint32_t i = 0; i < count; i++) {
        int32_t kind = args[i].kind;
        if (kind == PTXRT_ARG_BUFFER) {
            ptxrt_buffer *buffer = (ptxrt_buffer *)args[i].pointer;
            PRT_TRY(hold_buffer(graph, held, buffer, &launch->memories[i], error));
            slots[i] = launch->memories[i]->address + args[i].value;
        }
        if (kind == PTXRT_ARG_TEXTURE || kind == PTXRT_ARG_SURFACE)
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
    ptxrt_status status = hold_arguments(graph, kernel, args, kernel->signature->param_count,
                                         &command.launch, &held, error);
    if (status == PTXRT_OK)
        return append(graph, &command, &held, error);
    drop(graph, &held);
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
    graph->work.device = stream->device->base;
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
    if (graph->work.count)
        status = base->backend->graph_create(base, graph->work.commands, graph->work.count,
                                             &graph->work.native, error);
    if (status)
        ptxrt_release(graph);
    else
        *out_graph = graph;
    return status;
}

ptxrt_status ptxrt_graph_launch(ptxrt_graph *graph, ptxrt_stream *stream, ptxrt_error **error) {
    PRT_TRY(prt_check_handle(graph, &graph_class, __func__, error));
    PRT_TRY(prt_check_stream(graph->device, stream, false, __func__, error));
    if (!graph->work.native)
        return PTXRT_OK;
    PRT_VISIT(visit, prt_visit_begin(graph->device, stream));
    pthread_mutex_lock(&graph->lock);
    ptxrt_status status = prt_replay(&graph->work, &graph->lending, prt_queue_of(stream), error);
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
    PRT_VISIT(visit, prt_visit_begin(graph->device, NULL));
    pthread_mutex_lock(&graph->lock);
    prt_launch changed = graph->work.commands[index].launch;
    holdings held = {0}, before = graph->held[index];
    ptxrt_status status =
        hold_arguments(graph, before.handles[0], args, count, &changed, &held, error);
    if (status == PTXRT_OK && base->backend->graph_update)
        status = base->backend->graph_update(base, graph->work.native, index, &changed, error);
    if (status == PTXRT_OK) {
        graph->work.commands[index].launch = changed;
        graph->held[index] = held;
        prt_lending_reset(base, &graph->lending);
    }
    holdings *unused = status ? &held : &before;
    drop_builds(graph, unused);
    pthread_mutex_unlock(&graph->lock);
    drop_handles(unused);
    return status;
}
