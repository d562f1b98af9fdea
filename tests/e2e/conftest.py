import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

from helpers import archives, downloads
from helpers.cache import made_once
from helpers.github import Bucket, GitHub
from helpers.graft import REPOSITORY, Graft
from helpers.judge import Buildah
from helpers.lazy import LazyImage, large_layer
from helpers.machine import Machine
from helpers.pytorch import Pytorch
from helpers.registry import Registry
from helpers.server import Proxy, Server

pytest_plugins = [
    "plugins.audits",
    "plugins.dependencies",
    "plugins.docker",
    "plugins.mornings",
    "plugins.scratch",
    "plugins.selection",
    "plugins.upstreams",
]


@pytest.fixture(scope="session", autouse=True)
def runc(request):
    """Puts the chosen runc first on PATH, with its own C library, in a directory that any user can read."""
    with tempfile.TemporaryDirectory() as directory:
        if request.config.option.current_runc:
            os.chmod(directory, 0o755)
            unpacked = downloads.CURRENT_RUNC.directory()
            for pattern in ("bin/runc", "lib/*/ld-linux*", "lib/*/libc.so.6", "lib/*/libseccomp.so.2"):
                shutil.copy(next(unpacked.glob(f"usr/{pattern}")), directory)
            (loader,) = Path(directory).glob("ld-linux*")
            subprocess.run(
                ["patchelf", "--set-interpreter", loader, "--set-rpath", directory, f"{directory}/runc"], check=True
            )
            os.environ["PATH"] = f"{directory}:{os.environ['PATH']}"
        yield


@pytest.fixture(scope="session")
def second_registry(request):
    if request.config.option.second_registry:
        return downloads.SECOND_REGISTRY.directory() / "registry"


@pytest.fixture(scope="session")
def upstream(tmp_path_factory, second_registry):
    """The registry that bases come from."""
    with Registry(tmp_path_factory.mktemp("upstream"), program=second_registry) as registry:
        yield registry


def scope_of_hub(fixture_name, config):
    """In the second registry, a blob that one repository has is in all."""
    return "function" if config.option.second_registry else "session"


@pytest.fixture(scope=scope_of_hub)
def hub(tmp_path_factory, second_registry):
    """The registry that images go to."""
    with Registry(tmp_path_factory.mktemp("hub"), program=second_registry) as registry:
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
def lazy(graft, upstream, make_base, serve):
    """An indexed image, and an empty store."""
    image = LazyImage(make_base(large_layer()), serve(upstream))
    graft.run("index", image.repository.name)
    graft.use_empty_store()
    return image


@pytest.fixture
def built(graft, target, buildah):
    """Publishes steps over a base, and returns the result's files as buildah sees them."""

    def build(base, *steps, **keys):
        recipe = graft.recipe(base.name, *steps, publish={"to": target.name, "floating": ["latest"]}, **keys)
        graft.run("publish", recipe, "--force")
        return buildah.files(target.name)

    return build


@pytest.fixture(scope="session")
def python_root(shared_directory):
    """A root file system with Debian's Python and pip."""
    return made_once(
        shared_directory / "python",
        lambda root: subprocess.run([REPOSITORY / "scripts/make-python-root", root], check=True),
    )
