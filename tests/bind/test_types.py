"""Wrappers of kernels whose types are known. C# and Fortran run them in their own folders."""

import ctypes.util
import importlib.util
import json
import random
import re
import runpy
import shutil
import sys
from pathlib import Path

import pytest
from test_bind import BUILD, COMMAND, HERE, bind, compile_c, run, scratch_folder  # noqa: F401

import ptxrt

SHAPES, NAMES = HERE / "shapes.cu", HERE / "names.cu"
RESULTS = (HERE / "shapes.txt").read_text()


@pytest.fixture(scope="module", autouse=True)
def needs_nvrtc():
    if not json.loads(run(COMMAND, "devices", "--json"))["nvrtc"]["found"]:
        pytest.skip("needs NVRTC")


def bind_for_c():
    bind(SHAPES, "c", "shapes.h", "--name", "k")
    bind(SHAPES, "c", "again.h", "--name", "again")
    bind(NAMES, "c", "names.h", "--embed")


def bind_text(source, language, output, *options):
    Path("k.cu").write_text(source)
    return bind(Path("k.cu").resolve(), language, output, *options)


def bind_described(description, language):
    """Binds a kernel of one pointer whose types no compiler would write."""
    library = ctypes.util.find_library("xxhash") or pytest.skip("needs libxxhash")
    xxh3 = ctypes.CDLL(library).XXH3_64bits
    xxh3.restype, xxh3.argtypes = ctypes.c_uint64, [ctypes.c_char_p, ctypes.c_size_t]
    code = ".version 7.0\n.target sm_50\n.address_size 64\n.entry k(.param .u64 p) { ret; }\n"
    hashes = " ".join(f"{xxh3(t.encode(), len(t)):016x}" for t in (description + "\n", code, ""))
    lines = "".join(f"//|{line}\n" for line in description.splitlines())
    Path("k.ptx").write_text(f"{code}// ptxrt types 1 {hashes}\n{lines}")
    return bind(Path("k.ptx").resolve(), language, "k.out")


@pytest.mark.parametrize(
    ("compiler", "options"),
    [("cc", ["-std=c99", "-O2"]), ("c++", ["-std=c++11", "-xc++"]), ("clang", ["-std=c99"])],
)
def test_c_writes_and_reads_every_field(compiler, options):
    bind_for_c()
    compile_c(HERE / "use_shapes.c", *options, compiler=compiler)
    assert re.fullmatch(RESULTS, run("./program", SHAPES))


@pytest.mark.parametrize("language", ["c", "c++"])
def test_c_types_have_the_same_layout_for_msvc(language):
    bind_for_c()
    Path("use.c").write_text('#include "shapes.h"\n#include "names.h"\n')
    declared = 'extern "C" ' * (language == "c++")
    Path("intrin.h").write_text(
        f"{declared}void *_InterlockedCompareExchangePointer(void *volatile *, void *, void *);\n"
    )
    target = ["--target=x86_64-pc-windows-msvc", "-ffreestanding", f"-I{HERE.parent}/header/msvc"]
    # Clang does not take MSVC's pragma for the anonymous structs.
    quiet = ["-Qunused-arguments", "-Wno-pedantic"]
    compile_c("use.c", *target, *quiet, "-fsyntax-only", "-x", language, compiler="clang")


def test_c_for_a_wrapper_without_types_compiles_with_them():
    bind(HERE / "typed.cu", "c", "typed.h", "--embed")
    compile_c(HERE / "use_typed.c", "-DEMBEDDED")
    assert run("./program").split() == ["4000060193.75", "7.00", "7.50"]


def test_python_writes_and_reads_every_field_and_passes_mypy():
    bind(SHAPES, "python", "shapes.py", "--embed")
    bind(NAMES, "python", "names.py", "--embed")
    shutil.copy(HERE / "use_shapes.py", ".")
    assert re.fullmatch(RESULTS, run(sys.executable, "-Werror", "use_shapes.py"))
    if not importlib.util.find_spec("mypy"):
        pytest.skip("needs mypy")
    run(
        sys.executable, "-m", "mypy", "--strict", f"--cache-dir={BUILD}/mypy-cache", "use_shapes.py"
    )


def test_python_counts_bit_fields_among_the_positions():
    Path("q.cu").write_text("struct Q { int m; unsigned b : 3; int n; }; __global__ void k(Q) {}")
    bind(Path("q.cu").resolve(), "python", "q.py", "--embed")
    value = runpy.run_path("q.py")["Q"](1, 2, 3)
    assert (value.m, value.b, value.n) == (1, 2, 3)


