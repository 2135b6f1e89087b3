/* PTX's types and state spaces. */
#ifndef PRT_PTX_TYPES_H
#define PRT_PTX_TYPES_H

#include "ptx/lexer.h"

typedef enum prt_ptx_type {
    PRT_NO_TYPE,
    PRT_PRED,
    PRT_B8,
    PRT_B16,
    PRT_B32,
    PRT_B64,
    PRT_U8,
    PRT_U16,
    PRT_U32,
    PRT_U64,
    PRT_S8,
    PRT_S16,
    PRT_S32,
    PRT_S64,
    PRT_F16,
    PRT_F16X2,
    PRT_BF16,
    PRT_BF16X2,
    PRT_TF32,
    PRT_F32,
    PRT_F64,
    PRT_E4M3,
    PRT_E5M2,
    PRT_E2M1,
    PRT_E2M3,
    PRT_E3M2,
    PRT_UE4M3,
    PRT_UE8M0,
    PRT_E4M3X2,
    PRT_E5M2X2,
    PRT_E2M1X2,
    PRT_E2M3X2,
    PRT_E3M2X2,
    PRT_UE8M0X2,
    PRT_E4M3X4,
    PRT_E5M2X4,
    PRT_E2M1X4,
    PRT_E2M3X4,
    PRT_E3M2X4,
    PRT_F32X2,
    PRT_U16X2,
    PRT_S16X2,
    PRT_B1,
    PRT_U2,
    PRT_S2,
    PRT_U4,
    PRT_S4,
    PRT_B128,
    PRT_TEXREF,
    PRT_SURFREF,
    PRT_SAMPLERREF,
    PRT_PTX_TYPE_COUNT
} prt_ptx_type;

typedef struct prt_ptx_type_info {
    const char *name;   /* "f32" */
    uint8_t bits;       /* a 6-bit float takes a byte */
    char kind;          /* 'p', 'b', 'u', 's', 'f', or 'o' for a texture, surface or sampler */
    bool is_declarable; /* the others appear only in instructions */
} prt_ptx_type_info;

extern const prt_ptx_type_info prt_ptx_types[PRT_PTX_TYPE_COUNT];

/* The type that a token names, or PRT_NO_TYPE. */
prt_ptx_type prt_ptx_type_of(const prt_token *token);

/* The kind of a variable of this type. Packed and alternate floats are stored as mere bits. */
static inline char prt_ptx_stored_kind(prt_ptx_type type) {
    bool is_plain_float = type == PRT_F16 || type == PRT_F32 || type == PRT_F64;
    if (prt_ptx_types[type].kind == 'f' && !is_plain_float)
        return 'b';
    return prt_ptx_types[type].kind;
}

typedef enum prt_ptx_space {
    PRT_PTX_GENERIC, /* none is named */
    PRT_PTX_GLOBAL,
    PRT_PTX_SHARED,
    PRT_PTX_LOCAL,
    PRT_PTX_CONST,
    PRT_PTX_PARAM,
    PRT_PTX_CLUSTER, /* the shared memory of any block of the cluster */
    PRT_PTX_REG,
    PRT_PTX_TEX
} prt_ptx_space;

/* The state space that a token names, or PRT_PTX_GENERIC. */
prt_ptx_space prt_ptx_space_of(const prt_token *token);

#endif
