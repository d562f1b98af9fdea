# The job that bench/nightly times.
graft: 1
params: {base: "", to: "", wheel: "", source: "", check: ""}
base: ${{ params.base }}
steps:
  - wheel: ${{ params.wheel }}
  - git: {url: "${{ params.source }}", ref: main, to: /src/pytorch}
checks:
  - name: matmul
    if: ${{ params.check }}
    run: [python, -c, "${{ params.check }}"]
publish:
  to: ${{ params.to }}
  tags: [fixed]
  floating: [nightly]
