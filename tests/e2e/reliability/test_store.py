"""Many processes in one store, and a store that has been harmed."""

import collections
import os
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from helpers.archives import file, tar, zip_of
from helpers.graft import digest_of
from helpers.nightly import LAYERS, NOISE
from helpers.soak import rounds


class Collector:
    """Runs `gc --all` over and over."""

    def __init__(self, graft):
        self.graft, self.reports, self.ends = graft, [], threading.Event()

    def __enter__(self):
        self.job = ThreadPoolExecutor(1).submit(self.collect)
        return self

    def collect(self):
        while not self.ends.is_set():
            self.reports.append(self.graft.json("gc", "--all"))

    def __exit__(self, *_):
        self.ends.set()
        self.job.result()


@pytest.mark.parametrize("has_shared_indexes", [False, True])
def test_eight_publishes_fetch_each_blob_once(graft, upstream, hub, target, serve, s3, has_shared_indexes):
    base = hub.repository()
    base.put_image([*LAYERS, tar(file("own", os.urandom(9)))])
    if has_shared_indexes:
        graft.run("copy", base.name, base.name + ":again")
        graft.run(
            "build",
            graft.recipe(base.name, {"symlink": {"path": "/l", "target": "a"}}),
            "--push",
            "-t",
            base.name + ":child",
        )
        graft.use_empty_store()
    source, everybody = serve(hub), threading.Barrier(8)
    source.rules.append(lambda r: r.path.endswith("/manifests/latest") and r.method == "GET" and everybody.wait(60) < 0)
    source.rules.append(lambda r: "/blobs/" in r.path and time.sleep(0.3))
    recipe = graft.recipe(
        source.name(base),
        {"unpack": {"from": s3.put("a.zip", zip_of({"a": NOISE * 60}, level=0)), "to": "/"}},
        checks=[{"name": "c", "run": "test -s /a -a -s /own"}],
        publish={"to": target.name},
    )
    with Collector(graft) as collector, ThreadPoolExecutor(8) as pool:
        digests = set(
            pool.map(
                lambda i: digest_of(graft.run("publish", recipe, "--rebuild", "-t", f"t{i}", "--results", f"r{i}")),
                range(8),
            )
        )
    assert len(digests) == 1 and len(target.tags()) == 8
    fetches = collections.Counter(request.path for request in source.seen("GET", "/blobs/"))
    assert set(fetches.values()) == {1} and len(fetches) >= 5
    assert len(s3.seen("GET")) == 1
    assert any(report["busy"] for report in collector.reports)


def test_gc_removes_nothing_that_is_in_use(graft, make_base):
    base = make_base(tar(file("noise", NOISE)))

    def work(i):
        name = f"w{i}"
        graft.write(f"{name}/f", name)
        graft.write(f"{name}/Dockerfile", f"FROM {base.name}\nCOPY f /\nRUN cat /f /noise >/g\n")
        for _ in range(rounds(1, 5)):
            graft.run("build", name, "-t", name)
            graft.run("run", "-d", "--name", name, name, "sleep", "1000")
            graft.run("rmi", name)
            gate.wait(120)  # with only containers in the store, gc gets its turn
            while not any(not report["busy"] for report in collector.reports[marks[-1] + 1 :]):
                time.sleep(0.05)
            assert graft.out("exec", name, "sh", "-c", "head -c 2 /g; wc -c </noise") == f"{name}{len(NOISE)}"
            graft.run("commit", name, name)
            graft.run("rm", "-f", name)
            assert graft.out("run", "--rm", name, "head", "-c", "2", "/g") == name

    marks = []
    gate = threading.Barrier(8, action=lambda: marks.append(len(collector.reports)))
    with Collector(graft) as collector, ThreadPoolExecutor(8) as pool:
        list(pool.map(work, range(8)))
    assert sum(report["freed"] for report in collector.reports) > 0
    assert {finding["status"] for finding in graft.json("doctor", "--store")} == {"ok"}


def spoil(path):
    status = path.stat()
    path.write_bytes(b"?" * status.st_size)


