"""The `git`, `url`, `image`, `github-run` and `wheel-manifest` inputs, and GitHub's limits."""

import hashlib
import json
import os
import signal
import time

import pytest

from helpers.archives import file, symlink, tar, wheel, zip_of
from helpers.git import commit, git
from helpers.github import json_reply, stamp
from helpers.server import Once, Reply

REPO = "ROCm/aiter"
RUNS = {"repo": REPO, "workflow": "test.yaml", "artifact": "whl-*-py3.12"}


def recipe_with(graft, kind, request, *steps, base="scratch", **keys):
    return graft.recipe(base, *steps, inputs={"it": {kind: request}}, **keys)


def resolved(graft, kind, request):
    return graft.json("resolve", recipe_with(graft, kind, request))["inputs"]["it"]


def test_a_git_input_gives_its_commit_and_its_tree(graft, base, built):
    head = commit(graft.directory / "repo", {"a/b.txt": "committed", "c": ""})
    graft.write("repo/a/b.txt", "edited")
    assert resolved(graft, "git", {"url": "repo", "ref": "main"}) == {
        "on_default_branch": "true",
        "branch_suffix": "",
        "kind": "git",
        "url": "repo",
        "commit": head,
        "short": head[:7],
        "committed": "2023-11-14T22:13:20Z",
        "tree": "input://it",
    }
    root = built(
        base,
        {"copy": {"from": "${{ inputs.it.tree }}/a", "to": "/a"}},
        {"copy": {"from": "${{ inputs.it.tree }}", "to": "/all"}},
        inputs={"it": {"git": {"url": "repo"}}},
    )
    assert (root / "a/b.txt").read_text() == "committed" and sorted(os.listdir(root / "all")) == ["a", "c"]
    graft.fails(
        "resolve",
        recipe_with(graft, "git", {"url": "repo", "ref": "1" * 40}),
        saying=["input 'it'", "has no commit 1111"],
    )


@pytest.mark.parametrize("path", ["link", "link/secret", "*/secret", "../../../../host"])
def test_nothing_of_the_host_is_reached_through_an_inputs_tree(graft, path):
    graft.write("host/secret", "hush")
    (graft.directory / "repo").mkdir()
    (graft.directory / "repo/link").symlink_to(graft.directory / "host")
    commit(graft.directory / "repo", {})
    step = {"copy": {"from": "${{ inputs.it.tree }}/" + path, "to": "/a"}}
    graft.fails("build", recipe_with(graft, "git", {"url": "repo"}, step), saying="leads out of the input's tree")


def test_an_input_may_use_those_before_it(graft, s3):
    head = commit(graft.directory / "repo", {})
    url = s3.put(f"{head}.tar", "x")
    inputs = {"src": {"git": {"url": "repo"}}, "file": {"url": s3.url + "/${{ inputs.src.commit }}.tar"}}
    assert graft.json("resolve", graft.recipe("scratch", inputs=inputs))["inputs"]["file"]["url"] == url


def test_a_url_input_is_pinned_without_a_download_and_may_have_a_checksum(graft, s3):
    data = tar(file("a"))
    url = s3.put("a.tar", data)
    assert resolved(graft, "url", url + "?signature=hush") == {
        "kind": "url",
        "url": url,
        "file": "a.tar",
        "size": str(len(data)),
        "etag": f'"{hashlib.md5(data).hexdigest()}"',
        "sha256": "",
    }
    assert not s3.seen("GET")
    step = {"unpack": {"from": "${{ inputs.it.url }}", "to": "/u"}}
    graft.run("build", recipe_with(graft, "url", {"url": url, "sha256": hashlib.sha256(data).hexdigest()}, step))
    graft.fails(
        "build", recipe_with(graft, "url", {"url": url, "sha256": "0" * 64}, step), status=1, saying="SHA-256 was 0000"
    )


