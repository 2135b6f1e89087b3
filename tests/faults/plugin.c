/* What unloading.c loads. It links libptxrt.so or, WITH_STAND_IN, holds its own copy of ptxrt. */
#include "workload.h"

#ifdef WITH_STAND_IN
#include "stand_in.h"
#endif

void plugin_look(const char *device);
void plugin_work(const char *device);
void plugin_work_last(const char *device);

static workload live;
static const char *last_device;

/* Uses what needs no thread. Whether the machine has these parts of CUDA does not matter. */
void plugin_look(const char *device) {
    ptxrt_device *opened;
    ptxrt_module *module;
    ptxrt_probe(PTXRT_COMPONENT_DRIVER, NULL, NULL, NULL);
    ptxrt_probe(PTXRT_COMPONENT_NVRTC, NULL, NULL, NULL);
    ptxrt_probe(PTXRT_COMPONENT_NVJITLINK, NULL, NULL, NULL);
    require_ok(ptxrt_device_open(device, &opened, NULL));
    require_ok(ptxrt_module_load(opened, "tests/runtime/kernels.ptx", NULL, &module, NULL));
    ptxrt_release(opened);
    ptxrt_release(module);
}

/* Leaves work queued, and the handles to the destructor. */
void plugin_work(const char *device) {
    workload_release(&live);
    workload_open(&live, device);
    workload_queue(&live);
}

/* Leaves all of the work to the destructor. */
void plugin_work_last(const char *device) { last_device = device; }

__attribute__((constructor)) static void construct(void) {
#ifdef WITH_STAND_IN
    stand_in_install();
#endif
}

__attribute__((destructor)) static void destruct(void) {
    if (last_device)
        workload_run(last_device);
    workload_release(&live);
#ifdef WITH_STAND_IN
    require(!stand_in_verdict());
#endif
}
