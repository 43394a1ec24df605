# shellcheck shell=bash
# What the scripts share. `root` is the project's folder.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
target=${CARGO_TARGET_DIR:-$root/target}
[[ $target == /* ]] || target=$PWD/$target

minutes() { printf '%d:%02d' $(($1 / 60)) $(($1 % 60)); }

# Under scripts/test, each line has the time since that began.
say() {
    local clock=
    [[ -z ${NDGPU_TEST_START:-} ]] || clock="[$(minutes $(($(date +%s) - NDGPU_TEST_START)))] "
    printf '==> %s%s\n' "$clock" "$*" >&2
}

fail() {
    printf 'error: %s\n' "$*" >&2
    exit 1
}

has() { command -v "$1" >/dev/null; }

# install_packages REASON PACKAGE...: installs those of Debian's packages that are missing, saying so first.
install_packages() {
    local reason=$1 package missing=() as_root=()
    shift
    has apt-get || fail "$reason: install your system's equivalent of Debian's $*"
    for package; do
        [[ $(dpkg-query --show --showformat='${db:Status-Status}' "$package" 2>/dev/null) == installed ]] ||
            missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    if ((EUID != 0)); then
        has sudo || fail "$reason: as root, run apt-get install ${missing[*]}"
        as_root=(sudo)
    fi
    say "$reason: installing ${missing[*]} with apt-get"
    "${as_root[@]}" apt-get update -qq >&2 </dev/null
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
        apt-get install -qq --yes --no-install-recommends "${missing[@]}" >&2 </dev/null
}

need_rust() {
    has cargo || PATH=$PATH:${CARGO_HOME:-$HOME/.cargo}/bin
    has cargo || fail "cargo is not on the PATH: install Rust first"
    has cc || install_packages "Rust needs a linker" gcc libc6-dev
}

need_rust_target() {
    need_rust
    if [[ ! -d $(rustc --print target-libdir --target "$1") ]]; then
        has rustup || fail "Rust's $1 target is missing, and there is no rustup to add it"
        rustup target add "$1"
    fi
}

# Sets `venv` to a virtual environment with the tools in scripts/requirements.txt.
need_python_tools() {
    venv=$target/venv
    if ! cmp -s "$root/scripts/requirements.txt" "$venv/requirements.txt" || ! "$venv/bin/mypy" --version &>/dev/null; then
        python3 -c 'import ensurepip' 2>/dev/null || install_packages "the Python sources are checked" python3 python3-venv
        say "installing the Python tools in $venv"
        python3 -m venv --clear "$venv"
        "$venv/bin/pip" install --quiet --disable-pip-version-check --requirement "$root/scripts/requirements.txt"
        cp "$root/scripts/requirements.txt" "$venv/"
    fi
}

# The wasm target, Node.js, and the packages in web/package-lock.json.
need_web_tools() {
    need_rust_target wasm32-unknown-unknown
    has npm || install_packages "the npm package is built with Node.js" nodejs npm
    if ! cmp -s "$root/web/package-lock.json" "$root/web/node_modules/.installed"; then
        say "installing the JavaScript tools in web/node_modules"
        (cd "$root/web" && npm ci --no-audit --no-fund --loglevel=error >&2)
        cp "$root/web/package-lock.json" "$root/web/node_modules/.installed"
    fi
}

# Builds the Python extension beside the package's sources, and sets PYTHONPATH. Call it in the project's folder.
build_python_package() {
    local built
    # The packages and features of scripts/test, so that wgpu is not compiled again.
    cargo build --locked --workspace --all-features --lib
    built=$target/debug/lib_ndgpu.so
    [[ $OSTYPE != darwin* ]] || built=${built%.so}.dylib
    # Tests that run beside this call may be using them.
    install -C "$built" bindings/python/python/ndgpu/_ndgpu.abi3.so
    install -C -m 644 bindings/c/include/*.h bindings/python/python/ndgpu/include/
    export PYTHONPATH=$root/bindings/python/python
}

need_python_package() {
    need_python_tools
    build_python_package
}
