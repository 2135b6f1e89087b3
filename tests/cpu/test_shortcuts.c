/* What makes the CPU device quick must not show: gangs of warps, prologues, folded indexing and
 * runs of lanes. Nothing here is loaded with checks, since those turn gangs off. */
#include "base/memory.h"
#include "cpu/machine/memory.h"
#include "helpers.h"

#include <stdio.h>

/* Sets %r0 and %r1 to the thread's column and row in the grid, and %r2 to its place. */
#define PLACE                                                                                      \
    "mov.u32 %r3, %ctaid.x; mov.u32 %r4, %ntid.x; mad.lo.s32 %r0, %r3, %r4, %t;"                   \
    "mov.u32 %r5, %nctaid.x; mul.lo.s32 %r6, %r5, %r4;"                                            \
    "mad.lo.s32 %r1, %ctaid.y, %ntid.y, %tid.y; mad.lo.s32 %r2, %r1, %r6, %r0;"

static ptxrt_status run_grid(const char *top, const char *body, uint32_t width, uint32_t height) {
    ptxrt_launch_options shape = {
        .struct_size = sizeof shape, .grid = {2, 2}, .block = {width, height}};
    return run_shaped(test_kernel_from_text(ptx_around(top, body), "k"), shape);
}

static ptxrt_status run_line(const char *body, uint32_t threads) {
    return run(test_kernel_from_text(ptx_around("", body), "k"), 1, threads);
}

static const uint32_t shapes[][2] = {{256, 1}, {32, 8}, {16, 16}, {8, 20}, {4, 9}, {48, 5}, {3, 3}};
#define EACH_SHAPE(width, height)                                                                  \
    for (uint32_t n = 0, width, height;                                                            \
         n < PRT_COUNT(shapes) && (width = shapes[n][0], height = shapes[n][1]); n++)

static void every_shape_of_block_reaches_its_own_words(void **state) {
    EACH_SHAPE(width, height) {
        assert_ok(run_grid("",
                           PLACE "mul.wide.s32 %d0, %r2, 4; add.s64 %d1, %out, %d0;"
                                 "st.u32 [%d1], %r0; st.u32 [%d1+4096], %r1;"
                                 "ld.u32 %r7, [%d1]; ld.u32 %r8, [%d1+4096];"
                                 "mad.lo.s32 %r9, %r8, 1000, %r7; st.u32 [%d1], %r9;",
                           width, height));
        assert_each(4 * width * height, i / (2 * width) * 1000 + i % (2 * width));
    }
}

static void rows_and_columns_are_read_at_every_width(void **state) {
    for (unsigned size = 1; size <= 8; size *= 2) {
        char body[1024];
        (void)snprintf(
            body, sizeof body,
            "%s.shared .align 8 .b8 s[2048]; .reg .b32 a<3>; .reg .b64 b, x, y; mov.u32 a0, s;"
            "cvt.u64.u32 x, %%t; mad.lo.s32 a1, %%t, %u, a0; st.shared.u%u [a1], x; bar.sync 0;"
            "mad.lo.s32 a2, %%tid.y, %u, a0; cvt.u64.u32 b, a2;"
            "ld.shared.u%u %%d7, [a1]; ld.shared.u%u %%d8, [b]; mad.lo.u64 %%d9, %%d8, 1000, %%d7;"
            "mad.wide.u32 y, %%r2, 4, %%out; st.u32 [y], %%d9;",
            PLACE, size, 8 * size, size, 8 * size, 8 * size);
        EACH_SHAPE(width, height) {
            assert_ok(run_grid("", body, width, height));
            uint32_t row_limit = PRT_MIN(width, height); /* the rest of `s` is zero */
            assert_each(4 * width * height,
                        (i / (2 * width) % height < row_limit ? i / (2 * width) % height : 0) *
                                1000 +
                            i % width);
        }
    }
}

