// Release 1.1.0 wrote the files beside this one, and those of tests/bind/released/1.1.0, from this
// source. Users keep files like those, so never generate them again.
struct Body {
    float3 pos;
    float4 vel;
};

enum class Mode : short { Slow = -1, Fast = 7 };

struct Step {
    int n;
    float2 at;
    Mode mode;
};

struct Packet {
    unsigned low : 3;
    union Word {
        int whole;
        float part;
    } word;
};

struct View {
    float *data;
    int n;
};

__constant__ float gain[2];
__device__ Step last;
__device__ View view;

extern "C" __global__ void drift(Body *bodies, Step step, Mode mode) {
    bodies[threadIdx.x].pos.x += step.n * gain[1] + (int)mode;
    last = step;
}

extern "C" __global__ void pack(Packet *out, Packet value) { *out = value; }

extern "C" __global__ void scale(View v, float by) {
    v.data[threadIdx.x] *= view.data ? view.data[0]++ : by;
}

extern "C" __global__ void image(int *cells, int width, int height) {
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x < width && y < height)
        cells[y * width + x] += 10 * y + x;
}
