/* A correct kernel raises no alarm, passes the CPU device's checks, and gives the same bits guarded
 * and unguarded. */
#include "rig.h"

static void b_as_distance_from_a(setting *s) {
    uint64_t distance = ptxrt_buffer_address(s->b) - ptxrt_buffer_address(s->a);
    s->args[1] = ptxrt_arg_i64((int64_t)distance);
}

static void b_after_null(setting *s) {
    s->args[2] = s->args[1];
    b_as_null(s);
}

static void b_as_one_based_address(setting *s) {
    s->args[1] = ptxrt_arg_address(ptxrt_buffer_address(s->b) - 100 * sizeof(int));
}

static void b_as_a(setting *s) { s->args[1] = ptxrt_arg_buffer_at(s->a, 512 * sizeof(int)); }

static ptxrt_buffer *wrap(setting *s, int32_t memory, uint64_t address, uint64_t size) {
    ptxrt_buffer *buffer;
    assert_ok(ptxrt_buffer_wrap(s->device, memory, PTXRT_I32, address, size, &buffer, &test_error));
    return keep(buffer);
}

static void b_wrapped(setting *s) {
    s->args[1] = ptxrt_arg_buffer(wrap(s, PTXRT_MEMORY_DEVICE, ptxrt_buffer_address(s->b), 1000));
}

/* A pointer of unknown origin may be meant for either of two buffers that overlap. */
static void b_in_memory_and_partly_wrapped(setting *s) {
    wrap(s, PTXRT_MEMORY_DEVICE, ptxrt_buffer_address(s->b), 40);
    wrap(s, PTXRT_MEMORY_DEVICE, ptxrt_buffer_address(s->b) + 400, 40);
    b_in_memory(s);
}

/* The end of one buffer is the start of the next, as it often is on a GPU. */
static void split_b(setting *s) {
    uint64_t address = ptxrt_buffer_address(s->b);
    wrap(s, PTXRT_MEMORY_DEVICE, address, 400);
    s->b = wrap(s, PTXRT_MEMORY_DEVICE, address + 400, 600);
}

static void end_in_memory(setting *s) {
    split_b(s);
    b_in_memory(s);
}

static void end_in_struct(setting *s) {
    split_b(s);
    b_in_struct(s);
}

static void b_in_wrapped_host_memory(setting *s) {
    static int values[B_COUNT] = {7, 8, 9};
    s->args[1] = ptxrt_arg_buffer(wrap(s, PTXRT_MEMORY_PINNED, (uintptr_t)values, sizeof values));
}

static CUdeviceptr foreign;

/* ptxrt knows only the start of this memory, or none of it. */
static void b_of_another_library(setting *s) {
    if (s->device == cpu_device)
        return;
    int values[B_COUNT];
    assert_ok(ptxrt_buffer_download(s->b, 0, values, sizeof values, NULL, &test_error));
    const prt_driver *cu = enter_driver();
    assert_int_equal(cu->MemAlloc(&foreign, sizeof values), 0);
    assert_int_equal(cu->MemcpyHtoD(foreign, values, sizeof values), 0);
    assert_int_equal(cu->CtxSynchronize(), 0);
    cu->CtxPopCurrent(&(CUcontext){NULL});
    s->args[1] = ptxrt_arg_address(foreign);
}

static void b_of_another_library_partly_wrapped(setting *s) {
    b_of_another_library(s);
    if (foreign)
        wrap(s, PTXRT_MEMORY_DEVICE, foreign, 40);
}

static void free_foreign_memory(void) {
    if (!foreign)
        return;
    const prt_driver *cu = enter_driver();
    assert_int_equal(cu->MemFree(foreign), 0);
    cu->CtxPopCurrent(&(CUcontext){NULL});
}

static void b_of_seven(setting *s) {
    s->args[1] = ptxrt_arg_buffer(counting_buffer(s->device, PTXRT_MEMORY_DEVICE, 1000, 7));
}

static void b_as_numbers(setting *s) {
    static const int numbers[16] = {3, 1, 4, 1, 5, 9, 2, 6, 5, 3, 5, 8, 9, 7, 9, 3};
    s->args[1] = ptxrt_arg_struct(numbers, sizeof numbers);
}

static void b_as_largest_struct(setting *s) {
    static const int largest[1020] = {[1019] = 77};
    s->args[1] = ptxrt_arg_struct(largest, sizeof largest);
}

static void cooperatively(setting *s) { s->options.flags = PTXRT_LAUNCH_COOPERATIVE; }

