"""The git step, against real repositories."""

import itertools
import os
import subprocess
import time

import pytest

from helpers.git import commit, git, git_over_http
from helpers.graft import digest_of
from helpers.host import free_port
from helpers.server import Reply


@pytest.fixture
def repo(graft):
    path = graft.directory / "repo"
    path.mkdir()
    (path / "link").symlink_to("run.sh")
    commits = [
        commit(
            path,
            {
                "run.sh": "#!/bin/sh\n",
                "a/b.txt": f"version {i}\n",
                "w.bat": "x\n",
                ".gitattributes": "*.bat text eol=crlf\n",
            },
            time=1_700_000_000 + i,
        )
        for i in range(3)
    ]
    git(path, "tag", "-a", "v1", "-m", "First", commits[0])
    git(path, "branch", "side", commits[1])
    return commits


def copy_of(graft, checkout):
    """git writes to the repositories that it looks at."""
    subprocess.run(["cp", "-r", checkout, graft.directory / "copy"], check=True)
    return graft.directory / "copy"


@pytest.mark.parametrize("history, commits", [("shallow", 1), ("blobless", 3), ("full", 3)])
def test_the_checkout_is_a_clean_working_repository(graft, base, built, repo, history, commits):
    root = built(
        base,
        {"git": {"url": "repo", "ref": "main", "to": "/src", "owner": "jenkins", "history": history, "tags": False}},
    )
    assert {path.lstat().st_uid for path in [root / "src", *(root / "src").rglob("*")]} == {1000}
    checkout = copy_of(graft, root / "src")
    assert git(checkout, "rev-parse", "HEAD") == repo[-1]
    assert git(checkout, "status", "--porcelain") == ""
    assert int(git(checkout, "rev-list", "--count", "HEAD")) == commits
    missing = git(checkout, "rev-list", "--objects", "--missing=print", "HEAD").count("?")
    assert missing == (2 if history == "blobless" else 0)
    git(checkout, "fsck", "--strict")
    assert (checkout / "w.bat").read_bytes() == b"x\r\n"
    assert os.readlink(checkout / "link") == "run.sh" and os.access(checkout / "run.sh", os.X_OK)
    if commits > 1:
        assert git(checkout, "show", "HEAD~2:a/b.txt") == "version 0"


def test_every_kind_of_ref_resolves_to_its_commit(graft, repo):
    refs = {"": 2, "main": 2, "side": 1, "refs/heads/side": 1, "v1": 0, repo[1]: 1, repo[0][:8]: 0}
    lock = graft.json(
        "resolve", graft.recipe("scratch", *[{"git": {"url": "repo", "ref": ref, "to": "/s"}} for ref in refs])
    )
    assert [step["pins"][0]["commit"] for step in lock["steps"]] == [repo[i] for i in refs.values()]


@pytest.mark.parametrize(
    "url, ref, status, saying",
    [
        ("repo", "absent", 2, "no branch, tag or single commit 'absent'"),
        ("repo", "1" * 40, 2, "has no commit 1111"),
        ("repo", "--upload-pack=touch pwned", 2, "no branch"),
        ("nowhere", "main", 1, "git cannot read"),
        ("--upload-pack=touch pwned;x:y", "main", 1, "git cannot read"),
    ],
)
def test_a_bad_url_or_ref_is_named(graft, repo, url, ref, status, saying):
    graft.fails(
        "build", graft.recipe("scratch", {"git": {"url": url, "ref": ref, "to": "/s"}}), status=status, saying=saying
    )
    assert not (graft.directory / "pwned").exists()


