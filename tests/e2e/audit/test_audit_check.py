"""The audit as a gate, and architectures in `diff`."""

import json

import pytest

from helpers.archives import file, symlink, wheel
from helpers.binaries import code_for, fat_section, library, module, tensile_files

SITE = "usr/local/lib/python3.11/dist-packages"
BOTH = ("gfx942", "gfx950")


def extension(name, *targets, **options):
    return module(name, gpu_code=code_for(*targets) if targets else None, **options)


@pytest.fixture(scope="module")
def flawed_base(rocm_image):
    """It has a sound aiter, and faults of every kind that are none of a build's business."""
    inner = library("libinner.so")
    return rocm_image(
        file(f"{SITE}/aiter/gemm.so", extension("gemm", *BOTH)),
        file(f"{SITE}/aiter/extra.so", extension("extra", needs=[library("libabsent.so")])),
        file(
            f"{SITE}/aiter-1.dist-info/RECORD",
            "aiter/gemm.so,,\naiter/extra.so,,\naiter-1.dist-info/RECORD,,\naiter-1.dist-info/METADATA,,\n",
        ),
        file(f"{SITE}/aiter-1.dist-info/METADATA", "Name: aiter\nVersion: 1\n"),
        file(f"{SITE}/user.abi3.so", module("user", needs=[inner])),
        file("opt/rocm/lib/libinner.so", inner),
        file("opt/rocm/lib/libold.so", library(gpu_code=code_for("gfx906"), needs=[library("libgone.so")])),
        file("opt/rocm/lib/libempty.so"),
        file("opt/rocm/lib/librocblas.so.5", library()),
        *tensile_files("opt/rocm/lib/rocblas/library", "gfx942"),
    )


@pytest.fixture
def recipe(graft, flawed_base, target):
    def write(*steps, modules=None, audit=None, checks=(), publish=None, **keys):
        if modules is not None:
            path = wheel(graft.directory / "dist", "aiter", "2", {f"aiter/{k}.so": v for k, v in modules.items()})
            steps = [{"wheel": str(path)}, *steps]
        checks = [{"name": "rocm", "audit": audit or {}, **keys}, *checks]
        return graft.recipe(
            flawed_base, *steps, checks=checks, publish={"to": target.name, "floating": ["latest"], **(publish or {})}
        )

    return write


def findings(graft):
    return [line for line in graft.log("rocm").splitlines()[:-1] if not line.startswith(("  from", "warning"))]


def test_what_the_base_had_does_not_gate_and_no_runtime_is_needed(graft, recipe, target):
    modules = {"gemm": extension("gemm", *BOTH, "gfx90a"), "extra": extension("extra", needs=[library("libabsent.so")])}
    graft.run(
        "publish",
        recipe(modules=modules, audit={"archs": BOTH}, env={"LD_LIBRARY_PATH": "/x:$LD_LIBRARY_PATH"}),
        env={"PATH": "/nowhere"},
    )
    assert list(target.tags()) == ["latest"] and not (graft.store / "trees").exists()
    graft.use_empty_store()
    graft.run("check", target.name, "--recipe", "recipe.yaml")
    assert graft.results()["checks"][0]["status"] == "passed"


@pytest.mark.parametrize(
    "modules, saying",
    [
        ({"gemm": ["gfx942"]}, "aiter/gemm.so (aiter): it has no code for gfx950; it has gfx942"),
        ({"renamed": ["gfx950"]}, "aiter/renamed.so (aiter): it has no code for gfx942"),
        ({"gemm": []}, "aiter/gemm.so (aiter): it has no code for gfx942, gfx950; it has none"),
    ],
)
def test_a_wheel_must_serve_what_the_one_before_it_did(graft, recipe, target, modules, saying):
    graft.run(
        "publish", recipe(modules={name: extension(name, *targets) for name, targets in modules.items()}), status=3
    )
    assert saying in graft.results()["checks"][0]["reason"] and "from: graft " in graft.log("rocm")
    assert target.tags() == {}


