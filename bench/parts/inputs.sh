# shellcheck shell=bash
# Makes the inputs of bench/nightly in the current directory, once. No part of them is made by graft.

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

make_inputs() {
    [[ ! -e ready ]] || return 0
    say "Making the inputs in $PWD: a 4 GB download, and about ten minutes"
    download_wheels
    make_source_repository
    make_base
    touch ready
}