@pytest.mark.parametrize(
    "floating, same, dated",
    [
        (
            "latest",
            ["nightly_202612231348", "nightly_202612221348", "nightly_202612241348-branch"],
            "nightly_202612231348",
        ),
        (
            "vllm-latest",
            ["vllm-v0.9-nightly_20261220", "vllm-v0.10-nightly_20261221", "vllm-v1-nightly_20261222-x"],
            "vllm-v0.10-nightly_20261221",
        ),
        ("nightly", ["nightly-20261220-abc1234"], "nightly-20261220-abc1234"),
        ("latest", ["custom"], "latest"),
    ],
)
def test_an_image_input_finds_the_dated_tag_by_head_alone(graft, upstream, serve, floating, same, dated):
    repository, proxy = upstream.repository(), serve(upstream)
    for tag in [floating, *same]:
        digest = repository.put_image([tar(file("a"))], tag)["digest"]
    for day in range(10, 31):
        repository.put_image([tar(file("other"))], f"nightly_202612{day}0000")
    names = sorted(repository.tags())

    def paged(request):
        if request.path.endswith("/tags/list"):
            rest = [name for name in names if name > request.query.get("last", [""])[0]]
            link = {"Link": f'<{request.path}?last={rest[4]}>; rel="next"'} if rest[5:] else {}
            return json_reply({"tags": rest[:5]}, **link)

    proxy.rules.append(paged)
    name = proxy.name(repository)
    assert resolved(graft, "image", f"{name}:{floating}") == {
        "kind": "image",
        "image": f"{name}:{dated}@{digest}",
        "name": name,
        "tag": dated,
        "digest": digest,
        "short": digest[7:19],
    }
    assert not proxy.seen("GET", "/manifests/")


def test_an_image_input_does_without_the_list_of_tags_but_not_without_the_tag(graft, upstream, base, serve):
    proxy = serve(upstream)
    proxy.rules.append(lambda request: "/tags/list" in request.path and Reply(403))
    result = graft.run("resolve", recipe_with(graft, "image", proxy.name(base)))
    assert f":latest@{base.tags()['latest']}" in result.stdout and "cannot tell which dated tag" in result.stderr
    graft.fails("resolve", recipe_with(graft, "image", f"{base.name}:absent"), saying=":absent was not found")


@pytest.fixture
def aiter(graft, github, s3, make_base):
    class Aiter:
        base = make_base(tar(file("usr/local/bin/python3.12"), symlink("usr/local/bin/python", "python3.12"))).name
        manifest = {"url": f"{s3.url}/staging/main/latest.json", "python": "cp312", "fallback": RUNS}
        count = 0

        def commit(self):
            self.count += 1
            self.head = commit(github.root / REPO, {}, 1_700_000_000 + self.count)
            path = wheel(
                graft.directory / "dist",
                "amd_aiter",
                f"1+g{self.head[:7]}",
                {"aiter.py": self.head},
                tag="cp312-none-any",
            )
            self.wheel = {path.name: path.read_bytes()}
            return self.head

        def run(self, **options):
            artifacts = {"whl-1-py3.10": b"other", "whl-1-py3.12": zip_of(self.wheel)}
            return str(github.add_run(REPO, "test.yaml", self.head, **{"artifacts": artifacts, **options}))

        def upload(self, at, **fields):
            ((name, data),) = self.wheel.items()
            entry = {"wheel_name": name, "wheel_url": s3.put(f"staging/{name}", data)}
            document = {
                "branch": "main",
                "commit": self.head,
                "timestamp": stamp(at),
                "wheels": {"cp312": entry},
                **fields,
            }
            for folder in ("main", f"commits/{self.head}"):
                s3.put(f"staging/{folder}/latest.json", json.dumps(document))
            return entry

        def recipe(self, kind, request):
            return recipe_with(graft, kind, request, {"wheel": "${{ inputs.it.artifact }}"}, base=self.base)

    return Aiter()


def test_a_run_input_takes_the_newest_unexpired_artifact(graft, github, aiter, target, buildah):
    older = aiter.commit()
    aiter.run()
    wanted = aiter.commit()
    run = aiter.run(state="failure")
    for options in [{"expired": ["whl-1-py3.12"]}, {"artifacts": {}}, {"event": "pull_request"}, {"branch": "side"}]:
        aiter.commit()
        aiter.run(**options)
    github.largest_page = 1
    found = resolved(graft, "github-run", RUNS)
    assert (found["commit"], found["run"], found["artifact_name"]) == (wanted, run, "whl-1-py3.12")
    assert resolved(graft, "github-run", RUNS | {"require": "run"})["commit"] == older
    assert resolved(graft, "github-run", RUNS | {"commit": older[:7]})["commit"] == older
    assert not github.blobs.requests

    github.blobs.rules.append(Once(lambda _: True, lambda _: Reply(403)))  # the signed URL has run out
    graft.run("build", aiter.recipe("github-run", RUNS), "--push", "-t", target.name)
    assert (buildah.files(target.name) / "usr/local/lib/python3.12/site-packages/aiter.py").read_text() == wanted
    assert len(github.seen("GET", "/zip")) == 2
    assert all("Authorization" in request.headers for request in github.requests)
    assert not any("Authorization" in request.headers for request in github.blobs.requests)
    assert "hush" not in json.dumps(target.config())


