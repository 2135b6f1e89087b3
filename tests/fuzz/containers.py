"""The smallest container of each format, so that most mutations land on a header."""

import struct
from collections.abc import Iterator

PTX = b".version 8.0\n.target sm_75\n.entry k(.param .u32 n){ret;}\n"


def fatbin(kind: int = 1) -> bytes:
    entry = struct.pack("<HHIQ12xI32x", kind, 0x101, 64, len(PTX), 75) + PTX
    return struct.pack("<IHHQ", 0xBA55ED50, 1, 16, len(entry)) + entry


def elf(kind: int, names: list[bytes]) -> bytes:
    strings = b"\0" + b"".join(name + b"\0" for name in names)
    start = 64 * (3 + len(names))
    sections = [(0, 0, 0, 0), (0, 3, start, len(strings))]
    for i, name in enumerate(names):
        offset = start + len(strings) + i * len(fatbin())
        sections.append((strings.index(name), 1, offset, len(fatbin())))
    header = struct.pack("<16sHH20xQ10xHHH", b"\x7fELF\2\1\1", kind, 62, 64, 64, len(sections), 1)
    table = b"".join(struct.pack("<II16xQQ24x", *section) for section in sections)
    return header + table + strings + fatbin() * len(names)


def coff(form: str, name: bytes) -> bytes:
    start = {"object": 20, "big": 56, "program": 88}[form] + 40
    size = len(fatbin())
    if form == "big":
        header = struct.pack("<IHH4xI28xIII", 0xFFFF0000, 2, 0x8664, 0xD1BAA1C7, 1, start + size, 0)
    else:
        header = struct.pack("<HH4xI8x", 0x8664, 1, start + size)
    if form == "program":
        header = struct.pack("<60sI4s", b"MZ", 64, b"PE") + header
    section = struct.pack("<8sI4xII16x", name, size, size, start)
    return header + section + fatbin() + b"\x13\0\0\0__nv_relfatbin\0"


def archive(members: dict[bytes, bytes]) -> bytes:
    return b"!<arch>\n" + b"".join(
        b"%-48s%-10d`\n" % (name, len(data)) + data + b"\n" * (len(data) % 2)
        for name, data in members.items()
    )


def hosts(cubin: bytes) -> Iterator[bytes]:
    objects = [elf(1, [b".nv_fatbin"]), coff("object", b"/4"), coff("big", b".nv_fatb")]
    yield from objects
    yield elf(3, [b".nv_fatbin", b"__nv_relfatbin"])
    yield elf(2, [b".rodata"])
    yield coff("program", b".nv_fatb")
    for data in (
        b"// a\n" + PTX + b"\0",
        b"a" + PTX + PTX + b"b {}",
        PTX.decode().encode("utf-16"),
        cubin,
    ):
        yield struct.pack("<H18x", 0x8664) + data
    for member in [*objects, fatbin(), cubin]:
        yield archive({b"/": bytes(4), b"//": b"a_long_member_name.o/\n", b"/0": member})
        yield archive({b"#1/5": b"bsd.o" + member, b"other.o/": objects[0]})
