/* Linked into a copy of the command, this gives it a GPU that is really the CPU device. */
#include "running_driver.h"

#include <stdlib.h>

__attribute__((constructor)) static void install(void) { running_driver_install(); }

__attribute__((destructor)) static void fail_on_complaints(void) {
    enum { COMPLAINED = 99 };
    if (running_driver.complaints)
        _Exit(COMPLAINED);
}
