"""`pip install ptxrt[nvrtc]` is enough to load CUDA source, wherever pip puts it."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from conftest import HIDE_TOOLKIT

# FROM_THE_WHEEL is in no toolkit's headers.
SMALL = """#include <cuda_fp16.h>
__global__ void total(int *out) { *out = __half2int_rn(__float2half(496)) + FROM_THE_WHEEL; }
"""
LARGE = """#include <cooperative_groups.h>
#include <cub/block/block_reduce.cuh>
#include <cuda_fp16.h>
__global__ void total(int *out) {
    using Reduce = cub::BlockReduce<int, 32>;
    __shared__ Reduce::TempStorage storage;
    int rank = cooperative_groups::this_thread_block().thread_rank();
    int sum = Reduce(storage).Sum(__half2int_rn(__int2half_rn(rank)));
    if (rank == 0)
        *out = sum + FROM_THE_WHEEL;
}
"""
PROGRAM = """
import array, ptxrt
out = array.array("i", [0])
ptxrt.Device("cpu").load("k.cu")["total"](out, grid=1, block=32)
mapped = {line.split(None, 5)[5].strip() for line in open("/proc/self/maps") if "nvrtc." in line}
print(out[0], *mapped)
"""


@pytest.fixture
def wheel(dist):
    (wheel,) = dist.glob("ptxrt-*.whl")
    return wheel


@pytest.fixture(autouse=True)
def no_variables(monkeypatch, tmp_path):
    for name in ["CUDA_HOME", "CUDA_PATH", "CONDA_PREFIX", "VIRTUAL_ENV", "LD_LIBRARY_PATH"]:
        monkeypatch.delenv(name, raising=False)
    for name in ["PYTHONPATH", "PYTHONUSERBASE"]:
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("HOME", str(tmp_path))


def pip_install(run, python, *arguments):
    quick = ["--no-index", "--no-compile", "--ignore-installed"]
    run(sys.executable, "-m", "pip", "--python", python, "install", *quick, *arguments)


@pytest.mark.parametrize(
    ("options", "place", "source"),
    [([], "venv", LARGE), (["--user"], ".local", SMALL), (["--target=target"], "target", SMALL)],
    ids=["venv", "user", "target"],
)
def test_the_extra_comes_before_the_machine_s_toolkit(run, root, wheel, options, place, source):
    wheels = root / ".deps/nvrtc-wheels"
    if not wheels.exists():
        pytest.skip("needs NVIDIA's wheels")
    # Only an environment that sees the system's packages sees the user's.
    shared = ["--system-site-packages"] * (place == ".local")
    run(sys.executable, "-m", "venv", "--without-pip", *shared, "venv")
    pip_install(run, "venv/bin/python", "--find-links", wheels, *options, f"{wheel}[nvrtc]")
    (header,) = Path(place).resolve().rglob("cu13/include/cuda_fp16.h")
    header.write_text(header.read_text() + "#define FROM_THE_WHEEL 4\n")
    nvrtc = str(header.parents[1] / "lib/libnvrtc.so.13")
    Path("k.cu").write_text(source)

    search = {"PYTHONPATH": "target"} if place == "target" else {}
    assert run("venv/bin/python", "-c", PROGRAM, **search) == f"500 {nvrtc}"
    command = Path(place, "bin/ptxrt")
    launch = ["run", "k.cu", "total", "--device=cpu", "--grid=1", "--block=32", "out:1"]
    assert run(command, *launch) == "arg0: 500"

    def found(**variables):
        return json.loads(run(command, "devices", "--json", **variables))["nvrtc"]["path"]

    assert found() == nvrtc
    # Only a toolkit that is named and has headers comes first, unless the wheels lack theirs.
    Path("kit/lib").mkdir(parents=True)
    other = os.path.abspath("kit/lib/libnvrtc.so.13")
    os.link(nvrtc, other)
    assert found(CUDA_HOME=os.path.abspath("kit")) == nvrtc
    Path("kit/include/cub").mkdir(parents=True)
    assert found(CUDA_HOME=os.path.abspath("kit")) == other
    assert found(CONDA_PREFIX=os.path.abspath("kit")) == nvrtc
    shutil.rmtree(header.parent / "cccl")
    assert found(CONDA_PREFIX=os.path.abspath("kit")) == other
    for folder in [place, "kit"]:
        shutil.rmtree(folder)


def test_without_nvrtc_the_message_names_the_extra(run, wheel):
    run(sys.executable, "-m", "venv", "--without-pip", "venv")
    pip_install(run, "venv/bin/python", wheel)
    Path("k.cu").write_text(SMALL)

    alone = ["unshare", "-rm", "sh", "-ec", f'{HIDE_TOOLKIT}; PATH=/absent exec "$@"', "sh"]
    devices = subprocess.run([*alone, "venv/bin/ptxrt", "devices", "--json"], capture_output=True)
    if devices.returncode or json.loads(devices.stdout)["nvrtc"]["found"]:
        pytest.skip("cannot hide the toolkit")
    for command in [["venv/bin/ptxrt", "list", "k.cu"], ["venv/bin/python", "-c", PROGRAM]]:
        done = subprocess.run([*alone, *command], capture_output=True, text=True)
        assert "pip install 'ptxrt[nvrtc]'" in done.stderr
