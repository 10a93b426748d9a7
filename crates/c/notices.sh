#!/bin/sh
# Prints the licences of the crates that are linked into the library. It takes cargo's options for features and target.
set -eu
cd "$(dirname "$0")"
crates=$(cargo tree --locked --edges normal,no-proc-macro --prefix none --format '{p}|{l}' "$@")
echo "Besides Rust's standard library (MIT OR Apache-2.0), the library holds the crates below."
# Those of this repository have a path in brackets, and so has a repeat its mark.
echo "$crates" | grep -v '(/\|(\*)\|(.:' | sort -u | while IFS=' |' read -r name version licence; do
    printf '\n======== %s %s: %s\n' "$name" "$version" "$licence"
    for folder in "${CARGO_HOME:-$HOME/.cargo}"/registry/src/*/"$name-${version#v}"; do
        find "$folder" -maxdepth 2 -type f \( -iname 'licen[cs]e*' -o -iname 'copying*' -o -iname 'notice*' \) -exec cat {} +
        break
    done
done
