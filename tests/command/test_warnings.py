"""Each command that compiles shows the warnings on stderr, from the cache too."""

from pathlib import Path

import pytest

COMMANDS = [
    "run k.cu k --block 1 out:i32:1",
    "compile k.cu -o k.ptx",
    "compile k.cu --arch sm_90 -o k.cubin",
    "embed k.cu -o k.c",
    "bind k.cu --lang c -o k.h",
    "list k.cu",
]


@pytest.mark.parametrize("line", COMMANDS)
def test_warnings_are_shown_once_and_only_if_there_are_any(ptxrt, nvrtc, nvjitlink, line):
    Path("k.cu").write_text("__global__ void k(int *out) { *out = 1; }")
    clean = ptxrt.result(line)
    assert (clean.returncode, clean.stderr) == (0, "")
    Path("k.cu").write_text("__global__ void k(int *out) { int forgotten; *out = 1; }")
    for _ in range(2):
        result = ptxrt.result(line)
        assert (result.returncode, result.stdout) == (0, clean.stdout)
        assert result.stderr.count('variable "forgotten"') == 1


@pytest.mark.parametrize(
    "line",
    [
        "run kernels.ptx keep --block 1 null",
        "compile kernels.ptx --arch sm_90 -o k.cubin",
        "embed kernels.ptx --arch sm_90 -o k.c",
    ],
)
def test_an_option_that_cannot_apply_gets_a_note(ptxrt, nvjitlink, line):
    result = ptxrt.result(line + " -D WIDTH=4")
    assert result.returncode == 0
    assert "WIDTH=4" in result.stderr
