/* What gets guarded, and that a guarded module otherwise looks like any other. */
#include "rig.h"

#include "base/file.h"
#include "stand_in.h"

#include <stdio.h>

static void assert_log_has(ptxrt_module *module, const char *phrase) {
    ptxrt_blob *log;
    assert_ok(ptxrt_module_log(module, &log, &test_error));
    if (!strstr(ptxrt_blob_data(keep(log)), phrase))
        fail_msg("the log lacks \"%s\": %s", phrase, (const char *)ptxrt_blob_data(log));
}

static void assert_store_is_guarded(ptxrt_kernel *store, int stored, const char *place) {
    assert_int_equal(ptxrt_kernel_get(store, PTXRT_KERNEL_GUARDED), 1);
    ptxrt_buffer *out = zeros(PTXRT_I32, 8);
    queue_store(store, NULL, ptxrt_arg_buffer(out), 2, 7);
    assert_fails(finish(test_device), PTXRT_ERROR_FAULT, "0 bytes past the end of argument 0",
                 place);
    queue_store(store, NULL, ptxrt_arg_buffer(out), 1, 7);
    assert_elements(out, int, 0, stored);
}

/* ---- What gets guarded ----------------------------------------------------------------------- */

static void the_environment_guards_a_module(void **state) {
    test_set_environment("PTXRT_GUARD", "1");
    ptxrt_module *module = module_on(test_device, BEHAVIOUR, 0);
    test_set_environment("PTXRT_GUARD", NULL);
    assert_store_is_guarded(kernel_in(module, "store"), 7, "behaviour.cu:");
}

static void each_way_of_loading_guards(void **state) {
    static const uint32_t ways[] = {PTXRT_LOAD_WHOLE, PTXRT_LOAD_EAGER, PTXRT_LOAD_LINE_INFO};
    for (size_t i = 0; i < COUNT(ways); i++)
        assert_store_is_guarded(
            kernel_on(test_device, BEHAVIOUR, "store", PTXRT_LOAD_GUARD | ways[i]), 7,
            "behaviour.cu:");
}

static void code_with_assembler_options_is_guarded(void **state) {
    ptxrt_load_options options = {.struct_size = sizeof options,
                                  .flags = PTXRT_LOAD_GUARD,
                                  .compiler_options = "--fmad=false"};
    ptxrt_module *module;
    assert_ok(ptxrt_module_load(test_device, BEHAVIOUR, &options, &module, &test_error));
    assert_store_is_guarded(kernel_in(keep(module), "store"), 7, "behaviour.cu:");
}

static void source_is_guarded_and_names_its_line(void **state) {
    static const char source[] = "__global__ void store(int *to, int at, int value) {\n"
                                 "    to[at] = value;\n"
                                 "}\n";
    if (ptxrt_probe(PTXRT_COMPONENT_NVRTC, &(const char *){NULL}, &(int32_t){0}, NULL) != PTXRT_OK)
        skip();
    ptxrt_load_options options = {
        .struct_size = sizeof options, .flags = PTXRT_LOAD_GUARD, .name = "store.cu"};
    ptxrt_module *module;
    assert_ok(ptxrt_module_load_memory(test_device, source, strlen(source), &options, &module,
                                       &test_error));
    assert_store_is_guarded(kernel_in(keep(module), "store"), 7, "store.cu:2 (st.");
}

static void linked_modules_are_guarded_across_their_files(void **state) {
    assert_store_is_guarded(kernel_in(linked_module(PTXRT_LOAD_GUARD), "store"), 107,
                            "callee.cu:3");
}

static void a_fatbins_ptx_is_preferred_to_its_machine_code(void **state) {
    ptxrt_module *module = module_on(test_device, CORPUS("both.fatbin"), PTXRT_LOAD_GUARD);
    assert_store_is_guarded(kernel_in(module, "store"), 7, "(st.");
}

/* The running driver takes no machine code, so the stand-in plays its part. */
static void machine_code_runs_unguarded_with_a_note(void **state) {
    if (!is_gpu_real()) {
        test_release_device(state);
        stand_in_install();
        assert_ok(ptxrt_device_open("gpu", &test_device, &test_error));
    }
    if (device_value(PTXRT_DEVICE_ARCH) != 90)
        skip();
    ptxrt_module *module = module_on(test_device, CORPUS("alone.cubin"), PTXRT_LOAD_GUARD);
    ptxrt_kernel *store = kernel_in(module, "store");
    assert_int_equal(ptxrt_kernel_get(store, PTXRT_KERNEL_GUARDED), 0);
    assert_log_has(module, "unguarded");
    ptxrt_buffer *out = zeros(PTXRT_I32, 8);
    queue_store(store, NULL, ptxrt_arg_buffer(out), 1, 7);
    assert_elements(out, int, 0, is_gpu_real() ? 7 : 0);
}

