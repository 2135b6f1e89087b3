// The kernels of ordinary.cu, in OpenCL.
#define K __kernel void
#define X ((int)get_global_id(0))
#define Y ((int)get_global_id(1))
K saxpy(__global float *y, __global const float *x, int n) {
    int i = X;
    if (i < n)
        y[i] += 2 * x[i];
}
K gather(__global float *y, __global const float *x, __global const int *at, int n) {
    int i = X;
    if (i < n)
        y[i] = x[at[i]];
}
K stencil(__global float *o, __global const float *u, int n) {
    int x = X, y = Y, i = y * n + x;
    if (x > 0 && y > 0 && x < n - 1 && y < n - 1)
        o[i] = .2f * (u[i] + u[i - 1] + u[i + 1] + u[i - n] + u[i + n]);
}
K naive(__global float *c, __global const float *a, __global const float *b, int n) {
    int x = X, y = Y;
    float s = 0;
    for (int k = 0; k < n; k++)
        s += a[y * n + k] * b[k * n + x];
    c[y * n + x] = s;
}
K tiled(__global float *c, __global const float *a, __global const float *b, int n) {
    __local float p[16][16], q[16][16];
    int x = X, y = Y, i = get_local_id(1), j = get_local_id(0);
    float s = 0;
    for (int t = 0; t < n; t += 16) {
        p[i][j] = a[y * n + t + j];
        q[i][j] = b[(t + i) * n + x];
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int k = 0; k < 16; k++)
            s += p[i][k] * q[k][j];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    c[y * n + x] = s;
}
K mandelbrot(__global int *o, int n) {
    float a = X * 3.f / n - 2, b = Y * 3.f / n - 1.5f, r = 0, m = 0;
    int k = 0;
    for (; k < 2000 && r * r + m * m < 4; k++) {
        float t = r * r - m * m + a;
        m = 2 * r * m + b;
        r = t;
    }
    o[Y * n + X] = k;
}
K nbody(__global float *f, __global const float *p, int n) {
    int i = X;
    float s = 0, x = p[i];
    for (int j = 0; j < n; j++) {
        float d = p[j] - x;
        s += d * rsqrt(d * d + .1f);
    }
    f[i] = s;
}
