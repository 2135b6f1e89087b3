"""Compares ptxrt.h with the C# binding, as tests/csharp/Tests/Declarations.cs describes it.

C# declares the header by hand, so that dotnet alone builds it, and because it chooses among safe
handles, arrays and enums. Lengths in .NET are signed, so an integer of either sign will do.
"""

import ctypes
import re
from collections.abc import Iterator
from itertools import zip_longest
from typing import Any, NamedTuple, TypedDict

from header import Function, Header, Type, Variable

NUMBERS: dict[str, tuple[Any, set[str]]] = {
    "int32_t": (ctypes.c_int32, {"Int32", "UInt32"}),
    "uint32_t": (ctypes.c_uint32, {"Int32", "UInt32"}),
    "int64_t": (ctypes.c_int64, {"Int64", "UInt64"}),
    "uint64_t": (ctypes.c_uint64, {"Int64", "UInt64"}),
    "float": (ctypes.c_float, {"Single"}),
    "double": (ctypes.c_double, {"Double"}),
}
# The C# names that do not follow from C's.
TYPES = {
    "ptxrt_type": "ElementType",
    "ptxrt_module": "KernelModule",
    "ptxrt_buffer": "DeviceBuffer",
    "ptxrt_stream": "DeviceStream",
    "ptxrt_event": "DeviceEvent",
}
CONSTANTS = {
    "PTXRT_OK": "Status.Ok",
    "PTXRT_KERNEL_PARAM_COUNT": "KernelProperty.ParameterCount",
    "PTXRT_SPACE_CONST": "VariableSpace.Constant",
    "PTXRT_OPTIMIZE_NONE": "Native.OptimizeNone",
    "PTXRT_FOREVER": "Native.Forever",
    "PTXRT_TENSOR_MAP_SIZE": "sizeof(TensorMap)",
}
# By the word after PTXRT_.
ENUMS = {
    "ADDRESS": "AddressMode",
    "ARG": "ArgKind",
    "COMPONENT": "CudaComponent",
    "DEVICE": "DeviceProperty",
    "ERROR": "Status",
    "IMAGE": "ImageKind",
    "KERNEL": "KernelProperty",
    "KIND": "ParameterKinds",
    "LAUNCH": "LaunchFlags",
    "LOAD": "LoadFlags",
    "MEMORY": "MemoryKind",
    "OUTPUT": "CompileOutput",
    "PARAM": "ParamKey",
    "SPACE": "VariableSpace",
    "TEXTURE": "TextureFlags",
}
# What the binding has no use for.
UNBOUND = (
    r"ptxrt_(error_status|type_layout|buffer_type|buffer_host|launch_start|pending_wait)"
    r"|PTXRT_(PARAM_ELEMENT|ARG_(INT|UINT|REAL|READ_ONLY))"
    r"|ptxrt_layout_(get|name|element|member.*)|PTXRT_(LAYOUT|MEMBER)_.*"
)


class Declared(TypedDict):
    name: str
    type: str
    offset: int


class Binding(TypedDict):
    functions: dict[str, list[Declared]]  # the result, then the parameters
    structs: dict[str, list[Declared]]
    sizes: dict[str, int]
    enums: dict[str, str]  # their underlying types
    constants: dict[str, int]


class Wanted(NamedTuple):
    """Every way in which C# may declare one result, parameter or field."""

    names: list[str]
    types: set[str]
    offset: int = 0


def plain(name: str) -> str:
    return name.removeprefix("out_").replace("_", "").lower()


def type_name(header: Header, name: str) -> str:
    words = name.removeprefix("ptxrt_").removesuffix("_options").title().replace("_", "")
    return TYPES.get(name, f"{words}Record" if name in header.structs else words)


def stored_as(header: Header, binding: Binding, type: Type) -> set[str]:
    """The C# types that have the same bits."""
    if type.target is None:
        if type.name not in NUMBERS:
            return {type_name(header, type.name)}
        numbers = NUMBERS[type.name][1]
        return numbers | {name for name, base in binding["enums"].items() if base in numbers}
    if type.target.name in ("void", "char"):
        return {"IntPtr", "Void*", "Byte*"}
    if type.target.name in header.handles:
        return {"IntPtr"}
    return {f"{each}*" for each in stored_as(header, binding, type.target)}


