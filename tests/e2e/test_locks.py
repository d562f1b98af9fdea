"""Locks, what an image carries, `verify`, and nights with nothing new."""

import gzip
import json
import shutil

import pytest

from helpers.archives import file, symlink, tar, wheel, zip_of
from helpers.git import commit
from helpers.graft import digest_of
from helpers.registry import OCI, sha256
from helpers.server import Reply


@pytest.fixture
def job(graft, github, s3, make_base, upstream, hub, target, serve):
    """A recipe with every kind of step that can be replayed, and with secrets in its URLs."""

    class Job:
        base = make_base(tar(file("usr/local/bin/python3.11"), symlink("usr/local/bin/python", "python3.11")))
        source, destination = serve(upstream), serve(hub)
        repo = github.root / "a/b"

        def upload(self, text):
            path = wheel(graft.directory / "dist", "p", "1", {"p.py": text})
            return s3.put("bundle.zip", zip_of({"lib/a.so": text, f"dist/{path.name}": path.read_bytes()}))

        def write(self, **keys):
            bundle = "${{ params.bundle }}?signature=hush"
            url = f"http://me:hush@{github.web.host}/a/b"
            keys = {
                "params": {"bundle": f"{s3.url}/bundle.zip", "ref": "main", "tag": "nightly"},
                "inputs": {"src": {"git": {"url": url, "ref": "${{ params.ref }}"}}},
                "config": {
                    "env": ["B=$${{ x }}", "A=\u00e9\t\"'\\ #: \u2028\u007f"],
                    "labels": {"k": ""},
                    "cmd": [],
                    "user": "",
                },
                "publish": {"to": self.destination.name(target), "floating": ["${{ params.tag }}"]},
                **keys,
            }
            return graft.recipe(
                self.source.name(self.base),
                {"git": {"url": url, "ref": "${{ params.ref }}", "to": "/src", "owner": "jenkins", "history": "full"}},
                {"copy": {"from": "${{ inputs.src.tree }}/f", "to": "/copied/"}},
                {"unpack": {"from": bundle, "to": "/u", "exclude": ["dist"]}},
                {"wheel": {"from": bundle, "match": "dist/*"}},
                {"uninstall": "absent"},
                {"symlink": {"path": "/l", "target": "u"}},
                {"remove": ["/t[m]p"]},
                **keys,
            )

        def traffic(self, *arguments, **options):
            """Runs graft from an empty store, and returns its result and what it sent or fetched in bulk."""
            for server in (self.source, self.destination, s3):
                server.requests.clear()
            graft.use_empty_store()
            result = graft.json(*arguments, **options)
            layers = target.layer_digests(result["digest"])
            return result, s3.seen("GET") + self.destination.seen("POST") + [
                request
                for digest in layers
                for server in (self.source, self.destination)
                for request in server.seen("GET", digest)
            ]

    job = Job()
    job.first = commit(job.repo, {"f": "one"})
    job.upload("one")
    job.write()
    return job


def test_a_lock_is_small_and_stable_and_has_no_secret(graft, job):
    printed = graft.run("resolve", "recipe.yaml", "-o", "lock.json", "--json").stdout
    graft.use_empty_store()
    graft.run("resolve", graft.directory / "recipe.yaml", "-o", graft.directory / "again.json", cwd="/")
    assert printed == (graft.directory / "lock.json").read_text() == (graft.directory / "again.json").read_text()
    assert printed == graft.run("resolve", "recipe.yaml", "--lock", "lock.json", "--json").stdout
    assert len(printed) < 3000 and "hush" not in printed and "time" not in json.loads(printed)["publish"]


def test_a_lock_builds_the_same_image_after_everything_has_moved(graft, job, s3):
    graft.run("resolve", "recipe.yaml", "-o", "lock.json")
    lock = (graft.directory / "lock.json").read_bytes()
    expected = digest_of(graft.run("build", "recipe.yaml"))
    assert digest_of(graft.run("build", "recipe.yaml", "--set", f"ref={job.first[:9]}")) == expected
    commit(job.repo, {"f": "two"})
    job.base.put_image([tar(file("new"))])
    graft.use_empty_store()
    assert digest_of(graft.run("build", "recipe.yaml", "--lock", "lock.json")) == expected
    assert (graft.directory / "lock.json").read_bytes() == lock
    job.upload("two")
    graft.fails("build", "recipe.yaml", "--lock", "lock.json", status=1, saying=f"{s3.url}/bundle.zip has changed")


