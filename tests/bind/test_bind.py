"""`ptxrt bind`, and compiling and running its C and Python. The working directory at the start is
the root of the build folder."""

import importlib.util
import json
import os
import re
import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import ptxrt

os.environ.setdefault("PTXRT_DEVICE", "cpu")
BUILD, HERE = Path.cwd(), Path(__file__).resolve().parent
INPUTS, ROOT = BUILD / "tests/bind", HERE.parents[1]
COMMAND = BUILD / "tools/ptxrt/ptxrt"
TYPED_RESULTS = [4000060193.75, 7, 7.5]
AWKWARD_RESULTS = [1, 2, 3, 4, 14, 18, 20, 22, 30, 31, *range(40, 53), 60, 61]


@pytest.fixture(autouse=True)
def scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run(*command, status=0):
    done = subprocess.run(command, capture_output=True, text=True, errors="replace")
    assert done.returncode == status, done.stdout + done.stderr
    return done.stderr if status else done.stdout


def bind(source, language, output, *options):
    run(COMMAND, "bind", INPUTS / source, "--lang", language, "-o", output, *options)
    return Path(output).read_text(encoding="ascii")


def compile_c(source, *options, compiler="cc", status=0):
    if not shutil.which(compiler):
        pytest.skip(f"needs {compiler}")
    flags = ["-Wall", "-Wextra", "-Wpedantic", "-Wconversion", "-Wshadow", "-Werror"]
    library = [f"-L{BUILD}/src", f"-Wl,-rpath,{BUILD}/src", "-lptxrt"]
    command = [compiler, *flags, "-Wno-unused-parameter", "-I.", f"-I{ROOT}/include", *options]
    return run(*command, source, *library, "-o", "program", status=status)


def python_class(source, *options):
    bind(source, "python", "wrapper.py", *options)
    (found,) = (
        v
        for v in runpy.run_path("wrapper.py").values()
        if hasattr(v, "__init__") and getattr(v, "__module__", "") == "<run_path>"
    )
    return found


@pytest.mark.parametrize(
    ("compiler", "options"), [("cc", ["-std=c99"]), ("c++", ["-std=c++11", "-xc++"])]
)
def test_c_passes_every_kind_of_parameter(compiler, options):
    bind("typed.ptx", "c", "typed.h")
    compile_c(HERE / "use_typed.c", *options, compiler=compiler)
    assert list(map(float, run("./program", INPUTS / "typed.ptx").split())) == TYPED_RESULTS


def test_c_embeds_a_binary_module():
    bind("typed.fatbin", "c", "typed.h", "--embed")
    compile_c(HERE / "use_typed.c", "-DEMBEDDED")
    assert list(map(float, run("./program").split())) == TYPED_RESULTS


def test_c_from_cuda_source():
    if not json.loads(run(COMMAND, "devices", "--json"))["nvrtc"]["found"]:
        pytest.skip("needs NVRTC")
    Path("add.cu").write_text(
        "template <class T> __global__ void add(T *c, const T *a, const T *b, int n) {\n"
        "    if (threadIdx.x < n) c[threadIdx.x] = a[threadIdx.x] PLUS b[threadIdx.x];\n}\n"
    )
    bind(Path("add.cu").resolve(), "c", "add.h", "--embed", "-DPLUS=+", "--instance=add<int>")
    Path("add.cu").unlink()
    code = re.search(r"```c\n(.*?)```", (ROOT / "docs/bind.md").read_text(), re.DOTALL)[1]
    Path("example.c").write_text(code.replace("add_kernels_add", "add_kernels_add_int"))
    compile_c("example.c")
    assert run("./program") == "2 4 6\n"


def test_c_that_the_first_release_generated_still_works():
    compile_c(HERE / "use_typed.c", "-std=c99", f"-I{HERE}/released")
    assert list(map(float, run("./program", INPUTS / "typed.ptx").split())) == TYPED_RESULTS
    compile_c(HERE / "use_released.c", "-std=c99", HERE / "released/set_ptx.c")
    assert run("./program") == "7 8\n"


def test_c_that_release_1_1_generated_still_works():
    compile_c(HERE / "use_released_1_1.c", "-std=c99", HERE / "released/1.1.0/sim_cu.c")
    assert run("./program") == "13 3 -1 5 9\n" * 2