@pytest.fixture
def stocked(graft, base, s3):
    recipe = graft.recipe(
        base.name, {"unpack": {"from": s3.put("a.zip", zip_of({"a": NOISE * 60, "b": "text"}, level=0)), "to": "/x"}}
    )
    digest = digest_of(graft.run("build", recipe))

    def use():
        assert digest_of(graft.run("build", recipe)) == digest
        assert graft.out("run", "--rm", "--no-lazy", "app", "cat", "/x/b", "/etc/base") == "textfrom the base"

    use()
    return use


def faults_found(graft, status=0):
    return [
        (each["status"], each["topic"])
        for each in graft.json("doctor", "--store", status=status)
        if each["status"] != "ok"
    ]


@pytest.mark.parametrize(
    "pattern, harm, topic",
    [
        ("trees/*/*/x/b", lambda path: os.truncate(path, 0), "unpacked layers"),
        ("trees/*/*/x/b", spoil, "unpacked layers"),
        ("trees/*/*/etc/base", os.unlink, "unpacked layers"),
        ("trees/*/*/x", lambda path: (path / "stray").touch(), "unpacked layers"),
        ("trees/*", lambda path: path.chmod(0o755), "unpacked layers"),
        ("indexes/1/*", spoil, "indexes"),
        ("layers/*", spoil, "layer records"),
        ("files/1/*/content", spoil, "downloads"),
        ("fetched/1/*", spoil, "downloads"),
    ],
)
def test_doctor_mends_what_can_be_made_again(graft, stocked, pattern, harm, topic):
    assert faults_found(graft) == []
    harm(next(graft.store.glob(pattern)))
    assert faults_found(graft)[0] == ("mended", topic)
    assert faults_found(graft) == []
    stocked()


def test_doctor_names_an_image_that_has_lost_a_blob_and_keeps_its_name(graft, stocked):
    blobs = list(graft.store.glob("blobs/sha256/*"))
    assert len(blobs) >= 3  # a manifest, a config and a layer
    for blob in blobs:
        spoil(blob)
        assert faults_found(graft, status=1) == [("mended", "blobs"), ("broken", "images")]
        assert "app:latest" in graft.out("doctor", "--store", status=1)
        graft.run("gc")
        stocked()
        assert faults_found(graft) == []


def test_doctor_leaves_a_damaged_list_of_names_and_a_tree_that_is_mounted(graft, stocked):
    graft.run("run", "-d", "--name", "c", "app", "sleep", "1000")
    spoil(tree := next(graft.store.glob("trees/*/*/x/b")))
    spoil(graft.store / "images.json")
    assert faults_found(graft, status=1) == [("broken", "unpacked layers"), ("broken", "images")]
    assert tree.exists() and (graft.store / "images.json").exists()
    graft.run("rm", "-f", "c")


def test_doctor_waits_for_nobody_and_touches_no_store_that_is_in_use(graft, base, upstream, serve):
    proxy = serve(upstream)
    said = []
    proxy.rules.append(
        lambda r: "/manifests/" in r.path and said.append(graft.run("doctor", "--store", status=1).stderr)
    )
    graft.run("inspect", proxy.name(base))
    assert "another graft is using the store" in said[0]


def test_what_is_not_grafts_is_never_cleared(graft, base):
    graft.run("images")
    theirs = [graft.write(graft.store / area / "theirs/file", "") for area in ("containers", "bundles", "tmp")]
    for command in (["run", "--rm", base.name, "true"], ["gc", "--all"], ["doctor", "--store"]):
        graft.run(*command)
    assert all(path.exists() for path in theirs)


@pytest.mark.parametrize("lost", ["blobs/sha256/*", "indexes/1/*"])
def test_a_container_keeps_its_layers_whatever_else_is_lost(graft, base, lost):
    graft.run("run", "--name", "c", base.name, "true")
    trees = sorted(graft.store.glob("trees/*/*"))
    for path in graft.store.glob(lost):
        spoil(path)
    for command, status in [(["doctor", "--store"], 1), (["gc", "--all"], 0), (["doctor", "--store"], 1)]:
        graft.run(*command, status=status)
    assert sorted(graft.store.glob("trees/*/*")) == trees != []
