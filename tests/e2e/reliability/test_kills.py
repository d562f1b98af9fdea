"""Each job is killed, or has its disk filled, at one of its writes, and is then run again."""

import itertools
import random
import re
import shutil
import signal
import subprocess

import pytest

from helpers import nights
from helpers.git import commit
from helpers.graft import Graft, digest_of
from helpers.machine import eventually
from helpers.nightly import LAYERS, Nightly, assert_whole
from helpers.soak import rounds
from helpers.trap import NewCgroups, await_orphans, full, kill, kind_of, leftovers, small_disk, stopped_at, writes_of


class Job:
    """`prepare` sets the scene afresh, `assert_sound` must hold at any moment, and `finish` runs it to its end."""

    def __init__(self, directory, upstream, hub):
        self.graft = Graft(directory)
        self.base = upstream.repository()
        self.base.put_image(LAYERS)

    def prepare(self):
        shutil.rmtree(self.graft.store, ignore_errors=True)

    def assert_sound(self):
        pass

    def close(self):
        pass


class Publish(Job):
    def __init__(self, directory, upstream, hub):
        self.night = Nightly(directory, upstream, hub)
        self.graft, self.arguments = self.night.graft, self.night.arguments
        self.digest = self.night.undisturbed_digest()

    def prepare(self):
        super().prepare()
        shutil.rmtree(self.graft.directory / "graft-results", ignore_errors=True)
        self.night.start_afresh()

    def assert_sound(self):
        for digest in self.night.target.tags().values():
            assert digest == self.digest and self.graft.results()["checks"][0]["status"] == "passed"
            assert_whole(self.night.target, digest)

    def finish(self):
        assert self.night.publish() == self.digest
        self.night.assert_tagged(self.digest)

    def close(self):
        self.night.__exit__()


class Unpack(Job):
    @property
    def arguments(self):
        return ["run", "--rm", "--name", "c", self.base.name, "sh", "-c", "test ! -e /etc/group; wc -c </twin"]

    def finish(self):
        assert self.graft.out(*self.arguments) == "300000"
        assert self.graft.out("ps", "-aq") == ""


class Commit(Job):
    arguments = ["commit", "c", "saved"]

    def __init__(self, *arguments):
        super().__init__(*arguments)
        self.graft.env["SOURCE_DATE_EPOCH"] = "1700000000"
        self.graft.run("run", "-d", "--name", "c", self.base.name, "sleep", "10000")
        self.graft.run("exec", "c", "sh", "-c", "cat /noise /noise >/made; rm /twin")
        self.digest = digest_of(self.graft.run(*self.arguments))

    def prepare(self):
        self.graft.run("rmi", "saved")
        self.graft.run("gc", "--all")

    def assert_sound(self):
        assert self.graft.out("exec", "c", "echo", "not frozen")
        if self.graft.json("images"):
            assert self.graft.out("run", "--rm", "saved", "wc", "-c", "/made") == "600000 /made"

    def finish(self):
        assert digest_of(self.graft.run(*self.arguments)) == self.digest

    def close(self):
        self.graft.run("rm", "-f", "c")


class Collect(Job):
    arguments = ["gc", "--all"]

    def prepare(self):
        super().prepare()
        for text in ("untagged", "tagged"):
            self.graft.write("f", text)
            self.graft.run("build", self.graft.recipe(self.base.name, {"copy": {"from": "f", "to": "/f"}}), "-t", "app")
        self.assert_sound()

    def assert_sound(self):
        assert self.graft.out("run", "--rm", "app", "sh", "-c", "cat /f; wc -c </twin") == "tagged300000"

    def finish(self):
        assert self.graft.json(*self.arguments)["busy"] is False
        assert [image["tag"] for image in self.graft.json("images")] == ["latest"] and not list(
            self.graft.store.glob("trees/*/*")
        )


