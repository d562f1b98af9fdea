"""What keeps a floating tag from a slow image: `--history`, `rollback`, and `prune` sparing the way back."""

import pytest

from helpers.mornings import speed_check


def tags(project):
    return project.target.tags()


@pytest.fixture
def good(project):
    project.recipe(speed_check())
    project.commit(speed=100)
    return project.night(9)


def test_a_confirmed_regression_gets_its_dated_tag_alone_night_after_night(graft, project, good):
    project.commit(speed=80)
    for night in (1, 2):  # the second has nothing new
        slow = project.publish(night, "--history", "h.json", status=3)
        assert (tags(project)["nightly"], tags(project)[f"night-{night}"]) == (good, slow)
        assert "graft triage graft-results --history h.json" in graft.last_stderr
        assert [(each["cell"], each["verdict"]) for each in graft.results()["reruns"]] == [("speed", "confirmed")]
    found = graft.json("triage", "graft-results", "--history", "h.json", status=3)
    assert found["findings"][0]["first_bad"] == project.commits[1]
    assert project.record(1, status=3)["regressions"][0]["rerun"] == "confirmed"
    project.record(1, "--accept", "speed/*")
    project.publish(3, "--history", "h.json")
    assert tags(project)["nightly"] == slow


@pytest.mark.parametrize("flags", [["--force"], ["--tolerance", "30%"]])
def test_the_hold_can_be_lifted(project, good, flags):
    project.commit(speed=80)
    assert project.publish(1, "--history", "h.json", *flags) == tags(project)["nightly"]


def playing(graft, speeds):
    graft.write("state/speeds", speeds)
    run = 'set -- $(cat /s/speeds); now=$1; shift; echo "$@" > /s/speeds; test $now != x; echo speed $now'
    return speed_check(run=run, mounts=[{"host": "state", "to": "/s"}])


@pytest.mark.parametrize("reruns, verdict, status", [(" 100" * 6, "noise", 0), (" x" * 6, "environment", 3)])
def test_noise_holds_nothing_back_but_a_rerun_that_measures_nothing_does(graft, project, reruns, verdict, status):
    project.recipe(playing(graft, "100 80" + reruns))
    project.commit(a=0)
    first = project.night(9)
    project.commit(a=1)
    second = project.publish(1, "--history", "h.json", status=status)
    assert graft.results()["reruns"][0]["verdict"] == verdict
    assert tags(project)["nightly"] == (first if status else second)


def test_a_check_that_does_not_gate_holds_nothing_back(graft, project, good):
    project.recipe(speed_check(gate=False))
    project.commit(speed=80)
    assert project.publish(1, "--history", "h.json") == tags(project)["nightly"]


def test_a_first_night_has_no_history(graft, project):
    project.recipe(speed_check())
    project.commit(speed=100)
    assert project.publish(1, "--history", "h.json") == tags(project)["nightly"]
    assert "there is no history h.json" in graft.last_stderr
    graft.write("h.json", "{")
    graft.fails("publish", "recipe.yaml", "--history", "h.json", saying="cannot read the history")


def test_promote_wants_a_rerun_and_then_holds(graft, project, good):
    project.commit(speed=80)
    graft.run("publish", "recipe.yaml", "--stage", "--results", ".", "--set", "night=1")
    graft.run("check", "stage.json")
    promote = ["promote", "stage.json", "graft-results", "--history", "h.json"]
    rerun = "graft check stage.json --history h.json --cell speed"
    graft.fails(*promote, status=3, saying=["never rerun", rerun])
    assert "night-1" not in tags(project)
    graft.run(*rerun.split()[1:], status=3)
    assert graft.json(*promote, status=3)["tags"] == ["night-1"] and tags(project)["nightly"] == good


def test_promote_passes_noise(graft, project):
    project.recipe(playing(graft, "100 80" + " 100" * 6))
    project.commit(a=0)
    project.night(9)
    project.commit(a=1)
    graft.run("publish", "recipe.yaml", "--stage", "--results", ".", "--set", "night=1")
    graft.run("check", "stage.json", "--history", "h.json")
    assert graft.json("promote", "stage.json", "graft-results", "--history", "h.json")["tags"] == ["night-1", "nightly"]