static void a_debug_build_with_alloca_runs_unguarded(void **state) {
    const char *ptx = ".version 7.3\n.target sm_80, debug\n.address_size 64\n"
                      ".visible .entry k() { .reg .b64 p; alloca.u64 p, 16; ret; }\n"
                      ".section .debug_abbrev {}\n.section .debug_info {}\n";
    ptxrt_load_options options = {.struct_size = sizeof options, .flags = PTXRT_LOAD_GUARD};
    ptxrt_module *module;
    assert_ok(
        ptxrt_module_load_memory(test_device, ptx, strlen(ptx), &options, &module, &test_error));
    assert_int_equal(ptxrt_kernel_get(kernel_in(keep(module), "k"), PTXRT_KERNEL_GUARDED), 0);
    assert_log_has(module, "unguarded, since it is a debug build that uses alloca");
}

static void the_log_counts_what_runs_unchecked(void **state) {
    ptxrt_module *module = module_on(test_device, CORPUS("correct.ptx"), PTXRT_LOAD_GUARD);
    kernel_in(module, "allocate_on_stack");
    assert_log_has(module, "accesses cannot be judged, and run unchecked");
    kernel_in(module, "use_heap");
    assert_log_has(module, "use_heap calls malloc, whose blocks run unchecked");
}

static void a_buffer_never_ends_where_the_next_may_start(void **state) {
    module_on(test_device, BEHAVIOUR, PTXRT_LOAD_GUARD);
    for (int32_t memory = PTXRT_MEMORY_DEVICE; memory <= PTXRT_MEMORY_MANAGED; memory++) {
        CUdeviceptr start = ptxrt_buffer_address(counting_buffer(test_device, memory, 0, A_COUNT));
        CUpointer_attribute key = CU_POINTER_ATTRIBUTE_RANGE_SIZE;
        size_t size = 0;
        const prt_driver *cu = enter_driver();
        assert_int_equal(cu->PointerGetAttributes(1, &key, &(void *){&size}, start), 0);
        cu->CtxPopCurrent(&(CUcontext){NULL});
        assert_true(size > A_COUNT * sizeof(int));
    }
}

/* ---- What stays the same --------------------------------------------------------------------- */

static void the_kernels_and_variables_are_listed_as_unguarded(void **state) {
    const ptxrt_signature *const *kernels[2];
    const ptxrt_variable *const *variables[2];
    uint32_t kernel_count[2], variable_count[2];
    for (int i = 0; i < 2; i++) {
        ptxrt_module *module = module_on(test_device, BEHAVIOUR, i ? PTXRT_LOAD_GUARD : 0);
        kernel_in(module, "accumulate");
        assert_ok(ptxrt_module_kernels(module, &kernels[i], &kernel_count[i], &test_error));
        assert_ok(ptxrt_module_variables(module, &variables[i], &variable_count[i], &test_error));
    }
    assert_int_equal(kernel_count[1], kernel_count[0]);
    assert_int_equal(variable_count[1], variable_count[0]);
    for (uint32_t i = 0; i < kernel_count[0]; i++)
        assert_string_equal(ptxrt_signature_declaration(kernels[1][i]),
                            ptxrt_signature_declaration(kernels[0][i]));
}

static void a_kernels_signature_and_limits_are_the_unguarded_ones(void **state) {
    static const int32_t keys[] = {PTXRT_KERNEL_PARAM_COUNT, PTXRT_KERNEL_MAX_THREADS,
                                   PTXRT_KERNEL_BLOCK_X, PRT_KERNEL_DIMENSIONS};
    ptxrt_module *module = module_on(test_device, BEHAVIOUR, PTXRT_LOAD_GUARD);
    ptxrt_kernel *kernel = kernel_in(module, "bounded");
    ptxrt_kernel *plain = kernel_on(test_device, BEHAVIOUR, "bounded", 0);
    for (size_t i = 0; i < COUNT(keys); i++)
        assert_int_equal(ptxrt_kernel_get(kernel, keys[i]), ptxrt_kernel_get(plain, keys[i]));
    assert_int_equal(prt_kernel_param_get(kernel, 3, PTXRT_PARAM_SIZE), -1);
    assert_ok(ptxrt_module_expect_kernel(module, "bounded", "ip8,s16,i2", NULL, &test_error));
    assert_fails(launch(kernel, ptxrt_blocks(1, 64), ptxrt_arg_null()), PTXRT_ERROR_INVALID,
                 "the kernel takes 3");
}

