"""Types for annotations, as the stubs and the wrappers from `ptxrt bind` use them.

The aliases name NumPy's types. NumPy is optional, so at run time each of them is Any.
"""

import os
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, TypedDict

__all__ = [
    "AnyStream",
    "Argument",
    "Array",
    "BoolPointer",
    "Boolean",
    "Complex64Pointer",
    "Complex128Pointer",
    "Float16Pointer",
    "Float32Pointer",
    "Float64Pointer",
    "Int16Pointer",
    "Int32Pointer",
    "Int64Pointer",
    "Integer",
    "LaunchOptions",
    "LoadOptions",
    "Pointer",
    "Real",
    "Shape",
    "Source",
    "Struct",
]

if TYPE_CHECKING:
    import array
    import ctypes
    import mmap
    from typing import Protocol, SupportsComplex, SupportsIndex, TypeAlias, TypeVar

    import numpy as np
    from numpy.typing import NDArray

    from ._arrays import Output
    from ._core import Buffer, Code, Stream, Texture

    class _Tensor(Protocol):
        def data_ptr(self) -> int: ...

    class _CudaArray(Protocol):
        @property
        def __cuda_array_interface__(self) -> dict[str, Any]: ...

    class _DLPack(Protocol):
        def __dlpack_device__(self) -> Any: ...

    class _CudaStream(Protocol):
        def __cuda_stream__(self) -> tuple[int, int]: ...

    class _TorchStream(Protocol):
        cuda_stream: int

    class _CuPyStream(Protocol):
        ptr: int

    _T = TypeVar("_T", bound=np.generic)
    _Bytes: TypeAlias = (
        bytes | bytearray | memoryview | mmap.mmap | array.array[Any] | ctypes.Array[Any]
    )
    _Typed: TypeAlias = Buffer[_T] | NDArray[_T]
    _Passed: TypeAlias = _Typed[_T] | Output[NDArray[_T]]
    # Elements that no type checker knows, and bytes, which fit every pointer.
    _Unchecked: TypeAlias = (
        _Passed[np.int8 | np.uint8 | np.void]
        | Output[_Bytes | _Tensor]
        | _Bytes
        | _Tensor
        | _CudaArray
        | ctypes.c_void_p
        | None
    )

    Int16Pointer: TypeAlias = _Passed[np.int16 | np.uint16] | _Unchecked
    Int32Pointer: TypeAlias = _Passed[np.int32 | np.uint32] | _Unchecked
    Int64Pointer: TypeAlias = _Passed[np.int64 | np.uint64] | _Unchecked
    Float16Pointer: TypeAlias = _Passed[np.float16] | _Unchecked
    Float32Pointer: TypeAlias = _Passed[np.float32 | np.complex64] | _Unchecked
    Float64Pointer: TypeAlias = _Passed[np.float64 | np.complex128] | _Unchecked
    Complex64Pointer: TypeAlias = Float32Pointer
    Complex128Pointer: TypeAlias = Float64Pointer
    BoolPointer: TypeAlias = _Passed[np.bool_] | _Unchecked

    Array: TypeAlias = _Typed[Any] | _Bytes | _CudaArray | _DLPack
    Pointer: TypeAlias = Array | Output[Array] | _Unchecked
    Integer: TypeAlias = int | np.integer[Any]
    Boolean: TypeAlias = bool | np.bool_
    Real: TypeAlias = float | np.floating[Any] | np.integer[Any]
    Struct: TypeAlias = (
        _Bytes | ctypes.Structure | ctypes.Union | np.generic | NDArray[Any] | SupportsComplex
    )
    Argument: TypeAlias = Pointer | Real | Struct | Texture | ctypes._SimpleCData[Any]

    Source: TypeAlias = str | os.PathLike[str] | bytes | bytearray | memoryview | Code
    Shape: TypeAlias = SupportsIndex | Sequence[SupportsIndex]
    AnyStream: TypeAlias = Stream | _CudaStream | _TorchStream | _CuPyStream
else:
    globals().update({name: Any for name in __all__ if not name.endswith("Options")})


class LaunchOptions(TypedDict, total=False):
    """Give either `threads`, or `grid` and `block`. Tuples are (x, y, z)."""

    threads: "Shape | None"
    grid: "Shape | None"
    block: "Shape | None"
    cluster: "Shape | None"
    shared: int
    stream: "AnyStream | None"
    cooperative: bool
    dependent: bool
    split_ms: float | None


class LoadOptions(TypedDict, total=False):
    """The options of Device.load and compile."""

    strict: bool
    whole: bool
    eager: bool
    no_cache: bool
    line_info: bool
    guard: bool
    check: bool
    verbose: bool
    optimization: int | None
    max_registers: int | None
    compiler_options: Sequence[str]
    instances: Sequence[str]
    types_from: str | os.PathLike[str] | Sequence[str | os.PathLike[str]] | None
