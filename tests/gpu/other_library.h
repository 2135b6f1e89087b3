/* A test's set-up and tear-down for using the driver directly, as another library would. */
#ifndef TESTS_OTHER_LIBRARY_H
#define TESTS_OTHER_LIBRARY_H

#include "cuda/driver.h"
#include "helpers.h"

#define PTX "tests/gpu/kernels.ptx"
#define assert_driver(call) assert_int_equal((call), CUDA_SUCCESS)

static const prt_driver *cu;

static inline int enter_context(void **state) {
    return test_on_gpu() && (prt_driver_start(&cu, NULL) ||
                             cu->CtxPushCurrent((CUcontext)(uintptr_t)ptxrt_native(test_device)));
}

static inline int leave_context(void **state) {
    release_kept(state);
    return cu && cu->CtxPopCurrent(&(CUcontext){0});
}

#define BESIDE(name) cmocka_unit_test_setup_teardown(name, enter_context, leave_context)

/* That tool runs kernels one at a time, and breaks captures by waiting when code is loaded. */
static inline void skip_under_compute_sanitizer(void) {
    if (getenv("TEST_COMPUTE_SANITIZER"))
        skip();
}

static inline ptxrt_buffer *new_buffer(int32_t memory, uint64_t size) {
    ptxrt_buffer *buffer;
    assert_ok(ptxrt_buffer_create(test_device, memory, 0, size, &buffer, &test_error));
    return buffer;
}

#endif