class Record(Job):
    arguments = ["report", "night.xml", "--history", "history.json", "--record", "-o", "report.html"]

    def __init__(self, *arguments):
        super().__init__(*arguments)
        self.graft.write("night.xml", nights.suite(*[nights.bench(f"b{i}", 1) for i in range(300)]))
        self.history = self.graft.directory / "history.json"
        self.graft.run(*self.arguments, "--date", nights.days_ago(2))
        self.old = self.history.read_text()
        self.arguments = [*self.arguments, "--date", nights.days_ago(1)]
        self.graft.run(*self.arguments)
        self.new = self.history.read_text()
        assert self.new != self.old

    def prepare(self):
        self.history.write_text(self.old)

    def assert_sound(self):
        assert self.history.read_text() in (self.old, self.new)

    def finish(self):
        self.graft.run(*self.arguments)
        assert self.history.read_text() == self.new


# With how many times scripts/soak kills each.
JOBS = {Publish: 70, Unpack: 45, Commit: 30, Collect: 30, Record: 10}


@pytest.fixture(params=JOBS, ids=lambda job: job.__name__)
def job(request, tmp_path, upstream, hub):
    with small_disk(tmp_path):
        made = request.param(tmp_path, upstream, hub)
        made.cgroups = NewCgroups()
        yield made
        made.close()


def list_writes(job):
    job.prepare()
    return writes_of(job.graft, *job.arguments)


def stop(job, latest):
    for number in range(latest, -1, -1):
        job.prepare()
        if process := stopped_at(number, job.graft, *job.arguments):
            return process


def assert_recovery(job, process):
    await_orphans(job.graft)
    job.assert_sound()
    job.finish()
    assert not leftovers(job.graft) and not job.cgroups.of(process)
    assert {finding["status"] for finding in job.graft.json("doctor", "--store")} == {"ok"}


def moments(writes, count, seed):
    """Each kind of write has its turn before any has a second."""
    dice, by_kind = random.Random(seed), {}
    for number, write in enumerate(writes):
        by_kind.setdefault(kind_of(write), []).append(number)
    kinds = [dice.sample(by_kind[kind], len(by_kind[kind])) for kind in dice.sample(sorted(by_kind), len(by_kind))]
    turns = [number for turn in itertools.zip_longest(*kinds) for number in turn if number is not None]
    return list(itertools.islice(itertools.cycle(turns), count or len(kinds)))


def test_a_kill_at_a_write_harms_nothing(job, record_property):
    writes = list_writes(job)
    for number in moments(writes, rounds(4, JOBS[type(job)]), "kill"):
        print("killed at", number, writes[number])
        process = stop(job, number)
        kill(process)
        assert_recovery(job, process)
    record_property("writes", len(writes))


def start_to_be_killed(job, proxy, number):
    """The kill comes once the registry has dealt with that request, and before graft has the reply."""
    count = itertools.count()

    def answer_and_kill(request, answer):
        reply = answer(request)
        if next(count) == number:
            process.kill()
        return reply

    proxy.wrapper = answer_and_kill
    process = job.graft.start(*job.arguments)
    return process


@pytest.mark.parametrize("job", [Publish], indirect=True)
def test_a_kill_at_a_request_harms_nothing(job):
    proxy = job.night.destination
    proxy.requests.clear()
    list_writes(job)
    manifests = [
        i for i, request in enumerate(proxy.requests) if request.method == "PUT" and "/manifests/" in request.path
    ]
    for number in [*manifests[:3], *random.Random(0).sample(range(manifests[-1]), rounds(1, 12))]:
        job.prepare()
        process = start_to_be_killed(job, proxy, number)
        assert process.wait() == -signal.SIGKILL
        assert_recovery(job, process)


def test_a_full_disk_at_each_kind_of_write_is_named_and_harms_nothing(job, record_property):
    writes = list_writes(job)
    # Many writes need no room, such as a rename. The last bytes that go into a file do.
    needing_room = max(number for number, (call, _, _) in enumerate(writes) if call == "write")
    chosen, failures = {needing_room, *moments(writes, rounds(4, None), "full")}, 0
    for number in sorted(chosen):
        print("full at", number, writes[number])
        process = stop(job, number)
        with full(job.graft.directory):
            process.send_signal(signal.SIGCONT)
            _, err = process.communicate(timeout=120)
        assert process.returncode == 0 or re.search("no space left on device|out of diskspace", err, re.IGNORECASE), err
        failures += process.returncode != 0
        assert_recovery(job, process)
    assert failures > 0, "no run met the full disk"
    record_property("kinds and failures", [len(chosen), failures])


