"""`--jobs` and `gpus`: who gets which GPU, and when."""

import fcntl
import json

import pytest

from helpers.checks import check
from helpers.machine import Machine, eventually

# Each cell marks the GPUs that it can see while it runs. `mkdir` fails on one that is marked already.
CLAIM = (
    "cd /dev/dri; echo sees *; for gpu in *; do mkdir /s/$gpu; done; "
    "ls /s | wc -l >> /peak/counts; sleep 0.3; for gpu in *; do rmdir /s/$gpu; done"
)
SHARED = [{"host": "marks", "to": "/s"}, {"host": "peak", "to": "/peak"}]


@pytest.fixture
def node(request):
    made = Machine(getattr(request, "param", "root"))
    made.add_gpus(8, mode=0o666)
    for name in ("marks", "peak"):
        (made.directory / name).mkdir()
        (made.directory / name).chmod(0o777)
    yield made
    made.close()


def cells(counts, **keys):
    matrix = [{"id": str(number), "gpus": count} for number, count in enumerate(counts)]
    return {"name": "c", "matrix": matrix, "gpus": "${{ matrix.gpus }}", "mounts": SHARED, "run": CLAIM, **keys}


@pytest.mark.parametrize("node", ["root", "single"], indirect=True)
def test_no_gpu_is_ever_in_two_cells_across_two_processes(node, base):
    counts = [1, 2, 1, 4, 1, 1, 8, 3, 1, 1, 2, 1]
    recipe = node.recipe(
        "scratch", checks=[cells(counts)], container={"options": "--device /dev/kfd --device /dev/dri"}
    )
    processes = []
    for name in "ab":
        node.use_empty_store()
        processes.append(node.start("check", base.name, "--recipe", recipe, "--jobs", "8", "--results", name))
    for name, process in zip("ab", processes, strict=True):
        errors = process.communicate(timeout=120)[1]
        assert process.returncode == 0, errors
        rows = json.loads((node.directory / name / "result.json").read_text())["checks"]
        for row, count in zip(rows, counts, strict=True):
            seen = "sees " + " ".join(f"renderD{128 + int(gpu)}" for gpu in row["gpus"])
            assert len(row["gpus"]) == count and (node.directory / name / row["log"]).read_text() == seen + "\n"
            assert f"c/{row['cell']} | {seen}\n" in errors


def test_eight_cells_do_run_at_once(node, base):
    meet = "cd /dev/dri; mkdir /s/$(echo *); until test $(ls /s | wc -l) = 8; do sleep 0.05; done"
    check(node, base.name, cells([1] * 8, run=meet, timeout="60s"), flags=["--jobs", "8"])


def test_a_cell_that_wants_more_gpus_than_there_are_is_an_error(node, base):
    rows = check(node, base.name, cells([9, 1]), status=3)
    assert [row["status"] for row in rows] == ["error", "passed"] and "wants 9 GPUs, and can have 8" in rows[0][
        "reason"
    ]
    rows = check(node, base.name, cells([2]), container={"options": "--gpus device=5,6,7"})
    assert rows[0]["gpus"] == ["5", "6"]
    rows = check(node, base.name, cells([2]), container={"options": "--privileged"}, status=3)
    assert "--privileged gives it all 8" in rows[0]["reason"]
    for wrong in ("0", "two"):
        node.fails("check", base.name, "--recipe", node.recipe("scratch", checks=[cells([wrong])]), saying="from 1 up")


def wait_for_line(process, words):
    assert any(words in line for line in process.stderr)


def test_a_container_and_a_cell_that_measures_wait_for_each_other(node, base):
    node.run("run", "-d", "--name", "idle", "--network", "none", "--gpus", "device=0", base.name, "sleep", "600")
    assert check(node, base.name, cells([1]))[0]["gpus"] == ["1"]
    check(node, base.name, {"gpu": True, "run": "true"})  # it measures nothing, so it shares

    hold = "touch /s/began; until test -e /s/end; do sleep 0.05; done; echo 1"
    measures = {"name": "m", "gpu": True, "mounts": SHARED, "run": hold, "metrics": [{"name": "n", "pattern": "1"}]}
    cell = node.start("check", base.name, "--recipe", node.recipe("scratch", checks=[measures]))
    wait_for_line(cell, "waiting for 8 GPUs")
    node.run("rm", "-f", "idle")
    eventually((node.directory / "marks/began").exists)
    container = node.start("run", "--rm", "--network", "none", "--gpus", "device=3", base.name, "true")
    wait_for_line(container, "waiting for 1 GPU")
    node.write("marks/end", "")
    assert [each.communicate(timeout=60) and each.returncode for each in (cell, container)] == [0, 0]


def test_cells_on_the_hosts_network_take_turns(node, base):
    alone = {"name": "c", "matrix": [{"id": each} for each in "abcd"], "mounts": SHARED}
    alone["run"] = "mkdir /s/port; sleep 0.2; rmdir /s/port"
    check(node, base.name, alone, flags=["--jobs", "4"], container={"options": "--network host"})


def test_here_the_runtime_is_told_its_gpus(node, base):
    rows = check(node, base.name, {"gpus": 2, "run": "test $ROCR_VISIBLE_DEVICES = 0,1"}, flags=["--here"])
    assert rows[0]["gpus"] == ["0", "1"]
    node.fails("check", base.name, "--here", "--jobs", "2", saying="excludes")


@pytest.mark.parametrize("node", ["single"], indirect=True)
def test_a_gpu_that_is_closed_to_the_user_is_not_chosen(node, base):
    (node.directory / "dev/dri/renderD128").chmod(0o600)
    assert check(node, base.name, {"gpus": 1, "run": "true"}, flags=["--here"])[0]["gpus"] == ["1"]


def test_a_cell_inside_a_container_does_not_wait_for_that_container(node, base):
    """Without root, a container gets the host's own node by a mount, and its starter holds a lock on that."""
    node.setup = [f"mount --bind /dev/dri/renderD{128 + i} /dev/dri/renderD{128 + i}" for i in range(8)]
    node.update()
    with (node.directory / "dev/dri/renderD128").open() as starter:
        fcntl.flock(starter, fcntl.LOCK_SH)
        assert check(node, base.name, {"gpus": 8, "run": "true"}, flags=["--here"])[0]["status"] == "passed"
