/* A graph's nodes do what the same commands do on a stream. */
#include "other_library.h"

static ptxrt_kernel *hopper_kernel(const char *name) {
    if (!test_on_gpu() || device_value(PTXRT_DEVICE_ARCH) < 90)
        skip();
    return keep(test_kernel("tests/runtime/gpu_kernels.ptx", name));
}

static ptxrt_stream *recording(void) {
    ptxrt_stream *stream = new_stream();
    assert_ok(ptxrt_graph_begin(stream, &test_error));
    return stream;
}

static ptxrt_graph *replay(ptxrt_stream *stream) {
    ptxrt_graph *graph;
    assert_ok(ptxrt_graph_end(stream, &graph, &test_error));
    assert_ok(ptxrt_graph_launch(keep(graph), stream, &test_error));
    return graph;
}

static void replay_with(ptxrt_graph *graph, uint32_t launch, const ptxrt_arg *args,
                        uint32_t count) {
    assert_ok(ptxrt_graph_set_args(graph, launch, args, count, &test_error));
    assert_ok(ptxrt_graph_launch(graph, NULL, &test_error));
}

static void fills_and_copies_reach_every_kind_of_memory(void **state) {
    static const char pattern[] = "0123456789abcdef";
    for (int32_t i = 0; i < 9; i++) {
        ptxrt_buffer *from = keep(new_buffer(i / 3, 160)), *to = keep(new_buffer(i % 3, 160));
        ptxrt_stream *stream = recording();
        char expected[160];
        for (uint32_t part = 0; part < 5; part++) {
            assert_ok(
                ptxrt_buffer_fill(from, 32 * part, 32, pattern, 1U << part, stream, &test_error));
            for (uint32_t j = 0; j < 32; j++)
                expected[32 * part + j] = pattern[j % (1U << part)];
        }
        assert_ok(ptxrt_buffer_copy(to, 0, from, 3, 157, stream, &test_error));
        replay(stream);
        assert_holds(to, expected + 3, 157);
    }
}

static void a_cooperative_launch_stays_one(void **state) {
    ptxrt_buffer *partial = zeros(PTXRT_I32, 8), *out = zeros(PTXRT_I32, 4),
                 *other = zeros(PTXRT_I32, 4);
    ptxrt_launch_options options = on_stream(ptxrt_blocks(2, 1), recording());
    options.flags = PTXRT_LAUNCH_COOPERATIVE;
    assert_ok(launch(kernel_named("grid_sum"), options, ptxrt_arg_buffer(partial),
                     ptxrt_arg_buffer(out)));
    replay_with(replay(options.stream), 0,
                (ptxrt_arg[]){ptxrt_arg_buffer(partial), ptxrt_arg_buffer(other)}, 2);
    assert_elements(out, int, 3);
    assert_elements(other, int, 3);
}

static void clusters_keep_their_size(void **state) {
    ptxrt_kernel *neighbours = hopper_kernel("neighbours"), *pairs = hopper_kernel("pairs");
    for (uint32_t size = 2; size <= 16; size *= 2) {
        ptxrt_buffer *out = zeros(PTXRT_I32, 64), *other = zeros(PTXRT_I32, 64);
        ptxrt_launch_options options = on_stream(ptxrt_blocks(16, 1), recording());
        options.cluster[0] = size == 2 ? 0 : size;
        assert_ok(launch(size == 2 ? pairs : neighbours, options, ptxrt_arg_buffer(out)));
        replay_with(replay(options.stream), 0, (ptxrt_arg[]){ptxrt_arg_buffer(other)}, 1);
        uint32_t expected[16];
        for (uint32_t i = 0; i < 16; i++)
            expected[i] = i / size * size + (i + 1) % size;
        assert_holds(out, expected, sizeof expected);
        assert_holds(other, expected, sizeof expected);
    }
}

#define STORES_ITS_CLUSTER_SIZE(directives)                                                        \
    ".version 7.8\n.target sm_90\n.address_size 64\n.entry k(.param .u64 p) " directives           \
    " { .reg .u64 a; .reg .u32 v; ld.param.u64 a, [p]; mov.u32 v, %cluster_nctarank;"              \
    " st.global.u32 [a], v; ret; }"

static void a_kernel_may_demand_a_cluster(void **state) {
    static const char *const texts[] = {
        STORES_ITS_CLUSTER_SIZE(".explicitcluster .reqnctapercluster 16"),
        STORES_ITS_CLUSTER_SIZE(".explicitcluster")};
    hopper_kernel("pairs");
    for (uint32_t i = 0; i < 4; i++) {
        ptxrt_buffer *out = zeros(PTXRT_U32, 4);
        ptxrt_launch_options options = on_stream(ptxrt_blocks(16, 1), i % 2 ? recording() : NULL);
        options.cluster[0] = i / 2 * 4;
        assert_ok(
            launch(keep(test_kernel_from_text(texts[i / 2], "k")), options, ptxrt_arg_buffer(out)));
        if (options.stream)
            replay_with(replay(options.stream), 0, (ptxrt_arg[]){ptxrt_arg_buffer(out)}, 1);
        assert_elements(out, uint32_t, i / 2 ? 4 : 16);
    }
}

static void a_dependent_launch_still_overlaps(void **state) {
    ptxrt_kernel *first = hopper_kernel("first"), *second = hopper_kernel("second");
    skip_under_compute_sanitizer();
    if (!cu->GraphAddDependencies)
        skip();
    ptxrt_buffer *flags = zeros(PTXRT_I32, 12);
    ptxrt_launch_options options = on_stream(ptxrt_threads(1), recording());
    options.flags = PTXRT_LAUNCH_DEPENDENT;
    assert_ok(ptxrt_buffer_fill(flags, 0, 12, "", 1, options.stream, &test_error));
    assert_ok(launch(first, options, ptxrt_arg_buffer(flags)));
    assert_ok(launch(second, options, ptxrt_arg_buffer(flags)));
    replay_with(replay(options.stream), 1, (ptxrt_arg[]){ptxrt_arg_buffer(flags)}, 1);
    assert_elements(flags, int, 5, 5, 6);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        BESIDE(fills_and_copies_reach_every_kind_of_memory),
        BESIDE(a_cooperative_launch_stays_one),
        BESIDE(clusters_keep_their_size),
        BESIDE(a_kernel_may_demand_a_cluster),
        BESIDE(a_dependent_launch_still_overlaps),
    };
    return RUN(tests);
}
