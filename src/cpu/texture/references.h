/* The texture, surface and sampler references that a module declares. */
#ifndef PRT_CPU_REFERENCES_H
#define PRT_CPU_REFERENCES_H

#include "cpu/lower/program.h"

/* Gives the entity a handle, if it defines a reference. */
ptxrt_status prt_cpu_add_reference(prt_cpu_program *program, prt_cpu_entity *entity,
                                   ptxrt_error **error);

#endif
