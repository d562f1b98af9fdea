# Publishes PyTorch's ROCm nightly: built once on a hosted runner, proved on each kind of GPU, and
# only then tagged. A slow night gets its dated tag alone, and a bad one is explained.
# docs/guides/nightly.md says what to change.
name: Nightly

on:
  schedule:
    - cron: "0 7 * * *"
  workflow_dispatch:
    inputs:
      commit:
        description: PyTorch's commit, or empty for the newest green one
      accept:
        description: Measurements whose change was meant, as in resnet50/*

permissions:
  contents: read

concurrency: nightly # one writer for the tags and the history

jobs:
  stage:
    runs-on: ubuntu-24.04
    steps:
      - uses: example/graft@main
        with:
          package: ${{ vars.GRAFT_PACKAGE }}
          username: ${{ vars.DOCKER_USERNAME }}
          password: ${{ secrets.DOCKER_TOKEN }}
          registry: ${{ vars.REGISTRY || 'docker.io' }}
          run: publish pytorch-nightly --stage
          arguments: |
            --set=to=${{ vars.IMAGE }}
            --set=commit=${{ inputs.commit }}
            --set=require_gpus=gfx942 gfx950
            ${{ vars.GRAFT_ARGUMENTS }}
      - uses: actions/upload-artifact@v4
        with: {name: stage, path: graft-results/stage.json, overwrite: true}

  check:
    needs: stage
    strategy:
      fail-fast: false
      matrix:
        gpu: [gfx942, gfx950]
    runs-on: [self-hosted, "${{ matrix.gpu }}"]
    steps:
      - name: Clear what an earlier job left on this runner
        run: rm -rf graft-results history.json
      - uses: actions/download-artifact@v4
        with: {name: stage}
      - uses: actions/cache/restore@v4
        with: {path: history.json, key: graft-history-, restore-keys: graft-history-}
      - uses: example/graft@main
        env:
          HF_TOKEN: ${{ secrets.HF_TOKEN }} # for checks that download a model
        with:
          package: ${{ vars.GRAFT_PACKAGE }}
          run: check stage.json --history history.json --jobs 8
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with: {name: "results-${{ matrix.gpu }}", path: graft-results, overwrite: true}
      - name: Keep the runner's store small
        if: ${{ !cancelled() }}
        run: graft gc --max-size 300g

  report:
    needs: [stage, check]
    if: ${{ !cancelled() && needs.stage.result == 'success' }}
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/download-artifact@v4
        with: {pattern: results-*, path: results}
      - uses: actions/cache/restore@v4
        with: {path: history.json, key: graft-history-, restore-keys: graft-history-}
      - uses: example/graft@main
        with:
          package: ${{ vars.GRAFT_PACKAGE }}
          run: report results --history history.json --record -o report.html
          arguments: ${{ inputs.accept && format('--accept={0}', inputs.accept) }}
      - uses: actions/cache/save@v4
        if: ${{ !cancelled() }}
        with: {path: history.json, key: "graft-history-${{ github.run_id }}-${{ github.run_attempt }}"}
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: report
          overwrite: true
          path: |
            report.html
            history.json
            results/*/logs

  # This runs after a failed check too. It then moves no tag, says why, and records the verdict.
  # It follows the report, so that a change which was accepted there holds nothing back.
  promote:
    needs: [stage, report]
    if: ${{ !cancelled() && needs.stage.result == 'success' }}
    runs-on: ubuntu-24.04
    outputs:
      image: ${{ steps.promote.outputs.image }}
    steps:
      - uses: actions/download-artifact@v4
        with: {name: stage}
      - uses: actions/download-artifact@v4
        with: {pattern: results-*, path: results}
      - uses: actions/cache/restore@v4
        with: {path: history.json, key: graft-history-, restore-keys: graft-history-}
      - uses: example/graft@main
        id: promote
        with:
          package: ${{ vars.GRAFT_PACKAGE }}
          username: ${{ vars.DOCKER_USERNAME }}
          password: ${{ secrets.DOCKER_TOKEN }}
          registry: ${{ vars.REGISTRY || 'docker.io' }}
          run: promote stage.json results --history history.json

  triage:
    needs: [check, report]
    if: ${{ !cancelled() && needs.check.result == 'failure' }}
    strategy:
      fail-fast: false
      matrix:
        gpu: [gfx942, gfx950]
    runs-on: [self-hosted, "${{ matrix.gpu }}"]
    steps:
      - name: Clear what an earlier job left on this runner
        run: rm -rf night history.json triage.md
      - uses: actions/download-artifact@v4
        with: {name: "results-${{ matrix.gpu }}", path: night}
      - uses: actions/cache/restore@v4
        with: {path: history.json, key: graft-history-, restore-keys: graft-history-}
      - uses: example/graft@main
        env:
          HF_TOKEN: ${{ secrets.HF_TOKEN }}
        with:
          package: ${{ vars.GRAFT_PACKAGE }}
          run: triage night --history history.json --recipe pytorch-nightly --gpu ${{ matrix.gpu }} --jobs 8 -o triage.md
          arguments: ${{ vars.GRAFT_ARGUMENTS }}
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with: {name: "triage-${{ matrix.gpu }}", path: triage.md, overwrite: true}

  prune:
    needs: promote
    if: vars.REGISTRY != 'ghcr.io' # it deletes only through GitHub's packages API
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/cache/restore@v4
        with: {path: history.json, key: graft-history-, restore-keys: graft-history-}
      - uses: example/graft@main
        with:
          package: ${{ vars.GRAFT_PACKAGE }}
          username: ${{ vars.DOCKER_USERNAME }}
          password: ${{ secrets.DOCKER_TOKEN }}
          registry: ${{ vars.REGISTRY || 'docker.io' }}
          run: prune --match nightly[-_]* --match graft-stage-* --keep 30 --history history.json --yes
          arguments: ${{ vars.IMAGE }}
