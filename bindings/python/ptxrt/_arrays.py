"""Element types, and what differs from one array library to the next.

NumPy is imported only by calls that make a NumPy array, so that it stays optional.
"""

import contextlib
import functools
import math
import numbers
import operator
import struct
import sys
from typing import Any, Generic, NamedTuple, TypeVar, final

from ._errors import InvalidError
from ._layouts import described_type, is_ctypes_record, opaque_view, record_type

DEFAULT_STREAM = 1
UNKNOWN_STREAM = 0
DL_CPU, DL_CUDA, DL_CUDA_HOST, DL_CUDA_MANAGED = 1, 2, 3, 13


_Array_co = TypeVar("_Array_co", covariant=True)


@final
class Output(Generic[_Array_co]):
    """Marks a host array as an argument that the kernel only writes, so that it is not copied in.

    The elements that the kernel does not write are undefined afterwards.
    """

    __module__ = "ptxrt"
    __slots__ = ("_array",)

    def __init__(self, array: _Array_co, /) -> None:
        self._array = array


class DType(str):
    """A type's name that equals NumPy's and PyTorch's objects for that type, as a dtype does."""

    __hash__ = str.__hash__

    def __eq__(self, other: object) -> bool:
        try:
            name = other if isinstance(other, str) else element(other)[2]
        except (ImportError, TypeError, ValueError):
            return False
        return isinstance(name, str) and str.__eq__(self, name)

    def __ne__(self, other: object) -> bool:
        return not self == other


class ElementType(NamedTuple):
    name: str
    short: str
    typestr: str
    format: str


# Indexed by ptxrt_type. NumPy has no bfloat16, so there it appears as its bits.
TYPES = (
    ElementType("bytes", "bytes", "|u1", "B"),
    ElementType("int8", "i8", "|i1", "b"),
    ElementType("uint8", "u8", "|u1", "B"),
    ElementType("int16", "i16", "<i2", "h"),
    ElementType("uint16", "u16", "<u2", "H"),
    ElementType("int32", "i32", "<i4", "i"),
    ElementType("uint32", "u32", "<u4", "I"),
    ElementType("int64", "i64", "<i8", "q"),
    ElementType("uint64", "u64", "<u8", "Q"),
    ElementType("float16", "f16", "<f2", "e"),
    ElementType("bfloat16", "bf16", "<u2", "H"),
    ElementType("float32", "f32", "<f4", "f"),
    ElementType("float64", "f64", "<f8", "d"),
    ElementType("complex64", "c64", "<c8", "ff"),
    ElementType("complex128", "c128", "<c16", "dd"),
    ElementType("bool", "bool", "|b1", "?"),
)
BYTES, BFLOAT16 = 0, 10

# NumPy reads "i8" and "u8" as 8 bytes and the command reads them as 8 bits, so neither is taken.
_AMBIGUOUS = ("i8", "u8")
_BY_NAME = {
    spelling: (index, struct.calcsize(row.format), DType(row.name), 0, 0)
    for index, row in enumerate(TYPES)
    for spelling in (row.name, row.short, *([] if index in (BYTES, BFLOAT16) else [row.typestr]))
    if spelling not in _AMBIGUOUS
}


@functools.lru_cache(maxsize=1024)
def _ctypes_element(record: Any) -> tuple[int, int, Any, int, int]:
    size = sys.modules["ctypes"].sizeof(record)
    if not size:
        raise InvalidError(f"a device has no elements of {record!r}, which has no size")
    defined = record_type(record)
    shown: Any = f"V{size}"
    # NumPy is optional. It has no bit-fields or pointers, and it loses inherited fields.
    with contextlib.suppress(ImportError, NotImplementedError, TypeError, ValueError):
        import numpy

        if (found := numpy.dtype(record)).itemsize == size:
            shown = found
    return BYTES, size, shown, 0, defined


