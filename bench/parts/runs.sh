# shellcheck shell=bash
# What each timed run starts from, and how its figures are kept.

parts=${repository:?}/bench/parts
wheel=$(echo "$PWD"/wheels/new/torch-*.whl)
base=base upstream='' hub='' artifacts=''
export parts wheel
# The peers pull whole images and attach nothing, and so does graft unless a benchmark empties this.
publish_flags=(--no-lazy --no-attest)

# Starts two registries with the seed's contents, and a server for the bundle.
begin_run() {
    local name
    clean_up
    trap clean_up EXIT
    rm -rf figures.tsv logs
    mkdir logs
    for name in upstream hub; do
        copy_registry_data seed/data "$name/data"
        start_registry "$PWD/$name" "$name"
    done
    artifacts=127.0.0.1:$(free_port)
    busybox httpd -f -p "$artifacts" -h served &
    share_base_index
    save_destination
}

# copy_registry_data FROM TO
# The blobs are linked. A registry rewrites a tag's file in place, so those are copied.
copy_registry_data() {
    rm -rf "$2"
    mkdir -p "$2/docker/registry/v2"
    cp -al "$1/docker/registry/v2/blobs" "$2/docker/registry/v2"
    cp -a "$1/docker/registry/v2/repositories" "$2/docker/registry/v2"
}

save_destination() { copy_registry_data hub/data hub/saved; }

# Forgets what was pushed since save_destination.
restore_destination() { copy_registry_data hub/saved hub/data; }

# A runner with an empty store, and a destination that has last night's blobs and indexes.
fresh_runner() {
    rm -rf store
    restore_destination
    settle served wheels/new
}

# Brings the inputs into the page cache, and writes out what earlier runs left there.
settle() {
    sync
    find "$@" -type f -size +1M -exec cat {} + >/dev/null
}

settle_image() {
    local digest
    for digest in $(layers_of "$upstream/ci/$1:latest"); do
        settle "$(blob_file upstream "$digest")"
    done
}

layers_of() { skopeo inspect --raw --tls-verify=false "docker://$1" | jq -r '.layers[].digest'; }
blob_file() { echo "$1/data/docker/registry/v2/blobs/sha256/${2:7:2}/${2:7}/data"; }
new_layers() { layers_of "$hub/team/nightly:nightly" | grep -vxF "$(layers_of "$upstream/ci/$base:latest")"; }
bytes_in() { du -sb "$1" | cut -f1; }

# record NAME VALUE
record() { printf '%s\t%s\n' "$1" "$2" | tee -a figures.tsv; }

# timed NAME COMMAND...
timed() {
    sync
    local started=$EPOCHREALTIME
    "${@:2}" >"logs/$1" 2>&1
    record "$1" "$(seconds_since "$started")"
}

# timed_graft NAME ARGUMENT...
# Also records the peak memory of graft and its layer server. time(1) would count git's and a check's too.
timed_graft() {
    sync
    /usr/bin/python3 "$parts/measure.py" "$1" "logs/$1" "${program:-graft}" "${@:2}" | tee -a figures.tsv ||
        die "graft failed: $(<"logs/$1")"
}

# timed_publish NAME [ARGUMENT...]
timed_publish() {
    timed_graft "$1" publish "$parts/nightly.yaml" --set "base=$upstream/ci/$base:latest" \
        --set "to=$hub/team/nightly" --set "wheel=$wheel" --set "source=$PWD/source" "${publish_flags[@]}" "${@:2}"
}

# Leaves the base's indexes at the destination, as the first night does.
share_base_index() {
    graft publish "$parts/nightly.yaml" --set "base=$upstream/ci/base:latest" -t first-night \
        --set "to=$hub/team/nightly" --set "wheel=$PWD/wheels/old/filelock-*.whl" &>logs/share ||
        die "graft failed: $(<logs/share)"
    rm -rf store
}

clean_up() {
    stop_background_jobs
    empty_buildah_store
    rm -rf store upstream hub work daemon
}

# As on the first night.
empty_destination() {
    rm -rf hub/data
    settle_image base
}

# slow_link VARIABLE REGISTRY ROUND_TRIP_MS MB_PER_SECOND
# Puts HOST:PORT in VARIABLE.
slow_link() {
    local port
    port=$(free_port)
    /usr/bin/python3 "$parts/slow_link.py" "$port" "${2#*:}" "$3" "$4" &
    wait_for_registry "127.0.0.1:$port"
    printf -v "$1" '127.0.0.1:%s' "$port"
}

# behind ROUND_TRIP_MS MB_PER_SECOND COMMAND...
behind() {
    local far_upstream='' far_hub=''
    slow_link far_upstream "$upstream" "$1" "$2"
    slow_link far_hub "$hub" "$1" "$2"
    upstream=$far_upstream hub=$far_hub "${@:3}"
}
