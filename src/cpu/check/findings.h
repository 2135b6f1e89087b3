/* Faults that a checked kernel goes on after. The launch's error lists each once. */
#ifndef PRT_CPU_FINDINGS_H
#define PRT_CPU_FINDINGS_H

#include "cpu/interpret/warp.h"

/* A finding is known by its places in the source, in either order; `other` may be NULL. This is
 * cheap, so ask before wording one. */
bool prt_cpu_is_found(const prt_cpu_block *block, const prt_site *site, const prt_site *other);
void prt_cpu_add_finding(prt_cpu_block *block, const prt_cpu_culprit *culprit,
                         const prt_site *other, const char *what);

/* The same for what a race could have caused, which is listed after the other findings. */
void prt_cpu_add_effect(prt_cpu_block *block, const prt_cpu_culprit *culprit, const prt_site *other,
                        const char *what);

/* An access was left out, so the kernel may never end. It gets a little longer to show more. */
void prt_cpu_limit_run(prt_cpu_run_state *run);

/* Once the workers have ended: the findings, and then what stopped the launch. NULL if neither. */
ptxrt_error *prt_cpu_take_report(prt_cpu_run_state *run);

#endif
