"""Source that nvcc -ptx takes."""

import shutil
import sys
from pathlib import Path

import pytest
from sources import KERNEL, save

OVERLOADS = """
template <class T> __global__ void f(T *out) { *out = 1; }
template <class T> __global__ void f(T *out, int n) { *out = n; }
namespace ns {
struct Word { int n; };
template <class T> __global__ void g(T *out, Word *) { *out = 3; }
}
"""


@pytest.mark.parametrize("name, standard", [("c", 11), ("c", 17), ("cpp", 17), ("cpp", 20)])
def test_standard_library(ptxrt, name, standard):
    shutil.copy(Path(__file__).with_name(f"{name}_library.cu"), "k.cu")
    result = ptxrt.result(f"run k.cu k --threads 1 out:i32:1 --nvrtc=-std=c++{standard}")
    assert (result.stdout, result.stderr) == ("arg0: 0\n", "")


def test_what_nvcc_includes_unasked(value):
    names = "(INT_MAX < INFINITY) + uint8_t(M_PI) + std::numeric_limits<uint>::digits"
    save("k.cu", f"#define VALUE {names}" + KERNEL)
    assert value() == 36


def test_names_that_need_no_include_draw_no_warning(ptxrt):
    save("k.cu", "#define VALUE ushort(INFINITY > RAND_MAX)" + KERNEL)
    result = ptxrt.result("run k.cu k --threads 1 out:i32:1")
    assert (result.stdout, result.stderr) == ("arg0: 1\n", "")


on_linux = pytest.mark.skipif(sys.platform != "linux", reason="nvcc has these from gcc")


@on_linux
@pytest.mark.parametrize(
    "test",
    [
        "if defined(__GNUC__) && __GNUC__ >= 4",
        "ifdef __linux__",
        "if __BYTE_ORDER__ != __ORDER_BIG_ENDIAN__",
        "if BYTE_ORDER != BIG_ENDIAN",
        "if __BYTE_ORDER != __BIG_ENDIAN",
        "ifdef M_PI",
    ],
)
def test_macros_of_the_platform(value, test):
    save("v.h", f"#{test}\n#define VALUE 1\n#else\n#define VALUE 2\n#endif")
    save("k.cu", '#include "v.h"' + KERNEL)
    assert [value(), value()] == [1, 1]


@on_linux
def test_toolkit_does_not_see_the_platform(ptxrt):
    text = "#include <cooperative_groups.h>\n#include <cuda_fp16.h>\n#include <limits>\n"
    text += "#ifdef __GNUC__\n#define ALIGNED __attribute__((aligned(16)))\n#endif\n"
    save("k.cu", text + "struct ALIGNED P { float x, y, z; };\n#define VALUE sizeof(P)" + KERNEL)
    result = ptxrt.result("run k.cu k --threads 1 out:i32:1")
    assert (result.stdout, result.stderr) == ("arg0: 16\n", "")


@on_linux
def test_source_that_cannot_have_the_platform_does_without(ptxrt):
    save(
        "k.cu", "#ifdef __linux__\n#include <gnu/libc-version.h>\n#endif\n#define VALUE 1" + KERNEL
    )
    result = ptxrt.result("run k.cu k --threads 1 out:i32:1")
    assert result.stdout == "arg0: 1\n"
    assert "without __GNUC__" in result.stderr and "line 2 of k.cu" in result.stderr


@on_linux
@pytest.mark.parametrize(
    "text, expression",
    [
        ("#include <algorithm>\n#include <cstdint>", "std::min(size_t(3), std::uint64_t(4))"),
        ("__device__ int f(long) { return 3; } __device__ int f(int);", "f(int64_t(1))"),
        ("typedef unsigned long uint64_t; typedef unsigned uint;", "uint64_t(2) + ushort(1)"),
    ],
)
def test_int64_is_long_where_it_must_be(value, text, expression):
    save("k.cu", f"{text}\n#define VALUE {expression}" + KERNEL)
    assert value() == 3


def test_int64_keeps_its_symbol_otherwise(ptxrt):
    save("k.cu", "#include <cstdint>\n__global__ void k(int64_t *) {}")
    assert '"_Z1kPx"' in ptxrt("list --json k.cu")


def test_more_of_the_hosts_names(value):
    text = "#include <bits/stdc++.h>\n#include <cuda/std/ctime>\n"
    text += "using namespace std;\n#define VALUE "
    save("k.cu", text + "sqrt(4.f) + time_t(CLOCKS_PER_SEC > 0) + sizeof(M_PIf)" + KERNEL)
    assert value() == 7


def test_complex_numbers_of_thrust(value):
    text = "#include <thrust/complex.h>\n#define VALUE thrust::abs(thrust::complex<float>(3, 4))"
    save("k.cu", text + " + 0.5f" + KERNEL)
    assert value() == 5


def test_missing_header_points_to_nvcc(ptxrt):
    save("k.cu", "#include <gnu/libc-version.h>\n#define VALUE 1" + KERNEL)
    ptxrt.fails(1, "list k.cu --compiler nvrtc", "gnu/libc-version.h", "nvcc -ptx")


def test_intrinsic_of_a_later_chip_points_to_the_target(ptxrt, on_cpu):
    save("k.cu", "#define VALUE __ffma2_rn({}, {}, {}).x" + KERNEL)
    line = "run k.cu k --threads 1 out:i32:1 --compiler nvrtc"
    assert "host compiler" not in ptxrt.fails(1, line, "__ffma2_rn", "-arch=sm_100")


