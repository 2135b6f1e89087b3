"""Fortran as a user compiles it: the samples, the manual's code and generated wrappers."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ["PTXRT_BUILD"])
FROZEN = ROOT / "tests/fortran/frozen"
FORTRAN = [
    os.environ["PTXRT_FC"],
    "-std=f2018",
    "-pedantic",
    "-Wall",
    "-Werror",
    "-fcheck=all",
    "-frecursive",
]


def call(*command, cwd):
    environment = {"PTXRT_DEVICE": "cpu"} | os.environ
    return subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True)


def succeed(*command, cwd):
    done = call(*command, cwd=cwd)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout.splitlines()


def copy_installed(pattern, folder):
    installed = json.loads((BUILD / "meson-info/intro-installed.json").read_text())
    for source, destination in installed.items():
        if Path(destination).match(pattern):
            shutil.copy(source, folder)


@pytest.fixture(scope="module")
def work(tmp_path_factory):
    """A folder in which the module has been compiled from its installed source alone."""
    folder = tmp_path_factory.mktemp("fortran")
    copy_installed("ptxrt/fortran/*", folder)
    succeed(*FORTRAN, "-c", "ptxrt.f90", cwd=folder)
    return folder


def build(work, *sources, binding="ptxrt.o"):
    library = [f"-L{BUILD}/src", f"-Wl,-rpath,{BUILD}/src", "-lptxrt"]
    succeed(*FORTRAN, *sources, binding, *library, "-o", "program", cwd=work)
    return work / "program"


def bind(work, module, *options):
    name = f"{module.stem}.f90"
    command = [BUILD / "tools/ptxrt/ptxrt", "bind", module, "--lang", "fortran", "-o", name]
    succeed(*command, *options, cwd=work)
    return name


@pytest.mark.parametrize(
    ("sample", "expected"),
    [
        ("add_arrays", ["3 6 9 12 15 18 21 24"]),
        (
            "matrix",
            [
                "row 1: 11 12 13",
                "row 2: 21 22 23",
                "in memory, column by column: 11 21 12 22 13 23",
            ],
        ),
    ],
)
def test_sample(work, sample, expected):
    program = build(work, ROOT / f"samples/fortran/{sample}.f90")
    assert succeed(program, "wa.ptx", cwd=BUILD / "ptx") == expected


def test_polymorphic_calls_work_with_the_installed_module_and_library(tmp_path):
    copy_installed("ptxrt.mod", tmp_path)
    copy_installed("libptxrt_fortran.a", tmp_path)
    (tmp_path / "main.f90").write_text("""use ptxrt
type(ptxrt_device) :: device
class(ptxrt_buffer), allocatable :: buffer
integer :: values(3)
allocate (buffer)
call device%open()
call buffer%create(device, [4, 5, 6])
call buffer%download(values)
print '(4i2)', buffer%size(), values
end
""")
    program = build(tmp_path, "main.f90", binding="libptxrt_fortran.a")
    assert succeed(program, cwd=tmp_path) == [" 3 4 5 6"]


def test_a_failure_without_stat_stops_with_the_message(work):
    done = call(build(work, ROOT / "samples/fortran/add_arrays.f90"), "absent.ptx", cwd=work)
    assert done.returncode == 1
    assert re.match("ERROR STOP .*absent.ptx", done.stderr)


def test_manual_prints_what_its_comments_say(work):
    manual = (ROOT / "docs/fortran.md").read_text()
    wrapper = bind(work, BUILD / "ptx/wa.ptx")
    (work / "manual.f90").write_text("".join(re.findall(r"```fortran\n(.*?)```", manual, re.S)))
    printed = succeed(build(work, wrapper, "manual.f90"), cwd=BUILD / "ptx")
    assert printed == re.findall(r"print .* ! (.*)", manual)


def test_wrappers_run_and_notice_a_stale_module(work):
    # The CPU device refuses a kernel of bindings.ptx, so loading must compile none.
    wrappers = [
        bind(work, BUILD / "ptx/add.ptx"),
        bind(work, BUILD / "ptx/bindings.ptx", "--embed"),
        bind(work, BUILD / "ptx/clashes.ptx", "--embed"),
    ]
    program = build(work, "-fopenmp", *wrappers, ROOT / "tests/fortran/use_wrappers.f90")
    released, numbers, reals, *stale = succeed(program, cwd=BUILD / "ptx")
    assert "has been released" in released
    assert (numbers, reals) == ("1 7 1214", "6 8 -6 -8 1 3 2 18")
    assert "stale" in " ".join(stale)


def test_a_wrapper_writes_and_reads_every_field(work):
    command, shared = BUILD / "tools/ptxrt/ptxrt", ROOT / "tests/bind"
    if not json.loads("".join(succeed(command, "devices", "--json", cwd=work)))["nvrtc"]["found"]:
        pytest.skip("needs NVRTC")
    again = bind(work, shared / "shapes.cu", "--name", "again")
    wrappers = [
        (work / again).rename(work / "again.f90"),
        bind(work, shared / "shapes.cu", "--embed", "--name", "k"),
        bind(work, shared / "names.cu", "--embed"),
    ]
    program = build(work, "-O2", *wrappers, ROOT / "tests/fortran/use_shapes.f90")
    printed = "\n".join([*succeed(program, cwd=work), ""])
    assert re.fullmatch((shared / "shapes.txt").read_text(), printed), printed


@pytest.mark.parametrize("release", sorted(folder.name for folder in FROZEN.iterdir()))
def test_frozen_client(work, release):
    folder = FROZEN / release
    (module,) = folder.glob("*.ptx")
    program = build(work, *folder.glob("*_kernels.f90"), folder / "client.f90")
    assert succeed(program, module, cwd=work)[-1] == "the frozen client passed"


def test_wrappers_of_every_producer_compile(work):
    modules = (ROOT / "tests/conformance/ptx").glob("*.ptx")
    succeed(*FORTRAN, "-fsyntax-only", *(bind(work, module) for module in modules), cwd=work)


def check_caller(work):
    wrapper = bind(work, BUILD / "ptx/add.ptx")
    return call(*FORTRAN, "-fsyntax-only", wrapper, "caller.f90", cwd=work)


@pytest.mark.parametrize(
    ("arguments", "compiles"),
    [("b, b, b, 1", True), ("b, b, b", False), ("b, b, b, 1.0", False), ("b, b, [1], 1", False)],
)
def test_only_right_calls_of_a_wrapper_compile(work, arguments, compiles):
    (work / "caller.f90").write_text(f"""use ptxrt
