/* Running a grid as several launches, each too short for a display's watchdog. */
#ifndef PRT_LAUNCH_SPLIT_H
#define PRT_LAUNCH_SPLIT_H

#include "runtime/handles.h"

/* For a launch whose split_ms is not 0. Errors do not name the kernel. */
ptxrt_status prt_check_split(const ptxrt_launch_options *options, bool is_captured,
                             ptxrt_error **error);

/* Waits for the options' stream, and then for every piece of a checked launch. */
ptxrt_status prt_launch_split(ptxrt_kernel *kernel, const ptxrt_launch_options *options,
                              const prt_launch *launch, ptxrt_error **error);

/* No split launch under way queues another piece after this. True if any had begun to. */
bool prt_cancel_splits(ptxrt_device *device);

#endif
