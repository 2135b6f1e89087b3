/* The public header must compile alone, and its structs keep their layout with every compiler. */
#include <ptxrt.h>

#define HAS_SIZE(type, size) typedef char type##_has_its_size[sizeof(type) == (size) ? 1 : -1]

HAS_SIZE(ptxrt_arg, 24);
HAS_SIZE(ptxrt_launch_options, 80);
HAS_SIZE(ptxrt_load_options, 48);
HAS_SIZE(ptxrt_region, 72);
HAS_SIZE(ptxrt_tensor_options, 112);
HAS_SIZE(ptxrt_texture_options, 56);
