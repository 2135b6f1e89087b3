"""Source that nvcc -ptx takes."""

import shutil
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
    ptxrt.fails(1, "run k.cu k --threads 1 out:i32:1", "nvcc -ptx")


def test_host_code_in_a_header_is_sent_to_nvcc(ptxrt):
    save("v.h", "#define VALUE 1\nvoid greet() { std::cout << 1; }")
    save("k.cu", '#include "v.h"' + KERNEL)
    ptxrt.fails(1, "run k.cu k --threads 1", "v.h(2)", "nvcc -ptx")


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