def test_python_refuses_what_would_be_lost():
    bind(NAMES, "python", "names.py", "--embed")
    names = runpy.run_path("names.py")
    with pytest.raises(AttributeError, match="absent"):
        names["Holder"](absent=1)
    with pytest.raises(AttributeError, match="absent"):
        names["Holder"]().absent = 1
    with pytest.raises(AttributeError, match="absent"):
        names["NamesKernels"](ptxrt.Device()).absent = 1
    with pytest.raises(TypeError, match="more values"):
        names["Holder"](1, (), 3)
    with pytest.raises(ptxrt.InvalidError, match="does not fit"):
        names["NamesKernels"](ptxrt.Device()).module_ = 2**31


@pytest.mark.parametrize(
    ("macro", "message"),
    [("DEEP", "(?s)stale.*step.*was: Leaf.*now: Leaf"), ("RETYPED", "stale.*gain")],
)
def test_a_changed_layout_makes_it_stale(macro, message):
    bind(SHAPES, "python", "shapes.py")
    wrapper = runpy.run_path("shapes.py")["ShapesKernels"]
    with pytest.raises(ptxrt.InvalidError, match=message):
        wrapper(ptxrt.Device(), SHAPES, compiler_options=[f"-D{macro}"])


def test_python_loses_no_write_to_a_struct_variable():
    bind(SHAPES, "python", "shapes.py", "--embed")
    shapes = runpy.run_path("shapes.py")
    kernels = shapes["ShapesKernels"](ptxrt.Device())
    with pytest.raises(AttributeError, match="get_origin"):
        kernels.origin.pos.x = 7
    with pytest.raises(AttributeError, match="set_origin"):
        kernels.origin = shapes["P"]()


def test_python_gives_a_half_variable_by_value():
    source = """#include <cuda_bf16.h>
        #include <cuda_fp16.h>
        __device__ __half h; __device__ __nv_bfloat16 b;
        __global__ void k() { h = 2 * (float)h; b = 2 * (float)b; }"""
    bind_text(source, "python", "k.py")
    kernels = runpy.run_path("k.py")["KKernels"](ptxrt.Device())
    kernels.h, kernels.b = 2, -1.5
    kernels.k(threads=1)
    assert (kernels.h, kernels.b) == (4, -3)


def test_a_variable_that_is_gone_fails_only_when_it_is_used():
    bind(SHAPES, "python", "shapes.py")
    wrapper = runpy.run_path("shapes.py")["ShapesKernels"]
    kernels = wrapper(ptxrt.Device(), SHAPES, compiler_options=["-DDROPPED"])
    assert kernels.done is False
    with pytest.raises(ptxrt.Error, match=r"no variable.*gain"):
        kernels.gain = 1


def test_a_variable_of_another_size_makes_it_stale():
    source = "__device__ float v[{}]; __global__ void k() {{ v[0] = 1; }}"
    bind_text(source.format(2), "python", "k.py")
    Path("k.cu").write_text(source.format(3))
    with pytest.raises(ptxrt.InvalidError, match=r"stale.*size of the variable v"):
        runpy.run_path("k.py")["KKernels"](ptxrt.Device())


def test_each_type_is_written_once_for_many_images():
    run(COMMAND, "compile", SHAPES, "--arch", "compute_75,compute_80", "-o", "shapes.fatbin")
    declared = [
        re.findall(r"^class (\w+)", bind(path, "python", "k.py"), re.MULTILINE)
        for path in (SHAPES, Path("shapes.fatbin").resolve())
    ]
    assert declared[0] == declared[1]
    assert "Base" not in declared[0]


def test_two_types_of_one_name_keep_their_names_in_any_order():
    kernels = [
        "namespace a { struct b_c { int i; }; } __global__ void %s(a::b_c *p) { p->i = 1; }\n",
        "namespace a { struct b__c { float f; }; } __global__ void %s(a::b__c *p) { p->f = 1; }\n",
    ]
    found = []
    for order in ("x", "y"), ("y", "x"):
        code = bind_text("".join(kernels) % order, "python", "k.py")
        found.append(sorted(re.findall(r"class (\w+)\(_Struct\):\n.*\n\n    (\w+):", code)))
    assert found[0] == found[1]
    assert len(dict(found[0])) == 2


def test_a_long_chain_of_types_is_no_burden():
    count = 20000
    types = "".join(f'#{i}="T"{{n:*#{(i + 1) % count}@0,f{i}:i32@8}}16;\n' for i in range(count))
    code = bind_described(types + "(k:(p:*#0))", "c")
    assert len(set(re.findall(r"^typedef struct (k_kernels_T_\w+)", code, re.MULTILINE))) == count