@pytest.mark.parametrize(
    "step, saying",
    [
        ({"remove": "/opt/rocm/lib/libinner.so"}, "user.abi3.so: the loader would not find libinner.so"),
        ({"config": {"env": {"LD_LIBRARY_PATH": "/none"}}}, "user.abi3.so: the loader would not find libinner.so"),
        ({"remove": "/opt/rocm/lib/rocblas"}, "librocblas.so.5: it has no kernel files for gfx942"),
    ],
)
def test_what_a_step_broke_in_the_base_gates(graft, recipe, step, saying):
    graft.run("publish", recipe(step), status=3)
    (finding,) = findings(graft)
    assert saying in finding


def test_a_build_may_leave_kernels_to_the_first_run_or_name_fewer_gpus(graft, recipe):
    graft.run("publish", recipe(modules={"core": extension("core")}))
    fewer = {"config": {"env": {"PYTORCH_ROCM_ARCH": "gfx950"}}}
    graft.run("publish", recipe(fewer, modules={"gemm": extension("gemm", "gfx950")}))
    graft.run("publish", recipe(fewer, modules={"gemm": extension("gemm", "gfx942")}), status=3)


def test_a_torch_for_cpus_may_not_replace_rocms(graft, rocm_image):
    def torch(version, **libraries):
        files = {f"torch/lib/{name}.so": content for name, content in libraries.items()}
        return {"wheel": str(wheel(graft.directory / "dist", "torch", version, files))}

    first = torch("1", libtorch_cpu=library(), libtorch_hip=library(gpu_code=code_for("gfx942")))
    graft.run("build", graft.recipe(rocm_image(), first), "-t", "base")
    checks = [{"name": "rocm", "audit": {}}]
    graft.run("publish", graft.recipe("local:base", torch("2", libtorch_cpu=library()), checks=checks), status=3)
    assert "libtorch_cpu.so (torch): it has no code for gfx942" in graft.log("rocm")


@pytest.mark.parametrize("path", ["/opt/dep", "/opt/current", "/opt/v1/lib/llvm/lib/libomp.so"])
def test_a_removal_is_felt_wherever_the_library_was_needed(graft, rocm_image, path):
    dep, omp = library("libdep.so"), library("libomp.so")
    base = rocm_image(
        file("opt/dep/lib/libdep.so", dep),
        file("opt/v1/lib/llvm/lib/libomp.so", omp),
        symlink("opt/current", "v1"),
        file(f"{SITE}/m.abi3.so", module("m", needs=[dep, omp], flags=["-Wl,-rpath,/opt/current/lib/llvm/lib"])),
        env=["LD_LIBRARY_PATH=/opt/dep/lib"],
    )
    graft.run("publish", graft.recipe(base, {"remove": path}, checks=[{"name": "rocm", "audit": {}}]), status=3)
    assert "m.abi3.so: the loader would not find" in graft.log("rocm")


@pytest.mark.parametrize(
    "before, path, after, status",
    [
        ([BOTH], "vision/_C.so", [["gfx942"]], 3),
        ([BOTH], "new/_C.abi3.so", [["gfx1100"]], 0),
        ([BOTH], "new/_C.abi3.so", [], 0),
        ([BOTH, ["gfx942"]], "vision/_C.so", [BOTH, BOTH, ["gfx942"]], 0),
        ([BOTH, ["gfx942"]], "vision/_C.so", [["gfx942"]], 3),
        ([BOTH] * 9, "vision/_C.so", [BOTH] * 8 + [["gfx942"]], 3),
        ([["gfx9-4-generic"]], "vision/_C.so", [BOTH], 0),
        ([["gfx9-4-generic"]], "vision/_C.so", [["gfx942"]], 3),
    ],
)
def test_a_file_is_held_to_its_own_earlier_version(graft, rocm_image, before, path, after, status):
    def with_bundles(bundles):
        return library(gpu_code=fat_section(*[code_for(*each) for each in bundles]) if bundles else None)

    base = rocm_image(
        file(f"{SITE}/vision/_C.so", with_bundles(before)), file(f"{SITE}/other/_C.so", with_bundles([["gfx942"]]))
    )
    graft.write("new.so", with_bundles(after))
    step = {"copy": {"from": "new.so", "to": f"/{SITE}/{path}"}}
    graft.run("publish", graft.recipe(base, step, checks=[{"name": "rocm", "audit": {}}]), status=status)


