import gc
import signal
import threading
import weakref
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import numpy as np
import pytest

import ptxrt


def test_events_order_streams_and_time_them(device, module, hold):
    first, second = device.stream(), device.stream(priority=1)
    x, scale = device.upload([1], "float32"), module["scale"]
    start = device.event().record(first)
    release = hold(first)
    x.fill(2, stream=first)
    end = device.event().record(first)
    second.wait_event(end)
    scale(x, 3, 1, threads=1, stream=second)
    assert not (end.done() or second.done() or device.done())
    release()
    assert x.download(stream=second).tolist() == [6]
    assert end.seconds_since(start) > 0


def test_a_wait_can_time_out(device, hold):
    release = hold()
    with pytest.raises(TimeoutError, match=r"0\.06 seconds"):
        device.wait(timeout=0.06)
    with pytest.raises(ptxrt.InvalidError):
        device.wait(float("nan"))
    release()
    device.wait(60)
    assert device.done()


def test_other_threads_run_during_a_wait(device, hold):
    released = []
    release = hold()
    threading.Timer(0.05, lambda: released.append(True) or release()).start()
    device.wait()
    assert released


@pytest.mark.parametrize(
    "wait", ["device", "stream", "event", "download", "upload", "launch", "asarray"]
)
def test_ctrl_c_ends_a_wait(device, module, hold, wait):
    stream, x = device.stream(), np.zeros(1 << 20, "float32")
    buffer, scale = device.upload(x), module["scale"]
    pinned = device.upload(x, memory="pinned")
    release = hold(stream)
    waits = {
        "asarray": lambda: np.asarray(pinned),
        "device": device.wait,
        "stream": stream.wait,
        "event": device.event().record(stream).wait,
        "download": buffer.download,
        "upload": lambda: buffer.upload(x, stream=stream),
        "launch": lambda: scale(x[:1], 2, 1, threads=1, stream=stream),
    }
    # A test runner in the background ignores the signal.
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    with pytest.raises(KeyboardInterrupt):
        threading.Timer(0.05, signal.raise_signal, [signal.SIGINT]).start()
        waits[wait]()
    signal.signal(signal.SIGINT, previous)
    assert not stream.done()
    release()  # Freeing `pinned` waits for the GPU.


def test_cancel(cpu, hold):
    hold()
    cpu.cancel()
    assert cpu.done()


def test_threads_share_a_kernel(device, module):
    add = module["add"]

    def work(seed):
        stream = device.stream()
        total = device.zeros(64, "int32", stream=stream)
        for _ in range(20):
            add(total, total, np.full(64, seed, "int32"), 64, threads=64, stream=stream)
        return set(total.download(stream=stream).tolist())

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(work, range(8))) == [{20 * seed} for seed in range(8)]


def test_a_graph_replays_and_takes_new_arguments(device, module):
    stream, x = device.stream(), device.zeros(2, "float32")
    with stream.capture() as graph:
        x[:1].fill(1, stream=stream)
        module["scale"](x, 2, 1, threads=1, stream=stream)
        x[1:].upload(x[:1], stream=stream)
    assert x.download().tolist() == [0, 0]
    graph.launch()
    assert x.download().tolist() == [2, 2]
    graph.set_args(0, x, 5, 1)
    graph.launch(stream)
    assert x.download().tolist() == [5, 5]
    with pytest.raises(ptxrt.InvalidError, match="argument 2"):
        graph.set_args(0, x, 5, 1.5)
    with pytest.raises(ptxrt.InvalidError, match="no launch 1"):
        graph.set_args(1, x, 5, 1)


def test_an_exception_ends_a_capture(device, module):
    stream, x = device.stream(), np.ones(1, "float32")
    with pytest.raises(ptxrt.InvalidError, match="only Buffers"), stream.capture() as graph:
        module["scale"](x, 2, 1, threads=1, stream=stream)
    with pytest.raises(ptxrt.InvalidError, match="not been recorded"):
        graph.launch()
    module["scale"](x, 2, 1, threads=1, stream=stream)
    assert x[0] == 2


def test_an_empty_graph_gives_a_warning(device, module):
    stream, x = device.stream(), device.zeros(1, "float32")
    with pytest.warns(RuntimeWarning, match="stream="), stream.capture():
        module["scale"](x, 2, 1, threads=1)


@pytest.mark.parametrize("stream", [5, np.int64(5), SimpleNamespace(ptr=5), "default"], ids=repr)
def test_a_stray_number_is_not_taken_for_a_stream(device, stream):
    with pytest.raises(TypeError, match="not a stream"):
        device.zeros(1, "int32", stream=stream)


def test_a_graph_keeps_wrapped_memory_alive(device, module):
    stream, x, out = device.stream(), np.full(4, 3, "int32"), device.empty(4, "int32")
    alive, wrapped = weakref.ref(x), device.wrap(x)
    with stream.capture() as graph:
        module["add"](out, wrapped, wrapped, 4, threads=4, stream=stream)
    del x, wrapped
    device.wait()
    gc.collect()
    assert alive() is not None
    graph.launch()
    assert out.download().tolist() == [6] * 4
    device.wait()
    del graph
    assert alive() is None
