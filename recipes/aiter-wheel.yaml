# ATOM's image, with its editable aiter replaced by the wheel of one aiter commit.
graft: 1
name: aiter-wheel

params:
  commit: ""            # a commit id, tag or branch; empty for the newest wheel of main
  base: docker.io/rocm/atom-dev:latest    # the image to start from
  python: 3.12          # the base's Python version, which picks the wheel
  # the URL of the list of main's newest wheels
  manifest: https://rocm.frameworks-nightlies.amd.com/whl-staging/gfx942-gfx950/main/latest.json
  repo: ROCm/aiter      # the GitHub repository whose CI builds the wheel
  workflow: aiter-test.yaml    # the workflow that builds the wheel
  event: push           # the run's event: push, or pull_request for the commit merged with main
  to: ""                # the repository to publish to; empty for the local store
  push_tag: latest      # the floating tag that moves to the new image
  deps: true            # false installs nothing that the wheel needs, and accepts what is unmet
  audit: true           # false leaves out the audit of what the build added
  gpu: true             # false leaves out the checks that need a GPU
  require_gpus: ""      # such as "gfx942 gfx950": the GPU checks must pass on each

inputs:
  base:
    image: ${{ params.base }}
  aiter:
    wheel-manifest:
      url: ${{ params.manifest }}
      python: ${{ params.python }}
      commit: ${{ params.commit }}
      fallback:
        repo: ${{ params.repo }}
        workflow: ${{ params.workflow }}
        artifact: aiter-whl-*-py${{ params.python }}
        event: ${{ params.event }}

base: ${{ inputs.base.image }}

steps:
  # This also removes the editable install's hooks. Its sources stay in /app/aiter-test, unused.
  - wheel:
      from: ${{ inputs.aiter.artifact }}
      match: "**/amd_aiter*.whl"
      deps: ${{ params.deps }}

container:
  options: >-
    --ipc=host --cap-add=SYS_PTRACE --security-opt seccomp=unconfined
    --ulimit memlock=-1 --ulimit stack=67108864

checks:
  # Importing aiter needs a GPU, so this only asks Python where it would come from.
  - name: installed
    mounts: [{from: shipped://check_import.py, to: /tmp/graft/check_import.py}]
    run: [python, /tmp/graft/check_import.py, aiter, --distribution, amd-aiter]
  - name: smoke
    if: ${{ params.gpu }}
    smoke: {floors: {gfx90a: {bandwidth: 200}, gfx942: {bandwidth: 200}, gfx950: {bandwidth: 200}}}
  - name: kernel
    if: ${{ params.gpu }}
    gpu: true
    mounts: [{from: shipped://aiter_rms_norm.py, to: /tmp/graft/aiter_rms_norm.py}]
    run: [python, /tmp/graft/aiter_rms_norm.py]
    timeout: 30m
    # Rounding to bfloat16 alone costs up to 0.004.
    metrics: [{name: error, pattern: '^largest error: (\S+)', max: 0.02, floor: 0.004}]
  - name: audit
    if: ${{ params.audit }}
    audit: {source: /etc/rocm_env.sh}

publish:
  to: ${{ params.to }}
  # A commit's wheel may come from a run one day and from the manifest the next, as another image.
  tags: ["aiter-${{ inputs.aiter.short }}-${{ inputs.aiter.source }}-on-${{ inputs.base.short }}"]
  floating: ["${{ params.push_tag }}"]
  require-gpus: [{split: "${{ params.require_gpus }}"}]
