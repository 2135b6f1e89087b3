/* Random PTX modules, with each way in which kernels can share something or merely seem to. */
#ifndef TESTS_FAULTS_MODULE_MAKER_H
#define TESTS_FAULTS_MODULE_MAKER_H

#include "base/text.h"

#include <stdint.h>

/* The kernels are k0 and up, and the variables g0 and up and c0 and up, each of four words. */
enum { KERNEL_COUNT = 8, GLOBAL_COUNT = 6, CONSTANT_COUNT = 3, DYNAMIC_SHARED = 64 };

/* Each kernel is for one thread, and takes a pointer to this, zeroed at first. It stirs `value`. */
typedef struct mailbox {
    uint32_t value, padding;
    uint64_t function, global, constant; /* addresses that one kernel leaves for another */
} mailbox;

void make_module(prt_text *out);

#endif
