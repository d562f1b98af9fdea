"""Whole publishes, while every server that they use misbehaves."""

import collections
import itertools
import random
from concurrent.futures import ThreadPoolExecutor

import pytest

from helpers import faults
from helpers.archives import file, tar, zip_of
from helpers.faults import Faults
from helpers.graft import digest_of
from helpers.hosted import PROFILES
from helpers.nightly import Nightly, assert_whole
from helpers.server import STALL, Once, Reply
from helpers.soak import rounds

IMPATIENT = {"GRAFT_STALL_TIMEOUT": "2s"}


def sent_again(proxy):
    # An upload that graft broke off may be noted after the next one, which has a thread of its own.
    closing = [request for request in proxy.requests if "digest" in request.query and request.is_whole]

    def same_blob(request):
        return (request.path.partition("/blobs/")[0], request.query["digest"])

    return [
        (later.query["digest"], len(later.body))
        for done in proxy.finished
        for later in closing[closing.index(done) + 1 :]
        if later.body and same_blob(later) == same_blob(done)
    ]


@pytest.mark.parametrize("profile", PROFILES)
def test_every_publish_succeeds_with_faults_in_one_request_of_ten(tmp_path, upstream, hub, profile, record_property):
    def publish(seed):
        with Nightly(tmp_path / str(seed), upstream, hub, PROFILES[profile], is_base_near=seed % 2) as night:
            digest = night.undisturbed_digest()
            wrappers = [Faults(server, f"{profile} {seed} {i}", 0.1) for i, server in enumerate(night.servers())]
            result = night.graft.run(*night.arguments, env=IMPATIENT, timeout=300)
            assert digest_of(result) == digest, seed
            night.assert_tagged(digest)
            assert not sent_again(night.destination), (seed, result.stderr)
            return sum(
                (each.done + collections.Counter(requests=each.asked.total()) for each in wrappers),
                collections.Counter(),
            )

    with ThreadPoolExecutor(5) as pool:
        done = sum(pool.map(publish, range(rounds(3, 25))), collections.Counter())
    assert len(done) > 5
    record_property("faults", dict(done))


@pytest.mark.parametrize("outage", [Reply(400), Reply(403)], ids=["400", "403"])
def test_an_outage_at_any_request_leaves_each_tag_old_or_new(tmp_path, upstream, hub, outage):
    with Nightly(tmp_path, upstream, hub) as night:
        old = night.undisturbed_digest()
        earlier = night.destination.name(night.target) + "@" + night.publish()
        night.add_commit()
        new = night.undisturbed_digest()

        def start_from_the_old_image():
            night.start_afresh()
            for tag in ("nightly", "latest"):
                night.graft.run("copy", "--no-share-index", earlier, f"{night.target.name}:{tag}")
            night.destination.requests.clear()

        start_from_the_old_image()
        night.publish()
        tagging = [
            i
            for i, request in enumerate(night.destination.requests)
            if request.method == "PUT" and "/manifests/" in request.path
        ]
        statuses = set()
        for first in [
            tagging[1],
            *random.Random(outage.status).sample(range(len(night.destination.requests)), rounds(2, 15)),
        ]:
            start_from_the_old_image()
            count = itertools.count()
            night.destination.rules[:] = [lambda _, count=count, first=first: next(count) >= first and outage]
            process = night.graft.start(*night.arguments)
            out, err = process.communicate()
            assert (
                out.strip().endswith(new) if process.returncode == 0 else "error: " in err and str(outage.status) in err
            ), err
            statuses.add(process.returncode)
            for digest in night.target.tags().values():
                assert digest == old or (digest == new and night.graft.results()["checks"][0]["status"] == "passed")
                assert_whole(night.target, digest)
            night.destination.rules.clear()
            assert night.publish() == new
            night.assert_tagged(new)
        assert statuses - {0}


@pytest.mark.parametrize(
    "fault",
    [faults.corrupt_body, faults.short_body, faults.stalled_body, faults.stall],
    ids=lambda fault: fault.__name__,
)
def test_each_download_survives_a_fault_at_its_first_attempt(tmp_path, upstream, hub, fault):
    with Nightly(tmp_path, upstream, hub, PROFILES["docker-hub"]) as night:
        digest = night.undisturbed_digest()
        seen = set()

        def wrapper(request, answer):
            if request.method != "GET" or (request.target in seen, seen.add(request.target))[0]:
                return answer(request)
            return fault(request, answer, random.Random(request.path[-9:]))

        night.source.wrapper = night.source.storage.wrapper = night.s3.wrapper = wrapper
        assert night.publish(env={"GRAFT_STALL_TIMEOUT": "1s"}) == digest
        assert len(seen) > 7


@pytest.mark.soak
def test_a_server_that_stays_down_is_given_up_on(graft, base, hub, target, serve):
    proxy = serve(hub)
    proxy.rules.append(lambda r: r.method == "POST" and STALL)
    graft.fails(
        "copy",
        base.name,
        proxy.name(target),
        env={"GRAFT_STALL_TIMEOUT": "1s"},
        status=1,
        saying=["nothing moved for", "tried 8 times", "GRAFT_STALL_TIMEOUT"],
    )


def test_a_timeout_that_is_no_duration_is_named(graft, base):
    graft.fails("inspect", base.name, env={"GRAFT_STALL_TIMEOUT": "soon"}, saying="GRAFT_STALL_TIMEOUT")


def test_a_large_archive_that_arrived_damaged_is_not_kept(graft, s3):
    recipe = graft.recipe(
        "scratch", {"unpack": {"from": s3.put("a.zip", zip_of({"a": random.randbytes(17 << 20)}, level=1)), "to": "/"}}
    )
    s3.rules.append(Once(lambda r: r.method == "GET", lambda r: faults.corrupt_body(r, s3.default, random.Random(0))))
    graft.fails("build", recipe, saying="a.zip is damaged")
    graft.run("build", recipe)


def test_a_layer_that_was_published_broken_is_fetched_only_once(graft, make_base, upstream, serve):
    base, proxy = make_base(tar(file("a"), file("a/b"))), serve(upstream)
    graft.fails("run", proxy.name(base), "true", status=125, saying=["is not a directory", "published like this"])
    assert len(proxy.seen("GET", base.layer_digests()[-1])) == 1
