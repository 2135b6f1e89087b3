/* PTX modules, linked and decoded for the CPU device. */
#ifndef PRT_CPU_PROGRAM_H
#define PRT_CPU_PROGRAM_H

#include "cpu/machine/memory.h"
#include "cpu/op.h"
#include "cpu/texture/handles.h"
#include "image/image.h"
#include "report/report.h"
#include "signature/dwarf/dwarf.h"

/* Every shared variable has a slot of the shared address space, so that an access cannot stray from
 * one into the next. A kernel packs the slots that it reaches into its blocks' memory.
 * No two kernels run together, so all use the same few slots for what their own bodies declare. */
enum {
    PRT_SLOT_SHIFT = 19,
    PRT_DYNAMIC_SLOT = 0,
    PRT_RESERVED_SLOT = 1, /* scratch space that cooperative groups expect of the system */
    PRT_FIRST_OWN_SLOT = 2,
    PRT_OWN_SLOTS = 32,
    PRT_FIRST_COMMON_SLOT = PRT_FIRST_OWN_SLOT + PRT_OWN_SLOTS,
    PRT_COMMON_SLOTS = 8000, /* so that every slot's address has 32 bits */
    PRT_RESERVED_SHARED = 1024,
    PRT_MAX_SHARED = 227 * 1024,
    PRT_MAX_THREADS = 1024,
    PRT_MAX_LOCAL = 512 * 1024, /* for each thread */
    PRT_MAX_FRAMES = 64 << 20,  /* bytes of registers for each warp */
    PRT_MAX_PARAM_BLOCK = 32764,
    PRT_PARAM_BASE = 0x40000000, /* the local address of the kernel's parameters */
    PRT_FUNCTION_BASE = 0x70000000,
    PRT_FUNCTION_STEP = 16
};

typedef struct prt_cpu_unit {
    prt_source source;               /* holds a reference to its image's code */
    struct prt_cpu_entity *entities; /* one for each item of the index */
    prt_dwarf *dwarf;                /* read only for checks; may be NULL */
    bool has_read_dwarf;
} prt_cpu_unit;

/* Where an argument or a result is, in a caller's frame or a callee's. */
typedef struct prt_cpu_place {
    enum { PRT_IN_ROW, PRT_IN_PREDICATE, PRT_IN_LOCAL } kind;
    uint32_t at; /* a row, or an offset into the frame's local memory */
    uint32_t size;
    uint32_t pitch; /* of a row's lanes */
} prt_cpu_place;

typedef struct prt_cpu_places {
    prt_cpu_place *items;
    uint32_t count;
} prt_cpu_places;

typedef struct prt_cpu_slot {
    uint32_t offset, size;
    prt_span name;
    uint32_t start;     /* where in the slot's addresses it begins; see has_descriptors */
    uint32_t known_set; /* in a checked block, bytes from its start that are all set */
} prt_cpu_slot;

/* A function that a routine calls or names, or a shared variable that it reaches. */
typedef struct prt_cpu_use {
    struct prt_cpu_use *next;
    struct prt_cpu_entity *function;
    const prt_ptx_declaration *shared;
    uint32_t slot;
} prt_cpu_use;

/* The parts of a kernel's prologue, named for how often each must run. */
typedef enum prt_cpu_stage {
    PRT_ONCE_A_FRAME,
    PRT_ONCE_A_BLOCK,
    PRT_ONCE_A_COLUMN, /* for the warps of a block that have the same %tid.x */
    PRT_STAGES
} prt_cpu_stage;

/* The decoded body of a kernel or function. */
typedef struct prt_cpu_routine {
    prt_arena arena;
    prt_cpu_op *ops;
    const prt_site **sites; /* one for each op */
    size_t op_count;
    size_t stage_ends[PRT_STAGES]; /* of a kernel's prologue, which its first ops are */
    char *constants;
    uint32_t frame_size, local_size, local_alignment;
    uint32_t shadow_count;          /* 0 unless it is checked */
    prt_cpu_places params, results; /* a kernel's are offsets into its parameter block */
    prt_cpu_places common;   /* its copy of the unit's registers, passed at each call and return */
    uint32_t param_size;     /* of that block */
    prt_dwarf_local *locals; /* if it is checked; offsets are into its local memory */
    size_t local_count;
    prt_cpu_use *uses;
    bool calls_indirectly, reads_grid_workspace;
    bool is_variadic; /* its last parameter is an unsized array, and may be left out */
} prt_cpu_routine;

typedef struct prt_cpu_kernel {
    prt_function base;
    struct prt_cpu_program *program;
    const prt_cpu_routine *routine;
    const char *name;
    const prt_ptx_bounds *bounds;
    prt_cpu_slot *slots;
    uint32_t slot_count, dynamic_offset;
    bool reads_grid_workspace; /* as cooperative groups do to synchronise the grid */
} prt_cpu_kernel;

