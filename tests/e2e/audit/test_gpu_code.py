"""Which architectures an image's files serve."""

import os
import struct
import zlib

import pytest

from helpers import downloads
from helpers.archives import file, symlink, tar, tar_of_directory
from helpers.binaries import bundle, code_for, fat_section, kpack, library, packed, split_library, tensile_files
from helpers.lazy import LazyImage, noise

LIB = "opt/rocm/lib"


@pytest.fixture
def image(make_base):
    return lambda *members, **options: make_base(tar(*members), **options).name


def first_version(plain):
    """LLVM 17 wrote this header, which has no size, and no current tool does."""
    return struct.pack("<4sHHIQ", b"CCOB", 1, 0, len(plain), 0) + zlib.compress(plain)


@pytest.mark.parametrize("version", [None, 1, 2, 3])
def test_every_bundle_of_every_format_is_read(audit, image, version):
    def make(*targets):
        return first_version(bundle(*targets)) if version == 1 else bundle(*targets, version=version)

    name = image(
        file(f"{LIB}/liba.so.1", library(gpu_code=fat_section(make("gfx942", "gfx950"), make("gfx90a", "gfx942"))))
    )
    assert audit(name) == [] and audit.report["packages"] == {f"/{LIB}": ["gfx90a", "gfx942", "gfx950"]}
    assert audit(name, "--arch", "gfx942") == []
    assert audit(name, "--arch", "gfx950;gfx1100") == ["architecture liba.so.1: gfx1100, gfx950 in some bundles"]
    assert "1 of its 2 bundles lack gfx950" in audit.report["findings"][0]["detail"]


def test_features_and_generic_targets_count_as_they_do_for_the_runtime(audit, image):
    """The first five are what HIP 7.2 was seen to load and to refuse."""
    targets = [
        "gfx942:xnack-",
        "gfx9-4-generic",
        "gfx942:xnack+",
        "gfx942:sramecc-",
        "gfx950",
        "gfx9-generic",
        "amdgcnspirv",
    ]
    name = image(*[file(f"a/lib{i}.so", library(gpu_code=code_for(each))) for i, each in enumerate(targets)])

    def refused(*flags):
        return [targets[int(each.split("lib")[1][0])] for each in audit(name, *flags)]

    assert refused("--arch=gfx942") == ["gfx942:xnack+", "gfx942:sramecc-", "gfx950", "gfx9-generic"]
    with_xnack = ["gfx942:xnack-", "gfx942:sramecc-", "gfx950", "gfx9-generic"]
    assert refused("--arch=gfx942:xnack+") == refused("--arch=gfx942", "-e", "HSA_XNACK=1") == with_xnack


def test_a_finding_says_what_to_mend(graft, audit, image):
    name = image(
        file("usr/lib/liba.so.1", library(gpu_code=code_for("gfx90a", "gfx942"))),
        symlink("lib", "usr/lib"),
        file("var/lib/dpkg/info/liba1:amd64.list", "/.\n/lib/liba.so.1\n"),
        file("usr/bin/bench", library(gpu_code=code_for("gfx950")), mode=0o755),
        history=[{"created_by": "shell"}, {"empty_layer": True}, {"created_by": "RUN apt install\n liba1"}],
    )
    assert graft.run("audit", name, "--arch", "gfx950", status=3).stdout == (
        "architecture: /usr/lib/liba.so.1 (liba1): it has no code for gfx950; it has gfx90a gfx942\n"
        "  from: RUN apt install liba1\n"
    )
    assert graft.out("audit", name).split() == ["/usr/bin", "gfx950", "liba1", "gfx90a", "gfx942"]
    assert audit(name, "--arch=gfx942") == ["architecture bench: gfx942"]
    assert audit(name, "--arch=gfx942", "--allow=/usr/bin/**") == []


def test_what_is_meant_for_one_architecture_is_no_finding(audit, image):
    both, one = code_for("gfx942", "gfx950"), code_for("gfx950")
    common = library(gpu_code=both)
    name = image(
        *[file(f"many/{letter}.so", common) for letter in "abcdefgh"],
        file("many/fp4.so", library(gpu_code=one)),
        file("named/libconv_gfx950.so", library(gpu_code=one)),
        file("mixed/liba.so", library(gpu_code=fat_section(*[both] * 8, one))),
    )
    assert audit(name, "--arch=gfx942") == []
    assert audit.warnings == ["architecture fp4.so: gfx942", "architecture liba.so: gfx942 in some bundles"]
    assert len(audit(name, "--arch=gfx90a")) == 10


