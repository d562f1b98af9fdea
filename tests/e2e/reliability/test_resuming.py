"""A transfer that breaks goes on from where it was."""

import dataclasses
import itertools
import os
import re
import time

import pytest

from helpers.archives import file, tar, zip_of
from helpers.github import Bucket
from helpers.graft import SANITIZER_OPTIONS, digest_of
from helpers.hosted import MIB, PROFILES, Resumable, receive_part
from helpers.machine import eventually
from helpers.registry import sha256
from helpers.server import HANG_UP, Once, Reply
from helpers.soak import rounds
from helpers.trap import kill, leftovers

SIZE = 48 * MIB if SANITIZER_OPTIONS else rounds(48 * MIB, 1_000_000_000)


class Meter(Bucket):
    """Serves one body with ranges. At first it stalls at nine tenths, and then it counts what it sends."""

    def __init__(self, body):
        super().__init__()
        self.body = memoryview(body)
        self.mark = len(body) * 9 // 10
        self.sent = None

    def default(self, request):
        first, last = re.fullmatch(r"bytes=(\d+)-(\d*)", request.headers.get("Range", "bytes=0-")).groups()
        first, end = int(first), int(last or len(self.body) - 1) + 1
        reply = Reply(
            206 if "Range" in request.headers else 200,
            {"ETag": '"1"', "Content-Range": f"bytes {first}-{end - 1}/{len(self.body)}"},
            self.body[first:end],
        )
        if request.method == "GET" and self.sent is not None:
            self.sent += end - first
        elif request.method == "GET" and end > self.mark:
            return dataclasses.replace(reply, cut_after=max(self.mark - first, 0), stalls=True)
        return reply

    def kill_at_the_mark(self, graft, *arguments):
        process = graft.start(*arguments)

        # Less a range, which is read only once it is whole.
        def enough():
            return self.mark - (4 * MIB if self.seen("GET")[1:] else 0)

        eventually(
            lambda: any(path.stat().st_size >= enough() for path in graft.store.glob("fetched/1/*.partial")), 120
        )
        kill(process)
        self.sent = 0


@pytest.fixture(scope="module")
def layer():
    return tar(file("noise", os.urandom(SIZE)))


@pytest.fixture(scope="module")
def large(make_base, layer):
    return make_base(layer, compression="plain")


@pytest.fixture
def metered(large, layer, upstream, serve):
    meter, proxy, digest = Meter(layer), serve(upstream), large.layer_digests()[-1]
    proxy.rules.append(lambda r: r.path.endswith(digest) and Reply(307, {"Location": meter.url + "/blob"}))
    yield meter, proxy.name(large)
    meter.close()


@pytest.mark.parametrize("job", ["unpack", "fetch", "relay"])
def test_a_layer_goes_on_from_its_offset_after_a_kill(graft, metered, target, job, record_property):
    meter, name = metered
    arguments = {
        "unpack": ["run", "--rm", "--name", "c", name, "test", "-s", "/noise"],
        "fetch": ["copy", name, "local:a"],
        "relay": ["copy", name, target.name],
    }[job]
    meter.kill_at_the_mark(graft, *arguments)
    assert "are here already" in graft.run(*arguments).stderr
    assert 0 < meter.sent < len(meter.body) // 5
    assert not leftovers(graft)
    record_property("share sent again", meter.sent / len(meter.body))


def test_an_artifact_goes_on_from_its_offset_after_a_kill(graft, layer, record_property):
    meter = Meter(zip_of({"a": layer}, level=0))
    recipe = graft.recipe("scratch", {"unpack": {"from": meter.url + "/a.zip", "to": "/"}})
    meter.kill_at_the_mark(graft, "build", recipe)
    graft.run("build", recipe)
    meter.close()
    assert 0 < meter.sent < len(meter.body) // 5
    assert not leftovers(graft)
    record_property("share sent again", meter.sent / len(meter.body))


def test_what_was_kept_of_a_download_is_not_trusted(graft, metered):
    meter, name = metered
    meter.kill_at_the_mark(graft, "copy", name, "local:a")
    with open(next(graft.store.glob("fetched/1/*.partial")), "r+b") as partial:
        partial.write(b"not a tar header")
    assert "fetching it again" in graft.run("run", "--rm", name, "test", "-s", "/noise").stderr


def test_a_reader_that_stumbles_early_does_not_meet_the_same_bytes_again(graft, metered):
    meter, name = metered
    meter.sent = 0
    graft.run("build", graft.recipe(name, {"symlink": {"path": "/l", "target": "a"}}))
    partial = graft.write(graft.store / "fetched/1" / f"{sha256(meter.body)[7:]}.partial", b"?" * 20 * MIB)
    graft.write("context/Dockerfile", f"FROM scratch\nCOPY --from={name} /noise /\n")
    assert "fetching it again" in graft.run("build", "context").stderr
    assert not partial.exists()