/* A top-level function, kernel or variable. */
typedef struct prt_cpu_entity {
    prt_cpu_unit *unit;
    const prt_ptx_item *item;
    prt_cpu_routine *routine;
    prt_cpu_kernel *kernel;
    prt_cpu_memory *memory;
    prt_cpu_handle *handle; /* of a texture, surface or sampler reference */
    uint32_t slot;          /* of a shared variable; a local one's address */
    bool is_address_taken;
    size_t visit;
    struct prt_cpu_entity *next_to_visit, *next_variable;
} prt_cpu_entity;

typedef struct prt_cpu_program {
    prt_program base;
    prt_cpu_task freeing;
    prt_cpu_addresses *addresses;
    prt_cpu_handles *handles;
    bool checks, uses_avx2;
    /* wgmma's descriptors keep only the low 18 bits of an address, and so lose the slot. In code
     * that may have them, those bits tell variables apart too. Elsewhere a slot's `start` is 0. */
    bool has_descriptors;
    pthread_mutex_t lock; /* held while decoding */
    prt_arena arena;
    prt_cpu_unit *units;
    prt_cpu_entity *entities;
    size_t unit_count, entity_count, visits;
    prt_map exported; /* names to positions in `entities` */
    uint32_t common_slot_count;
    uint32_t local_size; /* of the .local variables outside functions, which start each stack */
    bool knows_addresses_taken;
    prt_cpu_entity *variables; /* all that have memory, those declared in bodies too */
} prt_cpu_program;

/* Links the images and sets up their variables. `*out` is set even on failure, for the caller to
 * free, unless there was no memory for it. */
ptxrt_status prt_cpu_program_link(prt_device *device, prt_cpu_addresses *addresses,
                                  prt_cpu_handles *handles, const ptxrt_image *const *images,
                                  size_t count, const char *name, prt_cpu_program **out,
                                  ptxrt_error **error);
/* No work that may use it can be running. */
void prt_cpu_program_free(prt_cpu_program *program);

/* What a name means in a unit, through linking and aliases; NULL if it is not declared. */
prt_cpu_entity *prt_cpu_resolve(const prt_cpu_program *program, const prt_cpu_unit *unit,
                                prt_span name);
prt_cpu_entity *prt_cpu_find_variable(const prt_cpu_program *program,
                                      const ptxrt_variable *variable);
prt_cpu_entity *prt_cpu_find_kernel(const prt_cpu_program *program,
                                    const ptxrt_signature *signature);
/* Whether a symbol is part of CUDA's device runtime, which device-side launches call. */
bool prt_cpu_is_device_runtime(prt_span name);
/* The address of a function, or of a global or constant variable in its own space; or a reference's
 * handle. */
static inline uint64_t prt_cpu_entity_address(const prt_cpu_program *program,
                                              const prt_cpu_entity *entity) {
    if (entity->handle)
        return entity->handle->number;
    if (!entity->memory)
        return PRT_FUNCTION_BASE + (uint64_t)(entity - program->entities) * PRT_FUNCTION_STEP;
    uint64_t address = entity->memory->base.address;
    return entity->item->variable->space == PRT_PTX_CONST ? (uint32_t)address : address;
}

/* Makes a global or constant variable that a body declares. */
ptxrt_status prt_cpu_add_static(prt_cpu_program *program, prt_cpu_unit *unit,
                                const prt_ptx_declaration *declaration, uint32_t line,
                                prt_cpu_entity **out, ptxrt_error **error);

/* Writes a variable's initialiser to its memory. */
ptxrt_status prt_cpu_initialize(prt_cpu_program *program, const prt_cpu_entity *entity,
                                ptxrt_error **error);

/* Decodes one body into entity->routine. */
ptxrt_status prt_cpu_decode(prt_cpu_program *program, prt_cpu_entity *entity, ptxrt_error **error);
void prt_cpu_routine_free(prt_cpu_routine *routine);

/* Decodes a kernel and all that it reaches, once. */
ptxrt_status prt_cpu_kernel_get(prt_cpu_program *program, const ptxrt_signature *signature,
                                prt_cpu_kernel **out, ptxrt_error **error);

static inline uint64_t prt_cpu_align(uint64_t value, uint64_t alignment) {
    return alignment ? (value + alignment - 1) / alignment * alignment : value;
}

/* A GPU keeps small arrays in registers, where no access is misaligned, so hand-written PTX leaves
 * out .align. */
static inline uint32_t prt_cpu_local_alignment(const prt_ptx_declaration *variable) {
    uint32_t natural = 16;
    while (variable->size % natural)
        natural /= 2;
    return PRT_MAX(natural, variable->alignment);
}

#endif
