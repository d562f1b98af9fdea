"""The main job, and the promises that it makes about tags."""

import datetime
import json
import signal
import subprocess
import zlib

import pytest

from helpers import archives
from helpers.git import commit
from helpers.graft import digest_of
from helpers.host import Sleep
from helpers.machine import eventually
from helpers.server import Reply


def recipe_for(graft, base, target, text, checks=(), **publish):
    graft.write("note", text)
    return graft.recipe(
        base.name, {"copy": {"from": "note", "to": "/note"}}, checks=checks, publish={"to": target.name, **publish}
    )


def test_publish_prints_the_digest_that_both_tags_name(graft, base, target, buildah):
    recipe = recipe_for(
        graft, base, target, "one", [{"name": "read", "run": "cat /note"}], tags=["v1", ""], floating=["nightly"]
    )
    result = graft.run("publish", recipe)
    digest = digest_of(result)
    assert result.stdout == f"{target.name}@{digest}\n"
    assert target.tags() == {"v1": digest, "nightly": digest}
    assert graft.results()["image"] == result.stdout.strip()
    assert graft.log("read") == "one"
    assert buildah.run(f"{target.name}:v1", "cat", "/etc/base", "/note") == "from the baseone"
    subprocess.run(
        [
            "skopeo",
            "copy",
            "--quiet",
            "--src-tls-verify=false",
            f"docker://{target.name}:v1",
            f"dir:{graft.directory}/copied",
        ],
        check=True,
    )


def test_a_new_layer_is_one_gzip_member_with_the_zips_own_bytes(graft, base, target):
    text = b"".join(b"%d squared is %d\n" % (i, i * i) for i in range(100_000))
    graft.write("a.zip", archives.zip_of({"first": text, "empty": "", "second": "short"}, level=9))
    graft.run("build", graft.recipe(base.name, {"unpack": {"from": "a.zip", "to": "/a"}}), "--push", "-t", target.name)
    blob = target.blob(target.manifest()["layers"][-1])
    member = zlib.decompressobj(31)
    assert text in member.decompress(blob)
    assert member.eof and member.unused_data == b""
    assert (graft.directory / "a.zip").read_bytes()[100:5000] in blob


def test_a_failing_check_exits_3_and_leaves_every_tag(graft, base, target):
    graft.run("publish", recipe_for(graft, base, target, "old", tags=["v1"], floating=["nightly"]))
    before = target.all_tags()
    checks = [{"name": "bad", "run": "echo oh no; exit 7"}, {"name": "good", "run": "true"}]
    recipe = recipe_for(graft, base, target, "new", checks, tags=["v2"], floating=["nightly"])
    graft.fails("publish", recipe, status=3, saying=["'bad'", "status 7", "no tag was moved", "bad.log"])
    assert target.all_tags() == before
    assert [(c["name"], c["status"]) for c in graft.results()["checks"]] == [("bad", "failed"), ("good", "passed")]
    assert graft.log("bad") == "oh no\n"
    assert graft.json("publish", recipe, status=3)["tags"] == []


def test_a_check_with_no_gate_does_not_hold_tags_back(graft, base, target):
    checks = [{"name": "advice", "run": "false", "gate": False}]
    graft.run("publish", recipe_for(graft, base, target, "x", checks, tags=["v1"]))
    assert list(target.tags()) == ["v1"]
    assert graft.results()["checks"][0]["status"] == "failed"


def test_a_fixed_tag_moves_only_by_force(graft, base, target):
    recipe = recipe_for(graft, base, target, "one", tags=["v1"], floating=["nightly"])
    first = digest_of(graft.run("publish", recipe))
    assert digest_of(graft.run("publish", recipe)) == first
    graft.write("note", "two")
    graft.fails("publish", recipe, status=1, saying=["v1", first, "--force"])
    assert target.tags() == {"v1": first, "nightly": first}
    second = digest_of(graft.run("publish", recipe, "--force"))
    assert second != first and target.tags() == {"v1": second, "nightly": second}


@pytest.mark.parametrize("seconds_apart", [100, 0])
def test_a_floating_tag_never_goes_back_to_an_older_commit(graft, base, target, seconds_apart):
    old = commit(graft.directory / "repo", {"a": "1"}, time=1_700_000_000)
    new = commit(graft.directory / "repo", {"a": "2"}, time=1_700_000_000 + seconds_apart)
    recipe = graft.recipe(
        base.name,
        {"git": {"url": "repo", "ref": "${{ params.ref }}", "to": "/src"}},
        params={"ref": ""},
        publish={"to": target.name, "tags": ["${{ params.ref }}"], "floating": ["nightly"]},
    )
    newest = digest_of(graft.run("publish", recipe, "--set", f"ref={new}"))
    result = graft.run("publish", recipe, "--set", f"ref={old}")
    assert "'nightly' stays" in result.stderr
    assert target.tags() == {new: newest, old: digest_of(result), "nightly": newest}
    graft.run("publish", recipe, "--set", f"ref={old}", "--force")
    assert target.tags()["nightly"] == digest_of(result)
    graft.run("publish", recipe, "--set", f"ref={new}")
    assert target.tags()["nightly"] == newest


