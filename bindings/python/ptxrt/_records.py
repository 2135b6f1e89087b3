"""Plain values that the extension takes and gives. None means that the file does not tell.

They are not tuples, since a tuple that callers unpack can never gain a field.
"""

import os
from collections.abc import Iterable
from dataclasses import KW_ONLY, dataclass, fields
from typing import Any, Literal

from ._arrays import TYPES, DType
from ._errors import InvalidError


@dataclass(frozen=True, kw_only=True, slots=True)
class Param:
    """A kernel's parameter."""

    size: int
    alignment: int | None
    kinds: frozenset[str]
    """All that it may be, of "integer", "float", "pointer" and "struct"."""
    dtype: str | None
    """The type of the number, or of what the pointer points to."""
    const: bool
    """Whether it is known to point to const."""
    type: str | None
    """The C++ type, as "float const*"."""
    name: str | None
    """As in the source, where the types are known."""


@dataclass(frozen=True, kw_only=True, slots=True)
class Signature:
    """A kernel as its file describes it."""

    symbol: str
    name: str
    declaration: str
    params: tuple[Param, ...]
    registers: int | None
    static_shared: int | None
    local: int | None
    max_threads: int | None
    required_block: tuple[int, int, int] | None
    required_cluster: tuple[int, int, int] | None


@dataclass(frozen=True, kw_only=True, slots=True)
class Variable:
    """A __device__ or __constant__ variable, or a texture or surface reference."""

    symbol: str
    name: str
    space: Literal["global", "const", "texture"]
    size: int
    dtype: str | None
    """The type of its numbers. Compilers declare signed integers as unsigned too."""


@dataclass(frozen=True, kw_only=True, slots=True)
class Image:
    """One compilation of one source file for one chip."""

    kind: Literal["ptx", "cubin", "ltoir", "source", "tileir"]
    arch: str | None
    kernels: tuple[Signature, ...]
    variables: tuple[Variable, ...]


@dataclass(frozen=True, kw_only=True, slots=True)
class Component:
    """An optional part of CUDA that was found."""

    path: str
    version: tuple[int, int]


@dataclass(frozen=True, kw_only=True, slots=True)
class CacheInfo:
    """The cache of compiled code. Sizes are in bytes."""

    path: str
    entries: int
    size: int
    limit: int


@dataclass(frozen=True, slots=True)
class Region:
    """One end of Device.copy_box: a Buffer, a Texture or a host array, and a place in it."""

    memory: Any
    _: KW_ONLY
    x: int = 0
    """In bytes; y is in rows, and z in slices."""
    y: int = 0
    z: int = 0
    pitch: int = 0
    """Bytes from row to row; the default is the box's width."""
    rows: int = 0
    """Rows from slice to slice; the default is the box's height."""


_RECORDS: dict[str, Any] = {
    record.__name__: record
    for record in (Param, Signature, Variable, Image, Component, CacheInfo, Region)
}
for _record in _RECORDS.values():
    _record.__module__ = "ptxrt"

_KINDS = ("integer", "float", "pointer", "struct")
_SPACES = {1: "global", 2: "const", 3: "texture"}
_LOAD_FLAGS = {
    "strict": 1,
    "whole": 2,
    "eager": 4,
    "no_cache": 8,
    "line_info": 16,
    "check": 32,
    "verbose": 64,
    "guard": 128,
}


def make(name: str, *values: Any) -> Any:
    """The record of that name, from its fields in order."""
    record = _RECORDS[name]
    return record(**{f.name: value for f, value in zip(fields(record), values, strict=True)})


def _dtype(element: int) -> DType | None:
    return DType(TYPES[element].name) if element > 0 else None


def make_param(
    size: int,
    alignment: int | None,
    kinds: int,
    element: int,
    const: int,
    spelling: str | None,
    name: str | None,
) -> Any:
    names = frozenset(kind for bit, kind in enumerate(_KINDS) if kinds >> bit & 1)
    return make(
        "Param", size, alignment or None, names, _dtype(element), const == 1, spelling, name
    )


def make_variable(symbol: str, name: str, space: int, size: int, element: int) -> Any:
    return make("Variable", symbol, name, _SPACES[space], size, _dtype(element))


def region_fields(given: Any) -> tuple[Any, ...]:
    """The fields of a Region, or of one over the whole of `given`."""
    region = given if isinstance(given, Region) else Region(given)
    return region.memory, region.x, region.y, region.z, region.pitch, region.rows


def _lines(option: str, items: Iterable[str]) -> str | None:
    if isinstance(items, str):
        raise TypeError(f"{option} takes a list of strings, not one string")
    items = list(items)
    if any("\n" in item for item in items):
        raise InvalidError(f"an item of {option} cannot hold a line break")
    return "\n".join(items) or None


def _paths(option: str, given: Any) -> bytes:
    items = [given] if isinstance(given, str | bytes | os.PathLike) else given or ()
    paths = [os.fsencode(item) for item in items]
    if any(not path or b"\n" in path or b"\0" in path for path in paths):
        raise InvalidError(f"{option} takes paths, which cannot be empty or hold a line break")
    return b"\n".join(paths)


def load_options(given: dict[str, Any] | None) -> tuple[Any, ...]:
    """The fields of a ptxrt_load_options."""
    options = dict(given or {})
    flags = sum(flag for name, flag in _LOAD_FLAGS.items() if options.pop(name, False))
    level = options.pop("optimization", None)
    if level not in (None, 0, 1, 2, 3, 4):
        raise InvalidError(f"optimization is 0 to 4, not {level!r}")
    values = (
        flags,
        0 if level is None else level or -1,
        options.pop("max_registers", None) or 0,
        _lines("compiler_options", options.pop("compiler_options", ())),
        _lines("instances", options.pop("instances", ())),
        _paths("types_from", options.pop("types_from", None)),
    )
    if options:
        raise TypeError(f"there is no load option {min(options)!r}: see ptxrt.typing.LoadOptions")
    return values