def test_a_missing_artifact_or_token_is_explained(graft, github, aiter):
    aiter.commit()
    aiter.run()
    assert (
        "needs GITHUB_TOKEN" in graft.run("resolve", aiter.recipe("github-run", RUNS), env={"GITHUB_TOKEN": ""}).stderr
    )
    graft.fails("resolve", aiter.recipe("github-run", RUNS | {"event": "schedule"}), saying="with the event schedule")
    graft.fails(
        "build",
        aiter.recipe("github-run", RUNS),
        env={"GITHUB_TOKEN": ""},
        saying=["/zip answered 401", "set GITHUB_TOKEN"],
    )
    graft.run("build", "recipe.yaml", env={"GITHUB_TOKEN": "", "GH_TOKEN": github.TOKEN})
    result = graft.fails(
        "build", "recipe.yaml", env={"GITHUB_TOKEN": "wr0ng"}, saying=["Bad credentials", "token is valid"]
    )
    assert "wr0ng" not in result.stderr
    graft.fails(
        "build", aiter.recipe("github-run", RUNS | {"artifact": "whl-*"}), saying=["several artifacts", "whl-1-py3.10"]
    )
    graft.fails(
        "build", aiter.recipe("github-run", RUNS | {"artifact": "x"}), saying=["no artifact 'x'", "it has whl-1-py3.12"]
    )
    graft.fails(
        "build",
        aiter.recipe("github-run", RUNS | {"repo": "a/b"}),
        saying="repos/a/b/actions/workflows/test.yaml/runs answered 404",
    )

    graft.run("resolve", aiter.recipe("github-run", RUNS), "-o", "lock.json")
    github.runs[0]["artifacts"][1]["expired"] = True
    graft.fails(
        "build",
        "recipe.yaml",
        saying=[f"test.yaml in {REPO} for the branch main", "whl-1-py3.12 has expired", "newer commit"],
    )
    graft.fails("build", "recipe.yaml", "--lock", "lock.json", saying="has expired")


def test_the_token_follows_no_link_to_another_host(graft, github, aiter, serve):
    aiter.commit()
    other = serve()
    other.rules.append(lambda _: json_reply({"workflow_runs": []}))
    github.rules.append(lambda _: json_reply({"workflow_runs": []}, Link=f'<http://{other.host}/page2>; rel="next"'))
    graft.fails("resolve", aiter.recipe("github-run", RUNS), saying="there is no run")
    graft.run("resolve", recipe_with(graft, "url", f"http://{other.host}/api/v3/repos/a/b/actions/artifacts/1/zip"))
    assert len(other.requests) == 2 and not any("Authorization" in request.headers for request in other.requests)


@pytest.mark.parametrize("status", [403, 429])
def test_both_rate_limits_are_waited_out(graft, github, aiter, status):
    aiter.commit()
    aiter.run()
    earliest = []

    def limit(request):
        assert time.time() >= max(earliest, default=0)
        if len(github.requests) == 1:
            earliest.append(time.time() + 1)
            return json_reply({"message": "You have exceeded a secondary rate limit."}, status, retry_after=1)
        if len(github.requests) == 3:
            earliest.append(int(time.time()) + 2)
            return json_reply(
                {"message": "API rate limit exceeded"}, status, x_ratelimit_remaining=0, x_ratelimit_reset=earliest[-1]
            )

    github.rules.append(limit)
    assert resolved(graft, "github-run", RUNS)["commit"] == aiter.head and len(github.requests) == 5


def test_a_secondary_limit_without_a_time_gets_a_minute(graft, github, aiter):
    github.rules.append(lambda _: json_reply({"message": "You have exceeded a secondary rate limit."}, 403))
    process = graft.start("resolve", aiter.recipe("github-run", RUNS))
    assert "trying again in 60.0 s" in process.stderr.readline()
    process.send_signal(signal.SIGINT)
    process.communicate(timeout=10)
    assert (process.returncode, len(github.requests)) == (130, 1)


