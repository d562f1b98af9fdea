"""Transfers, against a real registry behind a proxy that misbehaves."""

import os
import re

import pytest

from helpers import archives
from helpers.graft import digest_of
from helpers.registry import ARCHITECTURE, DOCKER, OCI
from helpers.server import HANG_UP, Once, Reply

LINK = {"symlink": {"path": "/link", "target": "etc"}}


@pytest.fixture(scope="module")
def large(make_base):
    """A base whose last layer takes many reads."""
    return make_base(archives.tar(archives.file("noise", os.urandom(3_000_000))))


def is_get_of(digest):
    return lambda request: request.method == "GET" and request.path.endswith(digest)


def push(graft, base_name, target_name, *steps, **options):
    return graft.run("build", graft.recipe(base_name, *steps), "--push", "-t", target_name, **options)


@pytest.mark.parametrize(
    "family, layer_family, compression, expected",
    [
        (DOCKER, DOCKER, "gzip", DOCKER),
        (OCI, OCI, "gzip", OCI),
        (DOCKER, OCI, "gzip", DOCKER),
        (OCI, DOCKER, "gzip", OCI),
        (OCI, OCI, "zstd", OCI),
        (OCI, OCI, "plain", OCI),
        (DOCKER, OCI, "zstd", OCI),
    ],
)
def test_case_7_a_manifest_has_one_family_of_media_types(
    graft, make_base, target, buildah, family, layer_family, compression, expected
):
    base = make_base(family=family, layer_family=layer_family, compression=compression)
    push(graft, base.name, target.name, LINK)
    manifest = target.manifest()
    assert manifest["mediaType"] == expected["manifest"]
    assert manifest["config"]["mediaType"] == expected["config"]
    assert [layer["mediaType"] for layer in manifest["layers"]] == [expected[compression], expected["gzip"]]
    assert target.layer_digests()[:1] == base.layer_digests()
    assert "jenkins" in buildah.run(target.name, "cat", "/link/passwd")


@pytest.fixture(params=[OCI, DOCKER], ids=["oci", "docker"])
def multi(request, upstream):
    repository = upstream.repository()
    members = []
    for architecture in ("unknown", "s390x", ARCHITECTURE):
        image = repository.put_image(
            [archives.tar(archives.file("arch", architecture))],
            tag=architecture,
            family=request.param,
            architecture=architecture,
        )
        system = "unknown" if architecture == "unknown" else "linux"
        members.append({**image, "platform": {"os": system, "architecture": architecture}})
    repository.put_manifest({"schemaVersion": 2, "mediaType": request.param["index"], "manifests": members}, "latest")
    return repository


def test_a_platform_is_picked_from_an_index(graft, multi):
    assert graft.json("inspect", multi.name)["digest"] == multi.tags()[ARCHITECTURE]
    assert graft.json("inspect", multi.name, "--platform", "linux/s390x")["digest"] == multi.tags()["s390x"]
    graft.fails("inspect", multi.name, "--platform", "linux/mips", saying=["linux/mips", "linux/s390x"])
    graft.fails("inspect", f"{multi.name}:s390x", "--platform", "linux/mips", saying="is for linux/s390x")


def test_copy_keeps_an_index_whole_through_a_layout(graft, multi, target):
    graft.run("copy", multi.name, "oci:layout:all")
    assert digest_of(graft.run("copy", "oci:layout", target.name)) == multi.tags()["latest"]
    for member in target.manifest()["manifests"]:
        assert target.blob(target.manifest(member["digest"])["layers"][0])
    graft.run("copy", multi.name, f"{target.name}:one", "--platform", "linux/s390x")
    assert target.tags()["one"] == multi.tags()["s390x"]


def test_base_blobs_are_read_once_and_never_stored(graft, upstream, large, target, serve):
    proxy = serve(upstream)
    recipe = graft.recipe(
        proxy.name(large),
        LINK,
        checks=[{"name": "c", "run": "test -s /noise"}],
        publish={"to": target.name, "tags": ["v1"]},
    )
    graft.run("publish", recipe)
    for digest in large.layer_digests():
        assert len(proxy.seen("GET", digest)) == 1
        assert not (graft.store / "blobs" / digest.replace(":", "/")).exists()
    assert target.layer_digests("v1")[:2] == large.layer_digests()


