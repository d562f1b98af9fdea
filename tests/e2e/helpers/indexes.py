"""Writes layer indexes that no layer would give, and shares them as a hostile writer could."""

import struct
import subprocess

from helpers.registry import OCI

FILE, DIRECTORY = 0, 1


def text(data):
    data = data.encode() if isinstance(data, str) else data
    return struct.pack("<I", len(data)) + data


class Index:
    def __init__(self, diff_id):
        self.diff_id = diff_id
        self.bytes = b"graft-index-1\n" + text(diff_id)

    def node(self, name, children=None, size=0):
        """A directory if it has a list of children. Returns its offset."""
        offset = len(self.bytes)
        self.bytes += text(name) + text(b"".join(struct.pack("<I", child) for child in children or []))
        self.bytes += struct.pack("<BBIIIQQ", FILE if children is None else DIRECTORY, 0, 0o755, 0, 0, 0, size) + bytes(
            24
        )
        return offset

    def share(self, repository, *top):
        """For the repository's latest image, with these nodes in its root."""
        root = self.node("", list(top))
        share(
            repository,
            self.diff_id,
            subprocess.check_output(["zstd", "-c"], input=self.bytes + struct.pack("<I", root)),
        )


def share(repository, diff_id, packed):
    layer = repository.put_blob("application/vnd.graft.index.layer.v1+zstd", packed) | {
        "annotations": {"graft.diff-id": diff_id}
    }
    config = repository.put_blob("application/vnd.graft.index.config.v1+json", b"{}")
    repository.put_manifest(
        {"schemaVersion": 2, "mediaType": OCI["manifest"], "config": config, "layers": [layer]},
        "graft-index-1-" + repository.tags()["latest"][7:],
    )
