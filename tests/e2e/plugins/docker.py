"""Real Docker daemons, as judges and as places that images come from and go to."""

import subprocess

import pytest

from helpers.docker import private_daemon


@pytest.fixture(scope="session")
def daemon(tmp_path_factory):
    """The environment in which `docker` is the distribution's."""
    with private_daemon(tmp_path_factory.mktemp("docker")) as env:
        yield env


@pytest.fixture(scope="session")
def current_daemon(tmp_path_factory):
    """The environment in which `docker` is a current one."""
    with private_daemon(tmp_path_factory.mktemp("current"), current=True) as env:
        yield env


@pytest.fixture
def docker(graft, daemon):
    graft.env |= daemon

    def run(*arguments):
        result = subprocess.run(
            ["docker", *arguments],
            env=daemon,
            cwd=graft.directory,
            capture_output=True,
            text=True,
            stdin=subprocess.DEVNULL,
        )
        assert result.returncode == 0, result.stderr
        return result.stdout.strip()

    return run
