import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

from helpers import archives
from helpers.atom import make_atom_dev
from helpers.docker import private_daemon
from helpers.github import Bucket, GitHub
from helpers.graft import REPOSITORY, SANITIZER_OPTIONS, Graft
from helpers.judge import Buildah
from helpers.machine import Machine
from helpers.python import conda_environment, recent_setuptools
from helpers.pytorch import Pytorch
from helpers.registry import Registry
from helpers.server import Proxy, Server
from helpers.soak import IS_SOAK


def pytest_addoption(parser):
    parser.addoption("--second-registry", action="store_true", help="use go-containerregistry's registry in place of distribution")


def pytest_collection_modifyitems(config, items):
    unwanted = {"soak": not IS_SOAK, "first_registry": config.option.second_registry, "huge": bool(SANITIZER_OPTIONS),
                "installation": config.option.markexpr != "installation"}
    items[:] = [item for item in items if not any(unwanted.get(mark.name) for mark in item.iter_markers())]


def pytest_terminal_summary(terminalreporter):
    """The figures for docs/reliability.md."""
    for report in terminalreporter.getreports("passed") if IS_SOAK else []:
        for name, value in report.user_properties:
            terminalreporter.write_line(f"{report.head_line}: {name}: {value}")


def pytest_configure(config):
    if os.geteuid() != 0:
        raise pytest.UsageError("these tests start containers, so they need root: use scripts/test")
    os.umask(0o022)
    # On disk, since overlayfs may refuse a tmpfs, and within reach of tests that drop root.
    config.option.basetemp = tempfile.mkdtemp(prefix="graft-tests.", dir="/var/tmp")
    config.add_cleanup(lambda: remove_in_parallel(config.option.basetemp))


def remove_in_parallel(directory):
    """A run leaves hundreds of thousands of files, and a disk mounted with "discard" waits for each."""
    parts = subprocess.run(["find", directory, "-xdev", "-mindepth", "3", "-maxdepth", "3", "-print0"], stdout=subprocess.PIPE).stdout
    subprocess.run(["xargs", "-0", "-P", "32", "-n", "4", "rm", "-rf", "--one-file-system"], input=parts)
    shutil.rmtree(directory, ignore_errors=True)


@pytest.fixture(scope="session")
def download_cache():
    path = Path(os.environ.get("GRAFT_TEST_CACHE", Path.home() / ".cache/graft-dev/tests"))
    path.mkdir(parents=True, exist_ok=True)
    return path


@pytest.fixture(scope="session")
def crane(request, download_cache):
    if request.config.option.second_registry:
        return conda_environment(download_cache / "crane", "crane") / "bin/crane"


@pytest.fixture(scope="session")
def upstream(tmp_path_factory, crane):
    """The registry that bases come from."""
    with Registry(tmp_path_factory.mktemp("upstream"), crane=crane) as registry:
        yield registry


def scope_of_hub(fixture_name, config):
    """In the second registry, a blob that one repository has is in all."""
    return "function" if config.option.second_registry else "session"


@pytest.fixture(scope=scope_of_hub)
def hub(tmp_path_factory, crane):
    """The registry that images go to."""
    with Registry(tmp_path_factory.mktemp("hub"), crane=crane) as registry:
        yield registry


@pytest.fixture(scope="session")
def buildah(tmp_path_factory):
    judge = Buildah(tmp_path_factory.mktemp("buildah"))
    yield judge
    judge.close()


@pytest.fixture
def graft(tmp_path):
    return Graft(tmp_path)


@pytest.fixture(params=["root", "range", "single"])
def machine(request):
    made = Machine(request.param)
    yield made
    made.close()


@pytest.fixture
def target(hub):
    return hub.repository()


@pytest.fixture
def serve():
    """Starts a proxy for a registry, or with no argument a bare server."""
    servers = []

    def start(registry=None):
        servers.append(Proxy(registry) if registry else Server())
        return servers[-1]

    yield start
    for server in servers:
        server.close()


@pytest.fixture
def github(graft):
    server = GitHub(graft.directory / "github")
    graft.env |= {"GITHUB_API_URL": server.url, "GITHUB_TOKEN": server.TOKEN}
    yield server
    server.close()


@pytest.fixture
def s3():
    bucket = Bucket()
    yield bucket
    bucket.close()


@pytest.fixture
def pytorch(github, s3, upstream):
    return Pytorch(github, s3, upstream.repository())


@pytest.fixture(scope="session")
def make_base(upstream):
    """Pushes an image with a shell and then the given layers."""
    shell = archives.shell_layer()

    def make(*tars, **options):
        repository = upstream.repository()
        repository.put_image([shell, *tars], **options)
        return repository

    return make


@pytest.fixture(scope="session")
def base(make_base):
    return make_base(archives.tar(archives.file("etc/base", "from the base")))


@pytest.fixture
def built(graft, target, buildah):
    """Publishes steps over a base, and returns the result's files as buildah sees them."""

    def build(base, *steps, **keys):
        recipe = graft.recipe(base.name, *steps, publish={"to": target.name, "floating": ["latest"]}, **keys)
        build.stderr = graft.run("publish", recipe, "--force").stderr
        return buildah.files(target.name)

    return build


@pytest.fixture(scope="session")
def python_root(tmp_path_factory):
    """A root file system with Debian's Python and pip."""
    root = tmp_path_factory.mktemp("python") / "root"
    subprocess.run([REPOSITORY / "scripts/make-python-root", root], check=True)
    return root


@pytest.fixture(scope="session")
def daemon(download_cache, tmp_path_factory):
    with private_daemon(download_cache / "docker", tmp_path_factory.mktemp("docker")) as env:
        yield env


@pytest.fixture
def docker(graft, daemon):
    graft.env |= daemon

    def run(*arguments):
        result = subprocess.run(["docker", *arguments], env=daemon, cwd=graft.directory, capture_output=True, text=True, stdin=subprocess.DEVNULL)
        assert result.returncode == 0, result.stderr
        return result.stdout.strip()

    return run


@pytest.fixture(scope="session")
def atom_dev(python_root, download_cache, tmp_path_factory, upstream):
    repository = make_atom_dev(python_root, recent_setuptools(download_cache), tmp_path_factory.mktemp("atom") / "root").push(upstream)
    repository.put_manifest(repository.manifest(), "nightly_202612241348")
    return repository
