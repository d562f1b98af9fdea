"""Indexes stand in for the base's layers."""

import os

import pytest

from helpers.archives import file, symlink, tar
from helpers.graft import digest_of
from helpers.registry import record_tag
from helpers.server import Reply

STEP = {"copy": {"from": "note", "to": "/link/note"}}


@pytest.fixture
def job(graft, upstream, hub, make_base, target, serve):
    class Job:
        base = make_base(tar(symlink("link", "etc")))
        source, destination = serve(upstream), serve(hub)

        def publish(self, *options, **keys):
            """Returns the result, and how many of the base's layers were downloaded."""
            self.source.requests.clear()
            self.destination.requests.clear()
            recipe = graft.recipe(
                self.source.name(self.base),
                STEP,
                **keys,
                publish={"to": self.destination.name(target), "floating": ["nightly"]},
            )
            result = graft.run("publish", recipe, "--rebuild", *options)
            return result, sum(
                len(proxy.seen("GET", digest))
                for digest in self.base.layer_digests()
                for proxy in (self.source, self.destination)
            )

    graft.write("note", "text")
    return Job()


def test_a_second_empty_store_downloads_no_base_layer(graft, job, target):
    first, reads = job.publish()
    assert reads == 2
    hexes = [digest.split(":")[1] for digest in (job.base.tags()["latest"], digest_of(first))]
    assert set(target.all_tags()) == {
        "nightly",
        record_tag("nightly"),
        f"sha256-{hexes[1]}",
        f"graft-index-2-{hexes[0]}",
    }
    graft.use_empty_store()
    second, reads = job.publish()
    assert (digest_of(second), reads) == (digest_of(first), 0)
    assert not job.destination.seen("PUT", "graft-index")


def test_a_changed_base_reuses_the_indexes_behind_a_floating_tag(graft, job, make_base):
    job.publish()
    graft.use_empty_store()
    job.base = make_base(tar(symlink("link", "etc")), tar(file("new", os.urandom(10))))
    assert job.publish()[1] == 1


def test_indexes_are_found_in_the_bases_own_repository(graft, job, upstream):
    original, job.base = job.base, upstream.repository()
    graft.run("build", graft.recipe(original.name, STEP), "--push", "-t", job.base.name)
    graft.use_empty_store()
    graft.run("build", graft.recipe(job.source.name(job.base), STEP))
    assert not [digest for digest in job.base.layer_digests() if job.source.seen("GET", digest)]


def test_sharing_can_be_turned_off(graft, job, target):
    job.publish("--no-share-index", "--no-attest")
    assert list(target.all_tags()) == ["nightly"]
    job.publish()
    graft.use_empty_store()
    assert job.publish("--no-share-index")[1] == 2


def test_a_registry_that_refuses_indexes_fails_no_build(graft, job, target):
    job.destination.rules.append(lambda r: "graft-index" in r.path and Reply(400))
    result, _ = job.publish("--no-attest")
    assert "cannot share layer indexes" in result.stderr
    assert target.all_tags() == {"nightly": digest_of(result)}
    assert graft.json("publish", "recipe.yaml", "--stage")["unchanged"]


def test_damaged_indexes_are_rebuilt(graft, job, target):
    def put_damaged(manifest, tag):
        for layer in manifest.get("layers", []):
            layer.update(target.put_blob(layer["mediaType"], target.blob(layer)[:-1] + b"?"))
        return target.put_manifest(manifest, tag)

    first, _ = job.publish("--no-attest")
    for tag in target.all_tags().keys() - {"nightly"}:
        manifest = target.manifest(tag)
        for referrer in manifest.get("manifests", []):
            referrer.update(put_damaged(target.manifest(referrer["digest"]), None))
        put_damaged(manifest, tag)
    for path in (graft.store / "indexes/1").iterdir():
        path.write_bytes(path.read_bytes()[:-5])
    second, reads = job.publish()
    assert (digest_of(second), reads) == (digest_of(first), 2)


def test_reading_a_layer_replaces_its_shared_index(graft, job):
    job.publish()
    graft.use_empty_store()
    job.publish()
    assert len(list(graft.store.glob("indexes/1/*.shared"))) == 2
    job.publish(checks=[{"name": "c", "run": "cat /etc/note"}])
    assert list(graft.store.glob("indexes/1/*.shared")) == []
