"""Numbers in .csv, .tsv and .txt files."""

from pathlib import Path

import numpy as np
import pytest

pytestmark = pytest.mark.usefixtures("on_cpu")
KEEP = "run kernels.ptx keep --threads 1 "
GRID = [[1.5, -2.25, 3], [4, 5000, 0.125]]
PLAIN = "1.5,-2.25,3\n4,5000,0.125\n"
GERMAN = "1,5;-2,25;3\r\n4;5000;0,125\r\n"
TABS = PLAIN.replace(",", "\t")
BLANKS = PLAIN.replace(",", "  ")


def write(text, name="a.csv"):
    Path(name).write_bytes(text if isinstance(text, bytes) else text.encode())


def read(ptxrt, text, form="f64", name="a.csv"):
    write(text, name)
    ptxrt(KEEP + f"--save 0=out.npy in:{form}={name}")
    return np.load("out.npy").tolist()


def fortran(count, per_line=5):
    """List-directed output as Intel's compiler wraps it."""
    fields = [f"{i + 0.5:15.6f}" for i in range(count)]
    return "".join("".join(fields[i : i + per_line]) + "\n" for i in range(0, count, per_line))


SAME = {
    "plain": PLAIN,
    "crlf": PLAIN.replace("\n", "\r\n"),
    "cr": PLAIN.replace("\n", "\r"),
    "python's csv on windows": PLAIN.replace("\n", "\r\r\n"),
    "no last newline": PLAIN.strip(),
    "end-of-file mark": PLAIN + "\x1a",
    "byte-order mark": "\ufeff" + PLAIN,
    "unicode text": ("\ufeffx\ty\t温度 😀\r\n" + TABS).encode("utf-16-le"),
    "big-endian": ("\ufeff" + PLAIN).encode("utf-16-be"),
    "code page": ("“Größe”;b;c\r\n" + GERMAN).encode("cp1252"),
    "header": "x1,x2,2theta\n" + PLAIN,
    "quoted header": '"a, in m","b ""2""","c\n3"\n' + PLAIN,
    "title": "Results, final\n" + PLAIN,
    "title row": "Results,,\n,,\nx,y,z\nm,-,s\n" + PLAIN,
    "no units": "x,y,z\n[-],[-],[-]\n" + PLAIN,
    "title beside a margin": "Results,,,\n,a,b,c\n,1.5,-2.25,3\n,4,5000,0.125\n",
    "metadata": "Exported,2024-01-05\nRows,2,3\n\nx,y,z\n" + PLAIN,
    "title of as many words": "Results of today\n" + BLANKS,
    "title with a number": "Results of 2024\n" + BLANKS,
    "comments": "# 1 2 3\n% 7\n1.5 -2.25 3\n#\n# next\n4 5000 0.125\n",
    "quotes": '"1.5","-2.25","3"\n"4","5000","0.125"\n',
    "quoted commas": '"1,5","-2,25",3\n4,5000,"0,125"\n',
    "semicolons": PLAIN.replace(",", ";"),
    "decimal commas": GERMAN,
    "decimal commas and tabs": GERMAN.replace(";", "\t"),
    "decimal commas and blanks": GERMAN.replace(";", "   "),
    "stated separator": "\ufeffsep=;\r\na;b;c\r\n" + GERMAN,
    "stated bar": "sep=|\n" + PLAIN.replace(",", "|"),
    "tabs": TABS,
    "blanks": BLANKS,
    "blanks after commas": PLAIN.replace(",", ", "),
    "tabs after commas": PLAIN.replace(",", ",\t"),
    "empty rows": "\n1.5,-2.25,3\n  \n,,\n4,5000,0.125\n,,\n\n",
    "trailing separators": "a,b,c,\n1.5,-2.25,3,\n4,5000,0.125,,\n",
    "margin": ",a,b,c\n,1.5,-2.25,3\n,4,5000,0.125\n",
    "fortran": "  1.5D+00 -0.225d1  +3.\n  4.0Q0  5.0E+003  .125\n",
    "minus sign": PLAIN.replace("-", "\u2212"),
}