use add_kernels
type(add_kernels_t) :: kernels
type(ptxrt_buffer) :: b
call kernels%add(ptxrt_threads(1), {arguments})
end
""")
    done = check_caller(work)
    assert (done.returncode == 0) == compiles, done.stderr


@pytest.mark.parametrize(
    ("array", "compiles"),
    [("kept", True), ("plain", False), ("[1, 2]", False), ("kept + 1", False)],
)
def test_only_a_target_compiles_as_a_host_array(work, array, compiles):
    (work / "caller.f90").write_text(f"""use ptxrt
use add_kernels
type(add_kernels_t) :: kernels
integer, target :: kept(2)
integer :: plain(2)
plain = 0
call kernels%add(ptxrt_threads(1), ptxrt_array({array}), ptxrt_null, ptxrt_null, size(kept))
end
""")
    done = check_caller(work)
    assert (done.returncode == 0) == compiles, done.stderr


def test_additions_to_the_header_are_declared_with_no_other_change(tmp_path):
    (tmp_path / "grown.h").write_text(f"""{(ROOT / "include/ptxrt.h").read_text()}
enum {{ PTXRT_NEW_KEY = 0x10 }};
typedef struct ptxrt_new_options {{
    uint32_t struct_size;
    uint64_t wide[2];
    float scale;
}} ptxrt_new_options;
PTXRT_API double ptxrt_new(const ptxrt_new_options *options, int32_t key, uint64_t by,
                           const char *name, int64_t *out_sum, uint32_t *out_absent);
""")
    (tmp_path / "new.c").write_text("""#include "grown.h"
double ptxrt_new(const ptxrt_new_options *options, int32_t key, uint64_t by, const char *name,
                 int64_t *out_sum, uint32_t *out_absent) {
    *out_sum = options->wide[0] + options->wide[1] + key + by + strlen(name);
    return options->struct_size == sizeof *options && !out_absent ? options->scale : 0;
}
""")
    (tmp_path / "main.f90").write_text("""use iso_c_binding
use grown
type(c_new_options) :: options
integer(c_int64_t) :: sum
real(c_double) :: scale
options = c_new_options(struct_size=c_sizeof(options), scale=2.5)
options%wide(2) = 5000000000_c_int64_t
scale = c_new(options, ptxrt_new_key, 7000000000_c_int64_t, 'abc' // c_null_char, sum)
print '(i0, 1x, f3.1)', sum, scale
end
""")
    (tmp_path / "grown.f90").write_text(
        "module grown\nuse iso_c_binding\ninclude 'grown.inc'\nend module\n"
    )
    writer = ROOT / "bindings/declarations/write_fortran.py"
    succeed(sys.executable, "-B", writer, "grown.h", "grown.inc", cwd=tmp_path)
    succeed(FORTRAN[0], "new.c", "grown.f90", "main.f90", "-o", "program", cwd=tmp_path)
    assert succeed(tmp_path / "program", cwd=tmp_path) == ["12000000019 2.5"]
