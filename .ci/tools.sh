# shellcheck shell=bash disable=SC2034
# Sourced by the other scripts. They run as root on x86-64 Debian with micromamba, and install what they lack.

cache="${XDG_CACHE_HOME:-$HOME/.cache}/tickback"
export CARGO_TARGET_DIR="${CARGO_TARGET_DIR:-$cache/target}" CARGO_INCREMENTAL="${CARGO_INCREMENTAL:-0}"
export CARGO_PROFILE_DEV_DEBUG="${CARGO_PROFILE_DEV_DEBUG:-false}"
apple=aarch64-apple-darwin arm=aarch64-unknown-linux-gnu wasm=wasm32-unknown-unknown windows=x86_64-pc-windows-msvc

# One selection for all that needs WebRTC or a database, so that nothing is built twice. Its tests wait on the network
# and not on the code, so optimising would cost more than it saves.
online=(--workspace --exclude tickback-bevy --exclude retro --config profile.dev.opt-level=0
    --features "duel/online,arena/online,tickback-c/webrtc,tickback-lobby/ladder,tickback-lobby/organiser")
strict=(-g -Wall -Wextra -Wpedantic -Werror -Wno-unused-parameter)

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
    local parts=(rust rust-src rust-std-{"$apple","$arm","$wasm","$windows"}) verb=install
    if [ "$(cat "$toolchain/complete" 2>/dev/null)" != "${parts[*]}" ]; then
        [ -e "$toolchain/complete" ] || { rm -rf "$toolchain"; verb=create; }
        MAMBA_ROOT_PREFIX="$cache/mamba" micromamba "$verb" -q -y -p "$toolchain" --override-channels -c conda-forge "${parts[@]/%/=$rust}"
        echo "${parts[*]}" >"$toolchain/complete"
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
            --config 'profile.dev.package."*".opt-level=0'
    export PATH="$root/bin:$PATH"
}

# Puts a version of a program from PyPI on the path.
python_tool() {
    local root="$cache/tools/$1-$2"
    [ -e "$root/complete" ] || { python3 -m venv --clear "$root" && "$root/bin/pip" install -q "$1==$2" && touch "$root/complete"; }
    export PATH="$PATH:$root/bin"
}

# Puts the programs of some versions of packages from npm on the path, and the packages where Node finds them.
npm_tools() {
    local root="$cache/tools/npm"
    command -v npm >/dev/null || debian_packages npm
    if [ "$(cat "$root/complete" 2>/dev/null)" != "$*" ]; then
        rm -rf "$root"
        npm install --silent --ignore-scripts --no-audit --prefix "$root" "$@"
        echo "$*" >"$root/complete"
    fi
    export PATH="$root/node_modules/.bin:$PATH" NODE_PATH="$root/node_modules"
}

# Runs a command in a network of its own, which has only loopback.
isolated() {
    PATH="$PATH:/usr/sbin" unshare --net sh -c 'ip link set lo up && exec "$@"' isolated "$@"
}

# Gives that network a link that has broadcast. It leads nowhere.
local_network() {
    ip link add lan type veth peer name switch
    ip addr add 10.0.0.1/24 dev lan
    ip link set lan up
    ip link set switch up
}

# Makes a git repository of the files as they are now, committed or not, with nothing beside it.
copy_repository() {
    mkdir "$1"
    git ls-files -z --cached --others --exclude-standard | tar -c --null --ignore-failed-read -T - | tar -x -C "$1"
    git -C "$1" init -q
    git -C "$1" add .
    git -C "$1" -c user.name=ci -c user.email=ci@localhost commit -qm copy
}

# Builds the programs and the C library with WebRTC, and installs that under a prefix.
install_online() {
    # With a benchmark among them, the dependencies are those that the tests have built.
    cargo build --quiet "${online[@]}" --lib --bin duel --bench load
    make -s -C crates/c install PROFILE=dev PREFIX="$1"
}

# Builds the browser's page, and names it to the tests. With a directory of its own, it waits for no other script's build.
build_page() {
    export TICKBACK_PAGE="$cache/page"
    (cross_toolchain && CARGO_TARGET_DIR="$cache/page-build" CARGO_PROFILE_RELEASE_LTO=off cargo page --out "$TICKBACK_PAGE")
}
