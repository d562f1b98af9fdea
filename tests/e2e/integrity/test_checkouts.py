"""A git step gives what git would: versions, submodules and Git LFS files."""

import hashlib
import json
import os
import random
import shutil
import subprocess

import pytest

from helpers import downloads
from helpers.git import commit, git, git_over_http
from helpers.graft import digest_of
from helpers.server import Reply


@pytest.fixture
def host(graft, serve):
    """A server for the repositories in `host.root`."""
    server = serve()
    server.root = graft.directory / "served"
    server.rules.append(git_over_http(server.root))
    return server


@pytest.fixture
def checkout(built, base):
    return lambda url, **keys: built(base, {"git": {"url": str(url), "to": "/app", **keys}}) / "app"


def version_of(directory):
    python = downloads.SETUPTOOLS_SCM.directory() / "bin/python"
    code = "import setuptools_scm; print(setuptools_scm.get_version())"
    return subprocess.check_output([python, "-Wignore", "-c", code], cwd=directory, text=True).strip()


def add_commits(repo, count, start):
    for i in range(count):
        git(repo, "commit", "--quiet", "--allow-empty", "-m", f"Change {start + i}", time=1_700_000_000 + start + i)


@pytest.mark.parametrize("history", ["shallow", "blobless", "full"])
@pytest.mark.parametrize("source", ["server", "clone"])
def test_setuptools_scm_finds_the_real_version(host, checkout, history, source):
    repo = host.root / "aiter"
    commit(repo, {"a": "0"})
    git(repo, "tag", "v0.5.0")
    commit(repo, {"a": "1"})
    git(repo, "tag", "-am", "Release", "v0.6.2")
    commit(repo, {"a": "2"})
    add_commits(repo, 70, 10)
    expected = version_of(repo)
    for name in ("nightly", "ciflow/trunk/123", "build-77"):
        git(repo, "tag", name)
    url = f"http://{host.host}/aiter.git" if source == "server" else repo
    app = checkout(url, history=history)
    assert version_of(app) == expected and expected.startswith("0.6.3.dev71+g")
    assert git(app, "tag") == "v0.6.2" and git(app, "describe") == git(repo, "describe")
    assert git(app, "rev-list", "--count", "HEAD") == ("72" if history == "shallow" else "73")
    assert git(app, "fsck") == git(app, "status", "--short") == ""
    assert version_of(checkout(url, history=history, ref="v0.6.2")) == "0.6.2"
    assert git(checkout(url, history=history, tags=False), "tag") == ""


@pytest.mark.parametrize("source", ["server", "clone"])
def test_a_checkout_past_its_tag_answers_offline_and_holds_no_deleted_file(graft, host, checkout, source):
    repo = host.root / "r"
    commit(repo, {"kept": "1"})
    git(repo, "tag", "v1.0")
    commit(repo, {"deep/token": "deleted by the next commit"})
    git(repo, "rm", "--quiet", "deep/token")
    commit(repo, {"added": "2"})
    app = checkout(f"http://{host.host}/r.git" if source == "server" else repo)
    host.requests.clear()
    for question in (
        ["show", "--no-patch", "--format=%H %ct"],
        ["show", "--name-status", "--format="],
        ["describe", "--tags"],
    ):
        assert git(app, *question) == git(repo, *question)
    git(graft.directory, "clone", "--quiet", "--depth=1", f"file://{app}", "again")
    assert (graft.directory / "again/added").read_text() == "2" and not host.requests
    held = git(app, "cat-file", "--batch-all-objects", "--batch-check")
    assert git(repo, "rev-parse", "HEAD:added") in held and git(repo, "rev-parse", "HEAD~:deep/token") not in held


