"""--types-from, on code that nvcc built."""

import shutil
from pathlib import Path

import pytest
from typed import DRIFT, STORED, UNKNOWN, embedded, kernels, nvcc, tool, types

pytestmark = pytest.mark.usefixtures("nvrtc")

NAMED = """
template <class T> struct Pair { T a, b; };
template <class T, int N> __global__ void scale(Pair<T> *pairs) { pairs->a *= N; }
template <class T> __global__ void fill(T *first) { *first = 0; }
template <class T> __global__ void fill(T *second, int) { *second = 1; }
template <class F> __global__ void apply(F f) { f(); }
namespace { template <class T> __global__ void hidden(Pair<T> *secret) { secret->a = 1; } }
static __global__ void local(float *own) { *own = 1; }
#ifndef __CUDACC_RTC__
struct Inner {};
#endif
void launch() {
    fill<<<1, 1>>>((Inner **)0);
    scale<float, 2><<<1, 1>>>(nullptr);
    fill<<<1, 1>>>((int *)0);
    fill<<<1, 1>>>((int *)0, 1);
    hidden<double><<<1, 1>>>(nullptr);
    local<<<1, 1>>>(nullptr);
    apply<<<1, 1>>>([] __device__() {});
}
"""


@pytest.fixture(autouse=True)
def source(folder):
    shutil.copy(STORED / "bodies.cu", folder)


def names(ptxrt, line, kernel):
    return sorted(found["params"][0].get("name") or "" for found in kernels(ptxrt, line, kernel))


@pytest.mark.parametrize("kind", ["-ptx", "-cubin", "-fatbin", "-c", "-lib"])
def test_list(ptxrt, kind):
    nvcc(f"{kind} -arch=sm_80 bodies.cu -o built")
    assert types(ptxrt, "built") == UNKNOWN
    assert types(ptxrt, "built --types-from bodies.cu") == DRIFT
    for image in ptxrt.json("list built --types-from bodies.cu")["images"]:
        assert image["globals"][0]["dtype"] == "i16"


@pytest.mark.parametrize("kind", ["ptx", "cubin", "fatbin"])
def test_compile_with_no_target_only_adds_them(ptxrt, kind):
    nvcc(f"-{kind} -arch=sm_80 bodies.cu -o built.{kind}")
    ptxrt(f"compile built.{kind} --types-from bodies.cu -o typed.{kind}")
    assert types(ptxrt, f"typed.{kind}") == DRIFT


def test_run_checks_with_the_sources_macros(ptxrt):
    Path("k.cu").write_text('extern "C" __global__ void copy(REAL *to) { to[0] = to[1]; }')
    nvcc("-ptx -DREAL=float k.cu")
    line = "run k.ptx copy --threads 1 --types-from k.cu -DREAL=float "
    ptxrt.fails(1, line + "inout:f64=1,2", "(to)")
    result = ptxrt.result(line + "inout:f32=1,2")
    assert "2 2" in result.stdout
    assert "no effect" not in result.stderr


@pytest.mark.parametrize("flags", ["", "-rdc=true"])
def test_instances_and_private_kernels(ptxrt, flags):
    Path("k.cu").write_text(NAMED)
    nvcc(f"-ptx --extended-lambda {flags} k.cu")
    line = "k.ptx --types-from k.cu"
    assert names(ptxrt, line, "scale") == ["pairs"]
    assert names(ptxrt, line, "fill") == ["", "first", "second"]
    assert names(ptxrt, line, "(anonymous namespace)::hidden") == ["secret"]
    assert names(ptxrt, line, "local") == ["own"]
    assert names(ptxrt, line, "apply") == [""]


def test_a_type_of_the_standard_library(ptxrt):
    Path("k.cu").write_text("#include <complex>\n__global__ void f(std::complex<float> *waves) {}")
    nvcc("-ptx k.cu")
    assert names(ptxrt, "k.ptx --types-from k.cu", "f") == ["waves"]


def test_an_instance_is_asked_for_again_once_a_header_has_it(ptxrt):
    Path("k.h").write_text("template <class T> __global__ void f(T *late) {}\n")
    Path("k.cu").write_text('#include "k.h"\n__global__ void g() {}\n')
    Path("all.cu").write_text('#include "k.cu"\ntemplate __global__ void f(int *);\n')
    nvcc("-ptx all.cu")
    for header, name in ("", ""), ("", ""), (Path("k.h").read_text(), "late"):
        Path("k.h").write_text(header)
        assert names(ptxrt, "all.ptx --types-from k.cu", "f") == [name]


