# shellcheck shell=bash
# The jobs of bench/nightly, done by graft.

# What is timed ends in a check that does nothing, so that only the tools' own work counts.
time_graft_publishes() {
    fresh_runner
    timed_publish graft.unchecked
    record graft.unchecked.pushed $((($(bytes_in hub/data) - $(bytes_in hub/saved)) / 1000000))
    time_bare_upload curl "${hub:?}"
    fresh_runner
    timed_publish graft.wheel --set source=
    time_bare_upload curl.wheel "$hub"

    fresh_runner
    settle_image base
    timed_publish graft.empty --set check=true
    time_republish

    fresh_runner
    settle_image base
    timed_graft graft.pull run --rm "${upstream:?}/ci/base:latest" true
    settle wheels/new
    timed_publish graft.warm --set check=true

    fresh_runner
    settle_image base
    publish_bundle graft.bundle true
}

# publish_bundle NAME CHECK
publish_bundle() {
    timed_graft "$1" publish "${parts:?}/bundle.yaml" --set "base=$upstream/ci/base:latest" \
        --set "to=$hub/team/nightly" --set "bundle=http://${artifacts:?}/artifacts.zip" \
        --set "source=$PWD/source" --set "check=$2" "${publish_flags[@]:?}"
}

# After a publish, with its store. What is in the page cache afterwards is what was read.
time_republish() {
    local before known layer
    git clone --quiet source work
    echo '# changed' >>work/torch/version.py
    commit_all work
    before=$(bytes_in hub/data) known=$(new_layers)
    dd "if=${wheel:?}" iflag=nocache count=0 status=none
    timed_publish graft.again --set check=true --set "source=$PWD/work" --force
    record graft.again.wheel-read $(($(fincore --bytes --noheadings --output RES "$wheel") / 1000000))
    layer=$(new_layers | grep -vxF "$known")
    record graft.again.extra-kB $((($(bytes_in hub/data) - before - $(bytes_in "$(blob_file hub "$layer")")) / 1000))
    rm -rf work
}

time_graft_transfers() {
    rm -rf store
    settle_image flat
    timed_graft graft.flat run --rm "$upstream/ci/flat:latest" true
    rm -rf store
    empty_destination
    timed_graft graft.copy copy --no-share-index "$upstream/ci/base:latest" "$hub/team/nightly:base"
    rm -rf store
    empty_destination
    timed_graft graft.copy.indexing copy "$upstream/ci/base:latest" "$hub/team/nightly:base"
    rm -rf store
    restore_destination
}

# With a real check, and with other tools as judges.
verify_graft_image() {
    local layer check="python -B -c \"import torch
assert torch.__version__.startswith('${new_torch:?}'), torch.__version__
product = torch.full((256, 128), 2.0) @ torch.full((128, 64), 3.0)
assert product.shape == (256, 64) and bool((product == 768).all())\""
    fresh_runner
    taskset --cpu-list 0 graft publish "$parts/nightly.yaml" --set "base=$upstream/ci/base:latest" \
        --set "to=$hub/team/nightly" --set "wheel=$wheel" --set "source=$PWD/source" &>logs/one-core
    fresh_runner
    timed_publish graft.matmul --set "check=$check"
    [[ $(tail -1 logs/one-core) == "$(tail -1 logs/graft.matmul)" ]] || die "one core gave another digest"
    rm -rf store
    buildah_run "$(private_buildah from --quiet --tls-verify=false "$hub/team/nightly:nightly")" -- \
        sh -c "$check" 2>logs/verify
    empty_buildah_store
    for layer in $(new_layers); do
        /usr/bin/python3 -c 'import sys, zlib
member = zlib.decompressobj(31)
while chunk := sys.stdin.buffer.read(1 << 20):
    member.decompress(chunk)
sys.exit(0 if member.eof and not member.unused_data else "not one gzip member")' <"$(blob_file hub "$layer")"
    done
    say "One core gave the same digest, buildah ran the check too, and each new layer is one gzip member"
}
