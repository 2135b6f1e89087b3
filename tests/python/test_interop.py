"""DLPack and __cuda_array_interface__. The GPU tests do their work behind a slow kernel on a stream
that does not follow the default one, so that a missing dependency gives a wrong answer."""

import gc
import weakref

import numpy as np
import pytest

import ptxrt

N = 256


class OnlyDLPack:
    def __init__(self, array):
        self.array = array

    def __dlpack_device__(self):
        return self.array.__dlpack_device__()

    def __dlpack__(self, **options):
        return self.array.__dlpack__(**options)


class OldDLPack(OnlyDLPack):
    def __dlpack__(self, stream=None):
        return self.array.__dlpack__(stream=stream)


class OnlyInterface:
    def __init__(self, array):
        self.array = array
        self.__cuda_array_interface__ = array.__cuda_array_interface__


@pytest.mark.parametrize("wrapper", [OnlyDLPack, OldDLPack])
def test_host_dlpack_goes_in_and_out(device, module, wrapper):
    x = np.arange(6, dtype="float32").reshape(2, 3)
    np.testing.assert_array_equal(device.upload(wrapper(x.T)).download(), x.T, strict=True)
    module["scale"](wrapper(x[:, 1]), 10, 2, threads=2)
    assert x.tolist() == [[0, 10, 2], [3, 40, 5]]


@pytest.mark.parametrize("wrapper", [OnlyDLPack, OldDLPack])
def test_numpy_borrows_pinned_memory(device, module, wrapper):
    buffer = device.upload([[1, 2], [3, 4]], "float32", memory="pinned")
    module["scale"](buffer, 2, 4, threads=4)
    view = np.from_dlpack(wrapper(buffer[1:]))
    assert view.ctypes.data == np.asarray(buffer)[1:].ctypes.data
    del buffer
    device.zeros(4, "float32", memory="pinned")
    assert view.tolist() == [[6, 8]]


def test_dlpack_copies_when_asked(device):
    buffer = device.upload([1, 2], "int16")
    capsule = buffer.__dlpack__(dl_device=(1, 0), copy=True)
    buffer.fill(0)

    class Holder:
        def __dlpack__(self, **_):
            return capsule

        def __dlpack_device__(self):
            return 1, 0

    assert np.from_dlpack(Holder()).tolist() == [1, 2]
    with pytest.raises(BufferError):
        buffer.__dlpack__(dl_device=(4, 0))


def test_an_unused_capsule_lets_go(device):
    x = np.zeros(4)
    alive, capsule = weakref.ref(x), device.wrap(x).__dlpack__(max_version=(1, 0))
    del x
    assert alive() is not None
    del capsule
    assert alive() is None


def test_wrapped_memory_outlives_queued_work(device, module, hold):
    x, out, add = np.full(4, 3, "int32"), device.empty(4, "int32"), module["add"]
    alive, wrapped = weakref.ref(x), device.wrap(x)
    release = hold()
    add(out, wrapped, wrapped, 4, threads=4)
    release()
    del x, wrapped
    gc.collect()
    assert alive() is not None
    assert out.download().tolist() == [6] * 4
    assert alive() is None


def test_wrap_takes_memory_that_is_pinned_already(device, module):
    x = np.asarray(device.upload([1, 2], "float32", memory="pinned"))
    wrapped = device.wrap(x)
    module["scale"](wrapped, 2, 2, threads=2)
    assert wrapped.download().tolist() == x.tolist() == [2, 4]


def test_wrap_refuses_what_it_would_have_to_copy(device):
    with pytest.raises(ptxrt.InvalidError, match="not contiguous"):
        device.wrap(np.zeros((2, 3)).T)
    with pytest.raises(ptxrt.InvalidError, match="read-only"):
        device.wrap(b"1234")


