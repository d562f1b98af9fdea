"""prune, gc and the container commands take away nothing that somebody still has."""

import os
import signal
import time

import pytest

from helpers.archives import file, tar
from helpers.git import commit
from helpers.graft import digest_of
from helpers.host import Sleep
from helpers.machine import eventually

DAY = 86_400


def publish(graft, base, target, content, *flags, **settings):
    graft.write("content", content)
    recipe = graft.recipe(base.name, {"copy": {"from": "content", "to": "/c"}}, publish={"to": target.name, **settings})
    return digest_of(graft.run("publish", recipe, *flags))


def prune(graft, target, pattern, *flags):
    graft.run("prune", target.name, "--match", pattern, *flags, "--yes")
    return set(target.tags())


@pytest.mark.parametrize("command", ["publish", "build", "copy"])
def test_prune_keeps_what_was_published_last(graft, base, upstream, target, command):
    for tag in ("build-f3a9c01", "build-c81b7de", "build-9e02aa4", "build-1b44f70"):
        recipe = graft.recipe(base.name, config={"user": tag}, publish={"to": target.name})
        if command == "publish":
            graft.run("publish", recipe, "-t", tag)
        elif command == "build":
            graft.run("build", recipe, "--push", "-t", f"{target.name}:{tag}")
        else:
            source = upstream.repository()
            source.put_image([tar(file(tag))], tag)
            graft.run("copy", f"{source.name}:{tag}", f"{target.name}:{tag}")
    assert len(prune(graft, target, "build-*", "--older-than", "1d")) == 4
    assert prune(graft, target, "build-*", "--keep", "2") == {"build-9e02aa4", "build-1b44f70"}


def test_an_old_commit_that_was_just_published_is_young(graft, base, target):
    commit(graft.directory / "repo", {"a": ""}, time=int(time.time()) - 89 * DAY)
    recipe = graft.recipe(base.name, {"git": {"url": "repo", "to": "/app"}}, publish={"to": target.name})
    graft.run("publish", recipe, "-t", "pr-1")
    graft.run("publish", recipe, "-t", "pr-2", "--rebuild", "--no-attest")
    assert prune(graft, target, "pr-*", "--older-than", "30d") == {"pr-1", "pr-2"}


def test_a_new_tag_for_an_old_image_is_new(graft, base, target):
    for content, tag in [("a", "pr-1"), ("b", "pr-2"), ("a", "pr-3")]:
        publish(graft, base, target, content, "-t", tag)
    assert prune(graft, target, "pr-*", "--keep", "1") == {"pr-3"}


def test_prune_spares_what_it_cannot_order(graft, base, target):
    for tag in ("a-1", "a-2", "a-3"):
        publish(graft, base, target, tag, "-t", tag, "--no-attest")
        target.put_image([tar(file(tag))], tag.replace("a", "b"))  # all with one time
    assert len(prune(graft, target, "[ab]-*", "--keep", "1", "--by-created")) == 6


def test_when_another_tool_built_an_image_says_nothing_of_when_it_was_pushed(graft, target):
    for tag, created in [("pr-1", "2025-12-01T00:00:00Z"), ("pr-2", "2025-01-01T00:00:00Z")]:
        target.put_image([tar(file(tag))], tag, created=created)
    assert "--by-created" in graft.run("prune", target.name, "--match", "pr-*", "--keep", "1", "--yes").stderr
    assert prune(graft, target, "pr-*", "--older-than", "1d") == {"pr-1", "pr-2"}
    assert prune(graft, target, "pr-*", "--keep", "1", "--by-created") == {"pr-1"}


def test_a_floating_tag_is_as_new_as_its_dated_twin(graft, base, target):
    for content, day in [("a", 1), ("b", 2), ("b", 3)]:
        publish(graft, base, target, content, tags=[f"nightly-2025010{day}"], floating=["nightly"])
    assert prune(graft, target, "nightly*", "--keep", "1") == {"nightly", "nightly-20250103"}


def test_a_stage_is_kept_until_it_is_promoted(graft, base, target):
    def stage(name):
        keys = {"checks": [{"name": "c", "run": "true"}], "publish": {"to": target.name, "tags": [name]}}
        graft.run("publish", graft.recipe(base.name, config={"user": name}, **keys), "--stage", "--results", name)
        graft.run("check", f"{name}/stage.json", "--here", "--results", f"{name}/checked")
        return f"{name}/stage.json", f"{name}/checked"

    promoted, waiting = stage("a"), stage("b")
    graft.run("promote", *promoted)
    assert prune(graft, target, "*", "--keep", "0") == set()
    assert sum(tag.startswith("graft-stage-") for tag in target.all_tags()) == 1
    graft.run("promote", *waiting)
    assert prune(graft, target, "*", "--keep", "1") == {"b"}
    assert not any(tag.startswith("graft-stage-") for tag in target.all_tags())


