#!/bin/sh
# Makes a static library in which only the API is global. Cargo's also offers Rust's own `cbrt`, `fmod` and others,
# and a linker would take those for the game's, though they give other bits than the system's.
#
#     seal.sh CARGO_LIBRARY SEALED_LIBRARY
set -eu
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
grep -ohE '(tb|ggpo)_[a-z0-9_]+\(' "$(dirname "$0")"/include/*.h | tr -d '(' | sort -u >"$work/api"

if [ "$(uname)" = Darwin ]; then
    sed 's/^/_/' "$work/api" >"$work/exports"
    "${CC:-cc}" -r -nostdlib -Wl,-exported_symbols_list,"$work/exports" -Wl,-force_load,"$1" -o "$work/tickback.o"
else
    sed 's/^/--require-defined=/' "$work/api" >"$work/roots"
    # A group of sections would be merged with that of another Rust library, which cannot see the symbols in it.
    "${LD:-ld}" -r --gc-sections --force-group-allocation "@$work/roots" "$1" -o "$work/tickback.o"
    "${OBJCOPY:-objcopy}" --keep-global-symbols="$work/api" -R .llvmbc -R .llvmcmd "$work/tickback.o"
fi
rm -f "$2"
"${AR:-ar}" rcs "$2" "$work/tickback.o"
