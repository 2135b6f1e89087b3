import os
from array import array
from collections.abc import Mapping, Sequence
from types import GenericAlias
from typing import Any, Generic, Literal, Self, TypeAlias, TypeVar, Unpack, final, overload

import numpy as np
from numpy.typing import NDArray

from ._records import CacheInfo, Component, Image, Region, Signature, Variable
from .typing import AnyStream, Argument, Array, LaunchOptions, LoadOptions, Shape, Source

_T = TypeVar("_T", bound=np.generic)
_T_co = TypeVar("_T_co", bound=np.generic, covariant=True)
_Out = TypeVar("_Out", bound=Array)
_Memory: TypeAlias = Literal["device", "pinned", "managed"]
_Mode: TypeAlias = Literal["clamp", "border", "wrap", "mirror"]
_Stream: TypeAlias = AnyStream | None

__version__: str

def gpu_count() -> int:
    """The number of GPUs; 0 with no usable driver. probe("driver") says why."""

def probe(component: Literal["driver", "ptx", "nvrtc", "nvjitlink"], /) -> Component:
    """Find a part of CUDA, or raise UnavailableError, which says what to install."""

def cache_info() -> CacheInfo:
    """Describe the cache of compiled code."""

def cache_clear() -> None:
    """Empty the cache of compiled code."""

def compile(
    sources: tuple[Source, ...],
    arch: str | None,
    output: str,
    progress: array[int],
    /,
    **options: Unpack[LoadOptions],
) -> tuple[bytes, str]: ...
def define_type(layout: str, /) -> int: ...

@final
class Code:
    """PTX, a cubin, a fatbin, CUDA source or a host binary, read with no device."""

    def __new__(
        cls,
        source: str | os.PathLike[str] | bytes | bytearray | memoryview,
        /,
        *,
        name: str | None = None,
    ) -> Self:
        """Read a path or bytes. `name` is what messages call the bytes."""

    @staticmethod
    def from_text(text: str, /, *, name: str | None = None) -> Code:
        """Read PTX or CUDA source from a string."""

    def images(self) -> tuple[Image, ...]: ...
    def headers(self, **options: Unpack[LoadOptions]) -> list[str]:
        """The headers that CUDA source may include, apart from the toolkit's."""

