"""Matrices, catalogues in ATOM's formats, and the known-bad list."""

import json
import time

import pytest

from helpers.checks import check, give_gpu, junit, statuses, writes

MODELS = [
    {
        "model_name": "Small (8B)",
        "model_path": "org/small",
        "test_level": "pr",
        "runner": "one",
        "env_vars": "A=1\n\nB=2",
        "extraArgs": """--overrides '{"a": 1}'""",
        "accuracy_threshold": 0.73,
        "accuracy_baseline": None,
    },
    {
        "model_name": "Large + MTP",
        "model_path": "org/large",
        "test_level": "main",
        "runner": "eight",
        "env_vars": "",
        "extra_args": "-tp 8",
        "accuracy_test_threshold": 0.9,
    },
    {
        "model_name": "Huge",
        "model_path": "org/huge",
        "test_level": "nightly",
        "runner": "eight",
        "env_vars": "",
        "accuracy_threshold": 0.5,
    },
]
LIST = [{"size": size, "kind": kind} for size in ("s", "l") for kind in ("a", "b")]


def day(offset):
    return time.strftime("%Y-%m-%d", time.gmtime(time.time() + offset * 86400))


def recipe_with(graft, rows, keys=None, **matrix):
    graft.write("models.json", json.dumps(rows))
    return graft.recipe(
        "scratch", checks=[{"name": "c", "run": "true", "matrix": {"from": "models.json", **matrix}, **(keys or {})}]
    )


def jobs(graft, *arguments):
    output = graft.run("matrix", *arguments).stdout
    assert output.count("\n") == 1
    return json.loads(output)["include"]


def test_an_accuracy_catalogue_is_selected_overridden_and_run(graft, base):
    graft.write("models.json", json.dumps(MODELS))
    matrix = {
        "from": "models.json",
        "where": [{"test_level": ["pr"]}, {"model_name": "Large + MTP"}],
        "override": [
            {
                "where": {"model_name": "Large*"},
                "set": {"runner": "two"},
                "append": {"extraArgs": "-x", "env_vars": "A=3"},
            },
            {"where": {"model_name": "Gone"}, "set": {"runner": "none"}},
        ],
    }
    small, large = check(
        graft,
        base.name,
        {
            "matrix": matrix,
            "env": ["${{ matrix.env_vars }}"],
            "run": ["sh", "-c", 'echo "$A$B $# $*"; echo score 0.8', "-", {"split": "${{ matrix.extraArgs }}"}],
            "metrics": [{"name": "s", "pattern": r"score (\S+)", "min": "${{ matrix.accuracy_threshold }}"}],
        },
        status=3,
    )
    assert (
        statuses([small, large]) == {"Small (8B)": "passed", "Large + MTP": "failed"}
        and "matches no row" in graft.last_stderr
    )
    assert [(graft.directory / "graft-results" / row["log"]).read_text().split("\n")[0] for row in (small, large)] == [
        '12 2 --overrides {"a": 1}',
        "3 3 -tp 8 -x",
    ]
    assert [(job["cell"], job["runner"], job["accuracy_threshold"]) for job in jobs(graft, "recipe.yaml")] == [
        ("Small (8B)", "one", 0.73),
        ("Large + MTP", "two", 0.9),
    ]


def test_both_generations_of_the_benchmark_catalogue_give_the_same_fields(graft):
    load = {"isl": 1024, "osl": 8, "concurrency": [4, 256, 512]}
    new = {
        "default_scenarios": [load],
        "models": [
            {
                "display": "M",
                "path": "org/m",
                "prefix": "m",
                "runner": "r",
                "env_vars": "A=1",
                "config": {"tp": 8, "trust_remote_code": True},
                "variants": [
                    {},
                    {
                        "label": "MTP3",
                        "suffix": "-mtp3",
                        "extra_args": "--mtp 3",
                        "env_vars": "B=2",
                        "conc_min": 256,
                        "conc_max": 512,
                    },
                    {
                        "suffix": "-x",
                        "path": "org/x",
                        "scenarios": [{**load, "concurrency": [1], "random_range_ratio": 1.0}],
                    },
                ],
            }
        ],
    }
    cells = {job["cell"]: job for job in jobs(graft, recipe_with(graft, new))}
    assert list(cells) == [
        "m-1024-8-4-0.8",
        "m-1024-8-256-0.8",
        "m-mtp3-1024-8-256-0.8",
        "m-mtp3-1024-8-512-0.8",
        "m-x-1024-8-1-1",
    ]
    expected = {
        "display": "M MTP3",
        "prefix": "m",
        "suffix": "-mtp3",
        "model_path": "org/m",
        "bench_args": "",
        "env_vars": "A=1\nB=2",
        "server_args": "--kv_cache_dtype fp8 -tp 8 --trust-remote-code --mtp 3",
        "runner": "r",
        "isl": 1024,
        "osl": 8,
        "conc": 512,
        "ratio": 0.8,
    }
    assert cells["m-mtp3-1024-8-512-0.8"].items() >= expected.items()

    old = [
        {
            "display": "M MTP3",
            "path": "org/m",
            "prefix": "m",
            "suffix": "-mtp3",
            "args": expected["server_args"],
            "bench_args": "",
            "runner": "r",
            "env_vars": "A=1\nB=2",
        }
    ]
    assert jobs(graft, recipe_with(graft, old, scenarios=[{**load, "concurrency": [512]}])) == [
        cells["m-mtp3-1024-8-512-0.8"]
    ]
    assert [job["cell"] for job in jobs(graft, recipe_with(graft, old))] == ["m-mtp3"]