def test_a_long_rate_limit_or_a_refusal_fails_at_once(graft, github, aiter, target):
    reset = int(time.time()) + 1800
    github.rules.append(
        lambda _: json_reply(
            {"message": "API rate limit exceeded"}, 403, x_ratelimit_remaining=0, x_ratelimit_reset=reset
        )
    )
    recipe = recipe_with(graft, "github-run", RUNS, publish={"to": target.name, "tags": ["t"]})
    graft.fails(
        "publish",
        recipe,
        env={"GITHUB_TOKEN": ""},
        status=1,
        saying=[f"used up until {stamp(reset)}", "/runs", "set GITHUB_TOKEN"],
    )
    github.rules = [lambda _: json_reply({"message": "Resource not accessible"}, 403, x_ratelimit_remaining=12)]
    graft.fails("publish", recipe, saying="Resource not accessible")
    assert len(github.requests) == 2 and target.all_tags() == {}


def test_a_manifest_is_used_until_a_newer_run_makes_it_stale(graft, aiter, s3):
    def source(**keys):
        found = resolved(graft, "wheel-manifest", aiter.manifest | keys)
        return found["source"], found["commit"]

    first = aiter.commit()
    aiter.run(created=1000)
    aiter.upload(at=2000)
    assert source() == ("manifest", first)
    assert "ts" in s3.requests[0].query and s3.requests[0].headers["Cache-Control"] == "no-cache"
    graft.run("build", aiter.recipe("wheel-manifest", aiter.manifest))  # the "+" in its name is escaped

    second = aiter.commit()
    aiter.run(created=1500)
    assert source() == ("manifest", first)  # it was written after that run began
    third = aiter.commit()
    aiter.run(created=3000)
    assert source() == ("run", third)
    assert source(commit=first[:7]) == ("manifest", first)
    assert source(commit=second) == ("run", second)


def test_a_manifest_may_name_one_wheel_with_its_url_escaped_already(graft, aiter, github):
    aiter.commit()
    entry = aiter.upload(at=1)
    aiter.upload(at=1, wheels={}, **entry | {"wheel_url": entry["wheel_url"].replace("+", "%2B")})
    alone = {"url": aiter.manifest["url"], "python": "cp312"}
    graft.run("build", aiter.recipe("wheel-manifest", alone))
    graft.fails(
        "build",
        aiter.recipe("wheel-manifest", alone | {"python": "cp310"}),
        saying=["latest.json", "no wheel for cp310"],
    )
    graft.fails("build", aiter.recipe("wheel-manifest", alone | {"commit": "abc1234"}), saying="all 40 digits")
    assert not github.requests


@pytest.mark.parametrize(
    "fields, saying",
    [
        ({"branch": "side"}, "of the branch side"),
        ({"timestamp": "today"}, "'timestamp'"),
        ({"wheels": None}, "no wheel for cp312"),
        ({"commit": None}, "malformed"),
        ({"wheels": {"cp312": {"wheel_url": "gone-1-cp312-none-any.whl"}}}, "answered 403"),
    ],
    ids=str,
)
def test_a_bad_manifest_falls_back_to_the_run(graft, aiter, fields, saying):
    aiter.commit()
    aiter.upload(at=2_000_000_000, **fields)
    graft.fails(
        "resolve", aiter.recipe("wheel-manifest", aiter.manifest), saying=[saying, "there is no run of test.yaml"]
    )
    aiter.run()
    result = graft.run("resolve", "recipe.yaml")
    assert "it.source = run" in result.stdout and saying in result.stderr


def test_a_floating_tag_never_goes_back_to_an_inputs_older_commit(graft, aiter, target):
    commits = []
    for _ in range(2):
        commits.append(aiter.commit())
        aiter.run()
    for each in reversed(commits):
        recipe = recipe_with(
            graft, "github-run", RUNS | {"commit": each}, publish={"to": target.name, "floating": ["latest"]}
        )
        result = graft.run("publish", recipe)
    assert "the tag 'latest' stays" in result.stderr
    config = target.config()
    assert config["config"]["Labels"]["org.opencontainers.image.revision"] == commits[1] and config["created"] == stamp(
        1_700_000_002
    )


def test_check_takes_its_inputs_from_the_image(graft, base):
    built_from = commit(graft.directory / "repo", {})
    check = {"name": "c", "run": ["echo", "${{ inputs.it.commit }}"]}
    graft.run("build", recipe_with(graft, "git", {"url": "repo"}, base=base.name, checks=[check]))
    commit(graft.directory / "repo", {})
    graft.run("check", "app", "--recipe", "recipe.yaml")
    assert graft.log("c") == built_from + "\n"
    graft.run("check", base.name, "--recipe", "recipe.yaml")
    assert graft.log("c") == git(graft.directory / "repo", "rev-parse", "HEAD") + "\n"