@pytest.mark.parametrize("text", SAME.values(), ids=SAME)
def test_every_spelling_gives_the_same_table(ptxrt, text):
    assert read(ptxrt, text) == GRID


@pytest.mark.parametrize(
    ("form", "text", "values"),
    [
        ("i32", "1,2\r\n3,4\r\n", [[1, 2], [3, 4]]),
        ("f32", "1,2\n3,4\n", [[1, 2], [3, 4]]),
        ("i32", "count\n1\n\n2\n", [1, 2]),
        ("i32", "1 2 3", [1, 2, 3]),
        ("i32", "1,5\n2,25\n", [[1, 5], [2, 25]]),
        ("f32", "1,5\n2,10\n", [[1, 5], [2, 10]]),
        ("i32", "\t1 2\n\t3 4\n", [[1, 2], [3, 4]]),
        ("i32", "\t1\t\n\t2\n", [1, 2]),
        ("i32", "01,002\n03,004\n", [[1, 2], [3, 4]]),
        ("i32", "1.000000000000000000e+00 12.0 1e+05 -0.0 0x1f", [1, 12, 100000, 0, 31]),
        ("i64", "9.007199254740993e15\n-9223372036854775808", [2**53 + 1, -(2**63)]),
        ("u64", "18446744073709551615.0", [2**64 - 1]),
        ("f64", "1.0-100 0.25+101", [1e-100, 0.25e101]),
        ("f64", "Infinity -Infinity +Inf -inf", [np.inf, -np.inf, np.inf, -np.inf]),
        ("f64", "3*0.0 1.5 2*7", [0, 0, 0, 1.5, 7, 7]),
        ("f64", " 2*1., 3.\n 4., 2*5.\n", [[1, 1, 3], [4, 5, 5]]),
        ("f64:5", " 3*1.\n 4. 5.\n", [1, 1, 1, 4, 5]),
        ("f64:5", "1 2 3\n4 5\n", [1, 2, 3, 4, 5]),
        ("f64", fortran(12), [i + 0.5 for i in range(12)]),
        ("f64", fortran(7) * 2, [i + 0.5 for i in range(7)] * 2),
        ("f64", "1,234;2,500\n", [1.234, 2.5]),
        ("f64", "1,234\t2,5\n", [1.234, 2.5]),
        ("f64", "sep=;\n1,5\n2\n", [1.5, 2]),
        ("f64:2x2", "0,1\n0.5,1.5\n", [[0, 1], [0.5, 1.5]]),
        ("f64", "0\n0.5\n1.5\n", [0, 0.5, 1.5]),
        ("i32:2x1x2", "1,2\n3,4\n", [[[1, 2]], [[3, 4]]]),
        ("i32:0", "", []),
        ("bool", "a,b\nTRUE,False\nT,.false.\n1,0\n", [[True, False]] * 3),
        ("c128", "1+2j,3-4i,-5j,6\n", [1 + 2j, 3 - 4j, -5j, 6]),
        ("c128", " (1.0e+00+2.0e+00j)  (3.0e+00+-4.0e+00j)\n", [1 + 2j, 3 - 4j]),
        ("c64", "  (1.0,2.0) ( 3.0D0,\n -4.0 ) 2*(0.,1.)\n", [1 + 2j, 3 - 4j, 1j, 1j]),
        ("c64", "(1,5;2,5) (3,0;4,0)", [1.5 + 2.5j, 3 + 4j]),
        ("c64", "1.5-100j", [1.5 - 100j]),
    ],
)
def test_values(ptxrt, form, text, values):
    assert read(ptxrt, text, form) == values


def test_nan_is_a_value_and_no_header(ptxrt):
    assert np.isnan(read(ptxrt, "NaN\nnan\n-nan(ind)\n")).tolist() == [True] * 3


