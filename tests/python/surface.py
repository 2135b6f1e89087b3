"""Prints the package's public surface, one fact to a line. surface.txt is its recorded output.

Every way in which the interface may grow only adds lines, so a line that goes is a break.
"""

import dataclasses
import inspect

import ptxrt

# The rest of the special names are Python's own business, and differ between its versions.
PROTOCOLS = {
    *("__array__", "__bytes__", "__call__", "__class_getitem__", "__enter__", "__exit__"),
    *("__cuda_array_interface__", "__cuda_stream__", "__dlpack__", "__dlpack_device__"),
    *("__getitem__", "__len__"),
}


def function_facts(name, function):
    """Positional-only parameters may be renamed, so they are known by their place."""
    parameters = [p for p in inspect.signature(function).parameters.values() if p.name != "self"]
    required = [
        p
        for p in parameters
        if p.default is p.empty and p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)
    ]
    yield f"{name}() requires {len(required)}"
    for place, p in enumerate(parameters):
        default = "" if p.default is p.empty else f" = {p.default!r}"
        if p.kind in (p.POSITIONAL_ONLY, p.POSITIONAL_OR_KEYWORD):
            yield f"{name}() position {place}{default}"
        if p.kind in (p.POSITIONAL_OR_KEYWORD, p.KEYWORD_ONLY):
            at = f" at {place}" if p.kind is p.POSITIONAL_OR_KEYWORD else ""
            yield f"{name}() keyword {p.name}{at}{default}"
        if p.kind in (p.VAR_POSITIONAL, p.VAR_KEYWORD):
            yield f"{name}() {'*' if p.kind is p.VAR_POSITIONAL else '**'}{p.name}"


def class_facts(name, kind):
    for base in kind.__mro__[1:-1]:
        yield f"{name} is a {base.__name__}"
    if kind in (ptxrt.Code, ptxrt.Device, ptxrt.Region):
        yield from function_facts(name, kind)
    if dataclasses.is_dataclass(kind):
        yield from (f"{name}.{field.name}" for field in dataclasses.fields(kind))
        return
    for member in vars(kind):
        if member.startswith("_") and member not in PROTOCOLS:
            continue
        yield f"{name}.{member}"
        value = getattr(kind, member)
        if callable(value) and (not member.startswith("_") or member == "__dlpack__"):
            yield from function_facts(f"{name}.{member}", value)


def facts():
    for name in ptxrt.__all__:
        yield name
        value = getattr(ptxrt, name)
        if isinstance(value, type):
            yield from class_facts(name, value)
        elif callable(value):
            yield from function_facts(name, value)
    for name in ptxrt.typing.__all__:
        yield f"typing.{name}"
        for key in getattr(getattr(ptxrt.typing, name), "__optional_keys__", ()):
            yield f"typing.{name} key {key}"


if __name__ == "__main__":
    print(*sorted(facts()), sep="\n")
