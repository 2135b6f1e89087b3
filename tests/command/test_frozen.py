"""The command's interface as it was released. Scripts depend on it, so these tables may only grow:
add to them with each release, and never change or remove a row to make a test pass."""

from pathlib import Path

import numpy as np
import pytest

pytestmark = pytest.mark.usefixtures("on_cpu")

SOURCE = ["-D N=1", "-I .", "--instance f<int>", "--nvrtc --use_fast_math", "--types-from a.cu"]
SOURCE += ["--compiler nvrtc"]
COMPILER = ["-O 3", "--max-registers 32", "--line-info", "--strict", "--whole", "--no-cache"]
TARGET = ["-o a", "--output a", "--arch sm_90,compute_75", "--depfile a.d"]
FORMATS = ["--format cubin", "--format fatbin", "--format ptx"]
LANGUAGES = ["--lang c", "--lang csharp", "--lang fortran", "--lang python"]
LAUNCH = ["--device cpu", "--grid 1,1,1", "--block 1,1,1", "--threads 1", "--shared 0"]
MODES = ["--cooperative", "--cluster 1,1,1", "--dependent", "--carveout 50", "--tensor-map 0=1:32"]
DATA = ["--set x=a.npy", "--set x:f32=1,2", "--get x:f32", "--save 0=a", "--expect 0=a"]
NUMBERS = ["--rtol 0.1", "--atol 0.1", "--seed 1", "--repeat 1", "--timeout 0.5"]
SWITCHES = ["--check", "--watch", "--info", "--log", "--eager", "--link a"]
SAFETY = ["--no-guard", "--split"]
NAMES = ["--name a", "--namespace a", "--kernel a"]

OPTIONS = {
    "devices": ["--json"],
    "list": ["--json", "--names", "--arch sm_90", "--filter a", "-v", "--verbose", *SOURCE],
    "run": [*LAUNCH, *MODES, *DATA, *NUMBERS, *SWITCHES, *SAFETY, *COMPILER, *SOURCE],
    "compile": [*TARGET, *FORMATS, *COMPILER, *SOURCE],
    "embed": [*TARGET, *FORMATS, "--name a", "--header a.h", *COMPILER, *SOURCE],
    "bind": [*LANGUAGES, *TARGET, *FORMATS, "--embed", *NAMES, *COMPILER, *SOURCE],
    "cache": ["--json"],
}

KEEP = "run kernels.ptx keep --threads 1 "
UNPACK = "run kernels.ptx unpack --threads 1 out:f32:3 "
TYPES = ["i8", "u8", "i16", "u16", "i32", "u32", "i64", "u64", "f16", "bf16", "f32", "f64", "bool"]

