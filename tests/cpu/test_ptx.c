/* PTX as people write it by hand. It gives these answers on a GPU too. */
#include "helpers.h"

#include <stdio.h>

static void blocks_scope_registers_and_labels(void **state) {
    assert_ok(run_ptx("",
                      "mov.u32 %r0, 1;"
                      "{ .reg .b32 %r<2>; mov.u32 %r0, 2; bra done; mov.u32 %r0, 9;"
                      "  done: st.u32 [%out+4], %r0; }"
                      "{ .reg .b32 x, y; mov.u32 x, 3; bra done; trap; done: st.u32 [%out+8], x; }"
                      "st.u32 [%out], %r0;",
                      1));
    assert_words(1, 2, 3);
}

static void vector_registers_have_members(void **state) {
    assert_ok(run_ptx("",
                      ".reg .v4 .u32 v; .reg .v2 .u32 w;"
                      "mov.v4.u32 v, {1, 2, 3, 4}; add.u32 v.x, v.w, v.b; st.v4.u32 [%out], v;"
                      "ld.v2.u32 w, [%out]; mov.v2.u32 w, {w.y, w.x}; st.v2.u32 [%out+16], w;"
                      "mov.b64 %d0, w; st.u64 [%out+24], %d0;",
                      1));
    assert_words(7, 2, 3, 4, 2, 7, 2, 7);
}

static void mov_packs_and_unpacks(void **state) {
    assert_ok(run_ptx("",
                      "mov.b64 %d0, 0x1122334455667788; mov.b64 {%h0, %h1, %h2, %h3}, %d0;"
                      "add.u16 %h0, %h0, 0x9000; mov.b32 %r0, {%h0, %h3}; mov.b64 {_, %r1}, %d0;"
                      "mov.b64 %d1, {%r0, %r1}; st.u64 [%out], %d1;",
                      1));
    assert_words(0x11220788, 0x11223344);
}

static void loads_extend_to_their_register(void **state) {
    assert_ok(run_ptx(".global .align 4 .u8 bytes[4] = {0x80, 0xFF, 1, 0x80};",
                      "ld.global.s8 %d0, [bytes]; st.u64 [%out], %d0;"
                      "ld.global.u16 %r0, [bytes]; st.u32 [%out+8], %r0;"
                      "ld.global.v2.s16 {%r0, %r1}, [bytes]; st.v2.u32 [%out+16], {%r1, %r0};"
                      "st.u8 [%out+12], %d0;",
                      1));
    assert_words(0xFFFFFF80, 0xFFFFFFFF, 0xFF80, 0x80, 0xFFFF8001, 0xFFFFFF80);
}

static void initialisers_take_every_form(void **state) {
    assert_ok(run_ptx(".const .f32 f[] = {1.5, -2.0, 0d4008000000000000};"
                      ".global .s32 m[2][2] = {{1, -(1 + 1)}, {3 << 1, 4}};"
                      ".global .u32 part[3] = {8};"
                      ".global .u64 p = generic(m) + 8;",
                      "ld.const.u32 %r0, [f]; ld.const.u32 %r1, f[1]; mov.u32 %r2, f;"
                      "ld.const.u32 %r2, [%r2+8]; ld.global.u32 %r3, [m+4];"
                      "st.v4.u32 [%out], {%r0, %r1, %r2, %r3};"
                      "ld.global.u64 %d0, [p]; ld.u32 %r0, [%d0]; ld.u32 %r1, [part+8];"
                      "st.v2.u32 [%out+16], {%r0, %r1};",
                      1));
    assert_words(0x3FC00000, 0xC0000000, 0x40400000, (uint32_t)-2, 6, 0);
}

static void variable_in_a_body_is_static(void **state) {
    assert_ok(run_ptx(
        ".func (.reg .u32 r) next() { .global .u32 n = 5; atom.global.add.u32 r, [n], 1; ret; }",
        "call (%r0), next; call (%r1), next, (); st.v2.u32 [%out], {%r0, %r1};", 1));
    assert_words(5, 6);
}