static void run_is_checked_at_both_ends(void **state) {
#define INDEXED "ld.u32 %r0, [%out]; add.s32 %r1, %r0, %t; mad.wide.s32 %d0, %r1, 4, %out;"
    assert_ok(run_line(INDEXED "st.u32 [%d0+15360], %t;", 256));
    assert_int_equal(words[WORDS - 1], 255);
    assert_faults(run_line(INDEXED "st.u32 [%d0+15364], %t;", 256), "out-of-bounds write",
                  "thread (255,0,0)");
    assert_faults(run_line(INDEXED "ld.u32 %r2, [%d0-4];", 256), "out-of-bounds read",
                  "thread (0,0,0)");
    assert_faults(run_line("ld.u32 %r2, [%own+15364];", 256), "out-of-bounds read",
                  "thread (255,0,0)");
    assert_faults(run_line("shr.u32 %r0, %t, 4; mul.wide.u32 %d0, %r0, 128; sub.s64 %d1, %own, %d0;"
                           "ld.u32 %r2, [%d1+700];",
                           256),
                  "out-of-bounds read", "thread (176,0,0)");
}

static void later_run_must_be_aligned_too(void **state) {
    assert_faults(run_line(".shared .align 4 .b8 s[2048]; mov.u32 %r0, s; setp.ge.u32 %p0, %t, 80;"
                           "selp.u32 %r1, 2, 0, %p0; mad.lo.u32 %r2, %t, 4, %r1;"
                           "add.u32 %r3, %r0, %r2; ld.shared.u32 %r4, [%r3];",
                           256),
                  "misaligned", "thread (80,0,0)");
}

static void index_that_wraps_leaves_its_buffer(void **state) {
    assert_faults(run_line("ld.u32 %r0, [%out]; add.s32 %r1, %r0, %t; add.s32 %r2, %r1, 2147483608;"
                           "sub.s64 %d0, %out, 8589934432; mad.wide.s32 %d1, %r2, 4, %d0;"
                           "ld.u32 %r3, [%d1];",
                           64),
                  "thread (40,0,0)");
    assert_faults(run_line("ld.u32 %r0, [%out]; add.s32 %r1, %r0, %t; sub.s32 %r2, %r1, 40;"
                           "sub.s64 %d0, %out, 17179869024; mad.wide.u32 %d1, %r2, 4, %d0;"
                           "ld.u32 %r3, [%d1];",
                           64),
                  "thread (40,0,0)");
}

static void address_keeps_the_index_that_made_it(void **state) {
    assert_ok(run_line("mov.u32 %r0, %t; mad.wide.u32 %d0, %r0, 4, %out; add.u32 %r0, %r0, 100;"
                       "st.u32 [%d0], %r0;",
                       64));
    assert_each(64, i + 100);
    assert_ok(run_line("mov.u32 %r0, %t; again: setp.lt.u32 %p0, %r0, 64; @!%p0 bra store;"
                       "mad.wide.u32 %d0, %r0, 4, %out;"
                       "store: st.u32 [%d0], %r0; add.u32 %r0, %r0, 64; @%p0 bra again;",
                       64));
    assert_each(128, i < 64 ? i + 64 : 0);
}

static void folded_address_can_still_be_read(void **state) {
    assert_ok(run_line("ld.u32 %r0, [%own]; add.s32 %r1, %r0, %t; cvt.s64.s32 %d0, %r1;"
                       "add.s64 %d1, %d0, 1; shl.b64 %d2, %d1, 2; add.s64 %d3, %d2, %out;"
                       "st.u32 [%d3-4], %d2;",
                       64));
    assert_each(64, 4 * i + 4);
}

