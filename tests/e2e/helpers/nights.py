"""Results in the formats of TileOPs and ATOM."""

import json
import time
from xml.sax.saxutils import quoteattr


def days_ago(count):
    return time.strftime("%Y-%m-%d", time.gmtime(time.time() - count * 86400))


def case(name, outcome="", message="m", **properties):
    listed = "".join(
        f"<property name={quoteattr(key)} value={quoteattr(str(value))}/>" for key, value in properties.items()
    )
    ending = f"<{outcome} message={quoteattr(message)}/>" if outcome else ""
    return (
        f'<testcase classname="tests.ops" name={quoteattr(name)}><properties>{listed}</properties>{ending}</testcase>'
    )


def bench(name, latency, **properties):
    return case(name, op="Gemm", tileops_latency_ms=latency, **properties)


def suite(*cases):
    return f'<testsuites><testsuite name="pytest">{"".join(cases)}</testsuite></testsuites>'


def atom_result(**fields):
    """A field that is `...` is left out."""
    result = {
        "date": "20261224-010203",
        "model_id": "/models/org/m",
        "random_input_len": 1024,
        "random_output_len": 1024,
        "max_concurrency": 4,
        "num_prompts": 40,
        "completed": 40,
        "output_throughput": 100,
        "total_token_throughput": 200,
        "mean_ttft_ms": 50,
        "mean_tpot_ms": 10,
        "gpu_name": "MI355X",
        **fields,
    }
    return json.dumps({key: value for key, value in result.items() if value is not ...})
