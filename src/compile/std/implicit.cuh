/* What nvcc includes unasked, through cuda_runtime.h. */
#if __has_include(<cuda_device_runtime_api.h>) && __has_include(<crt/host_defines.h>)
#define __CUDA_INCLUDE_COMPILER_INTERNAL_HEADERS__
#include <cuda_device_runtime_api.h>
#undef __CUDA_INCLUDE_COMPILER_INTERNAL_HEADERS__
#endif
#include <alloca.h>
#include <cassert>
#include <climits>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
typedef float float_t;
typedef double double_t;
namespace std { using ::float_t; using ::double_t; using ::clock_t; }
#if __has_include(<cuda/std/type_traits>) && __cplusplus >= 201703L
#include <limits>
#include <type_traits>
#include <utility>
#endif
