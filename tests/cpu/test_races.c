/* What PTXRT_LOAD_CHECK finds. test_features.c has the kernels that it must let pass. */
#include "helpers.h"

#include <stdio.h>

static ptxrt_status run_bug(const char *name, uint32_t blocks, uint32_t threads) {
    return run(checked_kernel("tests/cpu/bugs.ptx", name), blocks, threads);
}

static ptxrt_status run_on_word(const char *body, uint32_t threads) {
    return run_ptx(".shared .align 8 .b32 s[64];", body, threads);
}

static void race_names_both_threads_and_lines(void **state) {
    assert_faults(run_bug("missing_barrier", 1, 64), "race on shared memory", "tile (256 bytes)",
                  "thread (32,0,0)", "thread (31,0,0)", "bugs.cu:12", "bugs.cu:13");
}

static void race_is_not_reported_unless_asked_for(void **state) {
    assert_ok(run(test_kernel("tests/cpu/bugs.ptx", "missing_barrier"), 1, 64));
}

static void lanes_of_a_warp_can_race(void **state) {
    assert_faults(run_bug("missing_syncwarp", 1, 32), "race on shared memory");
}

static void write_races_with_an_earlier_read(void **state) {
    assert_faults(run_bug("missing_second_barrier", 1, 64), "race on shared memory");
    assert_faults(run_on_word("st.shared.u32 [s], 1; bar.sync 0; ld.shared.u32 %r0, [s];"
                              "setp.eq.u32 %p0, %t, 63; @%p0 st.shared.u32 [s], 2;",
                              64),
                  "a write at", "and a read by");
}

static void writes_race_only_if_they_differ(void **state) {
    assert_faults(run_on_word("st.shared.u32 [s], %t;", 2), "a write at", "and a write by");
    assert_ok(run_on_word("st.shared.u32 [s], 5; ld.shared.u32 %r0, [s];", 64));
}

static void neighbouring_bytes_do_not_race(void **state) {
    assert_ok(run_on_word("mov.u32 %r0, s; add.u32 %r0, %r0, %t; st.shared.u8 [%r0], %t;", 64));
}

static void atomic_races_with_a_plain_access(void **state) {
    assert_faults(run_on_word("st.shared.u32 [s], 0; bar.sync 0;"
                              "red.shared.add.u32 [s], 1; ld.shared.u32 %r0, [s];",
                              64),
                  "race on shared memory");
}

static void volatile_is_a_signal_only_after_a_fence(void **state) {
    assert_faults(
        run_on_word("st.volatile.shared.u32 [s], %t; ld.volatile.shared.u32 %r0, [s];", 32),
        "race on shared memory");
    assert_ok(
        run_on_word("st.shared.u32 [s], 0; bar.sync 0; setp.ne.u32 %p0, %t, 63; @%p0 bra wait;"
                    "st.shared.u32 [s+4], 9; membar.cta; st.volatile.shared.u32 [s], 1;"
                    "wait: ld.volatile.shared.u32 %r0, [s]; setp.eq.u32 %p0, %r0, 0;"
                    "@%p0 bra wait; ld.shared.u32 %r0, [s+4]; st.u32 [%own], %r0;",
                    64));
    assert_each(64, 9);
}

static void barrier_orders_only_those_who_take_part(void **state) {
    assert_faults(run_on_word("setp.eq.u32 %p0, %t, 0; setp.lt.u32 %p1, %t, 64;"
                              "@%p0 st.shared.u32 [s], 1; @%p1 bar.sync 1, 64;"
                              "ld.shared.u32 %r0, [s];",
                              96),
                  "race on shared memory", "thread (64,0,0)");
    assert_faults(run_on_word("setp.eq.u32 %p0, %t, 0; @%p0 st.shared.u32 [s], 1;"
                              "bar.warp.sync -1; ld.shared.u32 %r0, [s];",
                              64),
                  "race on shared memory", "thread (32,0,0)");
}

static void own_atomic_does_not_hide_a_plain_write(void **state) {
    assert_faults(run_on_word("setp.eq.u32 %p0, %t, 0; @%p0 st.shared.u32 [s], 0;"
                              "red.shared.add.u32 [s], 1;",
                              64),
                  "race on shared memory", "a write by thread (0,0,0)");
}

static void compare_and_swap_loop_may_start_from_a_plain_read(void **state) {
    assert_ok(run_on_word(
        "st.shared.u32 [s], 0; bar.sync 0; ld.shared.u32 %r0, [s];"
        "again: mov.u32 %r1, %r0; add.u32 %r2, %r1, %t; atom.shared.cas.b32 %r0, [s], %r1, %r2;"
        "setp.ne.u32 %p0, %r0, %r1; @%p0 bra again;"
        "bar.sync 0; ld.shared.u32 %r0, [s]; st.u32 [%own], %r0;",
        64));
    assert_each(64, 63 * 64 / 2);
}

