// What the guard is timed on. Each long kernel ends by itself, in a second or less.
#include "ordinary.cu"

K empty(int *c, const int *a, const int *b, int n) {
    if (n < 0)
        *c = *a + *b;
}
K slow(int *o, int n) {
    unsigned v = X;
    for (int i = 0; i < n; i++)
        v = v * v + 12345;
    o[X] = v;
}
K sweep(int *o, int rounds) {
    for (int round = 0; round < rounds; round++)
        for (int i = X; i < 1 << 26; i += gridDim.x * blockDim.x)
            o[i] += round;
}
K brief(int *o, int n) {
    unsigned v = X + n;
#pragma unroll
    for (int i = 0; i < 512; i++)
        v = v * v + 12345;
    o[X % (1 << 20)] = v;
}
