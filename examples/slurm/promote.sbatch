#!/usr/bin/env bash
#SBATCH --job-name=graft-promote
#SBATCH --time=0:10:00
set -euo pipefail
night=$1
history=${HISTORY:-history.json}

# A red report is no reason to stop, since promote judges the same results.
graft report "$night/results" --history "$history" --record -o "$night/report.html" || true
# A task that failed, or left no result, keeps the tags where they are.
graft promote "$night/stage.json" "$night/results" --history "$history"
