// Never edited. Release 1.1.0 wrote SimKernels.cs from it, with
// ptxrt bind sim.cu --lang csharp --embed --namespace Stored -Iinclude -DSTEP=2
//     --instance 'fill<short>' -o SimKernels.cs
#include "body.h"

__constant__ float gain;
__device__ int counts[2];

extern "C" __global__ void drift(Body *bodies, const float *speed, float4 wind, Mode mode) {
    Body &body = bodies[threadIdx.x];
    body.pos.x += gain * speed[threadIdx.x] + wind.w;
    body.hits[1][0] += STEP;
    body.charge--;
    counts[(int)mode] = 1;
}

template <class T> __global__ void fill(T *cells, int width, int height) {
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x < width && y < height)
        cells[y * width + x] = 10 * y + x;
}
