/* A guarded kernel's bug gives the CPU device's report, and the GPU goes on working. */
#include "rig.h"

#include <stdio.h>

enum { REPORT_SIZE = 4096 };

static void in_three_dimensions(setting *s) {
    s->options = (ptxrt_launch_options){
        .struct_size = sizeof s->options, .grid = {2, 3, 4}, .block = {5, 2, 3}};
}

static void b_empty(setting *s) {
    s->args[1] = ptxrt_arg_buffer(counting_buffer(s->device, PTXRT_MEMORY_DEVICE, 0, 0));
}

#define PAST_A "past the end of argument 0, a buffer of 4096 bytes"
#define PAST_B "past the end of argument 1, a buffer of 1000 bytes"

// clang-format off
static const corpus_case cases[] = {
    {"write_just_past_the_end", "write_int", "write of 4 bytes at offset 4096, 0 bytes " PAST_A, .i = 1024},
    {"read_in_the_pools_slack", "read_int", "read of 4 bytes at offset 1000, 0 bytes " PAST_B, .i = 250},
    {"write_before_the_start", "write_int", "4 bytes before the start of argument 0", .i = -1},
    {"wild_index", "write_int", PAST_A, .i = 1 << 30},
    {"wild_negative_index", "read_int", "before the start of argument 1", .i = -(1 << 30)},
    {"read_through_the_constant_cache", "read_only", PAST_B, .i = 250},
    {"one_byte_past_the_end", "write_byte", "write of 1 byte at offset 1000", .i = 1000},
    {"misaligned_write", "write_at_byte", "must be a multiple of 4", .i = 6},
    {"misaligned_and_straddling_the_end", "write_at_byte", "reaching 2 bytes " PAST_B, .i = 998},
    {"vector_straddling_the_end", "read_vector", "out-of-bounds read", .i = 248},
    {"misaligned_vector", "read_vector", "must be a multiple of 16", .i = 2},
    {"used_part_of_a_widened_load", "read_triple", PAST_B, .i = 248},
    {"atomic_past_the_end", "add_atomically", "atomic update of 4 bytes", .i = 250},
    {"misaligned_atomic", "swap_atomically", "must be a multiple of 8", .i = 1},
    {"global_variable", "write_variable", "the variable table (40 bytes)", .i = 10},
    {"constant_variable", "read_constant", "the variable weights (24 bytes)", .i = 6},
    {"before_a_constant_variable", "read_constant", "before the start of the variable", .i = -1},
    {"shared_array_into_its_neighbour", "write_shared", "past the end of the shared", .i = 64},
    {"before_a_shared_array", "write_shared", "before the start of the shared", .i = -1},
    {"wild_shared_index", "write_shared", "out-of-bounds write", .i = 1 << 28, .is_loose = true},
    {"shared_atomic", "add_to_shared", "atomic update", .i = 16},
    {"dynamic_shared_memory", "write_dynamic", "at least 104 bytes", .i = 25, .shared = 100},
    {"no_dynamic_shared_memory", "write_dynamic", "gave no dynamic shared memory", .i = 0},
    {"local_array", "write_local", "local memory", .i = 100},
    {"local_array_of_a_callee", "write_local_in_call", "local memory", .i = 1000, .is_loose = true},
    {"async_copy_from_past_the_end", "copy_from", PAST_B, .i = 252, .n = 16},
    {"async_copy_whose_source_size_straddles", "copy_from", "reaching 4 bytes", .i = 248, .n = 12},
    {"misaligned_async_copy", "copy_from", "must be a multiple of 16", .i = 1, .n = 16},
    {"async_copy_to_past_the_end", "copy_to", "past the end of the shared", .i = 64},
    {"matrix_row_past_the_end", "load_matrix", "past the end of the shared", .i = 8},
    {"fragment_load_past_the_end", "load_fragment", PAST_A, .i = 776, .n = 16, .is_loose = true},
    {"misaligned_fragment", "load_halves", "at offset 2 of argument 0", .i = 1, .n = 16, .is_loose = true},
    {"sums_off_their_pairs", "load_fragment", "must be a multiple of 8", .i = 1, .n = 16, .is_loose = true},
    {"shared_fragment_off_its_rows", "load_shared_halves", "must be a multiple of 16", .i = 4, .is_loose = true},
    {"stride_that_misaligns_a_fragment", "load_halves", "at offset 34 of argument 0", .n = 17, .is_loose = true},
    {"fragment_store_with_a_long_stride", "store_fragment", PAST_A, .i = 56, .n = 64, .is_loose = true},

    {"late_in_an_ascending_loop", "ascend", "offset 4096, 0 bytes " PAST_A, .n = 1025},
    {"midway_in_an_ascending_loop", "ascend", "offset 4096, 0 bytes " PAST_A, .n = 1 << 30},
    {"late_in_a_descending_loop", "descend", "4 bytes before the start", .i = -1},
    {"late_in_a_strided_loop", "stride", PAST_A, .i = 7, .n = 147},
    {"unsigned_counter_wraps_below_zero", "wrap_around", "out-of-bounds read", .i = 4, .n = 5, .is_loose = true},
    {"pointer_walks_off_the_end", "walk", PAST_A, .n = 1025},
    {"index_that_is_not_linear", "square", PAST_A, .n = 33},
    {"late_in_nested_loops", "nest", PAST_A, .i = 25, .n = 41},
    {"stride_that_misaligns", "stride_by_bytes", "misaligned read", .i = 6, .n = 101},
    {"index_overflows_back_into_bounds", "overflow_and_return", PAST_A, .i = 1 << 28, .n = 17},
    {"grid_stride_loop_off_by_one", "stride_over_grid", PAST_A, .n = 1024},
    {"search_that_finds_nothing", "search", PAST_A, .i = -5},

    {"selected_pointer_has_its_own_bounds", "select_buffer", PAST_B, .i = 250},
    {"swapped_pointer_has_its_own_bounds", "swap_in_loop", PAST_B, .i = 250, .n = 6},
    {"generic_pointer_to_shared_memory", "select_space", "the shared variable", .i = 64, .n = 1},
    {"generic_pointer_to_a_buffer", "select_space", PAST_B, .i = 250, .n = 0},
    {"address_rebuilt_from_an_integer", "rebuild", PAST_B, .i = 250},
    {"wild_middle_of_two_pointers", "bisect", PAST_B, .i = 1 << 28, .n = 1100},
    {"shared_index_from_a_difference", "index_by_difference", "past the end of the shared", .i = 27},
    {"index_less_a_wide_number", "subtract_wide", "before the start of argument 1", .i = 1 << 20, .n = 10},
    {"two_calls_down", "call", PAST_B, .i = 250},
    {"wild_index_two_calls_down", "call", PAST_B, .i = 1 << 28},
    {"shared_array_in_a_call", "call_with_shared", "the shared variable", .i = 64},
    {"returned_pointer", "use_result", PAST_B, .i = 250},
    {"indirect_call", "call_indirectly", PAST_B, .i = 249, .n = 1},
    {"struct_passed_to_a_call", "call_with_struct", PAST_B, .i = 250},
    {"deep_in_a_recursion", "call_recursively", PAST_B, .i = 246, .n = 4},
    {"pointer_in_a_struct_argument", "through_struct", "a pointer in argument 1", .i = 250, .arrange = b_in_struct},
    {"before_a_raw_address", "read_int", "4 bytes before the start", .i = -1, .arrange = b_as_address, .is_simulated_only = true},
    {"pointer_read_from_memory", "through_memory", "a buffer of 1000 bytes", .i = 250, .arrange = b_in_memory},
    {"pointer_kept_in_shared_memory", "through_shared", PAST_B, .i = 250},
    {"raw_address_of_a_live_buffer", "read_int", PAST_B, .i = 250, .arrange = b_as_address},
    {"past_the_end_from_an_offset", "read_int", "offset 1000, 0 bytes " PAST_B, .i = 150, .arrange = b_at_element_100},
    {"before_the_start_from_an_offset", "read_int", "4 bytes before the start", .i = -101, .arrange = b_at_element_100},
    {"host_array", "write_alone", PAST_B, .i = 250, .arrange = b_as_host_array},
    {"pinned_buffer", "write_alone", PAST_B, .i = 250, .arrange = b_pinned},
    {"managed_buffer", "write_alone", PAST_B, .i = 250, .arrange = b_managed},
    {"empty_buffer", "write_alone", "a buffer of 0 bytes", .arrange = b_empty},
    {"null_argument", "write_alone", "at 0xc, through a null pointer", .i = 3, .arrange = b_as_null},
    {"null_read_from_memory", "follow_null", "through a null pointer", .arrange = b_in_memory},

    {"failed_assertion", "assertion", "assertion `", .i = 1, .n = 1},
    {"failed_assertion_in_a_call", "assertion_in_call", "`value < limit` failed", .i = 1, .n = 1},
    {"trap", "trap", .phrase = "(trap)"},

    {"before_barriers", "before_barriers", PAST_B, .i = 250},
    {"before_sharing_a_pointer", "before_sharing_a_pointer", PAST_B, .i = 250},
    {"before_a_vote_of_the_block", "before_vote_of_block", PAST_B, .i = 250},
    {"before_shuffles", "before_shuffles", PAST_B, .i = 250},
    {"producer_before_a_named_barrier", "producer_fails", PAST_B, .i = 250, .is_simulated_only = true},
    {"whole_warp_before_a_counted_barrier", "warp_fails", PAST_B, .i = 250, .is_simulated_only = true, .is_loose = true},
    {"while_holding_a_spin_lock", "holding_lock", PAST_B, .i = 250, .n = ENDLESS},
    {"before_setting_a_flag", "before_flag", PAST_B, .i = 250, .n = ENDLESS},
    {"before_arriving_at_an_mbarrier", "before_arrival", PAST_B, .i = 250, .n = ENDLESS},
    {"block_and_thread_in_three_dimensions", "in_three_dimensions", "block (1,2,3), thread (3,1,2)", .i = 1024, .arrange = in_three_dimensions},
    {"every_thread_at_once", "every_thread", PAST_B, .i = 250, .blocks = 512, .is_loose = true},

    {"only_the_enabled_predicated_access", "predicated", "offset 1000, 0 bytes", .i = 1, .is_by_hand = true},
    {"last_of_neighbouring_accesses", "neighbours", "offset 1000, 0 bytes", .is_by_hand = true},
    {"negative_constant_offset", "negative_offset", "4 bytes before the start", .is_by_hand = true},
    {"variable_named_in_the_address", "named_variable", "the variable table", .is_by_hand = true},
    {"register_reused_for_another_buffer", "reused_register", PAST_B, .is_by_hand = true},
    {"pointer_replaced_under_a_predicate", "predicated_move", PAST_B, .i = 1, .is_by_hand = true},
    {"address_from_a_multiply_add", "multiply_add", PAST_B, .i = 1 << 20, .is_by_hand = true},
    {"load_into_its_own_address", "overwritten_address", PAST_B, .is_by_hand = true},
    {"shared_address_of_32_bits", "narrow_shared", "the shared variable tile", .i = 8, .is_by_hand = true},
    {"loop_with_two_entries", "two_entries", PAST_B, .i = 1, .is_by_hand = true},
    {"register_hidden_by_an_inner_scope", "inner_scope", PAST_B, .is_by_hand = true},
    {"pointer_passed_in_a_register", "register_call", PAST_B, .is_by_hand = true},
};
// clang-format on

