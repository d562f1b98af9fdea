# ATOM's release image, from ATOM's own Dockerfile at one commit.
graft: 1
name: atom-release

params:
  source: https://github.com/ROCm/ATOM.git    # ATOM's repository
  branch: ""            # ATOM's branch; empty for the default one, which alone moves `latest`
  commit: ""            # ATOM's commit; empty for the branch's newest
  aiter: https://github.com/ROCm/aiter.git    # aiter's repository
  aiter_commit: ""      # aiter's commit, tag or branch; empty for HEAD
  base: ""              # the image to start from; empty for the Dockerfile's own
  archs: ""             # the GPU architectures; empty for the Dockerfile's own
  rccl: ""              # RCCL's repository; empty for the Dockerfile's own
  rccl_commit: ""       # RCCL's commit or branch; empty for the Dockerfile's own
  model: meta-llama/Meta-Llama-3-8B-Instruct    # the model that the inference check runs
  to: docker.io/rocm/atom-dev    # the repository to publish to; empty for the local store
  push_tag: latest      # the floating tag that moves to the new image
  deps: false           # true refuses requirements that the Dockerfile leaves unmet
  audit: true           # false leaves out the audit of what the build added
  gpu: true             # false leaves out the checks that need a GPU
  require_gpus: ""      # such as "gfx942 gfx950": the GPU checks must pass on each

inputs:
  atom:
    git: {url: "${{ params.source }}", branch: "${{ params.branch }}", ref: "${{ params.commit }}"}
  aiter:
    git: {url: "${{ params.aiter }}", ref: "${{ params.aiter_commit }}"}

base:
  dockerfile: ${{ inputs.atom.tree }}/docker/atom_release.dockerfile
  context: ${{ inputs.atom.tree }}
  deps: ${{ params.deps }}
  args:
    BASE_IMAGE: ${{ params.base }}
    GPU_ARCH: ${{ params.archs }}
    ATOM_REPO: ${{ inputs.atom.url }}
    ATOM_COMMIT: ${{ inputs.atom.commit }}
    AITER_REPO: ${{ inputs.aiter.url }}
    AITER_COMMIT: ${{ inputs.aiter.commit }}
    RCCL_REPO: ${{ params.rccl }}
    RCCL_BRANCH: ${{ params.rccl_commit }}

container:
  options: >-
    --network=host --ipc=host --cap-add=SYS_PTRACE --security-opt seccomp=unconfined
    --ulimit memlock=-1 --ulimit stack=67108864

checks:
  - name: installed
    mounts: [{from: shipped://check_import.py, to: /tmp/graft/check_import.py}]
    workdir: /
    run: |
      python /tmp/graft/check_import.py atom --below /app/ATOM
      python /tmp/graft/check_import.py aiter --below /app/aiter-test
  - name: smoke
    if: ${{ params.gpu }}
    smoke: {floors: {gfx90a: {bandwidth: 200}, gfx942: {bandwidth: 200}, gfx950: {bandwidth: 200}}}
  - name: inference
    if: ${{ params.gpu }}
    gpu: true
    secrets: [HF_TOKEN]
    run: [python, -m, atom.examples.simple_inference, --model, "${{ params.model }}", --temperature, 0]
    timeout: 60m
    # Two of its prompts have one right answer, however the kernels round.
    metrics:
      - {name: last_prime, pattern: '^Completion: .*2, 3, 5, 7, 11, 13, .*83, 89, (\d+)', min: 97, max: 97}
      - {name: sum, pattern: '^Completion: .*1 ?\+ ?2 ?\+ ?3 ?= ?(\d+)', min: 6, max: 6}
  - name: audit
    if: ${{ params.audit }}
    audit: {source: /etc/rocm_env.sh}

publish:
  to: ${{ params.to }}
  tags: ["nightly_${{ date }}${{ time }}${{ inputs.atom.branch_suffix }}"]
  floating: [{tag: "${{ params.push_tag }}", if: "${{ inputs.atom.on_default_branch }}"}]
  require-gpus: [{split: "${{ params.require_gpus }}"}]