def test_an_error_page_does_not_become_the_start_of_a_download(graft, layer):
    meter = Meter(layer)
    meter.sent = 0
    recipe = graft.recipe("scratch", {"unpack": {"from": meter.url + "/a.tar", "to": "/"}})
    undisturbed = digest_of(graft.run("build", recipe))
    graft.use_empty_store()
    meter.requests.clear()
    meter.rules.append(Once(lambda r: r.method == "GET", lambda _: Reply(200, body=b"<html>Sorry</html>")))
    assert digest_of(graft.run("build", recipe)) == undisturbed
    assert [request.headers.get("Range") for request in meter.seen("GET")[:2]] == [None, None]
    meter.close()


def test_a_registry_has_time_to_store_what_it_was_sent(graft, hub, target, serve):
    graft.write("a.zip", zip_of({"a": bytes(129 * MIB)}, level=1))
    proxy = serve(hub)
    proxy.rules.append(lambda r: "digest" in r.query and time.sleep(3))
    result = graft.run(
        "build",
        graft.recipe("scratch", {"unpack": {"from": "a.zip", "to": "/"}}),
        "--push",
        "-t",
        proxy.name(target),
        "--no-share-index",
        env={"GRAFT_STALL_TIMEOUT": "2s"},
    )
    assert "nothing moved" not in result.stderr
    assert [len(request.body) for request in proxy.seen("PUT", target.layer_digests()[0])] == [0]


def test_gc_takes_a_download_that_nobody_came_back_for(graft, metered):
    meter, name = metered
    meter.kill_at_the_mark(graft, "copy", name, "local:a")
    graft.run("gc", "--all")
    assert not leftovers(graft)


def break_uploads(proxy, times, share):
    """The first large bodies get only that far. Returns the list of all their sizes."""
    sizes = []

    def wrapper(request, answer):
        if len(request.body) > 100_000:
            sizes.append(len(request.body))
            if len(sizes) <= times:
                receive_part(request, int(len(request.body) * share), answer)
                return HANG_UP
        return answer(request)

    proxy.wrapper = wrapper
    return sizes


@pytest.fixture
def noisy(upstream):
    repository = upstream.repository()
    repository.put_image([tar(file("noise", os.urandom(10 * MIB)))])
    return repository


@pytest.mark.first_registry
def test_an_upload_goes_on_from_the_registrys_offset_for_as_long_as_it_gains(graft, noisy, hub, target, serve):
    proxy = serve(hub)
    proxy.rules.append(Resumable(proxy))
    sizes = break_uploads(proxy, times=10, share=0.2)
    graft.run("copy", noisy.name, proxy.name(target))
    assert len(sizes) == 11 and all(after == before - int(before * 0.2) for before, after in itertools.pairwise(sizes))
    assert target.blob(target.manifest()["layers"][0])


@pytest.mark.first_registry
def test_a_streamed_layer_goes_on_from_the_registrys_offset(graft, hub, target, serve):
    graft.write("a.zip", zip_of({"a": os.urandom(MIB) * 129}, level=0))
    proxy = serve(hub)
    proxy.rules.append(Resumable(proxy))
    sizes = break_uploads(proxy, times=1, share=0.9)
    graft.run(
        "build", graft.recipe("scratch", {"unpack": {"from": "a.zip", "to": "/"}}), "--push", "-t", proxy.name(target)
    )
    assert sizes[1:] == [sizes[0] - int(sizes[0] * 0.9)]
    assert target.blob(target.manifest()["layers"][0])


@pytest.mark.first_registry
@pytest.mark.parametrize("profile", ["plain", "ghcr", "ghcr with a status", "ecr"])
def test_case_13_an_upload_that_cannot_go_on_starts_again_in_one_piece(graft, noisy, hub, target, profile):
    proxy = PROFILES[profile.split()[0]](hub)
    if profile == "ghcr with a status":  # graft learns the offset, and then its chunk is refused twice
        proxy.rules[-1] = Resumable(proxy)
    if hasattr(proxy, "login"):
        graft.run("login", proxy.host, "-u", proxy.login[0], "--password-stdin", input=proxy.login[1])
    sizes = break_uploads(proxy, times=1, share=0.5)
    graft.run("copy", noisy.name, proxy.name(target))
    proxy.close()
    assert sizes[-1] == sizes[0] and len(sizes) == (4 if profile == "ghcr with a status" else 2)
    assert target.blob(target.manifest()["layers"][0])
