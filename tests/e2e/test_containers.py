"""`ps`, `stop`, `start`, `rm`, `logs`, `cp`, `commit` and `gc`."""

import os
import signal
import subprocess
import time

import pytest

from helpers.archives import directory, file, layer_members, symlink, tar
from helpers.judge import snapshot
from helpers.machine import NOBODY, eventually

as_root = pytest.mark.parametrize("machine", ["root"], indirect=True)


def states(machine, *flags):
    return {each["name"]: (each["status"], each["exit_code"]) for each in machine.json("ps", *flags)}


def test_a_containers_life(machine, base):
    script = "trap 'echo bye >&2; exit 5' TERM; echo run >> /runs; cat /runs; sleep 100 & wait"
    machine.run("run", "-d", "--name", "web", base.name, "sh", "-c", script)
    machine.run("run", "--name", "web-done", base.name, "sh", "-c", "exit 3", status=3)
    assert states(machine) == {"web": ("running", None)}
    assert states(machine, "-a", "-f", "name=web") == {"web": ("running", None), "web-done": ("exited", 3)}
    assert list(states(machine, "-a", "-f", "name=^/web$")) == ["web"] and list(
        states(machine, "-f", "status=exited")
    ) == ["web-done"]
    assert "Exited (3)" in machine.out("ps", "-a")
    machine.fails("rm", "web", saying="is running")
    machine.fails("exec", "web-done", "true", status=125, saying="is not running")

    follower = machine.start("logs", "-f", "web")
    assert follower.stdout.readline() == "run\n"
    machine.run("stop", "web")
    assert follower.communicate(timeout=10) == ("", "bye\n") and states(machine, "-a")["web"] == ("exited", 5)
    machine.run("start", "web")
    eventually(lambda: machine.out("logs", "web").split() == ["run"] * 3)
    assert machine.run("logs", "--tail", "2", "web").stderr == ""

    result = machine.run("rm", "ghost", "web-done", status=2)
    assert result.stdout == "web-done\n" and "no container 'ghost'" in result.stderr
    assert machine.out("rm", "-f", "web", "ghost") == "web"
    eventually(lambda: not machine.leftovers())


def test_a_detached_container_can_remove_itself(machine, base):
    container = machine.out("run", "-d", "--rm", base.name, "sleep", "100")
    machine.run("stop", container)
    eventually(lambda: not list(machine.store.glob("containers/*")))


def test_a_container_survives_its_supervisor(machine, base):
    container = machine.out("run", "-d", "--name", "c", base.name, "sleep", "100")
    os.kill(int(subprocess.check_output(["pgrep", "--oldest", "-f", f"supervise .*{container}"])), signal.SIGKILL)
    assert machine.out("exec", "c", "echo", "alive") == "alive"
    machine.run("stop", "c")
    assert states(machine, "-a") == {"c": ("exited", 255)}
    machine.run("start", "c")
    machine.run("rm", "-f", "c")
    eventually(lambda: not machine.leftovers())


@pytest.mark.parametrize("running", [True, False], ids=["running", "stopped"])
def test_cp_follows_dockers_rules_and_no_link_out(machine, make_base, running):
    machine.write("secret", "the host's")
    image = make_base(
        tar(symlink("out", str(machine.directory)), symlink("up", "../../../tmp"), file("etc/note", "inside"))
    ).name
    machine.run("run", "-d", "--name", "c", image, "sleep", "100")
    if not running:
        machine.run("stop", "c")
    machine.write("d/a", "a").chmod(0o755)
    (machine.directory / "d/link").symlink_to("a")
    for source, destination in [
        ("d", "c:/new"),
        ("d", "c:/new"),
        ("d/.", "c:up"),
        ("d/a", "c:/etc/"),
        ("d/a", "c:/renamed"),
    ]:
        machine.run("cp", source, destination)
    machine.run("cp", "-L", "d/link", "c:/followed")
    machine.fails("cp", "d/a", "c:/absent/", saying="no directory /absent")
    machine.fails("cp", "d", "c:/renamed", saying="cannot replace")
    machine.fails("cp", "c:/out/secret", ".", saying="there is no /out/secret")
    machine.fails("cp", "d/a", "c:/out/planted", saying="no directory")
    machine.fails("cp", "a", "b", saying="CONTAINER:PATH")

    machine.run("cp", "c:/new", "back")
    machine.run("cp", "c:/etc/note", "back")
    back = snapshot(machine.directory / "back")
    assert sorted(back) == ["a", "d", "d/a", "d/link", "link", "note"] and back["link"][3] == "a"
    assert back["a"][:2] == ("-rwxr-xr-x", 0 if machine.ids == "root" else NOBODY)
    machine.run("start", "c")
    assert (
        machine.out("exec", "c", "sh", "-c", "cat /tmp/link /etc/a /renamed /followed; stat -c %u:%g /renamed")
        == "aaaa0:0"
    )