def element(dtype: Any) -> tuple[int, int, Any, int, int]:
    """A dtype's ptxrt_type, its size, the form that Buffer.dtype shows, a character's size, and
    the defined type of a record."""
    if is_ctypes_record(dtype):
        return _ctypes_element(dtype)
    if isinstance(dtype, str) and dtype in _AMBIGUOUS:
        raise InvalidError(f"{dtype!r} may mean 8 bits or 8 bytes: spell it as 'int8' or 'int64'")
    name = dtype.__name__ if isinstance(dtype, type) else str(dtype).removeprefix("torch.")
    if name in _BY_NAME:
        return _BY_NAME[name]
    if dtype is None:
        raise TypeError("give a dtype, such as 'float32'")
    import numpy

    found = numpy.dtype(dtype)
    if found.str in _BY_NAME:
        return _BY_NAME[found.str]
    if found.kind not in "VSU" or found.hasobject or not found.isnative or not found.itemsize:
        raise InvalidError(f"a device has no elements of {found!r}")
    return BYTES, found.itemsize, found, {"S": 1, "U": 4}.get(found.kind, 0), record_type(found)


def dtype_of(source: Any, index: int, size: int) -> Any:
    """Buffer.dtype for an array whose elements have this ptxrt_type and size."""
    if index != BYTES or size == 1:
        return DType(TYPES[index].name)
    dtype = getattr(source, "dtype", None)
    return dtype if getattr(dtype, "kind", None) in ("V", "S", "U") else f"V{size}"


def _numpy_dtype(dtype: Any) -> Any:
    return (
        TYPES[_BY_NAME[dtype][0]].typestr if isinstance(dtype, str) and dtype in _BY_NAME else dtype
    )


def empty(shape: tuple[int, ...], dtype: Any) -> Any:
    import numpy

    return numpy.empty(shape, _numpy_dtype(dtype))


def complete_shape(shape: Any, count: int) -> list[int]:
    """`shape`, with a -1 replaced by what gives `count` elements, if anything does."""
    extents = [operator.index(n) for n in (shape if hasattr(shape, "__len__") else [shape])]
    if extents.count(-1) == 1 and (others := -math.prod(extents)) > 0:
        extents[extents.index(-1)] = count // others
    return extents


def record_format(dtype: Any, size: int) -> bytes:
    """How the buffer protocol describes elements that are not numbers."""
    if getattr(dtype, "names", None):
        import numpy

        # NumPy cannot describe every layout, nor read back every one that it can describe.
        with contextlib.suppress(RuntimeError, ValueError):
            view = numpy.empty(1, dtype).data
            if numpy.asarray(view).dtype == dtype:
                return view.format.encode()
    return b"%ds" % size


def check_unmasked(source: Any) -> None:
    """A masked element holds some number, which every protocol hands over without the mask."""
    masked: Any = sys.modules.get("numpy.ma")
    if masked is None:
        return
    if isinstance(source, masked.MaskedArray) and b"\1" in masked.getmask(source).tobytes():
        raise InvalidError(
            "the array has masked elements, and a device has no masks. Use array.filled(value)."
        )
    if isinstance(source, list | tuple):
        for item in source:
            if not isinstance(item, int | float):
                check_unmasked(item)


def convert(source: Any, dtype: Any) -> Any:
    index, size, shown, _, _ = element(dtype)
    if is_ctypes_record(dtype) and isinstance(shown, str):
        return _convert_to_ctypes(source, dtype, size)
    given = str(getattr(source, "dtype", "")).removeprefix("torch.")
    if index != BYTES and given == shown:
        return source
    if index == BFLOAT16 or given == "bfloat16":
        raise InvalidError("NumPy cannot convert to or from bfloat16: do that with PyTorch")
    check_unmasked(source)
    import numpy

    if isinstance(source, bytes | bytearray):
        return numpy.frombuffer(source, _numpy_dtype(shown))
    if index == BYTES and shown != "bytes":
        return numpy.asarray(source, shown)
    return _convert_numbers(source, numpy.dtype(_numpy_dtype(shown)))


