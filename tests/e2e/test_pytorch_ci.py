"""The `pytorch-ci` input: from a commit or a branch to an image and a bundle."""

import random

import pytest

from helpers.archives import zip_of
from helpers.git import git
from helpers.pytorch import ENVIRONMENT, REPO, STEM, build_job, workflow

TRUNK = ".github/workflows/trunk.yml"


@pytest.fixture
def ci(graft, pytorch):
    class Input:
        def recipe(self, *steps, **keys):
            return graft.recipe("${{ inputs.ci.image }}", *steps, inputs={"ci": {"pytorch-ci": pytorch.input | keys}})

        def resolve(self, **keys):
            return graft.json("resolve", self.recipe(**keys))["inputs"]["ci"]

        def fails(self, saying, **keys):
            return graft.fails("resolve", self.recipe(**keys), saying=saying)

    return Input()


def test_the_image_comes_from_the_tree_id_and_the_bundle_from_the_run(ci, pytorch, github, s3):
    head = pytorch.commit({".ci/other": "does not change the image"})
    run = pytorch.run()
    assert ci.resolve() == {
        "kind": "pytorch-ci",
        "commit": head,
        "short": head[:7],
        "committed": "2023-11-14T22:13:22Z",
        "run": run,
        "build_environment": ENVIRONMENT,
        "artifact": f"{s3.url}/{REPO}/{run}/{ENVIRONMENT}/artifacts.zip",
        "image": f"{pytorch.images.name}:{pytorch.tag}@{pytorch.images.tags()[pytorch.tag]}",
    }
    assert len(github.requests) == 5 and not s3.seen("GET")


def test_a_commit_may_be_full_short_a_tag_or_a_branch(ci, pytorch):
    wanted = pytorch.head
    git(pytorch.directory, "tag", "-a", "-m", "A tag", "v2.9.0-rc1")
    git(pytorch.directory, "branch", "release/2.9")
    pytorch.run()
    pytorch.commit({TRUNK: workflow(build_job(environment="rocm-renamed-since"))})
    for spelling in (wanted, wanted[:8], "v2.9.0-rc1", "release/2.9"):
        found = ci.resolve(commit=spelling)
        assert (found["commit"], found["build_environment"]) == (wanted, ENVIRONMENT)


def test_each_newer_commit_is_passed_over_with_its_reason(graft, ci, pytorch, github):
    usable = pytorch.head
    pytorch.run()
    reasons = {}
    reasons[pytorch.commit({".ci/docker/Dockerfile": "FROM b"}, stem=None)] = "there is no image"
    pytorch.run()
    reasons[pytorch.commit({".ci/docker/Dockerfile": "FROM c"})] = "there is no wheel bundle"
    pytorch.run(bundle=None)
    reasons[pytorch.commit({TRUNK: workflow()})] = "no ROCm build"
    pytorch.run()
    reasons[pytorch.commit({TRUNK: "jobs: [a"})] = "trunk.yml at"
    pytorch.run()
    for state, reason in [("failure", "not passed"), ("cancelled", "not passed"), ("queued", "not finished")] * 10:
        reasons[pytorch.commit({TRUNK: workflow(build_job())})] = reason
        pytorch.run(state)
    pytorch.run(event="pull_request")  # from a fork's main
    reasons[pytorch.commit()] = "has not run"

    result = graft.run("resolve", ci.recipe())
    assert f"ci.commit = {usable}" in result.stdout
    lines = result.stderr.splitlines()
    assert len(lines) == len(reasons) and len(github.requests) < 20
    for line, (commit, reason) in zip(lines, reversed(reasons.items()), strict=True):
        assert line.startswith(f"passed over {commit[:7]}") and reason in line


def test_require_build_takes_a_red_run_whose_rocm_build_passed(ci, pytorch, github):
    green = pytorch.head
    pytorch.run()
    red = pytorch.commit()
    pytorch.run("failure")
    pytorch.commit()
    pytorch.run(
        "failure",
        jobs={
            f"{ENVIRONMENT} / build": "failure",
            f"{ENVIRONMENT} / test (1)": "success",
            f"{ENVIRONMENT}-other / build": "success",
        },
    )
    for _ in range(5):
        pytorch.commit()
        pytorch.run("in_progress", bundle=None)
    assert ci.resolve(require="build")["commit"] == red and len(github.requests) < 20
    assert ci.resolve()["commit"] == green
    assert ci.resolve(commit=red)["commit"] == red
    ci.fails([red, "has not passed", "'require'"], commit=red, require="run")
    ci.fails(f"its job '{ENVIRONMENT} / build' has not passed (failure)", commit=f"{pytorch.head}~5")


def test_of_a_commits_runs_the_newest_with_a_bundle_counts(ci, pytorch):
    pytorch.run()
    wanted = pytorch.run(
        "failure",
        event="schedule",
        jobs={f"{ENVIRONMENT} / build": "skipped", f"{ENVIRONMENT} / build-osdc": "success"},
    )
    pytorch.run(bundle=None, event="workflow_dispatch")
    pytorch.run("queued", bundle=None)
    assert ci.resolve(commit=pytorch.head)["run"] == wanted


