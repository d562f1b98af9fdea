# shellcheck shell=bash
# Shared by the scripts, which source it.

repository=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
# Results that are expensive to make, keyed by content. Safe to delete.
cache=${XDG_CACHE_HOME:-$HOME/.cache}/graft-dev
export repository cache

say() { printf '==> %s\n' "$*" >&2; }

die() {
    printf 'error: %s\n' "$*" >&2
    exit 1
}

# timed NAME COMMAND...
timed() {
    local start=$SECONDS
    "${@:2}"
    say "$1: $((SECONDS - start)) s"
}

# sources PATTERN...
# Lists the matching files of the working tree, whether git tracks them yet or not.
sources() {
    git ls-files --cached --others --exclude-standard "$@" | grep -vxFf <(git ls-files --deleted)
}

as_root() {
    if ((EUID == 0)); then "$@"; else sudo --preserve-env "$@"; fi
}

free_port() {
    /usr/bin/python3 -c 'import socket
print(socket.create_server(("127.0.0.1", 0)).getsockname()[1])'
}

wait_for_registry() {
    curl --silent --fail --noproxy '*' --retry 10 --retry-connrefused --retry-delay 1 \
        --output /dev/null "http://$1/v2/"
}

# start_registry DIRECTORY VARIABLE
# Starts a registry on a free loopback port as a background job, and puts HOST:PORT in VARIABLE.
start_registry() {
    local directory=$1 port
    port=$(free_port)
    mkdir -p "$directory"
    cat >"$directory/config.yml" <<END
version: 0.1
storage: {filesystem: {rootdirectory: "$directory/data"}}
http: {addr: "127.0.0.1:$port"}
END
    docker-registry serve "$directory/config.yml" >"$directory/log" 2>&1 &
    wait_for_registry "127.0.0.1:$port" || die "no registry: $(<"$directory/log")"
    printf -v "$2" '127.0.0.1:%s' "$port"
}

stop_background_jobs() {
    jobs -p | xargs --no-run-if-empty kill
    wait
}

# build_release DIRECTORY TARGET [CMAKE-OPTION...]
build_release() {
    # With paths made relative, other clones and build directories share compiler results.
    export CCACHE_BASEDIR=$repository
    cmake -S "$repository" -B "$1" -G Ninja --log-level=WARNING "${@:3}" \
        -DCMAKE_BUILD_TYPE=Release -DCMAKE_CXX_FLAGS_RELEASE=-O2 -DCMAKE_CXX_COMPILER_LAUNCHER=ccache \
        -DCMAKE_COMPILE_WARNING_AS_ERROR="${GRAFT_WERROR:-OFF}" -DGRAFT_BATCH="${GRAFT_BATCH:-10}" >&2
    cmake --build "$1" --parallel "$(nproc)" --target "$2" >&2
}

# build_sanitized address|thread TARGET...
# Builds in build-address or build-thread, a source at a time so that a missing include shows.
build_sanitized() {
    local directory=$repository/build-$1
    "$repository/scripts/install-packages" build run sanitize
    export CCACHE_BASEDIR=$repository
    cmake -S "$repository" -B "$directory" -G Ninja --log-level=WARNING -DGRAFT_SANITIZER="$1" \
        -DGRAFT_UNITY=OFF -DCMAKE_CXX_COMPILER=clang++-19 -DCMAKE_CXX_COMPILER_LAUNCHER=ccache \
        -DCMAKE_CXX_FLAGS='-O1 -gline-tables-only -fno-omit-frame-pointer -w' >&2
    cmake --build "$directory" --parallel "$(nproc)" --target "${@:2}" >&2
}

# test_python ARGUMENT...
# The end-to-end tests start containers, so they run as root.
test_python() {
    as_root env PATH="$PATH:/usr/sbin" GRAFT_TEST_CACHE="$cache/tests" PYTHONDONTWRITEBYTECODE=1 \
        /usr/bin/python3 "$@"
}

# run_pytest ARGUMENT...
# A test waits for much of its time, so there are two workers to a core.
run_pytest() {
    local workers=$((2 * $(nproc)))
    test_python -m pytest --numprocesses=$((workers < 8 ? workers : 8)) "$@"
}
