# shellcheck shell=bash
# The jobs of bench/nightly, done by other tools. Like graft, none of them compiles bytecode.

export PATH=$PWD/peers/usr/bin:$PWD/peers/usr/sbin:$PATH:$PWD/peers/conda/bin
export DOCKER_HOST=unix://$PWD/daemon/socket
pip_install='pip install --quiet --no-index --no-deps --no-compile /wheels/*.whl'
daemon=''

# start_daemon COMMAND...
# It sees a /run, /opt and /etc of its own, so the host keeps no trace of it.
start_daemon() {
    unshare --mount sh -ec 'mount -t tmpfs none /run; mount -t tmpfs none /opt; mkdir /run/up /run/work
        mount -t overlay -o lowerdir=/etc,upperdir=/run/up,workdir=/run/work none /etc
        exec "$@"' sh "$@" &>logs/daemon &
    daemon=$!
    until [[ -S daemon/socket ]]; do
        kill -0 "$daemon" || die "$1 did not start: $(<logs/daemon)"
        sleep 0.2
    done
}

stop_daemon() {
    kill "$daemon"
    wait "$daemon" || true
    rm -rf daemon
}

# clone_source DIRECTORY
clone_source() { git clone --quiet --depth 1 "file://$PWD/source" "$1"; }

# Each lay_out_* puts a checkout in the directory that it is given, and a wheel in work/wheels.
lay_out_wheel() {
    mkdir -p work/wheels
    clone_source "$1"
    ln "${wheel:?}" work/wheels/
}

lay_out_bundle() {
    mkdir -p work
    clone_source "$1"
    curl --silent --fail --noproxy '*' --output work/bundle.zip "http://${artifacts:?}/artifacts.zip"
    unzip -q work/bundle.zip -d "$1"
    mv "$1/dist" work/wheels
}

# buildkit_publish LAYOUT [OUTPUT-OPTIONS]
# The check is a RUN, so that one command does it all.
buildkit_publish() {
    local names=${hub:?}/team/nightly:fixed,$hub/team/nightly:nightly
    "lay_out_$1" work/source
    cat >work/Dockerfile <<END
FROM ${upstream:?}/ci/base:latest
RUN --network=none --mount=source=wheels,target=/wheels $pip_install
COPY source /src/pytorch
RUN --network=none true
END
    echo bundle.zip >work/.dockerignore
    docker buildx build --provenance=false --progress=plain \
        --output "type=image,\"name=$names\",push=true${2:+,$2}" work
}

# buildah_publish LAYOUT
# It commits straight to the registry, which saves a pass over the layer.
buildah_publish() {
    local container
    container=$(private_buildah from --pull-never "$upstream/ci/base:latest")
    "lay_out_$1" "$(private_buildah mount "$container")/src/pytorch"
    buildah_run -v "$PWD/work/wheels:/wheels:ro" "$container" -- sh -c "$pip_install"
    buildah_run "$container" -- true
    private_buildah commit --quiet --tls-verify=false --disable-compression=false "$container" \
        "docker://$hub/team/nightly:fixed"
    crane tag "$hub/team/nightly:fixed" nightly
}

# Its image is wrong, since the old torch's files stay, but it is the quickest way without graft.
crane_publish() {
    local site=work/root/opt/venv/lib/python3.11/site-packages
    uv pip install --quiet --no-cache --no-index --no-deps --python /usr/bin/python3 \
        --target "$site" "$wheel"
    clone_source work/root/src/pytorch
    tar -C work/root -cf - opt src | pigz >work/layer.tar.gz
    crane append --base "$upstream/ci/base:latest" --new_layer work/layer.tar.gz \
        --new_tag "$hub/team/nightly:fixed"
    crane tag "$hub/team/nightly:fixed" nightly
}

# peer_publish NAME COMMAND...
peer_publish() {
    restore_destination
    rm -rf work
    settle served wheels/new
    timed "$@"
    record "$1.pushed" $((($(bytes_in hub/data) - $(bytes_in hub/saved)) / 1000000))
    rm -rf work
}

forget_buildkit_results() {
    docker rmi "$hub/team/nightly:fixed" "$hub/team/nightly:nightly" >/dev/null
    docker builder prune --all --force >/dev/null
}

start_docker() {
    mkdir -p daemon "$DOCKER_CONFIG/cli-plugins"
    ln -sf "$PWD/peers/usr/libexec/docker/cli-plugins/docker-buildx" "$DOCKER_CONFIG/cli-plugins/"
    jq -n --arg host "$DOCKER_HOST" --arg data "$PWD/daemon/data" '{hosts: [$host], "data-root": $data,
        iptables: false, ip6tables: false, bridge: "none", "ip-forward": false, "ip-masq": false,
        features: {"containerd-snapshotter": true}}' >daemon/config.json
    # Docker's packages bring pigz. igzip is here only for containerd's own row.
    start_daemon env CONTAINERD_DISABLE_IGZIP=1 dockerd --config-file "$PWD/daemon/config.json"
    docker info >logs/docker.info
}

time_docker() {
    start_docker
    settle_image base
    timed docker.pull docker pull "$upstream/ci/base:latest"
    peer_publish buildkit.warm buildkit_publish wheel
    forget_buildkit_results
    peer_publish buildkit.zstd.warm buildkit_publish wheel compression=zstd,compression-level=1,oci-mediatypes=true
    forget_buildkit_results
    peer_publish buildkit.bundle.warm buildkit_publish bundle
    stop_daemon
}

# podman and buildah share a store, and the code that fills it.
time_buildah() {
    empty_buildah_store
    settle_image base
    timed podman.pull podman --root "$PWD/buildah/root" --runroot "$PWD/buildah/run" \
        --tmpdir "$PWD/buildah/tmp" --storage-driver overlay --runtime runc --events-backend none \
        pull --quiet --tls-verify=false "$upstream/ci/base:latest"
    # Only after a first push does buildah know that the destination has the base's blobs.
    peer_publish buildah.first buildah_publish wheel
    private_buildah rm --all >/dev/null
    peer_publish buildah.warm buildah_publish wheel
    private_buildah rm --all >/dev/null
    peer_publish buildah.bundle.warm buildah_publish bundle
    empty_buildah_store
}

time_containerd() {
    mkdir -p daemon
    start_daemon containerd --root "$PWD/daemon/data" --address "$PWD/daemon/socket"
    settle_image flat
    timed containerd.flat ctr --address "$PWD/daemon/socket" images pull --local --plain-http \
        "$upstream/ci/flat:latest"
    stop_daemon
}

time_crane() {
    peer_publish crane.append crane_publish
    empty_destination
    timed crane.copy crane copy "$upstream/ci/base:latest" "$hub/team/nightly:base"
}

# upload_with_curl REGISTRY FILE...
# All at once. Each file is named by its digest.
upload_with_curl() {
    local file location uploads=() curl=(curl --silent --show-error --fail --noproxy '*' -H Expect:)
    for file in "${@:2}"; do
        {
            location=$("${curl[@]}" -X POST --write-out '%header{location}' \
                "http://$1/v2/team/nightly/blobs/uploads/")
            "${curl[@]}" --upload-file "$file" "$location&digest=${file##*/}"
        } &
        uploads+=($!)
    done
    for file in "${uploads[@]}"; do wait "$file"; done
}

# time_bare_upload NAME REGISTRY
# Of the layers that graft has just pushed.
time_bare_upload() {
    local digest
    mkdir work
    for digest in $(new_layers); do ln "$(blob_file hub "$digest")" "work/$digest"; done
    restore_destination
    settle work
    timed "$1" upload_with_curl "$2" work/*
    rm -rf work
}
