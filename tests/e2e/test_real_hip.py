"""Debian's real HIP 7 and its libraries, on the pretended GPU of tests/gpu_model."""

import subprocess
from fnmatch import fnmatch

import pytest

from helpers import downloads, gpu_model
from helpers.archives import file, symlink, tar
from helpers.checks import check, give_gpu
from helpers.rocm_headers import complaints, same_calls

pytestmark = [pytest.mark.soak, pytest.mark.parametrize("machine", ["root"], indirect=True)]

MODEL = "/model/libgpu-model.so"
LIBRARIES = ("rocblas", "hipblaslt", "rocrand", "rccl")


def layer_of(is_wanted, *more):
    root = downloads.ROCM_7.directory()
    members = []
    for path in sorted([root / "lib", root / "lib64", *root.glob("usr/lib*/**/*")]):
        name = str(path.relative_to(root))
        if is_wanted(name) and path.is_symlink():
            members.append(symlink(name, str(path.readlink())))
        elif is_wanted(name) and path.is_file():
            members.append(file(name, path.read_bytes(), mode=0o755))
    return tar(*members, *more)


def library_layer(library, *more):
    """Of its gigabytes of kernel files, it leaves out those for GPUs that are never pretended."""

    def is_wanted(name):
        is_for_other_gpu = "gfx" in name and not any(architecture in name for architecture in gpu_model.GPUS)
        return library in name and not is_for_other_gpu

    return layer_of(is_wanted, *more)


@pytest.fixture(scope="module")
def image_with(make_base):
    """Makes an image of HIP, the model and more layers."""
    model = [file(MODEL[1:], gpu_model.MODEL.read_bytes())]
    for architecture in gpu_model.GPUS:
        model += [file(f"model/{architecture}/{name}", text) for name, text in gpu_model.topology(architecture).items()]
    hip = layer_of(lambda name: not any(part in name for part in (*LIBRARIES, "/gconv/")), *model)
    return lambda *layers: make_base(hip, *layers, compression="plain").name


@pytest.fixture(scope="module")
def hip(image_with):
    return image_with()


@pytest.fixture(scope="module")
def rocblas(image_with):
    return image_with(library_layer("rocblas"))


@pytest.fixture(scope="module")
def hipblaslt(image_with):
    return image_with(library_layer("hipblaslt"))


def variables(architecture):
    return gpu_model.variables(f"/model/{architecture}", MODEL)


def smoke_check(machine, architecture):
    give_gpu(machine, gpu_model.GPUS[architecture][0])
    return {"name": "gpu", "smoke": {"hang-after": "10m"}, "env": variables(architecture)}


def smoke(machine, image, architecture, status):
    recipe = machine.recipe("scratch", checks=[smoke_check(machine, architecture)])
    machine.run("check", image, "--recipe", recipe, status=status, timeout=1200)
    return machine.results()["checks"][0]


def rejected(machine, image, architecture, status):
    """The paths of the audit's findings."""
    report = machine.json("audit", image, "--arch", architecture, status=status)
    assert report["passed"] == (status == 0)
    return [finding["path"] for finding in report["findings"]]


@pytest.mark.parametrize("architecture", ["gfx942", "gfx950"])
def test_a_publish_passes_its_gate(machine, hip, target, architecture):
    publish = {"to": target.name, "floating": ["latest"], "require-gpus": [architecture]}
    recipe = machine.recipe(hip, checks=[smoke_check(machine, architecture)], publish=publish)
    machine.run("publish", recipe, timeout=1200)
    report = machine.results()["checks"][0]["smoke"]
    assert report["runtime"]["version"].startswith("7.")
    assert [(gpu["architecture"], gpu["verdict"]) for gpu in report["gpus"]] == [(architecture, "passed")]
    assert list(target.tags()) == ["latest"]


def test_the_rocblas_that_the_audit_accepts_multiplies(machine, rocblas):
    assert rejected(machine, rocblas, "gfx942", 0) == []
    assert "rocblas" in smoke(machine, rocblas, "gfx942", 0)["smoke"]["gpus"][0]["metrics"]


def test_the_rocblas_that_the_audit_rejects_aborts(machine, rocblas):
    paths = rejected(machine, rocblas, "gfx950", 3)
    assert paths and all("rocblas" in path for path in paths)
    assert smoke(machine, rocblas, "gfx950", 3)["reason"] == "fault: GPU 0: it crashed (Aborted) while running rocBLAS"
    assert "TensileLibrary" in machine.log("gpu")