def test_a_lock_brings_its_parameters_and_its_date(graft, job, target):
    job.write(publish={"to": target.name, "tags": ["${{ params.tag }}-${{ date }}"]})
    lock = graft.json("resolve", "recipe.yaml", "--set", "tag=mine")
    lock["publish"]["date"] = "20200102"
    graft.write("lock.json", json.dumps(lock))
    assert graft.json("publish", "recipe.yaml", "--lock", "lock.json", "--set", "ref=main")["tags"] == ["mine-20200102"]
    graft.fails(
        "publish",
        "recipe.yaml",
        "--lock",
        "lock.json",
        "--set",
        "ref=side",
        saying="--set ref contradicts the lock, where it is 'main'",
    )


def test_a_parameters_secret_stays_out_of_the_lock_and_is_asked_for_again(graft, s3):
    url = s3.put("a.tar", tar(file("a"))) + "?signature="
    recipe = graft.recipe("scratch", {"unpack": {"from": "${{ params.url }}", "to": "/u"}}, params={"url": ""})
    assert "hush" not in graft.run("resolve", recipe, "--set", f"url={url}hush", "-o", "lock.json", "--json").stdout
    graft.fails("build", recipe, "--lock", "lock.json", saying="--set url=")
    graft.run("build", recipe, "--lock", "lock.json", "--set", f"url={url}renewed")
    assert s3.requests[-1].query == {"signature": ["renewed"]}


def test_a_lock_is_refused_for_another_build_but_not_for_other_checks(graft, job):
    graft.run("resolve", "recipe.yaml", "-o", "lock.json")
    graft.run("build", job.write(checks=[{"name": "new", "run": "true"}]), "--lock", "lock.json")
    for keys in [{"config": {}}, {"inputs": {"src": {"git": {"url": "elsewhere"}}}}]:
        graft.fails(
            "build", job.write(**keys), "--lock", "lock.json", saying=["does not fit this recipe", "graft resolve -o"]
        )
    graft.fails("build", "pytorch-nightly", "--lock", "lock.json", saying="no pytorch-ci input 'ci'")


@pytest.mark.parametrize(
    "step", [{"copy": {"from": "d", "to": "/d"}}, {"unpack": {"from": "d/*.tar", "to": "/d"}}], ids=["copy", "unpack"]
)
def test_local_files_must_be_as_the_lock_has_them(graft, step):
    graft.write("d/a.tar", tar(file("a")))
    graft.run("resolve", graft.recipe("scratch", step), "-o", "lock.json")
    graft.run("build", "recipe.yaml", "--lock", "lock.json")
    graft.write("d/b.tar", tar(file("b")))
    graft.fails(
        "build",
        "recipe.yaml",
        "--lock",
        "lock.json",
        status=1,
        saying=["recipe.yaml:", "has changed since it was pinned"],
    )


@pytest.mark.parametrize(
    "change, saying",
    [
        (lambda text: text[:200], "malformed"),
        (lambda _: "[]", "not a lock"),
        (lambda text: text.replace('"format": 1', '"format": 2'), "newer graft"),
        (lambda text: text.replace('"commit": "', '"commit": "--upload-pack='), "not a full commit id"),
        (lambda text: text.replace('"steps"', '"stops"'), "'steps' not found"),
    ],
)
def test_a_damaged_lock_is_refused(graft, job, change, saying):
    graft.write("lock.json", change(graft.run("resolve", "recipe.yaml", "--json").stdout))
    graft.fails("build", "recipe.yaml", "--lock", "lock.json", saying=["lock.json", saying])


def test_verify_reproduces_the_digest_from_the_name_alone(graft, job, s3, target):
    digest = digest_of(graft.run("publish", "recipe.yaml", env={"SOURCE_DATE_EPOCH": "1234567890"}))
    labels = target.config("nightly")["config"]["Labels"]
    assert "hush" not in json.dumps(labels) and str(graft.directory) not in json.dumps(labels)
    assert json.loads(labels["graft.lock"])["steps"][2]["pins"][0]["sha256"] == sha256(s3.objects["bundle.zip"])[7:]

    (graft.directory / "recipe.yaml").unlink()
    commit(job.repo, {"f": "two"})
    graft.use_empty_store()
    assert graft.json("verify", f"{target.name}:nightly") == {
        "image": f"{target.name}@{digest}",
        "digest": digest,
        "rebuilt": digest,
        "verified": True,
        "differences": [],
    }


def test_verify_takes_no_shared_index_on_trust(graft, job, target):
    graft.run("publish", "recipe.yaml")
    job.traffic("publish", "recipe.yaml", "--rebuild")
    assert list(graft.store.glob("indexes/1/*.shared"))
    graft.run("verify", f"{target.name}:nightly")
    assert not list(graft.store.glob("indexes/1/*.shared"))