static void functions_take_registers_and_immediates(void **state) {
    assert_ok(run_ptx(".func (.reg .u32 r) f(.reg .u32 a, .reg .f32 b) {"
                      "  .reg .pred p; cvt.rzi.u32.f32 r, b; setp.lt.u32 p, a, 3; @p ret;"
                      "  add.u32 r, r, a; ret; }",
                      "mov.u32 %r0, 99; setp.ne.u32 %p0, %t, 1; @%p0 call (%r0), f, (%t, 10.0);"
                      "st.u32 [%own], %r0;",
                      5));
    assert_words(10, 99, 10, 13, 14);
}

static void exit_in_a_callee_releases_a_barrier(void **state) {
    assert_ok(run_ptx(".func leave() { exit; }",
                      "and.b32 %r0, %t, 1; setp.eq.u32 %p0, %r0, 1; @%p0 call leave;"
                      "barrier.sync 0; st.u32 [%own], 1;",
                      64));
    assert_each(64, i % 2 == 0);
}

static void guard_may_be_its_own_result(void **state) {
    assert_ok(run_ptx("",
                      "setp.lt.u32 %p0, %t, 2; setp.eq.u32 %p1, %t, 3;"
                      "@%p0 setp.eq.u32 %p0|%p1, %t, 0;"
                      "selp.u32 %r0, 1, 0, %p0; @%p1 add.u32 %r0, %r0, 2; st.u32 [%own], %r0;",
                      4));
    assert_words(1, 2, 0, 2);
}

static void lanes_rejoin_wherever_the_blocks_lie(void **state) {
    test_needs_cpu(); /* a GPU does not promise to */
    assert_ok(run_ptx("",
                      "mov.u32 %r0, 0; bra loop;"
                      "join: activemask.b32 %r1; st.u32 [%own], %r1; ret;"
                      "odd: add.u32 %r0, %r0, 1; bra loop;"
                      "loop: setp.ge.u32 %p0, %r0, %t; @%p0 bra join;"
                      "and.b32 %r1, %t, 1; setp.eq.u32 %p1, %r1, 1; @%p1 bra odd;"
                      "add.u32 %r0, %r0, 2; bra loop;",
                      32));
    assert_each(32, UINT32_MAX);
}

static void loop_may_have_two_entries(void **state) {
    assert_ok(run_ptx("",
                      "mov.u32 %r0, %t; setp.lt.u32 %p0, %t, 2; @%p0 bra second;"
                      "first: add.u32 %r0, %r0, 10;"
                      "second: add.u32 %r0, %r0, 1; setp.lt.u32 %p0, %r0, 30; @%p0 bra first;"
                      "st.u32 [%own], %r0;",
                      4));
    assert_words(34, 35, 35, 36);
}

static void teams_of_a_warp_work_apart(void **state) {
    assert_ok(
        run_ptx("",
                "setp.lt.u32 %p0, %t, 8; selp.b32 %r0, 0xFF, 0xFFFFFF00, %p0;"
                "redux.sync.add.u32 %r1, %t, %r0;"
                "and.b32 %r2, %t, 1; setp.eq.u32 %p1, %r2, 0;"
                "vote.sync.ballot.b32 %r2, !%p1, %r0; xor.b32 %r1, %r1, %r2; st.u32 [%own], %r1;",
                32));
    assert_each(32, i < 8 ? 28 ^ 0xAA : 468 ^ 0xAAAAAA00);
}

static void shuffle_tells_which_sources_were_in_range(void **state) {
    assert_ok(run_ptx("",
                      "shfl.sync.up.b32 %r0|%p0, %t, 3, 0x1800, -1; @%p0 add.u32 %r0, %r0, 100;"
                      "st.u32 [%own], %r0;",
                      32));
    assert_each(32, i % 8 < 3 ? i : i + 97);
}

