# Sourced by the other scripts. They run as root on x86-64 Debian with micromamba, and install what they lack.

cache="${XDG_CACHE_HOME:-$HOME/.cache}/tickback"
export CARGO_TARGET_DIR="${CARGO_TARGET_DIR:-$cache/target}" CARGO_INCREMENTAL="${CARGO_INCREMENTAL:-0}"
arm=aarch64-unknown-linux-gnu wasm=wasm32-unknown-unknown windows=x86_64-pc-windows-msvc

debian_packages() {
    if [ "$(dpkg-query -Wf '${db:Status-Status}\n' "$@" 2>&1 | sort -u)" != installed ]; then
        # Two scripts run at once, and apt fails rather than wait for itself.
        flock /var/lib/apt apt-get update -qq
        DEBIAN_FRONTEND=noninteractive flock /var/lib/apt apt-get install -y -qq --no-install-recommends "$@" >/dev/null
    fi
}

# Switches this shell to the oldest Rust that is supported, which has the other targets' standard libraries.
cross_toolchain() {
    local rust=1.94.0
    local toolchain="$cache/rust-$rust"
    if [ ! -e "$toolchain/complete" ]; then
        rm -rf "$toolchain"
        MAMBA_ROOT_PREFIX="$cache/mamba" micromamba create -q -y -p "$toolchain" --override-channels -c conda-forge \
            "rust=$rust" "rust-std-$arm=$rust" "rust-std-$wasm=$rust" "rust-std-$windows=$rust"
        touch "$toolchain/complete"
    fi
    export PATH="$toolchain/bin:$PATH" CARGO_TARGET_DIR="$cache/targets"
    export CARGO_TARGET_X86_64_UNKNOWN_LINUX_GNU_LINKER=/usr/bin/cc
    unset RUSTFLAGS
}

# Puts a version of a program from crates.io on the path. Each runs for seconds, so nothing of it is optimised.
cargo_tool() {
    local root="$cache/tools/$1-$2"
    [ -x "$root/bin/$1" ] ||
        CARGO_TARGET_DIR="$cache/tools/build" cargo install --quiet --debug --locked --root "$root" "$1@$2" \
            --config 'profile.dev.package."*".opt-level=0' --config profile.dev.debug=false
    export PATH="$root/bin:$PATH"
}
