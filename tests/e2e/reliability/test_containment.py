"""What other people made stays inside its root, and logins stay with their hosts.

Names that climb out of layers, archives and wheels are tried beside the other tests of each."""

import json
import os
import shutil
import stat
import subprocess
import zipfile

import pytest

from helpers.archives import directory, file, hardlink, symlink, tar
from helpers.hosted import PROFILES, refusal
from helpers.indexes import Index
from helpers.judge import snapshot
from helpers.machine import NOBODY, eventually
from helpers.nightly import PYTHON, PYTHON_CONFIG, SITE, Nightly
from helpers.registry import basic
from helpers.server import Once, Reply


@pytest.fixture
def outside(graft):
    """A directory of the host, which must end as it began."""
    path = graft.write("outside/secret", "the host's own").parent

    def state():
        return (
            snapshot(path),
            [(each.stat().st_mode, each.stat().st_mtime_ns, each.stat().st_nlink) for each in (path, path / "secret")],
        )

    before = state()
    yield str(path)
    assert state() == before


@pytest.mark.parametrize(
    "layers",
    [
        lambda out: [[symlink("out", out)], [file("out/secret", "theirs"), file("out/.wh..wh..opq")]],
        lambda out: [[symlink("out", out)], [file("out/.wh.secret")]],
        lambda out: [[symlink("out", "../" * 20 + out), directory("out", 0o777), file("out/new")]],
        lambda out: [[symlink("out", f"{out}/secret"), file("out", "theirs", mode=0o777)]],
        lambda out: [[directory("d"), file("d/a"), symlink("d", out), file("d/secret", "theirs")]],
        lambda out: [[symlink("s", f"{out}/secret"), hardlink("h", "s", mode=0o777, owner=7)]],
        lambda out: [[directory("d", xattrs={"trusted.overlay.redirect": out, "user.overlay.redirect": out})]],
        lambda out: [
            [
                symlink("etc/hosts", f"{out}/secret"),
                symlink("etc/resolv.conf", f"{out}/new"),
                symlink("etc/group", f"{out}/secret"),
            ]
        ],
    ],
    ids=[
        "earlier link",
        "whiteout",
        "directory over link",
        "file over link",
        "link over directory",
        "hard link to link",
        "overlay",
        "mount points",
    ],
)
def test_no_layer_reaches_the_host_when_it_is_unpacked_copied_from_or_removed(graft, make_base, outside, layers):
    base = make_base(*[tar(*members) for members in layers(outside)])
    graft.write("context/Dockerfile", f"FROM {base.name} AS a\nRUN true\nFROM {base.name}\nCOPY --from=a / /copy\n")
    graft.run("build", "context", "-t", "app")
    search = 'grep -rh -e "host\'s own" -e ^jenkins:x:1000: /copy /etc /out /d /s /h 2>/dev/null; true'
    found = graft.out("run", "--rm", "app", "sh", "-c", search)
    assert found.splitlines() == ["jenkins:x:1000:1001::/home/jenkins:"] * 2  # the copy's passwd, and the image's
    graft.run("doctor", "--store")
    graft.run("gc", "--all")


def test_no_link_in_a_zip_redirects_its_files(graft, outside):
    with zipfile.ZipFile(graft.directory / "a.zip", "w") as archive:
        link = zipfile.ZipInfo("out")
        link.external_attr = (stat.S_IFLNK | 0o777) << 16
        archive.writestr(link, outside)
        archive.writestr("out/secret", "theirs")
    graft.fails(
        "build", graft.recipe("scratch", {"unpack": {"from": "a.zip", "to": "/"}}), saying="through the link 'out'"
    )


def test_a_record_removes_nothing_outside_its_environment(graft, make_base, built, outside):
    record = f"p/a.py,,\np/out/victim,,\n/etc/victim,,\n{outside}/secret,,\n"
    base = make_base(
        PYTHON,
        tar(
            file("etc/victim"),
            file(f"{SITE}/p/a.py"),
            symlink(f"{SITE}/p/out", "/etc"),
            file(f"{SITE}/p-0.dist-info/RECORD", record),
        ),
        config=PYTHON_CONFIG,
    )
    root = built(base, {"uninstall": ["p"]})
    assert (root / "etc/victim").exists() and not (root / SITE / "p/a.py").exists()
    assert "p/out/victim" in graft.last_stderr


