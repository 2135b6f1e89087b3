# shellcheck shell=bash
# Sourced first by every command: moves to the root, and defines how to get tools and to build.
set -euo pipefail

cd "$(dirname "${BASH_SOURCE[0]}")/../.."
export DOTNET_CLI_TELEMETRY_OPTOUT=1 DOTNET_NOLOGO=1

say() { printf '==> %s\n' "$*" >&2; }
die() {
    printf 'tools/dev: %s\n' "$*" >&2
    exit 1
}
have() { command -v "$1" >/dev/null; }
in_ci() { [[ ${CI:-} == true ]]; }

# Shows a command's output only if it fails.
quietly() {
    local output
    output=$("$@" 2>&1) || {
        printf '%s\n' "$output" >&2
        return 1
    }
}

# configure FOLDER OPTION...: sets up a build folder, unless it already has these options and tools.
configure() {
    local folder=$1 werror=false wanted
    if in_ci; then werror=true; fi
    local options=("${@:2}" "-Dwerror=$werror")
    wanted="${options[*]} $(type -P python3 nvcc dotnet gfortran mpirun || true)"
    if [[ -f $folder/build.ninja ]]; then
        [[ -f $folder/configured && $(<"$folder/configured") == "$wanted" ]] && return
        options+=(--reconfigure)
    fi
    say "Configuring $folder"
    quietly meson setup "$folder" "${options[@]}"
    printf '%s\n' "$wanted" >"$folder/configured"
}

project_version() {
    meson introspect --projectinfo "$1" |
        python3 -c 'import json, sys; print(json.load(sys.stdin)["version"])'
}

# build_everything_in FOLDER OPTION...: the library, the command, every binding and the tests.
build_everything_in() {
    need_compiler
    need_cuda
    need_test_tools
    need_cuobjdump
    need_debian "${debian_bindings[@]}"
    local csharp=enabled
    if need_dotnet_or_skip; then need_mono && need_dotnet_10; else csharp=disabled; fi
    configure "$@" -D{tests,samples,fortran,python}=enabled "-Dcsharp=$csharp"
    ninja -C "$1"
}

build_everything() { build_everything_in build -Db_ndebug=false; }

# configure_instrumented FOLDER FLAGS [OPTION...]: the library, the command and the tests, with clang.
configure_instrumented() {
    need_compiler
    need_cuda
    need_test_tools
    need_cuobjdump
    need_debian "${debian_sanitizers[@]}"
    # Instrumented loops do not vectorise, and clang would say so for each.
    CC=clang configure "$1" --buildtype=plain -Db_ndebug=false -Db_lundef=false "${@:3}" \
        "-Dc_args=-O1 -gline-tables-only -Wno-pass-failed $2" "-Dc_link_args=$2" \
        -Dtests=enabled -D{samples,csharp,fortran,python}=disabled
}

# configure_sanitizer FOLDER SANITIZERS [FLAG]
configure_sanitizer() {
    # Any report ends the program, so code to go on after one would only slow the build.
    configure_instrumented "$1" "-fno-sanitize-recover=all ${3:-}" "-Db_sanitize=$2"
    # The CUDA driver maps memory into the gap that AddressSanitizer would protect.
    export ASAN_OPTIONS=allocator_may_return_null=1:exitcode=99:protect_shadow_gap=0
    # Before clang 17 it misreads some blocks of thread-local storage, as NVRTC's, and its leak check crashes.
    ASAN_OPTIONS+=:intercept_tls_get_addr=0
    export UBSAN_OPTIONS=halt_on_error=1:print_stacktrace=1:exitcode=99
    export TSAN_OPTIONS=allocator_may_return_null=1:halt_on_error=1:die_after_fork=0
    TSAN_OPTIONS+=:suppressions=$PWD/tests/support/races.txt
    export LSAN_OPTIONS=suppressions=$PWD/tests/support/leaks.txt:print_suppressions=0
}

# Cross-builds the library, the command and the tests in build-windows/.
build_for_windows() {
    need_compiler
    need_cuda
    need_test_tools
    need_mingw
    need_wine
    configure build-windows --cross-file tools/scripts/mingw.ini --prefix=/ --libdir=lib \
        "-Dpkg_config_path=$deps/mingw/lib/pkgconfig" -Dprefer_static=true -Db_ndebug=true \
        -Dpkgconfig.relocatable=true -D{tests,samples}=enabled -D{csharp,fortran,python}=disabled
    ninja -C build-windows
}

# shellcheck source=tools/scripts/install.sh
source tools/scripts/install.sh
use_installed