@pytest.mark.parametrize("shuffled", [False, True])
def test_runs_are_paged_and_sorted_by_their_commits(ci, pytorch, github, shuffled):
    old = pytorch.head
    pytorch.run()
    wanted = pytorch.commit()
    pytorch.run()
    pytorch.run(commit=old, event="schedule")
    pytorch.commit()
    for _ in range(20):
        pytorch.run("cancelled")
    github.largest_page = 5
    if shuffled:
        github.order = lambda runs: random.Random(3).sample(runs, len(runs))
    assert ci.resolve()["commit"] == wanted


def test_several_builds_are_listed_and_never_guessed(ci, pytorch):
    pytorch.run()
    pytorch.commit({TRUNK: workflow(build_job(), build_job("other", environment="linux-rocm-mi200"))})
    pytorch.run(environment="linux-rocm-mi200")
    ci.fails([ENVIRONMENT, "linux-rocm-mi200", "set 'job'"])
    assert ci.resolve(job="*mi200")["commit"] == pytorch.head
    ci.fails(["matches '*mi900'", "linux-rocm-mi200"], job="*mi900", commit="main")


def test_a_bundle_that_missed_s3_is_taken_from_github(graft, ci, pytorch, github, target, buildah):
    pytorch.run(bundle=None, artifacts={ENVIRONMENT: zip_of({"artifacts.zip": zip_of({"dist/a": "inside"})})})
    graft.run(
        "build", ci.recipe({"unpack": {"from": "${{ inputs.ci.artifact }}", "to": "/p"}}), "--push", "-t", target.name
    )
    assert (buildah.files(target.name) / "p/dist/a").read_text() == "inside"


def test_split_builds_and_other_buckets_change_the_key(ci, pytorch, s3):
    pytorch.commit({TRUNK: workflow(build_job(more_with="use_split_build: true\n      s3-bucket: other"))})
    url = s3.put(f"other/{REPO}/{pytorch.run(bundle=None)}/{ENVIRONMENT}-experimental-split-build/artifacts.zip", "zip")
    assert ci.resolve(artifacts=f"{s3.url}/gha-artifacts/")["artifact"] == url


def test_a_whole_image_name_is_used_as_it_is(ci, pytorch, base):
    pytorch.commit({TRUNK: workflow(build_job(image=f"{base.name}:latest"))})
    pytorch.run()
    assert ci.resolve()["image"] == f"{base.name}:latest@{base.tags()['latest']}"


def test_a_called_workflows_run_belongs_to_its_caller(ci, pytorch):
    pytorch.commit(
        {
            ".github/workflows/called.yml": workflow(build_job(), on="{workflow_call: }"),
            TRUNK: workflow("\n  outer:\n    uses: ./.github/workflows/called.yml\n"),
        }
    )
    run = pytorch.run(
        "failure",
        jobs={f"outer / {ENVIRONMENT} / build": "success"},
        referenced_workflows=[{"path": f"{REPO}/.github/workflows/called.yml@{pytorch.head}"}],
    )
    assert ci.resolve(workflow="called.yml", commit="main")["run"] == run
    assert ci.resolve(require="build")["run"] == run
    ci.fails("set 'workflow' to one of those", workflow="called.yml")


def test_what_is_missing_is_named_with_where_it_was_sought(graft, ci, pytorch, s3, target):
    ci.fails([REPO, "no commit, tag or branch 'f00dface'", "pushed"], commit="f00dface")
    ci.fails("no commit, tag or branch '../../x'", commit="../../x")
    ci.fails("no commit, tag or branch 'mian'", branch="mian")
    ci.fails(["no run of trunk.yml", pytorch.head], commit="main")
    ci.fails([".github/workflows/rocm.yml at", "renamed"], commit="main", workflow="rocm")
    run = pytorch.run(bundle=None, artifacts={ENVIRONMENT: b"x"}, expired=[ENVIRONMENT])
    ci.fails([f"{s3.url}/{REPO}/{run}/{ENVIRONMENT}/artifacts.zip", "has expired", "14 days"], commit="main")
    pytorch.commit({".ci/docker/Dockerfile": "FROM b"}, stem=None)
    pytorch.run()
    ci.fails([f"no image {pytorch.images.name}:{STEM}-", "main and release"], commit="main")
    pytorch.commit({TRUNK: workflow()})
    ci.fails([TRUNK, "no ROCm build", "another 'workflow'"], commit="main")


def test_the_search_gives_up_before_it_uses_up_the_rate_limit(ci, pytorch, github):
    for _ in range(120):
        pytorch.run(bundle=None, jobs={})
    ci.fails(["(giving up after 25)", "no wheel bundle"])
    assert len(github.requests) < 60
