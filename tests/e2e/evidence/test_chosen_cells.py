"""No cell drops out of a gate, or into it, by accident."""

import json

import pytest


def cells(graft, rows, *flags, **matrix):
    graft.write("rows.json", json.dumps(rows))
    recipe = graft.recipe("scratch", checks=[{"name": "c", "run": "true", "matrix": {"from": "rows.json", **matrix}}])
    return json.loads(graft.out("matrix", recipe, *flags))["include"]


def ids(jobs):
    return [job["cell"] for job in jobs]


def test_a_value_matches_in_any_case_and_with_spaces_around_it(graft):
    levels = ["pr", "PR", " pr.", "pr\u00a0", "nightly"]
    rows = [{"id": str(i), "test_level": level} for i, level in enumerate(levels)]
    assert ids(cells(graft, rows, where={"test_level": "pr"})) == list("0123")
    assert ids(cells(graft, rows, "--where", "test_level=pr")) == list("0123")
    assert [job["cells"] for job in cells(graft, rows, "--group-by", "test_level")] == [list("0123"), ["4"]]
    changed = cells(graft, rows, override=[{"where": {"test_level": "pr"}, "set": {"runner": "big"}}])
    assert ["runner" in job for job in changed] == [True] * 4 + [False]


@pytest.mark.parametrize(
    "second, saying",
    [
        ({"model_name": "b", "Test_Level": "pr"}, "some rows have the field 'test_level', and others 'Test_Level'"),
        ({"test_level": "pr"}, "row 2 has an empty id"),
    ],
)
def test_a_row_with_a_slip_in_its_keys_is_refused(graft, second, saying):
    graft.write("rows.json", json.dumps([{"model_name": "a", "model_path": "p", "test_level": "pr"}, second]))
    matrix = {"from": "rows.json", "where": {"test_level": "pr"}}
    graft.fails(
        "matrix", graft.recipe("scratch", checks=[{"name": "c", "run": "true", "matrix": matrix}]), saying=saying
    )


@pytest.mark.parametrize("value", ["", "false", "0", "no", "OFF", "1", "yes", "on", "0123abc"])
def test_if_is_false_for_the_usual_ways_to_say_no(graft, value):
    checks = [{"name": "always", "run": "true"}, {"name": "debug", "run": "true", "if": "${{ params.debug }}"}]
    recipe = graft.recipe("scratch", params={"debug": ""}, checks=checks)
    jobs = json.loads(graft.out("matrix", recipe, "--set", f"debug={value}"))["include"]
    assert ("debug" in ids(jobs)) == (value in ["1", "yes", "on", "0123abc"])


def test_atoms_other_kinds_and_weekly_scenarios_run_only_when_named(graft):
    scenario = {"isl": 8, "osl": 8, "concurrency": [4]}
    catalogue = {
        "default_scenarios": [scenario, scenario | {"isl": 16, "cadence": "weekly"}],
        "models": [
            {
                "display": "M",
                "path": "org/m",
                "prefix": "m",
                "runner": "r",
                "variants": [{}, {"suffix": "-traces", "bench_kind": "aiperf_agentic", "scenarios": [scenario]}],
            }
        ],
    }
    assert ids(cells(graft, catalogue)) == ids(cells(graft, catalogue, where={"prefix": "m"})) == ["m-8-8-4-0.8"]
    assert ids(cells(graft, catalogue, where={"cadence": "weekly"})) == ["m-16-8-4-0.8"]
    everything = {"bench_kind": "*", "cadence": "*"}
    assert len(cells(graft, catalogue, where=everything)) == 3
    assert ids(cells(graft, catalogue, "--where", "bench_kind=aiperf*", where=everything)) == ["m-traces-8-8-4-0.8"]


def test_a_named_model_of_another_kind_does_not_drop_out_in_silence(graft):
    models = [
        {"display": name, "path": name, "prefix": name, "runner": "r", "bench_kind": kind}
        for name, kind in [("a", ""), ("b", "aiperf_agentic")]
    ]
    catalogue = {"default_scenarios": [{"isl": 8, "osl": 8, "concurrency": [4]}], "models": models}
    assert ids(cells(graft, catalogue)) == ["a-8-8-4-0.8"]
    cell = {"name": "c", "run": "true", "matrix": {"from": "rows.json", "where": {"prefix": ["a", "b"]}}}
    graft.fails(
        "matrix", graft.recipe("scratch", checks=[cell]), saying="the prefix 'b' has no cell of this bench_kind"
    )


def test_results_of_a_large_suite_list_its_cells_apart_and_a_lost_one_still_shows(graft, base, target):
    cell = {"name": "c", "run": "true", "matrix": [{"id": str(n)} for n in range(60)]}
    graft.run("publish", graft.recipe(base.name, checks=[cell], publish={"to": target.name}), "--stage")
    jobs = ids(json.loads(graft.out("matrix", "graft-results/stage.json"))["include"])
    for number, job in enumerate(jobs):
        graft.run("check", "graft-results/stage.json", "--here", "--cell", job, "--results", f"night/{number}")
    result = json.loads((graft.directory / "night/7/result.json").read_text())
    assert (len(result["checks"]), len(result["whole_suite"]), result["counts"]["skipped"]) == (1, 60, 59)
    graft.run("report", "night")
    graft.run("promote", "graft-results/stage.json", "night")
    for name in ("result.json", "junit.xml"):
        (graft.directory / "night/7" / name).unlink()
    assert graft.run("report", "night", status=3).stdout.count("no result has it") == 1
    graft.run("promote", "graft-results/stage.json", "night", status=3)
