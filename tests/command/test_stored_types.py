"""Types that `compile`, `embed` and `bind --embed` store in what they write."""

import ctypes
import shutil
import subprocess
from pathlib import Path

import pytest
from typed import DRIFT, STORED, UNKNOWN, embedded, nvcc, sections, tool, types

FILES = ["bodies.ptx", "bodies.cubin", "bodies.fatbin"]
CHANGED = "the types that it stores are ignored, since the code was changed"


@pytest.fixture(autouse=True)
def stored(folder):
    for path in [STORED / "bodies.cu", *(STORED / "1").iterdir()]:
        shutil.copy(path, folder)


@pytest.mark.parametrize("name", FILES)
def test_version_1_opens(ptxrt, name):
    assert types(ptxrt, name) == DRIFT
    result = ptxrt.result(f"list {name}")
    assert ("of i16" in result.stdout or "short" in result.stdout, result.stderr) == (True, "")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_ptx_that_an_editor_saved_keeps_them(ptxrt, encoding):
    text = "// Zoë's\n" + Path("bodies.ptx").read_text().replace("\t", "  ").rstrip()
    Path("saved.ptx").write_text(text, encoding, newline="\r\n")
    assert types(ptxrt, "saved.ptx") == DRIFT


@pytest.mark.parametrize(
    "line",
    [
        "list edited.ptx",
        "bind edited.ptx --lang c -o k.h",
        "embed edited.ptx -o k.c",
        "run edited.ptx drift --threads 1 in:i32=0,0,0,0 in:f32=1,1 0",
    ],
)
def test_an_edit_is_noted(ptxrt, line):
    Path("edited.ptx").write_text(Path("bodies.ptx").read_text().replace("fma.rn", "fma.rz"))
    result = ptxrt.result(line)
    assert (result.returncode, result.stderr.count(CHANGED)) == (0, 1), result.stderr
    assert types(ptxrt, "edited.ptx") == UNKNOWN


@pytest.mark.parametrize(
    ("section", "at", "note"),
    [(".text.drift", 0, CHANGED), (".ptxrt.types", 90, "damaged"), (".ptxrt.types", 16, "later")],
)
def test_a_changed_cubin_is_noted(ptxrt, section, at, note):
    cubin = bytearray(Path("bodies.cubin").read_bytes())
    cubin[sections(cubin)[section][0] + at] += 1
    Path("edited.cubin").write_bytes(cubin)
    assert note in ptxrt.result("list edited.cubin").stderr
    assert types(ptxrt, "edited.cubin") == UNKNOWN


def test_a_cubin_takes_them_from_ptx_beside_it(ptxrt):
    fatbin = Path("bodies.fatbin").read_bytes().replace(b".ptxrt.types", b".other.types")
    Path("mixed.fatbin").write_bytes(fatbin)
    assert types(ptxrt, "mixed.fatbin") == DRIFT


@pytest.mark.parametrize("output", ["sm_90 -o k.cubin", "sm_80,sm_120,compute_75 -o k.fatbin"])
@pytest.mark.parametrize("source", ["bodies.ptx", "bodies.cu", "debug.ptx"])
def test_compile_stores_them(ptxrt, nvrtc, nvjitlink, source, output):
    if source == "debug.ptx":
        nvcc("-ptx -G bodies.cu -o debug.ptx")
    ptxrt(f"compile {source} --arch {output}")
    name = output.split()[-1]
    assert Path(name).read_bytes().count(b"// ptxrt types 1 ") >= output.count("_")
    assert types(ptxrt, name) == DRIFT


def test_ptx_that_was_rewritten_has_them(ptxrt, nvrtc):
    ptxrt("compile bodies.cu --max-registers 32 --nvrtc=--fmad=false -o k.ptx")
    assert types(ptxrt, "k.ptx") == DRIFT


def test_compiling_a_cubin_again_changes_nothing(ptxrt):
    ptxrt("compile bodies.cubin --arch sm_90 -o again.cubin")
    assert Path("again.cubin").read_bytes() == Path("bodies.cubin").read_bytes()


def test_they_pass_through_a_link(ptxrt, nvjitlink):
    ptxrt("compile kernels.ptx bodies.ptx --arch sm_90 -o k.cubin")
    assert types(ptxrt, "k.cubin") == DRIFT


def test_static_variables_of_one_name_get_no_wrong_type(ptxrt, nvrtc, nvjitlink):
    for name, number in ("a", "float"), ("b", "int"):
        Path(f"{name}.cu").write_text(
            f"static __device__ {number} own[2];\n"
            f"__global__ void {name}({number} *p) {{ own[1] += own[0]++; *p = own[1]; }}\n"
        )
        ptxrt(f"compile {name}.cu -o {name}.ptx")
    ptxrt("compile a.ptx b.ptx --arch sm_90 -o k.cubin")
    found = [one.get("dtype") for one in ptxrt.json("list k.cubin")["images"][0]["globals"]]
    assert found not in (["f32", "f32"], ["i32", "i32"])


