/* Files that change under a running program. */
#include "reload.h"

static void the_next_load_sees_an_edit(void **state) {
    start("k.ptx", ADDS(" 7"));
    ptxrt_module *next = load(save("k.ptx", ADDS("15")), 0);
    assert_int_equal(run(next, "k", 5), 20);
    ptxrt_release(next);
    finish(12);
}

static void handles_move_to_the_new_code(void **state) {
    start("k.ptx", ADDS(" 7"));
    write_variable(module, "x", 4);
    assert_ok(reload("k.ptx", ADDS("15")));
    assert_int_equal(run(module, "other", 0), 4);
    finish(20);
}

static void descriptions_outlive_their_code(void **state) {
    start("k.ptx", ADDS("7"));
    const ptxrt_signature *const *kernels, *own = ptxrt_kernel_signature(kernel);
    const ptxrt_variable *const *variables;
    uint32_t count;
    assert_ok(ptxrt_module_kernels(module, &kernels, &count, &test_error));
    assert_ok(ptxrt_module_variables(module, &variables, &count, &test_error));
    assert_ok(reload("k.ptx", DECLARES(".global .u64 y;", "15")));
    assert_string_equal(kernels[1]->name, "other");
    assert_int_equal(kernels[1]->params[0].size, 8);
    assert_string_equal(variables[0]->name, "x");
    assert_string_equal(own->name, "k");
    assert_ok(ptxrt_module_variables(module, &variables, &count, &test_error));
    assert_string_equal(variables[0]->name, "y");
    finish(20);
}

static bool allow(void) { return true; }

/* Each round has other code, and a variable of another size, which loses the one before. */
static void edit_and_use(unsigned round, ptxrt_buffer *x) {
    char text[1000];
    snprintf(text, sizeof text, ADDS("%u") ".global .u8 grown[%u];", round, 1 + round % 2);
    assert_true(prt_file_replace(FIXTURE("scratch/reload/k.ptx"), text, strlen(text)));
    assert_ok(ptxrt_module_reload(module, &test_error));
    const ptxrt_signature *const *kernels;
    const ptxrt_variable *const *variables;
    uint32_t count;
    assert_ok(ptxrt_module_kernels(module, &kernels, &count, &test_error));
    assert_ok(ptxrt_module_variables(module, &variables, &count, &test_error));
    ptxrt_release(variable("grown"));
    assert_ok(upload(x, 1));
    assert_int_equal(run_kernel_on(kernel, x), 1 + round);
    assert_ok(ptxrt_device_wait(test_device, PTXRT_FOREVER, &test_error));
}

static void memory_stays_flat(void **state) {
    test_needs_cpu();
    start("k.ptx", ADDS("7"));
    ptxrt_buffer *x = variable("x");
    prt_allocation_gate = allow;
    long early = 0;
    for (unsigned round = 0; round <= 2000; round++) {
        edit_and_use(round, x);
        if (round == 10)
            early = prt_live_allocations;
    }
    long late = prt_live_allocations;
    prt_allocation_gate = NULL;
    assert_int_equal(late, early);
    ptxrt_release(x);
    finish(2005);
}

/* Each visit begins before the last has ended, as the launches of several threads may. */
static void old_code_goes_though_calls_always_overlap(void **state) {
    start("k.ptx", ADDS("7"));
    prt_visit visit = prt_visit_begin(test_device, NULL);
    for (int i = 0; i < 21; i++) {
        const prt_function *function = kernel->function;
        assert_ok(reload("k.ptx", i % 2 ? ADDS("7") : ADDS("15")));
        assert_string_equal(function->signature->name, "k");
        assert_in_range(test_device->visits.retired_count, 1, 3);
        prt_visit next = prt_visit_begin(test_device, NULL);
        prt_visit_end(&visit);
        visit = next;
    }
    prt_visit_end(&visit);
    assert_int_equal(test_device->visits.retired_count, 0);
    finish(20);
}

static void unchanged_code_keeps_its_variables(void **state) {
    start("k.ptx", ADDS("7"));
    write_variable(module, "x", 4);
    assert_ok(reload("k.ptx", ADDS("7")));
    assert_int_equal(run(module, "other", 0), 4);
    finish(12);
}

static void bad_code_leaves_the_old_in_place(void **state) {
    start("k.ptx", ADDS("7"));
    ptxrt_status status = reload("k.ptx", PTX_HEADER PTX_KERNEL("k", "frobnicate v;"));
    assert_int_not_equal(status, PTXRT_OK);
    assert_fails(status, status, "old code stays", "frobnicate");
    assert_fails(reload("k.ptx", PTX_HEADER ".visible .entry k(.param"), PTXRT_ERROR_BAD_CODE,
                 "k.ptx");
    prt_file_remove(scratch("k.ptx"));
    assert_fails(ptxrt_module_reload(module, &test_error), PTXRT_ERROR_IO, "k.ptx");
    finish(12);
}

static void a_changed_signature_leaves_the_old_in_place(void **state) {
    start("k.ptx", ADDS("7"));
    assert_fails(reload("k.ptx", PTX_HEADER ".visible .entry k() { ret; }"), PTXRT_ERROR_INVALID,
                 "signature of k", "now takes 0");
    assert_fails(reload("k.ptx", PTX_HEADER ".visible .entry k(.param .u32 p) { ret; }"),
                 PTXRT_ERROR_INVALID, "argument 0 was 8 bytes and is now 4");
    assert_fails(reload("k.ptx", PTX_HEADER ".visible .entry k(.param .f64 p) { ret; }"),
                 PTXRT_ERROR_INVALID, "argument 0 has another type");
    assert_fails(reload("k.ptx", PTX_HEADER PTX_KERNEL("j", "")), PTXRT_ERROR_NOT_FOUND,
                 "no kernel k");
    finish(12);
}

static void a_kernel_without_a_handle_may_go(void **state) {
    start("k.ptx", ADDS("7"));
    run(module, "other", 0);
    assert_ok(reload("k.ptx", PTX_HEADER PTX_KERNEL("k", "add.u32 v, v, 15;")));
    finish(20);
}

static void source_reloads_with_its_headers(void **state) {
    needs(PTXRT_COMPONENT_NVRTC);
    save("b.h", "#define B 7\n");
    start("k.cu", "#include \"b.h\"\n__global__ void k(int *a) { *a += B; }");
    assert_ok(reload("b.h", "#define B 7 + 8\n"));
    assert_fails(reload("b.h", "#define B 7 +\n"), PTXRT_ERROR_COMPILE, "k.cu(2)");
    assert_fails(reload("k.cu", "__global__ void k(float *a) {}"), PTXRT_ERROR_INVALID, "k(int*)",
                 "k(float*)");
    finish(20);
}

static int set_up(void **state) { return set_up_in("reload"); }

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_next_load_sees_an_edit),
        cmocka_unit_test(handles_move_to_the_new_code),
        cmocka_unit_test(descriptions_outlive_their_code),
        cmocka_unit_test(memory_stays_flat),
        cmocka_unit_test(old_code_goes_though_calls_always_overlap),
        cmocka_unit_test(unchanged_code_keeps_its_variables),
        cmocka_unit_test(bad_code_leaves_the_old_in_place),
        cmocka_unit_test(a_changed_signature_leaves_the_old_in_place),
        cmocka_unit_test(a_kernel_without_a_handle_may_go),
        cmocka_unit_test(source_reloads_with_its_headers),
    };
    return cmocka_run_group_tests(tests, set_up, test_release_device);
}
