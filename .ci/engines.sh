# shellcheck shell=bash disable=SC2154
# Sourced after tools.sh by what runs Godot or .NET.

# Puts `godot` on the path. Debian has it only in sid, so it is unpacked beside the system with the libraries of sid.
godot_toolchain() {
    local root="$cache/godot"
    export PATH="$root/bin:$PATH"
    [ ! -x "$root/bin/godot" ] || return 0
    debian_packages patchelf
    rm -rf "$root"
    mkdir -p "$root"/{bin,apt/{lists,archives}/partial,apt/none}
    echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] http://deb.debian.org/debian sid main" >"$root/apt/sources.list"
    touch "$root/apt/status"
    local apt=(apt-get -qq -o Dir::Etc::sourcelist="$root/apt/sources.list" -o Dir::Etc::sourceparts="$root/apt/none"
        -o Dir::State::lists="$root/apt/lists" -o Dir::State::status="$root/apt/status" -o Dir::Cache="$root/apt"
        -o Dir::Cache::archives="$root/apt/archives" -o APT::Sandbox::User=root)
    "${apt[@]}" update
    "${apt[@]}" install -y --download-only --no-install-recommends godot
    for package in "$root"/apt/archives/*.deb; do
        dpkg-deb -x "$package" "$root"
    done
    rm -rf "$root/apt"
    local libraries="$root/usr/lib/x86_64-linux-gnu" program
    program=$(readlink -f "$root/usr/bin/godot")
    patchelf --remove-rpath "$(readlink -f "$libraries/libpulse.so.0")"
    patchelf --set-interpreter "$libraries/ld-linux-x86-64.so.2" --force-rpath --set-rpath "$libraries:$libraries/pulseaudio" "$program"
    ln -s "$program" "$root/bin/godot"
}

# Puts `dotnet` and `mono` on the path.
dotnet_toolchain() {
    local root="$cache/dotnet"
    debian_packages mono-devel
    if [ ! -e "$root/complete" ]; then
        rm -rf "$root"
        MAMBA_ROOT_PREFIX="$cache/mamba" micromamba create -q -y -p "$root" --override-channels -c conda-forge dotnet-sdk=8
        touch "$root/complete"
    fi
    export DOTNET_ROOT="$root/lib/dotnet" DOTNET_CLI_HOME="$root/home" PATH="$root/lib/dotnet:$PATH"
    export DOTNET_CLI_TELEMETRY_OPTOUT=1 DOTNET_NOLOGO=1 DOTNET_SYSTEM_GLOBALIZATION_INVARIANT=1 DOTNET_CLI_WORKLOAD_UPDATE_NOTIFY_DISABLE=1
    export MSBUILDDISABLENODEREUSE=1 UseSharedCompilation=false
}

# Inside `isolated`, makes a network in which WebRTC can connect, and starts a lobby there that logs to this file.
start_lobby() {
    local_network
    # WebRTC asks for a default route.
    ip route add default dev lan
    lobby=http://127.0.0.1:3536
    "$CARGO_TARGET_DIR/debug/tickback-lobby" --listen "${lobby#*//}" 2>"$1" &
}
