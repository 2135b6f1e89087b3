"""What the rest of the process may do meanwhile: exit, fork, pickle, and run finalizers."""

import copy
import ctypes
import gc
import pickle
import sys
import threading
import weakref

import numpy as np
import pytest

import ptxrt


def test_exit_with_live_handles_and_no_numpy(run_script):
    script = """
        import array, sys, ptxrt
        device = ptxrt.Device()
        x = device.wrap(array.array("f", [1, 2]))
        capsule = device.zeros(4, "float32").__dlpack__()
        stream = device.stream()
        device.load("tests/python/kernels.ptx")["scale"](x, 2, 2, threads=2, stream=stream)
        print("numpy" in sys.modules)
    """
    assert run_script(script) == "False\n"


SPIN = b""".version 7.0
.target sm_50
.address_size 64
.entry spin(.param .u64 flag) {
    .reg .u64 a; .reg .u32 v; .reg .pred p;
    ld.param.u64 a, [flag];
again:
    ld.volatile.u32 v, [a];
    setp.eq.u32 p, v, 0;
    @p bra again;
}"""


@pytest.mark.parametrize(
    "flag",
    ["device.zeros(1, 'int32')", "device.wrap(array.array('i', [0]))"],
    ids=["own", "wrapped"],
)
def test_ctrl_c_ends_a_program_whose_kernel_never_ends(cpu, run_script, flag):
    script = f"""
        import array, signal, threading, ptxrt
        device = ptxrt.Device()
        flag, stream = {flag}, device.stream()
        device.load({SPIN!r})["spin"](flag, threads=1, block=1, stream=stream)
        signal.signal(signal.SIGINT, signal.default_int_handler)
        try:
            threading.Timer(0.05, signal.raise_signal, [signal.SIGINT]).start()
            device.wait()
        except KeyboardInterrupt:
            print("interrupted")
    """
    assert run_script(script) == "interrupted\n"


def test_work_that_nobody_waits_for_ends_before_the_program(cpu, run_script, tmp_path):
    script = f"""
        import mmap, ptxrt
        with open({str(tmp_path / "result")!r}, "r+b") as file:
            x = ptxrt.Device().wrap(mmap.mmap(file.fileno(), 4))
        x.device.load("tests/python/kernels.ptx")["scale"](x, 3, 1, threads=1)
    """
    np.ones(1, "float32").tofile(tmp_path / "result")
    run_script(script)
    assert np.fromfile(tmp_path / "result", "float32").tolist() == [3]


def test_exit_while_daemon_threads_launch(run_script):
    script = """
        import array, threading, ptxrt
        device, started = ptxrt.Device(), threading.Barrier(4)
        scale = device.load("tests/python/kernels.ptx")["scale"]

        def work():
            started.wait()
            while True:
                scale(array.array("f", [1]), 2, 1, threads=1, stream=device.stream())

        for _ in range(3):
            threading.Thread(target=work, daemon=True).start()
        started.wait()
        scale(array.array("f", [1]), 2, 1, threads=1)
    """
    assert run_script(script) == ""


def test_a_forked_child_is_told_why_and_the_parent_goes_on(run_script):
    script = """
        import array, os, sys, warnings, ptxrt
        warnings.simplefilter("ignore", DeprecationWarning)
        device = ptxrt.Device()
        scale = device.load("tests/python/kernels.ptx")["scale"]
        x = device.wrap(array.array("f", [1]))
        scale(x, 2, 1, threads=1)
        if not (child := os.fork()):
            for call in (lambda: scale(x, 2, 1, threads=1), device.wait, lambda: bytes(x)):
                try:
                    call()
                except ptxrt.UnavailableError as error:
                    print("fork" in str(error))
            sys.exit(3)
        print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), memoryview(x)[0])
    """
    assert run_script(script).split() == ["True"] * 3 + ["3", "2.0"]


