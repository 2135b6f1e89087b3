/* What the C tests share. They run on the device that PTXRT_DEVICE names, else on the CPU device,
 * and find their files from the root of the build folder, which is their working directory. */
#ifndef TESTS_SUPPORT_H
#define TESTS_SUPPORT_H

#include <ptxrt_private.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

/* Pass &test_error to the call under one of the assertions below. */
extern _Thread_local ptxrt_error *test_error;

#define assert_ok(call) test_check((call), PTXRT_OK, NULL, __FILE__, __LINE__)
/* The call must fail with `status`, and its message hold each of the strings. */
#define assert_fails(call, status, ...)                                                            \
    test_check((call), status, (const char *[]){__VA_ARGS__, NULL}, __FILE__, __LINE__)

void test_check(ptxrt_status got, ptxrt_status expected, const char *const *phrases,
                const char *file, int line);

/* Group set-up and tear-down that open and release test_device. */
extern ptxrt_device *test_device;
int test_open_device(void **state);
int test_release_device(void **state);

/* Skip the test, visibly, on the other kind of device. */
bool test_on_gpu(void);
void test_needs_gpu(void);
void test_needs_cpu(void);

/* These fail the test on any error. `data` may be NULL, for a buffer of zeros. */
ptxrt_buffer *test_buffer(ptxrt_type type, const void *data, uint64_t size);
ptxrt_kernel *test_kernel(const char *path, const char *name);
ptxrt_kernel *test_kernel_from_text(const char *ptx, const char *name);

/* A NULL value removes the variable. */
void test_set_environment(const char *name, const char *value);

#endif