@pytest.mark.parametrize("seed", range(4))
def test_the_distance_is_gits_own_whatever_was_merged(host, checkout, seed):
    """Branches fork from before a tag, and are merged after it."""
    chance, repo = random.Random(seed), host.root / "r"
    heads = [commit(repo, {"a": ""})]
    tree = git(repo, "rev-parse", "HEAD^{tree}")
    for i in range(200):
        parents = {heads[-1] if chance.random() < 0.7 else chance.choice(heads[-40:]), chance.choice(heads[-9:])}
        options = [word for parent in sorted(parents) for word in ("-p", parent)]
        heads.append(git(repo, "commit-tree", tree, *options, "-m", str(i), time=1_700_000_001 + i))
        if i < 160 and chance.random() < 0.05:
            git(repo, "tag", *["-am", "Release"] * (i % 2), f"v1.{i}", heads[-1])
    git(repo, "update-ref", "HEAD", heads[-1])
    app = checkout(f"http://{host.host}/r.git")
    assert git(app, "describe", "--tags", "--abbrev=40") == git(repo, "describe", "--tags", "--abbrev=40")
    assert git(app, "fsck") == ""


def test_the_tag_is_pinned(graft, base, host, target):
    repo = host.root / "r"
    tagged = commit(repo, {"a": "1"})
    git(repo, "tag", "-am", "Release", "v1.0")
    commit(repo, {"a": "2"})
    recipe = graft.recipe(base.name, {"git": {"url": f"http://{host.host}/r.git", "to": "/app"}})
    graft.run("resolve", recipe, "-o", "lock.json")
    (pin,) = json.loads((graft.directory / "lock.json").read_text())["steps"][0]["pins"]
    assert pin["tag"] == {"name": "v1.0", "commit": tagged, "object": git(repo, "rev-parse", "v1.0")}
    digest = digest_of(graft.run("build", recipe, "--push", "-t", target.name))
    git(repo, "tag", "-fam", "Moved", "v1.0")
    git(repo, "tag", "v2.0")
    graft.use_empty_store()
    assert digest_of(graft.run("build", recipe, "--lock", "lock.json")) == digest
    graft.run("verify", target.name)
    assert digest_of(graft.run("build", recipe)) != digest


@pytest.fixture
def project(graft, host):
    """Its submodule has a relative URL, and one of its own."""
    for name, inner in [("deep", None), ("lib", "deep"), ("app", "lib")]:
        commit(host.root / name, {f"{name}.txt": name})
        if inner:
            git(host.root / name, "submodule", "--quiet", "add", f"../{inner}", inner)
            commit(host.root / name, {})
    return f"http://{host.host}/app"


@pytest.mark.parametrize("recursive", [True, False])
def test_a_clones_relative_submodule_starts_at_its_origin(graft, host, project, checkout, recursive):
    git(graft.directory, "clone", "--quiet", *["--recursive"] * recursive, project, "clone")
    host.requests.clear()
    assert (checkout("clone", submodules=True) / "lib/deep/deep.txt").read_text() == "deep"
    assert bool(host.requests) != recursive


def test_a_submodules_unpushed_commits_and_edits_come_along(graft, project, checkout):
    git(graft.directory, "clone", "--quiet", "--recursive", project, "clone")
    commit(graft.directory / "clone/lib", {"lib.txt": "unpushed"})
    commit(graft.directory / "clone", {})
    commit(graft.directory / "clone/lib", {"later.txt": "not recorded above"})
    graft.write("clone/lib/deep/deep.txt", "edited")
    app = checkout("clone", submodules=True, uncommitted=True)
    found = [(app / "lib" / name).read_text() for name in ("lib.txt", "later.txt", "deep/deep.txt")]
    assert found == ["unpushed", "not recorded above", "edited"]


