"""Containers on hosts as administrators set them up. They run on the system's runc and on a current one."""

import os
import subprocess
from pathlib import Path

import pytest

from helpers.checks import check


def mount_tmpfs(machine, name, flags):
    path = machine.directory / name
    path.mkdir(exist_ok=True)
    machine.setup += [f"mount -t tmpfs -o mode=1777 none {path}", f"touch {path}/model"]
    machine.setup += [f"mount -o remount,bind,{flags} {path}"]
    machine.update()
    return path


def flags_in_container(machine, base, volume):
    line = machine.out("run", "--rm", "-v", volume, base.name, "grep", " /d ", "/proc/self/mountinfo")
    return set(line.split()[5].split(","))


@pytest.mark.parametrize("flags", ["nosuid,nodev", "nosuid,noexec,noatime", "strictatime,nodev"])
def test_a_read_only_volume_keeps_the_hosts_flags(machine, base, flags):
    path = mount_tmpfs(machine, "scratch", flags)
    assert flags_in_container(machine, base, f"{path}:/d:ro") == {"ro", *flags.split(",")} - {"strictatime"} | (
        set() if "atime" in flags else {"relatime"}
    )


def test_a_volume_that_the_host_made_read_only_stays_so(machine, base):
    path = mount_tmpfs(machine, "models", "ro,nosuid,nodev")
    assert flags_in_container(machine, base, f"{path}:/d") >= {"ro", "nosuid", "nodev"}


def test_checks_run_from_a_store_on_a_restricted_mount(machine, base):
    home = machine.directory / "cluster-home"
    home.mkdir()
    os.chown(home, machine.directory.stat().st_uid, -1)
    machine.setup += [f"mount --bind {home} {home}", f"mount -o remount,bind,nosuid,nodev {home}"]
    machine.update()
    machine.use_empty_store("cluster-home/store")
    assert check(machine, base.name, {"run": "true"})[0]["status"] == "passed"
    assert {row["topic"]: row["status"] for row in machine.json("doctor")}["containers"] == "ok"


@pytest.fixture
def unit():
    """A cgroup v2 of the test's own, such as systemd gives a runner, and the start of a command line inside it."""
    name = f"runner-{os.getpid()}.service"
    own = next(line[3:] for line in Path("/proc/self/cgroup").read_text().splitlines() if line.startswith("0::"))
    path = f"/sys/fs/cgroup{own}/{name}"
    enter = ["unshare", "--mount", "sh", "-ec"]
    mount = "umount -R /sys/fs/cgroup; mount -t cgroup2 none /sys/fs/cgroup"
    yield name, [*enter, f'{mount}; mkdir -p {path}; echo $$ > {path}/cgroup.procs; exec "$@"', "sh"]
    subprocess.run([*enter, f"{mount}; find {path} -depth -type d -delete"], check=True)


def test_on_cgroup_v2_a_container_stays_in_the_runners_unit(graft, base, unit):
    name, inside = unit
    shown = graft.out("run", "--rm", base.name, "grep", "^0::", "/proc/self/cgroup", wrapper=inside)
    assert f"/{name}/graft-" in shown
