"""Usage: seeds.py TARGET BUILD FOLDER. Writes a target's first inputs to the folder, and prints
the size to which they may grow."""

import hashlib
import io
import re
import shutil
import struct
import sys
import types
from pathlib import Path

import containers
import numpy as np

TESTS = Path(__file__).resolve().parents[1]
STORED = TESTS / "command/stored_types/1"
LARGEST = 16384
sys.path.insert(0, str(TESTS / "instructions"))


def files(build, pattern):
    folders = [TESTS / "conformance/ptx", TESTS.parent / "ptx"]
    folders += [build / "tests" / name for name in ("cpu", "image", "modules")]
    paths = [path for folder in folders for path in sorted(folder.glob("*")) if path.is_file()]
    return [path.read_bytes() for path in paths if re.fullmatch(pattern, path.suffix)]


def modules(build):
    """Comments and indentation would only soak up mutations."""
    texts = [re.sub(rb"//.*", b"", text) for text in files(build, r"\.ptx")]
    return [re.sub(rb"\s*\n\s*", b"\n", text).strip() + b"\n" for text in texts]


def lone_kernels(text):
    """The module once for each kernel, without the others or any function that it does not name."""
    definition = rb"(?ms)^(?:\.visible |\.weak )?\.(entry|func)\s+(?:\(.*?\))?\s*([\w$]+)[^;{]*\{"
    spans = []
    for match in re.finditer(definition, text):
        depth = 0
        for brace in re.finditer(rb"[{}]", text[match.start() :]):
            depth += 1 if brace[0] == b"{" else -1
            if depth == 0:
                spans.append(
                    (match[1], match[2], match[0] + text[match.end() : match.start() + brace.end()])
                )
                break
    for kept in (source for kind, _, source in spans if kind == b"entry"):
        alone = text
        for kind, name, source in sorted(spans, key=lambda span: span[0]):
            if source != kept and (kind == b"entry" or name not in alone.replace(source, b"")):
                alone = alone.replace(source, b"")
        yield alone


