"""Makes device code of any size or shape, with no compiler."""

import struct

HEADER = ".version 8.0\n.target sm_80\n.address_size 64\n"
MIB = 1 << 20
GIB = 1 << 30


def lines(count, pattern):
    """`pattern` once for each i, with @ for i and # for i + 1. Write @@ for a guard's @."""
    pieces = pattern.replace("{", "{{").replace("}", "}}").split("@@")
    form = "@".join(piece.replace("@", "{0}").replace("#", "{1}") for piece in pieces) + "\n"
    return "".join(form.format(i, i + 1) for i in range(count))


def module(top="", body="", name="k"):
    """A kernel that runs `body`, and stores %x, which starts as 0, through its one parameter."""
    return (
        f"{HEADER}{top}\n.visible .entry {name}(.param .u64 out) {{\n"
        ".reg .b32 %x, %y; .reg .b64 %out, %a, %b; .reg .pred %p;\n"
        "ld.param.u64 %out, [out]; mov.u32 %x, 0;\n"
        f"{body}\nst.u32 [%out], %x;\nret;\n}}\n"
    )


def entry(payload, flags=0, unpacked=0, kind=1, arch=80):
    """A fatbin's entry; PTX by default."""
    padded = payload + bytes(-len(payload) % 8)
    packed = len(payload) if flags else 0
    fields = (kind, 0x101, 64, len(padded), packed, arch, flags | 0x11, unpacked)
    return struct.pack("<HHIQI8xI8xQ8xQ", *fields) + padded


def fatbin(*entries):
    return struct.pack("<IHHQ", 0xBA55ED50, 1, 16, sum(map(len, entries))) + b"".join(entries)


def zstd_entry(start, filler, size):
    """`start`, and then the byte `filler` up to `size`, in blocks that each repeat one byte."""
    blocks = [(len(start) << 3).to_bytes(3, "little") + start]
    for done in range(len(start), size, 1 << 17):
        run = min(size - done, 1 << 17)
        blocks.append((run << 3 | 2 | (done + run == size)).to_bytes(3, "little") + filler)
    return entry(
        struct.pack("<IBBQ", 0xFD2FB528, 0xC0, 0x38, size) + b"".join(blocks), 0x8000, size
    )


def lz4_entry(start, unit, count):
    """`start`, `unit` repeated `count` times, and a blank line."""

    def length(value):
        return b"\xff" * (value // 255) + bytes([value % 255])

    literals, end = start + unit, b" " * 15 + b"\n"
    data = b"\xff" + length(len(literals) - 15) + literals + struct.pack("<H", len(unit))
    data += length(len(unit) * (count - 1) - 19) + b"\xf0" + length(len(end) - 15) + end
    return entry(data, 0x2000, len(start) + len(unit) * count + len(end))


def archive(members):
    """`members` are pairs of a name and bytes. The names are written in the BSD way."""
    parts = [b"!<arch>\n"]
    for name, data in members:
        size = len(name) + len(data)
        parts.append(b"%-48s%-10d`\n" % (b"#1/%d" % len(name), size))
        parts.append(name + data + b"\n" * (size % 2))
    return b"".join(parts)


def coff_object(data, sections=1):
    """A host object in which each of the sections is all of `data`."""
    start = 20 + 40 * sections
    section = struct.pack("<8s8xII16x", b".nv_fatb", len(data), start)
    return struct.pack("<HH16x", 0x8664, sections) + section * sections + data
