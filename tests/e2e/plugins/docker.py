"""Real Docker daemons, as judges and as places that images come from and go to."""

import subprocess

import pytest

from helpers.archives import file, shell_layer, tar
from helpers.docker import private_daemon, registry_in_reach
from helpers.engines import Engine, Engines
from helpers.registry import ARCHITECTURE, OCI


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


@pytest.fixture
def link(graft):
    """graft, under the name `docker`."""
    engine = Engine.of_link(graft)
    yield engine
    engine.remove_containers()


@pytest.fixture(scope="session")
def common_registry(current_daemon, tmp_path_factory):
    with registry_in_reach(current_daemon, tmp_path_factory.mktemp("common")) as registry:
        yield registry


@pytest.fixture
def engines(link, current_daemon, common_registry, tmp_path):
    """graft and a current Docker, both empty. Their lines know two repositories: $OUT is empty, and $IN has the images
    `latest` and `v2`, of which the second is newer and has one more layer, and `multi`, an index of a third."""
    source, shell = common_registry.repository(), shell_layer()
    settings = {"Env": ["PATH=/bin"], "Cmd": ["sh"], "Labels": {"a.b": "c", "team": "red"}, "WorkingDir": "/tmp"}
    source.put_image([shell], config=settings)
    source.put_image([shell, tar(file("version", "2"))], "v2", created="2024-06-07T08:09:10.5Z")
    member = source.put_image([shell, tar(file("version", "3"))], None, created="2024-07-08T09:10:11Z")
    member["platform"] = {"os": "linux", "architecture": ARCHITECTURE}
    source.put_manifest({"schemaVersion": 2, "mediaType": OCI["index"], "manifests": [member]}, "multi")
    docker = Engine(tmp_path / "theirs", dict(current_daemon))
    docker.remove_containers()
    docker.out("docker system prune -af && docker volume prune -af")
    digests = {tag.upper(): digest for tag, digest in source.tags().items()}
    for engine in (link, docker):
        engine.env |= {"IN": source.name, "OUT": f"{source.name}-out", **digests}
    yield Engines(link, docker, [*digests.values(), member["digest"]])
    docker.remove_containers()