# A command line, its exit status, and all of its stdout, or None where that is for people.
RUNS = [
    ("--help", 0, None),
    ("-h", 0, None),
    ("help run", 0, None),
    ("--version", 0, None),
    ("", 2, ""),
    ("frob", 2, ""),
    ("devices", 0, None),
    ("cache info", 0, None),
    ("cache clear", 0, ""),
    ("cache", 2, ""),
    ("list kernels.ptx --names --filter 'f('", 0, "f(float*)\nf(int*)\n"),
    ("list kernels.ptx --names --filter absent", 0, ""),
    ("list kernels.ptx --arch sm_90", 1, ""),
    ("list absent.ptx", 1, ""),
    ("list a.npy", 1, ""),
    ("list kernels.ptx --frob", 2, ""),
    ("compile absent.ptx --arch sm_90 -o a", 1, ""),
    ("compile kernels.ptx -o a", 2, ""),
    ("embed kernels.ptx -o a.c", 0, ""),
    ("embed kernels.ptx -o kernels.ptx", 1, ""),
    ("embed kernels.ptx", 2, ""),
    *((f"bind kernels.ptx {language} -o a", 0, "") for language in LANGUAGES),
    ("bind kernels.ptx --lang c -o a --kernel absent", 1, ""),
    ("bind kernels.ptx -o a", 2, ""),
    ("run kernels.ptx 'put<int>' --threads 1 -- out:i32:1 -0x1f", 0, "arg0: -31\n"),
    ("run kernels.ptx 'put<float>' --threads 1 out:f32:1 2.5", 0, "arg0: 2.5\n"),
    ("run kernels.ptx 'put<bool>' --threads 1 out:bool:1 true", 0, "arg0: 1\n"),
    ("run kernels.ptx 'put<int>' --threads 1 out:i32:1 i32:5", 0, "arg0: 5\n"),
    ("run kernels.ptx 'put<int>' --threads 1 out:i32:1 2.5", 1, ""),
    ("run kernels.ptx 'put<int>' --threads 1 out:i32:1", 1, ""),
    ("run kernels.ptx absent --threads 1", 1, ""),
    ("run kernels.ptx wa --threads 2 out:i32:1 out:i32:1 2", 1, ""),
    ("run kernels.ptx spin --threads 1 --timeout 0.05 out:i32:1", 1, ""),
    (UNPACK + "bytes:070000000000003f null", 0, "arg0: 7 0.5 -1\n"),
    (UNPACK + "struct:i32:7,f32:0.5 in:i32=3", 0, "arg0: 7 0.5 3\n"),
    *((KEEP + f"inout:{name}=0,1", 0, "arg0: 0 1\n") for name in TYPES),
    *((KEEP + f"inout:{name}=1+2j", 0, "arg0: 1+2j\n") for name in ["c64", "c128"]),
    (KEEP + "inout=a.npy", 0, "arg0: 1 2\n"),
    (KEEP + "inout:u8=a.bin", 0, "arg0: 3 4\n"),
    (KEEP + "inout:u8=a.raw", 0, "arg0: 3 4\n"),
    (KEEP + "inout:i32:2x2=iota", 0, "arg0: 0 1 2 3\n"),
    (KEEP + "inout:i32:2=7", 0, "arg0: 7 7\n"),
    (KEEP + "inout:i32:4=random", 0, "arg0: 55 54 31 38\n"),
    (KEEP + "inout:f32:2=random --seed 5", 0, "arg0: 0.3246044 0.5800782\n"),
    (KEEP + "out:u8:65", 0, "arg0: 0 0 0 0 0 0 0 0 ... 0 0 0 0 0 0 0 0 (65 values)\n"),
    (KEEP + "null --set coef:f32=1,2,3,4 --get coef:f32", 0, "coef: 1 2 3 4\n"),
    (KEEP + "inout:i32=1,2 --expect 0=a.npy", 0, ""),
    (KEEP + "inout:i32=1,3 --expect 0=a.npy", 1, ""),
    (KEEP + "in=absent.npy", 1, ""),
    (KEEP + "null --device 999", 1, ""),
    (KEEP + "null --device cuda:0", 2, ""),
    (KEEP + "five", 2, ""),
]

# A dict gives an object's fields, a list its items' type, and a tuple the alternatives.
TEXT, NUMBER, TRIPLE = (str, None), (int, None), ([int], None)
PART = {"found": bool, "path": TEXT, "version": TEXT, "problem": TEXT}
DEVICE = {
    "device": str,
    "kind": str,
    "name": TEXT,
    "arch": TEXT,
    "processors": NUMBER,
    "total_memory": NUMBER,
    "free_memory": NUMBER,
    "max_threads": NUMBER,
    "max_shared": NUMBER,
    "max_block": TRIPLE,
    "max_grid": TRIPLE,
    "watchdog": (bool, None),
    "problem": TEXT,
}
DEVICES = {
    "version": str,
    "devices": [DEVICE],
    "gpu_problem": TEXT,
    "driver": {**PART, "newest_ptx": TEXT},
    "nvrtc": PART,
    "nvjitlink": PART,
}
KERNEL = {
    "symbol": str,
    "name": str,
    "registers": NUMBER,
    "shared": NUMBER,
    "local": NUMBER,
    "max_threads": NUMBER,
    "block": TRIPLE,
    "cluster": TRIPLE,
    "params": [{"size": int, "type": TEXT, "alignment": NUMBER, "kinds": [str]}],
}
VARIABLE = {"symbol": str, "name": str, "space": str, "size": int}
IMAGE = {"kind": str, "arch": str, "kernels": ([KERNEL], None), "globals": ([VARIABLE], None)}
CACHE = {"folder": str, "entries": int, "size": int, "limit": int}


