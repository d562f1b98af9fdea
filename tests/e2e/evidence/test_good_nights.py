"""A report is green only if the night was good."""

import json
import shutil

import pytest

from helpers.checks import check, give_gpu, junit, writes
from helpers.graft import digest_of
from helpers.nights import atom_result, bench, days_ago, suite

STAGE = "graft-results/stage.json"
HISTORY = ["--history", "h.json", "--record"]


def failures(report):
    return [(each["group"], each["name"]) for each in report["failures"]]


def measuring(value, **metric):
    return {"name": "c", "run": f"echo is {value}", "metrics": [{"name": "m", "pattern": r"is (\S+)", **metric}]}


def test_a_cell_that_no_runner_answered_for_is_missing(graft, base, target):
    cell = measuring(1, unit="ms") | {"matrix": [{"id": "a"}, {"id": "b"}]}
    graft.run("publish", graft.recipe(base.name, checks=[cell], publish={"to": target.name}), "--stage")
    for name in "ab":
        graft.run("check", STAGE, "--cell", name, "--results", f"results/{name}")
    assert graft.json("report", "results", *HISTORY)["tests"]["skipped"] == 0
    shutil.rmtree(graft.directory / "results/b")
    for flags in (HISTORY, []):
        report = graft.json("report", "results", *flags, status=3)
        assert failures(report) == [("c", "b")] and not report["vanished"]
        assert "--cell" in report["failures"][0]["message"]
    assert graft.json("report", "results", "--cell", "a", *HISTORY)["tests"]["skipped"] == 1
    graft.fails("report", "results", "--cell", "x", saying="matches no cell")


@pytest.mark.parametrize("machine", ["root"], indirect=True)
@pytest.mark.parametrize("required", [[], ["gfx942", "gfx950"]])
def test_a_gpu_type_that_sent_nothing_is_missing(machine, base, target, required):
    cell = measuring(1, unit="ms") | {"gpu": True}
    recipe = machine.recipe(base.name, checks=[cell], publish={"to": target.name, "require-gpus": required})
    machine.run("publish", recipe, "--stage")
    for version in (90402, 90500):
        give_gpu(machine, version)
        machine.run("check", STAGE, "--results", f"results/{version}")
    history = [] if required else HISTORY
    machine.run("report", "results", *history)
    report = machine.json("report", "results/90402", *history, status=3)
    assert "gfx950" in (report["failures"][0]["message"] if required else report["vanished"][0]["gpu"])
    machine.run("report", "results/90402", "--gpu", "gfx942", *history)
    machine.run("report", "results/90500", "--gpu", "gfx950", *history)
    machine.run("report", "results/90402", *history, status=3)


def test_a_history_that_states_no_scopes_still_misses_a_gpu_type(graft):
    for gpu in ("MI300X", "MI355X"):
        graft.write(f"night/{gpu}.json", atom_result(gpu_name=gpu))
    graft.run("report", "night", *HISTORY)
    history = json.loads((graft.directory / "h.json").read_text())
    for series in history["measurements"]:
        del series["with_gpus"], series["with_sources"], series["cell"], series["has_no_direction"]
    graft.write("h.json", json.dumps(history))
    assert {each["gpu"] for each in graft.json("report", "night/MI300X.json", *HISTORY, status=3)["vanished"]} == {
        "MI355X"
    }


def test_a_time_may_be_zero_where_its_bounds_say_so(graft, base):
    for bounds, status in [({}, 3), ({"min": 0, "better": "lower"}, 0)]:
        check(graft, base.name, measuring(0, unit="s", **bounds))
        graft.run("report", "graft-results", status=status)


def test_a_job_of_another_format_that_sent_nothing_is_missing(graft):
    graft.write("night/bench.xml", suite(bench("a", 1)))
    graft.write("night/atom.json", atom_result())
    graft.run("report", "night", "--gpu", "MI355X", *HISTORY)
    assert len(graft.json("report", "night/bench.xml", "--gpu", "MI355X", *HISTORY, status=3)["vanished"]) == 4


@pytest.mark.parametrize("name", ["bisect", "rerun", "rerun/unit"])
def test_a_result_is_read_whatever_its_directory_is_called(graft, base, name):
    check(graft, base.name, {"run": "true"})
    shutil.copytree(graft.directory / "graft-results", graft.directory / "results/good")
    check(graft, base.name, {"name": "other", "run": "false"}, status=3)
    shutil.copytree(graft.directory / "graft-results", graft.directory / "results" / name)
    assert failures(graft.json("report", "results", status=3)) == [("other", "")]


