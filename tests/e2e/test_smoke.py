"""graft-smoke: with the real compilers and HIP runtimes, and with a stand-in that runs its kernels on the CPU."""

import json
import re
import shutil
import subprocess
import zipfile
from pathlib import Path

import pytest

from helpers import downloads
from helpers.archives import file, loaded_files, tar
from helpers.checks import check, give_gpu
from helpers.graft import BINARY, REPOSITORY

SMOKE = BINARY.with_name("graft-smoke")
STAND_IN = BINARY.with_name("libgpu-stand-in.so")
pytestmark = pytest.mark.parametrize("machine", ["root"], indirect=True)


def stand_in_at(directory, name="libamdhip64.so.6"):
    return file(f"{directory}/{name}", STAND_IN.read_bytes())


@pytest.fixture(scope="module")
def glibc():
    return tar(*loaded_files(SMOKE, STAND_IN))


@pytest.fixture(scope="module")
def image(make_base, glibc):
    return make_base(glibc, tar(stand_in_at("opt/rocm/lib")), config={"User": "jenkins"}).name


@pytest.fixture
def smoke(machine, image, target):
    machine.add_gpus()

    def publish(fault="", gpus=1, base=image, status=3, **settings):
        cell = {"name": "gpu", "smoke": settings, "env": {"STAND_IN_FAULT": fault, "STAND_IN_GPUS": gpus}}
        machine.run(
            "publish",
            machine.recipe(base, checks=[cell], publish={"to": target.name, "floating": ["latest"]}),
            "--rebuild",
            status=status,
        )
        assert status == 0 or not target.tags()
        return machine.results()["checks"][0]

    return publish


def test_every_gpu_is_measured_and_the_runtime_is_named(smoke, target):
    result = smoke(gpus=2, status=0, floors={"gfx942": {"bandwidth": 300}, "gfx90a": {"bandwidth": 9999}})
    report = result["smoke"]
    assert report["runtime"] == {
        "api": "hip",
        "library": "/opt/rocm/lib/libamdhip64.so.6",
        "version": "6.3.42134",
        "override": "",
        "compiler": "/opt/rocm/lib/libamdhip64.so.6",
        "compiler_version": "",
    }
    assert [(gpu["name"], gpu["architecture"], gpu["pci"], gpu["verdict"]) for gpu in report["gpus"]] == [
        ('A "stand-in"', "gfx942", f"0000:0{i}:00.0", "passed") for i in range(2)
    ]
    # Each operation takes 10 microseconds on the stand-in's clock, and its buffers have 1 MiB.
    expected = {
        "bandwidth": 3 * 2**20 / 1e4,
        "reduction": 2**20 / 1e4,
        "matmul": 2 * 128**3 / 1e7,
        "to_device": 2**17 / 1e4,
        "to_host": 2**17 / 1e4,
        "launches": 100,
    }
    assert {metric["name"]: metric["value"] for metric in result["metrics"]} == pytest.approx(
        {f"gpu{i}.{name}": value for i in range(2) for name, value in expected.items()}, rel=1e-3
    )
    assert list(target.tags()) == ["latest"]


@pytest.mark.parametrize(
    "fault, verdict, saying",
    [
        *[
            (f"wrong:{kernel}", "wrong-result", f"result of {kernel}")
            for kernel in ("triad", "reduce", "matmul", "tick")
        ],
        ("wrong:copy", "wrong-result", "transfers"),
        ("error:matmul", "fault", "running matmul: hipErrorIllegalAddress"),
        ("abort:triad", "fault", "crashed (Aborted) while running triad"),
        ("error:compile", "compile-failure", "no device library"),
        ("abort:compile", "compile-failure", "crashed"),
        ("slow:matmul", "too-slow", "of its siblings'"),
    ],
)
def test_a_bad_gpu_gets_its_verdict_and_no_tag_moves(smoke, fault, verdict, saying):
    result = smoke(f"{fault}:1", gpus=2)
    assert (
        result["status"] == "failed"
        and result["reason"].startswith(f"{verdict}: GPU 1: ")
        and saying in result["reason"]
    )
    assert [gpu["verdict"] for gpu in result["smoke"]["gpus"]] == ["passed", verdict]


