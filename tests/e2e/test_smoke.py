"""graft-smoke: with the real compilers and HIP runtimes, and with a stand-in that runs its kernels on the CPU."""

import json
import os
import re
import shutil
import subprocess
import zipfile
from pathlib import Path

import pytest

from helpers import downloads
from helpers.archives import file, loaded_files, tar
from helpers.checks import check, give_gpu
from helpers.graft import BINARY
from helpers.rocm_headers import complaints, same_calls

SMOKE = BINARY.with_name("graft-smoke")
STAND_IN = BINARY.with_name("libgpu-stand-in.so")
BLAS_STAND_IN = BINARY.with_name("libblas-stand-in.so")
pytestmark = pytest.mark.parametrize("machine", ["root"], indirect=True)


def stand_in_at(directory, name="libamdhip64.so.6"):
    return file(f"{directory}/{name}", STAND_IN.read_bytes())


def blas_at(directory, rocblas="librocblas.so.4", hipblaslt="libhipblaslt.so.0"):
    return [file(f"{directory}/{name}", BLAS_STAND_IN.read_bytes()) for name in (rocblas, hipblaslt)]


@pytest.fixture(scope="module")
def glibc():
    needed = loaded_files(SMOKE, STAND_IN, BLAS_STAND_IN)
    return tar(*[(info, data) for info, data in needed if "amdhip" not in info.name])  # this machine may have one


@pytest.fixture(scope="module")
def image(make_base, glibc):
    return make_base(glibc, tar(stand_in_at("opt/rocm/lib")), config={"User": "jenkins"}).name


@pytest.fixture(scope="module")
def with_blas(make_base, glibc):
    return make_base(glibc, tar(stand_in_at("opt/rocm/lib"), *blas_at("opt/rocm/lib"))).name


@pytest.fixture
def smoke(machine, image, target):
    machine.add_gpus()

    def publish(fault="", gpus=1, base=image, status=3, env=None, **settings):
        env = {"STAND_IN_FAULT": fault, "STAND_IN_GPUS": gpus, **(env or {})}
        cell = {"name": "gpu", "smoke": settings, "env": env}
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
        "to_peer": 2**17 / 1e4,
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


def test_the_images_libraries_multiply_on_every_gpu_and_their_speed_only_reports(smoke, with_blas):
    result = smoke("slow:rocblas:1", gpus=2, base=with_blas, status=0)
    assert result["smoke"]["rocblas"] == {"library": "/opt/rocm/lib/librocblas.so.4", "version": "4.3.0.stand-in"}
    assert result["smoke"]["hipblaslt"] == {"library": "/opt/rocm/lib/libhipblaslt.so.0", "version": "0.10.0"}
    speed = 2 * 128**3 / 1e7
    assert {each["name"]: each["value"] for each in result["metrics"] if "blas" in each["name"]} == pytest.approx(
        {"gpu0.rocblas": speed, "gpu1.rocblas": speed / 10, "gpu0.hipblaslt": speed, "gpu1.hipblaslt": speed}, rel=1e-3
    )


@pytest.mark.parametrize(
    "fault, reason",
    [
        ("wrong:rocblas", "wrong-result: GPU 1: word 16383 of the result of rocBLAS is"),
        ("abort:rocblas", "fault: GPU 1: it crashed (Aborted) while running rocBLAS"),
        ("error:rocblas", "fault: GPU 1: rocBLAS cannot multiply: rocblas_status_internal_error"),
        ("wrong:hipblaslt", "wrong-result: GPU 1: word 8191 of the result of hipBLASLt is"),
        ("abort:hipblaslt", "fault: GPU 1: it crashed (Aborted) while running hipBLASLt"),
        ("error:hipblaslt", "fault: GPU 1: hipBLASLt cannot multiply: status 5"),
        ("decline:hipblaslt", "fault: GPU 1: hipBLASLt has no kernel for gfx942"),
    ],
)
def test_a_bad_library_is_named_and_no_tag_moves(smoke, with_blas, fault, reason):
    result = smoke(f"{fault}:1", gpus=2, base=with_blas)
    assert result["status"] == "failed" and result["reason"].startswith(reason)
    assert "gpu1.bandwidth" in [metric["name"] for metric in result["metrics"]]


