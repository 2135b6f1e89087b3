"""Text from a user's files stays text, on every route by which it can come out."""

import ast
import json
import os
import re
import shutil
import subprocess
import unicodedata
from pathlib import Path

import pytest
from capped import BUILD, SANITIZED, STAND_IN, save, start
from inputs import HEADER, archive, coff_object, entry, fatbin, module

SOURCE = Path(__file__).parents[2]
# Each is followed by INJECTED, which must never become a token of generated code.
BREAKOUTS = {
    "terminal": b"\x1b]0;t\x07\x1b[2J\x08\x7f\x9b\xc2\x9b\xc2\x85\r",
    "reordering": "\u202e\u2066\u200f\u061c\u2028\u2029".encode(),
    "malformed": b"\xff\xc0\x9b\xe0\x80\x9b\xed\xa0\x80\xf4\x90\x80\x80\xe2\x80",
    "comment": b"*/",
    "line": b"\n",
    "string": b'\\\\";',
    "trigraph": b'??/";??',
    "python": b"\"\"\"+'''+\\N{",
    "fortran": b"'&\n",
    "xml": b"</summary>&<",
    "format": b"%n%s{0}$(x)`x`#",
}
INJECTED = b"INJECTED(;"
LANGUAGES = ["c", "csharp", "fortran", "python"]
NOT_CODE = {
    "c": r'/\*.*?\*/|//[^\n]*|"(?:\\.|[^"\\\n])*"',
    "csharp": r'/\*.*?\*/|//[^\n]*|"(?:\\.|[^"\\\n])*"',
    "fortran": r"""![^\n]*|"[^"\n]*"|'[^'\n]*'""",
}
REORDERING = set("\u061c\u200e\u200f\u202a\u202b\u202c\u202d\u202e\u2066\u2067\u2068\u2069")


@pytest.fixture(params=BREAKOUTS)
def text(request):
    return b"x" + BREAKOUTS[request.param] + INJECTED


def assert_inert(output):
    for character in set(output.decode()) - set("\n\t"):
        assert character not in REORDERING, output
        assert unicodedata.category(character) not in ("Cc", "Zl", "Zp"), output


def shown(*words, status=0, **options):
    """Both streams, which must be inert and must show the text."""
    result = start(*words, **options)
    output = result.stdout + result.stderr
    assert result.returncode == status, output
    assert_inert(output)
    assert b"INJECTED" in output
    return result.stdout.decode()


def as_file_name(text):
    return os.fsdecode(text.replace(b"/", b""))


def cubin_with(text):
    """PTX has only plain names, but a cubin's may hold any byte. The lengths stay as they are."""
    data = (BUILD / "tests/limits/roomy.cubin").read_bytes()
    return data.replace(b"R" * 64, text.ljust(64, b"x"))


def test_listings_and_messages(text):
    path = save(cubin_with(text), as_file_name(text))
    for option in [], ["-v"], ["--names"], ["--filter", "injected"]:
        assert "\nINJECTED" not in shown("list", path, *option)
    shown("list", path, "--arch", "sm_50", status=1)
    shown("list", path + ".missing", status=1)
    shown("run", path, "k", status=1)
    on_gpu = ["run", path, "--device", "0", "--block", "1"]
    shown(*on_gpu, "missing", command=STAND_IN, status=1)
    shown(*on_gpu, "typed", command=STAND_IN, status=1)
    shown(*on_gpu, "typed", "null", "5", "--set", "missing:u32=1", command=STAND_IN, status=1)
    shown("bind", path, "--lang", "c", "--kernel", text, "-o", "-", status=1)


def test_json_gives_the_symbol_back(text):
    listing = json.loads(shown("list", save(cubin_with(text)), "--json"))
    symbols = [kernel["symbol"] for kernel in listing["images"][0]["kernels"]]
    if text.decode(errors="replace").encode() == text:
        assert text.ljust(64, b"x").decode() in symbols


def test_words_of_the_command_line(text):
    run = ["run", save(module(".global .u32 v;")), "k", "--block", "1"]
    shown(text, status=2)
    shown("list", b"--" + text, status=2)
    shown(*run, text, status=2)
    shown(*run, b"in=" + text + b".npy", status=1)
    shown(*run, "out:u32:1", "--device", text, status=2)
    shown(*run, "out:u32:1", "--save", b"0=missing/" + text, status=1)
    shown("cache", "info", env={**os.environ, "PTXRT_CACHE_DIR": as_file_name(text)})
    shown(*run, "out:u32:1", env={**os.environ, "PTXRT_CPU_THREADS": os.fsdecode(text)}, status=1)