def test_blobs_that_are_there_are_not_sent(graft, base, hub, target, serve):
    proxy = serve(hub)
    push(graft, base.name, proxy.name(target), LINK)
    assert proxy.seen("PUT", "/uploads/")
    proxy.requests.clear()
    assert re.search(r"^base: 2 layers .* already in", push(graft, base.name, proxy.name(target), LINK).stderr, re.M)
    assert not proxy.seen("PUT", "/uploads/")


def test_a_repeated_layer_keeps_its_places_and_moves_once(graft, make_base, hub, target, serve):
    again = archives.tar(archives.file("f", "again"))
    base = make_base(again, archives.tar(archives.file("f", "between")), again)
    proxy = serve(hub)
    graft.run(
        "publish",
        graft.recipe(
            base.name, checks=[{"name": "c", "run": "cat /f"}], publish={"to": proxy.name(target), "tags": ["latest"]}
        ),
    )
    assert target.layer_digests() == base.layer_digests()
    assert len(proxy.seen("PUT", base.layer_digests()[1])) == 1
    assert graft.log("c") == "again"


@pytest.mark.parametrize("stored", [True, False])
def test_case_9_a_retry_never_reuses_an_upload(graft, large, hub, target, serve, stored):
    proxy = serve(hub)
    digest = large.layer_digests()[-1]

    def lose_the_reply(request):
        if stored:
            proxy.default(request)
        return HANG_UP

    proxy.rules.append(Once(lambda r: r.query.get("digest") == [digest], lose_the_reply))
    push(graft, large.name, proxy.name(target), LINK)
    uploads = [request.path for request in proxy.seen("PUT", digest)]
    assert len(uploads) == len(set(uploads)) == (1 if stored else 2)
    assert target.blob(target.manifest()["layers"][1])


def test_case_11_no_mount_is_tried_across_registries(graft, base, hub, target, serve):
    proxy = serve(hub)
    push(graft, base.name, proxy.name(target))
    assert not proxy.seen("POST", "mount=")
    assert target.layer_digests() == base.layer_digests()


@pytest.mark.parametrize("status", [202, 400, 401, 404])
@pytest.mark.first_registry
def test_case_11_a_refused_mount_becomes_an_upload(graft, upstream, base, serve, status):
    proxy = serve(upstream)
    target = upstream.repository()

    def refuse(request):
        if "mount" not in request.query:
            return None
        plain = type(request)("POST", request.path, request.headers, b"")
        return proxy.default(plain) if status == 202 else Reply(status)

    proxy.rules.append(refuse)
    push(graft, proxy.name(base), proxy.name(target))
    assert proxy.seen("POST", "mount=")
    for digest in base.layer_digests():
        assert len(proxy.seen("PUT", digest)) == 1


@pytest.mark.parametrize("ranges", ["honoured", "ignored", "refused"])
def test_a_broken_download_goes_on_from_its_offset(graft, upstream, large, target, serve, ranges):
    proxy = serve(upstream)
    digest = large.layer_digests()[-1]

    def cut(request):
        reply = proxy.default(request)
        reply.cut_after = 1_000_000
        return reply

    def ignore_range(request):
        whole = {name: value for name, value in request.headers.items() if name != "Range"}
        return proxy.default(type(request)(request.method, request.target, whole, request.body))

    proxy.rules += [
        Once(is_get_of(digest), cut),
        {"honoured": proxy.default, "ignored": ignore_range, "refused": lambda r: "Range" in r.headers and Reply(400)}[
            ranges
        ],
    ]
    graft.run("copy", proxy.name(large), target.name)
    assert [r.headers.get("Range") for r in proxy.seen("GET", digest)][:2] == [None, "bytes=1000000-"]
    assert target.tags() == large.tags()


@pytest.mark.parametrize("fault", [Reply(503), Reply(429, {"Retry-After": "0"}), HANG_UP], ids=["503", "429", "reset"])
def test_each_kind_of_request_is_retried(graft, upstream, hub, base, target, serve, fault):
    source, destination = serve(upstream), serve(hub)
    reads = [("GET", "/manifests/"), ("GET", "/blobs/")]
    writes = [("HEAD", "/blobs/"), ("POST", "/uploads/"), ("PUT", "/uploads/"), ("PUT", "/manifests/")]
    for proxy, kinds in [(source, reads), (destination, [("GET", "/manifests/"), *writes])]:
        for method, part in kinds:
            proxy.rules.append(Once(lambda r, m=method, p=part: r.method == m and p in r.path, lambda _: fault))
    result = push(graft, source.name(base), destination.name(target), LINK)
    assert target.tags() == {"latest": digest_of(result)}


