#!/usr/bin/env bash
# Runs ATOM's own accuracy test for the model $MODEL, from a directory that has ATOM's scripts.
# Usage: atom_accuracy.sh prepare | atom_accuracy.sh test [SERVER-ARGUMENT...]
set -eu

# With no cache of models, the server downloads this one by its name.
model=${MODEL:?}
if [[ -d /models ]]; then model=/models/$MODEL; fi

if [[ $1 == prepare ]]; then
    rm -rf accuracy_test_results # atom_test.sh would take any score that it finds there
    if [[ -d /models ]]; then bash .github/scripts/download_model_with_lock.sh "$MODEL" "$model"; fi
else
    # A server that does not start is the image's failure, so that is no part of preparing.
    bash .github/scripts/atom_test.sh launch "$model" "${@:2}"
    bash .github/scripts/atom_test.sh accuracy "$model"
fi
