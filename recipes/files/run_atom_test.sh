#!/usr/bin/env bash
# Runs one of ATOM's own tests for the model $MODEL, from a directory that has ATOM's scripts.
# Usage: run_atom_test.sh prepare | run_atom_test.sh accuracy|benchmark [SERVER-ARGUMENT...]
set -eu

# With no cache of models, the server downloads this one by its name.
model=${MODEL:?}
if [[ -d /models ]]; then model=/models/$MODEL; fi

if [[ $1 == prepare ]]; then
    rm -rf accuracy_test_results # atom_test.sh would take any score that it finds there
    if [[ -d /models ]]; then bash .github/scripts/download_model_with_lock.sh "$MODEL" "$model"; fi
    exit
fi
# A trace of the whole load would be too large to open.
if [[ ${ENABLE_TORCH_PROFILER:-} == 1 ]]; then export NUM_PROMPTS_OVERRIDE=$((2 * ${CONC:?})); fi

# A server that does not start is the image's failure, so that is no part of preparing.
bash .github/scripts/atom_test.sh launch "$model" "${@:2}"
bash .github/scripts/atom_test.sh "$1" "$model"

if [[ $1 == benchmark ]]; then
    python -c 'import json, sys
result = json.load(open(sys.argv[1]))
if result["completed"] != result["num_prompts"]:
    sys.exit("only {completed} of {num_prompts} requests completed".format(**result))' "${RESULT_FILENAME:?}.json"
fi
