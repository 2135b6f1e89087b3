/* The CPU device's address space.
 *
 * Device memory has addresses of its own, far apart and not soon reused, so that a stray access
 * hits nothing and can be traced to its buffer. Memory that the host reaches keeps the host's
 * address. Shared, local and constant addresses have 32 bits, and a window each as generic ones. */
#ifndef PRT_CPU_MEMORY_H
#define PRT_CPU_MEMORY_H

#include "cpu/machine/written.h"
#include "cpu/queue/queue.h"

#define PRT_SHARED_WINDOW (UINT64_C(1) << 60)
#define PRT_LOCAL_WINDOW (UINT64_C(2) << 60)
#define PRT_CONST_WINDOW (UINT64_C(3) << 60)
#define PRT_DEVICE_WINDOW (UINT64_C(4) << 60)
#define PRT_HEAP_ALIGNMENT (UINT64_C(1) << 14)

typedef enum prt_cpu_region_kind {
    PRT_REGION_BUFFER,
    PRT_REGION_HOST,
    PRT_REGION_VARIABLE,
    PRT_REGION_CONSTANT,
    PRT_REGION_HEAP /* from a kernel's malloc */
} prt_cpu_region_kind;

typedef struct prt_cpu_region {
    uint64_t address, size;
    char *data;               /* NULL once freed */
    const char *symbol;       /* of a variable that is not freed */
    prt_cpu_written *written; /* of a buffer, or a checked kernel's heap block; else NULL */
    prt_cpu_region_kind kind;
    uint64_t furthest; /* among host regions, the highest end of this and all before it */
} prt_cpu_region;

typedef struct prt_cpu_regions {
    prt_cpu_region *items;
    size_t count, capacity, freed;
    uint64_t next; /* where the next one goes */
} prt_cpu_regions;

enum { PRT_HEAP_CLASSES = 32, PRT_FREED_HOSTS = 64 };

typedef struct prt_cpu_addresses {
    pthread_mutex_t lock;
    prt_cpu_regions device, constant; /* sorted, with recently freed regions left in */
    prt_cpu_regions host;             /* sorted; wrapped ranges may overlap */
    prt_cpu_region freed_hosts[PRT_FREED_HOSTS];
    size_t freed_host_count;
    uint64_t used, limit, heap_used;
    /* What kernels have freed stays allocated until the launch ends, since another worker may still
     * write to it. `frees` tells workers to forget the regions that they have looked up. */
    prt_cpu_regions spare[PRT_HEAP_CLASSES];
    atomic_uint frees;
    atomic_uint_fast64_t unchecked_launches;
    bool is_checking; /* the launch that is running */
} prt_cpu_addresses;

typedef struct prt_cpu_memory {
    prt_memory base;
    char *data;
    void *allocation;          /* NULL if the bytes are someone else's */
    prt_cpu_written *written;  /* its region's */
    bool is_mapped;            /* it has a region of its own */
    bool is_pinned_for_caller; /* who may free the bytes once it is released */
    prt_cpu_task freeing;      /* so that releasing it needs no memory */
} prt_cpu_memory;

void prt_cpu_addresses_init(prt_cpu_addresses *addresses, uint64_t limit);
void prt_cpu_addresses_free(prt_cpu_addresses *addresses);
uint64_t prt_cpu_addresses_used(prt_cpu_addresses *addresses);

/* Zeroed memory. `symbol` is a variable's, and must outlive it. */
ptxrt_status prt_cpu_memory_create(prt_cpu_addresses *addresses, prt_cpu_region_kind kind,
                                   uint64_t size, const char *symbol, prt_cpu_memory **out,
                                   ptxrt_error **error);
ptxrt_status prt_cpu_memory_wrap(prt_cpu_addresses *addresses, uint64_t address, uint64_t size,
                                 prt_cpu_memory **out, ptxrt_error **error);
/* No work that may reach it can be running. */
void prt_cpu_memory_free(prt_cpu_addresses *addresses, prt_cpu_memory *memory);

/* The live region that holds `address`. */
bool prt_cpu_region_at(prt_cpu_addresses *addresses, uint64_t address, prt_cpu_region *out);
/* The region, live or freed, that a bad address was most likely meant for. */
bool prt_cpu_region_near(prt_cpu_addresses *addresses, uint64_t address, prt_cpu_region *out);

/* A kernel's malloc, which gives 0 when the heap is full, and its free, which gives false for an
 * address that malloc did not return or that is already freed. */
uint64_t prt_cpu_heap_allocate(prt_cpu_addresses *addresses, uint64_t size);
bool prt_cpu_heap_free(prt_cpu_addresses *addresses, uint64_t address);
/* Gives freed blocks back to the host, between launches. */
void prt_cpu_heap_trim(prt_cpu_addresses *addresses);

#endif