static void the_most_dynamic_shared_memory_still_launches(void **state) {
    ptxrt_kernel *plain = kernel_on(test_device, BEHAVIOUR, "bounded", 0);
    ptxrt_launch_options options = ptxrt_blocks(1, 64);
    options.shared = (uint32_t)ptxrt_kernel_get(plain, PTXRT_KERNEL_MAX_DYNAMIC_SHARED);
    uint64_t span[2] = {options.shared / sizeof(int)};
    ptxrt_buffer *out = zeros(PTXRT_I32, 64 * sizeof(int));
    assert_ok(launch(guarded("bounded"), options, ptxrt_arg_buffer(out),
                     ptxrt_arg_struct(span, sizeof span), ptxrt_arg_int(1)));
    assert_elements(out, int, 128, 126, 124);
}

static void a_kernel_short_of_registers_takes_the_block_that_it_took_unguarded(void **state) {
    static const char *const names[] = {"hungry<48>", "hungry<54>", "hungry<116>"};
    for (size_t i = 0; i < COUNT(names); i++) {
        ptxrt_kernel *kernels[] = {kernel_on(test_device, BEHAVIOUR, names[i], 0),
                                   guarded(names[i])};
        uint32_t threads = (uint32_t)ptxrt_kernel_get(kernels[0], PTXRT_KERNEL_MAX_THREADS);
        ptxrt_buffer *b = counting_buffer(test_device, PTXRT_MEMORY_DEVICE, 1000, B_COUNT);
        int results[2][A_COUNT];
        for (int side = 0; side < 2; side++) {
            ptxrt_buffer *a = zeros(PTXRT_I32, sizeof results[side]);
            assert_ok(launch(kernels[side], ptxrt_blocks(1, threads), ptxrt_arg_buffer(a),
                             ptxrt_arg_buffer(b), ptxrt_arg_i32(3)));
            assert_ok(ptxrt_buffer_download(a, 0, results[side], sizeof results[side], NULL,
                                            &test_error));
        }
        assert_int_not_equal(results[0][threads - 1], 0);
        assert_memory_equal(results[1], results[0], sizeof results[0]);
    }
}

/* ---- Variables and reloads ------------------------------------------------------------------- */

static void variables_are_shared_with_the_host_and_outlast_a_fault(void **state) {
    ptxrt_module *module = module_on(test_device, BEHAVIOUR, PTXRT_LOAD_GUARD);
    ptxrt_kernel *accumulate = kernel_in(module, "accumulate");
    assert_ok(ptxrt_buffer_upload(variable_in(module, "scale"), 0, &(int){10}, sizeof(int), NULL,
                                  &test_error));
    assert_ok(launch(accumulate, ptxrt_blocks(1, 1), ptxrt_arg_i32(1)));
    assert_elements(variable_in(module, "total"), int, 15);
    assert_ok(launch(accumulate, ptxrt_blocks(1, 1), ptxrt_arg_i32(4)));
    assert_fails(finish(test_device), PTXRT_ERROR_FAULT, "the variable history (16 bytes)");
    assert_elements(variable_in(module, "history"), int, 0, 15, 0, 0);
}

static void a_variable_given_as_an_argument_has_its_bounds(void **state) {
    ptxrt_module *module = module_on(test_device, BEHAVIOUR, PTXRT_LOAD_GUARD);
    ptxrt_buffer *history = variable_in(module, "history");
    queue_store(kernel_in(module, "store"), NULL, ptxrt_arg_buffer(history), 3, 7);
    assert_elements(history, int, 0, 0, 0, 7);
    queue_store(kernel_in(module, "store"), NULL, ptxrt_arg_buffer(history), 4, 7);
    assert_fails(finish(test_device), PTXRT_ERROR_FAULT, "0 bytes past the end", "16 bytes");
}

#define RELOADED CORPUS("reloaded.ptx")

/* The store is on line 5 plus the count of line breaks in `gap`. */
static void write_version(const char *gap, int offset) {
    char text[512];
    int length = snprintf(text, sizeof text,
                          ".version 7.0\n.target sm_75\n.address_size 64\n"
                          ".entry poke(.param .u64 to) { .reg .b64 p; ld.param.u64 p, [to];\n"
                          "%s st.global.u32 [p+%d], 7; }\n",
                          gap, offset);
    assert_true(prt_file_replace(RELOADED, text, (size_t)length));
}