def test_a_rollback_lasts_until_there_is_another_image(graft, project, good):
    nightly = project.target.name + ":nightly"
    project.commit(speed=80)
    slow = project.publish(1)
    assert graft.json("rollback", nightly) | {"image": ""} == {
        "image": "",
        "digest": good,
        "left": slow,
        "tag": "nightly",
    }
    graft.use_empty_store()
    project.publish(2)
    assert tags(project)["nightly"] == good and "rollback" in graft.last_stderr
    graft.fails("rollback", nightly, saying="no good image")
    project.commit(speed=100)
    mended = project.publish(3)
    assert tags(project)["nightly"] == mended
    assert graft.json("rollback", nightly)["digest"] == good, "the slow one is passed over"
    project.publish(1, "--force", "--set", f"commit={project.commits[1]}")
    assert tags(project)["nightly"] == slow


@pytest.mark.parametrize("way", [["--to", "night-9"], ["--history", "h.json"]])
def test_a_rollback_over_two_nights_bars_both(graft, project, good, way):
    for night in (2, 1):
        project.commit(speed=80 + night)
        project.publish(night)
        project.record(night, status=3)
    assert graft.json("rollback", project.target.name + ":nightly", *way)["digest"] == good
    project.publish(2, "--set", f"commit={project.commits[1]}")
    assert tags(project)["nightly"] == good


def test_a_rollback_gives_the_tag_to_nothing_unchecked(graft, project, good):
    project.commit(speed=100, other=1)
    staged = graft.json("publish", "recipe.yaml", "--stage")["digest"]
    nightly = project.target.name + ":nightly"
    graft.fails("rollback", nightly, "--to", staged, status=1, saying="not known to have passed")
    graft.fails("rollback", nightly, "--to", project.bases.name + ":latest", saying="no tag or digest of")
    graft.fails("rollback", project.target.name, saying="REPOSITORY:TAG")
    assert tags(project)["nightly"] == good


def test_prune_spares_the_last_good_image_and_tags_lists_what_is_left(graft, project, good):
    for night in (3, 2, 1):
        project.commit(speed=80 + night)
        project.publish(night)
        project.record(night, status=3)
    graft.run("prune", project.target.name, "--match", "night-*", "--keep", "1", "--history", "h.json", "--yes")
    listed = graft.json("tags", project.target.name)
    assert [(each["tags"], each["checks"]) for each in listed] == [
        (["night-1", "nightly"], "passed"),
        (["night-9"], "passed"),
    ]
    assert good[7:19] in graft.out("tags", project.target.name)


def test_a_night_leaves_at_most_one_tag_of_grafts(graft, project, good):
    before = len(project.target.all_tags())
    project.commit(speed=101)
    project.publish(1)
    has_referrers_api = "sha256-" + good[7:] not in project.target.all_tags()
    assert len(project.target.all_tags()) == before + (1 if has_referrers_api else 2)
    graft.use_empty_store()
    graft.run("diff", project.target.name + ":night-9", project.target.name + ":night-1")
    assert "indexed" not in graft.last_stderr


def test_a_rollback_also_bars_the_same_inputs_built_to_another_digest(graft, project):
    project.recipe(speed_check(), steps=[{"run": "cat /proc/sys/kernel/random/uuid > /built"}])
    project.commit(speed=100)
    good = project.publish(9)
    project.commit(speed=80)
    slow = project.publish(2)
    graft.run("rollback", project.target.name + ":nightly")
    graft.use_empty_store()
    assert project.publish(1) != slow and tags(project)["nightly"] == good


def test_a_held_image_is_listed_so_and_is_no_way_back(graft, project, good):
    project.commit(speed=80)
    project.publish(1, "--history", "h.json", status=3)
    assert [each["checks"] for each in graft.json("tags", project.target.name)] == ["regressed", "passed"]
    graft.fails("rollback", project.target.name + ":nightly", "--to", "night-1", status=1, saying="regression")


def test_a_time_of_zero_does_not_hide_a_regression_beside_it(graft, project):
    metrics = [*speed_check()["metrics"], {"name": "wait", "pattern": r"wait (\d+)", "unit": "ms"}]
    project.recipe(speed_check(run="echo speed $(cat /src/speed) wait $(cat /src/wait)", metrics=metrics))
    project.commit(speed=100, wait=1)
    good = project.night(9)
    project.commit(speed=50, wait=0)
    project.publish(1, "--history", "h.json", status=3)
    assert tags(project)["nightly"] == good
