"""Real Pythons, in root file systems that real pip can work in."""

import os
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest

from helpers.archives import tar_of_directory

SERIES = f"{sys.version_info.major}.{sys.version_info.minor}"


def recent_setuptools(download_cache):
    tools = download_cache / "setuptools-75.8.0"
    if not list(tools.glob("*.whl")):
        subprocess.run([sys.executable, "-m", "pip", "download", "--quiet", "-d", tools, "setuptools==75.8.0"], check=True)
    return tools


def conda_environment(prefix, *packages):
    if not (prefix / "ready").exists():
        if not shutil.which("micromamba"):
            (pytest.fail if os.environ.get("CI") else pytest.skip)("packages from conda-forge need micromamba on PATH")
        shutil.rmtree(prefix, ignore_errors=True)
        subprocess.run(["micromamba", "create", "--quiet", "--yes", "--prefix", prefix, "--override-channels",
                        "--channel", "conda-forge", *packages], check=True)
        (prefix / "ready").touch()
    return prefix


def conda_prefix(download_cache, destination):
    """A conda Python that works once it is copied to `destination`."""
    return conda_environment(download_cache / f"conda-{SERIES}{destination.replace('/', '-')}",
                             "--relocate-prefix", destination, f"python={SERIES}", "pip")


@dataclass
class Python:
    root: Path
    interpreter: str
    scripts: str

    def copy(self, destination):
        subprocess.run(["cp", "-a", self.root, destination], check=True)
        return Python(destination, self.interpreter, self.scripts)

    def run(self, *command, bytecode=False):
        env = {"PATH": "/usr/sbin:/usr/bin", "PIP_BREAK_SYSTEM_PACKAGES": "1", "PIP_NO_CACHE_DIR": "1",
               "PYTHONDONTWRITEBYTECODE": "" if bytecode else "1"}
        result = subprocess.run(["chroot", self.root, *command], env=env, capture_output=True, text=True)
        assert result.returncode == 0, result.stdout + result.stderr
        return result.stdout

    def pip_install(self, directory, *options):
        shutil.copytree(directory, self.root / "wheels")
        names = sorted(f"/wheels/{name}" for name in os.listdir(directory))
        self.run(self.interpreter, "-m", "pip", "install", "--no-index", "--no-deps", "--force-reinstall", *options, *names)
        shutil.rmtree(self.root / "wheels")

    def push(self, upstream):
        repository = upstream.repository()
        path = f"PATH={os.path.dirname(self.interpreter)}:/usr/bin"
        repository.put_image([tar_of_directory(self.root)], compression="zstd", config={"Env": [path]})
        return repository


def python_with(download_cache, *requirements):
    """The interpreter of an environment that has them."""
    prefix = download_cache / "+".join(requirements)
    if not (prefix / "ready").exists():
        subprocess.run([sys.executable, "-m", "venv", "--clear", prefix], check=True)
        subprocess.run([prefix / "bin/pip", "install", "--quiet", *requirements], check=True)
        (prefix / "ready").touch()
    return prefix / "bin/python"
