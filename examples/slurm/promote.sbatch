#!/usr/bin/env bash
#SBATCH --job-name=graft-promote
#SBATCH --time=0:10:00
set -euo pipefail
night=$1

# A task that failed, or left no result, keeps the tags where they are.
graft promote "$night/stage.json" "$night/results"
