#ifdef _MSC_VER
#define PTXRT_EMBED_ROWS
#endif
/* Written by `ptxrt embed`; do not edit. Load the module with
 *     ptxrt_module_load_memory(device, set_ptx, set_ptx_size, NULL, &module, &error) */
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif
#ifndef PTXRT_EMBED_ROWS
extern const unsigned char set_ptx[]; /* aligned to 16, and followed by a NUL */
#endif
extern const uint64_t set_ptx_size;
#ifdef __cplusplus
}
#endif

const uint64_t set_ptx_size = 193;

#ifdef PTXRT_EMBED_ROWS
#pragma warning(disable : 4295)
#define PTXRT_EMBED_NEXT ,
__declspec(align(16)) const unsigned char set_ptx[][4096] = {
#else
#pragma GCC diagnostic ignored "-Woverlength-strings"
#define PTXRT_EMBED_NEXT
__attribute__((aligned(16))) const unsigned char set_ptx[] = {
#endif
".version 7.0\n.target sm_50\n.address_size 64\n.entry _Z3setPii(.param .u64 to, .param .u32 "
"value) {\n.reg .b64 p;\n.reg .b32 v;\nld.param.u64 p, [to];\nld.param.u32 v, [value];\nst.u3"
"2 [p], v;\nret;\n}\n"
};
#undef PTXRT_EMBED_ROWS
#undef PTXRT_EMBED_NEXT
