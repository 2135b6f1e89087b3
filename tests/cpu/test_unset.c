/* What PTXRT_LOAD_CHECK finds of unset values and of overruns between local arrays, and what it
 * lets pass. */
#include "helpers.h"

static ptxrt_status run_body(const char *body) {
    return run_ptx(".shared .align 16 .b32 s[64];", body, 32);
}

static void each_use_is_named_with_its_source(void **state) {
    assert_faults(run_body("add.u32 %r1, %r0, 1;\nst.u32 [%own], %r1;"), "stored to global memory",
                  "a register that nothing has written", "(add.u32)", "(st.u32)");
    assert_faults(run_body("ld.shared.u32 %r0, [s]; setp.eq.u32 %p0, %r0, 0; @%p0 ret;"),
                  "decides a branch", "shared memory that", "(ld.shared.u32)");
    assert_faults(
        run_body(".local .b32 l[4]; ld.local.u32 %r0, [l]; mad.wide.u32 %d0, %r0, 4, %out;"
                 "ld.u32 %r1, [%d0];"),
        "decides an address", "local memory that");
}

static void register_is_unset_only_in_lanes_that_did_not_write_it(void **state) {
    assert_faults(run_body("setp.lt.u32 %p0, %t, 7; @%p0 mov.u32 %r0, 1; st.u32 [%own], %r0;"),
                  "thread (7,0,0)");
}

static void shared_memory_is_unset_again_in_each_block(void **state) {
    assert_faults(run(checked_kernel("tests/cpu/bugs.ptx", "unset_shared"), 2, 64),
                  "shared memory that nothing has written", "block (1,0,0), thread (60,0,0)");
}

static void atomic_leaves_unset_memory_unset(void **state) {
    assert_faults(run(checked_kernel("tests/cpu/bugs.ptx", "unset_histogram"), 1, 64),
                  "shared memory that nothing has written");
}

static void atomic_passes_its_operand_on(void **state) {
    assert_faults(run_body("red.add.u32 [%own], %r0;"), "stored to global memory", "a register");
    assert_faults(run_body("atom.exch.b32 %r1, [%own], %r0;"), "stored to global memory");
    assert_faults(
        run_body("st.shared.u32 [s], 0; bar.sync 0; red.shared.add.u32 [s], %r0; bar.sync 0;"
                 "ld.shared.u32 %r1, [s]; st.u32 [%own], %r1;"),
        "a register", "(st.u32)");
}

static void discarded_values_are_silent(void **state) {
    assert_ok(run_body("ld.shared.u32 %r0, [s]; mul.lo.u32 %r0, %r0, 3; setp.gt.u32 %p0, %t, 99;"
                       "setp.eq.u32 %p1, %r0, 0; and.pred %p1, %p1, %p0; @%p1 ret;"
                       "selp.u32 %r0, %r0, 5, %p0; st.u32 [%own], %r0;"));
    assert_each(32, 5);
}

static void value_taken_back_out_of_a_sum_is_silent(void **state) {
    assert_ok(run_body("ld.shared.u32 %r0, [s]; add.u32 %r1, %r0, %t; sub.u32 %r1, %r1, %r0;"
                       "st.u32 [%own], %r1;"));
    assert_each(32, i);
}

static void bits_are_followed_one_by_one(void **state) {
#define SECOND_BYTE_SET "st.shared.u8 [s+1], 7; ld.shared.u32 %r0, [s];"
#define USE "add.u32 %r0, %r0, 1; st.u32 [%own], %r0;"
    assert_ok(run_body(SECOND_BYTE_SET "shr.u32 %r0, %r0, 8; and.b32 %r0, %r0, 255;" USE));
    assert_ok(run_body(SECOND_BYTE_SET "prmt.b32 %r0, %r0, 0, 0x4441;" USE));
    assert_ok(run_body(SECOND_BYTE_SET "bfe.u32 %r0, %r0, 8, 8;" USE));
    assert_each(32, 8);
    assert_faults(run_body(SECOND_BYTE_SET "bfe.u32 %r0, %r0, 8, 9;" USE), "unset");
}

static void padding_may_be_copied(void **state) {
    assert_ok(
        run_body("st.shared.u32 [s], 1; ld.shared.v2.u32 {%r0, %r1}, [s];"
                 "st.v2.u32 [%out], {%r0, %r1}; st.u32 [%out+8], %r0; st.u32 [%out+12], %r1;"));
}

static void shuffle_from_a_missing_lane_counts_once_used(void **state) {
#define DOWN(mask) "setp.ge.u32 %p0, %t, 20; @%p0 ret; shfl.sync.down.b32 %r0, %t, 1, 31, " mask ";"
    assert_faults(run_body(DOWN("-1") "st.u32 [%own], %r0;"), "exited", "thread (19,0,0)");
    assert_ok(run_body(DOWN("-1") "setp.lt.u32 %p1, %t, 19; @%p1 st.u32 [%own], %r0;"));
    assert_each(19, i + 1);
    assert_faults(run_body("setp.lt.u32 %p0, %t, 16; selp.b32 %r1, 0xffff, 0xffff0000, %p0;"
                           "shfl.sync.idx.b32 %r0, %t, 3, 31, %r1; st.u32 [%own], %r0;"),
                  "outside the mask", "thread (16,0,0)");
}