def _convert_to_ctypes(source: Any, record: Any, size: int) -> Any:
    if not isinstance(source, bytes | bytearray):
        items = [source] if isinstance(source, record) else source
        return (record * len(items))(*items)
    if len(source) % size:
        raise InvalidError(f"{len(source)} bytes are not a whole number of {record.__name__}")
    return (record * (len(source) // size)).from_buffer_copy(source)


def _convert_numbers(source: Any, dtype: Any) -> Any:
    """Floats may round. NumPy would also wrap, truncate, overflow and parse text, unasked."""
    import numpy

    given = numpy.asarray(source)
    if given.dtype.kind in "biufc" and numpy.can_cast(given.dtype, dtype):
        return given.astype(dtype, copy=False)
    problem = InvalidError(
        f"the values do not all fit in {dtype.name}. If that is meant, use astype."
    )
    if given.dtype.kind not in ("biufcO" if dtype.kind == "c" else "biufO") or (
        given.dtype.kind == "O" and not all(isinstance(x, numbers.Number) for x in given.flat)
    ):
        raise problem
    try:
        # From the source again: a list of large integers may have been read as floats.
        with numpy.errstate(over="raise", invalid="raise"):
            values = numpy.asarray(source, dtype)
    except (ArithmeticError, TypeError, ValueError):
        raise problem from None
    if dtype.kind in "biu" and not numpy.array_equal(values, given):
        raise problem
    return values


def share_memory(first: Any, second: Any) -> bool:
    """Whether two strided views, whose bounds overlap, have an element in common."""
    if not isinstance(first, memoryview) or not isinstance(second, memoryview):
        return True
    import numpy

    return bool(numpy.shares_memory(numpy.asarray(first), numpy.asarray(second)))


def unpack(index: int, data: bytes) -> Any:
    """The Python number in a scalar's bytes."""
    if index == BFLOAT16:
        return struct.unpack("<f", b"\0\0" + data)[0]
    parts = struct.unpack("<" + TYPES[index].format, data)
    return complex(*parts) if len(parts) == 2 else parts[0]


def _pack_bfloat16(value: Any) -> bytes:
    (bits,) = struct.unpack("<I", struct.pack("<f", value))
    rounded = bits + 0x7FFF + (bits >> 16 & 1) if value == value else 0x7FC00000
    if rounded >> 16 & 0x7FFF == 0x7F80 and not math.isinf(value):
        raise OverflowError
    return struct.pack("<H", rounded >> 16)


def pack(index: int, value: Any, is_variable: int) -> bytes:
    """The pattern that fills a buffer of this ptxrt_type with `value`."""
    row = TYPES[index]
    check_unmasked(value)
    # NumPy's floats bring their own size, and so their bytes.
    is_plain_number = isinstance(value, numbers.Integral) or type(value) in (float, complex)
    if index == BYTES and is_variable and is_plain_number and value != 0:
        raise InvalidError(
            f"the variable was taken as bytes, so it cannot be filled with {value!r}. Give its "
            "type, as in module.variable(name, 'float32'), or fill it with bytes."
        )
    if isinstance(value, bytes) or (index == BYTES and not is_plain_number):
        view = opaque_view(value)
        return bytes(memoryview(value) if view is None else view)
    # NumPy's complex numbers would give up their imaginary part with only a warning.
    is_complex = isinstance(value, numbers.Complex) and not isinstance(value, numbers.Real)
    if (row.name == "bool" and value not in (0, 1)) or (is_complex and len(row.format) == 1):
        raise InvalidError(f"{value!r} does not fit in bool")
    try:
        if index == BFLOAT16:
            return _pack_bfloat16(value)
        parts = (value.real, value.imag) if len(row.format) == 2 else (value,)
        return struct.pack("<" + row.format, *parts)
    except (struct.error, OverflowError, AttributeError):
        raise InvalidError(f"{value!r} does not fit in {row.name}") from None


def stream_number(stream: Any) -> int:
    """The CUstream of another library's stream."""
    if hasattr(stream, "__cuda_stream__"):
        found = stream.__cuda_stream__
        return int((found() if callable(found) else found)[1])
    # PyTorch and CuPy, before they had the protocol. CuPy's events and memory have a `ptr` too.
    for name in ("cuda_stream", "ptr"):
        if hasattr(stream, name) and (name != "ptr" or hasattr(stream, "wait_event")):
            return int(getattr(stream, name))
    if hasattr(stream, "__index__"):
        return operator.index(stream)
    raise TypeError(f"{type(stream).__name__} is not a stream")


_SEQUENCE_HINT = (
    ". Its values need a type: use Device.upload(values, dtype), or for a struct ctypes.Structure."
)


def _check_gpu(theirs: int | None, ours: int) -> None:
    if ours < 0:
        raise InvalidError("the array is on a GPU, which the CPU device cannot reach")
    if theirs not in (None, ours):
        raise InvalidError(f"the array is on GPU {theirs}, not on GPU {ours}")


def _capsule(source: Any, stream: int | None) -> Any:
    try:
        return source.__dlpack__(stream=stream, max_version=(1, 0))
    except TypeError:  # The protocol's way to meet a producer from before 1.0.
        return source.__dlpack__(stream=stream)


def _describe_interface(source: Any, found: dict[str, Any]) -> tuple[Any, int, Any]:
    if found.get("mask") is not None:
        raise InvalidError("the array has a mask, which a kernel would not see")
    address, read_only = found["data"]
    strides = found.get("strides")
    strides = None if strides is None else tuple(strides)
    record = described_type(source, found)
    fields = (address or 0, read_only, found["shape"], strides, found["typestr"], record)
    return fields, found.get("stream") or UNKNOWN_STREAM, source


def describe(source: Any, gpu: int, stream: int) -> tuple[Any, int, Any]:
    """Read an array for use on `stream`.

    Gives a DLPack capsule or the fields of a __cuda_array_interface__, the stream that the array's
    library is using, and what else to keep alive. DLPack alone never tells that stream.
    """
    kind, index = source.__dlpack_device__() if hasattr(source, "__dlpack__") else (None, None)
    torch: Any = sys.modules.get("torch")
    is_tensor = torch is not None and isinstance(source, torch.Tensor)
    if is_tensor:
        if source.is_neg():
            raise InvalidError("the tensor is a negated view: use tensor.resolve_neg()")
        source = source.detach()
    if kind in (DL_CPU, DL_CUDA_HOST):
        return _capsule(source, None), UNKNOWN_STREAM, None
    if kind not in (None, DL_CUDA, DL_CUDA_MANAGED):
        raise InvalidError(f"the array is on a device of DLPack type {int(kind)}, not on CUDA")
    found = None if is_tensor else getattr(source, "__cuda_array_interface__", None)
    if kind is None and found is None:
        hint = _SEQUENCE_HINT if isinstance(source, list | tuple) else ""
        raise TypeError(f"{type(source).__name__} is not a number, an array or a struct{hint}")
    # DLPack numbers every managed array 0, and any GPU can use one.
    _check_gpu(None if kind == DL_CUDA_MANAGED else index, gpu)
    if is_tensor:
        current = torch.cuda.current_stream(index).cuda_stream
        return _capsule(source, -1), current or DEFAULT_STREAM, None
    if found is not None and (kind is None or found.get("stream")):
        return _describe_interface(source, found)
    return _capsule(source, stream), UNKNOWN_STREAM, None


def interface(
    address: int, read_only: int, shape: tuple[int, ...], dtype: Any, size: int, stream: int
) -> dict[str, Any]:
    """A Buffer's __cuda_array_interface__."""
    if isinstance(dtype, str) and dtype == "bfloat16":
        raise AttributeError("__cuda_array_interface__ has no bfloat16: use DLPack")
    typestr = _numpy_dtype(dtype) if isinstance(dtype, str) and dtype in _BY_NAME else f"|V{size}"
    descr = [("", typestr)]
    with contextlib.suppress(AttributeError, ValueError):  # It has no fields, or they overlap.
        descr = dtype.descr
    return {
        "version": 3,
        "data": (address, bool(read_only)),
        "shape": shape,
        "strides": None,
        "typestr": typestr,
        "descr": descr,
        "stream": stream,
    }


def to_lend(buffer: Any, place: tuple[int, int] | None, copy: bool | None) -> Any:
    """The Buffer that answers __dlpack__(dl_device=place, copy=copy)."""
    moves = place is not None and tuple(place) != buffer.__dlpack_device__()
    if place is not None and moves and place[0] != DL_CPU:
        raise BufferError("a buffer is lent only on its own device, or copied to the host")
    # The CPU device keeps its memory at addresses of its own, to catch stray accesses.
    moves |= buffer.device.index is None and buffer.memory == "device"
    if moves and copy is False:
        raise BufferError("the host cannot reach this buffer without a copy")
    if not moves and not copy:
        return buffer
    memory = "pinned" if moves else buffer.memory
    return buffer.download(buffer.device.empty(buffer.shape, buffer.dtype, memory=memory))
