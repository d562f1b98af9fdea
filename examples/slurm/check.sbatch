#!/usr/bin/env bash
#SBATCH --job-name=graft-check
#SBATCH --time=4:00:00
set -euo pipefail
night=$1

where=$(jq -r ".include[$SLURM_ARRAY_TASK_ID].where" "$night/matrix.json")
graft check "$night/stage.json" --where "$where" --results "$night/results/$SLURM_ARRAY_TASK_ID" \
    --history "${HISTORY:-history.json}"
