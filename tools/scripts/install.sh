# shellcheck shell=bash
# Each need_ function installs what is missing, and says so first.

deps=$PWD/.deps
export PATH=$deps/venv/bin:$PATH

cuda_wheels='cuda-toolkit[cccl,crt,cudart,curand,nvcc,nvjitlink,nvrtc,nvvm]==13.0.2'

# What the commands need beyond a compiler. need_everything installs these lists together.
debian_tests=(clang cmake git libcmocka-dev)
debian_bindings=(gfortran libopenmpi-dev openmpi-bin python3-dev)
debian_sanitizers=(clang libclang-rt-dev llvm)
debian_lint=(clang-format clang-tidy git shellcheck)
debian_abi=(abigail-tools)
debian_mingw=(gcc-mingw-w64-x86-64-posix)
debian_wine=(wine wine64)
debian_package=(patchelf zip)
python_tests=(numpy pytest mypy==2.5.0)
python_lint=(ruff==0.17.8)
python_package=(build auditwheel==6.8.2 pytest-xdist)

is_usable_nvcc() { [[ $("$1" --version 2>/dev/null) =~ release\ ([0-9]+) ]] && ((BASH_REMATCH[1] >= 12)); }

# Puts what earlier runs installed on the PATH, unless the machine has its own.
use_installed() {
    local toolkit
    for toolkit in ${CUDA_HOME:+"$CUDA_HOME"} /usr/local/cuda "$deps/cuda"; do
        if ! is_usable_nvcc nvcc && is_usable_nvcc "$toolkit/bin/nvcc"; then
            export CUDA_HOME=$toolkit PATH=$toolkit/bin:$PATH
        fi
    done
    if ! have dotnet && [[ -x $deps/dotnet/lib/dotnet/dotnet ]]; then
        export DOTNET_ROOT=$deps/dotnet/lib/dotnet
        PATH=$DOTNET_ROOT:$PATH
    fi
}

need_debian() {
    if ! have apt-get; then
        say "This system has no apt-get; assuming that it has the equivalent of: $*"
        return
    fi
    local package missing=() apt=(env DEBIAN_FRONTEND=noninteractive apt-get -o DPkg::Lock::Timeout=600)
    for package; do
        [[ $(dpkg-query -Wf '${db:Status-Status}' "$package" 2>/dev/null) == installed* ]] ||
            missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    say "Installing with apt-get: ${missing[*]}"
    if ((EUID != 0)); then
        have sudo || die "there is no sudo; install those packages as root, and run this again"
        apt=(sudo "${apt[@]}")
    fi
    # An unrelated source that is down fails the update, but need not stop the installation.
    quietly "${apt[@]}" update || true
    quietly "${apt[@]}" install -y --no-install-recommends "${missing[@]}"
}

need_venv() {
    [[ -x $deps/venv/bin/pip ]] && return
    need_debian python3 python3-venv
    say "Creating a Python environment in .deps/venv"
    python3 -m venv "$deps/venv"
    hash -r
}

