// Names with room for any 64 bytes, which test_inert.py writes over the run of R.
#define ROOM RRRRRRRRRRRRRRRRRRRRRRRRRRRRRRRRRRRRRRRRRRRRRRRRRRRRRRRRRRRRRRRR

extern "C" __global__ void ROOM(int *out) { *out = 1; }

namespace variables {
__device__ int ROOM;
}

namespace types {
struct ROOM {
    int value;
};
} // namespace types

__global__ void typed(types::ROOM *out, types::ROOM in) { out->value = in.value + variables::ROOM; }