static void match_compares_all_64_bits(void **state) {
    assert_ok(run_ptx("",
                      "shr.u32 %r0, %t, 4; mov.b64 %d0, {7, %r0}; match.any.sync.b64 %r1, %d0, -1;"
                      "match.all.sync.b64 %r2|%p0, %d0, -1; @!%p0 add.u32 %r1, %r1, %r2;"
                      "st.u32 [%own], %r1;",
                      32));
    assert_each(32, i < 16 ? 0xFFFF : 0xFFFF0000);
}

static void mbarrier_counts_arrivals_and_phases(void **state) {
    assert_ok(run_ptx(".shared .b64 m;",
                      "mbarrier.init.shared.b64 [m], 4;"
                      "mbarrier.arrive.noComplete.shared.b64 %d0, [m], 2;"
                      "mbarrier.pending_count.b64 %r0, %d0;"
                      "mbarrier.arrive_drop.shared.b64 %d1, [m];"
                      "mbarrier.test_wait.shared.b64 %p0, [m], %d1; selp.u32 %r1, 1, 0, %p0;"
                      "mbarrier.arrive.shared.b64 %d1, [m];"
                      "mbarrier.test_wait.parity.shared.b64 %p0, [m], 0; selp.u32 %r2, 1, 0, %p0;"
                      "mbarrier.arrive.noComplete.shared.b64 %d0, [m], 1;"
                      "mbarrier.pending_count.b64 %r3, %d0;"
                      "st.v4.u32 [%out], {%r0, %r1, %r2, %r3}; mbarrier.inval.shared.b64 [m];",
                      1));
    assert_words(4, 0, 1, 3);
}

static void float_atomics_flush_only_in_global_memory(void **state) {
    assert_ok(run_ptx(".shared .f32 s;",
                      "st.shared.u32 [s], 1; red.shared.add.f32 [s], 0f00000002;"
                      "ld.shared.u32 %r0, [s]; st.u32 [%out], %r0;"
                      "st.u32 [%out+4], 1; red.global.add.f32 [%out+4], 0f00000002;"
                      "st.u32 [%out+8], 0x7BFF0001; mov.b32 %r0, 0x7BFF0002;"
                      "red.global.add.noftz.f16x2 [%out+8], %r0;"
                      "st.u32 [%out+12], 5; atom.dec.u32 %r0, [%out+12], 3;"
                      "st.u32 [%out+16], 0x7F800000; red.global.add.f32 [%out+16], 0fFF800000;",
                      1));
    assert_words(3, 0, 0x7C000003, 3, 0x7FFFFFFF);
}

static void stack_can_be_saved_and_restored(void **state) {
    assert_ok(
        run_ptx("",
                "mov.u32 %r0, 0; mov.u32 %r2, 0;"
                "loop: stacksave.u64 %d0; alloca.u64 %d1, 256, 16; st.local.u32 [%d1+252], %r0;"
                "ld.local.u32 %r1, [%d1+252]; add.u32 %r2, %r2, %r1; stackrestore.u64 %d0;"
                "add.u32 %r0, %r0, 1; setp.lt.u32 %p0, %r0, 4000; @%p0 bra loop;"
                "st.u32 [%out], %r2;",
                1));
    assert_words(3999 * 4000 / 2);
}

static void special_registers_describe_the_thread(void **state) {
    ptxrt_kernel *kernel = NULL;
    assert_ok(
        kernel_from_text(ptx_around("", "mov.u32 %r0, %tid.z; setp.ne.u32 %p0, %r0, 2; @%p0 ret;"
                                        "mov.u32 %r0, %tid.y; add.u32 %r0, %r0, %t;"
                                        "setp.ne.u32 %p0, %r0, 7; @%p0 ret;"
                                        "mov.u32 %r0, %laneid; mov.u32 %r1, %lanemask_lt;"
                                        "mov.u32 %r2, %dynamic_smem_size; mov.u32 %r3, WARP_SZ;"
                                        "st.v4.u32 [%out], {%r0, %r1, %r2, %r3};"
                                        "mov.v4.u32 {%r0, %r1, %r2, %r3}, %ntid;"
                                        "st.v4.u32 [%out+16], {%r0, %r1, %r2, 0};"),
                         &kernel));
    ptxrt_launch_options shape = {
        .struct_size = sizeof shape, .grid = {1}, .block = {5, 4, 3}, .shared = 48};
    assert_ok(run_shaped(kernel, shape));
    assert_words(27, (1U << 27) - 1, 48, 32, 5, 4, 3);
}

