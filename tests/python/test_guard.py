"""Guarded modules, split launches, and what Ctrl-C does to them."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import ptxrt

SPLIT = "tests/runtime/split.ptx"


def test_a_guarded_fault_leaves_the_device_usable(run_script):
    script = f"""
        import ptxrt
        device = ptxrt.Device()
        kernel, out = device.load({SPLIT!r}, guard=True)["store_from"], device.zeros(4, "uint32")
        try:
            kernel(out, 0, grid=5, block=1)
            device.wait()
        except ptxrt.FaultError as error:
            print(kernel.guarded, "block (4,0,0)" in str(error))
        kernel(out, 0, grid=4, block=1)
        print(list(memoryview(out.download())))
    """
    assert run_script(script) == "True True\n[1, 1, 1, 1]\n"


def test_a_timeout_counts_the_time_that_other_threads_take(run_script):
    script = f"""
        import sys, threading, ptxrt
        device = ptxrt.Device()
        kernel = device.load({SPLIT!r}, guard=True)["dawdle"]
        def spin():
            while is_waiting:
                pass
        is_waiting = True
        sys.setswitchinterval(0.05)
        threading.Thread(target=spin).start()
        kernel(4_000_000_000, threads=1)
        try:
            device.wait(0.25)
        except ptxrt.WaitTimeoutError:
            print("timed out")
        finally:
            is_waiting = False
            device.cancel()
    """
    assert run_script(script) == "timed out\n"


def test_a_split_launch_fills_host_arrays_from_any_thread(device, build):
    kernel = device.load(build / SPLIT)["count_blocks"]
    out, sizes = np.zeros(6000, "uint32"), np.zeros(3, "uint32")
    assert kernel.progress == 0
    kernel(out, sizes, grid=(100, 60), block=1, split_ms=1)
    with ThreadPoolExecutor() as pool:
        pool.submit(kernel, out[::-1], sizes, grid=(100, 60), block=1, split_ms=0.5).result()
    assert (set(out.tolist()), sizes.tolist(), kernel.progress) == ({6001}, [100, 60, 1], 1)


def test_what_cannot_be_split_is_refused(device, build):
    kernel, stream = device.load(build / SPLIT)["dawdle"], device.stream()
    with pytest.raises(ptxrt.InvalidError, match="split_ms is -1"):
        kernel(0, threads=1, split_ms=-1)
    with pytest.raises(TypeError):
        kernel(0, threads=1, split_ms="1")
    with stream.capture():
        kernel(0, threads=1, stream=stream)
        with pytest.raises(ptxrt.InvalidError, match="graph cannot hold"):
            kernel(0, threads=1, split_ms=1, stream=stream)


@pytest.mark.parametrize(
    ("guard", "work"),
    [
        (True, "kernel(4_000_000_000, threads=1); device.wait()"),
        (True, "kernel(4_000_000_000, threads=1); bytes(out)"),
        (True, "kernel(4_000_000_000, threads=1); store(bytearray(4), 0, threads=1)"),
        (False, "kernel(10**6, grid=device.processors * 32 * 4000, block=1, split_ms=1)"),
    ],
    ids=["wait", "download", "host array", "split"],
)
def test_ctrl_c_stops_the_kernel_and_the_program_goes_on(run_script, guard, work):
    script = f"""
        import signal, threading, ptxrt
        device = ptxrt.Device()
        module, out = device.load({SPLIT!r}, guard={guard}), device.zeros(1, "uint32")
        kernel, store = module["dawdle"], module["store_from"]
        signal.signal(signal.SIGINT, signal.default_int_handler)
        try:
            threading.Timer(0.1, signal.raise_signal, [signal.SIGINT]).start()
            {work}
        except KeyboardInterrupt:
            device.wait(1)
            store(out, 0, threads=1)
            print(bytes(out)[0])
    """
    assert run_script(script) == "1\n"