def test_a_gpu_that_never_answers_has_hung(smoke):
    assert (
        smoke("hang:copy:0", **{"hang-after": "3s"})["reason"]
        == "hang: GPU 0: there was no answer after 3 s while running transfers"
    )


def test_floors_and_siblings_can_be_set(machine, smoke):
    assert (
        "its bandwidth is 314.6 GB/s, below the floor of 400" in smoke(floors={"gfx942": {"bandwidth": 400}})["reason"]
    )
    smoke("slow:triad:0", gpus=2, siblings=0.05, floors={"gfx924": {"matmul": 9}}, status=0)
    assert "none of the floors is for gfx942" in machine.log("gpu")


def test_no_gpu_is_told_from_no_runtime(machine, smoke, make_base, base, glibc):
    def outcome(**settings):
        result = smoke(**settings)
        return result["status"], result["reason"].split(":")[0]

    assert outcome(gpus=0) == ("error", "no-gpu")
    assert outcome(base=make_base(glibc).name) == outcome(runtime="/elsewhere") == ("failed", "no-runtime")
    assert outcome(base=make_base(glibc, tar(file("opt/rocm/lib/libamdhip64.so.7", "no library"))).name) == (
        "failed",
        "no-runtime",
    )
    assert "needs glibc" in smoke(base=base.name)["reason"]
    (machine.directory / "dev/kfd").unlink()
    result = smoke()
    assert result["status"] == "error" and "no GPU was found" in result["reason"]


def test_the_driver_says_which_gpus_there_are(machine, image, target):
    def publish(required, status, options="", **env):
        recipe = machine.recipe(
            image,
            container={"options": options},
            checks=[{"name": "gpu", "smoke": {}, "env": env}],
            publish={"to": target.name, "floating": ["latest"], "require-gpus": [required]},
        )
        machine.run("publish", recipe, "--rebuild", status=status)
        assert status == 0 or not target.tags()
        [row] = machine.results()["checks"]
        return row["status"], row["architecture"], row["reason"].split(":")[0]

    # The stand-in always says gfx942, as a runtime with this override does.
    machine.add_gpus(count=2, mode=0o666)
    assert publish("gfx942", 3, HSA_OVERRIDE_GFX_VERSION="9.4.2") == ("passed", "", "")
    give_gpu(machine, 90500)
    assert publish("gfx942", 3, HSA_OVERRIDE_GFX_VERSION="9.4.2") == ("passed", "gfx950", "")
    assert publish("gfx950", 3, STAND_IN_GPUS=0) == ("failed", "gfx950", "no-gpu")
    machine.write(
        "class/kfd/kfd/topology/nodes/2/properties", "simd_count 1216\ngfx_target_version 90500\ndrm_render_minor 129\n"
    )
    assert publish("gfx950", 3, STAND_IN_GPUS=1) == ("failed", "gfx950", "missing-gpu")
    assert publish("gfx950", 0, "--gpus 1", STAND_IN_GPUS=1) == ("passed", "gfx950", "")
    assert publish("gfx950", 0, STAND_IN_GPUS=2) == ("passed", "gfx950", "")


def test_a_compiler_that_gives_no_reason_is_suspected_of_not_knowing_the_gpu(machine, image):
    def reason(**env):
        cell = {"smoke": {}, "env": {"STAND_IN_FAULT": "error:compile:0", "STAND_IN_LOG_SIZE": 0, **env}}
        return check(machine, image, cell, status=3)[0]["reason"]

    machine.add_gpus()
    assert "it may not know gfx942" in reason() and "TMPDIR" not in reason()
    assert "TMPDIR, /etc, is not writable" in reason(TMPDIR="/etc")


