"""`rerun`, `bisect` and `diff`, from a slow night to the commit that did it."""

import json
import os
import signal
from types import SimpleNamespace

import pytest

from helpers.archives import directory, file, symlink, tar, tar_of_directory, wheel, zip_of
from helpers.checks import give_gpu, junit, writes
from helpers.git import commit
from helpers.graft import digest_of
from helpers.machine import eventually
from helpers.nights import atom_result, bench, days_ago, suite

CATALOGUE = {
    "default_scenarios": [{"isl": 8, "osl": 8, "concurrency": [4]}],
    "models": [
        {
            "display": "Big",
            "path": "org/Big-V1",
            "prefix": "big",
            "runner": "eight",
            "env_vars": "A=1",
            "config": {"tp": 8},
            "variants": [
                {},
                {"label": "MTP3", "suffix": "-mtp3", "extra_args": "--mtp", "bench_args": "--chat"},
                {"label": "DPA MTP3", "suffix": "-dpa-mtp3", "extra_args": "--dpa --mtp", "env_vars": "B=2"},
                {"label": "Draft", "suffix": "-draft", "path": "org/Draft"},
            ],
        }
    ],
}


def picked(graft, *entries, top=3):
    graft.write("models.json", json.dumps(CATALOGUE))
    graft.write(
        "r.json",
        json.dumps(
            {
                "regressions": [
                    {"model_id": "org/Big-V1", "isl": 8, "osl": 8, "conc": 4, "metrics": {}, **each} for each in entries
                ]
            }
        ),
    )
    return json.loads(graft.out("rerun", "r.json", "--catalog", "models.json", "--top", str(top)))


@pytest.mark.parametrize("root", ["", "/models/"])
def test_every_variant_matches_itself(graft, root):
    for model, path, ending in [
        ("Big", "org/Big-V1", "-tp 8"),
        ("Big MTP3", "org/Big-V1", "8 --mtp"),
        ("Big DPA MTP3", "org/Big-V1", "--dpa --mtp"),
        ("Big Draft", "org/Draft", "-tp 8"),
        ("Big-V1-mtp3", "org/Big-V1", "8 --mtp"),
    ]:
        [job] = picked(graft, {"model": model, "model_id": root + path})
        assert job["model_path"] == path and job["server_args"].endswith(ending)


def test_the_worst_that_can_be_matched_are_grouped_by_server(graft):
    def entry(model, conc, **percents):
        return {"model": model, "conc": conc, "metrics": {name: {"pct": percent} for name, percent in percents.items()}}

    [job] = picked(
        graft,
        entry("Big", 1, output_throughput=-6),
        entry("Unknown", 2, output_throughput=-90),
        entry("Big", None, output_throughput=-80),
        entry("Big DPA MTP3", 3, mean_ttft_ms=40),
        entry("Big DPA MTP3", 4, mean_tpot_ms=float("inf")),
        top=2,
    )
    assert json.loads(job.pop("configs")) == [
        {"isl": 8, "osl": 8, "conc": conc, "bench_args": "", "prefix": "big"} for conc in (4, 3)
    ]
    assert job == {
        "model_path": "org/Big-V1",
        "server_args": "--kv_cache_dtype fp8 -tp 8 --dpa --mtp",
        "env_vars": "A=1\nB=2",
        "runner": "eight",
        "prefix": "big",
    }
    assert picked(graft) == []