def test_hipblaslt_may_decline_a_gpu_that_it_is_not_made_for(machine, smoke, with_blas):
    result = smoke("decline:hipblaslt:0", base=with_blas, env={"STAND_IN_ARCHITECTURE": "gfx1030"}, status=0)
    assert "hipblaslt" not in result["smoke"]["gpus"][0]["metrics"]
    assert "warning: hipBLASLt has no kernel for gfx1030" in machine.log("gpu")


def test_a_library_that_does_not_load_fails_unless_it_is_skipped(smoke, make_base, glibc):
    broken = make_base(glibc, tar(stand_in_at("opt/rocm/lib"), file("opt/rocm/lib/librocblas.so.4", "short"))).name
    assert smoke(base=broken)["reason"].startswith("no-runtime: GPU 0: cannot load /opt/rocm/lib/librocblas.so.4")
    assert smoke(base=broken, skip=["rocblas"], status=0)["smoke"]["rocblas"] == {"library": "", "version": ""}


def test_a_floor_gates_the_libraries_and_the_links(smoke, with_blas):
    assert "its hipblaslt is 0.4194 TFLOP/s" in smoke(base=with_blas, floors={"gfx942": {"hipblaslt": 1}})["reason"]
    assert "its rocblas was not measured" in smoke(floors={"gfx942": {"rocblas": 0.1}})["reason"]
    assert smoke("slow:peer-0:1", gpus=3, floors={"gfx942": {"to_peer": 10}})["reason"] == (
        "too-slow: GPU 1: its to_peer is 1.311 GB/s, below the floor of 10"
    )
    smoke("slow:peer-0:1", gpus=2, status=0)


PACKAGES = "opt/venv/lib/python3.12/site-packages"


@pytest.mark.parametrize(
    "runtime, libraries, is_found",
    [
        (f"{PACKAGES}/torch/lib", f"{PACKAGES}/torch/lib", True),
        (f"{PACKAGES}/_rocm_sdk_core/lib", f"{PACKAGES}/_rocm_sdk_libraries_gfx94X_dcgpu/lib", True),
        (f"{PACKAGES}/torch/lib", "usr/local/lib", True),
        (f"{PACKAGES}/torch/lib", "opt/rocm/lib", False),  # they would load a second runtime
    ],
)
def test_the_libraries_are_those_that_go_with_the_runtime(machine, make_base, glibc, runtime, libraries, is_found):
    machine.add_gpus()
    layer = tar(
        file("opt/venv/bin/python"),
        stand_in_at(runtime, "libamdhip64.so"),
        stand_in_at("opt/rocm/lib"),
        *blas_at(libraries, "librocblas.so", "libhipblaslt.so"),
    )
    machine.run("check", make_base(glibc, layer, config={"Env": ["PATH=/opt/venv/bin:/bin"]}).name)
    report = machine.results()["checks"][0]["smoke"]
    for name in ("rocblas", "hipblaslt"):
        assert report[name]["library"] == (f"/{libraries}/lib{name}.so" if is_found else "")
        assert (name in report["gpus"][0]["metrics"]) == is_found


@pytest.mark.parametrize(
    "kind, source, destination, verdict",
    [
        ("wrong", 0, 2, "wrong-result"),
        ("wrong", 2, 0, "wrong-result"),
        ("lost", 1, 2, "wrong-result"),
        ("error", 2, 1, "fault"),
        ("abort", 1, 0, "fault"),
    ],
)
def test_a_bad_link_is_named_by_both_its_ends(smoke, kind, source, destination, verdict):
    result = smoke(f"{kind}:peer-{destination}:{source}", gpus=3)
    assert result["status"] == "failed" and result["reason"].startswith(f"{verdict}: GPU {source}: ")
    assert f"the copy to GPU {destination}" in result["reason"]


