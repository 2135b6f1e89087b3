"""Which variables a source has, and their types."""

import json
from pathlib import Path

import pytest
from sources import KERNEL, save

RUN = "run k.cu k --threads 1 out:i32:1"


def variables(ptxrt, *words):
    listed = json.loads(ptxrt.result("list --json", *words).stdout)
    return {v["name"]: v.get("dtype") for image in listed["images"] for v in image["globals"]}


CONSTANTS = """
const int host = 1;
constexpr int table[2] = {2, 3};
__device__ const int device = 4;
__constant__ const int constant = 5;
class C { static constexpr int hidden = 6; public: static constexpr int shown = hidden; };
template <class T> struct Size { static constexpr int value = sizeof(T); };
namespace { const int unnamed = 7; }
__device__ int real;
#define VALUE host + table[*out] + device + constant + C::shown + Size<int>::value + unnamed + real
"""


@pytest.mark.parametrize(
    "option", ["-DPLAIN", "--nvrtc=-w", "--nvrtc=-G", "--nvrtc=-rdc=true", "--nvrtc=-std=c++11"]
)
def test_constants_are_not_variables(ptxrt, value, option):
    save("k.cu", CONSTANTS + KERNEL)
    assert variables(ptxrt, "k.cu", option) == {"real": "i32"}
    assert value(option, "--set", "real=100") == 129
    for name in ["host", "table", "device", "constant"]:
        ptxrt.fails(1, f"{RUN} {option} --set {name}:i32=9", f"no variable named '{name}'")


def test_table_in_constant_memory_may_be_filled(value):
    save("k.cu", "__constant__ const int t[2] = {1, 2};\n#define VALUE t[*out]" + KERNEL)
    assert value("--set", "t=8,9") == 8


def test_toolkit_brings_no_variables(ptxrt):
    text = "#include <algorithm>\n#include <cooperative_groups.h>\n#define VALUE cuda::own"
    save("k.cu", "namespace cuda { __device__ int own; }\n" + text + KERNEL)
    assert variables(ptxrt, "k.cu") == {"cuda::own": "i32"}
    ptxrt("compile k.cu -o k.ptx")
    assert Path("k.ptx").read_text().count("\n.global ") == 1


TYPED = """
#include <cuda_bf16.h>
#include <cuda_fp16.h>
__constant__ float coef[4];
static __constant__ double grid[2][3];
__device__ __half h;
__device__ __nv_bfloat16 b[2];
__device__ float4 v;
namespace ns { __device__ volatile long long flags[2]; }
template <class T> __device__ T each[2];
struct Pair { int n; float x; };
__device__ Pair pair;
__device__ char storage[8];
__device__ const float *pointers[2];
#define VALUE coef[1] + grid[0][0] + each<unsigned>[0]
"""


def test_variables_have_the_types_of_the_source(ptxrt, value):
    save("k.cu", TYPED + KERNEL)
    types = {"coef": "f32", "grid": "f64", "h": "f16", "b": "bf16", "v": "f32", "ns::flags": "i64"}
    types |= {"each<unsigned int>": "u32", "pair": None, "storage": "i8", "pointers": "u64"}
    ptxrt("compile k.cu -o k.ptx")
    assert variables(ptxrt, "k.cu") == variables(ptxrt, "k.ptx") == types
    assert value("--set", "coef=1,2,3,4") == 2
    for wrong in ["coef:i32=1,2,3,4", "grid:f32=1,2", "h:bf16=1", "v:i32=1,2,3,4"]:
        ptxrt.fails(1, f"{RUN} --set {wrong}", "cannot hold")


def test_characters_hold_anything(value):
    save("k.cu", "__device__ __align__(4) char s[8];\n#define VALUE ((float *)s)[1]" + KERNEL)
    assert value("--set", "s:f32=1,2") == 2
