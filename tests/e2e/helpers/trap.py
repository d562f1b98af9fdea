"""Stops graft at a chosen one of its writes, by tests/trap, and looks for what it left."""

import contextlib
import os
import re
import signal
import subprocess
from pathlib import Path

from helpers.graft import REPOSITORY
from helpers.machine import eventually

TRAP = REPOSITORY / "build/libdisk-trap.so"


def writes_of(graft, *arguments):
    """Runs graft to its end. Each write is its call, its path, and for a rename the new path."""
    log = graft.directory / "writes"
    log.unlink(missing_ok=True)
    graft.run(*arguments, env={"LD_PRELOAD": str(TRAP), "TRAP_LOG": str(log)})
    return [line.split("\t") for line in log.read_text().splitlines()]


def kind_of(write):
    call, path, new_path = write
    return call, re.sub(r"\.tmp-[^/]*|[0-9a-f]{64}|store\d+|(?<=/)bin/.*|^\w+$", "*", new_path or path)


def stopped_at(number, graft, *arguments):
    """The process, stopped before that write. None if it ended first: their count varies a little."""
    process = graft.start(*arguments, env={"LD_PRELOAD": str(TRAP), "TRAP_AT": str(number)})
    if os.waitid(os.P_PID, process.pid, os.WSTOPPED | os.WEXITED | os.WNOWAIT).si_code == os.CLD_STOPPED:
        return process
    assert (process.communicate(), process.returncode)[1] == 0


def kill(process):
    process.kill()
    assert process.wait() == -signal.SIGKILL


def await_orphans(graft):
    """What a killed graft had started, such as git or runc, must end by itself."""

    def running():
        return subprocess.run(
            ["pgrep", "-af", re.escape(f"{graft.store}/")], capture_output=True, text=True
        ).stdout.splitlines()

    eventually(lambda: all(" supervise " in line for line in running()))


def leftovers(graft):
    found = [path for pattern in (".tmp-*", "*.partial") for path in graft.directory.rglob(pattern)]
    mounts = [line for line in Path("/proc/mounts").read_text().splitlines() if str(graft.store) in line]
    return [*found, *mounts]


class NewCgroups:
    """A cgroup's name has graft's process id, which an earlier process that was killed may have had too."""

    def __init__(self):
        self.old = self.all()

    @staticmethod
    def all():
        return {path for path, _, _ in os.walk("/sys/fs/cgroup")}

    def of(self, process):
        return [path for path in self.all() - self.old if re.search(rf"/graft-\.tmp-\w+\.{process.pid}-", path)]


@contextlib.contextmanager
def small_disk(directory):
    subprocess.run(["mount", "-t", "tmpfs", "-o", "size=1g,nr_inodes=100000,mode=755", "none", directory], check=True)
    try:
        yield
    finally:
        subprocess.run(["umount", "--lazy", directory], check=True)


@contextlib.contextmanager
def full(directory):
    """Shrinks a `small_disk` to what is on it."""

    def resize(options):
        return subprocess.run(["mount", "-o", f"remount,{options}", directory], capture_output=True).returncode == 0

    def shrink():  # which fails if git or runc has just taken more
        disk = os.statvfs(directory)
        return resize(
            f"size={(disk.f_blocks - disk.f_bfree) * disk.f_frsize},nr_inodes={disk.f_files - disk.f_ffree + 1}"
        )

    eventually(shrink)
    with contextlib.suppress(OSError):
        (directory / "last inode").touch()
    yield
    assert resize("size=1g,nr_inodes=100000")
    (directory / "last inode").unlink(missing_ok=True)
