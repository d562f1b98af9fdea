# PyTorch's ROCm CI image, with the checkout and the wheel of one commit, as CI tests it.
graft: 1
name: pytorch-nightly

params:
  commit: ""            # a commit id, tag or branch; empty for the newest usable one of `branch`
  run: ""               # one of that commit's runs, by its id
  branch: main          # where to look for the newest commit
  workflow: trunk.yml   # the workflow that builds the wheel
  job: ""               # a glob for the build environment, if the workflow has several ROCm builds
  require: ""           # what must have passed: run or build
  history: shallow      # shallow, or blobless for `git log` and `git checkout` inside the image
  repo: pytorch/pytorch    # the GitHub repository whose CI builds the wheel
  git_host: https://github.com    # where the repository is cloned from
  images: ghcr.io/pytorch/ci-image    # the repository of CI's images
  artifacts: https://gha-artifacts.s3.amazonaws.com    # the bucket that holds CI's builds
  to: docker.io/rocm/pytorch-nightly    # the repository to publish to; empty for the local store
  push_tag: nightly     # the floating tag that moves to the new image
  deps: true            # false installs nothing that the wheel needs, and accepts what is unmet
  audit: true           # false leaves out the audit of what the build added
  gpu: true             # false leaves out the checks that need a GPU
  require_gpus: ""      # such as "gfx942 gfx950": the GPU checks must pass on each

inputs:
  ci:
    pytorch-ci:
      repo: ${{ params.repo }}
      branch: ${{ params.branch }}
      workflow: ${{ params.workflow }}
      commit: ${{ params.commit }}
      run: ${{ params.run }}
      job: ${{ params.job }}
      require: ${{ params.require }}
      images: ${{ params.images }}
      artifacts: ${{ params.artifacts }}

base: ${{ inputs.ci.image }}

steps:
  - git:
      url: ${{ params.git_host }}/${{ params.repo }}.git
      ref: ${{ inputs.ci.commit }}
      history: ${{ params.history }}
      tags: false       # the wheel has its version, and the nearest tag is years back
      to: /var/lib/jenkins/pytorch
      owner: jenkins
  - unpack:
      from: ${{ inputs.ci.artifact }}
      exclude: ["dist/*.whl"]
      to: /var/lib/jenkins/pytorch
      owner: jenkins
  - wheel:
      from: ${{ inputs.ci.artifact }}
      match: dist/*.whl
      owner: jenkins
      deps: ${{ params.deps }}
  - symlink: {path: /workspace/pytorch, target: /var/lib/jenkins/pytorch}

config:
  # Not the top of the checkout, where `import torch` would find the unbuilt sources.
  workdir: /var/lib/jenkins/pytorch/test

container:
  options: >-
    --shm-size=8g --cap-add=SYS_PTRACE --security-opt seccomp=unconfined
    --ulimit stack=10485760:83886080 --ulimit core=0
  shell: [/bin/bash, -ec]

checks:
  - name: import
    mounts: [{from: shipped://check_import.py, to: /tmp/graft/check_import.py}]
    env: {COMMIT: "${{ inputs.ci.commit }}"}
    run: |
      if [ -f /etc/rocm_env.sh ]; then . /etc/rocm_env.sh; fi
      python /tmp/graft/check_import.py torch --distribution torch --commit "$COMMIT"
      python -c 'import torch; assert torch.version.hip, "this torch was not built for ROCm"'
  - name: smoke
    if: ${{ params.gpu }}
    smoke: {floors: {gfx90a: {bandwidth: 200}, gfx942: {bandwidth: 200}, gfx950: {bandwidth: 200}}}
  - name: resnet50
    if: ${{ params.gpu }}
    gpu: true
    mounts: [{from: shipped://resnet50.py, to: /tmp/graft/resnet50.py}]
    run: |
      if [ -f /etc/rocm_env.sh ]; then . /etc/rocm_env.sh; fi
      python /tmp/graft/resnet50.py
    timeout: 30m
    metrics:
      - {name: throughput, pattern: '^images per second: (\S+)', unit: images/s}
      - {name: loss, pattern: '^loss: (\S+)', better: lower, tolerance: 50%}
  - name: audit
    if: ${{ params.audit }}
    # The tests in the checkout's build directory find their libraries by paths that CI sets.
    audit: {source: /etc/rocm_env.sh, allow: ["/var/lib/jenkins/pytorch/build/**"]}

publish:
  to: ${{ params.to }}
  tags: ["nightly-${{ date }}-${{ inputs.ci.short }}"]
  floating: ["${{ params.push_tag }}"]
  require-gpus: [{split: "${{ params.require_gpus }}"}]