def test_a_quiet_night_carries_its_digests_result(graft, base, target):
    def night(age, speed, status, *flags):
        graft.write("speed", speed)
        recipe = graft.recipe(
            base.name,
            {"copy": {"from": "speed", "to": "/speed"}},
            checks=[measuring("$(cat /speed)", unit="tok/s")],
            publish={"to": target.name, "floating": ["latest"]},
        )
        graft.use_empty_store()
        [row] = graft.json("publish", recipe)["checks"]
        report = graft.json("report", "graft-results", *HISTORY, "--date", days_ago(age), *flags, status=status)
        return row["status"], [(each["trend"], each["value"], each["nights"]) for each in report["measurements"]]

    assert night(9, "100", 0) == ("passed", [("new", 100, 0)])
    assert night(8, "100", 0) == night(7, "100", 0) == ("skipped", [("steady", 100, 1)])
    assert night(6, "85", 3) == ("passed", [("regressed", 85, 1)])
    assert night(5, "85", 3) == ("skipped", [("regressed", 85, 1)])
    assert graft.json("rerun", "graft-results", "--history", "h.json", status=3)["cells"][0]["verdict"] == "confirmed"
    assert night(4, "85", 0, "--accept", "m") == ("skipped", [("accepted", 85, 1)])
    assert night(3, "85", 0) == ("skipped", [("steady", 85, 3)])


def test_a_quiet_night_keeps_a_failure_that_is_no_gate_and_the_benchmarks_in_junit(graft, base, target):
    def night(cell):
        recipe = graft.recipe(base.name, checks=[{"name": "c", **cell}], publish={"to": target.name, "tags": ["v"]})
        graft.run("publish", recipe)

    for _ in range(2):
        night({"run": "false", "gate": False})
        assert failures(graft.json("report", "graft-results", status=3)) == [("c", "")]
    for _ in range(2):
        night({"run": writes("/tmp/a.xml", suite(bench("a", 1))), "junit": "/tmp/a.xml"})
        assert len(graft.json("report", "graft-results")["measurements"]) == 1


def test_a_regression_on_the_second_night_stays_red(graft):
    for age, latency in enumerate([1, 2, 2, 2]):
        graft.write("b.xml", suite(bench("a", latency)))
        graft.run("report", "b.xml", *HISTORY, "--date", days_ago(9 - age), status=3 if age else 0)


@pytest.mark.parametrize(
    "metric, rise, fall",
    [
        ({"unit": "ms"}, "regressed", "improved"),
        ({"unit": "Seconds"}, "regressed", "improved"),
        ({"unit": "\u00b5s/token"}, "regressed", "improved"),
        ({"max": 99}, "regressed", "improved"),
        ({"unit": "tok/s"}, "improved", "regressed"),
        ({"unit": "TFLOPS"}, "improved", "regressed"),
        ({"min": 0}, "improved", "regressed"),
        ({"unit": "ms", "better": "higher"}, "improved", "regressed"),
        ({}, "regressed", "regressed"),
        ({"unit": "GB", "min": 0, "max": 99}, "regressed", "regressed"),
        ({"unit": "ms", "min": 0}, "regressed", "regressed"),
    ],
    ids=str,
)
def test_a_metrics_direction(graft, base, metric, rise, fall):
    check(graft, base.name, measuring(9.74, **metric))
    shutil.copytree(graft.directory / "graft-results", graft.directory / "before")
    for value, trend in [(11.45, rise), (8, fall)]:
        check(graft, base.name, measuring(value, **metric))
        report = graft.json("report", "graft-results", "--baseline", "before", status=3 * (trend == "regressed"))
        assert report["measurements"][0]["trend"] == trend


def test_rerun_tells_a_broken_environment_from_a_fault(graft, base, make_base):
    suspect = digest_of(graft.run("build", graft.recipe(make_base().name)))
    for text, verdict in [("false", "environment"), ("test -e /etc/base", "confirmed")]:
        check(graft, f"local:app@{suspect}", {"run": text}, status=3)
        [cell] = graft.json("rerun", "graft-results", "--against", base.name, "--repeat", "1", status=3)["cells"]
        assert cell["verdict"] == verdict


def test_one_failed_test_counts_once(graft, base):
    cell = {"run": writes("/tmp/a.xml", junit(a="failure", b="pass")), "junit": "/tmp/a.xml"}
    check(graft, base.name, cell, status=3)
    assert failures(graft.json("report", "graft-results", status=3)) == [("c t.A", "a")]
