name: graft
description: Add wheels and source trees to a huge container image, check it, and tag it

inputs:
  run:
    description: What follows "graft", cut at white space and never expanded. If empty, graft is only installed.
    default: ""
  arguments:
    description: More arguments, one a line, each exactly as it stands. Put values from expressions here.
    default: ""
  package:
    description: >-
      The path or URL of a .deb or a tarball from scripts/package. If empty, a graft on PATH is used,
      or else one is built from the action's own sources.
    default: ""
  package-sha256:
    description: If given, the package must have this hash.
    default: ""
  registry:
    description: Where to log in.
    default: docker.io
  username:
    description: If given, graft logs in for this step alone, and uses none of the runner's own logins.
    default: ""
  password:
    description: That user's password or token.
    default: ""
  github-token:
    description: For GitHub's API.
    default: ${{ github.token }}

outputs:
  image:
    description: NAME@sha256:...
    value: ${{ steps.graft.outputs.image }}
  digest:
    description: sha256:...
    value: ${{ steps.graft.outputs.digest }}
  tags:
    description: The tags that now name the image, with spaces between them.
    value: ${{ steps.graft.outputs.tags }}
  result:
    description: What graft printed to stdout, such as a matrix.
    value: ${{ steps.graft.outputs.result }}

runs:
  using: composite
  steps:
    - name: Install graft
      shell: bash
      env:
        INPUT_PACKAGE: ${{ inputs.package }}
        INPUT_PACKAGE_SHA256: ${{ inputs.package-sha256 }}
      run: exec "$GITHUB_ACTION_PATH/packaging/action/install"
    - name: Run graft
      id: graft
      if: inputs.run != ''
      shell: bash
      env:
        INPUT_RUN: ${{ inputs.run }}
        INPUT_ARGUMENTS: ${{ inputs.arguments }}
        INPUT_REGISTRY: ${{ inputs.registry }}
        INPUT_USERNAME: ${{ inputs.username }}
        INPUT_PASSWORD: ${{ inputs.password }}
        GITHUB_TOKEN: ${{ inputs.github-token }}
      run: exec "$GITHUB_ACTION_PATH/packaging/action/run"