def test_a_used_up_pull_quota_fails_at_once(graft, upstream, base, serve):
    proxy = serve(upstream)
    proxy.rules.append(lambda r: "/manifests/" in r.path and Reply(429, {"RateLimit-Remaining": "0;w=21600"}))
    graft.fails("inspect", proxy.name(base), status=1, saying=["429", "quota"])
    assert len(proxy.seen("GET", "/manifests/")) == 1


@pytest.mark.parametrize("part", ["manifest", "config", "layer"])
@pytest.mark.parametrize("command", ["copy", "build"])
def test_a_changed_byte_is_caught(graft, upstream, make_base, target, serve, part, command):
    base = make_base(archives.tar(archives.file("f", "linux" * 100_000)), compression="plain")
    proxy = serve(upstream)
    wanted = {"manifest": "latest", "config": base.manifest()["config"]["digest"], "layer": base.layer_digests()[-1]}[
        part
    ]

    def corrupt(request):
        if not is_get_of(wanted)(request):
            return None
        reply = proxy.default(request)
        reply.body = reply.body.replace(b"linux", b"Linux", 1).replace(b"   ", b"  \t", 1)
        return reply

    proxy.rules.append(corrupt)
    arguments = [proxy.name(base), target.name] if command == "copy" else [graft.recipe(proxy.name(base), LINK)]
    graft.fails(command, *arguments, status=1, saying="does not match its digest")
    assert target.all_tags() == {}
    proxy.rules.clear()
    graft.run(command, *arguments)


def test_a_layer_that_is_not_its_diff_id_is_refused(graft, make_base):
    base = make_base(rootfs={"type": "layers", "diff_ids": ["sha256:" + "1" * 64]})
    graft.fails("build", graft.recipe(base.name, LINK), status=1, saying="diff ID")


def test_a_missing_image_is_named(graft, base, target):
    graft.fails(
        "publish",
        graft.recipe(f"{base.name}:absent", publish={"to": target.name}),
        saying=[f"{base.name}:absent", "not found", "hint: "],
    )


@pytest.mark.parametrize("fault", [Reply(404), Reply(429)], ids=["upload lost", "bare 429"])
def test_a_lost_or_throttled_upload_starts_again(graft, base, hub, target, serve, fault):
    proxy = serve(hub)
    proxy.rules.append(Once(lambda r: r.method == "PUT", lambda _: fault))
    graft.run("copy", base.name, proxy.name(target))
    assert target.tags() == base.tags()


def test_a_blob_is_found_behind_a_url_that_is_signed_for_get(graft, base, hub, target, serve):
    graft.run("copy", base.name, target.name)
    proxy, storage = serve(hub), serve(hub)
    storage.rules.append(lambda r: r.method == "HEAD" and Reply(403))
    proxy.rules.append(
        lambda r: "/blobs/sha256" in r.path and Reply(307, {"Location": f"http://{storage.host}{r.path}"})
    )
    graft.run("copy", base.name, f"{proxy.name(target)}:again")
    assert storage.seen("HEAD") and not proxy.seen("PUT", "/uploads/")


def test_a_check_does_not_run_on_a_tree_that_a_layer_only_claims(graft, make_base):
    honest = make_base(archives.tar(archives.file("f", "honest")))
    liar = make_base(archives.tar(archives.file("f", "other")), rootfs=honest.config()["rootfs"])
    recipe = graft.recipe("scratch", checks=[{"name": "c", "run": "true"}])
    graft.run("check", honest.name, "--recipe", recipe)
    graft.fails("check", liar.name, "--recipe", recipe, status=1, saying="diff ID")


@pytest.mark.first_registry
def test_no_name_is_tagged_until_every_name_has_its_blobs(graft, base, hub, target, serve):
    proxy = serve(hub)
    proxy.rules.append(lambda r: r.method == "PUT" and Reply(400))
    graft.fails(
        "build",
        graft.recipe(base.name),
        "--push",
        "-t",
        target.name,
        "-t",
        proxy.name(hub.repository()),
        status=1,
        saying="400",
    )
    assert target.all_tags() == {}
