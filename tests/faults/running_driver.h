/* The stand-in driver, changed so that the CPU device loads its modules and runs their kernels.
 * The GPU back end then slices as it does on a GPU, and each slice really runs apart. */
#ifndef TESTS_FAULTS_RUNNING_DRIVER_H
#define TESTS_FAULTS_RUNNING_DRIVER_H

#include <ptxrt.h>
#include <stdatomic.h>

/* Call it after stand_in_install, with no GPU open. Kernels must take one address, of memory on
 * `device`, the CPU device, and uploads and downloads must be of whole variables, on the default
 * stream. */
void running_driver_install(ptxrt_device *device);

extern atomic_uint running_driver_loads;

#endif
