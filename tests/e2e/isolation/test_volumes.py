"""Named and anonymous volumes, `--mount` and `--tmpfs`."""

import pytest

from helpers.archives import directory, file, hardlink, symlink, tar
from helpers.checks import check
from helpers.lazy import large_layer
from helpers.machine import NOBODY

as_root = pytest.mark.parametrize("machine", ["root"], indirect=True)


@pytest.fixture(scope="module")
def image(make_base):
    return make_base(
        tar(
            directory("data", 0o750, owner=1000),
            file("data/a", "from the image", owner=1000, mode=0o600),
            directory("data/b"),
            hardlink("data/b/twin", "data/a", owner=1000, mode=0o600),
            symlink("data/link", "/etc/passwd"),
            directory("data/shut", 0o500),
            file("data/shut/.hidden", "deep"),
            symlink("elsewhere", "/data"),
        )
    ).name


@pytest.fixture
def sh(machine, image):
    return lambda script, *flags: machine.out("run", "--rm", *flags, image, "sh", "-c", script)


def test_a_named_volume_starts_with_the_images_files_and_outlasts_its_containers(machine, sh):
    listing = "cd /data; stat -c '%N %a %u %h' a b/twin link shut/.hidden; stat -c '%a %u' . shut; cat a"
    assert sh(f"{listing}; echo -n changed > a; rm link", "-v", "kept:/data") == sh(listing)
    machine.run("gc", "--all")
    assert (
        sh("cat /data/a; echo; ls /data", "--mount", "source=kept,target=/data").split() == "changed a b shut".split()
    )
    assert sh("cat /other/a; touch /other/a 2>&1 || true", "-v", "kept:/other:ro,z") == (
        "changedtouch: /other/a: Read-only file system"
    )
    machine.run("volume", "rm", "kept")
    assert sh("cat /data/a", "-v", "kept:/elsewhere") == "from the image"
    assert not machine.leftovers()


@as_root
def test_nocopy_leaves_a_volume_empty(sh):
    assert sh("ls /data", "-v", "one:/data:nocopy") == ""
    assert sh("ls /data", "--mount", "type=volume,src=two,dst=/data,volume-nocopy") == ""


@as_root
def test_containers_that_start_together_fill_a_volume_once(machine, image):
    script = "cat /data/a; echo $0 >> /data/starts"
    started = [machine.start("run", "--rm", "-v", "shared:/data", image, "sh", "-c", script, n) for n in "123"]
    assert [process.communicate()[0] for process in started] == ["from the image"] * 3
    assert machine.out("run", "--rm", "-v", "shared:/v", image, "busybox", "sort", "/v/starts") == "1\n2\n3"


@as_root
def test_a_volume_is_filled_from_an_image_that_is_not_unpacked(machine, make_base):
    lazy = make_base(large_layer(), tar(file("data/a", "fetched"))).name
    machine.run("index", lazy)
    machine.use_empty_store()
    result = machine.run(
        "run", "--rm", "-v", "kept:/data", lazy, "sh", "-c", "cat /data/a; grep -c ' /data ' /proc/mounts"
    )
    assert result.stdout == "fetched1\n"


def test_an_anonymous_volume_lasts_as_long_as_its_container(machine, image):
    machine.run("run", "-d", "--name", "c", "-v", "/data", "--tmpfs", "/memory", image, "sleep", "1000")
    machine.run("exec", "c", "sh", "-c", "echo -n ', edited' >> /data/a; touch /memory/lost")
    machine.run("stop", "-t", "0", "c")
    machine.run("cp", "c:/data/a", "copied")
    assert (machine.directory / "copied").read_text() == "from the image, edited"
    machine.run("commit", "c", "committed")
    machine.run("start", "c")
    assert machine.out("exec", "c", "sh", "-c", "cat /data/a; ls /memory") == "from the image, edited"
    machine.run("rm", "-f", "c")
    assert (
        machine.out("run", "--rm", "local:committed", "sh", "-c", "cat /data/a; test ! -e /memory") == "from the image"
    )
    assert not list(machine.store.glob("containers/*")) and not list(machine.store.glob("volumes/*"))


def test_binds_and_file_systems_in_memory(machine, sh):
    machine.write("in,put/a", "from the host")
    bind = f'type=bind,"source={machine.directory}/in,put",target=/in,readonly'
    assert sh("cat /in/a; touch /in/a 2>&1 || true", "--mount", bind) == (
        "from the hosttouch: /in/a: Read-only file system"
    )
    flags = ["--tmpfs", "/plain", "--tmpfs=/wide:exec,size=2m,mode=700", "--tmpfs", "/data:ro"]
    flags += ["--mount", "type=tmpfs,destination=/spelt,tmpfs-size=1m,tmpfs-mode=750"]
    lines = sh("stat -c %a /plain /wide /spelt; ls /data; cat /proc/mounts", *flags).splitlines()
    assert lines[:3] == ["1777", "700", "750"]
    options = {fields[1]: set(fields[3].split(",")) for fields in map(str.split, lines[3:]) if fields[2] == "tmpfs"}
    assert {"rw", "nosuid", "nodev", "noexec"} <= options["/plain"] and "ro" in options["/data"]
    assert "size=2048k" in options["/wide"] and "noexec" not in options["/wide"]
    assert {"size=1024k", "noexec"} <= options["/spelt"]

    owned = ["--user", str(NOBODY), "--tmpfs", f"/own:uid={NOBODY},gid={NOBODY},mode=700"]
    assert sh("touch /own/f; stat -c %u /own", *owned) == str(NOBODY)


def test_checks_share_a_named_volume_and_nothing_else(machine, image):
    script = "for place in /data /anonymous /memory; do echo x >> $place/runs; wc -l < $place/runs; done"
    options = "-v kept:/data -v /anonymous --tmpfs /memory"
    for runs in "12":
        check(machine, image, {"run": script}, container={"options": options})
        assert machine.log("c").split() == [runs, "1", "1"]
    assert not machine.leftovers()
