/* Uses the types, variables and host arrays of the `bind --embed` output in released/1.1.0, with
 * its own code and with that of `embed`. Users have committed files like those, so never generate
 * them again. */
#include "released/1.1.0/sim.h"
#include "released/1.1.0/sim_cu.h"

#include <stdio.h>

static int use(sim_kernels_t *kernels, ptxrt_error **error) {
    const float gain[2] = {1, 2};
    sim_kernels_Body_t body = {.pos = {0, 0, 0}};
    sim_kernels_Step_t step = {.n = 3, .mode = sim_kernels_Mode_Slow}, last;
    sim_kernels_Packet_t sent = {.word = {.whole = 9}}, received = {.word = {.whole = 0}};
    sim_kernels_Packet_set_low(&sent, 5);
    ptxrt_launch_options one = ptxrt_threads(1);
    int failed = sim_kernels_set_gain(kernels, gain, 2, error) ||
                 sim_kernels_drift_with(kernels, &one, sim_kernels_Body_array(&body, 1), step,
                                        sim_kernels_Mode_Fast, error) ||
                 sim_kernels_get_last(kernels, &last, error) ||
                 sim_kernels_pack(kernels, &one, sim_kernels_Packet_array(&received, 1), &sent,
                                  sizeof sent, error);
    if (!failed)
        printf("%g %d %d %u %d\n", body.pos.x, last.n, last.mode,
               sim_kernels_Packet_get_low(&received), received.word.whole);
    return failed;
}

int main(void) {
    ptxrt_error *error = NULL;
    ptxrt_device *device = NULL;
    ptxrt_module *module = NULL;
    sim_kernels_t loaded = {0}, attached = {0};
    int failed = ptxrt_device_open(NULL, &device, &error) ||
                 sim_kernels_load(device, &loaded, &error) || use(&loaded, &error) ||
                 ptxrt_module_load_memory(device, sim_cu, sim_cu_size, NULL, &module, &error) ||
                 sim_kernels_attach(module, &attached, &error) || use(&attached, &error);
    if (failed)
        fprintf(stderr, "%s\n", ptxrt_error_message(error));
    sim_kernels_release(&loaded);
    sim_kernels_release(&attached);
    ptxrt_release(module);
    ptxrt_release(device);
    ptxrt_release(error);
    return failed;
}
