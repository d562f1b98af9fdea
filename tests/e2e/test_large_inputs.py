"""What graft does for speed: layers in parts, ranges, overlapping work, and files that it remembers."""

import os
import re
import subprocess
import threading
import time
import zlib

import pytest

from helpers.archives import directory, file, layer_members, symlink, tar, wheel, zip_of
from helpers.graft import digest_of
from helpers.judge import snapshot
from helpers.server import HANG_UP, Once, Reply, Request, TokenAuth

MIB = 1 << 20
SITE = "opt/env/lib/python3.11/site-packages"
LARGE = os.urandom(1000) * (129 * MIB // 1000)
NOISE = os.urandom(34 * MIB)


def publish(graft, base, to, *steps, checks=(), **options):
    recipe = graft.recipe(base, *steps, checks=checks, publish={"to": to, "floating": ["latest"]})
    return graft.run("publish", recipe, "--rebuild", **options)


def with_ranges(server):
    """A rule that adds ranges to a server that has none."""

    def rule(request):
        if wanted := re.fullmatch(r"bytes=(\d+)-(\d+)", request.headers.get("Range", "")):
            whole, first, last = server.default(request), int(wanted[1]), int(wanted[2])
            return Reply(
                206,
                {**whole.headers, "Content-Range": f"bytes {first}-{last}/{len(whole.body)}"},
                whole.body[first : last + 1],
            )

    return rule


def slow_start(request):
    """A rule by which a single connection looks slow."""
    if request.method == "GET" and "Range" not in request.headers and re.search("blobs/|zip", request.path):
        time.sleep(0.6)


def first_byte(request):
    return int(re.search(r"\d+", request.headers.get("Range", "0"))[0])


def meeting(count):
    """A rule that holds requests until `count` are there at once. If they never are, each is refused."""
    barrier, met = threading.Barrier(count), threading.Event()

    def rule(request):
        try:
            if not met.is_set():
                barrier.wait(30)
                met.set()
                barrier.abort()
        except threading.BrokenBarrierError:
            return None if met.is_set() else Reply(400)

    return rule


@pytest.fixture(scope="module")
def python(make_base):
    record = "big/gone.py,,\nbig/lib/a.so,,\nbig-0.dist-info/METADATA,,\nbig-0.dist-info/RECORD,,\n"
    return make_base(
        tar(
            file("opt/env/bin/python3.11", mode=0o755),
            symlink("opt/env/bin/python", "python3.11"),
            directory(SITE, 0o750, owner=1000),
            file(f"{SITE}/big/gone.py"),
            file(f"{SITE}/big/lib/a.so", "old"),
            file(f"{SITE}/big-0.dist-info/RECORD", record),
            file(f"{SITE}/big-0.dist-info/METADATA", "Name: big\nVersion: 0\n"),
        ),
        config={"Env": ["PATH=/opt/env/bin:/bin"]},
    )


def big_wheel(graft, version):
    return {
        "wheel": wheel(
            graft.directory, "big", version, {"big/__init__.py": version, "big/lib/a.so": LARGE}, level=1
        ).name
    }


def test_a_large_wheel_becomes_layers_that_make_one_installation(graft, python, hub, target, serve, buildah):
    step = big_wheel(graft, "1")
    first = publish(
        graft,
        python.name,
        target.name,
        step,
        checks=[{"name": "c", "run": f"cd /{SITE}/big; test -s lib/a.so; test -f __init__.py; test ! -e gone.py"}],
    )
    root = buildah.files(target.name)
    assert set(snapshot(root / SITE / "big")) == {"__init__.py", "lib", "lib/a.so"}
    assert (root / SITE / "big/lib/a.so").read_bytes() == LARGE
    assert snapshot(root / "opt/env/lib/python3.11")["site-packages"] == ("drwxr-x---", 1000, 1000, None)
    *_, own = layers = target.manifest()["layers"]
    assert len(layers) == len(python.layer_digests()) + 2
    assert [member.name for member in layer_members(target.blob(own)) if not member.isdir()] == [f"{SITE}/big/lib/a.so"]
    assert target.config()["history"][-1]["created_by"].endswith("(part 2 of 2)")

    graft.use_empty_store()
    assert digest_of(
        publish(
            graft, python.name, target.name, step, wrapper=["taskset", "--cpu-list", str(min(os.sched_getaffinity(0)))]
        )
    ) == digest_of(first)
    graft.use_empty_store()
    proxy = serve(hub)
    publish(graft, python.name, proxy.name(target), big_wheel(graft, "2"))
    assert not proxy.seen("PUT", own["digest"])
    assert target.layer_digests()[-1] == own["digest"]


def unpack_large(graft):
    return {"unpack": {"from": graft.write("a.zip", zip_of({"a": LARGE}, level=1)).name, "to": "/x"}}


@pytest.mark.parametrize("fault", [None, Reply(201), Reply(405), HANG_UP, "expired"], ids=str)
def test_a_large_layer_is_sent_as_it_is_made_or_else_in_one_piece(graft, base, hub, target, serve, buildah, fault):
    proxy = serve(hub)
    auth = TokenAuth(proxy)
    graft.run("login", proxy.host, "-u", auth.LOGIN[0], "--password-stdin", input=auth.LOGIN[1])

    def patch(request):
        if fault == "expired":
            auth.grants.clear()
        elif fault == Reply(201):  # as ECR answers
            return Reply(201, proxy.default(request).headers)
        else:
            return fault

    proxy.rules.append(lambda r: r.method == "PATCH" and patch(r))
    stderr = publish(graft, base.name, proxy.name(target), unpack_large(graft)).stderr
    layer, is_refused = target.manifest()["layers"][-1], fault in (Reply(405), HANG_UP)
    assert len(proxy.seen("PATCH")) == 1
    assert len(proxy.seen("PUT", layer["digest"])[-1].body) == (layer["size"] if is_refused else 0)
    assert ("sending what is missing" in stderr) == is_refused
    assert (buildah.files(target.name) / "x/a").read_bytes() == LARGE


def test_an_upload_is_never_closed_on_a_layer_that_fails_its_crc(graft, base, hub, target, serve):
    proxy, step = serve(hub), unpack_large(graft)
    whole = (graft.directory / "a.zip").read_bytes()
    graft.write("a.zip", whole.replace(zlib.crc32(LARGE).to_bytes(4, "little"), b"oops"))
    graft.run("copy", base.name, target.name + ":base")
    assert "fails its CRC" in publish(graft, base.name, proxy.name(target), step, status=2).stderr
    assert len(proxy.seen("POST")) == 2 and not proxy.seen("PUT")  # the first proves the right to push


def test_a_layer_stays_whole_where_the_image_has_no_room(graft, make_base, target):
    base = make_base(*[tar(file(f"{i}")) for i in range(122)])
    publish(
        graft,
        base.name,
        target.name,
        {"unpack": {"from": graft.write("a.zip", zip_of({"a": LARGE, "b": "b"}, level=1)).name, "to": "/x"}},
    )
    assert len(target.layer_digests()) == 124


@pytest.fixture(scope="module")
def heavy(make_base):
    return make_base(tar(file("noise", NOISE)))


def copy_through(graft, proxy, heavy, **options):
    proxy.rules.insert(0, slow_start)
    return graft.run("copy", "--no-share-index", proxy.name(heavy), "oci:out", **options)


def assert_copied(graft, heavy):
    layer = heavy.manifest()["layers"][-1]
    assert (graft.directory / "out/blobs/sha256" / layer["digest"][7:]).read_bytes() == heavy.blob(layer)


def test_a_large_blob_comes_over_several_connections_and_survives_breaks(graft, heavy, upstream, serve):
    proxy, meet = serve(upstream), meeting(2)

    def is_piece(r):
        return first_byte(r) > 0

    def cut(request):
        reply = proxy.default(request)
        reply.cut_after = 1000
        return reply

    proxy.rules += [lambda r: is_piece(r) and meet(r), Once(is_piece, cut), Once(is_piece, lambda r: Reply(503))]
    copy_through(graft, proxy, heavy)
    assert_copied(graft, heavy)
    starts = {first_byte(request) for request in proxy.seen("GET", heavy.layer_digests()[-1])}
    assert len([start for start in starts - {0} if start + 1000 in starts]) == 1


@pytest.mark.parametrize("manner", ["ignores", "refuses"])
def test_a_large_blob_comes_whole_from_a_server_without_ranges(graft, heavy, upstream, serve, manner):
    proxy = serve(upstream)
    proxy.rules.append(lambda r: r.headers.pop("Range", None) and manner == "refuses" and Reply(400))
    copy_through(graft, proxy, heavy)
    assert_copied(graft, heavy)
    assert len(proxy.seen("GET", heavy.layer_digests()[-1])) == 2


def test_a_download_goes_back_to_one_connection_when_ranges_stop_working(graft, heavy, upstream, serve):
    proxy = serve(upstream)

    def forget_range(request):
        if first_byte(request) > 8 * MIB and not request.headers["Range"].endswith("-"):
            return proxy.default(Request("GET", request.target, {}, b""))

    proxy.rules.append(forget_range)
    copy_through(graft, proxy, heavy)
    assert_copied(graft, heavy)
    assert [first_byte(r) // MIB for r in proxy.requests if r.headers.get("Range", "").endswith("-")] == [8]


def test_ranges_go_straight_to_a_signed_url_until_it_expires(graft, heavy, upstream, serve):
    proxy, storage, digest = serve(upstream), serve(upstream), heavy.layer_digests()[-1]

    def signature():
        return "old" if len(storage.requests) < 4 else "new"

    proxy.rules.append(
        lambda r: digest in r.path and Reply(307, {"Location": f"http://{storage.host}{r.path}?s={signature()}"})
    )
    storage.rules.append(lambda r: r.query["s"] == ["old"] != [signature()] and Reply(403))
    copy_through(graft, proxy, heavy)
    assert_copied(graft, heavy)
    assert 2 <= len(proxy.seen("GET", digest)) <= 9  # without the shortcut, 11


def test_a_wrong_range_fails_the_digest(graft, heavy, upstream, serve):
    proxy = serve(upstream)

    def corrupt(request):
        reply = proxy.default(request)
        reply.body = bytes(len(reply.body))
        return reply

    proxy.rules.append(lambda r: first_byte(r) > 8 * MIB and corrupt(r))
    assert "does not match its digest" in copy_through(graft, proxy, heavy, status=1).stderr


def test_a_layer_is_sent_while_a_later_step_downloads_and_the_base_unpacks(
    graft, make_base, upstream, hub, target, serve, s3
):
    base, source, destination = make_base(tar(file("a", os.urandom(9)))), serve(upstream), serve(hub)
    graft.run("copy", base.name, target.name + ":base")
    graft.use_empty_store()
    graft.write("note", "text")
    meet = meeting(3)
    source.rules.append(lambda r: base.layer_digests()[-1] in r.path and meet(r))
    destination.rules.append(lambda r: r.method == "PUT" and meet(r))
    s3.rules.append(lambda r: r.method == "GET" and meet(r))
    publish(
        graft,
        source.name(base),
        destination.name(target),
        {"copy": {"from": "note", "to": "/note"}},
        {"unpack": {"from": s3.put("a.zip", zip_of({"b": "b"})), "to": "/"}},
        checks=[{"name": "c", "run": "cat /a /b /note"}],
    )


@pytest.mark.parametrize("wrong_target", [b"two", b"cat"], ids=["misleading", "failing"])
def test_a_checked_image_does_not_rest_on_a_wrong_shared_index(graft, make_base, target, wrong_target):
    base = make_base(tar(directory("one"), directory("two"), file("cat"), symlink("link", "one")))
    graft.write("note", "text")

    def job():
        return publish(
            graft,
            base.name,
            target.name,
            {"copy": {"from": "note", "to": "/link/note"}},
            checks=[{"name": "c", "run": "cat /one/note"}],
        )

    first = job()
    tag = "graft-index-2-" + base.tags()["latest"][7:]
    manifest = target.manifest(tag)
    for layer in manifest["layers"]:
        plain = subprocess.check_output(["zstd", "-dc"], input=target.blob(layer))
        before, found, after = plain.partition(b"\4\0\0\0link")
        lie = before + found + after.replace(b"\3\0\0\0one", b"\3\0\0\0" + wrong_target, 1)
        layer.update(target.put_blob(layer["mediaType"], subprocess.check_output(["zstd", "-c"], input=lie)))
    target.put_manifest(manifest, tag)
    graft.use_empty_store()
    second = job()
    assert "a shared index does not fit its layer" in second.stderr
    assert digest_of(second) == digest_of(first)


def test_of_two_steps_that_fail_the_first_is_blamed_even_if_it_is_slower(graft, s3):
    s3.rules.append(lambda r: r.method == "GET" and "first" in r.path and time.sleep(0.5))
    steps = [{"unpack": {"from": s3.put(f"{name}.zip", "no archive"), "to": "/"}} for name in ("first", "second")]
    graft.fails("build", graft.recipe("scratch", *steps), saying="first.zip")


@pytest.mark.first_registry
def test_copy_without_sharing_indexes_nothing(graft, base, hub):
    graft.run("copy", "--no-share-index", base.name, hub.repository().name)
    assert not list(graft.store.glob("indexes/1/*"))
    graft.run("copy", base.name, hub.repository().name)
    assert len(list(graft.store.glob("indexes/1/*"))) == 2


def bytes_read(graft, *arguments):
    """A shell adds up what its ended children have read."""
    out = graft.out(*arguments, wrapper=["sh", "-c", '"$@" >/dev/null && cat /proc/$$/io', "sh"])
    return int(re.search(r"rchar: (\d+)", out)[1])


def test_a_large_file_is_hashed_again_only_when_it_has_changed(graft):
    path = graft.write("a.zip", zip_of({"a": NOISE}, level=1))
    recipe = graft.recipe("scratch", {"unpack": {"from": "a.zip", "to": "/"}})
    assert bytes_read(graft, "resolve", recipe) > len(NOISE) < bytes_read(graft, "resolve", recipe)  # too new to trust
    time.sleep(3.1)
    lock = graft.json("resolve", recipe)
    assert bytes_read(graft, "resolve", recipe) < MIB
    assert graft.json("resolve", recipe)["steps"] == lock["steps"]

    times = path.stat()
    with open(path, "r+b") as stream:
        stream.write(b"??")
    os.utime(path, ns=(times.st_atime_ns, times.st_mtime_ns))
    assert graft.json("resolve", recipe)["steps"] != lock["steps"]


def test_a_large_download_is_kept_until_it_changes_is_damaged_or_is_collected(graft, python, s3):
    s3.rules += [slow_start, with_ranges(s3)]

    def bundle(version):
        return zip_of(
            {
                "dist/big-1-py3-none-any.whl": wheel(
                    graft.directory, "big", "1", {"big/a": NOISE, "big/v": version}, level=1
                ).read_bytes()
            },
            level=1,
        )

    recipe = graft.recipe(python.name, {"wheel": {"from": s3.put("a.zip", bundle("1")), "match": "dist/*.whl"}})

    def build():
        s3.requests.clear()
        return digest_of(graft.run("build", recipe)), bool(s3.seen("GET"))

    first, _ = build()
    assert len(s3.seen("GET")) == 11
    assert build() == (first, False)
    kept = list(graft.store.glob("files/1/*/content"))
    assert len(kept) == 2
    for path in kept:
        with open(path, "r+b") as stream:
            stream.write(b"??")
    assert build() == (first, True)
    graft.run("gc", "--all")
    assert not list(graft.store.glob("files/1/*"))
    assert build() == (first, True)
    s3.put("a.zip", bundle("2"))
    assert build()[0] != first
