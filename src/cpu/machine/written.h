/* Which bytes of a buffer or heap block anything has written. */
#ifndef PRT_CPU_WRITTEN_H
#define PRT_CPU_WRITTEN_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

/* The host's writes only widen one range, so that they cost nothing where no kernel is checked. */
typedef struct prt_cpu_written {
    const char *data;
    uint64_t size;
    uint64_t unchecked_launches;     /* the device's count, when it was made */
    atomic_uint_fast64_t first, end; /* all between counts as written */
    _Atomic(uint8_t *) bits;         /* 1 for each bit that a checked kernel has set */
} prt_cpu_written;

/* NULL when out of memory. */
prt_cpu_written *prt_cpu_written_create(const char *data, uint64_t size,
                                        uint64_t unchecked_launches);
/* These take NULL. */
void prt_cpu_written_free(prt_cpu_written *written);
void prt_cpu_written_clear(prt_cpu_written *written); /* of what kernels have set */
void prt_cpu_written_add(prt_cpu_written *written, const char *to, uint64_t size);

/* Its bits, or NULL if all of it counts as written, as after any kernel that was not checked. */
uint8_t *prt_cpu_written_bits(prt_cpu_written *written, uint64_t unchecked_launches);

#endif
