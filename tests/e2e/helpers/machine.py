"""Runs graft on a machine of the test's making: with its own /dev and /etc, and as any user."""

import os
import pty
import select
import shlex
import shutil
import stat
import subprocess
import tempfile
import termios
import time
from pathlib import Path

from helpers.graft import BINARY, Graft
from helpers.host import processes_with

NOBODY = 65534
RENDER = 109


class Machine(Graft):
    """`ids` is "root", or "range" or "single" for an ordinary user with or without subordinate ids."""

    def __init__(self, ids):
        super().__init__(Path(tempfile.mkdtemp(prefix="machine.")))
        self.ids = ids
        self.groups = []
        self.setup = []
        self.host = None
        self.directory.chmod(0o755)
        self.binary = shutil.copy(BINARY, self.directory)
        for name in ("subuid", "subgid"):
            self.write(f"etc/{name}", "nobody:200000:65536\n" if ids == "range" else "")
        for name, major, minor in [
            ("null", 1, 3),
            ("zero", 1, 5),
            ("full", 1, 7),
            ("random", 1, 8),
            ("urandom", 1, 9),
            ("tty", 5, 0),
            ("ptmx", 5, 2),
        ]:
            self.device(name, major=major, minor=minor)
        self.device("fuse", major=10, minor=229)
        self.device("net/tun", major=10, minor=200)
        for name in ("pts", "shm"):
            (self.directory / "dev" / name).mkdir()
        (self.directory / "dev/shm").chmod(0o1777)
        if ids != "root":
            os.chown(self.directory, NOBODY, NOBODY)
        self.update()

    def device(self, name, mode=0o666, group=0, major=1, minor=5):
        """By default it reads as zeros."""
        path = self.directory / "dev" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        os.mknod(path, stat.S_IFCHR, os.makedev(major, minor))
        os.chown(path, 0, group)
        path.chmod(mode)

    def add_gpus(self, count=1, mode=0o660):
        for name in ["kfd", *[f"dri/renderD{128 + i}" for i in range(count)]]:
            self.device(name, mode, RENDER)

    def update(self):
        """After a change to `groups`, `setup` or `host`, which is a `network.Host` to run on."""
        here = shlex.quote(str(self.directory))
        script = [
            f"mount -t overlay -o lowerdir={here}/etc:/etc none /etc",
            f"mount --rbind /dev/pts {here}/dev/pts",
            f"mount --rbind {here}/dev /dev",
            *self.setup,
            'exec "$@"',
        ]
        groups = f"--groups={','.join(map(str, self.groups))}" if self.groups else "--clear-groups"
        user = [] if self.ids == "root" else ["setpriv", f"--reuid={NOBODY}", f"--regid={NOBODY}", groups]
        network = self.host.enter if self.host else []
        self.program = [*network, "unshare", "--mount", "sh", "-ec", "\n".join(script), "sh", *user, self.binary]

    def leftovers(self):
        """Containers, their directories, and processes that have anything to do with this store."""
        processes = subprocess.run(["pgrep", "-af", str(self.store)], capture_output=True, text=True).stdout
        return [
            *self.store.glob("containers/*"),
            *self.store.glob("tmp/*"),
            *self.store.glob("bundles/*"),
            *processes.splitlines(),
            # slirp4netns has the store in no argument, but works in its container's directory.
            *processes_with("cwd", lambda directory: directory.startswith(f"{self.store}/")).values(),
        ]

    def close(self):
        if names := self.out("ps", "-aq").split():
            self.run("rm", "-f", *names)
        shutil.rmtree(self.directory)


def eventually(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


class Terminal:
    """graft, with a real pseudo-terminal as its controlling one."""

    def __init__(self, graft, *arguments):
        self.master, self.slave = pty.openpty()
        self.resize(24, 80)
        self.seen = ""
        self.process = graft.start(
            *arguments, wrapper=["setsid", "--ctty"], stdin=self.slave, stdout=self.slave, stderr=self.slave
        )

    def resize(self, rows, columns):
        termios.tcsetwinsize(self.master, (rows, columns))

    def type(self, text):
        os.write(self.master, text.encode())

    def expect(self, text):
        """Returns what came before it."""
        while text not in self.seen:
            assert select.select([self.master], [], [], 60)[0], self.seen
            self.seen += os.read(self.master, 4096).decode(errors="replace")
        before, _, self.seen = self.seen.partition(text)
        return before

    def ask(self, command):
        self.type(f'echo "<$(({len(command)}))>$({command})<"$((6*7))\n')
        self.expect(f"<{len(command)}>")
        return self.expect("<42")

    def finish(self):
        status = self.process.wait(timeout=30)
        assert termios.tcgetattr(self.slave)[3] & termios.ECHO, "the terminal was left raw"
        os.close(self.master)
        os.close(self.slave)
        return status
