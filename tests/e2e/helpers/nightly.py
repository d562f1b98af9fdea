"""A night's whole job in miniature, with servers of its own, for tests that disturb it."""

import gzip
import json
import random

from helpers.archives import directory, file, hardlink, shell_layer, symlink, tar, wheel, zip_of
from helpers.github import Bucket, GitHub
from helpers.graft import Graft, digest_of
from helpers.pytorch import REPO, Pytorch
from helpers.registry import basic, sha256
from helpers.server import Proxy

SITE = "opt/env/lib/python3.11/site-packages"
NOISE = random.Random(0).randbytes(300_000)
PYTHON = tar(file("opt/env/bin/python3.11", mode=0o755), symlink("opt/env/bin/python", "python3.11"), directory(SITE))
PYTHON_CONFIG = {"Env": ["PATH=/opt/env/bin:/bin"]}
LAYERS = [shell_layer(), PYTHON, tar(file("noise", NOISE), hardlink("twin", "noise"), file("etc/.wh.group"))]


class Nightly:
    """With `is_base_near`, the base is in the destination's registry, from which it can be mounted."""

    def __init__(self, directory, upstream, hub, profile=Proxy, is_base_near=False):
        directory.mkdir(exist_ok=True)
        self.graft, self.hub = Graft(directory), hub
        self.github, self.s3, self.destination = GitHub(directory / "github"), Bucket(), profile(hub)
        self.source = self.destination if is_base_near else profile(upstream)
        self.pytorch = Pytorch(self.github, self.s3, (hub if is_base_near else upstream).repository())
        self.pytorch.put_image = lambda tag: self.pytorch.images.put_image(LAYERS, tag, config=PYTHON_CONFIG)
        self.graft.env |= {"GITHUB_API_URL": self.github.url, "GITHUB_TOKEN": self.github.TOKEN}
        self.graft.write(
            "docker/config.json",
            json.dumps(
                {
                    "auths": {
                        server.host: {"auth": basic(*server.login)}
                        for server in (self.source, self.destination)
                        if hasattr(server, "login")
                    }
                }
            ),
        )
        self.arguments = ["publish", "recipe.yaml"]
        self.add_commit()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for server in {self.github, self.s3, self.source, self.destination}:
            server.close()

    def servers(self):
        registries = [self.destination] + ([] if self.source is self.destination else [self.source])
        return [
            self.github,
            self.github.web,
            self.s3,
            *registries,
            *[each.storage for each in registries if hasattr(each, "storage")],
        ]

    def add_commit(self):
        self.pytorch.commit({".ci/docker/python": ""})
        built = wheel(
            self.graft.directory / "dist",
            "torch",
            "1",
            {"torch/version": self.pytorch.head, "torch/lib.so": NOISE[::-1]},
        )
        self.pytorch.run(bundle=zip_of({f"dist/{built.name}": built.read_bytes()}), jobs={})

    def start_afresh(self):
        """With an empty store and an empty destination."""
        self.graft.use_empty_store()
        self.target = self.hub.repository()
        self.graft.recipe(
            "${{ inputs.ci.image }}",
            {"git": {"url": f"http://{self.github.web.host}/{REPO}", "ref": "${{ inputs.ci.commit }}", "to": "/src"}},
            {"wheel": {"from": "${{ inputs.ci.artifact }}", "match": "dist/*.whl"}},
            inputs={"ci": {"pytorch-ci": {**self.pytorch.input, "images": self.source.name(self.pytorch.images)}}},
            checks=[{"name": "c", "run": f"cat /{SITE}/torch/version /src/version.txt; test -s /twin"}],
            publish={
                "to": self.destination.name(self.target),
                "tags": ["at-${{ inputs.ci.short }}"],
                "floating": ["nightly", "latest"],
            },
        )

    def publish(self, **options):
        return digest_of(self.graft.run(*self.arguments, **options))

    def undisturbed_digest(self):
        self.start_afresh()
        digest = self.publish()
        self.start_afresh()
        return digest

    def assert_tagged(self, digest):
        tags = self.target.tags()
        assert [tags["at-" + self.pytorch.head[:7]], tags["nightly"], tags["latest"]] == [digest] * 3
        assert_whole(self.target, digest)


def assert_whole(repository, digest):
    layers = repository.manifest(digest)["layers"]
    assert [sha256(gzip.decompress(repository.blob(layer))) for layer in layers] == repository.config(digest)["rootfs"][
        "diff_ids"
    ]