def test_names_of_archive_members(text):
    damaged = coff_object(fatbin(entry(b".version 8.0")))
    shown("list", save(archive([(INJECTED + text, damaged)])), status=1)


def test_paths_and_assertions_in_a_fault_report(text):
    path = text.replace(b"\n", b"").replace(b"\r", b"").replace(b"\\", b"").replace(b'"', b"")
    trap = module("", ".loc 1 2 3\ntrap;").encode() + b'.file 1 "' + path + b'"\n'
    run = ["run", "in.bin", "k", "--block", "1", "out:u32:1"]
    save(trap)
    shown(*run, status=1)
    top = f".extern .func __assertfail({', '.join(f'.param .u64 {p}' for p in 'abcde')});"
    top += f".global .b8 s[] = {{{', '.join(map(str, text))}, 0}};"
    save(module(top, "call __assertfail, (s, s, 1, s, 1);"))
    shown(*run, status=1)
    assert b"\nINJECTED" not in start(*run).stderr


def test_tokens_in_a_syntax_error(text):
    result = start("list", save(HEADER.encode() + b'.entry "' + text + b'"'))
    assert result.returncode == 1
    assert_inert(result.stderr)


@pytest.mark.usefixtures("compilers")
def test_compiler_logs():
    text = b"".join(BREAKOUTS[kind] for kind in ("terminal", "reordering", "malformed"))
    line = INJECTED + text.replace(b"\r", b"")
    path = save(b"__global__ void k() {}\n#error " + line + b"\n", as_file_name(text) + ".cu")
    shown("list", path, status=1, memory=-1)
    save(b"__global__ void k() {}\n#warning " + line + b"\n", path)
    shown("run", path, "k", "--block", "1", "--log", memory=-1)


@pytest.mark.skipif(SANITIZED, reason="Python cannot load an instrumented library")
def test_messages_of_the_library(text):
    import ctypes

    library = ctypes.CDLL(str(BUILD / "src/libptxrt.so"))
    library.ptxrt_error_message.restype = ctypes.c_char_p
    code, error = ctypes.c_void_p(), ctypes.c_void_p()
    assert library.ptxrt_code_open(INJECTED + text, ctypes.byref(code), ctypes.byref(error)) != 0
    message = library.ptxrt_error_message(error)
    library.ptxrt_release(error)
    assert_inert(message)
    assert b"INJECTED" in message


def assert_no_injected_token(code, language):
    if language == "python":
        names = [node.id for node in ast.walk(ast.parse(code)) if isinstance(node, ast.Name)]
        assert "INJECTED" not in names
    else:
        assert language != "c" or "??" not in code
        assert "INJECTED(;" not in re.sub(NOT_CODE[language], "", code, flags=re.DOTALL)


def compile_strictly(code, language):
    compiler, options, name = {
        "c": ("cc", ["-std=c11", "-Wall", "-Werror", f"-I{SOURCE}/include"], "out.c"),
        "fortran": (
            "gfortran",
            [f"-I{path}" for path in BUILD.glob("bindings/fortran/*.p")],
            "o.f90",
        ),
    }.get(language, (None, [], ""))
    is_ready = language == "c" or any(BUILD.glob("bindings/fortran/*.p/ptxrt.mod"))
    if compiler and is_ready and shutil.which(compiler):
        subprocess.run([compiler, "-fsyntax-only", *options, save(code, name)], check=True)


@pytest.mark.parametrize("embed", [[], ["--embed"]], ids=["", "embedded"])
@pytest.mark.parametrize("language", LANGUAGES)
def test_wrappers(text, language, embed):
    path = save(cubin_with(text), as_file_name(text))
    code = shown("bind", path, "--lang", language, "-o", "-", *embed)
    assert code.isascii()
    assert_no_injected_token(code, language)
    if embed:
        compile_strictly(code, language)


def test_embedded_source(text):
    path = save(cubin_with(text), as_file_name(text))
    code = shown("embed", path, "-o", "-")
    assert_no_injected_token(code, "c")
    compile_strictly(code, "c")


def test_make_rule_has_one_line_or_is_refused(text):
    path = save(module(), as_file_name(text))
    result = start("embed", path, "-o", "out.c", "--depfile", "out.d")
    assert_inert(result.stderr)
    if result.returncode == 0:
        rule = Path("out.d").read_bytes().replace(b"\\\n", b"")
        assert b"\nINJECTED" not in rule
        assert not re.search(rb"(?<!\$)\$\(|(?<!\\)#", rule)
