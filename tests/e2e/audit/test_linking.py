"""Whether libraries and modules would load. The image's real loader and Python confirm the verdicts."""

import subprocess

import pytest

from helpers.archives import file, symlink
from helpers.binaries import code_for, library, module

SITE = "usr/lib/python3/dist-packages"
ORIGIN = "-Wl,-rpath,$ORIGIN/../libs"


def cases(hip):
    inner = library("libinner.so.1", "void inner(void) {}")
    outer = library("libouter.so", "void inner(void); void outer(void) { inner(); }", needs=[inner])
    newer_hip = library("libamdhip64.so.7", "void hipInit(void) {}", version="hip_7.1")
    private = [file("usr/lib/python3/libs/libouter.so", outer), file("usr/lib/python3/libs/libinner.so.1", inner)]
    return {
        "sound": (module("m", ["hipInit", "PyLong_FromLong", "cos"], needs=[hip]), [], None),
        "library": (
            module("m", needs=[inner]),
            [file("opt/other/libinner.so.1", inner)],
            "missing-library m.abi3.so: libinner.so.1",
        ),
        "not in the cache": (
            module("m", needs=[inner]),
            [file("usr/local/lib/libinner.so.1", inner)],
            "missing-library m.abi3.so: libinner.so.1",
        ),
        "link to nowhere": (
            module("m", needs=[inner]),
            [symlink("opt/rocm/lib/libinner.so.1", "libinner.so.1")],
            "missing-library m.abi3.so: libinner.so.1",
        ),
        "version": (
            module("m", ["hipInit"], needs=[newer_hip]),
            [],
            "missing-version m.abi3.so: hip_7.1 of libamdhip64.so.7",
        ),
        "symbol": (
            module("m", ["_ZN3c103hip4stopEi"], needs=[hip]),
            [],
            "missing-symbol m.abi3.so: c10::hip::stop(int)",
        ),
        "later Python": (module("m", ["PyFuture_Call"]), [], "missing-symbol m.abi3.so: PyFuture_Call"),
        "rpath is inherited": (
            module("m", ["outer"], needs=[outer], flags=[ORIGIN, "-Wl,--disable-new-dtags"]),
            private,
            None,
        ),
        "runpath is not": (
            module("m", ["outer"], needs=[outer], flags=[ORIGIN, "-Wl,--enable-new-dtags"]),
            private,
            "missing-library libouter.so: libinner.so.1",
        ),
        "symbol of a dependency": (
            module("m", ["outer"], needs=[outer]),
            [file("opt/rocm/lib/libouter.so", outer), file("opt/rocm/lib/libinner.so.1", library("libinner.so.1"))],
            "missing-symbol libouter.so: inner",
        ),
    }


def test_each_verdict_is_the_real_loaders(graft, audit, rocm_image, hip_runtime):
    for name, (extension, others, finding) in cases(hip_runtime).items():
        image = rocm_image(file(f"{SITE}/m.abi3.so", extension), *others)
        assert audit(image) == ([finding] if finding else []), name
        graft.run("run", "--rm", "--network=none", image, "python3", "-c", "import m", status=1 if finding else 0)


def test_the_loaders_cache_and_the_checks_variables_count(audit, rocm_image, hip_runtime, tmp_path):
    (tmp_path / "root/opt/rocm/lib").mkdir(parents=True)
    (tmp_path / "root/opt/rocm/lib/libamdhip64.so.7").write_bytes(hip_runtime)
    subprocess.run(["ldconfig", "-r", tmp_path / "root", "-C", "/cache", "/opt/rocm/lib"], check=True)
    user = file(f"{SITE}/m.abi3.so", module("m", needs=[hip_runtime]))
    script = "# ROCm\nexport ROCM_PATH=/opt/rocm\nexport X=$(date)\nHERE=${BASH_SOURCE[0]%/*}\nY=${Z:?}\n"
    script += 'export LD_LIBRARY_PATH="${ROCM_PATH}/lib:${LD_LIBRARY_PATH:-}"\n'
    bare = rocm_image(user, file("etc/rocm_env.sh", script), env=[])
    assert audit(bare) == audit(bare, "--source=/absent") == ["missing-library m.abi3.so: libamdhip64.so.7"]
    assert audit(bare, "-e", "LD_LIBRARY_PATH=/opt/rocm/lib") == audit(bare, "--source=/etc/rocm_env.sh") == []
    assert audit(rocm_image(user, file("etc/ld.so.cache", (tmp_path / "root/cache").read_bytes()), env=[])) == []
    assert "unreadable ld.so.cache" in audit(rocm_image(file("etc/ld.so.cache", "glibc-ld.so.cache1.1\xff")))