def test_floating_tags_are_written_last(graft, base, hub, target, serve):
    proxy = serve(hub)
    recipe = graft.recipe(base.name, publish={"to": proxy.name(target), "floating": ["a"], "tags": ["z"]})
    graft.run("publish", recipe, "--no-share-index", "--no-attest")
    assert [r.path.split("/")[-1] for r in proxy.seen("PUT", "/manifests/")] == ["z", "a"]


def test_tags_on_the_command_line_replace_the_recipes(graft, base, target):
    recipe = recipe_for(graft, base, target, "x", tags=["v1"], floating=["nightly"])
    assert graft.json("publish", "-t", "mine", recipe, "-t", "also")["tags"] == ["mine", "also"]
    assert set(target.tags()) == {"mine", "also"}
    graft.fails("publish", recipe, "-t", "a+b", saying="'a+b' is not a valid tag")


def test_date_is_utc_in_any_time_zone(graft, base, target):
    def today():
        return datetime.datetime.now(datetime.timezone.utc).strftime("d%Y%m%d-%H%M")

    recipe = recipe_for(graft, base, target, "x", tags=["d${{ date }}-${{ time }}"])
    earliest = today()
    [tag] = graft.json("publish", recipe, env={"TZ": "XXX-13"})["tags"]
    assert earliest <= tag <= today()


def test_with_no_tags_the_image_is_pushed_by_digest(graft, base, target):
    digest = digest_of(graft.run("publish", recipe_for(graft, base, target, "x")))
    assert len(target.manifest(digest)["layers"]) == 3
    assert target.tags() == {}


def test_labels_name_the_base_and_the_commits(graft, base, target):
    head = commit(graft.directory / "repo", {"a": "1"})
    graft.run("build", graft.recipe(base.name, {"git": {"url": "repo", "to": "/src"}}), "--push", "-t", target.name)
    config = target.config()
    labels = config["config"]["Labels"]
    assert labels["org.opencontainers.image.base.name"] == f"{base.name}:latest"
    assert labels["org.opencontainers.image.base.digest"] == base.tags()["latest"]
    assert labels["org.opencontainers.image.revision"] == head
    assert json.loads(labels["graft.commits"]) == [{"commit": head, "path": "/src", "time": 1_700_000_000, "url": ""}]
    assert str(graft.directory) not in json.dumps(config)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupt_exits_130_and_leaves_nothing(graft, base, target, number):
    graft.write("graft-results/result.json", '{"passed": true}')
    sleep = Sleep()
    checks = [{"name": "slow", "run": f"echo started; {sleep}"}]
    process = graft.start("publish", recipe_for(graft, base, target, "x", checks, tags=["v1"]))
    assert "started\n" in iter(process.stderr.readline, "")
    eventually(sleep.has_started)
    process.send_signal(number)
    process.communicate(timeout=30)
    assert process.returncode == 130
    assert target.all_tags() == {}
    assert not (graft.directory / "graft-results/result.json").exists()
    assert list((graft.store / "tmp").iterdir()) == []
    assert sleep.is_gone()


def test_a_floating_tag_that_cannot_be_read_stays(graft, base, hub, target, serve):
    proxy = serve(hub)
    commit(graft.directory / "repo", {"a": "1"})
    recipe = graft.recipe(
        base.name, {"git": {"url": "repo", "to": "/src"}}, publish={"to": proxy.name(target), "floating": ["nightly"]}
    )
    before = digest_of(graft.run("publish", recipe))
    config = target.manifest("nightly")["config"]["digest"]
    proxy.rules.append(lambda request: config in request.path and Reply(404))
    commit(graft.directory / "repo", {"a": "2"})
    graft.fails("publish", recipe, status=1, saying=["'nightly'", "--force"])
    assert target.tags() == {"nightly": before}


def test_the_results_and_the_store_stay_out_of_a_copied_directory(graft, base, target):
    recipe = graft.recipe(
        base.name,
        *[{"copy": {"from": source, "to": "/app"}} for source in (".", "**/*")],
        checks=[{"name": "c", "run": "ls /app"}],
        publish={"to": target.name, "tags": ["v1"]},
    )
    assert len({digest_of(graft.run(command, recipe)) for command in ("build", "publish", "publish")}) == 1
    assert graft.log("c") == "recipe.yaml\n"


@pytest.mark.parametrize("command", [["publish"], ["check", "local:a", "--recipe"]])
def test_an_earlier_pass_does_not_outlive_a_bad_recipe(graft, command):
    earlier = graft.write("graft-results/result.json", '{"passed": true}')
    graft.fails(*command, graft.write("bad.yaml", "graft: 1").name, saying="base")
    assert not earlier.exists()
