"""Looks at images through buildah, so that graft is never its own judge."""

import hashlib
import os
import stat
import subprocess
from pathlib import Path


class Buildah:
    def __init__(self, directory):
        self.directory = directory

    def __call__(self, *arguments):
        result = subprocess.run(
            [
                "buildah",
                "--root",
                self.directory / "root",
                "--runroot",
                self.directory / "run",
                "--storage-driver",
                "overlay",
                *arguments,
            ],
            capture_output=True,
            text=True,
        )
        assert result.returncode == 0, result.stderr
        return result.stdout.strip()

    def container(self, image):
        return self("from", "--quiet", "--pull-always", "--tls-verify=false", image)

    def mount(self, container):
        return Path(self("mount", container))

    def files(self, image):
        return self.mount(self.container(image))

    def run(self, image, *command):
        return self("run", "--runtime", "runc", "--network", "none", self.container(image), "--", *command)

    def close(self):
        self("rm", "--all")
        subprocess.run(["umount", "--quiet", self.directory / "root" / "overlay"])


def snapshot(root):
    """Maps each path to its type and mode, its owner, and its content or link target."""
    found = {}
    for parent, directories, names in os.walk(root):
        for name in directories + names:
            path = Path(parent, name)
            if not os.path.lexists(path):
                continue  # overlayfs lists a whiteout that has nothing to hide
            status = path.lstat()
            content = None
            if stat.S_ISLNK(status.st_mode):
                content = os.readlink(path)
            elif stat.S_ISREG(status.st_mode):
                content = hashlib.sha256(path.read_bytes()).hexdigest()
            found[str(path.relative_to(root))] = (stat.filemode(status.st_mode), status.st_uid, status.st_gid, content)
    return found