@pytest.mark.parametrize(
    ("form", "text", "phrases"),
    [
        ("f64", "", ["is empty"]),
        ("f64", "x,y\n", ["no numbers"]),
        ("f64", b"PK\3\4\0\0", ["not text"]),
        ("f64", "1,2,3\n4,,6\n", ["line 2", "cell 2 is empty"]),
        ("f64", "1,,3\n4,5,6\n", ["line 1", "cell 2 is empty"]),
        ("f64", "1\t2\n\t4\n", ["line 2", "cell 1 is empty"]),
        ("f64", "1,2,3\n4,5,\n", ["line 2 has 2 values", "line 1 has 3"]),
        ("f64", "x,y,z\n1,2,\n4,5,\n", ["line 1", "column 3", "is empty"]),
        ("f64", "x,y,z\n\n1,2,\n4,5,\n", ["line 1", "column 3", "is empty"]),
        ("f64", "x,y,z\n1,2\n4,5\n", ["line 1", "a column is empty"]),
        *(
            ("f64", text, ["line 1", "column 1", "is empty"])
            for text in [
                "a,b,c\n,1,2\n,3,4\n",
                "a;b;c\n;1;2\n;3;4\n",
                "a\tb\n\t1\n\t2\n",
                "a,b,c\n,m,s\n\n,1,2\n",
            ]
        ),
        ("f64", "x,y\n-,-\n1,2\n", ["line 2", "missing", "[-]"]),
        ("f64", "Na\n1\n", ["line 1", "missing", "rename it"]),
        ("f64", " (1.0,2.0) (3.0,4.0)\n", ["line 1", "complex", "c128"]),
        ("f64", 'x\n1\n""\n2\n', ["line 3", "empty"]),
        ("f64", 'x\n""\n2\n', ["line 2", "empty"]),
        ("f64", "1 2 3\n4 5\n", ["line 2", "give its shape"]),
        ("f64:5", "1,2,3\n4,5\n", ["line 2 has 2 values"]),
        ("f64", "3\n1 2 3\n", ["line 2 has 3 values"]),
        ("f64", "1,2\nNA,4\n", ["line 2", "'NA'", "missing"]),
        ("f64", "NA,NA\n3,4\n", ["line 1", "'NA'", "missing"]),
        ("f64", "x\n#DIV/0!\n3\n", ["line 2", "'#DIV/0!'", "missing"]),
        ("f64", "1\n#N/A\n3\n", ["line 2", "'#N/A'"]),
        ("f64", " *****\n 1.0\n", ["line 1", "too wide"]),
        ("f64", " 1.000-2.000\n", ["line 1", "run together"]),
        ("f64", "1,2\n3,4\nTotal,6\n", ["line 3", "'Total'"]),
        ("f64", "1,2,3\n4,about 5,6\n", ["line 2", "'about 5'"]),
        ("f64", "a,1,2\nb,3,4\n", ["line 1", "'a'"]),
        ("f64", "1.5,2.O,3\n4,5,6\n", ["line 1", "'2.O'"]),
        ("f64", "x,y,z\nabc,2,3\n4,5,6\n", ["line 2", "'abc'"]),
        ("f64", "1 x 3\n4 5 6\n", ["line 1", "'x'"]),
        ("f64", "1,2,3x4\n4,5,6,7\n", ["line 1", "'3x4'"]),
        *(
            ("f64", f"{typo}\n2\n3\n", ["line 1", typo])
            for typo in ["1.O", "l0", "$5", "ca. 1.5", "about 5", "5 kg"]
        ),
        ("i32", "TRUE,FALSE\n1,0\n", ["line 1", "bool"]),
        ("f64", '"1,234.5",2\n', ["line 1", "'1,234.5'", "thousands"]),
        ("f64", "1.234,5;2\n", ["line 1", "'1.234,5'", "thousands"]),
        ("f64", "1\u00a0234,5;2\n", ["line 1", "thousands"]),
        ("f64", "1 234,5\n2 345,5\n", ["line 1", "'1 234,5'", "thousands"]),
        ("f64", '"1,234",5\n', ["line 1", "'1,234'", "thousands"]),
        ("f64", "1,234\t5\n", ["line 1", "'1,234'", "thousands"]),
        ("f64", "1.234;5\n", ["line 1", "'1.234'", "thousands"]),
        ("f64", "1.234;2,5\n", ["'1.234'", "'2,5'", "thousands"]),
        ("i32", "1,000;2\n", ["line 1", "'1,000'", "thousands"]),
        ("i32", "1,000\n2,500\n", ["line 1", "'1,000'", "thousands"]),
        ("f64", "x,y\n1,5,2,5\n", ["line 1 names 2 columns", "decimal commas"]),
        ("f64", "x\n1,5\n2,25\n", ["line 2", "'1,5'", "decimal comma"]),
        ("f64", "1,5\n2,05\n", ["line 1", "decimal comma"]),
        *(
            ("f64", text, ["decimal comma"])
            for text in [
                "1,5\r\n2,5\r\n",
                "1,5\n2,25\n3,7\n",
                "-0,1\n1,2\n",
                "1,5E+03\n2,2E-01\n",
                "  1,500000  \n  2,250000  \n",
                "x\n\n1,2\n3,4\n",
            ]
        ),
        ("i32", "1.000\n250\n", ["line 1", "'1.000'", "thousands"]),
        ("i32", "1 234\n2 000\n", ["line 2", "'2 000'", "thousands"]),
        ("i32", "x\n1 234\n2 345\n", ["line 2", "thousands"]),
        ("f64", "1\t\n\t2\n", ["line 2", "cell 1 is empty"]),
        ("f64", "a\tb\n1\t\n2\t\n", ["line 1", "column 2", "is empty"]),
        ("f64", "ï»¿1\n3\n", ["line 1", "not a number"]),
        ("f64", " The result is  1.0  2.0\n  4.0  5.0\n", ["line 1", "'The'"]),
        ("f64", "1,5\n2\n", ["line 2", "decimal comma"]),
        ("f64", ",a,b\n0,1.5,2.5\n1,3.5,4.5\n", ["line 1", "index"]),
        ("f64", ",0,1\n0,1.5,2.5\n", ["line 1", "index"]),
        ("f64", '"","x"\n"1",1.5\n', ["line 1", "index"]),
        ("f64", '"x"\n"1" 1.5\n"2" 2.5\n', ["line 1", "index"]),
        ("f64", "     a\n0  1.5\n1  3.0\n", ["line 1", "index"]),
        ("f64", "x\n1,234.5\n2,345.5\n", ["line 2", "thousands"]),
        ("f64", "1\t2\n#####\t4\n", ["line 2", "'#####'"]),
        ("f64", "0,1\n1.5,2.0\n", ["line 1", "'0,1'", "names"]),
        ("f64", "0\n1.5\n2.0\n", ["line 1", "names"]),
        ("f64", '"2020","2021"\n1,2\n', ["line 1", "names"]),
        ("f64", "1\n(5)\n", ["line 2", "'(5)' is not a number"]),
        ("f64", "1\n1+2j\n", ["line 2", "complex"]),
        ("c64", "1,2\n3,4\n", ["line 1", "parts of a complex"]),
        ("f64", "1 3*\n", ["'3*'"]),
        ("i32", "1\n2.5\n", ["line 2", "'2.5'", "whole"]),
        ("i32", "1\nnan\n", ["line 2", "whole"]),
        ("u8", "1\n256\n", ["line 2", "'256' does not fit in u8"]),
        ("f32", "1e39\n", ["does not fit in f32"]),
        ("i32:3", "1,2\n3,4\n", ["holds 4 values"]),
        ("i32:3x2", "1,2,3\n4,5,6\n", ["2 rows of 3", "transpose"]),
        ("f64", "1\n\x1b[2J\n", ["'\\x1b[2J'"]),
    ],
)
def test_what_is_ambiguous_or_wrong_is_refused(ptxrt, form, text, phrases):
    write(text)
    ptxrt.fails(1, KEEP + f"inout:{form}=a.csv", "a.csv", *phrases)