need_python() {
    need_venv
    local requirement missing=() installed=$deps/venv/installed
    for requirement; do
        grep -sqxF "$requirement" "$installed" || missing+=("$requirement")
    done
    ((${#missing[@]})) || return 0
    say "Installing into .deps/venv: ${missing[*]}"
    quietly "$deps/venv/bin/pip" install "${missing[@]}"
    printf '%s\n' "${missing[@]}" >>"$installed"
    hash -r
}

need_compiler() {
    need_debian build-essential ccache pkg-config meson ninja-build \
        libjansson-dev liblz4-dev libxxhash-dev libzstd-dev
    if ! have meson || [[ $(meson --version) == 0.* ]]; then need_python 'meson>=1.0'; fi
}

need_test_tools() {
    need_debian "${debian_tests[@]}"
    need_python "${python_tests[@]}"
}

# The tests compare `ptxrt list` with it, and not every toolkit has it.
need_cuobjdump() {
    have cuobjdump && return
    need_python nvidia-cuda-cuobjdump==13.2.86
    ln -sf "$deps"/venv/lib/python3*/site-packages/nvidia/cu13/bin/cuobjdump "$deps/venv/bin/"
}

need_cuda() {
    is_usable_nvcc nvcc && return
    need_venv
    say "Found no CUDA toolkit of version 12 or later. Installing NVIDIA's wheels into .deps/cuda: $cuda_wheels"
    local staging=$deps/cuda-wheels
    rm -rf "$staging" "$deps/cuda"
    quietly "$deps/venv/bin/pip" install --target "$staging" "$cuda_wheels"
    # nvcc links against lib64, which the wheels call lib.
    ln -s lib "$staging/nvidia/cu13/lib64"
    mv "$staging/nvidia/cu13" "$deps/cuda"
    rm -rf "$staging"
    use_installed
}

# Fails, so that the caller skips C#, if there is no dotnet and no way to get it.
need_dotnet_or_skip() {
    have dotnet && return
    if ! have micromamba; then
        if in_ci; then die "C# needs dotnet, or micromamba to install it"; fi
        say "Skipping C#: it needs dotnet, or micromamba to install it"
        return 1
    fi
    say "Installing conda-forge's dotnet-sdk into .deps/dotnet"
    quietly micromamba create -y -p "$deps/dotnet" --override-channels -c conda-forge 'dotnet-sdk=8' ||
        die "could not install dotnet-sdk"
    use_installed
}

# Kernels in C# follow each version of .NET, so their tests run with the latest too.
need_dotnet_10() {
    if [[ -x $deps/dotnet10/lib/dotnet/dotnet ]] || ! have micromamba; then return; fi
    say "Installing conda-forge's dotnet-sdk 10 into .deps/dotnet10"
    quietly micromamba create -y -p "$deps/dotnet10" --override-channels -c conda-forge 'dotnet-sdk=10' ||
        die "could not install dotnet-sdk 10"
}

# Debian has no package of the Fortran package manager. Without micromamba, its test skips.
need_fpm() {
    PATH=$PATH:$deps/fpm/bin
    if have fpm || ! have micromamba; then return; fi
    say "Installing conda-forge's fpm into .deps/fpm"
    quietly micromamba create -y -p "$deps/fpm" --override-channels -c conda-forge fpm
}

# What the Python package's extra installs, kept for its test.
need_nvrtc_wheels() {
    [[ -f $deps/nvrtc-wheels/complete ]] && return
    need_venv
    say "Downloading NVIDIA's NVRTC wheels into .deps/nvrtc-wheels"
    quietly "$deps/venv/bin/pip" download --dest "$deps/nvrtc-wheels" \
        "cuda-toolkit[cccl,crt,cudart,nvjitlink,nvrtc]==${cuda_wheels##*==}"
    touch "$deps/nvrtc-wheels/complete"
}

# need_nuget_wheels PLATFORM: what NVRTC's NuGet package is made from.
need_nuget_wheels() {
    local pins=bindings/csharp/nvrtc/wheels.txt wheels=$deps/nuget-wheels/$1
    local -A tags=([linux-x64]=manylinux2014_x86_64 [win-x64]=win_amd64)
    cmp -s "$pins" "$wheels/wheels.txt" && return
    need_venv
    say "Downloading NVIDIA's wheels for $1 into .deps/nuget-wheels"
    rm -rf "$wheels"
    quietly "$deps/venv/bin/pip" download --no-deps "--platform=${tags[$1]}" --dest "$wheels" -r "$pins"
    cp "$pins" "$wheels/wheels.txt"
}

# It stands in for .NET Framework, and has that framework's reference assemblies.
need_mono() {
    [[ -x $deps/venv/bin/mono ]] && return
    if ! have micromamba; then
        if in_ci; then die "the tests need micromamba to install Mono"; fi
        say "Not installing Mono: that needs micromamba"
        return
    fi
    need_venv
    say "Installing conda-forge's mono into .deps/mono"
    quietly micromamba create -y -p "$deps/mono" --override-channels -c conda-forge 'mono=6.12' ||
        die "could not install mono"
    ln -sf ../../mono/bin/mono "$deps/venv/bin/"
}

need_mingw() {
    need_debian "${debian_mingw[@]}"
    [[ -f $deps/mingw/complete ]] || tools/scripts/mingw-dependencies
}

need_wine() {
    need_debian "${debian_wine[@]}"
    export WINEPREFIX=$deps/wine WINEDEBUG=-all WINEDLLOVERRIDES='mscoree,mshtml,winemenubuilder.exe='
    # Wine converts arguments and file names from the locale's encoding.
    export LC_ALL=C.UTF-8
    mkdir -p "$WINEPREFIX"
    # Otherwise every test would start Wine's services again, and wait for them to close its pipes.
    wineserver -p </dev/null &>/dev/null || true
    trap 'wineserver -k || true' EXIT
    with_fixed_addresses wineboot </dev/null &>/dev/null
}

# For CI. Each installer mostly waits or uses one core, so the three run side by side.
need_everything() {
    need_compiler
    need_venv
    need_debian "${debian_tests[@]}" "${debian_bindings[@]}" "${debian_sanitizers[@]}" "${debian_lint[@]}" \
        "${debian_abi[@]}" "${debian_mingw[@]}" "${debian_wine[@]}" "${debian_package[@]}" &
    {
        need_python "${python_tests[@]}" "${python_lint[@]}" "${python_package[@]}"
        need_cuobjdump
        need_nvrtc_wheels
        need_nuget_wheels linux-x64
        need_nuget_wheels win-x64
    } &
    {
        need_dotnet_or_skip
        need_mono
        need_dotnet_10
        need_fpm
    } &
    wait
}

# Debian's Wine has no preloader, so about one start in 2,000 fails when the heap is placed at random
# over an address that Windows reserves. Some containers forbid the remedy.
with_fixed_addresses() {
    if setarch -R true 2>/dev/null; then setarch -R "$@"; else "$@"; fi
}