def test_source_may_define_standard_names_itself(ptxrt, value):
    save("k.cu", "typedef long int64_t; enum { INT_MAX = 5 };\n#define VALUE INT_MAX" + KERNEL)
    assert value() == 5
    save("k.cu", "typedef long int64_t; enum { INT_MAX = 5 };" + KERNEL)
    assert "int64_t" not in ptxrt.fails(1, "run k.cu k --threads 1", '"VALUE"')


@pytest.mark.parametrize("own", ["util/math.h", "math.h"])
def test_own_header_leaves_the_standard_one(value, own):
    save(own, "#pragma once\n#include <math.h>\n#define VALUE 10 * M_E")
    save("k.cu", f'#include "{own}"' + KERNEL)
    assert value() == 27


def test_header_beside_the_source_replaces_a_standard_one_only_if_needed(value):
    save("limits.h", "#define INT_MAX 1\n#define OWN 2")
    save("k.cu", "#include <limits.h>\n#define VALUE INT_MAX" + KERNEL)
    assert value() == 2**31 - 1
    save("k.cu", "#include <limits.h>\n#define VALUE INT_MAX + OWN" + KERNEL)
    assert value() == 3


def test_each_inclusion_of_assert_reads_ndebug(ptxrt, value, on_cpu):
    kernel = "#include <assert.h>\n__global__ void k(int *out) { assert(*out == 1); *out = 7; }"
    save("k.cu", "#include <cassert>\n#define NDEBUG\n" + kernel)
    assert value() == 7
    save("k.cu", "#undef NDEBUG\n" + kernel)
    ptxrt.fails(1, "run k.cu k --threads 1 -DNDEBUG out:i32:1", "*out == 1")


def test_overload_is_picked_by_its_parameters(ptxrt):
    save("k.cu", OVERLOADS)
    assert ptxrt("run k.cu 'f<float>(float*, int)' --threads 1 out:f32:1 5") == "arg0: 5\n"
    assert ptxrt("run k.cu 'f<int>(int *)' --threads 1 out:i32:1") == "arg0: 1\n"
    assert (
        ptxrt("run k.cu 'ns::g<int>(int*, ns::Word*)' --threads 1 out:i32:1 in:u8=0,0,0,0")
        == "arg0: 3\n"
    )
    ptxrt.fails(1, "run k.cu 'f<float>' --threads 1 out:f32:1", "by the parameters")
    ptxrt.fails(1, "run k.cu 'ns::g<int>(int*)' --threads 1 out:i32:1", "ns::g<int>(int*)")


HOST_CODE = """
#include <iostream>
#include <vector>
__global__ void k(int *);
constexpr int four() { return 4; }
std::vector<int> results;
namespace ns {
struct Two { int n[2]; }; __device__ int one() { return 1; } void log() { std::cout << "}"; }
// Not a __device__ function, nor a namespace.
template <class T>
__host__ void check(T status) { if (status) throw '{'; }
}
extern "C" {
void launch(int *p) { k<<<1, 1>>>(p); }
}
int main(int, char **) {
#define VALUE sizeof(char[four()]) + sizeof(ns::Two) + ns::one()
    int *p; ns::check(cudaMalloc(&p, 4)); // }
    launch(p);
}"""


def test_host_code_is_left_out(value):
    many = "".join(f"\nint host{i}() {{ return rand(); }}" for i in range(120))
    save("k.cu", HOST_CODE + many + KERNEL)
    assert value() == 13


def test_names_of_the_hosts_library_may_be_brought_in(ptxrt, value):
    text = "#include <chrono>\n#include <iostream>\nusing std::cout; using std::endl;\n"
    text += "using namespace std::chrono;\nusing std::numeric_limits;\n"
    save("k.cu", text + "#define VALUE numeric_limits<int>::digits" + KERNEL + "int main() {}")
    assert value() == 31
    save("k.cu", text + "#define VALUE cout" + KERNEL)
    ptxrt.fails(1, "run k.cu k --threads 1", '"cout" is undefined')


def test_types_of_math_and_time(value):
    save("k.cu", "#include <cmath>\n#define VALUE sizeof(float_t) + std::clock_t(1)" + KERNEL)
    assert value() == 5


def test_overload_that_only_nvcc_marks_for_the_device_is_never_left_out(ptxrt, value):
    text = "#ifdef __NVCC__\n__device__\n#endif\nint f(int) { return 1; }\n"
    text += "__device__ int f(float) { return 2; }\n#define VALUE f(0)" + KERNEL
    save("k.cu", text)
    assert value() == 1
    save("k.cu", text + "int main() { std::cout << 1; }")
    ptxrt.fails(1, "list k.cu --compiler nvrtc", "nvcc -ptx")


def test_the_whole_of_cub_may_be_included(value):
    body = "using W = cub::WarpReduce<int, 1>; __shared__ W::TempStorage s; *out = W(s).Sum(3);"
    save("k.cu", f"#include <cub/cub.cuh>\n__global__ void k(int *out) {{ {body} }}")
    assert value() == 3


def test_fault_gives_its_source_line(ptxrt, on_cpu):
    save("k.cu", "__global__ void k(int *out) {\n\n  out[9] = 1;\n}")
    assert "PTX line" not in ptxrt.fails(1, "run k.cu k --threads 1 out:i32:1", "k.cu:3")
    ptxrt("compile k.cu -o k.ptx")
    assert ".loc" not in Path("k.ptx").read_text()


def test_fault_names_the_copy_that_ran(ptxrt, on_cpu, monkeypatch):
    for folder in [Path("first").absolute(), Path("second").absolute()]:
        save(folder / "k.cu", "__global__ void k(int *out) { out[9] = 1; }")
        monkeypatch.chdir(folder)
        ptxrt.fails(1, "run k.cu k --threads 1 out:i32:1", f"{folder.name}/k.cu:1")
