# ATOM's image, with ATOM's sources replaced by a commit or by a local checkout.
graft: 1
name: atom-source

params:
  source: https://github.com/ROCm/ATOM.git    # ATOM's repository, or the path of a checkout
  commit: ""            # a commit id, tag or branch; empty for HEAD, with a checkout's edits
  base: docker.io/rocm/atom-dev:latest    # the image to start from
  stale: false          # true goes on with what the base built, although its sources have changed
  to: ""                # the repository to publish to; empty for the local store
  push_tag: latest      # the floating tag that moves to the new image
  deps: true            # false accepts requirements that the build leaves unmet
  audit: true           # false leaves out the audit of what the build added
  gpu: true             # false leaves out the checks that need a GPU
  require_gpus: ""      # such as "gfx942 gfx950": the GPU checks must pass on each
  models: Meta-Llama-3-8B-Instruct    # names or globs for the accuracy check, quoted as in a shell
  levels: ""            # such as "pr main": also the models of those test levels
  # the host's directory of models; the first that exists counts
  model_cache: /shared_nfs/huggingface_models /models /data/models

inputs:
  base:
    image: ${{ params.base }}
  atom:
    git: {url: "${{ params.source }}", ref: "${{ params.commit }}"}

base: ${{ inputs.base.image }}

steps:
  # ATOM is an editable install, so new sources take effect as they are. What its build left
  # among the old ones stays, so the step stops if the sources of that have changed.
  - git:
      url: ${{ params.source }}
      ref: ${{ params.commit }}
      uncommitted: true
      to: /app/ATOM
      keep: [atom/_version.py, atom/mesh/target, atom/mesh/Cargo.lock, "*.egg-info"]
      built-from: [pyproject.toml, setup.py, "atom/mesh/**/*.rs", "atom/mesh/**/Cargo.toml", atom/mesh/Cargo.lock]
      stale: ${{ params.stale }}
      deps: ${{ params.deps }}

container:
  options: >-
    --network=host --ipc=host --cap-add=SYS_PTRACE --security-opt seccomp=unconfined
    --ulimit memlock=-1 --ulimit stack=67108864

checks:
  - name: sources
    mounts: [{from: shipped://check_import.py, to: /tmp/graft/check_import.py}]
    run: |
      python /tmp/graft/check_import.py atom --below /app/ATOM
      python -m compileall -q -x /mesh/target/ /app/ATOM/atom
  - name: smoke
    if: ${{ params.gpu }}
    smoke: {floors: {gfx90a: {bandwidth: 200}, gfx942: {bandwidth: 200}, gfx950: {bandwidth: 200}}}
  - name: accuracy
    if: ${{ params.gpu }}
    gpu: true
    matrix:
      from: ${{ inputs.atom.tree }}/.github/benchmark/models_accuracy.json
      where:
        - model_name: [{split: "${{ params.models }}"}]
        - test_level: [{split: "${{ params.levels }}"}]
      defaults: {extraArgs: "", client_command: ""}
    mounts:
      - {from: shipped://run_atom_test.sh, to: /tmp/graft/test.sh}
      - {host: [{split: "${{ params.model_cache }}"}], to: /models, optional: true}
    workdir: /app/ATOM
    env:
      - ATOM_DISABLE_MMAP: true
        MODEL: ${{ matrix.model_path }}
        CLIENT_COMMAND: ${{ matrix.client_command }}
      - ${{ matrix.env_vars }}
    secrets: [HF_TOKEN]
    setup: [{run: bash /tmp/graft/test.sh prepare, timeout: 150m}]
    run: [bash, /tmp/graft/test.sh, accuracy, {split: "${{ matrix.extraArgs }}"}]
    timeout: 90m
    teardown: [{run: bash .github/scripts/atom_test.sh stop, timeout: 5m}]
    metrics:
      - name: gsm8k
        file: accuracy_test_results/*.json
        at: /results/gsm8k/exact_match,flexible-extract
        min: ${{ matrix.accuracy_threshold }}
      - name: mtp_acceptance
        if: ${{ matrix.mtp_accept_threshold }}
        file: accuracy_test_results/*.json
        at: /atom_ci_metadata/mtp_acceptance_rate
        scale: 0.01
        min: ${{ matrix.mtp_accept_threshold }}
    keep: [accuracy_test_results/*.json, /tmp/atom_server.log, /tmp/atom_client.log]
  - name: audit
    if: ${{ params.audit }}
    audit: {source: /etc/rocm_env.sh}

publish:
  to: ${{ params.to }}
  floating: ["${{ params.push_tag }}"]
  require-gpus: [{split: "${{ params.require_gpus }}"}]