def test_the_cpu_device_lends_to_numpy_and_takes_no_gpu_memory(cpu, module):
    ordinary = cpu.upload([1, 2], "float32")
    assert np.from_dlpack(ordinary).tolist() == [1, 2]
    with pytest.raises(BufferError, match="without a copy"):
        ordinary.__dlpack__(copy=False)
    buffer = cpu.upload([1, 2], "float32", memory="managed")
    view = np.from_dlpack(buffer)
    module["scale"](buffer, 2, 2, threads=2)
    cpu.wait()
    assert view.tolist() == [2, 4]
    assert not hasattr(buffer, "__cuda_array_interface__")

    class OnGpu:
        @property
        def __cuda_array_interface__(self):
            return {"shape": (1,), "typestr": "<f4", "data": (64, False), "version": 3}

    with pytest.raises(ptxrt.InvalidError, match="on a GPU"):
        module["scale"](OnGpu(), 2, 1, threads=1)


class Torch:
    def __init__(self):
        self.module = pytest.importorskip("torch")
        self.stream = self.module.cuda.Stream()
        self.on_stream = self.module.cuda.stream(self.stream)

    def zeros(self):
        return self.module.zeros(N, dtype=self.module.int32, device="cuda")

    def address(self, x):
        return x.data_ptr()


class CuPy:
    def __init__(self):
        self.module = pytest.importorskip("cupy")
        self.stream = self.on_stream = self.module.cuda.Stream(non_blocking=True)

    def zeros(self):
        return self.module.zeros(N, "int32")

    def address(self, x):
        return x.data.ptr


@pytest.fixture(params=[Torch, CuPy])
def library(request, gpu):
    """Another library, working on a stream of its own."""
    found = request.param()
    with found.on_stream:
        # Loading a kernel waits for the GPU, which would hide a missing dependency.
        x = found.zeros()
        x *= 2
        assert (x + 0).tolist() == [0] * N
        yield found


@pytest.mark.parametrize("wrapper", [lambda x: x, OnlyDLPack], ids=["itself", "dlpack"])
@pytest.mark.parametrize("own_stream", [False, True])
def test_a_launch_takes_its_place_in_the_library_s_work(gpu, module, library, wrapper, own_stream):
    slow, add = module["slow_increment"], module["add"]
    stream, x = gpu.stream() if own_stream else None, library.zeros()
    slow(x, N, threads=N, stream=library.stream)
    add(wrapper(x), wrapper(x), wrapper(x), N, threads=N, stream=stream)
    slow(wrapper(x), N, threads=N, stream=stream)
    x *= 2
    assert x.tolist() == [6] * N


def test_a_launch_does_not_wait_on_the_host(gpu, module, library, hold):
    x, add = library.zeros(), module["add"]
    hold()
    add(x, x, x, N, threads=N)
    assert not gpu.done()


def test_a_temporary_is_not_reused_too_soon(gpu, module, library):
    slow, add, out = module["slow_increment"], module["add"], gpu.zeros(N, "int32")
    slow(out, N, threads=N)
    add(out, out, library.zeros(), N, threads=N)
    others = [library.zeros() + 100 for _ in range(4)]
    assert out.download().tolist() == [1] * N
    assert others[0].tolist() == [100] * N


def test_wrap_shares_memory_and_follows_the_library_s_work(gpu, module, library):
    x = library.zeros()
    module["slow_increment"](x, N, threads=N, stream=library.stream)
    buffer = gpu.wrap(x)
    assert (buffer.address, buffer.dtype, buffer.shape) == (library.address(x), "int32", (N,))
    assert buffer.download().tolist() == [1] * N


@pytest.mark.parametrize("stream", ["default", "ours", "foreign"])
def test_the_library_borrows_a_buffer_after_our_work(gpu, module, library, stream):
    streams = {"default": None, "ours": gpu.stream(), "foreign": type(library)().stream}
    buffer = gpu.zeros(N, "int32")
    gpu.wait()
    module["slow_increment"](buffer, N, threads=N, stream=streams[stream])
    x = library.module.from_dlpack(buffer)
    assert (x + 0).tolist() == [1] * N
    assert library.address(x) == buffer.address
    del buffer
    gpu.zeros(N, "int32")
    gpu.wait()
    assert x.tolist() == [1] * N


