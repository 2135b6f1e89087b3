/* A CUDA driver whose one GPU, an sm_89, is a CPU device of its own. The GPU back end slices and
 * rewrites PTX as it does on a GPU, and the result really runs, under the CPU device's checks.
 *
 * Work is asynchronous, but kernels run one at a time, in the order of their launches. Machine
 * code, textures and captures are refused. */
#ifndef TESTS_RUNNING_DRIVER_H
#define TESTS_RUNNING_DRIVER_H

#include <stdatomic.h>

typedef struct {
    /* NULL, or a folder that gets each PTX text, as HASH.ptx or, if it is linked, HASH.part.ptx. */
    const char *ptx_folder;
    int arch;            /* to claim; kernels that the CPU device refuses load, but cannot be got */
    int resident_blocks; /* on its one processor, which is the smallest piece of a split grid */
    atomic_bool claims_capture; /* of every stream, whose work runs all the same */

    atomic_uint loads, launches;
    /* Faults that the CPU device found, code that it refused, misused calls and leaks. Each is also
     * printed. After a fault all work fails, as on a GPU, until the driver is installed again. */
    atomic_uint complaints;
} running_driver_state;

extern running_driver_state running_driver;

/* Puts it in the driver's place, with no GPU open. The environment's RUNNING_DRIVER_PTX sets
 * `ptx_folder`, and RUNNING_DRIVER_BLOCKS `resident_blocks`. */
void running_driver_install(void);

#endif
