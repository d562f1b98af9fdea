# ATOM's nightly benchmarks, as checks of an image that exists already.
graft: 1
name: atom-benchmark

params:
  base: docker.io/rocm/atom-dev:latest    # the image to benchmark
  atom: https://github.com/ROCm/ATOM.git    # where the catalogue and the scripts come from
  atom_commit: ""       # ATOM's commit, tag or branch; empty for HEAD
  models: "*"           # the models' prefixes or globs, quoted as in a shell
  cadence: nightly      # which scenarios: nightly, or weekly
  # the host's directory of models; the first that exists counts
  model_cache: /shared_nfs/huggingface_models /models /data/models

inputs:
  atom:
    git: {url: "${{ params.atom }}", ref: "${{ params.atom_commit }}"}

base: ${{ params.base }}

container:
  options: >-
    --network=host --ipc=host --cap-add=SYS_PTRACE --security-opt seccomp=unconfined
    --ulimit memlock=-1 --ulimit stack=67108864

checks:
  - name: benchmark
    gpu: true
    matrix:
      from: ${{ inputs.atom.tree }}/.github/benchmark/models.json
      where:
        prefix: [{split: "${{ params.models }}"}]
        cadence: ${{ params.cadence }}
        bench_kind: random    # the others replay traces, with another client
    mounts:
      - {host: [{split: "${{ params.model_cache }}"}], to: /models, optional: true}
      - {from: shipped://run_atom_test.sh, to: /tmp/graft/test.sh}
      - {from: "${{ inputs.atom.tree }}/.github/scripts", to: /tmp/graft/atom/.github/scripts}
      - {from: "${{ inputs.atom.tree }}/scripts", to: /tmp/graft/atom/scripts}
    workdir: /tmp/graft/atom
    env:
      - ATOM_DISABLE_MMAP: true
        MODEL: ${{ matrix.model_path }}
        ISL: ${{ matrix.isl }}
        OSL: ${{ matrix.osl }}
        CONC: ${{ matrix.conc }}
        RANDOM_RANGE_RATIO: ${{ matrix.ratio }}
        SERVER_ARGS: ${{ matrix.server_args }}
        BENCH_EXTRA_ARGS: ${{ matrix.bench_args }}
        RESULT_FILENAME: result
      - ${{ matrix.env_vars }}
    secrets: [HF_TOKEN]
    setup: [{run: bash /tmp/graft/test.sh prepare, timeout: 150m}]
    run: [bash, /tmp/graft/test.sh, benchmark, {split: "${{ matrix.server_args }}"}]
    timeout: 80m
    teardown: [{run: bash .github/scripts/atom_test.sh stop, timeout: 5m}]
    metrics:
      - {name: output_throughput, file: result.json, at: /output_throughput, unit: tok/s}
      - {name: total_token_throughput, file: result.json, at: /total_token_throughput, unit: tok/s}
      - {name: mean_ttft_ms, file: result.json, at: /mean_ttft_ms, unit: ms, better: lower, tolerance: 10%}
      - {name: mean_tpot_ms, file: result.json, at: /mean_tpot_ms, unit: ms, better: lower, tolerance: 10%}
    keep: [result.json, /tmp/atom_server.log, /tmp/atom_client.log]
    profile: {env: {ENABLE_TORCH_PROFILER: 1}, keep: [/app/trace]}
