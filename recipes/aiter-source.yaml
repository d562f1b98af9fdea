# ATOM's image, with aiter built from the sources of a commit, and ATOM's accuracy tests.
graft: 1
name: aiter-source

params:
  source: https://github.com/ROCm/aiter.git    # aiter's repository, a fork, or the path of a checkout
  commit: ""            # a commit id, tag or branch; empty for HEAD, with a checkout's edits
  base: docker.io/rocm/atom-dev:latest    # the image to start from
  archs: gfx950         # the GPU architectures to compile for
  jobs: 64              # how many compilers run at once
  atom: https://github.com/ROCm/ATOM.git    # where the models and the test's scripts come from
  atom_commit: ""       # ATOM's commit, tag or branch; empty for HEAD
  to: ""                # the repository to publish to; empty for the local store
  push_tag: latest      # the floating tag that moves to the new image
  deps: true            # false accepts requirements that the build leaves unmet
  audit: true           # false leaves out the audit of what the build added
  gpu: true             # false leaves out the checks that need a GPU
  require_gpus: ""      # such as "gfx942 gfx950": the GPU checks must pass on each
  # names or globs for the accuracy check, quoted as in a shell
  models: DeepSeek-R1-0528 gpt-oss-120b Kimi-K2.7-Code-MXFP4
  levels: ""            # such as "pr main": also the models of those test levels
  # the host's directory of models; the first that exists counts
  model_cache: /shared_nfs/huggingface_models /models /data/models

inputs:
  base:
    image: ${{ params.base }}
  atom:
    git: {url: "${{ params.atom }}", ref: "${{ params.atom_commit }}"}

base: ${{ inputs.base.image }}

steps:
  # These two are the same for every commit, so they come from the cache.
  - uninstall: amd-aiter
    deps: ${{ params.deps }}
  - run: pip install --no-cache-dir --upgrade "pybind11>=3.0.1"
    deps: ${{ params.deps }}
  - git:
      url: ${{ params.source }}
      ref: ${{ params.commit }}
      uncommitted: true
      submodules: true
      to: /app/aiter-test
  - run: |
      pip install -e .
      ./.github/scripts/install_triton.sh
    workdir: /app/aiter-test
    deps: ${{ params.deps }}
    env:
      MAX_JOBS: ${{ params.jobs }}
      GPU_ARCHS: ${{ params.archs }}
      PREBUILD_KERNELS: 0
      PIP_NO_CACHE_DIR: 1

container:
  options: >-
    --network=host --ipc=host --cap-add=SYS_PTRACE --security-opt seccomp=unconfined
    --ulimit memlock=-1 --ulimit stack=67108864

checks:
  - name: installed
    mounts: [{from: shipped://check_import.py, to: /tmp/graft/check_import.py}]
    workdir: /
    run: [python, /tmp/graft/check_import.py, aiter, --below, /app/aiter-test]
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
      override:
        - where: {runner: [atom-mi355-8gpu.predownload, linux-atom-do-mi350x-8]}
          set: {runner: linux-aiter-do-mi350x-8}
        - {where: {runner: linux-atom-mi35x-4}, set: {runner: linux-aiter-do-mi350x-4}}
        - {where: {runner: linux-atom-mi35x-1}, set: {runner: linux-aiter-mi35x-1}}
        - where: {model_name: [Kimi-K2.7-Code-MXFP4, Qwen3.5-397B-A17B-FP8, MiniMax-M2.7-MXFP4]}
          set: {runner: linux-aiter-do-mi350x-4}
        - where: {model_name: [DeepSeek-V4-Pro, GLM-5.1-FP8]}
          set: {runner: linux-aiter-do-mi350x-8}
        - where: {model_name: MiniMax-M2.7-MXFP4}
          append: {env_vars: HSA_NO_SCRATCH_RECLAIM=1, extraArgs: -tp 2 --enforce-eager --level 0}
    mounts:
      - {from: shipped://run_atom_test.sh, to: /tmp/graft/test.sh}
      # The scripts alone: a whole checkout here would hide the image's own ATOM.
      - {from: "${{ inputs.atom.tree }}/.github/scripts", to: /tmp/graft/atom/.github/scripts}
      - {from: "${{ inputs.atom.tree }}/scripts", to: /tmp/graft/atom/scripts}
      - {host: [{split: "${{ params.model_cache }}"}], to: /models, optional: true}
    workdir: /tmp/graft/atom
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
    env: {PYTORCH_ROCM_ARCH: "${{ params.archs }}"}    # it need not keep the base's others

publish:
  to: ${{ params.to }}
  floating: ["${{ params.push_tag }}"]
  require-gpus: [{split: "${{ params.require_gpus }}"}]