@pytest.mark.parametrize("name", FILES)
def test_they_survive_in_a_program(ptxrt, posix, name):
    ptxrt(f"embed {name} --name module -o k.c")
    assert embedded("k.c") == Path(name).read_bytes()
    subprocess.run(["cc", "-c", "k.c"], check=True)
    assert types(ptxrt, "k.o") == types(ptxrt, "dump") == DRIFT
    if name != "bodies.cubin":
        ptxrt.fails(1, "run dump drift --threads 1 in:i32=0,0,0,0 in:i32=1,1 0", "(speed)")


def test_ptxas_takes_them(ptxrt):
    tool("ptxas", "-arch=sm_90", "bodies.ptx", "-o", "k.cubin")
    assert types(ptxrt, "k.cubin") == UNKNOWN
    assert "drift" in tool("cuobjdump", "-ptx", "-elf", "bodies.fatbin")


@pytest.fixture(params=["sm_75", "sm_90", "sm_100", "sm_120"])
def arch(request):
    return request.param


def add_types(ptxrt, name):
    ptxrt(f"embed {name} --types-from bodies.ptx --name module -o k.c")
    Path("typed.cubin").write_bytes(embedded("k.c"))
    assert types(ptxrt, "typed.cubin") == DRIFT


def test_linkers_take_a_cubin(ptxrt, posix, nvjitlink, arch):
    tool("ptxas", "-c", f"-arch={arch}", "bodies.ptx", "-o", "plain.cubin")
    add_types(ptxrt, "plain.cubin")
    for name in "plain", "typed":
        tool("nvlink", f"-arch={arch}", f"{name}.cubin", "-o", "linked.cubin")
        Path("linked.cubin").rename(f"{name}.out")
    assert sections(Path("typed.out").read_bytes()) == sections(Path("plain.out").read_bytes())
    ptxrt(f"compile typed.cubin --arch {arch} -o ours.cubin")
    assert types(ptxrt, "ours.cubin") == DRIFT


@pytest.mark.parametrize("reader", ["cuobjdump -elf", "nvdisasm -c"])
def test_readers_take_a_cubin(ptxrt, posix, arch, reader):
    tool("ptxas", f"-arch={arch}", "bodies.ptx", "-o", "plain.cubin")
    add_types(ptxrt, "plain.cubin")
    assert ".text.drift" in tool(*reader.split(), "typed.cubin")


def test_fatbinary_keeps_those_of_a_cubin(ptxrt):
    tool("fatbinary", "--create=k.fatbin", "--image3=kind=elf,sm=90,file=bodies.cubin")
    assert types(ptxrt, "k.fatbin") == DRIFT


def run_on_bare_driver(code):
    """Gives what drift makes of a position of 1, a speed of 2 and a gravity of 3."""
    driver = ctypes.CDLL("libcuda.so.1")

    def call(name, *arguments):
        assert getattr(driver, name)(*arguments) == 0, name

    context, module, kernel, gravity, body = (ctypes.c_void_p() for _ in range(5))
    call("cuInit", 0)
    call("cuDevicePrimaryCtxRetain", ctypes.byref(context), 0)
    call("cuCtxSetCurrent", context)
    call("cuModuleLoadData", ctypes.byref(module), code)
    call("cuModuleGetFunction", ctypes.byref(kernel), module, b"drift")
    call("cuModuleGetGlobal_v2", ctypes.byref(gravity), None, module, b"gravity")
    call("cuMemcpyHtoD_v2", gravity, (ctypes.c_short * 2)(3, 0), ctypes.c_size_t(4))
    values, size = (ctypes.c_float * 5)(1, 0, 0, 0, 2), ctypes.c_size_t(20)
    call("cuMemAlloc_v2", ctypes.byref(body), size)
    call("cuMemcpyHtoD_v2", body, values, size)
    arguments = [body, ctypes.c_void_p(body.value + 16), ctypes.c_int(1)]
    pointers = (ctypes.c_void_p * 3)(*map(ctypes.addressof, arguments))
    call("cuLaunchKernel", kernel, 1, 1, 1, 1, 1, 1, 0, None, pointers, None)
    call("cuMemcpyDtoH_v2", values, body, size)
    call("cuMemFree_v2", body)
    call("cuModuleUnload", module)
    return values[0]


@pytest.mark.parametrize(
    "line",
    [
        "bodies.ptx",
        "bodies.ptx --arch {0}",
        "bodies.ptx --arch {0} --format fatbin",
        "bodies.ptx --arch compute_75",
        "nvcc.cubin --types-from bodies.ptx",
        "nvcc.fatbin --types-from bodies.ptx",
    ],
)
def test_the_bare_driver_runs_it(ptxrt, posix, gpu, nvjitlink, line):
    nvcc(f"-cubin -arch={gpu['arch']} bodies.cu -o nvcc.cubin")
    nvcc(f"-fatbin -arch={gpu['arch']} bodies.cu -o nvcc.fatbin")
    ptxrt(f"embed {line.format(gpu['arch'])} --name module -o k.c")
    code = embedded("k.c")
    assert b"// ptxrt types 1 " in code
    assert run_on_bare_driver(code) == 7