def test_each_source_types_its_own_unit(ptxrt):
    for name, number in ("a", "float"), ("b", "double"):
        Path(f"{name}.cu").write_text(
            f"struct P {{ {number} x; }};\n"
            f"static __global__ void init(P *{name}) {{ {name}->x = 1; }}\n"
            f"template <class T> __global__ void only_{name}(T *{name}) {{ *{name} = 1; }}\n"
            f"void {name}() {{ init<<<1, 1>>>(0); only_{name}<int><<<1, 1>>>(0); }}\n"
        )
    nvcc("-lib -gencode arch=compute_75,code=compute_75 a.cu b.cu -o both.a")
    assert names(ptxrt, "both.a --types-from a.cu", "init") == ["", "a"]
    assert names(ptxrt, "both.a --types-from a.cu", "only") == ["", "a"]
    assert names(ptxrt, "both.a --types-from a.cu --types-from b.cu", "init") == ["a", "b"]


@pytest.mark.parametrize(
    ("built", "declared", "phrase"),
    [
        ('extern "C" @f(int a)', 'extern "C" @f(int a, int b)', "number 2 in the source, and 1"),
        ('extern "C" @f(int a)', 'extern "C" @f(double a)', "(a) has 8 bytes in the source, and 4"),
        ('extern "C" @f(float a)', 'extern "C" @f(int a)', "about f: its parameters have other"),
        ("@f(int *a)", "@f(float *a)", "f(float*) in the source, and f(int*) in the code"),
        ("@f(int *a)", "@g(int *a)", "none of its kernels, such as f(int*)"),
    ],
)
def test_a_source_that_disagrees_is_refused(ptxrt, built, declared, phrase):
    for name, text in ("old.cu", built), ("new.cu", declared):
        Path(name).write_text(text.replace("@", "__global__ void ") + " {}\n")
    nvcc("-ptx old.cu")
    ptxrt.fails(1, "list old.ptx --types-from new.cu", "old.ptx", "new.cu", phrase)


def test_an_overload_that_the_source_lacks_is_left_alone(ptxrt):
    Path("part.cu").write_text("__global__ void f(int *mine) {}\n")
    Path("all.cu").write_text('#include "part.cu"\n__global__ void f(float *other) {}\n')
    nvcc("-ptx all.cu")
    assert names(ptxrt, "all.ptx --types-from part.cu", "f") == ["", "mine"]


def test_a_source_that_cannot_be_read(ptxrt):
    ptxrt.fails(1, "list kernels.ptx --types-from missing.cu", "kernels.ptx", "missing.cu")
    Path("bad.cu").write_text("__global__ void f(nothing x) {}")
    ptxrt.fails(1, "list kernels.ptx --types-from bad.cu", "bad.cu does not compile")


@pytest.mark.parametrize(
    "flags",
    [
        "-ptx",
        "-cubin",
        "-fatbin -arch=sm_80",
        "-fatbin -arch=sm_80 -Xfatbin -compress-all",
        "-fatbin -rdc=true -gencode arch=compute_80,code=[lto_80,sm_80,compute_80]",
    ],
)
def test_embed_stores_them(ptxrt, posix, flags):
    nvcc(f"{flags} bodies.cu -o built")
    ptxrt("embed built --types-from bodies.cu --name module -o k.c --depfile k.d")
    Path("typed").write_bytes(embedded("k.c"))
    assert types(ptxrt, "typed") == DRIFT
    assert "bodies.cu" in Path("k.d").read_text()
    before, after = (ptxrt.json(f"list {name}")["images"] for name in ("built", "typed"))
    assert [(i["kind"], i["arch"]) for i in before] == [(i["kind"], i["arch"]) for i in after]
    if "fatbin" in flags and "lto" not in flags:
        assert "drift" in tool("cuobjdump", "-elf", "-ptx", "typed")


@pytest.mark.parametrize("flags", ["-c", "-fatbin -rdc=true -gencode arch=compute_75,code=lto_75"])
def test_compile_stores_them(ptxrt, nvjitlink, flags):
    nvcc(f"{flags} bodies.cu -o built")
    ptxrt("compile built --types-from bodies.cu --arch sm_90 -o k.cubin")
    assert types(ptxrt, "k.cubin") == DRIFT


def test_bind(ptxrt):
    nvcc("-ptx bodies.cu")
    line = "bind bodies.ptx --types-from bodies.cu -DUNUSED --lang python -o -"
    assert "Body" in ptxrt(line)
    assert "Body" in ptxrt(line + " --embed")


def test_an_object_cannot_store_them(ptxrt):
    ptxrt.fails(1, "embed kernels.obj --types-from bodies.cu -o k.c", "none of its kernels")
    nvcc("-c bodies.cu -o k.o")
    ptxrt.fails(1, "embed k.o --types-from bodies.cu -o k.c", "only PTX, a cubin or a fatbin")


def test_no_output_replaces_the_source(ptxrt):
    nvcc("-ptx bodies.cu")
    ptxrt.fails(1, "embed bodies.ptx --types-from bodies.cu -o bodies.cu", "overwrite")
    assert "drift" in Path("bodies.cu").read_text()