def test_the_submodules_are_those_that_git_clones(graft, host, project, checkout):
    app = host.root / "app"
    git(app, "submodule", "--quiet", "add", "../deep", "optional")
    git(app, "config", "--file=.gitmodules", "submodule.optional.update", "none")
    commit(app, {})
    git(app, "update-index", "--add", "--cacheinfo", f"160000,{'1' * 40},stray")
    git(app, "commit", "--quiet", "-m", "A repository that was added by mistake")
    git(graft.directory, "clone", "--quiet", "--recursive", project, "clone")

    def listing(top):
        return sorted(str(path.relative_to(top)) for path in top.rglob("*") if ".git" not in path.parts)

    assert listing(checkout(project, submodules=True)) == listing(graft.directory / "clone")


WEIGHTS = "the real weights"
OID = hashlib.sha256(WEIGHTS.encode()).hexdigest()
POINTER = f"version https://git-lfs.github.com/spec/v1\noid sha256:{OID}\nsize {len(WEIGHTS)}\n"


@pytest.fixture
def lfs(host):
    """A repository with a pointer, on a host that has Git LFS's batch API."""
    files = {"data/w.bin": POINTER, "data/plain.bin": "no pointer", "example.txt": POINTER}
    commit(host.root / "r", {".gitattributes": "*.bin filter=lfs diff=lfs merge=lfs -text\n", **files})
    host.objects = {OID: WEIGHTS}

    def answer(wanted):
        if wanted["oid"] not in host.objects:
            return {**wanted, "error": {"code": 404, "message": "Object does not exist"}}
        return {**wanted, "actions": {"download": {"href": f"http://{host.host}/objects/{wanted['oid']}"}}}

    def rule(request):
        if request.path.endswith("/info/lfs/objects/batch"):
            objects = [answer(each) for each in json.loads(request.body)["objects"]]
            return Reply(
                200, {"Content-Type": "application/vnd.git-lfs+json"}, json.dumps({"objects": objects}).encode()
            )
        return request.path.startswith("/objects/") and Reply(200, body=host.objects[request.path[9:]].encode())

    host.rules.append(rule)
    return f"http://{host.host}/r.git"


def hide_git_lfs(graft):
    (graft.directory / "bin").mkdir()
    os.symlink(shutil.which("git"), graft.directory / "bin/git")
    graft.env["PATH"] = str(graft.directory / "bin")


def test_lfs_files_have_their_content(lfs, checkout):
    app = checkout(lfs)
    found = [(app / name).read_text() for name in ("data/w.bin", "data/plain.bin", "example.txt")]
    assert found == [WEIGHTS, "no pointer", POINTER] and git(app, "status", "--short") == ""
    assert (checkout(lfs, lfs="pointers") / "data/w.bin").read_text() == POINTER


def test_a_clone_gives_its_own_lfs_objects_or_else_its_origins(graft, lfs, checkout):
    git(graft.directory, "clone", "--quiet", lfs, "clone")
    assert (checkout("clone") / "data/w.bin").read_text() == WEIGHTS
    graft.write(f"clone/.git/lfs/objects/{OID[:2]}/{OID[2:4]}/{OID}", WEIGHTS)
    hide_git_lfs(graft)
    assert (checkout("clone", owner="jenkins") / "data/w.bin").read_text() == WEIGHTS


@pytest.mark.parametrize("cause", ["does not exist", "is not installed"])
def test_lfs_files_that_cannot_be_had_stop_the_step(graft, base, host, lfs, cause):
    hide_git_lfs(graft) if "installed" in cause else host.objects.clear()
    recipe = graft.recipe(base.name, {"git": {"url": lfs, "to": "/app"}})
    graft.fails("build", recipe, saying=["data/w.bin", cause, "lfs: pointers"])


def test_an_inputs_tree_has_the_lfs_files_that_are_used(base, built, host, lfs):
    def copy(path):
        step = {"copy": {"from": "${{ inputs.r.tree }}/" + path, "to": "/app/"}}
        return built(base, step, inputs={"r": {"git": {"url": lfs}}}) / "app"

    assert (copy("example.txt") / "example.txt").exists() and not host.seen("POST", "batch")
    assert (copy("data") / "w.bin").read_text() == WEIGHTS