def test_verify_names_the_input_that_is_changed_or_gone(graft, job, s3, target):
    def fails(*saying):
        graft.use_empty_store()
        graft.fails("verify", f"{target.name}:nightly", status=1, saying=saying)

    graft.run("publish", "recipe.yaml")
    original = s3.objects["bundle.zip"]
    url = job.upload("two")
    fails("step 3 (unpack)", f"{url} has changed", sha256(original)[7:])
    del s3.objects["bundle.zip"]
    fails("is gone", "step 3 (unpack)", url)
    shutil.rmtree(job.repo)
    commit(job.repo, {"f": "rewritten"})
    fails("is gone", f"has no commit {job.first}")
    base = job.base.tags()["latest"]
    job.base.request("DELETE", f"manifests/{base}")
    fails("is gone", "the base", base)


def test_verify_lists_what_was_local_and_the_image_does_not_say_where(graft, base):
    graft.write("private/a.tar", tar(file("a")))
    head = commit(graft.directory / "private/repo", {"f": ""})
    private = graft.directory / "private"
    graft.run(
        "build",
        graft.recipe(
            base.name,
            {"unpack": {"from": f"{private}/a.tar", "to": "/u"}},
            {"copy": {"from": "private/a.tar", "to": "/c"}},
            {"git": {"url": f"file://{private}/repo", "to": "/g"}},
            {"copy": {"from": "${{ inputs.i.tree }}", "to": "/t"}},
            inputs={"i": {"git": {"url": "private/repo"}}},
        ),
    )
    assert "private" not in graft.run("inspect", "app", "--json").stdout
    graft.fails(
        "verify",
        "local:app",
        status=1,
        saying=["step 1 (unpack): a.tar", "step 2 (copy)", "step 3 (git)", head, "step 4 (copy)"],
    )
    graft.run("build", graft.recipe("local:app", name="second"))
    graft.fails("verify", "local:second", status=1, saying="building host only: the base sha256:")
    graft.fails("verify", base.name, saying="graft did not build it")


def push_altered(target, alter, reseal):
    manifest, config = target.manifest("nightly"), target.config("nightly")
    alter(manifest, config)

    def encode():
        return json.dumps(config, sort_keys=True, separators=(",", ":"), ensure_ascii=False).encode()

    if reseal:
        del config["config"]["Labels"]["graft.seal"]
        config["config"]["Labels"]["graft.seal"] = sha256(encode())
    target.put_manifest(manifest | {"config": target.put_blob(OCI["config"], encode())}, "altered")
    return f"{target.name}:altered"


def test_verify_notices_an_altered_image(graft, job, target):
    graft.run("publish", "recipe.yaml")
    evil = tar(file("evil"))

    def swap_layer(manifest, config, content=evil, honestly=True):
        manifest["layers"][-1] = target.put_blob(OCI["gzip"], gzip.compress(content))
        if honestly:
            config["rootfs"]["diff_ids"][-1] = sha256(content)

    graft.fails("verify", push_altered(target, swap_layer, False), status=1, saying="changed after graft built it")
    graft.fails(
        "verify", push_altered(target, swap_layer, True), status=1, saying=f"layer 8 has the diff ID {sha256(evil)}"
    )
    graft.fails(
        "verify",
        push_altered(target, lambda m, c: swap_layer(m, c, honestly=False), True),
        status=1,
        saying="the image's config says",
    )
    graft.fails(
        "verify",
        push_altered(target, lambda _, c: c["config"].update(User="x"), True),
        status=1,
        saying="config differs at /config/User",
    )

    same = gzip.decompress(target.blob(target.manifest("nightly")["layers"][-1]))
    assert (
        "compressed otherwise"
        in graft.run("verify", push_altered(target, lambda m, c: swap_layer(m, c, same), True)).stderr
    )


def test_a_night_with_nothing_new_moves_no_bytes_and_adds_its_tag(graft, job, target):
    checks = [{"name": "c", "run": "cat /u/lib/a.so"}]
    first, moved = job.traffic("publish", job.write(checks=checks))
    assert moved and not first["unchanged"]
    again, moved = job.traffic("publish", "recipe.yaml")
    assert not moved and not job.destination.seen("PUT") and again["unchanged"] and again["digest"] == first["digest"]
    assert graft.results()["checks"][0]["status"] == "skipped"
    _, moved = job.traffic("publish", "recipe.yaml", "-t", "tuesday")
    assert not moved and target.tags() == {"nightly": first["digest"], "tuesday": first["digest"]}
    forced, moved = job.traffic("publish", "recipe.yaml", "--rebuild")
    assert moved and forced["checks"][0]["status"] == "passed"