def test_torchs_libraries_count_as_loaded(audit, rocm_image):
    torch = library("libtorch_hip.so", "void _ZN2at3addEv(void) {}", gpu_code=code_for("gfx942"))
    members = [
        file(f"{SITE}/torch/lib/libtorch_hip.so", torch),
        file("app/aiter/jit/module_add.so", module("module_add", ["_ZN2at3addEv"], needs=[torch])),
    ]
    assert audit(rocm_image(*members)) == []
    stale = file("app/aiter/jit/module_sub.so", module("module_sub", ["_ZN2at3subEv"], needs=[torch]))
    editable = file(
        f"{SITE}/amd_aiter-1.dist-info/direct_url.json", '{"dir_info": {"editable": true}, "url": "file:///app"}'
    )
    assert audit(rocm_image(*members, stale, editable)) == ["missing-symbol module_sub.so: at::sub()"]
    assert audit.report["findings"][0]["package"] == "amd-aiter"
    assert audit(rocm_image(members[1])) == ["missing-library module_add.so: libtorch_hip.so"]


def test_an_optional_plug_in_is_no_finding(audit, rocm_image, hip_runtime):
    def needing(name):
        return [hip_runtime, library(name)]

    members = [
        file("opt/mpi/plugins/mca_ucx.so", library(needs=needing("libucp.so.0"))),
        file("opt/tool/libhook.so", library(source="void host(void); void f(void) { host(); }", needs=[hip_runtime])),
        file("usr/lib/apache/mod_a.so", library(needs=[library("libapr.so")])),
        *[file(f"{SITE}/video/_ffmpeg{n}.so", module(f"_ffmpeg{n}", needs=needing(f"libav.so.{n}"))) for n in (5, 6)],
        file(f"{SITE}/nvidia.abi3.so", module("nvidia", needs=[library("libcuda.so.1")])),
        file(f"{SITE}/old.cpython-36-x86_64-linux-gnu.so", module("old", ["PyOld_Call"])),
    ]
    assert audit(rocm_image(*members)) == [] and len(audit.warnings) == 5
    needs_rocm = file("opt/tool/libprofile.so", library(needs=needing("libroctracer64.so.4")))
    rocblas = file("opt/rocm/lib/librocsolver.so.0", library(needs=needing("libfmt.so.9")))
    assert audit(rocm_image(needs_rocm, rocblas)) == [
        "missing-library librocsolver.so.0: libfmt.so.9",
        "missing-library libprofile.so: libroctracer64.so.4",
    ]


def test_no_neighbour_excuses_a_fault(audit, rocm_image, hip_runtime):
    lacks_library = library("librccl.so.1", needs=[library("libnuma.so.1")])
    lacks_symbol = library("librocfft.so.0", "void hipGone(void); void f(void) { hipGone(); }")
    wrapper = library("libwrap.so", needs=[lacks_symbol])
    image = rocm_image(
        file("opt/rocm/lib/librccl.so.1", lacks_library),
        file("opt/tool/libplug.so", library(needs=[lacks_library])),
        file("opt/rocm/lib/librocfft.so.0", lacks_symbol),
        file("opt/rocm/lib/libwrap.so", wrapper),
        file("opt/rocm/lib/libapp.so", library(needs=[wrapper])),
        *[file(f"{SITE}/aiter/gemm_a{n}.so", module(f"gemm_a{n}", ["gone"], needs=[hip_runtime])) for n in (4, 8)],
    )
    assert audit(image) == [
        "missing-library librccl.so.1: libnuma.so.1",
        "missing-symbol librocfft.so.0: hipGone",
        "missing-symbol gemm_a4.so: gone",
        "missing-symbol gemm_a8.so: gone",
    ]
    assert audit.warnings == []


@pytest.mark.parametrize(
    "package, path", [("torch", "torch/lib/libtorch_cuda.so"), ("torchvision", "torchvision/_C.so")]
)
def test_a_build_for_cuda_is_named(audit, rocm_image, package, path):
    cuda = library("libtorch_cuda.so")
    record = file(f"{SITE}/{package}-2.dist-info/RECORD", f"{path},,\n")
    audit(rocm_image(file(f"{SITE}/{path}", cuda if package == "torch" else library(needs=[cuda])), record))
    (finding,) = [each for each in audit.report["findings"] if each["kind"] == "cuda-build"]
    assert (finding["package"], finding["path"], finding["step"]) == (package, f"/{SITE}/{path}", "RUN ./install.sh")


def test_a_second_runtime_is_pointed_out(audit, rocm_image, hip_runtime):
    assert audit(rocm_image(file(f"{SITE}/torch/lib/libamdhip64.so", hip_runtime))) == []
    assert (
        audit.warnings == ["second-runtime libamdhip64.so"] and "/opt/rocm/lib" in audit.report["warnings"][0]["detail"]
    )
