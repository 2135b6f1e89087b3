"""Which NVRTC, which headers and which target."""

import os
import re
import shutil
from pathlib import Path

import pytest
from sources import KERNEL, save

pytestmark = pytest.mark.usefixtures("on_cpu")


def target_for(ptxrt, arch):
    save("k.cu", "#define VALUE 1" + KERNEL)
    result = ptxrt.result(f"compile k.cu --arch {arch} -o k.ptx")
    return (
        result.stderr
        if result.returncode
        else re.findall(r"target (\w+)", Path("k.ptx").read_text())[0]
    )


def test_target_is_never_raised(ptxrt):
    said = target_for(ptxrt, "compute_70")
    assert said == "sm_70" or "NVRTC 12" in said
    assert "no chip before" in target_for(ptxrt, "compute_35")


def test_no_other_chip_gets_the_code_of_sm_101(ptxrt):
    assert target_for(ptxrt, "compute_102") in ["sm_90", "sm_100"]


@pytest.mark.parametrize("named", ["nvidia", "nvidia/cuda_nvrtc"])
def test_wheels_of_cuda_12_have_a_folder_each(value, installation, monkeypatch, posix, named):
    real = Path(installation["nvrtc"]["path"])
    folder = Path("nvidia/cuda_nvrtc/lib")
    folder.mkdir(parents=True)
    shutil.copy(real, folder / "libnvrtc.so.12")
    for builtins in real.parent.glob("libnvrtc-builtins.so.*"):
        os.symlink(builtins, folder / builtins.name)
    save("nvidia/cuda_runtime/include/cuda_fp16.h", '#include <cub/a.h>\n#include "crt/b.h"')
    save("nvidia/cuda_cccl/include/cub/a.h", "#define A 4")
    save("nvidia/cuda_nvcc/include/crt/b.h", "#define VALUE A * 10 + 2")
    save("k.cu", "#include <cuda_fp16.h>" + KERNEL)
    monkeypatch.setenv("CUDA_HOME", os.path.abspath(named))
    assert value() == 42
    shutil.rmtree(folder)


def test_missing_toolkit_header_says_what_to_install(ptxrt):
    save("k.cu", "#include <cub/absent.cuh>" + KERNEL)
    ptxrt.fails(1, "run k.cu k --threads 1", "nvidia-cuda-cccl")
