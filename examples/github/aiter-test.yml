# Tests a commit of aiter under ATOM. One build feeds a job for each model, and what fails is run
# again to tell a real failure from a flaky one. docs/github-actions.md says what to change.
name: ATOM test

on:
  push:
    branches: [main]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  build:
    runs-on: [self-hosted, builder] # pip runs inside the base, which needs room to be unpacked
    outputs:
      image: ${{ steps.stage.outputs.image }}
      matrix: ${{ steps.matrix.outputs.result }}
    steps:
      - uses: example/graft@main
        id: stage
        with:
          package: ${{ vars.GRAFT_PACKAGE }}
          username: ${{ vars.DOCKER_USERNAME }}
          password: ${{ secrets.DOCKER_TOKEN }}
          registry: ${{ vars.REGISTRY || 'docker.io' }}
          run: publish aiter-source --stage --no-attest
          arguments: |
            --set=to=${{ vars.IMAGE }}
            --set=source=${{ github.server_url }}/${{ github.repository }}.git
            --set=commit=${{ github.sha }}
            ${{ vars.GRAFT_ARGUMENTS }}
      - uses: example/graft@main
        id: matrix
        with:
          run: matrix graft-results/stage.json --only accuracy
      - uses: actions/upload-artifact@v4
        with: {name: stage, path: graft-results/stage.json, overwrite: true}

  test:
    needs: build
    name: ${{ matrix.cell }}
    strategy:
      fail-fast: false
      matrix: ${{ fromJSON(needs.build.outputs.matrix) }}
    runs-on: ${{ matrix.runner }}
    steps:
      - name: Clear what an earlier job left on this runner
        run: rm -rf graft-results
      - uses: actions/download-artifact@v4
        with: {name: stage}
      - uses: example/graft@main
        env:
          HF_TOKEN: ${{ secrets.HF_TOKEN }}
        with:
          package: ${{ vars.GRAFT_PACKAGE }}
          run: check stage.json
          arguments: --where=${{ matrix.where }}
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with: {name: "results-${{ strategy.job-index }}", path: graft-results, overwrite: true}

  report:
    needs: [build, test]
    if: ${{ !cancelled() && needs.build.result == 'success' }}
    runs-on: ubuntu-24.04
    outputs:
      reruns: ${{ steps.choose.outputs.reruns }}
    steps:
      - uses: actions/download-artifact@v4
        with: {pattern: results-*, path: results}
      - name: Choose the jobs whose cell failed
        id: choose
        env:
          MATRIX: ${{ needs.build.outputs.matrix }}
        run: |
          failed=$(jq -s '[.[].checks[] | select(.status == "failed") | .cell]' results/*/result.json)
          reruns=$(jq -c --argjson failed "$failed" \
            '[.include | to_entries[] | .value + {index: .key} | select(.cell | IN($failed[]))]' <<<"$MATRIX")
          echo "reruns=$reruns" >>"$GITHUB_OUTPUT"
      - uses: example/graft@main
        with:
          package: ${{ vars.GRAFT_PACKAGE }}
          run: report results --only accuracy

  rerun:
    needs: report
    if: ${{ !cancelled() && needs.report.outputs.reruns && needs.report.outputs.reruns != '[]' }}
    name: Rerun ${{ matrix.cell }}
    strategy:
      fail-fast: false
      matrix:
        include: ${{ fromJSON(needs.report.outputs.reruns) }}
    runs-on: ${{ matrix.runner }}
    steps:
      - name: Clear what an earlier job left on this runner
        run: rm -rf graft-results first
      - uses: actions/download-artifact@v4
        with: {name: "results-${{ matrix.index }}", path: first}
      - uses: example/graft@main
        env:
          HF_TOKEN: ${{ secrets.HF_TOKEN }}
        with:
          package: ${{ vars.GRAFT_PACKAGE }}
          run: rerun first --repeat 2
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with: {name: "rerun-${{ matrix.index }}", path: graft-results/rerun, overwrite: true}