@pytest.mark.parametrize("machine", ["single"], indirect=True)
def test_a_cp_that_fails_leaves_its_destination_alone(machine, make_base):
    machine.write("unreadable", "x").chmod(0o600)
    kept = machine.write("kept", "kept")
    image = make_base(tar(file("f", "old"), symlink("link", "f"))).name
    machine.run("run", "-d", "--name", "c", "-v", "./v:/v", image, "sleep", "100")
    machine.fails("cp", "unreadable", "c:/f", status=1, saying="cannot read " + str(machine.directory / "unreadable"))
    machine.fails("cp", "c:/dev/null", "kept", saying="device")
    machine.fails("cp", "kept", "c:/dev/null", saying="device")
    assert machine.out("exec", "c", "cat", "/f") == "old" and kept.read_text() == "kept"
    for destination in ("c:/link", "c:/etc/hosts"):
        machine.run("cp", "kept", destination)
    assert machine.out("exec", "c", "sh", "-c", "cat /f /etc/hosts; ls -a / /etc | grep -c tmp-; true") == "keptkept0"
    machine.run("stop", "c")
    machine.run("cp", "kept", "c:/v/")
    assert (machine.directory / "v/kept").read_text() == "kept"


def test_commit_keeps_whiteouts_owners_links_and_attributes(machine, make_base, target, buildah):
    base = make_base(
        tar(
            directory("home/jenkins", owner=1000),
            file("home/jenkins/edited", "old", owner=1000, xattrs={"user.note": "kept"}),
            file("gone", ""),
            file("dir/old", ""),
            file("tree/a/b", ""),
            file("moved/inner", "x"),
            file("was-file", ""),
            file("huge", "", owner=1_500_000_000, mode=0o666),
        ),
        config={"Env": ["A=1"], "Cmd": ["old"]},
    )
    script = """
        echo new > /home/jenkins/edited; echo new > /huge
        rm -r /gone /dir /tree /was-file; mkdir /dir /was-file; touch /dir/new
        mv /moved /arrived; echo linked > /one; ln /one /two; ln -s one /sym; mkfifo /fifo; chmod 4755 /one
        touch /home/jenkins/fresh /v/on-the-host; chown 1000:1000 /home/jenkins/fresh 2>/dev/null || true
    """
    machine.run("run", "--name", "c", "-e", "B=2", "-v", "./v:/v", base.name, "sh", "-ec", script)
    name = machine.out("commit", "-m", "edits", "c", "mine:1")
    machine.run("rm", "c")
    machine.run("copy", "local:mine:1", target.name)
    assert name == f"mine@{target.tags()['latest']}"

    root = buildah.files(target.name)
    after, before = snapshot(root), snapshot(buildah.files(base.name))
    assert before.keys() - after.keys() == {"gone", "dir/old", "tree", "tree/a", "tree/a/b", "moved", "moved/inner"}
    assert after.keys() - before.keys() == {
        "dir/new",
        "arrived",
        "arrived/inner",
        "one",
        "two",
        "sym",
        "fifo",
        "home/jenkins/fresh",
    }
    assert {after[f"home/jenkins{name}"][1:3] for name in ("", "/edited", "/fresh")} == {(1000, 1000)} and after[
        "huge"
    ][1] == 1_500_000_000
    assert [after[name][0] for name in ("one", "fifo", "was-file")] == ["-rwsr-xr-x", "prw-r--r--", "drwxr-xr-x"]
    assert (root / "one").stat().st_ino == (root / "two").stat().st_ino and after["sym"][3] == "one"
    assert (
        os.getxattr(root / "home/jenkins/edited", "user.note") == b"kept"
        and (root / "home/jenkins/edited").read_text() == "new\n"
    )
    assert not any(
        "overlay" in key
        for member in layer_members(target.blob(target.manifest()["layers"][-1]))
        for key in member.pax_headers
    )
    config = target.config()["config"]
    assert {"A=1", "B=2"} <= set(config["Env"]) and config["Cmd"][:2] == ["sh", "-ec"]
    assert machine.out("run", "--rm", "mine:1", "sh", "-c", "cat /two; ls /dir") == "linked\nnew"