def test_gc_spares_the_last_copy_of_a_tagged_images_layers(graft, make_base):
    base = make_base(tar(file("from-base", "still here")))
    graft.run("run", "--name", "c", base.name, "touch", "/mine")
    graft.run("commit", "c", "saved")
    graft.run("rm", "c")
    assert base.request("DELETE", f"blobs/{base.layer_digests()[1]}")[0] == 202
    graft.run("gc", "--all")
    assert len(list(graft.store.glob("trees/*/*"))) == 1  # the others can be fetched or made again
    assert graft.out("run", "--rm", "saved", "cat", "/from-base", "/mine") == "still here"


def test_a_tree_that_a_power_cut_harmed_is_unpacked_again(graft, make_base):
    base = make_base(tar(file("weights", "whole")))
    graft.run("run", "--rm", base.name, "true")
    (harmed,) = graft.store.glob("trees/*/*/weights")
    harmed.write_text("")
    for tree in graft.store.glob("trees/*/*"):
        os.utime(tree, (0, 0))  # last used before the host started
    done = graft.run("run", "--rm", base.name, "cat", "/weights")
    assert done.stdout == "whole" and done.stderr.startswith("1 layer (") and "unpacked" in done.stderr


@pytest.mark.parametrize("machine", ["single"], indirect=True)
def test_a_change_of_owner_that_a_single_id_would_lose_stops_the_build(machine, make_base):
    base = make_base(tar(file("theirs", owner=1000), file("roots")))
    machine.run("build", machine.recipe(base.name, {"run": "chown 0:0 /roots"}))
    machine.fails("build", machine.recipe(base.name, {"run": "chown 0:0 /theirs"}), saying="/theirs", status=1)


FOREIGN = ["files/2025/thesis.tex", "files/1/notes.txt", "blobs/a/b", "blobs/sha256/x", "trees/oak/leaf", "layers/cake"]


def test_a_directory_with_other_files_does_not_become_a_store(graft):
    mine = [graft.write(f"{graft.store.name}/{name}", "mine") for name in FOREIGN]
    graft.fails("gc", "--all", saying=["no store", "GRAFT_HOME"])
    assert sorted(path for path in graft.store.rglob("*") if path.is_file()) == sorted(mine)


def test_nothing_removes_a_file_that_graft_did_not_write(graft):
    graft.run("images")
    mine = [graft.write(f"{graft.store.name}/{name}", "mine") for name in [*FOREIGN, f"files/1/{'a' * 64}.pdf"]]
    graft.run("gc", "--all")
    graft.run("doctor", "--store")
    assert all(path.exists() for path in mine)


def test_an_edit_to_a_cells_copy_can_be_taken_out(machine, base):
    machine.write("tests/t.sh", "true")
    cell = {"name": "c", "run": "true", "mounts": [{"from": "tests", "to": "/work/tests"}]}
    recipe = machine.recipe(base.name, checks=[cell])
    machine.run("repro", recipe, "--cell", "c", "--name", "r", "--", "sh", "-c", "echo edited > /work/tests/t.sh")
    machine.run("cp", "r:/work/tests/t.sh", "one")
    machine.run("cp", "r:/work", "all")
    assert [(machine.directory / name).read_text() for name in ("one", "all/tests/t.sh")] == ["edited\n"] * 2


def test_starts_at_the_same_time_start_once(graft, base):
    sleep = Sleep()
    graft.run("run", "--name", "c", base.name, "sh", "-c", f"echo started; test ! -e /ran || exec {sleep}; touch /ran")
    try:
        for process in [graft.start("start", "c") for _ in range(4)]:
            assert process.wait(timeout=30) == 0
        eventually(sleep.has_started)
    finally:
        graft.run("stop", "c")
    assert graft.out("logs", "c").split() == ["started"] * 2


@pytest.mark.parametrize("victim", ["process", "group", "worker"])
def test_a_killed_check_here_leaves_no_process(graft, base, victim):
    server, test = Sleep(), Sleep()
    cell = {"name": "c", "setup": [f"setsid {server} &"], "run": str(test), "teardown": [str(test)]}
    recipe = graft.recipe("scratch", checks=[cell])
    process = graft.start("check", base.name, "--recipe", recipe, "--here", start_new_session=True)
    eventually(lambda: server.has_started() and test.has_started())
    with open(f"/proc/{process.pid}/task/{process.pid}/children") as children:
        worker = int(children.read().split()[0])
    os.kill({"process": process.pid, "group": -process.pid, "worker": worker}[victim], signal.SIGKILL)
    process.wait()
    eventually(lambda: server.is_gone() and test.is_gone(), seconds=20)