@pytest.mark.parametrize("mark", ["n.d.", "ND", "k.A.", "<LOD", "\u2014", "-", "#N/A", "#DIV/0!"])
def test_a_missing_first_value_is_no_heading(ptxrt, mark):
    for text in f"x\n{mark}\n1\n", f"x,y\n{mark},{mark}\n1,2\n", f"x,y\n5,{mark}\n1,2\n":
        write(text)
        assert "'# '" not in ptxrt.fails(1, KEEP + "in:f32=a.csv", "line 2", mark, "missing")


def test_a_word_under_a_name_is_not_dropped_in_silence(ptxrt):
    for word, is_noted in ("broken", True), ("[m]", False):
        write(f"x\n{word}\n1\n2\n")
        result = ptxrt.result(KEEP + "inout:i32=a.csv")
        assert (result.stdout, word in result.stderr) == ("arg0: 1 2\n", is_noted)


def test_tiny_values_round_to_zero_with_a_note(ptxrt):
    write("0.0e-70\n1e-60\n1e-61\n1\n")
    result = ptxrt.result(KEEP + "inout:f32=a.csv")
    assert result.stdout == "arg0: 0 0 0 1\n"
    assert "line 2: '1e-60' is too small for f32" in result.stderr
    assert ptxrt.result(KEEP + "inout:f64=a.csv").stderr == ""