def test_the_per_thread_stream_borrows_a_buffer_after_our_work(gpu, module):
    cupy = pytest.importorskip("cupy")
    buffer, stream = gpu.zeros(N, "int32"), gpu.stream()
    with cupy.cuda.Stream.ptds:
        assert (cupy.zeros(N, "int32") + 0).tolist() == [0] * N
        gpu.wait()
        module["slow_increment"](buffer, N, threads=N, stream=stream)
        assert (cupy.from_dlpack(buffer) + 0).tolist() == [1] * N


def test_a_managed_array_is_on_no_gpu_in_particular():
    class Managed:
        def __dlpack_device__(self):
            return (13, 0)

        def __dlpack__(self, **_):
            return "capsule"

    assert ptxrt._arrays.describe(Managed(), 1, 1)[0] == "capsule"


def test_strided_device_arrays_are_refused(module, library):
    for x in (library.zeros()[::2], library.zeros().reshape(16, 16).T):
        with pytest.raises(ptxrt.InvalidError, match="argument 0: the array is not contiguous"):
            module["slow_increment"](x, 1, threads=1)


def test_element_types_of_device_arrays_are_checked(module, library):
    with pytest.raises(ptxrt.InvalidError, match="buffer of i32"):
        module["scale"](library.zeros(), 2, 1, threads=1)


def test_cuda_array_interface_both_ways(gpu, module):
    cupy, buffer = CuPy(), gpu.zeros(N, "int32")
    with cupy.on_stream:
        module["slow_increment"](buffer, N, threads=N, stream=gpu.stream())
        x = cupy.module.asarray(OnlyInterface(buffer))
        module["slow_increment"](OnlyInterface(x), N, threads=N)
        assert x.tolist() == [2] * N
    assert x.data.ptr == buffer.address


def test_a_read_only_device_array_needs_a_const_pointer(gpu, module):
    out, source = gpu.empty(2, "int32"), OnlyInterface(gpu.upload([1, 2], "int32"))
    source.__cuda_array_interface__["data"] = (source.array.address, True)
    module["add"](out, source, gpu.wrap(source), 2, threads=2)
    assert out.download().tolist() == [2, 4]
    for argument in (source, gpu.wrap(source)):
        with pytest.raises(ptxrt.InvalidError, match="read-only"):
            module["add"](argument, out, out, 2, threads=2)


def test_torch_bfloat16_parameters_and_host_tensors(gpu, module):
    torch = pytest.importorskip("torch")
    buffer = gpu.upload(torch.tensor([1.5, 2], dtype=torch.bfloat16))
    assert torch.from_dlpack(buffer).tolist() == [1.5, 2]
    for x in (torch.nn.Parameter(torch.ones(2, device="cuda")), torch.ones(2)):
        module["scale"](x, 3, 2, threads=2)
        assert x.tolist() == [3, 3]


def test_a_launch_is_captured_by_torch(gpu, module):
    torch = pytest.importorskip("torch")
    x, scale, graph = torch.ones(2, device="cuda"), module["scale"], torch.cuda.CUDAGraph()
    doomed = [gpu.wrap(x), gpu.zeros(4, "int32")]
    with torch.cuda.graph(graph):
        scale(x, 2, 2, threads=2, stream=torch.cuda.current_stream())
        doomed.clear()
    graph.replay()
    graph.replay()
    assert x.tolist() == [4, 4]


def test_wrap_address(gpu):
    buffer = gpu.upload([1, 2, 3], "int32")
    wrapped = gpu.wrap_address(buffer.address + 4, 2, "int32", owner=buffer)
    del buffer
    assert wrapped.download().tolist() == [2, 3]