@pytest.mark.parametrize(
    "directory, names, lacks",
    [
        ("rocblas/library", ["TensileLibrary_lazy_gfx942.dat", "Kernels.so-000-gfx942-xnack-.hsaco"], False),
        ("rocblas/5.2.0/library", ["TensileLibrary_gfx942.dat", "TensileLibrary_gfx942.co"], False),
        ("rocblas/library/gfx942", ["TensileLibrary_lazy_gfx942.dat.zlib", "TensileLibrary_HH.co"], False),
        ("rocblas/library", ["TensileLibrary.dat", "TensileLibrary_gfx942.co"], False),
        ("rocblas/library", ["TensileLibrary_lazy_gfx942.dat"], True),
        ("rocblas/library", ["TensileLibrary_Type_HH_gfx942.dat", "TensileLibrary_Type_HH_gfx942.co"], True),
        ("rocblas/library", ["TensileLibrary_lazy_gfx942.dat", "Kernels.so-000-gfx942-xnack+.hsaco"], True),
        ("elsewhere", ["TensileLibrary_lazy_gfx942.dat", "Kernels.so-000-gfx942.hsaco"], True),
    ],
)
def test_rocblas_needs_a_table_and_its_kernels(audit, image, directory, names, lacks):
    name = image(file(f"{LIB}/librocblas.so.5", library()), *[file(f"{LIB}/{directory}/{each}", "k") for each in names])
    assert audit(name, "--arch=gfx942") == ["kernel-files librocblas.so.5: gfx942"] * lacks


def test_hipblaslt_needs_its_own_where_it_serves_the_gpu(audit, image):
    name = image(
        file(f"{LIB}/libhipblaslt.so.1", library()),
        *tensile_files(f"{LIB}/hipblaslt/library", "gfx90a"),
        *tensile_files("own", "gfx950"),
        *[symlink(f"own/{i}", ".") for i in range(50)],
    )
    assert audit(name, "--arch=gfx90a,gfx950,gfx1030") == ["kernel-files libhipblaslt.so.1: gfx950"]
    assert audit(name, "--arch=gfx950", "-e", "HIPBLASLT_TENSILE_LIBPATH=/own") == []


def test_code_in_kpack_archives_is_found_and_missed(audit, image):
    split = file(
        f"{LIB}/librand.so.1", split_library("librand.so.1", "lib/librand.so.1", "../.kpack/rand_@GFXARCH@.kpack")
    )
    name = image(
        split,
        file("opt/rocm/.kpack/rand_gfx942.kpack", kpack("gfx942", "lib/librand.so.1#0", "lib/librand.so.1#1")),
        file("opt/rocm/.kpack/rand_gfx90a.kpack", kpack("gfx90a", "lib/librand.so.10#0")),
        file("opt/rocm/.kpack/rand_gfx950.kpack", kpack("gfx950")),
        file("opt/rocm/.kpack/other_gfx1100.kpack", kpack("gfx1100", "lib/librand.so.1#0")),
    )
    assert audit(name, "--arch=gfx942") == []
    assert audit(name, "--arch=gfx90a,gfx950,gfx1100") == ["architecture librand.so.1: gfx1100, gfx90a, gfx950"]
    assert audit(image(split)) == ["architecture librand.so.1: any GPU"]


def test_hipcc_must_know_the_architecture(audit, image, hip_runtime):
    name = image(
        file(f"{LIB}/libamdhip64.so", hip_runtime),
        *[file(f"opt/rocm/amdgcn/bitcode/oclc_isa_version_{each}.bc", "b") for each in ("90a", "942", "9-4-generic")],
    )
    assert audit(name, "--arch=gfx90a,gfx942,gfx950") == ["compiler bitcode: gfx950"]


def test_a_real_hip_6_knows_gfx942_and_not_gfx950(audit, upstream):
    repository = upstream.repository()
    repository.put_image([tar_of_directory(downloads.HIP_6.directory())], compression="plain")
    found = audit(repository.name, "--arch=gfx942,gfx950")
    assert [each.split(".so")[0] + each.split(":")[1] for each in found if "comgr" in each and "compiler" in each] == [
        "compiler libamd_comgr gfx950"
    ]


