# shellcheck shell=bash
# Shared by the benchmarks, which source it after scripts/lib.sh.

# enter_benchmark NAME ARGUMENT...
# Builds graft, starts the script again as root in a mount namespace with --built as its first
# argument, and goes into a directory whose inputs outlast the run.
enter_benchmark() {
    if [[ ${2:-} != --built ]]; then
        "${repository:?}/scripts/install-packages" build run demo bench
        "$repository/scripts/build"
        as_root unshare --mount "$0" --built "${@:2}"
        exit
    fi
    mkdir -p "${cache:?}/$1/docker"
    cd "$cache/$1" || exit
    export PATH=$repository/build:$PATH:/usr/sbin GRAFT_HOME=$PWD/store DOCKER_CONFIG=$PWD/docker
    echo '{}' >docker/config.json
}

seconds_since() { awk -v from="$1" -v to="$EPOCHREALTIME" 'BEGIN { printf "%.2f", to - from }'; }
median() { printf '%s\n' "$@" | sort -n | sed -n "$((($# + 1) / 2))p"; }
ratio() { awk -v a="$1" -v b="$2" 'BEGIN { printf "%.1f", a / b }'; }

commit_all() {
    [[ -d $1/.git ]] || git -C "$1" init --quiet --initial-branch=main
    git -C "$1" add .
    git -C "$1" -c user.name=bench -c user.email=bench@localhost -c gc.auto=0 commit --quiet -m Sources
    git -C "$1" gc --quiet
}

# buildah with a store of its own, and with no memory of earlier runs.
private_buildah() {
    buildah --root "$PWD/buildah/root" --runroot "$PWD/buildah/run" --storage-driver overlay "$@"
}

buildah_run() {
    private_buildah run --runtime runc --network host --no-hosts "$@"
}

empty_buildah_store() {
    if [[ -d buildah ]]; then private_buildah rm --all >/dev/null; fi
    umount buildah/root/overlay /var/lib/containers 2>/dev/null || true
    rm -rf buildah
    mkdir -p /var/lib/containers
    mount -t tmpfs none /var/lib/containers # its blob cache; the mount namespace is ours alone
}

# Starts the tests' current Docker as a background job, with an empty store, and makes it `docker`.
restart_docker() {
    local unpacked
    if [[ -n ${dockerd:-} ]]; then
        kill "$dockerd"
        wait "$dockerd" || true
    else
        unpacked=$(cd "$repository/tests/e2e" &&
            test_python -c 'from helpers.downloads import CURRENT_DOCKER as d; print(d.directory())')
        export PATH=$unpacked/usr/bin:$unpacked/usr/sbin:$PATH DOCKER_HOST=unix://$PWD/dockerd/socket
        jq -n --arg plugins "$unpacked/usr/libexec/docker/cli-plugins" \
            '{cliPluginsExtraDirs: [$plugins]}' >docker/config.json
    fi
    echo '{}' >docker/daemon.json
    rm -rf dockerd
    mkdir dockerd
    # It sees a /run and an /opt of its own, so the host keeps no trace of it.
    unshare --mount sh -ec 'mount -t tmpfs none /run; mount -t tmpfs none /opt; exec dockerd "$@"' sh \
        --host "$DOCKER_HOST" --data-root "$PWD/dockerd/data" --config-file "$PWD/docker/daemon.json" \
        --feature containerd-snapshotter --bridge none --iptables=false --ip6tables=false \
        --ip-forward=false --ip-masq=false &>dockerd/log &
    dockerd=$!
    until docker version &>/dev/null; do
        kill -0 "$dockerd" || die "no Docker: $(<dockerd/log)"
        sleep 0.2
    done
}

# start_debian_base PACKAGES
# This and add_layer print a container of buildah's.
start_debian_base() {
    local container
    mmdebstrap --quiet --variant=minbase --include="$1" bookworm debian.tar
    empty_buildah_store
    container=$(private_buildah from scratch)
    private_buildah add --quiet "$container" debian.tar / >/dev/null
    private_buildah config --env PATH=/opt/venv/bin:/usr/bin:/usr/sbin "$container"
    rm debian.tar
    echo "$container"
}

# add_layer CONTAINER SCRIPT
# The script finds ./wheels as /wheels.
add_layer() {
    local container
    container=$(private_buildah from "$(private_buildah commit --quiet --rm "$1")")
    buildah_run -v "$PWD/wheels:/wheels:ro" "$container" -- sh -ec "$2" >&2 && echo "$container"
}

# seed_registry CONTAINER
# Leaves a registry's data in ./seed, with the image as ci/base and its blobs in team/nightly too.
seed_registry() {
    local registry=''
    rm -rf seed
    start_registry "$PWD/seed" registry
    private_buildah commit --quiet --tls-verify=false --disable-compression=false "$1" \
        "docker://$registry/ci/base:latest" >/dev/null
    skopeo copy --quiet --src-tls-verify=false --dest-tls-verify=false \
        "docker://$registry/ci/base:latest" "docker://$registry/team/nightly:base"
    stop_background_jobs
}