def test_an_unchanged_image_must_still_pass_checks_that_it_never_met(graft, job, s3, target):
    name = f"{job.destination.name(target)}:nightly"
    digest = digest_of(graft.run("build", "recipe.yaml", "--push", "-t", name))
    graft.run("publish", job.write(checks=[{"name": "c", "run": "false"}]), "-t", "gated", status=3)
    passed, _ = job.traffic("publish", job.write(checks=[{"name": "c", "run": "true"}]))
    assert passed["unchanged"] and passed["checks"][0]["status"] == "passed" and not s3.seen("GET")
    assert not job.traffic("publish", "recipe.yaml")[1]
    graft.run("publish", job.write(checks=[{"name": "c", "run": "false"}]), "-t", "gated", status=3)
    assert target.tags() == {"nightly": digest}


@pytest.mark.parametrize("news", ["commit", "bundle", "base", "config", "epoch"])
def test_anything_new_is_built(graft, job, news):
    before = digest_of(graft.run("publish", "recipe.yaml"))
    {
        "commit": lambda: commit(job.repo, {}, time=1_800_000_000),
        "bundle": lambda: job.upload("two"),
        "base": lambda: job.base.put_image(
            [gzip.decompress(job.base.blob(each)) for each in job.base.manifest()["layers"]] + [tar(file("n"))]
        ),
        "config": lambda: job.write(config={}),
        "epoch": lambda: graft.env.update(SOURCE_DATE_EPOCH="5"),
    }[news]()
    after = graft.json("publish", "recipe.yaml")
    assert not after["unchanged"] and after["digest"] != before and after["tags"] == ["nightly"]


def test_a_failure_takes_back_an_earlier_pass(graft, base, target, serve):
    server = serve()
    server.rules.append(lambda _: Reply(200))
    recipe = graft.recipe(
        base.name,
        container={"options": "--network=host"},
        publish={"to": target.name, "floating": ["nightly"]},
        checks=[{"name": "c", "run": f"busybox wget -q -O- http://{server.host}/"}],
    )
    graft.run("publish", recipe)
    server.rules.clear()
    graft.run("publish", recipe, "--rebuild", status=3)
    graft.run("publish", recipe, "-t", "release", status=3)


def test_a_file_and_a_directory_that_holds_it_are_not_the_same(graft):
    graft.write("d/a", "")
    assert (
        len(
            {
                digest_of(graft.run("publish", graft.recipe("scratch", {"copy": {"from": each, "to": "/x"}})))
                for each in ("d/a", "d")
            }
        )
        == 2
    )


def test_a_lock_is_neither_a_source_nor_written_over_the_recipe(graft):
    recipe = graft.recipe("scratch", {"copy": {"from": ".", "to": "/x"}})
    graft.run("resolve", recipe, "-o", "lock.json")
    graft.fails("resolve", recipe, "-o", f"./{recipe}", saying="the recipe itself")
    graft.run("build", recipe, "--lock", "lock.json")


def test_without_an_etag_a_lock_goes_by_the_date_or_the_content(graft, serve):
    server, headers = serve(), {}
    server.rules.append(lambda _: Reply(200, headers, tar(file("a"))))
    recipe = graft.recipe("scratch", {"unpack": {"from": f"http://{server.host}/a.tar", "to": "/u"}})
    assert graft.json("resolve", recipe)["steps"][0]["pins"][0]["sha256"]
    headers["Last-Modified"] = "Monday"
    assert graft.run("resolve", recipe, "-o", "lock.json").stderr == ""
    headers["Last-Modified"] = "Tuesday"
    graft.fails("build", recipe, "--lock", "lock.json", status=1, saying="has changed")


@pytest.mark.parametrize("query, headers", [("", {}), ("?v=", {"ETag": '"5f-2800"'})], ids=["no ETag", "another query"])
def test_a_download_is_not_taken_for_the_same_on_weak_evidence(graft, serve, target, query, headers):
    server = serve()
    digests = set()
    for text in ("one", "two"):
        server.rules = [lambda _, text=text: Reply(200, headers, tar(file("a", text)))]
        step = {"unpack": {"from": f"http://{server.host}/a.tar{query and query + text}", "to": "/u"}}
        digests.add(
            digest_of(
                graft.run(
                    "publish", graft.recipe("scratch", step, publish={"to": target.name, "floating": ["nightly"]})
                )
            )
        )
    assert len(digests) == 2
