# shellcheck shell=bash
# Larger bases, for bench/growth and bench/lazy.

# add_layer_to_base FROM TO GIGABYTES FILES
# Makes ci/TO. Its blob is put straight into both registries' storage, which saves minutes.
add_layer_to_base() {
    local digest diff_id size name config manifest link
    read -r digest diff_id < <(/usr/bin/python3 "${parts:?}/enlarge.py" layer "${wheel:?}" work "opt/$2" "$3" "$4")
    size=$(bytes_in work)
    for name in upstream hub; do
        mkdir -p "$(dirname "$(blob_file "$name" "$digest")")"
        ln work "$(blob_file "$name" "$digest")"
    done
    rm work
    config=$(skopeo inspect --raw --config --tls-verify=false "docker://${upstream:?}/ci/$1:latest" |
        jq --compact-output --arg id "$diff_id" '.rootfs.diff_ids += [$id] | del(.history)')
    manifest=$(skopeo inspect --raw --tls-verify=false "docker://$upstream/ci/$1:latest" |
        jq --arg digest "$digest" --argjson size "$size" --argjson length "${#config}" \
            --arg config "$(digest_of "$config")" '.layers += [.layers[0] + {$digest, $size}]
            | .config += {digest: $config, size: $length}')
    mkdir -p "$(dirname "$(blob_file upstream "$(digest_of "$config")")")"
    printf %s "$config" >"$(blob_file upstream "$(digest_of "$config")")"
    for digest in $(jq -r '.config.digest, .layers[].digest' <<<"$manifest"); do
        for name in "upstream ci/$2" "hub team/nightly"; do
            link=${name% *}/data/docker/registry/v2/repositories/${name#* }/_layers/sha256/${digest:7}
            mkdir -p "$link"
            [[ -e $link/link ]] || printf %s "$digest" >"$link/link"
        done
    done
    curl --silent --show-error --fail --noproxy '*' -X PUT --data-binary "$manifest" \
        -H 'Content-Type: application/vnd.oci.image.manifest.v1+json' "http://$upstream/v2/ci/$2/manifests/latest"
    record "$2.GB" "$(jq '[.layers[].size] | add / 1e9' <<<"$manifest")"
}

digest_of() { echo "sha256:$(printf %s "$1" | sha256sum | cut -d' ' -f1)"; }
