/* A form is an opcode with its modifiers, as `ld.global.v2.f32`. It tells what an instruction does.
 */
#ifndef PRT_PTX_FORM_H
#define PRT_PTX_FORM_H

#include "base/memory.h"
#include "ptx/types.h"

/* In the order of their names. */
/* clang-format off */
#define PRT_PTX_OPCODES(X) \
    X(ABS, "abs") X(ACTIVEMASK, "activemask") X(ADD, "add") X(ADDC, "addc") X(ALLOCA, "alloca") \
    X(AND, "and") X(APPLYPRIORITY, "applypriority") X(ATOM, "atom") X(BAR, "bar") \
    X(BARRIER, "barrier") X(BFE, "bfe") X(BFI, "bfi") X(BFIND, "bfind") X(BMSK, "bmsk") \
    X(BRA, "bra") X(BREV, "brev") X(BRKPT, "brkpt") X(BRX, "brx") X(CALL, "call") \
    X(CLUSTERLAUNCHCONTROL, "clusterlaunchcontrol") X(CLZ, "clz") X(CNOT, "cnot") \
    X(COPYSIGN, "copysign") X(COS, "cos") X(CP, "cp") X(CREATEPOLICY, "createpolicy") \
    X(CVT, "cvt") X(CVTA, "cvta") X(DISCARD, "discard") X(DIV, "div") X(DP2A, "dp2a") \
    X(DP4A, "dp4a") X(ELECT, "elect") X(EX2, "ex2") X(EXIT, "exit") X(FENCE, "fence") \
    X(FMA, "fma") X(FNS, "fns") X(GETCTARANK, "getctarank") X(GRIDDEPCONTROL, "griddepcontrol") \
    X(ISSPACEP, "isspacep") X(ISTYPEP, "istypep") X(LD, "ld") X(LDMATRIX, "ldmatrix") \
    X(LDU, "ldu") X(LG2, "lg2") X(LOP3, "lop3") X(MAD, "mad") X(MAD24, "mad24") X(MADC, "madc") \
    X(MAPA, "mapa") X(MATCH, "match") X(MAX, "max") X(MBARRIER, "mbarrier") X(MEMBAR, "membar") \
    X(MIN, "min") X(MMA, "mma") X(MOV, "mov") X(MOVMATRIX, "movmatrix") X(MUL, "mul") \
    X(MUL24, "mul24") X(MULTIMEM, "multimem") X(NANOSLEEP, "nanosleep") X(NEG, "neg") \
    X(NOT, "not") X(OR, "or") X(PMEVENT, "pmevent") X(POPC, "popc") X(PREFETCH, "prefetch") \
    X(PREFETCHU, "prefetchu") X(PRMT, "prmt") X(RCP, "rcp") X(RED, "red") X(REDUX, "redux") \
    X(REM, "rem") X(RET, "ret") X(RSQRT, "rsqrt") X(SAD, "sad") X(SELP, "selp") X(SET, "set") \
    X(SETMAXNREG, "setmaxnreg") X(SETP, "setp") X(SHF, "shf") X(SHFL, "shfl") X(SHL, "shl") \
    X(SHR, "shr") X(SIN, "sin") X(SLCT, "slct") X(SQRT, "sqrt") X(ST, "st") \
    X(STACKRESTORE, "stackrestore") X(STACKSAVE, "stacksave") X(STMATRIX, "stmatrix") \
    X(SUB, "sub") X(SUBC, "subc") X(SULD, "suld") X(SUQ, "suq") X(SURED, "sured") X(SUST, "sust") \
    X(SZEXT, "szext") X(TANH, "tanh") X(TCGEN05, "tcgen05") X(TENSORMAP, "tensormap") \
    X(TESTP, "testp") X(TEX, "tex") X(TLD4, "tld4") X(TRAP, "trap") X(TXQ, "txq") \
    X(VABSDIFF, "vabsdiff") X(VABSDIFF2, "vabsdiff2") X(VABSDIFF4, "vabsdiff4") X(VADD, "vadd") \
    X(VADD2, "vadd2") X(VADD4, "vadd4") X(VAVRG2, "vavrg2") X(VAVRG4, "vavrg4") X(VMAD, "vmad") \
    X(VMAX, "vmax") X(VMAX2, "vmax2") X(VMAX4, "vmax4") X(VMIN, "vmin") X(VMIN2, "vmin2") \
    X(VMIN4, "vmin4") X(VOTE, "vote") X(VSET, "vset") X(VSET2, "vset2") X(VSET4, "vset4") \
    X(VSHL, "vshl") X(VSHR, "vshr") X(VSUB, "vsub") X(VSUB2, "vsub2") X(VSUB4, "vsub4") \
    X(WGMMA, "wgmma") X(WMMA, "wmma") X(XOR, "xor")
/* clang-format on */

#define PRT_PTX_OPCODE(id, name) PRT_OPCODE_##id,
typedef enum prt_ptx_opcode {
    PRT_OPCODE_UNKNOWN,
    PRT_PTX_OPCODES(PRT_PTX_OPCODE) PRT_OPCODE_COUNT
} prt_ptx_opcode;
#undef PRT_PTX_OPCODE

/* Bits that say what is done to a register, or to memory. */
enum { PRT_READ = 1, PRT_WRITTEN = 2 };

/* Where a thread goes next. */
typedef enum prt_ptx_control {
    PRT_GOES_ON, /* as after a call */
    PRT_BRANCHES,
    PRT_LEAVES,    /* its function, or the kernel */
    PRT_MAY_BRANCH /* an unknown instruction goes on, or to any label that it names */
} prt_ptx_control;

enum { PRT_MAX_MODIFIERS = 63, PRT_MAX_ADDRESSES = 3 };

typedef struct prt_ptx_modifier {
    const char *name;  /* without its dot */
    prt_ptx_type type; /* if it names one */
    prt_ptx_space space;
} prt_ptx_modifier;

typedef struct prt_ptx_form {
    prt_span text;
    prt_ptx_opcode opcode;
    const prt_ptx_modifier *modifiers;
    uint32_t modifier_count;
    prt_ptx_type type, source_type; /* the first and the last that it names */
    uint8_t vector;                 /* 1, 2, 4 or 8 */
    prt_ptx_control control;
    uint8_t first_role;                   /* of a first operand that is no address */
    bool writes_second;                   /* all other operands are read */
    uint8_t addresses[PRT_MAX_ADDRESSES]; /* what is done at each address operand, in order */
    uint8_t memory;    /* all that may be done to memory, with or without an address operand */
    bool synchronises; /* it meets other threads, or orders accesses */
} prt_ptx_form;

/* Makes the form that `text` spells, with at most PRT_MAX_MODIFIERS. NULL when out of memory. */
const prt_ptx_form *prt_ptx_form_create(prt_arena *arena, prt_span text);

bool prt_ptx_form_has(const prt_ptx_form *form, const char *modifier);

/* Whether it is a product or a sum of floats that names no rounding. */
bool prt_ptx_may_be_fused(const prt_ptx_form *form);

/* The alignment in bytes that each line of a wmma.load or wmma.store needs. The manual asks for
 * more; this is the widest access that NVIDIA's assembler makes of it, for sm_80 to sm_120. */
unsigned prt_ptx_matrix_alignment(const prt_ptx_form *form);

/* The space of the address operand with that number. A copy names its destination's first. */
prt_ptx_space prt_ptx_address_space(const prt_ptx_form *form, uint32_t address);

#endif