static void hints_change_nothing(void **state) {
    assert_ok(
        run_ptx("",
                "createpolicy.fractional.L2::evict_last.b64 %d0, 1.0; prefetch.global.L2 [%out];"
                "st.global.L2::cache_hint.u32 [%out], 6, %d0; fence.acq_rel.gpu; membar.gl;"
                "ld.global.L1::no_allocate.L2::cache_hint.L2::128B.u32 %r0, [%out], %d0;"
                ".pragma \"nounroll\"; nanosleep.u32 1; st.release.sys.u32 [%out+4], %r0;",
                1));
    assert_words(6, 6);
}

static void arrays_take_registers_as_indices(void **state) {
    assert_ok(run_ptx(".global .u32 a[4] = {5, 6, 7, 8};",
                      "ld.global.u32 %r0, a[%t+1]; st.u32 [%own], %r0;", 3));
    assert_words(6, 7, 8);
}

static void short_inner_initialisers_are_not_padded(void **state) {
    assert_ok(run_ptx(".global .align 16 .u32 m[2][2] = {{1}, {2}};",
                      "ld.global.v4.u32 {%r0, %r1, %r2, %r3}, [m];"
                      "st.v4.u32 [%out], {%r0, %r1, %r2, %r3};",
                      1));
    assert_words(1, 2, 0, 0);
}

static void operands_may_be_constant_expressions(void **state) {
    assert_ok(run_ptx("",
                      "mov.f32 %f0, 1.0 - (2.0 + 1.0) / 4.0 * -2.0; st.f32 [%out], %f0;"
                      "mov.u32 %r0, WARP_SZ * 2 + 1; st.u32 [%out + 2 * 2], %r0;",
                      1));
    assert_words(0x40200000, 65);
}

static void any_instruction_may_take_a_functions_address(void **state) {
    test_needs_cpu(); /* ptxas takes such an address for 0, and the call then never ends */
    assert_ok(run_ptx(".func (.reg .u32 r) a() { mov.u32 r, 1; ret; }"
                      ".func (.reg .u32 r) b() { mov.u32 r, 2; ret; }"
                      ".func (.reg .u32 r) c() { mov.u32 r, 3; ret; }",
                      "type: .callprototype (.reg .u32 _) _ ();"
                      "setp.eq.u32 %p0, %t, 0; selp.u64 %d0, a, b, %p0; call (%r0), %d0, (), type;"
                      "st.u32 [%own], %r0; st.u64 [%out+16], c; ld.volatile.u64 %d0, [%out+16];"
                      "call (%r0), %d0, (), type; st.u32 [%own+8], %r0;",
                      2));
    assert_words(1, 2, 3, 3);
}

static void jump_table_may_be_a_range(void **state) {
    assert_ok(run_ptx("",
                      "t: .branchtargets to<2>; brx.idx %t, t;"
                      "to1: st.u32 [%own], 9; ret; to0: st.u32 [%own], 8;",
                      2));
    assert_words(8, 9);
}

static void functions_take_vector_registers(void **state) {
    assert_ok(run_ptx(
        ".func (.reg .v2 .u32 r) f(.reg .v2 .u32 a) {"
        "  add.u32 r.x, a.x, a.y; mov.u32 r.y, a.x; ret; }",
        ".reg .v2 .u32 v; mov.v2.u32 v, {3, 4}; call (v), f, (v); st.v2.u32 [%out], v;", 1));
    assert_words(7, 3);
}

