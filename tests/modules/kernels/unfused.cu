// Halves are multiplied and added by inline PTX, which only the assembler can fuse. Given 0, this
// stores 0 if the product is rounded first.
extern "C" __global__ void halves(int *value) {
    unsigned short a = 0x3c10 + *value, c = 0xbc20 + *value, product, sum;
    asm("mul.f16 %0, %1, %1;" : "=h"(product) : "h"(a));
    asm("add.f16 %0, %1, %2;" : "=h"(sum) : "h"(product), "h"(c));
    *value = sum;
}

extern "C" __global__ void floats(int *value) {
    float a = __int_as_float(0x3f800800 + *value), c = __int_as_float(0xbf801000 + *value);
    *value = __float_as_int(a * a + c);
}

extern "C" __global__ void hungry(volatile int *value) {
    int kept[64];
#pragma unroll
    for (int i = 0; i < 64; i++)
        kept[i] = *value;
#pragma unroll
    for (int i = 64; i--;)
        *value = kept[i];
}