static void a_reload_guards_the_new_code_and_queued_work_names_the_old(void **state) {
    write_version("", 8);
    ptxrt_module *module = module_on(test_device, RELOADED, PTXRT_LOAD_GUARD);
    ptxrt_kernel *poke = kernel_in(module, "poke");
    ptxrt_buffer *out = zeros(PTXRT_I32, 8);
    assert_ok(launch(poke, ptxrt_blocks(1, 1), ptxrt_arg_buffer(out)));
    write_version("\n\n", 12);
    assert_ok(ptxrt_module_reload(module, &test_error));
    assert_fails(finish(test_device), PTXRT_ERROR_FAULT, "at offset 8", "PTX line 5 ");

    assert_ok(launch(poke, ptxrt_blocks(1, 1), ptxrt_arg_buffer(out)));
    assert_fails(finish(test_device), PTXRT_ERROR_FAULT, "at offset 12", "PTX line 7 ");
    write_version("", 4);
    assert_ok(ptxrt_module_reload(module, &test_error));
    assert_ok(launch(poke, ptxrt_blocks(1, 1), ptxrt_arg_buffer(out)));
    assert_elements(out, int, 0, 7);
}

/* ---- Graphs ---------------------------------------------------------------------------------- */

static ptxrt_graph *record_stores(ptxrt_stream *stream, ptxrt_buffer *out, int first, int second) {
    ptxrt_kernel *store = guarded("store");
    ptxrt_graph *graph;
    assert_ok(ptxrt_graph_begin(stream, &test_error));
    queue_store(store, stream, ptxrt_arg_buffer(out), first, 7);
    queue_store(store, stream, ptxrt_arg_buffer(out), second, 8);
    assert_ok(ptxrt_graph_end(stream, &graph, &test_error));
    return keep(graph);
}

static ptxrt_status replay(ptxrt_graph *graph, ptxrt_stream *stream) {
    assert_ok(ptxrt_graph_launch(graph, stream, &test_error));
    return ptxrt_stream_wait(stream, PTXRT_FOREVER, &test_error);
}

static void a_graph_faults_on_each_replay_and_others_still_replay(void **state) {
    ptxrt_stream *stream = new_stream();
    ptxrt_buffer *out = zeros(PTXRT_I32, 8);
    ptxrt_graph *bad = record_stores(stream, out, 2, 0), *good = record_stores(stream, out, 0, 1);
    for (int i = 0; i < 2; i++)
        assert_fails(replay(bad, stream), PTXRT_ERROR_FAULT,
                     "store: ", "argument 0, a buffer of 8");
    assert_elements(out, int, 0, 0);
    assert_ok(replay(good, stream));
    assert_elements(out, int, 7, 8);
}

static void a_graphs_bounds_follow_its_new_arguments(void **state) {
    ptxrt_stream *stream = new_stream();
    ptxrt_buffer *small = zeros(PTXRT_I32, 8), *large = zeros(PTXRT_I32, 16);
    ptxrt_graph *graph = record_stores(stream, small, 0, 1);
    ptxrt_arg args[] = {ptxrt_arg_buffer(large), ptxrt_arg_i32(3), ptxrt_arg_i32(9)};
    assert_ok(ptxrt_graph_set_args(graph, 1, args, 3, &test_error));
    assert_ok(replay(graph, stream));
    assert_elements(large, int, 0, 0, 0, 9);

    args[0] = ptxrt_arg_buffer(small);
    assert_ok(ptxrt_graph_set_args(graph, 1, args, 3, &test_error));
    assert_fails(replay(graph, stream), PTXRT_ERROR_FAULT, "4 bytes past", "a buffer of 8 bytes");
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        GUARD_TEST(the_environment_guards_a_module),
        GUARD_TEST(each_way_of_loading_guards),
        GUARD_TEST(code_with_assembler_options_is_guarded),
        GUARD_TEST(source_is_guarded_and_names_its_line),
        GUARD_TEST(linked_modules_are_guarded_across_their_files),
        GUARD_TEST(a_fatbins_ptx_is_preferred_to_its_machine_code),
        GUARD_TEST(machine_code_runs_unguarded_with_a_note),
        GUARD_TEST(a_debug_build_with_alloca_runs_unguarded),
        GUARD_TEST(the_log_counts_what_runs_unchecked),
        GUARD_TEST(a_buffer_never_ends_where_the_next_may_start),
        GUARD_TEST(the_kernels_and_variables_are_listed_as_unguarded),
        GUARD_TEST(a_kernels_signature_and_limits_are_the_unguarded_ones),
        GUARD_TEST(the_most_dynamic_shared_memory_still_launches),
        GUARD_TEST(a_kernel_short_of_registers_takes_the_block_that_it_took_unguarded),
        GUARD_TEST(variables_are_shared_with_the_host_and_outlast_a_fault),
        GUARD_TEST(a_variable_given_as_an_argument_has_its_bounds),
        GUARD_TEST(a_reload_guards_the_new_code_and_queued_work_names_the_old),
        GUARD_TEST(a_graph_faults_on_each_replay_and_others_still_replay),
        GUARD_TEST(a_graphs_bounds_follow_its_new_arguments),
    };
    return run_guard_tests(tests, COUNT(tests), argc, argv);
}