def test_c_compiles_each_kernel_at_its_first_launch_from_any_thread():
    Path("lazy.ptx").write_text(
        ".version 7.0\n.target sm_75\n.address_size 64\n"
        ".entry count(.param .u64 .ptr to) {\n"
        ".reg .b64 p; ld.param.u64 p, [to]; red.add.u32 [p], 1; ret;\n}\n"
        ".entry broken() { frob; ret; }\n"
    )
    bind(Path("lazy.ptx").resolve(), "c", "lazy.h", "--embed")
    compile_c(HERE / "use_lazy.c", "-pthread")
    count, message = run("./program").split("\n", 1)
    assert count == "8"
    assert "frob" in message


@pytest.mark.parametrize("language", ["c", "c++"])
def test_c_suits_msvc(language):
    bind("typed.ptx", "c", "typed.h", "--embed")
    Path("use.c").write_text('#include "typed.h"\n')
    declared = 'extern "C" ' * (language == "c++")
    Path("intrin.h").write_text(
        f"{declared}void *_InterlockedCompareExchangePointer(void *volatile *, void *, void *);\n"
    )
    target = ["--target=x86_64-pc-windows-msvc", "-ffreestanding", f"-I{ROOT}/tests/header/msvc"]
    compile_c(
        "use.c", *target, "-fsyntax-only", "-Qunused-arguments", "-x", language, compiler="clang"
    )


def test_c_names_stay_clear_of_the_standard_ones():
    standard = ["-std=c11", "-D_POSIX_C_SOURCE=200809L"]
    headers = ["inttypes", "signal", "stdatomic", "stddef", "stdio", "stdlib", "time", "wchar"]
    includes = "".join(f"#include <{header}.h>\n" for header in [*headers, "assert"])
    Path("all.c").write_text(includes)
    names = set(re.findall(r"\b([a-z]\w*)_t\b", run("cc", *standard, "-E", "all.c")))
    assert "size" in names
    Path("k.ptx").write_text(
        ".version 7.0\n.target sm_50\n.address_size 64\n.entry assert() {ret;}"
    )
    for name in sorted(names | {"static", "atomic"}):
        bind(Path("k.ptx").resolve(), "c", f"{name}.inc", "--name", name)
        includes += f'#include "{name}.inc"\n'
    Path("all.c").write_text(includes)
    compile_c("all.c", *standard, "-fsyntax-only")
    assert "size_kernels_load(" in Path("size.inc").read_text()
    assert "time_step_load(" in bind("typed.ptx", "c", "typed.h", "--name", "time_step")


def test_c_notices_that_it_is_stale():
    bind("typed.ptx", "c", "typed.h")
    compile_c(HERE / "use_typed.c")
    assert re.search("wrapper is stale.*plain", run("./program", INPUTS / "changed.ptx", status=1))
    assert re.search("wrapper is stale.*add", run("./program", INPUTS / "removed.ptx", status=1))


@pytest.mark.parametrize(
    ("arguments", "status"), [("b, b, b, 1", 0), ("b, b, 1, b", 1), ("b, 1", 1)]
)
def test_c_refuses_a_wrong_call(arguments, status):
    bind("typed.ptx", "c", "typed.h")
    Path("call.c").write_text(
        '#include "typed.h"\n'
        f"int call(ptxrt_buffer *b) {{ return typed_kernels_add(0, 0, {arguments}, 0); }}\n"
    )
    compile_c("call.c", "-fsyntax-only", status=status)


def test_c_reaches_every_awkward_kernel():
    header = bind("awkward.ptx", "c", "awkward.h", "--embed")
    calls = "".join(
        f"if ({name}(&k, &one, b{', 0' * ('arg1' in rest)}, NULL) ||"
        " ptxrt_device_wait(d, -1, NULL))"
        ' { return 1; }\nprintf("%d ", *(int *)ptxrt_buffer_host(b));\n'
        for name, rest in re.findall(r" (awkward_\w+)\(\n    awkward_kernels_t([^{]*)", header)
        if "ptxrt_arg" not in rest
    )
    Path("all.c").write_text(f"""#include "awkward.h"
        #include <stdio.h>
        int main(void) {{
            ptxrt_device *d; ptxrt_buffer *b; awkward_kernels_t k;
            ptxrt_launch_options one = ptxrt_blocks(1, 1);
            if (ptxrt_device_open(NULL, &d, NULL) || awkward_kernels_load(d, &k, NULL) ||
                ptxrt_buffer_create(d, PTXRT_MEMORY_PINNED, PTXRT_I32, 4, &b, NULL)) {{ return 1; }}
            {calls}
        }}""")
    compile_c("all.c")
    assert sorted(map(int, run("./program").split())) == AWKWARD_RESULTS