def test_the_hipblaslt_that_the_audit_accepts_multiplies(machine, hipblaslt):
    assert rejected(machine, hipblaslt, "gfx1100", 0) == []
    assert "hipblaslt" in smoke(machine, hipblaslt, "gfx1100", 0)["smoke"]["gpus"][0]["metrics"]


def test_the_hipblaslt_that_the_audit_rejects_has_no_kernel(machine, hipblaslt):
    paths = rejected(machine, hipblaslt, "gfx942", 3)
    assert paths and all("hipblaslt" in path for path in paths)
    assert smoke(machine, hipblaslt, "gfx942", 3)["reason"].startswith("fault: GPU 0: hipBLASLt has no kernel")


def test_hipblaslt_may_decline_a_gpu_that_it_is_not_made_for(machine, hipblaslt):
    assert "hipblaslt" not in smoke(machine, hipblaslt, "gfx1150", 0)["smoke"]["gpus"][0]["metrics"]
    assert "warning: hipBLASLt has no kernel for gfx1150" in machine.log("gpu")


DRAW = """
#include <cstdio>
#include <rocrand/rocrand.h>

int main() {
    rocrand_generator generator;
    unsigned* numbers;
    if (hipMalloc(&numbers, 4096) || rocrand_create_generator(&generator, ROCRAND_RNG_PSEUDO_PHILOX4_32_10)) return 2;
    std::fputs("started\\n", stderr);
    return rocrand_generate(generator, numbers, 1024) || hipDeviceSynchronize();
}
"""


def include_flags():
    return [f"-I{downloads.ROCM_7_HEADERS.directory()}/usr/include"]


def test_rocrand_launches_only_where_the_audit_accepts_it(machine, image_with):
    root = downloads.ROCM_7.directory()
    libraries = [next(root.glob(f"usr/lib/*/lib{name}.so.[0-9]")) for name in ("rocrand", "amdhip64")]
    source = machine.write("draw.cpp", DRAW)
    flags = ["-D__HIP_PLATFORM_AMD__", "-Wl,--unresolved-symbols=ignore-in-shared-libs", *include_flags()]
    subprocess.run(["g++", *flags, source, *libraries, "-o", source.with_suffix("")], check=True)
    image = image_with(library_layer("rocrand", file("bin/draw", source.with_suffix("").read_bytes(), mode=0o755)))

    def launches(architecture, status):
        check(machine, image, {"run": ["/bin/draw"], "env": variables(architecture)}, status=status)
        assert "started" in machine.log("c")
        return any(fnmatch(line, "*skipped the kernel *rocrand*") for line in machine.log("c").splitlines())

    assert rejected(machine, image, "gfx942", 0) == [] and launches("gfx942", 0)
    [path] = rejected(machine, image, "gfx950", 3)
    assert "librocrand.so" in path and not launches("gfx950", 3)


BLAS_CONSTANTS = """
#include <hipblaslt/hipblaslt.h>
#include <rocblas/rocblas.h>
#include "smoke/blas_api.hpp"

static_assert(kAsItIs == rocblas_operation_none && kTransposed == rocblas_operation_transpose);
static_assert(kTransposed == HIPBLAS_OP_T && sizeof(kTransposed) == sizeof(hipblasOperation_t));
using Lt = HipblasltCalls;
static_assert(Lt::kFloat == HIP_R_32F && Lt::kHalf == HIP_R_16F && Lt::kComputeInFloat == HIPBLAS_COMPUTE_32F);
static_assert(Lt::kOperationOfA == HIPBLASLT_MATMUL_DESC_TRANSA);
static_assert(Lt::kLargestWorkspace == HIPBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES);
static_assert(offsetof(Lt::Choice, workspace_bytes) == offsetof(hipblasLtMatmulHeuristicResult_t, workspaceSize));
static_assert(offsetof(Lt::Choice, status) == offsetof(hipblasLtMatmulHeuristicResult_t, state));
"""


def test_the_declared_calls_are_those_of_the_headers(machine):
    assert complaints(BLAS_CONSTANTS + same_calls("api.hpp") + same_calls("blas_api.hpp"), include_flags()) == ""
