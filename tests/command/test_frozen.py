"""The command's interface as it was released. Scripts depend on it, so these tables may only grow:
add to them with each release, and never change or remove a row to make a test pass."""

import shutil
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

DRIFT = "run sim.ptx drift --threads 1 "
LAST = DRIFT + "--get last in:1=iota "
PACK = "run sim.ptx pack --threads 1 "
SCALE = "run sim.ptx scale --threads 2 "
STEP = "last: {n=4, at=[1, 2], mode=Fast}\n"
REALS = "0.1 -0 1e-45 3.4028235e+38 -inf nan"
ZERO_BODY = "{pos=[0, 0, 0], vel=[0, 0, 0, 0]}"
BODIES = "{pos=[7, 0, 0], vel=[0, 0, 0, 0]} {pos=[1, 1, 1], vel=[1, 1, 1, 1]}"

# The same for what 1.1 added, beside the files that it wrote, which are in released/1.1.0.
RUNS_1_1 = [
    ("list sim.ptx --names --filter dri", 0, "drift\n"),
    ("bind sim.ptx --lang csharp --namespace My.Kernels -o a.cs --depfile a.d", 0, ""),
    ("list kernels.ptx --types-from absent.cu", 1, ""),
    ("run sim.ptx image --threads 2,2 out:4 2 2", 0, "arg0: 0 1 10 11\n"),
    ("run sim.ptx image --threads 2,2,1 --no-guard inout=1,1,1,1 2 2", 0, "arg0: 1 2 11 12\n"),
    ("run sim.ptx image --grid 2,2 --block 1 --split out:2x2 2 2", 0, "arg0: 0 1 10 11\n"),
    ("run sim.ptx image --grid 2,2 --block 1 --split=0.5 out:4 2 2", 0, "arg0: 0 1 10 11\n"),
    ("run sim.ptx image --threads 1 out:f32:1 1 1", 1, ""),
    (LAST + "struct:4,1,2,Fast Slow", 0, STEP),
    (LAST + "struct:4,[1,2],7 Mode::Slow", 0, STEP),
    (LAST + "struct:4,{1,2},Mode::Fast -1", 0, STEP),
    (LAST + "struct:mode=Fast,.n=4,at=1,2 Slow", 0, STEP),
    (LAST + "struct:mode=Fast,n=bytes:04000000,at.y=2,at.x=1 Slow", 0, STEP),
    (LAST + "struct:i32:4,f32:1,f32:2,i16:7 Slow", 0, STEP),
    (LAST + "'struct:n=4, at=[1, 2], mode=Fast' Slow", 0, STEP),
    (LAST + "struct:4,1,2,Fast Quick", 1, ""),
    (LAST + "struct:4,1,2 Slow", 1, ""),
    (LAST + "struct:4,[1,2 Slow", 2, ""),
    (DRIFT + "out:1 struct:0,0,0,0 0", 0, f"arg0: {ZERO_BODY}\n"),
    (DRIFT + "--set gain=1,2 --get gain in:1=iota struct:n=0 0", 0, "gain: 1 2\n"),
    (PACK + "out:1 struct:low=5,word.whole=0", 0, "arg0: {low=5, word={whole=0, part=0}}\n"),
    (PACK + "--set last=n=4,at=1,2 --set last=mode=Fast --get last in:1=iota struct:0,0", 0, STEP),
    (SCALE + "struct:data=inout=1,2,n=2 2.5", 0, "arg0.data: 2.5 5\n"),
    (SCALE + "struct:[inout=1,2],2 3", 0, "arg0.data: 3 6\n"),
    (SCALE + "--expect 0.data=a.csv struct:data=inout=1,2,n=2 3", 0, ""),
    (SCALE + "--expect 0.0=a.csv struct:data=inout=1,2,n=2 4", 1, ""),
    (
        "run sim.ptx scale --threads 1 --set view=data=out:1,n=1 struct:[in=1],1 0",
        0,
        "view.data: 1\n",
    ),
    (SCALE + "struct:inout=a.csv,2 1", 0, "arg0.data: 3 6\n"),
    (KEEP + "inout:f32=spreadsheet.csv", 0, "arg0: 1.5 2 3 4.25\n"),
    (KEEP + "inout:f64=fortran.txt", 0, "arg0: 1 0.5 0.5\n"),
    # What --save wrote.
    (DRIFT + "inout=bodies.npy struct:n=0 0", 0, f"arg0: {BODIES}\n"),
    (DRIFT + "--expect 0=bodies.npy inout:2=iota struct:3,0,0,Slow Fast", 0, ""),
    (DRIFT + "--expect 0=bodies.npy inout:2=iota struct:3,0,0,Slow Slow", 1, ""),
    (DRIFT + "--expect 0=bodies.npy --rtol 0.2 inout:2=iota struct:n=0 6", 0, ""),
    (PACK + "--expect 0=packet.npy out:1 struct:5,9", 0, ""),
    (PACK + "out:1 struct=packet.npy", 0, "arg0: {low=5, word={whole=9, part=1.3e-44}}\n"),
    *(
        (KEEP + f"inout:f32:2x3=reals.{end}", 0, f"arg0: {REALS}\n")
        for end in ["csv", "tsv", "txt"]
    ),
    (KEEP + "inout:c128=complex.csv", 0, "arg0: 0.1+2j -3-4e-300j\n"),
    (KEEP + "inout:i64=wide.txt", 0, "arg0: -9223372036854775808 9007199254740993\n"),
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

# What 1.1 added to an image of `list`, where types are known. A layout's fields go by its kind.
TYPED = {"name": str, "type": str, "layout": int}
IMAGE_1_1 = {"kernels": [{"unit": int, "params": [TYPED]}], "globals": [TYPED]}
RECORD = {"size": int, "name": str, "fields": [{**TYPED, "offset": int}]}
LAYOUTS = {
    "number": {"size": int, "dtype": str},
    "pointer": {"size": int, "const": bool, "element": int},
    "array": {"size": int, "count": int, "element": int},
    "struct": RECORD,
    "union": RECORD,
    "enum": {"size": int, "name": str, "dtype": str, "enumerators": [{"name": str, "value": int}]},
}


@pytest.fixture
def files_of_1_1(folder):
    shutil.copytree(Path(__file__).parent / "released/1.1.0", folder, dirs_exist_ok=True)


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


@pytest.mark.parametrize(("line", "status", "stdout"), RUNS_1_1)
def test_statuses_and_results_of_1_1(ptxrt, files_of_1_1, line, status, stdout):
    Path("a.csv").write_text("3\n6\n")
    Path("spreadsheet.csv").write_bytes(b"\xef\xbb\xbfx;y\r\n1,5;2\r\n\r\n3;4,25\r\n")
    Path("fortran.txt").write_text(" 1.0D+00 2*0.5\n")
    result = ptxrt.result(line)
    assert (result.returncode, result.stdout) == (status, stdout), result.stderr


@pytest.mark.parametrize("name", ["reals.csv", "reals.tsv", "reals.txt"])
def test_text_is_saved_as_in_1_1(ptxrt, files_of_1_1, name):
    ptxrt(KEEP + f"--save 0=new.{name} inout:f32:2x3=" + REALS.replace(" ", ","))
    assert Path(f"new.{name}").read_text() == Path(name).read_text()


def test_records_are_saved_as_in_1_1(ptxrt, files_of_1_1):
    ptxrt(DRIFT + "--save 0=new.npy inout:2=iota struct:3,0,0,Slow Fast")
    new, old = np.load("new.npy"), np.load("bodies.npy")
    assert (new.dtype, new.shape, new.tobytes()) == (old.dtype, old.shape, old.tobytes())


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


def test_list_json_of_1_1(ptxrt, files_of_1_1):
    (image,) = ptxrt.json("list sim.ptx")["images"]
    check(image, IMAGE)
    check(image, IMAGE_1_1)
    assert {layout["kind"] for layout in image["layouts"]} == set(LAYOUTS)
    for layout in image["layouts"]:
        check(layout, LAYOUTS[layout["kind"]])
    named = {one.get("name"): one for one in image["globals"] + image["layouts"]}
    assert (named["gain"]["type"], named["gain"]["dtype"]) == ("float [2]", "f32")
    assert [field["offset"] for field in named["Step"]["fields"]] == [0, 8, 16]
    low = named["Packet"]["fields"][0]
    assert (low["first_bit"], low["bits"]) == (0, 3)


def test_embedded_names(ptxrt):
    header = ptxrt("embed kernels.ptx -o a.c --header -")
    assert "extern const unsigned char kernels_ptx[];" in header
    assert "extern const uint64_t kernels_ptx_size;" in header