def test_submodules_come_only_when_asked_for(graft, base, built, repo):
    outer = graft.directory / "outer"
    commit(outer, {"top": ""})
    git(outer, "submodule", "--quiet", "add", "../repo", "third_party/inner")
    commit(outer, {})
    commit(graft.directory / "repo", {"a/b.txt": "later than the submodule's pin"})
    step = {"url": "outer", "to": "/src"}
    assert os.listdir(built(base, {"git": step}) / "src/third_party/inner") == []
    checkout = copy_of(graft, built(base, {"git": {**step, "submodules": True}}) / "src")
    assert (checkout / "third_party/inner/a/b.txt").read_text() == "version 2\n"
    assert git(checkout, "submodule", "status").split()[0] == repo[-1]
    assert git(checkout, "status", "--porcelain") == ""


@pytest.mark.parametrize("history", ["shallow", "blobless", "full"])
def test_the_servers_packs_and_the_hosts_git_config_change_nothing(graft, repo, history):
    recipe = graft.recipe("scratch", {"git": {"url": "repo", "ref": repo[-1], "to": "/src", "history": history}})
    first = digest_of(graft.run("build", recipe))
    commit(graft.directory / "repo", {"later": "x"})
    git(graft.directory / "repo", "gc", "--quiet", "--aggressive")
    graft.write("home/.config/git/attributes", "* ident text eol=crlf\n")
    graft.write(
        "home/.gitconfig",
        "[core]\nautocrlf = true\nsymlinks = false\ncompression = 9\n[index]\nversion = 4\n"
        "[pack]\nthreads = 4\n[fetch]\nunpackLimit = 1\n",
    )
    graft.use_empty_store()
    assert digest_of(graft.run("build", recipe, env={"GIT_DIR": "/nowhere"})) == first


def test_a_remote_url_becomes_the_origin(graft, base, built, repo, target):
    port = free_port()
    daemon = subprocess.Popen(
        [
            git(".", "--exec-path") + "/git-daemon",
            "--listen=127.0.0.1",
            f"--port={port}",
            "--reuseaddr",
            "--export-all",
            f"--base-path={graft.directory}",
        ]
    )
    url = f"git://127.0.0.1:{port}/repo"
    try:
        assert any(
            subprocess.run(["git", "ls-remote", url], capture_output=True).returncode == 0 or time.sleep(0.1)
            for _ in range(50)
        )
        root = built(base, {"git": {"url": url, "to": "/src"}})
    finally:
        daemon.kill()
        daemon.wait()
    assert git(root / "src", "config", "remote.origin.url") == url
    assert target.config()["config"]["Labels"]["org.opencontainers.image.source"] == url


def test_credentials_in_a_url_reach_neither_the_image_nor_the_output(graft, base, built, repo, serve, target):
    git(graft.directory / "repo", "update-server-info")
    server = serve()  # git's dumb protocol, which can give neither one commit nor a shallow history

    def static(request):
        path = graft.directory / "repo/.git" / request.path.removeprefix("/repo/")
        return path.is_file() and Reply(200, body=path.read_bytes())

    server.rules.append(static)
    root = built(base, {"git": {"url": f"http://me:hunter2@{server.host}/repo", "ref": "main", "to": "/src"}})
    assert git(root / "src", "config", "remote.origin.url") == f"http://{server.host}/repo"
    assert (
        "hunter2" not in graft.last_stderr + str(target.config()) + graft.run("resolve", "recipe.yaml", "--json").stdout
    )
    server.rules.clear()
    assert "hunter2" not in graft.fails("build", "recipe.yaml", status=1, saying="git cannot read").stderr


def test_any_one_failed_request_changes_nothing(graft, repo, serve):
    server = serve()
    smart_http = git_over_http(graft.directory)
    server.rules = [smart_http]
    recipe = graft.recipe(
        "scratch", {"git": {"url": f"http://{server.host}/repo", "to": "/src", "history": "blobless"}}
    )
    expected = digest_of(graft.run("build", recipe))
    for failing in itertools.count(1):
        server.requests.clear()
        server.rules = [lambda _, failing=failing: len(server.requests) == failing and Reply(503), smart_http]
        assert digest_of(graft.run("build", recipe)) == expected
        if len(server.requests) < failing:
            break
    assert failing > 5
