"""A package index, and an image with a real pip."""

import shutil

import pytest

from helpers import downloads
from helpers.archives import wheel
from helpers.cache import made_once
from helpers.package_index import PackageIndex
from helpers.python import Python


@pytest.fixture
def index(graft):
    server = PackageIndex(graft.directory / "index")
    yield server
    server.close()


@pytest.fixture(scope="session")
def pip_base(python_root, shared_directory, upstream):
    """Debian's Python and pip, with a few projects that are not at their newest."""

    def make(root):
        python = Python(python_root, "/usr/bin/python3", "/usr/local/bin").copy(root)
        wheels = root.with_name("pip-base-wheels")
        wheel(wheels, "numbers_lib", "1.0", {"numbers_lib.py": "version = '1.0'"})
        wheel(wheels, "old_user", "1.0", {"old_user.py": ""}, metadata="Requires-Dist: numbers-lib<3\n")
        for download, names in [
            (downloads.OLD_WHEELS, ("six", "markupsafe", "jinja2", "tqdm")),
            (downloads.EARLIER_PROJECTS, ("idna", "packaging", "urllib3")),
        ]:
            for path in download.directory().iterdir():
                if path.name.split("-")[0].lower() in names:
                    shutil.copy(path, wheels)
        python.pip_install(wheels)
        # Without bytecode, each start of pip takes seconds.
        python.run(python.interpreter, "-m", "pip", "download", "--help", bytecode=True)
        python.run(python.interpreter, "-m", "compileall", "-q", "/usr/lib/python3/dist-packages/pip", bytecode=True)

    return Python(made_once(shared_directory / "pip-base", make), "/usr/bin/python3", "/usr/local/bin").push(upstream)
