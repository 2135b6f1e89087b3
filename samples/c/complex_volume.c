/* Passes a 3D array of structs to a kernel, with two more structs by value, in a 3D launch.
 * Usage: complex_volume [COMPLEX_VOLUME.PTX] */
#include "sample.h"

enum { WIDTH = 21, HEIGHT = 10, DEPTH = 6 };

typedef struct complex_number {
    float real, imaginary;
} complex_number;

static complex_number cells[DEPTH][HEIGHT][WIDTH];

int main(int argc, char **argv) {
    for (int z = 0; z < DEPTH; z++)
        for (int y = 0; y < HEIGHT; y++)
            for (int x = 0; x < WIDTH; x++)
                cells[z][y][x] = (complex_number){(float)x, (float)y};

    ptxrt_device *device = open_device();
    ptxrt_kernel *turn =
        load_kernel(device, argc > 1 ? argv[1] : PTX_FOLDER "/complex_volume.ptx", "turn");
    ptxrt_buffer *buffer = upload(device, PTXRT_BYTES, cells, sizeof cells);

    complex_number times_i = {0, 1};
    int32_t size[3] = {WIDTH, HEIGHT, DEPTH};
    ptxrt_launch_options shape = {.struct_size = sizeof shape,
                                  .grid = {(WIDTH + 7) / 8, (HEIGHT + 3) / 4, (DEPTH + 3) / 4},
                                  .block = {8, 4, 4}};
    ptxrt_arg args[] = {ptxrt_arg_buffer(buffer), ptxrt_arg_struct(&times_i, sizeof times_i),
                        ptxrt_arg_struct(size, sizeof size)};
    check(ptxrt_launch(turn, &shape, args, 3, &error));
    check(ptxrt_buffer_download(buffer, 0, cells, sizeof cells, NULL, &error));

    int right = 0;
    for (int z = 0; z < DEPTH; z++)
        for (int y = 0; y < HEIGHT; y++)
            for (int x = 0; x < WIDTH; x++)
                right += cells[z][y][x].real == z - y && cells[z][y][x].imaginary == x;
    printf("cells[5][2][7] = %g%+gi; %d of %d cells are right\n", cells[5][2][7].real,
           cells[5][2][7].imaginary, right, WIDTH * HEIGHT * DEPTH);

    ptxrt_release(buffer);
    ptxrt_release(turn);
    ptxrt_release(device);
    return right != WIDTH * HEIGHT * DEPTH;
}
