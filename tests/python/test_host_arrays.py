"""Host arrays and copies beside other work. test_arguments.py has their layouts and overlaps."""

import array
import signal
import threading

import numpy as np
import pytest

import ptxrt


@pytest.mark.parametrize("view", [np.s_[:3], np.s_[::-2]])
def test_an_output_takes_the_result(module, view):
    x, out = np.array([1, 2, 3], "int32"), np.full(6, 9, "int32")
    expected = out.copy()
    expected[view] = 2 * x
    module["add"](ptxrt.Output(out[view]), x, x, 3, threads=3)
    assert out.tolist() == expected.tolist()


@pytest.mark.parametrize("step", [1, 2])
def test_an_output_that_is_also_an_input_is_copied_in(module, step):
    x = np.arange(6, dtype="int32")[::step]
    expected = (2 * x).tolist()
    module["add"](ptxrt.Output(x), x, x, x.size, threads=6)
    assert x.tolist() == expected


def test_only_a_writable_host_array_for_a_writable_parameter_is_an_output(device, module):
    x = np.zeros(1, "int32")
    for wrong, message in [(bytes(4), "read-only"), (device.upload(x), "pass the Buffer")]:
        with pytest.raises(ptxrt.InvalidError, match=f"argument 0: .*{message}"):
            module["add"](ptxrt.Output(wrong), x, x, 1, threads=1)
    with pytest.raises(TypeError, match="argument 0: list is not"):
        module["add"](ptxrt.Output([0]), x, x, 1, threads=1)
    with pytest.raises(ptxrt.InvalidError, match="argument 1 is an output"):
        module["add"](x, ptxrt.Output(x), x, 1, threads=1)


@pytest.mark.parametrize("count", [4, 1 << 20])
@pytest.mark.parametrize("step", [1, 2])
def test_ctrl_c_ends_a_launch_and_leaves_its_arrays_alone(device, module, hold, count, step):
    x, add = np.ones(count * step, "int32"), module["add"]
    add(x[:1], x[:1], x[:1], 0, threads=1)
    release = hold()
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            threading.Timer(0.1, signal.raise_signal, [signal.SIGINT]).start()
            add(x[::step], x[::step], x[::step], 4, threads=4)
    finally:
        signal.signal(signal.SIGINT, previous)
    release()
    device.wait()
    assert (x == 1).all()


@pytest.mark.parametrize("is_default", [True, False])
def test_small_uploads_and_inputs_do_not_wait(device, module, hold, is_default):
    stream, add = None if is_default else device.stream(), module["add"]
    x = np.array([1, 2], "int32")
    total, uploaded = device.zeros(2, "int32"), device.zeros(2, "int32")
    add(total, x, x, 0, threads=1, stream=stream)
    release = hold(stream)
    uploaded.upload(x, stream=stream)
    add(total, uploaded, x, 2, threads=2, stream=stream)
    x[:] = 0
    assert not device.done()
    release()
    assert total.download(stream=stream).tolist() == [2, 4]


def test_an_array_in_a_pinned_buffer_is_read_after_the_work_that_writes_it(device, module, hold):
    pinned, out = device.upload([1], "int32", memory="pinned"), np.zeros(1, "int32")
    others = [device.empty(1, "int32", memory="pinned") for _ in range(3)]
    del others[1]
    x, add = np.asarray(pinned), module["add"]
    add(out, x, x, 0, threads=1)
    threading.Timer(0.05, hold()).start()
    add(pinned, pinned, pinned, 1, threads=1)
    add(out, x, x, 1, threads=1)
    assert out.tolist() == [4]


@pytest.mark.parametrize("view, part", [(np.s_[:], np.s_[1:]), (np.s_[::-1], np.s_[:1])])
@pytest.mark.parametrize("is_uploaded", [True, False])
def test_so_is_an_array_that_starts_outside_the_buffer(
    device, module, hold, view, part, is_uploaded
):
    x, out, add = np.ones(2, "int32"), np.zeros(2, "int32"), module["add"]
    wrapped = device.wrap(x[part])
    add(out, out, out, 0, threads=1)
    threading.Timer(0.05, hold()).start()
    add(wrapped, wrapped, wrapped, 1, threads=1)
    given = device.upload(x[view]) if is_uploaded else x[view]
    add(out, given, given, 2, threads=2)
    assert out.tolist() == [2, 4]


def test_an_allocation_does_not_wait_to_drop_wrapped_memory(cpu, hold):
    x = array.array("i", [0])
    hold()
    cpu.wrap_address(0, 0, "int32", owner=x)
    buffers = [cpu.wrap_address(0, 0, "int32", owner=x) for _ in range(1100)]
    buffers.clear()
    cpu.empty(1, "int32")
    assert not cpu.done()


def test_a_copy_on_the_default_stream_does_not_wait_for_a_foreign_one(gpu, hold):
    cupy = pytest.importorskip("cupy")
    buffer, foreign = gpu.upload([7], "int32"), cupy.cuda.Stream(non_blocking=True)
    hold(foreign)
    assert buffer.download().tolist() == [7]
    assert not foreign.done


@pytest.mark.parametrize("is_variable", [True, False])
def test_an_upload_follows_the_foreign_stream_that_reads_its_buffer(gpu, module, hold, is_variable):
    cupy = pytest.importorskip("cupy")
    foreign, weigh = cupy.cuda.Stream(non_blocking=True), module["weigh"]
    x, weights = gpu.upload([1] * 4, "float32"), module.variable("weights", "float32")
    weights.upload(np.full(4, 2, "float32"))
    weigh(x, threads=4)
    gpu.wait()
    threading.Timer(0.1, hold(foreign)).start()
    weigh(x, threads=4, stream=foreign)
    (weights if is_variable else x).upload(np.full(4, 9, "float32"))
    assert x.download().tolist() == [4 if is_variable else 9] * 4


def test_threads_get_their_own_results(device, module):
    add, results = module["add"], {}

    def work(number):
        stream, x, step = device.stream(), np.zeros(5, "int32"), np.full(5, number, "int32")
        for _ in range(100):
            add(x, x, step, 5, threads=5, stream=stream)
        results[number] = x.tolist()

    threads = [threading.Thread(target=work, args=[number]) for number in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert results == {number: [100 * number] * 5 for number in range(4)}
