/* A module and its kernel "k", which the tests of reloads change. */
#ifndef TESTS_RELOAD_H
#define TESTS_RELOAD_H

#include "helpers.h"

#include "base/file.h"
#include "base/thread.h"
#include "runtime/visit.h"

#include <stdio.h>

#define ADDS(amount)                                                                               \
    PTX_HEADER ".global .u32 x = 3;\n" PTX_KERNEL("k", "add.u32 v, v, " amount ";")                \
        PTX_KERNEL("other", "ld.global.u32 v, [x];")

static ptxrt_module *module;
static ptxrt_kernel *kernel;

static inline void start(const char *name, const char *text) {
    module = load(save(name, text), 0);
    assert_ok(ptxrt_module_get_kernel(module, "k", &kernel, &test_error));
    assert_int_equal(run_kernel(kernel, 5), 12);
}

static inline void finish(int32_t expected) {
    assert_int_equal(run_kernel(kernel, 5), expected);
    assert_int_equal(run(module, "k", 5), expected);
    ptxrt_release(module);
    ptxrt_release(kernel);
}

static inline ptxrt_status reload(const char *name, const char *text) {
    save(name, text);
    return ptxrt_module_reload(module, &test_error);
}

#define DECLARES(variables, amount)                                                                \
    PTX_HEADER variables "\n" PTX_KERNEL("k", "add.u32 v, v, " amount ";")

static inline ptxrt_buffer *variable(const char *name) {
    ptxrt_buffer *buffer;
    assert_ok(ptxrt_module_get_variable(module, name, &buffer, &test_error));
    return buffer;
}

static inline ptxrt_status upload(ptxrt_buffer *buffer, int32_t value) {
    return ptxrt_buffer_upload(buffer, 0, &value, sizeof value, NULL, &test_error);
}

static inline int32_t download(ptxrt_buffer *buffer) {
    int32_t value;
    assert_ok(ptxrt_buffer_download(buffer, 0, &value, sizeof value, NULL, &test_error));
    return value;
}

static inline ptxrt_stream *new_stream(void) {
    ptxrt_stream *stream;
    assert_ok(ptxrt_stream_create(test_device, 0, &stream, &test_error));
    return stream;
}

static inline void launch_on(ptxrt_stream *stream, const char *name, ptxrt_buffer *buffer) {
    ptxrt_kernel *found;
    ptxrt_launch_options one = ptxrt_threads(1);
    ptxrt_arg argument = ptxrt_arg_buffer(buffer);
    one.stream = stream;
    assert_ok(ptxrt_module_get_kernel(module, name, &found, &test_error));
    assert_ok(ptxrt_launch(found, &one, &argument, 1, &test_error));
    ptxrt_release(found);
}

static inline ptxrt_graph *record(ptxrt_stream *stream, const char *name, ptxrt_buffer *buffer) {
    ptxrt_graph *graph;
    assert_ok(ptxrt_graph_begin(stream, &test_error));
    launch_on(stream, name, buffer);
    assert_ok(ptxrt_graph_end(stream, &graph, &test_error));
    return graph;
}

static inline void release_all(void **handles) {
    for (; *handles; handles++)
        ptxrt_release(*handles);
}

#endif
