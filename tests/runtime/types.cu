// One empty kernel for each type that a launch can check, and variables of several types.
#include <cuda/std/array>
#include <cuda/std/complex>
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_fp8.h>

struct Particle {
    float x, y;
};
using Rows = const float (*)[4];
using Planes = short (*)[2][3];
using Words = char (*)[16];
using Complex = cuda::std::complex<float>;
using Triple = cuda::std::array<float, 3>;
using Matrix = cuda::std::array<cuda::std::array<Complex, 2>, 2>;

#define TAKES(name, type)                                                                          \
    __global__ void name(type) {}
TAKES(half_pointer, const __half *)
TAKES(bfloat_pointer, __nv_bfloat16 *__restrict__)
TAKES(half2_pointer, __half2 *)
TAKES(bfloat2_pointer, __nv_bfloat162 *)
TAKES(fp8_pointer, __nv_fp8_e4m3 *)
TAKES(float4_pointer, const float4 *)
TAKES(double2_pointer, double2 *)
TAKES(int3_pointer, int3 *)
TAKES(uint4_pointer, uint4 *)
TAKES(short2_pointer, short2 *)
TAKES(uchar4_pointer, uchar4 *)
TAKES(rows_pointer, Rows)
TAKES(planes_pointer, Planes)
TAKES(words_pointer, Words)
TAKES(pointer_pointer, float **)
TAKES(complex_pointer, Complex *)
TAKES(array_pointer, Triple *)
TAKES(matrix_pointer, Matrix *)
TAKES(struct_pointer, Particle *)
TAKES(half_value, __half)
TAKES(half2_value, __half2)
TAKES(float1_value, float1)
TAKES(float2_value, float2)
TAKES(float4_value, float4)
TAKES(double2_value, double2)
TAKES(int2_value, int2)
TAKES(uchar4_value, uchar4)
TAKES(struct_value, Particle)

template <typename T> __global__ void qualified_pointer(const T *) {}
template __global__ void qualified_pointer<volatile float>(const volatile float *);

__constant__ float gain;
__constant__ float taps[4];
__device__ int counter;
__device__ double total;
__device__ char raw[16];
