# shellcheck shell=bash disable=SC2154
# Sourced after tools.sh by what builds for Windows with MinGW, and runs the result under wine.

mingw=x86_64-pc-windows-gnu
export WINEPREFIX="$cache/wine"

# Of the others, `lab`, `memory`, `worlds` and `ggrs` take minutes, and meet nothing of the system that these do not.
windows_tests=(--test={decoding,determinism,files,golden,input,kit,matches,math,replay,spec,state,transport,watched})
# Only the library and its tests run for long enough to gain from optimising.
for_windows=(--quiet --locked --target "$mingw" -p tickback -p tickback-watched -p launcher -p duel --no-default-features --features duel/cli
    --config profile.dev.opt-level=0 --config profile.dev.package.tickback.opt-level=1)

# Switches this shell to the oldest Rust, with a standard library for MinGW. conda-forge has none, so it is built once.
mingw_toolchain() {
    debian_packages wine wine64 gcc-mingw-w64-x86-64-win32 g++-mingw-w64-x86-64-win32
    cross_toolchain
    local sysroot lib source
    sysroot=$(rustc --print sysroot)
    lib="$sysroot/lib/rustlib/$mingw/lib"
    export CARGO_TARGET_X86_64_PC_WINDOWS_GNU_LINKER=x86_64-w64-mingw32-gcc
    [ ! -e "$lib/complete" ] || return 0
    source=$(mktemp -d)
    cargo init --quiet --lib --vcs none --name empty "$source"
    RUSTC_BOOTSTRAP=1 CARGO_PROFILE_RELEASE_OPT_LEVEL=1 CARGO_PROFILE_RELEASE_LTO=off cargo build --quiet --release --target "$mingw" \
        --manifest-path "$source/Cargo.toml" --target-dir "$source/target" -Zbuild-std=std,panic_unwind,panic_abort,test
    rm -rf "$lib" "$source/target/$mingw/release/deps"/libempty-*
    mkdir -p "$lib"
    cp "$source/target/$mingw/release/deps"/*.{rlib,rmeta} "$lib"
    for object in rsbegin rsend; do
        RUSTC_BOOTSTRAP=1 rustc --target "$mingw" --emit=obj --cap-lints allow -O -o "$lib/$object.o" \
            "$sysroot/lib/rustlib/src/rust/library/rtstartup/$object.rs"
    done
    rm -rf "$source"
    touch "$lib/complete"
}

# Builds the C library, duel and the tests with one choice of features, and prints the library's path.
windows_library() {
    cargo build "${for_windows[@]}" -p tickback-c --lib --bin duel "${windows_tests[@]}" &&
        echo "$CARGO_TARGET_DIR/$mingw/debug/tickback_c.dll"
}

# Makes a Windows for this shell, and has cargo run its programs there. Call it inside a network namespace, and end
# with `wineserver --kill`.
start_wine() {
    local shim="$WINEPREFIX/drive_c/windows/system32/bcryptprimitives.dll"
    export WINEDLLOVERRIDES='mscoree=;mshtml=;winemenubuilder.exe=' WINEDEBUG=-all LC_ALL=C.UTF-8
    export CARGO_TARGET_X86_64_PC_WINDOWS_GNU_RUNNER=wine64 PATH="$PATH:/usr/lib/wine"
    unset DISPLAY WAYLAND_DISPLAY
    mkdir -p "$WINEPREFIX"
    # With a server that stays, a program does not have to start Windows first.
    wineserver --persistent
    wine64 wineboot >/dev/null 2>&1
    [ -e "$shim" ] || x86_64-w64-mingw32-gcc -shared -Wall -Wextra -Werror .ci/bcryptprimitives.c -o "$shim"
}
