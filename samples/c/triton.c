/* Launches a kernel that was written in Triton, with no Python. Usage: triton [SOFTMAX.PTX] */
#include "sample.h"

#include <math.h>

enum { ROWS = 8, COLUMNS = 200 };
/* Triton reports this beside the PTX, not in it; see the top of softmax_triton.ptx. */
enum { SHARED_BYTES = 16 };

static float x[ROWS][COLUMNS], y[ROWS][COLUMNS];

static int count_right(int row) {
    double sum = 0;
    int right = 0;
    for (int c = 0; c < COLUMNS; c++)
        sum += expf(x[row][c]);
    for (int c = 0; c < COLUMNS; c++)
        right += fabs(y[row][c] / (expf(x[row][c]) / sum) - 1) < 1e-5;
    return right;
}

int main(int argc, char **argv) {
    for (int row = 0; row < ROWS; row++)
        for (int c = 0; c < COLUMNS; c++)
            x[row][c] = 3 * sinf((float)(row * COLUMNS + c));

    ptxrt_device *device = open_device();
    ptxrt_kernel *softmax =
        load_kernel(device, argc > 1 ? argv[1] : PTX_FOLDER "/softmax_triton.ptx", "softmax");
    ptxrt_buffer *in = upload(device, PTXRT_F32, x, sizeof x), *out;
    check(ptxrt_buffer_create(device, PTXRT_MEMORY_DEVICE, PTXRT_F32, sizeof y, &out, &error));

    /* One program for each row. The PTX fixes the block size, so that is left out. Triton adds two
     * pointers to scratch memory, which this kernel does not use. */
    ptxrt_launch_options shape = {
        .struct_size = sizeof shape, .grid = {ROWS}, .shared = SHARED_BYTES};
    ptxrt_arg args[] = {ptxrt_arg_buffer(out), ptxrt_arg_buffer(in), ptxrt_arg_i32(COLUMNS),
                        ptxrt_arg_null(), ptxrt_arg_null()};
    check(ptxrt_launch(softmax, &shape, args, 5, &error));
    check(ptxrt_buffer_download(out, 0, y, sizeof y, NULL, &error));

    int right = 0;
    for (int row = 0; row < ROWS; row++)
        right += count_right(row);
    printf("softmax: %d of %d values are right\n", right, ROWS * COLUMNS);

    void *handles[] = {device, softmax, in, out};
    for (size_t i = 0; i < sizeof handles / sizeof *handles; i++)
        ptxrt_release(handles[i]);
    return right != ROWS * COLUMNS;
}
