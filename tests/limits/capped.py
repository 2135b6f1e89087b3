"""Starts the command under caps on memory and processor time. Tests start in the build folder."""

import os
import resource
import subprocess
from pathlib import Path

from inputs import MIB

BUILD = Path.cwd()
COMMAND = BUILD / "tools/ptxrt/ptxrt"
# The same with a stand-in for the driver, which takes any module and runs nothing.
STAND_IN = BUILD / "tests/command/with_stand_in"
SANITIZED = bool(os.environ.get("PTXRT_SANITIZED"))
SECONDS = 200 if SANITIZED else 20


def start(*words, command=COMMAND, memory=1024 * MIB, **options):
    def cap():
        resource.setrlimit(resource.RLIMIT_CPU, (SECONDS, SECONDS))
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        if not SANITIZED:
            resource.setrlimit(resource.RLIMIT_DATA, (memory, memory))

    return subprocess.run(
        [command, *words], capture_output=True, preexec_fn=cap, timeout=280, **options
    )


def succeeds(*words, **options):
    result = start(*words, **options)
    assert result.returncode == 0, result.stderr[:2000]
    return result.stdout.decode()


def refuses(*words, status=1, **options):
    """Gives the message, which must be short and must not be the cap's doing."""
    result = start(*words, **options)
    message = result.stderr.decode()
    assert result.returncode == status, message[:2000]
    assert "out of memory" not in message and "out of host memory" not in message
    assert len(message) < 8000
    return message


def save(content, name="in.bin"):
    Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
    return name


def sparse(name, size, start=b""):
    os.truncate(save(start, name), size)
    return name


def launch(content, *words, block=1):
    """The words that run the kernel of inputs.module."""
    return ["run", save(content), "k", "--block", str(block), "out:u32:1", *words]


def stored(content, *words, block=1, **options):
    """What the kernel of inputs.module stores."""
    return int(succeeds(*launch(content, *words, block=block), **options).removeprefix("arg0:"))
