# The steps of the shipped pytorch-nightly recipe, with its inputs given directly.
graft: 1
params: {base: "", to: "", bundle: "", source: "", check: ""}
base: ${{ params.base }}
steps:
  - git: {url: "${{ params.source }}", ref: main, to: /src/pytorch, owner: "1000:1000"}
  - unpack: {from: "${{ params.bundle }}", exclude: ["dist/*.whl"], to: /src/pytorch, owner: "1000:1000"}
  - wheel: {from: "${{ params.bundle }}", match: dist/*.whl}
  - symlink: {path: /workspace/pytorch, target: /src/pytorch}
checks:
  - {name: check, run: [sh, -c, "${{ params.check }}"]}
publish:
  to: ${{ params.to }}
  tags: [fixed]
  floating: [nightly]