def instruction_forms():
    from catalog import FAMILIES
    from form import module

    opcodes = {}
    for forms in FAMILIES.values():
        for form in forms:
            opcodes.setdefault(re.match(r"\W*(\w+)", form.body)[1], []).append(form)
    for forms in opcodes.values():
        for form in forms[:: len(forms) // 4 + 1]:
            yield module([form]).encode()


def cluster_cases():
    sys.path.insert(0, str(TESTS / "clusters"))
    sys.modules["ptxrt"] = types.ModuleType("ptxrt")  # only running a case needs it
    import case
    import forms

    for cases in forms.FAMILIES.values():
        for one in cases[:: len(cases) // 8 + 1]:
            yield re.sub(r"\s*\n\s*", "\n", case.text(one)).encode()


def rare_instructions():
    text = re.sub(rb"//.*\n", b"", (TESTS / "fuzz/instructions.ptx").read_bytes())
    frame, end, bodies = text.partition(b"\n}\n")
    return [frame.replace(b"BODY", body) + end for body in bodies.splitlines()]


def cpu(build):
    yield from instruction_forms()
    yield from cluster_cases()
    yield from rare_instructions()
    for text in modules(build):
        yield from (alone for alone in lone_kernels(text) if len(alone) <= LARGEST)


def rewrite(build):
    by_hand = [path.read_bytes() for path in sorted(TESTS.glob("guard/*.ptx"))]
    yield from cluster_cases()
    yield from rare_instructions()
    for text in by_hand + [text for text in modules(build) if len(text) <= 4 * LARGEST]:
        yield from (alone for alone in lone_kernels(text) if len(alone) <= LARGEST // 2)


def ptx(build):
    """Instructions that name no symbol mean nothing to the index, and would only slow it."""
    for text in modules(build):
        outline = re.sub(
            rb"(?m)^(\$L\w+:|@.*|\.loc\s.*|\.reg\s.*|[a-z][^\n_$]*%.*;|ld\.param.*)\n", b"", text
        )
        if len(outline) <= LARGEST:
            yield outline
    yield (TESTS / "fuzz/statements.ptx").read_bytes()
    yield (build / "tests/fuzz/bodies.ptx").read_bytes()
    yield (STORED / "bodies.ptx").read_bytes()
    text = "// é\r\n" + containers.PTX.decode().replace("\n", "\r\n")
    yield from (text.encode(encoding) for encoding in ("utf-8-sig", "utf-16", "utf-16-be"))


def cubin(build):
    return [(STORED / "bodies.cubin").read_bytes(), *files(build, r"\.cubin")]


def dwarf(build):
    elf = (build / "tests/fuzz/declarations.cubin").read_bytes()
    table, count, names = struct.unpack_from("<Q12xHH", elf, 40)
    headers = [struct.unpack_from("<I20xQQ", elf, table + 64 * i) for i in range(count)]
    sections = {
        elf[headers[names][1] + name :].partition(b"\0")[0]: elf[start : start + size]
        for name, start, size in headers
    }
    abbreviations = sections[b".debug_abbrev"]
    yield struct.pack("<H", len(abbreviations)) + abbreviations + sections[b".debug_info"]


def fatbin(build):
    stored = (STORED / "bodies.fatbin").read_bytes()
    return [containers.fatbin(0x40), containers.fatbin() * 2, stored, *files(build, r"\.fatbin")]


def host(build):
    return [*containers.hosts(min(cubin(build), key=len)), *files(build, r"\.(o|a|so)")]


def names(build):
    texts = [*modules(build), *(path.read_bytes() for path in TESTS.glob("image/*.c"))]
    symbols = sorted(set(re.findall(rb"\b_[ZR]\w+", b"\n".join(texts))))
    for symbol in symbols:
        if b"_param_" not in symbol:
            yield symbol + b"\nns::scale<float>(const float *x, unsigned n[2], std::size_t)"


def layout(_):
    texts = [
        b"".join(re.findall(rb"//\|(.*\n)", (STORED / "bodies.ptx").read_bytes())),
        b'"Body" {pos: [3]f32, id: i32, mass: f64}',
        b'{a: u8 @0, b: f32 @1 as "float", flags: u32 @5.3+5, pad: [2]i8 @6} 8',
        b'{u: union {i: i32, f: f32}, e: "E%22" enum i32 {A = 0, B = -1}, ?24, *const ?}',
        b'#0 = {next: *#0, h: [2]f16}; #1 = "float4" {x: f32, y: f32, z: f32, w: f32}; (*#0, #1)',
        b"[4]c64",
    ]
    return [first + b"\0" + second for first in texts for second in texts]


def npy(_):
    record = [("a", ">i2", (2, 3)), (("title", "b"), [("c", ">c8"), ("é", ">U2")]), ("d", "M8[s]")]
    for dtype in ("<f2", ">f4", "<c16", "?", "u1", ">i8", "S3", record):
        for version, shape in enumerate([(), (3,), (2, 1, 2)], start=1):
            file = io.BytesIO()
            np.lib.format.write_array(file, np.ones(shape, dtype, order="F"), (version, 0))
            yield file.getvalue()


def table(_):
    yield '\ufeffsep=;\r\nTitle\r\n"a";"b"\r\n1,5;-2;\r\n;;\r\n3;4,25e1;\r\n'.encode()
    yield "x\ty\n0\t1\nNaN\t-Infinity\n".encode("utf-16")
    yield b"# a b\n 1.0D+00 2*0.5\n 0.1-100 3 4\n"
    yield b" (1.0,2.0) 3-4j\n"
    yield b",a\n0,TRUE\n1,F\n"


def arguments(_):
    body = '"Body" {pos: [3]f32, m: "Mode" enum i32 {Fast = 0, Slow = -1}, data: *f16, on: bool}'
    bits = (
        '{a: u8 @0, f: i32 @1.3+5, u: union {i: i32, x: f32} @4, v: "float2" {x: f32, y: f32} @8}'
    )
    for word, described in [
        ("struct:pos=[1,2,3e2],m=Mode::Slow,data=in:f16:2x2=iota,on=true", body),
        ("struct:{1,2,3},Fast,out:4,0", body),
        ("struct:a=0xff,f=-3,u.x=nan,v=[1,-inf]", bits),
        ("struct:rows[1]=inout:i8=1,z=1+2j", "{rows: [2]*i8, z: c64, ?4}"),
        ("struct:f32:0.5,{i8:4,bytes:00ff},in:u8=1,null", ""),
        ("in={[1,2,3],Fast,null,1},{pos[0]=1}", body),
        ("inout:2x3={1,2,bytes:00000000,{3,4}}", bits),
        ("in:3=random", "[2][2]bf16"),
        ("in:c64:2=1-2j,3", ""),
        ("in=A,B", "enum u8 {A = 1, B = 255}"),
        ("f16:6.5e4", ""),
    ]:
        yield f"{word}\n{described}".encode()


NVRTC_LOGS = [
    b'k.cu(2): catastrophic error: cannot open source file "ptxrt-question 0 0 2 "k.h""\n',
    b"k.cu(3): error: A function without annotations is not allowed in JIT mode\n  int f();\n  ^\n",
    b'__nv_name_map(1): error: identifier "x" is undefined\n',
    b'k.h(1): warning #177-D: variable "x" was declared but never referenced\n'
    b'k.cu(4): warning #1215-D: function "f" was declared deprecated ("ptxrt: host code")\n',
]


def source(_):
    """Each paragraph of a program is a seed, beside one that launches a template."""
    program, header = (
        (TESTS / "source" / name).read_bytes() for name in ("program.cu", "program.h")
    )
    launch = (
        b"template <class T> __global__ void k(T *p) { *p = f(N); }\n"
        b"int main() {\nfloat *p;\nk<<<1, 1>>>(p);\n}\n"
    )
    directives = (
        b'#define NAME "k.h"\n#include NAME\n__device__ int g() {\nreturn f(); }\n'
        b"#if defined __linux__ && __has_include(<k.h>) || __has_include(NAME)\n"
        b"# include_next /* a */ <stdint.h> \\ \n\n#endif // \x95\x5c\n"
        b"auto s = R\"x(\")x\" L'a' 1'0;\n"
    )
    paragraphs = (program + header + (TESTS / "source/declarations.cu").read_bytes()).split(b"\n\n")
    for text in paragraphs:
        yield re.sub(rb"#include <.*\n", b"", text + b"\n") + launch
    yield program.replace(b"program.h", b"k.h") + b"\f" + header
    for encoding in ("utf-8-sig", "utf-16", "utf-32"):
        yield b"\f".join([directives, "int f(); // é\r".encode(encoding), *NVRTC_LOGS])
    for log in NVRTC_LOGS:
        yield b"\f".join([directives + launch, b"#pragma once\nint f();\n", log, log])


def logs(_):
    yield from (b"k.cu does not compile:\n" + log for log in NVRTC_LOGS)
    yield b"In file included from a.h:1:\n/home/k.cu:3:10: fatal error: b.h: No such file\r\n"
    yield b".(3): fatal error C1083: x\nptxas fatal   : y\nerror at end\n  ..(2): note #3-D: z\n"
    yield b"note: k.cu: the template k may lack instances. Name them among the instances.\n"
    yield b"k.cu: compiled with nvcc, since it cannot open source file; add its folder with -I.\n"
    yield b"k.cu: NVRTC was not found; nvJitLink was not found\n(the rest is in the log) --instance"
    yield b"k.o : k.cu \\\n /cuda/cuda_runtime.h \\\n /cuda/a.h \\\n /home/a\\ b.h\n"
    yield b"options\n0123456789abcdef k.h\n\nk.cu(1)\nPTX0177: unused\n"


def cache(_):
    for parts in ([b"code", b"a warning\n", b"_Z1fv\n"], [b"code", b"", b""]):
        yield struct.pack("<6Q", 1, 0, 0, *map(len, parts)) + b"".join(parts)


# Each target's seeds, and its longest input.
TARGETS = {
    seeds.__name__: (seeds, longest)
    for longest, group in {
        512: [arguments],
        2048: [cache, layout, logs, npy, table],
        4096: [names, source],
        LARGEST: [cpu, dwarf, host, ptx, rewrite],
        32768: [cubin, fatbin],
    }.items()
    for seeds in group
}


def write(target, build, folder):
    """The inputs that once found a fault are seeds too."""
    folder.mkdir(parents=True, exist_ok=True)
    seeds, _ = TARGETS[target]
    for seed in seeds(build):
        (folder / hashlib.sha256(seed).hexdigest()[:16]).write_bytes(seed)
    for path in TESTS.glob(f"fuzz/regressions/{target}/*"):
        shutil.copy(path, folder)


if __name__ == "__main__":
    write(sys.argv[1], Path(sys.argv[2]), Path(sys.argv[3]))
    print(TARGETS[sys.argv[1]][1])
