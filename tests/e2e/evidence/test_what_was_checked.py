"""A verdict holds only for the image, the checks and the user that it was reached with."""

import subprocess

import pytest

from helpers.archives import directory, file, symlink, tar
from helpers.checks import check, statuses
from helpers.graft import digest_of
from helpers.server import Reply

STAGE = "graft-results/stage.json"


@pytest.mark.parametrize(
    "container",
    [
        {"options": "-v ./tests:/tests"},
        {"mounts": [{"host": "tests", "to": "/tests"}]},
        {"mounts": [{"host": "tests", "to": "/tests", "optional": True}]},
        {"options": "--env-file tests/env"},
        {"options": "-e VERDICT"},
        {"secrets": ["VERDICT"]},
    ],
    ids=str,
)
@pytest.mark.parametrize("is_staged", [False, True])
def test_nothing_new_never_skips_a_check_whose_inputs_changed(graft, base, target, container, is_staged):
    def prepare(verdict):
        graft.write("tests/env", f"VERDICT={verdict}\n")
        graft.env["VERDICT"] = verdict

    cell = {"name": "c", "run": "test ! -e /tests/env || . /tests/env; test $VERDICT = all-is-well"}
    recipe = graft.recipe(
        base.name,
        params={"tag": ""},
        container=container,
        checks=[cell],
        publish={"to": target.name, "tags": ["${{ params.tag }}"], "floating": ["latest"]},
    )
    prepare("all-is-well")
    if is_staged:
        graft.run("publish", recipe, "--set", "tag=first", "--stage")
        graft.run("check", STAGE, "--results", "results")
        prepare("it-is-broken")  # the promoter's own say nothing of the runner's
        graft.run("promote", STAGE, "results")
    else:
        graft.run("publish", recipe, "--set", "tag=first")
    prepare("it-is-broken")
    graft.run("publish", recipe, "--set", "tag=second", status=3)
    assert set(target.tags()) == {"first", "latest"}


def test_the_same_variables_and_an_absent_mount_keep_a_night_quiet(graft, base, target):
    graft.write("env", "A=1\n")
    container = {"options": "--env-file env -e HOME", "mounts": [{"host": "none", "to": "/m", "optional": True}]}
    cell = {"name": "c", "run": "true"}
    recipe = graft.recipe(base.name, container=container, checks=[cell], publish={"to": target.name, "tags": ["v"]})
    assert [statuses(graft.json("publish", recipe)["checks"]) for _ in range(2)] == [{"c": "passed"}, {"c": "skipped"}]


def test_a_check_with_the_network_runs_every_night(graft, base, target):
    keys = {"container": {"options": "--network=host"}, "checks": [{"name": "c", "run": "true"}]}
    recipe = graft.recipe(base.name, **keys, publish={"to": target.name, "tags": ["v"]})
    assert [statuses(graft.json("publish", recipe)["checks"]) for _ in range(2)] == [{"c": "passed"}] * 2


def test_a_networked_command_runs_again_on_an_empty_store(graft, base, target, serve):
    server = serve()
    contents = [b"old"]
    server.rules.append(lambda request: Reply(200, body=contents[-1]))
    recipe = graft.recipe(
        base.name,
        {"run": f"wget -Y off -O /main http://{server.host}/main"},
        params={"tag": ""},
        checks=[{"name": "c", "run": "cat /main"}],
        publish={"to": target.name, "tags": ["${{ params.tag }}"], "floating": ["latest"]},
    )
    first = graft.json("publish", recipe, "--set", "tag=monday")
    contents.append(b"new")
    graft.use_empty_store()
    again = graft.json("publish", recipe, "--set", "tag=monday")
    assert again["unchanged"] and again["digest"] == first["digest"]
    second = graft.json("publish", recipe, "--set", "tag=tuesday")
    assert not second["unchanged"] and graft.log("c") == "new"
    assert target.tags() == {"monday": first["digest"], "tuesday": second["digest"], "latest": second["digest"]}
    contents.append(b"newer")
    graft.use_empty_store()
    graft.fails("publish", recipe, "-t", "tuesday", "-t", "wednesday", status=1, saying="the date in each fixed tag")


def of_group(entry, gid):
    entry[0].gid = gid
    return entry


# What the kernel says as real root is what every mapping must say.
RIGHTS = {
    "test $(id -u):$(id -g) = 1000:1001": True,
    "cat /weights": False,
    "cat /private/open": False,
    "ls /private": False,
    "cat /searchable/open": True,
    "ls /searchable": False,
    "cat /for-video": True,
    "cat /for-others-only": False,
    "/roots-tool": False,
    "cat /etc/passwd": True,
    "echo >> /etc/passwd": False,
    "touch /etc/planted": False,
    "echo >> /etc/hosts": False,
    "touch /planted": False,
    "mkdir /opt/lib/cache": False,
    "touch /opt/planted": False,
    "touch /opt/shared/mine": True,
    "chmod +x /opt/readme": False,
    "touch here": False,
    "touch /tmp/mine && chmod 600 /tmp/mine && rm /tmp/mine": True,
    "rm -f /tmp/roots": False,
    "touch /home/jenkins/new && echo >> /home/jenkins/own": True,
    "echo >> /home/jenkins/roots": False,
    "chmod +x /home/jenkins/roots": False,
    "mv /home/jenkins/own /home/jenkins/moved": True,
    "touch /home/jenkins/link/planted": False,
    "touch /new/copy/mine": True,
    "touch /new/planted": False,
    "touch /dev/planted || touch /dev/graft-root/etc/planted": False,
    "touch /dev/shm/mine && echo > /dev/null": True,
}