def test_reals_that_may_have_decimal_commas_get_a_note(ptxrt):
    write("1,2\n3,4\n")
    assert "'sep=;'" in ptxrt.result(KEEP + "in:f32=a.csv").stderr
    for form in "f32:2x2", "i32":
        assert ptxrt.result(KEEP + f"in:{form}=a.csv").stderr == ""
    write("1,2\n3,4\n", "a.txt")
    ptxrt.fails(1, KEEP + "in:f32=a.txt", "decimal comma")


def test_a_number_in_a_title_is_not_dropped_in_silence(ptxrt):
    write("Run 3\n1,2,3\n")
    result = ptxrt.result(KEEP + "inout:i32=a.csv")
    assert result.stdout == "arg0: 1 2 3\n"
    assert "'Run 3'" in result.stderr


@pytest.mark.parametrize(("name", "separator"), [("a.csv", ","), ("a.TSV", "\t"), ("a.Txt", " ")])
def test_saved_text(ptxrt, name, separator):
    for shape, text in [("2x2", "0,1\n2,3\n"), ("2", "0\n1\n"), ("2x1x2", "0,1\n2,3\n")]:
        ptxrt(KEEP + f"--save 0={name} in:f32:{shape}=iota")
        assert Path(name).read_bytes().decode() == text.replace(",", separator)
        ptxrt(KEEP + f"--expect 0={name} in:f32:{shape}=iota")


TYPES = "bool i8 u8 i16 u16 i32 u32 i64 u64 f16 bf16 f32 f64 c64 c128"


@pytest.mark.parametrize("name", ["a.csv", "a.tsv", "a.txt"])
@pytest.mark.parametrize("kind", TYPES.split())
def test_saved_text_reads_back_bit_for_bit(ptxrt, kind, name):
    bits = np.random.default_rng(1).integers(0, 2 if kind == "bool" else 256, 1 << 15, np.uint8)
    part = {"f16": "f2", "f32": "f4", "f64": "f8", "c64": "f4", "c128": "f8"}.get(kind)
    if part:
        floats = bits.view(part)
        floats[np.isnan(floats)] = np.nan
        floats[:6] = [-0.0, np.inf, -np.inf, -np.nan, np.finfo(part).smallest_subnormal, 1]
    elif kind == "bf16":
        bits.view("u2")[bits.view("u2") & 0x7FFF > 0x7F80] = 0xFFC0
    bits.tofile("a.bin")
    size = 1 if kind == "bool" else int(kind.lstrip("iufbc")) // 8
    ptxrt(KEEP + f"--save 0={name} in:{kind}:{bits.size // size // 2}x2=a.bin")
    ptxrt(KEEP + f"--save 0=b.bin in:{kind}={name}")
    assert Path("b.bin").read_bytes() == bits.tobytes()


