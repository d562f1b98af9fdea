"""Images for the audit: a real Python, with a stand-in for the HIP runtime."""

import json

import pytest

from helpers.archives import file, tar, tar_of_directory
from helpers.binaries import library
from helpers.registry import sha256


@pytest.fixture(scope="session")
def hip_runtime():
    return library("libamdhip64.so.7", "void hipInit(void) {}", version="hip_4.2")


@pytest.fixture(scope="session")
def rocm_image(upstream, python_root, hip_runtime):
    """Pushes the members as a layer above those two, and returns the image's name."""
    repository = upstream.repository()
    lower = [tar_of_directory(python_root), tar(file("opt/rocm/lib/libamdhip64.so.7", hip_runtime))]
    repository.put_image(lower, compression="zstd")
    blobs, diff_ids = repository.manifest()["layers"], repository.config()["rootfs"]["diff_ids"]

    def push(*members, env=("LD_LIBRARY_PATH=/opt/rocm/lib",)):
        layer = tar(*members)
        image = repository.put_layers(
            [*blobs, repository.put_blob("application/vnd.oci.image.layer.v1.tar", layer)],
            [*diff_ids, sha256(layer)],
            tag=None,
            config={"Env": ["PATH=/usr/bin", *env]},
            history=[{"created_by": step} for step in ("Python", "HIP", "RUN ./install.sh")],
        )
        return f"{repository.name}@{image['digest']}"

    return push


@pytest.fixture
def audit(graft):
    """Gives each finding as "KIND NAME: LACKS". The whole answer is then in `audit.report`."""

    def run(image, *flags):
        process = graft.start("audit", image, *flags, "--json")
        out, err = process.communicate(timeout=120)
        run.report = json.loads(out or "{}")
        assert process.returncode == (3 if run.report.get("findings") else 0), err
        assert run.report["passed"] == (process.returncode == 0)
        run.warnings, findings = (
            [f"{each['kind']} {each['path'].split('/')[-1]}: {', '.join(each['lacks'])}".rstrip(": ") for each in found]
            for found in (run.report["warnings"], run.report["findings"])
        )
        return findings

    return run
