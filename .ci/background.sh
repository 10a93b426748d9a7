# shellcheck shell=bash disable=SC2154
# Sourced after tools.sh. Many tests wait on the wall clock, and this fills the time that they leave with builds.

background_log="$cache/background.log"

# Runs these commands in turn, at the lowest priority, until one fails.
in_background() {
    mkdir -p "$cache"
    set -m
    # shellcheck disable=SC2016
    nice -n 19 bash -ec 'for job; do $job; echo "finished: $job"; done' background "$@" >"$background_log" 2>&1 </dev/null &
    background=$!
    set +m
    trap 'kill -- "-$background" 2>/dev/null || true' EXIT
}

# Waits for one of those commands. If it or an earlier one has failed, so does this script.
await() {
    until grep -qxF "finished: $1" "$background_log"; do
        kill -0 "$background" 2>/dev/null || grep -qxF "finished: $1" "$background_log" || { cat "$background_log"; exit 1; }
        sleep 1
    done
}