static ptxrt_status run_grid(const char *body, uint32_t blocks, uint32_t threads) {
    char text[2048];
    snprintf(text, sizeof text, "mov.u32 %%r9, %%ctaid.x; setp.eq.u32 %%p9, %%r9, 0; %s", body);
    ptxrt_kernel *kernel = NULL;
    assert_ok(kernel_from_text(ptx_around("", text), &kernel));
    return run(kernel, blocks, threads);
}

static void forgotten_atomic_is_a_race_on_global_memory(void **state) {
    const char *count = "ld.global.u32 %r0, [%out+8]; add.u32 %r0, %r0, 1; st.u32 [%out+8], %r0;";
    assert_faults(run_grid(count, 1, 2), "race on global memory", "offset 8 of argument 0");
    assert_ok(run_grid("red.global.add.u32 [%out], 1;", 8, 64));
}

static void blocks_race_whichever_runs_first(void **state) {
    assert_faults(run_grid("@%p9 st.u32 [%own], 1; @!%p9 ld.u32 %r0, [%own];", 2, 32),
                  "race on global memory", "block (0,0,0)", "block (1,0,0)");
    assert_faults(run_grid("@!%p9 st.u32 [%own], 1; @%p9 ld.u32 %r0, [%own];", 2, 32),
                  "race on global memory", "block (0,0,0)", "block (1,0,0)");
}

static void blocks_may_store_the_same_value(void **state) {
    assert_ok(run_grid("st.u32 [%own], %t; st.u8 [%out+1000], 7;", 64, 64));
    assert_faults(run_grid("st.u32 [%own], %r9;", 2, 64), "race on global memory");
}

static void atomic_for_a_block_races_with_other_blocks(void **state) {
    assert_ok(run_grid("red.cta.global.add.u32 [%out], 1;", 1, 64));
    assert_faults(run_grid("red.cta.global.add.u32 [%out], 1;", 2, 1), "too narrow a scope");
}

/* Block 0's threads write, and its first raises a flag for which block 1 waits. */
static ptxrt_status hand_over(const char *between) {
    char body[512];
    snprintf(body, sizeof body,
             "@!%%p9 bra wait; st.u32 [%%own+4], 9; %s setp.eq.u32 %%p0, %%t, 0;"
             "@%%p0 st.volatile.u32 [%%out], 1; ret;"
             "wait: ld.volatile.u32 %%r0, [%%out]; setp.eq.u32 %%p0, %%r0, 0; @%%p0 bra wait;"
             "ld.u32 %%r0, [%%own+4];",
             between);
    return run_grid(body, 2, 64);
}

static void flag_orders_blocks_only_after_a_wide_fence(void **state) {
    assert_ok(hand_over("bar.sync 0; membar.gl;"));
    assert_ok(hand_over("membar.gl; bar.sync 0;"));
    assert_faults(hand_over("bar.sync 0;"), "no fence and signal");
    assert_faults(hand_over("bar.sync 0; membar.cta;"), "no fence and signal");
    assert_faults(hand_over("membar.gl;"), "no fence and signal");
}

static void flag_may_be_read_and_written_at_different_widths(void **state) {
    const char *forms[][2] = {{"b64 [%out], 0x100000000", "u32 %r0, [%out+4]"},
                              {"b32 [%out+4], 1", "v2.u32 {%r1, %r0}, [%out]"}};
    for (size_t i = 0; i < 2; i++) {
        char body[512];
        snprintf(body, sizeof body,
                 "@!%%p9 bra wait; st.u32 [%%out+8], 9; membar.gl; st.volatile.%s; ret;"
                 "wait: ld.volatile.%s; setp.eq.u32 %%p0, %%r0, 0; @%%p0 bra wait;"
                 "ld.u32 %%r0, [%%out+8];",
                 forms[i][0], forms[i][1]);
        assert_ok(run_grid(body, 2, 1));
    }
}

/* Block 1 overwrites what block 0 has read, once a flag with no fence is up. */
static ptxrt_status overwrite_input(const char *between) {
    char body[512];
    snprintf(body, sizeof body,
             "@!%%p9 bra wait; ld.u32 %%r0, [%%own+4]; st.u32 [%%own+1024], %%r0; %s"
             "setp.eq.u32 %%p0, %%t, 0; @%%p0 st.relaxed.gpu.u32 [%%out], 1; ret;"
             "wait: ld.relaxed.gpu.u32 %%r0, [%%out]; setp.eq.u32 %%p0, %%r0, 0; @%%p0 bra wait;"
             "st.u32 [%%own+4], 9;",
             between);
    return run_grid(body, 2, 64);
}

static void reads_before_a_barrier_need_no_fence(void **state) {
    assert_ok(overwrite_input("bar.sync 0;"));
    assert_faults(overwrite_input(""), "no fence and signal between it and a read");
}

