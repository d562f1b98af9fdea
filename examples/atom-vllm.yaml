# ATOM's vLLM image, on the very digest that atom-release has published:
#
#   graft publish examples/atom-vllm.yaml --set base="$(graft publish atom-release)"
graft: 1
name: atom-vllm

params:
  base: docker.io/rocm/atom-dev:latest
  source: https://github.com/ROCm/ATOM.git
  commit: ""
  # ATOM names these two in atom/plugin/vllm/vllm-version.env.
  vllm_commit: 6e448d0ea9bf3d88d898b65449ca6dc2aec170ac
  vllm_version: 0.27.1
  to: docker.io/rocm/atom-dev

inputs:
  atom:
    git: {url: "${{ params.source }}", ref: "${{ params.commit }}"}

base:
  dockerfile: ${{ inputs.atom.tree }}/docker/vllm_release.dockerfile
  context: ${{ inputs.atom.tree }}
  args:
    OOT_BASE_IMAGE: ${{ params.base }}
    VLLM_COMMIT: ${{ params.vllm_commit }}
    MAX_JOBS: 64

checks:
  - name: installed
    run: python -c 'import importlib.metadata as installed; print(installed.version("vllm"))'

publish:
  to: ${{ params.to }}
  tags: ["vllm-v${{ params.vllm_version }}-nightly_${{ date }}"]
  floating: [vllm-latest]
