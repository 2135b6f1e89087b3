/* The faults that the CPU device always reports, and the code that it refuses. */
#include "helpers.h"

static ptxrt_status run_bug(const char *name, uint32_t blocks, uint32_t threads) {
    return run(test_kernel("tests/cpu/bugs.ptx", name), blocks, threads);
}

static ptxrt_status store_through(uint64_t address) {
    ptxrt_kernel *kernel = test_kernel_from_text(ptx_around("", "st.u32 [%own], 7;"), "k");
    ptxrt_launch_options shape = ptxrt_blocks(1, 4);
    ptxrt_arg arg = ptxrt_arg_address(address);
    assert_ok(ptxrt_launch(kernel, &shape, &arg, 1, &test_error));
    ptxrt_release(kernel);
    return ptxrt_device_wait(test_device, PTXRT_FOREVER, &test_error);
}

static void report_names_thread_line_and_buffer(void **state) {
    assert_faults(run_bug("past_the_end", 4, 64), "past_the_end: out-of-bounds write of 4 bytes",
                  "12 bytes past the end of argument 0, a buffer of 16384 bytes",
                  "block (3,0,0), thread (5,0,0)", "bugs.cu:7", "PTX line ", "st.global.u32");
}

static void report_names_callers(void **state) {
    assert_faults(run_bug("fault_in_callee", 1, 1), "8 bytes before the start of argument 0",
                  "bugs.cu:18", "called from", "bugs.cu:20");
    assert_faults(run_bug("fault_when_inlined", 1, 1), "atomic update", "inlined at", "bugs.cu:22");
}

static void one_stray_lane_is_found_in_any_pattern(void **state) {
    assert_faults(run_ptx("", "st.u32 [%own+16260], 1;", 32), "thread (31,0,0)", "PTX line 10");
    assert_faults(run_ptx("", "mad.wide.u32 %d0, %t, 1024, %out; ld.u8 %r0, [%d0];", 32),
                  "read of 1 byte at offset 16384", "thread (16,0,0)");
    assert_faults(run_ptx("",
                          "setp.eq.u32 %p0, %t, 9; @%p0 add.u64 %own, %own, 0x100000000;"
                          "ld.u32 %r0, [%own];",
                          32),
                  "out-of-bounds", "thread (9,0,0)");
    assert_ok(run_ptx("", "setp.lt.u32 %p0, %t, 31; @%p0 st.u32 [%own+16260], 1;", 32));
}

static void tiles_are_checked_lane_by_lane(void **state) {
    const char *top = ".shared .b32 s[32];";
    const char *stray = "mov.u32 %r0, s; mad.lo.u32 %r0, %t, 4, %r0; ld.shared.u32 %r1, [%r0+4];";
    const char *odd = "mov.u32 %r0, s; add.u32 %r0, %r0, %t; ld.shared.u32 %r1, [%r0];";
    assert_faults(run(test_kernel_from_text(ptx_around(top, stray), "k"), 1, 32), "out-of-bounds",
                  "thread (31,0,0)");
    assert_faults(run(test_kernel_from_text(ptx_around(top, odd), "k"), 1, 32), "misaligned",
                  "thread (1,0,0)");
}

static void misaligned_access_is_reported(void **state) {
    assert_faults(run_ptx("", "ld.global.u32 %r0, [%out+2];", 1), "misaligned read",
                  "multiple of 4");
    assert_faults(run_ptx("", "st.global.v2.u32 [%own], {1, 2};", 32), "misaligned write",
                  "thread (1,0,0)");
}

static void each_space_has_bounds(void **state) {
    assert_faults(run_bug("shared_overflow", 1, 32), "past the end of the shared variable", "first",
                  "thread (31,0,0)");
    assert_faults(run_bug("variable_overflow", 1, 5), "the variable table (16 bytes)");
    assert_faults(run_bug("local_overflow", 1, 1), "local memory (16 bytes)");
    assert_faults(run_bug("heap_overflow", 1, 1), "a block from malloc of 8 bytes");
    assert_faults(run_ptx(".extern .shared .b32 s[];", "st.shared.u32 [s], 1;", 1),
                  "dynamic shared memory (0 bytes)");
    assert_faults(run_ptx(".const .b32 c[2];", "ld.const.u32 %r0, [c+8];", 1), "the variable c");
    assert_faults(run_ptx("", "ld.param.u32 %r0, [buffer+8];", 1), "kernel's parameters");
    assert_faults(run_ptx("", "cvta.param.u64 %d0, buffer; st.u32 [%d0], 1;", 1),
                  "cannot be changed");
}

static void host_memory_is_never_touched(void **state) {
    uint32_t host[4] = {0};
    assert_faults(store_through((uintptr_t)host), "host pointer");
    assert_int_equal(host[0], 0);
    assert_faults(store_through(0), "null pointer");
}