def test_a_shared_index_cannot_pass_off_a_file_of_the_host(graft, upstream, base, outside):
    image = upstream.repository()
    image.put_image([tar(symlink("d", outside))])
    graft.run("run", "--rm", image.name, "/absent", status=127)
    shutil.rmtree(graft.store / "indexes")
    index = Index(image.config()["rootfs"]["diff_ids"][0])
    index.share(image, index.node("d", [index.node("secret", size=len("the host's own"))]))
    assert (
        "layer indexes: 1"
        in graft.run("build", graft.recipe(image.name, {"symlink": {"path": "/l", "target": "a"}})).stderr
    )
    graft.write("context/Dockerfile", f"FROM {base.name}\nCOPY --from={image.name} /d /d\nRUN cat /d/secret\n")
    assert "host's own" not in graft.fails("build", "context", status=1, saying="/d/secret is not in its layer").stderr


def doubling(index):
    below = []
    for _ in range(60):
        below = [index.node("a", below), index.node("b", below)]
    return below


@pytest.mark.parametrize(
    "nodes",
    [
        lambda index: [index.node("..", [])],
        lambda index: [index.node("d/../../x")],
        doubling,
        lambda index: [len(index.bytes)],
    ],
    ids=["parent", "slash", "doubling", "cycle"],
)
def test_a_shared_index_that_is_no_tree_is_ignored(graft, upstream, nodes):
    image = upstream.repository()
    image.put_image([tar(file("real"))])
    index = Index(image.config()["rootfs"]["diff_ids"][0])
    index.share(image, *nodes(index))
    assert "ignoring a shared index" in graft.run("build", graft.recipe(image.name, {"remove": ["/real"]})).stderr


def test_a_set_id_program_is_out_of_other_users_reach(graft, make_base):
    def found(*user):
        return subprocess.run(
            [*user, "find", f"/proc/self/fd/{top}/", "-perm", "/6000", "-type", "f"],
            pass_fds=[top],
            capture_output=True,
            text=True,
        ).stdout.split()

    graft.directory.chmod(0o755)
    top = os.open(graft.directory, os.O_RDONLY)
    base = make_base(tar(file("su", "text", mode=0o4755)))
    make = "cat /su >/own; chmod 6755 /own"
    graft.run("run", "--name", "c", base.name, "sh", "-c", make, umask=0)
    graft.run("cp", "c:/own", "copied", umask=0)
    graft.run(
        "check",
        base.name,
        "--recipe",
        graft.recipe("scratch", checks=[{"name": "c", "run": make, "keep": ["/own"]}]),
        umask=0,
    )
    checking = graft.start(
        "check",
        base.name,
        "--results",
        "r",
        "--recipe",
        graft.recipe("scratch", checks=[{"name": "c", "run": f"{make}; sleep 1000"}]),
        umask=0,
    )
    eventually(lambda: {path.split("/")[6] for path in found()} == {"trees", "containers", "tmp"})
    assert found("setpriv", f"--reuid={NOBODY}", f"--regid={NOBODY}", "--clear-groups") == []
    checking.terminate()
    checking.wait()
    os.close(top)


@pytest.mark.parametrize("profile", ["docker-hub", "ecr"])
def test_no_login_token_or_signature_is_shown_stored_or_sent_elsewhere(tmp_path, upstream, hub, profile):
    with Nightly(tmp_path, upstream, hub, PROFILES[profile]) as night:
        night.start_afresh()
        graft, proxy = night.graft, night.destination

        def quoting(status):
            return lambda r: refusal(status, "UNKNOWN", f"refused {r.headers['Authorization']}")

        def is_manifest(r):
            return "/manifests/" in r.path and "Authorization" in r.headers and r.method == "PUT"

        proxy.rules += [Once(is_manifest, quoting(503)), Once(is_manifest, quoting(400))]
        night.source.storage.rules.insert(0, Once(lambda r: True, lambda r: Reply(403)))
        runs = [
            graft.run("resolve", "recipe.yaml", "-o", "a.lock"),
            graft.run(*night.arguments, status=1),
            graft.run(*night.arguments, "--json"),
            graft.run(*night.arguments, "--stage", "--rebuild"),
            graft.run("inspect", proxy.name(night.target), "--json"),
        ]
        assert runs[1].stderr.count("refused") == 2

        secrets = [proxy.login[1], basic(*proxy.login), "hush", "token-"]
        written = [
            path.read_bytes().decode(errors="replace")
            for path in graft.directory.rglob("*")
            if path.is_file() and path.name not in ("busybox", "config.json") and not path.is_symlink()
        ]
        for text in [*written, *[run.stdout + run.stderr for run in runs], json.dumps(night.target.config())]:
            assert not [secret for secret in secrets if secret in text], text[:2000]
        for server in (night.s3, night.github.web, night.source.storage, proxy.storage):
            assert not [request for request in server.requests if "Authorization" in request.headers]
        assert {request.headers["Authorization"] for request in night.github.requests} == {
            f"Bearer {night.github.TOKEN}"
        }
