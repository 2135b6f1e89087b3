"""Source and headers as editors save them."""

import pytest
from sources import KERNEL, save

pytestmark = pytest.mark.usefixtures("on_cpu")

DEFAULT = "\n#ifndef VALUE\n#define VALUE 0\n#endif" + KERNEL


@pytest.fixture(params=["source", "header"])
def write(request):
    def write(data):
        is_source = request.param == "source"
        save("k.cu", (data if is_source else b'#include "v.h"') + DEFAULT.encode())
        save("v.h", data)
        return "k.cu" if is_source else "v.h"

    return write


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be", "latin-1"])
def test_header_in_any_form(value, encoding, end):
    save("k.cu", '#include "v.h"' + DEFAULT)
    save(
        "v.h",
        '// Größe\n#include "w.h"\n#define VALUE \\\n W\n'.replace("\n", end).encode(encoding),
    )
    save("w.h", "#define W 7".encode(encoding))
    assert value() == 7


@pytest.mark.parametrize(
    "comment, encoding",
    [
        ("表", "shift_jis"),
        ("高速な性能", "shift_jis"),
        ("ｱ表", "shift_jis"),
        ("LUT表", "shift_jis"),
        ("計算成功", "big5"),
        ("计算乗", "gbk"),
    ],
)
@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_half_a_character_hides_no_line(value, write, comment, encoding, end):
    assert comment.encode(encoding).endswith(b"\\")
    write(f"#define A 7 // {comment}{end}// {comment}{end}#define VALUE A{end}".encode(encoding))
    assert value() == 7


@pytest.mark.parametrize(
    "comment, encoding", [("dir", "ascii"), ("é", "utf-8"), ("表", "utf-8"), ("表", "shift_jis")]
)
def test_real_backslash_joins_lines(value, write, comment, encoding):
    write(f"// {comment}\\\n#define VALUE 7\n".encode(encoding))
    assert value() == 0


def test_byte_that_may_be_either_is_refused_where_it_matters(ptxrt, value, write):
    name = write(b"\n// caf\xe9\\\n#define VALUE 7\n")
    ptxrt.fails(1, "run k.cu k --threads 1 out:i32:1", f"{name}(2)", "backslash", "UTF-8")
    write(b"// caf\xe9\\\n// more\n#define VALUE 7\n")
    assert value() == 7


def test_spaces_may_follow_a_macros_backslash(value, write):
    write(b"#define VALUE 3 + \\ \t\r\n 4\n")
    assert value() == 7


def test_damaged_header_is_refused_only_if_it_is_read(ptxrt, value):
    save("k.cu", '#ifdef READ\n#include "v.h"\n#endif' + DEFAULT)
    save("v.h", b"// one\n\0#define VALUE 7\n")
    assert value() == 0
    ptxrt.fails(1, "run k.cu k --threads 1 -DREAD out:i32:1", "v.h(2)", "NUL")


@pytest.mark.parametrize("encoding", ["utf-32-le", "utf-32-be"])
def test_utf32(value, encoding):
    save("v.h", '\ufeff#define VALUE sizeof("\U0001f600")'.encode(encoding))
    save("k.cu", ('\ufeff#include "v.h"' + KERNEL).encode(encoding))
    assert value() == 5