static void wrapped_memory_has_bounds(void **state) {
    uint32_t host[4] = {0};
    ptxrt_buffer *buffer = NULL;
    assert_ok(ptxrt_buffer_wrap(test_device, PTXRT_MEMORY_PINNED, PTXRT_U32, (uintptr_t)host, 12,
                                &buffer, &test_error));
    assert_faults(store_through((uintptr_t)host), "a buffer of 12 bytes", "thread (3,0,0)");
    assert_int_equal(host[2], 7);
    assert_int_equal(host[3], 0);
    ptxrt_release(buffer);
}

static void freed_memory_is_reported(void **state) {
    for (int32_t kind = PTXRT_MEMORY_DEVICE; kind <= PTXRT_MEMORY_MANAGED; kind++) {
        ptxrt_buffer *buffer = NULL;
        assert_ok(ptxrt_buffer_create(test_device, kind, PTXRT_U32, 64, &buffer, &test_error));
        uint64_t address = ptxrt_buffer_address(buffer);
        assert_ok(store_through(address));
        ptxrt_release(buffer);
        assert_faults(store_through(address), "use-after-free", "64 bytes that has been freed");
    }
    assert_faults(run_bug("use_after_free", 1, 1), "use-after-free", "block from malloc");
    assert_faults(run_bug("double_free", 1, 1), "invalid free");
}

static void stack_overflow_is_reported(void **state) {
    assert_faults(run_bug("endless_recursion", 1, 32), "stack overflow");
    assert_faults(run_ptx(".func f { call f; }", "call f;", 1), "stack overflow");
    assert_faults(run_ptx("", "alloca.u64 %d0, 0x7fffffffffff;", 1), "stack overflow");
}

static void barrier_that_cannot_complete_is_reported(void **state) {
    assert_faults(run_ptx("", "bar.sync 1, 96;", 64), "can never complete", "expects 96 threads");
    assert_faults(run_ptx("", "setp.lt.u32 %p0, %t, 32;\n@%p0 bar.sync 0;\n@!%p0 bar.sync 1;", 64),
                  "can never complete", "PTX line 11", "thread (32,0,0) waits", "PTX line 12");
    assert_faults(run_ptx("", "setp.lt.u32 %p0, %t, 7; @%p0 bar.warp.sync -1; bar.sync 0;", 32),
                  "lanes 0xffffffff can never complete");
    assert_faults(run_ptx(".shared .b64 m;",
                          "setp.eq.u32 %p0, %t, 0; @%p0 mbarrier.init.shared.b64 [m], 65;"
                          "bar.sync 0; mbarrier.arrive.shared.b64 %d0, [m];\n"
                          "wait: mbarrier.test_wait.shared.b64 %p1, [m], %d0; @!%p1 bra wait;",
                          64),
                  "mbarrier", "can never complete", "PTX line 11");
}

static void trap_and_assert_are_reported(void **state) {
    assert_faults(run_ptx("", "setp.eq.u32 %p0, %t, 40; @%p0 trap;", 64), "trap",
                  "thread (40,0,0)");
    assert_faults(run_bug("failed_assert", 1, 64), "`threadIdx.x + out[0] != 37` failed",
                  "bugs.cu:16", "thread (37,0,0)");
}

/* The table names f only once `owner` is decoded, and f calls what cannot be decoded. */
static void indirect_call_never_reaches_undecoded_code(void **state) {
    const char *top = ".func g { tcgen05.fence::after_thread_sync; } .func f { call g; }\n"
                      ".entry owner { .global .u64 table = f; call f; }";
    assert_fails(run_ptx(top, "ld.u64 %d0, [%out]; call %d0;", 1), PTXRT_ERROR_UNSUPPORTED,
                 "tcgen05");
    top = ".func f { trap; } .func h { .reg .b64 a; .global .u64 table = f;\n"
          "ld.global.u64 a, [table]; call a; }";
    assert_faults(run_ptx(top, "mov.u64 %d0, h; call %d0;", 1), "executed a trap");
}

static void wild_jumps_are_reported(void **state) {
    assert_faults(run_ptx("", "p: .callprototype _ (); call %out, p;", 1),
                  "not the address of a function");
    assert_faults(run_ptx("", "t: .branchtargets a; brx.idx %t, t; a: ret;", 2), "jump table");
}