static void last_parameter_may_be_unsized(void **state) {
    assert_ok(
        run_ptx(".func (.param .u32 r) pick(.param .u32 n, .param .align 4 .b8 rest[]) {"
                "  .reg .u32 x; .reg .u64 p; ld.param.u32 x, [n]; mov.u64 p, rest;"
                "  mad.wide.u32 p, x, 4, p; ld.local.u32 x, [p]; st.param.u32 [r], x; ret; }",
                "{ .param .u32 r; .param .u32 n; .param .align 4 .b8 rest[8]; st.param.u32 [n], %t;"
                "st.param.u32 [rest], 11; st.param.u32 [rest+4], 12;"
                "call (r), pick, (n, rest); ld.param.u32 %r0, [r]; } st.u32 [%own], %r0;",
                2));
    assert_words(11, 12);
}

static void registers_may_have_128_bits(void **state) {
    assert_ok(
        run_ptx("",
                ".reg .b128 q<2>; mov.u32 %r0, 1; mov.u32 %r1, 2; mov.u32 %r2, 3;"
                "mov.b128 q0, {%r0, %r1, %r2, %t}; st.relaxed.gpu.b128 [%out], q0;"
                "ld.b128 q1, [%out]; mov.b128 {%d0, %d1}, q1; st.v2.u64 [%out+16], {%d1, %d0};",
                1));
    assert_words(1, 2, 3, 0, 3, 0, 1, 2);
}

static void small_arrays_need_no_alignment(void **state) {
    test_needs_cpu(); /* a GPU's answer depends on what its compiler keeps in registers */
    assert_ok(run_ptx(
        ".func (.param .b8 r[8]) f(.param .u32 a) { st.param.b64 [r], 5; ret; }",
        ".local .b8 odd, x[8]; .param .u32 a; .param .b8 r[8]; call (r), f, (a);"
        "ld.param.u64 %d0, [r]; st.local.u64 [x], %d0; ld.local.u32 %r0, [x]; st.u32 [%out], %r0;",
        1));
    assert_words(5);
}

static void constants_may_be_unsigned(void **state) {
    assert_ok(run_ptx("",
                      "st.v4.u32 [%out], {(.u64)-1 >> 60, ~0 >> 60, -1 >> 60, -1 < 1U};"
                      "st.v2.u32 [%out+16], {0xFFFFFFFFFFFFFFFF / 0x1000000000000000, -16 >> 2U};",
                      1));
    assert_words(15, 15, UINT32_MAX, 0, 15, (uint32_t)-4);
}

static void old_ptx_has_local_variables_outside_functions(void **state) {
    test_needs_cpu();
    ptxrt_kernel *kernel = NULL;
    assert_ok(kernel_from_text(
        ".version 2.3\n.target sm_20\n.address_size 64\n.local .u32 own;\n"
        ".func twice() { .reg .u32 x; ld.local.u32 x, [own]; add.u32 x, x, x;"
        "  st.local.u32 [own], x; ret; }"
        ".entry k(.param .u64 buffer) { .reg .u32 t; .reg .u64 p; .local .u32 other;"
        "  ld.param.u64 p, [buffer]; mov.u32 t, %tid.x; mad.wide.u32 p, t, 4, p;"
        "  st.local.u32 [own], t; st.local.u32 [other], 99; call twice;"
        "  ld.local.u32 t, [own]; st.global.u32 [p], t; }",
        &kernel));
    assert_ok(run(kernel, 1, 40));
    assert_each(40, 2 * i);
}

