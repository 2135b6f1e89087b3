/* Runs one kernel through the `bind --embed` and the `embed` output in released/. Users have
 * committed files like those, so never generate them again. */
#include "released/set.h"
#include "released/set_ptx.h"

#include <stdio.h>

static int set(ptxrt_device *device, set_kernels_t *kernels, int value) {
    ptxrt_launch_options one = ptxrt_blocks(1, 1);
    ptxrt_buffer *to = NULL;
    int got = 0;
    int failed =
        ptxrt_buffer_create(device, PTXRT_MEMORY_DEVICE, PTXRT_I32, sizeof got, &to, NULL) ||
        set_kernels_set(kernels, &one, to, value, NULL) ||
        ptxrt_buffer_download(to, 0, &got, sizeof got, NULL, NULL);
    ptxrt_release(to);
    set_kernels_release(kernels);
    return failed ? -1 : got;
}

int main(void) {
    ptxrt_device *device;
    ptxrt_module *module;
    set_kernels_t loaded, attached;
    if (ptxrt_device_open(NULL, &device, NULL) || set_kernels_load(device, &loaded, NULL) ||
        ptxrt_module_load_memory(device, set_ptx, set_ptx_size, NULL, &module, NULL) ||
        set_kernels_attach(module, &attached, NULL))
        return 1;
    ptxrt_release(module);
    printf("%d %d\n", set(device, &loaded, 7), set(device, &attached, 8));
    ptxrt_release(device);
    return 0;
}