@pytest.mark.parametrize(
    "rows, matrix, saying",
    [
        (
            MODELS,
            {"where": [{"test_level": "pr"}, {"model_name": "Hugo"}]},
            ["no row has the model_name 'Hugo'", "Huge"],
        ),
        (MODELS, {"where": {"test_levle": "pr"}}, ["test_levle", "test_level"]),
        (MODELS, {"where": {"test_level": "weekly"}}, ["no cells"]),
        (MODELS, {"id": "runner"}, ["two cells have the id 'eight'"]),
        ([{**MODELS[0], "accuracy_test_threshold": 0.1}], {}, ["both"]),
        ([MODELS[0], {**MODELS[2], "accuracy_threshold": None}], {}, ["Huge", "accuracy_threshold"]),
        ([{k: v for k, v in MODELS[2].items() if k != "accuracy_threshold"}], {}, ["Huge", "accuracy_threshold"]),
        ({"rows": []}, {}, ["models.json", "neither a list"]),
        ([3], {}, ["models.json"]),
    ],
)
def test_a_bad_matrix_is_refused(graft, rows, matrix, saying):
    metric = {"metrics": [{"name": "s", "pattern": "x", "min": "${{ matrix.accuracy_threshold }}"}]}
    graft.fails("matrix", recipe_with(graft, rows, metric, **matrix), saying=saying)


def test_scenarios_are_not_ignored_beside_a_list_in_yaml(graft):
    graft.write("rows.yaml", "- a: 1")
    matrix = {"from": "rows.yaml", "scenarios": [{"isl": 1, "osl": 1, "concurrency": [1]}]}
    graft.fails("matrix", recipe_with(graft, [], **matrix), saying="only a benchmark catalogue takes 'scenarios'")


def test_groups_keep_a_matrix_within_githubs_limit(graft):
    recipe = recipe_with(graft, [{"model": f"m[{i % 3}]", "n": i} for i in range(300)])
    graft.fails("matrix", recipe, saying=["300 jobs", "--group-by"])
    groups = jobs(graft, recipe, "--group-by", "model")
    assert [(group["model"], len(group["cells"]), "n" in group) for group in groups] == [
        (f"m[{i}]", 100, False) for i in range(3)
    ]
    assert [job["cell"] for job in jobs(graft, recipe, "--where", groups[1]["where"])] == groups[1]["cells"]


@pytest.mark.parametrize(
    "flags, chosen",
    [
        (["--cell", "a/s"], {"a/s"}),
        (["--cell", "c/b/l", "--cell", "d"], {"b/l", "d"}),
        (["--only", "d*"], {"d"}),
        (["--where", "size=l"], {"a/l", "b/l"}),
        (["--where", "size=l", "--where", "kind=a"], {"a/l"}),
    ],
)
def test_what_is_not_chosen_is_skipped(graft, base, flags, chosen):
    rows = statuses(check(graft, base.name, {"matrix": LIST, "run": "true"}, {"name": "d", "run": "true"}, flags=flags))
    assert rows == {cell: "passed" if cell in chosen else "skipped" for cell in ["a/s", "b/s", "a/l", "b/l", "d"]}