static void fault_is_reported_once_and_drops_later_kernels(void **state) {
    ptxrt_kernel *trap = test_kernel_from_text(ptx_around("", "trap;"), "k");
    ptxrt_kernel *add = test_kernel_from_text(ptx_around("", "red.add.u32 [%out], 1;"), "k");
    ptxrt_buffer *buffer = test_buffer(PTXRT_U32, NULL, 4);
    ptxrt_launch_options shape = ptxrt_blocks(1, 1);
    ptxrt_arg arg = ptxrt_arg_buffer(buffer);
    assert_ok(ptxrt_launch(trap, &shape, &arg, 1, &test_error));
    assert_ok(ptxrt_launch(add, &shape, &arg, 1, &test_error));
    assert_faults(ptxrt_device_wait(test_device, PTXRT_FOREVER, &test_error), "trap");
    assert_ok(ptxrt_launch(add, &shape, &arg, 1, &test_error));
    assert_ok(ptxrt_buffer_download(buffer, 0, words, 4, NULL, &test_error));
    assert_words(1);
    ptxrt_release(buffer);
    ptxrt_release(add);
    ptxrt_release(trap);
}

static void what_is_out_of_scope_is_refused_by_name_and_line(void **state) {
    assert_fails(run_ptx("", "ret;\nmultimem.st.b32 [%out], %t;", 1), PTXRT_ERROR_UNSUPPORTED,
                 "k.ptx", "line 11", "multimem.st.b32");
    assert_fails(run_ptx("", "mov.u64 %d0, %current_graph_exec;", 1), PTXRT_ERROR_UNSUPPORTED,
                 "%current_graph_exec");
    assert_fails(run_ptx(".extern .func cudaLaunchDeviceV2();", "call cudaLaunchDeviceV2;", 1),
                 PTXRT_ERROR_UNSUPPORTED, "line 10", "device-side launches");
    assert_fails(run_ptx("", "tcgen05.fence::before_thread_sync;", 1), PTXRT_ERROR_UNSUPPORTED,
                 "tcgen05.fence", "tensor memory");
    assert_fails(run_ptx("", "multimem.st.global.u32 [%out], %t;", 1), PTXRT_ERROR_UNSUPPORTED,
                 "multimem.st.global.u32");
    assert_ok(run_ptx(".entry other() { tcgen05.fence::before_thread_sync; }", "", 1));
}

static void invalid_ptx_is_refused_by_line(void **state) {
    static const char *const cases[][2] = {
        {"add.u32 %r0, %r10, 1;", "%r10 is not declared"},
        {"add.u32 %r0, %r1;", "too few operands"},
        {"mov.u32 %r0, %r1, %r2;", "too many operands"},
        {"add.u64 %d0, %r1, 1;", "%r1 cannot be an operand of type .u64"},
        {"bra nowhere;", "no label nowhere"},
        {"bra inner; { inner: ret; }", "no label inner"},
        {"a: a: ret;", "defined twice"},
        {"mov.u32 %r0 %r1;", "syntax error at '%r1'"},
        {"ld.v2.u32 %r0, [%out];", "2 elements"},
        {"mov.u32 1, %r0;", "not a register"},
        {"mov.u32 %r0+1, 1;", "not a register"},
        {"add.s32 %r0, -%r1, 1;", "cannot be negated"},
        {"st.u32 [-%out], 1;", "cannot be negated"},
        {"add.s32 %r0, !%r1, 1;", "only a predicate"},
        {"cvt.u32.u8 %r0, %r1.b1;", "cannot select .b1"},
        {"mov.u32 %r0, %tid.x+1;", "takes no offset"},
        {".reg .b32 %r<20>;", "defined twice"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        assert_fails(run_ptx("", cases[i][0], 1), PTXRT_ERROR_COMPILE, "line 10", cases[i][1]);
}

static void unresolved_symbol_has_its_source_name(void **state) {
    assert_fails(run_ptx(".extern .func _ZN2ns4workEv();", "call _ZN2ns4workEv;", 1),
                 PTXRT_ERROR_COMPILE, "ns::work()");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(report_names_thread_line_and_buffer),
        cmocka_unit_test(report_names_callers),
        cmocka_unit_test(one_stray_lane_is_found_in_any_pattern),
        cmocka_unit_test(tiles_are_checked_lane_by_lane),
        cmocka_unit_test(misaligned_access_is_reported),
        cmocka_unit_test(each_space_has_bounds),
        cmocka_unit_test(host_memory_is_never_touched),
        cmocka_unit_test(wrapped_memory_has_bounds),
        cmocka_unit_test(freed_memory_is_reported),
        cmocka_unit_test(stack_overflow_is_reported),
        cmocka_unit_test(barrier_that_cannot_complete_is_reported),
        cmocka_unit_test(trap_and_assert_are_reported),
        cmocka_unit_test(indirect_call_never_reaches_undecoded_code),
        cmocka_unit_test(wild_jumps_are_reported),
        cmocka_unit_test(fault_is_reported_once_and_drops_later_kernels),
        cmocka_unit_test(what_is_out_of_scope_is_refused_by_name_and_line),
        cmocka_unit_test(invalid_ptx_is_refused_by_line),
        cmocka_unit_test(unresolved_symbol_has_its_source_name),
    };
    return cmocka_run_group_tests(tests, test_open_cpu, test_release_device);
}
