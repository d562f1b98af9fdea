"""Stand-ins for ATOM's image and scripts, with real git and pip."""

import os
import shutil
import subprocess

from helpers import downloads
from helpers.git import commit
from helpers.python import Python

ATOM_TEST = """#!/bin/bash
case $1 in
launch) echo "serving $2 with $# arguments, $A, $HF_TOKEN" > /tmp/atom_server.log; sleep 600 & echo $! > /tmp/pid ;;
accuracy) kill -0 $(cat /tmp/pid) && mkdir accuracy_test_results && cat $2/score > accuracy_test_results/1.json ;;
stop) kill $(cat /tmp/pid) && echo stopped >> /tmp/atom_server.log ;;
esac"""
SETUP = """import os, setuptools
open("{0}/built.py", "w").write("archs = %r" % os.environ.get("GPU_ARCHS"))
setuptools.setup(name="{1}", version="2", packages=["{0}"])"""
PYPROJECT = '[build-system]\nrequires = ["setuptools"]\nbuild-backend = "setuptools.build_meta"'


def settings(**parameters):
    """For a shipped recipe."""
    return [f"--set={name}={value}" for name, value in {"gpu": "false", **parameters}.items()]


def add_programs(root, *programs):
    libraries = [
        word
        for word in subprocess.check_output(["ldd", *programs], text=True).split()
        if word.startswith("/") and word[-1] != ":"
    ]
    for path in [*programs, *libraries]:
        if not os.path.lexists(root / path[1:]):
            (root / path[1:]).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(path, root / path[1:])


def setup_script(project, package):
    return f"import setuptools\nsetuptools.setup(name='{project}', version='1', packages=['{package}'])"


def make_atom_dev(python_root, directory):
    """Real pip has installed aiter and ATOM as editable."""
    debian = Python(python_root, "/usr/bin/python3", "").copy(directory)
    debian.run(debian.interpreter, "-m", "venv", "/opt/venv")
    venv = Python(debian.root, "/opt/venv/bin/python", "/opt/venv/bin")
    venv.pip_install(downloads.SETUPTOOLS.directory())
    for folder, project, package in [("aiter-test", "amd-aiter", "aiter"), ("ATOM", "atom", "atom")]:
        commit(
            venv.root / "app" / folder,
            {
                f"{package}/__init__.py": "where = 'base'",
                f"{package}/old.py": "",
                f"{package}/mesh/target/release/libmesh.so": "built",
                "setup.py": setup_script(project, package),
            },
        )
        venv.run(
            venv.interpreter,
            "-m",
            "pip",
            "install",
            "--no-index",
            "--no-build-isolation",
            "--use-pep517",
            "-e",
            f"/app/{folder}",
        )
    add_programs(venv.root, "/bin/bash", "/usr/bin/git", "/usr/lib/git-core/git-remote-http")
    for name in ("git-submodule", "git-sh-setup", "git-sh-i18n"):
        shutil.copy(f"/usr/lib/git-core/{name}", venv.root / "usr/lib/git-core")
    shutil.copy("/bin/busybox", venv.root / "usr/bin")
    for name in ("basename", "cp", "mkdir", "rm", "sed", "uname"):
        (venv.root / "usr/bin" / name).symlink_to("busybox")
