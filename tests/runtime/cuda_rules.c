/* Kernels that CUDA launches by rules of their own, and the references that old kernels read. */
#include "helpers.h"

#include <stdio.h>

#define TEXTURE(...)                                                                               \
    (&(ptxrt_texture_options){.struct_size = sizeof(ptxrt_texture_options), __VA_ARGS__})
#define REGION(...) (&(ptxrt_region){.struct_size = sizeof(ptxrt_region), __VA_ARGS__})
#define SHAPE(...)                                                                                 \
    ((ptxrt_launch_options){.struct_size = sizeof(ptxrt_launch_options), __VA_ARGS__})
#define ONE ptxrt_threads(1)

static const char *const forms[] = {"ptx", "cubin"};

/* The CPU device needs PTX. */
static size_t form_count(void) { return test_on_gpu() ? COUNT(forms) : 1; }

static ptxrt_module *load(const char *stem, const char *form) {
    bool runs_on_cpu = !strcmp(stem, "references");
    if (test_on_gpu() ? device_value(PTXRT_DEVICE_ARCH) != 90 : !runs_on_cpu)
        skip();
    char path[64];
    (void)snprintf(path, sizeof path, "tests/runtime/%s.%s", stem, form);
    ptxrt_module *module;
    assert_ok(ptxrt_module_load(test_device, path, NULL, &module, &test_error));
    return keep(module);
}

static ptxrt_kernel *kernel_of(ptxrt_module *module, const char *name) {
    ptxrt_kernel *kernel;
    assert_ok(ptxrt_module_get_kernel(module, name, &kernel, &test_error));
    return keep(kernel);
}

static void assert_counts(ptxrt_kernel *kernel, ptxrt_launch_options options, int expected) {
    ptxrt_buffer *count = zeros(PTXRT_I32, 4);
    assert_ok(launch(kernel, options, ptxrt_arg_buffer(count)));
    assert_elements(count, int, expected);
}

static void a_kernel_with_a_block_size_has_a_grid_of_clusters(void **state) {
    for (size_t i = 0; i < COUNT(forms); i++) {
        ptxrt_kernel *count = kernel_of(load("clusters", forms[i]), "count");
        assert_counts(count, SHAPE(.grid = {3}), 192);
        assert_counts(count, SHAPE(.grid = {3, 2}, .block = {1}), 384);
        assert_counts(count, SHAPE(.grid = {3}, .block = {32}, .cluster = {2}), 192);
        assert_counts(count, ptxrt_threads(128), 128);
        assert_counts(count, ptxrt_threads(129), 192);

        ptxrt_stream *stream = new_stream();
        ptxrt_buffer *out = zeros(PTXRT_I32, 4);
        ptxrt_graph *graph;
        assert_ok(ptxrt_graph_begin(stream, &test_error));
        assert_ok(launch(count, SHAPE(.grid = {3}, .stream = stream), ptxrt_arg_buffer(out)));
        assert_ok(ptxrt_graph_end(stream, &graph, &test_error));
        assert_ok(ptxrt_graph_launch(keep(graph), stream, &test_error));
        assert_elements(out, int, 192);
    }
}

static void a_tile_kernel_takes_a_block_of_one(void **state) {
    ptxrt_kernel *mark = kernel_of(load("tile", "cubin"), "mark");
    const ptxrt_launch_options shapes[] = {SHAPE(.grid = {3}), SHAPE(.grid = {3}, .block = {1}),
                                           ptxrt_threads(3)};
    for (size_t i = 0; i < COUNT(shapes); i++) {
        ptxrt_buffer *out = zeros(PTXRT_I32, 16);
        assert_ok(launch(mark, shapes[i], ptxrt_arg_buffer(out)));
        assert_elements(out, int, 1, 2, 3, 0);
    }
}

static ptxrt_texture *new_texture(const ptxrt_texture_options *options) {
    ptxrt_texture *texture;
    assert_ok(ptxrt_texture_create(test_device, options, &texture, &test_error));
    return texture;
}