@pytest.mark.parametrize("embed", [False, True])
def test_python_passes_every_kind_of_parameter(embed):
    wrapper = python_class("typed.fatbin", *["--embed"] * embed)
    if not embed:
        shutil.copy(INPUTS / "typed.fatbin", ".")
    kernels, out, x = wrapper(ptxrt.Device()), np.zeros(2), np.full(1, 3, np.float32)
    pair = np.array((1.5, 4), np.dtype("f8, i4", align=True))
    kernels.nothing(threads=1)
    kernels.numbers(out, -1, 200, -3, 60000, -5, 4 * 10**9, -7, 8, 0.5, 0.25, True, threads=1)
    kernels.by_value(out[1:], pair, 1.0, None, threads=1)
    kernels.plain(x, 2.5, 1, threads=1)
    assert [*out, *x] == TYPED_RESULTS


@pytest.mark.parametrize(("module", "kernel"), [("changed.ptx", "plain"), ("removed.ptx", "add")])
def test_python_notices_that_it_is_stale(module, kernel):
    with pytest.raises(ptxrt.Error, match=f"{kernel}.*stale|^the wrapper is stale.*{kernel}"):
        python_class("typed.ptx")(ptxrt.Device(), INPUTS / module)


def test_a_wrapper_from_a_cubin_fits_the_same_source_as_ptx():
    x = np.full(1, 3, np.float32)
    python_class("typed.cubin")(ptxrt.Device(), INPUTS / "typed.ptx").plain(x, 2.0, 1, threads=1)
    assert x[0] == 6


def test_python_reaches_every_awkward_kernel():
    wrapper = python_class("awkward.ptx", "--embed")
    kernels, results = wrapper(ptxrt.Device()), {}
    for name, method in vars(wrapper).items():
        if callable(method) and not name.startswith("_"):
            out = np.zeros(1, np.int32)
            method(kernels, out, *[0] * (method.__code__.co_argcount - 2), threads=1)
            results[name] = out[0]
    assert sorted(results.values()) == AWKWARD_RESULTS
    readable = {
        "overload_int_ptr_float": 3,
        "instance_int_ptr": 18,
        "constant_neg_1": 20,
        "CASE": 51,
    }
    assert readable.items() <= results.items()


def test_a_type_checker_refuses_wrong_calls_and_only_those():
    if not importlib.util.find_spec("mypy"):
        pytest.skip("needs mypy")
    bind("typed.ptx", "python", "typed.py", "--embed")
    bind("awkward.ptx", "python", "awkward.py")
    lines = """import numpy as np, ptxrt, awkward, typed
device = ptxrt.Device()
k = typed.TypedKernels(device)
ints, floats = device.zeros(4, np.int32), device.upload(np.zeros(4, np.float32))
k.add(ints, np.zeros(4, np.uint32), None, np.int64(4), grid=(1, 2), block=4, stream=device.stream())
k.add(device.zeros(4, "int32"), ints[1:], b"", 4, threads=4)
k.plain(floats, 2, 1, threads=1)
k.by_value(None, b"", 1.0, floats, threads=1)
k.add(floats, ints, ints, 4, threads=4)  # wrong
k.add(ints, np.zeros(4, np.float32), ints, 4, threads=4)  # wrong
k.add(ints, ints, 4, 4, threads=4)  # wrong
k.add(ints, ints, ints, 4.0, threads=4)  # wrong
k.add(ints, ints, ints, threads=4)  # wrong
k.add(ints, ints, ints, 4, thread=4)  # wrong
k.plain(floats, floats, 1, threads=1)  # wrong
k.by_value(None, 5, 1.0, None, threads=1)  # wrong""".splitlines()
    Path("calls.py").write_text("\n".join(lines))
    mypy = [sys.executable, "-m", "mypy", "--strict", f"--cache-dir={BUILD}/mypy-cache", "calls.py"]
    report = subprocess.run(mypy, capture_output=True, text=True).stdout
    wrong = {f"calls.py:{i}" for i, line in enumerate(lines, 1) if line.endswith("# wrong")}
    assert set(re.findall(r"^(\S+): error", report, re.MULTILINE)) == wrong, report


