"""`gc` and `df` on a store that other jobs are using."""

import os
import threading
from concurrent.futures import ThreadPoolExecutor

from helpers.archives import file, tar
from helpers.graft import digest_of
from helpers.lazy import large_layer
from helpers.machine import eventually

MEGABYTE = 1_000_000


def noisy_base(make_base):
    return make_base(tar(file("noise", os.urandom(MEGABYTE))))


def test_eight_jobs_beside_a_looping_gc_lose_nothing(graft, make_base, hub):
    bases = [noisy_base(make_base), noisy_base(make_base), make_base(large_layer())]
    graft.run("index", bases[2].name)
    targets = [hub.repository() for _ in range(8)]
    done, collections = threading.Event(), []

    def collect():
        while not done.is_set():
            collections.append(graft.json("gc", "--max-size", "0"))

    def job(number):
        for turn in range(3):
            text = f"{number}-{turn}"
            graft.write(f"job{number}/data/text", text)
            graft.write(f"job{number}/data/noise", os.urandom(100_000))
            recipe = graft.write(
                f"job{number}/r.yaml",
                f"graft: 1\nname: job{number}\nbase: {bases[(number + turn) % 3].name}\n"
                "steps: [{copy: {from: data, to: /data}}, {run: cp /data/text /made}]\n"
                f"checks: [{{name: c, run: 'test $(cat /made) = {text}'}}]\n"
                f"publish: {{to: {targets[number].name}, tags: [t{turn}]}}\n",
            )
            graft.run("publish", recipe, "--results", f"results{number}")
            graft.run("build", recipe, "-t", f"job{number}:{turn}")
            assert graft.out("run", "--rm", "--network", "none", f"job{number}:{turn}", "cat", "/made") == text

    with ThreadPoolExecutor(9) as pool:
        collector = pool.submit(collect)
        try:
            list(pool.map(job, range(8)))
        finally:
            done.set()
        collector.result()
    assert sum(each["freed"] for each in collections if each["busy"]) > MEGABYTE, "nothing went while jobs ran"
    graft.run("gc", "--max-size", "0")
    assert [each for each in graft.json("doctor", "--store") if each["status"] != "ok"] == []
    for number in range(8):
        assert graft.out("run", "--rm", "--network", "none", f"job{number}:0", "cat", "/made") == f"{number}-0"
        assert set(targets[number].tags()) == {"t0", "t1", "t2"}


def test_gc_frees_what_a_running_check_does_not_use_and_names_the_rest(graft, make_base):
    idle, busy, kept = [noisy_base(make_base) for _ in range(3)]
    graft.run("run", "--rm", idle.name, "true")
    graft.run("run", "--name", "mine", kept.name, "true")
    graft.run("pull", kept.name)
    graft.write("state/empty", "")
    wait = "touch /s/began; until test -e /s/end; do sleep 0.05; done; test $(wc -c < /noise) = 1000000"
    recipe = graft.recipe("scratch", checks=[{"name": "c", "run": wait, "mounts": [{"host": "state", "to": "/s"}]}])
    process = graft.start("check", busy.name, "--recipe", recipe)
    eventually((graft.directory / "state/began").exists)

    room = graft.json("df")
    assert "unpacked layers" in graft.out("gc", "--all", "--dry-run") and graft.json("df")["size"] == room["size"]
    done = graft.json("gc", "--max-size", "100k")
    assert MEGABYTE <= done["freed"] == room["freeable"] < 2 * MEGABYTE
    held = {each["by"]: each["size"] for each in done["held"]}
    assert held["running jobs"] > MEGABYTE < held["the container mine"] and sum(held.values()) == done["remaining"]
    assert "running jobs (" in graft.last_stderr and "the container mine (" in graft.last_stderr
    graft.write("state/end", "")
    assert process.communicate(timeout=60) and process.returncode == 0


def test_a_size_takes_the_oldest_images_without_a_tag_too(graft, base):
    digests = []
    for age in (3, 2, 1):
        graft.write("data/noise", os.urandom(MEGABYTE))
        digests.append(digest_of(graft.run("build", graft.recipe(base.name, {"copy": {"from": "data", "to": "/d"}}))))
        for blob in (graft.store / "blobs/sha256").iterdir():
            os.utime(blob, (0, min(blob.stat().st_mtime, 1_700_000_000 - age)))
    size = graft.json("df")["size"]
    assert graft.json("gc", "--max-size", str(size - MEGABYTE // 2))["images"] == 1
    assert {image["digest"] for image in graft.json("images")} == set(digests[1:])
    done = graft.json("gc", "--max-size", "0")
    assert [each["by"] for each in done["held"]] == ["the image app:latest"]