def test_gpus_without_a_direct_path_copy_through_the_host(smoke):
    report = smoke(gpus=2, env={"STAND_IN_DIRECT": 0}, status=0)["smoke"]
    assert all("to_peer" in gpu["metrics"] for gpu in report["gpus"])


def test_memory_that_is_taken_only_warns_unless_there_is_a_floor(machine, smoke):
    taken = {"STAND_IN_BUSY": 1000}
    result = smoke(env=taken, **{"free-memory": 0.5, "memory-wait": "1s"})
    assert result["status"] == "error"
    assert result["reason"].startswith("low-memory: GPU 0: 4 of its 16 MiB are free after 1 s, below the share of 0.5")
    assert smoke(env=taken, status=0)["smoke"]["gpus"][0]["free_memory"] == 4 << 20
    assert "warning: something else may be using the GPU at 0000:00:00.0" in machine.log("gpu")
    smoke(env=taken, status=0, **{"free-memory": 0.25})
    assert "warning" not in machine.log("gpu")


def test_a_floor_waits_for_memory_to_come_back(smoke):
    result = smoke(env={"STAND_IN_BUSY": 3}, status=0, **{"free-memory": 0.9})
    assert result["smoke"]["gpus"][0]["free_memory"] == 16 << 20


@pytest.mark.parametrize(
    "settings, saying",
    [
        ({"free-memory": 90}, "from 0 to 1"),
        ({"memory-wait": "1m"}, "nothing to wait for"),
        ({"skip": ["rccl"]}, "name rocblas or hipblaslt"),
    ],
)
def test_bad_settings_are_refused(machine, image, settings, saying):
    recipe = machine.recipe("scratch", checks=[{"name": "gpu", "smoke": settings}])
    assert saying in machine.run("check", image, "--recipe", recipe, status=2).stderr


def test_the_driver_and_the_firmware_are_recorded(machine, image):
    card = "bus/pci/devices/0000:00:00.0"
    files = {
        "module/amdgpu/version": "6.16.6\n",
        f"{card}/vbios_version": "113-M3000100-102\n",
        f"{card}/fw_version/mec_fw_version": "0x000000b1\n",
        f"{card}/fw_version/smc_fw_version": "0x00556f00\n",
        f"{card}/fw_version/uvd_fw_version": "",
    }
    for path, text in files.items():
        machine.write(f"sys/{path}", text)
    machine.add_gpus()
    options = " ".join(f"-v {machine.directory}/sys/{name}:/sys/{name}:ro" for name in ("module", "bus"))
    [row] = check(machine, image, {"smoke": {}, "env": {"STAND_IN_GPUS": 2}}, container={"options": options})
    assert row["smoke"]["driver"] == {"name": "amdgpu", "version": "6.16.6", "kernel": os.uname().release}
    assert [gpu["firmware"] for gpu in row["smoke"]["gpus"]] == [
        {"mec": "0x000000b1", "smc": "0x00556f00", "vbios": "113-M3000100-102"},
        {},
    ]


def test_a_result_with_only_the_first_releases_fields_still_opens(machine, smoke):
    smoke(status=0)
    result = machine.results()
    report = result["checks"][0]["smoke"]
    assert report["format"] == 1
    del report["driver"], report["rocblas"], report["hipblaslt"]
    del report["gpus"][0]["firmware"], report["gpus"][0]["free_memory"]
    machine.write("old/result.json", json.dumps(result))
    assert "6 with no baseline" in machine.out("report", "old")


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


@pytest.mark.parametrize("hip", ["system", "6"])
def test_the_declared_calls_are_those_of_hips_headers(machine, hip):
    flags = [f"-I{downloads.HIP_6.directory()}/include"] if hip == "6" else []
    assert complaints(same_calls("api.hpp"), flags) == ""
    wrong = "static_assert(same(decltype(RuntimeCalls::device_memory){}, &hipDeviceGet));"
    assert "static assertion failed" in complaints(wrong, flags)
