"""Fails on an #include that goes against the layers. Run it in the root, on C files."""

import os
import re
import sys
from collections.abc import Iterator
from pathlib import Path

# Each may include itself and those before it.
COMMON = ["base", "ptx", "names", "signature", "image", "report", "compile", "backend.h"]
# Each may include itself and all of the above, but none of the others.
APART = ["cuda", "cpu", "runtime"]

ALLOWED = {layer: COMMON[: i + 1] for i, layer in enumerate(COMMON)}
ALLOWED |= {layer: [*COMMON, layer] for layer in APART}
CLIENTS = [Path("tools"), Path("bindings"), Path("include")]
INCLUDE = re.compile(r'\s*#\s*include\s*(["<])(.*?)[">]')


def layer_of(path: Path) -> str | None:
    return path.parts[1] if path.parts[0] == "src" else None


def included_file(source: Path, name: str, is_quoted: bool) -> Path | None:
    """As the compiler would find it with -Isrc. None for a file from elsewhere."""
    folders = [source.parent, Path("src")] if is_quoted else [Path("src")]
    found = (Path(os.path.relpath(folder / name)) for folder in folders)
    return next((path for path in found if path.is_file()), None)


def objection(source: Path, header: Path) -> str | None:
    own, other = layer_of(source), layer_of(header)
    if own is None:
        is_client = any(source.is_relative_to(folder) for folder in CLIENTS)
        return "only the public header may be used here" if is_client and other else None
    if other in ALLOWED[own] or header.is_relative_to("include"):
        return None
    return f"src/{own} may include only {', '.join(ALLOWED[own])}"


def complaints(source: Path) -> Iterator[str]:
    if (layer := layer_of(source)) and layer not in ALLOWED:
        yield f"{source}: src/{layer} has no place among the layers in {Path(__file__).name}"
        return
    for number, line in enumerate(source.read_text("utf-8", "replace").splitlines(), 1):
        match = INCLUDE.match(line)
        header = match and included_file(source, match[2], is_quoted=match[1] == '"')
        if header and (why := objection(source, header)):
            yield f"{source}:{number}: includes {header}, but {why}"


if __name__ == "__main__":
    sources = (Path(os.path.relpath(name)) for name in sys.argv[1:])
    sys.exit("\n".join(line for source in sources for line in complaints(source)) or None)
