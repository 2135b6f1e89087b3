// kernels.fatbin holds this and its types, as ptxrt 1.1.0 wrote it:
//   ptxrt compile kernels.cu --arch sm_90,compute_90,compute_75 -o kernels.fatbin
enum Kind { Rock = -1, Gas = 2 };

struct Body {
    float3 position;
    Kind kind;
    double mass;
};

struct Node {
    Node *next;
    union {
        int whole;
        float real;
    };
    unsigned low : 3, high : 7;
};

__constant__ short weights[2];
__device__ Node root;

extern "C" __global__ void drift(Body *bodies, const float *speeds, Body step, int count) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < count) {
        bodies[i].position.x += speeds[i] * step.position.x;
        bodies[i].mass += step.mass * weights[bodies[i].kind == Gas];
    }
}

__global__ void number(int *cells, int width, int height) {
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x < width && y < height)
        cells[y * width + x] = 10 * y + x + root.high;
}