static void a_among_narrow_parameters(setting *s) {
    static uint64_t pair[2];
    pair[1] = ptxrt_buffer_address(s->a);
    s->args[0] = ptxrt_arg_int(1);
    s->args[1] = ptxrt_arg_struct(pair, sizeof pair);
    s->args[2] = ptxrt_arg_int(77);
    s->count = 3;
}

// clang-format off
static const corpus_case cases[] = {
    {"last_bytes_of_everything", "last_bytes", .i = 9, .n = 5},
    {"one_based_pointer", "index_from", .i = 1},
    {"pointer_based_far_outside", "index_from", .i = 1 << 28},
    {"pointer_just_past_the_end", .kernel = "from_the_end"},
    {"before_an_offset_but_in_the_buffer", "before_offset", .i = 100, .arrange = b_at_element_100},
    {"raw_address_before_its_buffer", "before_offset", .i = -100, .arrange = b_as_one_based_address},
    {"products_stay_fused_across_a_check", .kernel = "fuse_across_check"},
    {"address_rebuilt_by_division", .kernel = "rebuild"},
    {"address_shuffled_in_halves", "rebuild_from_halves", .i = 1},
    {"address_aligned_down", .kernel = "align_down"},
    {"difference_of_pointers", .kernel = "difference"},
    {"difference_in_elements", .kernel = "difference_in_elements"},
    {"difference_passed_to_a_call", .kernel = "difference_in_call"},
    {"difference_passed_as_an_argument", "given_difference", .arrange = b_as_distance_from_a},
    {"difference_that_holds_a_passed_one", "difference_after_a_distance", .arrange = b_as_distance_from_a},
    {"sum_of_pointers_less_one_of_them", .kernel = "rebase"},
    {"address_added_to_null", "offset_from_null", .arrange = b_after_null},
    {"pointers_swapped_by_xor", "swap_by_xor", .n = 3},
    {"pointer_selected_by_a_mask", .kernel = "select_by_mask"},
    {"pointer_selected_by_a_product", .kernel = "select_by_product"},
    {"least_and_greatest_pointer", .kernel = "least_pointer"},
    {"tagged_pointer", "tag", .i = 1},
    {"pointers_swapped_in_a_loop", "swap_in_loop", .n = 7},

    {"masked_addresses_far_outside", "masked", .i = 1 << 20},
    {"null_that_is_not_used", "unused_null", .arrange = b_as_null},
    {"loop_that_breaks_before_its_bound", "leave_early", .i = 250, .n = 1 << 30},
    {"loop_that_stops_at_a_value", "stop_at_value", .i = 1249, .n = 1 << 30},
    {"loop_that_skips_what_is_outside", "skip_in_loop", .n = 300},
    {"loop_of_no_rounds", "loop_of_no_rounds", .i = 1 << 28, .n = 0},
    {"counter_that_wraps_around", "wrap_index", .i = -100, .n = 150},
    {"prefetch_past_the_end", "prefetch", .i = 252},
    {"loads_that_nvcc_widened_past_the_end", "widened_loads", .i = 4, .arrange = b_of_seven},
    {"async_copy_of_the_last_bytes", "copy_part", .i = 248, .n = 8},
    {"async_copy_of_nothing", "copy_part", .i = 1 << 20, .n = 0},

    {"raw_address", "read_int", .n = 250, .arrange = b_as_address},
    {"host_array", "read_int", .n = 250, .arrange = b_as_host_array},
    {"pinned_buffer", "read_int", .n = 250, .arrange = b_pinned},
    {"managed_buffer", "read_int", .n = 250, .arrange = b_managed},
    {"one_buffer_passed_twice", "read_int", .n = 512, .arrange = b_as_a},
    {"wrapped_device_memory", "read_int", .n = 250, .arrange = b_wrapped},
    {"wrapped_host_memory", "read_int", .n = 250, .arrange = b_in_wrapped_host_memory},
    {"another_librarys_memory", "read_int", .n = 250, .arrange = b_of_another_library},
    {"raw_address_past_a_wrapped_part", "read_int", .n = 250, .arrange = b_of_another_library_partly_wrapped},
    {"pointer_in_a_struct", "through_struct", .arrange = b_in_struct},
    {"pointer_in_memory", "through_memory", .n = 250, .arrange = b_in_memory},
    {"pointer_into_overlapping_buffers", "through_memory", .n = 250, .arrange = b_in_memory_and_partly_wrapped},
    {"end_pointer_in_memory", "back_from_memory", .arrange = end_in_memory},
    {"end_pointer_in_a_struct", "back_from_struct", .arrange = end_in_struct},
    {"pointer_to_a_member_leads_to_its_struct", .kernel = "container_of"},
    {"struct_passed_on_and_indexed", "index_copy_of_parameter", .arrange = b_as_numbers},
    {"parameters_at_their_limit", "most_parameters", .arrange = b_as_largest_struct},
    {"all_the_static_shared_memory", .kernel = "most_static_shared"},
    {"pointer_in_a_variable", .kernel = "through_variable"},
    {"address_of_a_parameter", "index_parameter", .arrange = b_as_numbers},
    {"device_heap", "use_heap", .n = 20},
    {"generic_pointers_to_every_space", "any_space", .i = 3},
    {"linked_list", "linked_list", .blocks = 1},
    {"recursion_with_pointers_to_callers_frames", "recursion", .n = 4},
    {"alloca", "allocate_on_stack", .n = 16},
    {"printf", .kernel = "print"},
    {"indirect_calls", .kernel = "call_indirectly"},
    {"virtual_calls", .kernel = "call_virtually"},
    {"either_pointer_returned", .kernel = "use_result"},
    {"dynamic_shared_memory_aligned_up", "align_dynamic", .shared = 256 + 127},
    {"all_the_usual_dynamic_shared_memory", "fill_dynamic", .n = 12 << 10, .shared = 48 << 10},
    {"fragment_that_ends_with_its_buffer", "last_fragment", .i = 528, .n = 32, .blocks = 1, .threads = 32},

    {"cooperative_grid_sync", "sync_grid", .arrange = cooperatively},
    {"named_barrier_producers_and_consumers", "produce_and_consume", .n = 20},
    {"named_barriers_in_registers", "sync_halves", .n = 64, .threads = 128},
    {"named_barrier_after_lanes_have_left", "sync_part_of_warp", .n = 5},
    /* PTX allows this, but an H100 calls it an illegal instruction, guarded or not. */
    {"counted_barrier_meets_a_plain_one", "sync_counted_with_plain", .is_simulated_only = true},
    {"reduction_at_a_counted_barrier", "count_at_barrier", .n = 41},
    {"spin_lock", "take_lock", .n = 1 << 21},
    {"warp_stays_together_in_a_loop", "stay_converged", .n = 100},

    {"disabled_predicated_accesses", "predicated", .is_by_hand = true},
    {"register_reused_for_a_larger_buffer", "reused_register", .is_by_hand = true},
    {"pointer_kept_under_a_predicate", "predicated_move", .is_by_hand = true},
    {"load_into_its_own_address", "overwritten_address", .is_by_hand = true},
    {"constant_offset_from_far_outside", "far_base", .is_by_hand = true},
    {"constant_offset_from_an_odd_address", "odd_base", .is_by_hand = true},
    {"pointer_unpacked_and_packed", "packed_halves", .is_by_hand = true},
    {"difference_by_complement", "two_negations", .is_by_hand = true},
    {"register_hidden_by_an_inner_scope", "inner_scope", .is_by_hand = true},
    {"shared_address_based_outside", "narrow_shared", .is_by_hand = true},
    {"pointer_changed_through_a_jump_table", "jump_table", .i = 1, .is_by_hand = true},
    {"atomic_into_a_functions_result", "atomic_result", .is_by_hand = true},
    {"narrow_parameters_around_a_struct", "spaced_parameters", .arrange = a_among_narrow_parameters, .is_by_hand = true},
};
// clang-format on

static void get_results(const corpus_case *c, ptxrt_device *device, const char *path,
                        uint32_t flags, int results[A_COUNT]) {
    setting s;
    foreign = 0;
    assert_ok(run_case(c, device, path, flags, &s));
    assert_ok(ptxrt_buffer_download(s.a, 0, results, A_COUNT * sizeof(int), NULL, &test_error));
    release_kept(NULL);
    free_foreign_memory();
}

static void check(const corpus_case *c, const char *path) {
    int unguarded[A_COUNT], guarded[A_COUNT], changed = 0;
    get_results(c, cpu_device, path, 0, unguarded);
    get_results(c, test_device, path, 0, unguarded);
    for (int k = 0; k < A_COUNT; k++)
        changed += unguarded[k] != k;
    assert_true(changed > 0);

    get_results(c, test_device, path, PTXRT_LOAD_GUARD, guarded);
    assert_memory_equal(guarded, unguarded, sizeof guarded);
}

int main(int argc, char **argv) {
    return run_corpus("correct", cases, COUNT(cases), check, argc, argv);
}