@final
class Device:
    """A GPU, or the CPU device. Opening one that is already open gives the same object."""

    def __new__(cls, which: str | int | None = None, /) -> Self:
        """Open "gpu", a GPU's number, "cpu", "auto" or "local-rank".

        The default is the variable PTXRT_DEVICE, else "gpu".
        """

    @property
    def name(self) -> str: ...
    @property
    def index(self) -> int | None:
        """The GPU's number; None for the CPU device."""

    @property
    def arch(self) -> int:
        """90 for sm_90."""

    @property
    def processors(self) -> int: ...
    @property
    def total_memory(self) -> int: ...
    @property
    def free_memory(self) -> int: ...
    @property
    def max_threads(self) -> int: ...
    @property
    def max_block(self) -> tuple[int, int, int]: ...
    @property
    def max_grid(self) -> tuple[int, int, int]: ...
    @property
    def max_shared(self) -> int: ...
    @property
    def concurrent_managed(self) -> bool:
        """Whether the host may touch managed memory while kernels run. Not on Windows or WSL."""

    @property
    def watchdog(self) -> bool:
        """Whether the system kills kernels that run for seconds."""

    @property
    def pool_size(self) -> int:
        """Bytes of released memory that are kept for reuse, up to `pool_limit`."""
    pool_limit: int
    @property
    def stack_size(self) -> int:
        """Each thread's stack in bytes, for recursion. Setting a GPU's waits for its work."""

    @stack_size.setter
    def stack_size(self, value: int) -> None: ...
    @property
    def native(self) -> int:
        """The CUcontext; 0 on the CPU device."""

    def load(self, *sources: Source, **options: Unpack[LoadOptions]) -> Module:
        """Load one module. Several sources are linked. A str is a path.

        Keywords:
            compiler_options: a list of NVRTC's options, such as ["-DTILE=16", "-Iinclude"].
            instances: a list of templates to instantiate, such as ["img::scale<float>"].
            types_from: the source of code that nvcc built, for its types; a path or a list.
            optimization, max_registers: the assembler's level, and its cap on registers.
            eager: compile everything during the load.
            whole: give PTX to the driver whole.
            strict: refuse PTX that is newer than the driver.
            no_cache: neither read nor write ptxrt's cache.
            line_info: keep source lines, for profilers.
            verbose: log each kernel's registers and memory.
            guard: on a GPU, report bad accesses and survive them. Ctrl-C then cancels.
            check: on the CPU device, look for races, unset values and other bugs.
        """

    @overload
    def empty(
        self, shape: Shape, dtype: type[_T] | np.dtype[_T], *, memory: _Memory = "device"
    ) -> Buffer[_T]:
        """Allocate a buffer, whose contents are undefined."""

    @overload
    def empty(self, shape: Shape, dtype: object, *, memory: _Memory = "device") -> Buffer[Any]: ...
    @overload
    def zeros(
        self,
        shape: Shape,
        dtype: type[_T] | np.dtype[_T],
        *,
        memory: _Memory = "device",
        stream: _Stream = None,
    ) -> Buffer[_T]:
        """Allocate a buffer, and queue a fill with zeros."""

    @overload
    def zeros(
        self, shape: Shape, dtype: object, *, memory: _Memory = "device", stream: _Stream = None
    ) -> Buffer[Any]: ...
    @overload
    def upload(
        self,
        source: NDArray[_T] | Buffer[_T],
        /,
        dtype: None = None,
        *,
        memory: _Memory = "device",
        stream: _Stream = None,
    ) -> Buffer[_T]:
        """Copy a host array, in C order, or a Buffer to a new buffer."""

    @overload
    def upload(
        self,
        source: object,
        /,
        dtype: type[_T] | np.dtype[_T],
        *,
        memory: _Memory = "device",
        stream: _Stream = None,
    ) -> Buffer[_T]:
        """With a dtype, NumPy converts the values first. One that does not fit is refused."""

    @overload
    def upload(
        self,
        source: object,
        /,
        dtype: object = None,
        *,
        memory: _Memory = "device",
        stream: _Stream = None,
    ) -> Buffer[Any]: ...
    def wrap(self, array: Array, /, *, stream: _Stream = None) -> Buffer[Any]:
        """A buffer over another library's array, with no copy. Host memory is pinned.

        Later work on `stream` follows the work that the array's library has queued so far.
        """

    def wrap_address(
        self, address: int, shape: Shape, dtype: object, *, owner: object = None
    ) -> Buffer[Any]:
        """A buffer over a device address. It keeps `owner` alive."""

    def texture(
        self,
        shape: Shape,
        dtype: object,
        *,
        channels: int = 1,
        buffer: Buffer[Any] | None = None,
        pitch: int = 0,
        address: _Mode | tuple[_Mode, ...] | None = None,
        linear_filter: bool = False,
        normalized_coordinates: bool = False,
        normalized_values: bool = False,
        surface: bool = False,
    ) -> Texture:
        """A texture over `buffer`, or over an array of its own. `shape` ends with the width.

        `address` is "clamp" by default, but "border" over a 1D buffer, which has no other mode.
        """

    def copy_box(
        self,
        to: Region | Texture | Array,
        source: Region | Texture | Array,
        /,
        width: int,
        height: int = 1,
        depth: int = 1,
        *,
        stream: _Stream = None,
    ) -> None:
        """Copy `width` bytes by `height` rows by `depth` slices."""

    def stream(self, *, priority: int = 0) -> Stream:
        """A new stream. A higher priority runs sooner."""

    def wrap_stream(self, stream: AnyStream | int, /) -> Stream:
        """A Stream over another library's, or over a CUstream."""

    def event(self) -> Event: ...
    def wait(self, timeout: float | None = None) -> None:
        """Wait for all the work that ptxrt queued, for at most `timeout` seconds."""

    def done(self) -> bool: ...
    def trim(self) -> None:
        """Give back the memory that is kept for reuse."""

    def cancel(self) -> None:
        """Stop the running kernel and drop the queued ones; on a GPU, those guarded or split."""

@final
class Module:
    """Code that is loaded on a device. module[name] finds a kernel."""

    @property
    def device(self) -> Device: ...
    @property
    def log(self) -> str:
        """The compilers' warnings so far."""

    def __getitem__(self, name: str, /) -> Kernel:
        """Find a kernel by its symbol or source name: "scale<float>", or "f(int*)"."""

    def variable(self, name: str, /, dtype: object = "bytes") -> Buffer[Any]:
        """A buffer over a __device__ or __constant__ variable; of bytes, unless given a dtype.

        "auto" gives it the type and shape that it is declared with.
        """

    def set_texture(self, name: str, texture: Texture | None, /) -> None:
        """Bind a texture or surface reference, for later launches. None unbinds it."""

    def kernels(self) -> tuple[Signature, ...]: ...
    def variables(self) -> tuple[Variable, ...]: ...
    def reload(self) -> None:
        """Read the files again, and move kernels and variables over. On failure the old stays."""

    def expect(self, symbol: str, layout: str, /) -> None:
        """For generated wrappers: fail if the kernel is gone or changed. Compiles nothing."""

@final
class Kernel:
    """A kernel. Call it with its arguments, and threads= or grid= and block=."""

    def __call__(self, *args: Argument, **options: Unpack[LaunchOptions]) -> None:
        """Check the arguments against the kernel's signature, and queue it.

        With split_ms, run it as launches of up to that many milliseconds each, and wait for them.
        """

    def dtype(self, param: int | str, /) -> np.dtype[Any]:
        """The NumPy dtype of a parameter, or of what it points to. Give its position or name."""

    def occupancy(self, block: int, *, shared: int = 0) -> int:
        """How many such blocks can be resident on each of the device's processors."""

    @property
    def device(self) -> Device: ...
    @property
    def signature(self) -> Signature: ...
    @property
    def registers(self) -> int | None: ...
    @property
    def static_shared(self) -> int: ...
    @property
    def local(self) -> int | None: ...
    @property
    def max_threads(self) -> int: ...
    @property
    def max_dynamic_shared(self) -> int: ...
    @property
    def guarded(self) -> bool:
        """Whether it checks its accesses, and can be cancelled."""

    @property
    def progress(self) -> float:
        """How much of its latest split launch is done, from 0 to 1. Read it from another thread."""

    carveout: int | None
    """The percentage of L1 that is preferred as shared memory."""
    @property
    def native(self) -> int:
        """The CUfunction; 0 on the CPU device."""

