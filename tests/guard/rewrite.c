/* Has the running driver save what the guard makes of each file, for a GPU of that number.
 *
 *     RUNNING_DRIVER_PTX=FOLDER rewrite ARCH FILE... */
#include "running_driver.h"

#include <ptxrt.h>
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv) {
    running_driver_install();
    running_driver.arch = (int)strtol(argv[1], NULL, 10);
    ptxrt_load_options options = {.struct_size = sizeof options,
                                  .flags = PTXRT_LOAD_GUARD | PTXRT_LOAD_WHOLE};
    ptxrt_error *error = NULL;
    ptxrt_device *device = NULL;
    ptxrt_status status = ptxrt_device_open("gpu", &device, &error);
    for (int i = 2; i < argc && status == PTXRT_OK; i++) {
        ptxrt_module *module = NULL;
        status = ptxrt_module_load(device, argv[i], &options, &module, &error);
        ptxrt_release(module);
    }
    if (status != PTXRT_OK)
        (void)fprintf(stderr, "%s\n", ptxrt_error_message(error));
    ptxrt_release(error);
    ptxrt_release(device);
    return status != PTXRT_OK || running_driver.complaints;
}
