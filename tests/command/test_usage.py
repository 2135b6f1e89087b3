"""Help, wrong usage, the man page and completion."""

import re
import shlex
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
COMMANDS = ["devices", "list", "run", "compile", "embed", "bind", "cache"]


def test_overview_names_every_command(ptxrt):
    assert re.findall(r"^  (\w+)  ", ptxrt("--help"), re.M) == COMMANDS
    ptxrt.fails(2, "", "Usage: ptxrt COMMAND")
    assert re.fullmatch(r"ptxrt \d+\.\d+\.\d+\n", ptxrt("--version"))


@pytest.mark.parametrize("name", COMMANDS)
def test_help_is_the_same_however_it_is_asked_for(ptxrt, name):
    text = ptxrt(f"{name} --help")
    assert text.startswith(f"Usage: ptxrt {name} ")
    assert text == ptxrt(f"{name} -h") == ptxrt(f"help {name}")


@pytest.mark.parametrize(
    ("line", "phrase"),
    [
        ("launch", "unknown command 'launch'"),
        ("list", "one file"),
        ("list kernels.ptx --frob", "unknown option --frob"),
        ("list kernels.ptx -z", "unknown option -z"),
        ("run kernels.ptx keep --threads 1 --fmad=false null", "write --nvrtc --fmad=false"),
        ("compile kernels.ptx -use_fast_math", "write --nvrtc -use_fast_math"),
        ("list kernels.ptx --js", "did you mean --json?"),
        ("list kernels.ptx --ar sm_90", "did you mean --arch?"),
        ("run kernels.ptx keep --thread=1 null", "did you mean --threads?"),
        ("list kernels.ptx -arch=sm_90", "write --arch=sm_90"),
        ("embed kernels.ptx -o k.c -header k.h", "write --header"),
        ("list kernels.ptx --json=1", "--json takes no value"),
        ("list kernels.ptx --json --names", "not both"),
        ("cache clear --json", "cache info"),
        ("embed kernels.ptx -o k.c --name int", "already means"),
        ("embed kernels.ptx -o k.c --name uint8_t", "already means"),
        ("embed kernels.ptx -o k.c --name ptxrt_launch", "already means"),
        ("compile kernels.ptx --arch compute_90 -o k.cubin", "write sm_90"),
        ("run kernels.ptx keep --threads 1 --get coef null", "SYMBOL:TYPE"),
        ("run kernels.ptx keep --threads 1 --watch --save 0=- out:u8:1", "stdout"),
        ("run kernels.ptx keep --threads 1 struct:", "TYPE:VALUE"),
        ("run kernels.ptx keep --threads 1 struct:i32:1,2", "TYPE:VALUE"),
        ("run kernels.ptx keep --threads 1 struct:u8:256", "does not fit in u8"),
        ("list kernels.ptx --arch", "--arch needs a value"),
        ("list kernels.ptx --arch hopper", "sm_90"),
        ("devices gpu", "no operand"),
        ("cache", "info or clear"),
        ("embed kernels.ptx", "-o"),
        ("embed kernels.ptx -o k.c --name a-b", "identifier"),
        ("compile kernels.ptx -o k.cubin", "--arch"),
        ("compile kernels.ptx --arch sm_80,sm_90 -o k.cubin", "fatbin"),
        ("run kernels.ptx", "a kernel"),
        ("run kernels.ptx keep null", "--threads"),
        ("run kernels.ptx keep --grid 2 null", "--block"),
        ("run kernels.ptx keep --grid 0 --block 1 null", "--grid"),
        ("run kernels.ptx keep --grid 1,1,1,1 null", "X[,Y[,Z]]"),
        ("run kernels.ptx keep --grid 4294967297 null", "4294967295"),
        ("run kernels.ptx keep --grid 1 --threads 1 null", "not both"),
        ("run kernels.ptx keep --threads -1 null", "--threads"),
        ("run kernels.ptx keep --threads 1 --repeat 0 null", "--repeat"),
        ("run kernels.ptx keep --threads 1 --timeout 0 null", "--timeout"),
        ("run kernels.ptx keep --threads 1 --rtol nan null", "--rtol"),
        ("run kernels.ptx keep --threads 1 --save a.npy out:u8:1", "index"),
        ("run kernels.ptx keep --threads 1 --save 1=a.npy out:u8:1", "counts from 0"),
        ("run kernels.ptx keep --threads 1 --save 0=a.npy null", "not a buffer"),
        ("run kernels.ptx keep --threads 1 --save 0=a --save 0=a out:u8:1", "twice"),
        ("run kernels.ptx keep --threads 1 --set coef=1,2 null", "coef:f32=1,2"),
        ("run kernels.ptx keep --threads 1 -D 'A\n-I/' null", "one line"),
    ],
)
def test_wrong_usage_is_status_2(ptxrt, line, phrase):
    ptxrt.fails(2, line, phrase, "--help")


def test_a_full_stdout_is_a_failure(ptxrt, posix):
    with open("/dev/full", "w") as full:
        result = ptxrt.result("list kernels.ptx", stdout=full)
    assert result.returncode == 1
    assert "stdout" in result.stderr


def complete(ptxrt, *words):
    script = f"""
        source {shlex.quote(str(ROOT / "tools/ptxrt/completion.bash"))}
        COMP_WORDS=("$@") COMP_CWORD=$(($# - 1)) COMP_LINE="$*" COMP_WORDBREAKS=:=
        COMP_POINT=${{#COMP_LINE}}
        _ptxrt "$1"
        printf '%s\\n' "${{COMPREPLY[@]}}"
    """
    command = ["bash", "-c", script, "bash", ptxrt.command[0], *words]
    return subprocess.check_output(command, text=True).split("\n")[:-1]


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        (["c"], ["compile", "cache"]),
        (["cache", "i"], ["info"]),
        (["run", "--thr"], ["--threads"]),
        (["run", "--device", "c"], ["cpu"]),
        (["run", "kernels.ptx", "w"], ["wa"]),
        (["run", "--grid", "4", "--check", "kernels.ptx", "-D", "N=1", "sp"], ["spin"]),
        (["run", "kernels.ptx", "f"], [r"f\(float\*\)", r"f\(int\*\)"]),
        (["run", "kernels.ptx", "ns"], [r"ns::scale\<float\>"]),
        (["run", "kernels.ptx", "ns::s"], [r"scale\<float\>"]),
        (["run", "kernels.ptx", r"put\<d"], [r"put\<double\>"]),
        (["run", "kernels.ptx", "'put<d"], ["put<double>"]),
    ],
)
def test_completion(ptxrt, posix, words, expected):
    assert complete(ptxrt, *words) == expected


def test_completion_does_not_evaluate_what_it_reads(ptxrt, posix, folder):
    Path("$(touch ran).ptx").write_bytes(Path("kernels.ptx").read_bytes())
    assert complete(ptxrt, "run", "'$(touch ran).ptx'", "w") == ["wa"]
    assert not Path("ran").exists()
