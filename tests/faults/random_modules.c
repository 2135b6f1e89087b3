/* A random module's cut-out kernels behave as the whole module does. */
#include "subjects.h"

#include "base/file.h"
#include "module_maker.h"
#include "running_driver.h"

#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

enum { STEPS = 24, VARIABLES = GLOBAL_COUNT + CONSTANT_COUNT };

static const char transcript_path[] = "tests/faults/random_modules.txt";
static const char failure_path[] = "tests/faults/random_modules.ptx";

typedef struct {
    ptxrt_device *device;
    uint32_t flags;
} way;

/* Kernels print to stdout, so the rest of what is observed goes there too. */
static ptxrt_status run_kernel(ptxrt_module *module, unsigned number, ptxrt_buffer *box) {
    char name[16];
    (void)snprintf(name, sizeof name, "k%u", number);
    ptxrt_launch_options options = ptxrt_blocks(1, 1);
    options.shared = DYNAMIC_SHARED;
    ptxrt_kernel *kernel = NULL;
    uint32_t value = 0;
    ptxrt_status status = ptxrt_module_get_kernel(module, name, &kernel, &test_error);
    if (status == PTXRT_OK)
        status = launch(kernel, options, ptxrt_arg_address(ptxrt_buffer_address(box)));
    if (status == PTXRT_OK)
        status = ptxrt_buffer_download(box, 0, &value, sizeof value, NULL, &test_error);
    printf("%s gives %u\n", name, value);
    ptxrt_release(kernel);
    return status;
}

static ptxrt_status change_variable(ptxrt_module *module, unsigned number) {
    char name[16];
    (void)snprintf(name, sizeof name, "%c%u", number < GLOBAL_COUNT ? 'g' : 'c',
                   number % GLOBAL_COUNT);
    ptxrt_buffer *variable = NULL;
    uint32_t words[4] = {0};
    ptxrt_status status = ptxrt_module_get_variable(module, name, &variable, &test_error);
    if (status == PTXRT_OK)
        status = ptxrt_buffer_download(variable, 0, words, sizeof words, NULL, &test_error);
    printf("%s holds %u %u %u %u\n", name, words[0], words[1], words[2], words[3]);
    for (size_t i = 0; i < COUNT(words); i++)
        words[i] = 3 * words[i] + 1;
    if (status == PTXRT_OK)
        status = ptxrt_buffer_upload(variable, 0, words, sizeof words, NULL, &test_error);
    ptxrt_release(variable);
    return status;
}

/* The same script gives the same steps, which end with a look at every variable. */
static ptxrt_status play(ptxrt_module *module, ptxrt_buffer *box, uint64_t script) {
    ptxrt_status status = PTXRT_OK;
    for (int i = 0; i < STEPS && status == PTXRT_OK; i++)
        status = next_random(&script) % 5
                     ? run_kernel(module, next_random(&script) % KERNEL_COUNT, box)
                     : change_variable(module, next_random(&script) % VARIABLES);
    for (unsigned i = 0; i < VARIABLES && status == PTXRT_OK; i++)
        status = change_variable(module, i);
    return status;
}

static ptxrt_blob *transcribe(const prt_text *ptx, way how, uint64_t script) {
    ptxrt_load_options options = {sizeof options, .flags = how.flags, .name = failure_path};
    ptxrt_module *module;
    ptxrt_buffer *box;
    assert_ok(ptxrt_module_load_memory(how.device, ptx->data, ptx->length, &options, &module,
                                       &test_error));
    assert_ok(ptxrt_buffer_create(how.device, 0, 0, sizeof(mailbox), &box, &test_error));
    assert_ok(ptxrt_buffer_upload(box, 0, &(mailbox){0}, sizeof(mailbox), NULL, &test_error));

    (void)fflush(stdout);
    int saved = dup(STDOUT_FILENO),
        file = open(transcript_path, O_WRONLY | O_CREAT | O_TRUNC, 0600);
    dup2(file, STDOUT_FILENO);
    ptxrt_status status = play(module, box, script);
    (void)fflush(stdout);
    dup2(saved, STDOUT_FILENO);
    close(saved);
    close(file);

    ptxrt_release(module);
    ptxrt_release(box);
    assert_ok(status);
    ptxrt_blob *transcript;
    assert_ok(prt_file_read(transcript_path, 1 << 24, &transcript, &test_error));
    return keep(transcript);
}

/* The reference is the CPU device, which never slices. */
static void compare_ways(ptxrt_device *cpu) {
    static const uint32_t flags[] = {PTXRT_LOAD_WHOLE, 0, PTXRT_LOAD_EAGER};
    prt_text ptx = {0};
    make_module(&ptx);
    assert_true(prt_file_replace(failure_path, ptx.data, ptx.length));
    uint64_t script = random_bits();
    const char *expected = ptxrt_blob_data(transcribe(&ptx, (way){cpu, 0}, script));
    for (size_t i = test_subject != GPU; i < COUNT(flags); i++) {
        const char *got = ptxrt_blob_data(transcribe(&ptx, (way){test_device, flags[i]}, script));
        if (strcmp(got, expected) != 0)
            fail_msg("with flags %u, %s gives\n%s\nbut whole it gives\n%s", flags[i], failure_path,
                     got, expected);
    }
    release_kept(NULL);
    prt_text_free(&ptx);
}

static void cut_out_kernels_behave_as_the_whole_module(void **state) {
    open_subject(state);
    ptxrt_device *cpu;
    assert_ok(ptxrt_device_open("cpu", &cpu, &test_error));
    if (test_subject == STAND_IN) {
        test_release_device(state);
        running_driver_install();
        assert_ok(ptxrt_device_open("gpu", &test_device, &test_error));
    }
    unsigned count = test_subject == GPU || IS_SANITIZED ? 30 : 200;
    for (unsigned i = 0; i < count; i++)
        compare_ways(cpu);
    ptxrt_release(cpu);
    /* Modules that were never cut would prove nothing. */
    if (test_subject == STAND_IN)
        assert_true(running_driver.loads > 6 * count && !running_driver.complaints);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ON(STAND_IN, cut_out_kernels_behave_as_the_whole_module),
        ON(GPU, cut_out_kernels_behave_as_the_whole_module),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