static void agreed_value_may_be_stored_again(void **state) {
    assert_ok(run_on_word("setp.eq.u32 %p0, %t, 0; st.shared.u32 [s], 5;"
                          "@%p0 st.shared.u32 [s], 5; ld.shared.u32 %r0, [s];",
                          32));
}

static void grid_needs_its_second_barrier(void **state) {
    ptxrt_launch_options shape = ptxrt_blocks(4, 64);
    shape.flags = PTXRT_LAUNCH_COOPERATIVE;
    assert_faults(run_shaped(checked_kernel("tests/cpu/features.ptx", "missing_grid_sync"), shape),
                  "race on global memory", "no fence and signal");
}

static ptxrt_status count_under_lock(const char *lock, const char *fence) {
    char body[512];
    snprintf(body, sizeof body,
             "mad.wide.u32 %%d0, %s, 4, %%out;"
             "spin: atom.cas.b32 %%r0, [%%d0+4], 0, 1; setp.ne.u32 %%p0, %%r0, 0; @%%p0 bra spin;"
             "ld.u32 %%r0, [%%out]; add.u32 %%r0, %%r0, 1; st.u32 [%%out], %%r0;"
             "%s atom.exch.b32 %%r0, [%%d0+4], 0;",
             lock, fence);
    return run_grid(body, 16, 1);
}

static void lock_orders_only_those_who_take_it_and_fence(void **state) {
    assert_ok(count_under_lock("0", "membar.gl;"));
    assert_words(16);
    assert_faults(count_under_lock("0", ""), "race on global memory");
    assert_faults(count_under_lock("%r9", "membar.gl;"), "race on global memory");
}

static void volatile_data_races_but_a_tested_flag_does_not(void **state) {
    assert_faults(run_grid("@%p9 st.volatile.u32 [%out], 5; @%p9 ret;"
                           "ld.volatile.u32 %r0, [%out]; st.global.u32 [%out+4], %r0;",
                           2, 1),
                  "race on global memory");
    assert_ok(run_grid("@%p9 st.volatile.u32 [%out], 5; @%p9 ret; ld.volatile.u32 %r0, [%out];"
                       "setp.eq.u32 %p0, %r0, 0; @%p0 ret; st.global.u32 [%out+4], %r0;",
                       2, 1));
}

static ptxrt_status read_first_copy(const char *wait) {
    char body[512];
    snprintf(body, sizeof body,
             "cp.async.ca.shared.global [s], [%%out], 4; cp.async.commit_group;"
             "cp.async.ca.shared.global [s+4], [%%out], 4; %s ld.shared.u32 %%r0, [s];",
             wait);
    return run_on_word(body, 1);
}

static void copy_lasts_until_the_wait_for_its_group(void **state) {
    assert_ok(read_first_copy("cp.async.wait_all;"));
    assert_ok(read_first_copy("cp.async.commit_group; cp.async.wait_group 1;"));
    assert_faults(read_first_copy("cp.async.wait_group 1;"), "before the wait for a cp.async");
    assert_faults(read_first_copy("bar.sync 0;"), "before the wait for a cp.async");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(race_names_both_threads_and_lines),
        cmocka_unit_test(race_is_not_reported_unless_asked_for),
        cmocka_unit_test(lanes_of_a_warp_can_race),
        cmocka_unit_test(write_races_with_an_earlier_read),
        cmocka_unit_test(writes_race_only_if_they_differ),
        cmocka_unit_test(neighbouring_bytes_do_not_race),
        cmocka_unit_test(atomic_races_with_a_plain_access),
        cmocka_unit_test(volatile_is_a_signal_only_after_a_fence),
        cmocka_unit_test(barrier_orders_only_those_who_take_part),
        cmocka_unit_test(own_atomic_does_not_hide_a_plain_write),
        cmocka_unit_test(compare_and_swap_loop_may_start_from_a_plain_read),
        cmocka_unit_test(forgotten_atomic_is_a_race_on_global_memory),
        cmocka_unit_test(blocks_race_whichever_runs_first),
        cmocka_unit_test(blocks_may_store_the_same_value),
        cmocka_unit_test(atomic_for_a_block_races_with_other_blocks),
        cmocka_unit_test(flag_orders_blocks_only_after_a_wide_fence),
        cmocka_unit_test(flag_may_be_read_and_written_at_different_widths),
        cmocka_unit_test(reads_before_a_barrier_need_no_fence),
        cmocka_unit_test(agreed_value_may_be_stored_again),
        cmocka_unit_test(grid_needs_its_second_barrier),
        cmocka_unit_test(lock_orders_only_those_who_take_it_and_fence),
        cmocka_unit_test(volatile_data_races_but_a_tested_flag_does_not),
        cmocka_unit_test(copy_lasts_until_the_wait_for_its_group),
    };
    return cmocka_run_group_tests(tests, test_open_cpu, test_release_device);
}