def check(value, form):
    if isinstance(form, tuple):
        if value is not None:
            check(value, form[0])
    elif isinstance(form, dict):
        for field, inner in form.items():
            check(value[field], inner)
    elif isinstance(form, list):
        assert type(value) is list
        for item in value:
            check(item, form[0])
    else:
        assert type(value) is form


@pytest.mark.parametrize("command", OPTIONS)
def test_options(ptxrt, command):
    # --help is answered in its turn, so all before it was accepted. An option that stopped taking
    # a value would leave it as an operand, which the second half finds.
    line = " ".join([command, *OPTIONS[command], "--help"])
    assert ptxrt(line).startswith(f"Usage: ptxrt {command}")
    for name, _, value in (option.partition(" ") for option in OPTIONS[command]):
        if value:
            ptxrt.fails(2, f"{command} {name}", "needs a value")
        else:
            assert ptxrt(f"{command} {name} --help").startswith("Usage")


@pytest.mark.parametrize(("line", "status", "stdout"), RUNS)
def test_statuses_and_results(ptxrt, line, status, stdout):
    np.save("a.npy", np.int32([1, 2]))
    for name in ["a.bin", "a.raw"]:
        Path(name).write_bytes(b"\3\4")
    result = ptxrt.result(line)
    assert result.returncode == status, result.stderr
    assert result.stdout if stdout is None else result.stdout == stdout


def test_devices_json(ptxrt):
    facts = ptxrt.json("devices")
    check(facts, DEVICES)
    cpu = facts["devices"][-1]
    assert (cpu["device"], cpu["kind"]) == ("cpu", "cpu")
    assert [field for field in DEVICE if cpu[field] is None] == ["problem"]


def test_devices_json_with_gpus(stand_in):
    facts = stand_in.json("devices")
    check(facts, DEVICES)
    assert (facts["devices"][0]["kind"], facts["driver"]["newest_ptx"]) == ("gpu", "8.0")


def test_devices_json_with_a_gpu_that_cannot_be_opened(stand_in, monkeypatch):
    monkeypatch.setenv("STAND_IN", "taken")
    facts = stand_in.json("devices")
    check(facts, DEVICES)
    gpu = facts["devices"][0]
    assert [field for field in DEVICE if gpu[field] is not None] == ["device", "kind", "problem"]


def test_cache_json(ptxrt):
    check(ptxrt.json("cache info"), CACHE)


def test_list_json(ptxrt):
    Path("shapes.ptx").write_text(
        ".version 8.0\n.target sm_90\n.address_size 64\n"
        ".entry k() .reqntid 2, 3, 4 .reqnctapercluster 2, 1, 1 { ret; }\n"
    )
    files = [ptxrt.json("list", name) for name in ["kernels.obj", "shapes.ptx"]]
    check(files, [{"images": [IMAGE]}])
    images = [image for file in files for image in file["images"]]
    kernels = [kernel for image in images for kernel in image["kernels"]]
    assert {field for k in kernels for field in k if k[field] is not None} >= set(KERNEL)
    assert {image["kind"] for image in images} == {"ptx", "cubin"}
    assert {v["space"] for image in images for v in image["globals"]} == {"global", "const"}
    kinds = {kind for k in kernels for param in k["params"] for kind in param["kinds"]}
    assert kinds == {"integer", "float", "pointer", "struct"}


def test_embedded_names(ptxrt):
    header = ptxrt("embed kernels.ptx -o a.c --header -")
    assert "extern const unsigned char kernels_ptx[];" in header
    assert "extern const uint64_t kernels_ptx_size;" in header