def test_by_itself_it_tells_no_permission_from_no_gpu(machine, image):
    def verdict(*flags):
        return json.loads(
            machine.out(
                "run", "--rm", "-e", "STAND_IN_GPUS=0", "-v", f"{SMOKE}:/smoke", *flags, image, "/smoke", status=3
            )
        )["verdict"]

    machine.add_gpus()
    assert verdict() == "no-gpu" and verdict("--device=/dev/kfd", "--device=/dev/dri") == "no-permission"
    assert subprocess.run([SMOKE, "--floor", "gfx942:speed=1"], capture_output=True).returncode == 2


@pytest.mark.parametrize(
    "directory, name",
    [
        ("opt/venv/lib/python3.12/site-packages/torch/lib", "libamdhip64.so"),
        ("opt/venv/lib/python3.12/site-packages/_rocm_sdk_core/lib", "libamdhip64.so.7"),
        ("opt/rocm-7.10.0/lib", "libamdhip64.so.7"),
    ],
)
def test_with_no_recipe_check_runs_it_on_the_runtime_that_the_image_would_use(
    machine, make_base, glibc, directory, name
):
    machine.add_gpus()
    layer = tar(
        stand_in_at(directory, name),
        stand_in_at(directory, "libhiprtc.so.7"),
        file("opt/rocm-7.9.0/lib/libamdhip64.so.7", "older"),
        file("opt/venv/bin/python"),
        file("other/bin/python"),
        file("other/lib/python3.9/site-packages/torch/lib/libamdhip64.so", "shadowed"),
    )
    machine.run("check", make_base(glibc, layer, config={"Env": ["PATH=/opt/venv/bin/:/other/bin:/bin"]}).name)
    runtime = machine.results()["checks"][0]["smoke"]["runtime"]
    assert (runtime["library"], runtime["compiler"]) == (f"/{directory}/{name}", f"/{directory}/libhiprtc.so.7")


def test_the_real_hip_runtime_with_no_gpu_says_no_gpu(smoke, make_base, glibc):
    library = next(Path("/usr/lib").glob("*/libamdhip64.so.[0-9]"))
    real = make_base(
        glibc, tar(file(str(library)[1:], library.read_bytes()), *loaded_files(library)), compression="plain"
    )
    result = smoke(base=real.name)
    assert (result["status"], result["reason"]) == ("error", "no-gpu: the runtime sees no GPU")
    assert result["smoke"]["runtime"]["library"] == str(library)


def test_it_runs_on_a_glibc_older_than_2_31(machine, make_base):
    libraries = next(downloads.GLIBC_2_28.directory().glob("*/sysroot/lib64"))
    old = [
        file(f"lib64/{path.name}", path.read_bytes(), mode=0o755)
        for pattern in ("ld-linux*", "libc.so.6", "libdl.so.2")
        for path in libraries.glob(pattern)
    ]
    machine.add_gpus()
    # It gets as far as the loader's complaint about this file.
    machine.run("check", make_base(tar(*old, file("opt/rocm/lib/libamdhip64.so.6", "short"))).name, status=3)
    assert "file too short" in machine.results()["checks"][0]["reason"]


def test_it_asks_for_no_symbol_newer_than_glibc_2_28(machine):
    versions = re.findall(r"GLIBC_2\.(\d+)", subprocess.check_output(["readelf", "--version-info", SMOKE], text=True))
    assert max(map(int, versions)) <= 28


def compile_for(architecture, runtime):
    result = subprocess.run(
        [SMOKE, "--compile-for", architecture, "--runtime", runtime], capture_output=True, text=True
    )
    report = json.loads(result.stdout)
    return report["verdict"], report["reason"]


def test_the_kernels_compile_with_the_systems_hiprtc(machine):
    assert compile_for("gfx90a", next(Path("/usr/lib").glob("*/libamdhip64.so.[0-9]")).parent) == ("passed", "")


