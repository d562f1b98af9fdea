"""Real Pythons, in root file systems that real pip can work in."""

import os
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

from helpers.archives import tar_of_directory
from helpers.downloads import SERIES

PYTHON_TAG = "cp" + SERIES.replace(".", "")


@dataclass
class Python:
    root: Path
    interpreter: str
    scripts: str

    def copy(self, destination):
        subprocess.run(["cp", "-a", self.root, destination], check=True)
        return Python(destination, self.interpreter, self.scripts)

    def run(self, *command, bytecode=False):
        env = {
            "PATH": "/usr/sbin:/usr/bin",
            "PIP_BREAK_SYSTEM_PACKAGES": "1",
            "PIP_NO_CACHE_DIR": "1",
            "PYTHONDONTWRITEBYTECODE": "" if bytecode else "1",
        }
        result = subprocess.run(["chroot", self.root, *command], env=env, capture_output=True, text=True)
        assert result.returncode == 0, result.stdout + result.stderr
        return result.stdout

    def pip_install(self, directory, *options):
        shutil.copytree(directory, self.root / "wheels")
        names = sorted(f"/wheels/{name}" for name in os.listdir(directory))
        self.run(
            self.interpreter, "-m", "pip", "install", "--no-index", "--no-deps", "--force-reinstall", *options, *names
        )
        shutil.rmtree(self.root / "wheels")

    def push(self, upstream):
        repository = upstream.repository()
        path = f"PATH={os.path.dirname(self.interpreter)}:/usr/bin"
        repository.put_image([tar_of_directory(self.root)], compression="zstd", config={"Env": [path]})
        return repository