def test_reruns_tell_confirmed_from_noise_and_flaky(graft, make_base):
    """Each cell plays the speeds in its file, one a run, with the good image's turns among them. `x` is a failure."""
    scripts = {
        "real": "80 80 100 81 100 79 100 1",
        "noise": "80 100 100 99 100 101 100",
        "machine": "80 80 80 80 80 80 80",
        "jumpy": "80 80 100 100 100 80 100",
        "broken": "x x 100 x 100 x 100",
        "sometimes": "x 100 100 x 100 100 100",
        "fine": "100",
        "no mount": "80",
    }
    for name, speeds in scripts.items():
        graft.write(f"state/{name}/speeds", "100 " + speeds)
    recipe = graft.recipe(
        "scratch",
        checks=[
            {
                "name": "c",
                "matrix": [{"id": name} for name in scripts],
                "mounts": [{"host": "state/${{ matrix.id }}", "to": "/s"}],
                "run": 'set -- $(cat /s/speeds); speed=$1; shift; echo "$@" > /s/speeds; cat /which >> /s/order; '
                "test $speed != x; echo speed $speed; echo $TRACE > /tmp/trace",
                "metrics": [{"name": "speed", "pattern": r"speed (\d+)"}],
                "profile": {"env": {"TRACE": "on"}, "keep": ["/tmp/trace"]},
            }
        ],
    )
    good, suspect = [make_base(tar(file("which", letter))).name for letter in "gs"]
    graft.run("check", good, "--recipe", recipe)
    graft.run("report", "graft-results", "--history", "h.json", "--record")
    graft.run("check", suspect, "--recipe", recipe, status=3)
    graft.run("report", "graft-results", "--history", "h.json", "--record", status=3)
    os.rename(graft.directory / "state/no mount", graft.directory / "away")

    done = graft.json(
        "rerun", "graft-results/result.json", "--recipe", recipe, "--history", "h.json", "--profile", status=3
    )
    assert {cell["cell"][2:]: cell["verdict"] for cell in done["cells"]} == {
        "real": "confirmed",
        "noise": "noise",
        "machine": "noise",
        "jumpy": "flaky",
        "broken": "confirmed",
        "sometimes": "flaky",
        "no mount": "error",
    }
    real = done["cells"][0]
    assert real["measurements"][0]["suspect"] == [80, 81, 79] and real["good_image"].startswith(good + "@")
    assert (graft.directory / "state/real/order").read_text() == "gs" + "sg" * 3 + "s"
    assert [path.read_text() for path in (graft.directory / real["profile"]).rglob("trace")] == ["on\n"]

    graft.write("state/fine/speeds", "100 100")
    assert graft.out("rerun", "graft-results", "--against", good, "--cell", "fine", "--repeat", "1").split()[:2] == [
        "noise",
        "c/fine",
    ]
    assert graft.json("report", "graft-results", status=3)["tests"]["failed"] == 2


def test_report_sees_the_known_bad_and_the_benchmarks_inside_a_result(graft, base):
    def run(latency, *flags):
        checks = [
            {"name": "bench", "run": writes("/tmp/j.xml", suite(bench("t", latency))), "junit": "/tmp/j.xml"},
            {"name": "unit", "run": writes("/tmp/j.xml", junit(a="failure")), "junit": "/tmp/j.xml"},
        ]
        graft.run(
            "check",
            base.name,
            "--recipe",
            graft.recipe(
                "scratch", checks=checks, **{"known-bad": [{"check": "unit", "reason": "races", "until": "2999-01-01"}]}
            ),
            *flags,
        )

    run(1, "--results", "old")
    run(2)
    found = graft.json("report", "graft-results", "--baseline", "old", status=3)
    assert [(row["name"], row["cell"]) for row in found["regressions"]] == [
        ("Gemm/t/latency", "bench")
    ] and "races" in found["known_bad"][0]["message"]
    assert graft.out("rerun", "graft-results", "--baseline", "old", status=3).startswith("confirmed")
    run("nan")
    assert "is 'nan'" in graft.out("rerun", "graft-results", status=3)


def test_a_failed_cell_or_a_time_of_zero_sets_no_bar(graft, base):
    for age, (command, status) in enumerate(
        [("echo 10", 0), *[("echo 1; false", 3), ("echo 0", 3)] * 3, ("echo 10", 0)]
    ):
        recipe = graft.recipe(
            "scratch",
            checks=[
                {
                    "name": "c",
                    "gate": False,
                    "run": command,
                    "metrics": [{"name": "t", "pattern": r"\d+", "unit": "ms", "better": "lower"}],
                }
            ],
        )
        graft.run("check", base.name, "--recipe", recipe)
        found = graft.json(
            "report", "graft-results", "--history", "h.json", "--record", "--date", days_ago(9 - age), status=status
        )
    assert found["measurements"][0]["baseline"] == 10


