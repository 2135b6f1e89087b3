"""How a wrapper from `ptxrt bind` loads. tests/bind covers its types and names."""

import runpy
import subprocess

import numpy as np
import pytest

import ptxrt

PTX = """.version 7.0
.target sm_50
.address_size 64
.visible .entry list(.param .u64 out) {
    .reg .u64 a;
    ld.param.u64 a, [out];
    st.u32 [a], 7;
    ret;
}
.visible .entry broken() {
    .reg .u32 a;
    nonsense.u32 a, a;
    ret;
}
"""


@pytest.fixture
def wrapper(build, tmp_path):
    (tmp_path / "two.ptx").write_text(PTX)
    command = [build / "tools/ptxrt/ptxrt", "bind", "two.ptx", "--lang", "python", "-o", "two.py"]
    subprocess.run(command, cwd=tmp_path, check=True)
    return runpy.run_path(tmp_path / "two.py")["TwoKernels"]


def test_a_kernel_is_compiled_at_its_first_call(device, wrapper):
    kernels, out = wrapper(device), np.zeros(1, "int32")
    for _ in range(2):
        out[0] = 0
        kernels.list(out, threads=1)
        assert out[0] == 7
        with pytest.raises(ptxrt.Error, match="nonsense"):
            kernels.broken(threads=1)


def test_load_options_are_passed_on(device, wrapper):
    with pytest.raises(ptxrt.Error, match="nonsense"):
        wrapper(device, eager=True)
    with pytest.raises(ptxrt.InvalidError, match="no options"):
        wrapper(device, device.load(PTX.encode()), eager=True)


def test_a_kernel_that_is_never_called_is_still_checked(device, wrapper):
    with pytest.raises(ptxrt.Error, match="stale"):
        wrapper(device, PTX.replace("broken()", "broken(.param .u32 n)").encode())
