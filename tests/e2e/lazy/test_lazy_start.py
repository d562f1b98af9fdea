"""Containers start on layers of which only what they read is fetched."""

import gzip
import json
import subprocess

import pytest

from helpers.archives import file, symlink, tar, wheel
from helpers.checks import check
from helpers.lazy import MIB, LazyImage, checksum, has_tree, large_layer, noise, servers_of
from helpers.machine import eventually
from helpers.registry import OCI, sha256
from helpers.server import Once, Reply
from helpers.steps import is_cached

READ = ["sh", "-c", "cat /notes/2; sha256sum < /data/4"]
EXPECTED = f"note 2{checksum(4)}  -"


def test_a_container_fetches_only_what_it_reads(machine, lazy):
    assert machine.out("run", "--rm", lazy.name, *READ) == EXPECTED
    assert 0.1 < lazy.share_fetched() < 0.5 and not has_tree(machine, lazy.repository)
    assert machine.leftovers() == []
    assert machine.out("run", "--rm", lazy.name, *READ) == EXPECTED
    assert lazy.share_fetched() < 0.2  # at most what was to be fetched ahead when the first run ended


def test_a_result_says_what_was_fetched_and_whose_index_was_trusted(graft, lazy):
    (row,) = check(graft, lazy.name, {"run": "cat /notes/3"})
    assert (row["status"], row["lazy"], row["trusted_indexes"], row["runs"]) == ("passed", True, [lazy.name], 1)
    assert 0 < row["fetched_bytes"] < lazy.layer["size"] / 4 and row["waited_seconds"] > 0
    assert graft.log("c") == "note 3" and servers_of(graft) == []


@pytest.mark.parametrize("flags, env", [(["--no-lazy"], {}), ([], {"GRAFT_LAZY": "0"})])
def test_the_full_proof_can_be_asked_for(graft, lazy, flags, env):
    graft.env |= env
    (row,) = check(graft, lazy.name, {"run": READ}, flags=flags)
    assert (row["lazy"], row["trusted_indexes"], graft.log("c").strip()) == (False, [], EXPECTED)
    assert lazy.share_fetched() == 1 and has_tree(graft, lazy.repository)
    assert "without its checkpoints" not in graft.last_stderr


def test_a_lazy_pass_does_not_stand_for_the_full_proof(graft, lazy, target):
    recipe = graft.recipe(lazy.name, checks=[{"name": "c", "run": READ}], publish={"to": target.name, "tags": ["t"]})
    statuses = []
    for flags in ([], [], ["--no-lazy"], ["--no-lazy"]):
        graft.run("publish", recipe, *flags)
        statuses.append(graft.results()["checks"][0]["status"])
    assert statuses == ["passed", "skipped", "passed", "skipped"]


def frames(data, compress):
    return b"".join(compress(data[start : start + 700_000]) for start in range(0, len(data), 700_000))


def piped(*command):
    return lambda data: subprocess.check_output(command, input=data)


ENCODINGS = {
    "pigz": ("gzip", piped("pigz", "-1")),
    "igzip": ("gzip", piped("igzip", "-1", "-c")),
    "stored": ("gzip", lambda data: gzip.compress(data, 0)),
    "members": ("gzip", lambda data: frames(data, lambda part: gzip.compress(part, 1))),
    "plain": ("plain", lambda data: data),
    "zstd frames": ("zstd", lambda data: frames(data, piped("zstd", "-1", "-c"))),
    "zstd": ("zstd", piped("zstd", "-1", "-c")),
}


def encoded(graft, upstream, serve, base, encoding):
    kind, encode = ENCODINGS[encoding]
    repository, layer = upstream.repository(), large_layer()
    shell = base.manifest()["layers"][0]
    blobs = [repository.put_blob(shell["mediaType"], base.blob(shell)), repository.put_blob(OCI[kind], encode(layer))]
    repository.put_layers(blobs, [base.config()["rootfs"]["diff_ids"][0], sha256(layer)])
    graft.run("index", repository.name)
    graft.use_empty_store()
    return LazyImage(repository, serve(upstream))


