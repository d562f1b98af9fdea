# ATOM's image, with ATOM's sources replaced by a commit or by a local checkout.
graft: 1
name: atom-source

params:
  source: https://github.com/ROCm/ATOM.git    # or the path of a checkout
  commit: ""            # full, short, a tag or a branch; empty for HEAD, with a checkout's edits
  base: docker.io/rocm/atom-dev:latest
  to: ""                # empty for the local store
  push_tag: latest

inputs:
  base:
    image: ${{ params.base }}

base: ${{ inputs.base.image }}

steps:
  # ATOM is an editable install, so new sources take effect as they are. What its build left
  # among the old ones stays: the Rust parts in atom/mesh are not rebuilt.
  - git:
      url: ${{ params.source }}
      ref: ${{ params.commit }}
      uncommitted: true
      to: /app/ATOM
      keep: [atom/_version.py, atom/mesh/target, "*.egg-info"]

container:
  options: >-
    --ipc=host --cap-add=SYS_PTRACE --security-opt seccomp=unconfined
    --ulimit memlock=-1 --ulimit stack=67108864

checks:
  - name: sources
    run: |
      python -c '
      import importlib.util
      origin = importlib.util.find_spec("atom").origin
      print(origin)
      assert origin.startswith("/app/ATOM/"), "atom does not come from the new sources"'
      python -m compileall -q -x /mesh/target/ /app/ATOM/atom

publish:
  to: ${{ params.to }}
  floating: ["${{ params.push_tag }}"]
