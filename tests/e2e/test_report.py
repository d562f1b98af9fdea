"""`report`, its history and its outputs. Most of these are mistakes that TileOPs' or ATOM's own scripts make."""

import html.parser
import json
import re

import pytest

from helpers.nights import atom_result, bench, case, days_ago, suite


def report(graft, *arguments, status=0):
    def refuse(token):
        raise AssertionError(f"{token} is not JSON")

    return json.loads(graft.run("report", *arguments, "--json", status=status).stdout, parse_constant=refuse)


def night(graft, age, latency, *flags, status=0, gpu="H200"):
    graft.write("bench.xml", suite(bench("t", latency)))
    return report(
        graft,
        "bench.xml",
        "--history",
        "h.json",
        "--record",
        "--date",
        days_ago(age),
        "--gpu",
        gpu,
        *flags,
        status=status,
    )["measurements"][0]


def names(rows):
    return [row["name"] for row in rows]


@pytest.mark.parametrize(
    "content, saying",
    [
        (suite(bench("a", 1), case("test_import", "error", "ImportError")), "ImportError"),
        (suite(case("a", "error", "out of memory", op="Gemm", tileops_latency_ms=1)), "out of memory"),
        (suite(case("a", op="Gemm", max_abs_err="nan")), "max_abs_err is 'nan'"),
        (suite(bench("a", "nan")), "'nan'"),
        (suite(bench("a", "n/a")), "'n/a'"),
        (suite(bench("a", 0)), "'0'"),
        (suite(case("a", op="Gemm", baseline_latency_ms=1, baseline_ratio=0.5)), "no tileops_latency_ms"),
        (suite(case("a").replace("</testcase>", "<skipped/><error message='teardown'/></testcase>")), "teardown"),
        (suite(), "no test ran"),
        (suite(case("a", "skipped")), "no test ran"),
        ("", "not XML"),
        (suite(bench("a", 1))[:-9], "cut off"),
        (atom_result(mean_tpot_ms=...), "mean_tpot_ms is missing"),
        (atom_result(output_throughput=...), "output_throughput is missing"),
        (atom_result(mean_ttft_ms=float("nan")), "mean_ttft_ms"),
        (atom_result(completed=39), "only 39 of 40"),
        (atom_result(completed=None), "only 0"),
        (atom_result()[:-9], "malformed"),
    ],
)
def test_a_bad_result_is_never_green(graft, content, saying):
    graft.write("in/good.xml", suite(case("ok")))
    graft.write("in/bad.json" if content.startswith("{") else "in/bad.xml", content)
    found = report(graft, "in", "-o", "r.md", "-o", "r.html", "--regressions", "r.json", status=3)
    assert saying in found["failures"][0]["message"] and found["tests"]["passed"] >= 1
    assert (graft.directory / "r.md").read_text().startswith("# Failed: 1 failure")


def test_what_is_missing_is_an_error(graft):
    graft.write("a.xml", suite(bench("a", 1)))
    graft.write("other/notes.json", "{}")
    graft.write("broken/a.xml", "")
    for arguments, saying in [
        (["absent.xml"], "there is no absent.xml"),
        (["other"], "holds no results"),
        (["--baseline", "other"], "--baseline"),
        (["--baseline", "broken"], "not XML"),
        (["--history", "absent.json"], "there is no history"),
        (["--record"], "--history"),
        (["-o", "r.txt"], "neither"),
        (["--tolerance", "a=x"], "--tolerance"),
        (["--regressions", "a.xml"], "overwrite"),
    ]:
        graft.fails("report", "a.xml", *arguments, saying=saying)


def test_atoms_thresholds_and_its_regression_report(graft):
    changes = {
        4: {"output_throughput": 95},
        8: {"mean_ttft_ms": 55},
        16: {"output_throughput": 95.1, "mean_tpot_ms": 10.99},
        32: {"mean_tpot_ms": 13},
        64: {"output_throughput": 120},
    }
    for conc, change in changes.items():
        graft.write(f"old/artifact/m-mtp3-1024-1024-{conc}-0.8.json", atom_result(max_concurrency=conc))
        graft.write(
            f"new/m-mtp3-1024-1024-{conc}-0.8.json", atom_result(max_concurrency=conc, random_input_len=..., **change)
        )
    found = report(graft, "new", "--baseline", "old", "--regressions", "new/regression_report.json", status=3)
    assert names(found["regressions"]) == [
        f"ATOM/m-mtp3/1024-1024-{conc}-0.8/{metric}"
        for conc, metric in [(32, "mean_tpot_ms"), (8, "mean_ttft_ms"), (4, "output_throughput")]
    ]
    assert len(found["improvements"]) == 1
    theirs = json.loads((graft.directory / "new/regression_report.json").read_text())
    first = theirs["regressions"][0]
    assert theirs["regression_count"] == 3 and first.pop("metrics")["output_throughput"] == {
        "current": 95,
        "baseline": 100,
        "pct": -5,
    }
    assert first == {
        "backend": "ATOM",
        "model": "m-mtp3",
        "model_id": "/models/org/m",
        "isl": 1024,
        "osl": 1024,
        "conc": 4,
    }
    assert theirs["all_results"][3].items() >= {"conc": 32, "mean_tpot_ms": 13, "total_token_throughput": 200}.items()
    report(graft, "new", "--baseline", "old", "--tolerance", "*_ms=50%", "--tolerance", "ATOM/m-mtp3/*-4-*=6%")


