"""Fixtures for the shipped recipes: PyTorch's, aiter's and ATOM's images, repositories and builds, in miniature."""

import os
import shutil
import subprocess
from types import SimpleNamespace

import pytest

from helpers import downloads
from helpers.archives import directory, file, tar, tar_of_directory, wheel, zip_of
from helpers.atom import PYPROJECT, SETUP, add_programs, make_atom_dev, settings
from helpers.cache import made_once
from helpers.downloads import PYTORCH_PREFIX
from helpers.git import commit, git
from helpers.python import PYTHON_TAG, Python


@pytest.fixture
def ci_image(request, python_root, tmp_path):
    """The layers of PyTorch's CI image. Its Python is a venv, or with the parameter "conda" what the real one has."""
    debian = Python(python_root, "/usr/bin/python3", "").copy(tmp_path / "ci-image")
    root = debian.root
    if getattr(request, "param", "venv") == "conda":
        shutil.copytree(downloads.PYTORCH_CONDA_PYTHON.directory(), root / PYTORCH_PREFIX[1:], symlinks=True)
    else:
        debian.run(debian.interpreter, "-m", "venv", "--without-pip", PYTORCH_PREFIX)
    subprocess.run(["chown", "-hR", "1000:1000", root / "opt/conda"], check=True)
    add_programs(root, "/bin/bash")
    return [
        tar_of_directory(root),
        tar(
            directory("var"),
            directory("var/lib"),
            directory("var/lib/jenkins", owner=1000),
            directory("etc"),
            file("etc/rocm_env.sh", "export ROCM_PATH=/opt/rocm\n"),
        ),
    ]


@pytest.fixture
def nightly(graft, pytorch, ci_image, github, s3, target):
    class Nightly:
        arguments = [
            "pytorch-nightly",
            *settings(
                git_host=f"http://{github.web.host}", images=pytorch.images.name, artifacts=s3.url, to=target.name
            ),
        ]

        def build(self, hip="'7.2'"):
            pytorch.commit(
                {
                    "torch/__init__.py": "raise ImportError('unbuilt')",
                    "test/test_a.py": "",
                    ".ci/docker/x": "",
                    ".gitignore": "build/\ndist/\n.additional_ci_files/\n",
                }
            )
            code = {
                "torch/__init__.py": "import os\nfrom . import version\nos.environ['ROCM_PATH']\n"
                f"__version__ = '{pytorch.head}'",
                "torch/version.py": f"hip = {hip}",
            }
            path = wheel(
                graft.directory / "dist",
                "torch",
                f"2.9.0a0+git{pytorch.head[:7]}",
                code,
                tag=f"{PYTHON_TAG}-{PYTHON_TAG}-linux_{os.uname().machine}",
                purelib=False,
            )
            pytorch.run(
                bundle=zip_of(
                    {
                        "dist/": "",
                        f"dist/{path.name}": path.read_bytes(),
                        "dist/extra/other-1-py3-none-any.whl": "x",
                        "build/": "",
                        "build/lib/libtorch.so": "so",
                        ".additional_ci_files/test-times.json": "{}",
                    },
                    level=1,
                )
            )

    config = {
        "User": "jenkins",
        "Cmd": ["bash"],
        "Env": [f"PATH=/opt/cache/bin:{PYTORCH_PREFIX}/bin:/opt/conda/bin:/usr/bin"],
    }
    pytorch.put_image = lambda tag: pytorch.images.put_image(ci_image, tag, compression="zstd", config=config)
    return Nightly()


@pytest.fixture(scope="session")
def atom_dev(python_root, shared_directory, upstream):
    root = made_once(shared_directory / "atom-dev", lambda root: make_atom_dev(python_root, root))
    repository = Python(root, "/opt/venv/bin/python", "/opt/venv/bin").push(upstream)
    repository.put_manifest(repository.manifest(), "nightly_202612241348")
    return repository


@pytest.fixture
def upstreams(graft, github, s3, atom_dev, upstream):
    """Repositories on a loopback host, and a base whose pip knows only a loopback index."""
    host = f"http://{github.web.host}/ROCm"
    wheels = [
        wheel(graft.directory / "dist", name, "3.0.4", {f"{name}.py": ""}) for name in ("pybind11", "triton", "vllm")
    ]
    links = [
        s3.put(path.name, path.read_bytes()) for path in [*wheels, *downloads.SETUPTOOLS.directory().glob("*.whl")]
    ]
    base = upstream.repository()
    graft.run(
        "build",
        graft.recipe(atom_dev.name, config={"env": {"PIP_NO_INDEX": "1", "PIP_FIND_LINKS": " ".join(links)}}),
        "--push",
        "-t",
        base.name,
    )

    aiter = github.root / "ROCm/aiter"
    commit(github.root / "ROCm/ck", {"ck.hpp": "kernels"})
    commit(
        aiter,
        {
            "setup.py": SETUP.format("aiter", "amd-aiter"),
            "pyproject.toml": PYPROJECT,
            ".github/scripts/install_triton.sh": "#!/bin/sh\npip install triton",
        },
    )
    git(aiter, "submodule", "add", f"{host}/ck.git", "3rdparty/ck")
    commits = [commit(aiter, {"aiter/__init__.py": f"where = '{name}'"}) for name in ("wanted", "later")]
    return SimpleNamespace(host=host, base=base.name, aiter_commit=commits[0], atom=github.root / "ROCm/ATOM")
