// The source of cloth.ptx, which `ptxrt compile` wrote with its types. Neither is ever edited.
enum class Mode { hold, fall };

struct Body {
    float3 pos;
    float4 vel; // at 16, after padding
};

struct Step {
    float dt;
    Mode mode;
    unsigned sticky : 1;
    unsigned rounds : 3;
};

__constant__ float gain, weights[3];
__constant__ Step usual;
__device__ unsigned moved;

extern "C" __global__ void drift(Body *bodies, Step step, int count) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= count || step.mode == Mode::hold)
        return;
    bodies[i].pos.x += step.rounds * step.dt * gain * bodies[i].vel.x;
    bodies[i].pos.y += usual.dt;
    atomicAdd(&moved, 1);
}

extern "C" __global__ void shade(float *out, const float *in, Mode mode, int width, int height) {
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x < width && y < height)
        out[y * width + x] = in[y * width + x] * (mode == Mode::fall ? weights[y] : 1);
}
