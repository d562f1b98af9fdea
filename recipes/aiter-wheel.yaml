# ATOM's image, with its editable aiter replaced by the wheel of one aiter commit.
graft: 1
name: aiter-wheel

params:
  commit: ""            # full, short, a tag or a branch; empty for the newest wheel of main
  base: docker.io/rocm/atom-dev:latest
  python: 3.12          # the base's
  manifest: https://rocm.frameworks-nightlies.amd.com/whl-staging/gfx942-gfx950/main/latest.json
  repo: ROCm/aiter
  workflow: aiter-test.yaml
  event: push           # or pull_request, whose wheel is of the commit merged with main
  to: ""                # empty for the local store
  push_tag: latest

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

container:
  options: >-
    --ipc=host --cap-add=SYS_PTRACE --security-opt seccomp=unconfined
    --ulimit memlock=-1 --ulimit stack=67108864

checks:
  # Importing aiter needs a GPU, so this only asks Python where it would come from.
  - name: installed
    run: |
      python -c '
      import importlib.metadata, importlib.util, sysconfig
      origin = importlib.util.find_spec("aiter").origin
      print(importlib.metadata.version("amd-aiter"), origin)
      assert origin.startswith(sysconfig.get_path("platlib")), "aiter does not come from the wheel"'

publish:
  to: ${{ params.to }}
  # A commit's wheel may come from a run one day and from the manifest the next, as another image.
  tags: ["aiter-${{ inputs.aiter.short }}-${{ inputs.aiter.source }}-on-${{ inputs.base.short }}"]
  floating: ["${{ params.push_tag }}"]
