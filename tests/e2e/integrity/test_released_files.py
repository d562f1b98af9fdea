"""What the first release wrote opens whole."""

import json
import stat
import subprocess

import pytest

from helpers.graft import digest_of
from helpers.released import ARCHIVE, serve_inputs


@pytest.fixture
def released(graft, serve):
    subprocess.run(["tar", "-C", graft.directory, "-xf", ARCHIVE], check=True)
    serve_inputs(graft, serve())
    return json.loads((graft.directory / "stage/stage.json").read_text())


def test_its_store_has_its_images_and_containers(graft, released):
    assert stat.S_IMODE(graft.store.stat().st_mode) == 0o755
    assert {image["digest"] for image in graft.json("images")} == {released["digest"]}
    assert stat.S_IMODE(graft.store.stat().st_mode) == 0o700
    assert {row["status"] for row in graft.json("doctor", "--store")} == {"ok"}
    graft.run("gc", "--all")
    graft.run("cp", "edited:/edit", "edit")
    graft.run("commit", "edited", "saved")
    shown = graft.out("run", "--rm", "-v", "/bin/busybox:/cat", "saved", "/cat", "/edit")
    assert (graft.directory / "edit").read_text().strip() == shown == "kept"


def test_its_image_verifies(graft, released):
    graft.run("copy", "local:app", "oci:layout")
    graft.use_empty_store()
    assert digest_of(graft.run("verify", "oci:layout")) == released["digest"]


def test_its_result_is_built_again_to_the_same_digest(graft, released):
    graft.use_empty_store()
    started = graft.run("repro", "results/result.json", "--rm", "-v", "/bin/busybox:/true", "--", "/true")
    assert f"from {released['digest']}" in started.stderr


def test_its_lock_pins_a_build_by_todays_rules(graft, released):
    graft.fails("build", "recipe.yaml", "--lock", "lock.json", saying="w.bin")  # it has no content anywhere
    assert graft.json("resolve", "recipe.yaml", "--lock", "lock.json") == json.loads(
        (graft.directory / "lock.json").read_text()
    )


def test_its_stage_is_promoted_on_its_results_or_on_new_ones(graft, released):
    assert digest_of(graft.run("promote", "stage/stage.json", "results")) == released["digest"]
    graft.run("check", "stage/stage.json", "--here", "--results", "again")
    assert graft.json("promote", "stage/stage.json", "again")["tags"] == ["latest"]


def test_its_history_is_the_baseline_of_a_later_night(graft, released):
    graft.run("report", "results", "--history", "history.json")
    result = graft.directory / "results/result.json"
    result.write_text(result.read_text().replace('"value": 100.0', '"value": 50.0'))
    report = graft.json("report", "results", "--history", "history.json", "--record", status=3)
    assert len(report["regressions"]) == 2