static void warps_part_at_branches_and_meet_at_barriers(void **state) {
    assert_ok(run_line("shr.u32 %r0, %t, 5; xor.b32 %r1, %r0, 5; mov.u32 %r2, 0;"
                       "setp.eq.u32 %p0, %r0, 2; @%p0 exit;"
                       "again: add.u32 %r2, %r2, 1; setp.le.u32 %p1, %r2, %r1; @%p1 bra again;"
                       "setp.eq.u32 %p2, %t, 100; @%p2 add.u32 %r2, %r2, 50;"
                       "st.u32 [%own+1024], %r2; bar.sync 0;"
                       "xor.b32 %r4, %t, 224; mad.wide.u32 %d0, %r4, 4, %out;"
                       "ld.u32 %r3, [%d0+1024]; st.u32 [%own], %r3;",
                       256));
    assert_each(256,
                i / 32 == 2 || i / 32 == 5 ? 0 : (i / 32 ^ 7 ^ 5) + 1 + 50 * ((i ^ 224) == 100));
}

static void first_warp_can_wait_for_the_last(void **state) {
    assert_ok(run_line("setp.lt.u32 %p0, %t, 224; @%p0 bra wait; st.volatile.u32 [%out+4096], 7;"
                       "wait: ld.volatile.u32 %r0, [%out+4096]; setp.eq.u32 %p1, %r0, 0;"
                       "@%p1 bra wait; st.u32 [%own], %r0;",
                       256));
    assert_each(256, 7);
}

static void any_warp_can_wait_for_a_later_block(void **state) {
    for (unsigned thread = 0; thread < 128; thread += 32) {
        char body[512];
        (void)snprintf(body, sizeof body,
                       "setp.eq.u32 %%p0, %%ctaid.x, 1; @%%p0 st.volatile.u32 [%%out+4096], 7;"
                       "setp.eq.u32 %%p1, %%t, %u; mov.u32 %%r0, 0; mov.u32 %%r1, 0;"
                       "wait: @%%p1 ld.volatile.u32 %%r0, [%%out+4096]; add.u32 %%r1, %%r1, 1;"
                       "setp.gt.u32 %%p2, %%r1, 100000; @%%p2 trap; setp.ne.u32 %%p3, %%r0, 0;"
                       "bar.red.or.pred %%p4, 0, %%p3; @!%%p4 bra wait; st.u32 [%%own], %%r0;",
                       thread);
        assert_ok(run(test_kernel_from_text(ptx_around("", body), "k"), 2, 128));
        assert_each(128, i == thread ? 7 : 0);
    }
}

static void values_of_a_block_reach_functions_and_large_frames(void **state) {
    static char large[6000];
    size_t length = (size_t)snprintf(large, sizeof large, ".reg .b64 a<300>;");
    for (int i = 0; i < 300; i++)
        length += (size_t)snprintf(large + length, sizeof large - length, "not.b64 a%d,a%d;", i, i);
    for (int is_large = 0; is_large < 2; is_large++) {
        static char body[sizeof large + 1000];
        (void)snprintf(body, sizeof body, "%s%s", is_large ? large : "",
                       PLACE "call (%r7), f, (%r3, %r0); mad.wide.u32 %d0, %r2, 4, %out;"
                             "st.u32 [%d0], %r7;");
        EACH_SHAPE(width, height) {
            assert_ok(run_grid(".func (.reg .u32 r) f(.reg .u32 a, .reg .u32 b) {"
                               "  mad.lo.u32 r, a, 1000, b; }",
                               body, width, height));
            assert_each(4 * width * height, i / width % 2 * 1000 + i % (2 * width));
        }
    }
}

static void parameter_out_of_range_faults_only_if_it_is_read(void **state) {
    const char *body =
        "setp.lt.u32 %p0, %t, 64; @%p0 bra done; ld.param.u32 %r0, [buffer+8]; done:";
    assert_ok(run_line(body, 64));
    assert_faults(run_line(body, 96), "thread (64,0,0)");
}

