"""Where the tests' files go. A run has one directory, in memory if possible, which its workers know as TMPDIR."""

import os
import subprocess
import tempfile
from pathlib import Path

import pytest

from helpers.soak import IS_SOAK

MEMORY_NEEDED = 12 << 30


def mount_tmpfs(directory):
    """The tests sync and remove hundreds of thousands of files, which takes a disk many times as long."""
    # Shared, as systemd makes every mount, so that a container's mounts would show if they leaked.
    subprocess.run(["mount", "--make-shared", "-t", "tmpfs", "-o", "nr_inodes=0", "none", directory], check=True)
    try:
        os.setxattr(directory, "user.probe", b"")
    except OSError:  # overlayfs needs these attributes without root, and a tmpfs has them from Linux 6.6
        subprocess.run(["umount", directory], check=True)


def remove(directory):
    if os.path.ismount(directory):
        subprocess.run(["umount", "--lazy", directory], check=True)
    subprocess.run(["rm", "-rf", "--one-file-system", directory], check=True)


@pytest.hookimpl(tryfirst=True)  # before pytest reads basetemp
def pytest_configure(config):
    if os.geteuid() != 0:
        raise pytest.UsageError("these tests start containers, so they need root: use scripts/test")
    os.umask(0o022)
    if hasattr(config, "workerinput"):
        return
    # The names are short, since the path of a socket is.
    top = tempfile.mkdtemp(prefix="graft.", dir="/var/tmp")
    config.add_cleanup(lambda: remove(top))
    if not IS_SOAK and os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") >= MEMORY_NEEDED:
        mount_tmpfs(top)
    os.chmod(top, 0o1777)
    tempfile.tempdir = os.environ["TMPDIR"] = top
    config.option.basetemp = f"{top}/t"


@pytest.fixture(scope="session")
def shared_directory():
    """For what the workers of a run make only once."""
    return Path(tempfile.gettempdir(), "shared")


@pytest.fixture
def tmp_path(tmp_path):
    """Emptied when its test ends. The directory stays, or the next test would get its name."""
    yield tmp_path
    subprocess.run(["find", tmp_path, "-xdev", "-mindepth", "1", "-delete"], check=True)