@pytest.fixture
def history(graft, pytorch, github, python_root, s3, target):
    """32 commits after a first one, each with a wheel that knows its speed."""
    python = tar_of_directory(python_root)
    pytorch.put_image = lambda tag: pytorch.images.put_image([python], tag, compression="zstd")

    def make(slow_from, without=(), unstartable=(), failing_from=99):
        commits = []
        for i in range(33):
            commits.append(pytorch.commit({".ci/docker/python": ""}))
            code = f"assert {i} < {failing_from}\nprint('speed', {80 if i >= slow_from else 100} + {i % 3})"
            path = wheel(
                graft.directory / "dist",
                "torch",
                f"2.{i}",
                {"torch.py": code, **({} if i in unstartable else {"ready.py": ""})},
            )
            pytorch.run(bundle=None if i in without else zip_of({f"dist/{path.name}": path.read_bytes()}), jobs={})
        return commits

    def recipe(*steps):
        return graft.recipe(
            "${{ inputs.ci.image }}",
            *steps,
            {"wheel": {"from": "${{ inputs.ci.artifact }}", "match": "dist/*.whl"}},
            params={"commit": ""},
            inputs={"ci": {"pytorch-ci": {**pytorch.input, "commit": "${{ params.commit }}"}}},
            publish={"to": target.name, "floating": ["latest"]},
            checks=[
                {
                    "name": "train",
                    "setup": ["python3 -c 'import ready'"],
                    "run": "python3 -m torch",
                    "metrics": [{"name": "speed", "pattern": r"speed (\d+)"}],
                }
            ],
        )

    return SimpleNamespace(make=make, recipe=recipe, url=f"http://{github.web.host}/pytorch/pytorch")


def test_report_rerun_and_bisect_lead_to_a_planted_slowdown(graft, history):
    commits = history.make(slow_from=21, without={8, 16, 17, 24, 25}, unstartable={15, 23})
    recipe = history.recipe({"git": {"url": history.url + ".git", "ref": "${{ inputs.ci.commit }}", "to": "/src"}})
    for age, number in [(1, 0), (0, 32)]:
        graft.run("publish", recipe, "--set", f"commit={commits[number]}")
        graft.use_empty_store()
        found = graft.json(
            "report",
            "graft-results",
            "--history",
            "h.json",
            "--record",
            "--date",
            days_ago(age),
            "-o",
            "r.md",
            status=3 * (age == 0),
        )
    [regression] = found["regressions"]
    assert (
        found["diff"]["python"] == [{"name": "torch", "before": "2.0", "after": "2.32"}]
        and not (graft.store / "trees").exists()
    )
    assert f"[compare]({history.url}/compare/{commits[0]}...{commits[32]})" in (graft.directory / "r.md").read_text()
    assert graft.out("rerun", "graft-results/result.json", "--recipe", recipe, "--history", "h.json", status=3).split()[
        :2
    ] == ["confirmed", "train"]

    arguments = [
        "bisect",
        recipe,
        "--param",
        "commit",
        "--good",
        regression["last_good"]["commit"],
        "--bad",
        found["commit"],
    ]
    process = graft.start(*arguments)
    eventually(lambda: len(list(graft.directory.glob("graft-results/bisect/*/1/result.json"))) >= 4)
    process.send_signal(signal.SIGINT)
    process.communicate()
    assert process.returncode == 130
    done = graft.run(*arguments)
    assert done.stdout == commits[21] + "\n" and done.stderr.count("taking the result") >= 3
    assert (
        f"{commits[16][:7]} is skipped" in done.stderr
        and f"{commits[15][:7]} is skipped: train: command 1 of its setup" in done.stderr
    )
    assert len(list(graft.directory.glob("graft-results/bisect/*"))) <= 10
    assert graft.out("bisect", recipe, "--good", commits[16], "--bad", commits[25]) == commits[21]


def test_bisect_gives_a_range_when_the_culprit_is_hidden(graft, history, github):
    commits = history.make(slow_from=99, failing_from=12, without={11, 12})
    github.largest_page = 10  # with no git step, the commits come from the API
    found = graft.json("bisect", history.recipe(), "--good", commits[0][:8], "--bad", "main")
    assert (found["first_bad"], found["last_good"], found["suspects"]) == (None, commits[10], commits[11:14])
    assert (
        graft.out("bisect", "recipe.yaml", "--good", commits[9], "--bad", commits[14], "--repo", history.url)
        == f"{commits[10]}..{commits[13]}"
    )
    for good, bad, saying in [
        (0, 9, "no worse"),
        (11, 20, "no worse"),
        (0, 12, "no worse"),
        (11, 12, "can be tried"),
        (9, 3, "does not come before"),
    ]:
        graft.fails("bisect", "recipe.yaml", "--good", commits[good], "--bad", commits[bad], saying=saying)
    graft.fails("bisect", "recipe.yaml", "--good", "a", "--bad", "b", "--param", "comit", saying="no parameter 'comit'")