@pytest.mark.parametrize("encoding", [name for name in ENCODINGS if name != "zstd"])
def test_each_encoding_with_places_to_resume_is_lazy(graft, upstream, serve, base, encoding):
    image = encoded(graft, upstream, serve, base, encoding)
    assert graft.out("run", "--rm", image.name, *READ) == EXPECTED
    assert image.share_fetched() < 0.6
    assert graft.out("run", "--rm", "--no-lazy", image.name, *READ) == EXPECTED


def test_a_single_zstd_frame_is_unpacked(graft, upstream, serve, base):
    image = encoded(graft, upstream, serve, base, "zstd")
    check(graft, image.name, {"run": READ}, {"name": "d", "run": READ})
    assert graft.last_stderr.count("single zstd frame") == 1 and has_tree(graft, image.repository)


def test_without_ranges_a_layer_is_unpacked(graft, lazy):
    lazy.proxy.rules.append(lambda request: request.headers.pop("Range", None) and None)
    rows = check(graft, lazy.name, {"run": READ}, {"name": "d", "run": READ})
    assert graft.last_stderr.count("sends no ranges") == 1 and not any(row["lazy"] for row in rows)


@pytest.mark.parametrize("machine", ["range"], indirect=True)
def test_without_fuse_a_layer_is_unpacked(machine, lazy):
    (machine.directory / "dev/fuse").chmod(0o600)
    rows = check(machine, lazy.name, {"run": READ}, {"name": "d", "run": READ})
    assert machine.last_stderr.count("needs FUSE") == 1 and not any(row["lazy"] for row in rows)
    assert "chmod 666 /dev/fuse" in machine.out("doctor")


def test_indexes_of_format_1_serve_builds_and_index_upgrades_them(graft, lazy):
    (tag,) = [name for name in lazy.repository.all_tags() if name.startswith("graft-index-2-")]
    manifest = lazy.repository.manifest(tag)
    assert lazy.repository.request("DELETE", f"manifests/{lazy.repository.all_tags()[tag]}")[0] == 202
    manifest["layers"] = [each for each in manifest["layers"] if each["mediaType"].endswith("layer.v1+zstd")]
    lazy.repository.put_manifest(manifest, tag.replace("-2-", "-1-"))
    graft.run("build", graft.recipe(lazy.name, {"remove": "/notes/0"}))
    assert lazy.share_fetched() == 0
    assert graft.out("run", "--rm", "app", *READ) == EXPECTED and "'graft index' makes one" in graft.last_stderr
    graft.run("index", lazy.name)
    assert lazy.share_fetched() == 1 and lazy.repository.has(tag)


def test_an_index_serves_only_if_its_repository_is_trusted(graft, make_base, upstream, serve, target):
    image = LazyImage(make_base(large_layer()), serve(upstream))
    assert graft.json("index", image.name, "--to", target.name)["repository"] == target.name
    assert not [tag for tag in image.repository.all_tags() if tag != "latest"]
    graft.use_empty_store()
    for flags, env in [(["--index-from", target.name], {}), ([], {"GRAFT_INDEXES": f"{image.name},{target.name}"})]:
        assert graft.out("run", "--rm", *flags, image.name, *READ, env=env) == EXPECTED
        assert not has_tree(graft, image.repository)
    assert graft.out("run", "--rm", image.name, *READ) == EXPECTED  # the store has that index, but not for this run
    assert has_tree(graft, image.repository)


def test_an_untrusted_index_is_not_passed_on(graft, make_base, hub):
    base, stranger = make_base(large_layer()), hub.repository()
    graft.run("index", base.name, "--to", stranger.name)
    graft.use_empty_store()
    graft.run("run", "--rm", "--index-from", stranger.name, base.name, "true")
    copy = base.registry.repository()
    graft.run("copy", base.name, copy.name)  # which mounts the blobs, and so reads none
    assert "latest" in copy.all_tags() and not [tag for tag in copy.all_tags() if tag.startswith("graft-index-2")]