static void accesses_of_256_bits_pass_over_sinks(void **state) {
#define WIDE "mad.wide.u32 %d0, %t, 32, %out; st.global.v8.b32 [%d0], {1, 2, 3, 4, 5, 6, 7, 8};"
    assert_ok(run_line(WIDE "ld.global.L2::evict_last.v8.b32 {%r0, _, _, %r3, _, _, _, %r7}, [%d0];"
                            "st.global.v8.b32 [%d0], {%r7, _, %r3, _, _, _, _, %r0};",
                       40));
    assert_each(8 * 40, "\10\2\4\4\5\6\7\1"[i % 8]);
    assert_ok(run_line(WIDE "ld.global.v4.b64 {%d1, %d2, _, %d4}, [%d0];"
                            "st.global.v4.b64 [%d0], {%d4, _, %d2, %d1};",
                       40));
    assert_each(8 * 40, "\7\10\3\4\3\4\1\2"[i % 8]);
    assert_faults(run_line("ld.global.v4.b64 {%d1, %d2, %d3, %d4}, [%out+16];", 1), "misaligned");
    assert_faults(run_line("st.global.v4.b64 [%out+16384], {1, _, 2, 3};", 1), "out-of-bounds");
}

static void overlapping_pinned_ranges_allow_the_most(void **state) {
    enum { RANGES = 40, SPAN = 600 };
    static char bytes[2 * SPAN];
    prt_cpu_addresses addresses = {0};
    prt_cpu_memory *ranges[RANGES] = {0};
    prt_cpu_addresses_init(&addresses, UINT64_MAX);
    for (uint32_t step = 0, seed = 1; step < 400 + RANGES; step++) {
        seed = seed * 1664525 + 1013904223;
        prt_cpu_memory **range = &ranges[step < 400 ? (seed >> 8) % RANGES : step - 400];
        if (*range)
            prt_cpu_memory_free(&addresses, *range);
        *range = NULL;
        if (step < 400)
            assert_ok(prt_cpu_memory_wrap(&addresses,
                                          (uintptr_t)bytes + (seed >> 12) % SPAN / 8 * 8,
                                          1 + (seed >> 22) % (step % 8 ? 16 : 200), range, NULL));

        for (uint64_t at = (uintptr_t)bytes; at < (uintptr_t)bytes + sizeof bytes; at += 3) {
            uint64_t end = 0;
            for (size_t i = 0; i < RANGES; i++)
                if (ranges[i] && at - ranges[i]->base.address < ranges[i]->base.size)
                    end = PRT_MAX(end, ranges[i]->base.address + ranges[i]->base.size);
            prt_cpu_region found = {0};
            prt_cpu_region_at(&addresses, at, &found);
            assert_int_equal(found.address + found.size, end);
        }
    }
    prt_cpu_addresses_free(&addresses);
}

int main(void) {
    test_set_environment("PTXRT_CPU_THREADS", "1"); /* so that blocks follow each other in frames */
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_shape_of_block_reaches_its_own_words),
        cmocka_unit_test(rows_and_columns_are_read_at_every_width),
        cmocka_unit_test(run_is_checked_at_both_ends),
        cmocka_unit_test(later_run_must_be_aligned_too),
        cmocka_unit_test(index_that_wraps_leaves_its_buffer),
        cmocka_unit_test(address_keeps_the_index_that_made_it),
        cmocka_unit_test(folded_address_can_still_be_read),
        cmocka_unit_test(warps_part_at_branches_and_meet_at_barriers),
        cmocka_unit_test(first_warp_can_wait_for_the_last),
        cmocka_unit_test(any_warp_can_wait_for_a_later_block),
        cmocka_unit_test(values_of_a_block_reach_functions_and_large_frames),
        cmocka_unit_test(parameter_out_of_range_faults_only_if_it_is_read),
        cmocka_unit_test(accesses_of_256_bits_pass_over_sinks),
        cmocka_unit_test(overlapping_pinned_ranges_allow_the_most),
    };
    return cmocka_run_group_tests(tests, test_open_cpu, test_release_device);
}