/* The module alone then keeps the texture alive. */
static void bind(ptxrt_module *module, const char *name, const ptxrt_texture_options *options) {
    ptxrt_texture *texture = new_texture(options);
    assert_ok(ptxrt_module_set_texture(module, name, texture, &test_error));
    ptxrt_release(texture);
}

static void a_texture_reference_is_bound_by_name(void **state) {
    for (size_t i = 0; i < form_count(); i++) {
        ptxrt_module *module = load("references", forms[i]);
        ptxrt_kernel *fetch = kernel_of(module, "fetch"), *sample = kernel_of(module, "sample");
        ptxrt_buffer *out = zeros(PTXRT_F32, 4);
        ptxrt_buffer *data = holding(PTXRT_F32, (float[16]){1, 2, [8] = 11, 12}, 64);
        assert_counts(kernel_of(module, "plain"), ONE, 9);
        assert_fails(launch(fetch, ONE, ptxrt_arg_buffer(out)), PTXRT_ERROR_INVALID, "line",
                     "no texture is bound");

        bind(module, "line",
             TEXTURE(.type = PTXRT_F32, .width = 16, .buffer = data,
                     .address = {PTXRT_ADDRESS_BORDER}));
        assert_ok(launch(fetch, ONE, ptxrt_arg_buffer(out)));
        assert_elements(out, float, 2);
        assert_fails(launch(sample, ONE, ptxrt_arg_buffer(out)), PTXRT_ERROR_INVALID, "image");
        bind(module, "image",
             TEXTURE(.flags = PTXRT_TEXTURE_LINEAR_FILTER, .type = PTXRT_F32, .width = 2,
                     .height = 2, .buffer = data, .pitch = 32));
        assert_ok(launch(sample, ONE, ptxrt_arg_buffer(out)));
        assert_elements(out, float, 6.5F);

        assert_ok(ptxrt_module_set_texture(module, "line", NULL, &test_error));
        assert_fails(launch(fetch, ONE, ptxrt_arg_buffer(out)), PTXRT_ERROR_INVALID, "line");
    }
}

static void one_array_serves_a_surface_and_a_texture_reference(void **state) {
    for (size_t i = 0; i < form_count(); i++) {
        ptxrt_module *module = load("references", forms[i]);
        ptxrt_texture *array = keep(new_texture(
            TEXTURE(.flags = PTXRT_TEXTURE_SURFACE, .type = PTXRT_F32, .width = 2, .height = 2)));
        ptxrt_buffer *out = zeros(PTXRT_F32, 4);
        assert_ok(ptxrt_module_set_texture(module, "canvas", array, &test_error));
        assert_ok(ptxrt_module_set_texture(module, "image", array, &test_error));
        assert_ok(launch(kernel_of(module, "paint"), ONE, ptxrt_arg_f32(7)));
        assert_ok(launch(kernel_of(module, "sample"), ONE, ptxrt_arg_buffer(out)));
        assert_elements(out, float, 7);
    }
}

static void an_array_scrolls_onto_itself(void **state) {
    enum { W = 256, H = 1024 };
    static int host[H][W];
    for (int i = 0; i < W * H; i++)
        host[i / W][i % W] = i;
    ptxrt_texture *image = keep(new_texture(TEXTURE(.type = PTXRT_I32, .width = W, .height = H)));
    assert_ok(ptxrt_copy_box(REGION(.texture = image), REGION(.host = host), sizeof *host, H, 1,
                             NULL, &test_error));
    assert_ok(ptxrt_copy_box(REGION(.texture = image, .y = 1), REGION(.texture = image),
                             sizeof *host, H - 1, 1, NULL, &test_error));
    assert_ok(ptxrt_copy_box(REGION(.host = host), REGION(.texture = image), sizeof *host, H, 1,
                             NULL, &test_error));
    for (int i = W; i < W * H; i++)
        assert_int_equal(host[i / W][i % W], i - W);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(a_kernel_with_a_block_size_has_a_grid_of_clusters),
        TEST(a_tile_kernel_takes_a_block_of_one),
        TEST(a_texture_reference_is_bound_by_name),
        TEST(one_array_serves_a_surface_and_a_texture_reference),
        TEST(an_array_scrolls_onto_itself),
    };
    return RUN(tests);
}