def test_a_nightly_fetches_little_and_writes_no_wheel_out(graft, upstream, make_base, serve, target):
    python = tar(file("usr/local/bin/python3.11"), symlink("usr/local/bin/python", "python3.11"))
    image = LazyImage(make_base(python, large_layer()), serve(upstream))
    site = "/usr/local/lib/python3.11/site-packages"

    def publish(night):
        graft.use_empty_store()
        built = wheel(
            graft.directory / str(night), "p", str(night), {"p/big": noise(night, 9 * MIB), "p/v": str(night)}
        )
        run = f"cat /notes/1 {site}/p/v; sha256sum < {site}/p/big"
        keys = {"checks": [{"name": "c", "run": run}], "publish": {"to": target.name, "floating": ["latest"]}}
        graft.run("publish", graft.recipe(image.name, {"wheel": str(built)}, **keys))
        assert graft.log("c").split()[:2] == ["note", f"1{night}{sha256(noise(night, 9 * MIB))[7:]}"]
        assert not has_tree(graft, target)
        return image.share_fetched()

    assert publish(1) == 1 and publish(2) < 0.2
    graft.use_empty_store()
    assert graft.out("run", "--rm", target.name, "cat", f"{site}/p/v", "/notes/5") == "2note 5"
    assert not has_tree(graft, target) and not has_tree(graft, target, -2)


def test_a_stage_is_checked_lazily_on_another_runner(graft, lazy, target):
    keys = {"checks": [{"name": "c", "run": READ}], "publish": {"to": target.name, "tags": ["t"]}}
    graft.run("publish", graft.recipe(lazy.name, {"remove": "/notes/0"}, **keys), "--stage", "--results", "staged")
    graft.use_empty_store()
    graft.run("check", "staged/stage.json")
    assert graft.results()["checks"][0]["lazy"] and not has_tree(graft, lazy.repository)
    graft.run("promote", "staged/stage.json", "graft-results")
    assert "t" in target.tags()


def test_commands_and_copies_read_lazily(graft, lazy, base):
    graft.write("Dockerfile", f"FROM {lazy.name}\nRUN cat /notes/1 > /seen; echo ! >> /notes/1; rm /notes/2\n")
    graft.run("build", "-t", "a", ".")
    assert graft.out("run", "--rm", "a", "sh", "-c", "cat /seen /notes/1; ls /notes | wc -l").split() == [
        "note",
        "1note",
        "1!",
        "5",
    ]
    assert lazy.share_fetched() < 0.3
    graft.write("Dockerfile", f"FROM {base.name}\nCOPY --from={lazy.name} /data/3 /notes/5 /here/\n")
    graft.use_empty_store()
    graft.run("build", "-t", "b", ".")
    assert 0.1 < lazy.share_fetched() < 0.3
    assert graft.out("run", "--rm", "b", "sh", "-c", "cat /here/5; sha256sum < /here/3") == f"note 5{checksum(3)}  -"


def test_what_was_made_on_trust_is_not_reused_for_the_full_proof(graft, lazy):
    graft.write("Dockerfile", f"FROM {lazy.name}\nRUN cat /notes/1 > /seen\nCOPY --from={lazy.name} /notes/2 /two\n")
    reused = []
    for flags in ([], [], ["--no-lazy"]):
        said = graft.run("build", "-t", "a", ".", *flags).stderr
        reused.append([is_cached(said, "RUN"), is_cached(said, "COPY")])
    assert reused == [[False, False], [True, True], [False, False]]


