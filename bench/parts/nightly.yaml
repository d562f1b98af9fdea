# The job that bench/nightly times.
graft: 1
params: {base: "", to: "", wheel: "", source: "", check: ""}
base: ${{ params.base }}
steps:
  - wheel: ${{ params.wheel }}
  - if: ${{ params.source }}
    git: {url: "${{ params.source }}", ref: main, to: /src/pytorch}
checks:
  - name: check
    if: ${{ params.check }}
    run: [sh, -c, "${{ params.check }}"]
publish:
  to: ${{ params.to }}
  tags: [fixed]
  floating: [nightly]
