/* A plug-in that uses ptxrt as it loads, while the loader's lock is held. */
#include "workload.h"

#include <unistd.h>

__attribute__((constructor)) static void construct(void) {
    usleep(300000); /* so that another thread gets to the device first */
    workload_run("cpu");
}