def test_the_kernels_compile_with_hiprtc_6(machine):
    hip_6 = downloads.HIP_6.directory()
    for architecture in ("gfx90a", "gfx942:sramecc+:xnack-"):
        assert compile_for(architecture, hip_6 / "lib") == ("passed", "")
    # As in torch's wheels, comgr has no version in its name.
    (machine.directory / "torch").mkdir()
    for name in ("libamdhip64.so", "libhiprtc.so", "libamd_comgr.so"):
        shutil.copy(hip_6 / "lib" / name, machine.directory / "torch")
    for path in (hip_6 / "lib").glob("*.so.*"):
        if "comgr" not in path.name:
            (machine.directory / "torch" / path.name).symlink_to(path)
    assert compile_for("gfx942", machine.directory / "torch") == ("passed", "")
    verdict, reason = compile_for("gfx1", hip_6 / "lib")
    assert verdict == "compile-failure" and "it may not know gfx1" in reason


def test_the_kernels_compile_with_real_nvrtc(machine):
    unpacked = machine.directory / "nvrtc"
    with zipfile.ZipFile(next(downloads.NVRTC.directory().glob("*.whl"))) as archive:
        archive.extractall(unpacked)
    assert compile_for("sm_90", unpacked / "nvidia/cuda_nvrtc/lib") == ("passed", "")
    assert compile_for("sm_1", unpacked / "nvidia/cuda_nvrtc/lib")[0] == "compile-failure"


SAME_CALLS = """
#define __HIP_PLATFORM_AMD__
#define __HIP_DISABLE_CPP_FUNCTIONS__
#include <hip/hip_runtime_api.h>
#include <hip/hiprtc.h>
#include <type_traits>
#include "smoke/api.hpp"
using namespace graft::smoke;

// Two types are passed alike if they have one size, and are both pointers to alike things, or neither.
template <typename A, typename B> constexpr bool alike() {
    if constexpr (std::is_pointer_v<A> && std::is_pointer_v<B>) {
        using To = std::remove_cv_t<std::remove_pointer_t<A>>;
        if constexpr (std::is_void_v<To>) return true;
        else return alike<To, std::remove_cv_t<std::remove_pointer_t<B>>>();
    } else {
        return sizeof(A) == sizeof(B) && std::is_pointer_v<A> == std::is_pointer_v<B> &&
               std::is_floating_point_v<A> == std::is_floating_point_v<B>;
    }
}
template <typename R, typename... A, typename S, typename... B> constexpr bool same(R (*)(A...), S (*)(B...)) {
    return alike<R, S>() && (alike<A, B>() && ...);
}
static_assert(kNoDevice == hipErrorNoDevice && sizeof(hipDeviceProp_t) <= HipCalls::kLargestProperties);
#if HIP_VERSION_MAJOR < 6
static_assert(offsetof(hipDeviceProp_t, gcnArchName) == HipCalls::kArchitectureOffset);
#else
#include <hip/hip_deprecated.h>
static_assert(offsetof(hipDeviceProp_tR0000, gcnArchName) == HipCalls::kArchitectureOffset);
#endif
"""


@pytest.mark.parametrize("hip", ["system", "6"])
def test_the_declared_calls_are_those_of_hips_headers(machine, hip):
    flags = [f"-I{downloads.HIP_6.directory()}/include"] if hip == "6" else []
    header = (REPOSITORY / "src/smoke/api.hpp").read_text()
    assertions = [
        f"static_assert(same(decltype({struct}::{call}){{}}, &{name}));"
        for struct, body in re.findall(r"struct (\w+) \{(.*?)\n\};", header, re.S)
        for call, name in re.findall(r'visit\((\w+), "(hip\w+)"', body)
    ]
    assert len(assertions) == header.count('"hip') > 0

    def compiles(lines):
        result = subprocess.run(
            ["g++", "-std=c++20", "-fsyntax-only", "-w", f"-I{REPOSITORY}/src", *flags, "-xc++", "-"],
            input=SAME_CALLS + "\n".join(lines),
            capture_output=True,
            text=True,
        )
        return result.stderr or result.returncode == 0

    assert compiles(assertions) is True
    assert "static assertion failed" in compiles(
        ["static_assert(same(decltype(RuntimeCalls::device_memory){}, &hipDeviceGet));"]
    )
