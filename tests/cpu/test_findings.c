/* What PTXRT_LOAD_CHECK finds of barriers and masks, and how it lists several faults. */
#include "helpers.h"

#include "base/memory.h"

#include <stdio.h>

static int times_reported(const char *phrase) {
    int count = 0;
    for (const char *at = ptxrt_error_message(test_error); (at = strstr(at, phrase)); at++)
        count++;
    return count;
}

static ptxrt_status run_split_at(unsigned thread, const char *barrier) {
    char body[256];
    (void)snprintf(body, sizeof body,
                   "setp.lt.u32 %%p0, %%t, %u; @%%p0 bra low;\n%s; bra end;\nlow: %s; end:", thread,
                   barrier, barrier);
    return run_ptx("", body, 64);
}

static void a_block_must_reach_one_syncthreads(void **state) {
    assert_faults(run_split_at(32, "bar.sync 0"), "a barrier at different places",
                  "thread (0,0,0) is at PTX line 12", "thread (32,0,0)", "PTX line 11");
    assert_faults(run_split_at(5, "barrier.sync.aligned 0"), "a barrier at different places");
    assert_faults(run_split_at(32, "bar.red.or.pred %p1, 0, %p0"), "a barrier at different places");
}

static void other_barriers_may_be_reached_anywhere(void **state) {
    assert_ok(run_split_at(32, "bar.sync 1, 64"));
    assert_ok(run_split_at(5, "barrier.sync 0"));
    assert_ok(run_ptx("", "setp.gt.u32 %p0, %t, 40; @%p0 exit; bar.sync 0; bar.sync 0;", 64));
}

static void a_lane_must_be_in_its_mask(void **state) {
    static const char *const bodies[] = {
        "shfl.sync.idx.b32 %r0, %t, 3, 31, 0xffff;", "vote.sync.ballot.b32 %r0, 1, 0xffff;",
        "match.any.sync.b32 %r0, %t, 0xffff;", "redux.sync.add.u32 %r0, %t, 0xffff;",
        "bar.warp.sync 0xffff;"};
    for (size_t i = 0; i < PRT_COUNT(bodies); i++) {
        assert_faults(run_ptx("", bodies[i], 32), "lane 16 is not in the mask 0x0000ffff");
        assert_ok(run_ptx("", bodies[i], 16));
    }
    assert_ok(run_ptx("", "setp.lt.u32 %p0, %t, 16; @%p0 bar.warp.sync 0xffff;", 32));
}

static void each_fault_is_listed_once_in_order(void **state) {
    const char *body = "ld.u32 %r0, [%out+-4];\n"
                       "bar.warp.sync 1;\n"
                       "st.u32 [%out+16384], %r0;\n"
                       "setp.eq.u32 %p0, %t, 63; @%p0 trap;";
    ptxrt_kernel *kernel;
    assert_ok(kernel_from_text(ptx_around("", body), &kernel));
    assert_int_equal(run(kernel, 40, 64), PTXRT_ERROR_FAULT);
    const char *at = ptxrt_error_message(test_error);
    static const char *const phrases[] = {"before the start", "not in the mask", "past the end"};
    for (size_t i = 0; i < PRT_COUNT(phrases); i++) {
        assert_int_equal(times_reported(phrases[i]), 1);
        assert_non_null(at = strstr(at, phrases[i]));
    }
    assert_faults(PTXRT_ERROR_FAULT, "(trap)");
}

static void copies_of_one_expression_are_one_fault(void **state) {
    assert_int_equal(run_ptx(".file 1 \"a.cu\"",
                             "\n.loc 1 7 3\nst.u32 [%out+-4], 0; st.u32 [%out+-8], 0;"
                             "\n.loc 1 8 3\nst.u32 [%out+-4], 0;",
                             1),
                     PTXRT_ERROR_FAULT);
    assert_int_equal(times_reported("a.cu:7"), 1);
    assert_faults(PTXRT_ERROR_FAULT, "a.cu:8");
}

static void the_list_has_a_limit(void **state) {
#define FOUR(text) text text text text
    assert_int_equal(run_ptx("", FOUR(FOUR("st.u32 [%out+-4], 0;")), 1), PTXRT_ERROR_FAULT);
    assert_int_equal(times_reported("out-of-bounds"), 10);
    assert_faults(PTXRT_ERROR_FAULT, "stopped at 10 faults");
}

static void a_kernel_that_needs_its_bad_access_still_ends(void **state) {
    assert_faults(
        run_ptx("", "wait: ld.u32 %r0, [%out+-4]; setp.eq.u32 %p0, %r0, 0; @%p0 bra wait;", 1),
        "before the start");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_block_must_reach_one_syncthreads),
        cmocka_unit_test(other_barriers_may_be_reached_anywhere),
        cmocka_unit_test(a_lane_must_be_in_its_mask),
        cmocka_unit_test(each_fault_is_listed_once_in_order),
        cmocka_unit_test(copies_of_one_expression_are_one_fault),
        cmocka_unit_test(the_list_has_a_limit),
        cmocka_unit_test(a_kernel_that_needs_its_bad_access_still_ends),
    };
    return cmocka_run_group_tests(tests, test_open_cpu, test_release_device);
}