def test_another_gpu_or_range_ratio_is_not_compared_and_what_vanished_is_named(graft):
    graft.write("old/m-1024-1024-4-0.8.json", atom_result())
    graft.write("gpu/m-1024-1024-4-0.8.json", atom_result(gpu_name="MI300X", output_throughput=50))
    graft.write("ratio/m-1024-1024-4-1.json", atom_result(output_throughput=50))
    assert "they ran on MI355X" in report(graft, "gpu", "--baseline", "old")["warnings"][0]
    graft.write("gpu/m-1024-1024-8-0.8.json", "{}")
    assert "is missing" in report(graft, "gpu", status=3)["failures"][0]["message"]
    found = report(graft, "ratio", "--baseline", "old", status=3)
    assert not found["regressions"] and "ATOM/m/1024-1024-4-0.8/output_throughput" in names(found["vanished"])


def test_tileops_thresholds_and_peers(graft):
    old = {"slower": 1, "at the bound": 1, "tiny": 0.01, "tiny gain": 0.01, "faster": 1, "skipped": 1, "gone": 1}
    graft.write("old/b.xml", suite(*[bench(name, latency) for name, latency in old.items()]))
    graft.write(
        "b.xml",
        suite(
            bench("slower", 1.11, baseline_tag="torch", baseline_ratio=2, fa3_ratio=0.7, fa3_latency_ms=0.777),
            bench("at the bound", 1.1),
            bench("tiny", 0.019, baseline_latency_ms=0.0095),
            bench("tiny gain", 0.005),
            bench("faster", 0.8),
            case("skipped", "skipped"),
            case("gone", "skipped", op="Conv"),
        ),
    )
    found = report(graft, "b.xml", "--baseline", "old", "-o", "r.md", status=3)
    assert [names(found[key]) for key in ("regressions", "improvements", "vanished")] == [
        [f"Gemm/{name}/latency"] for name in ("slower", "faster", "gone")
    ]
    assert [row["faster_peers"] for row in found["measurements"] if row["faster_peers"]] == [
        {"fa3": 0.7},
        {"baseline": 0.5},
    ]
    assert "| +11.0% | 0.70 of fa3 |" in (graft.directory / "r.md").read_text()
    assert "Slower than a peer (2)" in graft.out("report", "b.xml")


def test_one_lucky_night_sets_no_bar_but_three_do(graft):
    night(graft, 20, 1)
    night(graft, 19, 0.5)
    assert [
        night(graft, age, latency)["baseline"]
        for age, latency in [(18, 1), (17, 1), (16, 0.5), (15, 1), (14, 0.8), (13, 0.8), (12, 0.8)]
    ] == [1] * 7
    assert night(graft, 11, 1, status=3)["baseline"] == 0.8


def test_a_lasting_regression_outlives_the_history_until_it_is_accepted(graft):
    for age in (40, 39, 38):
        night(graft, age, 1)
    for age in range(30, 4, -5):
        assert night(graft, age, 1.2, "--older-than", "7d", status=3)["baseline"] == 1
    assert len(json.loads((graft.directory / "h.json").read_text())["runs"]) == 2
    assert night(graft, 2, 1.2, "--accept", "Gemm/*")["trend"] == "accepted"
    assert night(graft, 2, 1.2)["trend"] == night(graft, 1, 1.2)["trend"] == "steady"
    assert night(graft, 0, 1.4, status=3)["baseline"] == 1.2
    assert night(graft, 38, 1)["baseline"] == 1


def test_an_acceptance_covers_no_later_regression(graft):
    night(graft, 5, 1)
    night(graft, 4, 1.2, "--accept", "latency")
    assert [night(graft, age, 2, status=3)["baseline"] for age in (4, 4, 3, 2, 1)] == [1.2] * 5


def test_what_vanished_stays_red_until_it_is_accepted(graft):
    night(graft, 2, 1)
    graft.write("bench.xml", suite(bench("renamed", 1)))
    arguments = ["bench.xml", "--history", "h.json", "--gpu", "H200"]
    for _ in range(2):
        report(graft, *arguments, "--record", status=3)
    report(graft, *arguments, "--accept", "Gemm/t")
    report(graft, *arguments)


def test_a_rerun_on_the_same_day_counts_once_and_gpus_stay_apart(graft):
    night(graft, 1, 1, "--commit", "a")
    assert [night(graft, 0, 1.2, "--commit", "b", status=3)["nights"] for _ in range(4)] == [1] * 4
    night(graft, 0, 1.01, "--commit", "b")
    assert json.loads((graft.directory / "h.json").read_text())["measurements"][0]["values"] == [1, 1.01]
    assert night(graft, 0, 9, gpu="A100")["trend"] == "new"
    graft.fails("report", "bench.xml", "--history", "h.json", saying=["A100 and H200", "--gpu"])


