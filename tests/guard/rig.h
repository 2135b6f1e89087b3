/* What the guard's tests share. Their GPU is the real one if PTXRT_DEVICE names one, and else the
 * running driver's. */
#ifndef TESTS_GUARD_RIG_H
#define TESTS_GUARD_RIG_H

#include "helpers.h"

#include "cuda/driver.h"

#define CORPUS(file) "tests/guard/" file
#define BEHAVIOUR CORPUS("behaviour.ptx")

/* The corpus's kernels take (int *a, int *b, int i, int n), where a[k] = k and b[k] = 1000 + k. */
enum { A_COUNT = 1024, B_COUNT = 250 };
/* As n: a spin that only the guard ends. On a real GPU it ends by itself, within seconds. */
enum { ENDLESS = -1 };

typedef struct {
    ptxrt_device *device;
    ptxrt_buffer *a, *b;
    ptxrt_launch_options options;
    ptxrt_arg args[4];
    uint32_t count;
} setting;

typedef struct {
    const char *title, *kernel;
    const char *phrase; /* of a bug's report */
    int i, n;
    uint32_t blocks, threads; /* by default 4 of 64, or in hand-written PTX 1 of 1 */
    uint32_t shared;
    void (*arrange)(setting *s); /* optional: changes the usual arguments and shape */
    bool is_by_hand;
    /* It would hang if the guard failed, or depends on what lies beside a buffer. */
    bool is_simulated_only;
    /* The report's first two lines may differ from the CPU device's, but for the phrase. */
    bool is_loose;
} corpus_case;

extern ptxrt_device *cpu_device;
bool is_gpu_real(void);
void needs_real_gpu(void);
void needs_running_driver(void);
/* Pushes the GPU's context, as another library would. */
const prt_driver *enter_driver(void);

/* test_device is the GPU. The program's argument, if any, is a pattern for the tests to run. */
#define GUARD_TEST(name) cmocka_unit_test_setup_teardown(name, open_gpu, close_gpu)
int open_gpu(void **state);
int close_gpu(void **state);
int run_guard_tests(const struct CMUnitTest *tests, size_t count, int argc, char **argv);
/* Calls `check` for each case: for STEM.ptx and STEM_debug.ptx, or for STEM_by_hand.ptx. */
int run_corpus(const char *stem, const corpus_case *cases, size_t count,
               void (*check)(const corpus_case *c, const char *path), int argc, char **argv);

/* These are kept. A kernel must be guarded just if it is a GPU's and the flags ask for that. */
ptxrt_module *module_on(ptxrt_device *device, const char *path, uint32_t flags);
ptxrt_kernel *kernel_in(ptxrt_module *module, const char *name);
ptxrt_kernel *kernel_on(ptxrt_device *device, const char *path, const char *name, uint32_t flags);
ptxrt_buffer *counting_buffer(ptxrt_device *device, int32_t memory, int first, size_t count);
/* A guarded kernel of behaviour.cu. */
ptxrt_kernel *guarded(const char *name);
ptxrt_buffer *variable_in(ptxrt_module *module, const char *name);
/* caller.cu and callee.cu, linked. */
ptxrt_module *linked_module(uint32_t flags);

/* Queues `to[at] = value`, given the kernel `store`. */
void queue_store(ptxrt_kernel *store, ptxrt_stream *stream, ptxrt_arg to, int at, int value);

/* Launches the case and waits, leaving any error in test_error. */
ptxrt_status run_case(const corpus_case *c, ptxrt_device *device, const char *path, uint32_t flags,
                      setting *out);
/* Waits for the device. Ends the program if the work hangs, since nothing could be released. */
ptxrt_status finish(ptxrt_device *device);
/* A guarded kernel gives the right results, and no report is left over. */
void assert_gpu_works(void);

/* Arrangements of the second argument. */
void b_as_address(setting *s);
void b_as_null(setting *s);
void b_at_element_100(setting *s);
void b_as_host_array(setting *s);
void b_in_struct(setting *s);
void b_in_memory(setting *s); /* a buffer holds a null pointer, then b's address */
void b_pinned(setting *s);
void b_managed(setting *s);

#endif