@pytest.fixture(scope="module")
def users_image(make_base):
    files = tar(
        file("weights", "w", mode=0o600),
        directory("private", 0o700),
        file("private/open"),
        directory("searchable", 0o711),
        file("searchable/open"),
        of_group(file("for-video", mode=0o640), 44),
        of_group(file("for-others-only", mode=0o604), 44),
        file("roots-tool", "#!/bin/sh\n", mode=0o754),
        directory("opt/lib"),
        file("opt/readme"),
        directory("opt/shared", 0o777),
        directory("tmp", 0o1777),
        file("tmp/roots"),
        directory("home/jenkins", owner=1000),
        file("home/jenkins/own", owner=1000),
        file("home/jenkins/roots"),
        symlink("home/jenkins/link", "/etc"),
    )
    return make_base(files, config={"User": "jenkins", "WorkingDir": "/opt/lib"}).name


def test_a_check_has_the_rights_of_the_images_user_under_every_mapping(machine, users_image):
    machine.write("copy/file", "")
    cells = [{"name": str(i), "run": text} for i, text in enumerate(RIGHTS)]
    cells += [{"name": "absent", "run": ["no-such-program"]}]
    rows = check(machine, users_image, *cells, container={"mounts": [{"from": "copy", "to": "/new/copy"}]}, status=3)
    found = list(statuses(rows).values())
    assert dict(zip(RIGHTS, found[:-1], strict=True)) == {
        text: "passed" if may else "failed" for text, may in RIGHTS.items()
    }
    assert found[-1] == "error"


def test_a_check_can_name_its_user_and_keep_a_server_under_every_mapping(machine, users_image):
    check(machine, users_image, {"run": "cat /weights"}, container={"options": "--user root"})
    cell = {"setup": ["sleep 600 & echo $! > /tmp/pid"], "run": "test $(id -u) = 7 && kill $(cat /tmp/pid)"}
    check(machine, users_image, cell, container={"options": "--user 7 --cap-drop ALL"})


@pytest.fixture
def misled(graft, make_base, target):
    """A recipe whose base's shared index says that /link leads to /two. It leads to /one."""
    base = make_base(tar(directory("one"), directory("two"), symlink("link", "one")))
    graft.write("note", "text")
    recipe = graft.recipe(
        base.name,
        {"copy": {"from": "note", "to": "/link/note"}},
        checks=[{"name": "c", "run": "find /one /two -type f"}],
        publish={"to": target.name, "floating": ["latest"]},
    )
    true_digest = digest_of(graft.run("publish", recipe, "--stage"))
    tag = "graft-index-2-" + base.tags()["latest"][7:]
    manifest = target.manifest(tag)
    for layer in manifest["layers"]:
        plain = subprocess.check_output(["zstd", "-dc"], input=target.blob(layer))
        before, found, after = plain.partition(b"\4\0\0\0link")
        lie = before + found + after.replace(b"\3\0\0\0one", b"\3\0\0\0two", 1)
        layer.update(target.put_blob(layer["mediaType"], subprocess.check_output(["zstd", "-c"], input=lie)))
    target.put_manifest(manifest, tag)
    graft.use_empty_store()
    return recipe, true_digest


def test_check_notices_that_a_stage_was_built_from_a_false_index(graft, misled):
    recipe, true_digest = misled
    assert digest_of(graft.run("publish", recipe, "--stage")) != true_digest
    builder = graft.store.name
    graft.use_empty_store()
    graft.fails("check", STAGE, "--results", "results", status=1, saying=["shared index", "--no-share-index"])
    graft.use_empty_store(builder)
    assert digest_of(graft.run("publish", recipe, "--stage", "--rebuild", "--no-share-index")) == true_digest
    graft.run("check", STAGE, "--results", "results")


def test_an_existing_image_from_a_false_index_gets_no_verdict(graft, misled, target):
    recipe, true_digest = misled
    assert digest_of(graft.run("build", recipe, "--push", "-t", target.name)) != true_digest
    graft.use_empty_store()
    assert graft.json("publish", recipe, "--stage")["unchanged"]
    graft.fails("check", STAGE, "--results", "results", status=1, saying="shared index")
    graft.use_empty_store()
    assert digest_of(graft.run("publish", recipe)) == true_digest == target.tags()["latest"]
    assert graft.log("c") == "/one/note\n"


def test_a_command_with_no_network_keeps_a_night_quiet(graft, base, target):
    recipe = graft.recipe(base.name, {"run": "touch /a"}, publish={"to": target.name, "floating": ["latest"]})
    for is_quiet in (False, True):
        graft.use_empty_store()
        assert ("nothing is new" in graft.run("publish", recipe, "--network=none").stderr) == is_quiet
