"""Things that are slow to get, such as downloads. Each is made once, however many processes ask for it."""

import fcntl
import hashlib
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

CACHE = Path(os.environ.get("GRAFT_TEST_CACHE", Path.home() / ".cache/graft-dev/tests"))
DEBIAN_KEYRING = "/usr/share/keyrings/debian-archive-keyring.gpg"
APT = ["apt-get", "-qq", "-oAPT::Sandbox::User=root"]


def made_once(path, make):
    """Calls `make(path)` unless an earlier call has finished, and returns the path."""
    path.parent.mkdir(parents=True, exist_ok=True)
    ready = Path(f"{path}.ready")
    with open(f"{path}.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (ready.exists() and path.exists()):
            ready.unlink(missing_ok=True)
            shutil.rmtree(path, ignore_errors=True)
            make(path)
            ready.touch()
    return path


class Download:
    """A directory in the cache. Its name follows from its packages and settings, so a change to them fetches anew."""

    def __init__(self, *packages, **settings):
        self.packages, self.settings = packages, settings

    def directory(self):
        key = hashlib.sha256(repr((type(self).__name__, self.packages, self.settings, sys.version_info[:2])).encode())
        name = re.match(r"[\w.-]+", self.packages[0])[0]
        return made_once(CACHE / f"{name}-{key.hexdigest()[:8]}", lambda path: self.fetch(path, **self.settings))

    def fetch(self, path):
        raise NotImplementedError


class Wheels(Download):
    """From PyPI, without their dependencies."""

    def fetch(self, path):
        options = ["--quiet", "--no-deps", "--only-binary=:all:", "--dest", path]
        subprocess.run([sys.executable, "-m", "pip", "download", *options, *self.packages], check=True)


class VirtualEnvironment(Download):
    def fetch(self, path):
        subprocess.run([sys.executable, "-m", "venv", path], check=True)
        subprocess.run([path / "bin/pip", "install", "--quiet", *self.packages], check=True)


class CondaEnvironment(Download):
    """From conda-forge. Given a `destination`, it works once it is copied there."""

    def fetch(self, path, destination=None):
        if not shutil.which("micromamba"):
            stop = pytest.fail if os.environ.get("CI") else pytest.skip
            stop(f"needs conda-forge's {self.packages[0]}, and micromamba is not on PATH")
        options = ["--quiet", "--yes", "--root-prefix", CACHE / "micromamba", "--prefix", path]
        options += ["--override-channels", "--channel", "conda-forge"]
        options += ["--relocate-prefix", destination] if destination else []
        subprocess.run(["micromamba", "create", *options, *self.packages], check=True)


def private_apt(work, *releases):
    """The command of an apt that knows only these releases, and keeps its lists and downloads in `work`."""
    Path(work, "lists/partial").mkdir(parents=True)
    sources = [f"deb [signed-by={DEBIAN_KEYRING}] http://deb.debian.org/debian {name} main\n" for name in releases]
    Path(work, "sources").write_text("".join(sources))
    options = [f"-oDir::Etc::sourcelist={work}/sources", "-oDir::Etc::sourceparts=-"]
    return [*APT, *options, f"-oDir::State::lists={work}/lists", f"-oDir::Cache={work}"]


class DebianPackages(Download):
    """This system's release, or the named one. They are unpacked and not installed, which could start services."""

    def fetch(self, path, release=None):
        with tempfile.TemporaryDirectory() as work:
            apt = private_apt(work, release) if release else APT
            download = [*apt, "download", *self.packages]
            # The system's own lists serve until the archive has replaced a package.
            if release or subprocess.run(download, cwd=work).returncode != 0:
                subprocess.run([*apt, "update"])
                subprocess.run(download, cwd=work, check=True)
            for package in Path(work).glob("*.deb"):
                subprocess.run(["dpkg", "--extract", package, path], check=True)


class DebianExperimental(Download):
    """A root with packages of Debian experimental and all that they depend on, unpacked and not configured."""

    def fetch(self, path):
        with tempfile.TemporaryDirectory() as work:
            Path(work, "status").touch()  # so that nothing counts as installed
            apt = [*private_apt(work, "unstable", "experimental"), f"-oDir::State::status={work}/status"]
            subprocess.run([*apt, "update"], check=True)
            options = ["--download-only", "--no-install-recommends", "--target-release=experimental"]
            subprocess.run([*apt, "install", *options, *self.packages], check=True)
            for package in Path(work, "archives").glob("*.deb"):
                subprocess.run(["dpkg", "--extract", package, path], check=True)
        for name in ("lib", "lib64"):
            (path / name).symlink_to(f"usr/{name}")


class DebianSystem(Download):
    """A fresh system of a `release`, with no more than apt and the packages."""

    def fetch(self, path, release):
        path.mkdir()
        options = ["--quiet", "--variant=apt", f"--include={','.join(self.packages)}", f"--keyring={DEBIAN_KEYRING}"]
        subprocess.run(["mmdebstrap", *options, release, path / "root.tar"], check=True)

    def tar(self):
        return self.directory() / "root.tar"


class GoProgram(DebianPackages):
    """A `program` of which Debian has only the source, built with Debian 12's Go."""

    def fetch(self, path, release, program):
        with tempfile.TemporaryDirectory() as work:
            super().fetch(work, release)
            DebianPackages("golang-1.19-go", "golang-1.19-src").fetch(work, "bookworm")
            root = f"{work}/usr/lib/go-1.19"
            env = {"GOROOT": root, "GOPATH": f"{work}/usr/share/gocode", "GOCACHE": f"{work}/cache"}
            env |= {"GO111MODULE": "off", "CGO_ENABLED": "0"}
            subprocess.run([f"{root}/bin/go", "build", "-o", f"{path}/", program], env=env, check=True)