def passed_as(header: Header, binding: Binding, parameter: Variable) -> set[str]:
    """Those, and the types that the marshaller turns into them."""
    types, target = stored_as(header, binding, parameter.type), parameter.type.target
    if target is None:
        return types
    if target.name in header.handles:
        return types | {"NativeObject", type_name(header, target.name)}
    if target.name == "void" and parameter.name == "handle":
        return types | {"NativeObject"}
    if target.name == "char" and target.is_const:
        return types | {"LPUTF8Str String"}
    is_bytes = target.name in ("void", "char")
    items = {"Byte", "TensorMap"} if is_bytes else stored_as(header, binding, target)
    forms = ("in {}", "{}[]") if target.is_const else ("out {}", "ref {}")
    return types | {form.format(item) for form in forms for item in items}


def signature(header: Header, binding: Binding, function: Function) -> Iterator[Wanted]:
    yield Wanted(["result"], stored_as(header, binding, function.result))
    for each in function.parameters:
        yield Wanted([each.name], passed_as(header, binding, each))


def layout(header: Header, binding: Binding, fields: list[Variable]) -> tuple[list[Wanted], int]:
    """A struct's fields, with an array as its elements, and its size."""

    def element(type: Type) -> Any:
        return ctypes.c_void_p if type.target else NUMBERS[header.numbers[type.name]][0]

    class Struct(ctypes.Structure):
        _fields_ = [(each.name, element(each.type) * (each.length or 1)) for each in fields]

    wanted = []
    for each in fields:
        types = stored_as(header, binding, each.type)
        for index in range(each.length or 1):
            suffixes = [str(index), *"xyz"[index : index + 1]] if each.length else [""]
            offset = getattr(Struct, each.name).offset + index * ctypes.sizeof(element(each.type))
            wanted.append(Wanted([each.name + suffix for suffix in suffixes], types, offset))
    return wanted, ctypes.sizeof(Struct)


def compare(owner: str, wanted: list[Wanted], declared: list[Declared]) -> Iterator[str]:
    for c, sharp in zip_longest(wanted, declared):
        if c is None:
            yield f"{owner}: C has no {sharp['name']}"
        elif sharp is None:
            yield f"{owner}: C# lacks {c.names[0]}"
        elif plain(sharp["name"]) not in map(plain, c.names):
            yield f"{owner}: C# has {sharp['name']} where C has {c.names[0]}"
        elif sharp["type"] not in c.types:
            yield f"{owner}: {sharp['name']} is {sharp['type']}, which does not fit C's type"
        elif sharp["offset"] != c.offset:
            yield f"{owner}: {sharp['name']} is at {sharp['offset']}, not {c.offset}"


def function_mismatches(header: Header, binding: Binding) -> Iterator[str]:
    unclaimed = dict(binding["functions"])
    for name, function in header.functions.items():
        if name in unclaimed:
            yield from compare(name, [*signature(header, binding, function)], unclaimed.pop(name))
        elif not re.fullmatch(UNBOUND, name):
            yield f"C# lacks {name}"
    yield from (f"C has no {name}" for name in unclaimed)


def struct_mismatches(header: Header, binding: Binding) -> Iterator[str]:
    for name, fields in header.structs.items():
        record = type_name(header, name)
        if record in binding["structs"]:
            wanted, size = layout(header, binding, fields)
            yield from compare(record, wanted, binding["structs"][record])
            if binding["sizes"][record] != size:
                yield f"{record} has {binding['sizes'][record]} bytes, not {size}"
        elif not re.fullmatch(UNBOUND, name):
            yield f"C# lacks {record}"


def constant_name(name: str) -> str:
    group, _, member = name.removeprefix("PTXRT_").partition("_")
    enum = ENUMS.get(group, group.title()) if member else "ElementType"
    return CONSTANTS.get(name, f"{enum}.{(member or group).title().replace('_', '')}")


def constant_mismatches(header: Header, binding: Binding) -> Iterator[str]:
    values = binding["constants"] | {"sizeof(TensorMap)": binding["sizes"]["TensorMap"]}
    unclaimed = {plain(name): (name, value) for name, value in values.items()}
    for name, value in header.constants.items():
        sharp_name, sharp_value = unclaimed.pop(plain(constant_name(name)), (None, None))
        if sharp_name and sharp_value != value:
            yield f"{sharp_name} is {sharp_value}, but {name} is {value}"
        elif not sharp_name and not re.fullmatch(UNBOUND, name):
            yield f"C# lacks {name}, as {constant_name(name)}"
    for name, value in unclaimed.values():
        is_no_flags = name.endswith(".None") and value == 0
        if not is_no_flags:
            yield f"C has no {name}"
    # A C enum is an int.
    yield from (f"{name} is {base}" for name, base in binding["enums"].items() if base != "Int32")


def mismatches(header: Header, binding: Binding) -> list[str]:
    checks = (function_mismatches, struct_mismatches, constant_mismatches)
    return [message for check in checks for message in check(header, binding)]
