/* Written by `ptxrt embed`; do not edit. Load the module with
 *     ptxrt_module_load_memory(device, sim_cu, sim_cu_size, NULL, &module, &error) */
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif
#ifndef PTXRT_EMBED_ROWS
extern const unsigned char sim_cu[]; /* aligned to 16, and followed by a NUL */
#endif
extern const uint64_t sim_cu_size;
#ifdef __cplusplus
}
#endif
