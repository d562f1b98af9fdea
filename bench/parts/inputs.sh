# shellcheck shell=bash
# Makes the inputs of bench/nightly and bench/growth in the current directory.
# No part of them is made by graft.

old_torch=2.7.0
new_torch=2.7.1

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
    commit_all source
}

# Three layers: Debian, a venv with torch's dependencies, and torch.
make_base() {
    local container dependencies=() wheel
    for wheel in wheels/old/*.whl; do
        [[ $wheel == */torch-* ]] || dependencies+=("/$wheel")
    done
    local install='pip install --quiet --no-index --no-deps'
    container=$(start_debian_base python3-venv)
    container=$(add_layer "$container" "/usr/bin/python3 -m venv /opt/venv; $install ${dependencies[*]}")
    container=$(add_layer "$container" "$install /wheels/old/torch-*.whl")
    seed_registry "$container"
}

# As PyTorch's CI uploads it: the wheel, and its libraries once more.
make_bundle() {
    rm -rf bundle served
    mkdir -p bundle/dist bundle/build/lib served
    ln wheels/new/torch-*.whl bundle/dist/
    unzip -q -j wheels/new/torch-*.whl 'torch/lib/*' -d bundle/build/lib
    (cd bundle && zip -q -1 -r ../served/artifacts.zip dist build)
    rm -rf bundle
}

# Adds ci/flat to the seed: the base's files as one layer.
make_flat_base() {
    local registry=''
    empty_buildah_store
    start_registry "$PWD/seed" registry
    private_buildah commit --quiet --squash --tls-verify=false --disable-compression=false \
        "$(private_buildah from --quiet --tls-verify=false "$registry/ci/base:latest")" \
        "docker://$registry/ci/flat:latest" >/dev/null
    stop_background_jobs
    empty_buildah_store
}

# Unpacked and not installed, which would start Docker as a service.
fetch_peers() {
    local apt=(apt-get -qq -o "Dir::Etc::sourcelist=$PWD/apt/sources" -o Dir::Etc::sourceparts=-
        -o "Dir::State::lists=$PWD/apt/lists" -o "Dir::Cache=$PWD/apt" -o APT::Sandbox::User=root)
    rm -rf apt peers
    mkdir -p apt/lists/partial peers
    echo 'deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg]' \
        'http://deb.debian.org/debian unstable main' >apt/sources
    "${apt[@]}" update
    (cd apt && "${apt[@]}" download docker.io docker-cli docker-buildx containerd)
    find apt -name '*.deb' -exec dpkg -x {} peers \;
    rm -rf apt
    micromamba create --quiet --yes --prefix "$PWD/peers/conda" --channel conda-forge crane uv
}

make_torch_job() {
    download_wheels
    make_source_repository
    make_base
}

# once FUNCTION
once() {
    [[ ! -e made/$1 ]] || return 0
    say "Preparing, in $PWD: $1"
    "$1"
    mkdir -p made
    touch "made/$1"
}