def test_without_its_base_an_image_cannot_pass(graft, flawed_base):
    graft.run("copy", flawed_base, "oci:base")
    graft.run(
        "build",
        graft.recipe("oci:base", {"symlink": {"path": "/l", "target": "/"}}, checks=[{"name": "rocm", "audit": {}}]),
    )
    graft.run("check", "local:app", "--recipe", "recipe.yaml", status=3)
    assert graft.results()["checks"][0]["status"] == "error" and "its base" in graft.last_stderr


def test_on_an_empty_base_all_is_new(graft):
    graft.write("liba.so", library(gpu_code=code_for("gfx942")))
    checks = [{"name": "rocm", "audit": {"archs": "gfx942;gfx950"}}]
    graft.run("publish", graft.recipe("scratch", {"copy": {"from": "liba.so", "to": "/"}}, checks=checks), status=3)
    assert findings(graft) == ["architecture: /liba.so: it has no code for gfx950; it has gfx942"]


def test_a_bad_wheel_is_never_staged(graft, recipe, target):
    others = {"checks": [{"name": "gpu", "smoke": {}}], "publish": {"require-gpus": ["gfx90a"]}}
    graft.run("publish", recipe(modules={"gemm": extension("gemm", *BOTH)}, **others), "--stage", status=3)
    assert "no code for gfx90a" in graft.last_stderr and target.all_tags() == {} and not graft.results()["passed"]
    assert not (graft.directory / "graft-results/stage.json").exists()
    allowed = recipe(modules={"gemm": extension("gemm", *BOTH)}, audit={"allow": ["**/aiter/gemm.so"]}, **others)
    graft.run("publish", allowed, "--stage")
    assert [
        cell["name"] for cell in json.loads((graft.directory / "graft-results/stage.json").read_text())["cells"]
    ] == ["gpu"]


def test_an_audit_alone_does_not_stand_for_a_required_gpu(graft, recipe, target):
    graft.run("publish", recipe(publish={"require-gpus": ["gfx942"]}), "--stage")
    graft.run("check", "graft-results/stage.json", "--results", "here")
    graft.run("promote", "graft-results/stage.json", "here/result.json", status=3)
    assert target.tags() == {}


def test_a_build_that_adds_no_binary_reads_none(graft, recipe):
    graft.run("publish", recipe({"symlink": {"path": "/l", "target": "/"}}))
    assert graft.log("rocm") == "0 findings and 0 warnings in 0 files\n"


@pytest.mark.parametrize(
    "keys, saying",
    [
        ({"run": "true"}, "takes no 'run'"),
        ({"audit": {"archs": ["sm_90"]}}, "'sm_90' is not the architecture"),
        ({"audit": {"arch": "gfx942"}}, "did you mean 'archs'?"),
        ({"audit": {"allow": "opt"}}, "start it with /"),
    ],
)
def test_a_wrong_audit_is_refused_with_its_line(graft, recipe, keys, saying):
    graft.fails("publish", recipe(**keys), saying=["recipe.yaml:", saying])


def test_diff_shows_an_architecture_that_was_lost(graft, recipe, flawed_base):
    graft.run("build", recipe(modules={"gemm": extension("gemm", "gfx942")}))
    assert graft.json("diff", flawed_base, "local:app")["architectures"] == [
        {"name": "aiter", "before": "gfx942 gfx950", "after": "gfx942"}
    ]
    assert "Changed GPU architectures" in graft.out("diff", flawed_base, "local:app")
    graft.run("build", recipe(modules={"gemm": extension("gemm", "gfx942"), "other": extension("other", "gfx950")}))
    assert [each["name"] for each in graft.json("diff", flawed_base, "local:app")["architectures"]] == ["aiter: gemm"]
