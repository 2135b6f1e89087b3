"""A program written against ptxrt 1.0.0. Nothing in this folder is ever edited or generated again:
if it fails, the package has broken its promise. kmeans_kernels.py came from `ptxrt bind`."""

import ctypes
from pathlib import Path
from typing import Any

import numpy as np
from kmeans_kernels import KmeansKernels

import ptxrt

PTX = Path(__file__).with_name("kmeans.ptx")
CENTRES = np.array([[0, 0], [10, 0], [0, 10]], np.float32)
CORNERS = np.array([[-1, -1], [-1, 1], [1, -1], [1, 1]], np.float32)
POINTS = (CENTRES[:, None] + CORNERS).reshape(12, 2)


class Config(ctypes.Structure):
    _fields_ = (("n", ctypes.c_int), ("k", ctypes.c_int), ("scale", ctypes.c_float))


def cluster(device: ptxrt.Device) -> None:
    kernels = KmeansKernels(device, check=True)
    kernels.module.variable("weights", np.float32).upload([1, 1])
    points, centres = device.upload(POINTS), device.upload(CENTRES + 2, np.float32)
    labels, counts = device.zeros(12, np.int32), device.empty(3, dtype=np.int32)
    sums, stream = device.empty((3, 2), "float32"), device.stream(priority=1)
    with stream.capture() as graph:
        sums.fill(0, stream=stream)
        counts.fill(0, stream=stream)
        kernels.assign(points, centres, labels, Config(12, 3, 1), threads=12, stream=stream)
        kernels.gather(points, labels, sums, counts, 12, grid=2, block=(8, 1), stream=stream)
        kernels.divide(centres, sums, counts, 3, threads=6, shared=0, stream=stream)
    start = device.event().record(stream)
    graph.launch(stream)
    graph.set_args(1, points, labels, sums, counts, 4)
    graph.launch(stream=stream)
    end = device.event().record(stream=stream)
    device.stream().wait_event(end)
    stream.wait(timeout=60)
    assert end.done() and stream.done() and end.seconds_since(start) >= 0
    assert centres.download(stream=stream).tolist() == CENTRES.tolist()
    assert counts.download().tolist() == [4, 0, 0]
    assert kernels.module.variable("moved", dtype="uint32").download().tolist() == [8]


def pass_arrays(device: ptxrt.Device) -> None:
    divide = device.load(PTX.read_bytes(), eager=True, optimization=3)["divide"]
    out = np.zeros((2, 4), np.float32)
    divide(out[:, ::2], CORNERS[:2], np.array([1, 2], np.int32), np.int64(2), threads=4)
    assert out.tolist() == [[-1, 0, -1, 0], [-0.5, 0, 0.5, 0]]
    shared = np.zeros(2, np.float32)
    divide(device.wrap(shared), CORNERS[3], device.upload([4], "int32"), 1, grid=1, block=2)
    device.wait()
    assert shared.tolist() == [0.25, 0.25]
    assert divide.device is device and divide.occupancy(32, shared=0) >= 1
    assert divide.max_threads <= device.max_threads and divide.static_shared == 0


def move_data(device: ptxrt.Device) -> None:
    x = device.upload(np.arange(6, dtype=np.int16)).reshape((-1, 2))
    assert (x.shape, x.ndim, len(x), x.size, x.itemsize, x.nbytes) == ((3, 2), 2, 3, 6, 2, 12)
    assert x.dtype == "int16" and x.dtype == np.int16 and x.memory == "device"
    pinned = device.zeros((2, 2), np.int16, memory="pinned")
    x[1:].download(out=pinned)
    assert np.asarray(pinned).tolist() == np.from_dlpack(pinned).tolist() == [[2, 3], [4, 5]]
    assert bytes(device.upload(x[:1])) == b"\0\0\1\0"
    column = np.zeros(3, np.int16)
    device.copy_box(column, ptxrt.Region(x, x=2, pitch=4), width=2, height=3)
    assert column.tolist() == [1, 3, 5]
    device.trim()


def describe(device: ptxrt.Device) -> None:
    code = ptxrt.Code.from_text(PTX.read_text(), name="text")
    (image,) = code.images()
    assert (image.kind, image.arch, code.headers()) == ("ptx", "sm_75", [])
    weights = next(variable for variable in image.variables if variable.name == "weights")
    assert (weights.symbol, weights.space, weights.size) == ("weights", "const", 8)
    module = device.load(code)
    signature = module["divide"].signature
    assert signature in module.kernels() and weights in module.variables()
    assert signature.declaration == "divide(float*, float const*, int const*, int)"
    param = signature.params[1]
    assert (param.size, *param.kinds, param.dtype, param.const) == (8, "pointer", "float32", True)
    assert ptxrt.Device("cpu").index is None and ptxrt.gpu_count() >= 0
    assert ptxrt.__version__.startswith("1.") and ptxrt.cache_info().limit >= 0


def refuses(kinds: tuple[type, ...], function: Any, *args: Any, **options: Any) -> bool:
    try:
        function(*args, **options)
    except Exception as error:
        return all(isinstance(error, kind) for kind in kinds)
    return False


def make_mistakes(device: ptxrt.Device) -> None:
    module = device.load(PTX)
    module.reload()
    invalid = (ptxrt.Error, ptxrt.InvalidError, ValueError)
    assert refuses((ptxrt.NotFoundError, LookupError), module.__getitem__, "absent")
    assert refuses((ptxrt.FileError, OSError), device.load, PTX.with_name("absent"))
    assert refuses((ptxrt.BadCodeError,), ptxrt.Code, b"\1\2\3\0\4")
    assert refuses(invalid, module["divide"], None, None, None, 2**31, threads=1)
    assert refuses(invalid, module["divide"], np.zeros(2), None, None, 0, threads=1)
    assert refuses((TypeError,), module["divide"], None, None, None, "0", threads=1)


for step in (cluster, pass_arrays, move_data, describe, make_mistakes):
    step(ptxrt.Device())
print("ok")
