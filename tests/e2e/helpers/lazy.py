"""An image that is large enough to start lazily, behind a proxy that counts what is fetched."""

import functools
import hashlib
import random
import re
import subprocess

from helpers.archives import file, tar

MIB = 1 << 20


@functools.cache
def noise(seed, size):
    """Text that gzip halves, and that refers back across every checkpoint."""
    dice = random.Random(seed)
    words = [dice.randbytes(16) for _ in range(1500)]
    return b"".join(dice.choice(words) + dice.randbytes(16) for _ in range(size // 32))


@functools.lru_cache(1)
def large_layer(seed=0):
    """Six files of 6 MiB, each followed by a note that is far from the other notes."""
    members = []
    for number in range(6):
        members += [file(f"data/{number}", noise(seed + number, 6 * MIB)), file(f"notes/{number}", f"note {number}")]
    return tar(*members)


def checksum(number, seed=0):
    return hashlib.sha256(noise(seed + number, 6 * MIB)).hexdigest()


class LazyImage:
    """`repository` holds the image, with the large layer on top. `name` leads there through `proxy`."""

    def __init__(self, repository, proxy):
        self.repository, self.proxy = repository, proxy
        self.name = proxy.name(repository)
        self.layer = repository.manifest()["layers"][-1]

    def is_for_layer(self, request):
        return request.method == "GET" and self.layer["digest"] in request.path

    def is_for_span(self, request):
        """graft first asks for one byte, to learn whether there are ranges."""
        return self.is_for_layer(request) and request.headers.get("Range", "bytes=0-0") != "bytes=0-0"

    def share_fetched(self, server=None):
        """How much of the large layer has been asked for since the last call."""
        requests = (server or self.proxy).requests
        asked = [request.headers.get("Range", "") for request in requests if self.is_for_layer(request)]
        requests.clear()
        ranges = [re.fullmatch(r"bytes=(\d+)-(\d+)", each) for each in asked]
        return sum((int(each[2]) + 1 - int(each[1])) / self.layer["size"] if each else 1 for each in ranges)


def servers_of(graft):
    """The process ids of the layer servers that use this store."""
    found = subprocess.run(["pgrep", "-f", f"^[^ ]+ serve-layers {graft.store} "], capture_output=True, text=True)
    return [int(pid) for pid in found.stdout.split()]


def has_tree(graft, repository, layer=-1):
    return bool(list(graft.store.glob("trees/*/" + repository.config()["rootfs"]["diff_ids"][layer][7:])))
