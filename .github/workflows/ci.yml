name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  ci:
    runs-on: ubuntu-24.04
    timeout-minutes: 45 # with empty caches it takes about 28 on two cores
    container:
      image: debian:12 # the packages are made on the oldest system that they serve
      options: --privileged --cgroupns=host # the tests start containers
      volumes: [/tmp, /var/tmp] # overlayfs cannot write to another overlayfs
    steps:
      - run: apt-get update && apt-get install -y bzip2 ca-certificates git procps zstd
      - uses: actions/checkout@v4
      - uses: actions/cache@v4
        with:
          key: graft-dev-${{ github.sha }}
          restore-keys: graft-dev-
          path: |
            ~/.cache/ccache
            ~/.cache/graft-dev/tidy
      - uses: mamba-org/setup-micromamba@v2
        with: {init-shell: none}
      - name: Let the tests' own copies of graft make user namespaces
        run: sysctl --ignore kernel.apparmor_restrict_unprivileged_userns=0
      - run: .ci/run