def test_a_running_container_can_be_committed_and_runs_on(machine, base):
    machine.run("run", "-d", "--name", "c", base.name, "sleep", "100")
    machine.run("exec", "c", "sh", "-c", "echo saved > /f")
    image = machine.out("commit", "c")
    assert machine.out("run", "--rm", image, "cat", "/f") == machine.out("exec", "c", "cat", "/f") == "saved"


def make_old(machine):
    for path in machine.store.glob("*/*/*"):
        os.utime(path, (time.time() - 20 * 86_400,) * 2)


def test_gc_goes_by_age_and_spares_what_is_in_use(machine, make_base):
    def build(name, text):
        machine.write("f", text)
        machine.run("build", machine.recipe(base.name, {"copy": {"from": "f", "to": "/f"}}), "-t", name)

    def trees():
        return len(list(machine.store.glob("trees/*/*")))

    base = make_base(tar(directory("locked", 0o500, owner=1000), file("locked/f", owner=1000)))
    build("used", "in a container")
    machine.run("run", "-d", "--name", "c", "used", "sleep", "100")
    machine.run("rmi", "used")
    for text in ("untagged", "tagged"):
        build("app", text)
        machine.run("run", "--rm", "app", "true")
    assert machine.json("gc")["freed"] == 0 and trees() == 5

    make_old(machine)
    machine.run("run", "--rm", "app", "true")
    assert machine.json("gc", "--dry-run")["images"] == 1 and trees() == 5
    assert machine.json("gc")["images"] == 1 and trees() == 4
    machine.run("gc", "--all")
    assert trees() == 3 and machine.out("exec", "c", "cat", "/f") == "in a container"
    machine.run("commit", "c", "saved")
    machine.run("rm", "-f", "c")
    machine.run("gc", "--all")
    assert trees() == 0 and machine.out("run", "--rm", "app", "cat", "/f") == "tagged"
    assert machine.out("run", "--rm", "saved", "cat", "/f") == "in a container"


@as_root
def test_gc_by_size_takes_the_least_recently_used(machine, make_base, upstream, serve):
    old, new = (make_base(tar(file(name, os.urandom(3_000_000)))) for name in ("old", "new"))
    machine.run("run", "--rm", old.name, "true")
    make_old(machine)
    machine.run("run", "--rm", new.name, "true")
    size = machine.json("gc", "--max-size", "1g")["remaining"]
    assert machine.json("gc", "--max-size", str(size - 1_000_000))["freed"] > 3_000_000
    assert [path.name for path in machine.store.glob("trees/*/*/*") if path.is_file()] == ["new"]

    proxy, seen = serve(upstream), []
    proxy.rules.append(lambda r: old.layer_digests()[1] in r.path and seen.append(machine.json("gc", "--all")))
    machine.run("run", "--rm", proxy.name(old), "test", "-s", "/old")
    assert seen[0]["busy"]