def test_a_disk_that_git_fills_is_not_blamed_on_the_server(graft, github):
    commit(github.root / "team/large", {"noise": random.Random(1).randbytes(3_000_000).hex()})
    graft.store.mkdir()
    with small_disk(graft.store):
        subprocess.run(["mount", "-o", "remount,size=2m", graft.store], check=True)
        graft.fails(
            "build",
            graft.recipe("scratch", {"git": {"url": f"http://{github.web.host}/team/large", "to": "/s"}}),
            status=1,
            saying=["No space left on device", "free some disk space"],
        )


def test_gc_and_rmi_can_free_a_disk_that_is_quite_full(graft, base):
    with small_disk(graft.directory):
        for command in (["rmi", "a"], ["gc", "--all"]):
            graft.run("copy", base.name, "local:a")
            graft.run("run", "--rm", "a", "true")
            with full(graft.directory):
                graft.run(*command)
            assert not list(graft.store.glob("trees/*/*"))


def test_a_container_that_was_to_remove_itself_goes_once_it_has_ended(graft, base):
    process = graft.start("run", "--rm", "-i", "--name", "c", base.name, "sh", "-c", "echo up; cat")
    assert process.stdout.readline() == "up\n"
    kill(process)
    eventually(lambda: graft.out("ps", "-q") == "")
    assert graft.out("ps", "-aq")
    graft.run("gc")
    assert not list(graft.store.glob("containers/*"))


def test_a_check_that_is_killed_leaves_no_cgroup(graft, base):
    def recipe(script):
        return graft.recipe("scratch", checks=[{"name": "c", "run": script}])

    cgroups = NewCgroups()
    process = graft.start("check", base.name, "--recipe", recipe("echo up; sleep 1000"))
    eventually(lambda: list(graft.store.glob("bundles/*/state/*")) and "up" in graft.log("c"))
    kill(process)
    assert cgroups.of(process)
    graft.run("check", base.name, "--recipe", recipe("true"))
    assert not leftovers(graft) and not cgroups.of(process)


def test_what_cannot_be_made_again_is_synced_before_it_is_renamed(graft, base):
    graft.write("f", "text")
    graft.write("night.xml", nights.suite(nights.bench("b", 1)))
    recipe = graft.recipe(base.name, {"copy": {"from": "f", "to": "/f"}})
    commands = [
        ["resolve", recipe, "-o", "a.lock"],
        ["build", recipe, "-o", "oci:layout"],
        ["build", recipe, "-o", "docker-archive:a.tar"],
        ["publish", recipe],
        ["publish", recipe, "--stage"],
        ["run", "--name", "c", "app", "touch", "/new"],
        ["commit", "c", "saved"],
        ["report", "night.xml", "--history", "history.json", "--record"],
        ["login", base.registry.host, "-u", "a", "-p", "b"],
    ]
    precious = {
        "format",
        "a.lock",
        "index.json",
        "a.tar",
        "images.json",
        "result.json",
        "stage.json",
        "container.json",
        "history.json",
        "config.json",
    }
    seen = set()
    for command in commands:
        writes = [
            (call, graft.directory / path, graft.directory / new) for call, path, new in writes_of(graft, *command)
        ]

        def synced(part):
            return {path for call, path, _ in part if call == "sync"}

        for i, (call, old, new) in enumerate(writes):
            if call == "rename" and new.name in precious and (new.name != "config.json" or command[0] == "login"):
                seen.add(new.name)
                assert old in synced(writes[:i]) and new.parent in synced(writes[i:]), new
            if call == "rename" and new.name in ("images.json", "index.json"):
                blobs = {blob for _, _, blob in writes[:i] if blob.parent == new.parent / "blobs/sha256"}
                assert blobs and blobs <= synced(writes[:i]), command
    assert seen == precious