@final
class Buffer(Generic[_T_co]):
    """A contiguous array on a device, in C order."""

    @property
    def device(self) -> Device: ...
    @property
    def shape(self) -> tuple[int, ...]: ...
    @property
    def dtype(self) -> Any:
        """A name such as "float32", "bytes" if untyped, or NumPy's dtype for records."""

    @property
    def ndim(self) -> int: ...
    @property
    def size(self) -> int: ...
    @property
    def itemsize(self) -> int: ...
    @property
    def nbytes(self) -> int: ...
    @property
    def memory(self) -> _Memory: ...
    @property
    def address(self) -> int:
        """The device address. Once it is taken, releasing the buffer waits for the GPU."""

    def upload(self, source: Array | Sequence[Any], /, *, stream: _Stream = None) -> None:
        """Copy from a host array, or queue a copy from a Buffer, of the same type and size.

        The values of a list or a tuple are converted, if they fit.
        """

    @overload
    def download(self, out: None = None, *, stream: _Stream = None) -> NDArray[_T_co]:
        """Wait for the stream, and copy to a new NumPy array."""

    @overload
    def download(self, out: _Out, *, stream: _Stream = None) -> _Out:
        """Copy to a host array, or queue a copy to a Buffer, of the same type and size."""

    def fill(self, value: Argument, /, *, stream: _Stream = None) -> None:
        """Queue a fill with a number, or with a pattern of 1, 2, 4, 8 or 16 bytes."""

    def reshape(self, shape: Shape, /) -> Self:
        """A view with another shape. One dimension may be -1, for whatever is left."""

    def tensor_map(self, box: Shape, *, swizzle: int = 0) -> bytes:
        """A TMA tensor map to pass as an argument. It does not keep the buffer alive."""

    def __getitem__(self, rows: slice, /) -> Self:
        """A view of part of the first dimension."""

    def __len__(self) -> int: ...
    def __bytes__(self) -> bytes: ...
    def __buffer__(self, flags: int, /) -> memoryview: ...
    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[_T_co]: ...
    def __dlpack__(
        self,
        *,
        stream: Any = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> Any: ...
    def __dlpack_device__(self) -> tuple[int, int]: ...
    # Not a dict, or a Buffer of the wrong type would pass for another library's array.
    @property
    def __cuda_array_interface__(self) -> Mapping[str, Any]: ...
    def __class_getitem__(cls, item: Any, /) -> GenericAlias: ...

@final
class Texture:
    """A texture object, passed to kernels as a cudaTextureObject_t."""

    @property
    def device(self) -> Device: ...
    @property
    def native(self) -> int: ...
    @property
    def surface(self) -> Texture:
        """The same array, passed to kernels as a cudaSurfaceObject_t."""

    def upload(self, source: Array, /, *, stream: _Stream = None) -> None: ...
    @overload
    def download(self, out: None = None, *, stream: _Stream = None) -> NDArray[Any]:
        """Copy every texel to `out`, or to a new NumPy array, with several channels last."""

    @overload
    def download(self, out: _Out, *, stream: _Stream = None) -> _Out: ...

@final
class Stream:
    """A queue of work that runs in order."""

    @property
    def device(self) -> Device: ...
    @property
    def native(self) -> int:
        """The CUstream; 0 on the CPU device."""

    def wait(self, timeout: float | None = None) -> None: ...
    def done(self) -> bool: ...
    def wait_event(self, event: Event, /) -> None:
        """Make later work wait for the event, without blocking the caller."""

    def capture(self) -> Graph:
        """For `with`: record the launches, copies and fills that are given to this stream."""

    def __cuda_stream__(self) -> tuple[int, int]: ...

@final
class Event:
    """A point in a stream's work."""

    @property
    def device(self) -> Device: ...
    @property
    def native(self) -> int: ...
    def record(self, stream: _Stream = None) -> Self: ...
    def wait(self, timeout: float | None = None) -> None: ...
    def done(self) -> bool: ...
    def seconds_since(self, start: Event, /) -> float:
        """Wait for both events, and give the device's time between them."""

@final
class Graph:
    """Launches, copies and fills that were recorded by `with stream.capture()`."""

    @property
    def device(self) -> Device: ...
    def __enter__(self) -> Self: ...
    def __exit__(self, kind: object, value: object, traceback: object, /) -> None: ...
    def launch(self, stream: _Stream = None) -> None: ...
    def set_args(self, launch: int, /, *args: Argument) -> None:
        """Replace the arguments of a recorded launch. Launches count from 0."""