static void old_ptx_has_registers_outside_functions(void **state) {
    test_needs_cpu();
    ptxrt_kernel *kernel = NULL;
    assert_ok(kernel_from_text(
        ".version 1.4\n.target sm_13\n.reg .u32 %a<3>;\n.reg .pred %odd;\n"
        ".func inner { @%odd add.u32 %a2, %a2, %a1; ret; }"
        ".func outer { call inner; ret; }"
        ".entry k(.param .u64 buffer) { .reg .u32 x; .reg .u64 p, q;"
        "  cvt.u32.u16 %a1, %tid.x; mov.u32 %a2, 100; and.b32 x, %a1, 1; setp.ne.u32 %odd, x, 0;"
        "  call outer; ld.param.u64 p, [buffer]; mul.wide.u32 q, %a1, 4; add.u64 p, p, q;"
        "  st.global.u32 [p], %a2; exit; }",
        &kernel));
    assert_ok(run(kernel, 1, 40));
    assert_each(40, 100 + i % 2 * i);
}

static void blocks_may_spin_without_volatile(void **state) {
    test_needs_cpu(); /* a GPU does not promise to end such loops */
    static const char *const reads[] = {"ld.global.cg", "ld.global.cv", "membar.gl; ld.global"};
    for (size_t form = 0; form < sizeof reads / sizeof *reads; form++) {
        char body[512];
        snprintf(body, sizeof body,
                 "mov.u32 %%r0, %%ctaid.x; mad.wide.u32 %%d0, %%r0, 4, %%out; mov.u32 %%r1, 0;"
                 "setp.eq.u32 %%p0, %%r0, 23; @%%p0 bra done;"
                 "wait: %s.u32 %%r1, [%%d0+4]; setp.eq.u32 %%p0, %%r1, 0; @%%p0 bra wait;"
                 "done: add.u32 %%r1, %%r1, 1; st.volatile.u32 [%%d0], %%r1;",
                 reads[form]);
        ptxrt_kernel *kernel = NULL;
        assert_ok(kernel_from_text(ptx_around("", body), &kernel));
        assert_ok(run(kernel, 24, 1));
        assert_each(24, 24 - i);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(blocks_scope_registers_and_labels),
        cmocka_unit_test(vector_registers_have_members),
        cmocka_unit_test(mov_packs_and_unpacks),
        cmocka_unit_test(loads_extend_to_their_register),
        cmocka_unit_test(initialisers_take_every_form),
        cmocka_unit_test(variable_in_a_body_is_static),
        cmocka_unit_test(functions_take_registers_and_immediates),
        cmocka_unit_test(exit_in_a_callee_releases_a_barrier),
        cmocka_unit_test(guard_may_be_its_own_result),
        cmocka_unit_test(lanes_rejoin_wherever_the_blocks_lie),
        cmocka_unit_test(loop_may_have_two_entries),
        cmocka_unit_test(teams_of_a_warp_work_apart),
        cmocka_unit_test(shuffle_tells_which_sources_were_in_range),
        cmocka_unit_test(match_compares_all_64_bits),
        cmocka_unit_test(mbarrier_counts_arrivals_and_phases),
        cmocka_unit_test(float_atomics_flush_only_in_global_memory),
        cmocka_unit_test(stack_can_be_saved_and_restored),
        cmocka_unit_test(special_registers_describe_the_thread),
        cmocka_unit_test(hints_change_nothing),
        cmocka_unit_test(arrays_take_registers_as_indices),
        cmocka_unit_test(short_inner_initialisers_are_not_padded),
        cmocka_unit_test(operands_may_be_constant_expressions),
        cmocka_unit_test(any_instruction_may_take_a_functions_address),
        cmocka_unit_test(jump_table_may_be_a_range),
        cmocka_unit_test(functions_take_vector_registers),
        cmocka_unit_test(last_parameter_may_be_unsized),
        cmocka_unit_test(registers_may_have_128_bits),
        cmocka_unit_test(small_arrays_need_no_alignment),
        cmocka_unit_test(constants_may_be_unsigned),
        cmocka_unit_test(old_ptx_has_local_variables_outside_functions),
        cmocka_unit_test(old_ptx_has_registers_outside_functions),
        cmocka_unit_test(blocks_may_spin_without_volatile),
    };
    return cmocka_run_group_tests(tests, test_open_device, test_release_device);
}
