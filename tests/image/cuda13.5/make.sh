#!/bin/sh
# Remakes the fixtures that need a newer nvcc than the tests do.
# Usage: make.sh NVCC, from CUDA 13.5.
set -eu
nvcc=$(realpath "$1")
here=$(realpath "$(dirname "$0")")
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT
cd "$work"

echo 'extern "C" __global__ void k(int *out) { *out = 7; }' >k.cu
"$nvcc" -fatbin --concat -G k.cu -o "$here/concat_debug.fatbin" \
    '-gencode=arch=compute_100,code=[sm_100,compute_100]' \
    '-gencode=arch=compute_120a,code=[sm_120a,compute_120a]' -gencode=arch=compute_103f,code=sm_103f
"$nvcc" -fatbin --concat -compress-mode=speed k.cu -o "$here/concat_lz4.fatbin" \
    '-gencode=arch=compute_75,code=[sm_75,compute_75]' '-gencode=arch=compute_90,code=[sm_90,compute_90]'

echo '__device__ int next(int x) { return x + 1; }' >callee.cu
echo '__device__ int next(int); extern "C" __global__ void k(int *out) { *out = next(2); }' >caller.cu
"$nvcc" -dc callee.cu caller.cu \
    '-gencode=arch=compute_75,code=[sm_75,compute_75]' '-gencode=arch=compute_80,code=[sm_80,compute_80]'
"$nvcc" -dlink -fatbin --concat --relocatable-ptx callee.o caller.o -o "$here/relocatable.fatbin" \
    -gencode=arch=compute_75,code=sm_75 -gencode=arch=compute_80,code=sm_80

printf '#include <cuda_tile.h>\n__tile_global__ void k(float *out) { out[0] = 1; }\n' >tile.cu
"$nvcc" -std=c++20 --enable-tile --tilefatbin -gencode=arch=compute_90,code=compute_90 tile.cu \
    -o "$here/tile.fatbin"

cat >static.cu <<'END'
static __global__ void init(int *out) { *out = VALUE; }
template <class T> __global__ void fill(T *out) { *out = 8; }
inline __global__ void both(int *out) { *out = 9; }
void start(int *out) { init<<<1, 1>>>(out), fill<<<1, 1>>>(out), both<<<1, 1>>>(out); }
END
for value in 1 2; do
    "$nvcc" -w -fatbin -Xfatbin -compress-all -DVALUE=$value static.cu -o "$here/static$value.fatbin" \
        -gencode=arch=compute_90,code=sm_90 -gencode=arch=compute_75,code=compute_75
done