def test_no_share_index_takes_nothing_on_trust(graft, lazy, target):
    recipe = graft.recipe(lazy.name, checks=[{"name": "c", "run": READ}], publish={"to": target.name, "tags": ["t"]})
    graft.run("publish", recipe, "--no-attest")
    for command in (["publish", recipe, "--retry-known-bad"], ["check", lazy.name, "--recipe", recipe]):
        graft.use_empty_store()
        graft.run(*command, "--no-share-index")
        assert graft.results()["checks"][0]["lazy"] is False
    assert not lazy.repository.has("graft-index-profiles")


def test_an_image_that_is_all_on_the_host_asks_no_registry(graft, lazy):
    graft.run("run", "--rm", "--no-lazy", lazy.name, "true")
    graft.write("big", noise(1, 9 * MIB))
    graft.run("build", graft.recipe(lazy.name, {"copy": {"from": "big", "to": "/big"}}))
    lazy.proxy.requests.clear()
    (row,) = check(graft, "app", {"run": "wc -c < /big"})
    assert graft.out("run", "--rm", "app", "cat", "/notes/1") == "note 1"
    assert (row["lazy"], row["trusted_indexes"], row["fetched_bytes"]) == (True, [], 0)
    assert not lazy.proxy.seen("GET", "/blobs/") and not lazy.proxy.seen("GET", "/manifests/")


def test_a_lasting_container_fills_in_and_then_needs_nothing(machine, lazy):
    machine.run("run", "-d", "--name", "c", lazy.name, "sleep", "1000")
    assert machine.out("exec", "c", "cat", "/notes/0") == "note 0"
    eventually(
        lambda: has_tree(machine, lazy.repository) and not list(machine.store.glob("spans/" + lazy.layer["digest"][7:]))
    )
    lazy.proxy.rules.append(lambda _: Reply(404))
    machine.run("gc", "--all")
    assert machine.out("exec", "c", *READ) == EXPECTED
    machine.run("stop", "c")
    eventually(lambda: not servers_of(machine))
    machine.run("start", "c")
    assert machine.out("exec", "c", *READ) == EXPECTED and not servers_of(machine)


def test_a_stopped_container_is_filled_in_until_it_is_removed(graft, lazy):
    graft.run("run", "--name", "kept", lazy.name, "touch", "/edit")
    eventually(lambda: has_tree(graft, lazy.repository) and not servers_of(graft))
    graft.use_empty_store()
    lazy.proxy.rules.append(Once(lambda r: lazy.is_for_layer(r) and "Range" not in r.headers, lambda _: Reply(404)))
    graft.run("run", "--name", "gone", lazy.name, "true")
    eventually(lazy.proxy.rules[-1].lock.locked)
    graft.run("rm", "gone")
    assert servers_of(graft) == []


def test_diff_names_a_file_that_changed_and_kept_its_size(graft, make_base):
    before, after = (make_base(tar(file("same", "1"), file("changed", text))) for text in ("a", "b"))
    found = graft.json("diff", before.name, after.name)
    assert [each["path"] for each in found["files"]] == ["/changed"] and found["rewritten"] == 0


def test_gc_and_the_doctor_know_the_new_files(graft, lazy):
    check(graft, lazy.name, {"run": READ})
    (index,) = graft.store.glob(f"indexes/2/{lazy.layer['digest'][7:]}/*")
    index.write_bytes(index.read_bytes()[:-3])
    assert "removed indexes/2/" in graft.out("doctor", "--store")
    assert list(graft.store.glob("spans/*")) and list(graft.store.glob("profiles/*"))
    graft.run("gc", "--all")
    assert not [path for area in ("spans", "profiles", "indexes/2") for path in graft.store.glob(f"{area}/*")]


def test_prune_leaves_the_profiles_alone(graft, lazy):
    check(graft, lazy.name, {"run": READ})
    assert lazy.repository.has("graft-index-profiles")
    plan = graft.json("prune", lazy.repository.name, "--match", "*", "--keep", "0", "--by-created")
    assert "latest" in json.dumps(plan) and "graft-index-profiles" not in json.dumps(plan)
