#!/usr/bin/env python3
"""Usage: write_fortran.py HEADER OUTPUT

Declares the constants, structs and functions of ptxrt.h in Fortran. Constants keep their names, and
the rest have c_ in place of ptxrt_. Fortran has no unsigned integers, so signed ones stand in.
"""

from __future__ import annotations

import re
import sys
import textwrap
from collections.abc import Iterator
from pathlib import Path

from header import Function, Header, Type, Variable, read

KINDS = {
    "int32_t": "integer(c_int32_t)",
    "uint32_t": "integer(c_int32_t)",
    "int64_t": "integer(c_int64_t)",
    "uint64_t": "integer(c_int64_t)",
    "float": "real(c_float)",
    "double": "real(c_double)",
}
# Constants that no public procedure takes or gives.
PRIVATE = (
    r"PTXRT_((PARAM|LAYOUT|MEMBER)_\w+|OPTIMIZE_NONE|TENSOR_MAP_SIZE"
    r"|ARG_(?!OUTPUT|READ_ONLY)\w+)"
)
PURE = {"ptxrt_native"}


def renamed(name: str) -> str:
    return name.replace("ptxrt_", "c_", 1)


def spelling(header: Header, type: Type) -> str:
    return "type(c_ptr)" if type.target else KINDS[header.numbers[type.name]]


def is_options(header: Header, name: str) -> bool:
    return name in header.structs and header.structs[name][0].name == "struct_size"


def parameter(header: Header, variable: Variable) -> str:
    name, target = variable.name, variable.type.target
    if target is None:
        return f"{spelling(header, variable.type)}, value :: {name}"
    is_result = name.startswith("out_")
    if name == "error" and target.target:
        return "type(c_ptr), intent(inout) :: error"
    if is_result and target.name == "void":
        return f"type(*) :: {name}(*)"
    if is_result and (target.target or target.name in header.numbers):
        # An absent argument is passed as NULL.
        return f"{spelling(header, target)}, intent(out), optional :: {name}"
    if target.is_const and target.name == "char":
        return f"character(kind=c_char), intent(in) :: {name}(*)"
    if target.is_const and target.target:
        return f"type(c_ptr), intent(in) :: {name}(*)"
    if is_options(header, target.name):
        intent = "in" if target.is_const else "inout"
        return f"type({renamed(target.name)}), intent({intent}) :: {name}"
    return f"type(c_ptr), value :: {name}"


def interface(header: Header, name: str, function: Function) -> Iterator[str]:
    is_function = function.result.name != "void"
    keyword = "function" if is_function else "subroutine"
    purity = "pure " if name in PURE else ""
    result = f"{spelling(header, function.result)} " if is_function else ""
    names = ", ".join(each.name for each in function.parameters)
    opening = f"  {purity}{result}{keyword} {renamed(name)}({names}) bind(c, name='{name}')"
    yield " &\n      ".join(textwrap.wrap(opening, width=92))
    yield "    import"
    yield from (f"    {parameter(header, each)}" for each in function.parameters)
    yield f"  end {keyword}"


def derived_type(header: Header, name: str) -> Iterator[str]:
    yield f"type, bind(c) :: {renamed(name)}"
    for each in header.structs[name]:
        shape = f"({each.length})" if each.length else ""
        zero = " = c_null_ptr" if each.type.target else " = 0"
        # Zero is an option's default. Clearing the other structs would only slow a launch.
        default = zero if is_options(header, name) else ""
        yield f"  {spelling(header, each.type)} :: {each.name}{shape}{default}"
    yield "end type"


def declarations(header: Header) -> Iterator[str]:
    yield "! Generated from ptxrt.h, which says what each name means. Do not edit.\n"
    for name, value in header.constants.items():
        access = "private" if re.fullmatch(PRIVATE, name) else "public"
        yield f"integer(c_int32_t), parameter, {access} :: {name.lower()} = {value}"
    keys = [value for name, value in header.constants.items() if name.startswith("PTXRT_KERNEL_")]
    yield f"integer(c_int32_t), parameter, private :: last_kernel_key = {max(keys)}"
    for name in header.structs:
        yield ""
        yield from derived_type(header, name)
    yield "\ninterface"
    for name, function in header.functions.items():
        yield from interface(header, name, function)
    yield "end interface"


if __name__ == "__main__":
    source, output = map(Path, sys.argv[1:])
    lines = declarations(read(source.read_text(encoding="utf-8")))
    output.write_text("\n".join(lines) + "\n", encoding="utf-8")