def test_what_a_body_shows_is_said():
    Path("by.ptx").write_text(
        ".version 7.0\n.target sm_75\n.address_size 64\n"
        ".entry by(.param .u64 a, .param .b32 k, .param .b32 n) {\n.reg .b64 p, o;\n"
        ".reg .f32 x, y;\n.reg .b32 i;\nld.param.u64 p, [a];\nld.param.b32 y, [k];\n"
        "ld.param.b32 i, [n];\nmul.wide.s32 o, i, 4;\nadd.s64 p, p, o;\nld.f32 x, [p];\n"
        "mul.f32 x, x, y;\nst.f32 [p], x;\nret;\n}\n"
    )
    code = bind(Path("by.ptx").resolve(), "c", "by.h")
    assert "ptxrt_arg arg0, /* a pointer, which the body uses for f32 */" in code
    assert "ptxrt_arg arg1, /* 4 bytes, which the body uses as f32 */" in code
    assert "ptxrt_arg arg2, /* 4 bytes, which the body uses as an integer */" in code


def test_what_is_unknown_is_said():
    from_ptx = bind("typed.ptx", "c", "typed.h", "--kernel", "plain")
    assert "a pointer, which the body uses for f32" in from_ptx
    assert "an integer of 32 bits; its signedness is unknown" in from_ptx
    assert "typed_kernels_add" not in from_ptx
    assert "4 bytes of unknown type: an integer or a float" in bind("typed.cubin", "c", "typed.h")


def test_names_do_not_depend_on_the_order_of_kernels():
    entries = [f".entry {name}() {{ ret; }}\n" for name in ("a_b", "a__b", "a$b")]
    outputs = []
    for order in (entries, entries[::-1]):
        Path("k.ptx").write_text(".version 7.0\n.target sm_50\n.address_size 64\n" + "".join(order))
        outputs.append(bind(Path("k.ptx").resolve(), "c", "k.h"))
    assert outputs[0] == outputs[1]


@pytest.mark.parametrize(
    "name", ['"""\\', "a\n#error", "??=é*", "coding:rot13", "9\udcff", "class"]
)
def test_a_file_s_name_stays_text(name):
    source = Path(shutil.copy(BUILD / "ptx/add.ptx", name + ".ptx")).resolve()
    bind(source, "c", "wrapper.h", "--embed", "--name", name)
    Path("use.c").write_text('#include "wrapper.h"\n')
    compile_c("use.c", "-std=c99", "-fsyntax-only")
    if "\n" not in name:
        x = np.ones(1, np.int32)
        python_class(source)(ptxrt.Device()).add(x, x, x, 1, threads=1)
        assert x[0] == 2


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["typed.ptx", "-o", "out"], 2, "--lang"),
        (["typed.ptx", "--lang", "go", "-o", "out"], 2, "'go'"),
        (["typed.ptx", "--lang", "c"], 2, "-o"),
        (["--lang", "c", "-o", "out"], 2, "one file"),
        (["absent.ptx", "--lang", "c", "-o", "out"], 1, "absent.ptx"),
        (["typed.cu", "--lang", "c", "-o", "out", "-DCHANGED"], 2, "--embed"),
        (["typed.ptx", "--lang", "c", "-o", "out", "--kernel", "sub"], 1, "'sub'"),
        (["typed.ptx", "--lang", "c", "-o", "./typed.ptx"], 1, "typed.ptx"),
    ],
)
def test_a_failure_says_why_and_writes_nothing(arguments, status, message):
    originals = [HERE / "typed.cu", INPUTS / "typed.ptx"]
    for path in originals:
        shutil.copy(path, ".")
    assert message in run(COMMAND, "bind", *arguments, status=status)
    assert {p.name: p.read_bytes() for p in Path().iterdir()} == {
        p.name: p.read_bytes() for p in originals
    }


@pytest.mark.parametrize("language", ["c", "python"])
def test_the_documentation(language):
    page = (ROOT / "docs/bind.md").read_text()
    pattern = rf"```sh\nptxrt ([^\n]*--lang {language} [^\n]*)\n```\s*```{language}\n(.*?)```"
    arguments, code = re.search(pattern, page, re.DOTALL).groups()
    shutil.copy(BUILD / "ptx/add.ptx", ".")
    run(COMMAND, *arguments.split())
    Path("example." + language).write_text(code)
    if language == "c":
        compile_c("example.c")
    command = ["./program"] if language == "c" else [sys.executable, "example.python"]
    assert "2 4 6" in run(*command)


def test_the_program_on_the_page_for_c():
    shutil.copy(BUILD / "ptx/add.ptx", ".")
    code = re.search(r"```c\n(.*?)```", (ROOT / "docs/c.md").read_text(), re.DOTALL)[1]
    Path("example.c").write_text(code)
    compile_c("example.c", "-std=c99")
    assert run("./program") == "2 4 6\n"