@pytest.mark.parametrize("protocol", range(pickle.HIGHEST_PROTOCOL + 1))
def test_handles_are_not_pickled_or_copied(build, device, module, protocol):
    code, stream = ptxrt.Code(build / "ptx/add.ptx"), device.stream()
    handles = [code, device, module, module["add"], device.empty(1, "int32"), stream]
    for handle in (*handles, device.event(), stream.capture()):
        for duplicate in (copy.copy, copy.deepcopy, lambda x: pickle.dumps(x, protocol)):
            with pytest.raises(TypeError, match="cannot pickle"):
                duplicate(handle)


def test_descriptions_and_errors_are_pickled(build):
    images = ptxrt.Code(build / "tests/python/kernels.ptx").images()
    assert pickle.loads(pickle.dumps(images)) == images
    for kind in ptxrt.Error.__subclasses__():
        error = kind("why")
        error.log, error.driver_code = "log", 7
        found = pickle.loads(pickle.dumps(error))
        assert (type(found), str(found), found.driver_code) == (kind, "why\nlog", 7)


def test_an_option_s_index_may_launch(device, module):
    x, scale = device.upload([1, 1], "float32"), module["scale"]

    class Two:
        def __index__(self):
            scale(x, 3, 1, stream=device.stream(), block=1, shared=0, threads=1)
            return 2

    scale(x, 2, 2, grid=Two(), block=1)
    assert x.download().tolist() == [6, 2]


def test_an_argument_cannot_be_resized_during_a_launch(module):
    x = bytearray(np.ones(1, "float32").tobytes())

    class Resizer:
        @property
        def __cuda_array_interface__(self):
            x.clear()

    with pytest.raises(BufferError, match="re-sized"):
        module["scale"](x, Resizer(), 1, threads=1)
    x.clear()


def test_an_owner_s_finalizer_may_use_the_device(device, module):
    scale, finalized = module["scale"], []

    class Owner(ctypes.c_float * 1):
        def __del__(self):
            scale(device.wrap(np.ones(1, "float32")), 2, 1, threads=1)
            device.wait()
            finalized.append(self[0])

    for _ in range(3):
        scale(device.wrap(Owner(1)), 2, 1, threads=1)
    device.wait()
    assert finalized == [2] * 3


def test_a_wait_drops_owners_although_another_thread_queues_work(device, module, hold):
    x, other, scale = np.ones(1, "float32"), device.zeros(1, "float32"), module["scale"]
    alive, wrapped = weakref.ref(x), device.wrap(x)
    scale(wrapped, 2, 1, threads=1)
    del x, wrapped
    release = hold()
    thread = threading.Timer(0.01, lambda: (scale(other, 2, 1, threads=1), release()))
    thread.start()
    device.wait()
    thread.join()
    assert alive() is None


def test_calls_keep_no_objects(build, device, module):
    stream, scale, masked = device.stream(), module["scale"], np.ma.masked_all(1)

    def work():
        x = device.upload([1, 2], "float32", memory="pinned").reshape(-1)
        x.upload([3, 4])
        with stream.capture() as graph:
            scale(x, 2, 2, threads=2, stream=stream)
        graph.set_args(0, device.wrap(np.asarray(device.upload(x))), np.float32(2), 2)
        graph.launch(stream)
        device.copy_box(ptxrt.Region(x, x=4), np.zeros(1, "float32"), 4)
        np.from_dlpack(x), np.asarray(x), ptxrt.Code(build / "ptx/add.ptx").images()
        for wrong in (masked, "text", np.zeros(1, "M8[s]"), 2**70):
            try:  # noqa: SIM105
                scale(np.zeros(1, "float32"), 2, wrong, threads=1)
            except (TypeError, ptxrt.InvalidError):
                pass

    def blocks_after(rounds):
        for _ in range(rounds):
            work()
        device.wait()
        gc.collect()
        sys._clear_type_cache()
        return sys.getallocatedblocks()

    before = blocks_after(300)
    assert blocks_after(300) - before < 150
