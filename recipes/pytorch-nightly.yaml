# PyTorch's ROCm CI image, with the checkout and the wheel of one commit, as CI tests it.
graft: 1
name: pytorch-nightly

params:
  commit: ""            # full, short, a tag or a branch; empty for the newest usable one of `branch`
  run: ""               # one of that commit's runs, by its id
  branch: main
  workflow: trunk.yml
  job: ""               # a glob for the build environment, if the workflow has several ROCm builds
  require: ""           # what must have passed: run or build
  history: shallow      # or blobless, for `git log` and `git checkout` inside the image
  repo: pytorch/pytorch
  git_host: https://github.com
  images: ghcr.io/pytorch/ci-image
  artifacts: https://gha-artifacts.s3.amazonaws.com
  to: docker.io/rocm/pytorch-nightly
  push_tag: nightly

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
    run: |
      if [ -f /etc/rocm_env.sh ]; then . /etc/rocm_env.sh; fi
      python -c '
      import torch
      print(torch.__version__, torch.__file__)
      assert torch.version.hip, "this torch was not built for ROCm"'

publish:
  to: ${{ params.to }}
  tags: ["nightly-${{ date }}-${{ inputs.ci.short }}"]
  floating: ["${{ params.push_tag }}"]
