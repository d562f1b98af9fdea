"""A floating tag ends on the newest image, however the publishes overlap."""

import json

import pytest

from helpers.git import commit
from helpers.graft import digest_of
from helpers.server import Once


def stage_and_check(graft, base, step, to, name):
    cell = {"name": "c", "run": "true"}
    recipe = graft.recipe(base.name, step, checks=[cell], publish={"to": to, "floating": ["latest"]})
    digest = digest_of(graft.run("publish", recipe, "--stage", "--results", name))
    graft.run("check", f"{name}/stage.json", "--results", name)
    return digest


def stage(graft, base, to, version):
    graft.write("version", version)
    return stage_and_check(graft, base, {"copy": {"from": "version", "to": "/version"}}, to, version)


def promote(graft, version, *flags):
    return graft.json("promote", f"{version}/stage.json", version, *flags)["tags"]


@pytest.mark.parametrize("place", ["registry", "local:app", "oci:layout"])
def test_an_older_stage_does_not_displace_a_newer_one(graft, base, target, place):
    to = target.name if place == "registry" else place
    old, new = stage(graft, base, to, "1.0"), stage(graft, base, to, "2.0")

    def latest():
        return graft.json("inspect", f"{to}:latest")["digest"]

    assert promote(graft, "2.0") == ["latest"]
    assert promote(graft, "1.0") == [] and "'latest' stays" in graft.last_stderr
    assert latest() == new
    assert promote(graft, "1.0", "--force") == ["latest"] and latest() == old
    assert stage(graft, base, to, "2.0") == new
    assert promote(graft, "2.0") == ["latest"] and latest() == new


def test_publishing_an_image_again_makes_it_the_newer(graft, base, target):
    first = stage(graft, base, target.name, "1.0")
    promote(graft, "1.0")
    stage(graft, base, target.name, "2.0")
    stage(graft, base, target.name, "1.0")
    assert promote(graft, "1.0") == ["latest"]
    assert promote(graft, "2.0") == [] and target.tags()["latest"] == first


def test_a_stage_that_states_no_start_is_older_than_any_that_does(graft, base, target):
    stage(graft, base, target.name, "1.0")
    document = json.loads((graft.directory / "1.0/stage.json").read_text())
    del document["started_ms"], document["record_tags"]
    graft.write("1.0/stage.json", json.dumps(document))
    stage(graft, base, target.name, "2.0")
    assert [promote(graft, version) for version in ("1.0", "2.0", "1.0")] == [["latest"], ["latest"], []]


def test_a_tag_that_was_moved_by_hand_is_not_given_back(graft, base, target):
    wanted = stage(graft, base, target.name, "1.0")
    stage(graft, base, target.name, "2.0")
    promote(graft, "2.0")
    graft.run("copy", base.name, target.name)
    assert promote(graft, "1.0") == ["latest"] and target.tags()["latest"] == wanted


@pytest.mark.parametrize("has_commits", [True, False])
@pytest.mark.parametrize("interrupted", ["old", "new"])
def test_of_two_racing_publishes_the_newer_wins(graft, base, hub, target, serve, has_commits, interrupted):
    """One has decided to move the tag, and the other runs whole before that write arrives."""
    proxy = serve(hub)
    digests = {}
    for age, name in enumerate(["old", "new"]):
        commit(graft.directory / "repo", {"version": name}, time=1_700_000_000 + age)
        step = {"git": {"url": "repo", "to": "/src"}} if has_commits else {"copy": {"from": "repo/version", "to": "/v"}}
        digests[name] = stage_and_check(graft, base, step, proxy.name(target), name)

    def run_the_other(_request):
        promote(graft, "new" if interrupted == "old" else "old")

    proxy.rules.append(Once(lambda r: r.method == "PUT" and r.path.endswith("/latest"), run_the_other))
    assert promote(graft, interrupted) == (["latest"] if interrupted == "new" else [])
    assert target.tags() == {"latest": digests["new"]}


def two_repositories(graft, base, to):
    return graft.recipe(
        base.name,
        {"git": {"url": "main", "to": "/main"}},
        {"git": {"url": "dependency", "ref": "${{ params.pin }}", "to": "/dependency"}},
        params={"pin": ""},
        publish={"to": to, "floating": ["latest"]},
    )


def test_the_tag_moves_when_the_main_commit_advances_and_a_pin_is_rolled_back(graft, base, target):
    pins = [commit(graft.directory / "dependency", {"a": str(i)}, time=1_700_000_000 + i) for i in range(2)]
    recipe = two_repositories(graft, base, target.name)
    for night, pin in enumerate(reversed(pins)):
        commit(graft.directory / "main", {"a": str(night)}, time=1_700_000_000 + night)
        assert digest_of(graft.run("publish", recipe, "--set", f"pin={pin}")) == target.tags()["latest"]


def test_a_local_name_follows_an_older_branch(graft, base):
    pins = [commit(graft.directory / "dependency", {"a": str(i)}, time=1_700_000_000 + i) for i in range(2)]
    commit(graft.directory / "main", {"a": ""})
    recipe = two_repositories(graft, base, "")
    for pin in reversed(pins):
        digest = digest_of(graft.run("publish", recipe, "--set", f"pin={pin}"))
        assert graft.json("inspect", "local:app")["digest"] == digest


def test_a_new_local_tag_on_a_quiet_night_still_finds_its_base(graft, base):
    recipe = graft.recipe(base.name)
    for tags in (["a"], ["b", "a"]):
        graft.run("publish", recipe, *[f"--tag={tag}" for tag in tags])
    assert "nothing is new" in graft.last_stderr
    assert graft.out("run", "--rm", "local:app:b", "cat", "/etc/base") == "from the base"