static void race_is_listed_before_the_unset_value_that_it_causes(void **state) {
    assert_faults(run(checked_kernel("tests/cpu/bugs.ptx", "missing_barrier"), 1, 64), "race");
    const char *message = ptxrt_error_message(test_error), *unset = strstr(message, "unset");
    assert_true(!unset || unset > strstr(message, "race on"));
}

static ptxrt_status run_on(ptxrt_buffer *buffer, ptxrt_kernel *kernel) {
    ptxrt_arg arg = ptxrt_arg_buffer(buffer);
    ptxrt_launch_options shape = ptxrt_blocks(1, 32);
    assert_ok(ptxrt_launch(kernel, &shape, &arg, 1, &test_error));
    ptxrt_release(kernel);
    return ptxrt_buffer_download(buffer, 0, words, 4, NULL, &test_error);
}

static ptxrt_kernel *checked(const char *body) {
    ptxrt_kernel *kernel = NULL;
    assert_ok(kernel_from_text(ptx_around("", body), &kernel));
    return kernel;
}

static void buffer_is_set_by_uploads_and_by_any_kernel(void **state) {
    const char *count = "red.add.u32 [%own], 1;", *write = "st.u32 [%own], 0;";
    enum { NOTHING, HALF_UPLOADED, UPLOADED, CHECKED_KERNEL, UNCHECKED_KERNEL };
    for (int by = NOTHING; by <= UNCHECKED_KERNEL; by++) {
        ptxrt_buffer *buffer = NULL;
        assert_ok(ptxrt_buffer_create(test_device, PTXRT_MEMORY_DEVICE, PTXRT_BYTES, 128, &buffer,
                                      &test_error));
        if (by == HALF_UPLOADED || by == UPLOADED)
            assert_ok(ptxrt_buffer_upload(buffer, 0, words, by == UPLOADED ? 128 : 64, NULL,
                                          &test_error));
        if (by == CHECKED_KERNEL)
            assert_ok(run_on(buffer, checked(write)));
        if (by == UNCHECKED_KERNEL)
            assert_ok(run_on(buffer, test_kernel_from_text(ptx_around("", write), "k")));
        if (by >= UPLOADED)
            assert_ok(run_on(buffer, checked(count)));
        else
            assert_faults(run_on(buffer, checked(count)), "global memory that nothing has written",
                          by == NOTHING ? "thread (0,0,0)" : "thread (16,0,0)");
        ptxrt_release(buffer);
    }
}

static void heap_block_is_unset_even_if_it_is_reused(void **state) {
    const char *top =
        ".extern .func (.param .b64 r) malloc(.param .b64 n); .extern .func free(.param .b64 p);";
#define FIRST_BLOCK "call (%d0), malloc, (8); st.u32 [%d0], 3;"
#define COPY_OUT "ld.u32 %r0, [%d0]; st.u32 [%own], %r0;"
    assert_ok(run_ptx(top, FIRST_BLOCK COPY_OUT, 1));
    assert_faults(
        run_ptx(top, FIRST_BLOCK "call free, (%d0); call (%d0), malloc, (8);" COPY_OUT, 1),
        "global memory that nothing has written");
}

static void debug_information_tells_local_arrays_apart(void **state) {
    const char *path = "tests/cpu/local_arrays.ptx";
    assert_ok(run(checked_kernel(path, "read_inlined"), 1, 4));
    assert_each(4, 3);
    assert_faults(run(checked_kernel(path, "read_inlined"), 1, 5), "out-of-bounds read",
                  "offset 16 of the local variable a (16 bytes)", "thread (4,0,0)");
    assert_ok(run(checked_kernel(path, "write_in_callee"), 1, 4));
    assert_faults(run(checked_kernel(path, "write_in_callee"), 1, 5), "out-of-bounds write",
                  "the local variable a", "local_arrays.cu:6");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_use_is_named_with_its_source),
        cmocka_unit_test(register_is_unset_only_in_lanes_that_did_not_write_it),
        cmocka_unit_test(shared_memory_is_unset_again_in_each_block),
        cmocka_unit_test(atomic_leaves_unset_memory_unset),
        cmocka_unit_test(atomic_passes_its_operand_on),
        cmocka_unit_test(discarded_values_are_silent),
        cmocka_unit_test(value_taken_back_out_of_a_sum_is_silent),
        cmocka_unit_test(bits_are_followed_one_by_one),
        cmocka_unit_test(padding_may_be_copied),
        cmocka_unit_test(shuffle_from_a_missing_lane_counts_once_used),
        cmocka_unit_test(buffer_is_set_by_uploads_and_by_any_kernel),
        cmocka_unit_test(heap_block_is_unset_even_if_it_is_reused),
        cmocka_unit_test(debug_information_tells_local_arrays_apart),
        cmocka_unit_test(race_is_listed_before_the_unset_value_that_it_causes),
    };
    return cmocka_run_group_tests(tests, test_open_cpu, test_release_device);
}