def test_types_that_every_kernel_repeats_have_a_limit():
    fields = ", ".join(f"{'f' * 200}{i}" for i in range(1000))
    kernels = "".join(f"__global__ void k{i}(Model *m) {{}}\n" for i in range(200))
    Path("k.cu").write_text(f"struct Model {{ int {fields}; }};\n{kernels}")
    line = [COMMAND, "bind", "k.cu", "--lang", "c", "-o", "k.h"]
    assert "over 32 MiB of layouts" in run(*line, status=1)
    assert not Path("k.h").exists()
    run(*line, "--kernel", "k7")
    assert "k_kernels_k7(" in Path("k.h").read_text()


def test_long_layouts_take_none_of_csharps_room_for_strings():
    code = bind(NAMES, "csharp", "Names.cs", "--embed")
    strings = re.findall(r'"(?:\\.|[^"\\\n])*"', code)
    assert "Fourth49" in code and max(map(len, strings)) < 300


def random_structs(count):
    """Fields at any offset: aligned or not, overlapping, unnamed, bit-fields and arrays."""
    chance = random.Random(1)
    numbers = {"u8": 1, "bool": 1, "i16": 2, "f16": 2, "f32": 4, "i64": 8, "c64": 8, "*u8": 8}
    sizes, lines = numbers | {"?3": 3}, []
    for number in range(count):
        fields, end = [], 0
        for name in chance.sample(["a:", "b:", "A:", "c:", "d:", "", ""], chance.randrange(6)):
            kind = chance.choice([*numbers, *(k for k, size in sizes.items() if size < 100)])
            size, bits = sizes[kind], ""
            if chance.random() < 0.2:
                kind, size = f"[3]{kind}", 3 * size
            elif kind == "i16" and name:
                bits = f".{chance.randrange(8)}+{chance.randrange(1, 9)}"
            offset = chance.choice([end, -(-end // 8) * 8, -(-end // 8) * 8, end // 8 * 4])
            fields.append(f"{name}{kind}@{offset}{bits}")
            end = max(end, offset + size)
        size = sizes[f"#{number}"] = chance.choice([end + 1, end // 8 * 8 + 8, end // 8 * 8 + 16])
        lines.append(f'#{number}="T{number}"{{{",".join(fields)}}}{size};\n')
    return "".join(lines) + "(k:(p:*{" + ",".join(f"*#{n}" for n in range(count)) + "}))"


@pytest.mark.parametrize("language", ["c", "fortran", "python"])
def test_random_structs_pass_the_wrapper_s_own_assertions(language):
    assert "T299" in bind_described(random_structs(300), language)
    if language == "python":
        runpy.run_path("k.out")
    elif language == "c":
        Path("use.c").write_text('#include "k.out"\n')
        compile_c("use.c", "-std=c99", "-fsyntax-only")
    elif found := [*BUILD.glob("bindings/fortran/*.p/ptxrt.mod")]:
        strict = ["-std=f2018", "-pedantic", "-Wall", "-Werror", f"-I{found[0].parent}"]
        run("gfortran", *strict, "-fsyntax-only", shutil.copy("k.out", "k.f90"))
    else:
        pytest.skip("needs the Fortran binding")


@pytest.mark.parametrize("language", ["c", "csharp", "fortran", "python"])
def test_names_from_the_file_stay_text(language):
    name = '"*/ INJECTED %22%22%22 %5C%0A #error ??/ </summary> %E2%80%A8 \'"'
    fields = f"{{{name}:i32 as {name}@0,b:#1 as {name}@4.0+3}}8"
    code = bind_described(
        f"#1={name}enum i32{{{name}=1}};#0={name}{fields};(k:({name}:*#0 as {name}))", language
    )
    assert "INJECTED" in code
    assert not re.search("^ *#error", code, re.MULTILINE)
    if language == "python":
        runpy.run_path("k.out")["KKernels"](ptxrt.Device())
    if language == "c":
        Path("use.c").write_text('#include "k.out"\n')
        compile_c("use.c", "-std=c99", "-fsyntax-only")


@pytest.mark.parametrize(
    ("language", "name"),
    [("c", "A"), ("csharp", ""), ("csharp", "A..B"), ("csharp", "A.class"), ("csharp", "A;B")],
)
def test_a_wrong_namespace_is_refused(language, name):
    options = ["--lang", language, "--namespace", name, "-o", "out"]
    assert "--namespace" in run(COMMAND, "bind", SHAPES, *options, status=2)
