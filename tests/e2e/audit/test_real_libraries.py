"""ROCm 7's real libraries, with LLVM's own reader as the judge."""

import os
import re
import subprocess
import zipfile

import pytest

from helpers import downloads
from helpers.archives import file, tar

pytestmark = pytest.mark.soak


def content_of(name):
    if name == "jax":
        with zipfile.ZipFile(next(downloads.JAX_PLUGIN.directory().glob("*.whl"))) as wheel:
            return wheel.read("jax_rocm7_plugin/_math.so")
    return next(downloads.ROCM_7.directory().glob(f"usr/lib/*/lib{name}.so.*")).read_bytes()


@pytest.mark.parametrize("name", ["rocrand", "rocblas", "rccl", "jax"])
def test_the_architectures_are_llvm_objdumps(graft, audit, make_base, name):
    content = content_of(name)
    path = graft.write("objects/liba.so", content)
    os.truncate(path, 2 << 30)  # it looks for a compressed bundle's code at its inflated offset, and would crash
    objdump = downloads.LLVM_TOOLS.directory() / "usr/lib/llvm-22/bin/llvm-objdump"
    listed = subprocess.check_output([objdump, "--offloading", path], text=True)
    theirs = set(re.findall(r"amdhsa--(gfx[\w:+-]+)", listed))
    audit(make_base(tar(file("a/liba.so", content)), compression="plain").name)
    assert set(audit.report["packages"]["/a"]) == theirs and "gfx942" in theirs
