/* Adds two vectors with a kernel that is loaded by path. Usage: add [ADD.PTX] */
#include "sample.h"

int main(int argc, char **argv) {
    const char *path = argc > 1 ? argv[1] : PTX_FOLDER "/add.ptx";
    int a[] = {1, 2, 3, 4, 5}, b[] = {110, 220, 330, 440, 550}, c[5];

    ptxrt_device *device = open_device();
    ptxrt_module *module;
    ptxrt_kernel *add;
    check(ptxrt_module_load(device, path, NULL, &module, &error));
    check(ptxrt_module_get_kernel(module, "add", &add, &error));

    ptxrt_launch_options shape = ptxrt_threads(5);
    ptxrt_arg args[] = {ptxrt_arg_output(PTXRT_I32, c, sizeof c),
                        ptxrt_arg_array(PTXRT_I32, a, sizeof a),
                        ptxrt_arg_array(PTXRT_I32, b, sizeof b), ptxrt_arg_i32(5)};
    check(ptxrt_launch(add, &shape, args, 4, &error));
    printf("%d %d %d %d %d\n", c[0], c[1], c[2], c[3], c[4]);

    ptxrt_release(add);
    ptxrt_release(module);
    ptxrt_release(device);
    return 0;
}
