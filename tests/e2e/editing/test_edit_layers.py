"""Rebuilding after an edit costs what changed, and gives the image that a first build would."""

import os
import random
import shutil
import time

import pytest

from helpers.archives import file, layer_members, tar
from helpers.git import commit, git
from helpers.graft import digest_of
from helpers.steps import is_cached, outcome_of

CHECKOUT = {"git": {"url": "repo", "to": "/app", "uncommitted": True}}


def from_an_empty_store(graft, *arguments):
    return digest_of(
        graft.run("build", *arguments, env={"GRAFT_HOME": str(graft.directory / f"fresh{time.time_ns()}")})
    )


def test_edits_are_a_layer_above_the_commits_own(graft, base, target):
    commit(graft.directory / "repo", {"pkg/a.py": "a", "pkg/b.py": "b", ".gitignore": "*.log\n"})
    graft.write("before", "1")
    steps = [{"copy": {"from": "before", "to": "/before"}}, CHECKOUT, {"copy": {"from": "before", "to": "/after"}}]
    recipe = graft.recipe(base.name, *steps)
    clean = graft.run("build", recipe)
    assert digest_of(graft.run("build", recipe)) == digest_of(clean)

    graft.write("repo/pkg/a.py", "edited")
    graft.write("repo/notes/hf_token.txt", "x")
    graft.write("repo/ignored.log", "x")
    edited = graft.run("build", recipe, "--push", "-t", target.name)
    assert outcome_of(edited.stderr, "git ").endswith("1 of 2 layers cached")
    assert "untracked files go into the image: notes/hf_token.txt\n" in edited.stderr
    members = layer_members(target.blob(target.manifest()["layers"][-2]))
    assert [member.name for member in members if member.isfile()] == ["app/notes/hf_token.txt", "app/pkg/a.py"]
    assert from_an_empty_store(graft, recipe) == digest_of(edited)

    git(graft.directory / "repo", "stash", "--include-untracked")
    steps[1] = {"git": {**CHECKOUT["git"], "uncommitted": False}}
    assert digest_of(graft.run("build", graft.recipe(base.name, *steps))) == digest_of(clean)


@pytest.mark.parametrize("change", ["an earlier step", "the owner", "a tag", "the commit", "the history"])
def test_the_commits_layer_is_not_reused_for_other_files(graft, base, change):
    repo = graft.directory / "repo"
    commit(repo, {"a": "1"})
    graft.write("built/x.so", "1")
    step = {**CHECKOUT["git"], "keep": ["*.so"]}
    earlier = {"copy": {"from": "built", "to": "/app"}}
    graft.run("build", graft.recipe(base.name, earlier, {"git": step}))
    {
        "an earlier step": lambda: graft.write("built/left-over", "2"),
        "the owner": lambda: step.update(owner="jenkins"),
        "a tag": lambda: git(repo, "tag", "v1.0"),
        "the commit": lambda: commit(repo, {"a": "2"}),
        "the history": lambda: step.update(history="none"),
    }[change]()
    recipe = graft.recipe(base.name, earlier, {"git": step})
    assert digest_of(graft.run("build", recipe)) == from_an_empty_store(graft, recipe)


def tree_of(root):
    paths = [path for path in root.rglob("*") if ".git" not in path.relative_to(root).parts]
    return {
        str(path.relative_to(root)): os.readlink(path) if path.is_symlink() else path.read_text()
        for path in paths
        if path.is_symlink() or path.is_file()
    }


def scramble(root, choose):
    for _ in range(6):
        path = root.joinpath(*choose.choices("abc", k=choose.randint(1, 3)))
        for each in [*reversed(path.relative_to(root).parents[:-1]), path.relative_to(root)]:
            if (root / each).is_symlink() or (root / each).is_file():
                (root / each).unlink()
        shutil.rmtree(path, ignore_errors=True)
        path.parent.mkdir(parents=True, exist_ok=True)
        kind = choose.choice(["file", "file", "link", "nothing"])
        if kind == "file":
            path.write_text(str(choose.random()))
        elif kind == "link":
            path.symlink_to(choose.choice(["a", "../b", "/etc"]))


@pytest.mark.parametrize("seed", range(12))
def test_random_edits_give_the_working_tree(graft, base, seed):
    repo, choose = graft.directory / "repo", random.Random(seed)
    commit(repo, {"kept": ""})
    scramble(repo, choose)
    scramble(repo, choose)
    commit(repo, {})
    scramble(repo, choose)
    graft.run("build", graft.recipe(base.name, CHECKOUT), "-o", "type=local,dest=out")
    out = graft.directory / "out"
    assert tree_of(out / "app") == tree_of(repo)
    assert all(
        any(path.iterdir())
        for path in (out / "app").glob("[abc]/**")
        if not path.is_symlink() and path.resolve() == path
    )
    assert sorted(os.listdir(out / "etc")) == ["base", "group", "passwd"]


@pytest.mark.parametrize("way", ["copy", "context"])
def test_a_large_tree_is_made_again_only_in_the_part_that_changed(graft, base, way):
    for i in range(200):
        graft.write(f"tree/d{i % 7}/f{i}.py", f"{i:7}\n" * 22_000)
    graft.write("Dockerfile", f"FROM {base.name}\nCOPY tree /app\n")
    subject = (
        [graft.recipe(base.name, {"copy": {"from": "tree", "to": "/app"}})] if way == "copy" else [".", "-t", "app"]
    )
    time.sleep(3)  # a file that has just changed is never remembered
    assert "cached" not in graft.run("build", *subject).stderr

    edited = graft.directory / "tree/d0/f0.py"
    before = edited.stat()
    edited.write_text("changed\n" * 22_000)
    os.utime(edited, ns=(before.st_atime_ns, before.st_mtime_ns))
    again = graft.run("build", *subject, wrapper=["sh", "-ec", '"$@"; cat /proc/$$/io > io', "sh"])
    assert "11 of 12 layers cached" in again.stderr
    assert int((graft.directory / "io").read_text().split()[1]) < 15_000_000  # bytes read, of the tree's 35 MB
    assert from_an_empty_store(graft, *subject) == digest_of(again)
    assert (
        graft.out("run", "--rm", "--network=none", "app", "sh", "-c", "head -n1 /app/d0/f0.py; ls /app/*/* | wc -l")
        == "changed\n200"
    )


def test_a_shared_cache_changes_no_digest_where_layers_are_scarce(graft, make_base, hub):
    base, cache = make_base(*[tar(file(f"f{i}", "x")) for i in range(85)]), hub.repository()
    for i in range(100):
        graft.write(f"a/f{i}.py", f"{i:7}\n" * 44_000)
        graft.write(f"b/f{i}.py", f"{i:7}\n" * 44_000)
    graft.write("Dockerfile", f"FROM {base.name}\nCOPY a /a\nRUN true\nCOPY b /b\n")
    graft.run("build", ".", "--cache-to", cache.name)
    graft.write("b/f1.py", "x")
    whole = graft.run("build", ".")
    graft.use_empty_store()
    restored = graft.run("build", ".", "--cache-from", cache.name)
    assert digest_of(restored) == digest_of(whole)
    assert is_cached(restored.stderr, "COPY at Dockerfile:2")
