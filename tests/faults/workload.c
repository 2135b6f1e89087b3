#include "workload.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { LENGTH = 1024, SIZE = LENGTH * sizeof(int) };

void give_up(const char *condition, const char *file, int line) {
    (void)fprintf(stderr, "%s:%d: required %s\n", file, line, condition);
    _exit(1);
}

void workload_open(workload *w, const char *device) {
    require_ok(ptxrt_device_open(device, &w->device, NULL));
    require_ok(ptxrt_code_open("tests/runtime/kernels.ptx", &w->code, NULL));
    require_ok(ptxrt_module_link(w->device, &w->code, 1, NULL, &w->module, NULL));
    require_ok(ptxrt_module_get_kernel(w->module, "add", &w->add, NULL));
    require_ok(ptxrt_module_get_kernel(w->module, "slow_store", &w->slow_store, NULL));
    require_ok(ptxrt_buffer_create(w->device, 0, PTXRT_I32, SIZE, &w->numbers, NULL));
    require_ok(ptxrt_buffer_create(w->device, PTXRT_MEMORY_PINNED, 0, 8, &w->scratch, NULL));
    require_ok(ptxrt_stream_create(w->device, 0, &w->stream, NULL));
    require_ok(ptxrt_event_create(w->device, &w->event, NULL));
    ptxrt_launch_options options = ptxrt_blocks(16, LENGTH / 16);
    options.stream = w->stream;
    ptxrt_arg numbers = ptxrt_arg_buffer(w->numbers);
    ptxrt_arg args[] = {numbers, numbers, numbers, ptxrt_arg_i32(LENGTH)};
    require_ok(ptxrt_graph_begin(w->stream, NULL));
    require_ok(ptxrt_launch(w->add, &options, args, 4, NULL));
    require_ok(ptxrt_graph_end(w->stream, &w->graph, NULL));
    workload_queue(w);
    workload_finish(w);
}

void workload_stage(workload *w) {
    enum { LARGE = 16 << 20, COPIES = 5 };
    void *zeros = calloc(1, LARGE);
    if (!w->large)
        require_ok(ptxrt_buffer_create(w->device, 0, 0, LARGE, &w->large, NULL));
    for (int i = 0; i < COPIES; i++)
        require_ok(ptxrt_buffer_upload(w->large, 0, zeros, LARGE, NULL, NULL));
    free(zeros);
}

void workload_queue(workload *w) {
    ptxrt_launch_options options = ptxrt_threads(1);
    options.stream = w->stream;
    ptxrt_arg args[] = {ptxrt_arg_buffer(w->scratch), ptxrt_arg_u32(1), ptxrt_arg_u32(50000)};
    require_ok(ptxrt_launch(w->slow_store, &options, args, 3, NULL));
    require_ok(ptxrt_buffer_fill(w->numbers, 0, SIZE, (int[]){21}, 4, w->stream, NULL));
    require_ok(ptxrt_graph_launch(w->graph, w->stream, NULL));
    require_ok(ptxrt_event_record(w->event, w->stream, NULL));
}

void workload_finish(workload *w) {
    int last = 0;
    require_ok(ptxrt_event_wait(w->event, PTXRT_FOREVER, NULL));
    require_ok(ptxrt_buffer_download(w->numbers, SIZE - 4, &last, 4, w->stream, NULL));
    bool runs_kernels = !strstr(ptxrt_device_name(w->device), "Stand-in");
    require(last == (runs_kernels ? 42 : 21));
}

void workload_release(workload *w) {
    void *handles[] = {w->device,  w->code,  w->module, w->add,   w->slow_store, w->numbers,
                       w->scratch, w->large, w->stream, w->event, w->graph};
    for (size_t i = 0; i < sizeof handles / sizeof *handles; i++)
        ptxrt_release(handles[i]);
    *w = (workload){0};
}

void workload_run(const char *device) {
    workload w = {0};
    workload_open(&w, device);
    workload_queue(&w);
    workload_release(&w);
}