@pytest.mark.parametrize(
    "values",
    ["2x2=0,1,0.5,1.5", "3=0,0.123456789,1.5", "2x2=1,234,5,6", "2x2=1,5,2,5", "2x2=-0,1,2,1e20"],
)
def test_saved_text_is_never_taken_for_something_else(ptxrt, values):
    printed = ptxrt(KEEP + f"inout:f64:{values}")
    for name in ["a.csv", "a.tsv", "a.txt"]:
        ptxrt(KEEP + f"--save 0={name} in:f64:{values}")
        assert ptxrt(KEEP + f"inout:f64={name}") == printed


@pytest.mark.parametrize("dtype", ["i4", "f4", "f8", "c16"])
def test_numpy_reads_and_writes_the_same_text(ptxrt, dtype):
    values = (np.arange(1, 7).reshape(2, 3) * (7 / 3 - 1j if dtype == "c16" else 7 / 3)).astype(
        dtype
    )
    np.save("a.npy", values)
    ptxrt(KEEP + "--save 0=a.csv in=a.npy")
    assert (np.loadtxt("a.csv", dtype, delimiter=",") == values).all()
    np.savetxt("b.txt", values, header="a b c")
    ptxrt(KEEP + "--expect 0=b.txt in=a.npy")


def test_the_kernel_tells_the_type(ptxrt):
    write("1,2\n3,4\n")
    write("2,4\n6,8\n", "e.csv")
    assert ptxrt.run("wa --threads 4 inout=a.csv in=a.csv 4") == "arg0: 2 4 6 8\n"
    ptxrt.run("wa --threads 4 inout=a.csv in=a.csv 4 --expect 0=e.csv --save 0=c.csv")
    assert Path("c.csv").read_text() == "2,4\n6,8\n"
    ptxrt.fails(1, KEEP + "in=a.csv", "in:f32=a.csv")


def test_set_and_expect(ptxrt):
    write("a;b\n0,5;1\n2;4\n")
    assert ptxrt(KEEP + "null --set coef:f32=a.csv --get coef:f32") == "coef: 0.5 1 2 4\n"
    write("0.1,0.2,0.3\n0.4,0.5,0.6\n")
    line = KEEP + "--expect 0=a.csv in:f32:"
    ptxrt(line + "2x3=0.1,0.2,0.3,0.4,0.5,0.6")
    ptxrt.fails(1, line + "2x3=0.1,0.2,0.3,0.4,0.5,0.7", "[1, 2] got 0.7, expected 0.6")
    ptxrt.fails(1, line + "3x2=0.1,0.2,0.3,0.4,0.5,0.6", "shape 3x2", "2x3")
    write("1 2 3 4\n5 6\n")
    ptxrt(line + "2x3=1,2,3,4,5,6")


def test_a_numpy_file_under_such_a_name_still_opens(ptxrt):
    with open("a.csv", "wb") as file:
        np.save(file, np.int16([1, 2]))
    assert ptxrt(KEEP + "inout=a.csv") == "arg0: 1 2\n"
    ptxrt(KEEP + "in:f32=1,2 --expect 0=a.csv")
    ptxrt.fails(1, KEEP + "in:f32=a.csv", "holds i16")


def test_records_are_not_text(ptxrt):
    np.save("a.npy", np.zeros(2, "i4,f4"))
    write("0,0\n0,0\n")
    ptxrt.fails(1, KEEP + "in=a.npy --save 0=b.csv", "b.csv", "records", ".npy")
    ptxrt.fails(1, KEEP + "in=a.npy --expect 0=a.csv", "a.csv", "records", ".npy")