def test_a_choice_that_misses_is_an_error_and_a_partial_run_moves_no_tag(graft, base, target):
    recipe = graft.recipe(
        base.name,
        checks=[{"name": "c", "matrix": LIST, "run": "true"}],
        publish={"to": target.name, "floating": ["latest"]},
    )
    for flags in (["--cell", "a/x"], ["--only", "e"], ["--where", "size=x"], ["--where", "colour=red"]):
        graft.fails("check", base.name, "--recipe", recipe, *flags, saying="matches no cell")
    assert "'c/b/l' has no result" in graft.run("publish", recipe, "--where", "kind=a", status=3).stderr
    assert not target.tags() and not graft.results()["passed"]


@pytest.mark.parametrize("machine", ["root"], indirect=True)
def test_known_bad_cells_are_skipped_on_their_architecture_until_they_expire(machine, base):
    def run(until, *flags, status):
        entry = {
            "check": "c",
            "arch": "gfx950",
            "where": {"kind": "b"},
            "reason": "miscompiled",
            "link": "https://bugs.test/1",
            "until": until,
        }
        machine.write("bad.yaml", json.dumps([entry]))
        return check(
            machine,
            base.name,
            {"matrix": LIST, "gpu": True, "run": ["test", "${{ matrix.kind }}${{ matrix.size }}", "!=", "bl"]},
            flags=flags,
            status=status,
            **{"known-bad": {"from": "bad.yaml"}},
        )

    give_gpu(machine, 90500)
    rows = run(day(0), status=0)
    assert statuses(rows) == {"a/s": "passed", "b/s": "known-bad", "a/l": "passed", "b/l": "known-bad"}
    assert "miscompiled (https://bugs.test/1" in machine.last_stderr and "2 passed, 2 known-bad" in machine.last_stderr
    assert (
        rows[1]["known_bad"][0]["reason"] == "miscompiled"
        and rows[1]["exit_code"] is None
        and rows[1]["architecture"] == "gfx950"
    )

    assert statuses(run(day(0), "--retry-known-bad", status=0)).items() >= {"b/s": "passed", "b/l": "known-bad"}.items()
    assert (
        "c/b/s is listed as known-bad, but passes now" in machine.last_stderr
        and "c/b/l is listed" not in machine.last_stderr
    )
    assert statuses(run(day(-1), status=3))["b/l"] == "failed" and "has expired" in machine.last_stderr
    give_gpu(machine, 90402)
    assert statuses(run(day(9), status=3))["b/l"] == "failed"


def test_a_known_bad_test_excuses_nothing_else(graft, base):
    def run(exit_code, *flags, status, **cases):
        entries = [{"check": "c", "case": "test_flaky*", "reason": "races", "until": day(1)}]
        return check(
            graft,
            base.name,
            {
                "setup": [writes("/tmp/j.xml", junit(**cases))],
                "run": f'cat "$GRAFT_KNOWN_BAD"; exit {exit_code}',
                "junit": "/tmp/j.xml",
            },
            flags=flags,
            status=status,
            **{"known-bad": entries},
        )[0]

    assert run(1, status=0, test_flaky_1="failure", test_a="pass")["tests"]["counts"]["known-bad"] == 1
    assert [entry["case"] for entry in json.loads(graft.log("c"))] == [
        "test_flaky*"
    ] and "known-bad test t.A::test_flaky_1" in graft.last_stderr
    assert "t.A::test_a" in run(1, status=3, test_flaky_1="failure", test_a="failure")["reason"]
    assert "status 139" in run(139, status=3, test_flaky_1="failure")["reason"]
    assert "status 1" in run(1, status=3, test_flaky_1="skipped", test_a="pass")["reason"]
    assert "no test ran" in run(0, status=3, test_flaky_1="skipped")["reason"]
    assert run(0, "--retry-known-bad", status=0, test_flaky_1="pass")["passing_again"] == ["t.A::test_flaky_1"]
    assert json.loads(graft.log("c")) == []


@pytest.mark.parametrize(
    "entry, saying",
    [
        ({"check": "cc"}, "no check 'cc'"),
        ({"where": {"sise": "s"}}, "no cell has the field 'sise'"),
        ({"until": "2027-02-30"}, "not a date"),
        ({"until": ""}, "'until' is empty"),
        ({"reason": ""}, "'reason'"),
        ({"where": {}}, "'where' is empty"),
        ({"arch": "mi300"}, "not an architecture"),
    ],
)
def test_a_bad_known_bad_entry_is_refused(graft, entry, saying):
    entries = [{"check": "c", "reason": "r", "until": day(1), **entry}]
    graft.fails(
        "matrix",
        graft.recipe("scratch", checks=[{"name": "c", "matrix": LIST, "run": "true"}], **{"known-bad": entries}),
        saying=saying,
    )
