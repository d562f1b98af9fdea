"""Writes the inputs of bench/report: tonight's tests.xml, and a year in TileOPs' history format."""

import datetime
import json
import random
from pathlib import Path

CASES = 100_000
BENCHMARKS = 3_000
NIGHTS = 365


def latency(benchmark: int) -> float:
    return round((1 + benchmark % 50) * random.gauss(1, 0.03), 4)


def test_case(number: int) -> str:
    name, value = ("tileops_latency_ms", latency(number)) if number < BENCHMARKS else ("max_abs_err", 0.001)
    failure = '<failure message="not close"/>' if number % 5000 == 4999 else ""
    return (
        f'<testcase classname="tests" name="case[{number}]"><properties>'
        f'<property name="op" value="Op{number % 100}"/><property name="{name}" value="{value}"/>'
        f"</properties>{failure}</testcase>\n"
    )


def night(age: int) -> dict[str, object]:
    ops: dict[str, dict[str, object]] = {}
    for number in range(BENCHMARKS):
        figures = {"tileops": {"latency_ms": latency(number)}}
        ops.setdefault(f"Op{number % 100}", {})[f"case[{number}]"] = figures
    day = datetime.date.today() - datetime.timedelta(days=age)
    return {"date": day.isoformat(), "commit": f"{age:07x}", "gpu": "H200", "ops": ops}


def main() -> None:
    random.seed(1)
    cases = "".join(test_case(number) for number in range(CASES))
    Path("tests.xml").write_text(f"<testsuite>{cases}</testsuite>")
    runs = [night(age) for age in range(NIGHTS, 0, -1)]
    Path("tileops.json").write_text(json.dumps({"runs": runs}))


if __name__ == "__main__":
    main()