def test_the_time_is_the_inputs_own_in_utc(graft):
    graft.write("a.xml", suite(case("a")).replace('name="pytest"', 'timestamp="2026-03-02T01:30:00.123+08:00"'))
    assert report(graft, "a.xml")["time"] == "2026-03-01T17:30:00Z"


def test_tileops_history_is_read_as_it_is(graft):
    runs = [
        {
            "date": days_ago(3 - i),
            "commit": f"c{i}",
            "gpu": "NVIDIA H200",
            "ops": {
                "Gemm": {
                    "t": {"tileops": {"latency_ms": latency, "tflops": 1}, "torch": {"latency_ms": 9}},
                    "zero": {"tileops": {"latency_ms": 0}},
                }
            },
        }
        for i, latency in enumerate([1, 0.5, 1])
    ]
    original = graft.write("h.json", json.dumps({"runs": runs})).read_text()
    graft.write("b.xml", suite(bench("t", 1.2), bench("zero", 1)))
    for flags in ([], ["--record"], []):
        found = report(graft, "b.xml", "--history", "h.json", *flags, status=3)
        assert [
            (row["baseline"], row["percent"] and round(row["percent"]), row["gpu"]) for row in found["regressions"]
        ] == [(0, None, "NVIDIA H200"), (1, 20, "NVIDIA H200")]
    assert (graft.directory / "h.json.tileops").read_text() == original


@pytest.mark.parametrize(
    "damage",
    [
        lambda text: text[:-20],
        lambda _: "",
        lambda _: "{}",
        lambda text: text.replace('"format":1', '"format":2'),
        lambda text: text.replace('"runs":[0]', '"runs":[7]'),
    ],
)
def test_a_damaged_history_is_reported_and_left_alone(graft, damage):
    night(graft, 1, 1)
    text = graft.write("h.json", damage((graft.directory / "h.json").read_text())).read_text()
    graft.fails(
        "report",
        "bench.xml",
        "--history",
        "h.json",
        "--record",
        saying=["cannot read the history h.json", "left as it is"],
    )
    assert (graft.directory / "h.json").read_text() == text


def test_many_writers_lose_nothing(graft):
    graft.write("b.xml", suite(*[bench(f"t{i}", 1) for i in range(500)]))
    writers = [
        graft.start("report", "b.xml", "--history", "new/h.json", "--record", "--date", days_ago(age))
        for age in range(12)
    ]
    assert [writer.wait(60) for writer in writers] == [0] * 12
    assert {
        len(series["values"]) for series in json.loads((graft.directory / "new/h.json").read_text())["measurements"]
    } == {12}
    assert [path.name for path in (graft.directory / "new").iterdir()] == ["h.json"]


def test_names_and_messages_stay_text(graft):
    odd = '<script>"&amp; | `a` [b](c) **d** @e \\| </details>'
    graft.write("old/b.xml", suite(bench(odd, 1)))
    graft.write("b.xml", suite(bench(odd, 2), case("f", "failure", f"{odd}\n# line")))
    done = graft.run(
        "report", "b.xml", "--baseline", "old", "--commit", odd + "\x1b[2J", "-o", "r.md", "-o", "r.html", status=3
    )
    markdown = (graft.directory / "r.md").read_text()
    assert "\x1b" not in done.stdout + markdown and html.unescape(markdown).count(odd) == 4
    assert not re.search(r"<script|\]\(|\*\*d|`|\\|^# line", markdown, re.M) and markdown.count(
        "</details>"
    ) == markdown.count("<details>")

    class Page(html.parser.HTMLParser):
        tags, texts = [], []
        handle_data = texts.append

        def handle_starttag(self, tag, attributes):
            self.tags.append(tag)
            assert not {"src", "href"} & dict(attributes).keys()

    Page().feed((graft.directory / "r.html").read_text())
    assert "script" not in Page.tags and Page.tags.count("circle") == 2 and f"Gemm/{odd}/latency" in Page.texts
    assert any(f"commit {odd}" in text for text in Page.texts)


def test_markdown_keeps_within_githubs_limit_and_shows_each_section(graft):
    graft.write("old/b.xml", suite(*[bench(f"b{i}", 1) for i in range(3000)]))
    graft.write("b.xml", suite(*[case(f"f{i}", "failure", "<é>" * 999) + bench(f"b{i}", 2 + i) for i in range(3000)]))
    graft.run("report", "b.xml", "--baseline", "old", "-o", "r.md", status=3)
    text = (graft.directory / "r.md").read_text()
    assert (
        len(text) <= 65536
        and "## Regressions (3000)" in text
        and "Gemm/b2999/latency" in text
        and text.endswith("</details>\n")
    )