def test_a_real_rocrand_has_what_debian_built_it_for(audit, upstream):
    repository = upstream.repository()
    repository.put_image([tar_of_directory(downloads.ROCRAND_5.directory())], compression="plain")
    assert "architecture librocrand.so.1.1: gfx942" in audit(repository.name, "--arch=gfx90a,gfx942")
    assert {"gfx803", "gfx90a:xnack+", "gfx1030"} <= set(*audit.report["packages"].values())


def broken_files():
    whole, plain, small = library(gpu_code=code_for("gfx942")), bundle("gfx942"), bundle("gfx942", version=3)
    sections = {
        "its code": plain[:4200],
        "no format": b"BUNDLE OF THE FUTURE",
        "version 9": small[:4] + b"\x09" + small[5:],
        "number 7": small[:6] + b"\x07" + small[7:],
        "bundle 2": fat_section(plain, small[:-9]),
        "bundle 1": small[:32] + b"\xff" * (len(small) - 32),
        "GPU code": plain[:24] + b"\xff" * 8 + plain[32:],
    }
    return {
        "is empty": b"",
        "no ELF file": b"version https://git-lfs.github.com/spec/v1\n",
        "ELF header": whole[:30],
        "malformed": whole[:4] + b"\x09" + whole[5:],
        "code and data": whole[:9000],
        "table of sections": whole[:-10],
        "kpack reference": library(sections={".rocm_kpack_ref": b"\x91" * 60000}),
        **{saying: library(gpu_code=section) for saying, section in sections.items()},
    }


def test_a_file_that_is_cut_off_or_unknown_is_a_finding(audit, image, hip_runtime):
    files = broken_files()
    archives = {"cut off": kpack("gfx942", "a#0")[:-5], "version 1": b"KPAK\2\0\0\0" + bytes(8) + packed({})}
    name = image(
        file(f"{LIB}/libamdhip64.so", hip_runtime),
        file(f"{LIB}/libc.so", "/* GNU ld script */\nGROUP ( libc.so.6 )"),
        *[file(f"bad/{saying}/liba.so", content) for saying, content in files.items()],
        *[file(f"bad/{saying}/a.kpack", content) for saying, content in archives.items()],
        file("bad/libsplit.so", split_library("", "a", *[f"{saying}/a.kpack" for saying in archives])),
    )
    assert audit(name)[0] == "architecture libsplit.so: any GPU"
    details = {each["path"].split("/")[2]: each["detail"] for each in audit.report["findings"][1:]}
    assert set(details) == {*files, *archives} and not {k: v for k, v in details.items() if k not in v}


def test_an_image_without_rocm_is_no_finding(graft, audit, image):
    name = image(file("usr/lib/liba.so", library(needs=[library("libabsent.so")])), file("usr/lib/libempty.so"))
    assert audit(name, "--arch=gfx942") == [] and not audit.report["has_rocm"]
    assert "no ROCm" in graft.run("audit", name).stderr


@pytest.mark.parametrize(
    "flag, saying", [("--arch=sm_90", "gfx942"), ("--arch=", "gfx942"), ("--allow=opt/*", "start it with /")]
)
def test_bad_flags_are_refused(graft, base, flag, saying):
    graft.fails("audit", base.name, flag, saying=saying)


def test_only_the_heads_of_a_large_library_are_fetched(graft, audit, make_base, upstream, serve):
    large = library(gpu_code=code_for("gfx942"), sections={".data.rest": noise(1, 30 << 20)})
    lazy = LazyImage(make_base(tar(file(f"{LIB}/liba.so", large))), serve(upstream))
    graft.run("index", lazy.repository.name)
    graft.use_empty_store()
    assert audit(lazy.name, "--arch=gfx950") == ["architecture liba.so: gfx950"] and lazy.share_fetched() < 0.15
    graft.use_empty_store()
    assert audit(lazy.name, "--arch=gfx950", "--no-lazy") == ["architecture liba.so: gfx950"]


def test_a_layer_that_cannot_be_read_is_an_error_and_no_finding(graft, make_base, upstream, serve):
    lazy = LazyImage(
        make_base(tar(file(f"{LIB}/liba.so", library(sections={".data.rest": os.urandom(5 << 20)})))), serve(upstream)
    )
    graft.run("index", lazy.repository.name)
    graft.use_empty_store()

    def spoil(request, answer):
        reply = answer(request)
        reply.body = bytes(len(reply.body)) if lazy.is_for_span(request) else reply.body
        return reply

    lazy.proxy.wrapper = spoil
    graft.fails("audit", lazy.name, saying="layer " + lazy.layer["digest"][7:19], status=1)
