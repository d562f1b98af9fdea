# shellcheck shell=bash
# Makes the inputs of bench/nightly in the current directory, once. No part of them is made by graft.

old_torch=2.7.0
new_torch=2.7.1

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

download_wheels() {
    local pip=(/usr/bin/python3 -m pip download --quiet --only-binary=:all: --python-version 3.11)
    "${pip[@]}" -d wheels/old "torch==$old_torch"
    "${pip[@]}" -d wheels/new --no-deps "torch==$new_torch"
}

# Torch's own Python sources and headers, as a git repository.
make_source_repository() {
    rm -rf source
    /usr/bin/python3 -m zipfile -e wheels/new/torch-*.whl source
    find source -type f ! -name '*.py' ! -name '*.pyi' ! -name '*.h' ! -name '*.cuh' -delete
    git -C source init --quiet --initial-branch=main
    git -C source add .
    git -C source -c user.name=bench -c user.email=bench@localhost -c gc.auto=0 commit --quiet -m Sources
    git -C source gc --quiet
}

# Three layers: Debian, a venv with torch's dependencies, and torch.
make_base() {
    local registry='' container dependencies=() wheel
    for wheel in wheels/old/*.whl; do
        [[ $wheel == */torch-* ]] || dependencies+=("/$wheel")
    done
    mmdebstrap --quiet --variant=minbase --include=python3-venv bookworm debian.tar
    empty_buildah_store
    container=$(private_buildah from scratch)
    private_buildah add --quiet "$container" debian.tar / >/dev/null
    private_buildah config --env PATH=/opt/venv/bin:/usr/bin:/usr/sbin "$container"

    next_layer() {
        container=$(private_buildah from "$(private_buildah commit --quiet --rm "$container")")
        buildah_run -v "$PWD/wheels:/wheels:ro" "$container" -- sh -ec "$1"
    }
    local install='pip install --quiet --no-index --no-deps'
    next_layer "/usr/bin/python3 -m venv /opt/venv; $install ${dependencies[*]}"
    next_layer "$install /wheels/old/torch-*.whl"

    rm -rf seed
    start_registry "$PWD/seed" registry
    private_buildah commit --quiet --tls-verify=false --disable-compression=false "$container" \
        "docker://$registry/ci/base:latest" >/dev/null
    skopeo copy --quiet --src-tls-verify=false --dest-tls-verify=false \
        "docker://$registry/ci/base:latest" "docker://$registry/team/nightly:base"
    stop_background_jobs
    rm debian.tar
}

make_inputs() {
    [[ ! -e ready ]] || return 0
    say "Making the inputs in $PWD: a 4 GB download, and about ten minutes"
    download_wheels
    make_source_repository
    make_base
    touch ready
}
