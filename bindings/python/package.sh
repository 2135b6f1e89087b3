#!/usr/bin/env bash
# Usage: package.sh FOLDER
# Builds the sdist of the files that git tracks, and from that the wheel. Needs patchelf, and the
# PyPI packages `build` and `auditwheel`, 6.8 or later.
set -euo pipefail

dist=${1:?give the folder to write to}
python3 -m build --outdir "$dist" "$(dirname "$0")/../.."

# The manylinux tag names the oldest glibc that will do. With it, pip refuses a system that is too
# old, and package indexes accept the wheel. The wheel already holds all that it needs.
wheel=$(echo "$dist"/ptxrt-*-linux_*.whl)
python3 -m auditwheel repair --patcher none --wheel-dir "$dist" "$wheel"
rm "$wheel"
