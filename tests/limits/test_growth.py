"""Large inputs of every shape get through every command. The sizes are such that work in
proportion takes about a second, and work that grew with the square would meet the caps."""

import json
import sys

import pytest
from capped import BUILD, SANITIZED, STAND_IN, launch, refuses, save, stored, succeeds
from inputs import lines, module
from shapes import SHAPES

# Making a kernel ready on the CPU device visits all that it calls; and a kernel with that many
# parameters lists, but cannot run.
NOT_ALL_AT_ONCE = {"kernels_that_share_a_call_chain", "parameters"}


@pytest.mark.parametrize("name", SHAPES)
def test_large_module_lists_runs_and_binds(name):
    make, n = SHAPES[name]
    n //= 20 if SANITIZED else 1
    content = make(n)
    assert stored(content, *[] if name in NOT_ALL_AT_ONCE else ["--eager"]) == n
    succeeds(*launch(content, "--device", "0", "--no-cache"), command=STAND_IN)
    assert "\n  k(" in succeeds("list", "in.bin")
    assert "no kernel named" in refuses("run", "in.bin", "kernal", "--block", "1")
    assert "end module" in succeeds("bind", "in.bin", "--lang", "fortran", "-o", "-")


@pytest.mark.parametrize("name", ["overloads", "parameters", "archive_members"])
def test_large_module_has_every_other_output(name):
    make, n = SHAPES[name]
    path = save(make(n // 20 if SANITIZED else n))
    images = json.loads(succeeds("list", path, "--json"))["images"]
    assert "k" in [kernel["name"] for kernel in images[-1]["kernels"]]
    assert "in_bin_size" in succeeds("embed", path, "-o", "-")
    for language in "c", "csharp", "python":
        assert succeeds("bind", path, "--lang", language, "--embed", "-o", "-")


GET_EVERY_KERNEL = """
import ctypes, sys
library = ctypes.CDLL(sys.argv[1])
device, module, kernel = ctypes.c_void_p(), ctypes.c_void_p(), ctypes.c_void_p()
assert library.ptxrt_device_open(b"cpu", ctypes.byref(device), None) == 0
assert library.ptxrt_module_load(device, b"in.bin", None, ctypes.byref(module), None) == 0
for i in range(int(sys.argv[2])):
    for name in b"_Z1fILi%dEEvPf", b"f<%d>", b"f<%d>(float*)":
        assert library.ptxrt_module_get_kernel(module, name % i, ctypes.byref(kernel), None) == 0
"""


@pytest.mark.skipif(SANITIZED, reason="Python cannot load an instrumented library")
def test_every_kernel_is_found_by_its_listed_name():
    save(module(lines(30_000, ".entry _Z1fILi@EEvPf(.param .u64 p) { ret; }")))
    succeeds("-c", GET_EVERY_KERNEL, BUILD / "src/libptxrt.so", "30000", command=sys.executable)
