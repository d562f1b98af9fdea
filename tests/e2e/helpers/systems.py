"""Freshly installed systems, which have nothing of this machine but its kernel and its network."""

import os
import shlex
import shutil
import subprocess

from helpers.graft import REPOSITORY

PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"


def package(pattern):
    """scripts/test has made them."""
    return max((REPOSITORY / "build/dist").glob(pattern), key=os.path.getmtime)


class System:
    def __init__(self, tar, root):
        self.root, self.shared = root, {}
        root.mkdir()
        subprocess.run(["tar", "-C", root, "-xf", tar], check=True)
        for name in ("hosts", "resolv.conf"):
            (root / "etc" / name).unlink(missing_ok=True)
            shutil.copy(f"/etc/{name}", root / "etc")

    def share(self, path, at=None):
        self.shared[path] = self.root / str(at or path).lstrip("/")
        self.shared[path].mkdir(parents=True, exist_ok=True)

    def enter(self, user=0, directory="/root"):
        """The start of a command line. In a mere chroot, no user namespace can be made."""
        mounts = {
            self.root: self.root,
            **{f"/{name}": self.root / name for name in ("dev", "proc", "sys")},
            **self.shared,
        }
        script = [shlex.join(["mount", "--rbind", str(source), str(target)]) for source, target in mounts.items()]
        script += [f"cd {shlex.quote(str(self.root))}", "mount --move . /", 'exec chroot . "$@"']
        return [
            "unshare",
            "--mount",
            "sh",
            "-ec",
            "\n".join(script),
            "sh",
            "env",
            f"--chdir={directory}",
            "setpriv",
            f"--reuid={user}",
            f"--regid={user}",
            "--clear-groups",
        ]

    def run(self, script, **env):
        """As root, who needs no sudo."""
        done = subprocess.run(
            [*self.enter(), "bash", "-euc", 'sudo() { "$@"; }\n' + script],
            env={"PATH": PATH, "HOME": "/root", **env},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
        )
        assert done.returncode == 0, done.stdout[-8000:] + done.stderr[-8000:]
        return done.stdout