def test_diff_names_packages_config_and_files_by_size(graft, make_base):
    def status(**versions):
        return file(
            "var/lib/dpkg/status",
            "".join(
                f"Package: {name}\nStatus: {'install ok installed' if version else 'deinstall ok config-files'}\n"
                f"Description: d\n .\n Version: 0\nVersion: {version or 1}\n\n"
                for name, version in versions.items()
            ),
        )

    def project(name, version):
        return file(
            f"opt/lib/python3.12/site-packages/{name}-{version}.dist-info/METADATA",
            f"Name: {name}\nVersion: {version}\n",
        )

    first = make_base(
        tar(
            status(git="1", gone="1", same="1"),
            project("A_b", "1"),
            file("big", "x" * 5000),
            file("was/a", "a" * 900),
            file("equal", "a"),
            symlink("l", "a"),
        ),
        config={"Env": ["A=1", "B="], "User": "a"},
    )
    second = make_base(
        tar(
            status(git="2", gone="", same="1"),
            project("A_b", "2"),
            project("new", "3"),
            file("big", "x" * 3000),
            file("was", "w"),
            file("equal", "b"),
            symlink("l", "b"),
            directory("empty"),
        ),
        config={"Env": ["A=2"], "Cmd": ["sh"]},
    )
    found = graft.json("diff", first.name, second.name)
    assert {
        key: [(row["name"], row["before"], row["after"]) for row in found[key]]
        for key in ("python", "debian", "config")
    } == {
        "python": [("a-b", "1", "2"), ("new", None, "3")],
        "debian": [("git", "1", "2"), ("gone", "1", None)],
        "config": [("Cmd", None, '["sh"]'), ("Env A", "1", "2"), ("Env B", '""', None), ("User", "a", None)],
    }
    files = [(row["path"], row["before"], row["after"]) for row in found["files"]]
    assert (
        files[:2] == [("/big", 5000, 3000), ("/was/a", 900, None)]
        and files[-3:] == [("/was", None, 1), ("/equal", 1, 1), ("/l", 0, 0)]
        and found["rewritten"] == 0
    )
    assert "-2.0 kB" in graft.out("diff", first.name, second.name) and graft.out(
        "diff", first.name, first.name
    ).endswith("No differences")
    assert not (graft.store / "trees").exists()


BENCHMARK = """#!/bin/bash
if [ $1 = benchmark ]; then
    cat /speeds/$CONC-${BENCH_EXTRA_ARGS:-plain} > $RESULT_FILENAME.json
    if [ "$ENABLE_TORCH_PROFILER" = 1 ]; then mkdir /app/trace; echo $NUM_PROMPTS_OVERRIDE prompts > /app/trace/t; fi
fi"""


@pytest.mark.parametrize("machine", ["root"], indirect=True)
def test_atoms_benchmark_night(machine, atom_dev):
    give_gpu(machine, 90500)
    commit(
        machine.directory / "atom",
        {
            ".github/benchmark/models.json": json.dumps(CATALOGUE),
            ".github/scripts/atom_test.sh": BENCHMARK,
            "scripts/a": "",
        },
    )
    recipe = ["--recipe", "atom-benchmark", "--set=atom=atom", "--set=model_cache=absent"]

    def night(name, status=0, **changes):
        machine.write("speeds/4-plain", atom_result())
        machine.write("speeds/4---chat", atom_result(**changes))
        digest = digest_of(
            machine.run(
                "build", machine.recipe(atom_dev.name, {"copy": {"from": "speeds", "to": "/speeds"}}), "-t", name
            )
        )
        machine.run("check", name, *recipe, "--results", name, status=status)
        return digest

    good = night("good")
    night("partial", status=3, completed=1)
    night("slow", mean_ttft_ms=60)
    machine.run("report", "slow", "--baseline", "good", "--regressions", "r.json", status=3)
    [job] = json.loads(machine.out("rerun", "r.json", "--catalog", "atom/.github/benchmark/models.json"))
    assert job["server_args"].endswith("8 --mtp")
    [cell] = machine.json("rerun", "slow", *recipe, "--baseline", "good", "--repeat", "1", "--profile", status=3)[
        "cells"
    ]
    assert (cell["cell"], cell["verdict"]) == ("benchmark/big-mtp3-8-8-4-0.8", "confirmed") and cell[
        "good_image"
    ].endswith(good)
    assert [path.read_text() for path in (machine.directory / cell["profile"]).rglob("trace/t")] == ["8 prompts\n"]