static void get_report(const corpus_case *c, ptxrt_device *device, const char *path,
                       char report[REPORT_SIZE]) {
    setting s;
    ptxrt_status status = run_case(c, device, path, PTXRT_LOAD_GUARD, &s);
    (void)snprintf(report, REPORT_SIZE, "%s", status ? ptxrt_error_message(test_error) : "");
    assert_fails(status, PTXRT_ERROR_FAULT, device == cpu_device ? c->phrase : c->kernel);
}

/* A GPU need not know who called the function that failed. */
static void drop_callers(char *report) {
    for (char *line; (line = strstr(report, "\n  called from "));) {
        const char *rest = line + 1 + strcspn(line + 1, "\n");
        memmove(line, rest, strlen(rest) + 1);
    }
}

static bool agree(const corpus_case *c, const char *got, const char *expected) {
    if (!c->is_loose)
        return strcmp(got, expected) == 0;
    const char *place = strstr(got, "\n  at ");
    return strstr(got, c->phrase) && place && strcmp(place, strstr(expected, "\n  at ")) == 0;
}

static void check(const corpus_case *c, const char *path) {
    char expected[REPORT_SIZE], got[REPORT_SIZE];
    get_report(c, cpu_device, path, expected);
    get_report(c, test_device, path, got);
    if (!strstr(got, "\n  called from "))
        drop_callers(expected);
    if (!agree(c, got, expected))
        fail_msg("the GPU says\n%s\nbut the CPU device says\n%s", got, expected);
    assert_gpu_works();
}

int main(int argc, char **argv) {
    return run_corpus("bugs", cases, COUNT(cases), check, argc, argv);
}
