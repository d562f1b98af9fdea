"""Profiles spare a cell its waits, and no time or rate includes one."""

import time

import pytest

from helpers.checks import check, writes
from helpers.lazy import LazyImage, has_tree, large_layer
from helpers.server import Reply

READS = "cat /notes/1 /notes/4 > /dev/null; echo value 0.5"


def measuring(**metric):
    return {"run": READS, "metrics": [{"pattern": r"value (\S+)", **metric}]}


@pytest.mark.parametrize(
    "metric", [{"name": "m", "unit": "ms"}, {"name": "m", "unit": "images_per_sec"}, {"name": "p99", "max": 0.9}]
)
def test_a_short_cell_that_waited_is_measured_again(graft, lazy, metric):
    (row,) = check(graft, lazy.name, measuring(**metric))
    assert (row["status"], row["lazy"], row["runs"], row["waited_seconds"]) == ("passed", True, 2, 0)
    assert graft.log("c") == "value 0.5\n" and lazy.share_fetched() < 0.4


@pytest.mark.parametrize(
    "metric", [{"name": "gsm8k", "min": 0.4}, {"name": "sentiment_accuracy"}, {"name": "m", "unit": "GB"}]
)
def test_an_accuracy_cell_runs_once(graft, lazy, metric):
    (row,) = check(graft, lazy.name, measuring(**metric))
    assert (row["lazy"], row["runs"]) == (True, 1) and row["waited_seconds"] > 0


@pytest.mark.parametrize(
    "cell", [measuring(name="m", unit="ms") | {"timeout": "2h"}, measuring(name="m"), measuring(name="step", max=0.9)]
)
def test_a_long_benchmark_and_a_metric_of_unknown_kind_fetch_all_first(graft, lazy, cell):
    (row,) = check(graft, lazy.name, cell)
    assert (row["lazy"], row["runs"], row["waited_seconds"]) == (False, 1, 0) and has_tree(graft, lazy.repository)


def test_a_failure_after_a_wait_stands_if_it_comes_again(graft, lazy):
    (row,) = check(graft, lazy.name, measuring(name="m", unit="ms", max=0.1), status=3)
    assert (row["runs"], row["metrics"][0]["value"]) == (2, 0.5)
    graft.use_empty_store()
    crashing = measuring(name="m", unit="ms") | {"run": "wc -l /data/2; echo value 3; exit 1"}
    (row,) = check(graft, lazy.name, crashing, status=3)
    assert (row["status"], row["runs"], row["metrics"][0]["value"]) == ("failed", 2, 3)


def test_a_failure_that_does_not_come_again_is_neither_a_pass_nor_the_images(graft, lazy):
    (graft.directory / "state").mkdir()
    cell = measuring(name="m", unit="ms") | {"mounts": [{"host": "state", "to": "/state"}]}
    cell["run"] += "; test -e /state/tried || { touch /state/tried; exit 124; }"
    (row,) = check(graft, lazy.name, cell, status=3)
    assert (row["status"], row["runs"], row["metrics"][0]["value"]) == ("error", 2, None) and "124" in row["reason"]


def test_a_long_benchmark_that_fails_early_stays_long(graft, lazy):
    cell = measuring(name="m", unit="ms") | {"timeout": "2h"}
    check(graft, lazy.name, cell | {"setup": ["exit 1"]}, status=3)
    graft.use_empty_store()
    assert check(graft, lazy.name, cell)[0]["lazy"] is False


def test_times_in_a_tests_properties_count_too(graft, lazy):
    case = '<testcase name="t"><properties><property name="latency_ms" value="2"/></properties></testcase>'
    cell = {"setup": [READS], "run": writes("/j.xml", f"<testsuite>{case}</testsuite>"), "junit": "/j.xml"}
    (row,) = check(graft, lazy.name, cell)
    assert (row["runs"], row["waited_seconds"]) == (2, 0)
    graft.use_empty_store()
    (row,) = check(graft, lazy.name, cell)
    assert (row["runs"], row["waited_seconds"]) == (1, 0)


def test_a_wait_causes_no_timeout(graft, lazy):
    lazy.proxy.rules.append(lambda request: lazy.is_for_span(request) and time.sleep(6))
    (row,) = check(graft, lazy.name, {"run": "cat /notes/1", "timeout": "5s"})
    assert row["status"] == "passed" and row["waited_seconds"] > 5
    (row,) = check(graft, lazy.name, {"run": "sleep 100", "timeout": "1s"}, status=3)
    assert "timed out" in row["reason"]


def test_a_profile_reaches_another_runner_and_the_next_nights_image(graft, upstream, make_base, serve, target):
    def night(seed):
        graft.use_empty_store()
        base = LazyImage(make_base(large_layer(seed)), serve(upstream))
        graft.run("index", base.name)
        graft.use_empty_store()
        keys = {
            "checks": [{"name": "c", **measuring(name="m", unit="ms")}],
            "publish": {"to": target.name, "floating": ["latest"]},
        }
        graft.run("publish", graft.recipe(base.name, **keys))
        return graft.results()["checks"][0]

    assert night(0)["runs"] == 2
    row = night(10)
    assert (row["runs"], row["waited_seconds"]) == (1, 0) and row["fetched_bytes"] > 0
    graft.use_empty_store()
    (row,) = check(graft, target.name, measuring(name="m", unit="ms"))
    assert (row["lazy"], row["runs"]) == (True, 1)


def test_a_profile_that_cannot_be_shared_or_read_fails_nothing(graft, lazy):
    lazy.proxy.rules.append(lambda request: request.method == "POST" and Reply(403))
    check(graft, lazy.name, {"run": READS})
    assert "stay in this store" in graft.last_stderr
    manifest = lazy.repository.manifest()
    lazy.repository.put_manifest(manifest | {"layers": manifest["layers"][:1]}, "graft-index-profiles")
    graft.use_empty_store()
    check(graft, lazy.name, {"run": READS})
    assert "without the shared access profiles" in graft.last_stderr
